"""`[[known]]`: findings that the user has dismissed. They are still tested and believed, and only left unsaid."""

from __future__ import annotations

from dataclasses import asdict, replace
from fnmatch import fnmatchcase
from pathlib import Path

from skeptic.beliefs.report import Finding, Report
from skeptic.contract.docs import Docs
from skeptic.contract.model.actions import tool_of
from skeptic.contract.settings.file import FILE_NAME, Known, load_settings
from skeptic.contract.settings.format import nearest
from skeptic.core.errors import InputError
from skeptic.kinds import kinds
from skeptic.ledger.store import Ledger
from skeptic.publish.findings import cited
from skeptic.publish.text import shorten

_RECORD = "known"


def read(file: Path | None) -> tuple[Known, ...]:
    entries = load_settings(file).known
    for number, entry in enumerate(entries, 1):
        if entry.kind not in kinds():
            hint = nearest(entry.kind, kinds()) or " findings.json gives the kind of each finding."
            raise InputError(f"{file or FILE_NAME}, [[known]] {number}: 'kind' is no kind of finding.{hint}")
    return entries


def recorded(ledger: Ledger) -> tuple[Known, ...]:
    record = ledger.last(_RECORD)
    return tuple(Known(**each) for each in record.data["entries"]) if record else ()


def record(ledger: Ledger, entries: tuple[Known, ...]) -> None:
    """A record of their own keeps them apart from the docs, so that changing them has nothing tested again."""
    if entries != recorded(ledger):
        ledger.append(_RECORD, {"entries": list(map(asdict, entries))})


def _covers(entry: Known, operation: str) -> bool:
    """A glob is matched as --include is: against the whole name, or the path alone."""
    names = (tool_of(operation), operation.partition(" ")[2] or operation)
    return any(name == entry.operation or fnmatchcase(name, entry.operation) for name in names)


def matches(entry: Known, finding: Finding) -> bool:
    is_there = _covers(entry, finding.operation) and entry.parameter in (None, finding.parameter)
    return entry.kind == finding.kind and is_there


def dismiss(report: Report, entries: tuple[Known, ...], docs: Docs, unread: set[str]) -> None:
    """Take them out of the findings, so that no output can forget to. `unread` are the operations not yet reached."""
    standing = [each for each in report.findings if each.status not in ("refuted", "retired")]
    for number, entry in enumerate(entries, 1):
        if not any(matches(entry, each) for each in standing) and (note := _unmatched(entry, docs, unread)):
            name = " ".join(filter(None, (entry.kind, "on", entry.operation, entry.parameter)))
            report.notes.append(f"[[known]] {number} ({shorten(name, 120)}) matches {note}")
    for finding in report.findings:
        finding.known = next((entry.why for entry in entries if matches(entry, finding)), None)
    gone = {each.id for each in report.findings if each.known}
    report.dismissed = [each for each in standing if each.known and each.status != "hypothesis"]
    report.findings = [each for each in report.findings if not gone & {each.id, each.charged_to}]
    for place, promise in enumerate(report.promises):
        if ids := sorted(gone.intersection(cited(promise))):
            reason = f"it differs, and {ids[0]} is dismissed as known"
            report.promises[place] = replace(promise, reason=reason, dismissed=True)


def _unmatched(entry: Known, docs: Docs, unread: set[str]) -> str | None:
    """Nothing is said of operations that this run left out or has not reached."""
    covered = {key for key in docs.contract.operations if _covers(entry, key)}
    if not covered:
        return f"no operation.{nearest(entry.operation, docs.contract.operations) or ' Mend it, or remove it.'}"
    if covered.isdisjoint(docs.operations) or unread.intersection(map(tool_of, covered)):
        return None
    return "no finding. If the fault was tested for and is gone, remove the entry."
