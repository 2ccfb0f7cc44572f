"""A documented filter changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import ClassVar, TypeVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.stated import filters as stated
from skeptic.contract.stated import queries
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import Value, predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.listings.links import is_safe_switch, link_of, sense_of
from skeptic.experiments.listings.sample import (
    ignores_case,
    listings,
    other_fields,
    parameter_of,
    promised,
    resembles,
    sample,
    sent_as,
    splits,
    steady,
    values_for,
    with_role,
)
from skeptic.kinds.match_differs import MATCH_DIFFERS
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.rig.walks import Walk

_NONSENSE = ("zqxjkvwpzq", "wvkqzjxqpv")
Seen = TypeVar("Seen")


class Effect(Experiment[Seen]):
    """One check for each parameter of a listing that has one of these roles."""

    template = "flag_discovery"
    phase = "read"
    roles: ClassVar[tuple[roles.Role, ...]]
    claim: ClassVar[str]

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, *self.roles):
                yield self.check(
                    operation, each.name, self.claim, declared(operation, each.name, "effective", each.pointer)
                )


_KEEPS_ALL: dict[str, Value] = {
    "other_rows_are_listed": True,
    "one_flag_value_fits_all": False,
    "every_row_stays": True,
}
_DROPS_SOME: dict[str, Value] = _KEEPS_ALL | {"every_row_stays": False}


@dataclass(frozen=True)
class Filtered:
    other_rows_are_listed: bool
    rows_are_dropped: bool | None = None
    one_flag_value_fits_all: bool | None = None
    every_row_stays: bool | None = None
    two_values_were_compared: bool | None = None  # on a row that lasted and does not match
    another_field_matches_all: bool | None = None
    another_choice_is_listed: bool | None = None
    its_field_splits_the_rows: bool | None = None


class Filter(Effect[Filtered]):
    name = "filter"
    seeks = "parameter_ignored"
    roles = ("filter", "search")
    claim = "It narrows the listing."
    rivals: ClassVar = {
        "docs": predicts("rows that do not match are left out", other_rows_are_listed=False, rows_are_dropped=True),
        "parameter_ignored": predicts(
            "two different values both list every row, rows that do not match among them",
            **_KEEPS_ALL,
            two_values_were_compared=True,
            another_field_matches_all=False,
        ),
        "match_differs": predicts(
            "some rows are left out, but a row with another listed value stays",
            **_DROPS_SOME,
            another_choice_is_listed=True,
            its_field_splits_the_rows=True,
        ),
        "nothing_to_drop": predicts(
            "every row matches, so there is nothing for it to drop", other_rows_are_listed=False, rows_are_dropped=False
        )
        .otherwise(other_rows_are_listed=True, one_flag_value_fits_all=True)
        .otherwise(**_KEEPS_ALL, two_values_were_compared=False)
        .otherwise(**_KEEPS_ALL, two_values_were_compared=True, another_field_matches_all=True),
        "other_field": predicts(
            "it changes the listing, but not by comparing the field of that name",
            **_DROPS_SOME,
            another_choice_is_listed=False,
        ).otherwise(**_DROPS_SOME, another_choice_is_listed=True, its_field_splits_the_rows=False),
    }

    async def run(self, probe: Probe) -> None:
        parameter, rows = parameter_of(probe), await sample(probe)
        field = roles.filter_field(parameter, rows.fields)
        values: list[Json]
        is_search = roles.role_of(parameter, probe.listing) == "search"
        if parameter.schema.type == "boolean" and field is None and is_safe_switch(parameter, rows):
            probe.note(switch=True)
            for label, inputs in (
                ("before", {}),
                *((f"with {each}", {parameter.name: each}) for each in (True, False)),
            ):
                await walks.page(probe, rows.view, label, inputs)
            await walks.page(probe, rows.view, "after")
            return
        is_unlinked = (field is None or queries.excludes(parameter)) and parameter.schema.type != "boolean"
        if is_unlinked and not is_search and (link := await link_of(probe, rows, parameter)):
            probe.private = True
            probe.note(link=asdict(link))
            await walks.page(probe, rows.view, "before")
            await walks.page(probe, rows.view, "filtered", {parameter.name: sent_as(parameter, link.value)})
            return
        # That it changes nothing rests on no link, so a namesake at any depth will do.
        namesakes = [each for each in rows.fields if dotted.last(each) == parameter.name]
        field = field or (namesakes[0] if len(namesakes) == 1 else None)
        if is_search:
            field, values = None, list(_NONSENSE)
        elif field is None:
            raise Inconclusive("no field of a row is named like it, or was seen to explain what it lists")
        elif parameter.schema.type == "boolean" and not any(type(dotted.get(r, field)) is bool for r in rows.pool):
            raise Inconclusive("it is true or false, and the field that is named like it is not")
        else:
            values = values_for(probe.docs, rows.view.operation, parameter, rows.pool, field)
            # If it is really a threshold, its extremes list different rows.
            values = sorted(values) if all(type(each) in (int, float) for each in values) else values
            values = list(dict.fromkeys(values[:1] + values[-1:]))
        if not values:
            raise Inconclusive("no row has a value for it", "nothing_to_drop")
        probe.note(field=field, values=values)
        before = await walks.page(probe, rows.view, "before")
        for place, value in enumerate(values):
            listed = await walks.page(
                probe, rows.view, f"filtered {place}", {parameter.name: sent_as(parameter, value)}
            )
            drops = listed.pages and set(before.ids) - set(listed.ids)
            if drops and not place and all(_fits(row, field, value) for row in listed.rows):
                return
        await walks.page(probe, rows.view, "after")

    def observe(self, history: History) -> Filtered:
        if "field" not in history.notes:
            return _without_a_namesake(history)
        before, field = history.walk("before"), history.notes["field"]
        results = [
            (v, history.walk(label))
            for v, label in zip(history.notes["values"], history.rounds("filtered"), strict=False)
        ]
        strays = [[row for row in listed.rows if not _fits(row, field, value)] for value, listed in results]
        drops = any(set(before.ids) - set(listed.ids) for _, listed in results)
        if not any(strays):
            return Filtered(False, drops)
        if not drops and any(_members(listed) != _members(before) for _, listed in results if listed.ids == before.ids):
            raise Inconclusive("it changes which fields the rows have, so it may be no filter")
        schema, astray = parameter_of(history).schema, [row for rows in strays for row in rows]
        if schema.type == "boolean" and not all(strays):
            return Filtered(True, drops, one_flag_value_fits_all=True)
        lasting, identity = steady(before, history.walk("after")), before.listing.identity
        others = other_fields(before.rows, field) if field else []
        has_choice = bool(field) and any(dotted.get(row, field) in (schema.enum or []) for row in astray)
        rows = [row for row in before.rows if identity(row) in lasting]
        return Filtered(
            True,
            drops,
            one_flag_value_fits_all=False,
            every_row_stays=all([each for each in listed.ids if each in lasting] == lasting for _, listed in results),
            two_values_were_compared=len(results) == 2 and any(identity(row) in lasting for row in astray),
            another_field_matches_all=any(
                all(resembles(row, each, value) for value, _ in results for row in before.rows) for each in others
            ),
            another_choice_is_listed=has_choice,
            its_field_splits_the_rows=_acts_on(field, rows, results) if has_choice else None,
        )

    def extent(self, history: History, seen: Filtered) -> str:
        is_switch = history.notes.get("switch")
        return "true and false list different rows" if is_switch else "rows that do not match are left out"

    def faults(self, history: History, seen: Filtered, kind: str) -> Iterator[Fault]:
        field, same = history.notes["field"], "Every value lists the same rows as none."
        if kind == "match_differs":
            observed = "Rows with another value are listed too."
            yield history.saw(MATCH_DIFFERS, observed, detail=MATCH_DIFFERS.detail(field=field, match="exact"))
        elif field:
            # None where the docs leave it open: a guard must not narrow what an honest server may return.
            schema = parameter_of(history).schema
            is_text = (schema.items or schema).type == "string" and not (schema.items or schema).enum
            match = promised(history, "match") or (None if is_text else "exact")
            yield history.saw(
                PARAMETER_IGNORED,
                same,
                detail=PARAMETER_IGNORED.detail(
                    role="filter", field=field, match=match, ignore_case=ignores_case(history)
                ),
            )
        else:
            yield history.saw(PARAMETER_IGNORED, same, detail=PARAMETER_IGNORED.detail(role="search"))

    def reason(self, history: History, seen: Filtered, rival: str) -> str:
        if seen.one_flag_value_fits_all:
            return "all rows have one value, so it may only add others to them"
        if seen.every_row_stays and not seen.two_values_were_compared:
            return "every row stays, but two values could not be compared on a row that does not match"
        if seen.every_row_stays:
            return "every row matches in another field, which it may act on"
        if seen.another_choice_is_listed:
            return "it narrows the listing, but by another field than the one of that name"
        return super().reason(history, seen, rival)


def _without_a_namesake(history: History) -> Filtered:
    """Such a filter can be seen to work. Nothing is held against it."""
    before = history.walk("before")
    if link := history.notes.get("link"):
        narrows = sense_of(before, history.walk("filtered"), link["field"], link["value"]) == link["sense"]
    else:
        lasting = set(steady(before, history.walk("after")))
        narrows = bool(lasting & (set(history.walk("with True").ids) ^ set(history.walk("with False").ids)))
    if not narrows:
        raise Inconclusive("no field of a row is named like it, and it was not seen to tell rows apart")
    return Filtered(False, True)


def _acts_on(field: str, rows: list[Json], results: list[tuple[Json, Walk]]) -> bool:
    """The control for a filter's field: rows are split by it, and no other field explains the split."""
    trials = [
        (value, listed.rows, [row for row in rows if listed.listing.identity(row) not in listed.ids])
        for value, listed in results
    ]

    def explains(other: str) -> bool:
        return all(
            all(resembles(row, other, value) for row in kept)
            and not any(compare.has(dotted.get(row, other), value) for row in dropped)
            for value, kept, dropped in trials
        )

    is_split = all(
        splits(field, kept, dropped) and not any(compare.has(dotted.get(row, field), value) for row in dropped)
        for value, kept, dropped in trials
        if dropped
    )
    return is_split and not any(map(explains, other_fields(rows, field)))


