"""What attacks have done to a finding: the objections that stand, and the conditions under which it was not seen.

Like a belief, this follows from the ledger alone. A probe that varied something moves no posterior. It narrows a
belief when a whole round went otherwise and the unvaried experiment then showed the fault again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from skeptic.beliefs.life import ROUND, Belief, is_same_cause
from skeptic.beliefs.report import Finding
from skeptic.core.dotted import Json
from skeptic.core.predictions import against
from skeptic.ledger.readings import Subject, Taken
from skeptic.ledger.store import Record
from skeptic.loop.deciding import BELIEF
from skeptic.loop.journal import Journal, Planned

ONE_CREDENTIAL = "It was seen with one credential, so it is not known whose limit it is."


@dataclass(frozen=True)
class Trial:
    """The latest probe of one variation, as it bears on a belief."""

    probe: Planned
    belief: Belief

    @property
    def varied(self) -> dict[str, Json]:
        return dict(self.probe.check.setup["varied"])

    @property
    def counted(self) -> list[Taken]:
        # An attack on whose limit it is shows nothing when no call was throttled.
        outcomes = ("differs",) if self.is_of_limit else ("differs", "holds")
        return [each for each in self.probe.readings if each.judgement.outcome in outcomes]

    @property
    def went_otherwise(self) -> bool:
        """In every reading that counted. A control is expected to show nothing, and all else to show the fault."""
        return bool(self.counted) and not self.is_of_limit and all(map(self._contradicts, self.counted))

    def _contradicts(self, reading: Taken) -> bool:
        """An observation rules out what the belief predicted, or its kind shows with another place or measure."""
        fault, judgement = self.belief.fault, reading.judgement
        ways = next((each.expects for each in self.probe.rivals if each.name == BELIEF), [])
        is_ruled_out = bool(against(ways, judgement.observed))
        if self.varied["dimension"] == "control":
            # A probe that was recorded without data has only its faults to go by.
            return (is_ruled_out or not ways) and bool(self._sighting(reading))
        if is_ruled_out and judgement.winner != fault.kind:
            return True
        return not any(is_same_cause(fault, each) for each in judgement.faults)

    @property
    def is_of_limit(self) -> bool:
        return "allowed" in self.probe.check.setup

    def _sighting(self, reading: Taken) -> str | None:
        return next(
            (each.observed for each in reading.judgement.faults if each.subject == self.belief.fault.subject), None
        )

    def is_bracketed(self, journal: Journal) -> bool:
        """Whether the fault showed again afterwards, so that it was the variation that hid it and not the time."""
        later = (each for each in journal.readings_of(self.belief.check) if each.seq > self.counted[-1].seq)
        return any(is_same_cause(self.belief.fault, fault) for each in later for fault in each.judgement.faults)

    def narrowing(self, journal: Journal) -> str | None:
        if self.is_of_limit:
            faults = [fault for each in self.counted for fault in each.judgement.faults]
            return faults[-1].observed if faults and not faults[-1].detail["shared"] else None
        if not (self.went_otherwise and len(self.counted) >= ROUND and self.is_bracketed(journal)):
            return None
        other, condition = self._sighting(self.counted[-1]), self.varied["condition"]
        return f"But {condition}: {other[0].lower()}{other[1:]}" if other else f"It was not seen {condition}."


class Standing:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._asides: dict[str, list[Planned]] = defaultdict(list)
        for probe in journal.probes.values():
            if probe.is_aside and not probe.invalidated:
                self._asides[probe.check.setup["varied"]["check"]].append(probe)
        self._attacked: set[str] = set()
        self.objections: dict[str, list[Record]] = defaultdict(list)  # by finding, those that are unanswered
        for record in journal.ledger.records("objection", "attacked"):
            id, standing = record.data["finding"], self.objections[record.data["finding"]]
            if record.type == "objection":
                standing.append(record)
            else:
                self._attacked.add(id)
                standing[:] = [each for each in standing if each.seq not in record.data.get("answers", ())]

    def trials(self, belief: Belief) -> list[Trial]:
        """One that is unfinished does not replace an earlier one of the same variation."""
        latest: dict[str, Trial] = {}
        for probe in self._asides.get(belief.check, ()):
            trial = Trial(probe, belief)
            is_open = not trial.counted or (trial.went_otherwise and not trial.narrowing(self._journal))
            is_ours = probe.seq > belief.confirmed_seq and tuple(trial.varied["subject"]) == belief.fault.subject
            if is_ours and not (is_open and trial.varied["condition"] in latest):
                latest[trial.varied["condition"]] = trial
        return list(latest.values())

    def narrowings(self, belief: Belief) -> list[str]:
        return list(dict.fromkeys(filter(None, (each.narrowing(self._journal) for each in self.trials(belief)))))

    def amend(self, found: Mapping[Subject, Finding], beliefs: Mapping[Subject, Belief]) -> None:
        for key, finding in found.items():
            if not finding.published:
                continue
            trials, scope = self.trials(beliefs[key]), self.narrowings(beliefs[key])
            if finding.kind == "rate_limit_differs" and finding.id in self._attacked:
                told = [each.counted[-1].judgement.summary for each in trials if each.is_of_limit and each.counted]
                scope += told or [ONE_CREDENTIAL]
            finding.observed = " ".join(dict.fromkeys([finding.observed, *scope]))
            finding.probes += [each.probe.id for each in trials if each.counted]
            finding.objections = [spelt(each) for each in self.objections[finding.id]]
            finding.status = "contested" if finding.objections else finding.status


def spelt(objection: Record) -> str:
    """A false fact is marked first, where no shortening can drop it."""
    marks = "".join(f"[False: {each}.] " for each in objection.data["false"])
    return f"{marks}{objection.data['text']}"
