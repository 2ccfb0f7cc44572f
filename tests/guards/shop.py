"""A small service with one resource, whose faults each test chooses."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

from skeptic.contract.load.document import from_document
from skeptic.publish.guards import compile_guards
from tests.guards.findings import report_of
from tests.support.server import Response, serve


def _json(schema):
    return {"description": "Done.", "content": {"application/json": {"schema": schema}}}


def _query(name, **schema):
    return {"name": name, "in": "query", "schema": schema}


FIELDS = {
    "name": {"type": "string"},
    "price": {"type": "integer"},
    "tags": {"type": "array", "items": {"type": "string"}},
}
NEW = {"type": "object", "properties": FIELDS}
ITEM = {"type": "object", "properties": {"id": {"type": "integer", "readOnly": True}, **FIELDS}}
PAGE = {"type": "object", "properties": {"data": {"type": "array", "items": ITEM}, "total": {"type": "integer"}}}
DOCUMENT = {
    "openapi": "3.1.0",
    "info": {"title": "Shop", "version": "1"},
    "paths": {
        "/items": {
            "get": {
                "operationId": "listItems",
                "parameters": [
                    _query("page", type="integer", default=1, minimum=1),
                    _query("per_page", type="integer", default=10, maximum=100),
                    _query("name", type="string"),
                    _query("min_price", type="integer"),
                    _query("sort", type="string", enum=["price", "-price"]),
                ],
                "responses": {"200": _json(PAGE)},
            },
            "post": {"operationId": "createItem", "requestBody": _json(NEW), "responses": {"201": _json(ITEM)}},
        },
        "/items/export": {"get": {"operationId": "exportItems", "responses": {"200": {"description": "A file."}}}},
        "/items/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}],
            "get": {"operationId": "getItem", "responses": {"200": _json(ITEM)}},
            "patch": {"operationId": "updateItem", "requestBody": _json(NEW), "responses": {"200": _json(ITEM)}},
            "delete": {"operationId": "deleteItem", "responses": {"204": {"description": "Gone."}}},
        },
    },
}


@dataclass
class Shop:
    rows: list = field(default_factory=list)
    cap: int = 100
    ignores: tuple = ()
    fails_every: int = 0  # of the writes, after saving
    saves: bool = True
    clobbers: bool = False
    writes: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)
    url: str = ""
    requests: list = field(default_factory=list)

    def __call__(self, request):
        with self.lock:
            path = request.path.removeprefix("/v1")
            if request.method == "GET":
                return self.page(request) if path == "/items" else self.one(path)
            self.writes += 1
            response = self.write(request, path) if self.saves else None
            failing = self.fails_every and self.writes % self.fails_every == 0
            return Response(503, {"error": "busy"}, {"Retry-After": "0"}) if failing else response

    def one(self, path):
        row = next((row for row in self.rows if path == f"/items/{row['id']}"), None)
        return Response(200, row) if row else Response(404, {"error": "not found"})

    def write(self, request, path):
        if request.method == "POST":
            self.rows.append({"id": max((row["id"] for row in self.rows), default=0) + 1, **request.json})
            return Response(201, self.rows[-1])
        found = self.one(path)
        if found.status == 200 and request.method == "DELETE":
            self.rows.remove(found.body)
            return Response(204)
        if found.status == 200:
            found.body.update(({"tags": []} if self.clobbers else {}) | request.json)
        return found

    def page(self, request):
        query = {name: values[0] for name, values in request.query.items() if name not in self.ignores}
        rows = [row for row in self.rows if query.get("name") in (None, row.get("name"))]
        rows = [row for row in rows if row.get("price", 0) >= int(query.get("min_price", 0))]
        if "sort" in query:
            rows.sort(key=lambda row: row["price"], reverse=query["sort"] == "-price")
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 10)), self.cap)
        data = rows[(page - 1) * size : page * size]
        return Response(200, {"data": data, "total": len(rows), "per_page": size, "total_pages": -(-len(rows) // size)})

    def report(self, *findings, document=DOCUMENT):
        return report_of(from_document(document), self.url, *findings)

    def guards(self, *findings):
        return compile_guards(self.report(*findings))


@contextmanager
def shop(count=0, **faults):
    state = Shop([{"id": n, "name": "ab"[n % 2], "price": n * 7 % 23} for n in range(1, count + 1)], **faults)
    with serve(state) as server:
        state.url, state.requests = server.url + "/v1", server.requests
        yield state
