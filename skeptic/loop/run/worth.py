"""What is worth doing next: the harm that a check is expected to find, for each call that it and its rows cost."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from skeptic.beliefs.life import Beliefs
from skeptic.contract.docs import Docs
from skeptic.experiments.checks import IMPLIED, Check
from skeptic.experiments.registry import experiments
from skeptic.experiments.writes.round_trip import RoundTrip
from skeptic.kinds import kinds
from skeptic.loop.journal import Journal
from skeptic.loop.run.priors import expected_faults
from skeptic.rig.stock import is_light

_EVERYWHERE = 0.5  # the share of faults that lie in shared code, so that any one reading shows them
_STILL_EVERYWHERE = 0.5  # what a reading leaves of that chance
_ANY_FAULT = 1  # the harm of a fault, before its severity is added
_VARIANTS = 4  # clean readings that halve it for the experiment's other variants
_SAME_SUBJECT = 0.6  # what a clean variant leaves of the chance that the same field or parameter is at fault
_UNTRIED = 2.5  # the weight of an experiment's first reading, which also tells what its others are worth
_AGAIN = 0.6  # what a known cause is worth at one more operation, beside a new one
_ENOUGH = 3  # operations that show one cause
_SHARED_WRITE = 3  # calls to write many fields at once and read them back. Some will need a write of their own.
_HEAVY = 1.5  # a container is dear to make and to remove
_LEANING = 10.0  # calls' worth of trust in the usual cost
_OWN_ROW = 1.5  # calls for the row that a write needs, which is often borrowed
_STEP = 0.85  # by which the bar is lowered until enough clears it


Lot = tuple[str, ...]


def _is_shared(check: Check) -> bool:
    return isinstance(experiments()[check.experiment], RoundTrip)


def lot_of(check: Check) -> Lot:
    """Checks of one lot share their calls, so they are taken together."""
    return check.experiment, check.operation, check.variant, "" if _is_shared(check) else check.name


def _subject(check: Check) -> tuple[str, ...]:
    """What a lot tests, whichever variant it tries. A team codes each of these separately."""
    return "subject", check.experiment, check.operation, "" if _is_shared(check) else check.parameter or ""


def _breadth(lot: Sequence[Check]) -> float:
    """Fields of one write pass through much the same code, so many count for less than their number."""
    return float(min(len(lot), 9) ** 0.5)


def _resource(docs: Docs, check: Check) -> str:
    resource = docs.resource_of(check.operation)
    return resource.name if resource else check.operation


class Costs:
    """The calls that a lot's first reading takes: the usual, corrected by what such lots have taken here."""

    def __init__(self, docs: Docs) -> None:
        self._docs = docs
        self._taken: dict[Hashable, float] = defaultdict(lambda: _LEANING)
        self._expected: dict[Hashable, float] = defaultdict(lambda: _LEANING)
        self._heavy = {name for name, each in docs.model.resources.items() if not is_light(docs, each)}

    def add(self, lot: Sequence[Check], calls: float) -> None:
        if not calls and _is_shared(lot[0]):
            return  # another lot paid for its write, which says nothing of what the next write will cost
        for group in self._groups(lot[0]):
            self._taken[group] += calls
            self._expected[group] += self._usual(lot)

    def of(self, lot: Sequence[Check]) -> float:
        alike, near = (self._taken[group] / self._expected[group] for group in self._groups(lot[0]))
        return float(self._usual(lot) * alike**0.75 * near**0.5)

    def _groups(self, check: Check) -> tuple[Hashable, Hashable]:
        return check.experiment, (_resource(self._docs, check), experiments()[check.experiment].phase)

    def _usual(self, lot: Sequence[Check]) -> float:
        experiment = experiments()[lot[0].experiment]
        calls = _SHARED_WRITE + len(lot) / 2 if isinstance(experiment, RoundTrip) else max(experiment.calls, 1)
        if experiment.phase != "write":
            return calls
        return (calls + _OWN_ROW) * (_HEAVY if _resource(self._docs, lot[0]) in self._heavy else 1)


@dataclass(frozen=True)
class Offer:
    checks: list[Check]
    harm: float
    calls: float
    needs: tuple[Hashable, ...]  # the preparations that it shares with others


