"""One write carries a value for every field, whichever round trip asks. It is split only when it is refused."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from skeptic.contract.model.forms import Field
from skeptic.core.dotted import Json
from skeptic.experiments.checks import Probe
from skeptic.experiments.writes.one_write import Write, is_held
from skeptic.rig import bodies
from skeptic.rig.session import Caller, Disturbed, Inconclusive
from skeptic.targets.custody.holdings import Row
from skeptic.targets.gate import Withheld

if TYPE_CHECKING:
    from skeptic.experiments.writes.round_trip import RoundTrip

# Ordinary and empty values keep to their like. A row that got a spoiling one is removed.
Load = Literal["ordinary", "empty", "odd", "spoiling"]

_LIKELY = 2  # the first writes of odd values; the rest of an update's follow each other on one row
_FEW = 3  # so few refused values are cheaper to send singly than by halves


@dataclass(frozen=True)
class Send:
    """One value for one field."""

    trip: RoundTrip
    field: Field
    variant: str

    @property
    def sort(self) -> tuple[str, str]:
        """A null is the same value whoever sends it."""
        return "" if self.variant == "null" else self.trip.name, self.variant

    @property
    def key(self) -> tuple[str, ...]:
        return self.field.path, *self.sort

    @property
    def load(self) -> Load:
        return self.trip.load(self.variant)

    @property
    def milder(self) -> Send | None:
        return replace(self, variant=self.trip.milder[self.variant]) if self.variant in self.trip.milder else None

    @property
    def screen(self) -> Send | None:
        return replace(self, variant=self.trip.screens[self.variant]) if self.variant in self.trip.screens else None

    def widening(self) -> Iterator[Send]:
        yield self
        yield from self.screen.widening() if self.screen else ()

    def is_cleared_by(self, write: Write | None) -> bool:
        if not (write and write.answer and self.field.path in write.notes["sent"]):
            return False
        return write.answer.ok if self.trip.is_only_offered(self.variant) else write.kept(self.field.path)


Group = Sequence[Send]  # at most one for a field


def packed(sends: Sequence[Send], loads: tuple[Load, ...]) -> list[list[Send]]:
    """Each value joins the first write that has none for its field, and that comes after its milder one."""
    groups: list[list[Send]] = []
    places: dict[tuple[str, ...], int] = {}
    for send in (each for each in sends if each.load in loads):
        if send.key in places:
            continue
        place = max(places.get(send.milder.key, -1) + 1 if send.milder else 0, int(send.load == "spoiling"))
        while place < len(groups) and any(each.field.path == send.field.path for each in groups[place]):
            place += 1
        groups += [[] for _ in range(place + 1 - len(groups))]
        groups[place].append(send)
        places[send.key] = place
    return [each for each in groups if each]


class Pool:
    """The shared writes of one operation. Each is made when a reading first needs it."""

    def __init__(self, probe: Probe, sends: Sequence[Send]) -> None:
        self.probe, self.rows, self.resource = probe, probe.rows, probe.resource
        self.operation, self.is_create = probe.check.operation, probe.check.operation == probe.resource.create
        self._checked = sends
        self.sends = {each.key: each for send in reversed(sends) for each in send.widening()}
        # Values that wait for a milder one go last, as the least likely to show a fault.
        widest = sorted(([*each.widening()][-1] for each in sends), key=lambda each: bool(each.milder))
        # Most rows have no optional field. Where calls allow, the required ones are tried in such a row.
        is_ample = self.is_create and not probe.is_canary and probe.session.gate.remaining_calls is None
        bare = [each for each in widest if is_ample and each.field.required]
        parts = (bare, [each for each in widest if each not in bare])
        odd = [group for part in parts for group in packed(part, ("odd", "spoiling"))]
        apart = len(odd) if self.is_create else _LIKELY
        singly = [*packed(widest, ("ordinary",)), *packed(widest, ("empty",)), *odd[:apart]]
        self.series: list[Sequence[Group]] = [*([each] for each in singly), odd[apart:]]
        self._suspects: list[Send] = []
        self._repeats: dict[tuple[str, ...], Group] = {}  # by value, those with which it is sent again

    def suspect(self, send: Send) -> None:
        self._suspects.append(send)

    async def repeat(self, send: Send) -> Write | None:
        """A fresh write of the values that were stored changed. Each is given it once."""
        if _has(self._suspects, send):
            others = {each.field.path: each for each in self._suspects}
            together = list((others | {send.field.path: send}).values())
            self._suspects = [each for each in self._suspects if not _has(together, each)]
            self._repeats |= {each.key: together for each in together if len(together) > 1}
        group = self._repeats.pop(send.key, None)
        write = (await self._once([group], "again"))[0] if group else None
        return write if write and send.field.path in write.notes.get("sent", {}) else None

    async def is_kept(self, send: Send) -> bool:
        write = await self.write_of(send)
        if not send.is_cleared_by(write) and (write is None or len(write.notes["sent"]) > 1):
            write = await self._narrowed([send], send)
        return send.is_cleared_by(write)

    async def write_of(self, send: Send) -> Write | None:
        """A write that kept a wider value, or else the one that had this value and was accepted or had no other."""
        if screen := send.screen:
            if screen.is_cleared_by(write := await self.write_of(screen)):
                return write
            alike = [each for each in self.sends.values() if each.sort == send.sort and each.screen]
            left = [each for each in alike if each.screen and not await self._is_screened(each.screen)]
            return await self._narrowed(left, send)
        for series in self.series:
            for place, group in enumerate(series):
                if _has(group, send):
                    return await self._narrowed(group, send, (await self._once(series))[place])
        return None

    async def _is_screened(self, screen: Send) -> bool:
        return screen.is_cleared_by(await self.write_of(screen))

    async def _narrowed(self, group: Group, send: Send, write: Write | None = None) -> Write | None:
        write = write or (await self._once([group]))[0]
        if write.answer is None:
            # One value that may not be sent must not keep the others back.
            parts = _split(group, []) if len(group) > 1 else []
        else:
            sent = [each for each in group if each.field.path in write.notes["sent"]]
            if not _has(sent, send):
                return None
            if write.answer.ok or len(sent) == 1:
                return write
            parts = _split(sent, bodies.blamed(write.answer, [each.field for each in sent]))
        part = next((each for each in parts if _has(each, send)), [])
        return await self._narrowed(part, send) if len(part) > 1 or (part and send.trip.shares_faults) else None

    async def _once(self, series: Sequence[Group], occasion: str = "first") -> list[Write]:
        key = ("pooled", occasion, self.operation, *(tuple(each.key for each in group) for group in series))
        return await self.probe.session.once(key, partial(self._write, series))

    async def _write(self, series: Sequence[Group]) -> list[Write]:
        writes = [Write(self.probe, Caller(self.probe.session)) for _ in series]
        sends = [send for group in series for send in group]
        milder = [each.milder for each in sends if each.milder and not _has(sends, each.milder)]
        kept = {each.key for each in milder if await self.is_kept(each)}
        is_spoiling = any(each.load == "spoiling" for each in sends)
        # A flag may change what a row takes, so such a row is not lent again.
        is_flagged = any(each.field.schema.type == "boolean" and each.load == "ordinary" for each in sends)

        def due(group: Group) -> Group:
            return [each for each in group if not each.milder or each.milder.key in kept]

        async def update(row: Row) -> None:
            for group, write in zip(series, writes, strict=True):
                with _unless_barred():
                    await self._update(due(group), write, row)
                kept.update(each.key for each in group if each.is_cleared_by(write))
            if is_spoiling and any(each.answer and not each.answer.rejected for each in writes):
                await self.rows.discard(row)

        with _unless_barred():
            if self.is_create and (values := await self._values(due(series[0]), await self.rows.plain(self.resource))):
                await writes[0].create(values)
            elif not self.is_create and due(sends):
                async with self.rows.borrowed(self.resource, spoils=is_flagged) as row:
                    await update(row)
        if self.is_create and is_spoiling:
            await self.rows.discard(writes[0].row)
        for group, write in zip(series, writes, strict=True):
            self._prepay(group if write.answer and write.answer.ok else [])
        return writes

    def _prepay(self, group: Group) -> None:
        """Let a short run know whose first readings now cost little or nothing."""
        for send in self._checked:
            if any(_has(group, each) for each in send.widening()):
                check = send.trip.check(self.operation, send.field.path, "", "", send.variant)
                self.probe.session.prepaid.add(check.id)

    async def _values(self, group: Group, before: Json) -> dict[str, Json]:
        values = {}
        for send in group:
            with contextlib.suppress(Inconclusive):
                held = self.rows.field_of(before, self.resource, send.field.path)
                values[send.field.path] = await send.trip.value(self.probe, send.field, held, send.variant)
        return values

    async def _update(self, group: Group, write: Write, row: Row) -> None:
        """A field that holds its value already is first given another, or else left out."""
        values = await self._values(group, row.data)

        def held() -> list[Field]:
            fields = (each.field for each in group if not each.trip.is_only_offered(each.variant))
            fields = (each for each in fields if each.path in values)
            return [f for f in fields if is_held(values[f.path], self.rows.field_of(row.data, self.resource, f.path))]

        others, unready = {}, held()
        for field in unready:
            with contextlib.suppress(Inconclusive):
                others[field.path] = await self.rows.another(self.operation, field, [values[field.path]])
        first = await Write(self.probe, Caller(self.probe.session)).update(row, others) if others else None
        for field in unready:
            if not (first and first.kept(field.path)):
                del values[field.path]
        if values:
            await write.update(row, values)


@contextlib.contextmanager
def _unless_barred() -> Iterator[None]:
    """Each value meets the cause again in a write of its own, whose reading says so."""
    try:
        yield
    except Disturbed:
        raise
    except (Inconclusive, Withheld):
        pass


def _has(group: Group, send: Send) -> bool:
    return any(each.key == send.key for each in group)


def _split(group: Group, blamed: Sequence[Field]) -> list[Group]:
    """By the fields that the refusal names; failing that by the sort of value, and then by halves."""
    named = {each.path for each in blamed}
    if rest := [each for each in group if named and each.field.path not in named]:
        return [rest, *([each] for each in group if each.field.path in named)]
    if named or len(group) <= _FEW:
        return [[each] for each in group]
    if len(sorts := dict.fromkeys(each.sort for each in group)) > 1:
        return [[each for each in group if each.sort == sort] for sort in sorts]
    return [group[: len(group) // 2], group[len(group) // 2 :]]
