"""The order of work in a sitting, so that no experiment spoils another and their waits overlap."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence

from skeptic.contract.model.resource import Resource
from skeptic.experiments.registry import experiments
from skeptic.loop.journal import Planned
from skeptic.loop.run import agenda
from skeptic.loop.run.room import within_room
from skeptic.loop.run.sitting import Sitting
from skeptic.rig.finder import LARGE_PAGE
from skeptic.rig.session import Caller, Inconclusive, together
from skeptic.rig.stock import UNSTATED_PAGE, stock
from skeptic.targets.gate import Withheld

Job = Callable[[Planned], Awaitable[object]]

_REST = 1.2  # seconds without a write before listings are compared
_QUICK = "--quick leaves out what needs many rows or many calls"


class Schedule:
    def __init__(self, sitting: Sitting, job: Job) -> None:
        self.sitting, self._job = sitting, job

    async def work(self, probes: Sequence[Planned]) -> None:
        """In waves that the budget covers, since each wave runs in the order of its phases and not of its harm."""
        sitting, left = self.sitting, []
        for probe in probes:
            if sitting.options.quick and experiments()[probe.check.experiment].bulk:
                sitting.reader.skip(probe, _QUICK)
            else:
                left.append(probe)
        sitting.progress.stage("probes", len(left))
        for part in sitting.options.patterns.waves(left):
            while part:
                wave = agenda.affordable(part, sitting.calls_left)
                await self.wave(wave)
                part = part[len(wave) :]

    async def wave(self, probes: Sequence[Planned]) -> None:
        await within_room(self.sitting.rows, probes, self._by_phase)

    async def _by_phase(self, probes: Sequence[Planned]) -> None:
        def of(phase: str, *, pooled: bool = False) -> list[Planned]:
            kinds = ((probe, experiments()[probe.check.experiment]) for probe in probes)
            return [probe for probe, each in kinds if (each.phase, each.pooled) == (phase, pooled)]

        has_specimens, stocked = asyncio.Event(), asyncio.Event()

        async def stocking() -> None:
            await self._stock([*of("read"), *of("wait")], bulk=False)
            has_specimens.set()
            await self._stock([each for each in of("read") if experiments()[each.check.experiment].bulk], bulk=True)
            stocked.set()

        async def waiting() -> None:
            await has_specimens.wait()
            await self._rest(0)
            await self._all(of("wait"))

        async def writing_then_reading() -> None:
            await together([stocking(), self._all(of("write")), self._after(stocked, of("write", pooled=True))])
            # A write that failed after its pool was read is followed up too.
            await together(self._job(each) for each in of("write", pooled=True) if self._has_late_failure(each))
            if of("read"):
                await self._rest(_REST)
                await self._all(of("read"))

        await together([writing_then_reading(), waiting()])
        await self._all(of("burst"))  # the gate lets one through at a time, and their waits overlap

    async def _one(self, probe: Planned) -> None:
        await self._job(probe)
        self.sitting.progress.probed()

    async def _all(self, probes: Sequence[Planned]) -> None:
        await together(map(self._one, probes))

    def _has_late_failure(self, probe: Planned) -> bool:
        session, operation = self.sitting.session, probe.check.operation
        unread = session.writes.get(operation, [])[session.trials_used.get(operation, 0) :]
        is_found = any(each.is_live for each in self.sitting.reader.beliefs.of(probe.check.id))
        return not is_found and any(each.status == 500 for each in unread)

    async def _after(self, event: asyncio.Event, probes: Sequence[Planned]) -> None:
        await event.wait()
        await self._all(probes)

    async def _rest(self, at_least: float) -> None:
        session = self.sitting.session
        await Caller(session).sleep_until(session.last_write + max(at_least, 1.5 * session.slowest_read))

    def _rows_worth_making(self, resource: Resource, probes: Sequence[Planned]) -> int:
        """A check does not fill a listing to the brim again if that gave no verdict before."""
        own = [each for each in probes if each.check.operation in resource.lists]
        is_vain = any(each.step == "check" and not self.sitting.journal.has_verdict(each.check.id) for each in own)
        return UNSTATED_PAGE if is_vain else LARGE_PAGE + 1

    async def _stock(self, probes: Sequence[Planned], *, bulk: bool) -> None:
        docs, rows = self.sitting.docs, self.sitting.rows
        operations = list(dict.fromkeys(probe.check.operation for probe in probes))

        async def fill(resource: Resource) -> None:
            if not rows.cannot_make(resource) and not rows.custody.is_granted(resource.name):
                await stock(rows, resource, bulk=self._rows_worth_making(resource, probes) if bulk else 0)

        await together(fill(each) for each in docs.model.resources.values() if set(operations) & set(each.operations))
        # The rows that paths name are made now, since a write among the reads would disturb them.
        for operation in operations:
            with contextlib.suppress(Inconclusive, Withheld):
                await rows.scope_for(operation, "shelf")
