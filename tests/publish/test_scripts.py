"""A finding's script on a small API. tests/loop/test_lab.py runs the scripts of the lab."""

import ast
import textwrap
from dataclasses import replace

import pytest

from skeptic.ledger.store import Ledger
from skeptic.loop.results.report import build_report
from skeptic.publish.script.assembly import script
from tests.support.command import findings, skeptic
from tests.support.notes import FOREIGN, Notes, serving
from tests.support.scripts import run, scripts
from tests.support.server import Response, serve

TOKEN = "Bearer Zq81mXw27PkL04vTn5Hs"


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    with serving(Notes(cut=50, ignores_colour=True)) as (target, _):
        skeptic("run", *target, "-H", f"Authorization: {TOKEN}", "--allow-writes", "--dir", out)
    return out


@pytest.fixture(scope="module")
def truncation(directory):
    id = findings(directory)["value_truncated", "POST /notes", "title"]["id"]
    return id, skeptic("show", id, "--script", "--dir", directory).stdout


@pytest.mark.parametrize(("cut", "code"), [(50, 1), (None, 0)])
def test_it_shows_expected_beside_got_and_leaves_the_rows_as_they_were(truncation, cut, code):
    notes = Notes(cut=cut)
    with serve(notes) as server:
        done = run(truncation[1], server.url, {})
    assert done.returncode == code, done.stdout
    assert "expected: " in done.stdout
    assert "got: " in done.stdout
    assert notes.is_untouched


@pytest.mark.parametrize(("failing", "status"), [("GET", 500), ("GET", 401), ("POST", 500)])
def test_after_a_failure_it_cannot_tell_and_still_cleans_up(truncation, failing, status):
    notes = Notes(cut=50)

    def broken(request):
        reply = notes(request)  # a create is saved all the same
        is_listing = request.method == "GET" and request.path == "/notes"
        return Response(status, {}) if request.method == failing and not is_listing else reply

    with serve(broken) as server:
        done = run(truncation[1], server.url, {})
    assert done.returncode == 2
    assert f"got {status}" in done.stdout
    assert notes.is_untouched


def test_it_does_not_delete_a_row_without_its_mark(truncation):
    notes = Notes()
    with serve(
        lambda request: Response(200, notes.rows["1"]) if request.method == "POST" else notes(request)
    ) as server:
        assert run(truncation[1], server.url, {}).returncode == 2
    assert notes.is_untouched


def test_it_holds_no_credential_and_no_foreign_value(directory):
    texts = list(scripts(directory).values())
    assert len(texts) >= 2
    assert not any(secret in text for text in texts for secret in (FOREIGN, TOKEN.split()[1]))


def test_the_report_has_the_same_script(directory, truncation):
    report = skeptic("show", truncation[0], "--report", "--dir", directory).stdout
    assert textwrap.dedent(report[report.index("    #!") :]).strip() == truncation[1].strip()


def test_text_from_the_target_stays_data(directory, truncation):
    words = "'''\"\"\"\nraise SystemExit(7) # \x1b[2J\u202e\\"
    with Ledger.open(directory) as ledger:
        report = build_report(ledger)
        finding = next(each for each in report.findings if each.id == truncation[0])
        hostile = replace(finding, claim=words, observed=words)
        text = script(replace(report, target=words), ledger, hostile)
    assert text.replace("\n", "").isprintable()
    assert [type(each) for each in ast.parse(text).body] == [type(each) for each in ast.parse(truncation[1]).body]
