"""Whole runs on Python tools."""

import json
import re
import shlex
import subprocess
import sys

import pytest

import skeptic as library
from answer_key import bench
from answer_key.scoring import score
from answer_key.tools import functions_key
from lab.functions import FRAMEWORKS, Shelf
from tests.support.command import ROOT, findings, skeptic

PAGE = (ROOT / "docs/python-tools.md").read_text(encoding="utf-8")
NOTES = """
import sqlite3, uuid
from dataclasses import dataclass

print("loading")
db = sqlite3.connect(":memory:")  # it serves only the thread that opened it

@dataclass
class Note:
    id: str
    title: str
    stars: int | None

async def get_note(note_id: str) -> Note | None:
    row = db.execute("select * from notes where id = ?", (note_id,)).fetchone()
    return row and Note(*row)

def create_note(title: str, stars: int | None = None) -> Note:
    note = Note(uuid.uuid4().hex, title, stars)
    db.execute("insert into notes values (?, ?, ?)", (note.id, title, stars))
    return note

async def update_note(note_id: str, stars: int | None = None) -> Note:
    if not db.execute("update notes set stars = coalesce(?, stars) where id = ?", (stars, note_id)).rowcount:
        raise KeyError(note_id)
    return await get_note(note_id)

def delete_note(note_id: str) -> None:
    if not db.execute("delete from notes where id = ?", (note_id,)).rowcount:
        raise KeyError(note_id)

db.execute("create table notes (id, title, stars)")
TOOLS = [get_note, create_note, update_note, delete_note]
"""
HANGING = """
import asyncio, threading
from skeptic.ledger.exchange import Call
from skeptic.targets.functions.target import FunctionTarget

def get_stuck():
    threading.Event().wait()

def get_book():
    return {"id": 1}

async def main():
    target = await FunctionTarget.open([get_stuck, get_book], deadline=0.5)
    print([(await target.send(Call(name, body={}))).status for name in ("get_stuck", "get_book")])

asyncio.run(main())
"""


def test_the_manuals_example_and_the_commands_after_it(tmp_path):
    (tmp_path / "shelf.py").write_text(re.search(r"(?s)```python\n(.*?)```", PAGE)[1])
    skeptic(*shlex.split(re.search(r"(?m)^skeptic (run .*)", PAGE)[1]), cwd=tmp_path)
    out = tmp_path / "skeptic-out"
    assert {key: each["value"] for key, each in findings(out).items()} == {("limit_capped", "list_books", "limit"): 25}
    assert "guard_tools" in (out / "TOOLS.md").read_text(encoding="utf-8")
    assert "Nothing has changed" in skeptic("check", "--rate", 100, cwd=tmp_path).stdout
    assert "Run this there" in skeptic("check", "--dir", out, cwd=out, code=2).stderr


def test_honest_functions_are_not_accused(tmp_path):
    (tmp_path / "notes.py").write_text(NOTES)
    inspected = json.loads(skeptic("inspect", "--tools", "notes:TOOLS", "--json", cwd=tmp_path).stdout)
    assert len(inspected["operations"]) == 4
    done = skeptic("run", "--tools", "notes:TOOLS", "--allow-writes", "--rate", 10_000, cwd=tmp_path)
    assert "Reached 4 of 4 operations" in done.stdout
    assert "loading" not in done.stdout + done.stderr
    assert findings(tmp_path / "skeptic-out") == {}
    assert "Nothing that Skeptic created remains" in skeptic("cleanup", cwd=tmp_path).stdout


def test_a_tool_that_hangs_holds_up_neither_the_next_nor_the_exit():
    done = subprocess.run([sys.executable, "-c", HANGING], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr, done.returncode) == ("[None, 200]\n", "", 0)


@pytest.mark.parametrize("framework", FRAMEWORKS[1:])
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_a_lie_is_found_through_each_framework(framework):
    pytest.importorskip({"langchain": "langchain_core"}.get(framework, framework.replace("-", "_")))
    key = functions_key(3, ["page_cap"])  # a seed with no cursors, whose ageing takes time
    (lie,) = [each for each in key["entries"] if each["id"] == "page_cap"]
    result = library.run(tools=Shelf(3, ["page_cap"]).tools(framework), include=[lie["operation"]], rate=10_000)
    found = [(each.kind, each.operation, each.value) for each in result.findings]
    assert found == [("limit_capped", lie["operation"], lie["value"])]


def test_the_lab_as_plain_functions():
    report, _, audit = bench.probe(0, None, None, [], "plain")
    result = score(report["findings"], functions_key(0))
    assert (result.false_alarms, audit["rows_left"], audit["foreign_rows_changed"]) == ([], 0, 0)
    assert result.recall >= 0.9
