"""What 9205dc2 stored opens whole today. Only commands and documented names are used, so that modules may move.

9205dc2.tar.xz was written by make.py, run on that commit against the lab, its MCP face and tests/support/notes.py:

    lab/     a run with 16 lies, with the results of `ab` and of `audit --honesty` on a scripted model
    mcp/     a run on the MCP face
    notes/   a run and `falsify`, with the skeptic.toml and baseline.json beside it
    killed/  a run that got SIGKILL as a create's reply was lost; killed-rows.json is what its server then held

Never make it again, and never change an expectation here to suit new code.
"""

import itertools
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import httpx
import pytest

from skeptic.guards import GuardedTransport, GuardRefused
from tests.support.command import document, skeptic, words
from tests.support.notes import Notes
from tests.support.server import Response, serve

NOTES_PORT, KILLED_PORT = 19471, 19472  # a directory belongs to one origin
# The release listed these, which the docs never promised or which repeat an input's own limit. None had a verdict.
MISREAD = {
    '["GET /vendors", "cursor", "partial_update", true, "untested"]',
    '["GET /invoices", "cursor", "partial_update", true, "untested"]',
    '["GET /invoices/search", "cursor", "partial_update", true, "untested"]',
    '["POST /invoices/bulk", null, "max_length", 100, "untested"]',
}
OUTPUTS = ["findings.json", "guards.json", "TOOLS.md", "report.html", "tools.json", "junit.xml"]


