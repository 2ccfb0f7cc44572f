"""The round trip: write one value, read it back, and say what became of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Promise
from skeptic.contract.stated import writes as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, Template
from skeptic.experiments.writes import changes
from skeptic.experiments.writes.outcomes import Seen
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.session import Caller, Inconclusive
from skeptic.rig.values import Values
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import row_seen

Variant = tuple[str, str, Promise | str]  # name, claim, promise

_ATTEMPTS = 5


def writes(docs: Docs) -> Iterator[tuple[Resource, str]]:
    """Each create and update, withheld or not: the gate says why one cannot be tested."""
    for resource in docs.model.resources.values():
        for operation in dict.fromkeys(filter(None, (resource.create, *resource.updates))):
            if operation in docs.operations:
                yield resource, operation


def writable(docs: Docs, resource: Resource, operation: str) -> list[Field]:
    """Changing a row's key would lose the row, and a version is not the caller's to choose."""
    form = docs.form(operation).values()
    is_create = operation == resource.create and docs.operations[operation].method == "POST"
    return [each for each in form if not each.is_version and (is_create or not bodies.is_key(each.path, resource))]


def last_seen(history: History, label: str, key: Json = None) -> dict[str, Json]:
    row = row_seen(history.docs, history[label], key or history.notes["key"])
    if row is None:
        raise Inconclusive("the row could not be read back")
    return row


def shown(history: History, label: str, values: dict[str, Json]) -> list[bool]:
    """For each of these written values, whether that read shows it."""
    names = {path: identity.row_field(path, history.resource) for path in values}
    return [compare.same(value, dotted.get(last_seen(history, label), names[path])) for path, value in values.items()]


class Write:
    """One write of some values and the reads after it."""

    def __init__(self, probe: Probe, caller: Caller) -> None:
        self.rows, self.resource, self.operation = probe.rows, probe.resource, probe.check.operation
        self.caller = caller
        self.notes: dict[str, Json] = {}
        self.answer: Exchange | None = None
        self.after: dict[str, Json] = {}

    async def create(self, values: dict[str, Json]) -> Write:
        plain = await self.rows.plain(self.resource)
        for attempt in range(_ATTEMPTS):
            made = await self.rows.create(self.caller, self.resource, values=values, label="write", attempts=1)
            if not (made.exchange.noise and made.intent) or attempt == _ATTEMPTS - 1:
                break
            # With the same marks, the next attempt's row could be taken for this one's.
            self.caller.seen = [(name, each) for name, each in self.caller.seen if each is not made.exchange]
            marks = self.rows.custody.sole_marks(made.intent)
            values = {path: v if v is ABSENT else self.rows.custody.remarked(v, marks) for path, v in values.items()}
        self.answer, self.notes = made.exchange, {"before": self._of(plain, values), "sent": values}
        if made.row:
            self.notes["key"] = made.row.key
            self.after = await self.rows.finder.read_back(self.caller, made.row, "read") or {}
        return self

    async def update(self, row: Row, values: dict[str, Json]) -> Write:
        """A second field is changed too, so that a stale read cannot pass for an ignored write."""
        others = bodies.editable(self.rows.docs, self.operation, self.rows.recipes[self.resource.name])
        spare = [each for each in others if each.path not in values][:1]
        witness = {each.path: await self.rows.fresh(self.operation, each) for each in spare}
        self.notes = {"before": self._of(row.data, values), "sent": values, "key": row.key, "witness": witness}
        self.answer = await self.rows.update(self.caller, self.operation, row, values | witness)
        if self.answer.ok:
            echo = self._of(identity.row_in(self.answer.body, self.resource), values)
            news = {path: value for path, value in echo.items() if value != self.notes["before"].get(path)}
            signs = [self.rows.shows(self.resource, each) for each in (witness, values, news) if each]
            is_fresh = signs[0] if witness else lambda data: any(sign(data) for sign in signs)
            self.after = await self.rows.finder.read_back(self.caller, row, "read", is_fresh) or {}
        return self

    def _of(self, data: Json, values: dict[str, Json]) -> dict[str, Json]:
        found = {path: dotted.get(data, identity.row_field(path, self.resource)) for path in values}
        return {path: value for path, value in found.items() if value is not ABSENT}

    def kept(self, path: str) -> bool:
        stored = self._of(self.after, {path: None})
        return path in stored and path in self.notes["sent"] and compare.same(self.notes["sent"][path], stored[path])


class RoundTrip(Experiment[Seen]):
    template: ClassVar[Template] = "round_trip"
    phase = "write"
    calls = 2

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        raise NotImplementedError

    async def value(self, probe: Probe, field: Field, before: Json) -> Json:
        """What to send, given what the field holds without this write."""
        raise NotImplementedError

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            values = Values(docs, operation)
            for field in writable(docs, resource, operation):
                for name, claim, promise in self.variants(values, field, is_create=operation == resource.create):
                    places = stated.decimal_places(docs, operation, field)
                    setup = {} if places is None else {"places": places.value}
                    yield self.check(operation, field.path, claim, promise, name, **setup)

    async def run(self, probe: Probe) -> None:
        check, resource = probe.check, probe.resource
        field = probe.docs.form(check.operation)[check.name]
        await probe.rows.plain(resource)
        if field.path in probe.rows.recipes[resource.name].unusable:
            raise Inconclusive(f"no accepted value is known; give one under [resources.{resource.name}.body]")
        if probe.is_first and self.is_screened(probe, field):
            key = ("screen", self.name, check.operation, check.variant)
            shared = await probe.session.once(key, lambda: self._together(probe))
            if shared.kept(field.path):
                probe.seen += shared.caller.seen
                probe.note(**shared.notes)
                return
        write = await self.alone(probe, field)
        if write.answer and write.answer.rejected:
            await self.refused(probe, field, write.notes["sent"][field.path])

    def is_screened(self, probe: Probe, field: Field) -> bool:
        """Whether one write of many fields may clear this one. A fault is always shown by a write of its own."""
        return not field.is_state

    async def _together(self, probe: Probe) -> Write:
        operation, resource, rows = probe.check.operation, probe.resource, probe.rows
        is_create, write = operation == resource.create, Write(probe, Caller(probe.session))
        fields = [
            field
            for field in writable(probe.docs, resource, operation)
            if field.path not in rows.recipes[resource.name].unusable and self.is_screened(probe, field)
            if any(each[0] == probe.check.variant for each in self.variants(probe.values, field, is_create=is_create))
        ]

        async def values(before: Json) -> dict[str, Json]:
            chosen = {}
            for field in fields:
                try:
                    chosen[field.path] = await self.value(probe, field, rows.field_of(before, resource, field.path))
                except Inconclusive:
                    continue
            return chosen

        if len(fields) < 2:
            return write
        if is_create:
            return await write.create(await values(await rows.plain(resource)))
        async with rows.borrowed(resource, spoils=True) as row:
            return await write.update(row, await values(row.data))

    async def alone(self, probe: Probe, field: Field) -> Write:
        resource, rows = probe.resource, probe.rows
        if probe.check.operation == resource.create:
            before = rows.field_of(await rows.plain(resource), resource, field.path)
            write = await Write(probe, probe).create({field.path: await self.value(probe, field, before)})
            is_untouched = write.after and rows.field_of(write.after, resource, field.path) == before
            if probe.earlier and is_untouched and not write.kept(field.path):
                await self._read_without(probe)
        else:
            async with rows.borrowed(resource, spoils=field.is_state) as row:
                write = await self.change(probe, field, row)
        probe.note(**write.notes)
        return write

    async def change(self, probe: Probe, field: Field, row: Row) -> Write:
        before = probe.rows.field_of(row.data, probe.resource, field.path)
        value = await self.value(probe, field, before)
        if compare.same(value, before):
            other = await probe.rows.another(probe.check.operation, field, [before, value])
            if not (await Write(probe, Caller(probe.session)).update(row, {field.path: other})).kept(field.path):
                raise Inconclusive("the field could not first be given another value")
        if probe.earlier:  # a fault is confirmed against a read that anyone can check
            await self._read_before(probe, field, row)
        return await Write(probe, probe).update(row, {field.path: value})

    @staticmethod
    async def _read_without(probe: Probe) -> None:
        """Show what a row holds that was not given the field."""
        row = (await probe.rows.create(probe, probe.resource, label="without")).needed
        probe.note(without=row.key)
        await probe.rows.finder.read_back(probe, row, "before")

    @staticmethod
    async def _read_before(probe: Probe, field: Field, row: Row) -> None:
        held = probe.rows.field_of(row.data, probe.resource, field.path)

        def is_fresh(data: dict[str, Json]) -> bool:
            return bool(probe.rows.field_of(data, probe.resource, field.path) == held)

        if not is_fresh(await probe.rows.finder.read(probe, row, "before") or {}):
            await probe.rows.finder.read_back(probe, row, "before", is_fresh)

    async def attempt(self, probe: Probe, field: Field, value: Json, label: str) -> Exchange:
        """A write that is only to see whether the value is accepted."""
        operation, resource = probe.check.operation, probe.resource
        if operation == resource.create:
            return (await probe.rows.create(probe, resource, values={field.path: value}, label=label)).exchange
        async with probe.rows.borrowed(resource, spoils=field.is_state) as row:
            write = await Write(probe, Caller(probe.session)).update(row, {field.path: value})
        answers = [each for name, each in write.caller.seen if name == "write"]
        probe.cite(label, answers[-1])
        return answers[-1]

    async def refused(self, probe: Probe, field: Field, value: Json) -> None:
        """The first ordinary value can be past a hidden bound too."""
        tried = [value]
        for _ in range(3 if type(value) in (int, float) else 1):
            tried.append(await probe.rows.another(probe.check.operation, field, tried))
            if not (await self.attempt(probe, field, tried[-1], "control")).rejected:
                break

    def observe(self, history: History) -> Seen:
        docs, check, write = history.docs, history.check, history["write"]
        if write.rejected:
            history.ok("control")
            return self.observe_refusal(history, history.notes["sent"][check.name])
        history.ok("write")
        if "key" not in history.notes:
            raise Inconclusive("the reply did not say which row it made")
        sent, before, stored = _values(history)
        if stored is ABSENT and not compare.is_empty(sent):
            return Seen(True, changes.NOT_SHOWN)
        if compare.same(sent, stored):
            return Seen(True, changes.AS_SENT)
        echo = dotted.get(
            identity.row_in(write.body, history.resource), identity.row_field(check.name, history.resource)
        )
        is_choice = bool(docs.form(check.operation)[check.name].schema.enum) and isinstance(stored, str)
        return Seen(
            True,
            changes.relation(history, sent, before, stored),
            rest_of_write_is_missing=not all(shown(history, "read", history.notes.get("witness", {}))),
            only_the_read_differs_in_case=is_choice and echo == sent and stored.casefold() == str(sent).casefold(),
            write_is_queued=write.status == 202,
            path_names_the_same_row=_follows_from_path(history),
            replacement_is_promised=any(docs.promise(check.operation, each, "replaces") for each in (check.name, None)),
        )

    def observe_refusal(self, history: History, sent: Json) -> Seen:
        return Seen(False)

    def extent(self, history: History, seen: Seen) -> str:
        return "it is rounded as the docs describe" if seen.stored_value == changes.ROUNDED else "it reads back as sent"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        return changes.described(history, kind, *_values(history))


def _values(history: History) -> tuple[Json, Json, Json]:
    """What was sent, what the field held without the write, and what it holds now."""
    path = history.check.name
    name, before = identity.row_field(path, history.resource), history.notes["before"].get(path, ABSENT)
    if history.all("before"):
        before = dotted.get(last_seen(history, "before", history.notes.get("without")), name)
    return history.notes["sent"][path], before, dotted.get(last_seen(history, "read"), name)


def _follows_from_path(history: History) -> bool:
    """Whether the field refers to the parent, or is one that the parent has too and so may pass down."""
    parents, name = history.resource.parents, history.check.name
    is_shared = any(name in history.docs.model.resources[each].references for each in parents)
    return history.check.operation == history.resource.create and (
        history.resource.references.get(name) in parents or is_shared
    )
