"""Experiments on the arguments of tools that are no listing, whose replies may be plain text."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.model.resource import Resource
from skeptic.contract.model.tool_names import handle_in
from skeptic.contract.operations import Parameter
from skeptic.contract.stated import filters as stated
from skeptic.core.dotted import Json
from skeptic.core.predictions import Value, predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.kinds.bound_differs import BOUND_DIFFERS
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig import bodies
from skeptic.targets.custody.holdings import Row

_ADVICE = "Count the lines that come back; do not trust `{parameter}` at its edge."
_OF_THE_TEXT: dict[str, Value] = {"text_is_long_enough": True, "reply_is_lines_of_the_text": True}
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


@dataclass(frozen=True)
class Window:
    text_is_long_enough: bool
    reply_is_lines_of_the_text: bool | None = None
    two_gives_the_whole: bool | None = None
    two_gives_two: bool | None = None
    zero_gives_the_whole: bool | None = None
    count: int = 0


class LineWindow(Experiment[Window]):
    name = "line_window"
    seeks = "bound_differs"
    template = "boundary"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts(
            "asking for two lines gives two, and asking for none gives none or is refused",
            **_OF_THE_TEXT,
            two_gives_the_whole=False,
            two_gives_two=True,
            zero_gives_the_whole=False,
        ),
        "bound_differs": predicts(
            "another number of the text's lines comes back",
            **_OF_THE_TEXT,
            two_gives_the_whole=False,
            two_gives_two=False,
        ).otherwise(**_OF_THE_TEXT, two_gives_the_whole=False, two_gives_two=True, zero_gives_the_whole=True),
        "parameter_ignored": predicts(
            "the whole text comes back, whatever is asked", **_OF_THE_TEXT, two_gives_the_whole=True
        ),
        "short_text": predicts(
            "no text of several distinct lines could be read; --allow-writes may make one", text_is_long_enough=False
        ),
        "framed_text": predicts(
            "the reply holds more than lines of the text", text_is_long_enough=True, reply_is_lines_of_the_text=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            for each in docs.inputs(operation):
                if promise := stated.line_window(operation, each):
                    takes_zero = (each.schema.minimum or 0) <= 0 and not stated.gives_zero_a_meaning(
                        docs, operation, each
                    )
                    takes_zero &= each.schema.get("exclusiveMinimum") is None and each.schema.default != 0
                    claim = f"It gives the {promise.quote.split()[0].lower()} N lines."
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

    def observe(self, history: History) -> Window:
        whole = _lines(history.ok("whole"))
        if len(whole) < 4 or len(set(whole)) < len(whole) or not all(map(str.strip, whole)):
            return Window(False)
        given, is_zero_whole = _lines(history.ok("lines 2")), None
        if len(given) == 2:
            is_taken = bool(history.all("lines 0")) and history["lines 0"].ok
            is_zero_whole = is_taken and _lines(history["lines 0"]) == whole
        return Window(True, set(given) <= set(whole), given == whole, len(given) == 2, is_zero_whole, len(given))

    def extent(self, history: History, seen: Window) -> str:
        return "for 2 lines"

    def faults(self, history: History, seen: Window, kind: str) -> Iterator[Fault]:
        if kind == "parameter_ignored":
            yield history.saw(PARAMETER_IGNORED, "The whole text comes back.")
        else:
            observed = (
                "Asking for 0 lines gives the whole text."
                if seen.two_gives_two
                else f"Asking for 2 lines gives {seen.count}."
            )
            yield history.saw(BOUND_DIFFERS, observed, seen.count - 2, detail=BOUND_DIFFERS.detail(advice=_ADVICE))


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


@dataclass(frozen=True)
class Paired:
    all_are_accepted_together: bool
    pair_is_refused: bool | None = None  # of two that are each accepted alone


class ArgumentPair(Experiment[Paired]):
    name = "argument_pair"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "read"
    calls = 1
    rivals: ClassVar = {
        "docs": predicts("optional arguments can be sent together", all_are_accepted_together=True),
        "requirement_undocumented": predicts(
            "two that are each accepted alone are refused together",
            all_are_accepted_together=False,
            pair_is_refused=True,
        ),
        "other_cause": predicts(
            "the call was refused, and no two arguments are to blame",
            all_are_accepted_together=False,
            pair_is_refused=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            body = docs.tools[operation].body
            is_plain = body and not any(body.schema.get(word) for word in ("anyOf", "not", "if", "dependentRequired"))
            if is_plain and len(values := _pairable(docs, operation)) > 1:
                yield self.check(operation, None, "Optional arguments may be combined.", "independent", values=values)

    async def run(self, probe: Probe) -> None:
        call, values = await plain_call(probe, probe.check.operation), probe.check.setup["values"]
        if (await probe.call("all", with_inputs(call, values))).ok:
            return
        alone = [name for name in values if (await probe.call(name, with_inputs(call, {name: values[name]}))).ok]
        for pair in itertools.combinations(alone, 2):
            probe.note(pair=pair)
            if (await probe.call("pair", with_inputs(call, {name: values[name] for name in pair}))).rejected:
                return

    def observe(self, history: History) -> Paired:
        if history["all"].ok:
            return Paired(True)
        is_refused = bool(history.all("pair")) and history["pair"].rejected
        return Paired(False, is_refused and all(history[name].ok for name in history.notes["pair"]))

    def extent(self, history: History, seen: Paired) -> str:
        return "with all of them at once"

    def faults(self, history: History, seen: Paired, kind: str) -> Iterator[Fault]:
        first, second = sorted(history.notes["pair"])
        observed = f"It is refused together with {ticked(second)}."
        yield history.saw(
            REQUIREMENT_UNDOCUMENTED,
            observed,
            parameter=first,
            detail=REQUIREMENT_UNDOCUMENTED.detail(together_with=second, rules={}),
        )
