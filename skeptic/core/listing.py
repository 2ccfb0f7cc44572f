"""How one operation lists rows and pages through them. Plain data, so it can travel in any file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from skeptic.core import dotted
from skeptic.core.dotted import Json

Paging = Literal["none", "cursor", "last_id", "link", "page", "offset"]

# RFC 8288. A quoted value may hold commas, semicolons and angle brackets.
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LINK = re.compile(rf'<([^<>]*)>((?:{_QUOTED}|[^,"<])*+)')
_LINK_PARAMETER = re.compile(rf';\s*([^\s=;"]+)\s*(?:=\s*({_QUOTED}|[^;"]*))?')


@dataclass(frozen=True)
class Listing:
    """A place in a reply is a dotted path into its body, or `header:name`."""

    operation: str
    rows: str = ""  # where the list is; "" is the body itself
    id: str | None = None  # the field that tells rows apart; "" when a page showed that none does
    paging: Paging = "none"
    inputs: Literal["query", "body"] = "query"  # where the size, position and filters are sent
    size: str | None = None
    position: str | None = None  # the cursor, page or offset parameter
    first: int | None = None  # the number of the first page, when known
    next: str | None = None  # the place of the next cursor or link
    total: str | None = None
    has_more: str | None = None

    def rows_of(self, body: Json) -> list[Json] | None:
        """The rows of a reply, or None when it is not a listing."""
        rows = dotted.get(body, self.rows)
        return rows if isinstance(rows, list) else None

    def identity(self, row: Json) -> str:
        value = dotted.get(row, self.id) if self.id else dotted.ABSENT
        return repr(row if value is dotted.ABSENT else value)

    def next_of(self, body: Json, headers: Mapping[str, str]) -> Json:
        """The cursor or link that leads on, or None."""
        value = read_place(self.next, body, headers)
        if self.next == "header:link" and isinstance(value, str):
            return next_link(value)
        return value if isinstance(value, str | int) and not isinstance(value, bool) and value != "" else None

    def position_after(self, start: int, pages: int, rows: list[Json]) -> Json:
        """The page number, offset or id that leads on after these pages and their rows, or ABSENT."""
        if self.paging == "page":
            return start + pages
        if self.paging == "offset":
            return start + len(rows)
        return dotted.get(rows[-1], self.id or "id") if self.paging == "last_id" and rows else dotted.ABSENT


def next_link(header: str) -> str | None:
    """The target of the link in a Link header that has `next` among its relation types."""
    for link in _LINK.finditer(header):
        # Only the first `rel` counts, and a link with an `anchor` leads on from somewhere else.
        named = {name.lower(): value.strip('" ') for name, value in reversed(_LINK_PARAMETER.findall(link[2]))}
        if "next" in named.get("rel", "").lower().split() and not named.get("anchor"):
            return link[1].strip()
    return None


def read_place(place: str | None, body: Json, headers: Mapping[str, str]) -> Json:
    """The value at a place in a reply whose header names are in lower case, or None."""
    if place is None:
        return None
    if place.startswith("header:"):
        return headers.get(place.removeprefix("header:"))
    value = dotted.get(body, place)
    return None if value is dotted.ABSENT else value