def _members(listed: Walk) -> set[str]:
    return {name for row in listed.rows if isinstance(row, dict) for name in row}


def _fits(row: Json, field: str | None, value: Json) -> bool:
    return field is not None and resembles(row, field, value)


@dataclass(frozen=True)
class Emptied:
    other_rows_are_listed: bool
    another_value_narrows: bool | None = None
    every_row_stays: bool | None = None


class FalseOrZero(Experiment[Emptied]):
    """Servers often test a parameter for truth, and so take false or 0 for no value."""

    name = "false_or_zero"
    seeks = "parameter_ignored"
    template = "flag_discovery"
    phase = "read"
    calls = 1
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts("false or 0 leaves out the rows with another value", other_rows_are_listed=False),
        "parameter_ignored": predicts(
            "it lists every row, while another value narrows the listing",
            other_rows_are_listed=True,
            another_value_narrows=True,
            every_row_stays=True,
        ),
        "other_field": predicts(
            "it does not compare the field of that name", other_rows_are_listed=True, another_value_narrows=False
        ).otherwise(other_rows_are_listed=True, every_row_stays=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "filter"):
                value = stated.false_or_zero(docs, operation, each)
                if value is not None:
                    promise = declared(operation, each.name, "effective", each.pointer)
                    yield self.check(operation, each.name, "It narrows the listing.", promise, value=value)

    async def run(self, probe: Probe) -> None:
        parameter, rows, nothing = parameter_of(probe), await sample(probe), probe.check.setup["value"]
        field = roles.filter_field(parameter, rows.fields) or ""
        others = [each for row in rows.pool if type(each := dotted.get(row, field)) is type(nothing) and each]
        if not others:
            raise Inconclusive("no row has another value in a field of that name", "nothing_to_drop")
        probe.note(field=field)
        listed = await walks.page(probe, rows.view, "nothing", {parameter.name: nothing})
        if any(dotted.get(row, field) for row in listed.rows):
            await walks.page(probe, rows.view, "before")
            await walks.page(probe, rows.view, "other", {parameter.name: max(others)})
            await walks.page(probe, rows.view, "after")

    def observe(self, history: History) -> Emptied:
        field, listed = history.notes["field"], history.walk("nothing")
        if not any(dotted.get(row, field) for row in listed.rows):
            return Emptied(False)
        lasting, other = set(steady(history.walk("before"), history.walk("after"))), history.walk("other")
        is_exact = len({repr(dotted.get(row, field)) for row in other.rows}) == 1
        return Emptied(True, is_exact and bool(lasting - set(other.ids)), lasting <= set(listed.ids))

    def extent(self, history: History, seen: Emptied) -> str:
        return "rows with another value are left out"

    def faults(self, history: History, seen: Emptied, kind: str) -> Iterator[Fault]:
        observed, field = (
            f"{ticked(history.check.setup['value'])} lists the same rows as no value.",
            history.notes["field"],
        )
        yield history.saw(
            PARAMETER_IGNORED,
            observed,
            detail=PARAMETER_IGNORED.detail(role="filter", field=field, match="exact", ignore_case=None),
        )
