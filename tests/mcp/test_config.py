"""Reading a client's file, and keeping credentials out of what is stored."""

import json

import pytest

from skeptic.core.errors import InputError
from skeptic.targets.mcp.server import from_command, from_config, from_json, is_same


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


KEYS = ["Zx9Qk2LmN8pR4tV6wY1bC3dF", "9f86d081884c7d659a2feaa0c55ad015", "123e4567-e89b-12d3-a456-426614174000"]
NAMED = [
    "env API_KEY={} notes",
    "API_KEY={} notes",
    "notes --token {}",
    "notes --password={}",
    "notes -p {}",
    "notes -k={}",
    "notes -u me -P {} --verbose",
    "notes postgres://me:{}@localhost/db",
    "notes -d redis://:{}@localhost:6379/0",
    "notes --dsn 'me:{}@tcp(localhost:3306)/db'",
    "notes --db me/{}@localhost:1521/db",
    "notes 'Server=localhost;User Id=me;Password={};Encrypt=true'",
    "notes --connection='Driver=x;Uid=me;Pwd={}'",
    "notes -c 'host=localhost password={} dbname=db'",
    "notes 'jdbc:sqlserver://localhost;user=me;password={}'",
    "notes --header 'X-Api-Key: {}'",
    """notes --config '{{"apiKey": "{}", "size": 2}}'""",
    "sh -c 'notes --token {} --quiet'",
    "http://localhost/mcp?api_key={}&x=1",
    "http://{}@localhost/mcp",
    "http://me:{}@localhost/mcp",
    "http://localhost/s/{}/mcp",
]
UNNAMED = ["notes {}", "notes -z {}", "notes -p{}", "notes --licence {}", "http://localhost/{}/mcp"]
UNNAMED += ["http://localhost/mcp?p={}", "npx -y bridge http://localhost/a/{}"]


@pytest.mark.parametrize(
    ("forms", "secret"),
    [(NAMED, "swordfish"), (NAMED, "hunter22"), *((NAMED + UNNAMED, key) for key in KEYS), (NAMED[:9], "p@ss/w0rd!")],
)
def test_a_credential_in_a_command_is_not_stored_and_is_asked_for_later(forms, secret, monkeypatch):
    for form in forms:
        monkeypatch.delenv("SKEPTIC_MCP_SECRET_1", raising=False)
        server = from_command(form.format(secret))
        assert secret in server.secrets(), form
        assert secret not in json.dumps(server.to_json()) + server.name
        with pytest.raises(InputError, match=r"Set SKEPTIC_MCP_SECRET_1 to (the|part) .* its (command|address)\.$"):
            from_json(server.to_json())
        monkeypatch.setenv("SKEPTIC_MCP_SECRET_1", secret)
        assert from_json(server.to_json()) == server


@pytest.mark.parametrize(
    "command",
    [
        "env NOTES_FILE=/data/notes.json npx -y @scope/server-notes --port 8",
        "python -m notes_2.server -t stdio -p 8080 -d notes.db --max-tokens 4000 --auth-mode basic",
        "docker run -i --rm -e NOTES_TOKEN -v /tmp:/data -p 80:8080 mcp/notes:1.2",
        "notes --key-file /tmp/notes/key.pem -transport stdio /tmp/9f86d081884c7d659a2feaa0c55ad015",
        "notes --url redis://127.0.0.1:6379/0 postgres://me@localhost/db",
        "uvx notes-server@1.2.3 --from git+https://localhost/me/notes",
        "http://localhost:8000/api/v1/team-notes/mcp?tools=read,list",
    ],
)
def test_an_ordinary_command_is_stored_whole_and_its_name_has_no_argument_or_path(command):
    server = from_command(command)
    assert from_json(server.to_json()) == server
    program = command.split()[0]
    assert server.name in (f"MCP server run by {program}", "MCP server at http://localhost:8000")


def test_servers_of_one_name_are_told_apart_by_all_but_their_credentials():
    def same(one, other):
        return is_same(from_command(one).to_json(), from_command(other).to_json())

    assert same(f"notes -k {KEYS[0]}", f"notes -k {KEYS[1]}")
    assert not same("node a.js", "node b.js")
    assert not same("http://localhost/a/mcp", "http://localhost/b/mcp")
    url = f"http://localhost/{KEYS[0]}/mcp"
    assert is_same({"command": [url], "cwd": None}, from_command(url).to_json())


def test_ordinary_variables_are_no_secrets(tmp_path, monkeypatch):
    plain = {"PWD": str(tmp_path), "OLDPWD": "/gone/away", "APP_CREDENTIALS": str(tmp_path / "key.json")}
    for name, value in (plain | {"MYSQL_PWD": "swordfish", "DB_URL": "mysql://me:hunter22@localhost"}).items():
        monkeypatch.setenv(name, value)
    given = {"TZ": "Europe/Berlin", "LANG": "en_US.UTF-8", "BASE": "https://localhost/v1", "PROJECT": "my-project"}
    given |= {"AUTH_MODE": "disabled", "DATA": "/not/made/yet", "PATH": "/usr/bin:/bin"}
    entry = {"command": "notes", "env": given | {"ODD": "S3cr3t!x9"}}
    secrets = set(read(tmp_path, {"mcpServers": {"a": entry}}).secrets())
    assert secrets >= {"swordfish", "hunter22", "S3cr3t!x9"}
    assert not secrets & {*plain.values(), *given.values()}
