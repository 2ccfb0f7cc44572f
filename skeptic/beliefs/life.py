"""A belief's life: a posterior over its latest readings, and the status that follows from it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from skeptic.beliefs.report import Status
from skeptic.ledger.readings import Excuse, Fault, Taken

WINDOW = 6
ROUND = 3
CONFIRMED_AT, RETIRED_AT = 0.35, 0.70
_PRIOR_FOR_DOCS, _PRIOR_AGAINST = 2, 1


def posterior(for_docs: list[bool]) -> float:
    """The mean of Beta(2, 1) after the last six readings, so that an old belief unlearns as fast as a new one."""
    window = for_docs[-WINDOW:]
    return (_PRIOR_FOR_DOCS + sum(window)) / (_PRIOR_FOR_DOCS + _PRIOR_AGAINST + len(window))


def is_same_cause(one: Fault, other: Fault) -> bool:
    if one.subject != other.subject:
        return False
    if type(one.value) in (int, float) and type(other.value) in (int, float):
        return bool(abs(one.value - other.value) <= one.tolerance * max(abs(one.value), abs(other.value)))
    return bool(one.value == other.value)


@dataclass(eq=False)
class Belief:
    """That one check shows one fault."""

    check: str
    fault: Fault  # as it stood when the belief was confirmed, so that later readings do not reword it
    status: Status = "hypothesis"
    confirmed_seq: int = 0
    for_docs: list[bool] = field(default_factory=list)
    sightings: list[Fault] = field(default_factory=list)
    probes: list[str] = field(default_factory=list)
    history: list[tuple[float, float]] = field(default_factory=list)
    of_some_rows: bool = False  # only some rows show it. With writes, Skeptic makes them; without, it may meet none.
    seen_read_only: bool = False
    is_echo: bool = False  # it began with readings that were lent by the same cause elsewhere
    _counted: set[int] = field(default_factory=set)

    @property
    def p_docs_correct(self) -> float:
        return posterior(self.for_docs)

    @property
    def sighted(self) -> list[bool]:
        """Whether each reading in the window showed the fault. Those that were lent are left out."""
        return [not each for each in self.for_docs[-min(WINDOW, len(self.history)) :]]

    @property
    def excuse(self) -> Excuse | None:
        """That of the latest sighting, so that a change in the docs relabels the belief."""
        return (self.sightings[-1] if self.sightings else self.fault).excuse

    @property
    def label(self) -> Status:
        """A doubtful belief is earned and lost like a confirmed one. Only what is said of it differs."""
        return "doubtful" if self.status == "confirmed" and self.excuse else self.status

    @property
    def is_live(self) -> bool:
        return self.status in ("hypothesis", "confirmed")

    @property
    def in_doubt(self) -> bool:
        """Whether its latest reading disagrees with its status."""
        return self.status == "hypothesis" or (self.status, self.for_docs[-1]) in (
            ("confirmed", True),
            ("retired", False),
        )

    def count(self, reading: Taken, sighting: Fault | None, *, read_only: bool = False) -> None:
        self.seen_read_only |= read_only and sighting is not None
        if read_only and not self.seen_read_only and self.of_some_rows:
            return  # the rows that showed it may all have been Skeptic's own
        exchanges = {seq for _, seq in reading.seen}
        if exchanges <= self._counted:
            return  # no calls, or none that are new, are no evidence
        self._counted |= exchanges
        if self.status == "refuted":
            if sighting is None:
                return
            self.status, self.for_docs, self.sightings = "hypothesis", [], []
        self.for_docs.append(sighting is None)
        self.sightings += [sighting] if sighting else []
        self.probes += [] if self.probes[-1:] == [reading.probe] else [reading.probe]
        self.history.append((reading.at, self.p_docs_correct))
        if self.status != "confirmed" and self.p_docs_correct <= CONFIRMED_AT:
            self.status, self.confirmed_seq, self.fault = "confirmed", reading.seq, _typical(self.sightings[-ROUND:])
        elif self.status == "confirmed" and self.p_docs_correct >= RETIRED_AT:
            self.status = "retired"
        elif self.status == "hypothesis" and sum(self.for_docs[-WINDOW:]) >= 2:
            self.status = "refuted"  # no window that holds these readings can confirm it


def _typical(sightings: list[Fault]) -> Fault:
    if all(type(each.value) in (int, float) for each in sightings):
        return sorted(sightings, key=lambda each: each.value)[len(sightings) // 2]
    return min(sightings, key=lambda each: each.observed)


def _cause(check: str, fault: Fault) -> tuple[str, ...]:
    experiment = check.partition(" ")[0]
    return experiment, fault.kind, fault.observed, repr(fault.value)


class Beliefs:
    """A pure function of the readings that it is given, in their order."""

    def __init__(self, of_some_rows: Collection[str] = ()) -> None:
        self._of_some_rows = of_some_rows  # the kinds that only some rows show
        self.by_check: dict[str, list[Belief]] = {}
        self._by_cause: dict[tuple[str, ...], list[Belief]] = {}

    def __iter__(self) -> Iterator[Belief]:
        return (belief for beliefs in self.by_check.values() for belief in beliefs)

    def of(self, check: str) -> list[Belief]:
        return self.by_check.get(check, [])

    def has_confirmed(self, check: str, fault: Fault) -> bool:
        """Whether the same experiment has confirmed just this behaviour elsewhere, and never read otherwise there."""
        return any(
            each.status == "confirmed" and not (each.is_echo or any(each.for_docs))
            for each in self._by_cause.get(_cause(check, fault), ())
        )

    def add(self, check: str, reading: Taken, *, read_only: bool = False) -> None:
        if reading.judgement.outcome == "inconclusive" or not reading.seen:
            return
        faults = reading.judgement.faults
        for fault in faults:
            if not any(is_same_cause(belief.fault, fault) for belief in self.of(check)):
                belief = Belief(check, fault, of_some_rows=fault.kind in self._of_some_rows)
                if reading.echoes and self.has_confirmed(check, fault):
                    belief.is_echo, belief.for_docs = True, [False] * (ROUND - 1)
                self.by_check.setdefault(check, []).append(belief)
                self._by_cause.setdefault(_cause(check, fault), []).append(belief)
        # A measured value can be near two beliefs. It is charged to the one that stands.
        unclaimed = list(faults)
        for belief in sorted(self.of(check), key=lambda each: (each.status != "confirmed", not each.is_live)):
            sighting = next((each for each in unclaimed if is_same_cause(belief.fault, each)), None)
            unclaimed = [each for each in unclaimed if each is not sighting]
            belief.count(reading, sighting, read_only=read_only)
            if belief.confirmed_seq == reading.seq:
                self._replace_with(belief)

    def _replace_with(self, new: Belief) -> None:
        for old in self.of(new.check):
            if old is not new and old.status == "confirmed" and old.fault.subject == new.fault.subject:
                old.status = "retired"
