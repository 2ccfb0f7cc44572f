"""Several breaches in one write, where a refusal names each field that is wrong.

A bundle always holds a breach that was refused before, so it is no likelier to be stored than that one was. It can only
clear a promise: a field that its refusal does not name is tried alone.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from skeptic.core.dotted import Json
from skeptic.experiments.calls import complaints
from skeptic.experiments.checks import Check, Probe
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Inconclusive
from skeptic.targets.gate import Withheld

_MOST = 8


@dataclass(frozen=True)
class Known:
    """A breach that was refused when sent alone."""

    check: Check
    status: int | None
    complaints: complaints.Complaints


@dataclass
class OfOperation:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    known: Known | None = None
    sent: set[str] = field(default_factory=set)  # checks, alone or in a bundle
    cleared: dict[str, Exchange] = field(default_factory=dict)  # by check, a bundle's refusal that named its field

    def learn(self, check: Check, answer: Exchange) -> None:
        if answer.status in (400, 422) and (found := complaints.learn(answer, check.name)):
            self.known = Known(check, answer.status, found)


class Bundles(defaultdict[str, OfOperation]):
    is_futile = False  # the API names only the first field that is wrong

    @classmethod
    async def start(cls) -> Bundles:
        return cls(OfOperation)

    async def send(self, probe: Probe, checks: Iterable[Check], breach: Callable[[Check, str], Json]) -> None:
        """One rule of each field, from the first of these checks that are still to be sent."""
        own, mark = self[probe.check.operation], probe.rows.custody.new_mark()
        if (known := own.known) is None or known.check.name == probe.check.name:
            return
        values = {known.check.name: breach(known.check, mark)}
        bundled: list[Check] = []
        for check in checks:
            if check.id not in own.sent and check.name not in values and len(bundled) < _MOST:
                with contextlib.suppress(Inconclusive):
                    values[check.name] = breach(check, mark)
                    bundled.append(check)
        if len(bundled) < 2:
            return
        own.sent |= {each.id for each in bundled}
        with contextlib.suppress(Withheld):
            answer = await _write(probe, values)
            named = known.complaints.named(answer) if answer.status == known.status else set()
            # Were a field named that is right, the others might be named for no fault of their own.
            if {known.check.name} < named <= set(values):
                own.cleared |= {each.id: answer for each in bundled if each.name in named}
            elif not answer.noise:
                self.is_futile = not any(each.cleared for each in self.values())


async def _write(probe: Probe, values: dict[str, Json]) -> Exchange:
    rows, resource, caller = probe.rows, probe.resource, probe.aside()
    if probe.check.operation == resource.create:
        made = await rows.create(caller, resource, values=values, label="breaches")
        await rows.discard(made.row)
        return made.exchange
    async with rows.borrowed(resource) as row:
        answer = await rows.update(caller, probe.check.operation, row, values, "breaches")
        if answer.ok:
            await rows.discard(row)
        return answer
