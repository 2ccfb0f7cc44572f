"""An unknown or misspelt parameter or filter gets a success."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Promise
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english.mentions import mentions
from skeptic.english.promises import prose
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.queries import ask
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.listings.sample import listings, parameter_of, with_role
from skeptic.experiments.tools.arguments import reading_tools
from skeptic.experiments.writes.round_trip import writes
from skeptic.rig import bodies

_RIVALS = {"docs": "it is refused as invalid", "unknown_parameter_accepted": "it is accepted", **refusals.RIVALS}
_UNKNOWN = re.compile(
    r"(?i)\b(un(known|recogni[sz]ed|expected|documented|listed|supported|declared|familiar)|stray|mis(spel|typ)\w+"
    r"|typos?"
    r"|extra(neous)?|surplus)\b|(\bnot|n't|never) (\w+ )?(know|recogni[sz]e|understand|list|expect|heard|document"
    r"|describe)"
)
_OWN = re.compile(r"(?i)\b(query string|(its|their|your) own|anything else|whatever|tracking|any other)\b")
_NAMES = {
    "query": re.compile(r"(?i)\b(param\w*|quer(y|ies)|options?|arguments?|filters?)\b"),
    "body": re.compile(r"(?i)\b(fields?|propert\w+|attributes?|keys?|members?|arguments?)\b"),
    "filter": re.compile(r"(?i)\b(filters?|conditions?|fields?)\b"),
}
_REFUSED = re.compile(
    r"(?i)reject|refus|\b4\d\d\b|error|turn\w* (\w+ )?(away|down)|fail|strict|invalid|not (allowed|accept|permit)"
)
_CLAIM = "An unknown name is refused."


def _strictness(docs: Docs, operation: str, *subjects: str) -> Promise | None:
    """The promise that unknown names are refused, if it is about one of these things."""
    stated = [each for each in docs.promises.of(operation) if each.type == "unknown_rejected"]
    stated += docs.promises.general("unknown_rejected")
    return next((each for each in stated if any(word in (each.quote.lower() or "body") for word in subjects)), None)


def _misspelt(names: list[str]) -> str:
    """A slip of the fingers that is no known name and no shortening of one."""
    name = max((each for each in names if each.replace("_", "").isalnum()), key=len, default="filter")
    return name[:-1] + "zq"


def _tolerates(sentence: str, location: str) -> bool:
    """Whether it speaks of unknown names of this sort and, whatever its verb, not of refusing them."""
    is_odd = _UNKNOWN.search(sentence) or (_OWN.search(sentence) and mentions(sentence, "ignored"))
    return bool(is_odd and _NAMES[location].search(sentence) and not _REFUSED.search(sentence))


def _judge(history: History, location: str, known: list[str], observed: str) -> Verdict:
    answer, tool = history["unknown"], history.docs.tools.get(history.check.operation)
    if tool and tool.body and location != "filter":
        if tool.body.schema.get("additionalProperties") not in (None, False) and answer.ok:
            return holds("its schema allows further arguments")
        location, observed = "body", "A misspelt argument gets a success."
        known = list(dict.fromkeys([*tool.body.schema.properties, *known]))
    if not answer.ok or refusals.is_disguised(history, answer):
        if history.all("control"):
            history.ok("control")
        return refusals.refusal(history, answer)
    told = prose.sentences("\n\n".join((history.about, history.text, history.general)))
    told = [each for each in told if each != history.check.quote]
    if mentions("\n\n".join(told), "unknown") or any(_tolerates(each, location) for each in told):
        return holds("unknown names are accepted, as the docs describe")
    return history.differs("unknown_parameter_accepted", observed, detail={"location": location, "known": known})


class UnknownInput(Experiment[object]):
    name = "unknown_input"
    seeks = "unknown_parameter_accepted"
    template = "flag_discovery"
    phase = "read"
    calls = 1
    rivals = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            promise = _strictness(docs, operation, "param", "quer", "argument", *["body"] * (listing.inputs == "body"))
            # Where there is nothing to misspell, no caller's result is silently wrong.
            if operation in docs.tools and docs.inputs(operation):
                yield _of_tool(self, docs, operation)
            elif docs.inputs(operation):
                yield self.check(
                    operation, None, _CLAIM if promise else "Nothing is said of unknown names.", promise or "strict"
                )
            for each in with_role(docs, operation, "object"):
                promise = docs.promise(operation, each.name, "unknown_rejected") or _strictness(
                    docs, operation, "filter"
                )
                claim = _CLAIM if promise else "Nothing is said of unknown fields."
                yield self.check(operation, each.name, claim, promise or "strict")

    async def run(self, probe: Probe) -> None:
        operation = probe.check.operation
        if probe.check.parameter is None:
            await ask(probe, "unknown", {_misspelt([each.name for each in probe.docs.inputs(operation)]): "1"})
            return
        parameter = parameter_of(probe)
        unknown: Json = {_misspelt(self._fields(probe.docs, probe.check)): "1"}
        await ask(
            probe, "unknown", {parameter.name: json.dumps(unknown) if parameter.schema.type == "string" else unknown}
        )

    @staticmethod
    def _fields(docs: Docs, check: Check) -> list[str]:
        parameter, row = docs.input(check.operation, check.parameter), docs.row_schema(check.operation)
        return list(parameter.schema.properties if parameter else []) or list(row.properties if row else [])

    def judge(self, history: History) -> Verdict:
        check = history.check
        if check.parameter is None:
            known = [each.name for each in history.docs.inputs(check.operation) if "." not in each.name or each.pointer]
            location = "body" if history.listing.inputs == "body" else "query"
            return _judge(history, location, known, "A misspelt parameter gets a success.")
        return _judge(history, "filter", self._fields(history.docs, check), "A misspelt filter field gets a success.")


class UnknownArgument(Experiment[object]):
    """Of a reading tool that is no listing."""

    name = "unknown_argument"
    seeks = "unknown_parameter_accepted"
    template = "flag_discovery"
    phase = "read"
    calls = 2
    rivals = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            if operation not in docs.model.listings and docs.operations[operation].parameters:
                yield _of_tool(self, docs, operation)

    async def run(self, probe: Probe) -> None:
        await ask(probe, "control", {})
        await ask(
            probe,
            "unknown",
            {_misspelt([each.name for each in probe.docs.operations[probe.check.operation].parameters]): "1"},
        )

    def judge(self, history: History) -> Verdict:
        return _judge(history, "body", [], "")


def _of_tool(experiment: Experiment[object], docs: Docs, operation: str) -> Check:
    body = docs.tools[operation].body
    if body and body.schema.closed:
        return experiment.check(operation, None, _CLAIM, declared(operation, None, "unknown_rejected", body.pointer))
    return experiment.check(operation, None, "Nothing is said of unknown names.", "strict")


class UnknownField(Experiment[object]):
    """A schema allows extra members unless it says otherwise, so this needs a stated promise, or a tool."""

    name = "unknown_field"
    seeks = "unknown_parameter_accepted"
    template = "flag_discovery"
    phase = "write"
    calls = 1
    rivals: ClassVar = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for _, operation in writes(docs):
            is_open = any(each.invented for each in docs.form(operation).values())
            if operation in docs.tools:
                yield _of_tool(self, docs, operation)
            elif not is_open and (
                promise := _strictness(docs, operation, "body", "field", "propert", "key", "attribute")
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
            await rows.discard((await rows.create(probe, resource, values=values, label="unknown")).row)
            return
        async with rows.borrowed(resource) as row:
            for field in bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]:
                values[field.path] = await rows.fresh(operation, field)
            if (await rows.update(probe, operation, row, values, "unknown")).ok:
                await rows.discard(row)

    def judge(self, history: History) -> Verdict:
        body = history.docs.operations[history.check.operation].body
        known, wrapper = list(body.schema.properties) if body else [], history.resource.wrapper
        if body and wrapper and (inner := body.schema.at(wrapper)) and inner.closed:
            known += [f"{wrapper}.{name}" for name in inner.properties]
        return _judge(history, "body", known, "A misspelt field gets a success.")
