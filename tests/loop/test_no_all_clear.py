"""What was withheld, stopped or never answered is said so, and never passes for sound."""

import json

import pytest

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Contract, Operation
from skeptic.contract.settings.file import Settings
from skeptic.experiments.checks import Check
from skeptic.ledger.exchange import Call, Exchange
from skeptic.loop.journal import Planned, rivals_of
from skeptic.loop.judging import judge
from skeptic.rig.session import Inconclusive
from tests.support.command import document, findings, skeptic
from tests.support.server import Response, serve

ROWS = {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "integer"}}}}
LIMIT = {"name": "limit", "in": "query", "schema": {"type": "integer", "minimum": 1, "maximum": 50}}


def described(directory, **words):
    replies = {"200": {"description": "", "content": {"application/json": {"schema": ROWS}}}}
    replies["400"] = {"description": "Invalid"}
    paths = {
        f"/{name}": {"get": {"description": text, "parameters": [LIMIT], "responses": replies}}
        for name, text in words.items()
    }
    spec = directory / "spec.json"
    spec.write_text(json.dumps({"openapi": "3.0.0", "info": {"title": "T", "version": "1"}, "paths": paths}))
    return spec


def honest(request):
    limit = request.query.get("limit", ["5"])[0]
    is_valid = limit.isdigit() and 1 <= int(limit) <= 50 and set(request.query) <= {"limit"}
    return Response(200, [{"id": 1}]) if is_valid else Response(400, {})


def verdicts(directory, operation):
    return {each["verdict"] for each in document(directory)["promises"] if each["operation"] == operation}


def test_only_an_operation_that_worked_is_cleared(tmp_path):
    queue, out = list(range(1, 10_000)), tmp_path / "out"

    def handle(request):
        if request.path == "/jobs":
            return Response(200, [{"id": queue.pop(0)} for _ in range(2)])
        return {"/tasks": Response(400, {}), "/bills": Response(500, {})}.get(request.path) or honest(request)

    spec = described(tmp_path, notes="", tasks="", bills="", jobs="", mail="Each letter is deleted once read.")
    with serve(handle) as server:
        said = skeptic("run", spec, "--url", server.url, "--dir", out).stdout
        assert {each.path for each in server.requests} == {"/notes", "/tasks", "/bills", "/jobs"}
        assert [verdicts(out, f"GET /{key}") for key in ("tasks", "jobs", "mail")] == [{"untested"}] * 3
        assert "held" not in verdicts(out, "GET /bills")
        assert set(findings(out)) == {("status_differs", "GET /bills", None)}
        manual = (out / "TOOLS.md").read_text("utf-8")
        assert "- No difference was found in: `GET /notes`\n" in manual
        assert "treat them as writes: `GET /jobs`" in manual
        assert "Skeptic stopped calling GET /jobs" in said
        line = '"Each letter is deleted once read."; if it only reads, put `reads = ["GET /mail"]` in skeptic.toml'
        assert all(line in each["reason"] for each in document(out)["promises"] if each["operation"] == "GET /mail")
        assert line in skeptic("inspect", spec).stdout
        assert line in skeptic("run", spec, "--url", server.url, "--dry-run").stdout
        skeptic("verify", "--dir", out)

        server.requests.clear()
        (tmp_path / "skeptic.toml").write_text('reads = ["GET /mail"]')
        skeptic("run", spec, "--url", server.url, "--dir", out, cwd=tmp_path)
        assert {each.path for each in server.requests} == {"/notes", "/tasks", "/bills", "/mail"}


@pytest.mark.parametrize(
    ("words", "reply", "cause"),
    [
        ("", Response(404, {}), "base path"),
        ("", Response(200, b"<html></html>", {"Content-Type": "text/html"}), "base path"),
        ("", Response(200, b"[" * 500 + b"]" * 500, {"Content-Type": "application/json"}), "nested"),
        ("Empties the tray.", Response(200, []), "every operation is withheld"),
    ],
    ids=["404", "web page", "unusable", "withheld"],
)
def test_a_run_that_tested_nothing_leads_with_the_cause(words, reply, cause, tmp_path):
    with serve(lambda _: reply) as server:
        said = skeptic("run", described(tmp_path, notes=words), "--url", server.url, "--dir", tmp_path / "out").stdout
    manual = (tmp_path / "out/TOOLS.md").read_text("utf-8")
    assert cause in said.splitlines()[0]
    assert cause in manual.splitlines()[2]
    assert "No difference" not in manual


def judged(status, headers):
    keys = ("POST /a", "GET /a/{id}", "DELETE /a/{id}")
    docs = Docs(Contract("", "", "", {key: Operation(key, *key.split()) for key in keys}), Settings())
    check = Check("existing_row", keys[1], None, "", "", "existing_is_served")
    seen = [
        ("control", Exchange(1, Call(keys[1], {"id": 1}), "GET", "", 0, 0, 200, {}, {"id": 1})),
        ("state", Exchange(2, Call(keys[1], {"id": 2}), "GET", "", 0, 0, status, headers)),
    ]
    return judge(docs, Planned("p", 0, 0, "run", check, rivals_of(check)), seen, {"states": [[["state", "shut"]]]})


def test_a_server_error_never_counts_for_the_docs():
    assert judged(200, {}).outcome == "holds"
    assert [(each.kind, each.value) for each in judged(503, {}).faults] == [("status_differs", 503)]
    with pytest.raises(Inconclusive, match="503"):
        judged(503, {"retry-after": "5"})
