import json
import re

import pytest
from markdown_it import MarkdownIt

from skeptic.core.errors import InputError
from skeptic.ledger.exchange import Call
from skeptic.ledger.store import Ledger
from skeptic.publish.guards import guard_name
from skeptic.publish.outputs import write_outputs
from skeptic.publish.show import bug_report, show
from tests.publish.reports import finding, hostile, probe, promise, report

CONFIRMING = [(1.5, 0.5), (2.5, 0.4), (2.5, 0.33)]


@pytest.fixture
def ledger(tmp_path):
    with Ledger.open(tmp_path / "out", create=True) as opened:
        yield opened


@pytest.fixture
def capped(ledger):
    probes = [probe(ledger, 1, step="recon"), probe(ledger, 2), probe(ledger, 3, outcome="holds", check="other")]
    cap = finding(probes=["probe-001", "probe-002"], history=list(CONFIRMING), quote="At most 500.")
    promises = [promise("broken"), promise(), promise("untested", reason="needs `--allow-writes`")]
    return report(cap, finding("rows_hidden", status="refuted"), promises=promises, probes=probes)


def written(found, ledger, **options):
    write_outputs(found, ledger, **options)
    files = (path for path in ledger.directory.rglob("*") if path.is_file() and not path.name.startswith("ledger."))
    return {str(path.relative_to(ledger.directory)): path.read_text() for path in files if path.name != ".gitignore"}


def structure(markdown):
    """The headings, links and raw HTML that a reader of the Markdown would meet."""
    blocks = MarkdownIt().parse(markdown)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    kinds = ("heading_open", "link_open", "image", "html_inline", "html_block")
    return [token.attrs.get("href", token.tag) for token in tokens if token.type in kinds]


def test_the_files_of_a_run(capped, ledger):
    files = written(capped, ledger)
    probes = {"probes/probe-001.json", "probes/probe-002.json"}
    assert files.keys() == {"TOOLS.md", "findings.json", "guards.json", "report.html", *probes}
    document = json.loads(files["findings.json"])
    assert list(document) == ["format", "target", "calls", "seconds", "remainder", "findings", "promises"]
    assert document["findings"][0] == {
        "id": "B1",
        "kind": "limit_capped",
        "operation": "GET /items",
        "parameter": "limit",
        "status": "confirmed",
        "basis": "contradiction",
        "claim": "“At most 500.”",
        "expected": "`limit` works as described.",
        "excuse": None,
        "observed": "At most 50 rows come back.",
        "value": 50,
        "p_docs_correct": 0.33,
        "probes": ["probe-001", "probe-002"],
    }
    assert document["findings"][1]["status"] == "refuted"
    assert list(document["promises"][0]) == ["operation", "parameter", "type", "value", "source", "verdict", "reason"]
    record = json.loads(files["probes/probe-002.json"])
    assert (record["format"], record["exchanges"][0]["rows"], record["exchanges"][0]["fields"]) == (1, 50, ["id"])


def test_the_manual(capped, ledger):
    text = written(capped, ledger)["TOOLS.md"]
    for words in ("At most 500.", "At most 50 rows", "Keep paging.", "GuardedTransport"):
        assert words in text
    assert f"Guard: `{guard_name(capped.findings[0])}`. Settled by [probe-002](probes/probe-002.json)" in text
    assert text.count("with one credential") == 1
    assert "B2" not in text


def test_the_manual_sums_up_by_operation_what_held_and_what_was_not_tested(capped, ledger):
    capped.promises += [promise(operation="GET /archive"), promise("untested", "POST /items", reason="read-only")]
    text = written(capped, ledger)["TOOLS.md"]
    assert "No difference was found in: `GET /archive`\n" in text
    assert "neither trusted nor doubted: `POST /items`\n" in text
    assert text.splitlines()[2] == "Skeptic reached 2 of 3 operations, and tested at least 60% of the promises."
    capped.promises += [promise(operation="GET /archive"), promise(operation="GET /archive")]
    capped.promises.append(promise("untested", "GET /archive", reason="the budget ran out"))
    assert written(capped, ledger)["TOOLS.md"] == text, "a share that moves a little changes nothing"


