"""`skeptic run` and `skeptic recon`: the commands that are given a target."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import json
import shlex
from collections.abc import Awaitable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from skeptic.beliefs.report import Report
from skeptic.cli import calling, terminal
from skeptic.cli import options as shared
from skeptic.contract.settings.file import FILE_NAME, Settings, load_settings
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.ledger import database
from skeptic.ledger.store import Ledger
from skeptic.loop import opening
from skeptic.loop.results import known
from skeptic.loop.results.next_steps import counted
from skeptic.loop.review import record
from skeptic.loop.review.questions import questions
from skeptic.loop.run import steps, transfer
from skeptic.loop.run.forecast import forecast
from skeptic.loop.run.sitting import Options, Sitting
from skeptic.publish import baseline as baselines
from skeptic.publish.text import printable
from skeptic.targets.http.auth import parse_headers
from skeptic.targets.mcp import server as mcp_server


def run(
    context: typer.Context,
    spec: Annotated[str | None, Argument(metavar="[SPEC]", help="An OpenAPI or Swagger file or URL.")] = None,
    url: Annotated[str | None, Option("--url", metavar="URL", help="The base that paths are appended to.")] = None,
    mcp: shared.Mcp = None,
    mcp_config: shared.McpConfig = None,
    server_name: shared.ServerName = None,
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
    given = parse_headers(headers or [])
    file = config or (Path(FILE_NAME) if Path(FILE_NAME).exists() else _answered_in(directory))
    settings = _overridden(
        load_settings(file) if config or file == Path(FILE_NAME) else record.with_answers(Settings(), file),
        spec,
        url,
        include,
        exclude,
        params,
        docs,
    )
    dismissals = known.read(file)
    patterns = transfer.learn(learn_from or (), directory)
    options = Options(allow_writes, disposable, seed, rate, max_calls, max_seconds, max_objects, patterns=patterns)
    source = opening.Source("adapter", {"name": adapter}) if adapter else opening.Source("http")

    server = mcp_server.chosen(mcp, mcp_config, server_name)
    if server and (spec or url or adapter):
        raise InputError("An MCP server describes itself. Leave out the description, --url and --adapter.")

    def opener() -> Awaitable[opening.Opened]:
        if server:
            return opening.connect_mcp(server, settings, given)
        return opening.connect(source, settings, given)

    is_unnamed = not server and source.type == "http" and not settings.spec and (directory / database.FILE).exists()
    chosen = calling.remembered(directory, given, afresh=True, config=config) if is_unnamed else opener
    if dry_run:
        print("\n".join(map(printable, asyncio.run(_forecast(chosen, options)))))
        return
    step = steps.recon if context.info_name == "skeptic recon" else steps.run
    after: list[str] = []
    if is_unnamed and not config:
        calling.take_up_known(directory)

    async def noted(sitting: Sitting) -> None:
        if file and (config or not is_unnamed):
            record.keep_file(sitting.journal.ledger, file)
        if config or not is_unnamed:
            known.record(sitting.journal.ledger, dismissals)
        answered = record.untried(sitting.journal.ledger)
        await step(sitting)
        if answered:
            after.append(f"This run took up {counted(len({each.data['id'] for each in answered}), 'answer')}.")

    report = calling.sit(directory, noted, options, chosen)
    print(terminal.summary(report, directory))
    if after := [*after, *_open_questions(report, directory)]:
        print("", *after, sep="\n")
    if warnings := patterns.warnings(report):
        print("\n".join(["", "Provisional warnings, which are no findings:", *(f"  {printable(w)}" for w in warnings)]))
    if server and server.config:
        print("\n".join(["", *map(printable, mcp_server.guarded_entry(server, directory).splitlines())]))
    if baseline:
        _against(report, baseline, update=update_baseline)


recon = run


def _answered_in(directory: Path) -> Path | None:
    if not (directory / database.FILE).exists():
        return None
    with Ledger.open(directory) as ledger:
        return record.settings_file(ledger)


def _open_questions(report: Report, directory: Path) -> Iterator[str]:
    with Ledger.open(directory) as ledger:
        asked = questions(report, opening.recall(ledger))
    if asked:
        there = "" if directory == shared.DEFAULT_DIR else f" --dir {shlex.quote(str(directory))}"
        unlocked = counted(sum(each.unlocks for each in asked), "promise")
        yield f"`skeptic review{there}` asks {counted(len(asked), 'question')}, which could unlock {unlocked}."


async def _forecast(opener: calling.Opener, options: Options) -> list[str]:
    opened = await opener()
    async with contextlib.aclosing(opened.target):
        return forecast(opened, options)


def _overridden(
    settings: Settings,
    spec: str | None,
    url: str | None,
    include: list[str] | None,
    exclude: list[str] | None,
    params: list[str] | None,
    docs: list[str] | None,
) -> Settings:
    """Options win over the file."""
    vouched = {f"params.{name}" for name, _ in map(_param, params or ())}
    return dataclasses.replace(
        settings,
        spec=spec or settings.spec,
        url=url or settings.url,
        include=tuple(include or settings.include),
        exclude=(*settings.exclude, *(exclude or ())),
        params=settings.params | dict(map(_param, params or ())),
        tentative=tuple(each for each in settings.tentative if each not in vouched),
        docs=(*settings.docs, *(docs or ())),
    )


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
