"""A loopback proxy that applies the guards. It calls the target's origin and no other."""

from __future__ import annotations

import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import anyio
import httpx

from skeptic.core import dotted
from skeptic.core.errors import InputError, TargetError
from skeptic.guards import GuardedTransport, GuardRefused, OutcomeUnknown
from skeptic.guards.call import Call
from skeptic.guards.digits import dumps
from skeptic.guards.messages import HEADER, Flow, Request, Send
from skeptic.guards.wire import Router
from skeptic.publish.scope import included
from skeptic.serve.offer import Terms
from skeptic.serve.recording import Recorder
from skeptic.targets.http.auth import Credentials
from skeptic.targets.http.connections import tls
from skeptic.targets.http.target import parse_base

if TYPE_CHECKING:
    from skeptic.contract.settings.file import Auth

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Respond = Callable[[Message], Awaitable[None]]

_HOP = {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer", "upgrade", "expect"}
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_OVERRIDES = ("x-http-method", "x-http-method-override", "x-method-override")
_TIMEOUT = {"timeout": httpx.Timeout(None, connect=30).as_dict()}  # the caller decides how long to wait


class _Upstream(httpx.AsyncBaseTransport):
    """Adds the credentials beneath the guards, so that no link or message of theirs can hold one."""

    def __init__(self, credentials: Credentials, secure: bool) -> None:
        self._credentials = credentials
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=32)
        self._inner = httpx.AsyncHTTPTransport(verify=tls(secure), limits=limits)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        headers = httpx.Headers(request.headers)
        headers.update(self._credentials.headers)
        if self._credentials.oauth:
            headers["authorization"] = await self._credentials.oauth.header()
        url = request.url.copy_merge_params(self._credentials.query) if self._credentials.query else request.url
        signed = httpx.Request(request.method, url, headers=headers, stream=request.stream, extensions=_TIMEOUT)
        return await self._inner.handle_async_request(signed)

    async def aclose(self) -> None:
        await self._inner.aclose()


