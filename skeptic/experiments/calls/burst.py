"""Throttling starts earlier than documented, or without the promised signal."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import calls as stated
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.queries import plain_call, reads
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.kinds.rate_limit_differs import RATE_LIMIT_DIFFERS
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Budget, Inconclusive

_UNSTATED = 24  # calls, within a second
_LARGEST = 150
# So many refusals in a row are a limit. A lone one may be anything.
_STREAK = 4
_SHORT_WINDOW = 10
_LONGEST_WAIT = 70
_THROTTLED = {"some_calls_are_served": True, "burst_is_throttled": True}


@dataclass(frozen=True)
class Seen:
    some_calls_are_served: bool
    burst_is_throttled: bool
    throttling_is_early: bool | None  # before the stated limit; or at all, where no 429 is declared
    promised_signal_is_missing: bool | None
    allowed: int
    spans_operations: bool


def _served(burst: list[Exchange]) -> int | None:
    """How many calls got through before a run of refusals, if there was one."""
    is_throttled = len(burst) >= _STREAK and all(each.status == 429 for each in burst[-_STREAK:])
    return sum(each.ok for each in burst) if is_throttled else None


class Burst(Experiment[Seen]):
    name = "burst"
    seeks = "rate_limit_differs"
    template = "header_burst"
    phase = "burst"
    calls = _UNSTATED
    budget = Budget(calls=2 * _LARGEST, seconds=2 * _LONGEST_WAIT)
    bulk = True
    rivals: ClassVar = {
        "docs": predicts(
            "as many calls as the docs allow get through, and any refusal carries the promised signal",
            some_calls_are_served=True,
            burst_is_throttled=False,
        ).otherwise(**_THROTTLED, throttling_is_early=False, promised_signal_is_missing=False),
        "rate_limit_differs": predicts(
            "a run of 429s starts sooner, at about the same call each time, or lacks the signal",
            **_THROTTLED,
            throttling_is_early=True,
        ).otherwise(**_THROTTLED, promised_signal_is_missing=True),
        "passing_trouble": predicts(
            "the allowance was spent before the burst began", some_calls_are_served=False, burst_is_throttled=True
        ),
    }
    transient = ("passing_trouble",)

    def plan(self, docs: Docs) -> Iterator[Check]:
        is_general_planned = False
        for operation in sorted(reads(docs), key=lambda key: key.count("{")):
            promise = stated.rate_limit(docs, operation)
            setup: dict[str, Json] = {"is_signalled": True} if stated.promises_retry_after(docs, operation) else {}
            if promise is None:
                if "429" in docs.operations[operation].responses and not setup:
                    continue  # it may throttle at any rate and in any way, so no burst could show a fault
                yield self.check(operation, None, "No rate limit is stated.", "unthrottled", **setup)
            elif promise.operation == operation or not is_general_planned or stated.names_a_path(promise):
                is_general_planned = is_general_planned or promise.operation != operation
                claim = "{requests:g} calls in {seconds:g} s are allowed.".format(**promise.value)
                yield self.check(operation, None, claim, promise, **setup)

    async def run(self, probe: Probe) -> None:
        gate, check = probe.session.gate, probe.check
        if not (gate.local or probe.docs.settings.bursts):
            raise Inconclusive("bursts are sent to other hosts only with `bursts = true` in skeptic.toml")
        limit = check.value if check.promise == "rate_limit" else {"requests": _UNSTATED - _STREAK, "seconds": 1}
        window, call = limit["seconds"], await plain_call(probe, check.operation)
        if probe.is_first and not probe.earlier and (shown := self._shown_already(probe, limit)):
            probe.cite("burst", *(probe.session.ledger.exchange(each.seq) for each in shown))
            return
        is_shared = check.promise == "rate_limit" and probe.docs.promise(check.operation, None, "rate_limit") is None

        def recent(within: float, *, anywhere: bool = is_shared) -> list[tuple[float, str, int | None]]:
            since = time.time() - within
            return [each for each in (gate.recent if anywhere else gate.recent_at[check.operation]) if each[0] > since]

        # After a refusal the allowance must come back first, so that the threshold is seen afresh.
        may_wait = window <= _SHORT_WINDOW or (probe.earlier and window <= _LONGEST_WAIT)
        is_limited = check.promise == "rate_limit" or any(status == 429 for _, _, status in recent(60))
        if may_wait and is_limited and (lately := recent(window)):
            await probe.sleep_until(lately[-1][0] + window + 0.1)
        await probe.sleep_until(probe.session.throttled_until.get(check.operation, 0))
        unaddressed = (each for each in reads(probe.docs) if "{" not in probe.docs.operations[each].path)
        others = [each for each in unaddressed if each != check.operation][:1]
        other = await plain_call(probe, others[0]) if others else None
        async with gate.alone() as send:
            probe.note(before=sum(status != 429 for _, _, status in recent(window)))
            probe.note(before_anywhere=sum(status != 429 for _, _, status in recent(window, anywhere=True)))
            burst: list[Exchange] = []
            while len(burst) < min(limit["requests"], _LARGEST) + _STREAK or burst[-1].status == 429:
                burst.append(probe.saw("burst", await send(call)))
                is_late = burst[-1].ended - burst[0].started > window and burst[-1].status != 429
                if _served(burst) is not None or is_late or not (burst[-1].ok or burst[-1].noise):
                    break
            if _served(burst) is not None:
                waits = [int(text) for each in burst if (text := each.headers.get("retry-after", "")).isdigit()]
                probe.session.throttled_until[check.operation] = time.time() + min(max(waits, default=0), _LONGEST_WAIT)
                if other:
                    probe.saw("other", await send(other))

    @staticmethod
    def _shown_already(probe: Probe, limit: dict[str, float]) -> list[Exchange]:
        """Other experiments' calls that came as thick as a burst would, if none was throttled."""
        made = [each for each in probe.session.reads.get(probe.check.operation, ()) if each.seq > probe.since]
        served = sorted((each for each in made if each.ok), key=lambda each: each.started)
        count = int(min(limit["requests"], _LARGEST)) + _STREAK
        if any(status == 429 for _, _, status in probe.session.gate.recent_at[probe.check.operation]):
            return []
        spans = (served[start : start + count] for start in range(len(served) - count + 1))
        # In half of a stated window, since a fixed one can end in the middle of them.
        within = limit["seconds"] / (2 if probe.check.promise == "rate_limit" else 1)
        return next((each for each in spans if each[-1].ended - each[0].started <= within), [])

    def observe(self, history: History) -> Seen:
        burst, check = history.all("burst"), history.check
        served, is_served = _served(burst), any(each.ok for each in burst)
        if served is None:
            if not is_served:
                raise Inconclusive(f"the call was refused with {burst[-1].status}")
            return Seen(is_served, False, None, None, sum(each.ok for each in burst), False)
        spans = any(each.status == 429 for each in history.all("other"))
        allowed = served + history.notes["before_anywhere" if spans else "before"]
        is_early = (
            allowed < 0.9 * check.value["requests"]
            if check.promise == "rate_limit"
            else "429" not in history.docs.operations[check.operation].responses
        )
        is_bare = any("retry-after" not in each.headers for each in burst[-_STREAK:])
        return Seen(is_served, True, is_early, is_bare and check.setup.get("is_signalled", False), allowed, spans)

    def extent(self, history: History, seen: Seen) -> str:
        return "it throttles as the docs describe" if seen.burst_is_throttled else f"for {seen.allowed} calls in a row"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        check = history.check
        saw = partial(
            history.saw,
            RATE_LIMIT_DIFFERS,
            value=seen.allowed,
            operation="*" if seen.spans_operations else check.operation,
            detail=RATE_LIMIT_DIFFERS.detail(seconds=check.value["seconds"] if check.promise == "rate_limit" else 1),
        )
        if seen.throttling_is_early:
            yield saw(f"About {seen.allowed} calls in quick succession get through, and then 429.", tolerance=0.25)
        if seen.promised_signal_is_missing:
            # The fault is the missing header, so the threshold need not repeat.
            claim = "A 429 carries Retry-After."
            yield saw("A 429 can come without Retry-After.", tolerance=1, basis="contradiction", claim=claim)
