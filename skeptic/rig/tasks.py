"""Waiting for a write that was accepted now and is done later, so that what follows it sees its outcome."""

from __future__ import annotations

import asyncio
import contextlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

from skeptic.contract.docs import Docs
from skeptic.english.jobs import Stage
from skeptic.ledger.exchange import Call, Ending, Exchange
from skeptic.ledger.store import Ledger
from skeptic.rig import receipts
from skeptic.rig.headers import required_headers
from skeptic.rig.receipts import Lead
from skeptic.targets.gate import BudgetSpent, Gate, Withheld

_PAUSES = (0.02, 0.04, 0.08, 0.15, 0.25, 0.5, 0.5, 1, 1, 1.5, 2, 3)  # ten seconds in all
_GUESSES = 6  # for one receipt
_MISSES = 3  # receipts in a row whose task was not found or did not end, after which an operation is left alone


class Tasks:
    def __init__(self, docs: Docs, ledger: Ledger, gate: Gate, can_spare_a_call: Callable[[], bool]) -> None:
        self.docs, self.ledger, self.gate, self._can_spare_a_call = docs, ledger, gate, can_spare_a_call
        self._handles: dict[Lead, set[str]] = defaultdict(set)  # by way that has led to a task, those tasks
        self._wrong: set[Lead] = set()
        self._misses: Counter[str] = Counter()

    async def followed(self, write: Exchange, *, urgent: bool) -> Exchange:
        """The write, with how its task ended if that could be seen."""
        operation = write.call.operation
        if write.status != 202 or not write.ok or self._misses[operation] >= _MISSES:
            return write
        # The write has been sent, so its caller must hear of it whatever stops the wait.
        with contextlib.suppress(BudgetSpent, Withheld):
            found = await self._find(write, urgent)
            look, stage = await self._wait(*found, urgent) if found else (None, None)
            self._misses[operation] = self._misses[operation] + 1 if stage in (None, "queued") else 0
            if found and look and stage in ("done", "failed") and self._is_confirmed(found[0]):
                ending = Ending(stage == "failed", look.seq, look.ended)
                self.ledger.add_ending(write.seq, ending)
                return replace(write, ending=ending)
        return write

    def _is_confirmed(self, lead: Lead) -> bool:
        """Each write has a task of its own. A value that two receipts share names something else."""
        return lead not in self._wrong and (lead.is_location or len(self._handles[lead]) > 1)

    async def _find(self, write: Exchange, urgent: bool) -> tuple[Lead, Exchange] | None:
        leads = [each for each in receipts.leads(self.docs, write) if each not in self._wrong]
        for lead in sorted(leads, key=lambda each: not self._handles.get(each))[:_GUESSES]:
            if lead.handle in self._handles[lead] and not lead.is_location:
                # A repeated write may rightly be given its first task again.
                self._wrong |= set() if self._is_confirmed(lead) else {lead}
                continue
            is_known, look = self._is_confirmed(lead), await self._look(lead, urgent)
            stage = receipts.stage_of(look)
            if stage == "queued" and not (is_known or receipts.is_tied(lead, write, look)):
                look, stage = await self._wait(lead, look, urgent)
                is_known = stage != "queued"  # it ended while we watched, which an old row does not
            if stage and (is_known or receipts.is_tied(lead, write, look)):
                self._handles[lead].add(lead.handle)
                return lead, look
            if is_known and (look.noise or look.status == 404):
                return lead, look
        return None

    async def _wait(self, lead: Lead, look: Exchange, urgent: bool) -> tuple[Exchange, Stage | None]:
        for number, pause in enumerate(_PAUSES):
            is_early = not look.success and number < len(_PAUSES) // 2  # a task may itself take a moment to show
            if not (is_early or receipts.stage_of(look) == "queued"):
                break
            await asyncio.sleep(pause)
            look = await self._look(lead, urgent)
        return look, receipts.stage_of(look)

    async def _look(self, lead: Lead, urgent: bool) -> Exchange:
        if not self._can_spare_a_call():
            raise BudgetSpent("the calls that are left are needed for the clean-up")
        headers = required_headers(self.docs, lead.operation)
        return await self.gate.send(Call(lead.operation, lead.path, headers=headers), urgent=urgent)
