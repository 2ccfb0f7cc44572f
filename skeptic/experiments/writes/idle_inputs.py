"""A query parameter of a create that the docs say is ignored, and that gets the write refused."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import writes as stated
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import writes
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.ledger.exchange import Exchange
from skeptic.rig.arguments import leads_elsewhere
from skeptic.rig.session import Inconclusive


@dataclass(frozen=True)
class Seen:
    write_is_accepted: bool
    accepted_without_it: bool | None = None


class IdleInput(Experiment[Seen]):
    name = "idle_input"
    seeks = "requirement_undocumented"
    template = "boundary"
    phase = "write"
    calls = 3
    rivals: ClassVar = {
        "docs": predicts("a write with it succeeds", write_is_accepted=True),
        "requirement_undocumented": predicts(
            "it is refused, between two writes without it that succeed",
            write_is_accepted=False,
            accepted_without_it=True,
        ),
        "other_cause": predicts("a write without it fails too", write_is_accepted=False, accepted_without_it=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for each in docs.operations[operation].located("query") if operation == resource.create else ():
                if not leads_elsewhere(each) and (promise := stated.is_ignored(operation, each)):
                    yield self.check(operation, each.name, "It is ignored.", promise)

    async def run(self, probe: Probe) -> None:
        """The write before it also meets "ignored after the first time"."""
        await probe.rows.plain(probe.resource)
        if not (await self._write(probe, "before", {})).ok:
            return
        if (await self._write(probe, "write", {probe.check.name: probe.rows.custody.new_mark()})).rejected:
            await self._write(probe, "control", {})

    @staticmethod
    async def _write(probe: Probe, label: str, query: dict[str, Json]) -> Exchange:
        rows, resource = probe.rows, probe.resource
        scope, mark = await rows.home(resource, "bench"), rows.custody.new_mark()
        call = await rows.create_call(probe, resource, scope, await rows.body(resource, "bench", mark, {}), mark)
        call = replace(call, query=call.query | query)
        return (await rows.send_create(probe, resource, scope, call, mark, label)).exchange

    def observe(self, history: History) -> Seen:
        history.ok("before")
        if history["write"].rejected:
            return Seen(False, history["control"].ok and not history["control"].queued)
        if history.ok("write").queued:
            raise Inconclusive("the write was only queued, and no task showed how it ended")
        return Seen(True)

    def extent(self, history: History, seen: Seen) -> str:
        return "a write with a made-up value succeeds"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        observed = f"It is not ignored: a write with a made-up value gets {history['write'].answer}."
        detail = REQUIREMENT_UNDOCUMENTED.detail(location="query", rules={})
        yield history.saw(REQUIREMENT_UNDOCUMENTED, observed, detail=detail)
