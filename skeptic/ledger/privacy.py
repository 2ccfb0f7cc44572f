"""Other people's data stays in the ledger: what may be shown of an exchange."""

from __future__ import annotations

import json
import re
import weakref
from dataclasses import replace

from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.store import Ledger

# Six random letters for the run and three for the row.
MARK = re.compile(r"skp[a-z]{9}")
HIDDEN = "HIDDEN"

_PLAIN_HEADERS = re.compile(r"content-type|retry-after|(x-)?ratelimit.*|x-total.*")
_hidden: weakref.WeakKeyDictionary[Ledger, tuple[int, dict[int, list[str]]]] = weakref.WeakKeyDictionary()
_named: weakref.WeakKeyDictionary[Ledger, list[str]] = weakref.WeakKeyDictionary()


def public(exchange: Exchange, ledger: Ledger) -> Exchange:
    """The exchange without values that came from rows that Skeptic did not create."""
    names = hidden_names(ledger).get(exchange.seq, [])
    call, url = exchange.call, exchange.url
    if names or call.link:
        body = call.body
        for name in names:
            body = dotted.put(body, name, HIDDEN) if dotted.get(body, name) is not dotted.ABSENT else body
        path, query = ({k: HIDDEN if k in names else v for k, v in part.items()} for part in (call.path, call.query))
        url = _url(exchange, path, query)
        call = replace(call, path=path, query=query, body=body, link=url if call.link else None)
    if exchange.method == "TOOL" and (named := _directories(ledger)):
        path, query, body = (_without(part, named) for part in (call.path, call.query, call.body))
        call = replace(call, path=path, query=query, body=body)
    headers = {name: value for name, value in exchange.headers.items() if _PLAIN_HEADERS.fullmatch(name)}
    return replace(exchange, call=call, url=url, headers=headers, body=_own_only(exchange.body))


def hidden_names(ledger: Ledger) -> dict[int, list[str]]:
    read_to, names = _hidden.get(ledger, (0, {}))
    for record in ledger.records("private", after=read_to):
        names[record.data["exchange"]] = record.data["hide"]
        read_to = record.seq
    _hidden[ledger] = (read_to, names)
    return names


def _directories(ledger: Ledger) -> list[str]:
    """Those on an MCP server's command line, longest first. Calls name them, and its arguments are not for sharing."""
    if ledger not in _named:
        documents = (ledger.fetch(record.data["description"])["document"] for record in ledger.records("docs"))
        found = {each for document in documents for each in document.get("directories", ()) if each != "/"}
        _named[ledger] = sorted(found, key=len, reverse=True)
    return _named[ledger]


def _without(value: Json, directories: list[str]) -> Json:
    if isinstance(value, dict):
        return {name: _without(item, directories) for name, item in value.items()}
    if isinstance(value, list):
        return [_without(item, directories) for item in value]
    for directory in directories if isinstance(value, str) else ():
        value = value.replace(directory, f"{HIDDEN}_DIRECTORY")
    return value


def _url(exchange: Exchange, path: dict[str, Json], query: dict[str, Json]) -> str:
    from urllib.parse import urlencode, urlsplit, urlunsplit

    parts = urlsplit(exchange.url)
    template = exchange.call.operation.partition(" ")[2].split("/")[1:]
    segments = parts.path.split("/")
    for place, segment in enumerate(template, len(segments) - len(template)):
        names = re.findall(r"\{([^}]+)\}", segment)
        if any(path.get(name, HIDDEN) == HIDDEN for name in names):
            segments[place] = HIDDEN
    shown = {name: value if isinstance(value, str) else json.dumps(value) for name, value in query.items()}
    text = f"{HIDDEN}_NEXT_LINK" if exchange.call.link else urlencode(shown)
    return urlunsplit(parts._replace(path="/".join(segments), query=text))


def _own_only(value: Json, *, own: bool = False) -> Json:
    """Keeps the shape. Of a row that carries a mark its own values stay; the objects inside it may be others'."""
    if isinstance(value, list):
        return [_own_only(item, own=own) for item in value]
    if isinstance(value, dict):
        marked = any(isinstance(item, str) and MARK.match(item.strip().lower()) for item in value.values())
        return {name: _own_only(item, own=marked) for name, item in value.items()}
    return value if own or value is None or value is dotted.ABSENT else HIDDEN
