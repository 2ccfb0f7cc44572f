"""A small committed file of the findings that are known and the promises that are tested. It needs no ledger."""

from __future__ import annotations

import json
from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from skeptic.beliefs.report import Finding, PromiseResult, Report
from skeptic.contract.dialects import is_number
from skeptic.contract.load.sources import read_file
from skeptic.core.errors import InputError
from skeptic.publish.corrections import SILENT_LIMITS
from skeptic.publish.files import rows_json, write
from skeptic.publish.findings import is_in_doubt
from skeptic.publish.text import plain

FORMAT = 1
_REWRITE = "Restore it, or write it afresh with --update-baseline."


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Known(_Strict):
    operation: str
    kind: str
    parameter: str | None = None
    value: int | float | None = None


class _Tested(_Strict):
    operation: str
    promises: list[str]


class _Baseline(_Strict):
    format: int
    findings: list[_Known]
    tested: list[_Tested]


def compare(report: Report, path: Path | str) -> list[str]:
    """A line for each new finding and each promise that is tested no longer. A finding that went away is no failure."""
    baseline = read(Path(path))
    known = {(each.operation, each.kind, each.parameter): each.value for each in baseline.findings}
    problems = []
    for finding in _published(report):
        key = (finding.operation, finding.kind, finding.parameter)
        name = f"{finding.id}, {finding.kind} on {finding.operation} {finding.parameter or ''}".strip()
        if key not in known:
            problems.append(f"New finding {name}: {finding.observed}")
        elif known[key] not in (None, _limit(finding)):
            problems.append(f"Changed finding {name}: the limit was {known[key]}, and is now {finding.value}.")
    tested = _tested(report)
    reasons = {(promise.operation, _name(promise)): promise.reason or "untested" for promise in report.promises}
    for entry in baseline.tested:
        for name in entry.promises:
            if name not in tested.get(entry.operation, ()):
                reason = reasons.get((entry.operation, name), "it is no longer in the docs, or was left out of the run")
                problems.append(f"Lost coverage of {name} on {entry.operation}: {reason}")
    return [plain(problem) for problem in problems]


def update(report: Report, path: Path | str) -> None:
    findings = [
        _Known(operation=each.operation, kind=each.kind, parameter=each.parameter, value=_limit(each))
        for each in _published(report)
    ]
    tested = [_Tested(operation=key, promises=sorted(names)) for key, names in sorted(_tested(report).items())]
    baseline = _Baseline(format=FORMAT, findings=findings, tested=tested)
    write(Path(path), rows_json(baseline.model_dump(exclude_none=True)))


def read(path: Path) -> _Baseline:
    if not path.exists():
        raise InputError(f"There is no baseline at {path}. Create it by running once with --update-baseline.")
    try:
        content = json.loads(read_file(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"The baseline {path} is not valid JSON: {error}. {_REWRITE}") from None
    if isinstance(content, dict) and is_number(content.get("format")) and content["format"] != FORMAT:
        raise InputError(
            f"The baseline {path} has format {content['format']}, and this Skeptic reads {FORMAT}. Upgrade Skeptic."
        )
    try:
        return _Baseline.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}" if first["loc"] else "it holds no JSON object"
        raise InputError(f"{path} is not a baseline ({plain(fault)}). {_REWRITE}") from None


def _published(report: Report) -> list[Finding]:
    published = (finding for finding in report.findings if finding.published)
    return sorted(published, key=lambda finding: (finding.operation, finding.kind, finding.parameter or ""))


def _limit(finding: Finding) -> int | float | None:
    """Only exact numbers are kept. A measured time or rate would differ from run to run."""
    return finding.value if finding.kind in SILENT_LIMITS and is_number(finding.value) else None


def _tested(report: Report) -> dict[str, set[str]]:
    tested: dict[str, set[str]] = defaultdict(set)
    for promise in report.promises:
        if promise.verdict != "untested" or is_in_doubt(report, promise):
            tested[promise.operation].add(_name(promise))
    return tested


def _name(promise: PromiseResult) -> str:
    return f"{promise.parameter}:{promise.type}" if promise.parameter else promise.type
