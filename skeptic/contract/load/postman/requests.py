"""The requests of a collection, out of their folders."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skeptic.contract.load.openapi import mapping, words
from skeptic.contract.load.postman.addresses import Address, address
from skeptic.contract.load.postman.entries import Entry, description, listed
from skeptic.contract.load.postman.shapes import loose_json
from skeptic.contract.load.postman.variables import Variables
from skeptic.core.dotted import Json


@dataclass(frozen=True)
class Saved:
    """An example of a reply."""

    status: int
    body: Json
    node: Entry


@dataclass(frozen=True)
class Request:
    name: str
    method: str
    address: Address | None
    node: Entry
    description: str
    saved: list[Saved]
    folders: dict[str, str]  # the description of each, outermost first
    variables: Variables
    auth: Json

    @property
    def successes(self) -> list[Saved]:
        return [each for each in self.saved if 200 <= each.status < 300]

    @property
    def is_graphql(self) -> bool:
        body, at = mapping(self.node.get("body")), self.address
        if body.get("mode") == "graphql" or (at and "graphql" in [each.lower() for each in at.base + at.segments][-1:]):
            return True
        query = words(mapping(loose_json(words(body.get("raw")))).get("query"))
        return re.match(r"(query|mutation)\b[^{]*\{|\{\s*\w+\s*[({]", query) is not None


def requests(folder: Entry, variables: Variables, folders: dict[str, str], auth: Json = None) -> Iterator[Request]:
    variables, auth = variables.inside(folder), folder.get("auth") or auth
    for item in map(mapping, listed(folder.get("item"))):
        name = variables.shown(words(item.get("name")))
        if "item" in item and "request" not in item:
            label = " / ".join([*list(folders)[-1:], name])
            yield from requests(item, variables, folders | {label: variables.shown(description(item))}, auth)
            continue
        node, own = request_node(item.get("request")), variables.inside(item)
        saved = [_saved(each) for each in listed(item.get("response")) if isinstance(each, dict)]
        yield Request(
            name=name,
            method=words(node.get("method")).upper() or "GET",
            address=address(node.get("url"), own, {id for each in saved for id in _ids(each.body)}),
            node=node,
            description=own.shown(description(node) or description(item)),
            saved=saved,
            folders=folders,
            variables=own,
            auth=node.get("auth") or auth,
        )


def request_node(request: Json) -> Entry:
    return {"url": request} if isinstance(request, str) else mapping(request)


def _saved(node: Entry) -> Saved:
    code = words(node.get("code"))
    return Saved(int(code) if re.fullmatch(r"[0-9]{3}", code) else 200, loose_json(words(node.get("body"))), node)


def _ids(body: Json) -> Iterator[str]:
    """What a reply calls its row, in an envelope or not."""
    for row in (body, *mapping(body).values()):
        for name, value in mapping(row).items():
            if isinstance(value, str) and re.search(r"(?i)(id|slug|key|code|username|login|handle|sku)$", name):
                yield value
