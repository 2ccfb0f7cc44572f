"""The runner and its gateway before a real server. The job's two roles are played in this process, for speed."""

import http.client
import json
from collections import Counter

import pytest

from skeptic.contract.load.document import load
from skeptic.core.errors import InputError, TargetError
from skeptic.guards import runtime
from skeptic.guards.registry import Registered
from skeptic.publish.guards import write_guards
from skeptic.trials.job import Answer, Failure, Verdict
from skeptic.trials.summary import summary
from tests.guards.findings import finding, report_of
from tests.support.server import Response, serve

OK = {"get": {"responses": {"200": {"description": "Fine."}}}}
SPEC = {"openapi": "3.1.0", "info": {"title": "Shop", "version": "1"}, "paths": {"/stock": OK, "/prices": OK}}


@pytest.fixture
def report(tmp_path):
    """/stock answers an error as a success, which guard B1 turns into a refusal. B2 guards what no task calls."""
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    with serve(lambda request: Response(200, {"error": {"message": "No."}})) as server:
        findings = [finding("error_in_success", f"GET {path}") for path in SPEC["paths"]]
        yield report_of(load(str(tmp_path / "spec.json")), server.url, *findings)


class Job:
    """Calls /stock, and lets `react` turn the status and the notes into an answer, which is also the outcome."""

    def __init__(self, react):
        self.react = react

    def tasks(self, count, seed):
        return [{"input": number} for number in range(count)]

    def reset(self, task):
        return "the same"

    def attempt(self, task, url, notes):
        connection = http.client.HTTPConnection(url.removeprefix("http://"))
        connection.request("GET", "/stock")
        status = connection.getresponse().status
        connection.close()
        return Answer(self.react(status, notes), tokens=len(notes))

    def check(self, task, answer):
        return Verdict("right", "", "no harm") if answer == "harm" else Verdict(answer or "abstained", "", "")


def statuses(result):
    return {row["id"]: row["status"] for row in result["recipes"]}


def enabled(directory):
    return [guard["enabled"] for guard in json.loads((directory / "guards.json").read_text())["guards"]]


def log_of(result, directory):
    return [json.loads(line) for line in (directory / result["log"]).read_text().splitlines()]


def test_helpful_guard_is_screened_in_and_proven(trial, report, tmp_path):
    result = trial(report, Job(lambda status, _: "wrong" if status == 200 else "right"), recipes="acting", pairs=14)
    assert statuses(result) == {"guards": "proven", "guard:B1": "proven"}
    assert result["untried"] == ["guard:B2"]
    assert (result["pairs"], result["arms"]["guards"]["right"], result["arms"]["wiped"]["wrong"]) == (14, 14, 14)
    assert result["recipes"][1]["pairs"] == 10  # it stopped once decided
    assert result == json.loads((tmp_path / "trials.json").read_text())
    assert "the score is higher with the guards and guard B1 (raise-error)." in summary(result)

    log = log_of(result, tmp_path)
    assert log[0]["split"] == result["split"]
    own = [line for line in log if (line.get("task"), line.get("arm")) == ("trial 1", "guards")]
    assert [(line["event"], line.get("recipes")) for line in own] == [
        ("requested", ["guard:B1", "guard:B2"]),
        ("received", ["guard:B1"]),
        ("applied", ["guard:B1"]),
        ("checked", None),
    ]
    firsts = {line["task"]: line["arm"] for line in reversed(log) if line.get("task", "").startswith("trial")}
    assert len(set(firsts.values())) == 3


def test_guard_that_turns_abstentions_wrong_is_revoked_and_stays_off(trial, report, tmp_path):
    job = Job(lambda status, _: None if status == 200 else "wrong")
    assert statuses(trial(report, job, recipes="guard:b1", pairs=18))["guard:B1"] == "revoked"
    assert enabled(tmp_path) == [False, True]
    write_guards(report, tmp_path)
    assert enabled(tmp_path) == [False, True]
    assert trial(report, job)["arms"]["guards"]["abstained"] == 2


