"""What rulings on sentences do to a report. One that a sentence is no excuse acts earlier, as a fault is judged."""

from __future__ import annotations

from dataclasses import replace

from skeptic.beliefs.report import Report
from skeptic.contract.settings.file import Settings
from skeptic.loop.review.questions import awaits


def apply_rulings(report: Report, settings: Settings) -> None:
    """A doubtful finding whose sentence is ruled to describe it is refuted, and so is one that misreads the docs."""
    by_model = []
    for finding in report.findings:
        subject = finding.kind, finding.operation, finding.parameter
        ruling = settings.ruling(*subject, finding.excuse.quote) if finding.excuse else None
        if ruling and ruling["verdict"] == "documented":
            whose = "a model's ruling" if "model" in ruling else "a ruling"
            held = f"it differs as the docs say, by {whose} in skeptic.toml"
            report.promises = [
                replace(each, verdict="held", reason=held) if awaits(each, finding) else each
                for each in report.promises
            ]
            finding.status = "refuted"
        elif ruling and ruling["verdict"] == "misread":
            why = "the docs promise no such thing, by a ruling in skeptic.toml"
            report.promises = [replace(each, reason=why) if awaits(each, finding) else each for each in report.promises]
            finding.status = "refuted"
        elif finding.published and any(
            "model" in each and each["verdict"] == "not-an-excuse"
            for each in settings.rulings
            if (each["kind"], each["operation"], each.get("parameter")) == subject
        ):
            by_model.append(finding.id)
    if by_model:
        report.notes.append(f"A model ruled that no sentence excuses {', '.join(by_model)}; see skeptic.toml.")
