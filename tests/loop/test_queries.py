"""Filters and sorts that names do not explain are learnt on the wire, and only the faulty twin is blamed."""

import json
import re

import pytest

from tests.support.command import findings, promise, skeptic
from tests.support.server import Response, serve

TEXT = {"type": "string"}
NAMES = ["maples", "alders", "willows", "cedars", "birches", "poplars"]
ROWS = [{"id": n, "name": name, "soil": ("clay", "sand", None)[n % 3]} for n, name in enumerate(NAMES)]
CLAUSE = {"type": "object", "properties": {"column": TEXT, "op": {"enum": ["ne", "eq"]}, "value": TEXT}}
TREE = {"type": "object", "properties": {"every": {"type": "array", "items": CLAUSE}}}
INPUTS = {
    "limit": {"schema": {"type": "integer", "minimum": 1, "maximum": 50}},
    "by": {"schema": TEXT, "description": "The field to use for sorting."},
    "q": {"schema": TEXT},
    "ground": {"schema": TEXT},
    "soil_not": {"schema": TEXT},
    "$filter": {"schema": TEXT},
    "where": {"content": {"application/json": {"schema": TREE}}},
}


def listed(query, lies):
    """Raises for what it does not understand."""
    rows, limit = ROWS, int(query.get("limit", 50))
    if query.keys() - INPUTS.keys() or not 1 <= limit <= 50:
        raise ValueError
    equal = [("soil", query["ground"])] if "ground" in query else []
    equal += [re.fullmatch(r"(\w+) eq '?(\w+)'?", query["$filter"]).groups()] if "$filter" in query else []
    clauses = json.loads(query["where"])["every"] if "where" in query else []
    for field, value in equal + [(each["column"], each["value"]) for each in clauses if not lies]:
        rows = [row for row in rows if str(row[field]) == value]
    if "soil_not" in query:
        rows = [row for row in rows if row["soil"] != query["soil_not"] and (row["soil"] or not lies)]
    sought = re.escape(query.get("q", ""))
    rows = [row for row in rows if re.search(sought.replace("_", ".") if lies else sought, row["name"])]
    way, field = query.get("by", "asc:id").split(":")
    if not (lies and field == "soil"):
        rows = sorted(rows, key=lambda row: str(row[field]), reverse={"asc": False, "desc": True}[way])
    return rows[:limit]


def answer(request):
    if request.path == "/openapi.json":
        get = {"parameters": [{"name": name, "in": "query", **each} for name, each in INPUTS.items()]}
        paths = {path: {"get": get, "post": {}} for path in ("/honest", "/lying")}
        paths["/season"] = {"get": {"parameters": [{"name": "tongue", "in": "query", "schema": TEXT}]}}
        return Response(200, {"openapi": "3.0.3", "info": {"title": "Trees", "version": "1"}, "paths": paths})
    if request.path == "/season":
        return Response(200, {"name": "spring"})
    try:
        return Response(200, listed({name: each[0] for name, each in request.query.items()}, request.path == "/lying"))
    except (AttributeError, KeyError, ValueError):
        return Response(400, {"error": "invalid"})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("queries")
    with serve(answer) as server:
        skeptic("run", f"{server.url}/openapi.json", "--url", server.url, "--dir", directory)
    return directory


def test_only_the_lies_are_found(run):
    assert set(findings(run)) == {
        ("order_differs", "GET /lying", "by"),
        ("match_differs", "GET /lying", "q"),
        ("match_differs", "GET /lying", "soil_not"),
        ("parameter_ignored", "GET /lying", "where"),
    }


@pytest.mark.parametrize("parameter", ["by", "ground", "soil_not", "$filter", "where"])
def test_the_honest_twin_is_seen_to_work(run, parameter):
    assert promise(run, "GET /honest", parameter, "sorts" if parameter == "by" else "effective")["verdict"] == "held"


def test_an_input_that_was_never_sent_is_untested(run):
    assert promise(run, "GET /season", "tongue", "effective")["reason"].startswith("no call was made with it;")
