"""A print shop in the manner of JSON:API: attributes, relationships, money as text, and numbered pages."""

import itertools
import re
import threading
from dataclasses import dataclass

from tests.support.server import Response

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
MONEY = TEXT | {"pattern": r"^[0-9]+\.[0-9]{2}$"}
FIELDS = {"title": TEXT, "price": MONEY, "minutes": WHOLE | {"minimum": 0, "maximum": 600}}
DEFAULTS = {"price": "0.00", "minutes": 0, "version": 1}


def thing(required=(), **members):
    return {"type": "object", "properties": members, "required": list(required)}


def content(schema, description=""):
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def query(name, schema, description=""):
    return {"name": name, "in": "query", "schema": schema, "description": description}


class Refused(Exception):
    pass


@dataclass
class Prints:
    faulty: bool = False
    slips: str = ""  # what is said of a 503, which some deletions get after they are done; pages also count from 1

    def __post_init__(self):
        self.lock, self.ids, self.answers = threading.Lock(), itertools.count(1), {}
        self.rows = {"artists": {}, "prints": {}}

    def description(self):
        artist = thing(["artist"], artist=thing(["data"], data=thing(["id"], id=TEXT)))
        row = thing(id=TEXT, attributes=thing(**FIELDS, version=WHOLE), relationships=artist)
        one, named = content(thing(data=row)), thing(data=thing(attributes=thing(title=TEXT)))
        oops = {status: content(thing(["oops"], oops=TEXT)) for status in ("404", "409", "422")}
        new = thing(["attributes", "relationships"], attributes=thing(["title"], **FIELDS), relationships=artist)
        change = thing(title=TEXT, expected_version=WHOLE | {"description": "If it is stale, the answer is 409."})
        item = {"parameters": [{"name": "id", "in": "path", "required": True, "schema": TEXT}]}
        gone = {"responses": {"204": {"description": "Gone."}}}
        listing = {
            "description": "Unknown parameters are ignored.",
            "parameters": [
                query("page[number]", WHOLE | {"default": 0 if self.slips else 1}),
                query("page[size]", WHOLE | {"default": 10}, "At most 10; more is treated as 10."),
                query("filter[price][lt]", MONEY),
                query("sort", TEXT | {"enum": ["minutes", "-minutes"]}),
            ],
            "responses": {"200": content(thing(data={"type": "array", "items": row}, meta=thing(total_pages=WHOLE)))},
        }
        paths = {
            "/artists/{id}": item
            | {
                "get": {"responses": {"200": one}},
                "put": {
                    "requestBody": content(named),
                    "responses": {"201": content(thing(data=row), "Created."), "200": content({}, "Replaced.")},
                },
                "delete": gone,
            },
            "/prints": {
                "get": listing | {"responses": listing["responses"] | oops},
                "post": {
                    "parameters": [query("request_id", TEXT, "Safe to retry: the same id acts only once.")],
                    "requestBody": content(thing(["data"], data=new)),
                    "responses": {"201": one, **oops},
                },
            },
            "/prints/{id}": item
            | {
                "get": {"responses": {"200": one, **oops}},
                "patch": {
                    "parameters": [query("dry_run", {"type": "boolean"}, "Checks the change without saving it.")],
                    "requestBody": content(thing(data=thing(attributes=change))),
                    "responses": {"200": one, **oops},
                },
                "delete": {
                    "responses": gone["responses"] | ({"503": {"description": self.slips}} if self.slips else {})
                },
            },
            "/prints/{id}/tally": item | {"get": {"responses": {"200": content(thing(sold=WHOLE)), **oops}}},
        }
        return {"openapi": "3.1.0", "info": {"title": "Prints", "version": "1"}, "paths": paths}

    def __call__(self, request):
        if request.path == "/openapi.json":
            return Response(200, self.description())
        asked = {name: values[0] for name, values in request.query.items()}
        with self.lock:
            try:
                return self.answer(request, asked, *request.path.split("/")[1:])
            except (Refused, KeyError) as error:
                return Response(422, {"oops": str(error)})

    def answer(self, request, asked, name, key=None, part=None):
        rows = self.rows[name]
        if key is None:
            return self.listing(asked) if request.method == "GET" else self.create(request.json["data"], asked)
        if request.method == "PUT":
            status = 200 if key in rows and not self.faulty else 201
            rows[key] = {"id": key, "attributes": request.json["data"].get("attributes", {})}
            return Response(status, {"data": rows[key]})
        if key not in rows:
            return Response(200 if part and self.faulty else 404, {"oops": "no such thing"})
        if request.method == "DELETE":
            return Response(503 if self.slips and key[-1] in "05" else 204, rows.pop(key) and b"")
        if request.method == "PATCH":
            sent, held = request.json.get("data", {}).get("attributes", {}), rows[key]["attributes"]
            if sent.get("expected_version", held["version"]) != held["version"] and not self.faulty:
                return Response(409, {"oops": "stale"})
            if self.faulty or "dry_run" not in asked:
                held |= {"title": sent.get("title", held["title"]), "version": held["version"] + 1}
                held["minutes"] *= not self.faulty
        return Response(200, {"sold": 0} if part else {"data": rows[key]})

    def create(self, data, asked):
        if asked.get("request_id") in self.answers and not self.faulty:
            return self.answers[asked["request_id"]]
        held = DEFAULTS | data["attributes"]
        is_whole = type(held["minutes"]) is int and 0 <= held["minutes"] <= 600
        if not (is_whole and re.match(MONEY["pattern"], held["price"]) and "title" in held):
            raise Refused("invalid")
        if data["relationships"]["artist"]["data"]["id"] not in self.rows["artists"]:
            raise Refused("no such artist")
        if self.faulty:
            held["price"] = held["price"][:-2] + "00"
            held["minutes"] -= held["minutes"] == 137
        key = str(next(self.ids))
        self.rows["prints"][key] = {"id": key, "attributes": held, "relationships": data["relationships"]}
        self.answers[asked.get("request_id", key)] = answer = Response(201, {"data": self.rows["prints"][key]})
        return answer

    def listing(self, asked):
        rows, size = list(self.rows["prints"].values()), min(int(asked.get("page[size]", 10)), 10)
        bound, order = asked.get("filter[price][lt]", "999999.00"), asked.get("sort", "")
        if order not in ("", "minutes", "-minutes") or not re.match(MONEY["pattern"], bound):
            raise Refused("invalid")
        rows = [row for row in rows if float(row["attributes"]["price"]) < float(bound) + self.faulty / 1000]
        if order:
            rows.sort(key=lambda row: row["attributes"]["minutes"], reverse=order[0] == "-" and not self.faulty)
        start, pages = (
            max(int(asked.get("page[number]", 1)) - 1, 0) * size,
            (len(rows) + (size - 1) * (not self.faulty)) // size,
        )
        return Response(200, {"data": rows[start : start + size], "meta": {"total_pages": pages}})
