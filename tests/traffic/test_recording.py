"""`skeptic serve --record`, as its users start and end it."""

import gzip
import json
import signal
import subprocess

import httpx
import pytest

from tests.support.command import skeptic, words
from tests.support.server import Response, serve
from tests.support.tables import TEXT, Table, description
from tests.support.traffic import COOKIE, PASSWORD, TOKEN

OURS, ISSUED, IN_QUERY = "proxy-own-credential-5", "issued-to-the-agent-3", "query-credential-8"
SESSION = "a8Fk2LmQ9zX4bT7wR1cY"


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    out, table = tmp_path_factory.mktemp("recording"), Table("notes", {"name": TEXT}, [{"name": "a"}])
    (out / "spec.json").write_text(json.dumps(description(table)))

    def handler(request):
        if request.method != "POST":
            return table.answer(request, request.path[len("/notes/") :])
        reply = {"id": 2, "name": "kept", "echo": list(request.headers.values()), "session_token": ISSUED}
        reply |= {"input": request.body.decode(), "session": SESSION}
        headers = {"Content-Type": "application/json", "Content-Encoding": "gzip", "Set-Cookie": f"sid={ISSUED}"}
        return Response(201, gzip.compress(json.dumps(reply).encode()), headers)

    with serve(handler) as server:
        skeptic("run", out / "spec.json", "--url", server.url, "--dir", out, "--max-calls", 10)
        yield out


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_file_is_whole_has_no_credential_and_guides_a_run(tested, tmp_path, ending):
    file = tmp_path / "calls.har"
    command = words("serve", "--http", 0, "--allow-writes", "--dir", tested, "--record", file, "-H", f"X-Key: {OURS}")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            headers = {"Authorization": f"Bearer {TOKEN}", "Cookie": f"sid={COOKIE}"}
            with httpx.Client(base_url=process.stdout.readline().strip(), headers=headers, trust_env=False) as client:
                assert json.loads(file.read_text())["log"]["entries"] == []
                body = {"name": "sent", "password": PASSWORD, "passcode": 918273}
                made = client.post("/notes", params={"api_key": IN_QUERY}, json=body)
                assert made.json()["session_token"] == ISSUED
                client.post("/notes", data={"client_secret": PASSWORD})
                client.get("/notes/1")
                client.get("/notes/1")
        finally:
            process.send_signal(ending)
        assert "Traceback" not in process.communicate()[1]
    text = file.read_text()
    assert not [each for each in (TOKEN, COOKIE, PASSWORD, OURS, ISSUED, IN_QUERY, SESSION, "918273") if each in text]
    first, _, third = json.loads(text)["log"]["entries"][:3]
    assert json.loads(first["request"]["postData"]["text"])["name"] == "sent"
    assert json.loads(first["response"]["content"]["text"])["name"] == "kept"
    assert third["request"]["url"].endswith("/notes/1") and file.stat().st_mode & 0o077 == 0
    assert "calls to 2 operations" in skeptic("run", "--dir", tested, "--traffic", file, "--dry-run").stdout


def test_an_earlier_recording_is_not_written_over(tested, tmp_path):
    (tmp_path / "calls.har").write_text("mine")
    done = skeptic("serve", "--http", 0, "--dir", tested, "--record", tmp_path / "calls.har", code=2, timeout=60)
    assert "File exists" in " ".join(done.stderr.split()) and (tmp_path / "calls.har").read_text() == "mine"
