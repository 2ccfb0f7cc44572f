"""A documented parameter changes nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.operations import Parameter
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.listings.sample import (
    listings,
    other_fields,
    parameter_of,
    resembles,
    sample,
    sent_as,
    splits,
    steady,
    values_for,
    view_of,
    with_role,
)
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.rig.walks import Walk
from skeptic.targets.custody.replies import has_key

_NONSENSE = ("zqxjkvwpzq", "wvkqzjxqpv")
_MEANS_NO_FILTER = re.compile(
    r"(?i)\b(all|both|any|every\w*|no (filter|effect)\w*|omit\w*|same as|disabl\w+|off|ignor\w+)\b"
)


def ignored(history: History, observed: str, **detail: Json) -> Verdict:
    # "Only by rows of that type" says what it selects, and not when it applies.
    told = history.about if "`" in history.about else re.sub(r"(?i)\bonly (by|with|has)\b", "", history.about)
    if mentions(told, "ignored", "conditional"):
        raise Inconclusive("it changed nothing, and the docs say that it does not always apply")
    return history.differs("parameter_ignored", observed, detail=detail)


class _Effect(Experiment[object]):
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


class Filter(_Effect):
    name = "filter"
    seeks = "parameter_ignored"
    roles = ("filter", "search")
    claim = "It narrows the listing."
    rivals: ClassVar = {
        "docs": "rows that do not match are left out",
        "parameter_ignored": "two different values both list every row, rows that do not match among them",
        "match_differs": "some rows are left out, but a row with another listed value stays",
        "nothing_to_drop": "every row matches the value",
    }

    async def run(self, probe: Probe) -> None:
        parameter, rows = parameter_of(probe), await sample(probe)
        field = roles.filter_field(parameter, rows.fields)
        values: list[Json]
        if roles.role_of(parameter, probe.listing) == "search":
            field, values = None, list(_NONSENSE)
        elif field is None:
            raise Inconclusive("no field of a row is named like it")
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

    def judge(self, history: History) -> Verdict:
        before, field = history.walk("before"), history.notes["field"]
        results = [
            (v, history.walk(label))
            for v, label in zip(history.notes["values"], history.rounds("filtered"), strict=False)
        ]
        strays = [[row for row in listed.rows if not _fits(row, field, value)] for value, listed in results]
        if not any(strays):
            if not any(set(before.ids) - set(listed.ids) for _, listed in results):
                raise Inconclusive("every row matches, so there is nothing for it to drop", "nothing_to_drop")
            return holds("rows that do not match are left out")
        if parameter_of(history).schema.type == "boolean" and not all(strays):
            raise Inconclusive("all rows have one value, so it may only add others to them", "nothing_to_drop")
        lasting = steady(before, history.walk("after"))
        keeps_all = all([each for each in listed.ids if each in lasting] == lasting for _, listed in results)
        if (
            keeps_all
            and len(results) == 2
            and any(before.listing.identity(r) in lasting for rows in strays for r in rows)
        ):
            others = other_fields(before.rows, field) if field else []
            if any(all(resembles(row, each, v) for v, _ in results for row in before.rows) for each in others):
                raise Inconclusive("every row matches in another field, which it may act on", "nothing_to_drop")
            return ignored(history, "Every value lists the same rows as none.", **self._detail(history, field))
        if field and not keeps_all and self._is_plain_enum(history, field, strays):
            _acts_on(field, [row for row in before.rows if before.listing.identity(row) in lasting], results)
            observed = "Rows with another value are listed too."
            return history.differs("match_differs", observed, detail={"field": field, "match": "exact"})
        raise Inconclusive("it changes the listing, but not by comparing the field of that name")

    @staticmethod
    def _is_plain_enum(history: History, field: str, strays: list[list[Json]]) -> bool:
        """Its values are the field's own, and the docs give none of them a wider meaning."""
        legal = parameter_of(history).schema.enum or []
        wider = r"(?i)includ|also|at (least|most)|or (higher|lower|above|below|more|less|later)|exclu|\bnot\b|except|`"
        has_other = any(dotted.get(row, field) in legal for rows in strays for row in rows)
        return has_other and not re.search(wider, history.about)

    @staticmethod
    def _detail(history: History, field: str | None) -> dict[str, Json]:
        def promised(type: str) -> Json:
            return history.docs.promised(history.check.operation, history.check.name, type)

        # None where the docs leave it open: a guard must not narrow what an honest server may return.
        schema = parameter_of(history).schema
        is_text = (schema.items or schema).type == "string" and not (schema.items or schema).enum
        match = promised("match") or (None if is_text else "exact")
        ignore_case = True if promised("case_insensitive") else False if promised("case_sensitive") else None
        return (
            {"role": "filter", "field": field, "match": match, "ignore_case": ignore_case}
            if field
            else {"role": "search"}
        )


