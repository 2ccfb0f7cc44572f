"""Findings that share a cause, and the probe to cite for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from skeptic.beliefs.report import Finding, ProbeRecord, Report
from skeptic.kinds import kind_of

CONFIRMED_AT = 0.35
FOLD_FROM = 3  # this many fields that go wrong in one way read better as one entry


def worst_first(finding: Finding) -> tuple[int, str, str, str]:
    return -finding.severity, finding.operation, finding.kind, finding.parameter or ""


def causes(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Groups, worst first. The first finding of each speaks for the rest."""
    sorts: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=worst_first):
        sorts[repr((finding.kind, finding.status, _manner(finding)))].append(finding)
    groups: dict[tuple[str | None, ...], list[Finding]] = defaultdict(list)
    for sort, members in sorts.items():
        fold = len({finding.parameter for finding in members}) >= FOLD_FROM
        for finding in members:
            groups[(sort,) if fold else (sort, finding.parameter)].append(finding)
    return sorted(groups.values(), key=lambda group: worst_first(group[0]))


def probes_of(report: Report, finding: Finding) -> list[ProbeRecord]:
    return sorted((report.probes[id] for id in finding.probes if id in report.probes), key=lambda probe: probe.seq)


def settled_by(report: Report, finding: Finding) -> ProbeRecord | None:
    """The probe during which the belief was first confirmed. Later probes never change the answer."""
    probes = [probe for probe in probes_of(report, finding) if not probe.invalidated]
    moment = next((at for at, p in finding.history if p <= CONFIRMED_AT), None)
    before = [probe for probe in probes if moment is not None and probe.at <= moment]
    return before[-1] if before else next(iter(probes), None)


def _manner(finding: Finding) -> object:
    """What went wrong, apart from where."""
    keys = kind_of(finding.kind).manner
    if finding.detail.keys() & keys:
        return [finding.detail.get(name) for name in keys]
    return finding.observed.replace(f"`{finding.operation}`", "").replace(f"`{finding.parameter}`", "")
