"""The gate's policy: Skeptic changes and deletes only what it is proved to have created, and harms nothing else."""

from __future__ import annotations

import json
import re
import secrets
import string
import time
from collections.abc import Iterable

from skeptic.contract.docs import Docs
from skeptic.contract.model import actions, identity, paths
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.english.promises import prose
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.store import Ledger
from skeptic.targets.custody.holdings import Damage, Intent, Row
from skeptic.targets.custody.made_up import MadeUp, Unseen, beyond_a_limit, members
from skeptic.targets.custody.ownership import Ownership
from skeptic.targets.custody.replies import Key, Scope, as_text, is_random, marks_in
from skeptic.targets.gate import Withheld

_BEFORE_PROOF = 3
_OVERLAP = 6  # creates that can be under way together
_WIDEST_GAP = 100
_MARKS_A_PREFIX = 26**3
_REFUSES = re.compile(r"(?i)\b(cannot be deleted|can't be deleted|refus\w+|409|must|only (if|when|once|an?)|first)\b")


def _random_prefix() -> str:
    return "skp" + "".join(secrets.choice(string.ascii_lowercase) for _ in range(6))


class Custody(Ownership):
    def __init__(self, docs: Docs, ledger: Ledger, *, allow_writes: bool, disposable: bool, max_objects: int) -> None:
        super().__init__(docs, ledger)
        self.allow_writes, self.disposable, self.max_objects = allow_writes, disposable, max_objects
        self.run_mark = self._prefix = _random_prefix()
        self.made_up = MadeUp(docs, self, self.sightings, self.is_catalogue, disposable)
        self.deletable: dict[str, bool] = {}  # by resource, once a deletion has been watched
        self.clinging: set[str] = set()  # resources whose rows were seen not to leave with their parent
        self.cascades: dict[tuple[str, str], bool] = {}  # whether a parent's deletion was seen to take such children
        self.cramped: set[str] = set()  # resources of which a row was refused for want of room
        self.is_undoing = False  # the clean-up has begun, so a damaged resource may be written again
        self.exempt: set[int] = set()  # calls, by identity, that undo damage
        self.repeats: set[int] = set()  # creates, by identity, that are meant to meet an earlier row of ours
        self._marks = 0
        self._sending: dict[int, tuple[Call, Intent]] = {}
        if allow_writes:
            ledger.append("mark", {"mark": self.run_mark})
            self.run_marks[self.run_mark] = ledger.records("mark")[-1]

    def new_mark(self) -> str:
        """Twelve letters that no one else's row has. They do not sort in the order that they are given out."""
        self._marks += 1
        if self._marks % _MARKS_A_PREFIX == 0:  # a mark that came twice would prove neither row
            self._prefix = _random_prefix()
            if self.allow_writes:
                self.ledger.append("mark", {"mark": self._prefix, "continues": self.run_mark})
                self.run_marks[self._prefix] = self.run_marks[self.run_mark]
        number = self._marks * 7919 % _MARKS_A_PREFIX
        return self._prefix + "".join(string.ascii_lowercase[number // 26**place % 26] for place in (2, 1, 0))

    @property
    def room(self) -> int:
        """A create that is on its way has taken its place already."""
        return self.max_objects - self.count - len(self._sending)

    @property
    def owed(self) -> int:
        """About how many calls the clean-up would need: to read each proof, to delete, and to search afterwards."""
        calls = self.count + len(self.named) + 2 * sum(not each.refused for each in self.intents.values())
        searches = 2 if self.named else 1  # one that finds rows is made again
        for operation, _ in self.reached.values() if self.made else ():
            calls += searches * self.pages.get(operation, 1)
        # The walk that looks for what a refused create may have made reads the proofs too.
        walked = {(each.resource, repr(each.scope)) for each in self.intents.values()}
        for name, rows in ((name, rows) for name, rows in self._live.items() if rows):
            if not is_random(next(iter(rows)).key):
                is_listed = any(each.complete for each in self.sightings.censuses[name])
                calls += len(rows) // 20 if is_listed else len(rows)
                walked |= {(name, repr({k: v for k, v in row.scope.items() if k != name})) for row in rows}
        resources = self.docs.model.resources
        lost = [each for each in self.intents.values() if each.ways is not None and not (each.rows or each.refused)]
        calls += len({(each.resource, repr(each.scope), key) for each in lost for key in self.gap(each)})
        wider = {(each.resource, repr(each.scope) + way) for each in lost for way in each.ways or ()}
        listings = (next(iter(resources[name].lists), "") for name, _ in walked | wider if name in resources)
        return calls + sum(self.pages.get(each, 1) for each in listings)

    def gap(self, intent: Intent, *, paced: bool = False) -> list[Key]:
        """The counted ids that a create with no answer may have taken, unless they are too many to read."""
        resource = self.docs.model.resources.get(intent.resource)
        is_open = intent.marks and not (intent.refused or intent.rows or intent.unproved)
        if not (is_open and resource and resource.read and len(resource.key) == 1):
            return []
        alike = [row for row in self.rows if row.resource == resource.name and str(row.key[-1]).isdecimal()]
        before = [int(row.key[-1]) for row in alike if (row.record or 0) < intent.record]
        after = [int(row.key[-1]) for row in alike if (row.record or 0) > intent.record]
        if not before:
            return []
        low, high = max(before), max(after[:_OVERLAP], default=max(before) + _OVERLAP)
        if high - low > (2 * _OVERLAP if paced else _WIDEST_GAP):
            return []
        return [(type(alike[0].key[-1])(number),) for number in range(low + 1, high + 1) if number not in after]

    def cannot_create(self, resource: Resource) -> str | None:
        if not resource.create:
            return f"no operation creates {resource.name}"
        if reason := self.docs.withheld(resource.create):
            return f"{resource.create} is withheld ({reason}); name it under `allow` in skeptic.toml"
        if not self.allow_writes:
            return "this run is read-only; --allow-writes would test it"
        if damage := self.damage_to(resource.name):
            return f"writing to {resource.name} has stopped: {damage.what}"
        if (other := self.other_key_of_delete(resource)) and not self.disposable:
            return f"{resource.delete} takes `{other}`, and not the key by which a row is read"
        if not (self.disposable or self._removable(resource)):
            return f"no working delete is known for {resource.name}; --disposable would test it on a throwaway copy"
        return None

    def _removable(self, resource: Resource) -> bool:
        works = resource.delete and not self.docs.withheld(resource.delete) and self.deletable.get(resource.name, True)
        if works and self._can_be_named(resource):
            return True
        parents = [self.docs.model.resources[name] for name in resource.parents]
        is_in_the_way = resource.name in self.clinging or any(self.blocks(resource, each) for each in parents)
        return not is_in_the_way and any(self._parent_is_ours(name) for name in resource.parents)

    def _can_be_named(self, resource: Resource) -> bool:
        """A delete is of no use for a row whose key can be neither chosen nor learnt."""
        create = self.docs.operations[resource.create or ""]
        is_in_path = any(name == resource.name for name, _ in self.docs.model.bindings.get(create.key, {}).values())
        places = (f"{resource.wrapper}.{name}".lstrip(".") for name in resource.key)
        is_chosen = is_in_path or all(create.body and create.body.schema.at(each) for each in places)
        may_show = resource.read or resource.lists or create.result or self.docs.tools
        # One create that succeeded and could not be found is enough.
        is_lost = any(each.resource == resource.name and each.is_lost for each in self.intents.values())
        return bool(is_chosen or may_show) and not (is_lost and not self.made[resource.name])

    def blocks(self, child: Resource, parent: Resource) -> bool:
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

    def granted_key(self, name: str, *, only_to_read: bool = False) -> Key | None:
        resource, settings = self.docs.model.resources[name], self.docs.settings
        given = {k: v for k, v in settings.params.items() if only_to_read or not settings.is_tentative("params", k)}
        if not given:
            return None
        parts = {
            index: given[parameter]
            for bound in self.docs.model.bindings.values()
            for parameter, (owner, index) in bound.items()
            if owner == name and parameter in given
        }
        return tuple(parts[index] for index in sorted(parts)) if parts and len(parts) == len(resource.key) else None

    def is_catalogue(self, name: str) -> bool:
        """Rows that no documented operation writes. Pointing at one, or filing a row under it, changes nothing."""
        if self.docs.tools or self.docs.presented.keys() & self.docs.model.resources[name].operations:
            return False  # nothing shows which other tools or procedures may write them
        operations = self.docs.contract.operations
        homes = {paths.shape(operations[key].path) for key in self.docs.model.resources[name].operations}
        return all(self.docs.is_read(key) for key, each in operations.items() if paths.shape(each.path) in homes)

    def damage_to(self, name: str) -> Damage | None:
        """Damage ends the writing for this sitting, and for later ones until it is seen to be undone."""
        standing = (each for each in self.damages if not each.mended or each.record > self.began)
        return next((each for each in standing if each.resource == name), None)

    def spoiled(self, exchanges: list[Exchange]) -> Damage | None:
        """The damage of our own doing that may explain a failure among these."""
        for damage in self.damages:
            for each in exchanges:
                resource = self.docs.resource_of(each.call.operation)
                is_during = damage.since < each.seq < (damage.mended or each.seq + 1)
                if is_during and not each.ok and resource and resource.name == damage.resource:
                    return damage
        return None

    def check(self, call: Call) -> None:
        """Raise Withheld unless the call may be sent. A create is written down before it leaves."""
        key = call.operation
        if key not in self.docs.operations:
            raise Withheld(f"{key} is not among the included operations")
        if key in self.docs.presumed and not (self.disposable or self.is_undoing):
            raise Withheld(f"{key} has {self.docs.no_mark}; --disposable would call it on a throwaway copy")
        # An action of a tool that writes has only its name to say that it reads.
        if self.docs.is_read(key) and (self.allow_writes or not actions.chosen_by(key)):
            return
        if not self.allow_writes:
            raise Withheld("this run is read-only; --allow-writes would test it")
        if reason := self.docs.withheld(key):
            raise Withheld(f"{key} is withheld ({reason}); name it under `allow` in skeptic.toml")
        resource, scope = self.docs.resource_of(key), self.scope_of(call)
        self._check_tentative(call, resource)
        if resource is None:
            return  # the user named it
        row = self.holds(resource.name, scope)
        if id(call) in self.exempt and (row or self._restores(call, resource, scope)):
            return
        if (damage := self.damage_to(resource.name)) and not self.is_undoing and key != resource.delete:
            raise Withheld(f"writing to {resource.name} has stopped: {damage.what}")
        if row:
            self._check_change(call, resource, row)
        elif key == resource.create or key in resource.batches or key.startswith("PUT"):
            self._check_create(call, resource, scope)
        elif not self._names_nothing(resource, scope):
            raise Withheld(f"{key} would touch a row that Skeptic did not create")

    def _check_tentative(self, call: Call, resource: Resource | None) -> None:
        """A tentative value may be someone's id. Where it stands for a row, it is judged as that row."""
        settings = self.docs.settings
        if not settings.tentative or (resource and self.disposable):
            return
        names = [*call.query] if resource is None or call.operation == resource.create else []
        # Nothing is made that could be removed only by way of such a value.
        for key in [call.operation, *([resource.delete] if resource and resource.delete else [])]:
            bound = self.docs.model.bindings.get(key, {}) if resource else {}
            names += [name for name in paths.parameters(self.docs.operations[key].path) if name not in bound]
        for name in names:
            if name in settings.params and settings.is_tentative("params", name):
                raise Withheld(f"the value of `{name}` is tentative, so nothing is written under it; see --param")

    def _restores(self, call: Call, resource: Resource, scope: Scope) -> bool:
        """It gives a row that one of our creates wrote over nothing but the values that it had."""
        before = next((data for _, place, data in self.overwritten if scope.items() <= place.items()), None)
        sent = [(identity.row_field(path, resource), value) for path, value in dotted.leaves(call.body)]
        is_update = call.operation in resource.updates and resource.name in scope
        return is_update and before is not None and all(dotted.get(before, name) == value for name, value in sent)

    def _names_nothing(self, resource: Resource, scope: Scope) -> bool:
        """A counted id can go to someone's row at any moment, so only a far or random one stays free."""
        if resource.name not in scope or not all(self._may_use(name, scope) for name in scope if name != resource.name):
            return False
        if not (resource.read or resource.lists):
            return self.row_at(resource.name, scope) is not None  # a second delete is all that can show the first
        is_free = self.is_vacant(resource.name, scope) or not resource.read
        return is_free and self.is_unguessable(scope[resource.name])

    def _check_change(self, call: Call, resource: Resource, row: Row) -> None:
        if row.doubted and not self.needs_no_proof(row):
            raise Withheld("the row could not be shown to be Skeptic's still")
        if self.may_be_misaddressed(resource, row, call.operation):
            raise Withheld(
                f"`{'/'.join(resource.key)}` was not seen to be what the path of {resource.name} takes; "
                f"set `key` under [resources.{resource.name}] in skeptic.toml"
            )
        if call.operation != resource.delete:
            self._check_values(call.operation, resource, row.scope, call.body, row.data)

    def _check_values(self, operation: str, resource: Resource, scope: Scope, body: Json, held: Json = None) -> None:
        """What a row holds already may be sent back to it."""
        values = {
            field: value
            for field, value in members(self.docs, operation, body)
            if value != dotted.get(held, identity.row_field(field.path, resource))
        }
        for field, value in values.items():
            if reason := self.made_up.objection(operation, field, value):
                raise Withheld(
                    f"{reason}; a value under [resources.{resource.name}.body] in skeptic.toml would be used"
                )
        is_contained = self.disposable or any(self.holds(name, scope) for name in scope if name != resource.name)
        if not is_contained and (reason := beyond_a_limit(self.docs, operation, values)):
            raise Withheld(f"{reason}; --disposable would test it on a throwaway copy")

    def _check_create(self, call: Call, resource: Resource, scope: Scope) -> None:
        if id(call) in self._sending:
            return  # sent again after a 429
        if reason := self.cannot_create(resource):
            raise Withheld(reason)
        if self.room <= 0:
            self.cramped.add(resource.name)
            raise Withheld(f"the limit of {self.max_objects} objects is reached; raise --max-objects")
        proven = self.disposable or any(self.deletable.get(name) for name in (resource.name, *resource.parents))
        if not proven and len(self._live[resource.name]) >= _BEFORE_PROOF:
            raise Withheld(f"no deletion of {resource.name} has been seen to work")
        for name, key in scope.items():
            if name == resource.name:
                if not (self.is_vacant(name, scope) or (marks_in(key) and not resource.read)):
                    raise Withheld(f"{call.operation} would write at an id that was not first seen to be free")
            elif not self._may_use(name, scope):
                raise Withheld(f"{call.operation} would write under a row that Skeptic did not create; see --param")
        body = None if call.body is ABSENT else call.body
        self._check_ids(resource, body)
        for entry in self._entries(call, resource):
            self._check_values(resource.create or "", resource, scope, entry)
            for path in self.made_up.taken_by_default(resource):
                if dotted.get(entry, path) in (ABSENT, None):
                    raise Withheld(f"a row made without `{path}` would take that flag from another")
            if clash := self.clash(resource, scope, entry, is_repeat=id(call) in self.repeats):
                raise Withheld(
                    f"the value for `{clash[0]}` may be the key of a row that is there, which a create could replace; "
                    f"give a free one under [resources.{resource.name}.body] in skeptic.toml"
                )
        marks, census = self.marks_of(resource, scope, body), self.sightings.latest(resource, scope)
        if not (marks or resource.name in scope or self.disposable or self._can_prove_unmarked(resource, scope)):
            raise Withheld(
                "the row would carry no mark, and no whole listing could show it to be new; "
                "--disposable would test it on a throwaway copy"
            )
        known: dict[str, Json] = {"vacant": resource.name in scope, "census": census and census.record}
        record = self.ledger.append(
            "intent", {"resource": resource.name, "scope": scope, "body": body, "marks": marks, **known}
        )
        self._expect(Intent(record, resource.name, scope, body, marks, time.time(), **known))
        self._sending[id(call)] = (call, self.intents[record])

    @staticmethod
    def _entries(call: Call, resource: Resource) -> list[Json]:
        """The body of each row that the call would make."""
        if call.operation not in resource.batches:
            return [call.body]
        entries, wrapper = dotted.get(call.body, resource.batches[call.operation]), resource.wrapper
        return [each if not wrapper or wrapper in each else {wrapper: each} for each in entries or ()]

    def _can_prove_unmarked(self, resource: Resource, scope: Scope) -> bool:
        census = self.sightings.latest(resource, scope)
        return census is not None and census.complete and set(census.parents) <= self.addressed_by(resource)

    def marks_of(self, resource: Resource, scope: Scope, body: Json) -> list[str]:
        """Those of a create, without the ones by which it points at other rows."""
        marks = marks_in([scope.get(resource.name), body])
        return [mark for mark in marks if resource.name in self.carried.get(mark, [resource.name])]

    def clash(self, resource: Resource, scope: Scope, body: Json, *, is_repeat: bool = False) -> list[str]:
        census = self.sightings.latest(resource, scope)
        is_in_ours = any(self.holds(name, scope) for name in self.addressed_by(resource))
        is_counted = census is not None and census.complete
        unseen: Unseen = "elsewhere" if is_in_ours or is_counted else "here"
        if self.disposable or (census and is_counted and not any(self.holds(name, scope) for name in census.parents)):
            unseen = None
        return self.made_up.clash(resource, body, unseen, is_repeat=is_repeat)

    def twinned(self, first: Intent, second: Intent) -> None:
        """Two creates with the same plain values gave two rows, or the second was refused: neither replaced a row."""
        resource = self.docs.model.resources[first.resource]
        ours, again = (self.made_up.plain_values(resource, each.body) for each in (first, second))
        if first.rows and (second.refused or (second.rows and second.rows != first.rows)):
            self.sightings.cleared(resource, [name for name in ours if ours[name] == again.get(name)])

    def remarked(self, value: Json, marks: Iterable[str]) -> Json:
        """The value with a new mark in place of each of these."""
        text = json.dumps(value)
        for mark in marks:
            new = self.new_mark()
            text = text.replace(mark, new).replace(mark.upper(), new.upper())
        return json.loads(text)

    def _check_ids(self, resource: Resource, body: Json) -> None:
        """Many creates overwrite the row whose id they are given, so an id in the body must be a random one."""
        for name in resource.key:
            chosen = dotted.get(body, f"{resource.wrapper}.{name}".lstrip("."))
            if name == "id" and chosen and not (marks_in(chosen) or len(str(chosen)) >= 9):
                raise Withheld(f"a create of {resource.name} names an id that is not a random one")
        named = [dotted.get(body, f"{resource.wrapper}.{name}".lstrip(".")) for name in resource.key]
        if self.docs.tools and ABSENT not in named and not marks_in(named) and len(str(named[0])) < 32:
            raise Withheld(f"a create of {resource.name} could not be given a name that is surely unused")

    def _may_use(self, name: str, scope: Scope) -> bool:
        granted, row = self.granted_key(name), self.holds(name, scope)
        is_granted = granted is not None and as_text(granted) == as_text(scope[name])
        return (
            is_granted or (row is not None and (not row.doubted or self.needs_no_proof(row))) or self.is_catalogue(name)
        )

    def answered(self, call: Call, exchange: Exchange, scope: Scope) -> Intent | None:
        """The record of a create that has just been sent. `scope` has ancestors that its path does not name."""
        _, intent = self._sending.pop(id(call), (call, None))
        if intent:
            intent.scope = scope | intent.scope
            intent.refused = (400 <= (exchange.status or 0) < 500 and not exchange.noise) or exchange.failure_inside
            intent.refused |= exchange.task_failed
            intent.status = exchange.status if exchange.ok else None
            if intent.refused and not (intent.marks or intent.vacant):
                self.account(intent)
        return intent
