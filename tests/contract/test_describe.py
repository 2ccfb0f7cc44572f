"""`skeptic inspect` and `skeptic init`, as a user runs them."""

import json
import os
import subprocess
import sys

import pytest

LIMIT = {"name": "limit", "in": "query", "description": "At most 100.", "schema": {"type": "integer", "default": "20"}}
ROW = {"type": "object", "properties": {"id": {"type": "string"}, "name": {"type": "string"}}}


def of(schema):
    return {"content": {"application/json": {"schema": schema}}}


SHOP = {
    "openapi": "3.1.0",
    "info": {"title": "Café \x1b[2J"},
    "paths": {
        "/items": {
            "get": {"parameters": [LIMIT], "responses": {"200": of({"type": "array", "items": ROW})}},
            "post": {"requestBody": of(ROW), "responses": {"201": of(ROW)}},
        },
        "/items/:id": {"parameters": [{"name": "id", "in": "path"}], "delete": {}},
        "/items/{id}/pay": {"post": {}},
    },
}


@pytest.fixture
def skeptic(tmp_path):
    (tmp_path / "shop.json").write_text(json.dumps(SHOP))

    def run(*arguments, status=0):
        command, env = [sys.executable, "-m", "skeptic", *arguments], os.environ | {"PYTHONIOENCODING": "ascii"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


def test_inspect_shows_the_guesses_and_what_is_withheld(skeptic):
    lines = [" ".join(line.split()) for line in skeptic("inspect", "shop.json").splitlines()]
    for wanted in (
        "delete DELETE /items/:id",
        "GET /items no paging: id=id size=limit",
        "limit: default 20, maximum 100",
        "POST /items/{id}/pay it moves money ('pay')",
        r"Caf\xe9 \u001b[2J",
    ):
        assert wanted in lines


def test_inspect_as_json_takes_pages_and_a_scope(skeptic, tmp_path):
    (tmp_path / "a.md").write_text("## GET /items\n\nNewest first.")
    (tmp_path / "b.md").write_text("## POST /items\n\nIt is idempotent.")
    found = json.loads(
        skeptic("inspect", "shop.json", "--json", "--exclude", "*/pay", "--docs", "a.md", "--docs", "b.md")
    )
    assert [each["effect"] for each in found["operations"]] == ["read", "write", "write"]
    assert [each["create"] for each in found["resources"]] == ["POST /items"]
    assert {(each["type"], each["value"], each["source"]) for each in found["promises"]} == {
        ("order", "desc", "a.md:3"),
        ("idempotent", True, "b.md:3"),
        ("default", 20, "/paths/~1items/get/parameters/0/schema/default"),
        ("maximum", 100, "/paths/~1items/get/parameters/0/description"),
    }


def test_init_writes_settings_that_correct_a_guess_and_never_overwrites_them(skeptic, tmp_path):
    file = tmp_path / "conf/skeptic.toml"
    skeptic("init", "shop.json", "--config", file)
    edited = file.read_text("utf-8").replace("# allow = []", 'allow = ["POST /items/{id}/pay"]')
    file.write_text(edited, "utf-8")
    assert "0 withheld" in skeptic("inspect", "--config", file)
    assert "exists already" in skeptic("init", "shop.json", "--config", file, status=2)
    assert file.read_text("utf-8") == edited
