"""Names only suggest a listing's id and its way of paging. These are the alternatives when a reply says otherwise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from skeptic.contract.model import paging, paths
from skeptic.contract.operations import Operation
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.listing import Listing
from skeptic.english import naming

_COUNTS_ROWS = re.compile(r"(?i)\b(skip\w*|offset|index)\b")
_COUNTS_PAGES = re.compile(r"(?i)\bpage (number|index|offset)|\b(of|many) pages\b|\bpages to\b")
_IS_HANDED_BACK = re.compile(r"(?i)\b(u?u?id|identifier|cursor|token)\b")
_POINTERS = 3
_MANY_ROWS = 10  # among fewer, a reference to another row is often unique by chance


def is_plain_id(listing: Listing, operation: Operation) -> bool:
    """Whether the field calls itself the id, as `name` and `code` do not."""
    return naming.joined(listing.id or "").removeprefix(_noun(operation)) in ("id", "uuid", "uid", "guid")


def with_id_checked(listing: Listing, operation: Operation, rows: list[Json]) -> Listing:
    """The listing with an id that no two of these rows share. One that has failed is not gone back to."""
    rows = [row for row in rows if isinstance(row, dict)]
    if len(rows) < 2 or listing.id == "" or (listing.id and _tells_apart(listing.id, rows)):
        return listing
    names = list(rows[0])
    ranked = paging.id_fields(names, _noun(operation))
    if len(rows) >= _MANY_ROWS:
        ranked += [each for each in names if each not in ranked and {*naming.words(each)[-1:]} & {*naming.ID_WORDS}]
    later = ranked[ranked.index(listing.id) + 1 :] if listing.id in ranked else ranked
    usable = (name for name in later if all(type(row.get(name)) in (str, int) for row in rows))
    return replace(listing, id=next((name for name in usable if _tells_apart(name, rows)), listing.id and ""))


def _tells_apart(field: str, rows: list[Json]) -> bool:
    values = [repr(value) for row in rows if (value := dotted.get(row, field)) is not ABSENT]
    return len(set(values)) == len(values)


def _noun(operation: Operation) -> str:
    return paths.noun(paths.shape(operation.path))


def is_stated(listing: Listing, operation: Operation) -> bool:
    """Whether the docs say what the position counts, so that a page in the wrong place is the server's fault."""
    name, told = naming.joined(listing.position or ""), paging.told_of_position(listing, operation)
    if listing.paging == "page":
        return "page" in name or "page" in told.lower()
    if listing.paging != "offset" or _COUNTS_PAGES.search(told) or _IS_HANDED_BACK.search(told):
        return False
    return name in ("offset", "skip") or (listing.first is not None and _COUNTS_ROWS.search(told) is not None)


def pointers(listing: Listing, places: dict[str, Json]) -> list[str]:
    """The places of a reply that may hold the next position. A place maps to its value, or None when unseen."""
    named = [place for place in places if {"next", "cursor", "token"} & set(naming.words(place))]
    found = dict.fromkeys(filter(None, [listing.next, *named]))
    values = {place: places.get(place) for place in found if place != "header:link"}
    return [
        place
        for place, value in values.items()
        if not (isinstance(value, bool | list | dict) or str(value).startswith(("http://", "https://", "/", "?")))
    ][:_POINTERS]


def styles(listing: Listing, operation: Operation, places: dict[str, Json]) -> Iterator[Listing]:
    """The ways in which it may page, likeliest first. What the server hands back comes before what we would count."""
    handed = [replace(listing, paging="cursor", next=place, first=None) for place in pointers(listing, places)]
    if is_stated(listing, operation):
        yield from (listing, *handed)
        return
    yield from (*handed, listing)
    if listing.paging != "last_id" and listing.id:
        yield replace(listing, paging="last_id", first=None)
    if listing.paging in ("page", "offset"):
        assumed = int(listing.paging == "page") if listing.first is None else listing.first
        for first in (0, 1) if listing.first is None else (listing.first,):
            for style in (replace(listing, paging="offset", first=first), replace(listing, paging="page", first=first)):
                if (style.paging, first) != (listing.paging, assumed):
                    yield style
