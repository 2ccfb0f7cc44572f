"""`[[known]]` keeps a finding out of everything that is published."""

import json
import shutil

import pytest

from skeptic.cli import main
from skeptic.contract.docs import Docs
from skeptic.contract.settings.file import Known, Settings
from skeptic.loop.results import known
from skeptic.publish import baseline
from skeptic.publish.guards import only_reads
from skeptic.publish.manual import manual
from tests.publish import reports
from tests.support.command import findings, promise
from tests.support.notes import Notes, serving

CAP, COLOUR = ("limit_capped", "GET /notes", "limit"), ("parameter_ignored", "GET /notes", "colour")
ENTRY = {"kind": "limit_capped", "operation": "GET /no*", "why": "We page by 10."}


def toml(*entries):
    return "".join("[[known]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in each.items()) for each in entries)


@pytest.fixture
def skeptic(tmp_path, monkeypatch, capsys):
    def command(*arguments, code=0):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert stopped.value.code == code, printed
        return printed.err if code == 2 else printed.out

    monkeypatch.chdir(tmp_path)
    return command


def mentions(directory, kind):
    files = (each for each in directory.rglob("*") if each.suffix in (".json", ".xml"))
    return sorted(each.name for each in files if kind in each.read_text() and each.parent.name != "probes")


def test_it_stays_out_through_run_check_and_a_new_directory(skeptic, tmp_path):
    notes, first = Notes(rows_at_start=45, cap=25, ignores_colour=True), tmp_path / "skeptic-out"
    settings = tmp_path / "skeptic.toml"
    with serving(notes) as (target, _):
        skeptic("run", *target, "--baseline", "before.json", "--update-baseline")
        skeptic("export")
        assert set(findings(first)) == {CAP, COLOUR}
        assert {"findings.json", "guards.json", "junit.xml", "overlay.json"} <= set(mentions(first, CAP[0]))
        assert "25 rows" in (first / "TOOLS.md").read_text()
        id = findings(first)[CAP]["id"]

        settings.write_text(toml(ENTRY))
        notes.cap = 30  # a change in it is no drift either
        said = skeptic("check")
        assert "Nothing has changed" in said and f"1 finding dismissed as known: {id}." in said
        assert "We page by 10." in skeptic("show", id)
        assert "1 finding dismissed" in skeptic("run", *target, "--baseline", "before.json")

        shutil.move(settings, "ours.toml")
        new = ("--dir", tmp_path / "new")
        said = skeptic("run", *target, *new, "--config", "ours.toml", "--baseline", "after.json", "--update-baseline")
        assert "1 finding dismissed" in said and "[[known]]" not in said
        assert CAP[0] not in (tmp_path / "after.json").read_text()
        settings.write_text("")  # it is not the file that this directory was run with
        assert "1 finding dismissed" in skeptic("check", *new)
        assert "1 finding dismissed" in skeptic("run", *new)
        settings.unlink()

    for directory in (first, tmp_path / "new"):
        skeptic("export", "--dir", directory)
        skeptic("verify", "--dir", directory)
        assert set(findings(directory)) == {COLOUR}
        assert mentions(directory, CAP[0]) == []
        assert 'failures="1"' in (directory / "junit.xml").read_text().splitlines()[1]
        for name in ("TOOLS.md", "tools.json", "overlay.json", "corrected.openapi.json"):
            assert "30 rows" not in (directory / name).read_text()
        page = (directory / "report.html").read_text()
        assert '"kind":"parameter_ignored"' in page and '"kind":"limit_capped"' not in page
        assert promise(directory, *CAP[1:], "maximum")["verdict"] == "broken"
        assert json.loads(skeptic("status", "--json", "--dir", directory))["known"] == 1

    settings.write_text("")
    skeptic("export")
    assert findings(first)[CAP]["id"] == id


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"operation": "/notes", "parameter": "limit"}, None),
        ({"operation": "*"}, None),
        ({"parameter": "offset"}, "[[known]] 1 (limit_capped on GET /no* offset) matches no finding."),
        ({"kind": "order_differs"}, "matches no finding."),
        ({"operation": "get /notes"}, "matches no operation. Did you mean 'GET /notes'?"),
    ],
)
def test_an_entry_that_matches_nothing_is_reported(skeptic, capped, tmp_path, change, note):
    (tmp_path / "skeptic.toml").write_bytes(b"\xef\xbb\xbf" + toml(ENTRY | change).replace("\n", "\r\n").encode())
    said = skeptic("apply", "--dir", capped)
    assert note in said if note else "[[known]]" not in said
    assert (CAP in findings(capped)) == bool(note)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            toml(ENTRY, ENTRY | {"kind": "limit-caped"}),
            "[[known]] 2: 'kind' is no kind of finding. Did you mean 'limit_c",
        ),
        (toml({"kind": "limit_capped", "operation": "*"}), "[[known]] 1: 'why' is missing"),
        (toml(ENTRY | {"why": " "}), "'why' must be the reason"),
        (toml(ENTRY | {"operation": ["GET /notes"]}), "'operation' must be an operation or a glob"),
        (toml(ENTRY | {"paramter": "limit"}), "Did you mean 'parameter'?"),
        (toml(ENTRY).replace("[[known]]", "[known]"), "with two brackets"),
        ('known = ["B1"]', "[[known]] 1 must be a table"),
    ],
)
def test_a_bad_entry_is_refused_before_any_call(skeptic, capped, tmp_path, text, message):
    (tmp_path / "skeptic.toml").write_text(text)
    assert message in skeptic("run", "absent.json", code=2)
    assert message in skeptic("check", "--dir", capped, code=2)


def dismissed(*found, promises=()):
    made = reports.report(*found, promises=promises)
    entries = tuple(Known(each.kind, "*", "Accepted.") for each in found[:1])
    known.dismiss(made, entries, Docs(made.contract, Settings()), set())
    return made


def test_a_dismissal_is_no_all_clear_and_does_not_promote_a_symptom():
    symptom = reports.finding("count_differs", status="refuted", charged_to="B1")
    promises = [reports.promise("broken", reason="see B1"), reports.promise(type="default")]
    made = dismissed(reports.finding(), symptom, promises=promises)
    assert (made.findings, [each.id for each in made.dismissed]) == ([], ["B1"])
    text = manual(made, made.findings, made.promises)["TOOLS.md"]
    assert "apart from those dismissed" in text and "No difference was found in" not in text


def test_a_dismissed_read_that_writes_is_still_a_write():
    made = dismissed(reports.finding("annotation_false", parameter=None))
    assert not made.findings
    assert [only_reads(made, made.contract.operations[key]) for key in ("GET /items", "GET /archive")] == [False, True]


def test_a_dismissed_doubt_is_no_loss_of_coverage(tmp_path):
    baseline.update(reports.report(promises=[reports.promise()]), tmp_path / "baseline.json")
    made = dismissed(reports.finding(status="doubtful"), promises=[reports.promise("untested", reason="see B1")])
    assert (len(made.dismissed), baseline.compare(made, tmp_path / "baseline.json")) == (1, [])
