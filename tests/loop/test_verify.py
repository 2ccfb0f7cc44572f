import dataclasses
import json
import sqlite3
from contextlib import closing

from skeptic.ledger.readings import Judgement, Taken
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.results import drift
from tests.support.command import findings, skeptic

CAP = ("limit_capped", "GET /notes", "limit")
CHECK = "page_cap GET /notes limit"


def test_every_verdict_is_derived_again_with_the_target_down(capped):
    with Ledger.open(capped) as ledger:
        judged = sum(each.judged for each in Journal(ledger).readings)
    assert judged > 10
    assert f"{judged} verdicts follow" in skeptic("verify", "--dir", capped).stdout


def test_an_edited_exchange_fails(capped):
    with closing(sqlite3.connect(capped / "ledger.sqlite")) as db, db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.execute(
            "UPDATE records SET data = replace(data, '\"status\":200', '\"status\":201') WHERE type = 'exchange'"
        )
    assert "was edited" in skeptic("verify", "--dir", capped, code=1).stdout


def test_a_prediction_made_after_its_probe_fails(capped):
    with Ledger.open(capped, write=True) as ledger:
        journal = Journal(ledger)
        old = journal.by_check[CHECK][-1]
        (late,) = journal.predict("settle", [(old.check, old.rivals)], is_agenda=False)
        journal.record(Taken(late.id, old.readings[0].judgement, old.readings[0].seen))
    assert "predictions were made after" in skeptic("verify", "--dir", capped, code=1).stdout


def test_a_verdict_that_its_exchanges_do_not_give_fails(capped):
    with Ledger.open(capped, write=True) as ledger:
        journal = Journal(ledger)
        probe = journal.by_check[CHECK][-1]
        first = probe.readings[0]
        journal.record(Taken(probe.id, Judgement("holds", "fine", "docs"), first.seen, first.notes))
    assert "its exchanges show differs" in skeptic("verify", "--dir", capped, code=1).stdout


def test_pruning_keeps_what_beliefs_rest_on(capped):
    with Ledger.open(capped, write=True) as ledger:
        cited = ledger.exchange(Journal(ledger).by_check[CHECK][-1].readings[0].seen[0][1])
        uncited = ledger.add_exchange(dataclasses.replace(cited, body={"notes": ["cited by no verdict"]}))
        drift.prune(Journal(ledger))
        assert (ledger.exchange(uncited.seq).error, ledger.exchange(cited.seq)) == ("pruned", cited)
    skeptic("verify", "--dir", capped)
    assert "curl" in skeptic("show", findings(capped)[CAP]["id"], "--dir", capped).stdout


def test_invalidating_a_probe_takes_down_the_belief_that_rested_on_it(capped):
    finding = findings(capped)[CAP]
    (probe,) = finding["probes"]
    assert finding["id"] in skeptic("invalidate", probe.upper(), "--reason", "unsound", "--dir", capped).stdout
    assert not findings(capped)
    assert json.loads((capped / "probes" / "invalidated" / f"{probe}.json").read_text())["invalidated"] == "unsound"
    assert "limit_capped" not in (capped / "guards.json").read_text()
    assert "no probe" in skeptic("invalidate", "probe-99999", "--dir", capped, code=2).stderr
    skeptic("verify", "--dir", capped)
