"""Histories written by hand, so that an experiment is tested with no server.

Each function in `histories/` returns one, and says which rival must win on it:

    @history("page_cap", "faulty", wins="limit_capped", value=25)
    def a_short_page_with_more_behind_it():
        return Written(shop(), "GET /items", "limit", notes={"believed": None}).then("large", reply("GET /items", ...))
"""

from dataclasses import dataclass, field, replace

from skeptic.contract.docs import Docs
from skeptic.contract.load.document import from_document
from skeptic.contract.settings.file import Settings
from skeptic.core.dotted import ABSENT
from skeptic.experiments.registry import experiments
from skeptic.ledger.exchange import Call, Exchange
from skeptic.loop import judging
from skeptic.loop.journal import Planned, rivals_of
from skeptic.rig.session import Inconclusive

# noisy: throttling, an outage or another writer. sparse: too little data for the control.
SORTS = ("faulty", "honest", "noisy", "sparse")
TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
START = 1_800_000_000.0
CASES = []


@dataclass(frozen=True)
class Case:
    experiment: str
    sort: str
    wins: str | None  # None when no rival does
    write: object
    expected: dict  # attributes of the first fault


def history(experiment, sort, *, wins=None, **expected):
    assert sort in SORTS

    def register(write):
        CASES.append(Case(experiment, sort, wins, write, expected))
        return write

    return register


def reply(operation, body=ABSENT, status=200, *, path=None, query=None, sent=ABSENT, at=None, **more):
    """`at` is in seconds from the start. `more` may have the reply's `headers`, `asked` headers, `link`, `error`."""
    method, _, address = operation.rpartition(" ")
    call = Call(operation, path or {}, query or {}, more.pop("asked", {}), sent, more.pop("link", None))
    began = None if at is None else START + at
    return Exchange(0, call, method or "TOOL", f"http://api.test{address}", began, 0, status, body=body, **more)


@dataclass
class Written:
    """The check is the one that the experiment plans from these docs, unless `check` gives it."""

    docs: Docs
    operation: str
    parameter: str | None = None
    variant: str = ""
    notes: dict = field(default_factory=dict)
    check: object = None
    seen: list = field(default_factory=list)

    def then(self, label, *exchanges):
        for each in exchanges:
            began = each.started or (self.seen[-1][1].ended if self.seen else START)
            self.seen.append((label, replace(each, seq=len(self.seen) + 1, started=began, ended=began + 0.01)))
        return self

    def judged(self, experiment):
        wanted = (self.operation, self.parameter, self.variant)
        planned = {(c.operation, c.parameter, c.variant): c for c in experiments()[experiment].plan(self.docs)}
        assert self.check or wanted in planned, f"{experiment} plans only {list(planned)}"
        check = self.check or planned[wanted]
        try:
            return judging.judge(self.docs, Planned("", 0, 0, "", check, rivals_of(check)), self.seen, self.notes)
        except Inconclusive as reason:
            return judging.inconclusive(reason)


def docs_of(paths, description="", **settings):
    info = {"title": "Shop", "version": "1", "description": description}
    return Docs(from_document({"openapi": "3.0.3", "info": info, "paths": paths}), Settings(**settings))


def content(schema, words="Done."):
    return {"description": words, "content": {"application/json": {"schema": schema}}}


def items(fields=None, asked=None, *, required=("name",), page=None):
    """A plain resource at /items. `asked` are its listing's parameters, and `page` further members of a page."""
    fields = {"name": TEXT, **(fields or {})}
    row = {"type": "object", "properties": {"id": NUMBER, **fields}}
    listing = {"type": "object", "properties": {"data": {"type": "array", "items": row}, **(page or {})}}
    query = [
        {"name": name, "in": "query", "schema": schema, "description": schema.get("description", "")}
        for name, schema in (asked or {}).items()
    ]
    missing, invalid = {"404": {"description": "No such item."}}, {"422": {"description": "Invalid."}}
    body = {"type": "object", "properties": fields}
    return {
        "/items": {
            "get": {"summary": "List items", "parameters": query, "responses": {"200": content(listing), **invalid}},
            "post": {
                "summary": "Create an item",
                "requestBody": content(body | {"required": list(required)}),
                "responses": {"201": content(row), **invalid},
            },
        },
        "/items/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": NUMBER}],
            "get": {"summary": "Get an item", "responses": {"200": content(row), **missing}},
            "patch": {
                "summary": "Update an item",
                "requestBody": content(body),
                "responses": {"200": content(row), **missing, **invalid},
            },
            "delete": {"summary": "Delete an item", "responses": {"204": {"description": "Deleted."}, **missing}},
        },
    }
