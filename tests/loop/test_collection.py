"""Whole runs whose description is a Postman collection."""

import json

from tests.support.command import access, document, findings, skeptic
from tests.support.lab import running_lab
from tests.support.postman import collection_of
from tests.support.server import Response, serve


def test_the_lab_as_a_collection_shows_its_lie_and_nothing_else(tmp_path):
    file, out = tmp_path / "lab.json", tmp_path / "out"
    only = ["--include", "/vendors*", "--exclude", "*/contacts*"]
    with running_lab(lies=["case_folded"]) as lab:
        collection = collection_of(lab)
        collection["variable"][1]["value"] = "another-token"
        file.write_text(json.dumps(collection))
        skeptic("run", file, "--url", lab.url, *access(lab, out), "--allow-writes", *only)
        assert (lab.audit()["rows_left"], lab.audit()["foreign_rows_changed"]) == (0, 0)
    assert {kind for kind, _, _ in findings(out)} == {"value_coerced"}
    assert not any(b"another-token" in each.read_bytes() for each in out.rglob("*") if each.is_file())


def test_stale_examples_accuse_nobody_and_the_named_host_is_not_called(tmp_path):
    def answer(request):
        if request.path != "/users":
            return Response(404, {"error": "not found"})
        if "team" not in request.query:
            return Response(400, {"error": "team is required"})
        return Response(200, [{"id": "a1", "age": None}, {"id": "b2"}])

    with serve(answer) as target, serve(answer) as named:
        saved = [{"code": 206, "body": '[{"id": 1, "age": 3, "name": "Ann"}]'}]
        items = [{"request": f"{named.url}/users?team=red", "response": saved}]
        items += [{"request": f"{named.url}/users/ann"}, {"request": f"{named.url}/gone"}]
        (tmp_path / "c.json").write_text(json.dumps({"item": items}))
        skeptic("run", tmp_path / "c.json", "--url", target.url, "--dir", tmp_path / "out")
    assert not named.requests
    assert any(each.query.get("team") == ["red"] for each in target.requests)
    assert set(findings(tmp_path / "out")) == {("operation_missing", "GET /gone", None)}
    assert "reply_schema" not in {each["type"] for each in document(tmp_path / "out")["promises"]}
