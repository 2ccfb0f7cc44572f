"""The gate's policy: Skeptic changes and deletes only what it created, and writes down each object first."""

from __future__ import annotations

import json
import re
import secrets
import string
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from skeptic.contract import dotted, naming, paths, prose
from skeptic.contract.docs import Docs
from skeptic.contract.dotted import Json
from skeptic.contract.resource import Resource
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.privacy import MARK
from skeptic.ledger.store import Ledger
from skeptic.targets.gate import Withheld

Key = tuple[Json, ...]
# The key of a row and of each of its ancestors, by resource.
Scope = dict[str, Key]

_BEFORE_PROOF = 3
_REFUSES = re.compile(r"(?i)\b(cannot be deleted|can't be deleted|refus\w+|409|must|only (if|when|once|an?)|first)\b")


@dataclass(eq=False)
class Row:
    resource: str
    scope: Scope
    data: dict[str, Json] = field(default_factory=dict)  # as last seen
    record: int | None = None  # where the ledger says that it is ours
    gone: bool = False
    doubted: bool = False  # an earlier run tried to delete it, so its id may have passed to another row

    @property
    def key(self) -> Key:
        return self.scope[self.resource]

    @property
    def own(self) -> bool:
        return self.record is not None


@dataclass(eq=False)
class Intent:
    """A create that was about to be sent, and whose outcome is not yet accounted for."""

    record: int
    resource: str
    scope: Scope
    body: Json
    marks: list[str]
    at: float
    refused: bool = False  # answered as invalid, so very likely nothing was made


def marks_in(value: Json) -> list[str]:
    return list(dict.fromkeys(MARK.findall(json.dumps(value, default=str).lower())))


def _text(key: Key) -> tuple[str, ...]:
    return tuple(map(str, key))


