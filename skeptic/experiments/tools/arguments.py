"""Experiments on the arguments of tools that are no listing, whose replies may be plain text."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.model.from_tools import handle_in
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Parameter
from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.english.promises import prose
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.holdings import Row

_WINDOW = re.compile(r"(?i)\b(first|last) (?:N|n|x|this many|that many|so many) lines\b")
_APART = re.compile(r"(?i)\bor\b|either|exclusive|together|\bboth\b|instead|combin|only one|same time|ignored|overrid")
_ADVICE = {"advice": "Count the lines that come back; do not trust `{parameter}` at its edge."}
_LINES = 5
_MOST_PAIRED = 6


def reading_tools(docs: Docs) -> list[str]:
    return [key for key in docs.tools if docs.is_read(key)]


def argument_naming(docs: Docs, operation: str, resource: Resource) -> Parameter | None:
    """The required argument of a tool that takes the key of one of these rows."""
    handle = handle_in(resource.key[0], resource.name) if len(resource.key) == 1 else None
    described = docs.operations[operation].parameters
    return next(
        (each for each in described if handle and each.required and handle_in(each.name, resource.name) == handle), None
    )


async def call_about(probe: Probe, row: Row) -> Call:
    """The tool rightly called, about this row if it takes one."""
    operation, resource = probe.check.operation, probe.docs.model.resources[row.resource]
    if operation == resource.read:
        return probe.rows.call(operation, row.scope)
    call, parameter = await plain_call(probe, operation), argument_naming(probe.docs, operation, resource)
    sent = call.query.get(parameter.name) if parameter else None
    key = tuple(sent) if isinstance(sent, list) else (sent,)
    # An argument that was seen to take some other sort of thing is left alone.
    if parameter and probe.rows.custody.row_at(resource.name, {resource.name: key}):
        return with_inputs(call, {parameter.name: list(row.key) if isinstance(sent, list) else row.key[0]})
    return call


def with_inputs(call: Call, inputs: dict[str, Json]) -> Call:
    return replace(call, query=call.query | inputs)


def _lines(reply: Exchange) -> list[str]:
    body = reply.body
    texts = [each for each in (body.values() if isinstance(body, dict) else [body]) if isinstance(each, str)]
    return max(texts, key=len, default="").splitlines()


class LineWindow(Experiment[object]):
    name = "line_window"
    seeks = "bound_differs"
    template = "boundary"
    phase = "write"
    rivals: ClassVar = {
        "docs": "asking for two lines gives two, and asking for none gives none or is refused",
        "bound_differs": "another number of the text's lines comes back",
        "parameter_ignored": "the whole text comes back, whatever is asked",
        "short_text": "the text has too few distinct lines to tell",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            for each in docs.inputs(operation):
                if each.schema.type in ("integer", "number") and (said := _WINDOW.search(each.description)):
                    promise = replace(declared(operation, each.name, "line_count", each.pointer), quote=said[0])
                    takes_zero = (each.schema.minimum or 0) <= 0 and not re.search(
                        r"(?i)\b(0|zero)\b", each.description
                    )
                    takes_zero &= each.schema.get("exclusiveMinimum") is None and each.schema.default != 0
                    claim = f"It gives the {said[1].lower()} N lines."
                    yield self.check(operation, each.name, claim, promise, counts=[2, 0][: 1 + takes_zero])

    async def run(self, probe: Probe) -> None:
        call = await self._own_text(probe) or await plain_call(probe, probe.check.operation)
        await probe.call("whole", call)
        for count in probe.check.setup["counts"]:
            await probe.call(f"lines {count}", with_inputs(call, {probe.check.name: count}))

    @staticmethod
    async def _own_text(probe: Probe) -> Call | None:
        """Each line ends in a line break, as in nearly every text file."""
        docs, rows = probe.docs, probe.rows
        for resource in docs.model.resources.values():
            if rows.cannot_make(resource) or not argument_naming(docs, probe.check.operation, resource):
                continue
            for field in bodies.editable(docs, resource.create or "", rows.recipes[resource.name])[::-1]:
                if field.is_text and not field.invented:
                    text = "".join(f"{rows.custody.new_mark()}\n" for _ in range(_LINES))
                    return await call_about(
                        probe, (await rows.create(probe, resource, values={field.path: text})).needed
                    )
        return None

    def judge(self, history: History) -> Verdict:
        whole = _lines(history.ok("whole"))
        if len(whole) < 4 or len(set(whole)) < len(whole) or not all(map(str.strip, whole)):
            raise Inconclusive(
                "no text of several distinct lines could be read; --allow-writes may make one", "short_text"
            )
        given = _lines(history.ok("lines 2"))
        if not set(given) <= set(whole):
            raise Inconclusive("the reply holds more than lines of the text")
        if given == whole:
            return history.differs("parameter_ignored", "The whole text comes back.")
        if len(given) != 2:
            observed = f"Asking for 2 lines gives {len(given)}."
            return history.differs("bound_differs", observed, len(given) - 2, detail=_ADVICE)
        if history.all("lines 0") and history["lines 0"].ok and _lines(history["lines 0"]) == whole:
            return history.differs("bound_differs", "Asking for 0 lines gives the whole text.", 0, detail=_ADVICE)
        return holds("for 2 lines")


def _pairable(docs: Docs, operation: str) -> dict[str, Json]:
    """Optional arguments that any caller could fill, each with an ordinary value. Bounds may rightly clash."""
    listing, values = docs.model.listings.get(operation), {}
    for each in docs.inputs(operation):
        schema = each.schema
        if each.required or roles.side_of(each) or (listing and each.name == listing.position):
            continue
        if schema.enum or schema.type == "boolean":
            values[each.name] = schema.enum[0] if schema.enum else True
        elif schema.type in ("integer", "number"):
            values[each.name] = min(max(2, schema.minimum or 0), 2**31 if schema.maximum is None else schema.maximum)
    return dict(itertools.islice(values.items(), _MOST_PAIRED))


class ArgumentPair(Experiment[object]):
    name = "argument_pair"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "read"
    calls = 1
    rivals: ClassVar = {
        "docs": "optional arguments can be sent together",
        "requirement_undocumented": "two that are each accepted alone are refused together",
        "other_cause": "one of them is refused alone too",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            body = docs.contract.operations[operation].body
            is_plain = body and not any(body.schema.get(word) for word in ("anyOf", "not", "if", "dependentRequired"))
            if is_plain and len(values := _pairable(docs, operation)) > 1:
                promise = declared(operation, None, "independent", docs.operations[operation].pointer)
                yield self.check(operation, None, "Optional arguments may be combined.", promise, values=values)

    async def run(self, probe: Probe) -> None:
        call, values = await plain_call(probe, probe.check.operation), probe.check.setup["values"]
        if (await probe.call("all", with_inputs(call, values))).ok:
            return
        alone = [name for name in values if (await probe.call(name, with_inputs(call, {name: values[name]}))).ok]
        for pair in itertools.combinations(alone, 2):
            if (await probe.call("pair", with_inputs(call, {name: values[name] for name in pair}))).rejected:
                probe.note(pair=pair)
                return

    def judge(self, history: History) -> Verdict:
        if history["all"].ok:
            return holds("with all of them at once")
        if "pair" not in history.notes:
            raise Inconclusive("the call was refused, and no two arguments are to blame", "other_cause")
        docs, operation, (first, second) = history.docs, history.check.operation, history.notes["pair"]
        history.ok(first)
        history.ok(second)
        about = "\n\n".join(docs.about(operation, name) for name in (first, second))
        own = [each.description for each in docs.inputs(operation) if each.name in (first, second)]
        of_both = [s for s in prose.sentences(about) if naming.named_in(first, s) and naming.named_in(second, s)]
        crossing = [text for text in own for name in (first, second) if naming.named_in(name, text)]
        if any(map(_APART.search, [*of_both, *crossing])) or mentions("\n\n".join(of_both), "restricted"):
            return holds("they are refused together, as the docs describe")
        if not history["pair"].rejected:
            raise Inconclusive("the pair was not refused as invalid")
        first, second = sorted((first, second))
        observed = f"It is refused together with {ticked(second)}."
        return history.differs("requirement_undocumented", observed, parameter=first, detail={"rules": {}})
