"""Serve the lab as an MCP server: on standard input and output, or with --port over streamable HTTP on loopback."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import json
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lab.__main__ import exit_with_parent, listen
from lab.mcp_tools import Tools, told
from lab.plan import Plan

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server


def build_server(tools: Tools) -> Server[Any]:
    from mcp import MCPError, types
    from mcp.server.lowlevel import Server

    listed = types.ListToolsResult.model_validate({"tools": tools.listed()})

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return listed

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result, data = tools.call(params.name, params.arguments or {})
        except LookupError:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}") from None
        if data is not None:
            result["content"] = [{"type": "text", "text": json.dumps(data)}]
        if isinstance(data, dict):
            result["structuredContent"] = data
        return types.CallToolResult.model_validate(result)

    return Server(
        "lab", version="1.0.0", instructions=tools.instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


async def over_stdio(tools: Tools) -> None:
    from mcp import stdio_server

    server = build_server(tools)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def over_http(tools: Tools, port: int) -> None:
    import uvicorn

    from lab.web import view

    listener = listen(port)
    app = build_server(tools).streamable_http_app(json_response=True)
    app.add_route("/__audit", view(tools.audit))
    config = uvicorn.Config(app, access_log=False, log_level="warning", ws="none", timeout_keep_alive=600)
    config.load()
    print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"}), flush=True)
    uvicorn.Server(config).run(sockets=[listener])


@contextlib.contextmanager
def running_face(seed: int = 0, lies: Iterable[str] | None = None) -> Iterator[str]:
    """The URL of the face in a separate process. Its audit is at /__audit."""
    which = [] if lies is None else ["--lies", ",".join(lies)]
    command = [sys.executable, "-m", "lab.mcp_face", f"--seed={seed}", "--port=0", "--with-parent", *which]
    home = Path(__file__).resolve().parent.parent
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=home) as process:
        line = process.stdout.readline() if process.stdout else b""
        if not line:
            raise RuntimeError(f"the lab exited with status {process.wait()} before it was ready")
        yield json.loads(line)["url"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lab.mcp_face", description=__doc__)
    parser.add_argument("--port", type=int, help="0 picks a free one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--with-parent", action="store_true", help="with --port, exit when standard input closes")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--honest", action="store_const", dest="lies", const="", help="tell no lies")
    which.add_argument("--lies", metavar="A,B", help="tell these lies instead of the seed's")
    options = parser.parse_args()

    plan = Plan(options.seed)
    try:
        tools = Tools(plan, told(plan, None if options.lies is None else options.lies.replace(",", " ").split()))
    except LookupError as error:
        parser.error(str(error))
    with contextlib.suppress(KeyboardInterrupt):
        if options.port is None:
            asyncio.run(over_stdio(tools))
            return
        if options.with_parent:
            threading.Thread(target=exit_with_parent, daemon=True).start()
        try:
            over_http(tools, options.port)
        except (OSError, OverflowError) as error:
            parser.error(f"cannot listen on port {options.port} ({error}); --port 0 picks a free one")


if __name__ == "__main__":
    main()
