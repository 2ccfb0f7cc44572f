"""The round trip: write one value, read it back, and say what became of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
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
from skeptic.experiments.writes import changes, quoted
from skeptic.experiments.writes.one_write import Write
from skeptic.experiments.writes.outcomes import Seen
from skeptic.experiments.writes.pool import Load, Pool, Send
from skeptic.experiments.writes.slots import Slot
from skeptic.ledger.exchange import Exchange
from skeptic.rig import answers, bodies
from skeptic.rig.session import Budget, Caller, Inconclusive
from skeptic.rig.values import Values
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import marks_in, row_seen

Variant = tuple[str, str, Promise | str]  # name, claim, promise

_NOT_OF_A_VALUE = (401, 404, 405, 410, 412, 413, 423, 428)


def text_of(mark: str, length: int) -> str:
    return (mark + "abcdefghij" * (length // 10 + 1))[:length]


def is_address(values: Values, field: Field) -> bool:
    resource = values.docs.resource_of(values.operation)
    return resource is not None and bodies.is_key(field.path, resource)


def is_refusal(docs: Docs, answer: Exchange, sent: Json) -> bool:
    """A status that the docs do not list counts too, for a value that cannot be in conflict with another row's."""
    status = answer.status or 0
    if answer.rejected or answer.noise or status // 100 != 4 or status in _NOT_OF_A_VALUE:
        return answer.rejected
    return str(status) not in docs.operations[answer.call.operation].responses and bool(sent is None or marks_in(sent))


def may_be_misformed(docs: Docs, check: Check, sent: Json, stored: Json) -> bool:
    """Whether made-up text left no trace in a field whose docs show other values, so that the fault may be ours."""
    is_lost = bool(marks_in(sent)) and not set(marks_in(sent)) & set(marks_in(stored))
    is_lost |= check.variant == "digits" and compare.number(stored) is None  # digits leave no room for a mark
    is_cut = isinstance(sent, str) and isinstance(stored, str) and bool(stored) and sent.startswith(stored)
    field = docs.form(check.operation)[check.name]
    return is_lost and not is_cut and bool(stated.quoted_values(docs, check.operation, field))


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


