"""What each operation of notion.yaml is on the wire, and how its reply reads as the description has it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json

# The columns of a scratch database, each with its kind of value.
_COLUMNS = {
    "title": "title",
    "text": "rich_text",
    "equation": "equation",
    "link": "url",
    "mailbox": "email",
    "dial": "phone_number",
    "tags": "multi_select",
    "amount": "number",
    "ticked": "checkbox",
}
_FILTERS = {
    "amount_min": ("amount", "greater_than_or_equal_to"),
    "amount_below": ("amount", "less_than"),
    "ticked": ("ticked", "equals"),
}
COLUMN_INPUTS = frozenset({*_FILTERS, "sort"})

Members = dict[str, Json]


def _same(members: Members) -> Members:
    return members


@dataclass(frozen=True)
class Route:
    method: str
    path: str  # under /v1/, with the parameters of the operation
    body: Callable[[Members], Members] = _same  # from the inputs, or the fields, and the path's values
    reply: Callable[[Members], Members] = _same
    takes: tuple[str, ...] = ()  # the path's values that belong in the body


def _property_type(column: str) -> str:
    return "rich_text" if _COLUMNS[column] == "equation" else _COLUMNS[column]


def _rich(text: Json, kind: str = "text") -> Json:
    """One element, however long. What is not text goes as it is, for Notion to refuse."""
    if not isinstance(text, str):
        return text
    return [{"type": kind, kind: {"expression" if kind == "equation" else "content": text}}] if text else []


def _plain(rich: Json) -> Json:
    try:
        return "".join(each["equation"]["expression"] if "equation" in each else each["plain_text"] for each in rich)
    except (KeyError, TypeError):
        return rich  # it is left for the check of the schema to see


def _written(column: str, value: Json) -> Json:
    kind = _COLUMNS[column]
    if kind == "multi_select" and isinstance(value, list):
        return [{"name": each} for each in value]
    if kind == "equation":
        return _rich(value, kind)
    return _rich(value) if kind in ("title", "rich_text") else value


def _row_fields(fields: Members) -> Members:
    """A name that is no column goes as it is, too."""
    properties = {name: {_property_type(name): _written(name, fields[name])} for name in fields if name in _COLUMNS}
    others = {name: value for name, value in fields.items() if name not in _COLUMNS}
    return others | {"properties": properties}


def _new_row(fields: Members) -> Members:
    parent = {"type": "data_source_id", "data_source_id": fields.pop("source_id")}
    return _row_fields(fields) | {"parent": parent}


def _row(page: Members) -> Members:
    """The page as it came, with each column's value beside it."""
    values = {}
    for column in _COLUMNS:
        kind = _property_type(column)
        value = dotted.get(page, f"properties.{column}.{kind}")
        if kind == "multi_select" and isinstance(value, list):
            values[column] = [dotted.get(each, "name") or each for each in value]
        elif value is not ABSENT:
            values[column] = _plain(value) if kind in ("title", "rich_text") else value
    return page | values


def _query(asked: Members) -> Members:
    conditions = [
        {"property": column, _COLUMNS[column]: {comparison: asked.pop(name)}}
        for name, (column, comparison) in _FILTERS.items()
        if name in asked
    ]
    if conditions:
        asked["filter"] = {"and": conditions}
    if "sort" in asked:
        sort = str(asked.pop("sort"))
        asked["sorts"] = [{"property": sort.lstrip("-"), "direction": "descending" if "-" in sort else "ascending"}]
    return asked


def _new_database(fields: Members) -> Members:
    return {
        "parent": {"type": "page_id", "page_id": fields["parent_page"]},
        "title": _rich(fields.get("title", "")),
        "initial_data_source": {"properties": {name: {_property_type(name): {}} for name in _COLUMNS}},
    }


def _database(database: Members) -> Members:
    return database | {"title": _plain(database.get("title"))}


def _databases(children: Members) -> Members:
    blocks = (each for each in children["results"] if each["type"] == "child_database")
    return children | {"results": [each | {"title": each["child_database"]["title"]} for each in blocks]}


def _paragraph_fields(fields: Members) -> Members:
    others = {name: value for name, value in fields.items() if name != "text"}
    return others | ({"paragraph": {"rich_text": _rich(fields["text"])}} if "text" in fields else {})


def _new_paragraphs(fields: Members) -> Members:
    children = fields.get("children")
    if not isinstance(children, list):
        return fields
    return fields | {"children": [_paragraph_fields(each) if isinstance(each, dict) else each for each in children]}


def _paragraph(block: Members) -> Members:
    rich = dotted.get(block, "paragraph.rich_text")
    return block if rich is ABSENT else block | {"text": _plain(rich)}


def _each(read: Callable[[Members], Members]) -> Callable[[Members], Members]:
    return lambda listing: listing | {"results": [read(each) for each in listing["results"]]}


_ROWS = "/databases/{database_id}/sources/{source_id}/rows"
LIST_ROWS, CREATE_ROW, CREATE_DATABASE = f"GET {_ROWS}", f"POST {_ROWS}", "POST /parents/{parent_page}/databases"

# An operation that is not here is sent as it is described.
ROUTES = {
    "GET /data_sources": Route(
        "POST", "search", lambda asked: asked | {"filter": {"property": "object", "value": "data_source"}}
    ),
    "GET /parents/{parent_page}/databases": Route("GET", "blocks/{parent_page}/children", reply=_databases),
    CREATE_DATABASE: Route("POST", "databases", _new_database, _database, takes=("parent_page",)),
    "DELETE /databases/{database_id}": Route("PATCH", "databases/{database_id}", lambda _: {"in_trash": True}),
    "GET /databases/{database_id}/sources": Route("GET", "databases/{database_id}"),
    LIST_ROWS: Route("POST", "data_sources/{source_id}/query", _query, _each(_row)),
    CREATE_ROW: Route("POST", "pages", _new_row, _row, takes=("source_id",)),
    "GET /rows/{row_id}": Route("GET", "pages/{row_id}", reply=_row),
    "PATCH /rows/{row_id}": Route("PATCH", "pages/{row_id}", _row_fields, _row),
    "DELETE /rows/{row_id}": Route("PATCH", "pages/{row_id}", lambda _: {"in_trash": True}),
    "GET /rows/{row_id}/paragraphs": Route("GET", "blocks/{row_id}/children", reply=_each(_paragraph)),
    "POST /rows/{row_id}/paragraphs": Route(
        "PATCH",
        "blocks/{row_id}/children",
        lambda fields: _new_paragraphs({"children": [fields]}),
        lambda appended: _paragraph(appended["results"][-1]),
    ),
    "POST /rows/{row_id}/paragraphs/batch": Route("PATCH", "blocks/{row_id}/children", _new_paragraphs),
    "GET /paragraphs/{paragraph_id}": Route("GET", "blocks/{paragraph_id}", reply=_paragraph),
    "PATCH /paragraphs/{paragraph_id}": Route("PATCH", "blocks/{paragraph_id}", _paragraph_fields, _paragraph),
    "DELETE /paragraphs/{paragraph_id}": Route("DELETE", "blocks/{paragraph_id}"),
}


def read_reply(route: Route, body: Json) -> Json:
    """A reply of an unforeseen shape stays as it came."""
    with contextlib.suppress(LookupError, TypeError, AttributeError):
        return route.reply(body)
    return body
