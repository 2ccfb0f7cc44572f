"""A run whose budget will not cover every promise: small waves of what is worth most, each chosen after the last.

It begins as a read-only run would, on the rows that exist, and learns to write a resource only when its turn comes.
"""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from skeptic.experiments.checks import Check
from skeptic.experiments.registry import experiments
from skeptic.kinds.read_lags import READ_LAGS
from skeptic.loop.journal import Planned, rivals_of
from skeptic.loop.run import agenda, proposals, worth
from skeptic.loop.run.breadth import first_looks
from skeptic.loop.run.contact import Contact, resources_behind
from skeptic.loop.run.phases import Job, Schedule
from skeptic.loop.run.sitting import Sitting
from skeptic.rig import stock
from skeptic.rig.session import SPENDER
from skeptic.targets.gate import BudgetSpent

_STEP = "run"
_NOT_YET = "the budget ended before any row of it was made"
_SPENT = "the budget of calls (--max-calls) is spent, but for those that the clean-up needs"
_TO_LIST, _TO_WRITE = 3, 10  # calls to learn that of a resource
_TO_STOCK = 8  # calls to make and remove the few specimens that a short run uses
_AMPLE = 3  # times the calls that first readings are expected to take
_WAVES = 8  # a wave takes this part of the calls that are left
_LEAST_WAVE = 8
_TOO_FEW_TO_WRITE = 120  # calls, of which learning to write and the clean-up would take most
_LOOKING = 0.4  # of the calls that are left, the most that goes before any write
_OVERHEAD = 2  # calls in all for each one of a first reading: the rest confirm, and clean up
_OVERRUN = 3  # times its expected calls, after which the rest of a lot waits for another turn
_MARGIN = 1.1  # on what the clean-up is thought to need
_SIGN = 20  # the weight of a fault that other calls have hinted at
_PREPAID = 0.02  # of its calls, for a lot whose shared write was made: only a difference costs more
_FIRST_LOOK = 2  # the weight of breadth, since most faults are one operation's own
_URGENT = 100_000  # the weight of a suspicion, or of a peer's hint


def is_short(sitting: Sitting) -> bool:
    """Whether the budget may end before the work does."""
    if sitting.limits.max_calls is None:
        return sitting.limits.max_seconds is not None
    checks = (
        each for each in agenda.checks(sitting.docs) if sitting.options.allow_writes or not _writes(sitting, each)
    )
    return sitting.limits.max_calls < _AMPLE * sum(map(worth.Costs(sitting.docs).of, worth.lots(checks)))


def _writes(sitting: Sitting, check: Check) -> bool:
    return not sitting.docs.is_read(check.operation)


