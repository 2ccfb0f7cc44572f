"""An honest API of any number of small resources, which counts its calls and the rows that were added to it."""

import itertools
import threading

from tests.support.server import Response

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
_NAMES = [
    "".join(parts) + "ets"
    for parts in itertools.product(("bl", "cr", "dr", "fl", "gl", "pl", "sn", "tr"), "aeiou", "bdgmnpz")
]


def _content(schema):
    return {"description": "OK", "content": {"application/json": {"schema": schema}}}


def _in_path(name):
    return {"name": name, "in": "path", "required": True, "schema": NUMBER}


class Warehouse:
    """Of each five resources, the second is filed under the first and the fourth refers to the third.

    `on_delete` is what becomes of a row that others depend on: "refuse", "cascade" or "orphan".
    """

    def __init__(self, size, on_delete="refuse"):
        assert size <= len(_NAMES), f"there are names for {len(_NAMES)} resources"
        self.names, self.on_delete = _NAMES[:size], on_delete
        self.parents = dict(zip(self.names[1::5], self.names[::5], strict=False))
        self.owners = self.parents | dict(zip(self.names[3::5], self.names[2::5], strict=False))
        self.dependants = {owner: name for name, owner in self.owners.items()}
        self.rows = {name: {1: {"id": 1, "title": "first", "rank": 7} | self._link(name, 1)} for name in self.names}
        self.calls = self.deletes = self.added = self.most = 0
        self._ids, self._lock = itertools.count(2), threading.Lock()

    def _link(self, name, value):
        return {f"{self.owners[name][:-1]}_id": value} if name in self.owners else {}

    def _fields(self, name):
        return {"title": TEXT, "rank": NUMBER} | ({} if name in self.parents else self._link(name, NUMBER))

    def _required(self, name):
        return [field for field in self._fields(name) if field != "rank"]

    def description(self):
        paths = {path: item for name in self.names for path, item in self._paths(name).items()}
        return {"openapi": "3.0.3", "info": {"title": "Warehouse", "version": "1"}, "paths": paths}

    def _paths(self, name):
        body = {"type": "object", "properties": self._fields(name)}
        row = {"type": "object", "properties": {"id": NUMBER} | self._fields(name) | self._link(name, NUMBER)}
        gone, bad = {"404": {"description": "Not found"}}, {"422": {"description": "Invalid"}}
        above = [_in_path(each) for each in self._link(name, 0) if name in self.parents]
        home = "".join(f"/{self.parents[name]}/{{{each['name']}}}" for each in above) + f"/{name}"
        return {
            home: {
                "parameters": above,
                "get": {"responses": {"200": _content({"type": "array", "items": row})} | (gone if above else {})},
                "post": {
                    "requestBody": _content(body | {"required": self._required(name)}),
                    "responses": {"201": _content(row)} | bad | (gone if above else {}),
                },
            },
            home + "/{id}": {
                "parameters": [*above, _in_path("id")],
                "get": {"responses": {"200": _content(row)} | gone},
                "patch": {
                    "description": "Fields that are left out keep their values.",
                    "requestBody": _content(body),
                    "responses": {"200": _content(row)} | gone | bad,
                },
                "delete": {"responses": {"204": {"description": "Deleted"}, "409": {"description": "In use"}} | gone},
            },
        }

    def __call__(self, request):
        with self._lock:
            self.calls += 1
            return self._answer(request)

    def _answer(self, request):
        parts, place = request.path.strip("/").split("/"), {}
        if len(parts) > 2:
            if not (parent := self._row(*parts[:2])):
                return Response(404, {"error": "not found"})
            parts, place = parts[2:], self._link(parts[2], parent["id"])
        name, row = parts[0], self._row(*parts) if parts[1:] else None
        if parts[1:] and not (row and place.items() <= row.items()):
            return Response(404, {"error": "not found"})
        if request.method == "GET":
            return Response(200, row or [dict(each) for each in self._having(name, place)])
        if request.method == "DELETE":
            return self._delete(name, row)
        body = request.json if request.body else None
        if why := self._invalid(name, body, () if row else self._required(name)):
            return Response(422, {"error": why})
        values = {field: body[field] for field in self._fields(name) if field in body}
        if row:
            row.update(values)
            return Response(200, dict(row))
        row = {"id": next(self._ids)} | values | place
        self.rows[name][row["id"]] = row
        self.added += 1
        self.most = max(self.most, self.added)
        return Response(201, dict(row))

    def _row(self, name, key):
        return self.rows[name].get(int(key)) if key.isdecimal() else None

    def _having(self, name, values):
        return [row for row in self.rows[name].values() if values.items() <= row.items()]

    def _invalid(self, name, body, required):
        if not isinstance(body, dict):
            return "the body must be an object"
        for field, schema in self._fields(name).items():
            if field in (*body, *required):
                is_typed = type(body.get(field)) is (str if schema is TEXT else int)
                if not is_typed or (field.endswith("_id") and body[field] not in self.rows[self.owners[name]]):
                    return f"{field} is invalid"
        return None

    def _delete(self, name, row):
        self.deletes += 1
        other = self.dependants.get(name)
        dependants = self._having(other, self._link(other, row["id"])) if other else []
        if dependants and self.on_delete == "refuse":
            return Response(409, {"error": "in use"})
        for each in dependants if self.on_delete == "cascade" else ():
            del self.rows[other][each["id"]]
            self.added -= 1
        del self.rows[name][row["id"]]
        self.added -= 1
        return Response(204)
