"""A locker API in PascalCase, with a reference by Uid, a merge patch and ETags."""

import threading
import uuid
from dataclasses import dataclass

from tests.support.server import Response

TEXT = {"type": "string"}
PLACE = {"type": "object", "properties": {"Street": TEXT, "Town": TEXT}}
DEPOSIT = {"type": "integer", "description": "Rounded down to the thousand."}
FIELDS = {
    "depots": {"Name": TEXT},
    "lockers": {
        "Name": TEXT,
        "Place": PLACE,
        "Deposit": DEPOSIT,
        "DepotUid": TEXT | {"description": "It must exist."},
    },
}


@dataclass
class Lockers:
    faulty: bool = False

    def __post_init__(self):
        self.lock, self.rows = threading.Lock(), {"depots": {}, "lockers": {}}

    def description(self):
        def content(schema):
            return {"description": "", "content": {"application/json": {"schema": schema}}}

        def inputs(fields, required):
            return content({"type": "object", "properties": fields, "required": required})

        paths = {}
        for name, fields in FIELDS.items():
            row = {"type": "object", "properties": {"Uid": TEXT, **fields}}
            required = [each for each in ("Name", "DepotUid") if each in fields]
            refused = {"422": {"description": "Invalid."}, "404": {"description": "No record with that id."}}
            paths[f"/{name}"] = {
                "get": {
                    "description": "It overlooks query parameters that it has never heard of.",
                    "parameters": [{"name": "Name", "in": "query", "schema": TEXT}],
                    "responses": {"200": content({"type": "array", "items": row})},
                },
                "post": {"requestBody": inputs(fields, required), "responses": {"201": content(row), **refused}},
            }
            paths[f"/{name}/{{uid}}"] = {
                "parameters": [{"name": "uid", "in": "path", "required": True, "schema": TEXT}],
                "get": {"responses": {"200": content(row), **refused}},
                "delete": {"responses": {"204": {"description": "Gone."}}},
            }
        tag = {"name": "If-Match", "in": "header", "schema": TEXT, "description": "If stale, the change is discarded."}
        paths["/lockers/{uid}"]["patch"] = {
            "description": "A JSON Merge Patch.",
            "parameters": [tag],
            "requestBody": inputs({name: FIELDS["lockers"][name] for name in ("Name", "Place")}, []),
            "responses": {"200": content(row), "412": {"description": "Stale."}, **refused},
        }
        paths["/depots/{uid}/summary"] = {
            "parameters": paths["/depots/{uid}"]["parameters"],
            "get": {"summary": "How many lockers it has", "responses": {"200": content({}), **refused}},
        }
        return {"openapi": "3.1.0", "info": {"title": "Lockers", "version": "1"}, "paths": paths}

    def __call__(self, request):
        if request.path == "/openapi.json":
            return Response(200, self.description())
        with self.lock:
            return self.answer(request, *request.path.split("/")[1:])

    def answer(self, request, name, key=None, part=None):
        rows = self.rows[name]
        if key is None and request.method == "GET":
            return Response(200, [row for row in rows.values() if request.query.get("Name") in (None, [row["Name"]])])
        if key is None:
            return self.create(name, {key: item for key, item in request.json.items() if key in FIELDS[name]})
        if key not in rows or (part and self.faulty):
            return Response(404, {"detail": "not found"})
        if request.method == "DELETE":
            return Response(204, rows.pop(key) and b"")
        row, is_stale = rows[key], request.headers.get("if-match") not in (None, self.tag(rows[key]))
        if request.method == "PATCH" and (self.faulty or not is_stale):
            row["Name"] = request.json.get("Name", row["Name"])
            if "Place" in request.json:
                row["Place"] = ({} if self.faulty else row.get("Place", {})) | request.json["Place"]
        return Response(412, {"detail": "stale"}) if is_stale else Response(200, row, {"ETag": self.tag(row)})

    @staticmethod
    def tag(row):
        return f'"{hash(str(row))}"'

    def create(self, name, row):
        if "Name" not in row or type(row.get("Deposit", 0)) is not int:
            return Response(422, {"detail": "invalid"})
        if name == "lockers":
            if "DepotUid" not in row or not (self.faulty or row["DepotUid"] in self.rows["depots"]):
                return Response(422, {"detail": "no such depot"})
            row["Deposit"] = row.get("Deposit", 0) // 1000 * 1000
        row["Uid"] = str(uuid.uuid4())
        self.rows[name][row["Uid"]] = row
        return Response(201, row)
