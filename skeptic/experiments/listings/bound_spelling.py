"""A bound in time loses its offset or its fraction of a second."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.stated import queries as stated
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import lacks, listings, parameter_of, sample, walk_to, with_role
from skeptic.experiments.listings.scales import MICRO, Scale, fields_alike, ordered_fields
from skeptic.kinds.bound_differs import BOUND_DIFFERS
from skeptic.rig.session import Inconclusive

_OFFSET = timedelta(hours=5, minutes=30)
_CLAIMS = {"offset": "A bound may have any offset from UTC.", "fraction": "A bound may have a fraction of a second."}
_FAULTS = {
    "offset": ("The same instant lists other rows when it is written with an offset.", "Send it in UTC, with a Z."),
    "fraction": ("The fraction of a second is dropped.", "Widen it to a whole second, and filter the rows yourself."),
}


def _written(seconds: int, offset: timedelta = timedelta(0), fraction: str = "") -> str:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return moment.astimezone(timezone(offset)).isoformat().replace("+00:00", f"{fraction}Z")


@dataclass(frozen=True)
class Respelt:
    plain_bounds_part_on_the_row: bool
    odd_bound_acts_as_its_instant: bool | None = None


class BoundSpelling(Experiment[Respelt]):
    """The odd bound should act as `meant`. With its offset or fraction dropped it is `misread`."""

    name = "bound_spelling"
    seeks = "bound_differs"
    template = "boundary"
    phase = "read"
    calls = 3
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts(
            "it treats a row as the plain bound that it stands for does",
            plain_bounds_part_on_the_row=True,
            odd_bound_acts_as_its_instant=True,
        ),
        "bound_differs": predicts(
            "it treats the row as the bound without its offset or fraction does",
            plain_bounds_part_on_the_row=True,
            odd_bound_acts_as_its_instant=False,
        ),
        "no_bounding": predicts("plain bounds do not keep and drop the row", plain_bounds_part_on_the_row=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "range"):
                if not roles.is_numeric(each) and stated.takes_any_instant(docs, operation, each):
                    for variant, claim in _CLAIMS.items():
                        yield self.check(operation, each.name, claim, "any_instant", variant)

    async def run(self, probe: Probe) -> None:
        rows, name = await sample(probe, at_least=1), probe.check.name
        try:
            scale = Scale(probe, rows)
        except Inconclusive:
            # The plain bounds show whether a guess will do.
            times = fields_alike(ordered_fields(parameter_of(probe), rows), "time")
            scale = Scale(probe, rows, next(iter(times), None))
        if not scale.is_time or scale.in_days or scale.has_days:
            raise Inconclusive("it bounds no time of day")
        row = scale.rows[:: -scale.inward][0]
        second, identity = math.floor(scale.of(row) or 0), rows.identity(row)
        if probe.check.variant == "offset":
            meant, offset = second - scale.inward * 60, scale.inward * _OFFSET
            misread, odd = meant + int(offset.total_seconds()), _written(meant, offset)
        elif scale.of(row) == second:
            raise Inconclusive("the service may count in whole seconds, and read a bound so too")
        elif any(second + 1 - MICRO <= (scale.of(row, each) or 0) <= second + 1 for each in scale.alike):
            raise Inconclusive("a time of the row is too close to the next second")
        else:
            meant, misread, odd = second + 1, second, _written(second, fraction=".999999")
        probe.note(row=identity)
        plain = [
            identity in (await walk_to(probe, rows, label, {name: _written(moment)}, identity)).ids
            for label, moment in (("meant", meant), ("misread", misread))
        ]
        if (
            plain[0] != plain[1]
            and (identity in (await walk_to(probe, rows, "odd", {name: odd}, identity)).ids) != plain[0]
        ):
            await walk_to(probe, rows, "meant again", {name: _written(meant)}, identity)

    def observe(self, history: History) -> Respelt:
        identity, meant, misread = history.notes["row"], history.walk("meant"), history.walk("misread")
        control = meant if identity in meant.ids else misread
        if identity not in control.ids:
            return Respelt(False)

        def drops(label: str) -> bool:
            return lacks(history.walk(label), control, identity)

        if drops("meant") == drops("misread"):
            return Respelt(False)
        if drops("odd") == drops("meant"):
            return Respelt(True, True)
        return Respelt(True, False) if drops("meant again") == drops("meant") else Respelt(False)

    def extent(self, history: History, seen: Respelt) -> str:
        return f"with its {history.check.variant}"

    def faults(self, history: History, seen: Respelt, kind: str) -> Iterator[Fault]:
        observed, advice = _FAULTS[history.check.variant]
        yield history.saw(
            BOUND_DIFFERS, observed, detail=BOUND_DIFFERS.detail(loses=history.check.variant, advice=advice)
        )
