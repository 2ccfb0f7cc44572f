"""A server at a URL: its key, its tokens and its pages of tools."""

import asyncio
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest

from skeptic.contract.settings.file import Auth
from skeptic.ledger.exchange import Call
from skeptic.targets.mcp.server import Server
from skeptic.targets.mcp.target import McpTarget

KEY = "k7Qw2Lm9"
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "n", "version": "1"}}


def page(name, **more):
    return {"tools": [{"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}], **more}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, body = self.answer(self.server, self.rfile.read(int(self.headers["content-length"])).decode())
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def answer(self, state, sent):
        if self.path == "/token":
            state.forms.append(dict(parse_qsl(sent)))
            if "resource" in state.forms[-1] and not state.knows_resource:
                return 400, {"error": "invalid_target"}
            state.token = f"token-number-{len(state.forms)}"
            return 200, {"access_token": state.token}
        if state.token and self.headers["authorization"] != f"Bearer {state.token}":
            return 401, {}
        message = json.loads(sent)
        result = {
            "initialize": HELLO,
            "tools/list": state.pages.get(message.get("params", {}).get("cursor")),
            "tools/call": {"content": [{"type": "text", "text": json.dumps({"at": self.path})}]},
        }.get(message["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No"}}
        return (200, {"jsonrpc": "2.0", "id": message["id"], **reply}) if "id" in message else (202, None)

    def log_message(self, *_):
        pass


@pytest.fixture
def remote():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.forms, server.token, server.knows_resource, server.pages = [], None, True, {None: page("list_notes")}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def talk(url, work, auth=None):
    async def main():
        async with contextlib.aclosing(McpTarget(Server((url,)), auth=auth)) as target:
            return await work(target)

    return asyncio.run(main())


def test_a_key_in_the_path_is_written_nowhere_and_later_commands_ask_for_it(remote, small, monkeypatch):
    run = small.skeptic("run", "--mcp", f"{remote.url}/blue-team/{KEY}/mcp")
    asked = small.skeptic("check")
    monkeypatch.setenv("SKEPTIC_MCP_SECRET_1", KEY)
    check = small.skeptic("check")
    assert (run.returncode, asked.returncode, check.returncode) == (0, 2, 0), run.stderr + check.stderr
    assert "Set SKEPTIC_MCP_SECRET_1 to part 2 of the path" in " ".join(asked.stderr.split())
    written = {path.name: path.read_bytes() for path in small.out.rglob("*") if path.is_file()}
    written["terminal"] = "".join(each.stdout + each.stderr for each in (run, asked, check)).encode()
    assert [name for name, content in written.items() if KEY.encode() in content] == []
    assert all(name.startswith("ledger") for name, content in written.items() if b"blue-team" in content)


@pytest.mark.parametrize("knows_resource", [True, False])
def test_a_token_is_asked_for_this_server_and_renewed_after_a_401(remote, monkeypatch, knows_resource):
    monkeypatch.setenv("CLIENT", "client-of-ours")
    auth = Auth("oauth2", token_url="/token", client_id_env="CLIENT", client_secret_env="CLIENT", audience="notes")
    remote.knows_resource = knows_resource

    async def work(target):
        await target.describe()
        remote.token = "withdrawn"
        return await target.send(Call("list_notes"))

    assert talk(f"{remote.url}/mcp?x=1", work, auth).status == 200
    assert (remote.forms[0]["resource"], remote.forms[0]["audience"]) == (f"{remote.url}/mcp", "notes")
    assert ("resource" in remote.forms[-1]) is knows_resource


@pytest.mark.parametrize(
    ("second", "names"), [(page("b"), ["a", "b"]), (page("a", nextCursor=""), ["a"]), (None, ["a"])]
)
def test_an_empty_cursor_is_followed_unless_it_leads_back_or_is_refused(remote, second, names):
    remote.pages = {None: page("a", nextCursor=""), "": second}
    assert [tool["name"] for tool in talk(remote.url, McpTarget.list_tools)] == names
