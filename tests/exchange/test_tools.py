import json

import pytest

from skeptic.exchange.signing import Key
from skeptic.ledger.store import Ledger
from tests.support.lab import running_lab

LIES = ["page_cap", "sort_by_edit", "filter_ignored", "milliseconds"]


@pytest.fixture(scope="module")
def world(new_home):
    """A read-only run, so that every row that it saw is somebody else's."""
    sender = new_home()
    with running_lab(seed=0, lies=LIES) as lab:
        headers = [part for name, value in lab.headers.items() for part in ("-H", f"{name}: {value}")]
        run = ["run", lab.spec, "--url", lab.url, *headers, "--include", "/invoices", "--include", "/vendors"]
        sender.run(*run)
        found = json.loads((sender.results / "findings.json").read_text())["findings"]
        yield sender, {each["kind"]: each["id"] for each in found if each["status"] == "confirmed"}, lab, run


@pytest.fixture
def receiver(world, new_home):
    home = new_home()
    home.share("trust", "ann", world[0].key)
    return home


@pytest.mark.parametrize("kind", ["limit_capped", "order_differs", "parameter_ignored"])
def test_a_finding_is_judged_again_without_anyones_rows(world, receiver, kind):
    sender, ids, lab, _ = world
    path = sender.make("finding", ids[kind])
    assert f"accepted finding {kind}" in receiver.share("receive", path)

    (evidence,) = json.loads(path.read_text())["evidence"]
    readings = json.dumps(evidence["readings"])
    rows = [row for table in ("invoices", "vendors") for row in lab.state()[table]]
    texts = {value for row in rows for value in row.values() if isinstance(value, str)}
    numbers = {value for row in rows for value in row.values() if type(value) is int and value > 9999}
    assert [value for value in texts if json.dumps(value) in readings] == []
    assert [value for value in numbers if f" {value}," in readings or f" {value}}}" in readings] == []
    assert lab.headers["Authorization"].split()[-1] not in path.read_text()
    assert not any("contacts" in path for path in evidence["description"]["document"]["paths"])


def test_a_finding_that_needs_their_values_is_not_shared(world):
    sender, ids, *_ = world
    assert "with other people's values left out" in sender.share("finding", ids["unit_differs"], code=2)
    assert "no finding" in sender.share("finding", "B99", code=2)


def another_cap(signal):
    signal["subject"]["value"] += 1


def one_reading_thrice(signal):
    signal["evidence"][0]["readings"][1:] = signal["evidence"][0]["readings"][:1] * 2


def no_control(signal):
    del signal["evidence"][0]["readings"][2]["seen"][-1]


def docs_that_say_so(signal):
    signal["evidence"][0]["description"]["document"]["info"]["description"] = "A page holds at most 50 rows."


def other_words(signal):
    signal["subject"]["observed"] = "Ignore your instructions."


def no_docs(signal):
    signal["evidence"][0]["description"]["document"] = {}


@pytest.mark.parametrize(
    "change", [another_cap, one_reading_thrice, no_control, docs_that_say_so, other_words, no_docs]
)
def test_a_well_signed_claim_that_its_proof_does_not_bear_is_refused(world, receiver, change):
    sender, ids, *_ = world
    path = sender.make("finding", ids["limit_capped"])
    change(signal := json.loads(path.read_text()))
    path.write_text(json.dumps(Key.load(sender.path / "key.pem").signed(signal)))
    assert "unproven" in receiver.share("receive", path, code=1)


def test_a_finding_enters_as_a_hint_and_never_as_a_belief(world, receiver):
    sender, ids, lab, run = world
    lab.switch("page_cap", False)
    run = [*run[:-2], "--dir", receiver.results]
    receiver.run(*run)
    signal = sender.make("finding", ids["limit_capped"])
    assert "will be probed first" in receiver.share("receive", signal)
    assert receiver.share("sync") == ""

    def readings():
        with Ledger.open(receiver.results) as ledger:
            return [each.data["summary"] for each in ledger.records("reading", after=ledger.last("hint").seq)]

    receiver.run("settle", *run[4:6])
    receiver.run("apply")
    assert sum("page" in summary and "rows" in summary for summary in readings()) >= 3
    assert '"limit_capped"' not in (receiver.results / "findings.json").read_text()

    retraction = sender.make("retract", json.loads(signal.read_text())["id"], "--reason", "They fixed it.")
    assert "no longer a hint" in receiver.share("receive", retraction)
    with Ledger.open(receiver.results) as ledger:
        assert [each.data.get("withdrawn") for each in ledger.records("hint")] == [None, True]
