"""An MCP server as a target, over stdio or streamable HTTP."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import os
import time
from collections import Counter
from collections.abc import AsyncGenerator, Mapping
from typing import TYPE_CHECKING, Any

import httpx
import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from skeptic import __version__
from skeptic.contract.load.tools import TOOL, from_tools
from skeptic.contract.model.actions import chosen_by, tool_of
from skeptic.contract.model.from_tools import arguments
from skeptic.contract.model.pairs import VERBATIM
from skeptic.contract.operations import Contract
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError, SkepticError, TargetError
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.http.auth import Credentials
from skeptic.targets.http.connections import MAX_BYTES, is_loopback
from skeptic.targets.mcp import results as mcp_results
from skeptic.targets.mcp import secrets as mcp_secrets
from skeptic.targets.mcp.server import Server
from skeptic.targets.mcp.stdio import Process
from skeptic.targets.target import TIMED_OUT, UNUSABLE

if TYPE_CHECKING:
    from skeptic.contract.settings.file import Auth

_MOST_PAGES = 200
_HANGS = 2  # after this many, a tool is not called again


class _Signer(httpx2.Auth):
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        oauth = self._credentials.oauth
        if self._credentials.query:
            request.url = request.url.copy_merge_params(self._credentials.query)
        if oauth:
            request.headers["authorization"] = await oauth.header()
        response = yield request
        if oauth and response.status_code == 401:
            # The token was withdrawn early. A refused call did nothing, so it is safe to repeat.
            request.headers["authorization"] = await oauth.header(refused=request.headers["authorization"])
            yield request


class McpTarget:
    """Calls go one at a time: many servers keep their state in one file, and overlapping writes would lose data."""

    def __init__(
        self,
        server: Server,
        contract: Contract | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        auth: Auth | None = None,
        deadline: float = 30.0,
    ) -> None:
        if headers and not server.url:
            raise InputError("A server that is started as a command takes no headers. Give it variables instead.")
        self.name, self.local = server.name, server.url is None or is_loopback(server.url)
        self._server, self._deadline = server, deadline
        self._operations = contract.operations if contract else {}
        self._credentials = _credentials(server, headers or {}, auth) if server.url else None
        self._process, self._secrets = Process(server), server.secrets()
        self._guesses = mcp_secrets.guesses(server.words)
        if contract:
            self.drop_guesses(within=json.dumps(contract.document))
        self._turn, self._connecting = asyncio.Lock(), asyncio.Lock()
        self.client_options: dict[str, Any] = {}  # for the SDK's client, such as a handler of notifications
        self._holder: asyncio.Task[None] | None = None
        self._client: Client | None = None
        self._failure: str | None = None
        self._hangs: Counter[str] = Counter()
        self._last_call = ""
        self._http: tuple[int, dict[str, str]] = (200, {})  # of the latest POST, which the SDK does not pass on
        logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it logs tracebacks, with the server's words in them

    def secrets(self) -> list[str]:
        return [*self._secrets, *(self._credentials.secrets if self._credentials else ())]

    def drop_guesses(self, within: str | None = None) -> None:
        """No longer mask the plain words that were only suspected: all, or those in a text that is no secret."""
        dropped = {each for each in self._guesses if within is None or each in within}
        self._secrets = [each for each in self._secrets if each not in dropped]

    async def aclose(self) -> None:
        holder, self._holder, self._client = self._holder, None, None
        if holder:
            holder.cancel()
            await asyncio.wait([holder])

    async def describe(self) -> Contract:
        """Raises TargetError if the server does not come up and list its tools."""
        client, tools = await self.connected(), await self.list_tools()
        self.drop_guesses(within=json.dumps(tools))
        info = on_wire(client.server_info) if client.server_info else {}
        document = {"serverInfo": info, "instructions": client.instructions or "", "tools": tools}
        if directories := [os.path.abspath(each) for each in self._named_directories()]:
            document["directories"] = directories
        contract = from_tools(json.loads(self._masked(json.dumps(document))))
        if self._process.noise:
            contract.warnings.append(f"The server is usable, but {self._noise()}.")
        self._operations = contract.operations
        return contract

    async def list_tools(self) -> list[dict[str, Json]]:
        """As they are on the wire."""
        client = await self.connected()
        try:
            async with asyncio.timeout(self._deadline):
                return await _every_tool(client) if client.server_capabilities.tools else []
        except (MCPError, ValueError, TimeoutError) as error:
            raise await self._fail("did not list its tools", error) from None

    async def send(self, call: Call) -> Exchange:
        """Raises TargetError once the server has died or hangs: what it held in memory is gone with it."""
        sent = arguments(self._operations[tool_of(call.operation)], call.path, call.query, call.body)
        return (await self.call_tool(call, sent | chosen_by(call.operation)))[0]

    async def call_tool(
        self, call: Call, sent: dict[str, Json], **options: Any
    ) -> tuple[Exchange, dict[str, Json] | None]:
        """The exchange, and the result as it was on the wire. The options are those of the SDK's `call_tool`."""
        json.dumps(sent, ensure_ascii=False, allow_nan=False).encode()  # a ValueError here would end the connection
        async with self._turn:
            client = await self.connected()
            result, status, body, error = None, None, ABSENT, None
            started, self._http = time.time(), (200, {})
            try:
                if self._hangs[call.operation] >= _HANGS:
                    raise ValueError(f"the tool hung {_HANGS} times, and is no longer called")
                self._last_call = tool_of(call.operation)
                async with asyncio.timeout(self._deadline):
                    result = on_wire(await client.call_tool(tool_of(call.operation), sent, **options))
                status, body = mcp_results.of_result(result)
                if status == 200 and call.headers == VERBATIM:
                    body = mcp_results.as_written(result, body)
            except TimeoutError:
                self._hangs[call.operation] += 1
                await self._require_life(client)
                error = f"{TIMED_OUT}: nothing came within {self._deadline:g} s"
            except (ConnectionClosedError, SessionNotFoundError) as lost:
                if not self._server.url:
                    raise await self._fail("stopped", lost) from None
                await self.aclose()  # the next call connects again
                error = "the connection was lost"
            except MCPError as refusal:
                status, body = mcp_results.of_error(refusal.code, refusal.message)
                status = self._http[0] if self._http[0] > 400 and self._http[0] != 404 else status
            except (ValueError, RuntimeError) as odd:
                error = f"{UNUSABLE}: {self._quoted(str(odd))}"
            url = f"mcp:{call.operation}"
            return Exchange(0, call, TOOL, url, started, time.time(), status, self._http[1], body, error), result

    async def _require_life(self, client: Client) -> None:
        try:
            async with asyncio.timeout(self._deadline / 6):
                await client.list_tools()
        except (MCPError, ValueError, TimeoutError) as error:
            raise await self._fail("hangs", error) from None

    async def connected(self) -> Client:
        async with self._connecting:
            return await self._connect()

    async def _connect(self) -> Client:
        if self._failure:
            raise TargetError(self._failure)
        if self._client and self._holder and not self._holder.done():
            return self._client
        ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        await self.aclose()
        self._holder = asyncio.create_task(self._hold(ready))
        try:
            async with asyncio.timeout(self._deadline):
                self._client = await ready
        except SkepticError:
            raise
        except Exception as error:
            raise await self._fail("did not start" if not self._server.url else "cannot be reached", error) from None
        return self._client

    async def _hold(self, ready: asyncio.Future[Client]) -> None:
        """The SDK's client must be entered and left by one task."""
        try:
            async with contextlib.AsyncExitStack() as stack:
                transport: Any = self._process.transport()
                if self._server.url:
                    http = await stack.enter_async_context(self._http_client())
                    transport = streamable_http_client(self._server.url, http_client=http, max_sse_event_size=MAX_BYTES)
                info = types.Implementation(name="skeptic", version=__version__)
                client = Client(
                    transport, client_info=info, validate_tool_results=False, cache=None, **self.client_options
                )
                ready.set_result(await stack.enter_async_context(client))
                await asyncio.Future()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if not ready.done():
                ready.set_exception(error)

    def _http_client(self) -> httpx2.AsyncClient:
        credentials = self._credentials
        assert credentials

        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                kept = {k: v for k, v in response.headers.items() if k == "retry-after" or "ratelimit" in k}
                self._http = response.status_code, kept

        return httpx2.AsyncClient(
            headers=credentials.headers,
            timeout=httpx2.Timeout(None, connect=10),
            trust_env=not self.local,
            auth=_Signer(credentials),
            event_hooks={"response": [note]},
        )

    async def _fail(self, what: str, error: Exception) -> TargetError:
        process, status = self._process, self._http[0]
        cause = process.ending or (
            f"no answer came within {self._deadline:g} s"
            if isinstance(error, TimeoutError)
            else f"it answered HTTP {status}"
            if status >= 300
            else self._quoted(str(error) or type(error).__name__)
        )
        process.ending = cause
        await self.aclose()
        lines = [f"{self.name} {what}: {cause}."]
        if process.noise:
            lines.append(f"Also, {self._noise()}.")
        if last := process.errors.decode("utf-8", "replace").strip():
            lines.append(f"Its standard error ends with {self._quoted(last, tail=True)}.")
        if status in (401, 403):
            lines.append("Pass valid credentials with -H.")
        elif self._server.url:
            lines.append("Check the address, and that a streamable HTTP server is running there.")
        elif self._last_call:
            lines.append(
                f"The last call was to {self._quoted(self._last_call)}. Run again to resume, with --exclude if that "
                "tool is at fault; `skeptic cleanup` removes any rows that were left."
            )
        else:
            lines.append("Run the command by itself to see that it starts and speaks MCP on standard output.")
        self._failure = " ".join(lines)
        return TargetError(self._failure)

    def _noise(self) -> str:
        shown = self._quoted(self._process.noise or "")
        return (
            f"it prints text such as {shown} on standard output, where only messages belong; logs go to standard error"
        )

    def _quoted(self, text: str, *, tail: bool = False) -> str:
        if url := self._server.url:
            text = text.replace(url, "its address")
        text = " ".join(self._masked(text).split())
        return json.dumps(text[-300:] if tail else text[:200])

    def _masked(self, text: str) -> str:
        for secret in sorted(self.secrets(), key=len, reverse=True):
            text = text.replace(secret, "[hidden]") if len(secret) >= 6 else text
        return text

    def _named_directories(self) -> list[str]:
        """Those on its command line, which are likely values for an argument that wants a path."""
        named = (word.rpartition("=")[2] if word[:1] == "-" else word for word in self._server.words[1:])
        places = (os.path.join(self._server.cwd or "", word) for word in named if word)
        return [place for place in places if os.path.isdir(place)]


async def _every_tool(client: Client) -> list[dict[str, Json]]:
    """Only the lack of a cursor ends the list. Some servers do mean the end by an empty one, and then start again."""
    tools: list[dict[str, Json]] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if cursor != "" or isinstance(error, ConnectionClosedError):
                raise
            return tools
        is_nothing_new = {each.name for each in page.tools} <= {each["name"] for each in tools}
        if cursor == "" and is_nothing_new and (page.tools or not page.next_cursor):
            return tools
        tools += map(on_wire, page.tools)
        if (cursor := page.next_cursor) is None:
            return tools
    raise ValueError(f"the list goes on past {_MOST_PAGES} pages")


def _credentials(server: Server, headers: Mapping[str, str], auth: Auth | None) -> Credentials:
    try:
        url = httpx.URL(server.url or "")
        resource = f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode().partition('?')[0]}"
        return Credentials(url, {**server.headers, **headers}, auth, resource.removesuffix("/" * (url.path == "/")))
    except (httpx.InvalidURL, ValueError):
        raise InputError("The MCP server's URL is not valid. Give one such as http://localhost:8000/mcp.") from None


def on_wire(model: Any) -> dict[str, Json]:
    return dict(model.model_dump(by_alias=True, exclude_unset=True, mode="json"))
