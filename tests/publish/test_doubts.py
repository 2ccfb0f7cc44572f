"""Doubtful findings accuse nobody and stay in sight; claims are the docs' own; "ruled out" rests on an observation."""

import json
from dataclasses import replace

import pytest

from skeptic.cli.terminal import summary
from skeptic.core.errors import InputError
from skeptic.ledger.readings import Excuse
from skeptic.ledger.store import Ledger
from skeptic.loop.results import drift
from skeptic.publish import baseline
from skeptic.publish.claims import claim_of
from skeptic.publish.evidence import outline
from skeptic.publish.outputs import write_outputs
from skeptic.publish.show import bug_report, show
from tests.publish.reports import finding, probe, promise, report

TOLD = Excuse("Busy shops get shorter pages.", "operation", "/paths/~1items/get/description", "it speaks of pages")
LIMIT = "/components/parameters/Limit"


@pytest.fixture
def ledger(tmp_path):
    with Ledger.open(tmp_path / "out", create=True) as opened:
        yield opened


def doubted():
    promises = [promise("untested", reason="see B1", check="cap"), promise(type="default")]
    return report(finding(status="doubtful", excuse=TOLD, check="cap"), promises=promises)


def test_a_doubtful_finding_is_told_everywhere_and_acts_nowhere(ledger):
    found = doubted()
    write_outputs(found, ledger, extras=True)
    files = {each.name: each.read_text("utf-8") for each in ledger.directory.glob("*.*") if "ledger" not in each.name}
    for text in (*(files[name] for name in ("findings.json", "TOOLS.md", "report.html")), show(found, ledger, "B1")):
        assert TOLD.quote in text and "At most 50 rows" in text
    assert "No difference was found in" not in files["TOOLS.md"] and "Not tested" not in files["TOOLS.md"]
    assert not json.loads(files["guards.json"])["guards"]
    assert "At most 50 rows" not in files.get("overlay.json", "") + files["tools.json"]
    assert 'tests="2" failures="0" errors="0" skipped="1"' in files["junit.xml"]
    assert "0 findings, and 1 doubtful." in summary(found, ledger.directory)
    with pytest.raises(InputError, match="status doubtful"):
        bug_report(found, ledger, "B1")


def test_only_becoming_an_accusation_is_drift_or_fails_a_baseline(tmp_path):
    clean, path = report(promises=[promise(), promise(type="default")]), tmp_path / "baseline.json"
    accused = report(finding(), promises=[promise("broken"), promise(type="default")])
    for before, words in ((clean, "limit: At most 50"), (accused, "still so, and no longer guarded")):
        baseline.update(before, path)
        assert not baseline.compare(doubted(), path) and not drift.changes(before, doubted())
        [line] = drift.doubts(before, doubted())
        assert words in line and TOLD.quote in line
    baseline.update(doubted(), path)
    assert len(baseline.compare(accused, path)) == 1
    [line] = drift.changes(doubted(), accused)
    assert "No sentence excuses it" in line and not drift.doubts(doubted(), accused)
    assert not drift.changes(doubted(), clean) and len(drift.doubts(doubted(), clean)) == 1
    assert not drift.doubts(doubted(), doubted())


@pytest.mark.parametrize(
    ("given", "claim"),
    [
        ({"basis": "omission", "source": LIMIT}, "The docs are silent on this. A caller would assume: Ours."),
        ({"source": f"{LIMIT}/description", "quote": "At most 500."}, f"“At most 500.” (at {LIMIT}/description)"),
        ({"source": f"{LIMIT}/schema/maximum"}, f"`maximum` is `500`. (at {LIMIT}/schema/maximum)"),
        ({"source": f"{LIMIT}/schema", "check": "x limit type"}, f'`type` is `"integer"`. (at {LIMIT}/schema/type)'),
        ({"source": LIMIT}, f"“Rows on a page. At most 500.” (at {LIMIT}/description) A caller would assume: Ours."),
        (
            {"source": f"{LIMIT}/schema"},
            f"The docs declare it, and are silent on the rest. (at {LIMIT}/schema) A caller would assume: Ours.",
        ),
        (
            {"kind": "status_differs", "detail": {"documented": 200}},
            "`responses` lists 200. (at /paths/~1items/get/responses) A caller would assume: Ours.",
        ),
    ],
)
def test_a_claim_is_the_docs_own_or_is_called_an_assumption(given, claim):
    found = report(finding(claim="Ours.", **given))
    assert claim_of(found, found.findings[0]).plain() == claim


def test_what_a_caller_would_assume_is_a_behaviour():
    found = report(finding(basis="omission", claim="No rate limit is stated."))
    assert claim_of(found, found.findings[0]).assumed == "Calls are not throttled."


def test_the_source_of_a_check_is_not_cited_for_another_promise_that_it_saw_broken(ledger):
    evidence = probe(ledger, 1)
    other = finding(parameter=None, claim="Ours.", source=f"{LIMIT}/schema/maximum", probes=[evidence.id])
    assert not claim_of(report(other, probes=[evidence]), other).source


def test_only_an_observation_rules_a_rival_out(ledger):
    evidence = probe(ledger, 1)
    found = report(finding(probes=[evidence.id]), probes=[evidence])
    assert {each["name"]: each["ruled_out"] for each in outline(evidence)["rivals"] if each["ruled_out"]} == {
        "docs": "for “page is full” it predicted yes, and no was seen",
        "few_rows": "for “more rows” it predicted no, and yes was seen",
    }
    assert show(found, ledger, "B1").count("ruled out") == 2
    # As an older ledger has them.
    evidence.rivals = [replace(each, expects=[]) for each in evidence.rivals]
    evidence.readings = [replace(each, observed={}) for each in evidence.readings]
    assert "ruled out" not in (show(found, ledger, "B1") + bug_report(found, ledger, "B1")).lower()
