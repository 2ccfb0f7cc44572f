"""Whose limit a rate limit is. With one credential, a limit for each and a limit for all look the same."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict
from skeptic.rig.session import Budget, Inconclusive
from skeptic.targets.pair import Pair

# One success could be a refilled allowance. Three, each between refusals of the first credential, could not.
_TURNS = 3
_LARGEST, _LONGEST_WAIT = 300, 70


class WhoseLimit(Experiment[object]):
    name = "whose_limit"
    seeks = "other"
    template = "header_burst"
    phase = "burst"
    calls = 30
    budget = Budget(calls=2 * _LARGEST, seconds=2 * _LONGEST_WAIT)
    rivals: ClassVar = {
        "rate_limit_differs": "a burst gets the first credential throttled",
        "limit_for_each": "the second credential is served while the first is still refused",
        "limit_for_both": "the second credential was served before the burst, and is refused after it",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        """Only `falsify` has a second credential."""
        return iter(())

    async def run(self, probe: Probe) -> None:
        gate, setup = probe.session.gate, probe.check.setup
        if not isinstance(pair := gate.target, Pair):
            raise Inconclusive("it needs a second credential; give one with --other-header")
        if not (gate.local or probe.docs.settings.bursts):
            raise Inconclusive("bursts are sent to other hosts only with `bursts = true` in skeptic.toml")
        call = await plain_call(probe, probe.check.operation)
        await probe.sleep_until(time.time() + min(setup["seconds"], _LONGEST_WAIT) + 0.1)
        async with gate.alone() as send:
            with pair.as_second():
                probe.saw("second before", await send(call))
            for _ in range(min(2 * setup["allowed"] + 10, _LARGEST)):
                if not probe.saw("burst", await send(call)).ok:
                    break
            for _ in range(_TURNS):
                with pair.as_second():
                    probe.saw("second", await send(call))
                probe.saw("first", await send(call))

    def judge(self, history: History) -> Verdict:
        history.ok("second before")
        second = history.all("second")
        if any(each.status != 429 for each in (history.all("burst")[-1], *history.all("first"))):
            raise Inconclusive("the first credential was not throttled throughout")
        if all(each.ok for each in second):
            observed = "A second credential is served meanwhile, so the limit is not shared by all callers."
            return history.differs("rate_limit_differs", observed, detail={"shared": False})
        if all(each.status == 429 for each in second):
            observed = "A second credential from the same address is throttled with the first."
            return history.differs("rate_limit_differs", observed, detail={"shared": True})
        raise Inconclusive("the second credential was served at times")
