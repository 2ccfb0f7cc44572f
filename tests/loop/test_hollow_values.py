"""A create that gets 500 for a value that holds nothing."""

import itertools
import json

from tests.experiments.written import TEXT, items
from tests.support.command import skeptic
from tests.support.server import Response, serve


def test_the_one_hollow_value_that_gets_a_server_error_is_named(tmp_path):
    paths = items({"tags": {"type": "array", "items": TEXT}, "extra": {"type": "object"}})
    del paths["/items/{id}"]["patch"]
    rows, ids = {}, itertools.count(1)

    def answer(request):
        if request.path == "/openapi.json":
            return Response(200, {"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": paths})
        if request.method == "POST":
            if request.json.get("extra") == {}:
                return Response(500, {"detail": "oops"})
            row = request.json | {"id": next(ids)}
            return Response(201, rows.setdefault(f"/items/{row['id']}", row))
        if request.path == "/items":
            return Response(200, {"data": list(rows.values())})
        if request.path not in rows:
            return Response(404, {"detail": "no such item"})
        return (
            Response(200, rows[request.path])
            if request.method == "GET"
            else Response(204, rows.pop(request.path) and b"")
        )

    with serve(answer) as server:
        skeptic("run", f"{server.url}/openapi.json", "--url", server.url, "--allow-writes", "--dir", tmp_path)
    findings = json.loads((tmp_path / "findings.json").read_text())["findings"]
    statuses = [(each["parameter"], each["status"]) for each in findings if each["kind"] == "status_differs"]
    assert statuses == [("extra", "confirmed")]
    assert not rows
