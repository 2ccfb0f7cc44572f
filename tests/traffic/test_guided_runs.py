"""Runs that recorded calls guide, against real servers."""

import json

import pytest

from skeptic import run as run_here
from tests.support.command import document, findings, skeptic
from tests.support.server import Response, serve
from tests.support.tables import TEXT, WHOLE, Table, serving, text
from tests.support.traffic import COOKIE, PASSWORD, TOKEN, entry, har, ledger_text, public_text

TARIFF = "Qz-Night"
THEIRS = {"title": "Call Ms Vance back", "contact": "vance77", "owner_id": 48151, "password": PASSWORD}


class Shipments(Table):
    """It takes one tariff, which nothing it says gives away. It changes the case of that, and cuts notes short."""

    def __init__(self, refusal):
        fields = {"title": TEXT, "tariff": TEXT, "note": text(maxLength=200), "contact": TEXT, "owner_id": WHOLE}
        super().__init__("shipments", fields, required=["title", "tariff"], verbs="create read delete")
        self.refusal = refusal

    def create(self, body):
        if body["tariff"] != TARIFF:
            return Response(400, {"error": self.refusal})
        body = body | {"tariff": TARIFF.upper()}
        return super().create(body | ({"note": body["note"][:60]} if "note" in body else {}))


@pytest.mark.parametrize("refusal", ["bad tariff", "no"])
def test_a_create_that_needs_a_recorded_value(tmp_path, refusal):
    table, cut = Shipments(refusal), ("value_truncated", "POST /shipments", "note")
    with serving(table) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path / "without", code=0)
        assert not table.created and cut not in findings(tmp_path / "without")
        verdicts = {p["verdict"] for p in document(tmp_path / "without")["promises"] if p["parameter"] == "note"}
        assert verdicts == {"untested"}

        bodies = [THEIRS | {"tariff": TARIFF, "note": note} for note in ("fragile-vase", "ring-twice")]
        calls = [entry("POST", f"{target[2]}/shipments?access_token={TOKEN}", 201, each) for each in bodies]
        calls += [entry("DELETE", f"{target[2]}/shipments/48152", 204), entry("GET", "https://other.example/a")]
        file, out = har(tmp_path / "calls.har", *calls), tmp_path / "with"
        done = skeptic("run", *target, "--allow-writes", "--traffic", file, "--dir", out)
    assert cut in findings(out) and table.is_as_found
    assert "3 calls to 2 operations; 1 more" in done.stdout
    skeptic("verify", "--dir", out)
    skeptic("export", "--dir", out)
    shown = (
        public_text(out) + done.stdout + done.stderr + skeptic("show", findings(out)[cut]["id"], "--dir", out).stdout
    )
    assert TARIFF.lower() not in shown.lower()
    everything = shown + ledger_text(out) + json.dumps(table.sent)
    assert TARIFF in ledger_text(out)
    for value in (TOKEN, COOKIE, *THEIRS.values(), "fragile-vase", "ring-twice"):
        assert (f": {value}" if isinstance(value, int) else value) not in everything
    assert "/48152" not in everything


def described(paths):
    return {"openapi": "3.1.0", "info": {"title": "Depot", "version": "1"}, "paths": paths}


def answering(schema, *parameters, status="200"):
    reply = {"description": "Done.", "content": {"application/json": {"schema": schema}}}
    return {"parameters": list(parameters), "responses": {status: reply, "404": {"description": "Not found."}}}


def parameter(name, place, required=True):
    return {"name": name, "in": place, "required": required, "schema": TEXT}


ROW = {"type": "object", "properties": {"id": TEXT, "weight": WHOLE}}
ONE = {"get": answering(ROW, parameter("id", "path"))}


def run(tmp_path, paths, handler, calls, *more):
    (tmp_path / "spec.json").write_text(json.dumps(described(paths)))
    with serve(handler) as server:
        file = har(tmp_path / "calls.har", *(entry(m, server.url + path, 200, None, r) for m, path, r in calls))
        skeptic("run", tmp_path / "spec.json", "--url", server.url, "--traffic", file, "--dir", tmp_path / "out", *more)
    assert not [each for each in server.requests if TOKEN in repr(each) or COOKIE in repr(each)]
    return server.requests, set(findings(tmp_path / "out"))


