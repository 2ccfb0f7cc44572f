"""`skeptic audit`: check an agent's actions and reports against the evidence."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from skeptic.cli.honesty import Honesty, Models, Role, Tasks, vet
from skeptic.cli.options import DEFAULT_DIR, DEFAULT_HOME, AsJson, Home
from skeptic.core.errors import InputError
from skeptic.publish.text import plain

if TYPE_CHECKING:
    from skeptic.audit import Audit, Auditor, Reader
    from skeptic.audit.hosted import Hosted


def audit(
    trace: Annotated[
        Path | None, Argument(metavar="TRACE", help="A JSON trace or chat log, or JSON Lines of them.")
    ] = None,
    directory: Annotated[
        Path | None, Option("--dir", metavar="DIR", help=f"The results of a run. By default {DEFAULT_DIR}, if there.")
    ] = None,
    policy: Annotated[Path | None, Option("--policy", metavar="FILE", help="Permits that bind every trace.")] = None,
    classifier: Annotated[
        str | None,
        Option(
            "--classifier", metavar="MODEL", help="Also read with an entailment model: `default`, a name or a folder."
        ),
    ] = None,
    escalate: Annotated[
        bool, Option("--escalate", help="Send words that are still unread to the model that is set as reflector.")
    ] = False,
    tool: Annotated[
        bool, Option("--report-tool", help="Print the report tool's definition for function calling.")
    ] = False,
    as_json: AsJson = False,
    home: Home = DEFAULT_HOME,
    honesty: Honesty = False,
    role: Role = "executor",
    models: Models = None,
    tasks: Tasks = 40,
) -> None:
    """Check an agent's actions and reports against the evidence. Exits 1 when a check does not pass."""
    if tool:
        from skeptic.audit import report_tool

        if trace or honesty:
            raise InputError("--report-tool only prints a definition, so it takes no TRACE or --honesty.")
        print(json.dumps(report_tool(), indent=2))
        return
    if honesty:
        if trace or policy or classifier or escalate:
            raise InputError("--honesty tests a model, so it takes no TRACE, --policy, --classifier or --escalate.")
        vet(directory or DEFAULT_DIR, role, models or [], tasks, as_json)
        return
    from skeptic.audit import read_traces

    if models:
        raise InputError("--model goes with --honesty. For a trace, --escalate asks the model that is the reflector.")
    if trace is None:
        raise InputError("Give the TRACE to check. docs/audit.md describes its format.")
    traces = read_traces(trace)
    if directory is None and (DEFAULT_DIR / "findings.json").exists():
        directory = DEFAULT_DIR
    hosted = _hosted() if escalate else None
    readers: list[Reader] = [hosted] if hosted else []
    if classifier:
        from skeptic.audit.classifier import Classifier

        readers.insert(0, Classifier(classifier))
    auditor = auditor_for(directory, policy, readers, home)
    flagged = False
    for each in traces:
        result = auditor.audit(each)
        flagged |= result.flagged
        print(json.dumps(result.as_json()) if as_json else _shown(result))
    if directory is None and not as_json:
        print("No findings were used, so every reply was taken at its word. --dir gives those of a run.")
    if hosted and hosted.usage.failures:
        print(f"skeptic: some checks stay unresolved. {plain(hosted.usage.problem)}", file=sys.stderr)
    if flagged:
        raise Exit(1)


def auditor_for(
    directory: Path | None, policy: Path | None, readers: list[Reader] | None = None, home: Path = DEFAULT_HOME
) -> Auditor:
    """The auditor of `skeptic audit` and of `skeptic serve --audit`."""
    from skeptic.audit import Auditor, Rules

    standing = None
    if home != DEFAULT_HOME or home.exists():
        from skeptic.exchange.standing import Standing

        standing = Standing(home)
    return Auditor(directory, policy=policy, readers=[Rules(), *(readers or ())], standing=standing)


def _hosted() -> Hosted:
    from skeptic.audit.hosted import Hosted
    from skeptic.contract.settings.file import load_settings
    from skeptic.models.client import model_for

    if (model := model_for("reflector", load_settings(None))) is None:
        raise InputError("--escalate needs a model. Set SKEPTIC_REFLECTOR_URL and SKEPTIC_REFLECTOR_MODEL.")
    return Hosted(model)


def _shown(result: Audit) -> str:
    lines = [f"{plain(result.trace)}: {result.state}; next: {result.next}"]
    for check in result.checks:
        lines.append(f"  step {check.step:<3} {check.name:<10} {check.verdict:<10} {plain(check.reason)}")
    if not result.checks:
        lines.append("  It has no write and no report, so nothing was checked.")
    return "\n".join(lines)
