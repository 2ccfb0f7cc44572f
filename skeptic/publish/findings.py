"""findings.json: every finding and every promise, for programs."""

from __future__ import annotations

import re
from dataclasses import asdict

from skeptic.beliefs.report import Finding, PromiseResult, Report
from skeptic.core.dotted import Json
from skeptic.publish.claims import claim_of

FORMAT = 1


def findings_document(report: Report) -> dict[str, Json]:
    return {
        "format": FORMAT,
        "target": report.target,
        "calls": report.calls,
        "seconds": round(report.seconds, 2),
        "remainder": asdict(report.remainder) if report.remainder else None,
        "findings": [finding_row(report, finding) for finding in report.findings],
        "promises": [promise_row(promise) for promise in report.promises],
    }


def finding_row(report: Report, finding: Finding) -> dict[str, Json]:
    return {
        "id": finding.id,
        "kind": finding.kind,
        "operation": finding.operation,
        "parameter": finding.parameter,
        "status": finding.status,
        "basis": finding.basis,
        "claim": claim_of(report, finding).plain(),
        "observed": finding.observed,
        "value": finding.share or finding.value,
        "p_docs_correct": round(finding.p_docs_correct, 2),
        "probes": finding.probes,
        "expected": finding.claim,
        "excuse": asdict(finding.excuse) if finding.excuse and finding.status == "doubtful" else None,
    }


def doubtful(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.status == "doubtful"]


def cited(promise: PromiseResult) -> list[str]:
    """The ids of the findings that its verdict rests on."""
    return re.findall(r"\bsee (B\d+)\b", promise.reason or "")


def is_in_doubt(report: Report, promise: PromiseResult) -> bool:
    """It was tested, and what was seen is a doubtful finding."""
    if promise.dismissed:
        return promise.verdict == "untested"
    ids = cited(promise)
    return any(each.id in ids or (promise.check and promise.check == each.check) for each in doubtful(report))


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
