"""A service whose writes are all accepted at once and done later, with a task that says how each ended."""

import itertools
import threading
from contextlib import contextmanager

from tests.experiments.written import NUMBER, TEXT, content
from tests.support.server import Response, serve

LANE = "The lane to file crates in. It only counts the first time. After that it is ignored."


def description():
    fields = {"code": TEXT, "label": TEXT, "note": TEXT}
    crate, accepted = {"type": "object", "properties": fields}, {"202": content({"type": "object"})}

    def read(noun, name, schema):
        parameter = {"name": name, "in": "path", "required": True, "schema": TEXT if name == "code" else NUMBER}
        return {"parameters": [parameter], "get": {"summary": f"Get a {noun}", "responses": {"200": content(schema)}}}

    create = {
        "summary": "Create a crate",
        "parameters": [{"name": "lane", "in": "query", "schema": TEXT, "description": LANE}],
        "requestBody": content(crate | {"required": ["code"]}),
        "responses": accepted,
    }
    listing = {"summary": "List crates", "responses": {"200": content({"type": "array", "items": crate})}}
    paths = {
        "/crates": {"get": listing, "post": create},
        "/crates/{code}": read("crate", "code", crate) | {"delete": {"summary": "Delete one", "responses": accepted}},
        "/lorries/{number}": read("lorry", "number", {"type": "object"}),
        "/errands/{number}": read("errand", "number", {"type": "object"}),
    }
    return {"openapi": "3.0.3", "info": {"title": "Depot", "version": "1"}, "paths": paths}


class Depot:
    """A write is done just before the second request after it.

    `lying`: a note is cut short, and a lane fails the errand. `receipt`: "number", or "location" beside a
    `code` that is the errand's.
    A lorry answers to every number and has always failed, so taking one for the task would refuse every write.
    """

    def __init__(self, *, lying=False, receipt="number"):
        self.lying, self.receipt = lying, receipt
        self.crates = {"first": {"code": "first", "label": "Theirs", "note": ""}}
        self.errands, self.due, self.ticks, self.lock = [], [], itertools.count(), threading.Lock()

    def __call__(self, request):
        with self.lock:
            now = next(self.ticks)
            while self.due and self.due[0][0] < now:
                _, errand, work = self.due.pop(0)
                errand["phase"] = "succeeded" if work() else "failed"
            _, table, *key = request.path.split("/")
            if request.method == "POST":
                return self.accept(
                    now, request.json.get("code"), lambda: self.create(request.json, "lane" in request.query)
                )
            if request.method == "DELETE":
                return self.accept(now, key[0], lambda: self.crates.pop(key[0], None))
            if table == "lorries":
                return Response(200, {"number": key[0], "phase": "failed"})
            if not key:
                return Response(200, list(self.crates.values()))
            rows = self.crates if table == "crates" else {str(n): each for n, each in enumerate(self.errands)}
            return Response(200, rows[key[0]]) if key[0] in rows else Response(404, {"message": "Not here."})

    def accept(self, now, code, work):
        number, since = len(self.errands), f"2030-01-01T00:00:00.{now:06}Z"
        self.errands.append({"since": since, "phase": "running"})
        self.due.append((now + 1, self.errands[-1], work))
        body = {"ticket": number, "since": since} if self.receipt == "number" else {"code": str(number)}
        body |= {"crateCode": code} if self.receipt == "number" else {}
        return Response(202, body, {"Location": f"/errands/{number}"} if self.receipt == "location" else {})

    def create(self, body, has_lane):
        code, note = body.get("code"), body.get("note", "")
        if not (isinstance(code, str) and code.isascii() and code.isalnum() and len(code) < 300):
            return False
        if code in self.crates or (has_lane and self.lying):
            return False
        note = note[:40] if self.lying and isinstance(note, str) else note
        self.crates[code] = {"code": code, "label": body.get("label", ""), "note": note}
        return True


@contextmanager
def serving(depot):
    """Yields the arguments that point a command at it."""
    with serve(
        lambda request: Response(200, description()) if request.path == "/api.json" else depot(request)
    ) as server:
        yield [f"{server.url}/api.json", "--url", server.url]
