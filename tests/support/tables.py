"""Honest collections of rows for one test each, which remember what was there first and what they were sent."""

import copy
import threading
from contextlib import contextmanager

import jsonschema_rs

from tests.support.server import Response, serve

TEXT = {"type": "string"}
WHOLE = {"type": "integer"}
_PAGE = 50


def text(description="", **more):
    return {**TEXT, "description": description, **more}


class Table:
    """Subclasses change one verb. The first of the fields is required, unless others are named."""

    def __init__(self, name, fields, rows=(), *, required=None, verbs="list create read update delete", said=None):
        self.name, self.fields, self.verbs, self.said = name, fields, verbs.split(), said or {}
        self.required = list(fields)[:1] if required is None else required
        self.rows = {number: {"id": number, **row} for number, row in enumerate(rows, 1)}
        self.at_start, self.last = copy.deepcopy(self.rows), len(self.rows)
        self.sent, self.created = [], []  # the bodies of all writes, and each row as it was made

    @property
    def is_as_found(self):
        return self.rows == self.at_start

    def values(self, field):
        return [body[field] for body in self.sent if field in body]

    def list(self, query):
        start, size = (query.get(name, [default])[0] for name, default in (("offset", "0"), ("limit", str(_PAGE))))
        if query.keys() - {"offset", "limit"} or not (
            start.isdecimal() and size.isdecimal() and 1 <= int(size) <= _PAGE
        ):
            return Response(400, {"error": "bad paging"})
        return Response(200, [*self.rows.values()][int(start) :][: int(size)])

    def create(self, body):
        self.last += 1
        defaults = {name: schema["default"] for name, schema in self.fields.items() if "default" in schema}
        self.rows[self.last] = {"id": self.last, **defaults, **body}
        self.created.append(dict(self.rows[self.last]))
        return Response(201, self.rows[self.last])

    def read(self, row):
        return Response(200, row)

    def update(self, row, body):
        row.update(body)
        return Response(200, row)

    def delete(self, row):
        del self.rows[row["id"]]
        return Response(204)

    def find(self, key, method):
        return self.rows.get(int(key)) if key.isdecimal() else None

    def schema(self, verb):
        fields = self.fields if verb in ("create", "update") else {"id": WHOLE, **self.fields}
        return {"type": "object", "properties": fields, "required": self.required if verb == "create" else []}

    def answer(self, request, key):
        verb = {"GET": "read" if key else "list", "POST": "create", "PATCH": "update"}.get(request.method, "delete")
        row = self.find(key, request.method)
        if verb not in self.verbs or (key and row is None):
            return Response(404, {"error": "not found"})
        if verb in ("list", "read", "delete"):
            return getattr(self, verb)(row or request.query)
        body = request.json if request.body else None
        self.sent += [body] if isinstance(body, dict) else []
        if wrong := self._invalid(verb, body):
            return Response(400, {"error": f"invalid {wrong}"})
        known = {name: value for name, value in body.items() if name in self.fields}
        return self.update(row, known) if row else self.create(known)

    def _invalid(self, verb, body):
        errors = jsonschema_rs.validator_for(self.schema(verb), validate_formats=True).iter_errors(body)
        return next((each.instance_path or each.message for each in errors), None)

    def paths(self):
        def carrying(schema):
            return {"content": {"application/json": {"schema": schema}}}

        row, one = self.schema("read"), f"/{self.name}/{{id}}"
        paging = {"limit": {**WHOLE, "minimum": 1, "maximum": _PAGE}, "offset": {**WHOLE, "minimum": 0}}
        shapes = {
            "list": (f"/{self.name}", "get", "200", carrying({"type": "array", "items": row})),
            "create": (f"/{self.name}", "post", "201", carrying(row)),
            "read": (one, "get", "200", carrying(row)),
            "update": (one, "patch", "200", carrying(row)),
            "delete": (one, "delete", "204", {}),
        }
        paths = {}
        for verb in self.verbs:
            path, method, status, content = shapes[verb]
            refusals = {"400": {"description": "Invalid."}, "404": {"description": "Not found."}}
            operation = {"responses": {status: {"description": "Done.", **content}, **refusals}}
            operation["description"] = self.said.get(verb, "")
            if path == one:
                operation["parameters"] = [{"name": "id", "in": "path", "required": True, "schema": WHOLE}]
            if verb == "list":
                operation["parameters"] = [{"name": n, "in": "query", "schema": s} for n, s in paging.items()]
            if verb in ("create", "update"):
                operation["requestBody"] = carrying(self.schema(verb))
            paths.setdefault(path, {})[method] = operation
        return paths


def description(*tables):
    paths = {path: item for table in tables for path, item in table.paths().items()}
    return {"openapi": "3.1.0", "info": {"title": "Office", "version": "1"}, "paths": paths}


@contextmanager
def serving(*tables):
    """Gives the words that name the target on a command line."""
    lock, by_name = threading.Lock(), {table.name: table for table in tables}

    def handler(request):
        name, _, key = request.path.strip("/").partition("/")
        if name not in by_name:
            return Response(200, description(*tables)) if name == "openapi.json" else Response(404, {})
        with lock:
            return copy.deepcopy(by_name[name].answer(request, key))

    with serve(handler) as server:
        yield [f"{server.url}/openapi.json", "--url", server.url]
