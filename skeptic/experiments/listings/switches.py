"""A parameter that shapes a listing changes nothing: its page size, a flag, or a choice of fields."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.stated import filters as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.english import naming
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.listings.filters import Effect
from skeptic.experiments.listings.sample import (
    listings,
    parameter_of,
    sample,
    sent_as,
    view_of,
)
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import has_key


@dataclass(frozen=True)
class Sized:
    page_is_too_long: bool


def _size_asked(history: History) -> int:
    return int(history.notes.get("size", history.check.setup["size"]))


class PageSize(Experiment[Sized]):
    name = "page_size"
    seeks = "parameter_ignored"
    template = "boundary"
    phase = "read"
    calls = 1
    rivals: ClassVar = {
        "docs": predicts("no more rows come back than were asked for, though more exist", page_is_too_long=False),
        "parameter_ignored": predicts("more rows come back than were asked for", page_is_too_long=True),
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
                if lowest and lowest.value == 0 and not stated.gives_zero_a_meaning(docs, operation, size):
                    yield self.check(
                        operation, size.name, "0 is allowed, with no special meaning.", lowest, "zero", size=0
                    )

    async def run(self, probe: Probe) -> None:
        size, listing = probe.check.setup["size"], probe.listing
        # Two rows are enough where a page of one may be asked for.
        takes_one = size == 2 and (probe.docs.promised(listing.operation, probe.check.name, "minimum") or 0) < 2
        rows = await sample(probe, at_least=size + (not takes_one))
        view, size = rows.view, min(size, len(rows.listed.rows) - 1)
        probe.note(size=size)
        position = probe.docs.input(view.operation, listing.position)
        alone = {position.name: ABSENT} if position and not position.required else {}
        await walks.page(probe, view, "small", {probe.check.name: size, **alone})

    def observe(self, history: History) -> Sized:
        return Sized(len(history.walk("small").rows) > _size_asked(history))

    def extent(self, history: History, seen: Sized) -> str:
        return f"a page of {_size_asked(history)}"

    def faults(self, history: History, seen: Sized, kind: str) -> Iterator[Fault]:
        if history.check.setup["size"] == 0:
            observed = "0 lists rows as if no size were given."
            yield history.saw(PARAMETER_IGNORED, observed, detail=PARAMETER_IGNORED.detail(role="size", partial=True))
        else:
            observed = "Sent alone, it does not limit the number of rows."
            yield history.saw(PARAMETER_IGNORED, observed, detail=PARAMETER_IGNORED.detail(role="size"))


@dataclass(frozen=True)
class Flagged:
    row_follows_the_flag: bool
    plain_row_is_always_listed: bool
    listings_are_whole: bool


class Flag(Effect[Flagged]):
    name = "flag"
    seeks = "parameter_ignored"
    roles = ("flag",)
    claim = "It decides whether some rows are listed."
    rivals: ClassVar = {
        "docs": predicts(
            "a row in the state that it names is listed for one of true and false", row_follows_the_flag=True
        ),
        "parameter_ignored": predicts(
            "that row is listed for both or for neither",
            row_follows_the_flag=False,
            plain_row_is_always_listed=True,
            listings_are_whole=True,
        ),
        "out_of_reach": predicts(
            "the listing does not show all of our rows", row_follows_the_flag=False, plain_row_is_always_listed=False
        ).otherwise(row_follows_the_flag=False, listings_are_whole=False),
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

    def observe(self, history: History) -> Flagged:
        results = [history.walk("true"), history.walk("false")]

        def shown(key: Json) -> list[bool]:
            return [any(has_key(history.resource, row, key) for row in listed.rows) for listed in results]

        follows = len(set(shown(history.notes["key"]))) == 2
        return Flagged(follows, all(shown(history.notes["other"])), all(listed.complete for listed in results))

    def extent(self, history: History, seen: Flagged) -> str:
        return "a row in that state is listed for one value only"

    def faults(self, history: History, seen: Flagged, kind: str) -> Iterator[Fault]:
        yield history.saw(
            PARAMETER_IGNORED, "True and false list the same rows.", detail=PARAMETER_IGNORED.detail(role="flag")
        )


@dataclass(frozen=True)
class Selected:
    fields_change: bool
    fewer_fields_are_promised: bool


class Selection(Effect[Selected]):
    name = "selection"
    seeks = "parameter_ignored"
    roles = ("fields",)
    claim = "It picks the fields that are returned."
    calls = 2
    rivals: ClassVar = {
        "docs": predicts("rows come with fewer fields", fields_change=True),
        "parameter_ignored": predicts(
            "rows come with every field", fields_change=False, fewer_fields_are_promised=True
        ),
        "only_adds": predicts(
            "every field came back, and the docs do not say that it leaves any out",
            fields_change=False,
            fewer_fields_are_promised=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for check in super().plan(docs):
            quote = stated.leaves_fields_out(docs, check.operation, check.name)
            yield replace(check, quote=quote, setup={"leaves_out": bool(quote)})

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

    def observe(self, history: History) -> Selected:
        whole, picked = ({name for row in history.walk(label).rows for name in row} for label in ("whole", "picked"))
        return Selected(picked != whole, bool(history.check.setup.get("leaves_out")))

    def extent(self, history: History, seen: Selected) -> str:
        return "rows come with other fields"

    def faults(self, history: History, seen: Selected, kind: str) -> Iterator[Fault]:
        yield history.saw(PARAMETER_IGNORED, "Every field comes back.", detail=PARAMETER_IGNORED.detail(role="fields"))
