"""`skeptic inspect` and `skeptic init`: what Skeptic makes of a description, without a call to the target."""

from __future__ import annotations

import dataclasses
import gc
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from skeptic.cli.options import AsJson, Environment, Exclude, Headers, Include, Mcp, McpConfig, ServerName, Tools
from skeptic.core.errors import InputError
from skeptic.publish.text import printable, shorten

if TYPE_CHECKING:
    from skeptic.contract.docs import Docs
    from skeptic.contract.model.resource import Resource
    from skeptic.contract.operations import Promise
    from skeptic.contract.settings.file import Settings
    from skeptic.core.dotted import Json
    from skeptic.core.listing import Listing

_WIDEST_KEY = 60  # a longer operation pushes its own line along, and not the whole column


def inspect(
    spec: Annotated[str | None, Argument(metavar="SPEC", help="OpenAPI, Swagger or Postman: a file or URL.")] = None,
    as_json: AsJson = False,
    pages: Annotated[
        list[Path] | None, Option("--docs", metavar="FILE", help="A page of Markdown or text. Repeatable.")
    ] = None,
    environment: Environment = None,
    config: Annotated[Path | None, Option("--config", metavar="FILE", help="Instead of ./skeptic.toml.")] = None,
    include: Include = None,
    exclude: Exclude = None,
    headers: Headers = None,
    mcp: Mcp = None,
    mcp_config: McpConfig = None,
    server_name: ServerName = None,
    tools: Tools = None,
) -> None:
    """Show the resources, listings and promises that Skeptic reads in a description, and what it would never call."""
    from skeptic.contract.settings.file import load_settings

    gc.set_threshold(1_000_000)  # all that is read lives until the end, and collecting it takes a fifth of the time
    settings = load_settings(config)
    settings = dataclasses.replace(
        settings,
        spec=spec or settings.spec,
        environment=environment or settings.environment,
        docs=(*settings.docs, *map(str, pages or ())),
        include=tuple(include or settings.include),
        exclude=(*settings.exclude, *(exclude or ())),
    )
    is_server = mcp is not None or mcp_config or server_name
    if tools is None:
        docs = _ask(settings, headers, mcp, mcp_config, server_name) if is_server else _read(settings, headers)
    elif spec or is_server:
        raise InputError("Python tools describe themselves. Leave out the description and --mcp.")
    else:
        docs = _import(settings, tools)
    print(json.dumps(_document(docs)) if as_json else "\n".join(map(printable, _lines(docs))))


def init(
    spec: Annotated[str, Argument(metavar="SPEC", help="OpenAPI, Swagger or Postman: a file or URL.")],
    environment: Environment = None,
    config: Annotated[Path, Option("--config", metavar="FILE", help="Where to write it.")] = Path("skeptic.toml"),
    headers: Headers = None,
) -> None:
    """Write a skeptic.toml that has Skeptic's guesses as comments, ready to be corrected."""
    from skeptic.contract.load.sources import is_url
    from skeptic.contract.settings.file import Settings
    from skeptic.contract.settings.starter import starter_settings
    from skeptic.publish.files import write

    if config.exists():
        raise InputError(f"{config} exists already. Move it away, or name another file with --config.")
    docs = _read(Settings(spec=spec, environment=environment), headers)

    def placed(path: str) -> str:
        """A path in the settings starts at the settings file."""
        return path if is_url(path) or os.path.isabs(path) else Path(os.path.relpath(path, config.parent)).as_posix()

    write(config, starter_settings(placed(spec), docs.contract, docs.model, environment and placed(environment)))
    print(printable(f"Wrote {config}. Correct any wrong guess there, and see the effect with `skeptic inspect`."))


def _read(settings: Settings, headers: list[str] | None) -> Docs:
    from skeptic.contract.described import describe, in_scope

    sent = {}
    if headers:  # this brings in the HTTP client, which a file does not need
        from skeptic.targets.http.auth import parse_headers

        sent = parse_headers(headers)
    return in_scope(describe(settings, sent), settings)


def _ask(settings: Settings, headers: list[str] | None, mcp: str | None, config: Path | None, name: str | None) -> Docs:
    """An MCP server is started and asked for its tools, and none is called."""
    import asyncio

    from skeptic.loop.opening import connect_mcp
    from skeptic.targets.http.auth import parse_headers
    from skeptic.targets.mcp.server import chosen

    async def described() -> Docs:
        server = chosen(mcp, config, name)
        assert server
        opened = await connect_mcp(server, settings, parse_headers(headers or []))
        await opened.target.aclose()
        return opened.docs

    return asyncio.run(described())


def _import(settings: Settings, tools: str) -> Docs:
    """Their module is imported, and none is called."""
    import asyncio

    from skeptic.loop.opening import connect_tools

    return asyncio.run(connect_tools(tools, settings)).docs


