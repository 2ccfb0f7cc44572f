"""A write that is accepted for later is judged by how its task ends."""

import pytest

from skeptic.ledger.store import Ledger
from skeptic.rig import receipts
from tests.experiments.written import docs_of, reply
from tests.support.command import findings, promise, skeptic
from tests.support.depot import Depot, description, serving


def run(depot, directory):
    with serving(depot) as target:
        skeptic("run", *target, "--allow-writes", "--dir", directory)
    assert list(depot.crates) == ["first"]
    return {each for each in findings(directory) if each[2] != "code"}  # its rule for a code is unstated


def test_lies_behind_a_receipt_are_found_and_replay_offline(tmp_path):
    assert run(Depot(lying=True), tmp_path) == {
        ("value_truncated", "POST /crates", "note"),
        ("requirement_undocumented", "POST /crates", "lane"),
    }
    skeptic("verify", "--dir", tmp_path)
    with Ledger.open(tmp_path) as ledger:
        assert ledger.fetch(ledger.last("model").data["model"])["resources"]["crates"]["key"] == ["code"]
        writes = [ledger.exchange(each.data["exchange"]) for each in ledger.records("ending")]
        assert {ledger.exchange(each.ending.read).call.operation for each in writes} == {"GET /errands/{number}"}


def test_an_honest_queue_is_cleared_by_its_location_header(tmp_path):
    assert run(Depot(receipt="location"), tmp_path) == set()
    assert promise(tmp_path, "POST /crates", "lane", "ignored")["verdict"] == "held"


def receipt(body, **headers):
    return reply("POST /crates", body, 202, sent={"code": "mine"}, headers=headers)


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (receipt({}, location="/v2/errands/7"), [{"number": "7"}]),
        (receipt({"links": {"poll": "http://api.test/errands/7"}}), [{"number": "7"}]),
        (receipt({}, location="http://other.test/errands/7"), []),
        (receipt({}, location="/errands/..%2Fcrates"), []),
        (receipt({}, location="/crates/mine"), []),
        (receipt({"code": "mine", "status": "queued"}), []),
    ],
)
def test_a_link_leads_only_to_a_documented_read_of_something_else(write, expected):
    assert [each.path for each in receipts.leads(docs_of(description()["paths"]), write)] == expected


@pytest.mark.parametrize(
    ("body", "stage"),
    [
        ({"status": "succeeded", "error": None}, "done"),
        ({"job": {"state": "IN_PROGRESS"}}, "queued"),
        ({"status": "failed", "step": {"status": "done"}}, "failed"),
        ({"done": False}, "queued"),
        ({"done": True, "error": {"code": 3}}, "failed"),
        ({"status": "completed", "conclusion": "failure"}, "failed"),
        ({"status": "completed", "failedCount": 2}, "partial"),
        ({"status": "canceled"}, "cancelled"),
        ({"status": "pondering"}, None),
    ],
)
def test_how_far_a_task_has_got(body, stage):
    assert receipts.stage_of(reply("GET /errands/{number}", body)) == stage