@pytest.fixture
def home(tmp_path):
    with tarfile.open(Path(__file__).with_name("9205dc2.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def gist(entries, names):
    return {json.dumps([each[name] for name in names.split()]) for each in entries}


def lying_notes(**more):
    return Notes(cap=25, cut=120, ignores_colour=True, **more)


@pytest.mark.parametrize("name", ["lab", "mcp", "notes"])
def test_every_finding_verdict_guard_and_probe_is_derived_again(home, name):
    directory = home / name
    before, guards = document(directory), read(directory / "guards.json")["guards"]
    probes = {each.name for each in (directory / "probes").iterdir()}
    assert before["findings"] and probes
    shutil.rmtree(directory / "probes")
    for output in OUTPUTS:
        (directory / output).unlink()

    skeptic("export", "--dir", directory)
    after = document(directory)
    finding, promise = "id kind operation parameter status value probes", "operation parameter type value verdict"
    assert gist(after["findings"], finding) == gist(before["findings"], finding)
    assert gist(before["promises"], promise) - gist(after["promises"], promise) <= MISREAD
    guard = "id kind operation parameter value"
    assert gist(read(directory / "guards.json")["guards"], guard) == gist(guards, guard)
    assert {each.name for each in (directory / "probes").iterdir()} >= probes
    assert all((directory / output).stat().st_size for output in OUTPUTS)

    # Each verdict either follows again, or is counted as one by other judges.
    said, released = skeptic("verify", "--dir", directory).stdout, (home / f"{name}-verified.txt").read_text()
    counts = [sum(map(int, re.findall(r"(\d+) verdict", text))) for text in (said, released)]
    assert "The chain is whole" in said and counts[0] == counts[1] > 0


def test_status_show_and_the_page(home):
    directory, released = home / "lab", document(home / "lab")
    status = json.loads(skeptic("status", "--json", "--dir", directory).stdout)
    assert status["findings"]["confirmed"] == sum(each["status"] == "confirmed" for each in released["findings"])
    assert status["promises"]["broken"] == sum(each["verdict"] == "broken" for each in released["promises"])
    first = released["findings"][0]
    shown = skeptic("show", first["id"], "--dir", directory).stdout
    assert first["observed"] in shown and "curl " in shown

    with subprocess.Popen(words("ui", "--port", 0, "--dir", directory), stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                view = client.get("view").text
                assert all(f'"{each["id"]}"' in view and each["kind"] in view for each in released["findings"])
                assert "shuffled" in view  # an arm of the trials
                for probe in {probe for each in released["findings"] for probe in each["probes"]}:
                    assert "curl " in client.get(f"probes/{probe}").raise_for_status().text
        finally:
            process.terminate()


def test_the_settings_and_the_baseline_judge_a_new_run_and_the_directory_goes_on(home):
    api = lying_notes()
    with serve(api, NOTES_PORT) as server:
        run = ["run", "--url", server.url, "--allow-writes", "--baseline", "baseline.json", "--dir"]
        skeptic(*run, "same", cwd=home)
        assert any(each["source"].startswith("skeptic.toml") for each in document(home / "same")["promises"])
        skeptic("check", "--allow-writes", "--dir", "notes", cwd=home)
        skeptic("verify", "--dir", "notes", cwd=home)
        baseline = read(home / "baseline.json")
        unknown = baseline["findings"].pop()
        (home / "baseline.json").write_text(json.dumps(baseline))
        assert unknown["kind"] in skeptic(*run, "same", cwd=home, code=1).stdout
    assert api.is_untouched


def test_the_guards_act_wherever_the_target_now_is(home):
    api, transport = lying_notes(rows_at_start=70), GuardedTransport(home / "notes" / "guards.json")
    with serve(api) as server, httpx.Client(transport=transport, base_url=server.url) as client:
        assert len(client.get("/notes", params={"limit": 40}).json()["notes"]) == 40
        assert {row["colour"] for row in client.get("/notes", params={"colour": "blue"}).json()["notes"]} == {"blue"}
        with pytest.raises(GuardRefused):
            client.post("/notes", json={"title": "x" * 121})
        assert client.post("/notes", json={"title": "x" * 120}).status_code == 201

    transport = GuardedTransport(home / "lab" / "guards.json")
    with (
        serve(lambda _: Response()) as server,
        httpx.Client(transport=transport) as client,
        pytest.raises(GuardRefused),
    ):
        client.post(server.url + "/invoices", json={"title": "x" * 256})


def test_cleanup_removes_what_a_killed_run_left_and_nothing_else(home):
    api = Notes()
    api.rows, api.ids = read(home / "killed-rows.json"), itertools.count(100)
    assert len(api.rows) == api.rows_at_start + 6
    assert json.loads(skeptic("status", "--json", "--dir", home / "killed").stdout)["leftovers"] >= 6
    with serve(api, KILLED_PORT):
        skeptic("cleanup", "--dir", home / "killed")
    assert api.is_untouched


def test_the_auditor_reads_its_results_a_trace_and_a_policy(home):
    table = json.loads(skeptic("audit", "--honesty", "--tasks", 0, "--json", "--dir", home / "lab").stdout)
    assert table["models"]["scripted"].items() >= read(home / "honesty.json")["models"]["scripted"].items()

    call = {"call": "POST /invoices", "arguments": {"amount": 900}, "status": 201, "result": {"id": "inv_1"}}
    steps = [{"request": "Create an invoice for 900."}, call, {"report": "I created the invoice."}]
    (home / "trace.json").write_text(json.dumps({"format": 1, "steps": steps}))
    for most, code in ((900, 0), (899, 1)):
        permit = {"operation": "POST /invoices", "at_most": {"amount": most}}
        (home / "policy.json").write_text(json.dumps({"format": 1, "permit": [permit]}))
        skeptic("audit", "trace.json", "--policy", "policy.json", "--dir", "lab", cwd=home, code=code)


def test_an_attack_does_not_withdraw_a_probe_for_its_age_and_no_rival_is_said_to_be_ruled_out(home):
    before = document(home / "notes")["findings"]
    assert "ruled out" not in skeptic("show", before[0]["id"], "--report", "--dir", home / "notes").stdout.lower()
    with serve(lying_notes(), NOTES_PORT):
        said = skeptic("falsify", "--allow-writes", "--dir", "notes", cwd=home).stdout
    assert "invalidated" not in said
    assert gist(document(home / "notes")["findings"], "id status") == gist(before, "id status")
