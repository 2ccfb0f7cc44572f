"""Input that the docs say is rejected is accepted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract import patterns
from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.operations import Promise
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.queries import ask, ask_around, reads, refused_for_it
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.writes.long_values import text_of
from skeptic.experiments.writes.round_trip import writable, writes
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
_STRICT = re.compile(
    r"(?i)\b(must|cannot|may not|reject\w*|refus\w*|invalid|not allowed|an error|4\d\d|bounces?|turned (away|down))\b"
)
_TAKEN = re.compile(r"(?i)already|duplicate|in use|taken|unique")
_RIVALS = {"docs": "it is refused as invalid", "constraint_unenforced": "it is accepted", **refusals.RIVALS}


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


def _is_odd_refusal(probe: Probe, answer: Exchange) -> bool:
    """Whether the way in which it was refused would be a finding, which needs a control."""
    history = History(probe.docs, probe.check, probe.seen, probe.notes)
    try:
        is_refused = not answer.ok or refusals.is_disguised(history, answer)
        return is_refused and not answer.noise and bool(refusals.refusal(history, answer).faults)
    except Inconclusive:
        return False


def _judge(history: History, answer: Exchange, location: str) -> Verdict:
    check = history.check
    if not answer.ok or refusals.is_disguised(history, answer):
        verdict = refusals.refusal(history, answer)
        if verdict.faults and location == "query":
            refused_for_it(history, answer)
        elif verdict.faults:
            history.ok("control")
        return verdict
    if check.promise == "required" and _is_borrowed_rule(history.docs, check):
        raise Inconclusive("it was accepted, and its `required` list may be meant only for writes of whole rows")
    lenient = ("clamped", "truncated", "ignored", *(["rounded"] if check.promise == "type" else []))
    is_optional = check.promise == "required" and re.search(r"(?i)default|optional|generated|omitted", history.about)
    is_general = re.search(
        r"(?i)(invalid|out[- ]of[- ]range)[^.]*(ignored|clamped|fall back)", history.text + history.general
    )
    if mentions(history.about, *lenient) or history.docs.promise(check.operation, check.parameter, "clamped"):
        return holds("it is accepted, as the docs describe")
    if is_optional or is_general:
        return holds("it is accepted, as the docs describe")
    is_loose = check.quote and not _STRICT.search(f"{check.quote} {history.about}")
    if is_loose and (location == "query" or _is_adjusted(history, answer)):
        raise Inconclusive("it was accepted, and the docs describe its values without saying that others are refused")
    is_list = (
        location == "body" and check.parameter and history.docs.form(check.operation)[check.name].schema.type == "array"
    )
    keyword = {"max_length": "max", "min_length": "min"}.get(check.promise)
    rules = {keyword + ("Items" if is_list else "Length") if keyword else check.promise: check.value}
    observed = f"{_WORDS[check.promise][1] if check.parameter else 'A call with no body'} is accepted."
    return history.differs("constraint_unenforced", observed, detail={"location": location, "rules": rules})


class BrokenField(Experiment[object]):
    name = "broken_field"
    seeks = "constraint_unenforced"
    template = "boundary"
    phase = "write"
    calls = 1
    rivals = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for field in writable(docs, resource, operation):
                for promise in _rules(docs, operation, field, tuple(_WORDS)):
                    claim = _WORDS[promise.type][0].format(promise.value)
                    yield self.check(operation, field.path, claim, promise, promise.type)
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

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        await rows.plain(resource)
        mark = rows.custody.new_mark()
        if check.parameter is None:
            scope = await rows.home(resource, "bench")
            call = await rows.create_call(probe, resource, scope, ABSENT, mark)
            await self._settle(probe, await rows.send_create(probe, resource, scope, call, mark, "breach"))
            return
        values = {check.name: _breach(probe.values, probe.docs.form(check.operation)[check.name], check, mark)}
        if check.operation == resource.create:
            await self._settle(probe, await rows.create(probe, resource, values=values, label="breach"))
            return
        async with rows.borrowed(resource) as row:
            answer = await rows.update(probe, check.operation, row, values, "breach")
            if _is_odd_refusal(probe, answer):
                text = bodies.editable(probe.docs, check.operation, rows.recipes[resource.name])[:1]
                ordinary = {each.path: await rows.fresh(check.operation, each) for each in text}
                await rows.update(probe, check.operation, row, ordinary, "control")
            if answer.ok:
                await rows.discard(row)

    @staticmethod
    async def _settle(probe: Probe, made: Made) -> None:
        await probe.rows.discard(made.row)
        if _is_odd_refusal(probe, made.exchange):
            await probe.rows.discard((await probe.rows.create(probe, probe.resource, label="control")).row)

    def judge(self, history: History) -> Verdict:
        return _judge(history, history["breach"], "body")


class BrokenInput(Experiment[object]):
    name = "broken_input"
    seeks = "constraint_unenforced"
    template = "boundary"
    phase = "read"
    calls = 1
    rivals = _RIVALS

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reads(docs):
            for each in docs.inputs(operation):
                field = Field(each.name, each.schema, each.required)
                for promise in _rules(docs, operation, field, ("maximum", "minimum", "enum", "pattern", "required")):
                    claim = _WORDS[promise.type][0].format(promise.value)
                    yield self.check(operation, each.name, claim, promise, promise.type)

    async def run(self, probe: Probe) -> None:
        parameter = probe.docs.input(probe.check.operation, probe.check.name)
        if parameter is None:
            raise Inconclusive("the description no longer has this parameter")
        field = Field(parameter.name, parameter.schema, parameter.required)
        breach = {parameter.name: _breach(probe.values, field, probe.check, "skeptic")}
        if _is_odd_refusal(probe, await ask(probe, "breach", breach)):
            await ask_around(probe, breach, {})

    def judge(self, history: History) -> Verdict:
        return _judge(history, history["breach"], "query")


class Duplicate(Experiment[object]):
    name = "duplicate"
    seeks = "constraint_unenforced"
    template = "idempotency"
    phase = "write"
    rivals: ClassVar = _RIVALS | {"docs": "the second row is refused"}

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            conflict = docs.operations[operation].responses.get("409")
            for field in writable(docs, resource, operation) if operation == resource.create else ():
                promise = docs.promise(operation, field.path, "unique")
                if conflict and _TAKEN.search(conflict.description):
                    is_named = naming.named_in(field.name, conflict.description) and field.is_text
                    implied = declared(operation, field.path, "unique", field.schema.pointer)
                    promise = promise or (
                        implied if is_named and "idempoten" not in conflict.description.lower() else None
                    )
                if promise and field.schema.type == "string":
                    yield self.check(operation, field.path, "No two rows may share it.", promise)

    async def run(self, probe: Probe) -> None:
        field = probe.docs.form(probe.check.operation)[probe.check.name]
        await probe.rows.plain(probe.resource)
        values = {field.path: await probe.rows.fresh(probe.check.operation, field)}
        made = [
            await probe.rows.create(probe, probe.resource, values=values, label=n, attempts=1)
            for n in ("first", "second")
        ]
        probe.note(keys=[each.row.key for each in made if each.row])

    def judge(self, history: History) -> Verdict:
        history.ok("first")
        second, keys = history["second"], history.notes["keys"]
        if second.ok and len(keys) == 2 and keys[0] != keys[1]:
            if mentions(history.about, "changed") or re.search(r"(?i)suffix|should|recommend", history.about):
                raise Inconclusive("a second row was made, and the docs allow that")
            detail = {"location": "body", "rules": {}}
            return history.differs(
                "constraint_unenforced", "A second row with the same value is accepted.", detail=detail
            )
        if second.status in (400, 422, 500) and self._promises_409(history, second.status):
            fault = history.fault("status_differs", f"A duplicate gets {second.status}.", second.status)
            statuses = {"situation": "duplicate", "documented": 409, "actual": second.status}
            return Verdict(fault.observed, (replace(fault, claim="A duplicate gets 409.", detail=statuses),))
        return holds("no second row is made")

    @staticmethod
    def _promises_409(history: History, instead: int) -> bool:
        operation = history.docs.operations[history.check.operation]
        conflict, other = operation.responses.get("409"), operation.response(instead)
        if conflict is None or other is None:
            return conflict is not None
        is_named = naming.named_in(dotted.last(history.check.name), conflict.description) or "409" in history.about
        is_told = _TAKEN.search(other.description) or str(instead) in history.about
        return bool(is_named and _TAKEN.search(conflict.description) and not is_told)
