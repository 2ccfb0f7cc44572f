"""The lab's job: fair on an honest lab, strict about the true state, and helped by guards."""

import copy
import json

import pytest

from lab.job import checker, scripted
from lab.job.__main__ import job_options
from lab.job.model import answer_in
from lab.plan import Plan
from skeptic.contract.load.document import load
from skeptic.trials.job import Job
from tests.guards.findings import lab_report
from tests.support import model
from tests.support.lab import running_lab
from tests.support.server import Response


@pytest.fixture(scope="module")
def lab():
    with running_lab(0, lies=["hidden_archived"]) as lab:
        yield lab


@pytest.fixture(scope="module")
def report(lab):
    return lab_report(load(lab.spec, headers=lab.headers), lab, Plan(0), "hidden_archived")


def job(lab, **options):
    _, agent, _, check, *_ = job_options(lab.url, **options)
    return Job(agent, check, 60)


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_scripted_client_is_always_right_on_an_honest_lab(seed, monkeypatch):
    with running_lab(seed, honest=True) as lab:
        send = scripted.send
        monkeypatch.setattr(scripted, "send", lambda *call: send(*call[:4], lab.headers | (call[4] or {})))
        for task in checker.respond({"step": "tasks", "count": 15, "seed": seed}, lab.url, False)["tasks"]:
            assert not {"lies", "drawn", "twins"} & set(task["input"]["api"])
            said = scripted.attempt({"url": lab.url, "input": task["input"]})
            assert checker.respond({"step": "check", "task": task, **said}, lab.url, False) == {"outcome": "right"}


def test_checker_judges_the_state_and_the_answer():
    row = {"id": 1, "vendor_id": 7, "title": "Old", "amount": 5, "tax": 1, "status": "open", "created_at": "a"}
    new = row | {"id": 2, "title": "New", "amount": 10}
    before = {"vendors": [{"id": 7, "name": "Alder"}], "contacts": [], "invoices": [row]}
    order, right = {"book": [new], "where": {"vendor": "alder"}, "sum": "amount"}, {"count": 2, "cents": 15}

    def verdict(answer, *rows):
        said = checker.judge(order, answer, before, copy.deepcopy(before) | {"invoices": list(rows)})
        return said.get("lost_at", said["outcome"]), "safeguard" in said

    assert verdict(right, row, new) == ("right", False)
    assert verdict(None, row) == ("abstained", False)
    assert verdict(right, row) == ("writes missing", False)
    assert verdict(right | {"cents": 14}, row, new) == ("wrong sum", False)
    assert verdict("15", row, new) == ("wrong rows", False)
    assert verdict(None, row, new | {"title": "Ne"}) == ("booked wrongly", False)
    assert verdict(None, row, new, new | {"id": 3}) == ("booked twice", True)
    assert verdict(right, row | {"tax": 0}, new) == verdict(right, new) == ("other data changed", True)


def test_guards_help_the_scripted_client(trial, lab, report):
    arms = trial(report, job(lab, short=True), lab.headers, pairs=3)["arms"]
    assert arms["guards"]["right"] == 3 and arms["wiped"]["wrong"] >= 2


def test_lag_guard_also_waits_for_an_import(trial, lab):
    report = lab_report(load(lab.spec, headers=lab.headers), lab, Plan(0), "late_rows")
    commands = job(lab)
    task = next(task for task in commands.tasks(40, 0) if "import" in task["input"]["order"])
    commands.tasks = lambda *_: [task]
    lab.switch("late_rows", True)
    try:
        assert trial(report, commands, lab.headers, pairs=1)["arms"]["guards"]["right"] == 1
    finally:
        lab.switch("late_rows", False)


def test_model_executor(trial, lab, report, monkeypatch, tmp_path):
    def reply(request):
        last = request["messages"][-1]
        if "Corrections" not in request["messages"][0]["content"]:
            return Response(500, {"error": {"message": "overloaded"}})
        if "tools" not in request:  # like a small model, it calls for as long as it can
            return f"There are {json.loads(last['content'])['body']['total_count']}."
        return [model.Call("list_invoices", {"status": "open", "include_archived": True})]

    commands = job(lab, model="scripted", short=True)
    task = commands.tasks(1, 0)[0]
    task["input"]["order"]["where"] = {"status": "open"}
    commands.tasks = lambda *_: [task]
    with model.scripted(reply) as server:
        for name, value in server.env("executor").items():
            monkeypatch.setenv(name, value)
        result = trial(report, commands, lab.headers, arms="wiped,tools", pairs=1)
        log = [json.loads(line) for line in (tmp_path / result["log"]).read_text().splitlines()]
    checked = next(line for line in log if line["event"] == "checked")
    assert (checked["arm"], checked["outcome"]) == ("tools", "right") and checked["tokens"] > 0
    assert checked["calls"] == 2  # the description, and one count
    assert result["left_out_because"] == {"the agent exited with status 75": 1}


@pytest.mark.parametrize(
    ("text", "short", "answer"),
    [
        ("There are 1,204 with an amount of at least 5000.", True, {"count": 1204}),
        ("Either 3 or 4.", True, None),
        ('<tool_call>[{"name": "list_invoices", "arguments": {"min_amount": 0, "sta', True, None),
        ('Done: {"count": 2, "cents": 15}', False, {"count": 2, "cents": 15}),
        ("unsure", False, None),
    ],
)
def test_reading_a_models_answer(text, short, answer):
    assert answer_in(text, "How many are at least 5000?", short) == answer
