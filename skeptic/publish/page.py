"""The page, and the data that it draws. `skeptic ui` serves it; report.html has the data inside."""

from __future__ import annotations

import base64
import hashlib
import json
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from string import Template

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from skeptic.beliefs.report import Finding, ProbeRecord, Report
from skeptic.core.dotted import Json
from skeptic.kinds import kind_of
from skeptic.ledger.store import Ledger
from skeptic.publish.causes import Cause, causes, coverage, settled_by, worst_first
from skeptic.publish.claims import claim_of
from skeptic.publish.difference import difference
from skeptic.publish.evidence import outline
from skeptic.publish.findings import finding_row, is_in_doubt, promise_row
from skeptic.publish.guards import guard_name
from skeptic.publish.run_state import run_state

TRIALS = "trials.json"
_SCRIPTS = ("draw.js", "cards.js", "answer.js", "search.js", "page.js")
_TRIALS_BYTES = 5_000_000
_RECENT = 12  # probes of one finding; its card links to as many


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Arm(_Part):
    right: int = Field(ge=0)
    abstained: int = Field(ge=0)
    wrong: int = Field(ge=0)


class _Recipe(_Part):
    id: str
    title: str
    status: str
    pairs: int
    mean: float | None
    low: float
    high: float


class _Trials(_Part):
    """Only what the chart draws, so that nothing else in the file reaches the page."""

    format: int = Field(ge=1, le=1)
    executor: str
    state: str
    pairs: int
    arms: dict[str, _Arm]
    recipes: list[_Recipe] = []
    licenses: str = ""


def view(report: Report, ledger: Ledger, *, running: bool = False) -> dict[str, Json]:
    """All that the page shows, apart from exchanges."""
    return {
        "format": 1,
        "title": report.contract.title,
        "target": report.target,
        "calls": report.calls,
        "seconds": report.seconds,
        "run": run_state(report, ledger, running=running),
        "coverage": _coverage(report),
        "causes": [_cause(cause) for cause in causes(report)],
        "notes": report.notes,
        "promises": [
            promise_row(promise) | {"check": promise.check, "doubtful": is_in_doubt(report, promise)}
            for promise in report.promises
        ],
        "probes": [outline(probe) for probe in _current(report)],
        "findings": [_belief(report, ledger, finding) for finding in sorted(report.findings, key=worst_first)],
        "trials": _trials(ledger.directory / TRIALS),
    }


def page(data: dict[str, Json] | None) -> str:
    """One self-contained HTML file. With no data, it polls the server that sent it."""
    assets = files(__package__) / "assets"
    style = (assets / "page.css").read_text("utf-8")
    script = "".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        f"base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if data is None else "")
    )
    # No "<" is left in the data, so nothing in it can end its element.
    inlined = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    template = Template((assets / "page.html").read_text("utf-8"))
    return template.substitute(policy=policy, style=style, script=script, data=inlined)


def _coverage(report: Report) -> dict[str, Json]:
    found = coverage(report)
    counts = {"reached": found.reached, "operations": found.operations, "described": len(report.contract.operations)}
    return asdict(found) | counts | {"share": found.share, "dismissed": len(report.dismissed)}


def _cause(cause: Cause) -> dict[str, Json]:
    return {
        "title": cause.title,
        "advice": cause.advice,
        "findings": [each.id for each in cause.findings],
        "operations": list(cause.operations),
        "parameters": list(cause.parameters),
        "convention": cause.is_convention,
    }


def _current(report: Report) -> list[ProbeRecord]:
    """Each check's latest probe, and a finding's recent ones. Daily runs repeat the rest thousands of times."""
    wanted = set({probe.check: probe.id for probe in report.probes.values()}.values())
    for finding in report.findings:
        settling = settled_by(report, finding)
        wanted.update(finding.probes[-_RECENT:], [settling.id] if settling else [])
    return [probe for probe in report.probes.values() if probe.id in wanted or probe.invalidated]


def _belief(report: Report, ledger: Ledger, finding: Finding) -> dict[str, Json]:
    settling = settled_by(report, finding)
    return finding_row(report, finding) | {
        "check": finding.check,
        "title": kind_of(finding.kind).title,
        "advice": finding.advice,
        "sighted": finding.sighted,
        "difference": difference(report, ledger, finding, settling) if settling else None,
        "docs": asdict(claim_of(report, finding)),
        "history": [p for _, p in finding.history],
        "span": [finding.history[0][0], finding.history[-1][0]] if finding.history else None,
        "objections": finding.objections,
        "charged_to": finding.charged_to,
        "guard": guard_name(finding) if finding.published else None,
        "settled_by": settling.id if settling else None,
    }


def _trials(path: Path) -> Json:
    try:
        with path.open("rb") as file:
            return _Trials.model_validate_json(file.read(_TRIALS_BYTES)).model_dump()
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):  # the findings matter more than this chart
        return {"error": f"{TRIALS} cannot be read as format 1. Run `skeptic ab` to write it again."}


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
