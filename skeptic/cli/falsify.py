"""`skeptic falsify`: attack the published findings."""

from __future__ import annotations

import asyncio
import dataclasses
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from skeptic.beliefs.report import Finding, Report
from skeptic.cli import calling, terminal
from skeptic.cli import options as shared
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.core.secrets import is_credential
from skeptic.ledger.store import Ledger
from skeptic.library import holding
from skeptic.loop import opening
from skeptic.loop.adversary.falsify import Falsifier, published
from skeptic.loop.adversary.objections import Hearing
from skeptic.loop.journal import Journal
from skeptic.loop.results import report as results
from skeptic.loop.results.next_steps import counted
from skeptic.loop.run.sitting import Options
from skeptic.models.client import model_for
from skeptic.models.harness import is_harness
from skeptic.publish.outputs import write_outputs
from skeptic.publish.text import plain
from skeptic.targets.http.auth import parse_headers
from skeptic.targets.mcp import server as mcp_server
from skeptic.targets.pair import Pair


def falsify(
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Only these findings, such as B3.")] = None,
    headers: shared.Headers = None,
    other_headers: Annotated[
        list[str] | None,
        Option("--other-header", metavar="'NAME: VALUE'", help="A second credential, never stored. Repeatable."),
    ] = None,
    adversary: Annotated[
        str | None,
        Option(metavar="NAME", help="builtin, model, claude, codex, ao or ao:HARNESS. It is model when one is set."),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model that claude, codex or ao should use.")] = None,
    allow_writes: shared.AllowWrites = False,
    disposable: shared.Disposable = False,
    directory: shared.Dir = shared.DEFAULT_DIR,
    rate: shared.Rate = None,
    max_calls: shared.MaxCalls = None,
    max_seconds: shared.MaxSeconds = None,
    max_objects: shared.MaxObjects = None,
) -> None:
    """Run the experiments most likely to break each finding. It then survives, narrows or falls."""
    given, others = parse_headers(headers or []), parse_headers(other_headers or [])
    if adversary not in (None, "builtin", "model") and not is_harness(adversary or ""):
        raise InputError(
            f"There is no adversary {adversary!r}. Choose builtin, model, claude, codex, ao or ao:HARNESS."
        )
    if model and not is_harness(adversary or ""):
        raise InputError("--model is for claude, codex and ao. Set a chat model with SKEPTIC_ADVERSARY_MODEL.")
    opener = _opener(directory, given, others)
    secrets = [word for value in (*given.values(), *others.values()) for word in (value, value.split()[-1])]
    findings, heard = _hear(directory, ids or [], adversary, model, secrets)
    if not findings:
        print("No finding is published, so there is nothing to attack.")
        raise typer.Exit
    falsifier = Falsifier(findings)
    options = Options(allow_writes, disposable, 1, rate, max_calls, max_seconds, max_objects)
    report = calling.sit(directory, falsifier, options, opener)
    print(*map(_line, _summary(falsifier, heard, report)), sep="\n")


def _opener(directory: Path, given: Mapping[str, str], others: Mapping[str, str]) -> holding.Opener:
    first = holding.remembered(directory, given)
    if not others:
        return first
    if set(others.values()) <= set(given.values()):
        raise InputError("--other-header repeats -H. Give the credential of a second user or key.")
    names = {name.lower() for name in others}
    kept = {name: value for name, value in given.items() if not (name.lower() in names or is_credential(name, value))}

    async def both() -> opening.Opened:
        opened = await first()
        try:
            if opened.source.type == "mcp" and not mcp_server.from_json(opened.source.options).url:
                raise InputError("A server that is started by a command takes no headers, so drop --other-header.")
            settings = dataclasses.replace(opened.docs.settings, auth=None)
            second = await opening.connect(opened.source, settings, {**kept, **others}, opened.docs)
        except BaseException:
            await opened.target.aclose()
            raise
        return dataclasses.replace(opened, target=Pair(opened.target, second.target))

    return both


def _hear(
    directory: Path, ids: list[str], adversary: str | None, model: str | None, secrets: list[str]
) -> tuple[list[Finding], list[dict[str, Json]]]:
    with Ledger.open(directory, write=True) as ledger:
        journal, docs = Journal(ledger), opening.recall(ledger)
        results.apply(journal)
        findings = published(journal, docs, ids)
        adversary = adversary or ("model" if model_for("adversary", docs.settings) else "builtin")
        if adversary == "builtin" or not findings:
            return findings, []
        hearing = Hearing(journal, docs, findings, terminal.Lines().warn)
        if adversary == "model":
            asyncio.run(hearing.ask_model())
        else:
            hearing.ask_harness(adversary, model, secrets)
        write_outputs(results.build_report(ledger, journal, docs), ledger)
        return findings, hearing.heard


def _summary(falsifier: Falsifier, heard: list[dict[str, Json]], report: Report) -> list[str]:
    lines, contested = [], {each.id for each in report.findings if each.status == "contested"}
    for fate in falsifier.fates:
        each = fate.finding
        varied = f" (varied: {', '.join(fate.varied)})" * bool(fate.varied)
        lines.append(f"{each.id} {fate.outcome}: {each.kind} {each.operation} {each.parameter or ''}{varied}")
        lines += [f"\t{fate.why}"] * bool(fate.why)
        for objection in (data for data in heard if data["finding"] == each.id):
            lines.append(f"\t{objection['by']} objects: “{objection['text']}”")
            lines += [f"\tThat cites a false fact: {fact}." for fact in objection["false"]]
            lines += [f"\tIts attack was not run: {objection['refused']}."] * bool(objection["refused"])
        lines += ["\tIt is published as contested until the objection's attack can run."] * (each.id in contested)
    counts: Counter[str] = Counter(fate.outcome for fate in falsifier.fates)
    tally = ", ".join(f"{counts[name]} {word}" for name, word in _TALLY.items())
    lines += ["", f"{tally}. {counted(report.calls, 'call')} in {report.seconds:.1f} s."]
    lines += [f"{counted(len(falsifier.invalidated), 'unsound probe')} moved to probes/invalidated/."] * bool(
        falsifier.invalidated
    )
    obstacles = Counter(reason for fate in falsifier.fates for reason in fate.unvaried)
    lines += [f"Not varied for {counted(count, 'finding')}: {reason}." for reason, count in obstacles.items()]
    return lines + [note for note in report.notes if "may remain" in note or "stopped early" in note]


_TALLY = {"survives": "survived", "narrows": "narrowed", "falls": "fell", "untested": "untested"}


def _line(text: str) -> str:
    return "    " * text.startswith("\t") + plain(text)
