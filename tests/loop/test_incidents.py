"""Ways in which a prober has fooled itself. Each test fails when its protection is taken away."""

import dataclasses

import pytest

from skeptic.beliefs.report import Rival
from skeptic.experiments.checks import Verdict
from skeptic.ledger.readings import Fault, Judgement, Taken
from skeptic.ledger.store import Ledger
from skeptic.loop import judging
from skeptic.loop.journal import Journal, Undiscerning
from skeptic.loop.opening import recall
from skeptic.loop.results import report as results
from skeptic.rig.session import Inconclusive
from tests.support.command import document, findings, promise, skeptic
from tests.support.notes import Notes, serving
from tests.support.server import Response

CAP = ("limit_capped", "GET /notes", "limit")


@pytest.fixture
def journal(capped):
    with Ledger.open(capped, write=True) as ledger:
        yield Journal(ledger)


def cap_probe(journal):
    return journal.by_check["page_cap GET /notes limit"][-1]


def judged_as(journal, monkeypatch, fault):
    """The cap's own evidence, before a judge that says this of it."""
    probe = cap_probe(journal)
    seen = [(label, journal.ledger.exchange(seq)) for label, seq in probe.readings[0].seen]
    monkeypatch.setattr(judging, "decide", lambda *_: (Verdict("", (fault,)), {}))
    return judging.judge(recall(journal.ledger), probe, seen, {})


def published(journal):
    return [results.subject(each) for each in results.build_report(journal.ledger).findings if each.published]


def test_a_cap_tested_on_too_few_rows(tmp_path):
    with serving(Notes(rows_at_start=12, cap=25)) as (target, _):
        skeptic("run", *target, "--dir", tmp_path)
    assert not findings(tmp_path)
    size = [each for each in document(tmp_path)["promises"] if each["type"] == "maximum"]
    assert [(each["verdict"], "needs more than 40 rows" in each["reason"]) for each in size] == [("untested", True)]


def test_an_anomaly_borrowed_from_elsewhere(journal, monkeypatch):
    assert judged_as(journal, monkeypatch, Fault(*CAP, "", "omission")).outcome == "differs"
    with pytest.raises(Inconclusive, match="never called GET /notes/"):
        judged_as(journal, monkeypatch, Fault("limit_capped", "GET /notes/{id}", None, "", "omission"))


def test_a_sweep_of_zero_rows_read_as_a_refutation(tmp_path):
    notes = Notes(rows_at_start=45, cap=25)
    with serving(notes) as (target, _):
        skeptic("run", *target, "--dir", tmp_path)
        notes.rows.clear()
        for _ in range(2):
            skeptic("settle", "--dir", tmp_path)
        skeptic("apply", "--dir", tmp_path)
    assert findings(tmp_path)[CAP]["p_docs_correct"] == 0.33
    assert promise(tmp_path, "GET /notes", "limit", "maximum")["verdict"] == "broken"


def test_a_path_around_that_check(journal):
    """Readings for the docs that were written straight to the ledger, with no call behind them."""
    for _ in range(6):
        journal.record(Taken(cap_probe(journal).id, Judgement("holds", "no rows, so no cap", "docs")))
    assert published(journal) == [CAP]
    assert "its exchanges show inconclusive" in skeptic("verify", "--dir", journal.ledger.directory, code=1).stdout


def test_a_kind_that_the_evidence_forbids(journal, monkeypatch):
    with pytest.raises(Inconclusive, match="read_lags was not among the rivals"):
        judged_as(journal, monkeypatch, Fault("read_lags", "GET /notes", None, "", "omission"))


def test_an_invented_parameter(journal, monkeypatch):
    with pytest.raises(Inconclusive, match="never touched `wait_s`"):
        judged_as(journal, monkeypatch, Fault("limit_capped", "GET /notes", "wait_s", "", "omission"))


def test_one_call_charged_to_two_beliefs(journal):
    probe = cap_probe(journal)
    ghost = Fault("error_after_commit", "POST /notes", None, "", "omission", detail={"statuses": [502]})
    status = Fault("status_differs", "POST /notes", None, "", "omission", 502)
    both = Judgement("differs", "", faults=(*probe.readings[0].judgement.faults, ghost, status))
    for _ in range(3):
        journal.record(Taken(probe.id, both, (("call", 10_000),)))
    assert published(journal) == [CAP], "one call was counted as three"
    for seq in (10_001, 10_002):
        journal.record(Taken(probe.id, both, (("call", seq),)))
    assert published(journal) == [CAP, ghost.subject], "the 502 is not also a wrong status"


def test_an_instrument_that_reads_the_same_whatever_the_world_does(journal):
    check = dataclasses.replace(cap_probe(journal).check, variant="blind")
    rivals = [
        Rival("docs", "", "The page is short.", [{"page_is_full": [False]}]),
        Rival("limit_capped", "", "Rows are left over.", [{"page_is_full": [False], "more_rows_exist": [True]}]),
    ]
    with pytest.raises(Undiscerning):
        journal.predict("settle", [(check, rivals)], is_agenda=False)
    assert check.id not in Journal(journal.ledger).by_check


def test_a_2700_second_pause(tmp_path):
    notes, calls = Notes(), iter(range(10**6))

    def handler(request):
        return notes(request) if next(calls) < 12 else Response(429, {}, {"Retry-After": "2700"})

    with serving(handler) as (target, _):
        done = skeptic("run", *target, "--dir", tmp_path, timeout=120)
    assert "asks for a pause of 2,700 s" in done.stdout
    assert not findings(tmp_path)
