"""A parcel API whose faults are narrow: one value, one filter or one page. Each can be mended or documented."""

import itertools
import json
import threading
from dataclasses import dataclass
from urllib.parse import urlencode

from tests.support.server import Response

TEXT, NUMBER = {"type": "string"}, {"type": "integer", "minimum": 0}
FIELDS = {
    "label": TEXT | {"description": "Must be unique."},
    "grams": NUMBER,
    "fragile": {"type": "boolean"},
    "size": {"type": "string", "enum": ["small", "large"]},
    "service": {"type": "string", "enum": ["post", "courier"]},
    "remark": TEXT | {"description": "Room for 40 characters."},
    "status": {"type": "string", "enum": ["new", "lost"]},
}
DEFAULTS = {"grams": 1, "fragile": False, "size": "small", "service": "post", "remark": "", "status": "new"}


@dataclass
class Parcels:
    faulty: bool = False
    documented: bool = False  # the docs own up to each fault
    stamps_cling: bool = False  # a parcel with a stamp cannot be deleted
    says_so: bool = False

    def __post_init__(self):
        self.ids, self.lock, self.rows, self.stamps = itertools.count(1), threading.Lock(), {}, {}

    def description(self):
        def say(plain, owning_up):
            return f"{plain} {owning_up}" if self.documented else plain

        def reply(schema, status="200"):
            return {status: {"description": "Done.", "content": {"application/json": {"schema": schema}}}}

        def body(fields, required):
            schema = {"type": "object", "properties": fields, "required": required}
            return {"content": {"application/json": {"schema": schema}}}

        fields = FIELDS | {"phone": TEXT | {"description": say("Whom to ring.", "Required for a courier.")}}
        row = {"type": "object", "properties": {"id": NUMBER, "prints": NUMBER, **fields}}
        total = NUMBER | {"description": say("How many parcels match.", "Later pages count those that remain.")}
        page = {"parcels": {"type": "array", "items": row}, "total": total, "next": {"type": ["string", "null"]}}
        inputs = {
            "limit": ({"type": "integer", "minimum": 1, "maximum": 10}, ""),
            "fragile": (FIELDS["fragile"], say("Only parcels with this value.", "`false` lists all of them.")),
            "size": (FIELDS["size"], ""),
            "service": (FIELDS["service"], ""),
            "status": (FIELDS["status"], say("Only parcels in this state.", "Lost ones are left out by default.")),
            "lighter_than": (NUMBER, f"Only those that weigh less than {'or equal to ' * self.documented}this."),
        }
        query = [{"name": name, "in": "query", "schema": s, "description": text} for name, (s, text) in inputs.items()]
        refusals = {"422": {"description": say("Invalid input.", "Also a label that is in use.")}}
        refusals["409"] = {"description": "The label is taken."}
        item = {"parameters": [{"name": "id", "in": "path", "required": True, "schema": NUMBER}]}
        blocked = {"409": {"description": "The parcel still has stamps."}} if self.says_so else {}
        stamp = {"type": "object", "properties": {"id": NUMBER, "text": TEXT}}
        paths = {
            "/parcels": {
                "get": {
                    "summary": "List every parcel",
                    "parameters": query,
                    "responses": reply({"type": "object", "properties": page}),
                },
                "post": {"requestBody": body(fields, ["label"]), "responses": reply(row, "201") | refusals},
            },
            "/parcels/{id}": item
            | {
                "get": {"responses": reply(row)},
                "delete": {"responses": {"204": {"description": "Deleted."}, **blocked}},
            },
            "/parcels/{id}/slip": item
            | {"get": {"summary": say("Get the slip.", "This counts as a print."), "responses": reply({})}},
            "/parcels/{id}/stamps": item
            | {
                "get": {"responses": reply({"type": "array", "items": stamp})},
                "post": {"requestBody": body({"text": TEXT}, []), "responses": reply(stamp, "201")},
            },
        }
        about = "Parameters that we do not know are disregarded."
        return {"openapi": "3.1.0", "info": {"title": "Parcels", "version": "1", "description": about}, "paths": paths}

    def __call__(self, request):
        if request.path == "/openapi.json":
            return Response(200, self.description())
        with self.lock:
            try:
                return self.answer(request, *request.path.split("/")[2:])
            except ValueError as error:
                return Response(422, {"message": str(error)})

    def answer(self, request, key=None, part=None):
        if key is None:
            asked = {name: values[0] for name, values in request.query.items()}
            return self.listing(asked) if request.method == "GET" else self.create(request.json)
        if key not in self.rows:
            return Response(404, {"message": "no such parcel"})
        if part == "slip":
            self.rows[key]["prints"] += self.faulty
            return Response(200, {"barcode": key})
        if part and request.method == "GET":
            return Response(200, self.stamps[key])
        if part:
            self.stamps[key].append({"id": next(self.ids), "text": request.json.get("text", "")})
            return Response(201, self.stamps[key][-1])
        if request.method == "GET":
            return Response(200, self.rows[key])
        if self.stamps_cling and self.stamps[key]:
            return Response(409, {"message": "it has stamps"})
        del self.rows[key], self.stamps[key]
        return Response(204, b"")

    def create(self, body):
        row = DEFAULTS | {name: value for name, value in body.items() if name in (*FIELDS, "phone")}
        if "label" not in row or type(row["grams"]) is not int or row["grams"] < 0 or len(row["remark"]) > 40:
            raise ValueError("something is missing or out of range")
        if any(row[name] not in schema["enum"] for name, schema in FIELDS.items() if "enum" in schema):
            raise ValueError("no such choice")
        if self.faulty and row["service"] == "courier" and "phone" not in row:
            raise ValueError("phone is needed")
        if any(each["label"] == row["label"] for each in self.rows.values()):
            return Response(422 if self.faulty else 409, {"message": "in use"})
        row |= {"id": next(self.ids), "prints": 0}
        self.rows[str(row["id"])], self.stamps[str(row["id"])] = row, []
        return Response(201, row)

    def listing(self, asked):
        size, start, rows = int(asked.get("limit", 10)), int(asked.pop("from", 0)), list(self.rows.values())
        if not 1 <= size <= 10 or int(asked.get("lighter_than", 0)) < 0:
            raise ValueError("out of range")
        for name in {"size", "service", "status"} & set(asked):
            if asked[name] not in FIELDS[name]["enum"]:
                raise ValueError("no such choice")
            rows = [row for row in rows if row[name] == asked[name]]
        if self.faulty and "status" not in asked:
            rows = [row for row in rows if row["status"] != "lost"]
        if asked.get("fragile") == "true" or ("fragile" in asked and not self.faulty):
            rows = [row for row in rows if json.dumps(row["fragile"]) == asked["fragile"]]
        if "lighter_than" in asked:
            rows = [row for row in rows if row["grams"] < int(asked["lighter_than"]) + self.faulty]
        if self.faulty and not self.documented:
            asked.pop("service", None)
        onward = f"/parcels?{urlencode(asked | {'from': start + size})}" if rows[start + size :] else None
        total = len(rows) - start * self.faulty
        return Response(200, {"parcels": rows[start : start + size], "total": total, "next": onward})
