"""An unknown or misspelt parameter or filter gets a success."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import paging
from skeptic.contract.schema import Schema
from skeptic.contract.stated import calls as stated
from skeptic.contract.stated import queries
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.queries import ask
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.listings.sample import listings, parameter_of, with_role
from skeptic.experiments.tools.arguments import reading_tools
from skeptic.experiments.writes.round_trip import writes
from skeptic.kinds.unknown_parameter_accepted import UNKNOWN_PARAMETER_ACCEPTED
from skeptic.rig import bodies

_REFUSED = refusals.rivals()
_CLAIM = "An unknown name is refused."


@dataclass(frozen=True)
class Seen(refusals.Answer):
    schema_allows_more: bool


def _misspelt(names: list[str]) -> str:
    """A slip of the fingers that is no known name and no shortening of one."""
    name = max((each for each in names if each.replace("_", "").isalnum()), key=len, default="filter")
    return name[:-1] + "zq"


class _Unknown(Experiment[Seen]):
    template = "flag_discovery"
    rivals: ClassVar = _REFUSED | {
        "docs": _REFUSED["docs"].otherwise(input_is_accepted=True, schema_allows_more=True),
        "unknown_parameter_accepted": predicts("it is accepted", input_is_accepted=True, schema_allows_more=False),
    }

    def names(self, history: History) -> tuple[str, list[str], str]:
        """Where the unknown name was sent, the names that are known there, and what such a name is called."""
        raise NotImplementedError

    def observe(self, history: History) -> Seen:
        seen, body = refusals.observe(history, history["unknown"]), _arguments(history)
        if history["unknown"].status == 500 or (history.all("control") and not seen.input_is_accepted):
            history.ok("control")
        is_open = body is not None and body.get("additionalProperties") not in (None, False)
        return Seen(**vars(seen), schema_allows_more=is_open)

    def extent(self, history: History, seen: Seen) -> str:
        return "its schema allows further arguments" if seen.input_is_accepted else refusals.extent(history["unknown"])

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if kind != UNKNOWN_PARAMETER_ACCEPTED.name:
            yield refusals.fault(history, history["unknown"], kind)
            return
        location, known, noun = self.names(history)
        if (body := _arguments(history)) is not None:
            location, known, noun = "body", list(dict.fromkeys([*body.properties, *known])), "argument"
        observed = f"A misspelt {noun} gets a success."
        yield history.saw(
            UNKNOWN_PARAMETER_ACCEPTED,
            observed,
            detail=UNKNOWN_PARAMETER_ACCEPTED.detail(location=location, known=known),
        )

    def reason(self, history: History, seen: Seen, rival: str) -> str:
        return refusals.other_refusal(history["unknown"])


def _arguments(history: History) -> Schema | None:
    """The schema of a tool's arguments, when it was among those that the name was sent."""
    tool = history.docs.tools.get(history.check.operation)
    return tool.body.schema if tool and tool.body and history.check.parameter is None else None


class UnknownInput(_Unknown):
    name = "unknown_input"
    seeks = "unknown_parameter_accepted"
    phase = "read"
    calls = 1

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            promise = stated.strictness(
                docs, operation, "param", "quer", "argument", *["body"] * (listing.inputs == "body")
            )
            # Where there is nothing to misspell, no caller's result is silently wrong.
            if operation in docs.tools and docs.inputs(operation):
                yield from _of_tool(self, docs, operation)
            elif docs.inputs(operation):
                yield self.check(
                    operation, None, _CLAIM if promise else "Nothing is said of unknown names.", promise or "strict"
                )
            for each in with_role(docs, operation, "object"):
                promise = docs.promise(operation, each.name, "unknown_rejected") or stated.strictness(
                    docs, operation, "filter"
                )
                claim = _CLAIM if promise else "Nothing is said of unknown fields."
                if promise or queries.may_hold_conditions(each):
                    yield self.check(operation, each.name, claim, promise or "strict")

    async def run(self, probe: Probe) -> None:
        operation = probe.check.operation
        if probe.check.parameter is None:
            sent: dict[str, Json] = {_misspelt([each.name for each in probe.docs.inputs(operation)]): "1"}
        else:
            parameter = parameter_of(probe)
            unknown = {_misspelt(self._fields(probe.docs, probe.check)): "1"}
            sent = {parameter.name: json.dumps(unknown) if parameter.schema.type == "string" else unknown}
        if (await ask(probe, "unknown", sent)).status == 500:
            await ask(probe, "control", {})

    @staticmethod
    def _fields(docs: Docs, check: Check) -> list[str]:
        parameter, row = docs.input(check.operation, check.parameter), docs.row_schema(check.operation)
        return list(parameter.schema.properties if parameter else []) or list(row.properties if row else [])

    def names(self, history: History) -> tuple[str, list[str], str]:
        check = history.check
        if check.parameter is None:
            docs = history.docs
            asked = paging.inputs((docs.operations if docs.tools else docs.contract.operations)[check.operation])
            known = [each.name for each in asked if "." not in each.name or each.pointer]
            location = "body" if history.listing.inputs == "body" else "query"
            return location, known, "parameter"
        return "filter", self._fields(history.docs, check), "filter field"


