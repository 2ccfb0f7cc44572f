"""`skeptic run` and `skeptic recon`: the commands that are given a target."""

from __future__ import annotations

import asyncio
import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from skeptic.beliefs.report import Report
from skeptic.cli import calling, terminal
from skeptic.cli import options as shared
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.ledger.store import Ledger
from skeptic.library.job import Job, foresee, perform
from skeptic.loop import opening
from skeptic.loop.results.next_steps import counted
from skeptic.loop.review.questions import questions
from skeptic.loop.run import steps
from skeptic.loop.run.sitting import Options
from skeptic.publish import baseline as baselines
from skeptic.publish.text import printable
from skeptic.targets.http.auth import parse_headers
from skeptic.targets.mcp import server as mcp_server


def run(
    context: typer.Context,
    spec: Annotated[str | None, Argument(metavar="[SPEC]", help="OpenAPI, Swagger or Postman: a file or URL.")] = None,
    url: Annotated[str | None, Option("--url", metavar="URL", help="The base that paths are appended to.")] = None,
    mcp: shared.Mcp = None,
    mcp_config: shared.McpConfig = None,
    server_name: shared.ServerName = None,
    tools: shared.Tools = None,
    adapter: Annotated[str | None, Option(metavar="NAME", help="Test through an adapter, such as notion.")] = None,
    headers: shared.Headers = None,
    allow_writes: shared.AllowWrites = False,
    disposable: shared.Disposable = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print what a run would do, and call nothing.")] = False,
    include: shared.Include = None,
    exclude: shared.Exclude = None,
    params: Annotated[
        list[str] | None, Option("--param", metavar="NAME=VALUE", help="An id that no listing gives. Repeatable.")
    ] = None,
    docs: Annotated[
        list[str] | None, Option("--docs", metavar="FILE...", help="Further docs, as Markdown or text.")
    ] = None,
    environment: shared.Environment = None,
    traffic: Annotated[
        Path | None, Option(metavar="FILE.har", help="Recorded calls, as a guide to values, ids and what comes first.")
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Settings; ./skeptic.toml if it exists.")] = None,
    learn_from: Annotated[
        list[Path] | None, Option(metavar="DIR...", help="Look first where these other targets went wrong.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Chooses the values that are sent.")] = 0,
    directory: shared.Dir = shared.DEFAULT_DIR,
    rate: shared.Rate = None,
    max_calls: shared.MaxCalls = None,
    max_seconds: shared.MaxSeconds = None,
    max_objects: shared.MaxObjects = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Exit 1 on a finding or a loss of coverage beyond this file.")
    ] = None,
    update_baseline: Annotated[bool, Option("--update-baseline", help="Write the baseline from this run.")] = False,
) -> None:
    """Test the promises in the docs, and write TOOLS.md and the guards. It is read-only unless writes are allowed.

    `recon` stops after one reading of each promise, and leaves the anomalies to `settle` and `apply`.
    """
    if update_baseline and not baseline:
        raise InputError("--update-baseline needs the file to write. Add --baseline FILE.")
    if baseline and not update_baseline:
        baselines.read(baseline)  # a broken file should not cost a whole run
    server = mcp_server.chosen(mcp, mcp_config, server_name)
    job = Job(
        directory=directory,
        spec=spec,
        environment=environment,
        url=url,
        server=server,
        tools=tools,
        adapter=adapter,
        headers=parse_headers(headers or []),
        include=include or (),
        exclude=exclude or (),
        params=dict(map(_param, params or ())),
        docs=docs or (),
        config=config,
        traffic=traffic,
        learn_from=learn_from or (),
        options=Options(allow_writes, disposable, seed, rate, max_calls, max_seconds, max_objects),
    )
    if dry_run:
        print("\n".join(map(printable, asyncio.run(foresee(job)))))
        return
    done = perform(job, calling.Terminal(), steps.recon if context.info_name == "skeptic recon" else steps.run)
    report = done.report
    print(terminal.summary(report, directory))
    answered = [f"This run took up {counted(done.answers, 'answer')}."] * bool(done.answers)
    if after := [*answered, *done.traffic, *_open_questions(report, directory)]:
        print("", *after, sep="\n")
    if warnings := done.provisional:
        print("\n".join(["", "Provisional warnings, which are no findings:", *(f"  {printable(w)}" for w in warnings)]))
    if server and server.config:
        print("\n".join(["", *map(printable, mcp_server.guarded_entry(server, directory).splitlines())]))
    if baseline:
        _against(report, baseline, update=update_baseline)


recon = run


def _open_questions(report: Report, directory: Path) -> Iterator[str]:
    with Ledger.open(directory) as ledger:
        asked = questions(report, opening.recall(ledger))
    if asked:
        there = "" if directory == shared.DEFAULT_DIR else f" --dir {shlex.quote(str(directory))}"
        unlocked = counted(sum(each.unlocks for each in asked), "promise")
        yield f"`skeptic review{there}` asks {counted(len(asked), 'question')}, which could unlock {unlocked}."


def _param(text: str) -> tuple[str, Json]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise InputError("--param takes NAME=VALUE, such as --param project_id=42.")
    is_number = value.isdigit() and value.isascii() and len(value) < 19 and str(int(value)) == value
    return name.strip(), json.loads(value) if is_number else value


def _against(report: Report, path: Path, *, update: bool) -> None:
    if update:
        baselines.update(report, path)
        print(f"\nWrote {path}.")
    elif problems := baselines.compare(report, path):
        print("\n".join(["", f"Beyond {path}:", *(f"  {each}" for each in problems)]))
        raise typer.Exit(1)
    else:
        print(f"\nNothing beyond {path}.")
