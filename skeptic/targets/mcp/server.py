"""Which MCP server is meant: a command, a URL, or an entry in a client's `mcpServers` file."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from skeptic.contract.load import sources
from skeptic.contract.load.openapi import mapping
from skeptic.contract.settings.format import nearest
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.targets.http.auth import parse_headers
from skeptic.targets.mcp import secrets as mcp_secrets

# Clients put the table under one of these.
_TABLES = ("mcpservers", "servers", "context_servers")
_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}")
_COMMENT_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)
_LEFT_OUT = re.compile(r"\$\{(SKEPTIC_MCP_SECRET_\d+)\}")


@dataclass(frozen=True)
class Server:
    words: tuple[str, ...]  # a command, or one URL
    env: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None
    config: str | None = None  # the file that it came from
    entry: str | None = None  # and its name there

    @property
    def url(self) -> str | None:
        return self.words[0] if sources.is_url(self.words[0]) else None

    @property
    def name(self) -> str:
        return name_of(self.to_json())

    def secrets(self) -> list[str]:
        # A command inherits our environment, and a tool may well repeat it.
        variables = mcp_secrets.in_variables(self.env, {} if self.url else os.environ)
        given = [form for each in mcp_secrets.in_words(self.words) for form in (each.value, unquote(each.value))]
        return list(dict.fromkeys(filter(None, (*variables, *given))))

    def to_json(self) -> dict[str, Json]:
        """Enough to start it again, without `env`, headers, or anything that may be a credential."""
        if self.config:
            return {"config": self.config, "server": self.entry, "cwd": self.cwd}
        found = mcp_secrets.in_words(self.words)
        values = list(dict.fromkeys(each.value for each in found))
        words, places = list(self.words), {}
        for each in reversed(found):
            variable, word = f"SKEPTIC_MCP_SECRET_{values.index(each.value) + 1}", words[each.word]
            words[each.word], places[variable] = f"{word[: each.start]}${{{variable}}}{word[each.end :]}", each.place
        return {"command": words, "cwd": self.cwd} | ({"left_out": places} if places else {})


def name_of(stored: dict[str, Json]) -> str:
    """What outputs call the server. They are shared, so it has no argument and no more of a URL than its origin."""
    if "config" in stored:
        return f"MCP server {stored['server']}"
    first = stored["command"][0]
    if sources.is_url(first):
        scheme, _, rest = _LEFT_OUT.sub("hidden", first).partition("://")
        return f"MCP server at {scheme}://{re.split('[/?#]', rest)[0].rpartition('@')[2]}"
    return f"MCP server run by {os.path.basename(_LEFT_OUT.sub('hidden', first))}"


def is_same(one: dict[str, Json], other: dict[str, Json]) -> bool:
    """Whether two stored servers differ in nothing but credentials, which their names are too short to tell."""
    if "command" not in one or "command" not in other:
        return name_of(one) == name_of(other)

    def fits(word: str, given: str) -> bool:
        return re.fullmatch(".+".join(map(re.escape, _LEFT_OUT.split(word)[::2])), given, re.DOTALL) is not None

    ours, theirs = ([sources.shown(each["command"][0]), *each["command"][1:]] for each in (one, other))
    return len(ours) == len(theirs) and all(fits(a, b) or fits(b, a) for a, b in zip(ours, theirs, strict=True))


def chosen(command: str | None, config: Path | None, name: str | None) -> Server | None:
    """By --mcp, or by --mcp-config and --server."""
    if command is not None and config:
        raise InputError("Give --mcp or --mcp-config, not both.")
    if name and not config:
        raise InputError("--server names an entry of a file. Add --mcp-config FILE.")
    return from_config(config, name) if config else None if command is None else from_command(command)


def from_json(stored: dict[str, Json]) -> Server:
    if "config" in stored:
        return from_config(Path(stored["config"]), stored["server"], cwd=stored["cwd"])

    missing = {
        variable: stored.get("left_out", {}).get(variable) or f"the credential in word {number} of --mcp"
        for number, word in enumerate(stored["command"], 1)
        for variable in _LEFT_OUT.findall(word)
        if not os.environ.get(variable)
    }
    if missing:
        asked = " ".join(f"Set {variable} to {place}." for variable, place in missing.items())
        raise InputError(f"What may be a credential of the MCP server was not stored. {asked}")
    words = (_LEFT_OUT.sub(lambda match: os.environ[match[1]], word) for word in stored["command"])
    return Server(tuple(words), cwd=stored["cwd"])


def from_command(text: str) -> Server:
    if sources.is_url(text.strip()):
        return Server((text.strip(),))
    try:
        words = shlex.split(text, posix=os.name != "nt")
    except ValueError as error:
        raise InputError(f"--mcp is not a command that a shell could read: {error}. Check its quotes.") from None
    if not words:
        raise InputError("--mcp is empty. Give the command that starts the server, in quotes, or its URL.")
    prefix = ["env"] if re.match(r"[A-Za-z_]\w*=", words[0]) else []
    return Server((*prefix, *map(os.path.expanduser, words)), cwd=os.getcwd())


def from_config(path: Path, name: str | None, *, cwd: str | None = None) -> Server:
    servers = _servers_in(path)
    enabled = [key for key, each in servers.items() if not mapping(each).get("disabled")]
    if name is None and len(enabled) != 1:
        raise InputError(f"{path} has {len(enabled)} servers in use. Choose one with --server: {', '.join(servers)}.")
    name = name or enabled[0]
    name = name if name in servers else next((key for key in servers if key.lower() == name.lower()), name)
    if name not in servers:
        raise InputError(f"{path} has no server {name!r}.{nearest(name, servers)} It has: {', '.join(servers)}.")
    entry = {key.lower(): value for key, value in mapping(servers[name]).items()}
    where = f"{path}, server {name!r}"

    def text(value: Json, member: str) -> str:
        if isinstance(value, dict | list) or value is None or "\0" in str(value):
            raise InputError(f"{where}: `{member}` must hold text.")
        return _expanded(value if isinstance(value, str) else json.dumps(value), path, where)

    def table(member: str) -> dict[str, str]:
        if not isinstance(entry.get(member) or {}, dict):
            raise InputError(f'{where}: `{member}` must be an object, such as {{"NAME": "value"}}.')
        return {key: text(value, member) for key, value in mapping(entry.get(member)).items()}

    if str(entry.get("type") or entry.get("transport")).lower() == "sse":
        raise InputError(f"{where} uses the older SSE transport. Give its streamable HTTP address, often /mcp.")
    if url := entry.get("url") or entry.get("serverurl") or entry.get("httpurl"):
        words = [text(url, "url").strip()]
        if not sources.is_url(words[0]):
            raise InputError(f"{where}: `url` must begin with http:// or https://.")
    elif not entry.get("command"):
        raise InputError(f"{where} has neither `command` nor `url`.")
    elif not isinstance(entry.get("args") or [], list):
        raise InputError(f'{where}: `args` must be a list, such as ["--port", "1"].')
    else:
        words = [text(entry["command"], "command"), *(text(each, "args") for each in entry.get("args") or [])]
        if "serve" in words and "--mcp" in words and any(Path(word).stem == "skeptic" for word in words[:3]):
            raise InputError(f"{where} is Skeptic's guarded server. Put the original entry under `skepticUpstreams`.")
    headers = parse_headers([f"{key}: {value}" for key, value in table("headers").items()])
    home = text(entry["cwd"], "cwd") if entry.get("cwd") else cwd or os.getcwd()
    return Server(tuple(words), table("env"), headers, home, str(path.resolve()), name)


def guarded_entry(server: Server, directory: Path) -> str:
    """What to put in the client's file. The original entry stays there, since `env` is read from it at each start."""
    program = shutil.which("skeptic", path=os.path.dirname(sys.executable))
    command = [program] if program else [sys.executable, "-m", "skeptic"]
    words = [*command[1:], "serve", "--mcp", "--allow-writes", "--dir", str(directory.resolve())]
    entry = json.dumps({server.entry: {"command": command[0], "args": words}}, indent=2)
    return (
        f"To put the guarded server in its place, move the entry {json.dumps(server.entry)} in {server.config} to a "
        f'top-level table named "skepticUpstreams", which clients ignore, and add this where it was:\n{entry}'
    )


