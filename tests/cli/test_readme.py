"""The README's snippets, run as they stand but for the address of the API."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import document
from tests.support.tables import TEXT, Table, description, serving

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
INSTALL, OWN_API, WAYS_IN = re.findall(r"(?s)```sh\n(.*?)```", README)
[PYTHON] = re.findall(r"(?s)```python\n(.*?)```", README)

SHELF = '''
from fastapi import FastAPI

app = FastAPI()


@app.get("/hours")
def get_hours() -> dict[str, int]:
    """Returns the opening hours."""
    return {"opens": 9}


TOOLS = [get_hours]
'''
SERVER = """
from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from shelf import get_hours

server = MCPServer("shelf")
server.tool(annotations=ToolAnnotations(readOnlyHint=True))(get_hours)
server.run()
"""


@pytest.fixture
def shell(tmp_path):
    """Runs a line in a folder that has each file that the README names."""
    table = Table("books", {"title": TEXT}, [{"title": "Tides"}, {"title": "Moss"}])
    with serving(table) as (_, _, url):
        call = {"request": {"method": "GET", "url": f"{url}/books?limit=1"}, "response": {"status": 200}}
        files = {
            "openapi.json": description(table),
            "shop.postman_collection.json": {
                "info": {
                    "name": "Shop",
                    "schema": "https://schema.getpostman.com/json/collection/v2.1.0/collection.json",
                },
                "item": [{"name": "List books", "request": {"method": "GET", "url": "{{base}}/books"}}],
            },
            "staging.json": {"name": "Staging", "values": [{"key": "base", "value": url, "enabled": True}]},
            "calls.har": {"log": {"version": "1.2", "entries": [call]}},
        }
        for name, text in (
            {n: json.dumps(v) for n, v in files.items()} | {"shelf.py": SHELF, "server.py": SERVER}
        ).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        variables = os.environ | {"TOKEN": "t0ken", "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}

        def run(line, given=""):
            line = line.replace("https://api.example.com", url)
            done = subprocess.run(
                line, shell=True, cwd=tmp_path, env=variables, input=given, text=True, capture_output=True
            )
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
            return done.stdout

        yield run
    assert table.is_as_found


def has_a_verdict(folder):
    return any(each["verdict"] != "untested" for each in document(folder / "skeptic-out")["promises"])


def test_ci_runs_the_test_command():
    assert INSTALL.splitlines()[-1] in (ROOT / ".ci/run").read_text(encoding="utf-8").splitlines()


def test_the_lines_for_an_api_run_in_turn_and_the_python_lines_after_them(shell, tmp_path):
    for line in OWN_API.splitlines():
        shell(line)
    assert has_a_verdict(tmp_path)
    shell("skeptic run --tools shelf:TOOLS --rate 100 --dir tools && mv tools/guards.json skeptic-out/")
    assert shell("python -", PYTHON + "print(tools[0]())") == "{'opens': 9}\n"


@pytest.mark.parametrize("line", WAYS_IN.splitlines(), ids=lambda line: line.rpartition("# ")[2])
def test_each_way_in_tests_something(shell, tmp_path, line):
    shell(line)
    assert has_a_verdict(tmp_path)
