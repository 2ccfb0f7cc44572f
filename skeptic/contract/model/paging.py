"""Guess how an operation lists and pages, from its description and then from a reply."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from skeptic.contract.model import paths
from skeptic.contract.operations import Operation, Parameter
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.listing import Listing, Paging, next_link
from skeptic.english import naming

_ROWS = ("data", "items", "results", "result", "records", "rows", "entries", "hits", "values", "value", "content")
_NOT_ROWS = re.compile(r"errors?|warnings?|links|included|messages|facets|sort|filters")
_SIZE = re.compile(
    r"(page)?(limit|size|length|count)|(items|results|hits|rows|records)?per(page)?|top|first|take|rows"
    r"|(max|num)(results|items|records|rows|count|pagesize|entries|hits)?|batchsize|howmany"
)
_SIZE_TEXT = re.compile(r"per page|page size|(on|in) (a|each|one) page|at a time|how many \w+ to return", re.I)
_PAGE = re.compile(r"(current)?page(number|no|num|index|nr)?|p|pg")
_OFFSET = re.compile(r"(page)?offset|skip|start(index|at|row)?|from")
_LAST_ID = re.compile(r"startingafter|(after|since|last)id")
_CURSOR = re.compile(
    r"\w*cursor|(next)?(page)?token|(page)?after|(next)?marker|continu\w+|next(page)?|page|bookmark|\w*(skip"
    r"|paging)token"
)
_CURSOR_TEXT = re.compile(
    r"(?i)\bcursor\b|(previous|last|next) (page|answer|response|reply)|page before|\bwhere to (pick up|resume"
    r"|continue|carry on)"
)
_NEXT = re.compile(
    r"(x|odata)?next(page)?(cursor|token|url|uri|link|marker|href|key|after)?|(x|end)?cursor|pagetoken|after|marker"
    r"|continu\w+|bookmark"
)
_TOKEN = re.compile(r"(token|cursor|marker|bookmark|position|continuation|resume\w*)$")
_NOT_ONWARD = re.compile(r"prev|before|first|self|current|request|csrf|session|access|refresh|sync|more$|available$")
_TOTAL = re.compile(
    r"x?total(count|results|items|records|rows|elements|entries|hits|size|matches)?|(odata)?count|x?(record|item"
    r"|result|row|match|hit)s?(count|total)|num(ber)?(found|matched|results|hits|items)|x?(matches|matched|matching|found|count)"
)
_HAS_MORE = re.compile(r"x?(has)?more(results|items|available|pages|records|rows|data)?|hasnext(page)?")
ID_NAMES = ("id", "uuid", "uid", "sid", "guid", "key", "slug", "code", "number", "ref", "reference", "name")
_FILTER_OBJECTS = ("filter", "where", "query", "criteria", "search", "condition")
_MOST_CONDITIONS = 30


def inputs(operation: Operation) -> list[Parameter]:
    """What a listing can be asked: its query, and for a listing sent as POST the members of its body."""
    asked = operation.located("query")
    if operation.body and operation.method != "GET":
        schema = operation.body.schema
        asked += [
            Parameter(name, "query", field, name in schema.required, field.description, pointer=field.pointer)
            for name, field in schema.properties.items()
        ]
    return asked + [member for each in asked if _is_filter(each, operation) for member in _members(each)]


def names_conditions(name: str) -> bool:
    return naming.noun(name) in _FILTER_OBJECTS


def _is_filter(parameter: Parameter, operation: Operation) -> bool:
    """An object of conditions on the rows that are listed: `filter`, or one that is named after them."""
    name = naming.noun(parameter.name)
    is_named = names_conditions(parameter.name) or name in map(naming.noun, operation.path.split("/"))
    return is_named and parameter.schema.type == "object"


def _members(parameter: Parameter) -> list[Parameter]:
    """Its conditions as inputs of their own, such as `filter.status`. They have no place of their own in the docs."""
    fields = parameter.schema.fields(depth=3).items()
    return [
        Parameter(f"{parameter.name}.{path}", "query", field, description=field.description)
        for path, field in fields
        if field.type != "object" and not (field.items and field.items.type == "object")
    ][:_MOST_CONDITIONS]


def id_field(names: Iterable[str], noun: str) -> str | None:
    return next(iter(id_fields(names, noun)), None)


def id_fields(names: Iterable[str], noun: str) -> list[str]:
    """The fields that are named like an id, likeliest first."""
    by_word = {naming.joined(name): name for name in names}
    wanted = [each for word in ID_NAMES for each in (word, noun + word)]
    return list(dict.fromkeys(by_word[word] for word in wanted if word in by_word))


def guess_listing(operation: Operation, *, is_collection: bool) -> Listing | None:
    """The listing that a read describes, if it does."""
    noun = paths.noun(paths.shape(operation.path))
    listing = _asked(operation)
    result = operation.result
    if result is None or not (result.type == "array" or result.properties):
        return listing if is_collection or listing.size or listing.position else None
    rows = "" if result.type == "array" else _rows_place(_described_lists(result), result.properties, noun)
    if rows is None:
        return None
    array = result.at(rows) if rows else result
    fields = array.items.properties if array and array.items else {}
    places = {path: None for path in result.fields() if path != rows}
    success = next(reply for status, reply in sorted(operation.responses.items()) if status[0] == "2")
    places |= {f"header:{name}": None for name in success.headers}
    return _with_places(
        replace(listing, rows=rows, id=id_field(fields, noun)), places, told_of_position(listing, operation)
    )


def learn_listing(
    known: Listing | None, operation: Operation, body: Json, headers: Mapping[str, str]
) -> Listing | None:
    """The listing as one successful reply shows it; what the reply leaves open stays as it was."""
    noun = paths.noun(paths.shape(operation.path))
    listing = known or _asked(operation)
    if listing.rows_of(body) is None:
        lists = [path for path, item in dotted.leaves(body, depth=2) if _is_rows(item)]
        rows = "" if isinstance(body, list) else _rows_place(lists, body if isinstance(body, dict) else {}, noun)
        if rows is None:
            return known
        listing = replace(listing, rows=rows)
    first = next((row for row in listing.rows_of(body) or [] if isinstance(row, dict)), None)
    if first and (listing.id is None or dotted.get(first, listing.id) is dotted.ABSENT):
        listing = replace(listing, id=id_field(first, noun))
    places = {path: item for path, item in dotted.leaves(body) if not isinstance(item, list)}
    places |= {f"header:{name}": text for name, text in headers.items()}
    return _with_places(listing, places, told_of_position(listing, operation))


def told_of_position(listing: Listing, operation: Operation) -> str:
    return next((each.description for each in inputs(operation) if each.name == listing.position), "")


def _cursor_places(listing: Listing, places: Mapping[str, Json], told: str) -> list[str]:
    """With no usual name: the place that the cursor parameter is named after or names, else the one token in sight."""
    texts = [place for place, value in places.items() if value is None or isinstance(value, str)]
    texts = [place for place in texts if not _NOT_ONWARD.search(naming.joined(place))]
    own = [place for place in texts if naming.joined(place).endswith(naming.joined(listing.position or ""))]
    quoted = [
        place
        for place in texts
        if re.search(rf"(?i)`(\w+\.)*{re.escape(place.removeprefix('header:').rpartition('.')[2])}`", told)
    ]
    tokens = [place for place in texts if _TOKEN.search(naming.joined(place))]
    return next((each for each in (own, quoted, tokens) if len(each) == 1), [])


def _is_rows(item: Json) -> bool:
    return isinstance(item, list) and all(isinstance(row, dict) for row in item)


def _described_lists(result: Schema) -> list[str]:
    lists = {path: field for path, field in result.fields(depth=2).items() if field.type == "array"}
    of_objects = [path for path, field in lists.items() if not field.items or field.items.type in ("object", None)]
    of_objects = [path for path in of_objects if not _is_tuple(lists[path])]
    return of_objects or (list(lists) if len(result.properties) == 1 else [])


def _is_tuple(field: Schema) -> bool:
    return all(each.get("prefixItems") for each in field.alternatives or [field])


def _rows_place(lists: list[str], members: Iterable[str], noun: str) -> str | None:
    lists = [path for path in lists if not _NOT_ROWS.fullmatch(naming.joined(path)) or naming.noun(path) == noun]
    # An object with an id of its own is a row that happens to hold a list.
    if not lists or "id" in members:
        return None
    named = [path for path in lists if naming.noun(dotted.last(path)) == noun or dotted.last(path) in _ROWS]
    if named:
        return min(named, key=lambda path: path.count("."))
    return lists[0] if len(lists) == 1 and len(list(members)) <= 7 else None


def _asked(operation: Operation) -> Listing:
    asked = inputs(operation)
    counted = [each for each in asked if each.schema.type in ("integer", "number", None)]
    opaque = [
        each
        for each in asked
        if each.schema.type in ("string", None) and not each.schema.enum and "date" not in (each.schema.format or "")
    ]

    def named(pattern: re.Pattern[str], among: list[Parameter]) -> Parameter | None:
        return next((each for each in among if pattern.fullmatch(naming.joined(each.name))), None)

    page, offset = named(_PAGE, counted), named(_OFFSET, counted)
    if offset and naming.joined(offset.name) in ("from", "start") and re.search(r"time|date", offset.description, re.I):
        offset = None
    size = named(_SIZE, counted) or next(
        (each for each in counted if each not in (page, offset) and _SIZE_TEXT.search(each.description)), None
    )
    cursor = named(_CURSOR, opaque) or next((each for each in opaque if _CURSOR_TEXT.search(each.description)), None)
    styles: list[tuple[Paging, Parameter | None]] = [
        ("last_id", named(_LAST_ID, asked)),
        ("cursor", cursor if cursor is not page else None),
        ("page", page),
        ("offset", offset),
    ]
    style, position = next(((style, each) for style, each in styles if each), ("none", None))
    in_body = any(each not in operation.parameters for each in ([size or position] if size or position else asked))
    return Listing(
        operation.key,
        paging=style,  # type: ignore[arg-type]
        inputs="body" if in_body else "query",
        size=size.name if size else None,
        position=position.name if position else None,
        first=_first(position) if position and style in ("page", "offset") else None,
    )


def _first(position: Parameter) -> int | None:
    text = position.description
    if re.search(r"\b(1|one)[- ](based|indexed)|(first page is|start\w* (at|from|with)|from) (1|one)\b", text, re.I):
        return 1
    if re.search(r"\b(0|zero)[- ](based|indexed)|(first page is|start\w* (at|from|with)) (0|zero)\b", text, re.I):
        return 0
    return next((int(n) for n in (position.schema.default, position.schema.minimum) if type(n) is int and n < 2), None)


def _with_places(listing: Listing, places: Mapping[str, Json], told: str) -> Listing:
    """Fill in the next link, total and has-more flag. A place maps to its value, or None when unseen."""

    def find(pattern: re.Pattern[str]) -> list[str]:
        def word(place: str) -> str:
            parent, _, name = place.removeprefix("header:").rpartition(".")
            return naming.joined(dotted.last(parent) if name in ("href", "url") else name)

        found = [place for place in places if pattern.fullmatch(word(place))]
        return sorted(found, key=lambda place: ("next" not in place.lower(), "total" not in place.lower()))

    # A has-more flag can be named `next`, and a next page can be a bare number.
    onward = [place for place in find(_NEXT) if not isinstance(places[place], bool)]
    if not onward and listing.paging == "cursor":
        onward = _cursor_places(listing, places, told)
    if "header:link" in places and (not places["header:link"] or next_link(places["header:link"]) is not None):
        onward.append("header:link")
    following = listing.next or next(iter(onward), None)
    style = listing.paging
    if following and style in ("none", "cursor"):
        value = places.get(following)
        is_link = isinstance(value, str) and value.startswith(("http://", "https://", "/", "?", "<"))
        if is_link or following == "header:link" or style == "none":
            style = "link"
    return replace(
        listing,
        paging=style,
        next=following,
        total=listing.total or next((each for each in find(_TOTAL) if not isinstance(places[each], bool)), None),
        has_more=listing.has_more or next(iter(find(_HAS_MORE)), None),
    )
