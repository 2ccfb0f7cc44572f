import json
from xml.etree import ElementTree

import pytest

from skeptic.core.errors import InputError
from skeptic.publish import baseline
from skeptic.publish.junit import junit
from tests.publish.reports import HOSTILE, finding, promise, report

LAG = {"kind": "read_lags", "parameter": None}


@pytest.fixture
def known(tmp_path):
    path = tmp_path / "baseline.json"
    baseline.update(report(finding(), finding(**LAG, value=0.4), promises=[promise()]), path)
    return path


def test_junit_has_one_failure_for_each_finding():
    promises = [
        promise("broken"),
        promise(parameter="order"),
        promise(parameter="order"),
        promise("untested", "POST /items", reason=HOSTILE),
    ]
    findings = [finding(), finding(**LAG, observed=HOSTILE), finding(status="refuted")]
    root = ElementTree.fromstring(junit(report(*findings, promises=promises)).encode())
    assert [root.get(name) for name in ("tests", "failures", "skipped")] == ["5", "2", "1"]
    assert [len(root.findall(f".//{name}")) for name in ("testcase", "failure", "skipped")] == [5, 2, 1]
    assert len({(case.get("classname"), case.get("name")) for case in root.iter("testcase")}) == 5


def test_known_findings_pass_whatever_their_ids_or_timings(known):
    again = report(finding(**LAG, value=0.7), finding(), promises=[promise()])
    assert baseline.compare(again, known) == []
    before = known.read_text()
    baseline.update(again, known)
    assert known.read_text() == before


def test_a_fix_passes(known):
    assert baseline.compare(report(finding(status="retired"), promises=[promise()]), known) == []


def test_a_new_finding_or_a_moved_limit_fails(known):
    before = known.read_text()
    moved, new = baseline.compare(report(finding(value=20), finding("order_differs"), promises=[promise()]), known)
    assert "was 50, and is now 20" in moved
    assert new.startswith("New finding B2, order_differs on GET /items")
    assert known.read_text() == before


@pytest.mark.parametrize(
    ("promises", "why"), [([promise("untested", reason="needs --allow-writes")], "--allow-writes"), ([], "left out")]
)
def test_lost_coverage_fails(known, promises, why):
    (problem,) = baseline.compare(report(promises=promises), known)
    assert problem.startswith("Lost coverage of limit:maximum on GET /items")
    assert why in problem


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_saved_on_windows(known, encoding):
    known.write_bytes(known.read_text().replace("\n", "\r\n").encode(encoding))
    assert baseline.compare(report(finding(), promises=[promise()]), known) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "There is no baseline"),
        ("", "not valid JSON"),
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "no JSON object"),
        (json.dumps({"format": 2}), "Upgrade"),
        (json.dumps({"format": 1, "findings": []}), "tested"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_an_unusable_baseline_never_passes(tmp_path, text, message):
    if text is not None:
        (tmp_path / "baseline.json").write_text(text)
    with pytest.raises(InputError, match=message):
        baseline.compare(report(), tmp_path / "baseline.json")
