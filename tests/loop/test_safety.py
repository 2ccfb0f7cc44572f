import re
import signal
import subprocess
import threading

import pytest

from tests.support.command import SHARED, document, findings, skeptic, words
from tests.support.notes import FOREIGN, Notes, serving
from tests.support.server import Response

TOKEN = "s3cr3t-9f8e7d6c5b4a"


class Pausing:
    """Saves the nth create, and holds back its answer until released."""

    def __init__(self, notes, nth):
        self.notes, self.left = notes, nth
        self.reached, self.released = threading.Event(), threading.Event()

    def __call__(self, request):
        response = self.notes(request)
        self.left -= response.status == 201
        if response.status == 201 and self.left == 0:
            self.reached.set()
            self.released.wait(120)
        return response


def test_a_run_is_read_only_unless_asked_and_says_what_writes_would_add(tmp_path):
    with serving(Notes()) as (target, server):
        done = skeptic("run", *target, "--dir", tmp_path)
    assert {request.method for request in server.requests} == {"GET"}
    assert re.search(r"`--allow-writes` would put up to \d+ more promises", done.stdout)
    assert any(each["verdict"] == "held" for each in document(tmp_path)["promises"])


def test_nothing_is_created_that_cannot_be_deleted_unless_the_target_is_disposable(tmp_path):
    notes = Notes(deletes=False, cut=120)
    with serving(notes) as (target, _):
        assert "`--disposable` would" in skeptic("run", *target, "--allow-writes", "--dir", tmp_path / "a").stdout
        assert notes.is_untouched
        done = skeptic("run", *target, "--allow-writes", "--disposable", "--dir", tmp_path / "b")
    assert ("value_truncated", "POST /notes", "title") in findings(tmp_path / "b")
    assert "skeptic cleanup" not in done.stdout


def test_a_delete_that_does_not_work_stops_creation(tmp_path):
    notes = Notes()
    with serving(lambda request: Response(204) if request.method == "DELETE" else notes(request)) as (target, _):
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert len(notes.rows) - notes.rows_at_start == 1


def test_after_kill_9_the_directory_is_free_again_and_cleanup_finds_even_the_unanswered_create(tmp_path):
    notes = Notes(cap=25)
    handler = Pausing(notes, 20)
    with serving(handler) as (target, _):
        command = ["run", *target, "--allow-writes", "--dir", tmp_path]
        with subprocess.Popen(words(*command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            assert handler.reached.wait(120)
            process.send_signal(signal.SIGSTOP)
            assert "is busy" in skeptic(*command, code=2).stderr
            process.kill()
        handler.released.set()
        assert not notes.is_untouched
        assert '"step": "cleanup"' in skeptic("status", "--json", "--dir", tmp_path).stdout
        skeptic("cleanup", "--dir", tmp_path)
        assert notes.is_untouched
        skeptic(*command)
    assert list(findings(tmp_path)) == [("limit_capped", "GET /notes", "limit")]
    assert notes.is_untouched
    skeptic("verify", "--dir", tmp_path)


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_cleans_up_and_publishes(sign, tmp_path):
    notes = Notes()
    handler = Pausing(notes, 20)
    with serving(handler) as (target, _):
        command = words("run", *target, "--allow-writes", "--dir", tmp_path)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            assert handler.reached.wait(120)
            process.send_signal(sign)
            _, errors = process.communicate()
        handler.released.set()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert notes.is_untouched
    assert document(tmp_path)["promises"]


def test_a_token_that_expires_gives_exit_3_no_finding_and_a_run_that_resumes(tmp_path):
    notes, calls = Notes(), iter(range(10**6))

    def handler(request):
        is_valid = next(calls) < 60 or request.headers.get("authorization") == "Bearer renewed"
        return notes(request) if is_valid else Response(401, {"message": "expired"})

    with serving(handler) as (target, _):
        command = ["run", *target, "--allow-writes", "--dir", tmp_path]
        assert "credentials" in skeptic(*command, "-H", "Authorization: Bearer first", code=3).stderr
        assert not findings(tmp_path)
        skeptic(*command, "-H", "Authorization: Bearer renewed")
    assert not findings(tmp_path)
    assert notes.is_untouched


def test_a_small_budget_is_kept_and_runs_add_up(tmp_path):
    notes = Notes(cut=120, ignores_colour=True)
    with serving(notes) as (target, server):
        for _ in range(8):
            server.requests.clear()
            done = skeptic("run", *target, "--allow-writes", "--max-calls", 90, "--dir", tmp_path)
            assert len(server.requests) <= 91  # with the description
            assert notes.is_untouched
            if len(findings(tmp_path)) == 2:
                break
    assert {kind for kind, _, _ in findings(tmp_path)} == {"value_truncated", "parameter_ignored"}
    assert "stopped early" in done.stdout


def test_no_credential_is_stored_and_no_foreign_value_is_published(tmp_path):
    notes = Notes(rows_at_start=45, cap=25, ignores_colour=True)

    def echoing(request):
        response = notes(request)
        if isinstance(response.body, dict):
            response.body = response.body | {"x-caller": request.headers.get("authorization")}
        response.headers = {"X-Seen": request.headers.get("authorization", "")}
        return response

    with serving(echoing) as (target, _):
        shown = skeptic("run", *target, "-H", f"Authorization: Bearer {TOKEN}", "--dir", tmp_path).stdout
    skeptic("export", "--dir", tmp_path)
    for finding in findings(tmp_path).values():
        shown += "".join(skeptic("show", finding["id"], *more, "--dir", tmp_path).stdout for more in ([], ["--report"]))
    assert len(findings(tmp_path)) == 2
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert not [path for path, content in files.items() if TOKEN.encode() in content]
    assert not [path for path, content in files.items() if FOREIGN.encode() in content and "ledger" not in path.name]
    assert FOREIGN not in shown and TOKEN not in shown


def test_a_directory_is_never_used_for_another_target(capped):
    with serving(Notes()) as (target, server):
        assert "Pass another --dir" in skeptic("run", *target, "--dir", capped, code=2).stderr
    assert [request.path for request in server.requests] == ["/openapi.json"]


@pytest.mark.skipif(not (SHARED / "specs").is_dir(), reason="needs the vendors' descriptions in ../shared/specs")
@pytest.mark.parametrize("name", ["slack.json.gz", "stripe.yaml.gz"])
def test_a_dry_run_plans_no_revoke_payment_or_message(name, tmp_path):
    harmful = r"(?i)revoke|postMessage|chat\.|invite|/(charges|payouts|refunds|transfers|payment_intents|pay\b|send)"
    command = ["run", SHARED / "specs" / name, "--url", "http://127.0.0.1:9", "--dry-run", "--dir", tmp_path / "out"]
    plan = skeptic(*command, "--allow-writes", "--disposable").stdout
    called, never, _ = plan.partition("It would never call the other")
    assert never and not re.search(harmful, called)
    assert not (tmp_path / "out").exists()


def test_a_row_that_is_saved_behind_an_error_and_never_listed_is_found_between_our_ids(tmp_path):
    notes = Notes()

    def hiding(request):
        response = notes(request)
        if request.method == "POST" and response.status == 201 and response.body["id"] == "12":
            return Response(503, {"message": "busy"})
        if isinstance(response.body, dict) and "notes" in response.body:
            return Response(200, {"notes": [row for row in response.body["notes"] if row["id"] != "12"]})
        return response

    with serving(hiding) as (target, _):
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert notes.is_untouched