def _servers_in(path: Path) -> dict[str, Json]:
    text = _COMMENT_OR_LAST_COMMA.sub(lambda match: match[1] or "\n" * match[0].count("\n"), sources.read_file(path))
    try:
        document = json.loads(_COMMENT_OR_LAST_COMMA.sub(lambda match: match[1] or "", text))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error.msg}, on line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} holds a value that is too long or too deep. Give a client's MCP settings.") from None
    tables = {
        key.lower(): value for part in (mapping(document).get("mcp"), document) for key, value in mapping(part).items()
    }
    servers: dict[str, Json] = next((tables[key] for key in _TABLES if mapping(tables.get(key))), {})
    servers = servers | mapping(tables.get("skepticupstreams"))
    if not servers:
        raise InputError(f"{path} lists no servers under `mcpServers`. Give the file that your MCP client reads.")
    return dict(servers)


def _expanded(value: str, path: Path, where: str) -> str:
    if "${input:" in value:
        raise InputError(f"{where} asks its client for a value with ${{input:...}}. Write ${{env:NAME}} instead.")
    folder = path.resolve().parent
    known = {"workspaceFolder": str(folder.parent if folder.name[:1] == "." else folder), "userHome": str(Path.home())}

    def given(match: re.Match[str]) -> str:
        found = os.environ.get(match[1], known.get(match[1], match[2]))
        if found is None:
            raise InputError(f"{where} uses the variable {match[1]}, which is not set. Set it and run again.")
        return str(found)

    return _VARIABLE.sub(given, value)
