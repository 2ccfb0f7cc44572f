"""`skeptic serve`: the guards in front of the target, for clients that cannot import them."""

from __future__ import annotations

import asyncio
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from skeptic.cli.options import DEFAULT_DIR, DEFAULT_HOME, Dir, Headers, Home, Include
from skeptic.core.errors import InputError

if TYPE_CHECKING:
    from skeptic.contract.settings.file import Auth
    from skeptic.serve.offer import Offer, Terms
    from skeptic.targets.mcp.server import Server

_SLOWEST_TOOL = 600.0  # seconds; an agent may rightly ask for longer work than a probe does


def serve(
    http: Annotated[
        int | None, Option("--http", metavar="PORT", min=0, max=65535, help="Be a proxy on 127.0.0.1. 0 picks a port.")
    ] = None,
    mcp: Annotated[bool, Option("--mcp", help="Be an MCP server on standard input and output.")] = False,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="Call this base URL instead of the one that was tested.")
    ] = None,
    header: Headers = None,
    allow_writes: Annotated[bool, Option("--allow-writes", help="Also pass on calls that may change data.")] = False,
    include: Include = None,
    without: Annotated[
        list[str] | None, Option("--without", metavar="ID", help="Leave this guard off, such as B3. Repeatable.")
    ] = None,
    merge: Annotated[
        bool, Option("--merge", help="Add current values to an update that would reset them, even without If-Match.")
    ] = False,
    max_pages: Annotated[
        int, Option("--max-pages", metavar="N", min=1, help="How many pages a guard may fetch for one listing.")
    ] = 100,
    audit: Annotated[
        Path | None, Option("--audit", metavar="POLICY", help="Refuse writes outside this policy; keep a trace.")
    ] = None,
    record: Annotated[
        Path | None, Option("--record", metavar="FILE.har", help="Write the calls there, without credentials.")
    ] = None,
    directory: Dir = DEFAULT_DIR,
    home: Home = DEFAULT_HOME,
) -> None:
    """Put the guards in front of the target, as a proxy or an MCP server."""
    from skeptic.contract.load.sources import is_url
    from skeptic.contract.settings.file import load_settings
    from skeptic.guards.file import FILE
    from skeptic.ledger import database
    from skeptic.ledger.store import Ledger
    from skeptic.loop import opening
    from skeptic.loop.results import report as results
    from skeptic.publish.guards import left_off
    from skeptic.serve.offer import FileOffer, Offer
    from skeptic.targets.http.auth import parse_headers
    from skeptic.targets.mcp import server as mcp_server

    if mcp == (http is not None):
        raise InputError("Give one of --http PORT, for a proxy, and --mcp, for an MCP server.")
    if record and mcp:
        raise InputError("--record writes the calls that pass through the proxy. Use it with --http PORT.")
    headers, off = parse_headers(header or ()), without or []
    terms: dict[str, Any] = {"include": include or (), "allow_writes": allow_writes}
    terms |= {"merge": merge, "max_pages": max_pages}
    if audit:
        from skeptic.audit.serving import Watch
        from skeptic.cli.audit import auditor_for

        terms["watch"] = watch = Watch(auditor_for(directory, audit, home=home), directory)
        print(f"The trace goes to {watch.session.files.path}.", file=sys.stderr)
    if http is not None and (directory / FILE).exists() and not (directory / database.FILE).exists():
        if url is None:
            raise InputError(f"{directory} has guards but no ledger that says where the target is. Give --url.")
        alone = FileOffer(directory / FILE, without=off, **terms)
        asyncio.run(_as_proxy(alone, url, http, headers, load_settings(None).auth, record))
        return
    with Ledger.open(directory) as ledger:
        source = opening.source_of(opening.last_docs(ledger)) if url else opening.living_source(ledger)
        docs = opening.recall(ledger)
        report = results.build_report(ledger, docs=docs)
    if source.type == "python":
        raise InputError("Python tools are guarded where they run. Wrap them with skeptic.guards.guard_tools.")
    offer = Offer(report, without=[*off, *left_off(report, directory)], **terms)
    if http is None:
        upstream = None
        if source.type == "mcp":
            upstream = mcp_server.from_command(url) if url and is_url(url) else mcp_server.from_json(source.options)
        asyncio.run(_as_tools(offer, upstream or url or report.target, headers, docs.settings.auth))
    elif any(operation.method == "TOOL" for operation in report.contract.operations.values()):
        raise InputError("This target is an MCP server, so it has no HTTP calls to pass on. Use --mcp.")
    else:
        asyncio.run(_as_proxy(offer, url or report.target, http, headers, docs.settings.auth, record))


async def _as_tools(offer: Offer, upstream: str | Server, headers: dict[str, str], auth: Auth | None) -> None:
    from skeptic.serve.tools import serve_mcp
    from skeptic.targets.http.target import HttpTarget
    from skeptic.targets.mcp.target import McpTarget

    contract = offer.report.contract
    target = (
        HttpTarget(contract, upstream, headers=headers, auth=auth)
        if isinstance(upstream, str)
        else McpTarget(upstream, contract, headers=headers, auth=auth, deadline=_SLOWEST_TOOL)
    )
    try:
        await serve_mcp(offer, target)
    finally:
        await target.aclose()


async def _as_proxy(
    offer: Terms, url: str, port: int, headers: dict[str, str], auth: Auth | None, record: Path | None
) -> None:
    from skeptic.serve.proxy import serve_http

    def ready(address: str) -> None:
        print(address, flush=True)  # alone on standard output, for scripts
        passes = "every call" if offer.allow_writes else "reads only (see --allow-writes)"
        print(f"Use this as the base URL. It passes on {passes}. Ctrl-C stops it.", file=sys.stderr)

    await serve_http(offer, url, port, headers=headers, auth=auth, ready=ready, record=record)
