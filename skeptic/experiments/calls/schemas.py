"""A response breaks its documented schema: type, missing field, null or enum."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.promises import speaks_of_null
from skeptic.contract.schema import Violation
from skeptic.core import compare
from skeptic.experiments.calls.replies import callable_operations, exercise
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, Verdict, declared, differs, holds
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Inconclusive, succeeded


class _Reply(Experiment[object]):
    template = "round_trip"
    calls = 3
    rivals: ClassVar = {
        "docs": "each reply has a declared status and fits its schema",
        "schema_differs": "a field of a reply has another type or value than its schema allows, or is missing",
        "status_differs": "a success has a status that is not declared",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in callable_operations(docs, self.phase):
            promise = declared(operation, None, "reply_schema", docs.operations[operation].pointer)
            yield self.check(operation, None, "Replies follow their schema.", promise)

    async def run(self, probe: Probe) -> None:
        await exercise(probe)

    def judge(self, history: History) -> Verdict:
        operation = history.docs.operations[history.check.operation]
        replies = [each for each in history.all("reply") if each.ok] or [succeeded(history["reply"], "the call")]
        faults: dict[tuple[str, str | None], Fault] = {}
        stated = [int(status) for status in operation.responses if status.isdigit() and status[0] == "2"]
        for reply in replies:
            declaration = operation.response(reply.status or 0)
            if declaration is None and stated and "default" not in operation.responses:
                faults["status", None] = history.fault(
                    "status_differs",
                    f"A success is answered {reply.status}.",
                    reply.status,
                    claim=f"A success is answered {stated[0]}.",
                    detail={"situation": "success", "documented": stated[0], "actual": reply.status},
                )
            schema = declaration.schema if declaration else operation.result
            if schema and isinstance(reply.body, dict | list):
                for violation in schema.violations(reply.body):
                    is_null = violation.found is None and violation.keyword != "required"
                    if is_null and speaks_of_null(schema, violation.path):
                        continue
                    fault = _fault(history, reply, violation)
                    faults.setdefault(("schema", fault.parameter), fault)
        if not faults and operation.result is None and not stated:
            raise Inconclusive("the description does not say what it answers")
        return differs(*faults.values()) if faults else holds(f"for {len(replies)} replies")


def _fault(history: History, reply: Exchange, violation: Violation) -> Fault:
    docs, operation = history.docs, history.check.operation
    listing, resource = docs.model.listings.get(operation), docs.resource_of(operation)
    place = listing.rows if listing else identity.envelope_of(reply.body, resource) if resource else ""
    path = ".".join(part for part in violation.path if isinstance(part, str))
    field = path.removeprefix(place + ".") if place else path
    found = "missing" if violation.keyword == "required" else compare.json_type(violation.found)
    expected = violation.expected
    if violation.keyword == "type":
        expected = (
            next((each for each in expected if each != "null"), "null") if isinstance(expected, list) else expected
        )
        claim, observed = (
            f"Its type is {expected}.",
            "It can be null." if found == "null" else f"It can be of type {found}.",
        )
    elif violation.keyword == "required":
        claim, observed, expected = "It is always present.", "It can be missing.", "required"
    elif violation.keyword == "enum":
        claim, observed, expected = (
            "It has one of the listed values.",
            "It can have a value that is not listed.",
            "enum",
        )
    else:
        claim, observed, expected = f"Its format is {expected}.", "It can have another format.", "format"
    detail = {"field": field, "expected": expected, "found": found, "keyword": violation.keyword}
    return history.fault("schema_differs", observed, parameter=field or None, claim=claim, detail=detail)


class ReadReply(_Reply):
    name = "read_reply"
    seeks = "schema_differs"
    phase = "read"


class WriteReply(_Reply):
    name = "write_reply"
    seeks = "schema_differs"
    phase = "write"
