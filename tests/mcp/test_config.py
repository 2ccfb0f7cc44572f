"""Reading a client's file, and keeping credentials out of what is stored."""

import json

import pytest

from skeptic.contract.errors import InputError
from skeptic.targets.mcp_server import from_command, from_config, from_json


def read(tmp_path, text, name=None):
    path = tmp_path / "mcp.json"
    path.write_bytes((text if isinstance(text, str) else json.dumps(text)).encode())
    return from_config(path, name)


def test_a_file_as_an_editor_saves_it(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTES_KEY", "k-12345678")
    text = """\ufeff{ // mine\r\n "servers": {"Notes": {"command": "notes", /* c */
        "args": ["http://localhost/a,]", 8,],\r
        "env": {"KEY": "${env:NOTES_KEY}", "MODE": "${UNSET_MODE:-fast}"}, // last\r\n }, "old": {"disabled": true}}}"""
    server = read(tmp_path, text)
    assert server.words == ("notes", "http://localhost/a,]", "8")
    assert server.env == {"KEY": "k-12345678", "MODE": "fast"}
    assert "k-12345678" in server.secrets()
    assert "k-12345678" not in json.dumps(server.to_json())
    assert from_json(server.to_json()) == server == read(tmp_path, text, "notes")


def test_the_original_entry_is_found_once_the_guarded_server_has_its_place(tmp_path):
    guarded = {"mcpServers": {"a": {"command": "/bin/skeptic", "args": ["serve", "--mcp"]}}}
    assert read(tmp_path, guarded | {"skepticUpstreams": {"a": {"command": "real"}}}, "a").words == ("real",)
    with pytest.raises(InputError, match="skepticUpstreams"):
        read(tmp_path, guarded, "a")


@pytest.mark.parametrize(
    ("text", "name", "said"),
    [
        ("{\n,,", None, "not valid JSON.*line 2"),
        ("[" * 100_000, None, "too deep"),
        ([], None, "lists no servers"),
        ({"mcpServers": ["a"]}, None, "lists no servers"),
        ({"mcpServers": {"a": {}, "b": {}}}, None, "--server: a, b"),
        ({"mcpServers": {"notes": {}}}, "note", "Did you mean"),
        ({"mcpServers": {"a": 3}}, None, "neither `command` nor `url`"),
        ({"mcpServers": {"a": {"command": "x", "args": "y"}}}, None, "`args` must be a list"),
        ({"mcpServers": {"a": {"command": "x", "env": ["y"]}}}, None, "`env` must be an object"),
        ({"mcpServers": {"a": {"command": "${NOT_SET_HERE}"}}}, None, "NOT_SET_HERE, which is not set"),
        ({"mcpServers": {"a": {"type": "sse", "url": "http://localhost"}}}, None, "older SSE"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, name, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, text, name)


@pytest.mark.parametrize(
    "command",
    [
        "env API_KEY=hunter22 notes",
        "API_KEY=hunter22 notes",
        "notes --token hunter22",
        "notes --password=hunter22",
        "notes postgres://me:hunter22@localhost/db",
        "http://localhost/mcp?api_key=hunter22&x=1",
    ],
)
def test_a_credential_in_a_command_is_not_stored_and_is_asked_for_later(command, monkeypatch):
    server = from_command(command)
    assert "hunter22" in server.secrets()
    assert "hunter22" not in json.dumps(server.to_json()) + server.name
    with pytest.raises(InputError, match="Set SKEPTIC_MCP_SECRET_1"):
        from_json(server.to_json())
    monkeypatch.setenv("SKEPTIC_MCP_SECRET_1", "hunter22")
    assert from_json(server.to_json()) == server


def test_an_ordinary_command_is_stored_whole():
    server = from_command("env NOTES_FILE=/data/notes.json npx -y @scope/server-notes --port 8")
    assert from_json(server.to_json()) == server
