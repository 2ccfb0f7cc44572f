"""A filter that takes a tree, a JSON object or an expression changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import paging
from skeptic.contract.stated import conditions, queries
from skeptic.contract.stated.conditions import Wording
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.listings.links import sense_of
from skeptic.experiments.listings.sample import (
    Sample,
    listings,
    needs_no_escape,
    parameter_of,
    sample,
    unchanged,
    with_role,
)
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive

_FIELDS = 3


def _choices(rows: Sample, wording: Wording, told: list[str]) -> Iterator[tuple[str, list[Json]]]:
    """Fields in which the rows of the first page differ, each with two of its values."""
    first = rows.listed.pages[0]
    for field in sorted(rows.fields, key=lambda each: (each not in told, each == rows.listed.listing.id)):
        held = [dotted.get(row, field) for row in (*(each for each in rows.pool if each in first), *first)]
        texts = [each for each in held if needs_no_escape(each)]
        numbers = [each for each in held if type(each) is int and not wording.text_only]
        values = sorted(dict.fromkeys(texts or numbers), key=lambda each: " " in str(each))[:2]
        if len(values) == 2 and "." not in field and field in (wording.fields or [field]):
            yield field, values


@dataclass(frozen=True)
class Conditioned:
    some_condition_narrows: bool
    every_value_lists_all: bool
    wording_is_stated: bool


_IDLE = {"some_condition_narrows": False, "every_value_lists_all": True}


class Structured(Experiment[Conditioned]):
    name = "structured_filter"
    seeks = "parameter_ignored"
    template = "flag_discovery"
    phase = "read"
    rivals: ClassVar = {
        "docs": predicts("a condition on a field splits the rows by that field", some_condition_narrows=True),
        "parameter_ignored": predicts(
            "written as the docs show, two values of each field all list every row", **_IDLE, wording_is_stated=True
        ),
        "wrong_guess": predicts(
            "no way was found to write a condition in it", **_IDLE, wording_is_stated=False
        ).otherwise(some_condition_narrows=False, every_value_lists_all=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "object", "expression"):
                is_tree = conditions.has_clauses(each.schema)
                # Members that are inputs of their own have their own checks.
                if is_tree or not any(other.name.startswith(f"{each.name}.") for other in docs.inputs(operation)):
                    promise = declared(operation, each.name, "effective", each.pointer)
                    for place in [w.place for w in conditions.wordings(each, [])][:4] if is_tree else [""]:
                        yield self.check(operation, each.name, "It narrows the listing.", promise, place)

    async def run(self, probe: Probe) -> None:
        parameter = parameter_of(probe)
        is_open = paging.names_conditions(parameter.name) and not parameter.schema.properties
        if not (is_open or conditions.has_clauses(parameter.schema)):
            raise Inconclusive("it takes a structure that is not known to speak of these rows, so no value was sent")
        rows = await sample(probe)
        recorded = probe.session.traffic.values(rows.view.operation, parameter.name)
        wordings = conditions.wordings(parameter, rows.fields, recorded)
        wordings = [each for each in wordings if each.place == probe.check.variant]
        told = queries.fields_mentioned(probe.docs, rows.view.operation, parameter, rows.fields)
        probe.private = True
        trials: list[dict[str, Json]] = []
        probe.note(trials=trials, stated=all(each.is_stated for each in wordings))
        before = (await walks.page(probe, rows.view, "before")).read()
        for wording in wordings:
            for field, values in list(_choices(rows, wording, told))[: _FIELDS if wording.is_stated else 1]:
                for value in values:
                    inputs = {parameter.name: wording.write(field, value)}
                    listed = await walks.page(probe, rows.view, f"condition {len(trials)}", inputs)
                    trials.append({"field": field, "value": value})
                    if sense_of(before, listed, field, value):
                        return
                    if listed.ids != before.ids:
                        break
        if not trials:
            raise Inconclusive("no two rows differ in a field that it could name", "nothing_to_drop")
        await walks.page(probe, rows.view, "after")

    def observe(self, history: History) -> Conditioned:
        before, trials, is_stated = history.walk("before"), history.notes["trials"], history.notes["stated"]
        served = [
            (trial, history.walk(f"condition {place}"))
            for place, trial in enumerate(trials)
            if history[f"condition {place}"].ok
        ]
        if any(sense_of(before, listed, trial["field"], trial["value"]) for trial, listed in served):
            return Conditioned(True, False, is_stated)
        plain = unchanged(before, history.walk("after"))
        is_idle = len(served) == len(trials) > 1 and all(listed.ids == plain.ids for _, listed in served)
        return Conditioned(False, is_idle, is_stated)

    def extent(self, history: History, seen: Conditioned) -> str:
        return "a field that equals a value"

    def faults(self, history: History, seen: Conditioned, kind: str) -> Iterator[Fault]:
        where = f" under {ticked(history.check.variant)}" if history.check.variant else ""
        observed = f"Every condition{where} lists the same rows as none."
        yield history.saw(PARAMETER_IGNORED, observed, detail=PARAMETER_IGNORED.detail(role="filter"))
