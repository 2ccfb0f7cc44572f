"""A request's URL as a host, a base and a path with parameters."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import unquote

from skeptic.contract.load.network import is_loopback
from skeptic.contract.load.openapi import mapping, words
from skeptic.contract.load.postman.entries import Entry, entries, listed
from skeptic.contract.load.postman.variables import VARIABLE, Variables
from skeptic.core.dotted import Json

_HOLE = re.compile(r"\{\{([^{}]+)\}\}|\{([^{}]+)\}|<([^<>]+)>|(?:^|(?<==)):([\w-]+)")
_VERSION = re.compile(r"(?i)v\d[\w.]{0,12}|\d{1,2}\.\d{1,2}|\d{4}-\d\d(-\d\d)?")
_ID = re.compile(r"(?i)-?\d+|[0-9a-f-]{16,}|[a-z]{1,12}[_-](?!v\d)[a-z]*\d[a-z0-9]*|[a-z]{1,5}\d{3,}|[^@]+@[^@]+\.\w+")
_SUFFIX = re.compile(r"(.+?)(\.(?:json|xml|csv)|:[A-Za-z]+)?", re.S)


@dataclass(frozen=True)
class Address:
    host: str  # an origin, or the variable that stands for one
    base: tuple[str, ...]  # what the host's variable has after the origin
    segments: tuple[str, ...]  # with {name} for a parameter, and {} for an id that was written out
    variables: dict[str, Entry]
    query: list[Entry]


def address(url: Json, variables: Variables, ids: set[str]) -> Address | None:
    """`ids` are the values that the request's own examples show to be ids."""
    head, parts, query = _split(url)
    if not head and not parts:
        return None
    scheme, _, rest = variables.filled(head).partition("?")[0].rpartition("://")
    host, *base = rest.rstrip("/").split("/")
    host = host.rpartition("@")[2]
    if host and not VARIABLE.fullmatch(host):
        scheme = scheme.rpartition("://")[2].lower() or ("http" if is_loopback(f"//{host}") else "https")
        host = f"{scheme}://{host.lower()}"
    known = {each["key"]: each for each in entries(mapping(url).get("variable"))}
    segments: list[str] = []
    for part in parts:
        is_prefix = all(_is_prefix(each) for each in segments)
        for each in _constant(part, variables, is_prefix).split("/"):
            if each:
                segments.append(_segment(each, variables, ids, is_prefix))
    segments += [""] if segments and parts[-1] == "" else []
    return Address(host, tuple(_HOLE.sub(_hole, each) for each in base), tuple(segments), known, query)


def _split(url: Json) -> tuple[str, list[str], list[Entry]]:
    parts = mapping(url)
    raw, _, asked = words(parts.get("raw") if parts else url).partition("#")[0].partition("?")
    pairs = (each.partition("=") for each in asked.split("&"))
    query = entries(parts.get("query") or [{"key": key, "value": value} for key, _, value in pairs])
    query = [each | {"key": unquote(each["key"]), "value": unquote(words(each.get("value")))} for each in query]
    if not (parts.get("host") or (parts.get("path") and not raw)):
        scheme, mark, rest = raw.partition("://") if re.match(r"[^/]*://", raw) else ("", "", raw)
        head, *path = rest.split("/")
        head = scheme + mark + head
    else:
        host, given = parts.get("host"), parts.get("path")
        head = ".".join(map(words, host)) if isinstance(host, list) else words(host)
        head = f"{words(parts['protocol'])}://{head}" if parts.get("protocol") else head
        head += f":{words(parts['port'])}" if parts.get("port") else ""
        path = (
            given.split("/") if isinstance(given, str) else [words(mapping(e).get("value", e)) for e in listed(given)]
        )
    if glued := re.fullmatch(r"(\{\{[^{}]+\}\})([A-Za-z][\w-]*)", head):  # the variable ends with a slash
        head, path = glued[1], [glued[2], *path]
    return head, [each.partition("?")[0] for each in path], query


def _is_prefix(segment: str) -> bool:
    return segment.lower() in ("api", "rest") or _VERSION.fullmatch(segment) is not None


def _constant(part: str, variables: Variables, is_prefix: bool) -> str:
    """A variable is filled in where it is part of every address. One that may name a row stays a parameter."""
    value = variables.filled(part)
    if value == part or not variables.may_keep("", value):
        return part
    is_version = "version" in part.lower() and is_prefix
    is_fixed = is_prefix and not _ID.fullmatch(value) and not re.search(r"(?i)id\}\}", part)
    return value if is_version or is_fixed or re.fullmatch(r"v\d+", value) else part


def _hole(match: re.Match[str]) -> str:
    return "{" + (re.sub(r"[^\w.-]+", "_", next(filter(None, match.groups()))).strip("_") or "id") + "}"


def _segment(text: str, variables: Variables, ids: set[str], is_prefix: bool) -> str:
    if _HOLE.search(text):
        return variables.shown(_HOLE.sub(_hole, text))
    stem, suffix = match.groups("") if (match := _SUFFIX.fullmatch(text)) else (text, "")
    is_id = not is_prefix and (_ID.fullmatch(unquote(stem)) or unquote(stem) in ids)
    return "{}" + suffix if is_id or variables.shown(stem) != stem else text.replace("{", "%7B").replace("}", "%7D")
