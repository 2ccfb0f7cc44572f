"""A run as the user asks for it. The command and `skeptic.run` each fill in a Job, and call `perform`."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from skeptic.beliefs.report import Report
from skeptic.contract.described import completed, in_scope
from skeptic.contract.load.document import from_value
from skeptic.contract.settings.file import FILE_NAME, Settings, load_settings
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.ledger import database
from skeptic.ledger.store import Ledger
from skeptic.library import holding
from skeptic.library.apps import connect_app
from skeptic.loop import opening
from skeptic.loop.results import known
from skeptic.loop.review import record
from skeptic.loop.run import guided, steps, transfer
from skeptic.loop.run.forecast import forecast
from skeptic.loop.run.sitting import Options, Sitting
from skeptic.targets.http.asgi import App
from skeptic.targets.mcp import server as mcp_server


@dataclass(frozen=True, kw_only=True)
class Job:
    directory: Path
    spec: str | None = None
    environment: str | None = None
    document: Mapping[str, Json] | None = field(default=None, repr=False)  # the description itself, in place of `spec`
    url: str | None = None
    app: App | None = None
    server: mcp_server.Server | None = None
    tools: str | Sequence[object] | None = None  # `module:NAME`, or Python tools themselves
    adapter: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    params: Mapping[str, Json] = field(default_factory=dict, repr=False)
    docs: Sequence[str] = ()
    config: Path | None = None
    learn_from: Sequence[Path] = ()
    traffic: Path | None = None
    options: Options = field(default_factory=Options)


@dataclass(frozen=True)
class Done:
    report: Report
    answers: int  # of `skeptic review`, that this run was the first to use
    provisional: list[str]  # warnings from other targets, which are no findings
    traffic: list[str]  # what was made of the recorded calls


def perform(job: Job, host: holding.Host, step: holding.Step = steps.run) -> Done:
    file, options = _settings_file(job), _options(job)
    settings, dismissals = _settings(job, file), known.read(file)
    opener = _guided(job, settings)
    is_as_before = _is_unnamed(job, settings) and not job.config
    if is_as_before:
        holding.take_up_known(job.directory)
    answers: set[str] = set()
    traffic: list[str] = []

    async def noted(sitting: Sitting) -> None:
        ledger = sitting.journal.ledger
        if not is_as_before:
            if file:
                record.keep_file(ledger, file)
            known.record(ledger, dismissals)
        answers.update(each.data["id"] for each in record.untried(ledger))
        guided.hint(ledger, sitting.session.traffic)
        traffic.extend(guided.account(sitting.session.traffic))
        await step(sitting)

    report = holding.sit(job.directory, noted, options, opener, host)
    return Done(report, len(answers), options.patterns.warnings(report), traffic)


async def foresee(job: Job) -> list[str]:
    """What `perform` would do."""
    file, options = _settings_file(job), _options(job)
    opened = await _guided(job, _settings(job, file))()
    async with contextlib.aclosing(opened.target):
        return [*forecast(opened, options), *guided.account(opened.traffic)]


def _guided(job: Job, settings: Settings) -> holding.Opener:
    opener = _opener(job, settings)
    return partial(guided.with_traffic, opener, job.traffic) if job.traffic else opener


def _opener(job: Job, settings: Settings) -> holding.Opener:
    if job.tools is not None:
        if job.spec or job.url or job.adapter or job.server or job.document or job.app:
            raise InputError("Python tools describe themselves. Leave out the description, --url, --mcp and --adapter.")
        return partial(opening.connect_tools, job.tools, settings, job.headers)
    if (job.app is not None or job.document is not None) and (job.server or job.adapter):
        raise InputError("An MCP server or an adapter is a target of its own. Leave out app= and the description.")
    if job.app is not None:
        # A settings file's `spec` and `url` are those of a deployed copy.
        settings = dataclasses.replace(settings, spec=job.spec, url=job.url)
        return partial(connect_app, job.app, job.document, settings, job.headers)
    if job.document is not None:
        settings = dataclasses.replace(settings, spec=None)
        contract = from_value(job.document, location=settings.url, environment=settings.environment)
        docs = in_scope(completed(contract, settings), settings)
        return partial(opening.connect, opening.Source("http"), settings, job.headers, docs)
    if job.server:
        if job.spec or job.url or job.adapter:
            raise InputError("An MCP server describes itself. Leave out the description, --url and --adapter.")
        return partial(opening.connect_mcp, job.server, settings, job.headers)
    if _is_unnamed(job, settings):
        return holding.remembered(job.directory, job.headers, afresh=True, config=job.config)
    if job.traffic and not (settings.spec or job.adapter):
        raise InputError(guided.NEEDS_DOCS)
    source = opening.Source("adapter", {"name": job.adapter}) if job.adapter else opening.Source("http")
    return partial(opening.connect, source, settings, job.headers)


def _is_unnamed(job: Job, settings: Settings) -> bool:
    """No target is named, so it is the one that the directory remembers."""
    named = (job.tools, job.app, job.document, job.server, job.adapter or None, settings.spec or None)
    return all(each is None for each in named) and (job.directory / database.FILE).exists()


def _options(job: Job) -> Options:
    return dataclasses.replace(job.options, patterns=transfer.learn(job.learn_from, job.directory))


def _settings_file(job: Job) -> Path | None:
    if job.config or Path(FILE_NAME).exists():
        return job.config or Path(FILE_NAME)
    if not (job.directory / database.FILE).exists():
        return None
    with Ledger.open(job.directory) as ledger:
        return record.settings_file(ledger)


def _settings(job: Job, file: Path | None) -> Settings:
    """Options win over the file."""
    filed = load_settings(file) if job.config or file == Path(FILE_NAME) else record.with_answers(Settings(), file)
    vouched = {f"params.{name}" for name in job.params}
    return dataclasses.replace(
        filed,
        spec=job.spec or filed.spec,
        environment=job.environment or filed.environment,
        url=job.url or filed.url,
        include=tuple(job.include or filed.include),
        exclude=(*filed.exclude, *job.exclude),
        params={**filed.params, **job.params},
        tentative=tuple(each for each in filed.tentative if each not in vouched),
        docs=(*filed.docs, *job.docs),
    )
