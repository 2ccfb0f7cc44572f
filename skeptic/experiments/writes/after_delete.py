"""A deleted object is still served."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.stated import writes as stated
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import lists_at_home, with_role
from skeptic.experiments.writes.freshness import is_declared, known_lag, lag_setup, lagged
from skeptic.experiments.writes.outcomes import Expected
from skeptic.kinds.delete_incomplete import DELETE_INCOMPLETE
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Budget, Inconclusive, answered
from skeptic.targets.custody.replies import created, is_random, marks_in, row_seen

_LATE: Expected = {"served_at_first": True, "served_at_last": False}
_OURS: Expected = {"served_at_last": True, "row_is_surely_ours": True}


@dataclass(frozen=True)
class Seen:
    served_at_first: bool
    served_at_last: bool
    delay_is_declared: bool
    row_is_surely_ours: bool | None = None
    has_declared_marker: bool | None = None  # a field such as deleted_at, which its schema has, is set


def _looks(history: History) -> list[list[Exchange]]:
    return [history.all(label) for label in history.rounds("look")]


def _marker(row: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in row.items() if value is True and stated.marks_deletion(name)}


def _served(reading: Probe | History, exchange: Exchange) -> dict[str, Json] | None:
    """Our row in this reply. One with another mark, or other text in the place of ours, only has the same id."""
    key, ours = reading.notes["key"], set(reading.notes["marks"])
    row = row_seen(reading.docs, answered(exchange), key)
    if not row or marks_in(row):
        return row if ours & set(marks_in(row)) else None
    before = [row_seen(reading.docs, each, key) for label, each in reading.seen if label == "before"]
    places = [path for path, value in dotted.leaves(before[-1]) if ours & set(marks_in(value))]
    return row if _marker(row) or not any(dotted.get(row, path) for path in places) else None


class AfterDelete(Experiment[Seen]):
    name = "after_delete"
    seeks = "delete_incomplete"
    template = "timing"
    phase = "write"
    calls = 2
    budget = Budget(calls=200)
    rivals: ClassVar = {
        "docs": predicts(
            "a row that was served before its deletion is not served after it",
            served_at_first=False,
            served_at_last=False,
        )
        .otherwise(**_LATE, delay_is_declared=True)
        .otherwise(**_OURS, delay_is_declared=True)
        .otherwise(**_OURS, has_declared_marker=True),
        "delete_incomplete": predicts(
            "it is still served when all patience is spent", **_OURS, delay_is_declared=False, has_declared_marker=False
        ),
        "read_lags": predicts("it is served at first and then no longer", **_LATE, delay_is_declared=False),
        "id_reused": predicts(
            "the row has no mark, and its id may have been given to another",
            served_at_last=True,
            row_is_surely_ours=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if not (resource.create and resource.delete):
                continue
            claim = "A deleted row is no longer served."
            for read in filter(None, (resource.read, *lists_at_home(docs, resource, or_referred=True)[:3])):
                lag = lag_setup(docs, read, resource.delete)
                yield self.check(read, None, claim, "deletes", inputs={}, **lag)
                # Listings of changes since some time are where markers of deleted rows turn up.
                for each in with_role(docs, read, "range") if read in resource.lists else ():
                    if roles.side_of(each) == "lower" and stated.asks_for_changes(each.name):
                        early = 1 if each.schema.type in ("integer", "number") else "2000-01-01T00:00:00Z"
                        early = "2000-01-01" if each.schema.format == "date" else early
                        yield self.check(read, None, claim, "deletes", each.name, inputs={each.name: early}, **lag)

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        made = await probe.spare_row()
        row = made.needed
        probe.note(key=row.key, marks=marks_in([made.exchange.call.body, row.key]))

        async def look(label: str) -> bool:
            if check.operation == resource.read:
                await rows.finder.read(probe, row, label)
            else:
                scope = await rows.scope_for(check.operation, "bench") | row.scope
                view = rows.finder.view(check.operation, scope).narrowed(check.setup["inputs"])
                await rows.finder.listed(probe, view, row, label)
            return _served(probe, probe.seen[-1][1]) is not None

        patience = probe.session.patience(check.operation)
        async for _ in probe.looks(made.exchange.settled, patience, sparse=True):
            if await look("before"):
                break
        else:
            raise Inconclusive("the row was not served even before its deletion")
        deletion, numbers = await rows.delete(probe, row), itertools.count(1)
        # A row that stayed before is looked for only at once and when all patience is spent.
        expected = math.inf if any(each.kind == DELETE_INCOMPLETE.name for each in probe.earlier) else known_lag(probe)
        patience = probe.session.patience(check.operation) * deletion.ok
        async for _ in probe.looks(deletion.settled, patience, sparse=True, expected=expected):
            if not await look(f"look {next(numbers)}"):
                return

    def observe(self, history: History) -> Seen:
        deletion, before, looks = history.ok("delete"), _served(history, history["before"]), _looks(history)
        if not before:
            raise Inconclusive("the row was not served even before its deletion")
        row = _served(history, looks[-1][-1])
        if row is None:
            return Seen(len(looks) > 1, False, is_declared(history, deletion, looks))
        is_same_age = created(before) is not None and created(before) == created(row)
        schema = history.docs.row_schema(history.check.operation)
        names = schema.properties if schema else ()
        markers = [name for name in names if naming.joined(name).startswith(("deleted", "isdeleted"))]
        return Seen(
            served_at_first=True,
            served_at_last=True,
            delay_is_declared=deletion.queued,
            row_is_surely_ours=bool(
                history.notes["marks"] or _marker(row) or is_random(history.notes["key"]) or is_same_age
            ),
            has_declared_marker=any(row.get(name) for name in markers),
        )

    def extent(self, history: History, seen: Seen) -> str:
        if seen.served_at_last:
            return "it is still served, as the docs describe"
        return "it lags, as the docs describe" if seen.served_at_first else "at the first look"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        deletion, looks, variant = history["delete"], _looks(history), history.check.variant
        if not seen.served_at_last:
            yield lagged(history, deletion, looks, "A deletion")
            return
        marker = _marker(_served(history, looks[-1][-1]) or {})
        when = f" when {ticked(variant)} is sent" if variant else ""
        yield history.saw(
            DELETE_INCOMPLETE,
            f"A deleted row is still served{when}" + (f", with {ticked(next(iter(marker)))} true." if marker else "."),
            detail=DELETE_INCOMPLETE.detail(
                delete=deletion.call.operation,
                marker=marker or None,
                waited=round(looks[-1][-1].started - deletion.settled),
                when=variant or None,
            ),
        )
