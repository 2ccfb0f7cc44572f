"""The one place where a row becomes Skeptic's, or stops being so. It goes by recorded exchanges alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, paths
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.store import Ledger
from skeptic.targets.custody import proof, replies
from skeptic.targets.custody.holdings import Holdings, Intent, Row
from skeptic.targets.custody.proof import Evidence, Ruling
from skeptic.targets.custody.replies import Scope, as_text, is_random, key_of, marks_in, own_marks
from skeptic.targets.custody.sightings import Census, Sighting, Sightings, in_common

_RUN_MARK = 9  # letters
_JUST = 10.0  # seconds, at the slowest pace
_ID_LIKE = {*naming.ID_WORDS, "number", "no", "index", "iid", "key", "code", "pk"}


class Ownership(Holdings):
    def __init__(self, docs: Docs, ledger: Ledger) -> None:
        super().__init__(ledger)
        self.docs = docs
        self.sightings = Sightings(docs, ledger)
        self.keyed: set[str] = set()  # resources whose own path was seen to answer to their key
        self.is_shaken = False  # a reply was lost, so the target may have been restarted
        self.overwritten: list[tuple[Intent, Scope, Json]] = []  # with the row as it was, if that is known
        self.reached: dict[str, tuple[str, Scope]] = {}  # the listings that have answered, outside our own rows
        self.pages: dict[str, int] = {}  # by listing, the most calls that a walk through it has taken
        self.named: set[tuple[str, str]] = set()  # names sent in a list, of which the server may have made rows
        self.replaced: list[Row] = []  # rows of ours at whose id another row was found
        self.inherits = self.has_work
        self._is_same_target = not self.live  # as when our rows were made, and not a database seeded afresh
        self._vacant: set[tuple[str, tuple[str, ...]]] = set()
        self._awaiting: dict[str, list[tuple[Intent, Scope, Exchange]]] = defaultdict(list)

    def scope_of(self, call: Call) -> Scope:
        scope: dict[str, dict[int, Json]] = defaultdict(dict)
        for parameter, (name, index) in self.docs.model.bindings.get(call.operation, {}).items():
            scope[name][index] = call.path.get(parameter)
        return {name: tuple(parts[index] for index in sorted(parts)) for name, parts in scope.items()}

    def our_marks(self, name: str, shown: Json) -> set[str]:
        """Those that Skeptic could have written in a row, which leaves out the marks of rows that it points at."""
        marks = (mark for mark in own_marks(shown) if mark[:_RUN_MARK] in self.run_marks)
        return {mark for mark in marks if name in self.carried.get(mark, [name])}

    def has_a_mark(self, shown: Json) -> bool:
        return any(mark[:_RUN_MARK] in self.unswept_marks for mark in own_marks(shown))

    def sole_marks(self, intent: Intent) -> set[str]:
        """Those that no other create carried."""
        return {mark for mark in intent.marks if len(self.carried[mark]) == 1}

    def witness(self, exchange: Exchange) -> None:
        """Every exchange passes here."""
        call, resource = exchange.call, self.docs.resource_of(exchange.call.operation)
        self.is_shaken |= exchange.status is None
        if resource is None:
            return
        scope = self.scope_of(call)
        if not exchange.rejected and call.operation in (resource.create, *resource.updates):
            self.named.update(self._names_in(call.body))
        if call.operation == resource.read:
            self._saw_one(resource, scope, exchange)
        elif call.operation in resource.lists:
            if exchange.ok and not any(self.row_at(name, scope) for name in scope):
                self.reached[repr((call.operation, scope))] = call.operation, scope
            for data in replies.rows_in(self.docs, exchange):
                self._saw_listed(resource, scope, data, exchange)
        elif exchange.ok and call.operation in resource.updates and (row := self.holds(resource.name, scope)):
            shown = replies.row_seen_in(exchange.body, resource)
            if key_of(resource, shown) and len(shown) > 2:
                row.marked = bool(self.our_marks(resource.name, shown))
            else:
                row.marked &= bool(marks_in(call.body))

    def _names_in(self, body: Json) -> Iterator[tuple[str, str]]:
        """Tags, say, where tags are a resource too."""
        lists = {key: each for key, each in body.items() if isinstance(each, list)} if isinstance(body, dict) else {}
        for key, items in lists.items():
            for other in self.docs.model.resources.values():
                if other.delete and other.lists and naming.noun(other.name) in map(naming.singular, naming.words(key)):
                    yield from ((other.name, each) for each in items if isinstance(each, str) and marks_in(each))

    def _saw_one(self, resource: Resource, scope: Scope, exchange: Exchange) -> None:
        key = scope.get(resource.name, ())
        place, row = (resource.name, as_text(key)), self.holds(resource.name, scope)
        # A refusal shows that an id is free only if nobody could have chosen that id.
        is_refused = exchange.status == 403 or exchange.rejected or exchange.failure_inside
        is_refused |= exchange.ok and replies.unmarked(exchange.body) == resource.nothing
        if exchange.status in (404, 410) or (is_refused and self.is_unguessable(key)):
            self._vacant.add(place)
        shown = replies.shown_of(self.docs, exchange, resource, key)
        if shown is None:
            return
        self._vacant.discard(place)
        if row and (self._confirm(row, shown, exchange) or replies.has_key(resource, shown, key)):
            self.keyed.add(resource.name)
        elif not row and isinstance(shown, dict) and key and not self.our_marks(resource.name, shown):
            self.sightings.saw(resource, _parents(scope, resource.name), key, shown, exchange.ended)

    def _saw_listed(self, resource: Resource, parents: Scope, data: Json, exchange: Exchange) -> None:
        key = key_of(resource, data)
        if row := self.holds(resource.name, parents | {resource.name: key}) if key else None:
            # A listing shows the row, and not that its path takes this key.
            if resource.name in self.keyed or not resource.read:
                self._confirm(row, data, exchange)
        elif isinstance(data, dict) and not self.our_marks(resource.name, data):
            self.sightings.saw(resource, parents, key, data, exchange.ended)

    def _confirm(self, row: Row, shown: Json, exchange: Exchange) -> bool:
        is_same = row.born is not None and not row.marked and row.born == replies.created(shown)
        if not (is_same or self.our_marks(row.resource, shown)):
            return False
        row.doubted, row.seen_at, self._is_same_target = False, exchange.started, True
        row.data = row.data or (shown if isinstance(shown, dict) else {})
        return True

    @staticmethod
    def is_unguessable(key: replies.Key) -> bool:
        return is_random(key) or any(part.isdecimal() and int(part[:20]) >= replies.FAR for part in as_text(key))

    def is_vacant(self, name: str, scope: Scope) -> bool:
        return (name, as_text(scope[name])) in self._vacant

    def reread(self, row: Row, exchange: Exchange, *, is_missing: bool) -> None:
        """Rule on a row again. `is_missing`: the exchange would have shown the row if it were there to be seen."""
        resource = self.docs.model.resources[row.resource]
        shown = replies.shown_of(self.docs, exchange, resource, row.key)
        if shown and (self._confirm(row, shown, exchange) or not (row.marked or row.doubted)):
            self.is_shaken = False
        elif shown and row.marked:
            self.removed(row)
            self.replaced += [] if row.tried else [row]
            if not row.tried:
                self._doubt_all()
        elif not shown and is_missing:
            family = (self.row_at(name, row.scope) for name in row.scope)
            if self._is_same_target and not any(each and each.tried for each in family):
                row.doubted = False  # nothing can have removed it, so its state only hides it
            else:
                self.removed(row)

    def reclaim(self, row: Row, exchange: Exchange) -> Row:
        """A row that was taken for gone, and that a reply shows with its mark."""
        resource = self.docs.model.resources[row.resource]
        shown = replies.shown_of(self.docs, exchange, resource, row.key)
        assert self.our_marks(row.resource, shown)
        again = self._adopt(resource, row.scope, shown, is_marked=True)
        again.was_lost = True
        return again

    def _doubt_all(self) -> None:
        self._is_same_target = False
        for row in self.live:
            row.doubted = True

    def needs_no_proof(self, row: Row) -> bool:
        """Nobody else's row can be at its address: the id is random, or the path runs through a row proved ours."""
        resource = self.docs.model.resources[row.resource]
        parents = [self.holds(name, row.scope) for name in self.addressed_by(resource)] if not row.marked else []
        return is_random(row.key) or any(parent and not parent.doubted for parent in parents)

    def addressed_by(self, resource: Resource) -> set[str]:
        """The ancestors that the path of one row names, and within which alone its id means something."""
        operation = resource.delete or resource.read or next(iter(resource.updates), resource.create)
        return {name for name, _ in self.docs.model.bindings.get(operation or "", {}).values()} - {resource.name}

    def may_be_misaddressed(self, resource: Resource, row: Row, operation: str) -> bool:
        """Its key is still a guess for this path, and the value could name another row if it takes another field."""
        if is_random(row.key) or self.docs.settings.vouches("resources", row.resource, "key"):
            return False
        if operation == resource.delete and self.other_key_of_delete(resource):
            return True
        return resource.name not in self.keyed and self.namesake(resource, row) is not None

    def namesake(self, resource: Resource, row: Row) -> str | None:
        """The field in which someone's row has the value of this row's key."""
        return next(
            (
                name
                for other in self.sightings.of(resource)
                for name, value in other.data.items()
                if str(value) == str(row.key[-1]) != str(row.data.get(name)) and _is_other_id(resource, name)
            ),
            None,
        )

    def other_key_of_delete(self, resource: Resource) -> str | None:
        """The field that the docs have the delete take, if the read takes another."""
        operations = [self.docs.operations.get(each or "") for each in (resource.read, resource.delete)]
        own = [each.parameter(name) for each in operations if each for name in paths.parameters(each.path)[-1:]]
        said = [naming.words(f"{each.name} {each.description}") for each in own if each]
        if len(said) < 2 or said[0] == said[1] or self.docs.settings.vouches("resources", resource.name, "key"):
            return None
        row, only_there = self.docs.row_schema(resource.read or ""), set(said[1]) - set(said[0])
        names = (name for name in (row.properties if row else ()) if _is_other_id(resource, name))
        return next((name for name in names if set(naming.words(name)) <= only_there | {"id"} and name != "id"), None)

    def claim(self, intent: Intent, key: replies.Key, exchange: Exchange) -> Row | Ruling:
        """The row with this key, as this exchange shows it, if the create is proved to have made it."""
        resource, scope = self.docs.model.resources[intent.resource], intent.scope | {intent.resource: key}
        shown = replies.shown_of(self.docs, exchange, resource, key)
        if row := self.holds(resource.name, scope):
            if row in intent.rows or not self._has_lost_its_id(row, intent, shown):
                intent.rows += [row] if row not in intent.rows and self.sole_marks(intent) & own_marks(shown) else []
                return row
            self.removed(row)
            if not (row.tried or row.doubted):
                self._doubt_all()
        earlier = [each for each in self._seen_before(resource, scope, intent) if each.first <= intent.at]
        earlier = [] if self._was_just_freed(resource, scope, intent) else earlier
        evidence = self._evidence(intent, scope, shown, exchange, earlier)
        ruling = proof.rule(evidence)
        if ruling == "ours":
            row = self._adopt(resource, scope, shown, is_marked=evidence.is_marked)
            intent.rows.append(row)
            intent.unproved = None
            return row
        if ruling == "overwritten" and not any(each[1] == scope for each in self.overwritten):
            self.overwritten.append((intent, scope, earlier[0].data if earlier else None))
        intent.unproved = key if ruling in ("unmarked", "maybe old") else None
        if ruling == "maybe old":
            return self._await_a_second(intent, scope, exchange)
        return ruling

    def _has_lost_its_id(self, row: Row, intent: Intent, shown: Json) -> bool:
        """The create's row has the id of one of ours, and cannot have landed on it."""
        is_marked = bool(self.sole_marks(intent) & own_marks(shown))
        if row.tried or row.doubted:
            return is_marked or intent.status == 201
        resource = self.docs.model.resources[row.resource]
        return is_marked and not in_common(_sent(intent, resource), Sighting({}, row.data))

    def _await_a_second(self, intent: Intent, scope: Scope, exchange: Exchange) -> Row | Ruling:
        """Two creates that give two ids make rows."""
        waiting, name = self._awaiting[intent.resource], intent.resource
        if not any(other[name] != scope[name] for _, other, _ in waiting):
            waiting.append((intent, scope, exchange))
            return "maybe old"
        self.made[name] += 2
        for other, its_scope, its_exchange in self._awaiting.pop(name):
            if isinstance(self.claim(other, its_scope[name], its_exchange), Row):
                self.account(other)
        return self.claim(intent, scope[name], exchange)

    def census_before(self, resource: Resource, intent: Intent) -> Census | None:
        known = (each for each in self.sightings.censuses[resource.name] if each.record == intent.census)
        found = next(known, None)
        if found is None and intent.census:
            found = next(iter(self.sightings.recalled(resource, lambda record: record == intent.census)), None)
        return found

    def _was_just_freed(self, resource: Resource, scope: Scope, intent: Intent) -> bool:
        """The listing before the create showed this id, on a row of ours whose deletion was then under way."""
        census = self.census_before(resource, intent)
        if not (census and census.complete and intent.status == 201) or census.lacks(resource, scope[resource.name]):
            return False
        return any(row.deleted_at > census.exchanges[0].started and row.scope == scope for row in self.rows)

    def _seen_before(self, resource: Resource, scope: Scope, intent: Intent) -> list[Sighting]:
        key, named = scope[resource.name], self.addressed_by(resource)
        seen = self.sightings.at(resource, key)
        if intent.record <= self.began and (census := self.census_before(resource, intent)):
            # What this sitting saw came after that create.
            seen = [Sighting(census.parents, row) for row in census.rows if replies.has_key(resource, row, key)]
        return [
            each
            for each in seen
            if all(as_text(each.parents.get(name, ())) == as_text(scope.get(name, ())) for name in named)
        ]

    def _evidence(
        self, intent: Intent, scope: Scope, shown: Json, exchange: Exchange, earlier: list[Sighting]
    ) -> Evidence:
        resource = self.docs.model.resources[intent.resource]
        key, census = scope[resource.name], self.census_before(resource, intent)
        marks = self.sole_marks(intent) or set(intent.marks)
        in_key = bool(marks & set(marks_in(key)))
        is_marked = in_key or bool(marks & own_marks(shown))
        was_absent = census is not None and (
            census.lacks(resource, key) or self._was_just_freed(resource, scope, intent)
        )
        # Absence under one parent says nothing of a row that other parents can share.
        is_whole = census is not None and set(census.parents) <= self.addressed_by(resource)
        sent = _sent(intent, resource)
        born = None if replies.created(sent) else replies.created(shown)
        others = [when for each in self.sightings.of(resource) if (when := replies.created(each.data))] if born else []
        return Evidence(
            is_marked=is_marked,
            succeeded=intent.status is not None,
            has_our_id=in_key or (intent.vacant and (is_marked or bool(intent.status) or self.is_unguessable(key))),
            said_created=intent.status == 201,
            was_absent=was_absent,
            was_just_absent=bool(census and was_absent and is_whole and intent.at - census.exchanges[-1].ended < _JUST),
            has_minted=self.made[resource.name] > 1,
            was_seen=bool(earlier) and not intent.vacant,
            shared_a_value=any(in_common(sent, each) for each in earlier),
            age=proof.age(born, intent.at, exchange, others),
        )

    def claim_side_effect(self, resource: Resource, scope: Scope, exchange: Exchange, label: str) -> Row | Ruling:
        """A row that none of our creates asked for, and that is named by one of our marks."""
        key = scope[resource.name]
        shown = replies.shown_of(self.docs, exchange, resource, key)
        sittings = [self.run_marks[mark[:_RUN_MARK]] for mark in marks_in(label) if mark[:_RUN_MARK] in self.run_marks]
        if not sittings or label not in (value for _, value in dotted.leaves(shown)):
            return "unmarked"
        began = min(sittings, key=lambda each: each.seq)
        before = [
            each for each in self.sightings.recalled(resource, lambda record: record > began.seq) if each.covers(scope)
        ]
        unmarked = (row for each in before for row in each.rows if not marks_in(row))
        ruling = proof.rule(
            Evidence(
                is_marked=True,
                succeeded=False,
                was_absent=any(each.lacks(resource, key) for each in before),
                was_seen=any(replies.has_key(resource, row, key) for row in unmarked),
                age=proof.age(replies.created(shown), began.at, exchange, []),
            )
        )
        return (
            self._adopt(resource, scope, shown, is_marked=True, named_by=marks_in(label))
            if ruling == "ours"
            else ruling
        )

    def _adopt(
        self, resource: Resource, scope: Scope, shown: Json, *, is_marked: bool, named_by: Sequence[str] = ()
    ) -> Row:
        key, born = scope[resource.name], replies.created(shown)
        data = {"resource": resource.name, "scope": scope, "marked": is_marked, "born": born}
        record = self.ledger.append("object", data | ({"named_by": named_by} if named_by else {}))
        self._name(resource.name, named_by)
        row = Row(resource.name, scope, shown if isinstance(shown, dict) else {}, record, marked=is_marked, born=born)
        self._keep(row)
        self._vacant.discard((resource.name, as_text(key)))
        same_place = [each for each in self.sightings.at(resource, key) if each.parents.items() <= scope.items()]
        self.sightings.forget(resource, same_place)
        return row


def _is_other_id(resource: Resource, name: str) -> bool:
    return name not in resource.key and bool(_ID_LIKE & set(naming.words(name)[-1:]))


def _parents(scope: Scope, name: str) -> Scope:
    return {other: key for other, key in scope.items() if other != name}


def _sent(intent: Intent, resource: Resource) -> dict[str, Json]:
    """The values of a create that could be a key, by their names in a row."""
    leaves = ((identity.row_field(path, resource), value) for path, value in dotted.leaves(intent.body))
    return {name: value for name, value in leaves if type(value) in (str, int, float) and value != ""}
