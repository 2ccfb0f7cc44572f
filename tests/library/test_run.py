import asyncio
import dataclasses
import inspect
import json
import os
import re
import signal
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import pytest
import yaml
from pydantic import Field

import skeptic
from tests.library.notebook import notebook, served
from tests.support import command
from tests.support.server import Response, serve

CAPPED = [("limit_capped", "GET /notes", "limit", 20)]
SPEC = notebook().openapi() | {"servers": []}


def found(result):
    return [(each.kind, each.operation, each.parameter, each.value) for each in result.findings]


def python(script):
    environment = {**os.environ, "PYTHONPATH": str(command.ROOT), "TMPDIR": os.getcwd()}
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment, timeout=120)


def test_the_result_is_what_the_command_writes():
    Path("spec.json").write_text(json.dumps(SPEC))
    with served(notebook(cap=20)) as server:
        result = skeptic.run(Path("spec.json"), url=server.url, dir="mine")
        command.skeptic("run", "spec.json", "--url", server.url, "--dir", "theirs")
    assert (found(result), result.dir) == (CAPPED, Path("mine"))
    for written in map(command.document, ("mine", "theirs")):
        assert list(map(dataclasses.asdict, result.findings + result.unpublished)) == written["findings"]
        assert list(map(dataclasses.asdict, result.promises)) == written["promises"]


def test_a_dict_is_read_as_its_file_would_be():
    spec = yaml.safe_load(yaml.safe_dump(SPEC).replace("'200'", "200").replace("0.1.0", "2020-01-01"))
    with served(notebook(cap=20)) as server:
        assert found(skeptic.run(types.MappingProxyType(spec), url=server.url)) == CAPPED


def test_a_collection_may_be_a_dict_too():
    collection = {"info": {"name": "Notes"}, "item": [{"request": {"method": "GET", "url": "{{base}}/notes"}}]}
    with served(notebook()) as server:
        Path("local.json").write_text(json.dumps({"values": [{"key": "base", "value": server.url}]}))
        assert skeptic.run(collection, environment=Path("local.json")).target == server.url
    assert server.requests[0].path == "/notes"


def test_every_option_of_the_command_is_a_keyword():
    usage = command.skeptic("run", "--help").stdout
    flags = {each.replace("-", "_") for each in re.findall(r"(?m)^  (?:-\w, )?--([\w-]+)", usage)}
    otherwise = {"header", "param", "baseline", "update_baseline", "dry_run", "help"}
    assert flags - set(inspect.signature(skeptic.run).parameters) == otherwise


def test_functions_are_a_target():
    def list_notes(limit: Annotated[int, Field(ge=1, le=50)] = 5, offset: int = 0) -> list[dict]:
        """List the notes."""
        return [{"id": number} for number in range(70)][offset : offset + min(limit, 20)]

    assert ("limit_capped", "list_notes", "limit", 20) in found(skeptic.run(tools=[list_notes], rate=1000))


def test_an_mcp_server_is_started_from_its_words():
    result = skeptic.run(mcp=[sys.executable, command.ROOT / "tests/mcp/small_server.py", "state.json"], max_calls=15)
    assert 0 < result.calls <= 15
    assert any(each.verdict != "untested" for each in result.promises)


def test_it_says_nothing_and_leaves_nothing(scratch):
    done = python("""
import pathlib, shutil, skeptic, sys
assert not {"httpx", "pydantic", "typer"} & set(sys.modules)
from tests.library.notebook import notebook
app = notebook(cap=20)
app.openapi()["components"]["schemas"]["Spare"] = {"$ref": "#/nowhere"}
result = skeptic.run(app=app, allow_writes=True)
assert result.findings and "#/nowhere" in result.warnings[0] and (result.dir, result.left) == (None, [])
pathlib.Path("out").mkdir()
pathlib.Path("out/guards.json").write_text("{")
assert "guards.json.damaged" in skeptic.run(app=app, dir="out").warnings[-1]
shutil.rmtree("out")
""")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(scratch.iterdir()) == []


def test_it_works_in_a_running_loop_and_in_threads_side_by_side():
    async def inside():
        return skeptic.run(app=notebook(cap=20))

    assert found(asyncio.run(inside())) == CAPPED
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda cap: found(skeptic.run(app=notebook(cap=cap))), (20, 50))) == [CAPPED, []]


@pytest.mark.parametrize("call", ["go()", "asyncio.run(inside())"])
def test_ctrl_c_cleans_up_first(call, scratch):
    done = python(f"""
import asyncio, os, signal, skeptic
from tests.library.notebook import notebook
signal.signal(signal.SIGINT, signal.default_int_handler)
creates = iter(range(10_000))
app = notebook(on_create=lambda: next(creates) == 3 and os.kill(os.getpid(), {signal.SIGINT.value}))
go = lambda: skeptic.run(app=app, allow_writes=True, rate=100)
async def inside():
    go()
try:
    {call}
except KeyboardInterrupt:
    print(len(app.state.rows), *app.state.events, next(creates) < 40)
""")
    assert (done.stdout, done.stderr) == ("70 started stopped True\n", "")
    assert list(scratch.iterdir()) == []


