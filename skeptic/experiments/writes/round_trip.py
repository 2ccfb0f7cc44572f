"""The round trip: write one value, read it back, and say what became of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Promise
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.experiments.checks import Check, Experiment, History, Probe, Template, Verdict, holds
from skeptic.experiments.writes import changes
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


class RoundTrip(Experiment[object]):
    template: ClassVar[Template] = "round_trip"
    phase = "write"
    calls = 2
    rivals: ClassVar = {
        "docs": "the write is accepted and the value reads back as sent, or changed as the docs describe",
        "write_ignored": "the write is accepted and the field reads as it did without it",
        "value_truncated": "the write is accepted and only the start of the value reads back",
        "value_coerced": "the write is accepted and another value reads back",
        "unit_differs": "the value reads back multiplied by a round factor",
        "replace_merges": "the old items read back beside the new",
        "requirement_undocumented": "the write is refused, though an ordinary value is accepted",
        "stale_read": "the read does not yet show a second field that was written at the same time",
    }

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
                    yield self.check(operation, field.path, claim, promise, name)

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
        return await Write(probe, probe).update(row, {field.path: value})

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

    def judge(self, history: History) -> Verdict:
        path, notes, write = history.check.name, history.notes, history["write"]
        sent = notes["sent"][path]
        if write.rejected:
            history.ok("control")
            return self.judge_refusal(history, sent)
        history.ok("write")
        if "key" not in notes:
            raise Inconclusive("the reply did not say which row it made")
        row = last_seen(history, "read")
        stored = dotted.get(row, identity.row_field(path, history.resource))
        if stored is ABSENT and not compare.is_empty(sent):
            raise Inconclusive("no read shows this field")
        if compare.same(sent, stored):
            return holds("it reads back as sent")
        for name, value in notes.get("witness", {}).items():
            if not compare.same(value, dotted.get(row, identity.row_field(name, history.resource))):
                raise Inconclusive("the read did not show the rest of the write either", "stale_read")
        legal = history.docs.form(history.check.operation)[path].schema.enum
        echo = dotted.get(identity.row_in(write.body, history.resource), identity.row_field(path, history.resource))
        if legal and echo == sent and isinstance(stored, str) and stored.casefold() == str(sent).casefold():
            raise Inconclusive("the write shows it as sent, so it is the read that spells it otherwise")
        if write.status == 202:
            raise Inconclusive("the write was only queued")
        return changes.explain(history, sent, notes["before"].get(path, ABSENT), stored)

    def judge_refusal(self, history: History, sent: Json) -> Verdict:
        raise Inconclusive("the value was refused, and the docs do not promise that it is accepted")
