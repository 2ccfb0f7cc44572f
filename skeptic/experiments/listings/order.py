"""Rows are not in the documented or requested order."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.stated import pages as stated
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import Sample, listings, parameter_of, sample, sent_as, with_role
from skeptic.experiments.listings.sort_spelling import descends, directions, spelling_of, turner_of
from skeptic.kinds.order_differs import ORDER_DIFFERS, Detail
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive

Trial = dict[str, Json]
SORTS_CLAIM = "It orders the rows by the field that it names."
_SORTS = 12
_PAGES = 4
_TURNS = "It sets the direction."


async def sort_trials(probe: Probe, rows: Sample) -> list[Trial]:
    """Each value of the check's parameter that names one field, with its inputs and the way that it should go."""
    docs, operation, sort = probe.docs, rows.view.operation, parameter_of(probe)
    turner, ways = turner_of(docs, operation)
    if sort == turner:
        fields = stated.fields_turned(docs, operation, sort, rows.fields, rows.pool)[:1]
        return [
            {"value": way, "inputs": {sort.name: way}, "field": field, "descending": descends(way)}
            for field in fields
            for way in ways
        ]
    legal = [str(each) for each in docs.choices(operation, sort.name, sort.schema)]
    if not legal and not turner and (spelling := await spelling_of(probe, rows, sort)):
        field = spelling.field
        return [
            {"value": spelling.value(field, way), "inputs": spelling.inputs(field, way), "field": field}
            | {"descending": way, "guessed": True}
            for way in (False, True)
        ]
    guessed = [] if legal else [f for f in rows.fields if directions(docs, operation, rows.pool, f) == set()][:2]
    trials: list[Trial] = []
    # A field that our own rows lack can still be sorted by.
    shown = replace(rows, pool=[row for row in rows.listed.rows if isinstance(row, dict)]).fields
    for value in legal or guessed:
        name, descending = roles.sort_meaning(value, legal)
        fields, inputs = roles.fields_named(name, rows.fields), {sort.name: sent_as(sort, value)}
        fields = fields or stated.fields_of_value(sort, value, rows.fields) or roles.fields_named(name, shown)
        if len(fields) != 1:
            continue
        trial = {"value": value, "field": fields[0], "guessed": not legal}
        if turner and descending is None:
            trials += [
                trial | {"inputs": inputs | {turner.name: way}, "descending": descends(way), "turner": turner.name}
                for way in ways
            ]
        else:
            descending = stated.value_descends(sort, value) if descending is None else descending
            trials.append(trial | {"inputs": inputs, "descending": descending})
    return trials


def orders_meant(history: History, trials: list[Trial]) -> Detail:
    """What each sort value should do, for the guard. `descending` is None where the value leaves that open."""
    turned = [trial for trial in trials if "turner" in trial]
    sorts = {t["value"]: {"field": t["field"], "descending": None if t in turned else t["descending"]} for t in trials}
    if not turned:
        return {"sorts": sorts}
    name = turned[0]["turner"]
    ways = {str(trial["inputs"][name]): trial["descending"] for trial in turned}
    return {"sorts": sorts, "sort": history.check.name, "direction": name, "ways": ways}


def _telling(probe: Probe, trials: list[Trial]) -> list[Trial]:
    """A repeat leaves out the values that were seen to sort rightly."""
    if probe.is_first or {fault.kind for fault in probe.earlier} != {ORDER_DIFFERS.name}:
        return trials
    named = {value for fault in probe.earlier for value in fault.detail.get("sorts", {})}
    return [trial for trial in trials if trial["value"] in named] or trials


def _has_enough(so_far: walks.Walk, field: str, pages: int) -> bool:
    return len(so_far.pages) >= pages and len({repr(dotted.get(row, field)) for row in so_far.rows}) > 1


@dataclass(frozen=True)
class Sorted:
    some_order_is_wrong: bool
    some_order_can_be_told: bool
    sort_values_are_listed: bool  # else we guessed how a field is named in it
    every_value_gives_the_unsorted_order: bool
    only_the_direction_is_wrong: bool
    direction_changes_some_order: bool
    value_may_name_another_field: bool
    ranked: list[Trial]  # those whose rows differ in their field
    wrong: list[tuple[Trial, set[bool]]]  # each with the directions in which its field does go
    orders: dict[str, int]  # how many different ones each value gave


