"""A response breaks its documented schema: type, missing field, null or enum."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.schema import Schema, Violation
from skeptic.core import compare
from skeptic.core.predictions import predicts
from skeptic.experiments.calls import thresholds
from skeptic.experiments.calls.replies import callable_operations, exercise
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.kinds.schema_differs import SCHEMA_DIFFERS
from skeptic.kinds.status_differs import STATUS_DIFFERS
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import succeeded
from skeptic.targets.gate import Withheld


@dataclass(frozen=True)
class Seen:
    reply_is_described: bool
    status_is_declared: bool
    body_fits_schema: bool


class _Reply(Experiment[Seen]):
    template = "round_trip"
    calls = 2
    rivals: ClassVar = {
        "docs": predicts(
            "each reply has a declared status and fits its schema",
            status_is_declared=True,
            body_fits_schema=True,
            reply_is_described=True,
        ),
        "schema_differs": predicts(
            "a field of a reply has another type or value than its schema allows, or is missing",
            status_is_declared=True,
            body_fits_schema=False,
        ),
        "status_differs": predicts("a success has a status that is not declared", status_is_declared=False),
        "undescribed": predicts(
            "the description does not say what it answers",
            status_is_declared=True,
            body_fits_schema=True,
            reply_is_described=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in callable_operations(docs, self.phase):
            promise = declared(operation, None, "reply_schema", docs.operations[operation].pointer)
            yield self.check(operation, None, "Replies follow their schema.", promise)

    async def run(self, probe: Probe) -> None:
        history = History(probe.docs, probe.check, probe.seen, probe.notes)
        earlier = {(each.parameter, each.observed) for each in probe.earlier}

        def shows_all_again(replies: list[Exchange]) -> bool:
            faults = (_fault(history, *found) for each in replies if each.ok for found in _violations(history, each))
            return bool(earlier) and earlier <= {(each.parameter, each.observed) for each in faults}

        await exercise(probe, shows_all_again)

    def observe(self, history: History) -> Seen:
        is_described = history.docs.operations[history.check.operation].result is not None or bool(_stated(history))
        return Seen(is_described, not _undeclared(history), next(_violations(history), None) is None)

    def extent(self, history: History, seen: Seen) -> str:
        return f"for {len(_replies(history))} replies"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        for status in _undeclared(history)[-1:]:
            documented = _stated(history)[0]
            yield history.saw(
                STATUS_DIFFERS,
                f"A success is answered {status}.",
                status,
                claim=f"A success is answered {documented}.",
                detail=STATUS_DIFFERS.detail(situation="success", documented=documented, actual=status),
            )
        # A null may be excused where another wrong value of the same field is not.
        found: dict[tuple[str | None, bool], Fault] = {}
        for reply, violation in _violations(history):
            fault = _fault(history, reply, violation)
            found.setdefault((fault.parameter, fault.detail["found"] == "null"), fault)
        yield from (_with_condition(history, fault) for fault in found.values())


def _replies(history: History) -> list[Exchange]:
    return [each for each in history.all("reply") if each.ok] or [succeeded(history["reply"], "the call")]


def _stated(history: History) -> list[int]:
    statuses = history.docs.operations[history.check.operation].responses
    return [int(status) for status in statuses if status.isdigit() and status[0] == "2"]


def _undeclared(history: History) -> list[int]:
    operation = history.docs.operations[history.check.operation]
    statuses = [each.status or 0 for each in _replies(history)]
    is_closed = _stated(history) and "default" not in operation.responses
    return [status for status in statuses if is_closed and operation.response(status) is None]


def _violations(history: History, *replies: Exchange) -> Iterator[tuple[Exchange, Violation]]:
    operation = history.docs.operations[history.check.operation]
    for reply in replies or _replies(history):
        declaration = operation.response(reply.status or 0)
        schema = declaration.schema if declaration else operation.result
        if schema and _is_of_another_shape(schema, reply):
            yield reply, Violation((), "type", schema.type, reply.body)
        elif schema and isinstance(reply.body, dict | list):
            yield from ((reply, each) for each in schema.violations(reply.body))


def _is_of_another_shape(schema: Schema, reply: Exchange) -> bool:
    """Members or items say what a whole reply is, also where its schema names no type, or is a union of objects."""
    is_json = "json" in reply.headers.get("content-type", "") and reply.method != "TOOL"
    # A text may be a body that did not parse, and a bare `object` is what generators write for anything.
    is_value = isinstance(reply.body, dict | list) or (is_json and isinstance(reply.body, int | float))
    is_value |= is_json and isinstance(reply.body, str) and reply.body.lstrip()[:1] not in ("", "{", "[")
    is_shaped = all(each.properties or each.items for each in schema.alternatives or [schema])
    return (
        is_value and is_shaped and schema.type in ("object", "array") and compare.json_type(reply.body) != schema.type
    )


def _written_as(history: History, fault: Fault) -> str | None:
    """The field of this write whose number came back as a string."""
    resource = history.docs.resource_of(history.check.operation)
    if resource is None or history.docs.is_read(history.check.operation) or fault.detail["found"] != "string":
        return None
    form = history.docs.form(history.check.operation)
    return next((path for path in form if identity.row_field(path, resource) == fault.parameter), None)


def _shows(history: History, fault: Fault, reply: Exchange) -> bool:
    return any(_fault(history, *each) == fault for each in _violations(history, reply))


def _with_condition(history: History, fault: Fault) -> Fault:
    path, replies = _written_as(history, fault), [*history.all("reply"), *history.all("edge")]
    edge = thresholds.threshold(replies, path, partial(_shows, history, fault)) if path else None
    return fault if edge is None else replace(fault, observed=f"It is a string when over {edge:,}.", value=edge)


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
        is_local = expected == "date-time" and compare.lacks_offset(violation.found)
        observed = "It can be a time with no offset from UTC." if is_local else "It can have another format."
        claim, expected = f"Its format is {expected}.", "format"
    return history.saw(
        SCHEMA_DIFFERS,
        observed,
        parameter=field or None,
        claim=claim,
        detail=SCHEMA_DIFFERS.detail(field=field, expected=expected, found=found, keyword=violation.keyword),
    )


class ReadReply(_Reply):
    name = "read_reply"
    seeks = "schema_differs"
    phase = "read"


class WriteReply(_Reply):
    name = "write_reply"
    seeks = "schema_differs"
    phase = "write"

    async def run(self, probe: Probe) -> None:
        await super().run(probe)
        history, narrowed = History(probe.docs, probe.check, probe.seen, probe.notes), set()
        replies = [each for each in history.all("reply") if each.ok]
        for reply, violation in list(_violations(history, *replies)) if replies else ():
            fault = _fault(history, reply, violation)
            path = _written_as(history, fault)
            if path and path not in narrowed and (high := thresholds.sent_number(reply, path)):
                narrowed.add(path)
                with contextlib.suppress(Withheld):
                    await thresholds.narrow(probe, path, high, partial(_shows, history, fault))
