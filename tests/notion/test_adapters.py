"""The how-to's adapter, installed as another package would install it."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from skeptic.cli import main
from skeptic.contract.settings.file import Settings
from skeptic.core.errors import InputError
from skeptic.targets import adapters
from tests.support.server import Response, serve

HOW_TO = (Path(__file__).parents[2] / "docs" / "side-tools.md").read_text().partition("# Writing an adapter")[2]
LIMIT = {"name": "limit", "in": "query", "schema": {"type": "integer", "maximum": 50, "x-skeptic-source": "Manual, 4"}}
BOOKS = {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "integer"}}}}
LISTED = {"200": {"description": "Books.", "content": {"application/json": {"schema": BOOKS}}}}
LIST = {"summary": "List books", "x-skeptic-sent-as": "POST /rpc", "parameters": [LIMIT], "responses": LISTED}


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    def block(language):
        return re.search(rf"```{language}\n(.*?)```", HOW_TO, re.DOTALL)[1]

    [(group, offered)] = tomllib.loads(block("toml"))["project"]["entry-points"].items()
    offered |= {"broken": "no_such_module:ADAPTER", "wrong": "json:loads"}
    info = tmp_path / "shelf_adapter-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: shelf-adapter\nVersion: 1\n")
    (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *(f"{k} = {v}" for k, v in offered.items())]))
    (tmp_path / "shelf_adapter.py").write_text(block("python"))
    (tmp_path / "shelf.json").write_text(json.dumps({"openapi": "3.1.0", "paths": {"/books": {"get": LIST}}}))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_how_to_gives_a_working_adapter(tmp_path):
    def lenient(request):
        asked = request.json["with"]
        if request.path != "/rpc" or asked.keys() - {"limit"}:
            return Response(400, {"error": "unknown"})
        return Response(200, [{"id": number} for number in range(min(asked.get("limit", 70), 70))])

    with serve(lenient) as server, pytest.raises(SystemExit) as stopped:
        main(["run", "--adapter", "Shelf", "--url", server.url])
    assert stopped.value.code == 0
    document = json.loads((tmp_path / "skeptic-out" / "findings.json").read_text())
    [finding] = document["findings"]
    assert (finding["kind"], finding["status"]) == ("constraint_unenforced", "confirmed")
    assert {each["source"] for each in document["promises"] if each["type"] == "maximum"} == {"Manual, 4"}
    assert "curl" not in (tmp_path / "skeptic-out" / "probes" / f"{finding['probes'][0]}.json").read_text()


@pytest.mark.parametrize(
    ("name", "message"), [("nation", "Installed: .*notion"), ("broken", "cannot be loaded"), ("wrong", "is no Adapter")]
)
def test_an_adapter_that_cannot_be_used_is_named(name, message):
    with pytest.raises(InputError, match=message):
        adapters.find(name)


def test_the_users_settings_win():
    own = {"bursts": False, "rate": 3, "exclude": ["/a"], "include": ["/b"], "params": {"x": 1, "y": 2}}
    adapter = adapters.Adapter(description=Path(), settings=own)
    given = Settings(bursts=True, exclude=("/c",), include=("/d",), params={"y": 3})
    merged = adapters.settings_of(adapter, given)
    assert merged == Settings(bursts=True, rate=3, exclude=("/c", "/a"), include=("/d",), params={"x": 1, "y": 3})
    assert adapters.settings_of(adapter, merged) == merged
    with pytest.raises(InputError, match="its own description"):
        adapters.settings_of(adapter, Settings(spec="other.json"))
