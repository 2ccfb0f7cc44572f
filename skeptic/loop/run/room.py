"""Fitting a wave of probes into --max-objects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from skeptic.experiments.checks import Experiment
from skeptic.experiments.registry import experiments
from skeptic.loop.journal import Planned
from skeptic.loop.run.contact import FEW_ROWS, resources_behind
from skeptic.rig import recycling, stock
from skeptic.rig.rows import Rows

Wave = Callable[[Sequence[Planned]], Awaitable[None]]

_SPECIMENS = 10  # with a row in each state
_WORKING = 25  # the rows that all the experiments on one resource have, unless they fill its listing


async def within_room(rows: Rows, probes: Sequence[Planned], wave: Wave) -> None:
    """As many resources together as there is room for. What still lacked room is tried again with all of it."""
    groups: dict[str, list[Planned]] = defaultdict(list)
    for probe in probes:
        resource = rows.docs.resource_of(probe.check.operation)
        groups[resource.name if resource else probe.check.operation].append(probe)
    needs = {name: _needs(rows, name, own) for name, own in groups.items()}
    parts, place = recycling.batches(rows, needs), {probe: number for number, probe in enumerate(probes)}
    # A burst may leave the target throttling, so it waits for the last part.
    bursts = {probe: None for probe in probes if _experiment(probe).phase == "burst"}
    if len(parts) == 1 or len(bursts) == len(probes):
        bursts = {}
    for part in parts:
        await recycling.make_room(rows, recycling.jointly(needs[name] for name in part))
        rows.custody.cramped.clear()
        await wave(
            sorted((each for name in part for each in groups[name] if each not in bursts), key=place.__getitem__)
        )
        for name in [each for each in part if rows.custody.cramped & needs[each].keys()]:
            if again := [each for each in groups[name] if _may_have_lacked_rows(each)]:
                await recycling.clear_out(rows)
                await wave(again)
            # Where they crowded each other out once more, each gets the room to itself.
            for probe in filter(_was_refused_room, again):
                await recycling.clear_out(rows)
                await wave([probe])
    if bursts:
        await within_room(rows, list(bursts), wave)


def _experiment(probe: Planned) -> Experiment[Any]:
    return experiments()[probe.check.experiment]


def _needs(rows: Rows, name: str, probes: Sequence[Planned]) -> dict[str, int]:
    operations = dict.fromkeys(probe.check.operation for probe in probes)
    needs = {each: FEW_ROWS for key in operations for each in resources_behind(rows.docs, key)}
    if name in needs and any(_experiment(probe).phase != "burst" for probe in probes):
        needs[name] = min(_SPECIMENS + len(probes), _WORKING)
        if any(_experiment(probe).bulk for probe in probes):
            needs[name] += stock.room_to_fill(rows, rows.docs.model.resources[name])
    return needs


def _was_refused_room(probe: Planned) -> bool:
    return any(not last.judged and "--max-objects" in last.judgement.summary for last in probe.readings[-1:])


def _may_have_lacked_rows(probe: Planned) -> bool:
    """It could not make its calls, or they had an innocent explanation such as too few rows."""
    return any(
        last.judgement.outcome == "inconclusive" and bool(last.judgement.winner or not last.judged)
        for last in probe.readings[-1:]
    )
