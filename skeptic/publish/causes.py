"""Findings that share a cause, ranked by harm; how much was tested; and the probe to cite for a finding."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from skeptic.beliefs.report import Finding, ProbeRecord, Report
from skeptic.kinds import kind_of
from skeptic.kinds.advice import general_advice
from skeptic.ledger.readings import Fault

CONFIRMED_AT = 0.35
CONVENTION_FROM = 3  # operations
SILENT, OTHERS, CONVENTIONS = "Wrong data, with no sign of it", "Other differences", "Conventions of the whole API"


@dataclass(frozen=True)
class Cause:
    """One way in which the target goes wrong, wherever it shows. The first finding speaks for the rest."""

    findings: tuple[Finding, ...]

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def id(self) -> str:
        return self.lead.id

    @property
    def title(self) -> str:
        return kind_of(self.lead.kind).title

    @property
    def operations(self) -> tuple[str, ...]:
        """`*` stands for every operation."""
        return tuple(dict.fromkeys(each.operation for each in self.findings))

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.parameter for each in self.findings if each.parameter))

    @property
    def is_silent(self) -> bool:
        """The caller gets or leaves wrong data, and no error says so."""
        return _is_silent(self.lead)

    @property
    def is_convention(self) -> bool:
        """A habit of the whole API, and no trap of one operation."""
        kind = kind_of(self.lead.kind)
        is_wide = len(self.operations) >= CONVENTION_FROM or "*" in self.operations
        is_plain = self.lead.status != "contested"  # an objection needs more than a line
        return is_wide and is_plain and all(kind.may_be_convention(kind.case(each)) for each in self.findings)

    @property
    def heading(self) -> str:
        """Of the section that it belongs in."""
        return CONVENTIONS if self.is_convention else SILENT if self.is_silent else OTHERS

    @property
    def advice(self) -> str:
        """True of every finding. Exact advice, such as a list of names, may be true of one alone."""
        lead = self.lead
        words = lead.advice
        if len({each.advice.replace(f"`{each.parameter}`", "") for each in self.findings}) > 1:
            words = general_advice(
                Fault(lead.kind, lead.operation, lead.parameter, "", "", lead.value, detail=lead.detail)
            )
        is_of_one = len(self.parameters) > 1 and f"`{lead.parameter}`" in words
        return words + " The same goes for the others." * is_of_one


@dataclass(frozen=True)
class Coverage:
    """Each operation is in one of the three groups."""

    unsafe: tuple[str, ...]  # with a cause that is no convention, worst first
    fine: tuple[str, ...]  # tested, with nothing confirmed beyond the API's conventions
    untested: tuple[str, ...]
    promises: int
    tested: int  # promises that held or broke
    stopped: str | None  # why the run ended early, if it did

    @property
    def reached(self) -> int:
        return len(self.unsafe) + len(self.fine)

    @property
    def operations(self) -> int:
        return self.reached + len(self.untested)

    @property
    def share(self) -> float:
        return self.tested / self.promises if self.promises else 0.0


def worst_first(finding: Finding) -> tuple[bool, int, str, str, str]:
    return not _is_silent(finding), -finding.severity, finding.operation, finding.kind, finding.parameter or ""


def causes(report: Report) -> list[Cause]:
    """Of the published findings: silent wrong data first, and conventions of the whole API last."""
    return grouped(each for each in report.findings if each.published)


def grouped(findings: Iterable[Finding]) -> list[Cause]:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=worst_first):
        groups[repr((finding.kind, finding.status, _manner(finding)))].append(finding)
    found = (Cause(tuple(group)) for group in groups.values())
    return sorted(found, key=lambda cause: (cause.is_convention, worst_first(cause.lead)))


def coverage(report: Report) -> Coverage:
    """Of the operations that the run took in, which `--include` may have narrowed."""
    verdicts = Counter(each.verdict for each in report.promises)
    seen = [each.operation for each in report.findings if each.published or each.status == "doubtful"]
    reached = {*seen, *(each.operation for each in report.promises if each.verdict != "untested")}
    every = [key for key in dict.fromkeys([*(each.operation for each in report.promises), *seen]) if key != "*"]
    harmed = [key for cause in causes(report) if not cause.is_convention for key in cause.operations]
    if "*" in harmed:
        harmed += [key for key in every if key in reached]
    unsafe = dict.fromkeys(key for key in harmed if key != "*")
    return Coverage(
        tuple(unsafe),
        tuple(key for key in every if key in reached and key not in unsafe),
        tuple(key for key in every if key not in reached),
        len(report.promises),
        verdicts["held"] + verdicts["broken"],
        report.stopped,
    )


def probes_of(report: Report, finding: Finding) -> list[ProbeRecord]:
    return sorted((report.probes[id] for id in finding.probes if id in report.probes), key=lambda probe: probe.seq)


def settled_by(report: Report, finding: Finding) -> ProbeRecord | None:
    """The probe during which the belief was first confirmed. Later probes never change the answer."""
    probes = [probe for probe in probes_of(report, finding) if not probe.invalidated]
    moment = next((at for at, p in finding.history if p <= CONFIRMED_AT), None)
    before = [probe for probe in probes if moment is not None and probe.at <= moment]
    return before[-1] if before else next(iter(probes), None)


def _is_silent(finding: Finding) -> bool:
    kind = kind_of(finding.kind)
    return bool(kind.is_silent(kind.case(finding)))


def _manner(finding: Finding) -> object:
    """What went wrong, apart from where."""
    keys = kind_of(finding.kind).manner
    if kind_of(finding.kind).names_vary:
        return re.sub(r"`[^`]*`(, )?", "", finding.observed)
    if finding.detail.get("found") == "null":  # whatever type was promised
        return "null"
    if finding.detail.keys() & keys:
        return [finding.detail.get(name) for name in keys]
    return finding.observed.replace(f"`{finding.operation}`", "").replace(f"`{finding.parameter}`", "")
