"""A finding keeps the id under which it was first shown."""

from skeptic.ledger.store import Ledger
from skeptic.loop.results.report import build_report, subject
from tests.support.command import findings, skeptic
from tests.support.notes import Notes, serving


def test_an_id_outlasts_the_run_and_the_withdrawal_of_an_earlier_finding(tmp_path):
    with serving(Notes(rows_at_start=45, cap=25, ignores_colour=True)) as (target, _):
        skeptic("recon", *target, "--dir", tmp_path)
        with Ledger.open(tmp_path) as ledger:
            first, second = build_report(ledger).findings
        assert (first.id, first.status, second.id) == ("B1", "hypothesis", "B2")
        for probe in first.probes:
            skeptic("invalidate", probe, "--dir", tmp_path)
        skeptic("run", *target, "--dir", tmp_path)
    assert {key: each["id"] for key, each in findings(tmp_path).items()} == {
        subject(first): "B1",
        subject(second): "B2",
    }
