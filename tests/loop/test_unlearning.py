"""The world changes, and nobody says so."""

import json
import time

from skeptic.cli import main
from skeptic.experiments.listings import cursors
from tests.support.command import access, findings, run_lab, skeptic
from tests.support.lab import running_lab
from tests.support.notes import Notes, serving
from tests.support.server import Response

CAP = ("limit_capped", "GET /notes", "limit")
COLOUR = ("parameter_ignored", "GET /notes", "colour")


def test_a_belief_retires_within_two_rounds_while_the_others_stand_and_then_returns(tmp_path):
    with running_lab(lies=["page_cap", "sort_by_edit", "unknown_filter"]) as lab:

        def two_rounds():
            for _ in range(2):
                skeptic("settle", *access(lab, tmp_path))
                skeptic("apply", "--dir", tmp_path)
            return {kind: each["id"] for (kind, _, _), each in findings(tmp_path).items()}

        run_lab(lab, tmp_path, "--include", "/invoices", "--max-objects", 0)
        before = {kind: each["id"] for (kind, _, _), each in findings(tmp_path).items()}
        assert set(before) == {"limit_capped", "order_differs", "unknown_parameter_accepted"}
        lab.switch("page_cap", False)
        assert two_rounds() == {kind: id for kind, id in before.items() if kind != "limit_capped"}
        assert [kind for kind, _, _ in findings(tmp_path, "retired")] == ["limit_capped"]
        lab.switch("page_cap", True)
        assert two_rounds() == before


def test_the_steps_one_at_a_time_reach_what_run_does(tmp_path):
    def next_step():
        return json.loads(skeptic("status", "--json", "--dir", tmp_path).stdout)["next"]["step"]

    with serving(Notes(rows_at_start=45, cap=25)) as (target, _):
        skeptic("recon", *target, "--dir", tmp_path)
        assert (list(findings(tmp_path, "hypothesis")), next_step()) == ([CAP], "settle")
        skeptic("settle", "--dir", tmp_path)
    assert (findings(tmp_path), next_step()) == ({}, "apply")
    skeptic("apply", "--dir", tmp_path)
    assert (list(findings(tmp_path)), next_step()) == ([CAP], "falsify")


def test_check_names_what_is_new_changed_and_retired(tmp_path):
    notes = Notes(rows_at_start=45, cap=25)

    def outputs():
        return [(tmp_path / name).read_text() for name in ("TOOLS.md", "guards.json")]

    with serving(notes) as (target, _):
        skeptic("run", *target, "--dir", tmp_path)
        before = outputs()
        assert "Nothing has changed" in skeptic("check", "--prune", "--dir", tmp_path).stdout
        assert outputs() == before
        notes.cap, notes.ignores_colour = 30, True
        said = skeptic("check", "--dir", tmp_path, code=1).stdout
        assert "changed B1 limit_capped GET /notes limit: At most 30 rows" in said
        assert "new B2 parameter_ignored GET /notes colour" in said
        notes.cap = None
        assert "retired B1 limit_capped" in skeptic("check", "--dir", tmp_path, code=1).stdout
        assert list(findings(tmp_path)) == [COLOUR]
        assert "limit_capped" not in outputs()[1]
        notes.json_filter = True
        said = skeptic("check", "--dir", tmp_path, code=1).stdout
    assert "the description reworded GET /notes" in said
    assert COLOUR not in findings(tmp_path), "the docs no longer make that promise"
    skeptic("verify", "--dir", tmp_path)


def test_a_quick_check_keeps_beliefs_that_it_does_not_read(tmp_path):
    notes = Notes(rows_at_start=45, cap=25, ignores_colour=True)
    with serving(notes) as (target, _):
        skeptic("run", *target, "--dir", tmp_path)
        assert "That leaves out" not in skeptic("check", "--dir", tmp_path).stdout
        notes.ignores_colour = False
        said = skeptic("check", "--quick", "--dir", tmp_path, code=1).stdout
    assert "retired" in said and "That leaves out" in said
    assert list(findings(tmp_path)) == [CAP]
    assert "--quick leaves out" in (tmp_path / "findings.json").read_text()


def test_a_cursor_kept_from_the_last_run_shows_a_lifetime_that_no_run_waits_for(tmp_path, monkeypatch):
    monkeypatch.setattr(cursors, "AGES", (0.01,))
    monkeypatch.setattr(cursors, "_OLD", 0)
    oldest_valid = 0
    inputs = [
        {"name": name, "in": "query", "schema": {"type": kind}}
        for name, kind in (("limit", "integer"), ("cursor", "string"))
    ]
    paths = {
        "/rows": {
            "get": {"summary": "List rows", "parameters": inputs, "responses": {"200": {"description": "A page."}}}
        }
    }

    def handler(request):
        if request.path == "/openapi.json":
            return Response(200, {"openapi": "3.0.3", "info": {"title": "Rows", "version": "1"}, "paths": paths})
        start, issued = map(int, request.query.get("cursor", [f"0-{time.time_ns()}"])[0].split("-"))
        if issued < oldest_valid or set(request.query) - {"limit", "cursor"}:
            return Response(400, {"message": "invalid"})
        end = min(start + int(request.query.get("limit", [5])[0]), 9)
        onward = f"{end}-{time.time_ns()}" if end < 9 else None
        return Response(200, {"data": [{"id": number} for number in range(start, end)], "next_cursor": onward})

    def in_process(*arguments):
        try:
            main([*arguments, "--dir", str(tmp_path)])
        except SystemExit as end:
            return end.code

    with serving(handler) as (target, _):
        assert (in_process("run", *target), in_process("check")) == (0, 0)
        oldest_valid = time.time_ns()
        assert in_process("check") == 1
    assert list(findings(tmp_path)) == [("cursor_expires", "GET /rows", "cursor")]


def test_a_read_only_check_keeps_a_schema_fault_that_only_its_own_rows_showed(tmp_path):
    class Odd(Notes):
        is_fixed = False

        def answer(self, request):
            reply = super().answer(request)
            is_new_row = request.method == "GET" and int(reply.body.get("id", 0)) > self.rows_at_start
            return Response(200, reply.body | {"colour": 7}) if is_new_row and not self.is_fixed else reply

    notes, fault = Odd(), ("schema_differs", "GET /notes/{id}", "colour")
    with serving(notes) as (target, _):
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
        assert "Nothing has changed" in skeptic("check", "--dir", tmp_path).stdout
        assert fault in findings(tmp_path)
        notes.is_fixed = True
        skeptic("check", "--allow-writes", "--dir", tmp_path, code=1)
    assert fault in findings(tmp_path, "retired")
