"""The files of a target's directory. All are derived from the ledger, and can be written again at any time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from skeptic.beliefs.report import Report
from skeptic.core.dotted import Json
from skeptic.ledger.store import Ledger
from skeptic.publish import evidence
from skeptic.publish.causes import probes_of, settled_by
from skeptic.publish.files import remove_stale, rows_json, write, write_json
from skeptic.publish.findings import findings_document
from skeptic.publish.guards import write_guards
from skeptic.publish.manual import FURTHER_PAGES, manual
from skeptic.publish.page import page, view
from skeptic.publish.run_state import is_running
from skeptic.publish.scope import included
from skeptic.publish.tools import tool_definitions


def write_outputs(report: Report, ledger: Ledger, *, include: Sequence[str] = (), extras: bool = False) -> None:
    """`include` narrows what an agent reads: TOOLS.md and tools.json. `extras` adds the files for owners and CI."""
    directory = ledger.directory
    wanted = {"*", *(operation.key for operation in included(report.contract.operations, include))}
    records = _records(report, ledger)

    # What is linked to comes first, so that no link dangles even for a moment.
    _write_probes(directory / "probes", [each for each in records.values() if not each["invalidated"]])
    _write_probes(directory / "probes" / "invalidated", [each for each in records.values() if each["invalidated"]])
    write(directory / "findings.json", rows_json(findings_document(report)))
    pages = manual(
        report,
        [finding for finding in report.findings if not include or finding.operation in wanted],
        [promise for promise in report.promises if not include or promise.operation in wanted],
        off=write_guards(report, directory),
    )
    for name, text in reversed(pages.items()):
        write(directory / name, text)
    remove_stale(directory, FURTHER_PAGES, pages)
    _write_page(report, ledger, records)
    if extras:
        _write_extras(report, directory, include)


def write_page(report: Report, ledger: Ledger) -> None:
    """report.html alone, so that a TOOLS.md which was narrowed stays so."""
    _write_page(report, ledger, _records(report, ledger))


def _records(report: Report, ledger: Ledger) -> dict[str, dict[str, Json]]:
    cited = {probe.id: probe for finding in report.findings for probe in probes_of(report, finding)}
    cited |= {id: probe for id, probe in report.probes.items() if probe.invalidated}
    # A finding's other probes repeat the calls of the one that settled it, and daily checks make hundreds.
    settling = {probe.id for finding in report.findings if (probe := settled_by(report, finding))}
    return {
        id: evidence.record(report, ledger, probe, exchanges=id in settling or bool(probe.invalidated))
        for id, probe in cited.items()
    }


def _write_page(report: Report, ledger: Ledger, records: dict[str, dict[str, Json]]) -> None:
    shown = {id: record for id, record in records.items() if record["exchanges"]}
    write(ledger.directory / "report.html", page(view(report, ledger, running=is_running(ledger)) | {"records": shown}))


def _write_probes(directory: Path, records: list[dict[str, Json]]) -> None:
    files = {f"{record['id']}.json": record for record in records}
    for name, record in files.items():
        write(directory / name, rows_json(record))
    remove_stale(directory, r"probe-\d+\.json", files)


def _write_extras(report: Report, directory: Path, include: Sequence[str]) -> None:
    from skeptic.publish.junit import junit
    from skeptic.publish.overlay import corrected, is_openapi, overlay

    write(directory / "junit.xml", junit(report))
    documents = {
        "tools.json": tool_definitions(report, include),
        "overlay.json": overlay(report),
        "corrected.openapi.json": corrected(report) if is_openapi(report) else None,
    }
    for name, document in documents.items():
        if document is None:
            (directory / name).unlink(missing_ok=True)
        else:
            write_json(directory / name, document)
