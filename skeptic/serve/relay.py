"""All that an MCP server offers beside its tools, passed on as it is."""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from mcp import Client, MCPError, types
from mcp.client.subscriptions import SubscriptionLost
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import ServerEvent, event_from_wire, event_to_notification
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from skeptic.core.errors import SkepticError
from skeptic.publish.tools import whole
from skeptic.serve.results import masked
from skeptic.targets.mcp.target import McpTarget, on_wire

# By capability: the request, its parameters and its result.
_REQUESTS: dict[str, list[tuple[Any, Any, Any]]] = {
    "resources": [
        (types.ListResourcesRequest, types.PaginatedRequestParams, types.ListResourcesResult),
        (types.ListResourceTemplatesRequest, types.PaginatedRequestParams, types.ListResourceTemplatesResult),
        (types.ReadResourceRequest, types.ReadResourceRequestParams, types.ReadResourceResult),
    ],
    "prompts": [
        (types.ListPromptsRequest, types.PaginatedRequestParams, types.ListPromptsResult),
        (types.GetPromptRequest, types.GetPromptRequestParams, types.GetPromptResult),
    ],
    "completions": [(types.CompleteRequest, types.CompleteRequestParams, types.CompleteResult)],
}


class Relay:
    """The client and the server may each speak either generation of the protocol."""

    _client: Client

    def __init__(self, target: McpTarget) -> None:
        self.target = target
        self.changes = NotificationOptions()
        self._bus = InMemorySubscriptionBus()
        self._session: Any = None  # of a client of the older generation, which is told of changes unasked
        self._listeners: dict[str | None, asyncio.Task[None]] = {}  # by resource; None for the lists
        target.drop_guesses()  # nothing is stored, and masking them would spoil what is served
        target.client_options = {"message_handler": self._heard}

    async def open(self) -> None:
        self._client = await self.target.connected()
        can = self._client.server_capabilities
        lists = (can.prompts, can.resources, can.tools)
        self.changes = NotificationOptions(*(bool(each and each.list_changed) for each in lists))
        if self._is_modern and any(vars(self.changes).values()):
            await self._listen(None, tools_list_changed=True, prompts_list_changed=True, resources_list_changed=True)

    async def aclose(self) -> None:
        for task in self._listeners.values():
            task.cancel()
        await asyncio.gather(*self._listeners.values(), return_exceptions=True)

    def server(self, note: str, **handlers: Any) -> Server[Any]:
        """One with the name and the capabilities of the original, and with the note after its instructions."""
        can, info = self._client.server_capabilities, self._client.server_info
        identity = {name: value for name, value in info or () if name in types.Implementation.model_fields}
        instructions = "\n\n".join(filter(None, [whole(masked(self._client.instructions or "", self.target)), note]))
        server: Server[Any] = Server(**{"name": "skeptic", **identity}, instructions=instructions, **handlers)
        served = [each for name, requests in _REQUESTS.items() if getattr(can, name) is not None for each in requests]
        if can.logging is not None and not self._is_modern:
            served.append((types.SetLevelRequest, types.SetLevelRequestParams, types.EmptyResult))
        for request, params, result in served:
            method = request.model_fields["method"].default
            server.add_request_handler(method, params, partial(self._pass_on, request, result))
        if can.resources and can.resources.subscribe:
            server.add_request_handler("resources/subscribe", types.SubscribeRequestParams, self._subscribe)
            server.add_request_handler("resources/unsubscribe", types.UnsubscribeRequestParams, self._unsubscribe)
        if (can.resources and can.resources.subscribe) or any(vars(self.changes).values()):
            server.add_request_handler("subscriptions/listen", types.SubscriptionsListenRequestParams, self._stream)
        server.middleware.append(self._note_session)
        return server

    def options(self, context: Any) -> dict[str, Any]:
        """What a request carries on: its `_meta`, less what belongs to one hop, and a way back for progress."""
        given = dict(context.meta or {})
        reached = -math.inf

        async def progress(done: float, total: float | None, message: str | None) -> None:
            nonlocal reached
            if done > reached:  # it may only grow, and a guard may make several calls
                reached = done
                await context.session.report_progress(done, total, masked(message, self.target))

        given.pop("progress_token", None)
        meta = {name: value for name, value in given.items() if not name.startswith("io.modelcontextprotocol/")}
        return {"meta": meta or None, "progress_callback": progress}

    @property
    def _is_modern(self) -> bool:
        return self._client.protocol_version in MODERN_PROTOCOL_VERSIONS

    async def _note_session(self, ctx: Any, call_next: Callable[[Any], Awaitable[Any]]) -> Any:
        if ctx.method == "notifications/initialized":
            self._session = ctx.session
        return await call_next(ctx)

    async def _pass_on(self, request: Any, result: Any, context: Any, params: Any) -> Any:
        options = self.options(context)
        sent = request(params=params and params.model_copy(update={"meta": options["meta"]}))
        try:
            session = (await self.target.connected()).session
            answer = await session.send_request(sent, result, progress_callback=options["progress_callback"])
        except MCPError as error:
            raise MCPError(error.code, *masked([error.message, error.data], self.target)) from None
        except SkepticError as error:
            raise MCPError(types.INTERNAL_ERROR, masked(str(error), self.target)) from None
        return result.model_validate(masked(on_wire(answer), self.target))

    async def _subscribe(self, context: Any, params: Any) -> types.EmptyResult:
        if self._is_modern:
            await self._listen(params.uri, resource_subscriptions=[params.uri])
        else:
            await self._pass_on(types.SubscribeRequest, types.EmptyResult, context, params)
        return types.EmptyResult()

    async def _unsubscribe(self, context: Any, params: Any) -> types.EmptyResult:
        if not self._is_modern:
            await self._pass_on(types.UnsubscribeRequest, types.EmptyResult, context, params)
        elif listener := self._listeners.pop(params.uri, None):
            listener.cancel()
        return types.EmptyResult()

    async def _stream(self, context: Any, params: Any) -> Any:
        for uri in params.notifications.resource_subscriptions or ():
            await self._subscribe(context, types.SubscribeRequestParams(uri=uri))
        return await ListenHandler(self._bus)(context, params)

    async def _listen(self, key: str | None, **wanted: Any) -> None:
        """Returns once the server has agreed or refused."""
        ready = asyncio.Event()

        async def listen() -> None:
            try:
                with contextlib.suppress(MCPError, SubscriptionLost):
                    async with (await self.target.connected()).listen(**wanted) as events:
                        ready.set()
                        async for event in events:
                            await self._tell(event)
            finally:
                ready.set()

        if key not in self._listeners or self._listeners[key].done():
            self._listeners[key] = asyncio.create_task(listen())
            await ready.wait()

    async def _heard(self, message: Any) -> None:
        if isinstance(message, Exception) or not hasattr(self, "_client") or self._is_modern:
            return
        if event := event_from_wire(message.method, on_wire(message).get("params")):
            await self._tell(event)
        elif isinstance(message, types.LoggingMessageNotification) and self._session:
            await self._session.send_notification(message.model_validate(masked(on_wire(message), self.target)))

    async def _tell(self, event: ServerEvent) -> None:
        await self._bus.publish(event)
        if self._session:
            await self._session.send_notification(event_to_notification(event, {}))