def _promises(docs: Docs) -> dict[str, list[Promise]]:
    from skeptic.contract.promises import EVERY_OPERATION
    from skeptic.contract.settings.format import PROMISE_TYPES

    general = [promise for type_ in PROMISE_TYPES for promise in docs.promises.general(type_)]
    found = {EVERY_OPERATION: general} | {key: docs.promises.of(key) for key in docs.operations}
    return {key: promises for key, promises in found.items() if promises}


def _document(docs: Docs) -> dict[str, Json]:
    untested = {"verdict": "untested", "reason": "inspect makes no call"}
    return {
        "format": 1,
        "title": docs.contract.title,
        "server": docs.settings.url or docs.contract.server,
        "operations": [
            {
                "operation": key,
                "effect": "read" if docs.is_read(key) else docs.effect(key).kind,
                "withheld": docs.withheld(key),
                "resource": resource.name if (resource := docs.resource_of(key)) else None,
            }
            for key in docs.operations
        ],
        "resources": [vars(each) for each in docs.model.resources.values()],
        "listings": [vars(each) for each in docs.model.listings.values()],
        "promises": [vars(each) | untested for promises in _promises(docs).values() for each in promises],
        "warnings": docs.contract.warnings,
    }


def _lines(docs: Docs) -> Iterator[str]:
    """The totals come last, where a long output leaves them on the screen."""
    promises, model = _promises(docs), docs.model
    withheld = {key: reason for key in docs.operations if (reason := docs.withheld(key))}
    loose = [key for key in docs.operations if docs.is_read(key) and not docs.resource_of(key)]
    sections = {
        "Resources": [line for each in model.resources.values() for line in _resource(each)],
        "Listings": _columns({key: _listing(each) for key, each in model.listings.items()}),
        "Other reads": [key for key in loose if key not in model.listings],
        "Promises": [line for key, each in promises.items() for line in _promised(key, each)],
        "Withheld, even with --allow-writes (`allow` or `reads` in skeptic.toml lets one run)": _columns(withheld),
        "Warnings": docs.contract.warnings,
    }
    for title, lines in sections.items():
        if lines:
            yield from (title, *(f"  {line}" for line in lines), "")
    reads = sum(map(docs.is_read, docs.operations))
    server = docs.settings.url or docs.contract.server
    yield f"{docs.contract.title} {docs.contract.version}".strip() + (f" at {server}" if server else "")
    yield (
        f"Operations: {len(docs.operations)} ({reads} read, {len(docs.operations) - reads - len(withheld)} with "
        f"--allow-writes, {len(withheld)} withheld). Resources: {len(model.resources)}. "
        f"Listings: {len(model.listings)}. Promises: {sum(map(len, promises.values()))}."
    )
    yield "These are guesses, which a run corrects from replies. `skeptic init SPEC` writes them out for editing."


def _columns(rows: dict[str, str]) -> list[str]:
    width = max((len(key) for key in rows if len(key) <= _WIDEST_KEY), default=0)
    return [f"{key:<{width}}  {text}" for key, text in rows.items()]


def _resource(resource: Resource) -> Iterator[str]:
    traits = {
        "key": ", ".join(resource.key),
        "under": " > ".join(resource.parents),
        "sent in": resource.wrapper,
        "returned in": resource.envelope,
        "refers to": ", ".join(f"{name} by {field}" for field, name in resource.references.items()),
    }
    said = "; ".join(f"{label} {text}" for label, text in traits.items() if text)
    yield resource.name + (f" ({said})" if said else "")
    roles: dict[str, Sequence[str | None]] = {
        "create": [resource.create],
        "read": [resource.read],
        "update": resource.updates,
        "delete": [resource.delete],
        "list": resource.lists,
        "batch": list(resource.batches),
    }
    yield from (f"  {role:<6}  {key}" for role, keys in roles.items() for key in keys if key)


def _listing(listing: Listing) -> str:
    paging = "no paging" if listing.paging == "none" else f"{listing.paging} paging"
    places = ("rows", "id", "size", "position", "next", "total", "has_more")
    parts = [f"{name}={value}" for name in places if (value := getattr(listing, name))]
    return " ".join([paging + (":" if parts else ""), *parts])


def _promised(key: str, promises: list[Promise]) -> Iterator[str]:
    by_name: dict[str | None, list[str]] = {}
    for each in promises:
        value = "" if each.value is True and each.type != "default" else shorten(json.dumps(each.value), 60)
        by_name.setdefault(each.parameter, []).append(f"{each.type} {value}".strip())
    yield "every operation" if key == "*" else key
    yield from (f"  {name + ': ' if name else ''}{', '.join(said)}" for name, said in by_name.items())
