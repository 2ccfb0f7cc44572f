"""Input that the docs allow is rejected: a hidden required field, or a tighter bound."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import paths
from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.ticks import ticked
from skeptic.english.mentions import mentions
from skeptic.experiments.calls.queries import ask, ask_around, reads, refused_for_it
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, differs, holds
from skeptic.experiments.listings.sample import view_of
from skeptic.experiments.writes.changes import is_restricted
from skeptic.experiments.writes.round_trip import writes
from skeptic.rig import bodies, walks
from skeptic.rig.session import Inconclusive

_HUGE = 2**53
_CHOICES = 6
_RIVALS = {
    "docs": "it is accepted",
    "requirement_undocumented": "it is refused as invalid, while the same call with an ordinary value is accepted",
    "other_cause": "the call is refused with an ordinary value too",
}


def _refused(history: History, what: str, location: str, **rules: Json) -> Verdict:
    history.ok("control")
    if is_restricted(history):
        raise Inconclusive(f"{what} was refused, and the docs give a reason that may apply")
    observed = f"{what[0].upper()}{what[1:]} is refused."
    return history.differs("requirement_undocumented", observed, detail={"location": location, "rules": rules})


class EdgeInput(Experiment[object]):
    """The edges of what a parameter of a read allows."""

    name = "edge_input"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "read"
    calls = 1
    rivals: ClassVar = _RIVALS | {"pagination_unstable": "a deep page is refused, while the first is served"}

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reads(docs):
            for each in docs.inputs(operation):
                low, high, enum = (docs.promise(operation, each.name, type) for type in ("minimum", "maximum", "enum"))
                for promise in (low, high) if each.schema.type in ("integer", "number") else ():
                    if promise:
                        # Well inside a huge bound, where rounding in the description cannot matter.
                        value = (
                            promise.value if abs(promise.value) < _HUGE else _HUGE // 2 * (1 if promise is high else -1)
                        )
                        ordinary = max(1, low.value if low else 1) + (promise is low)
                        claim = f"Its {promise.type} is {promise.value}."
                        yield self.check(
                            operation, each.name, claim, promise, promise.type, tried=[value], plain=ordinary
                        )
                if enum and each.schema.enum and len(each.schema.enum) > 1:
                    tried = each.schema.enum[:_CHOICES]
                    yield self.check(
                        operation, each.name, "Each listed value is allowed.", enum, tried=tried, plain=None
                    )

    async def run(self, probe: Probe) -> None:
        setup, name = probe.check.setup, probe.check.name
        answers = [await ask(probe, "edge", {name: value}) for value in setup["tried"]]
        tried = list(zip(setup["tried"], answers, strict=True))
        if refused := [value for value, each in tried if each.rejected]:
            ordinary = next((value for value, each in tried if each.ok), setup["plain"] or setup["tried"][0])
            await ask_around(probe, {name: refused[0]}, {name: ordinary})
            # A row that cannot be served spoils every page that would hold it, whatever was asked.
            listing = probe.docs.model.listings.get(probe.check.operation)
            if listing and listing.position != name:
                await walks.walk(probe, await view_of(probe), "rows")

    def judge(self, history: History) -> Verdict:
        answers = list(zip(history.check.setup["tried"], history.all("edge"), strict=True))
        refused = next((value for value, each in answers if each.rejected), ABSENT)
        if refused is ABSENT:
            history.ok("edge")
            return holds("accepted")
        answer = next(each for _, each in answers if each.rejected)
        refused_for_it(history, answer)
        if history.all("rows") and history["rows"].status == answer.status:
            raise Inconclusive("a walk of the listing is refused without that value too", "other_cause")
        verdict = _refused(history, f"the value {ticked(refused)}", "query")
        listing = history.docs.model.listings.get(history.check.operation)
        if listing and listing.position == history.check.parameter:
            if re.search(r"(?i)(past|beyond|after) the (end|last)[^.]*(4\d\d|error|refus|reject)", history.text):
                return holds("a page past the end is refused, as the docs describe")
            return differs(replace(verdict.faults[0], kind="pagination_unstable", detail={"fault": "ends_early"}))
        return verdict


class LeastBody(Experiment[object]):
    """What the schema calls optional may be left out."""

    name = "least_body"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "write"
    calls = 2
    rivals = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            body = docs.operations[operation].body
            if body is None or body.schema.alternatives or body.schema.get("minProperties"):
                continue
            promise = declared(operation, None, "optional", body.pointer)
            if operation == resource.create:
                yield self.check(operation, None, "Fields that are not marked as required may be left out.", promise)
            elif docs.operations[operation].method == "PATCH" and not body.schema.required:
                yield self.check(operation, None, "Every field is optional.", promise, "empty")

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        await rows.plain(resource)
        form, recipe = probe.docs.form(operation), rows.recipes[resource.name]
        if probe.check.variant == "empty":
            async with rows.borrowed(resource, spoils=True) as row:
                call = await rows.update_call(probe, operation, row, {})
                if (await probe.call("without", replace(call, body={}))).rejected:
                    text = bodies.editable(probe.docs, operation, recipe)[:1]
                    await rows.update(
                        probe, operation, row, {f.path: await rows.fresh(operation, f) for f in text}, "control"
                    )
            return
        # The least body that the survey found holds these, though the schema does not ask for them.
        carriers = [each.path for each in bodies.carriers(probe.docs, operation, recipe)]
        extras = [*recipe.needed, *(carriers[:1] if len(carriers) > 1 else [])]
        extras = [path for path in dict.fromkeys(extras) if not (form[path].required or form[path].invented)]
        probe.note(extras=extras)
        for path in extras:
            made = await rows.create(probe, resource, values={path: ABSENT}, label="without")
            await rows.discard(made.row)
        await rows.create(probe, resource, label="control")

    def judge(self, history: History) -> Verdict:
        operation = history.check.operation
        told = "\n\n".join((history.text, history.docs.refusals(operation)))
        if history.check.variant == "empty":
            if not history["without"].rejected:
                history.ok("without")
                return holds("an empty change is accepted")
            history.ok("control")
            if mentions(told, "required") or re.search(r"(?i)at least one|empty (body|object|patch)", history.general):
                return holds("an empty change is refused, as the docs describe")
            detail = {"location": "body", "rules": {"minProperties": 1}}
            return history.differs("requirement_undocumented", "A body with no field is refused.", detail=detail)
        history.ok("control")
        faults = [
            history.fault(
                "requirement_undocumented",
                "A body without it is refused.",
                parameter=path,
                claim="It is optional.",
                detail={"location": "body", "rules": {"required": True}},
            )
            for path, answer in zip(history.notes["extras"], history.all("without"), strict=True)
            if answer.rejected and not mentions(history.docs.about(operation, path), "required")
            if not re.search(r"(?i)at least one|one of|either", told)
        ]
        return differs(*faults) if faults else holds("a body of required fields is accepted")


class ChosenId(Experiment[object]):
    name = "chosen_id"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "write"
    rivals = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            described = docs.operations[operation]
            if described.method == "PUT" and (operation == resource.create or "201" in described.responses):
                own = described.parameter(paths.parameters(described.path)[-1])
                if own and Field(own.name, own.schema, required=True).is_text and len(resource.key) == 1:
                    yield self.check(operation, own.name, "The id may be any string.", "any_id")

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        await rows.plain(resource)
        scope = await rows.home(resource, "bench")
        for label, ending in (("control", ""), ("dotted", ".x"), ("control", "")):
            mark = rows.custody.new_mark()
            body = await rows.body(resource, "bench", mark, {})
            body = dotted.put(body, f"{resource.wrapper}.{resource.key[0]}".lstrip("."), ABSENT)
            call = await rows.create_call(probe, resource, scope, body, mark + ending, operation)
            made = await rows.send_create(probe, resource, scope, call, mark, label)
            if made.exchange.ok == bool(ending):
                break

    def judge(self, history: History) -> Verdict:
        history.ok("control")
        if not history["dotted"].rejected:
            history.ok("dotted")
            return holds("an id with a dot is accepted")
        if re.search(r"(?i)letters|digits|alphanumeric|characters|slug|pattern", history.about + history.text):
            return holds("ids have the form that the docs describe")
        return _refused(history, "an id with a dot", "path")