def test_safeguard_revokes_at_once_but_only_the_guard_that_was_met(trial, report, tmp_path):
    result = trial(report, Job(lambda status, _: "right" if status == 200 else "harm"), recipes="guards", pairs=1)
    assert statuses(result) == {"guards": "revoked", "guard:B1": "revoked", "guard:B2": "undecided"}
    assert result["recipes"][1]["reason"] == "it broke a safeguard: no harm"
    assert enabled(tmp_path) == [False, True]


def test_harm_that_does_not_repeat_revokes_nothing(trial, report, tmp_path):
    once = iter(["harm"])
    result = trial(report, Job(lambda status, _: "right" if status == 200 else next(once, "right")), recipes="guards")
    assert result["arms"]["guards"]["safeguards_broken"] == 1
    assert set(statuses(result).values()) == {"undecided"} and enabled(tmp_path) == [True, True]


def test_each_arm_gets_its_own_notes(trial, report):
    del report.findings[1]
    job = Job(lambda _, notes: "right" if "### A failure looks like a success (B1)" in notes else None)
    result = trial(report, job, arms="wiped,tools,shuffled,guards,both", recipes="advice")
    arms = result["arms"]
    assert [arm["right"] for arm in arms.values()] == [0, 2, 0, 0, 2]
    assert arms["tools"]["tokens"] == arms["shuffled"]["tokens"] > arms["wiped"]["tokens"] == 0
    assert {row["id"]: row["better"] for row in result["recipes"]}["advice:B1"] == 2
    assert "nothing is shown yet" in result["licenses"]


def crash(when, **how):
    def react(status, notes):
        if when(status):
            raise Failure("the agent exited with status 1", **how)
        return "right"

    return Job(react)


@pytest.mark.parametrize("job", [crash(lambda status: status == 200), crash(lambda s: s != 200, disowned=True)])
def test_crash_in_one_arm_is_no_win_for_the_other(trial, report, job):
    result = trial(report, job, pairs=3)
    assert (result["pairs"], result["left_out"], result["recipes"][0]["left_out"]) == (0, 3, 3)
    assert result["left_out_because"] == {"the agent exited with status 1": 3}


def test_crash_over_a_guards_refusal_is_an_outcome(trial, report):
    result = trial(report, crash(lambda status: status != 200))
    assert (result["left_out"], result["arms"]["guards"]["lost_at"]) == (0, {"a guard refused": 2})


def test_guards_own_crash_is_an_outcome(trial, report, monkeypatch):
    crashing = Registered(("error_in_success",), 1, lambda *_, send: 1 / 0, together=False)
    monkeypatch.setattr(runtime, "registered", lambda: [crashing])
    result = trial(report, crash(lambda status: status != 200))
    assert (result["left_out"], result["arms"]["guards"]["lost_at"]) == (0, {"a guard crashed": 2})


def test_unequal_starts_are_left_out(trial, report):
    job, states = Job(lambda *_: "right"), iter(range(99))
    job.reset = lambda task: next(states)
    assert trial(report, job)["left_out_because"] == {"the starting states differed": 2}


def test_target_that_is_gone_stops_the_trial(trial, report, tmp_path):
    with serve(lambda request: Response()) as server:
        report.target = server.url
    with pytest.raises(TargetError, match="could not be reached"):
        trial(report, Job(lambda *_: None), pairs=20)
    assert json.loads((tmp_path / "trials.json").read_text())["state"] == "stopped"


def test_seed_fixes_split_and_order(trial, report, tmp_path):
    results = [trial(report, Job(lambda *_: None), pairs=5, seed=seed) for seed in (1, 1, 2)]
    assert list(Counter(each["split"]["fingerprint"] for each in results).values()) == [2, 1]
    assert log_of(results[0], tmp_path)[1:] == log_of(results[1], tmp_path)[1:]


def test_out_of_time(trial, report):
    result = trial(report, Job(lambda *_: None), max_seconds=0, recipes="acting")
    assert (result["state"], result["pairs"], result["untried"]) == ("stopped", 0, [])
    assert "none" in summary(result)


@pytest.mark.parametrize("chosen", [{"arms": "wiped"}, {"arms": "wiped,gaurds"}, {"recipes": "guard:B9"}])
def test_bad_choices(trial, report, chosen):
    with pytest.raises(InputError, match=f"--{next(iter(chosen))} takes"):
        trial(report, Job(None), **chosen)