_WRONG = {"some_order_is_wrong": True, "sort_values_are_listed": True}
_HEEDED = _WRONG | {"every_value_gives_the_unsorted_order": False}
_UNTURNED = _HEEDED | {"only_the_direction_is_wrong": True}
_UNSORTED = _HEEDED | {"only_the_direction_is_wrong": False}


class RequestedOrder(Experiment[Sorted]):
    name = "requested_order"
    seeks = "order_differs"
    template = "ordering"
    phase = "read"
    calls = 2
    rivals: ClassVar = {
        "docs": predicts(
            "each sort value puts the rows in the order of the field that it names",
            some_order_is_wrong=False,
            some_order_can_be_told=True,
        ),
        "order_differs": predicts(
            "some value gives an order in which that field goes the wrong way",
            **_UNSORTED,
            value_may_name_another_field=False,
        ).otherwise(**_UNTURNED, direction_changes_some_order=True),
        "parameter_ignored": predicts(
            "every value gives one and the same wrong order", **_WRONG, every_value_gives_the_unsorted_order=True
        ).otherwise(**_UNTURNED, direction_changes_some_order=False),
        "rows_alike": predicts(
            "the rows do not differ in the fields that it names",
            some_order_is_wrong=False,
            some_order_can_be_told=False,
        ),
        "wrong_guess": predicts(
            "the docs do not say how to name a field in it", some_order_is_wrong=True, sort_values_are_listed=False
        ),
        "other_field": predicts(
            "the field only begins with the name of the sort value, which may mean another",
            **_UNSORTED,
            value_may_name_another_field=True,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            sorts = with_role(docs, operation, "sort")
            for each in sorts or with_role(docs, operation, "direction"):
                promise = stated.sorting(docs, operation, each)
                yield self.check(operation, each.name, SORTS_CLAIM, promise)

    async def run(self, probe: Probe) -> None:
        rows = await sample(probe)
        trials = (await sort_trials(probe, rows))[:_SORTS]
        if not trials:
            raise Inconclusive("none of its values names a field of a row")
        telling = _telling(probe, trials)
        probe.note(trials=telling)
        usual = _PAGES if probe.session.gate.remaining_calls is None else 1
        pages, orders = 2 if probe.is_canary else usual, set()
        for place, trial in enumerate(telling):
            # Small pages can all hold one value, such as the default, so the first walks go on until it changes.
            has_enough = functools.partial(_has_enough, field=trial["field"], pages=pages)
            most = 2 * walks.WINDOW if trial in trials[:2] else max(pages, 2)
            listed = await walks.walk(
                probe, rows.view, f"sorted {place}", trial["inputs"], pages=most, until=has_enough
            )
            orders.add(tuple(listed.ids))
        if len(orders) == 1 < len(trials) == len(telling):
            await walks.walk(probe, rows.view, "unsorted", pages=len(listed.exchanges))

    def observe(self, history: History) -> Sorted:
        trials, operation = history.notes["trials"], history.check.operation
        listed = [history.walk(label) for label in history.rounds("sorted")]
        found = [
            directions(history.docs, operation, each.rows, t["field"]) for t, each in zip(trials, listed, strict=True)
        ]
        wrong = [
            (trial, ways)
            for trial, ways in zip(trials, found, strict=True)
            if ways is not None and (not ways if trial["descending"] is None else trial["descending"] not in ways)
        ]
        by_value = defaultdict(set)
        for trial, walked in zip(trials, listed, strict=True):
            by_value[trial["value"]].add(tuple(walked.ids))
        unsorted = history.walk("unsorted").ids if wrong and history.all("unsorted") else None
        return Sorted(
            some_order_is_wrong=bool(wrong),
            some_order_can_be_told=any(ways is not None for ways in found),
            sort_values_are_listed=not any(trial.get("guessed") for trial in trials),
            every_value_gives_the_unsorted_order=all(each.ids == unsorted for each in listed),
            only_the_direction_is_wrong=bool(wrong) and "turner" in wrong[0][0] and all(ways for _, ways in wrong),
            direction_changes_some_order=any(len(each) > 1 for each in by_value.values()),
            value_may_name_another_field=any(
                not ways and roles.is_loosely_named(trial["value"], trial["field"]) for trial, ways in wrong[:1]
            ),
            ranked=[trial for trial, ways in zip(trials, found, strict=True) if ways is not None],
            wrong=wrong,
            orders={value: len(each) for value, each in by_value.items()},
        )

    def extent(self, history: History, seen: Sorted) -> str:
        return f"for {len(seen.ranked)} of its values"

    def faults(self, history: History, seen: Sorted, kind: str) -> Iterator[Fault]:
        trial, ways = seen.wrong[0]
        value, every = ticked(trial["value"]), orders_meant(history, seen.ranked)
        every["role"] = "sort"
        ignored = PARAMETER_IGNORED.detail(**every)
        if seen.every_value_gives_the_unsorted_order:
            yield history.saw(PARAMETER_IGNORED, "Every value gives the same order.", detail=ignored)
        elif kind == "parameter_ignored":
            yield history.saw(
                PARAMETER_IGNORED,
                "Both directions give the same order.",
                parameter=trial["turner"],
                claim=_TURNS,
                detail=ignored,
            )
        elif seen.only_the_direction_is_wrong:
            is_same = seen.orders[trial["value"]] == 1
            observed = (
                f"With {value} both directions give the same order."
                if is_same
                else "The rows come in the opposite direction."
            )
            yield history.saw(ORDER_DIFFERS, observed, parameter=trial["turner"], claim=_TURNS, detail=every)
        else:
            how = "the other way round" if ways else f"not in the order of {ticked(trial['field'])}"
            fields = {each["field"] for each, _ in seen.wrong}
            detail = orders_meant(history, [each for each in seen.ranked if each["field"] in fields])
            yield history.saw(ORDER_DIFFERS, f"With {value} the rows are {how}.", detail=detail)


@dataclass(frozen=True)
class Ordered:
    some_field_goes_the_stated_way: bool
    every_field_can_be_ranked: bool
    rows: int
    found: dict[str, set[bool] | None]


class StatedOrder(Experiment[Ordered]):
    name = "stated_order"
    seeks = "order_differs"
    template = "ordering"
    phase = "read"
    calls = 3
    rivals: ClassVar = {
        "docs": predicts("the rows come in the stated order", some_field_goes_the_stated_way=True),
        "order_differs": predicts(
            "no field that the docs may mean goes in the stated direction",
            some_field_goes_the_stated_way=False,
            every_field_can_be_ranked=True,
        ),
        "other_field": predicts(
            "the docs do not say by which field, or the rows do not differ in it",
            some_field_goes_the_stated_way=False,
            every_field_can_be_ranked=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            if promise := docs.promise(operation, None, "order"):
                yield self.check(operation, None, f"Rows come in {promise.value}ending order.", promise)

    async def run(self, probe: Probe) -> None:
        rows = await sample(probe)
        probe.note(fields=stated.fields_ordered(probe.docs, probe.check.operation, rows.fields, rows.pool))
        await walks.walk(probe, rows.view, "plain", pages=_PAGES)

    def observe(self, history: History) -> Ordered:
        rows, descending, fields = history.walk("plain").rows, history.check.value == "desc", history.notes["fields"]
        found = {field: directions(history.docs, history.check.operation, rows, field) for field in fields}
        is_so = any(ways and descending in ways for ways in found.values())
        return Ordered(is_so, bool(found) and None not in found.values(), len(rows), found)

    def extent(self, history: History, seen: Ordered) -> str:
        return f"over {seen.rows} rows"

    def faults(self, history: History, seen: Ordered, kind: str) -> Iterator[Fault]:
        field = next(filter(stated.names_creation, seen.found), next(iter(seen.found)))
        observed = "The rows come the other way round." if seen.found[field] else "The rows are not in that order."
        sorts = {"": {"field": field, "descending": history.check.value == "desc"}}
        yield history.saw(ORDER_DIFFERS, observed, detail=ORDER_DIFFERS.detail(sorts=sorts))
