"""A field that an update ignores alone may be stored when a flag that is already on is sent with it."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace

from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Fault, History, Probe
from skeptic.experiments.writes import changes
from skeptic.experiments.writes.one_write import Write
from skeptic.experiments.writes.round_trip import last_seen
from skeptic.rig.session import Caller, Inconclusive
from skeptic.targets.custody.holdings import Row
from skeptic.targets.gate import Withheld


async def seek(probe: Probe, field: Field, row: Row, other_than: Callable[[Json], Awaitable[Json]]) -> None:
    """Bisect the row's flags for one that suffices, and cite the write that shows it."""

    def held(path: str) -> Json:
        return probe.rows.field_of(row.data, probe.resource, path)

    async def suffice(flags: list[str]) -> bool:
        values = {field.path: await other_than(held(field.path))} | dict.fromkeys(flags, True)
        is_new = not changes.is_kept(values[field.path], held(field.path))
        write = await Write(probe, Caller(probe.session)).update(row, values)
        if not (is_new and write.kept(field.path)):
            return False
        if len(flags) == 1:
            probe.seen += [(f"beside {label}", each) for label, each in write.caller.seen]
            probe.note(beside=flags[0])
        return True

    known = [each.detail["beside"] for each in probe.earlier[-1:] if "beside" in each.detail]
    others = [path for path in probe.docs.form(probe.check.operation) if path != field.path and held(path) is True]
    flags = known if probe.earlier else others
    with contextlib.suppress(Inconclusive, Withheld):
        if not (flags and await suffice(flags)):
            return
        while len(flags) > 1:
            half, rest = flags[: len(flags) // 2], flags[len(flags) // 2 :]
            if await suffice(half):
                flags = half
            elif len(rest) > 1 or await suffice(rest):
                flags = rest
            else:
                return


def narrowed(history: History, fault: Fault) -> Fault:
    """The fault with its condition, where a cited write shows one."""
    name, flag = history.check.name, history.notes.get("beside")
    if not (flag and history.all("beside read")):
        return fault
    stored = dotted.get(last_seen(history, "beside read"), identity.row_field(name, history.resource))
    if not changes.is_kept(dotted.get(history.all("beside write")[-1].call.body, name), stored):
        return fault
    observed = f"It is accepted and not stored, unless {ticked(flag)} is sent as true in the same call."
    return replace(fault, observed=observed, detail=fault.detail | {"beside": flag})
