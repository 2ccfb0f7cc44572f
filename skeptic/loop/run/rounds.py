"""Taking readings: one for a promise, and rounds for an anomaly."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from skeptic.beliefs.life import ROUND, WINDOW, Belief
from skeptic.core.errors import SkepticError
from skeptic.experiments.checks import Probe
from skeptic.experiments.registry import experiments
from skeptic.ledger.readings import Judgement, Taken
from skeptic.loop import judging
from skeptic.loop.journal import Journal, Planned, as_stored
from skeptic.rig.elsewhere import elsewhere
from skeptic.rig.rows import Rows
from skeptic.rig.session import Disturbed, Inconclusive, together
from skeptic.rig.shared_pages import Sharer
from skeptic.targets.gate import Withheld

_ATTEMPTS = 4  # at one reading that noise keeps spoiling
_SLOW = 0.25  # a reading that takes longer mostly waits, so its repeats run side by side


class Reader:
    def __init__(self, rows: Rows, journal: Journal, on_belief: Callable[[Belief], None]) -> None:
        self.rows, self.journal, self._on_belief = rows, journal, on_belief
        self.beliefs = journal.beliefs()
        self._took: dict[str, float] = {}
        self.keeps_only_verdicts = False  # while a check that gets none is going to be read again, on better rows

    def in_doubt(self, probe: Planned) -> bool:
        return any(belief.in_doubt for belief in self.beliefs.of(probe.check.id))

    async def until_settled(self, probe: Planned) -> None:
        """One reading, and more only while it disagrees with what is believed."""
        await self.reading(probe)
        while self.in_doubt(probe) and len(probe.readings) <= WINDOW + 1:
            if not await self.round(probe, ROUND - 1):
                break

    async def round(self, probe: Planned, readings: int = ROUND) -> bool:
        """Returns whether any of the readings counted."""
        experiment, taken = experiments()[probe.check.experiment], []
        is_solitary = experiment.pooled or experiment.phase == "burst" or self.rows.session.paced
        if not is_solitary and self._took.get(probe.id, _SLOW) >= _SLOW:
            taken = await together(self.reading(probe) for _ in range(readings))
        for _ in range(readings - len(taken)):
            taken.append(await self.reading(probe))
        return any(each.judgement.outcome != "inconclusive" for each in taken)

    async def reading(self, probe: Planned) -> Taken:
        taken, _ = await self._undisturbed(probe, self.rows)
        if taken.judgement.outcome != "differs" and experiments()[probe.check.experiment].phase == "read":
            taken = await self._from_elsewhere(probe, taken)
        if self.keeps_only_verdicts and taken.judgement.outcome == "inconclusive" and not probe.readings:
            return taken
        taken = replace(taken, echoes=self._is_echo(probe, taken))
        before = {belief: belief.status for belief in self.beliefs.of(probe.check.id)}
        taken = self.journal.record(taken)
        self.beliefs.add(probe.check.id, taken, read_only=probe.read_only)
        for belief in self.beliefs.of(probe.check.id):
            if before.get(belief) != belief.status:
                self._on_belief(belief)
        return taken

    def _is_echo(self, probe: Planned, taken: Taken) -> bool:
        """Whether one sighting may do. What comes and goes, or is measured by a clock, is confirmed at each place."""
        experiment = experiments()[probe.check.experiment]
        is_steady = not experiment.pooled and experiment.template not in ("timing", "header_burst", "sequence")
        is_known = any(self.beliefs.has_confirmed(probe.check.id, each) for each in taken.judgement.faults)
        return is_steady and is_known and probe.step in ("run", "check") and not self.beliefs.of(probe.check.id)

    def skip(self, probe: Planned, reason: str) -> None:
        self.journal.record(Taken(probe.id, Judgement("inconclusive", reason), judged=False))

    async def _from_elsewhere(self, probe: Planned, usual: Taken) -> Taken:
        """A listing is read again where it has other rows, and the reading that shows more is the one that counts."""
        is_suspect = any(each.is_live for each in self.beliefs.of(probe.check.id))
        holds = usual.judgement.outcome == "holds"
        if holds and not is_suspect and self.rows.session.gate.remaining_calls is not None:
            return usual  # a budget is better spent on promises that have no verdict
        if (rows := await elsewhere(self.rows, probe.check.operation, probe.check.parameter)) is None:
            return usual
        other, was_disturbed = await self._undisturbed(probe, rows)
        # A fault that shows only there is not cleared by a look from here.
        is_telling = other.judgement.outcome == "differs" or (is_suspect and was_disturbed)
        return other if is_telling or (other.judgement.outcome == "holds" and not holds) else usual

    async def _undisturbed(self, probe: Planned, rows: Rows) -> tuple[Taken, bool]:
        for _ in range(_ATTEMPTS):
            taken, was_disturbed = await self._attempt(probe, rows)
            if not was_disturbed:
                break
        return taken, was_disturbed

    async def _attempt(self, probe: Planned, rows: Rows) -> tuple[Taken, bool]:
        experiment = experiments()[probe.check.experiment]
        earlier = [
            fault for each in self.beliefs.of(probe.check.id) if each.is_live for fault in each.sightings[-WINDOW:]
        ]
        is_first = probe.id not in self._took and probe.step in ("run", "recon", "check")
        self._took.setdefault(probe.id, _SLOW)
        live = Probe(rows, probe.check, experiment.budget, since=probe.seq, earlier=earlier, is_first=is_first)
        live.is_canary = is_first and probe.step == "check" and self.journal.has_verdict(probe.check.id)
        if experiment.phase == "read" and probe.step in ("run", "recon", "check"):
            live.sharer = Sharer(probe.check.id, probe.seq)
        taken = Taken(probe.id, Judgement("inconclusive", ""), judged=False)
        try:
            async with live.turn():
                began = time.monotonic()
                await self._run(live)
            self._took[probe.id] = time.monotonic() - began
            if damage := self.rows.custody.spoiled([exchange for _, exchange in live.seen]):
                raise Inconclusive(f"a call failed after a write of Skeptic's had damaged {damage.resource}")
            cited = tuple((label, exchange.seq) for label, exchange in live.seen)
            taken = as_stored(
                replace(taken, seen=cited, notes=self.rows.session.gate.mask.value(live.notes), judged=True)
            )
            return replace(taken, judgement=judging.judge(self.rows.docs, probe, live.seen, taken.notes)), False
        except (Inconclusive, Withheld) as reason:
            return replace(taken, judgement=judging.inconclusive(reason)), isinstance(reason, Disturbed)

    @staticmethod
    async def _run(live: Probe) -> None:
        try:
            await experiments()[live.check.experiment].run(live)
        except (Inconclusive, SkepticError, asyncio.CancelledError):
            raise
        except Exception as error:
            raise judging.crashed(error) from None
