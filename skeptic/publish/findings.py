"""findings.json: every finding and every promise, for programs."""

from __future__ import annotations

from skeptic.beliefs.report import Finding, PromiseResult, Report
from skeptic.core.dotted import Json

FORMAT = 1


def findings_document(report: Report) -> dict[str, Json]:
    return {
        "format": FORMAT,
        "target": report.target,
        "calls": report.calls,
        "seconds": round(report.seconds, 2),
        "findings": [finding_row(finding) for finding in report.findings],
        "promises": [promise_row(promise) for promise in report.promises],
    }


def finding_row(finding: Finding) -> dict[str, Json]:
    return {
        "id": finding.id,
        "kind": finding.kind,
        "operation": finding.operation,
        "parameter": finding.parameter,
        "status": finding.status,
        "basis": finding.basis,
        "claim": finding.claim,
        "observed": finding.observed,
        "value": finding.value,
        "p_docs_correct": round(finding.p_docs_correct, 2),
        "probes": finding.probes,
    }


def promise_row(promise: PromiseResult) -> dict[str, Json]:
    return {
        "operation": promise.operation,
        "parameter": promise.parameter,
        "type": promise.type,
        "value": promise.value,
        "source": promise.source,
        "verdict": promise.verdict,
        "reason": promise.reason,
    }
