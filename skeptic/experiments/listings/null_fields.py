"""A filter that leaves out some values also leaves out the rows that have none, as SQL's NOT IN does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import queries as stated
from skeptic.core import dotted
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.links import link_of, sense_of
from skeptic.experiments.listings.sample import listings, parameter_of, sample, sent_as, unchanged, with_role
from skeptic.kinds.match_differs import MATCH_DIFFERS
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive


@dataclass(frozen=True)
class Excluded:
    it_excludes_by_the_field: bool
    null_rows_stay: bool | None = None


class NullFields(Experiment[Excluded]):
    name = "null_fields"
    seeks = "match_differs"
    template = "flag_discovery"
    phase = "read"
    calls = 3
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts("rows with no value stay", it_excludes_by_the_field=True, null_rows_stay=True),
        "match_differs": predicts(
            "they all go, while rows with other values stay", it_excludes_by_the_field=True, null_rows_stay=False
        ),
        "other_field": predicts("no field explains what it leaves out", it_excludes_by_the_field=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in filter(stated.excludes, with_role(docs, operation, "filter")):
                yield self.check(operation, each.name, "It leaves out only the values given.", "keeps_nulls")

    async def run(self, probe: Probe) -> None:
        rows, parameter = await sample(probe), parameter_of(probe)
        link = await link_of(probe, rows, parameter)
        if not (link and link.sense == "excludes" and any(dotted.get(r, link.field) is None for r in rows.listed.rows)):
            raise Inconclusive("no row is null in a field that it was seen to act on")
        probe.private = True
        probe.note(field=link.field, value=link.value)
        await walks.page(probe, rows.view, "before")
        await walks.page(probe, rows.view, "filtered", {parameter.name: sent_as(parameter, link.value)})
        await walks.page(probe, rows.view, "after")

    def observe(self, history: History) -> Excluded:
        plain, listed = unchanged(history.walk("before"), history.walk("after")), history.walk("filtered")
        field = history.notes["field"]
        stay = {plain.listing.identity(row) in listed.ids for row in plain.rows if dotted.get(row, field) is None}
        if len(stay) != 1 or sense_of(plain, listed, field, history.notes["value"]) != "excludes":
            return Excluded(False)
        return Excluded(True, True in stay)

    def extent(self, history: History, seen: Excluded) -> str:
        return "rows with no value stay"

    def faults(self, history: History, seen: Excluded, kind: str) -> Iterator[Fault]:
        observed = f"Rows whose {ticked(history.notes['field'])} is null are left out too."
        advice = "Do without it, and leave out the rows yourself."
        yield history.saw(MATCH_DIFFERS, observed, detail=MATCH_DIFFERS.detail(field=None, advice=advice))
