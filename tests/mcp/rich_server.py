"""A server that uses all of the protocol: `python rich_server.py [legacy]`."""

import asyncio
import json
import sys

from mcp import MCPError, stdio_server, types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.message import SessionMessage
from mcp.shared.subscriptions import ResourceUpdated, ToolsListChanged, event_to_notification

IS_LEGACY = "legacy" in sys.argv
META = {"_meta": {"example.test/kept": [1]}}
ICONS = [{"src": "data:image/png;base64,AAAA"}]
SHEET = {
    "name": "sheet.read",
    "title": "Read the sheet",
    "description": "Reads the sheet.\n\n" + "- Empty cells are left out.\n" * 20,
    "inputSchema": {
        "type": "object",
        "title": "Arguments",
        "properties": {"as": {"description": "A long story. " * 30, "enum": ["https://a.test/b c d e f"], "x-ui": 1}},
        "additionalProperties": False,
    },
    "outputSchema": {"type": "object", "properties": {"cells": {"type": "integer"}}, "required": ["cells"]},
    "annotations": {"title": "Sheet", "readOnlyHint": True, "openWorldHint": False, "idempotentHint": True},
    "icons": ICONS,
    **META,
}
LATER = {"name": "list_charts", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
BLOCKS = [
    {"type": "text", "text": "One cell", "annotations": {"audience": ["user"]}},
    {"type": "image", "data": "AAAA", "mimeType": "image/png"},
    {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"},
    {"type": "resource_link", "uri": "sheet://one", "name": "one"},
    {"type": "resource", "resource": {"uri": "sheet://one", "blob": "AAAA"}},
]
ANSWERS = {
    "on_list_resources": (types.ListResourcesResult, {"resources": [{"uri": "sheet://one", "name": "one", **META}]}),
    "on_list_resource_templates": (
        types.ListResourceTemplatesResult,
        {"resourceTemplates": [{"uriTemplate": "sheet://{name}", "name": "any"}], "nextCursor": "more"},
    ),
    "on_list_prompts": (types.ListPromptsResult, {"prompts": [{"name": "sum", "arguments": [{"name": "of"}]}]}),
    "on_get_prompt": (types.GetPromptResult, {"messages": [{"role": "user", "content": BLOCKS[1]}]}),
    "on_completion": (types.CompleteResult, {"completion": {"values": ["one"], "hasMore": False}}),
    "on_subscribe_resource": (types.EmptyResult, {}),
}
TOOLS, BUS = [SHEET], InMemorySubscriptionBus()


def answering(result, members):
    async def answer(_context, _params):
        return result.model_validate(members)

    return answer


async def list_tools(_context, _params):
    return types.ListToolsResult.model_validate({"tools": TOOLS})


async def call_tool(context, params):
    if params.name == LATER["name"]:
        return types.CallToolResult(content=[types.TextContent(text=json.dumps(params.meta.get("trace")))])
    await context.session.report_progress(1, 2, "Halfway")
    TOOLS[1:] = [LATER]
    for event in (ToolsListChanged(), ResourceUpdated(uri="sheet://one")):
        await (context.session.send_notification(event_to_notification(event, {})) if IS_LEGACY else BUS.publish(event))
    return types.CallToolResult.model_validate({"content": BLOCKS, "structuredContent": {"cells": 1}, **META})


async def read_resource(_context, params):
    if params.uri != "sheet://one":
        raise MCPError(-32602, "No such sheet", {"uri": params.uri})
    return types.ReadResourceResult.model_validate({"contents": [{"uri": params.uri, "text": "1"}]})


def build():
    handlers = {name: answering(*answer) for name, answer in ANSWERS.items()}
    handlers |= {"on_list_tools": list_tools, "on_call_tool": call_tool, "on_read_resource": read_resource}
    about = {"version": "3", "title": "Sheets", "instructions": "Rows count from one."}
    return Server("sheets", **about, **handlers, on_subscriptions_listen=ListenHandler(BUS))


async def main():
    server = build()
    async with stdio_server() as (incoming, outgoing):
        if IS_LEGACY:  # it does not know the first request of the newer generation
            asked = (await incoming.receive()).message
            error = types.JSONRPCError(jsonrpc="2.0", id=asked.id, error=types.ErrorData(code=-32601, message="No"))
            await outgoing.send(SessionMessage(error))
        await server.run(
            incoming, outgoing, server.create_initialization_options(NotificationOptions(True, True, True))
        )


if __name__ == "__main__":
    asyncio.run(main())
