"""A page size that only the prose offers does nothing, or is refused."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import absences as stated
from skeptic.core import dotted
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.queries import ask, reads
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.kinds.parameter_ignored import PARAMETER_IGNORED
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.ledger.exchange import Exchange

_ASKED = 2


@dataclass(frozen=True)
class Told:
    size_is_refused: bool
    more_rows_come_without_it: bool | None = None
    reply_is_as_long_with_it: bool | None = None
    count: int = 0


def _lengths(reply: Exchange) -> dict[str, int]:
    members = [("", reply.body)] if isinstance(reply.body, list) else dotted.leaves(reply.body, depth=2)
    return {path: len(item) for path, item in members if isinstance(item, list)}


_TAKEN = {"size_is_refused": False, "more_rows_come_without_it": True}


class ToldSize(Experiment[Told]):
    name = "told_size"
    seeks = "parameter_ignored"
    template = "boundary"
    phase = "read"
    calls = 2
    rivals: ClassVar = {
        "docs": predicts("asking for two rows shortens the reply", **_TAKEN, reply_is_as_long_with_it=False),
        "parameter_ignored": predicts("as many rows come as without it", **_TAKEN, reply_is_as_long_with_it=True),
        "requirement_undocumented": predicts(
            "it is refused, between two calls without it that succeed", size_is_refused=True
        ),
        "few_rows": predicts(
            "it needs a reply with more than two rows", size_is_refused=False, more_rows_come_without_it=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reads(docs):
            if promise := stated.size_in_prose(docs, operation):
                yield self.check(operation, promise.parameter, "It sets how many rows come back.", promise)

    async def run(self, probe: Probe) -> None:
        await ask(probe, "without", {})
        if (await ask(probe, "with", {probe.check.name: _ASKED})).rejected:
            await ask(probe, "control", {})

    def observe(self, history: History) -> Told:
        without = _lengths(history.ok("without"))
        if history["with"].rejected:
            history.ok("control")
            return Told(True)
        count = max(without.values(), default=0)
        return Told(False, count > _ASKED, _lengths(history.ok("with")) == without, count)

    def extent(self, history: History, seen: Told) -> str:
        return f"for a size of {_ASKED}"

    def faults(self, history: History, seen: Told, kind: str) -> Iterator[Fault]:
        if seen.size_is_refused:
            detail = REQUIREMENT_UNDOCUMENTED.detail(location="query", rules={})
            yield history.saw(REQUIREMENT_UNDOCUMENTED, "It is not in the schema, and is refused.", detail=detail)
        else:
            observed = f"It is not in the schema, and asking for {_ASKED} rows gives {seen.count}."
            yield history.saw(PARAMETER_IGNORED, observed, detail=PARAMETER_IGNORED.detail(role="size"))
