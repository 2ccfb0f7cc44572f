"""`serve` in the place of a server, as the official client sees the two."""

import asyncio
import contextlib
import sys

import mcp
import pytest
from mcp import types

from skeptic.beliefs.report import Report
from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.settings.file import Settings
from skeptic.serve.offer import Offer
from skeptic.serve.relay import Relay
from skeptic.serve.results import with_body
from skeptic.serve.tools import GuardedTools, mcp_server
from skeptic.targets.mcp.server import Server
from skeptic.targets.mcp.target import McpTarget, on_wire
from tests.guards.findings import finding
from tests.mcp import rich_server as rich


def offer_of(tools, *findings):
    contract = from_tools({"tools": tools})
    return Offer(Report("sheets", 0, 0, contract, Docs(contract, Settings()).model, list(findings), [], {}))


async def everything(client):
    with pytest.raises(mcp.MCPError) as refusal:
        await client.read_resource("sheet://two")
    answers = [
        await client.list_tools(),
        await client.list_resources(),
        await client.list_resource_templates(),
        await client.read_resource("sheet://one"),
        await client.list_prompts(),
        await client.get_prompt("sum", {"of": "one"}),
        await client.complete(types.PromptReference(name="sum"), {"name": "of", "value": "o"}),
    ]
    return [each.model_dump(exclude={"meta"}) for each in answers], refusal.value.error, client.server_info


@pytest.mark.filterwarnings("ignore:resources/subscribe")
@pytest.mark.parametrize("generation", ["legacy", "modern"])
def test_nothing_is_lost_whichever_generation_each_side_speaks(generation):
    async def compare(server, mode):
        async with mcp.Client(rich.build(), mode=mode) as client:
            expected = await everything(client)
        async with mcp.Client(server, mode=mode) as client:
            assert await everything(client) == expected
            assert client.instructions.startswith("Rows count from one.\n\n[Skeptic] ")

    async def call(server, mode):
        told, steps = asyncio.Queue(), []

        async def progress(*step):
            steps.append(step)

        async with contextlib.AsyncExitStack() as stack:
            client = await stack.enter_async_context(mcp.Client(server, mode=mode, message_handler=told.put))
            if mode == "legacy":
                await client.subscribe_resource("sheet://one")
            else:
                wanted = {"tools_list_changed": True, "resource_subscriptions": ["sheet://one"]}
                await stack.enter_async_context(client.listen(**wanted))
            result = on_wire(await client.call_tool("sheet.read", {}, progress_callback=progress))
            assert (result["content"], result["structuredContent"]) == (rich.BLOCKS, {"cells": 1})
            assert rich.META["_meta"].items() <= result["_meta"].items()
            awaited = {"notifications/tools/list_changed", "notifications/resources/updated"}
            while awaited:
                awaited.discard((await told.get()).method)
            assert steps == [(1, 2, "Halfway")]
            assert (await client.call_tool("list_charts", {}, meta={"trace": 7})).content[0].text == "7"

    async def main():
        target = McpTarget(Server((sys.executable, rich.__file__, generation)))
        async with asyncio.timeout(120), contextlib.aclosing(target), contextlib.aclosing(Relay(target)) as relay:
            await relay.open()
            assert ((await target.connected()).protocol_version < "2026") == (generation == "legacy")
            server = mcp_server(offer_of([rich.SHEET]), target, relay)
            for work in (compare, call):
                for mode in ("auto", "legacy"):
                    await work(server, mode)

    asyncio.run(main())


def test_corrections_follow_the_servers_words_and_a_new_write_is_withheld():
    offer = offer_of([rich.SHEET], finding("value_truncated", "sheet.read", "as", 3))
    guarded = GuardedTools(offer, McpTarget(Server(("unused",))))
    guarded.follow([rich.SHEET, {"name": "clear_sheet", "inputSchema": {"type": "object"}}])
    (entry,) = guarded.entries()
    assert entry["description"].startswith(rich.SHEET["description"] + "\n\n[Skeptic] Tested")
    argument = entry["inputSchema"]["properties"]["as"]
    assert argument["maxLength"] == 3 and argument["description"].startswith("A long story. " * 30)
    assert guarded.withheld == {"clear_sheet"}


@pytest.mark.parametrize(
    ("before", "after"), [({"rows": [1]}, {"rows": [1, 2]}), ({"text": '{"rows":[1]}'}, {"text": '{"rows":[1,2]}'})]
)
def test_a_result_that_a_guard_changed_keeps_its_form(before, after):
    original = {"content": rich.BLOCKS, "structuredContent": before, **rich.META}
    content = [{"type": "text", "text": '{"rows":[1,2]}'}, *rich.BLOCKS[1:]]
    changed = with_body(original, {"rows": [1, 2]}, is_structured=True)
    assert changed == {"content": content, "structuredContent": after, **rich.META}