class UnknownArgument(_Unknown):
    """Of a reading tool that is no listing."""

    name = "unknown_argument"
    seeks = "unknown_parameter_accepted"
    phase = "read"
    calls = 2
    # A tool declares no statuses.
    rivals: ClassVar = {name: each for name, each in _Unknown.rivals.items() if name != "status_differs"}

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            if operation not in docs.model.listings and docs.operations[operation].parameters:
                yield from _of_tool(self, docs, operation)

    async def run(self, probe: Probe) -> None:
        await ask(probe, "control", {})
        await ask(
            probe,
            "unknown",
            {_misspelt([each.name for each in probe.docs.operations[probe.check.operation].parameters]): "1"},
        )

    def names(self, history: History) -> tuple[str, list[str], str]:
        return "body", [], "argument"


def _of_tool(experiment: _Unknown, docs: Docs, operation: str) -> Iterator[Check]:
    body = docs.tools[operation].body
    if body and body.schema.closed:
        yield experiment.check(operation, None, _CLAIM, declared(operation, None, "unknown_rejected", body.pointer))
    elif not docs.is_python:  # there the framework drops an unknown name, and the function never sees it
        yield experiment.check(operation, None, "Nothing is said of unknown names.", "strict")


class UnknownField(_Unknown):
    """A schema allows extra members unless it says otherwise, so this needs a stated promise, or a tool."""

    name = "unknown_field"
    seeks = "unknown_parameter_accepted"
    phase = "write"
    calls = 1

    def plan(self, docs: Docs) -> Iterator[Check]:
        for _, operation in writes(docs):
            is_open = any(each.invented for each in docs.form(operation).values())
            if operation in docs.tools:
                yield from _of_tool(self, docs, operation)
            elif not is_open and (
                promise := stated.strictness(docs, operation, "body", "field", "propert", "key", "attribute")
            ):
                yield self.check(operation, None, _CLAIM, promise)

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        await rows.plain(resource)
        name = _misspelt([dotted.last(path) for path in probe.docs.form(operation)])
        body = probe.docs.operations[operation].body
        inner = body.schema.at(resource.wrapper) if body and resource.wrapper else None
        values: dict[str, Json] = {f"{resource.wrapper}.{name}" if inner and inner.closed else name: "1"}
        if operation == resource.create:
            made = await rows.create(probe, resource, values=values, label="unknown")
            if made.exchange.status == 500:
                made = await rows.create(probe, resource, label="control")
            await rows.discard(made.row)
            return
        async with rows.borrowed(resource) as row:
            fields = bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]
            ordinary = {field.path: await rows.fresh(operation, field) for field in fields}
            answer = await rows.update(probe, operation, row, values | ordinary, "unknown")
            if answer.ok:
                await rows.discard(row)
            elif answer.status == 500:
                await rows.update(probe, operation, row, ordinary, "control")

    def names(self, history: History) -> tuple[str, list[str], str]:
        body = history.docs.operations[history.check.operation].body
        known, wrapper = list(body.schema.properties) if body else [], history.resource.wrapper
        if body and wrapper and (inner := body.schema.at(wrapper)) and inner.closed:
            known += [f"{wrapper}.{name}" for name in inner.properties]
        return "body", known, "field"
