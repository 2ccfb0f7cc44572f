"""The same lies are found, and nothing else, whatever shape the API has."""

import random

import pytest

from skeptic.experiments.calls.statuses import unused_like
from tests.support.command import findings, promise, skeptic
from tests.support.notes import Notes, serving
from tests.support.server import Response

SHAPES = {
    "creation by PUT, names as ids": {"create_by_put": True},
    "listing by POST": {"list_by_post": True},
    "a filter as JSON": {"json_filter": True},
    "a JSON filter in a POST": {"json_filter": True, "list_by_post": True},
    "form bodies, no response schema": {"form_body": True, "schemas": False},
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_lies_are_found(shape, tmp_path):
    notes = Notes(cap=25, cut=120, ignores_colour=True, **shape)
    with serving(notes) as (target, _):
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    listing = "POST /notes/search" if notes.list_by_post else "GET /notes"
    assert {key: each["value"] for key, each in findings(tmp_path).items()} == {
        ("limit_capped", listing, "limit"): 25,
        ("value_truncated", "PUT /notes/{slug}" if notes.create_by_put else "POST /notes", "title"): 120,
        ("parameter_ignored", listing, "filter.colour" if notes.json_filter else "colour"): None,
    }
    assert notes.is_untouched


def test_a_body_is_repaired_from_the_validation_error(tmp_path):
    notes = Notes(secretly_required=True, json_filter=True)
    with serving(notes) as (target, _):
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert set(findings(tmp_path)) == {("requirement_undocumented", "POST /notes", "colour")}
    assert promise(tmp_path, "POST /notes", "title", "max_length")["verdict"] == "held"
    assert notes.is_untouched


def test_a_read_only_run_learns_which_field_a_path_takes(tmp_path):
    """And `closed`, which may add closed rooms, is not accused where there are none."""
    rows = [{"id": f"r{number}", "name": f"Room {number}", "closed": False} for number in range(3)]
    room = {"type": "object", "properties": {name: {"type": "string"} for name in ("id", "name")}}
    closed = {"name": "closed", "in": "query", "schema": {"type": "boolean"}}
    replies = {"responses": {"200": {"description": "", "content": {"application/json": {"schema": room}}}}}
    named = [{"name": "room", "in": "path", "required": True, "schema": {"type": "string"}}]
    paths = {
        "/rooms": {"get": {"parameters": [closed], "description": "Unknown parameters are ignored."}},
        "/rooms/{room}": {"get": replies, "parameters": named},
    }
    pages = {f"/rooms/{row['id']}": row for row in rows} | {"/rooms": rows}
    pages["/openapi.json"] = {"openapi": "3.0.3", "info": {"title": "Rooms", "version": "1"}, "paths": paths}
    with serving(lambda call: Response(200 if call.path in pages else 404, pages.get(call.path, {}))) as (target, _):
        skeptic("run", *target, "--dir", tmp_path)
    assert not findings(tmp_path)
    assert promise(tmp_path, "GET /rooms/{room}", None, "exists")["verdict"] == "held"


def test_endless_paging_costs_no_more_than_a_window(tmp_path):
    with serving(Notes(endless=True)) as (target, server):
        skeptic("run", *target, "--exclude", "/notes/*", "--dir", tmp_path)
    assert not findings(tmp_path)
    assert len(server.requests) < 200


@pytest.mark.parametrize(("real", "prefix"), [("qBCUg40_", ""), ("ab-", ""), ("inv_0042", "inv_"), (42, "")])
def test_a_made_up_id_has_the_form_of_a_real_one_and_is_another(real, prefix):
    made_up = unused_like(real, random.Random(0))
    assert type(made_up) is type(real) and made_up != real and str(made_up).startswith(prefix)
