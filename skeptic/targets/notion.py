"""Notion as a target, through notion-client's low-level request."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlencode

import httpx
from notion_client import AsyncClient
from notion_client.errors import HTTPResponseError, InvalidPathParameterError

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.targets.adapters import Adapter, Call, Exchange, InputError, Withheld
from skeptic.targets.http import wire
from skeptic.targets.http.connections import Connections, Reply, Trouble, is_loopback
from skeptic.targets.http.target import parse_base
from skeptic.targets.notion_requests import (
    COLUMN_INPUTS,
    CREATE_DATABASE,
    CREATE_ROW,
    LIST_ROWS,
    ROUTES,
    Route,
    read_reply,
)
from skeptic.targets.target import TIMED_OUT

VERSION = "2025-09-03"
_HOME = "https://api.notion.com"
_DEADLINE = 70.0  # Notion itself gives up after a minute
_ID = re.compile(r"[0-9a-f]{8}(-?)[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{4}\1[0-9a-f]{12}", re.IGNORECASE)
# The client's own logger prints each refusal, and a probe asks for many.
_SILENT = logging.Logger(__name__)
_SILENT.disabled = True


class _Recorder(httpx.AsyncBaseTransport):
    """Beneath the client, which would turn a refusal into an exception and drop the headers of a success."""

    def __init__(self, connections: Connections) -> None:
        self.connections, self.reply = connections, Reply()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        request.headers["accept-encoding"] = "gzip"
        await self.connections.fetch(request, self.reply)
        return httpx.Response(self.reply.status or 0, json={})


class NotionTarget:
    def __init__(self, url: str, headers: Mapping[str, str], params: Mapping[str, Json]) -> None:
        base = parse_base(url)
        self._root = f"{base.scheme}://{base.netloc.decode()}{base.path.rstrip('/').removesuffix('/v1')}"
        self.name = f"{self._root}/v1"
        self.local = is_loopback(self.name)
        self._token = _token(headers, from_environment=self.local or self._root == _HOME)
        self._parent = str(params.get("parent_page", ""))
        if self._parent and not _ID.fullmatch(self._parent):
            raise InputError("parent_page is not the id of a page. Give the 32 hex digits that end the page's link.")
        self._own: set[str] = set()  # the data sources and pages made since this target was opened
        self._connections = Connections(base)

    def secrets(self) -> list[str]:
        return [self._token]

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def send(self, call: Call) -> Exchange:
        self._confine(call)
        method, _, template = call.operation.partition(" ")
        route = ROUTES.get(call.operation) or Route(method, template.lstrip("/"))
        # A call that is reworded must not pass for a request that could be sent as it stands.
        url = ("notion:" if call.operation in ROUTES else self.name) + wire.fill_path(template, call.path)
        query = {name: wire.scalar(value) for name, value in call.query.items() if value is not ABSENT}
        url += f"?{urlencode(query)}" if query else ""
        recorder, error, started = _Recorder(self._connections), None, time.time()
        try:
            async with asyncio.timeout(_DEADLINE):
                await self._request(route, call, query, recorder)
        except Trouble as trouble:
            error = str(trouble)
        except TimeoutError:
            error = f"{TIMED_OUT}: no whole answer came within {_DEADLINE:g} s"
        status, headers, body = recorder.reply.status, recorder.reply.headers, recorder.reply.body
        if status == httpx.codes.OK and isinstance(body, dict):
            body = read_reply(route, body)
            if call.operation == CREATE_DATABASE and isinstance(sources := body.get("data_sources"), list):
                self._own.update(str(dotted.get(each, "id")) for each in sources)
            elif call.operation == CREATE_ROW:
                self._own.add(str(body.get("id")))
        if method == "DELETE" and status == httpx.codes.BAD_REQUEST and re.search("archived|trash", _message(body)):
            status = int(httpx.codes.GONE)  # what is in the trash, or under something that is, cannot be edited
        return Exchange(0, call, method, url, started, time.time(), status, headers, body, error)

    def _confine(self, call: Call) -> None:
        """The gate already keeps Skeptic to its own rows. This keeps them under the one page, whatever --param says."""
        if call.operation == CREATE_DATABASE and call.path.get("parent_page") != self._parent:
            raise Withheld("a database is made only under the page that --param parent_page names")
        uses_columns = call.operation == LIST_ROWS and COLUMN_INPUTS & call.query.keys()
        if (call.operation == CREATE_ROW or uses_columns) and call.path.get("source_id") not in self._own:
            raise Withheld("it needs a database that Skeptic created; --allow-writes would test it")
        if call.operation.startswith("POST /rows/") and call.path.get("row_id") not in self._own:
            raise Withheld("blocks are appended only to a page that Skeptic created")
        if call.link is not None or dotted.get(call.body, "parent") is not ABSENT:
            raise Withheld("Notion is sent no link to follow, and no page to move")

    async def _request(self, route: Route, call: Call, query: dict[str, str], recorder: _Recorder) -> None:
        body = None
        if route.method in ("POST", "PATCH"):
            given, query = (call.query, {}) if call.operation.startswith("GET") else (call.body or {}, query)
            if not isinstance(given, dict):
                raise Withheld("Notion is sent only objects as bodies")
            members = {name: value for name, value in given.items() if value is not ABSENT}
            body = route.body(members | {name: call.path[name] for name in route.takes})
        client = AsyncClient(
            client=httpx.AsyncClient(transport=recorder, trust_env=False),
            auth=self._token,
            base_url=self._root,
            notion_version=VERSION,
            retry=False,
            logger=_SILENT,
        )
        try:
            with contextlib.suppress(HTTPResponseError):
                await client.request(wire.fill_path(route.path, call.path)[1:], route.method, query or None, body)
        except InvalidPathParameterError:
            raise Withheld("notion-client sends no id with two dots in it") from None


def _message(body: Json) -> str:
    """Without the names of fields, so that a complaint about `body.in_trash` does not count."""
    return re.sub(r"\S*[._`]\w\S*", "", str(dotted.get(body, "message")))


def _token(headers: Mapping[str, str], *, from_environment: bool) -> str:
    given = {name.lower(): value for name, value in headers.items()}
    if given.pop("notion-version", VERSION) != VERSION or given.keys() - {"authorization"}:
        raise InputError(f"The Notion adapter speaks version {VERSION}, and takes no header but Authorization.")
    stored = os.environ.get("NOTION_TOKEN", "") if from_environment else ""
    token = re.sub(r"(?i)^bearer\s+", "", given.get("authorization", stored).strip())
    if not re.fullmatch(r"[!-~]+", token):
        where = "Set NOTION_TOKEN, or pass" if from_environment else "NOTION_TOKEN is sent to no other host, so pass"
        raise InputError(f"Notion needs a token. {where} -H 'Authorization: Bearer TOKEN'.")
    return token


ADAPTER = Adapter(
    description=Path(__file__).with_name("notion.yaml"),
    connect=NotionTarget,
    settings={
        "bursts": False,  # one limit is shared by the whole workspace
        # With two kinds of row beneath it a database counts as costly, so few are made.
        "resources": {"sources": {"parents": ["databases"]}, "databases": {"key": ["id"]}},
    },
)
