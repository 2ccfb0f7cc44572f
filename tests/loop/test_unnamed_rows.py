"""A create that answers with no row, on a resource that has no read and no listing."""

import pytest

from tests.support.command import skeptic
from tests.support.server import Response, serve

TEXT = {"type": "string"}


def description(*names):
    body = {"type": "object", "required": ["host", "label"], "properties": {"host": TEXT, "label": TEXT}}
    create = {"requestBody": {"content": {"application/json": {"schema": body}}}, "responses": {"201": {}}}
    named = [{"name": name, "in": "path", "required": True, "schema": TEXT} for name in names]
    one = "/peers/" + "/".join(f"{{{name}}}" for name in names)
    paths = {"/peers": {"post": create}, one: {"delete": {"parameters": named, "responses": {"204": {}}}}}
    return {"openapi": "3.0.3", "info": {"title": "Peers", "version": "1"}, "paths": paths}


@pytest.mark.parametrize(("names", "are_made"), [(("host", "label"), True), (("id",), False)])
def test_such_a_row_is_made_only_if_its_create_names_it(names, are_made, tmp_path):
    peers = set()

    def answer(request):
        if request.method == "GET":
            return Response(200, description(*names))
        if request.method == "DELETE":
            key = tuple(request.path.split("/")[2:])
            return Response(204, peers.remove(key) or b"") if key in peers else Response(404, {"error": "no peer"})
        key = (request.json.get("host"), request.json.get("label"))
        if not all(isinstance(part, str) and part.isascii() and part.isalnum() and len(part) < 99 for part in key):
            return Response(400, {"error": "invalid"})
        return Response(201, peers.add(key) or b"")

    with serve(answer) as server:
        skeptic("run", f"{server.url}/openapi.json", "--url", server.url, "--allow-writes", "--dir", tmp_path)
    assert any(each.method == "POST" for each in server.requests) == are_made
    assert not peers
