"""What the search for a valid create had to learn, and the docs do not say."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.statuses import unused_like
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive

# By the sort of surprise: what the docs promise, and what is seen when they are wrong.
_WORDS = {
    "missing": ("A body need not have it.", "A body without it is refused."),
    "unknown": ("A body must have it.", "A body with it is refused, and one without it is accepted."),
    "value": ("Any value that fits its schema is allowed.", "An ordinary value that fits its schema is refused."),
    "open": ("It takes any text, beside the listed values.", "Text that is none of the listed values is refused."),
    "reference": ("It takes the id of a row.", "The id of a row that exists is refused just as an unused id is."),
}


@dataclass(frozen=True)
class Seen:
    input_is_refused: bool
    control_succeeds: bool | None = None
    refusal_is_for_the_row: bool | None = None


class Surprise(Experiment[Seen]):
    name = "surprise"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts("a body that follows the docs is accepted", input_is_refused=False),
        "requirement_undocumented": predicts(
            "it is refused before and after a call that differs only in this field and is accepted",
            input_is_refused=True,
            control_succeeds=True,
            refusal_is_for_the_row=False,
        ),
        "other_cause": predicts("the other call is refused too", input_is_refused=True, control_succeeds=False),
        "unfit_row": predicts(
            "the row that it names is known, and refused for a reason of its own",
            input_is_refused=True,
            control_succeeds=True,
            refusal_is_for_the_row=True,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            body = docs.operations[resource.create].body if resource.create else None
            for path, sort in resource.surprises.items() if body else ():
                promise = declared(resource.create or "", path, "accepted", body.pointer if body else "")
                yield self.check(promise.operation, path, _WORDS[sort][0], promise, sort)
            for operation in resource.updates:
                for field in filter(_is_open, docs.form(operation).values()):
                    promise = declared(operation, field.path, "accepted", field.schema.pointer)
                    yield self.check(operation, field.path, _WORDS["open"][0], promise, "open")

    async def run(self, probe: Probe) -> None:
        rows, resource, path = probe.rows, probe.resource, probe.check.name
        await rows.plain(resource)
        if probe.check.variant == "open":
            await self._update(probe)
            return

        async def send(label: str, value: Json) -> bool:
            made = await rows.create(probe, resource, values={path: value}, label=label)
            await rows.discard(made.row)
            return made.exchange.ok

        if await send("documented", value := await self._documented(probe)):
            return
        await rows.create(probe, resource, also=[path] if probe.check.variant == "value" else [], label="control")
        await send("documented", await self._documented(probe))
        if probe.check.variant == "reference":
            unused = unused_like(value[0] if isinstance(value, list) else value, probe.session.random)
            await send("unused", [unused] if isinstance(value, list) else unused)

    async def _update(self, probe: Probe) -> None:
        """The control leaves the field out, since a listed value may be a state with effects of its own."""
        rows, operation = probe.rows, probe.check.operation
        texts = bodies.editable(probe.docs, operation, rows.recipes[probe.resource.name])
        async with rows.borrowed(probe.resource, spoils=True) as row:
            for label in ("documented", "control", "documented"):
                others = [each for each in texts if each.path != probe.check.name][:1]
                values = {each.path: await rows.fresh(operation, each) for each in others}
                values |= {probe.check.name: rows.custody.new_mark()} if label == "documented" else {}
                if (await rows.update(probe, operation, row, values, label)).ok == (label == "documented"):
                    break

    async def _documented(self, probe: Probe) -> Json:
        rows, check = probe.rows, probe.check
        if check.variant == "missing":
            return ABSENT
        body = probe.docs.operations[check.operation].body
        schema = body.schema.at(check.name) if body else None
        field = probe.docs.form(check.operation).get(check.name) or (schema and Field(check.name, schema, True))
        if not field:
            raise Inconclusive("the create no longer has this field")
        if not field.reference:
            return probe.values.options(field, rows.turn(), rows.custody.new_mark())[0]
        if await rows.finder.read(probe, await rows.anchor(field.reference, "bench"), "referent") is None:
            raise Inconclusive("the row that it would name cannot be read")
        return await rows.reference(field, "bench")

    def observe(self, history: History) -> Seen:
        last, answers = history["documented"], history.all("documented")
        if any(each.ok for each in answers):
            return Seen(False)
        if len(answers) < 2 or not all(each.rejected or each.status == 500 for each in answers):
            raise Inconclusive(f"the answer was {last.status}, which does not speak of the input")
        name = history.check.name
        is_unfit = history.check.variant == "reference" and _said(last, name) != _said(history["unused"], name)
        return Seen(True, history["control"].ok, is_unfit)

    def extent(self, history: History, seen: Seen) -> str:
        return "a body that follows the docs is accepted"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        sort = history.check.variant
        detail = REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={"required": True} if sort == "missing" else {})
        yield history.saw(REQUIREMENT_UNDOCUMENTED, _WORDS[sort][1], detail=detail)


def _is_open(field: Field) -> bool:
    """A union of listed values and any text."""
    branches = [replace(field, schema=each) for each in field.schema.alternatives]
    is_free = any(each.is_text and each.schema.get("maxLength", 99) >= 12 for each in branches)
    return is_free and any(each.schema.enum for each in branches)


def _said(refusal: Exchange, name: str) -> tuple[int | None, str]:
    """A refusal, apart from the numbers in it."""
    said = json.dumps(dotted.get(refusal.body, name) or refusal.body, default=str)
    return refusal.status, "".join(each for each in said if not each.isdigit())