def test_rows_that_are_left_are_named_and_the_command_removes_them():
    allowed = []
    app = notebook(may_delete=lambda: allowed)
    with served(app) as server:
        result = skeptic.run(SPEC, url=server.url, allow_writes=True)
        with pytest.raises(AssertionError, match=rf"(?s){list(app.state.rows)[70]}.*cleanup --dir {result.dir}"):
            result.assert_clean()
        allowed.append(True)
        command.skeptic("cleanup", "--dir", result.dir)
    assert len(app.state.rows) == 70


def test_an_error_names_the_directory_that_knows_the_rows(scratch):
    app = notebook()

    async def locked(scope, receive, send):
        if scope["type"] == "lifespan" or len(app.state.rows) == 70:
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})

    with pytest.raises(skeptic.TargetError) as raised:
        skeptic.run(SPEC, app=locked, allow_writes=True)
    (kept,) = scratch.iterdir()
    assert str(kept) in raised.value.__notes__[-1]
    assert "app=" in command.skeptic("cleanup", "--dir", kept, code=2).stderr
    assert skeptic.run(SPEC, app=app, allow_writes=True, dir=kept, max_objects=0).left == []
    assert len(app.state.rows) == 70


def test_a_baseline_accepts_what_is_known_and_no_more():
    result = skeptic.run(app=notebook(cap=20))
    with pytest.raises(skeptic.InputError, match="write_baseline"):
        result.assert_clean("baseline.json")
    result.write_baseline("baseline.json")
    result.assert_clean("baseline.json")
    with pytest.raises(AssertionError, match="the limit was 20, and is now 10"):
        skeptic.run(app=notebook(cap=10)).assert_clean(baseline="baseline.json")
    with pytest.raises(AssertionError, match="Lost coverage"):
        skeptic.run(app=notebook(), exclude="/notes/*").assert_clean(baseline="baseline.json")


def test_a_run_that_tested_nothing_or_a_part_is_not_clean():
    with serve(lambda request: Response(404, {})) as server:
        nothing = skeptic.run(SPEC, url=server.url)
    Path("empty.json").write_text('{"format": 1, "findings": [], "tested": []}')
    for leave in ({}, {"partial": True}, {"baseline": "empty.json"}):
        with pytest.raises(AssertionError, match="Nothing was tested"):
            nothing.assert_clean(**leave)
    with pytest.raises(skeptic.InputError, match="no baseline was written"):
        nothing.write_baseline("empty.json")
    part = skeptic.run(app=notebook(), max_calls=20)
    with pytest.raises(AssertionError, match="did not finish"):
        part.assert_clean()
    part.assert_clean(partial=True)


CIRCLE = {"openapi": "3.1.0"}
CIRCLE["paths"] = CIRCLE


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "No description"),
        ({"spec": "missing.json"}, "missing.json"),
        ({"spec": 3}, "a file, a URL or a dict"),
        ({"spec": {"a": 1}}, "without `paths`"),
        ({"spec": CIRCLE}, "cannot be written as JSON"),
        ({"spec": SPEC}, "keyword url="),
        ({"app": notebook}, "ASGI application"),
        ({"app": "shop:app"}, "ASGI application"),
        ({"app": notebook(), "mcp": "server"}, "Leave out"),
        ({"app": notebook(), "dir": __file__}, "test_run.py"),
        ({"tools": []}, "tool"),
        ({"tools": 3}, "tool"),
        ({"allow_writes": "false"}, "True or False"),
        ({"max_calls": 0}, "at least 1"),
        ({"rate": "2"}, "a number"),
        ({"headers": ["Key: hunter2"]}, "a dict"),
        ({"headers": {"Key": None}}, "has no value"),
        ({"headers": {"Key": "hunter2\r\nHost: x"}}, "line break"),
    ],
)
def test_bad_input_is_named(given, said, scratch):
    with pytest.raises(skeptic.InputError, match=said) as raised:
        skeptic.run(**given)
    assert "hunter2" not in str(raised.value)
    assert list(scratch.iterdir()) == []


def test_pytest_shows_the_findings_of_the_manual_and_no_credential():
    page = (command.ROOT / "docs/library.md").read_text(encoding="utf-8")
    Path("shop.py").write_text("from tests.library.notebook import notebook\napp = notebook(cap=20)")
    refused = "def test_refused():\n    skeptic.run('missing.json', headers={'Key': 'hunter' + '2'})"
    Path("test_shop.py").write_text(re.findall(r"(?s)```python\n(.*?)```", page)[0] + refused)
    said = python("import pytest; pytest.main(['-q', '--showlocals', 'test_shop.py'])").stdout
    shown = re.findall(r"(?s)```text\n(.*?)```", page)[0].splitlines()
    assert [line for line in shown if line.strip() not in said] == []
    assert "2 failed" in said
    assert "hunter2" not in said


def test_the_snippets_of_the_manual_run(monkeypatch, capsys):
    page = (command.ROOT / "docs/library.md").read_text(encoding="utf-8")
    monkeypatch.setitem(sys.modules, "shop", types.SimpleNamespace(app=notebook()))
    Path("openapi.json").write_text(json.dumps(SPEC))
    with served(notebook(cap=20)) as server:
        names = {"url": server.url, "token": "hunter2hunter2", "asyncio": asyncio}
        for snippet in re.findall(r"(?s)```python\n(.*?)```", page):
            exec(snippet, names)
    names["test_the_docs_are_true"]()
    assert asyncio.run(names["check"]()).findings == []
    assert capsys.readouterr().out.startswith("limit_capped GET /notes")
    assert server.requests[0].headers["authorization"] == "Bearer hunter2hunter2"