class Campaign:
    def __init__(self, sitting: Sitting, job: Job) -> None:
        self._sitting, self._job, self._schedule = sitting, job, Schedule(sitting, self._in_turn)
        self._contact = Contact(sitting, to_write=sitting.options.allow_writes)
        self._checks: list[Check] = []
        self._probes: dict[str, Planned] = {}  # predicted since their resource was learned
        self._tried: set[str] = set()  # the checks whose lots have made calls
        self._prices: dict[Hashable, float] = {}
        self._prepared: set[Hashable] = set()
        self._costs = worth.Costs(sitting.docs)
        self._cut: Counter[worth.Lot] = Counter()  # how often a lot overran
        self._turns: dict[worth.Lot, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._last_turns = asyncio.Lock()
        self._allowed: dict[worth.Lot, float] = {}  # how much each lot of this wave may have spent
        self._listed = probes = self._list()
        self.hinted = {each.check.id for each in agenda.hinted(sitting.journal, probes)}
        doubted = {each.check.id for each in probes if sitting.reader.in_doubt(each)}
        due = doubted | {each.check.id for each in agenda.pending(sitting.journal, probes)}
        self._urgent, self._done = doubted | self.hinted, {each.check.id for each in probes} - due

    async def run(self) -> None:
        sitting, journal = self._sitting, self._sitting.journal
        sitting.progress.stage("probes", len(self._checks) - len(self._done))
        if not sitting.options.allow_writes:
            self._pass_over_writes()
        try:
            if sitting.options.allow_writes and not journal.readings and not sitting.docs.tools:
                await self._look_first()
            while offered := self._offers():
                if not (wave := self._next_wave(offered)):
                    raise BudgetSpent(_SPENT)
                await self._take(self._contact, wave)
        finally:
            if self._checks != [each.check for each in self._listed]:
                self._list()

    def _list(self) -> list[Planned]:
        """So that each promise is listed, as untested if the budget ends first."""
        self._checks = proposals.checks(self._sitting)
        return self._sitting.journal.predict(_STEP, [(each, rivals_of(each)) for each in self._checks], is_agenda=True)

    def _pass_over_writes(self) -> None:
        """No budget would test them, and the report should say what would."""
        sitting = self._sitting
        for probe in (each for each in self._listed if each.check.id not in self._done):
            resource = sitting.docs.resource_of(probe.check.operation)
            if _writes(sitting, probe.check) and resource and (reason := sitting.rows.cannot_make(resource)):
                sitting.reader.skip(probe, reason)
                self._done.add(probe.check.id)

    async def _look_first(self) -> None:
        """The reads that the budget would reach anyway, before any row is made. One that needs ours is read again."""
        sitting, rows = self._sitting, self._sitting.rows
        contact = Contact(sitting, to_write=False)
        rows.unmakeable.update(dict.fromkeys(sitting.docs.model.resources, _NOT_YET))
        sitting.reader.keeps_only_verdicts = True
        is_tiny = (sitting.limits.max_calls or math.inf) <= _TOO_FEW_TO_WRITE
        try:
            while is_tiny or sitting.gate.calls <= self._left * _LOOKING:
                offered = self._offers(looking=contact)
                if not is_tiny:
                    offered = worth.best(offered, self._prices, self._left / _OVERHEAD)
                if not (wave := self._next_wave([each for each in offered if not _writes(sitting, each.checks[0])])):
                    break
                await self._take(contact, wave)
        finally:
            sitting.reader.keeps_only_verdicts = False
            rows.unmakeable.clear()
        await sitting.session.stop_shared()  # other people's rows stood in for ours
        # What held may yet fail on the odd rows that we make, so it is read again if calls are left.
        self._done = {each for each in self._done if sitting.reader.beliefs.of(each)}
        self._probes.clear()
        self._tried.clear()
        self._prepared.clear()

    @property
    def _left(self) -> float:
        return (self._sitting.calls_left or 0) - self._owed

    @property
    def _owed(self) -> float:
        return self._sitting.custody.owed * _MARGIN

    def _next_wave(self, offered: Sequence[worth.Offer]) -> list[worth.Offer]:
        """Small, and smaller towards the end, so that its suspicions are settled before the budget is spent."""
        size = max(self._left / _WAVES, _LEAST_WAVE)
        size = min(size, max(self._sitting.gate.calls / 2, 2 * _LEAST_WAVE))
        wave: list[worth.Offer] = []
        spare = math.inf if (calls := self._sitting.gate.remaining_calls) is None else calls - self._owed
        affordable = [each for each in offered if worth.total([each], self._prices) + 2 * each.calls <= spare]
        # A run must get somewhere, however small its budget, and a cost that is only a guess must not end it early.
        if not affordable and (not self._sitting.gate.calls or spare > 2 * _LEAST_WAVE):
            affordable = list(offered)
        # What is worth preparing depends on all that the budget will reach, not on this wave alone.
        for offer in worth.best(affordable, self._prices, max(self._left / _OVERHEAD, size)):
            if sum(each.calls for each in wave) >= size or (
                wave and worth.total([*wave, offer], self._prices) > self._left / 2
            ):
                break
            wave.append(offer)
        return wave

    async def _take(self, contact: Contact, wave: Sequence[worth.Offer]) -> None:
        sitting, checks = self._sitting, [check for offer in wave for check in offer.checks]
        if not (operations := {each.operation for each in checks}) <= contact.asked:
            # Tools are learned together, since one's reply gives another its arguments.
            await contact.make(sitting.docs.operations if sitting.docs.tools else operations)
            self._checks = proposals.checks(sitting)
        wanted = {each.id for each in checks}
        known = [each for each in self._checks if each.operation in contact.asked and each.id not in self._done]
        # All at once: a call that checks share is evidence only for those that were predicted before it.
        if new := [each for each in known if each.id not in self._probes or self._probes[each.id].check != each]:
            planned = sitting.journal.predict(_STEP, [(each, rivals_of(each)) for each in new], is_agenda=False)
            self._probes |= {each.check.id: each for each in planned}
        wanted &= {each.id for each in known}
        self._done |= wanted
        self._prepared.update(need for offer in wave for need in offer.needs)
        spent = sitting.session.spent
        spent.clear()
        self._allowed = {worth.lot_of(each.checks[0]): _OVERRUN * each.calls for each in wave}
        await self._schedule.wave([self._probes[each.id] for each in checks if each.id in wanted])
        for offer in wave:
            lot = worth.lot_of(offer.checks[0])
            self._cut[lot] += any(each.id not in self._done for each in offer.checks)
            self._tried.update(each.id for each in offer.checks if spent[lot])
            readings = max(len(self._probes[each.id].readings) if each.id in wanted else 0 for each in offer.checks)
            if spent[lot] or sitting.journal.has_verdict(offer.checks[0].id):
                self._costs.add(offer.checks, spent[lot] / max(readings, 1))

    async def _in_turn(self, probe: Planned) -> None:
        """One check of a lot at a time, so that forty fields with one fault cannot take the whole budget."""
        lot = worth.lot_of(probe.check)
        # Near the end one check runs at a time, so that a suspicion has its repeats before another is raised.
        calls = self._sitting.gate.remaining_calls
        is_tight = calls is not None and calls - self._owed <= 2 * _LEAST_WAVE
        async with self._turns[lot], self._last_turns if is_tight else contextlib.nullcontext():
            if self._sitting.session.spent[lot] > self._allowed[lot] and not probe.readings:
                self._done.discard(probe.check.id)
            else:
                SPENDER.set(lot)
                await self._job(probe)

    def _offers(self, looking: Contact | None = None) -> list[worth.Offer]:
        sitting = self._sitting
        odds = worth.Odds(sitting.docs, sitting.journal, sitting.reader.beliefs, self._checks, self._tried)
        left = [each for each in self._checks if each.id not in self._done]
        # A burst can use up a quota that the others need.
        quiet = [each for each in left if experiments()[each.experiment].phase != "burst"]
        left = quiet if quiet or looking else left
        needs: dict[tuple[str, str, bool], tuple[Hashable, ...]] = {}
        firsts = first_looks(left, [each for each in self._checks if each.id in self._done])

        def price(lot: list[Check]) -> tuple[float, float, tuple[Hashable, ...]]:
            first, experiment = lot[0], experiments()[lot[0].experiment]
            if (key := (first.operation, experiment.phase, experiment.bulk)) not in needs:
                needs[key] = self._needs(first, looking)
            unpaid = sum(each.id not in sitting.session.prepaid for each in lot) / len(lot)
            weight = self._weight(lot) * (_FIRST_LOOK if first.id in firsts else 1)
            return weight, self._costs.of(lot) * max(unpaid, _PREPAID), needs[key]

        return worth.offers(left, odds, price)

    def _weight(self, lot: list[Check]) -> float:
        sitting, first = self._sitting, lot[0]
        if any(each.id in self._urgent for each in lot):
            return _URGENT
        resource = sitting.docs.resource_of(first.operation)
        reason = resource and sitting.rows.cannot_make(resource)
        if sitting.docs.withheld(first.operation) or (_writes(sitting, first) and reason and reason != _NOT_YET):
            return 0.01  # it will most likely only say why it cannot be tested
        return (
            sitting.options.patterns.lift(first)
            * sitting.session.traffic.weight(first.operation)
            * (_SIGN if self._has_sign(first) else 1)
            * 0.125 ** self._cut[worth.lot_of(first)]
        )

    def _has_sign(self, check: Check) -> bool:
        """Whether calls that were made for another purpose have met what this check is after."""
        experiment, session = experiments()[check.experiment], self._sitting.session
        if experiment.pooled:
            return any((each.status or 0) >= 500 for each in session.writes.get(check.operation, ()))
        return experiment.seeks == READ_LAGS.name and check.setup.get("write") in self._sitting.rows.finder.lags

    def _needs(self, check: Check, looking: Contact | None) -> tuple[Hashable, ...]:
        docs, rows, experiment = self._sitting.docs, self._sitting.rows, experiments()[check.experiment]
        only_reads = not self._sitting.options.allow_writes or (
            looking is not None and not _writes(self._sitting, check)
        )
        contact = looking if looking and only_reads else self._contact
        prices: dict[Hashable, float] = {}
        for name in resources_behind(docs, check.operation, to_write=not only_reads) - contact.resources:
            create = docs.model.resources[name].create or ""
            is_read = only_reads or rows.custody.cannot_create(docs.model.resources[name])
            prices["list" if is_read else "write", name] = (
                _TO_LIST if is_read else _TO_WRITE + len(docs.form(create)) / 2
            )
        resource = docs.resource_of(check.operation)
        if resource and not (only_reads or experiment.phase == "write" or rows.cannot_make(resource)):
            prices["specimens", resource.name] = _TO_STOCK
            if experiment.bulk:
                prices["bulk", resource.name] = 2 * stock.rows_wanted(docs, resource)
        self._prices |= prices
        return tuple(need for need in prices if need not in self._prepared)
