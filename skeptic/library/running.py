"""`skeptic.run`: the command's options as keywords, and its results as an object."""

from __future__ import annotations

import dataclasses
import inspect
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError, SkepticError
from skeptic.library.embedded import Embedded
from skeptic.library.job import Job, perform
from skeptic.library.result import Result
from skeptic.loop.run.sitting import Options
from skeptic.publish.text import printable
from skeptic.targets.http.asgi import App
from skeptic.targets.http.auth import parse_headers
from skeptic.targets.mcp import server as mcp_server

File = str | os.PathLike[str]

# The name, the least value, and whether it is a count.
_BUDGETS = (("rate", 0, False), ("max_calls", 1, True), ("max_seconds", 0, False), ("max_objects", 0, True))


def run(
    spec: File | Mapping[str, Any] | None = None,
    *,
    url: str | None = None,
    app: App | None = None,
    tools: str | Sequence[object] | None = None,
    mcp: str | Sequence[File] | None = None,
    mcp_config: File | None = None,
    server: str | None = None,
    adapter: str | None = None,
    headers: Mapping[str, str] | None = None,
    allow_writes: bool = False,
    disposable: bool = False,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    params: Mapping[str, Json] | None = None,
    docs: File | Sequence[File] = (),
    environment: File | None = None,
    traffic: File | None = None,
    config: File | None = None,
    learn_from: File | Sequence[File] = (),
    seed: int = 0,
    dir: File | None = None,
    rate: float | None = None,
    max_calls: int | None = None,
    max_seconds: float | None = None,
    max_objects: int | None = None,
) -> Result:
    """Test the promises in the docs, as `skeptic run` does. It is read-only unless writes are allowed.

    It prints nothing, and without `dir` keeps no file unless rows are left on the target.
    Raises InputError for what cannot be used, and TargetError for a target that cannot be reached or refuses.
    """
    __tracebackhide__ = True  # pytest would show the arguments, and so the credentials
    try:
        is_document = isinstance(spec, Mapping)
        job = Job(
            directory=_path("dir", dir) or Path(),
            spec=None if spec is None or is_document else _text("spec", spec, "a file, a URL or a dict"),
            document=spec if isinstance(spec, Mapping) else None,
            url=None if url is None else _text("url", url),
            app=None if app is None else _app(app),
            server=mcp_server.chosen(_command(mcp), _path("mcp_config", mcp_config), server),
            tools=tools,
            adapter=adapter,
            headers=_headers(headers),
            include=_texts("include", include),
            exclude=_texts("exclude", exclude),
            params=_params(params),
            docs=_texts("docs", docs),
            environment=None if environment is None else _text("environment", environment, "a path"),
            traffic=_path("traffic", traffic),
            config=_path("config", config),
            learn_from=[Path(each) for each in _texts("learn_from", learn_from)],
            options=Options(allow_writes, disposable, seed, rate, max_calls, max_seconds, max_objects),
        )
        _check(job.options)
        return _run(job, is_temporary=dir is None)
    except SkepticError as error:
        error.args = ("\n".join(map(printable, str(error).split("\n"))),)
        for flag in re.findall(r"(?<![\w-])--([a-z-]+)", str(error))[:1]:
            if (keyword := flag.replace("-", "_")) in inspect.signature(run).parameters:
                error.add_note(f"In Python, --{flag} is the keyword {keyword}=.")
        raise error.with_traceback(None) from error.__cause__  # the frames below hold the credentials too


def _run(job: Job, *, is_temporary: bool) -> Result:
    host = Embedded()
    try:
        if is_temporary:
            job = dataclasses.replace(job, directory=Path(tempfile.mkdtemp(prefix="skeptic-")))
        try:
            done = perform(job, host)
        finally:
            if is_temporary and not host.needs_cleanup:
                shutil.rmtree(job.directory, ignore_errors=True)
    except BaseException as error:
        failure = error
        if isinstance(error, OSError):
            failure = InputError(f"{error.strerror or error}" + f": {error.filename}" * bool(error.filename))
        for line in _left(job, host):
            failure.add_note(line)
        raise failure from error.__cause__
    return Result(
        done.report,
        dir=job.directory if host.needs_cleanup or not is_temporary else None,
        left=_left(job, host),
        warnings=[*host.warnings, *done.traffic, *done.provisional],
        disposable=job.options.disposable,
    )


def _left(job: Job, host: Embedded) -> list[str]:
    if not host.needs_cleanup:
        return []
    there = str(job.directory)
    if job.app is not None or not isinstance(job.tools, str | None):  # no command can reach these
        return [*host.left, f"A run with dir={there!r} and allow_writes=True looks again, and removes what it can."]
    return [*host.left, f"`skeptic cleanup --dir {shlex.quote(there)}` looks again, and removes what it can."]


def _wrong(name: str, wanted: str, value: object) -> InputError:
    """The value is not repeated, since it may be a credential."""
    return InputError(f"{name}= takes {wanted}, not {type(value).__name__}.")


def _text(name: str, value: object, wanted: str = "a string") -> str:
    if not isinstance(value, str | os.PathLike):
        raise _wrong(name, wanted, value)
    text = os.fsdecode(value)
    if not text or "\0" in text:
        raise InputError(f"{name}= is empty or holds a null character. Give {wanted}.")
    return text


def _texts(name: str, value: object) -> list[str]:
    values = () if value is None else value if isinstance(value, list | tuple | set | frozenset) else [value]
    return [_text(name, each, "a string or a list of them") for each in values]


def _path(name: str, value: object) -> Path | None:
    return None if value is None else Path(_text(name, value, "a path"))


def _command(mcp: object) -> str | None:
    return mcp if mcp is None or isinstance(mcp, str) else shlex.join(_texts("mcp", mcp))


def _app(app: App) -> App:
    try:
        inspect.signature(app).bind("scope", "receive", "send")
    except (TypeError, ValueError):
        raise _wrong("app", "an ASGI application, which is called with (scope, receive, send)", app) from None
    return app


def _headers(headers: object) -> dict[str, str]:
    if not isinstance(headers, Mapping | None):
        raise _wrong("headers", "a dict of names and values", headers)
    pairs = list((headers or {}).items())
    for number, (name, value) in enumerate(pairs, 1):
        if not isinstance(name, str) or ":" in name:
            raise InputError(f"Header {number} has no valid name. Write it as headers={{'Name': 'value'}}.")
        if not isinstance(value, str | None):
            raise InputError(f"The value of header {number} is {type(value).__name__}. Give it as a string.")
    return parse_headers([f"{name}: {value or ''}" for name, value in pairs])


def _params(params: object) -> dict[str, Json]:
    if not isinstance(params, Mapping | None):
        raise _wrong("params", "a dict of names and ids", params)
    for name, value in (params or {}).items():
        if not (isinstance(name, str) and isinstance(value, str | int | float)):
            raise _wrong("params", "names with strings or numbers", value)
    return dict(params or {})


def _check(options: Options) -> None:
    # A string such as "false", from the environment, must not allow writes.
    for name in ("allow_writes", "disposable"):
        if not isinstance(value := getattr(options, name), bool):
            raise _wrong(name, "True or False", value)
    if type(options.seed) is not int:
        raise _wrong("seed", "a whole number", options.seed)
    for name, least, is_whole in _BUDGETS:
        if (value := getattr(options, name)) is None:
            continue
        if isinstance(value, bool) or not isinstance(value, int if is_whole else int | float):
            raise _wrong(name, "a whole number" if is_whole else "a number", value)
        if not value >= least:
            raise InputError(f"{name}= is {value}. Give at least {least}.")
