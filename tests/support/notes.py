"""A small notes API, written apart from the lab, in the shapes that real APIs come in."""

import itertools
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qsl

from tests.support.server import Response, serve

FOREIGN = "Quarterly plan of Zebulon"


@dataclass
class Notes:
    """A handler for `serve`. It is honest unless `cap`, `cut` or `ignores_colour` is set."""

    rows_at_start: int = 5
    cap: int | None = None
    cut: int | None = None
    ignores_colour: bool = False
    create_by_put: bool = False  # with the title's slug as the id
    list_by_post: bool = False
    json_filter: bool = False
    form_body: bool = False
    schemas: bool = True
    secretly_required: bool = False
    deletes: bool = True
    endless: bool = False

    def __post_init__(self):
        self.ids, self.lock = itertools.count(1), threading.Lock()
        self.key = "slug" if self.create_by_put else "id"
        self.rows = {}
        for number in range(self.rows_at_start):
            self.save(f"old-{number}", {"title": f"{FOREIGN} {number}", "colour": ("red", "blue")[number % 2]})
        self.at_start = json.dumps(self.rows)

    @property
    def is_untouched(self):
        return json.dumps(self.rows) == self.at_start

    def save(self, slug, body):
        key = slug if self.create_by_put else str(next(self.ids))
        self.rows[key] = {self.key: key, "title": body["title"][: self.cut], "colour": body.get("colour", "red")}
        return self.rows[key]

    def description(self):
        colour = {"type": "string", "enum": ["red", "blue"]}
        fields = {"title": {"type": "string", "maxLength": 200}, "colour": colour}
        row = {"type": "object", "properties": {self.key: {"type": "string"}, **fields}}
        media = "application/x-www-form-urlencoded" if self.form_body else "application/json"
        body = {"content": {media: {"schema": {"type": "object", "required": ["title"], "properties": fields}}}}

        def replies(status, schema):
            content = {"content": {"application/json": {"schema": schema}}} if self.schemas else {}
            return {"responses": {status: {"description": "Done.", **content}, "400": {"description": "Invalid."}}}

        inputs = {"limit": {"type": "integer", "minimum": 1, "maximum": 40}, "offset": {"type": "integer"}}
        where = {"type": "object", "properties": {"colour": colour}}
        inputs |= {"filter": where} if self.json_filter else {"colour": colour}
        listing = replies("200", {"type": "object", "properties": {"notes": {"type": "array", "items": row}}})
        query = [
            {"name": name, "in": "query"}
            | ({"content": {"application/json": {"schema": schema}}} if name == "filter" else {"schema": schema})
            for name, schema in inputs.items()
        ]
        item = {"parameters": [{"name": self.key, "in": "path", "required": True, "schema": {"type": "string"}}]}
        item |= {"get": replies("200", row)} | ({"delete": replies("204", {})} if self.deletes else {})
        paths = {"/notes": {}, f"/notes/{{{self.key}}}": item}
        create = {"summary": "Create a note", "requestBody": body, **replies("201", row)}
        (item if self.create_by_put else paths["/notes"])["put" if self.create_by_put else "post"] = create
        if self.list_by_post:
            asked = {"content": {"application/json": {"schema": {"type": "object", "properties": inputs}}}}
            paths["/notes/search"] = {"post": {"summary": "Search notes", "requestBody": asked, **listing}}
        else:
            paths["/notes"]["get"] = {"summary": "List notes", "parameters": query, **listing}
        return {"openapi": "3.0.3", "info": {"title": "Notes", "version": "1"}, "paths": paths}

    def __call__(self, request):
        if request.path == "/openapi.json":
            return Response(200, self.description())
        with self.lock:
            try:
                return self.answer(request)
            except ValueError as error:
                return Response(400, {"message": str(error)})

    def answer(self, request):
        key = request.path.removeprefix("/notes").strip("/")
        if key == "search" or (not key and request.method == "GET"):
            return self.listing(request.json if key else {name: values[0] for name, values in request.query.items()})
        if request.method in ("POST", "PUT"):
            body = dict(parse_qsl(request.body.decode())) if self.form_body else json.loads(request.body)
            if "title" not in body or len(body["title"]) > 200:
                raise ValueError("title is missing or too long")
            if body.get("colour", None if self.secretly_required else "red") not in ("red", "blue"):
                raise ValueError("colour must be red or blue")
            return Response(201, self.save(key, body))
        if key not in self.rows:
            return Response(404, {"message": "no such note"})
        return Response(200, self.rows[key]) if request.method == "GET" else Response(204, self.rows.pop(key) and b"")

    def listing(self, asked):
        where = asked.pop("filter", {}) if self.json_filter else {"colour": asked.pop("colour", None)}
        where = json.loads(where) if isinstance(where, str) else where
        size, start = int(asked.pop("limit", 10)), int(asked.pop("offset", 0))
        colour = where.pop("colour", None)
        if asked or where or not 1 <= size <= 40 or colour not in (None, "red", "blue"):
            raise ValueError("an input is unknown or out of range")
        if self.endless:
            made = [{"id": str(number), "title": "more", "colour": "red"} for number in range(start, start + size)]
            return Response(200, {"notes": made if colour != "blue" else []})
        rows = [row for row in self.rows.values() if self.ignores_colour or colour in (None, row["colour"])]
        return Response(200, {"notes": rows[start : start + min(size, self.cap or size)]})


@contextmanager
def serving(notes):
    """Yields the words that point `skeptic run` at it, and the server."""
    with serve(notes) as server:
        yield [f"{server.url}/openapi.json", "--url", server.url], server
