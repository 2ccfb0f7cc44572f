"""An optional input of a read is taken without the one that it needs, or does nothing to the row that is read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, roles
from skeptic.contract.model.forms import Field
from skeptic.contract.operations import Parameter
from skeptic.contract.stated import filters
from skeptic.contract.stated import options as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.calls.queries import ask, reads
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.listings.sample import parameter_of, sent_as
from skeptic.kinds.constraint_unenforced import CONSTRAINT_UNENFORCED
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.ledger.exchange import Exchange
from skeptic.rig.arguments import leads_elsewhere
from skeptic.rig.session import Inconclusive


def _row(docs: Docs, reply: Exchange) -> Json:
    resource = docs.resource_of(reply.call.operation)
    return identity.row_in(reply.body, resource) if resource else reply.body


def _held(row: Json, place: str, field: str) -> list[str]:
    """The texts that the entries of a list have in one field."""
    entries = dotted.get(row, place)
    values = [dotted.get(each, field) for each in entries] if isinstance(entries, list) else []
    return [each for each in values if isinstance(each, str) and each]


def _value_for(probe: Probe, parameter: Parameter, plain: Exchange) -> Json:
    """One that the row has, else one that the docs allow."""
    docs, operation = probe.docs, probe.check.operation
    filtered = stated.entries_filtered(docs, operation, parameter)
    if held := _held(_row(docs, plain), *filtered) if filtered else []:
        probe.session.borrowed.add(held[0])
        return held[0]
    if leads_elsewhere(parameter) or parameter.schema.type == "boolean":
        raise Inconclusive(f"no value of {ticked(parameter.name)} is known to be safe to send")
    return probe.values.options(Field(parameter.name, parameter.schema, True), 0, "skeptic")[0]


@dataclass(frozen=True)
class Alone:
    it_is_refused_alone: bool
    pair_is_served: bool | None = None
    reply_is_as_without_it: bool | None = None


class NeedsAnother(Experiment[Alone]):
    name = "needs_another"
    seeks = "constraint_unenforced"
    template = "boundary"
    phase = "read"
    calls = 3
    rivals: ClassVar = {
        "docs": predicts(
            "it is refused alone, and served beside the other", it_is_refused_alone=True, pair_is_served=True
        ),
        "constraint_unenforced": predicts(
            "alone it gets a success, and the reply of a call without it",
            it_is_refused_alone=False,
            reply_is_as_without_it=True,
        ),
        "works_alone": predicts(
            "alone it gets another reply, so it may be heeded", it_is_refused_alone=False, reply_is_as_without_it=False
        ),
        "wrong_value": predicts("it is refused beside the other too", it_is_refused_alone=True, pair_is_served=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reads(docs):
            for each in docs.inputs(operation):
                if not each.required and (promise := stated.needs_another(docs, operation, each)):
                    yield self.check(operation, each.name, f"It needs {ticked(promise.value)}.", promise)

    async def run(self, probe: Probe) -> None:
        plain, other = await ask(probe, "without", {}), probe.docs.input(probe.check.operation, probe.check.value)
        sent = {probe.check.name: _value_for(probe, parameter_of(probe), plain)}
        if (await ask(probe, "alone", sent | {probe.check.value: ABSENT})).rejected and other:
            await ask(probe, "pair", sent | {other.name: _value_for(probe, other, plain)})

    def observe(self, history: History) -> Alone:
        plain = history.ok("without")
        if history["alone"].rejected:
            return Alone(True, pair_is_served=history["pair"].ok)
        # Links around the rows repeat the query.
        listing = history.docs.model.listings.get(history.check.operation)
        without, alone = (listing.rows_of(each.body) if listing else each.body for each in (plain, history.ok("alone")))
        return Alone(False, reply_is_as_without_it=without == alone)

    def extent(self, history: History, seen: Alone) -> str:
        return f"alone it is refused with {history['alone'].status}"

    def faults(self, history: History, seen: Alone, kind: str) -> Iterator[Fault]:
        location = "query" if history.check.name in history["alone"].call.query else "body"
        observed = f"Without {ticked(history.check.value)} it gets a success, and changes nothing."
        yield history.saw(
            CONSTRAINT_UNENFORCED, observed, detail=CONSTRAINT_UNENFORCED.detail(location=location, rules={})
        )


@dataclass(frozen=True)
class Shaped:
    row_has_something_to_drop: bool
    all_of_it_stays: bool


class RowOption(Experiment[Shaped]):
    """A flag, a filter on an inner list, or a choice of fields, on a read that is no listing."""

    name = "row_option"
    seeks = "parameter_ignored"
    template = "flag_discovery"
    phase = "read"
    calls = 2
    rivals: ClassVar = {
        "docs": predicts("it leaves a part of the row out", row_has_something_to_drop=True, all_of_it_stays=False),
        "parameter_ignored": predicts(
            "the part that it should leave out comes back whole", row_has_something_to_drop=True, all_of_it_stays=True
        ),
        "nothing_to_drop": predicts("the row has nothing for it to leave out", row_has_something_to_drop=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in (each for each in reads(docs) if each not in docs.model.listings):
            for each in (each for each in docs.inputs(operation) if not (each.required or each.deprecated)):
                promise = declared(operation, each.name, "effective", each.pointer)
                if stated.needs_another(docs, operation, each):
                    continue
                if place := stated.member_switched(docs, operation, each):
                    claim = f"It decides whether {ticked(place)} is returned."
                    yield self.check(operation, each.name, claim, promise, "flag", place=place)
                elif found := stated.entries_filtered(docs, operation, each):
                    claim = f"It narrows {ticked(found[0])}."
                    yield self.check(operation, each.name, claim, promise, "filter", place=found[0], field=found[1])
                elif roles.role_of(each, None) == "fields" and filters.leaves_fields_out(docs, operation, each.name):
                    yield self.check(operation, each.name, "It picks the fields that are returned.", promise, "fields")

    async def run(self, probe: Probe) -> None:
        check, parameter = probe.check, parameter_of(probe)
        plain = await ask(probe, "one", {check.name: True} if check.variant == "flag" else {})
        row = _row(probe.docs, plain)
        if check.variant == "flag":
            await ask(probe, "other", {check.name: False})
            return
        if check.variant == "filter":
            # The longest is no part of another, however the server matches.
            values = sorted(_held(row, check.setup["place"], check.setup["field"]), key=len)
            probe.session.borrowed.update(values[-1:])
        else:
            legal = probe.docs.choices(check.operation, check.name, parameter.schema)
            row = row if isinstance(row, dict) and plain.ok else {}
            values = [
                name for name, value in row.items() if not compare.is_empty(value) and (name in legal or not legal)
            ]
        if values:
            probe.note(value=values[-1])
            await ask(probe, "other", {check.name: sent_as(parameter, values[-1])})

    def observe(self, history: History) -> Shaped:
        check, one = history.check, _row(history.docs, history.ok("one"))
        if not history.all("other"):
            return Shaped(False, True)
        other = _row(history.docs, history.ok("other"))
        if check.variant == "fields":
            return Shaped(len(one) > 3, isinstance(other, dict) and set(one) <= set(other))
        if check.variant == "flag":
            # A flag may choose between ids and whole objects, and then what stays is not the same.
            first, second = (dotted.get(row, check.setup["place"]) for row in (one, other))
            return Shaped(not (compare.is_empty(first) and compare.is_empty(second)), first == second)
        before, after = (_held(row, check.setup["place"], check.setup["field"]) for row in (one, other))
        strays = {each for each in before if each.casefold() not in history.notes["value"].casefold()}
        return Shaped(bool(strays), strays <= set(after))

    def extent(self, history: History, seen: Shaped) -> str:
        return "for one row"

    def faults(self, history: History, seen: Shaped, kind: str) -> Iterator[Fault]:
        place = ticked(history.check.setup.get("place", ""))
        observed = {
            "flag": f"{place} comes back the same for true and false.",
            "filter": f"Entries of {place} that have another value come back too.",
            "fields": "Every field comes back.",
        }[history.check.variant]
        detail = PARAMETER_IGNORED.detail(advice="Expect the whole row, and pick what you need yourself.")
        yield history.saw(PARAMETER_IGNORED, observed, detail=detail)