class Custody:
    def __init__(self, docs: Docs, ledger: Ledger, *, allow_writes: bool, disposable: bool, max_objects: int) -> None:
        self.docs, self.ledger = docs, ledger
        self.allow_writes, self.disposable, self.max_objects = allow_writes, disposable, max_objects
        self.run_mark = "skp" + "".join(secrets.choice(string.ascii_lowercase) for _ in range(6))
        self.rows: list[Row] = []
        self.intents: dict[int, Intent] = {}
        self.deletable: dict[str, bool] = {}  # by resource, once a deletion has been watched
        self.clinging: set[str] = set()  # resources whose rows were seen not to leave with their parent
        self._marks = 0
        self._live: Counter[str] = Counter()
        self._by_key: dict[tuple[str, tuple[str, ...]], list[Row]] = defaultdict(list)
        self._vacant: set[tuple[str, tuple[str, ...]]] = set()
        self._sending: dict[int, tuple[Call, Intent]] = {}
        self._recall()
        if allow_writes:
            ledger.append("mark", {"mark": self.run_mark})

    def _recall(self) -> None:
        """Take over what earlier runs left."""
        rows: dict[int, Row] = {}
        for record in self.ledger.records("intent", "accounted", "object", "removing", "removed"):
            data = record.data
            scope = {name: tuple(key) for name, key in data.get("scope", {}).items()}
            if record.type == "intent":
                self.intents[record.seq] = Intent(
                    record.seq, data["resource"], scope, data["body"], data["marks"], record.at
                )
            elif record.type == "accounted":
                self.intents.pop(data["intent"], None)
            elif record.type == "object":
                rows[record.seq] = Row(data["resource"], scope, record=record.seq)
            elif record.type == "removing":
                rows[data["object"]].doubted = True
            else:
                rows[data["object"]].gone = True
        for row in rows.values():
            if not row.gone:
                self._keep(row)

    def new_mark(self) -> str:
        """Twelve letters that no one else's row has. They do not sort in the order that they are given out."""
        self._marks += 1
        number = self._marks * 7919 % 26**3
        return self.run_mark + "".join(string.ascii_lowercase[number // 26**place % 26] for place in (2, 1, 0))

    @property
    def live(self) -> list[Row]:
        return [row for row in self.rows if not row.gone]

    def under(self, parent: Row) -> list[Row]:
        return [row for row in self.live if row is not parent and parent.scope.items() <= row.scope.items()]

    @property
    def room(self) -> int:
        return self.max_objects - self._live.total()

    def cannot_create(self, resource: Resource) -> str | None:
        if not resource.create:
            return f"no operation creates {resource.name}"
        if reason := self.docs.withheld(resource.create):
            return f"{resource.create} is withheld ({reason}); name it under `allow` in skeptic.toml"
        if not self.allow_writes:
            return "this run is read-only; --allow-writes would test it"
        if not (self.disposable or self._removable(resource)):
            return f"no working delete is known for {resource.name}; --disposable would test it on a throwaway copy"
        return None

    def _removable(self, resource: Resource) -> bool:
        if resource.delete and not self.docs.withheld(resource.delete) and self.deletable.get(resource.name, True):
            return True
        parents = [self.docs.model.resources[name] for name in resource.parents]
        is_in_the_way = resource.name in self.clinging or any(self._blocks(resource, each) for each in parents)
        return not is_in_the_way and any(self._parent_is_ours(name) for name in resource.parents)

    def _blocks(self, child: Resource, parent: Resource) -> bool:
        """Whether the docs say that such a child keeps its parent from being deleted."""
        delete = self.docs.operations.get(parent.delete or "")
        if delete is None:
            return False
        conflict = delete.responses.get("409")
        told = [each for each in prose.sentences(delete.text) if _REFUSES.search(each)]
        told += [conflict.description] if conflict else []
        nouns = {naming.singular(word) for each in told for word in naming.words(each)}
        return bool(nouns & {"empty", naming.noun(child.name.rpartition(".")[2])})

    def _parent_is_ours(self, name: str) -> bool:
        return not self.is_granted(name) and self.cannot_create(self.docs.model.resources[name]) is None

    def is_granted(self, name: str) -> bool:
        """Whether the user gave the id of a row of this resource with --param."""
        return self.granted_key(name) is not None

    def granted_key(self, name: str) -> Key | None:
        resource, given = self.docs.model.resources[name], self.docs.settings.params
        parts = {
            index: given[parameter]
            for bound in self.docs.model.bindings.values()
            for parameter, (owner, index) in bound.items()
            if owner == name and parameter in given
        }
        return tuple(parts[index] for index in sorted(parts)) if parts and len(parts) == len(resource.key) else None

    def is_catalogue(self, name: str) -> bool:
        """Rows that no documented operation writes. Pointing at one, or filing a row under it, changes nothing."""
        if self.docs.tools:
            return False  # nothing shows which other tools may write them
        operations = self.docs.contract.operations
        homes = {paths.shape(operations[key].path) for key in self.docs.model.resources[name].operations}
        return all(self.docs.is_read(key) for key, each in operations.items() if paths.shape(each.path) in homes)

    def scope_of(self, call: Call) -> Scope:
        scope: dict[str, dict[int, Json]] = defaultdict(dict)
        for parameter, (name, index) in self.docs.model.bindings.get(call.operation, {}).items():
            scope[name][index] = call.path.get(parameter)
        return {name: tuple(parts[index] for index in sorted(parts)) for name, parts in scope.items()}

    def row_at(self, name: str, scope: Scope) -> Row | None:
        """Our row with this key under these ancestors, deleted or not."""
        for row in reversed(self._by_key.get((name, _text(scope[name])), [])):
            if all(_text(row.scope.get(other, key)) == _text(key) for other, key in scope.items()):
                return row
        return None

    def saw_vacant(self, exchange: Exchange) -> None:
        """A read found nothing at an id, so writing there touches no one's row."""
        resource = self.docs.resource_of(exchange.call.operation)
        is_malformed = (exchange.rejected or exchange.failure_inside) and bool(marks_in(exchange.call.path))
        if resource and (exchange.status in (403, 404, 410) or is_malformed):
            self._vacant.add((resource.name, _text(self.scope_of(exchange.call).get(resource.name, ()))))

    def check(self, call: Call) -> None:
        """Raise Withheld unless the call may be sent. A create is written down before it leaves."""
        key = call.operation
        if key not in self.docs.operations:
            raise Withheld(f"{key} is not among the included operations")
        if self.docs.is_read(key):
            return
        if not self.allow_writes:
            raise Withheld("this run is read-only; --allow-writes would test it")
        if reason := self.docs.withheld(key):
            raise Withheld(f"{key} is withheld ({reason}); name it under `allow` in skeptic.toml")
        resource, scope = self.docs.resource_of(key), self.scope_of(call)
        if resource is None:
            return  # the user named it
        row = self.row_at(resource.name, scope) if resource.name in scope else None
        if row and not row.gone:
            return
        if key == resource.create or key in resource.batches or (key.startswith("PUT") and row is None):
            self._check_create(call, resource, scope)
        elif not (row and self._is_vacant(resource, scope, or_unreadable=True)):
            raise Withheld(f"{key} would touch a row that Skeptic did not create")

    def _is_vacant(self, resource: Resource, scope: Scope, *, or_unreadable: bool) -> bool:
        return (resource.name, _text(scope[resource.name])) in self._vacant or (or_unreadable and not resource.read)

    def _check_create(self, call: Call, resource: Resource, scope: Scope) -> None:
        if id(call) in self._sending:
            return  # sent again after a 429
        if reason := self.cannot_create(resource):
            raise Withheld(reason)
        if self.room <= 0:
            raise Withheld(f"the limit of {self.max_objects} objects is reached; raise --max-objects")
        proven = self.disposable or any(self.deletable.get(name) for name in (resource.name, *resource.parents))
        if not proven and self._live[resource.name] >= _BEFORE_PROOF:
            raise Withheld(f"no deletion of {resource.name} has been seen to work")
        for name, key in scope.items():
            if name == resource.name:
                if not self._is_vacant(resource, scope, or_unreadable=bool(marks_in(key))):
                    raise Withheld(f"{call.operation} would write at an id that was not first seen to be free")
            elif not self._may_use(name, scope):
                raise Withheld(f"{call.operation} would write under a row that Skeptic did not create; see --param")
        body = None if call.body is dotted.ABSENT else call.body
        self._check_ids(resource, body)
        marks = [mark for mark in marks_in([scope.get(resource.name), body]) if not self._is_reference(mark, resource)]
        data = {"resource": resource.name, "scope": scope, "body": body, "marks": marks}
        intent = Intent(self.ledger.append("intent", data), resource.name, scope, body, marks, time.time())
        self.intents[intent.record] = intent
        self._sending[id(call)] = (call, intent)

    def _check_ids(self, resource: Resource, body: Json) -> None:
        """Many creates overwrite the row whose id they are given, so an id in the body must be a random one."""
        for name in resource.key:
            chosen = dotted.get(body, f"{resource.wrapper}.{name}".lstrip("."))
            if name == "id" and chosen and not (marks_in(chosen) or len(str(chosen)) >= 9):
                raise Withheld(f"a create of {resource.name} names an id that is not a random one")
        named = [dotted.get(body, f"{resource.wrapper}.{name}".lstrip(".")) for name in resource.key]
        if self.docs.tools and dotted.ABSENT not in named and not marks_in(named) and len(str(named[0])) < 32:
            raise Withheld(f"a create of {resource.name} could not be given a name that is surely unused")

    def _is_reference(self, mark: str, resource: Resource) -> bool:
        return any((name, (mark,)) in self._by_key for name in resource.references.values())

    def _may_use(self, name: str, scope: Scope) -> bool:
        granted = self.granted_key(name)
        is_granted = granted is not None and _text(granted) == _text(scope[name])
        return is_granted or self.row_at(name, scope) is not None or self.is_catalogue(name)

    def intent_of(self, call: Call) -> Intent | None:
        sending = self._sending.pop(id(call), None)
        return sending[1] if sending else None

    def account(self, intent: Intent) -> None:
        """Everything that this create made is now on record."""
        if self.intents.pop(intent.record, None):
            self.ledger.append("accounted", {"intent": intent.record})

    def adopt(self, name: str, scope: Scope, data: dict[str, Json]) -> Row:
        """Take a row as ours: one that a create returned, or that carries the mark of a recorded create."""
        row = self.row_at(name, scope)
        if row and not row.gone:
            return row
        row = Row(name, scope, data, self.ledger.append("object", {"resource": name, "scope": scope}))
        self._keep(row)
        return row

    def _keep(self, row: Row) -> None:
        self.rows.append(row)
        self._by_key[row.resource, _text(row.key)].append(row)
        self._vacant.discard((row.resource, _text(row.key)))
        self._live[row.resource] += 1

    def removing(self, row: Row) -> None:
        self.ledger.append("removing", {"object": row.record})

    def removed(self, row: Row) -> None:
        if not row.gone:
            row.gone = True
            self._live[row.resource] -= 1
            self.ledger.append("removed", {"object": row.record})
