"""Input that the docs allow is rejected: a hidden required field, or a tighter bound."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import paths
from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.calls import crashes
from skeptic.experiments.calls.queries import ask_around, ask_once, is_served_without, reads
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.listings.sample import view_of
from skeptic.experiments.writes.round_trip import writes
from skeptic.kinds.pagination_unstable import PAGINATION_UNSTABLE
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies, walks
from skeptic.rig.session import answered

_HUGE = 2**53
_CHOICES = 6
_RIVALS = {
    "docs": predicts("it is accepted", input_is_refused=False),
    "requirement_undocumented": predicts(
        "it is refused as invalid, while the same call with an ordinary value is accepted",
        input_is_refused=True,
        control_succeeds=True,
    ),
    "other_cause": predicts(
        "the call is refused with an ordinary value too", input_is_refused=True, control_succeeds=False
    ),
}


@dataclass(frozen=True)
class Seen:
    input_is_refused: bool
    control_succeeds: bool | None = None
    input_is_the_position: bool = False
    input_gets_a_server_error: bool = False


def _is_turned_down(docs: Docs, answer: Exchange) -> bool:
    return answer.rejected or (crashes.has_crashed(answer) and not docs.tools)


def _fate(answer: Exchange) -> str:
    return "is refused" if answer.rejected else f"gets {answer.status}"


def _against_control(history: History, label: str) -> Seen:
    if _is_turned_down(history.docs, history[label]):
        return Seen(True, history["control"].ok)
    history.ok(label)
    return Seen(False)


class EdgeInput(Experiment[Seen]):
    """The edges of what a parameter of a read allows."""

    name = "edge_input"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "read"
    calls = 2
    rivals: ClassVar = _RIVALS | {
        "requirement_undocumented": predicts(
            _RIVALS["requirement_undocumented"].caption,
            input_is_refused=True,
            control_succeeds=True,
            input_is_the_position=False,
            input_gets_a_server_error=False,
        ),
        "pagination_unstable": predicts(
            "a deep page is refused, while the first is served",
            input_is_refused=True,
            control_succeeds=True,
            input_is_the_position=True,
            input_gets_a_server_error=False,
        ),
        "status_differs": predicts(
            crashes.RIVALS["status_differs"].caption,
            input_is_refused=True,
            control_succeeds=True,
            input_gets_a_server_error=True,
        ),
    }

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
        answers = [await ask_once(probe, "edge", {name: value}) for value in setup["tried"]]
        tried = list(zip(setup["tried"], answers, strict=True))
        if refused := [value for value, each in tried if _is_turned_down(probe.docs, each)]:
            ordinary = next((value for value, each in tried if each.ok), setup["plain"] or setup["tried"][0])
            await ask_around(probe, {name: refused[0]}, {name: ordinary})
            # A row that cannot be served spoils every page that would hold it, whatever was asked.
            listing = probe.docs.model.listings.get(probe.check.operation)
            if listing and listing.position != name:
                await walks.walk(probe, await view_of(probe), "rows")

    def observe(self, history: History) -> Seen:
        answer = next((each for each in history.all("edge") if _is_turned_down(history.docs, each)), None)
        if answer is None:
            history.ok("edge")
            return Seen(False)
        is_served = is_served_without(history, answer)
        is_walk_refused = is_served and bool(history.all("rows")) and history["rows"].status == answer.status
        listing = history.docs.model.listings.get(history.check.operation)
        is_position = listing is not None and listing.position == history.check.parameter
        return Seen(True, is_served and not is_walk_refused, is_position, not answer.rejected)

    def extent(self, history: History, seen: Seen) -> str:
        return "accepted"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        answers = zip(history.check.setup["tried"], history.all("edge"), strict=True)
        value = next(value for value, each in answers if _is_turned_down(history.docs, each))
        observed = f"The value {ticked(value)} is refused."
        if seen.input_gets_a_server_error:
            yield crashes.crash(history, history.check.name, value)
        elif kind == PAGINATION_UNSTABLE.name:
            yield history.saw(PAGINATION_UNSTABLE, observed, detail=PAGINATION_UNSTABLE.detail(fault="ends_early"))
        else:
            yield history.saw(
                REQUIREMENT_UNDOCUMENTED, observed, detail=REQUIREMENT_UNDOCUMENTED.detail(location="query", rules={})
            )


class LeastBody(Experiment[Seen]):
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
            if operation in docs.presented and docs.operations[operation].located("path"):
                continue  # its address is among its fields, and is never left out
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
                if _is_turned_down(probe.docs, await probe.call("without", replace(call, body={}))):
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
        rows.release(await rows.create(probe, resource, label="control"))

    def observe(self, history: History) -> Seen:
        if history.check.variant == "empty":
            return _against_control(history, "without")
        if any(_is_turned_down(history.docs, each) for each in history.all("without")):
            return Seen(True, history["control"].ok)
        # Where nothing had to be left out, the control is itself the least body.
        history.ok("control")
        for each in history.all("without"):
            answered(each)
        return Seen(False, True)

    def extent(self, history: History, seen: Seen) -> str:
        return f"{'an empty change' if history.check.variant else 'a body of required fields'} is accepted"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if history.check.variant == "empty":
            yield history.saw(
                REQUIREMENT_UNDOCUMENTED,
                f"A body with no field {_fate(history['without'])}.",
                detail=REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={"minProperties": 1}),
            )
            return
        for path, answer in zip(history.notes["extras"], history.all("without"), strict=True):
            if _is_turned_down(history.docs, answer):
                yield history.saw(
                    REQUIREMENT_UNDOCUMENTED,
                    f"A body without it {_fate(answer)}.",
                    parameter=path,
                    claim="It is optional.",
                    detail=REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={"required": True}),
                )


class ChosenId(Experiment[Seen]):
    name = "chosen_id"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "write"
    rivals = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            described = docs.operations[operation]
            is_at_an_id = described.method == "PUT" and described.path.rstrip("/").endswith("}")
            if is_at_an_id and (operation == resource.create or "201" in described.responses):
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

    def observe(self, history: History) -> Seen:
        if not history.all("dotted"):
            history.ok("control")
        return _against_control(history, "dotted")

    def extent(self, history: History, seen: Seen) -> str:
        return "an id with a dot is accepted"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        observed = "An id with a dot is refused."
        yield history.saw(
            REQUIREMENT_UNDOCUMENTED, observed, detail=REQUIREMENT_UNDOCUMENTED.detail(location="path", rules={})
        )
