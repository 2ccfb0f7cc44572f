"""A listing leaves out the rows of a parent, unless an optional filter names that parent."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import absences as stated
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import lists_at_home, sent_as, view_of
from skeptic.kinds.rows_hidden import ROWS_HIDDEN
from skeptic.rig import stock, walks
from skeptic.rig.elsewhere import parent_filters
from skeptic.rig.session import Inconclusive
from skeptic.rig.walks import Walk
from skeptic.targets.custody.replies import has_key


@dataclass(frozen=True)
class Scoped:
    row_is_listed: bool
    filter_lists_it: bool | None = None
    whole_walk_lacks_it_again: bool | None = None


def _shows(reading: Probe | History, listed: Walk) -> bool:
    return any(has_key(reading.resource, row, key) for row in listed.rows for key in reading.notes["keys"])


class ScopedRows(Experiment[Scoped]):
    name = "scoped_rows"
    seeks = "rows_hidden"
    template = "flag_discovery"
    phase = "read"
    calls = 1
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts("our rows are listed without the filter", row_is_listed=True),
        "rows_hidden": predicts(
            "full walks lack all of our rows, before and after one that names their parent and shows them",
            row_is_listed=False,
            filter_lists_it=True,
            whole_walk_lacks_it_again=True,
        ),
        "out_of_reach": predicts(
            "the listing is too long or too late, or the filter does not show our rows either",
            row_is_listed=False,
            filter_lists_it=False,
        ).otherwise(row_is_listed=False, filter_lists_it=True, whole_walk_lacks_it_again=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            for operation in lists_at_home(docs, resource)[:3]:
                for each, path in parent_filters(docs, resource, operation):
                    if not stated.tells_of_its_absence(docs, operation, each):
                        claim = "Without it, the rows of every parent are listed."
                        yield self.check(operation, each.name, claim, "lists_all", field=path)

    async def run(self, probe: Probe) -> None:
        resource, rows = probe.resource, probe.rows
        if not (specimens := stock.ordinary(rows, resource)):
            raise Inconclusive(rows.cannot_make(resource) or "no row of ours could be made")
        probe.note(keys=[row.key for row in specimens])
        view, parameter = await view_of(probe), probe.docs.input(probe.check.operation, probe.check.name)
        if _shows(probe, await walks.walk(probe, view, "plain", until=lambda w: _shows(probe, w))) or not parameter:
            return
        parent = await rows.reference(probe.docs.form(resource.create or "")[probe.check.setup["field"]], "shelf")
        inputs = {parameter.name: sent_as(parameter, parent)}
        if _shows(probe, await walks.walk(probe, view, "named", inputs, until=lambda w: _shows(probe, w))):
            await walks.walk(probe, view, "plain again")

    def observe(self, history: History) -> Scoped:
        if _shows(history, history.walk("plain")):
            return Scoped(True)
        if not _shows(history, history.walk("named")):
            return Scoped(False, False)
        again = history.walk("plain again")
        return Scoped(False, True, again.complete and not _shows(history, again))

    def extent(self, history: History, seen: Scoped) -> str:
        return "rows under a new parent are listed"

    def faults(self, history: History, seen: Scoped, kind: str) -> Iterator[Fault]:
        field = history.check.setup["field"]
        observed = f"The rows of a new {ticked(field)} are left out unless {ticked(history.check.name)} names it."
        yield history.saw(ROWS_HIDDEN, observed, detail=ROWS_HIDDEN.detail(flag=None, field=field, state=""))