def test_more_probes_of_an_unchanged_world_change_nothing(capped, ledger):
    before = written(capped, ledger)
    cap = capped.findings[0]
    capped.probes["probe-004"] = probe(ledger, 4, step="check")
    cap.probes.append("probe-004")
    cap.history.append((4.5, 0.22))
    cap.p_docs_correct, capped.calls, capped.seconds, capped.target = 0.22, 9, 1.0, "http://127.0.0.1:9"
    assert written(capped, ledger)["TOOLS.md"] == before["TOOLS.md"]


def test_an_invalidated_probe_moves_and_is_not_cited(capped, ledger):
    written(capped, ledger)
    capped.probes["probe-002"].invalidated = "the instrument was blind"
    files = written(capped, ledger)
    assert "probes/probe-002.json" not in files
    assert "blind" in files["probes/invalidated/probe-002.json"]
    assert "probe-002" not in files["TOOLS.md"]


def test_one_cause_is_one_entry_and_the_worst_comes_first(ledger):
    nulls = {"keyword": "type", "expected": "string", "found": "null"}
    found = report(
        *(finding("schema_differs", parameter=name, observed=name, severity=1, detail=nulls) for name in "abcd"),
        finding(),
        finding(operation="GET /archive"),
        finding(operation="GET /items/{id}", observed="At most 20 rows come back.", severity=2),
        finding("error_after_commit", "POST /items", None, severity=5, status="contested", objections=["One host."]),
    )
    text = written(found, ledger)["TOOLS.md"]
    assert re.findall(r"^### .*\((B\d)", text, re.MULTILINE) == ["B8", "B6", "B7", "B1"]
    assert "- On: `limit` in `GET /archive`, `GET /items`\n" in text
    assert "schema (B1)\n\n- On: `a`, `b`, `c`, `d` in `GET /items`\n" in text
    assert "Unanswered objection: (quoted: “`One host.`”)" in text


def test_an_entry_for_several_operations_gives_no_advice_that_is_true_of_only_one(ledger):
    found = [
        finding("unknown_parameter_accepted", key, None, advice=f"Known: `{name}`.")
        for key, name in (("GET /items", "limit"), ("GET /archive", "year"))
    ]
    text = written(report(*found), ledger)["TOOLS.md"]
    assert "Known:" not in text and "- Do: Check each name against the docs" in text


def test_a_guard_that_can_only_warn_is_not_named_as_a_repair():
    assert [guard_name(finding("batch_partial", value=value)) for value in (20, None)] == ["split-batch", "warn"]


def test_a_long_manual_continues_in_linked_files_that_go_when_it_shrinks(ledger):
    many = [finding(operation=f"GET /r{n}", observed=f"At most {n} rows.", severity=1 + n % 5) for n in range(400)]
    (ledger.directory / "TOOLS-mine.md").write_text("kept")
    files = written(report(*many), ledger)
    pages = {name: text for name, text in files.items() if re.fullmatch(r"TOOLS(-\d+)?\.md", name)}
    assert max(len(text.encode()) for text in pages.values()) <= 12_500
    assert sum(text.count("\n### ") for text in pages.values()) == 400
    assert {link for text in pages.values() for link in structure(text) if link.endswith(".md")} == pages.keys()
    assert {int(n) % 5 for n in re.findall(r"At most (\d+) rows", pages["TOOLS.md"])} == {4}
    assert sorted(name for name in written(report(), ledger) if name.endswith(".md")) == ["TOOLS-mine.md", "TOOLS.md"]


