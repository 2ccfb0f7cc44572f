"""A report speaks of the tools that a server offers, and says in words which action a result is about."""

from __future__ import annotations

from dataclasses import replace

from skeptic.beliefs.report import Report
from skeptic.contract.model.actions import chosen_by, tool_of
from skeptic.core.ticks import ticked


def name_tools(report: Report) -> None:
    for finding in report.findings:
        for name, value in chosen_by(finding.operation).items():
            finding.operation = tool_of(finding.operation)
            finding.observed = f"When {ticked(name)} is {ticked(value)}: {finding.observed}"
            finding.detail = finding.detail | {"unfit": "it would act on the tool's other actions too"}
    for place, promise in enumerate(report.promises):
        for name, value in chosen_by(promise.operation).items():
            reason = f"when {ticked(name)} is {ticked(value)}: {promise.reason}" if promise.reason else None
            report.promises[place] = replace(promise, operation=tool_of(promise.operation), reason=reason)
