"""Cards on boards: an API whose faults can depend on the credential, the parent, the payload, the size or the time.

Each fault is a function of the situation, which gives its strength or something false where it does not strike.
"""

import itertools
import json
import threading
import time
from collections import defaultdict
from types import SimpleNamespace

from tests.support.server import Response

FIRST, SECOND = "Bearer first-4c1d9e07a2", "Bearer second-b7e3f5106d"
FOREIGN = "Plans of Zebulon"
TOTAL = "Always `price` plus `fee`."
BOARDS, CARDS = "/boards", "/boards/{board_id}/cards"
LIST, CREATE, READ = f"GET {CARDS}", f"POST {CARDS}", f"GET {CARDS}/{{card_id}}"

_BOARD = {"name": {"type": "string"}, "tier": {"type": "string", "enum": ["basic", "team"], "default": "basic"}}
_MONEY = {"type": "integer", "minimum": 0, "maximum": 9999}
_COLOUR = {"type": "string", "enum": ["red", "blue"]}
_CARD = {
    "title": {"type": "string", "maxLength": 200},
    "note": {"type": "string"},
    "colour": _COLOUR | {"default": "red"},
    "price": _MONEY,
    "fee": _MONEY,
}


def always(strength=True):
    return lambda _: strength


class Boards:
    """A handler for `serve`. Each credential sees only its own boards, and one that is everybody's."""

    def __init__(self, total=TOTAL, limit="", **faults):
        self.faults, self.total, self.limit = faults, total, limit
        self.ids, self.lock = itertools.count(100), threading.Lock()
        self.boards = {"1": {"id": "1", "name": FOREIGN, "tier": "basic"}}
        self.owners, self.cards, self.deleted = {}, defaultdict(dict), {}
        self.pings = defaultdict(list)

    @property
    def rows_left(self):
        return len(self.boards) - 1 + sum(len(self.cards[board]) for board in self.boards)

    def description(self):
        def content(schema):
            return {"content": {"application/json": {"schema": schema}}}

        def replies(status, schema=None):
            done = {"description": "Done.", **(content(schema) if schema else {})}
            return {"responses": {status: done, "400": {"description": "Invalid."}}}

        def paths(path, name, fields, shown, query):
            row = {"type": "object", "properties": {"id": {"type": "string"}, **fields, **shown}}
            body = content({"type": "object", "required": list(fields)[:1], "properties": fields})
            inputs = [{"name": key, "in": "query", **each} for key, each in query.items()]
            listing = {"parameters": inputs, **replies("200", {"type": "array", "items": row})}
            ids = [
                {"name": each, "in": "path", "required": True, "schema": {"type": "string"}}
                for each in dict.fromkeys(["board_id", name])
            ]
            return {
                path: {"parameters": ids[:-1], "get": listing, "post": {"requestBody": body, **replies("201", row)}},
                f"{path}/{{{name}}}": {"parameters": ids, "get": replies("200", row), "delete": replies("204")},
            }

        size = {"type": "integer", "minimum": 1} | ({} if self.limit else {"maximum": 24})
        query = {"limit": {"schema": size, "description": self.limit}, "offset": {"schema": {"type": "integer"}}}
        total = {"total": {"type": "integer", "readOnly": True, "description": self.total}}
        described = paths(BOARDS, "board_id", _BOARD, {}, {})
        described |= paths(CARDS, "card_id", _CARD, total, query | {"colour": {"schema": _COLOUR}})
        described["/ping"] = {"get": replies("200", {"type": "object"})}
        return {"openapi": "3.0.3", "info": {"title": "Boards", "version": "1"}, "paths": described}

    def __call__(self, request):
        if request.path == "/openapi.json":
            return Response(200, self.description())
        if request.headers.get("authorization") not in (FIRST, SECOND):
            return Response(401, {"message": "who are you?"})
        with self.lock:
            try:
                return self._answer(request)
            except (ValueError, TypeError) as error:
                return Response(400, {"message": str(error)})
            except KeyError:
                return Response(404, {"message": "no such row"})

    def _fault(self, name, **situation):
        return name in self.faults and self.faults[name](SimpleNamespace(**self._situation | situation))

    def _answer(self, request):
        token, (top, board, _, card) = request.headers["authorization"], (request.path.split("/") + [""] * 3)[1:5]
        mine = {id: row for id, row in self.boards.items() if self.owners.get(id, token) == token}
        self._situation = {"token": token, "board": mine[board] if board else None}
        query = {name: values[0] for name, values in request.query.items()}
        is_listing = request.path.endswith("/cards") and request.method == "GET"
        if query and not is_listing:
            raise ValueError("an input is unknown")
        if top == "ping":
            return self._ping()
        if "/cards" in request.path:
            return self._listing(board, query) if is_listing else self._card(request, board, card)
        if request.method == "POST":
            row = {"id": str(next(self.ids)), "tier": "basic"} | _valid(request, _BOARD)
            self.boards[row["id"]], self.owners[row["id"]] = row, token
            return Response(201, row)
        if request.method == "DELETE":
            return Response(204, self.boards.pop(board) and b"")
        return Response(200, mine[board] if board else list(mine.values()))

    def _ping(self):
        if bucket := self._fault("throttle"):
            recent = self.pings[bucket] = [at for at in self.pings[bucket] if at > time.monotonic() - 1]
            if len(recent) >= 6:
                return Response(429, {"message": "slow down"})
            recent.append(time.monotonic())
        return Response(200, {})

    def _card(self, request, board, id):
        if request.method == "POST":
            card = {"note": "", "colour": "red", "price": 0, "fee": 0} | _valid(request, _CARD)
            card["title"] = card["title"][: self._fault("cut", card=card) or None]
            card["title"] = card["title"].lower() if self._fault("lower", card=card) else card["title"]
            total = self._fault("total", card=card)
            card |= {"id": str(next(self.ids)), "total": card["price"] + card["fee"] if total is False else total}
            self.cards[board][card["id"]] = card
            return Response(201, card)
        if request.method == "DELETE":
            self.deleted[id] = (self.cards[board].pop(id), time.monotonic())
            return Response(204)
        if id in self.deleted and self._fault("ghost", age=time.monotonic() - self.deleted[id][1]):
            return Response(200, self.deleted[id][0])
        return Response(200, self.cards[board][id])

    def _listing(self, board, query):
        size, start, colour = int(query.pop("limit", 24)), int(query.pop("offset", 0)), query.pop("colour", None)
        is_too_large = size > 24 and not self._fault("unbounded")
        if query or size < 1 or is_too_large or colour not in (None, "red", "blue"):
            raise ValueError("an input is unknown or out of range")
        rows = [
            row for row in self.cards[board].values() if colour in (None, row["colour"]) or self._fault("unfiltered")
        ]
        return Response(200, rows[start : start + min(size, self._fault("cap", size=size) or size)])


def _valid(request, fields):
    body = json.loads(request.body)
    if not isinstance(body, dict) or next(iter(fields)) not in body or body.keys() - fields.keys():
        raise ValueError("a field is missing or unknown")
    for name, value in body.items():
        schema = fields[name]
        if schema["type"] == "integer":
            is_valid = type(value) is int and 0 <= value <= schema["maximum"]
        else:
            is_valid = isinstance(value, str) and len(value) <= schema.get("maxLength", len(value))
        if not is_valid or value not in schema.get("enum", [value]):
            raise ValueError(f"{name} is invalid")
    return body
