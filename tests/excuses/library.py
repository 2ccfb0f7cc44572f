"""The docs of a library's API, and the corpus of sentences that are added to them."""

import json
from pathlib import Path

from skeptic.experiments.checks import Check
from skeptic.ledger.readings import Fault
from skeptic.loop.excusing import excused
from tests.experiments.written import content, docs_of

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def library(fault, place="", sentence=""):
    def said(where, subject=True):
        return sentence if place == where and subject else ""

    def described(name, schema):
        return schema | {"description": said("f", name == fault.parameter)}

    def record(**fields):
        return {"type": "object", "properties": {name: described(name, each) for name, each in fields.items()}}

    def asked(where, *names):
        return [described(name, {"name": name, "in": where, "schema": TEXT}) for name in names]

    def operation(key, summary, reply, *parameters, body=None):
        is_behind = key in (fault.detail.get("delete"), *fault.detail.get("writes", ()))
        words = said("o", key == fault.operation) or said("c", is_behind)
        node = {"summary": summary, "description": words, "tags": ["Loans"], "parameters": list(parameters)}
        return node | {"responses": {"200": content(reply)}} | ({"requestBody": content(body, "")} if body else {})

    fields = {"title": TEXT, "note": TEXT, "code": TEXT, "state": TEXT, "fee": NUMBER, "due_at": TEXT, "branch": TEXT}
    body, row = record(**fields), record(id=TEXT, created=NUMBER, seen={"type": "boolean"}, **fields)
    page = record(data={"type": "array", "items": row}, total=NUMBER, next_cursor=TEXT)
    query = asked("query", "limit", "cursor", "sort", "branch", "due_before", "q", "tags")
    key, match, one = *asked("header", "Idempotency-Key", "If-Match"), asked("path", "id")[0] | {"required": True}
    many = record(loans={"type": "array", "items": body})
    paths = {
        "/loans": {
            "get": operation("GET /loans", "List loans", page, *query),
            "post": operation("POST /loans", "Create a loan", row, key, body=body),
        },
        "/loans/batch": {"post": operation("POST /loans/batch", "Create several loans", page, body=many)},
        "/loans/{id}": {
            "get": operation("GET /loans/{id}", "Get a loan", row, one),
            "put": operation("PUT /loans/{id}", "Replace a loan", row, one, body=body),
            "patch": operation("PATCH /loans/{id}", "Update a loan", row, one, match, body=body),
            "delete": operation("DELETE /loans/{id}", "Delete a loan", row, one),
        },
    }
    for node in paths.values():
        node["description"] = said("r")
    for name in ("authors", "books", "members"):
        other = {"type": "object", "properties": {"id": TEXT, "name": TEXT}}
        listed = {"responses": {"200": content({"type": "array", "items": other})}}
        paths[f"/{name}"] = {
            "get": listed,
            "post": {"requestBody": content(other), "responses": {"201": content(other)}},
        }
    return docs_of(paths, f"The lending desk of a public library. {said('w')}")


def labelled(fault, place="", sentence="", quote=""):
    """The fault as the excuse step leaves it, or None if it is documented."""
    broken = "case_insensitive" if fault.detail.get("ignore_case") else "combine" if "combine" in fault.detail else ""
    check = Check("", fault.operation, fault.parameter, "", "", broken, quote=quote)
    return next(iter(excused(library(fault, place, sentence), check, [fault])), None)


def corpus(name="corpus.txt"):
    """Each fault, with a place, a sentence and whether that owns up to the fault."""
    faults, current = [], []
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line == "= *":
            current = faults
        elif line.startswith("= "):
            kind, operation, parameter, value, detail = (part.strip() for part in line[2:].split("|"))
            current = [
                Fault(kind, operation, parameter or None, "", "omission", json.loads(value), 0, json.loads(detail))
            ]
            faults += current
        elif line.startswith(("+", "-")):
            yield current, line[1], line[3:], line[0] == "+"