def _acts_on(field: str, rows: list[Json], results: list[tuple[Json, Walk]]) -> None:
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
    if not is_split or any(map(explains, other_fields(rows, field))):
        raise Inconclusive("it narrows the listing, but by another field than the one of that name")


def _fits(row: Json, field: str | None, value: Json) -> bool:
    return field is not None and resembles(row, field, value)


class FalseOrZero(Experiment[object]):
    """Servers often test a parameter for truth, and so take false or 0 for no value."""

    name = "false_or_zero"
    seeks = "parameter_ignored"
    template = "flag_discovery"
    phase = "read"
    calls = 1
    auxiliary = True
    rivals: ClassVar = {
        "docs": "false or 0 leaves out the rows with another value",
        "parameter_ignored": "it lists every row, while another value narrows the listing",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "filter"):
                value = self._meaningful(docs, operation, each)
                if value is not None:
                    promise = declared(operation, each.name, "effective", each.pointer)
                    yield self.check(operation, each.name, "It narrows the listing.", promise, value=value)

    @staticmethod
    def _meaningful(docs: Docs, operation: str, parameter: Parameter) -> Json:
        """False or 0, if the docs make it a value like any other."""
        about = docs.about(operation, parameter.name)
        said = " ".join(each for each in re.split(r"[.;]", about) if re.search(r"(?i)\b(false|0|zero)\b", each))
        if docs.promise(operation, parameter.name, "default") or _MEANS_NO_FILTER.search(said):
            return None
        if parameter.schema.type == "boolean":
            return False if said or re.search(r"(?i)this value|\bequals?\b|\bor (not|only)\b", about) else None
        is_legal = docs.promised(operation, parameter.name, "minimum") == 0 or said
        return 0 if parameter.schema.type == "integer" and is_legal else None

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

    def judge(self, history: History) -> Verdict:
        field, listed = history.notes["field"], history.walk("nothing")
        if not any(dotted.get(row, field) for row in listed.rows):
            return holds("rows with another value are left out")
        lasting, other = set(steady(history.walk("before"), history.walk("after"))), history.walk("other")
        is_exact = len({repr(dotted.get(row, field)) for row in other.rows}) == 1 and lasting - set(other.ids)
        if not (is_exact and lasting <= set(listed.ids)):
            raise Inconclusive("it does not compare the field of that name")
        observed = f"{ticked(history.check.setup['value'])} lists the same rows as no value."
        return ignored(history, observed, role="filter", field=field, match="exact", ignore_case=None)


