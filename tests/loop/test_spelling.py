"""A whole run on an API that wants a list header, a cookie, a trailing slash and the QUERY method."""

from dataclasses import replace

from tests.support.command import findings, skeptic
from tests.support.notes import Notes
from tests.support.server import Handler, Response, serve

REQUIRED = [
    {"name": "X-Areas", "in": "header", "schema": {"type": "array", "default": ["eu", "us"]}},
    {"name": "X-Views", "in": "header", "schema": {"type": "array", "items": {"enum": ["full", "short"]}}},
    {"name": "beta", "in": "cookie", "schema": {"type": "boolean", "default": False}},
]


def test_a_fussy_listing_is_reached_and_tested(tmp_path, monkeypatch):
    notes = Notes(list_by_post=True, ignores_colour=True)
    description = notes.description() | {"openapi": "3.2.0"}
    listing = description["paths"].pop("/notes/search")["post"]
    description["paths"]["/notes"]["query"] = listing | {"parameters": [each | {"required": True} for each in REQUIRED]}

    def handler(request):
        if request.method != "QUERY":
            return Response(200, description) if request.path == "/openapi.json" else notes(request)
        if request.path == "/notes":
            return Response(301, b"", {"Location": "/notes/"})
        if [request.headers.get(name) for name in ("x-areas", "x-views", "cookie")] != ["eu,us", "full", "beta=false"]:
            return Response(400, {"message": "a header is wrong"})
        return notes(replace(request, target="/notes/search"))

    monkeypatch.setattr(Handler, "do_QUERY", Handler.answer, raising=False)
    with serve(handler) as server:
        skeptic("run", server.url + "/openapi.json", "--url", server.url, "--dir", tmp_path)
    assert list(findings(tmp_path)) == [("parameter_ignored", "QUERY /notes", "colour")]
    assert notes.is_untouched
