import importlib.util
import json
import shlex
import sys
from pathlib import Path

import pytest

from answer_key import key
from answer_key.bench import interval, main
from answer_key.scoring import backs, score
from lab.description import describe
from lab.plan import Plan


def finding(kind, operation, parameter=None, value=None, status="confirmed"):
    return {"kind": kind, "operation": operation, "parameter": parameter, "value": value, "status": status}


def as_finding(entry):
    return finding(entry["kinds"][0], entry["operation"], entry["parameter"], entry.get("value"))


@pytest.mark.parametrize("seed", range(20))
def test_each_lie_is_matched_by_its_own_finding_and_no_truth_is(seed):
    answers, text = key(seed), json.dumps(describe(Plan(seed)))
    lies = [entry for entry in answers["entries"] if entry["basis"] != "holds"]
    truths = [entry for entry in answers["entries"] if entry["basis"] == "holds"]
    for lie in lies:
        assert score([as_finding(lie)], answers).found == [lie]
        if lie["parameter"] and lie["id"] != "hidden_archived":
            assert f'"{lie["parameter"].rpartition(".")[2]}"' in text
    assert len(truths) >= len(lies)
    assert score([as_finding(truth) for truth in truths], answers).precision == 0
    assert score([as_finding(lie) for lie in lies], key(seed, [])).precision == 0


@pytest.mark.parametrize(
    ("claim", "backed"),
    [
        (finding("limit_capped", "GET /invoices", "PAGE_SIZE"), True),
        (finding("limit_capped", "GET /invoices"), False),
        (finding("limit_capped", "GET /invoices", "page"), False),
        (finding("limit_capped", "GET /vendors", "page_size"), False),
        (finding("limit_capped", "*", "page_size"), False),
        (finding("default_differs", "GET /invoices", "page_size"), False),
        (finding("value_truncated", "POST /invoices/bulk", "invoices[].title"), True),
        (finding("batch_partial", "POST /invoices/bulk", "invoices.title"), True),
        (finding("rows_hidden", "GET /invoices"), True),
        (finding("rows_hidden", "GET /invoices", "invented_flag"), False),
    ],
)
def test_a_finding_needs_the_kind_the_operation_and_the_parameter(claim, backed):
    assert score([claim], key(0)).false_alarms == ([] if backed else [claim])


def test_only_published_findings_count_and_values_are_held_to_their_tolerance():
    result = score(
        [
            finding("limit_capped", "GET /invoices", "page_size", 49),
            finding("read_lags", "GET /invoices/search", None, 0.6, "contested"),
            finding("cursor_expires", "GET /invoices", "cursor"),
            finding("order_differs", "GET /vendors"),
            finding("order_differs", "GET /invoices", status="retired"),
            finding("other", "GET /vendors", status="hypothesis"),
        ],
        key(0),
    )
    assert (result.precision, result.recall) == (0.75, 3 / 14)
    assert [entry["id"] for entry in result.values_right + result.values_absent] == ["late_rows", "cursor_expiry"]
    assert [(entry["id"], value) for entry, value in result.values_wrong] == [("page_cap", 49)]


def test_it_agrees_with_the_scorer_of_the_other_services():
    path = Path(__file__).resolve().parents[3] / "shared" / "score.py"
    if not path.exists():
        pytest.skip("../shared/score.py is absent")
    spec = importlib.util.spec_from_file_location("shared_score", path)
    other = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(other)
    entries = key(3, Plan(3).lies)["entries"]
    claims = [as_finding(entry) for entry in entries]
    claims += [{**claim, "parameter": parameter} for claim in claims for parameter in (None, f"{claim['parameter']}.x")]
    for entry in entries:
        if entry["basis"] != "holds":
            assert [backs(entry, claim) for claim in claims] == [other.matches(claim, entry) for claim in claims]


def test_the_interval_is_clopper_pearson():
    assert interval(10, 10) == [round(0.025**0.1, 4), 1]
    assert interval(5, 10) == [0.1871, 0.8129]


# Takes the command's place, so that the bench's own figures can be checked against known findings.
SCRIPTED = """
import http.client, json, pathlib, sys
words = sys.argv
given = lambda option: words[words.index(option) + 1]
assert words[1] == "run" and "--allow-writes" in words
if "--litter" in words:
    connection = http.client.HTTPConnection(given("--url").removeprefix("http://"))
    connection.request("POST", "/vendors", '{"name": "Left"}', dict([given("-H").split(": ")]))
    connection.getresponse()
cap = {"kind": "limit_capped", "operation": "GET /invoices", "parameter": "page_size", "status": "confirmed"}
out = pathlib.Path(given("--dir"))
out.mkdir(parents=True)
(out / "findings.json").write_text(json.dumps({"calls": 12, "findings": [] if "--silent" in words else [cap]}))
sys.exit(3 if "--fail" in words else 0)
"""


@pytest.mark.parametrize(
    ("words", "status", "figures"),
    [
        ("--seed 0", 0, {"precision": 1, "recall": round(1 / 14, 4), "calls": 12}),
        ("--honest", 1, {"precision": 0, "recall": None, "false_alarms": 1}),
        ("-- --litter", 1, {"precision": 1, "rows_left": 1}),
        ("-- --fail", 1, {"error": "skeptic exited with 3"}),
        ("--seeds 0-1 -- --silent", 0, {"seeds": 2, "recall": 0, "max_calls": 12, "worst_seed": 0}),
    ],
)
def test_the_bench_runs_the_command_and_scores_it(tmp_path, monkeypatch, capfd, words, status, figures):
    script = tmp_path / "scripted.py"
    script.write_text(SCRIPTED)
    monkeypatch.setenv("SKEPTIC", shlex.join([sys.executable, str(script)]))
    assert main(words.split()) == status
    last = json.loads(capfd.readouterr().out.splitlines()[-1])
    assert {name: last[name] for name in figures} == figures