class Proxy:
    """An ASGI application."""

    def __init__(
        self, offer: Terms, url: str, headers: Mapping[str, str], auth: Auth | None = None, record: Path | None = None
    ) -> None:
        base = parse_base(url)
        self._offer = offer
        self._origin = f"{base.scheme}://{base.netloc.decode()}"
        self._base = base.raw_path.partition(b"?")[0].decode().rstrip("/")
        guards = replace(offer, hook=self._around).guards()
        self._included = {route.key for route in included(guards.file.routes, offer.include)}
        self._router = Router(guards, self._origin + self._base)
        credentials = Credentials(base, headers, auth)
        upstream: httpx.AsyncBaseTransport = _Upstream(credentials, base.scheme == "https")
        if offer.watch:
            offer.watch.secrets = lambda: credentials.secrets
        if record:
            upstream = Recorder(upstream, record, credentials.secrets)
        self._transport = GuardedTransport(guards, upstream, base_url=self._origin + self._base)
        self._here = ""

    def _around(self, call: Call, request: Request, send: Send) -> Flow:
        """Points a listing's next link at the proxy, or the caller would leave the guards on its second page."""
        hook, listing = self._offer.hook or self._offer.watch, call.route.listing
        reply = yield from (hook(call, request, send) if hook else send(request))
        link = dotted.get(reply.body, listing.next) if listing and listing.next else None
        if listing and listing.next and isinstance(link, str) and link.startswith(f"{self._origin}/"):
            return replace(reply, body=dotted.put(reply.body, listing.next, self._here + link[len(self._origin) :]))
        return reply

    async def __call__(self, scope: Message, receive: Receive, respond: Respond) -> None:
        if scope["type"] != "http":
            return
        self._here = "http://{}:{}".format(*scope["server"])
        headers, method = httpx.Headers(scope["headers"]), scope["method"]
        path = scope["raw_path"].decode("latin-1")
        if not f"{path}/".startswith(f"{self._base}/"):  # callers may give the base path, or leave it to the proxy
            path = self._base + path if path.startswith("/") else path
        if problem := self._objection(method, path, headers):
            await _answer(respond, 403, "forbidden", problem)
            return
        sent = anyio.Event()

        async def body() -> AsyncIterator[bytes]:
            while not sent.is_set():
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise httpx.WriteError("the caller hung up")
                if not message.get("more_body"):
                    sent.set()
                yield message.get("body", b"")

        query = scope["query_string"].decode("latin-1")
        has_body = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"
        try:
            request = httpx.Request(
                method,
                f"{self._origin}{path}?{query}" if query else self._origin + path,
                headers=[(name, value) for name, value in headers.raw if name.decode().lower() not in {*_HOP, "host"}],
                content=body() if has_body else None,
            )
            response = await self._transport.handle_async_request(request)
        except GuardRefused as error:
            await _answer(respond, 422, "guard_refused", str(error), guard=error.guard, reply=error.body)
        except OutcomeUnknown as error:
            # 424 is in no client's list of statuses to retry, unlike 409 and every 5xx.
            await _answer(respond, 424, "outcome_unknown", str(error), guard=error.guard, reply=error.body)
        except httpx.InvalidURL:
            await _answer(respond, 400, "bad_request", "The path or query is not valid in a URL.")
        except (httpx.HTTPError, TargetError) as error:
            await _answer(respond, 502, "unreachable", f"{self._origin} gave no answer ({type(error).__name__}).")
        else:
            await self._relay(response, receive, respond)

    def _objection(self, method: str, path: str, headers: httpx.Headers) -> str | None:
        # A web page can reach loopback, directly or by pointing its own name at it, and would get our credentials.
        if not _LOOPBACK.fullmatch(headers.get("host", "")):
            return "This proxy answers only to 127.0.0.1 and localhost."
        origin = headers.get("origin", f"http://{headers['host']}")
        if origin != f"http://{headers['host']}" or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return "This proxy does not answer web pages."
        if not path.startswith("/") or "#" in path or {".", ".."} & set(re.split(r"[/\\]", unquote(path))):
            return "Give a plain path, with this proxy as the base URL. It calls one target and no other."
        found = self._router.find(method, self._origin + path)
        if self._offer.include and (found is None or found[0].key not in self._included):
            return "This operation is outside the proxy's --include."
        reads = found[0].reads if found else method in ("GET", "HEAD", "OPTIONS")
        if not self._offer.allow_writes and (not reads or any(name in headers for name in _OVERRIDES)):
            return "This call may change data. Start `skeptic serve` with --allow-writes to let it through."
        if self._offer.watch and ((found is None and not reads) or any(name in headers for name in _OVERRIDES)):
            return "The auditor cannot tell which documented operation this is, so cannot permit it."
        return None

    async def _relay(self, response: httpx.Response, receive: Receive, respond: Respond) -> None:
        headers = []
        for name, value in response.headers.raw:
            if name.lower() in (b"link", b"location", b"content-location"):
                value = re.sub(b"(^|<)%s/" % re.escape(self._origin.encode()), rb"\1%s/" % self._here.encode(), value)
            if name.decode().lower() not in {*_HOP, "transfer-encoding"}:
                headers.append((name, value))
        try:
            await respond({"type": "http.response.start", "status": response.status_code, "headers": headers})
            async with anyio.create_task_group() as tasks:

                async def until_the_caller_leaves() -> None:
                    while (await receive())["type"] != "http.disconnect":
                        pass
                    tasks.cancel_scope.cancel()

                tasks.start_soon(until_the_caller_leaves)
                # If the target breaks off, the reply is left unfinished, and the caller's connection breaks too.
                with suppress(httpx.HTTPError):
                    async for chunk in response.aiter_raw():
                        await respond({"type": "http.response.body", "body": chunk, "more_body": True})
                    await respond({"type": "http.response.body"})
                tasks.cancel_scope.cancel()
        finally:
            await response.aclose()

    async def aclose(self) -> None:
        await self._transport.aclose()


async def _answer(respond: Respond, status: int, code: str, message: str, **more: Any) -> None:
    error = {"code": code, "message": message} | {name: value for name, value in more.items() if value is not None}
    content = dumps({"error": error}).encode()
    headers = {"content-type": "application/json", "content-length": str(len(content))}
    if "guard" in more:
        headers[HEADER.lower()] = f"{more['guard']} {code}".strip()
    raw = [(name.encode(), value.encode("ascii", "replace")) for name, value in headers.items()]
    await respond({"type": "http.response.start", "status": status, "headers": raw})
    await respond({"type": "http.response.body", "body": content})


async def serve_http(
    offer: Terms,
    url: str,
    port: int,
    *,
    headers: Mapping[str, str],
    auth: Auth | None = None,
    ready: Callable[[str], object] = print,
    record: Path | None = None,
) -> None:
    """Serves until it is interrupted. Port 0 takes any that is free; `ready` is given the proxy's URL."""
    import uvicorn

    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=512)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Give --http another port, or 0 for any.") from None
    try:
        proxy = Proxy(offer, url, headers, auth, record)  # only now, so that a port in use leaves no file behind
    except InputError:
        listener.close()
        raise
    config = uvicorn.Config(
        proxy,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        date_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ready(f"http://127.0.0.1:{listener.getsockname()[1]}")
        try:
            await uvicorn.Server(config).serve([listener])
        finally:
            await proxy.aclose()