class RoundTrip(Experiment[Seen]):
    template: ClassVar[Template] = "round_trip"
    phase = "write"
    calls = 2
    budget = Budget(seconds=240)  # a reading may wait for the shared writes of every other field
    place: ClassVar[int]  # among the values of one field, the likelier faults go first
    shares_faults: ClassVar[bool] = True  # or else a fault needs the further calls of `alone` from its first reading
    screens: ClassVar[Mapping[str, str]] = {}  # by variant or screen, the wider value that may clear it and others
    milder: ClassVar[Mapping[str, str]] = {}  # by variant, the one that must have been kept before it is sent
    spoiling: ClassVar[tuple[str, ...]] = ()  # after which the row is removed, lest it mislead other experiments

    def variants(self, values: Values, field: Field, *, is_create: bool) -> Iterator[Variant]:
        raise NotImplementedError

    async def value(self, probe: Probe, field: Field, before: Json, variant: str) -> Json:
        """What to send, given what the field holds without this write."""
        raise NotImplementedError

    def slot(self, values: Values, field: Field, variant: str) -> Slot | None:
        """The part of the field's value that the variant is about, where it chooses one."""
        return None

    def slot_in(self, history: History) -> Slot | None:
        docs, check = history.docs, history.check
        field = docs.form(check.operation).get(check.name)
        return self.slot(Values(docs, check.operation), field, check.variant) if field else None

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
        write = await self._shared(probe, field)
        if write:
            probe.seen += write.caller.seen
            probe.note(**write.notes)
        else:
            write = await self.alone(probe, field)
        if write.answer and is_refusal(probe.docs, write.answer, write.notes["sent"][field.path]):
            await self.refused(probe, field, write.notes["sent"][field.path])

    async def _shared(self, probe: Probe, field: Field) -> Write | None:
        """A write that other checks share. A fault's third reading always has a write of its own."""
        send, pool = Send(self, field, probe.check.variant), await _pool(probe)
        if probe.earlier:
            write = await pool.repeat(send) if len(probe.earlier) == 1 else None
        else:
            if send.milder and not await pool.is_kept(send.milder):
                raise Inconclusive("a milder value was not kept, so this one was not sent")
            write = await pool.write_of(send) if probe.is_first and self.is_pooled(probe, field) else None
        if not (write and write.answer and write.answer.seq > probe.since):
            return None
        if send.is_cleared_by(write):
            return write
        if not self._shows_fault(write, field):
            return None
        if not probe.earlier and write.stored(field.path) is not ABSENT:
            pool.suspect(send)
        return write

    def _shows_fault(self, write: Write, field: Field) -> bool:
        """Where the old value stayed, or several were refused, another field of the write may be the cause."""
        if not (self.shares_faults and write.answer):
            return False
        if not write.answer.ok:
            return len(write.notes["sent"]) == 1 and not write.answer.noise
        stored = write.stored(field.path)
        return bool(write.after) and (stored is ABSENT or stored != write.notes["before"].get(field.path, ABSENT))

    def is_pooled(self, probe: Probe, field: Field) -> bool:
        """Whether its value may go in one write with those of other fields."""
        return not field.is_state

    def load(self, variant: str) -> Load:
        return "spoiling" if variant in self.spoiling else "odd"

    def is_only_offered(self, variant: str) -> bool:
        """Whether it is enough that the value is accepted."""
        return False

    async def alone(self, probe: Probe, field: Field) -> Write:
        resource, rows, variant = probe.resource, probe.rows, probe.check.variant
        if probe.check.operation == resource.create:
            before = rows.field_of(await rows.plain(resource), resource, field.path)
            write = await Write(probe, probe).create({field.path: await self.value(probe, field, before, variant)})
            is_untouched = write.after and rows.field_of(write.after, resource, field.path) == before
            if probe.earlier and is_untouched and not write.kept(field.path):
                await self._read_without(probe)
            if variant in self.spoiling:
                await rows.discard(write.row)
        else:
            async with rows.borrowed(resource, spoils=field.is_state) as row:
                write = await self.change(probe, field, row)
                if variant in self.spoiling and write.answer and write.answer.ok:
                    await rows.discard(row)
        probe.note(**write.notes)
        return write

    async def change(self, probe: Probe, field: Field, row: Row) -> Write:
        before = probe.rows.field_of(row.data, probe.resource, field.path)
        value = await self.value(probe, field, before, probe.check.variant)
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
            made = await probe.rows.create(probe, resource, values={field.path: value}, label=label)
            if probe.check.variant in self.spoiling:
                await probe.rows.discard(made.row)
            return made.exchange
        async with probe.rows.borrowed(resource, spoils=field.is_state) as row:
            write = await Write(probe, Caller(probe.session)).update(row, {field.path: value})
        sent = [each for name, each in write.caller.seen if name == "write"]
        probe.cite(label, sent[-1])
        return sent[-1]

    async def refused(self, probe: Probe, field: Field, value: Json) -> None:
        """The first ordinary value can be past a hidden bound too."""
        tried = [value]
        for _ in range(3 if type(value) in (int, float) else 1):
            tried.append(await probe.rows.another(probe.check.operation, field, tried))
            if not (await self.attempt(probe, field, tried[-1], "control")).rejected:
                break

    def observe(self, history: History) -> Seen:
        docs, check, write = history.docs, history.check, history["write"]
        if is_refusal(docs, write, history.notes["sent"][check.name]):
            if dotted.get(history.ok("control").call.body, check.name) == []:
                raise Inconclusive("only an empty list was accepted, so its items may be what is refused")
            return self.observe_refusal(history, history.notes["sent"][check.name])
        history.ok("write")
        if "key" not in history.notes:
            raise Inconclusive("the reply did not say which row it made")
        sent, before, stored = self._values(history)
        if stored is ABSENT and not compare.is_empty(sent):
            return Seen(True, changes.NOT_SHOWN)
        if changes.is_kept(sent, stored):
            return Seen(True, changes.AS_SENT)
        is_listed = bool(docs.form(check.operation)[check.name].schema.enum)
        if not is_listed and answers.given(docs, history.resource.name)[1].get(check.name, ABSENT) == sent:
            raise Inconclusive("an answered value was not kept, but it may be another name for what was")
        if may_be_misformed(docs, check, sent, stored):
            raise Inconclusive("made-up text was not kept, but it may take only values like those that its docs quote")
        if docs.tools and isinstance(sent, str) and isinstance(stored, dict | float):
            raise Inconclusive("a tool's text is read as JSON, so its spelling cannot be seen")
        echo = dotted.get(
            identity.row_in(write.body, history.resource), identity.row_field(check.name, history.resource)
        )
        is_choice = bool(docs.form(check.operation)[check.name].schema.enum) and isinstance(stored, str)
        return Seen(
            True,
            changes.relation(history, sent, before, stored, is_inside=self._is_inside(history)),
            rest_of_write_is_missing=not all(shown(history, "read", history.notes.get("witness", {}))),
            only_the_read_differs_in_case=is_choice and echo == sent and stored.casefold() == str(sent).casefold(),
            write_is_queued=write.queued,
            path_names_the_same_row=_follows_from_path(history),
            replacement_is_promised=any(docs.promise(check.operation, each, "replaces") for each in (check.name, None)),
        )

    def observe_refusal(self, history: History, sent: Json) -> Seen:
        return Seen(False)

    def extent(self, history: History, seen: Seen) -> str:
        return "it is rounded as the docs describe" if seen.stored_value == changes.ROUNDED else "it reads back as sent"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        return changes.described(history, kind, *self._values(history))

    def _is_inside(self, history: History) -> bool:
        slot = self.slot_in(history)
        return bool(slot and slot.steps)

    def _values(self, history: History) -> tuple[Json, Json, Json]:
        if (slot := self.slot_in(history)) is None:
            return _values(history)
        inner = slot.within(history.notes["sent"][history.check.name])
        words = quoted.of(history.docs, history["read"], history.check.name)
        if words and isinstance(inner, str) and marks_in(inner):
            return inner, ABSENT, inner if inner in words else ABSENT
        _, before, stored = _values(history)
        return inner, slot.within(before), slot.within(stored, inner)


async def _pool(probe: Probe) -> Pool:
    async def make() -> Pool:
        # What an attack or a reading has chosen for itself must not reach the shared values.
        neutral = Probe(probe.rows, replace(probe.check, setup={}), Budget(), since=0, earlier=[], is_first=True)
        return Pool(neutral, list(_sends(probe)))

    return await probe.session.once(("pool", probe.check.operation, probe.is_canary), make)


def _sends(probe: Probe) -> Iterator[Send]:
    """The values that any round trip has for this operation, and that may share a write."""
    operation, resource, values = probe.check.operation, probe.resource, probe.values
    unusable = probe.rows.recipes[resource.name].unusable
    fields = [each for each in writable(probe.docs, resource, operation) if each.path not in unusable]
    for trip in sorted((each() for each in RoundTrip.__subclasses__()), key=lambda each: each.place):
        for field in (each for each in fields if trip.is_pooled(probe, each)):
            for name, *_ in trip.variants(values, field, is_create=operation == resource.create):
                yield Send(trip, field, name)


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
