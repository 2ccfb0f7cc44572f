"""A whole collection as an OpenAPI description."""

from __future__ import annotations

import json
import re
from collections import Counter
from itertools import takewhile

from skeptic.contract.load import graphql, sources
from skeptic.contract.load.openapi import METHODS, MORE_METHODS, mapping, words
from skeptic.contract.load.postman.addresses import Address
from skeptic.contract.load.postman.entries import Entry, description, is_on
from skeptic.contract.load.postman.operation import key_name, operation, own_headers
from skeptic.contract.load.postman.requests import Request, requests
from skeptic.contract.load.postman.shapes import Node
from skeptic.contract.load.postman.variables import VARIABLE, Variables, auth_members
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.english import naming

MOST_REQUESTS = 20_000

_HOLE = re.compile(r"\{([^{}]*)\}")

Segments = tuple[str, ...]


def collection_in(document: Json) -> Entry | None:
    """Postman's own API wraps it."""
    inner = mapping(mapping(document).get("collection", document))
    return inner if isinstance(inner.get("item"), list) and "paths" not in inner else None


def converted(collection: Entry, environment: list[Entry], name: str) -> tuple[Node, list[str]]:
    """The description, and what was left out of it."""
    variables = Variables(collection, environment)
    found: list[Request] = []
    for request in requests(collection, variables, {}):
        found.append(request)
        if len(found) > MOST_REQUESTS:
            raise InputError(f"{name} holds more than the limit of {MOST_REQUESTS:,} requests. Export one folder.")
    kept, warnings = _testable(found, name)
    used = set(VARIABLE.findall(json.dumps(collection, ensure_ascii=False)))
    if environment and not any(is_on(each) and each["key"] in used for each in environment):
        raise InputError(f"The environment sets no variable that {name} uses. Check its names and their letter case.")
    columns = zip(*(at.base for _, at in kept), strict=False)
    base = tuple(each[0] for each in takewhile(lambda each: len(set(each)) == 1 and "{" not in each[0], columns))
    routes = [(each, at.base[len(base) :] + at.segments) for each, at in kept]
    names = _names([segments for _, segments in routes])
    groups: dict[tuple[str, Segments], list[tuple[Request, str]]] = {}
    for request, segments in routes:
        groups.setdefault((request.method, _form(segments)), []).append((request, _path(segments, names)))
    paths: dict[str, Node] = {}
    for (method, _), group in groups.items():
        path = group[0][1]
        item, node = paths.setdefault(path, {}), operation(path, [each for each, _ in group])
        if method.lower() in METHODS:
            item[method.lower()] = node
        else:
            item.setdefault(MORE_METHODS, {})[method] = node
    info, server = mapping(collection.get("info")), "/".join((kept[0][1].host, *base))
    folders = {label: said for each, _ in kept for label, said in each.folders.items()}
    document: Node = {
        "openapi": "3.2.0" if any(MORE_METHODS in each or "query" in each for each in paths.values()) else "3.1.0",
        "info": {
            "title": variables.shown(words(info.get("name"))),
            "version": words(info.get("version")),
            "description": variables.shown(description(info)),
        },
        "tags": [{"name": label, "description": said} for label, said in folders.items()],
        "paths": paths,
        "components": {"securitySchemes": _schemes([each for each, _ in kept])},
    }
    if sources.is_url(server) and "{" not in server and variables.shown("/".join(base)) == "/".join(base):
        document["servers"] = [{"url": server}]
    return document, warnings + _usual_headers([each for each, _ in kept])


def _testable(found: list[Request], name: str) -> tuple[list[tuple[Request, Address]], list[str]]:
    """A run has one origin. A request for another would be missing there, or would mean something else."""
    plain = [each for each in found if not each.is_graphql]
    placed = [(each, each.address) for each in plain if each.address]
    if not placed and len(plain) < len(found):
        raise graphql.unsupported(f"{name} is a collection of GraphQL requests")
    if not placed:
        raise InputError(f"{name} is a Postman collection without a request that has a URL. Export it again.")
    host = Counter(at.host for _, at in placed).most_common(1)[0][0]
    skipped = {
        "GraphQL is not supported": [each for each in found if each.is_graphql],
        "there is no URL": [each for each in plain if not each.address],
        "the host is not that of most requests": [each for each, at in placed if at.host != host],
    }
    warnings = [
        f"Skipped {len(some)} of the requests, such as {some[0].name!r}: {why}."
        for why, some in skipped.items()
        if some
    ]
    return [(each, at) for each, at in placed if at.host == host], warnings


def _form(segments: Segments) -> Segments:
    return tuple(_HOLE.sub("{}", each) for each in segments)


def _names(routes: list[Segments]) -> dict[Segments, str]:
    """One spelling for each place that holds a parameter, since /a/:id and /a/{{a}}/b name the same row."""
    names: dict[Segments, str] = {}
    for segments in routes:
        form = _form(segments)
        for place, each in enumerate(segments):
            if "{" in each and "{}" not in each:
                names.setdefault(form[: place + 1], each)
    return names


def _path(segments: Segments, names: dict[Segments, str]) -> str:
    form, used = _form(segments), set[str]()
    spelt: list[str] = []

    def named(match: re.Match[str]) -> str:
        noun = "_".join(map(naming.singular, naming.words(spelt[-1]))) if spelt and "{" not in spelt[-1] else ""
        name = match[1] if match[1] and match[1] not in used else f"{noun}_id".lstrip("_")
        while name in used:
            name += "_"
        used.add(name)
        return f"{{{name}}}"

    for place, each in enumerate(segments):
        spelt.append(_HOLE.sub(named, names.get(form[: place + 1], each)))
    return "/" + "/".join(spelt)


def _schemes(kept: list[Request]) -> Node:
    """How credentials are presented, for `skeptic init`."""
    schemes: Node = {}
    for each in kept:
        type = mapping(each.auth).get("type")
        if type in ("basic", "bearer"):
            schemes[type] = {"type": "http", "scheme": type}
        elif name := key_name(each):
            place = "query" if auth_members(each.auth, "apikey").get("in") == "query" else "header"
            schemes.setdefault("apikey", {"type": "apiKey", "in": place, "name": name})
    return schemes


def _usual_headers(kept: list[Request]) -> list[str]:
    counts = Counter(name for each in kept for name in {h["key"] for h in own_headers(each.node) if is_on(h)})
    usual = sorted(name for name, count in counts.items() if count > max(len(kept) / 2, 1))
    return [f"Most requests send {', '.join(usual)}. No header's value is taken: give it with -H."] if usual else []