class PageSize(Experiment[object]):
    name = "page_size"
    seeks = "parameter_ignored"
    template = "boundary"
    phase = "read"
    calls = 1
    rivals: ClassVar = {
        "docs": "no more rows come back than were asked for, though more exist",
        "parameter_ignored": "more rows come back than were asked for",
        "few_rows": "there are no more rows than were asked for",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            if size := docs.input(operation, listing.size):
                lowest = docs.promise(operation, size.name, "minimum")
                promise = declared(operation, size.name, "effective", size.pointer)
                yield self.check(
                    operation,
                    size.name,
                    "It sets the size of a page.",
                    promise,
                    size=max(2, lowest.value if lowest else 0),
                )
                # Zero often means "no limit", which is fair if the docs say so.
                if (
                    lowest
                    and lowest.value == 0
                    and not re.search(r"(?i)\b(0|zero)\b", docs.about(operation, size.name))
                ):
                    yield self.check(
                        operation, size.name, "0 is allowed, with no special meaning.", lowest, "zero", size=0
                    )

    async def run(self, probe: Probe) -> None:
        size, listing = probe.check.setup["size"], probe.listing
        view = (await sample(probe, at_least=size + 1)).view
        position = probe.docs.input(view.operation, listing.position)
        alone = {position.name: ABSENT} if position and not position.required else {}
        await walks.page(probe, view, "small", {probe.check.name: size, **alone})

    def judge(self, history: History) -> Verdict:
        size = history.check.setup["size"]
        if len(history.walk("small").rows) <= size:
            return holds(f"a page of {size}")
        if mentions(history.about, "clamped") and not history.docs.promise(
            history.check.operation, history.check.name, "clamped"
        ):
            raise Inconclusive("more rows came back, and the docs say that the size is adjusted")
        if size == 0:
            return ignored(history, "0 lists rows as if no size were given.", role="size", partial=True)
        return ignored(history, "Sent alone, it does not limit the number of rows.", role="size")


class Flag(_Effect):
    name = "flag"
    seeks = "parameter_ignored"
    roles = ("flag",)
    claim = "It decides whether some rows are listed."
    rivals: ClassVar = {
        "docs": "a row in the state that it names is listed for one of true and false",
        "parameter_ignored": "that row is listed for both or for neither",
    }

    async def run(self, probe: Probe) -> None:
        parameter, view = parameter_of(probe), await view_of(probe)
        subject = roles.flag_subject(parameter)

        def is_in_state(data: Json) -> bool:
            return any(
                (value is True and naming.joined(name).removeprefix("is") == subject) or value == subject
                for name, value in dotted.leaves(data, depth=1)
            )

        specimens = probe.rows.specimens[probe.resource.name]
        row = next((each for each in specimens if is_in_state(each.data)), None)
        other = next((each for each in specimens if not is_in_state(each.data)), None)
        if row is None or other is None:
            raise Inconclusive("no row of ours is in a state that it names")
        probe.note(key=row.key, other=other.key)
        for value in (True, False):
            await walks.walk(probe, view, str(value).lower(), {parameter.name: value})

    def judge(self, history: History) -> Verdict:
        results = [history.walk("true"), history.walk("false")]

        def shown(key: Json) -> list[bool]:
            return [any(has_key(history.resource, row, key) for row in listed.rows) for listed in results]

        if len(set(shown(history.notes["key"]))) == 2:
            return holds("a row in that state is listed for one value only")
        if not (all(shown(history.notes["other"])) and all(listed.complete for listed in results)):
            raise Inconclusive("the listing does not show all of our rows")
        return ignored(history, "True and false list the same rows.", role="flag")


class Selection(_Effect):
    name = "selection"
    seeks = "parameter_ignored"
    roles = ("fields",)
    claim = "It picks the fields that are returned."
    calls = 2
    rivals: ClassVar = {"docs": "rows come with fewer fields", "parameter_ignored": "rows come with every field"}

    async def run(self, probe: Probe) -> None:
        parameter, rows = parameter_of(probe), await sample(probe, at_least=1)
        legal = probe.docs.choices(rows.view.operation, parameter.name, parameter.schema)
        names = [
            name for name, value in rows.pool[0].items() if not compare.is_empty(value) and (name in legal or not legal)
        ]
        if len(rows.pool[0]) < 4 or not names:
            raise Inconclusive("rows have too few fields to choose from")
        await walks.page(probe, rows.view, "whole")
        await walks.page(probe, rows.view, "picked", {parameter.name: sent_as(parameter, names[-1])})

    def judge(self, history: History) -> Verdict:
        whole, picked = ({name for row in history.walk(label).rows for name in row} for label in ("whole", "picked"))
        if picked != whole:
            return holds("rows come with other fields")
        if not re.search(r"(?i)\b(only|just|limit|restrict|sparse|subset|to return)\b", history.about):
            raise Inconclusive("every field came back, and the docs do not say that it leaves any out")
        return ignored(history, "Every field comes back.", role="fields")