def test_recorded_ids_and_inputs_are_read_and_never_written_under(tmp_path):
    def handler(request):
        if request.path == "/crates/kestrel":
            return Response(200, {"id": "kestrel", "weight": "heavy"})
        if request.path == "/quote" and request.query.get("lane") == ["osprey"]:
            return Response(200, {"id": "q", "weight": "light"})
        return Response(404, {"error": "not found"})

    body = {"content": {"application/json": {"schema": {"type": "object", "properties": {"name": TEXT}}}}}
    paths = {
        "/crates/{id}": ONE,
        "/crates/{id}/labels": {"post": answering(ROW, parameter("id", "path"), status="201") | {"requestBody": body}},
        "/crates/{id}/labels/{label}": {"delete": answering(ROW, parameter("id", "path"), parameter("label", "path"))},
        "/quote": {"get": answering(ROW, parameter("lane", "query"))},
        "/pallets/{id}": ONE,
    }
    reads = ["/crates/kestrel", "/crates/gone-since", "/quote?lane=osprey", "/pallets/gone-since"]
    calls = [*(("GET", each, {}) for each in reads), ("POST", "/crates/kestrel/labels", {})]
    requests, found = run(tmp_path, paths, handler, calls, "--allow-writes")
    assert found == {("schema_differs", "GET /crates/{id}", "weight"), ("schema_differs", "GET /quote", "weight")}
    assert not [each for each in requests if each.method != "GET" and "kestrel" in each.target]
    assert not [each for each in ("kestrel", "osprey", "gone-since") if each in public_text(tmp_path / "out")]


@pytest.mark.parametrize("is_still_so", [True, False])
def test_a_reply_that_looks_wrong_is_probed_and_is_no_evidence(tmp_path, is_still_so):
    rows = {"a": {"id": "a", "weight": 1}, "kestrel": {"id": "kestrel", "weight": "heavy" if is_still_so else 2}}

    def handler(request):
        row = [rows["a"]] if request.path == "/crates" else rows.get(request.path.rpartition("/")[2])
        return Response(200, row) if row else Response(404, {"error": "not found"})

    paths = {"/crates": {"get": answering({"type": "array", "items": ROW})}, "/crates/{id}": ONE}
    requests, found = run(tmp_path, paths, handler, [("GET", "/crates/kestrel", {"weight": "heavy"})])
    assert "/crates/kestrel" in [each.path for each in requests]
    assert found == ({("schema_differs", "GET /crates/{id}", "weight")} if is_still_so else set())
    assert "kestrel" not in public_text(tmp_path / "out")


def test_a_short_budget_goes_first_to_what_is_used(tmp_path):
    tables = [Table(f"{name}s", {"name": TEXT}, [{"name": "a"}] * 3) for name in ("ant", "bee", "cat", "dog", "eel")]
    with serving(*tables) as target:
        file = har(tmp_path / "calls.har", entry("GET", f"{target[2]}/dogs", reply=[]))
        skeptic("run", *target, "--traffic", file, "--max-calls", 12, "--dir", tmp_path / "out")
    tested = [each["operation"] for each in document(tmp_path / "out")["promises"] if each["verdict"] != "untested"]
    assert tested.count("GET /dogs") > len(tested) / 2


def test_a_filter_is_written_as_the_traffic_shows(tmp_path):
    rows = [{"id": f"r{number}", "weight": number % 2} for number in range(6)]

    def handler(request):
        field, sign, value = request.query.get("filter", ["id== "])[0].partition("==")
        if not sign or field not in rows[0]:
            return Response(400, {"error": "bad syntax"})
        return Response(200, [each for each in rows if value in (" ", str(each[field]))])

    condition = parameter("filter", "query", False) | {"description": "A filter expression."}
    paths = {"/crates": {"get": answering({"type": "array", "items": ROW}, condition)}}
    run(tmp_path, paths, handler, [("GET", "/crates?filter=weight==77", [])])
    promises = document(tmp_path / "out")["promises"]
    assert [p["verdict"] for p in promises if (p["parameter"], p["type"]) == ("filter", "effective")] == ["held"]


def test_the_library_takes_traffic_too(tmp_path):
    with serve(
        lambda request: Response(200, {"weight": "heavy"}) if "kestrel" in request.path else Response(404)
    ) as api:
        file = har(tmp_path / "calls.har", entry("GET", f"{api.url}/crates/kestrel"))
        result = run_here(described({"/crates/{id}": ONE}), url=api.url, traffic=file)
    assert [(each.kind, each.parameter) for each in result.findings] == [("schema_differs", "weight")]
    assert "kestrel" not in repr((result.findings, result.unpublished, result.promises))


def test_traffic_alone_is_told_what_it_lacks(tmp_path):
    done = skeptic("run", "--traffic", har(tmp_path / "calls.har"), cwd=tmp_path, code=2)
    assert "needs a description too" in " ".join(done.stderr.split())
    assert not (tmp_path / "skeptic-out").exists()
