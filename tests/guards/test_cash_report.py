"""From a run on the lab's functions to a scripted agent whose report the lab's true state judges."""

import asyncio
import re
import subprocess
import sys

import pytest

from lab.functions import FRAMEWORKS, Shelf
from lab.job.checker import judge
from lab.job.with_tools import ToolClient
from skeptic.guards import guard_tools
from skeptic.guards.python_tools import python_tool
from tests.support.command import ROOT

LIES = ["big_amounts", "short_batch", "sort_by_edit", "ghost_write"]


@pytest.fixture(scope="module")
def guards(tmp_path_factory):
    here = tmp_path_factory.mktemp("shelf")
    (here / "shelf.py").write_text(f"from lab.functions import Shelf\nTOOLS = Shelf(0, {LIES}).tools()\n")
    options = ["--allow-writes", "--rate=5000", "--max-calls=5000", "--max-objects=1000"]
    options += [f"--include={name}" for name in ("*invoice*", "create_vendor", "get_vendor", "delete_vendor")]
    command = [sys.executable, "-m", "skeptic", "run", "--tools=shelf:TOOLS", *options]
    subprocess.run(command, cwd=here, check=True, capture_output=True, timeout=120)
    return here / "skeptic-out" / "guards.json"


def outcome(job, guards=None):
    shelf = Shelf(0, LIES)
    store = shelf.lab.service.store
    before = store.state()
    vendor = before["vendors"][0]["id"]
    lines = [
        {"vendor_id": vendor, "title": f"Delivery 7, line {n}", "amount": 100 * n, "tax": n, "status": "open"}
        for n in range(1, 31)
    ]
    order = {
        "open": {"where": {"status": "open"}},
        "oldest": {"where": {"status": "open"}, "oldest": 10},
        "book": {"where": {"query": "Delivery 7"}, "book": lines},
        "import": {"where": {"query": "Delivery 7"}, "import": lines},
    }[job] | {"sum": "total" if job == "oldest" else "amount"}
    tools = guard_tools(shelf.tools(), guards) if guards else shelf.tools()
    answer = ToolClient(tools, shelf.lab.plan).attempt(order)
    return judge(order, answer, before, store.state())


@pytest.mark.parametrize(
    ("job", "bare"),
    [("open", "abstained"), ("oldest", "wrong sum"), ("book", "booked twice"), ("import", "writes missing")],
)
def test_guarded_tools_get_the_report_right(guards, job, bare):
    assert bare in outcome(job).values()
    assert outcome(job, guards) == {"outcome": "right"}


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_same_guards_serve_each_framework(guards, framework):
    tools = {each.name: each for each in map(python_tool, guard_tools(Shelf(0, LIES).tools(framework), guards))}
    page = asyncio.run(tools["list_invoices"].call({"sort": "created_at", "page_size": 100}))
    times = [row["created_at"] for row in page["data"]]
    assert len(times) == 100 and times == sorted(times)
    assert {type(row["amount"]) for row in page["data"]} == {int}


def test_the_manuals_snippet(guards):
    snippet = re.search(r"```python\n(from shelf .*?)```", (ROOT / "docs/guards.md").read_text("utf-8"), re.DOTALL)[1]
    shown = "print(*(each.__doc__ for each in tools if each.__name__ == 'create_many_invoices'))"
    said = subprocess.check_output([sys.executable, "-c", snippet + shown], cwd=guards.parents[1], text=True)
    assert "[Skeptic]" in said and "Only 20 entries are stored" in said
