"""From a run on the lab's functions to a scripted agent whose report the lab's true state judges."""

import subprocess
import sys

import pytest

from lab.functions import Shelf
from lab.job.checker import judge
from lab.job.with_tools import ToolClient
from skeptic.guards import guard_tools

LIES = ["big_amounts", "short_batch", "sort_by_edit", "ghost_write"]


@pytest.fixture(scope="module")
def guards(tmp_path_factory):
    here = tmp_path_factory.mktemp("shelf")
    (here / "shelf.py").write_text(f"from lab.functions import Shelf\nTOOLS = Shelf(0, {LIES}).tools()\n")
    options = ["--allow-writes", "--rate=5000", "--max-calls=5000", "--include=*invoice*", "--include=list_vendors"]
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
    [("open", None), ("oldest", "wrong sum"), ("book", "booked twice"), ("import", "writes missing")],
)
def test_guarded_tools_get_the_report_right(guards, job, bare):
    assert outcome(job).get("lost_at") == bare and outcome(job)["outcome"] != "right"
    assert outcome(job, guards) == {"outcome": "right"}


def test_the_descriptions_come_from_the_file_alone(guards):
    tools = {each.__name__: each for each in guard_tools(Shelf(0, LIES).tools(), guards)}
    assert "[Skeptic]" in tools["create_many_invoices"].__doc__ and "20" in tools["create_many_invoices"].__doc__
    assert "[Skeptic]" not in tools["list_vendors"].__doc__
