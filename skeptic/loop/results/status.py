"""A directory summed up, with the step that should come next."""

from __future__ import annotations

import json
from collections import Counter
from typing import get_args

from skeptic.beliefs.report import Report, Status
from skeptic.core.dotted import Json
from skeptic.loop.journal import Journal
from skeptic.loop.results.aftermath import leftovers
from skeptic.loop.results.report import UNREAD
from skeptic.loop.run.proposals import proposals
from skeptic.models.desk import usage
from skeptic.publish.findings import findings_document

FORMAT = 1


def status(journal: Journal, report: Report) -> dict[str, Json]:
    outcomes = {record.data.get("finding"): record.data.get("outcome") for record in journal.ledger.records("attacked")}
    attacked = {id for id, outcome in outcomes.items() if outcome != "falls"}  # what stands in its place is new
    findings = Counter(each.status for each in report.findings)
    promises = Counter(each.verdict for each in report.promises)
    summary = {
        "format": FORMAT,
        "target": report.target,
        "calls": report.calls,
        "seconds": round(report.seconds, 2),
        "findings": {name: findings[name] for name in sorted(get_args(Status))},
        "known": len(report.dismissed),
        "promises": {name: promises[name] for name in ("held", "broken", "untested")},
        "unread": sum(each.reason == UNREAD for each in report.promises),
        "unsettled": sum(belief.in_doubt for belief in journal.beliefs()),
        "unapplied": any(reading.seq > journal.applied for reading in journal.readings[-1:]),
        "unattacked": sum(each.status == "confirmed" and each.id not in attacked for each in report.findings),
        "contested": findings["contested"],
        "leftovers": leftovers(journal),
        "outputs_stale": _is_stale(journal, report),
    }
    if used := usage(journal.ledger):
        summary["models"] = {"usage": used, "proposals": proposals(journal.ledger)}
    step, why = _next(summary, after_recon=any(each.data["step"] == "recon" for each in journal.sittings[-1:]))
    return summary | {"next": {"step": step, "why": why}}


def _is_stale(journal: Journal, report: Report) -> bool:
    try:
        written = json.loads((journal.ledger.directory / "findings.json").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return True
    return bool(written != json.loads(json.dumps(findings_document(report))))


def _next(summary: dict[str, Json], *, after_recon: bool) -> tuple[str, str]:
    if after_recon and summary["unsettled"]:
        summary = summary | {"unapplied": False}  # one reading decides nothing, so there is nothing to apply yet
    steps = (
        ("leftovers", "cleanup", "rows that Skeptic created may remain"),
        ("unread", "recon", "some promises have no reading"),
        ("unapplied", "apply", "some readings are not yet folded into beliefs"),
        ("unsettled", "settle", "some anomalies await a round"),
        ("outputs_stale", "export", "the outputs are older than the beliefs"),
        ("contested", "falsify", "an objection is unanswered"),
        ("unattacked", "falsify", "some beliefs have never been attacked"),
    )
    return next(((step, why) for name, step, why in steps if summary[name]), ("check", "nothing is pending"))
