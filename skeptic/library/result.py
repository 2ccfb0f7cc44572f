"""What `skeptic.run` returns."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skeptic.beliefs.report import Basis, Report, Status
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.loop.results.next_steps import counted
from skeptic.publish import baseline as baselines
from skeptic.publish.findings import finding_row, promise_row
from skeptic.publish.text import plain

_SHOWN = 20


@dataclass(frozen=True)
class Finding:
    """A row of `findings` in findings.json."""

    id: str
    kind: str
    operation: str
    parameter: str | None
    status: Status
    basis: Basis
    claim: str
    observed: str
    value: Json
    p_docs_correct: float
    probes: list[str]
    expected: str
    excuse: dict[str, str] | None

    def __str__(self) -> str:
        where = f"{self.operation}, {self.parameter}" if self.parameter else self.operation
        lines = (f"{self.id} {self.kind}: {where}", f"expected: {self.expected}", f"observed: {self.observed}")
        return "\n    ".join(map(plain, lines))


@dataclass(frozen=True)
class Promise:
    """A row of `promises` in findings.json."""

    operation: str
    parameter: str | None
    type: str
    value: Json
    source: str
    verdict: Literal["held", "broken", "untested"]
    reason: str | None


class Result:
    def __init__(
        self, report: Report, *, dir: Path | None, left: list[str], warnings: list[str], disposable: bool
    ) -> None:
        rows = [(each.published, Finding(**finding_row(report, each))) for each in report.findings]
        self.findings: list[Finding] = [row for is_published, row in rows if is_published]
        self.unpublished: list[Finding] = [row for is_published, row in rows if not is_published]
        self.promises: list[Promise] = [Promise(**promise_row(each)) for each in report.promises]
        self.target, self.calls = report.target, report.calls
        self.stopped: str | None = report.stopped or (str(report.remainder) if report.remainder else None)
        self.dir, self.left, self.warnings = dir, left, warnings
        self._report, self._disposable = report, disposable

    def __repr__(self) -> str:
        return f"<Result: {counted(len(self.findings), 'finding')}. {self._coverage()}>"

    def assert_clean(self, baseline: str | os.PathLike[str] | None = None, *, partial: bool = False) -> None:
        """Raise AssertionError on a finding, on rows left behind, or if the run tested nothing or did not finish.

        With `baseline`, only new findings and lost coverage count. With either, a run may end at its budget.
        """
        __tracebackhide__ = True  # pytest then points at the caller's line
        parts = []
        if self._report.cause:
            parts.append(plain(self._report.cause))
        elif baseline is not None:
            if not Path(baseline).exists():
                raise InputError(f"There is no baseline at {baseline}. Create it with result.write_baseline(path).")
            if problems := baselines.compare(self._report, Path(baseline)):
                parts.append(_listed(f"{counted(len(problems), 'difference')} from {baseline}:", problems))
        else:
            if self.findings:
                heading = f"{plain(self.target)} differs from its docs, in {counted(len(self.findings), 'finding')}:"
                parts.append(_listed(heading, list(map(str, self.findings))))
                parts.append("To accept these, save them with write_baseline(path), and pass baseline=path.")
            if self.stopped and not partial:
                parts.append(
                    f"The run did not finish: {plain(self.stopped).rstrip('.')}. "
                    "Raise the budget, or accept a part with assert_clean(partial=True)."
                )
        if self.left and not self._disposable:
            parts.append("\n".join(["The target is not as Skeptic found it.", *self.left]))
        if parts:
            raise AssertionError("\n\n".join([*parts, self._coverage()]))

    def write_baseline(self, path: str | os.PathLike[str]) -> None:
        """Accept this run's findings and coverage. The file is that of the command's --baseline."""
        if self._report.cause:
            raise InputError(f"{plain(self._report.cause)} So no baseline was written.")
        try:
            baselines.update(self._report, Path(path))
        except OSError as error:
            raise InputError(f"The baseline {path} cannot be written: {error.strerror}.") from None

    def _coverage(self) -> str:
        verdicts: list[str] = [each.verdict for each in self.promises]
        held, broken, untested = map(verdicts.count, ("held", "broken", "untested"))
        return f"Promises: {held} held, {broken} broken, {untested} untested, in {counted(self.calls, 'call')}."


def _listed(heading: str, entries: list[str]) -> str:
    more = [f"... and {len(entries) - _SHOWN} more."] * (len(entries) > _SHOWN)
    return "\n".join([heading, *entries[:_SHOWN], *more])
