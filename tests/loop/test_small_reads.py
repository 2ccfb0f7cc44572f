"""Faults that a read-only run can find on a listing of three rows, and their honest twins."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from skeptic.contract.stated import options, queries
from skeptic.experiments.calls.unknown_names import UnknownInput
from tests.experiments.written import FLAG, NUMBER, TEXT, content, docs_of, items
from tests.support.command import skeptic
from tests.support.server import Response, serve

ROWS = [
    {"id": 1, "name": "walnut_table", "weight": 10, "parts": [{"code": "leg"}, {"code": "top"}]},
    {"id": 2, "name": "copper/kettle", "weight": 2, "parts": [{"code": "lid"}, {"code": "pot"}]},
    {"id": 3, "name": "willow+basket", "weight": 1, "parts": [{"code": "rim"}, {"code": "base"}]},
]


def asked(**inputs):
    return [{"name": name, "in": "query", "schema": own, "description": words} for name, (own, words) in inputs.items()]


def description():
    parts = {"type": "array", "items": {"properties": {"code": TEXT}}}
    row = {"properties": {"id": NUMBER, "name": TEXT, "weight": NUMBER, "parts": parts}}
    corner = {"type": "array", "prefixItems": [NUMBER, NUMBER]}
    page = {"properties": {"corner": corner, "found": {"type": "array", "items": row}, "total": NUMBER}}
    listing = {
        "parameters": asked(limit=(NUMBER, ""), offset=(NUMBER, ""), q=(TEXT, "Part of a name."), sort=(TEXT, "")),
        "responses": {"200": content(page), "422": {"description": "Invalid."}},
    }
    inputs = asked(
        parts=(FLAG, "Whether to include the parts."),
        part_code=(TEXT, "Only the parts with this code."),
        depth=(NUMBER, "Requires `width`."),
        width=(NUMBER, ""),
    )
    inputs.append({"name": "id", "in": "path", "required": True, "schema": NUMBER})
    paths = {
        "/wares": {"get": listing},
        "/wares/{id}": {"get": {"parameters": inputs, "responses": {"200": content(row)}}},
    }
    return {"openapi": "3.1.0", "info": {"title": "Wares", "version": "1"}, "paths": paths}


def listed(query, is_honest):
    if not all(re.fullmatch(r"-?\d+", query.get(name, "0")) for name in ("limit", "offset")):
        return Response(422 if is_honest else 400, {"detail": "no number"})
    limit, offset, sort = int(query.get("limit", 10)), int(query.get("offset", 0)), query.get("sort", "id")
    if offset < 0 or sort.lstrip("-") not in ("id", "name", "weight"):
        return Response(500 if offset < 0 and not is_honest else 422, {"detail": "no"})
    match = "SELECT instr(lower(?), lower(?))" if is_honest else "SELECT ? LIKE '%' || ? || '%'"
    with closing(sqlite3.connect(":memory:")) as db:
        rows = [row for row in ROWS if db.execute(match, (row["name"], query.get("q", ""))).fetchone()[0]]
    rows.sort(
        key=lambda row: row[sort.lstrip("-")] if is_honest else str(row[sort.lstrip("-")]), reverse=sort[0] == "-"
    )
    page = rows[offset : offset + limit]
    return Response(200, {"found": page, "total": len(rows) if page or is_honest else 0})


def read(row, query, is_honest):
    if is_honest and "depth" in query and "width" not in query:
        return Response(422, {"detail": "depth needs width"})
    parts = [each for each in row["parts"] if query.get("part_code", each["code"]) == each["code"]]
    return Response(200, row | {"parts": [] if query.get("parts") == "false" else parts} if is_honest else row)


@pytest.mark.parametrize("is_honest", [False, True])
def test_three_rows_are_enough(is_honest, tmp_path):
    def answer(request):
        query = {name: values[0] for name, values in request.query.items()}
        if request.path == "/openapi.json":
            return Response(200, description())
        if set(query) - {"limit", "offset", "q", "sort", "parts", "part_code", "depth", "width"}:
            return Response(422, {"detail": "unknown parameter"})
        if request.path == "/wares":
            return listed(query, is_honest)
        row = next((each for each in ROWS if request.path == f"/wares/{each['id']}"), None)
        return read(row, query, is_honest) if row else Response(404, {"detail": "no such ware"})

    with serve(answer) as server:
        skeptic("run", f"{server.url}/openapi.json", "--url", server.url, "--dir", tmp_path)
    findings = json.loads((tmp_path / "findings.json").read_text())["findings"]
    faults = {
        ("status_differs", "offset"),
        ("status_differs", None),
        ("count_differs", "total"),
        ("match_differs", "q"),
        ("order_differs", "sort"),
        ("parameter_ignored", "parts"),
        ("parameter_ignored", "part_code"),
        ("constraint_unenforced", "depth"),
    }
    found = {(each["kind"], each["parameter"]) for each in findings if each["status"] == "confirmed"}
    assert found == (set() if is_honest else faults)


@pytest.mark.parametrize(
    ("words", "needs"),
    [
        ("Can only be used together with `unit`.", True),
        ("Cannot be set without the unit parameter.", True),
        ("Only allowed when unit is set.", True),
        ("Must be given when `unit` is set.", False),
        ("Cannot be used with `unit`.", False),
        ("Only applies with `unit`.", False),
        ("Requires `unit`. Ignored otherwise.", False),
        ("Can only be used with `unit` or `scale`.", False),
        ("Requires admin.", False),
    ],
)
def test_only_a_plain_need_is_a_promise(words, needs):
    docs = docs_of(items(asked={"size": NUMBER | {"description": words}, "unit": TEXT}))
    assert bool(options.needs_another(docs, "GET /items", docs.input("GET /items", "size"))) == needs


@pytest.mark.parametrize(
    ("words", "variant"),
    [("`*` is a wildcard.", "literal"), ("`*` and `%` are wildcards.", None), ("Wildcards are allowed.", None)],
)
def test_docs_that_name_other_wildcards_leave_these_literal(words, variant):
    docs = docs_of(items(asked={"q": TEXT | {"description": words}}))
    assert queries.wildcards(docs, "GET /items", docs.input("GET /items", "q")) == variant


def test_a_free_object_of_settings_is_not_taken_for_a_filter():
    docs = docs_of(items(asked={"filter": {"type": "object"}, "conf": {"type": "object"}}))
    assert {check.parameter for check in UnknownInput().plan(docs)} == {None, "filter"}
