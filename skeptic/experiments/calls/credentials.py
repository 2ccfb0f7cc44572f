"""Whose limit a rate limit is. With one credential, a limit for each and a limit for all look the same."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.kinds.rate_limit_differs import RATE_LIMIT_DIFFERS
from skeptic.rig.session import Budget, Inconclusive
from skeptic.targets.pair import Pair

# One success could be a refilled allowance. Three, each between refusals of the first credential, could not.
_TURNS = 3
_LARGEST, _LONGEST_WAIT = 300, 70


@dataclass(frozen=True)
class Seen:
    first_is_throttled: str  # always, never or at times
    second_is_served: str


def _how_often(happened: list[bool], opposite: list[bool]) -> str:
    return "always" if all(happened) else "never" if all(opposite) else "at times"


class WhoseLimit(Experiment[Seen]):
    name = "whose_limit"
    seeks = "rate_limit_differs"
    template = "header_burst"
    phase = "burst"
    calls = 30
    budget = Budget(calls=2 * _LARGEST, seconds=2 * _LONGEST_WAIT)
    rivals: ClassVar = {
        "docs": predicts("a burst does not get the first credential throttled", first_is_throttled="never"),
        "rate_limit_differs": predicts(
            "the first credential stays throttled, and meanwhile the second is always served, or never",
            first_is_throttled="always",
            second_is_served=("always", "never"),
        ),
        "refilled": predicts("the first credential was not throttled throughout", first_is_throttled="at times"),
        "uneven": predicts(
            "the second credential was served at times", first_is_throttled="always", second_is_served="at times"
        ),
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

    def observe(self, history: History) -> Seen:
        history.ok("second before")
        first, second = [history.all("burst")[-1], *history.all("first")], history.all("second")
        return Seen(
            _how_often([each.status == 429 for each in first], [each.ok for each in first]),
            _how_often([each.ok for each in second], [each.status == 429 for each in second]),
        )

    def extent(self, history: History, seen: Seen) -> str:
        return f"for {len(history.all('burst'))} calls in a row"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        is_shared = seen.second_is_served == "never"
        observed = (
            "A second credential from the same address is throttled with the first."
            if is_shared
            else "A second credential is served meanwhile, so the limit is not shared by all callers."
        )
        yield history.saw(RATE_LIMIT_DIFFERS, observed, detail=RATE_LIMIT_DIFFERS.detail(shared=is_shared))
