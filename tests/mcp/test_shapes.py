import json
import shlex
import sys
from pathlib import Path

import pytest

from skeptic.contract.model.tool_names import named

LIES = {("write_ignored", "remember", "text"), ("write_ignored", "manage_memos", "colour")}


def run(small, *faults, options=("--allow-writes",)):
    (small.folder / "skeptic.toml").write_text('bursts = false\nreads = ["measure", "recall"]\n')
    server = [sys.executable, str(Path(__file__).with_name("shapes_server.py")), str(small.state), *faults]
    return small.skeptic("run", "--mcp", shlex.join(server), *options)


@pytest.mark.parametrize(("faults", "expected"), [((), set()), (("lying",), LIES)])
def test_pairs_and_actions_are_tested_as_rows_and_nothing_is_left(small, faults, expected):
    done = run(small, *faults)
    assert done.returncode == 0, done.stderr
    assert small.findings() == expected
    state = json.loads(small.state.read_text())
    assert (state["slots"], state["memos"]) == ({"motto": "Onward"}, ["1"])
    assert state["calls"] == ["create", "delete", "forget", "get", "measure", "recall", "remember", "update"]
    assert 'reads = ["measure", "recall", "census"]' in " ".join(done.stdout.split())


def test_a_read_only_run_calls_no_action_of_a_tool_that_writes(small):
    run(small, options=("--param", "id=1", "--param", "slot=motto"))
    assert json.loads(small.state.read_text())["calls"] == ["measure", "recall"]


@pytest.mark.parametrize(
    ("names", "meaning"),
    [
        (["create_task", "task_create", "tasksCreate", "manage_tasks action=add"], ("create", "task")),
        (["delete_list", "list_delete"], ("delete", "list")),
        (["list_tasks", "task_list"], ("list", "task")),
    ],
)
def test_names_are_read_in_any_order(names, meaning):
    assert {named(each) for each in names} == {meaning}