class Odds:
    """The prior, updated by every reading in the ledger."""

    def __init__(
        self, docs: Docs, journal: Journal, beliefs: Beliefs, checks: Iterable[Check], tried: Collection[str]
    ) -> None:
        self._docs, self._journal, self._beliefs = docs, journal, beliefs
        self._subjects: dict[str, dict[tuple[str, ...], float]] = defaultdict(dict)  # the breadth of each
        self._variants: dict[str, set[str]] = defaultdict(set)
        self._read: Counter[tuple[str, ...]] = Counter()
        self._faulty: dict[tuple[str, str], set[str]] = defaultdict(set)  # operations, by experiment and variant
        for lot in lots(checks):
            first = lot[0]
            subjects = self._subjects[first.experiment]
            subjects[_subject(first)] = max(subjects.get(_subject(first), 0), _breadth(lot))
            self._variants[first.experiment].add(first.variant)
            if any(journal.has_verdict(each.id) for each in lot):
                self.expect(first)
            elif first.id in tried:
                self._read["vain", first.experiment] += 1
            if any(belief.is_live for each in lot for belief in beliefs.of(each.id)):
                self._faulty[first.experiment, first.variant].add(first.operation)
        self._judged = self._read.copy()  # without those that are only expected
        self._suspect = {name for name, _ in self._faulty}
        self._suspect_operations = {key for keys in self._faulty.values() for key in keys}

    def expect(self, check: Check) -> None:
        """Count its lot as read."""
        self._read.update([("variant", check.experiment, check.variant), self._place(check), _subject(check)])
        self._read["any", check.experiment] += 1

    def _place(self, check: Check) -> tuple[str, ...]:
        return "place", check.experiment, _resource(self._docs, check)

    def harm(self, lot: Sequence[Check]) -> float:
        first = lot[0]
        name, variant = first.experiment, first.variant
        everywhere = _EVERYWHERE * _STILL_EVERYWHERE ** self._read["variant", name, variant]
        everywhere /= max(len(self._variants[name]), 1) ** 0.25 * (1 + self._read["any", name] / _VARIANTS)
        here = (1 - _EVERYWHERE) * _breadth(lot) / max(sum(self._subjects[name].values()), 1) ** 0.7
        here *= _SAME_SUBJECT ** self._read[_subject(first)] / (1 + self._read[self._place(first)] / 10)
        if variant and "" in self._variants[name] and _is_shared(first):
            here *= _SAME_SUBJECT  # the plain case comes first
        here *= (1.5 if name in self._suspect else 1) * (1.2 if first.operation in self._suspect_operations else 1)
        chance = expected_faults(name) * (everywhere + here) * (1 if self._read["any", name] else _UNTRIED)
        chance /= 1 + self._read["vain", name] / 3  # what gave no verdict there may give none here
        if faulty := self._faulty.get((name, variant)):
            # The same cause is likely here too, though it is less news each time.
            is_begun = first.operation in faulty and _is_shared(first)
            share = len(faulty) / (max(self._judged["variant", name, variant], len(faulty)) + 1)
            chance += share * (_AGAIN if len(faulty) < _ENOUGH else _AGAIN / 4) * (not is_begun)
        severity = kinds()[experiments()[name].seeks].severity + any(each.source != IMPLIED for each in lot)
        return float(chance * (_ANY_FAULT + severity) * max(map(self._novelty, lot)))

    def _novelty(self, check: Check) -> float:
        """A further reading seldom says anything new, whatever became of the last."""
        return 0.1 ** sum(bool(each.readings) for each in self._journal.by_check.get(check.id, ())[-6:])


def lots(checks: Iterable[Check]) -> list[list[Check]]:
    found: dict[tuple[str, ...], list[Check]] = defaultdict(list)
    for check in checks:
        found[lot_of(check)].append(check)
    return list(found.values())


def offers(
    checks: Iterable[Check],
    odds: Odds,
    price: Callable[[list[Check]], tuple[float, float, tuple[Hashable, ...]]],
) -> list[Offer]:
    """`price` gives a lot's weight, calls and needs. Each is valued as if its betters had been read, and were clean."""
    priced = [(lot, *price(lot)) for lot in lots(checks)]
    priced.sort(key=lambda each: (-odds.harm(each[0]) * each[1] / each[2], len(each[3])))
    found = []
    for lot, weight, calls, needs in priced:
        found.append(Offer(lot, odds.harm(lot) * weight, calls, needs))
        odds.expect(lot[0])
    return sorted(found, key=lambda each: -each.harm / each.calls)


def best(offered: Sequence[Offer], prices: Mapping[Hashable, float], calls: float) -> list[Offer]:
    """The offers, best first, that clear the highest bar which lets about this many calls be spent."""
    bar = max((each.harm / each.calls for each in offered), default=0)
    while True:
        chosen = _clearing(offered, prices, bar)
        if len(chosen) == len(offered) or total(chosen, prices) >= calls:
            return chosen
        bar *= _STEP


def total(chosen: Sequence[Offer], prices: Mapping[Hashable, float]) -> float:
    needs = {need for each in chosen for need in each.needs}
    return sum(each.calls for each in chosen) + sum(prices[need] for need in needs)


def _clearing(offered: Sequence[Offer], prices: Mapping[Hashable, float], bar: float) -> list[Offer]:
    """A preparation is made only if what its offers gain above the bar pays for it."""
    chosen = [each for each in offered if each.harm >= bar * each.calls]
    while True:
        gain: dict[Hashable, float] = defaultdict(float)
        for each in chosen:
            for need in each.needs:
                gain[need] += each.harm - bar * each.calls
        unpaid = {need for need in gain if gain[need] < bar * prices[need]}
        if not unpaid:
            return chosen
        chosen = [each for each in chosen if unpaid.isdisjoint(each.needs)]
