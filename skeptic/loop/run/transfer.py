"""What went wrong on other targets, as patterns: where to look first on a new one, and what to try there.

A pattern is made of Skeptic's own words and of counts. No judge and no belief ever sees one.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skeptic.beliefs.report import Finding, Report
from skeptic.english import naming
from skeptic.experiments.checks import IMPLIED, Check
from skeptic.experiments.registry import experiments
from skeptic.kinds import kinds
from skeptic.ledger.store import Ledger
from skeptic.loop import opening
from skeptic.loop.journal import Journal, Planned
from skeptic.loop.results import report as results
from skeptic.loop.results.next_steps import counted
from skeptic.loop.run import agenda
from skeptic.rig.finder import guessed_flags
from skeptic.rig.session import Suggestions

_PRIOR = 0.05  # the share of checks that find a fault, where nothing is known
_STOCKING = 100  # calls that make the rows for a bulk experiment, which no reading cites
_LEAD = 3  # how many findings each early wave is expected to hold
_WAVES = 3
_WARNINGS = 5


@dataclass
class Pattern:
    checks: int = 0
    faulty: int = 0  # the checks behind a published finding
    calls: int = 0

    def add(self, faulty: bool, calls: int) -> None:
        self.checks, self.faulty, self.calls = self.checks + 1, self.faulty + faulty, self.calls + calls


@dataclass
class Patterns:
    targets: int = 0
    # By experiment, and by experiment with whether the docs state the promise.
    by_shape: dict[tuple[str, bool | None], Pattern] = field(default_factory=lambda: defaultdict(Pattern))
    tested_on: Counter[str] = field(default_factory=Counter)  # targets, by experiment
    found_on: Counter[tuple[str, str]] = field(default_factory=Counter)  # targets, by experiment and kind
    flag_forms: Counter[int] = field(default_factory=Counter)
    lengths: set[int] = field(default_factory=set)

    @property
    def suggestions(self) -> Suggestions:
        return Suggestions(tuple(form for form, _ in self.flag_forms.most_common()), frozenset(self.lengths))

    def chance(self, check: Check) -> float:
        """That it finds a fault. Each estimate leans on the wider one, as if that were two more checks."""
        chance = _PRIOR
        for shape in _shapes(check):
            seen = self.by_shape.get(shape, Pattern())
            chance = (seen.faulty + 2 * chance) / (seen.checks + 2)
        return chance

    def lift(self, check: Check) -> float:
        """How many times likelier the other targets make it."""
        return self.chance(check) / _PRIOR

    def worth(self, check: Check) -> float:
        """Findings for each call."""
        seen = self.by_shape.get((check.experiment, None), Pattern())
        calls = (seen.calls + agenda.cost(check)) / (seen.checks + 1)
        return self.chance(check) / (calls + _STOCKING * experiments()[check.experiment].bulk)

    def waves(self, probes: Sequence[Planned]) -> list[list[Planned]]:
        """The likeliest probes in small waves of their own, then the rest in the order given."""
        if not self.targets:
            return [list(probes)]
        waves: list[list[Planned]] = [[] for _ in range(_WAVES)]
        expected = 0.0
        for probe in sorted(probes, key=lambda each: -self.worth(each.check)):
            if expected < _LEAD * _WAVES and self.chance(probe.check) > _PRIOR:
                waves[int(expected // _LEAD)].append(probe)
                expected += self.chance(probe.check)
        early = {probe for wave in waves for probe in wave}
        return [*filter(None, waves), [probe for probe in probes if probe not in early]]

    def warnings(self, report: Report) -> list[str]:
        """Faults that most other targets had, in promises that could not be tested on this one."""
        untested: dict[str, list[str]] = defaultdict(list)
        for promise in report.promises:
            if promise.verdict == "untested" and promise.check:
                untested[promise.check.partition(" ")[0]].append(promise.operation)
        common = [
            (-kinds()[kind].severity, kind, count, experiment)
            for (experiment, kind), count in self.found_on.items()
            if experiment in untested and count >= 2 and 2 * count >= self.tested_on[experiment]
        ]
        lines: dict[str, str] = {}
        for _, kind, count, experiment in sorted(common):
            first, *others = dict.fromkeys(untested[experiment])
            where = first + f" and {counted(len(others), 'other operation')}" * bool(others)
            seen = f"Seen on {count} of {self.tested_on[experiment]} other targets"
            lines.setdefault(kind, f"{kinds()[kind].meaning} {seen}, and untested here on {where}.")
        return list(lines.values())[:_WARNINGS]


def learn(directories: Iterable[Path], own: Path) -> Patterns:
    """A glob may well match the run's own directory, which is no other target."""
    patterns = Patterns()
    for directory in dict.fromkeys(path.resolve() for path in directories if path.resolve() != own.resolve()):
        with Ledger.open(directory) as ledger:
            journal = Journal(ledger)
            found = results.findings(journal, opening.recall(ledger), list(journal.beliefs(journal.folded_up_to)))
        _add(patterns, journal, [finding for finding in found if finding.published])
    return patterns


def _add(patterns: Patterns, journal: Journal, findings: list[Finding]) -> None:
    faulty = {finding.check for finding in findings}
    tested: dict[str, str] = {}
    for id, probes in journal.by_check.items():
        check = probes[-1].check
        counting = (
            probe
            for probe in probes
            if not probe.invalidated and any(each.judgement.outcome != "inconclusive" for each in probe.readings)
        )
        if (first := next(counting, None)) and experiments()[check.experiment].template != "sequence":
            tested[id] = check.experiment
            calls = len({seq for reading in first.readings for _, seq in reading.seen})
            for shape in _shapes(check):
                patterns.by_shape[shape].add(id in faulty, calls)
    patterns.targets += 1
    patterns.tested_on.update(set(tested.values()))
    patterns.found_on.update({(tested[each.check], each.kind) for each in findings if each.check in tested})
    for finding in findings:
        if kinds()[finding.kind].value_is_length and type(finding.value) is int:
            patterns.lengths.add(finding.value)
        elif finding.detail.get("flag"):
            patterns.flag_forms.update(_flag_form(finding))


def _shapes(check: Check) -> list[tuple[str, bool | None]]:
    return [(check.experiment, None), (check.experiment, check.source != IMPLIED)]


def _flag_form(finding: Finding) -> set[int]:
    """Which of the usual guesses it was: `show_archived` there suggests `show_deleted` here."""
    states = [str(finding.detail.get("state")), *naming.words(str(finding.detail.get("field")))[-1:], "inactive"]
    flag = finding.detail.get("flag")
    return {form for state in states for form, guess in enumerate(guessed_flags(state)) if guess == flag}
