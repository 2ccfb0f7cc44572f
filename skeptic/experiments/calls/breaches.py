"""Input that the docs say is rejected is accepted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from skeptic.contract import patterns
from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Promise
from skeptic.contract.stated import calls as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.bundles import Bundles
from skeptic.experiments.calls.queries import ask, ask_around, is_served_without, reads
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.writes.round_trip import text_of, writable, writes
from skeptic.kinds.constraint_unenforced import CONSTRAINT_UNENFORCED
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.claiming import Made
from skeptic.rig.session import Inconclusive
from skeptic.rig.values import Values

_HUGE = 2**53
_LONGEST = 70_000
_MOST_ITEMS = 200
_WORDS = {
    "maximum": ("Its maximum is {}.", "A larger number"),
    "minimum": ("Its minimum is {}.", "A smaller number"),
    "max_length": ("Its length is at most {}.", "A longer value"),
    "min_length": ("Its length is at least {}.", "A shorter value"),
    "enum": ("It takes only the listed values.", "A value that is not listed"),
    "pattern": ("It must match its pattern.", "A value that does not match"),
    "required": ("It is required.", "A call without it"),
    "type": ("It is a whole number.", "A fraction"),
    "format": ("Its format is {}.", "A value of another format"),
}
_REFUSED = refusals.rivals(control_succeeds=True)
_RIVALS = _REFUSED | {
    "docs": _REFUSED["docs"].otherwise(input_is_accepted=True, list_may_be_borrowed=False, clamping_is_promised=True),
    "constraint_unenforced": predicts(
        "it is accepted",
        input_is_accepted=True,
        list_may_be_borrowed=False,
        clamping_is_promised=False,
        values_are_only_described=False,
    ),
    "other_cause": refusals.OTHER_CAUSE,
    "no_refusal_promised": predicts(
        "it was accepted, and the docs describe its values without saying that others are refused",
        input_is_accepted=True,
        list_may_be_borrowed=False,
        clamping_is_promised=False,
        values_are_only_described=True,
    ),
}


@dataclass(frozen=True)
class Seen(refusals.Answer):
    control_succeeds: bool | None
    clamping_is_promised: bool
    values_are_only_described: bool
    list_may_be_borrowed: bool


def _rules(docs: Docs, operation: str, field: Field, types: tuple[str, ...]) -> Iterator[Promise]:
    """The stated rules of a field that a value can break."""
    schema = field.schema
    for type in types:
        promise = docs.promise(operation, field.path, type)
        if type == "type" and schema.type == "integer" and not (field.reference or schema.enum or field.invented):
            yield declared(operation, field.path, type, schema.pointer, "integer")
        elif type == "format" and schema.format in ("email", "date", "date-time"):
            yield declared(operation, field.path, type, schema.pointer, schema.format)
        elif promise and _is_breakable(field, promise):
            yield promise


def _takes_only_numbers(field: Field) -> bool:
    """By a wide custom, a number of 64 bits may be sent as a string."""
    schema = field.schema
    is_plain = not (field.reference or field.invented or schema.enum or schema.format in ("int64", "uint64"))
    return schema.type in ("integer", "number") and is_plain


def _is_breakable(field: Field, promise: Promise) -> bool:
    schema, value = field.schema, promise.value
    if promise.type in ("maximum", "minimum"):
        return schema.type in ("integer", "number") and abs(value) < _HUGE and not field.reference
    if promise.type == "max_length":
        return (
            value <= (_LONGEST if field.is_text else _MOST_ITEMS if schema.type == "array" else -1)
            and not field.reference
        )
    if promise.type == "min_length":
        return value > 0 and (field.is_text or schema.type == "array")
    if promise.type == "required":
        return field.required and schema.default is ABSENT
    return (schema.items or schema).type == "string"


def _breach(values: Values, field: Field, check: Check, mark: str) -> Json:
    rule, limit, is_list = check.promise, check.value, field.schema.type == "array"
    if rule in ("maximum", "minimum"):
        return limit + (1 if rule == "maximum" else -1)
    if rule in ("max_length", "min_length"):
        length = limit + (1 if rule == "max_length" else -1)
        sized = values.items(field, length, 0, mark) if is_list else text_of(mark, length)
        if len(sized) != length:
            raise Inconclusive(f"no value of length {length} could be made")
        return sized
    if check.variant == "as text":
        return str(values.options(field, 0, mark)[0])
    if rule == "type":
        plain = values.options(field, 0, mark)[0]
        return plain + (-0.3 if plain == values.limit(field, "maximum") else 0.7)
    if rule == "pattern":
        like = values.options(field, 0, mark)[0]
        shortest, longest = values.limit(field, "min_length") or 0, values.limit(field, "max_length")
        breach = patterns.counterexample(limit, like, shortest, longest) if isinstance(like, str) else None
        if breach is None:
            raise Inconclusive("no value that breaks its pattern could be made")
        return breach
    return ABSENT if rule == "required" else [mark] if is_list else mark


def _breach_of(probe: Probe, check: Check, mark: str) -> Json:
    return _breach(probe.values, probe.docs.form(check.operation)[check.name], check, mark)


def _may_share(check: Check) -> bool:
    """A field that is left out can bring complaints of others, and an inner one can be taken for its namesake."""
    return check.parameter is not None and check.promise != "required" and "." not in check.name


def _is_adjusted(history: History, answer: Exchange) -> bool:
    """Whether the reply shows another value than the one sent, which keeps a promise such as "up to 200"."""
    name, resource = history.check.name, history.resource
    shown = dotted.get(identity.row_in(answer.body, resource), identity.row_field(name, resource))
    return shown is not ABSENT and not compare.same(dotted.get(answer.call.body, name), shown)


def _is_borrowed_rule(docs: Docs, check: Check) -> bool:
    """Whether a partial update has the `required` list of a write of whole rows, by reference or as a copy."""

    def required(key: str) -> set[str]:
        return {each.parameter or "" for each in docs.promises.of(key) if each.type == "required" and not each.quote}

    operation, resource = docs.operations[check.operation], docs.resource_of(check.operation)
    is_partial = operation.method == "PATCH" or docs.promise(operation.key, None, "partial_update")
    if not is_partial or check.quote or resource is None or operation.key not in resource.updates:
        return False
    # The others may be out of this run's scope, and still say whose list it is.
    whole = [
        key
        for key, each in docs.contract.operations.items()
        if key != operation.key and each.method in ("POST", "PUT") and each.body
        if key == resource.create or each.path in (operation.path, *_collections(operation.path))
    ]
    rules = [promise for key in whole if (promise := docs.promise(key, check.parameter, "required"))]
    return any(each.source == check.source or required(each.operation) == required(operation.key) for each in rules)


def _collections(path: str) -> tuple[str, str]:
    collection = path.rstrip("/").rpartition("/")[0]
    return collection, collection + "/"


def is_odd_refusal(probe: Probe, answer: Exchange) -> bool:
    """Whether the way in which it was refused would be a finding, which needs a control."""
    history = History(probe.docs, probe.check, probe.seen, probe.notes)
    return not answer.noise and refusals.observe(history, answer).is_odd


class _Breach(Experiment[Seen]):
    template = "boundary"
    calls = 1
    location: ClassVar[str]

    def of_rule(self, docs: Docs, promise: Promise, operation: str, name: str) -> Check:
        claim = _WORDS[promise.type][0].format(promise.value)
        check = self.check(operation, name, claim, promise, promise.type)
        is_loose = stated.only_describes(docs, replace(promise, operation=operation, parameter=name))
        return replace(check, setup={"is_loose": True}) if is_loose else check

    def observe(self, history: History) -> Seen:
        check, answer, is_query = history.check, history["breach"], self.location == "query"
        seen, is_served = refusals.observe(history, answer), None
        if seen.is_odd and history.all("control"):
            is_served = is_served_without(history, answer) if is_query else history["control"].ok
        is_loose = check.setup.get("is_loose", False)
        return Seen(
            **vars(seen),
            control_succeeds=is_served,
            clamping_is_promised=history.docs.promise(check.operation, check.parameter, "clamped") is not None,
            values_are_only_described=is_loose and (is_query or _is_adjusted(history, answer)),
            list_may_be_borrowed=check.promise == "required" and _is_borrowed_rule(history.docs, check),
        )

    def extent(self, history: History, seen: Seen) -> str:
        if seen.input_is_accepted:
            return "it is accepted, as the docs describe"
        return refusals.extent(history["breach"])

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        check = history.check
        if kind != CONSTRAINT_UNENFORCED.name:
            yield refusals.fault(history, history["breach"], kind)
            return
        field = history.docs.form(check.operation).get(check.name) if self.location == "body" else None
        unit = "Items" if field and field.schema.type == "array" else "Length"
        keyword = {"max_length": f"max{unit}", "min_length": f"min{unit}"}.get(check.promise, check.promise)
        breach = "A number sent as a string" if check.variant == "as text" else _WORDS[check.promise][1]
        observed = f"{breach if check.parameter else 'A call with no body'} is accepted."
        yield history.saw(
            CONSTRAINT_UNENFORCED,
            observed,
            detail=CONSTRAINT_UNENFORCED.detail(location=self.location, rules={keyword: check.value}),
        )

    def reason(self, history: History, seen: Seen, rival: str) -> str:
        if rival == "other_refusal":
            return refusals.other_refusal(history["breach"])
        return super().reason(history, seen, rival)


class BrokenField(_Breach):
    name = "broken_field"
    seeks = "constraint_unenforced"
    phase = "write"
    calls = 2
    location = "body"
    rivals: ClassVar = _RIVALS | {
        "borrowed_rule": predicts(
            "it was accepted, and its `required` list may be meant only for writes of whole rows",
            input_is_accepted=True,
            list_may_be_borrowed=True,
        )
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            yield from self._of_fields(docs, resource, operation)
            body = docs.operations[operation].body
            # Such a row carries no mark, so it is made only inside a row of ours.
            if (
                operation == resource.create
                and resource.parents
                and body
                and body.required
                and not body.schema.required
            ):
                promise = declared(operation, None, "required", body.pointer)
                yield self.check(operation, None, "A body is required.", promise, "required")

    def _of_fields(self, docs: Docs, resource: Resource, operation: str) -> Iterator[Check]:
        for field in writable(docs, resource, operation):
            for promise in _rules(docs, operation, field, tuple(_WORDS)):
                yield self.of_rule(docs, promise, operation, field.path)
            if _takes_only_numbers(field) and not docs.is_python:  # a type hint turns the text into a number
                promise = declared(operation, field.path, "type", field.schema.pointer, field.schema.type)
                yield self.check(operation, field.path, f"Its type is {promise.value}.", promise, "as text")

    async def run(self, probe: Probe) -> None:
        check = probe.check
        shared = await probe.session.once(self.name, Bundles.start)
        if not (probe.is_first and _may_share(check)) or probe.earlier or shared.is_futile:
            await self._alone(probe)
            return
        bundles = shared[check.operation]
        async with bundles.lock:
            if check.id not in bundles.sent and bundles.known and not shared.is_futile:
                checks = filter(_may_share, self._of_fields(probe.docs, probe.resource, check.operation))
                await shared.send(probe, [check, *checks], partial(_breach_of, probe))
            bundles.sent.add(check.id)
            if (refusal := bundles.cleared.get(check.id)) and refusal.seq > probe.since:
                probe.cite("breach", refusal)
                return
            await self._alone(probe)
            answer = History(probe.docs, check, probe.seen, probe.notes)["breach"]
            if not (bundles.known or is_odd_refusal(probe, answer)):
                bundles.learn(check, answer)

    async def _alone(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        await rows.plain(resource)
        mark = rows.custody.new_mark()
        if check.parameter is None:
            scope = await rows.home(resource, "bench")
            call = await rows.create_call(probe, resource, scope, ABSENT, mark)
            await self._settle(probe, await rows.send_create(probe, resource, scope, call, mark, "breach"))
            return
        values = {check.name: _breach_of(probe, check, mark)}
        if check.operation == resource.create:
            await self._settle(probe, await rows.create(probe, resource, values=values, label="breach"))
            return
        async with rows.borrowed(resource) as row:
            answer = await rows.update(probe, check.operation, row, values, "breach")
            if is_odd_refusal(probe, answer):
                text = bodies.editable(probe.docs, check.operation, rows.recipes[resource.name])[:1]
                ordinary = {each.path: await rows.fresh(check.operation, each) for each in text}
                await rows.update(probe, check.operation, row, ordinary, "control")
            if answer.ok:
                await rows.discard(row)

    @staticmethod
    async def _settle(probe: Probe, made: Made) -> None:
        await probe.rows.discard(made.row)
        if is_odd_refusal(probe, made.exchange):
            await probe.rows.discard((await probe.rows.create(probe, probe.resource, label="control")).row)


class BrokenInput(_Breach):
    name = "broken_input"
    seeks = "constraint_unenforced"
    phase = "read"
    location = "query"
    rivals = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reads(docs):
            for each in docs.inputs(operation):
                field = Field(each.name, each.schema, each.required)
                for promise in _rules(docs, operation, field, ("maximum", "minimum", "enum", "pattern", "required")):
                    yield self.of_rule(docs, promise, operation, each.name)

    async def run(self, probe: Probe) -> None:
        parameter = probe.docs.input(probe.check.operation, probe.check.name)
        if parameter is None:
            raise Inconclusive("the description no longer has this parameter")
        field = Field(parameter.name, parameter.schema, parameter.required)
        breach = {parameter.name: _breach(probe.values, field, probe.check, "skeptic")}
        if is_odd_refusal(probe, await ask(probe, "breach", breach)):
            await ask_around(probe, breach, {})