def test_include_narrows_the_manual_and_not_the_findings(ledger):
    found = report(finding(), finding("rows_hidden", "GET /archive"), finding("rate_limit_differs", "*", None))
    files = written(found, ledger, include=["/arch*"])
    assert re.findall(r"\((B\d)\)", files["TOOLS.md"]) == ["B2", "B3"]
    assert len(json.loads(files["findings.json"])["findings"]) == 3
    with pytest.raises(InputError, match="matches no operation"):
        write_outputs(found, ledger, include=["/nothing"])


def test_extras_and_no_overlay_once_all_is_well(capped, ledger):
    extras = {"overlay.json", "corrected.openapi.json", "junit.xml", "tools.json"}
    assert extras <= written(capped, ledger, extras=True).keys()
    assert extras - written(report(), ledger, extras=True).keys() == {"overlay.json"}


def test_a_directory_that_cannot_be_written(capped, ledger):
    (ledger.directory / "probes").write_text("a file in the way")
    with pytest.raises(InputError, match="Cannot write"):
        write_outputs(capped, ledger)


def test_other_peoples_data_stays_home(ledger):
    row = {"id": "PRIVATE-1", "title": "PRIVATE-2", "PRIVATE-3@example.test": 1}
    evidence = probe(
        ledger, 1, (200, {"data": [row]}), (400, "PRIVATE-4"), call=Call("GET /items", {}, {"q": row["id"]})
    )
    for _, seq in (each for reading in evidence.readings for each in reading.exchanges):
        ledger.append("private", {"exchange": seq, "hide": ["q"]})
    found = report(finding(probes=[evidence.id]), probes=[evidence])
    shown = [*written(found, ledger, extras=True).values(), show(found, ledger, "B1"), bug_report(found, ledger, "B1")]
    assert "PRIVATE" not in "".join(shown)
    assert "200, 1 row; fields: id, title\n" in shown[-2]


def test_a_hostile_target_adds_no_structure(ledger):
    found = hostile(ledger)
    files = written(found, ledger)
    assert structure(files["TOOLS.md"]) == ["h1", "h2", "h3", "h2", "h2", "h2", "probes/probe-001.json"]
    assert structure(bug_report(found, ledger, "B1")) == ["h1", *["h2"] * 5]
    for text in (files["TOOLS.md"], show(found, ledger, "B1"), bug_report(found, ledger, "B1")):
        assert text.replace("\n", "").isprintable()
    assert files["report.html"].count("</script>") == 2


@pytest.mark.parametrize("id", ["B1", "b1", " B01", "probe-002", "PROBE-2"])
def test_show(capped, ledger, id):
    text = show(capped, ledger, id)
    for words in ("B1", "few_rows: There are no more rows.", "predicts: All 60 rows", "3. differs", "200, 50 rows"):
        assert words in text
    assert re.search(r"^  curl .*items\?limit=500", text, re.MULTILINE)


def test_show_names_the_nearest_ids(capped, ledger):
    with pytest.raises(InputError, match="Nearest: probe-00"):
        show(capped, ledger, "probe-9")
    with pytest.raises(InputError, match="There are none"):
        show(report(), ledger, "B1")


def test_the_one_failure_among_many_calls_is_shown(ledger):
    evidence = probe(ledger, 1, *[(201, {})] * 30, (502, "bad gateway"), *[(201, {})] * 30)
    text = show(report(probes=[evidence]), ledger, evidence.id)
    assert "# page 31: 502" in text
    assert text.count("curl") == 3
    assert "58 more calls" in text


def test_a_bug_report_is_only_for_what_is_published(capped, ledger):
    text = bug_report(capped, ledger, "probe-002")
    assert "Seen in 6 of 6 tries" in text
    assert "Ruled out: There are no more rows. For “more rows” it predicted no, and yes was seen." in text
    assert text.count("Ruled out") == 1, "nothing was observed against the other rival"
    assert "There is no script, since " in text
    assert "\n    curl " in text
    for id, why in (("B2", "refuted"), ("probe-003", "No published finding")):
        with pytest.raises(InputError, match=why):
            bug_report(capped, ledger, id)
