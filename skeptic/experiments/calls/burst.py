"""Throttling starts earlier than documented, or without the promised signal."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Promise
from skeptic.english.mentions import mentions
from skeptic.english.promises import prose
from skeptic.experiments.calls.queries import plain_call, reads
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, holds
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Budget, Disturbed, Inconclusive

_UNSTATED = 24  # calls, within a second
_LARGEST = 150
# So many refusals in a row are a limit. A lone one may be anything.
_STREAK = 4
_SHORT_WINDOW = 10
_LONGEST_WAIT = 70


def _applies(sentence: str, docs: Docs, operation: str) -> bool:
    """A sentence about the whole API speaks of this operation unless it names others only."""
    named = re.findall(r"(?<![\w/])/[A-Za-z][\w/{}-]*", sentence)
    return not named or docs.operations[operation].path in named


def _stated(docs: Docs, operation: str) -> Promise | None:
    general = (each for each in docs.promises.general("rate_limit") if _applies(each.quote, docs, operation))
    return docs.promise(operation, None, "rate_limit") or next(general, None)


def _served(burst: list[Exchange]) -> int | None:
    """How many calls got through before a run of refusals, if there was one."""
    is_throttled = len(burst) >= _STREAK and all(each.status == 429 for each in burst[-_STREAK:])
    return sum(each.ok for each in burst) if is_throttled else None


class Burst(Experiment[object]):
    name = "burst"
    seeks = "rate_limit_differs"
    template = "header_burst"
    phase = "burst"
    calls = _UNSTATED
    budget = Budget(calls=2 * _LARGEST, seconds=2 * _LONGEST_WAIT)
    bulk = True
    rivals: ClassVar = {
        "docs": "as many calls as the docs allow get through, and any refusal carries the promised signal",
        "rate_limit_differs": "a run of 429s starts sooner, at about the same call each time, or lacks the signal",
        "passing_trouble": "a 429 is followed by successes",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        is_general_planned = False
        for operation in sorted(reads(docs), key=lambda key: key.count("{")):
            promise = _stated(docs, operation)
            if promise is None:
                yield self.check(operation, None, "No rate limit is stated.", "unthrottled")
            elif promise.operation == operation or not is_general_planned or "/" in promise.quote:
                is_general_planned = is_general_planned or promise.operation != operation
                claim = "{requests:g} calls in {seconds:g} s are allowed.".format(**promise.value)
                yield self.check(operation, None, claim, promise)

    async def run(self, probe: Probe) -> None:
        gate, check = probe.session.gate, probe.check
        if not (gate.local or probe.docs.settings.bursts):
            raise Inconclusive("bursts are sent to other hosts only with `bursts = true` in skeptic.toml")
        stated = check.value if check.promise == "rate_limit" else {"requests": _UNSTATED - _STREAK, "seconds": 1}
        window, call = stated["seconds"], await plain_call(probe, check.operation)
        if probe.is_first and not probe.earlier and (shown := self._shown_already(probe, stated)):
            probe.cite("burst", *(probe.session.ledger.exchange(each.seq) for each in shown))
            return
        is_shared = check.promise == "rate_limit" and probe.docs.promise(check.operation, None, "rate_limit") is None

        def recent(within: float, *, anywhere: bool = is_shared) -> list[tuple[float, str, int | None]]:
            since = time.time() - within
            return [each for each in gate.recent if each[0] > since and (anywhere or each[1] == check.operation)]

        # After a refusal the allowance must come back first, so that the threshold is seen afresh.
        may_wait = window <= _SHORT_WINDOW or (probe.earlier and window <= _LONGEST_WAIT)
        is_limited = check.promise == "rate_limit" or any(status == 429 for _, _, status in recent(60))
        if may_wait and is_limited and (lately := recent(window)):
            await probe.sleep_until(lately[-1][0] + window + 0.1)
        await probe.sleep_until(probe.session.throttled_until.get(check.operation, 0))
        others = [each for each in reads(probe.docs) if each != check.operation and "{" not in each][:1]
        other = await plain_call(probe, others[0]) if others else None
        async with gate.alone() as send:
            probe.note(before=sum(status != 429 for _, _, status in recent(window)))
            probe.note(before_anywhere=sum(status != 429 for _, _, status in recent(window, anywhere=True)))
            burst: list[Exchange] = []
            while len(burst) < min(stated["requests"], _LARGEST) + _STREAK or burst[-1].status == 429:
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
    def _shown_already(probe: Probe, stated: dict[str, float]) -> list[Exchange]:
        """Other experiments' calls that came as thick as a burst would, if none was throttled."""
        made = [each for each in probe.session.reads.get(probe.check.operation, ()) if each.seq > probe.since]
        served = sorted((each for each in made if each.ok), key=lambda each: each.started)
        count = int(min(stated["requests"], _LARGEST)) + _STREAK
        if any(each[1:] == (probe.check.operation, 429) for each in probe.session.gate.recent):
            return []
        spans = (served[start : start + count] for start in range(len(served) - count + 1))
        # In half the window, since a fixed one can end in the middle of them.
        return next((each for each in spans if each[-1].ended - each[0].started <= stated["seconds"] / 2), [])

    def judge(self, history: History) -> Verdict:
        burst, check, docs = history.all("burst"), history.check, history.docs
        served = _served(burst)
        if served is None:
            if not any(each.ok for each in burst):
                raise Inconclusive(f"the call was refused with {burst[-1].status}")
            return holds(f"for {sum(each.ok for each in burst)} calls in a row")
        if not served:
            raise Disturbed("the allowance was spent before the burst began", "passing_trouble")
        spans = any(each.status == 429 for each in history.all("other"))
        allowed = served + history.notes["before_anywhere" if spans else "before"]
        declaration = docs.operations[check.operation].responses.get("429")
        told = [each for each in prose.sentences(history.general) if _applies(each, docs, check.operation)]
        text = "\n\n".join([history.text, *told])
        is_unsignalled = not docs.tools and any("retry-after" not in each.headers for each in burst[-_STREAK:])
        is_signal_promised = (declaration and "retry-after" in declaration.headers) or re.search(
            r"(?i)retry-after", text
        )
        is_early = (
            allowed < 0.9 * check.value["requests"] and "burst" not in text.lower()
            if check.promise == "rate_limit"
            else not (declaration or mentions(text, "throttle"))
        )
        window = check.value["seconds"] if check.promise == "rate_limit" else 1
        named = {"operation": "*" if spans else check.operation, "detail": {"seconds": window}}
        if is_early:
            observed = f"About {allowed} calls in quick succession get through, and then 429."
            return history.differs("rate_limit_differs", observed, allowed, tolerance=0.25, **named)
        if (
            is_unsignalled
            and is_signal_promised
            and not re.search(r"(?i)(may|might|usually|if present)[^.]*retry-after", text)
        ):
            # The fault is the missing header, so the threshold need not repeat.
            claim, observed = "A 429 carries Retry-After.", "A 429 can come without Retry-After."
            return history.differs(
                "rate_limit_differs", observed, allowed, tolerance=1, basis="contradiction", claim=claim, **named
            )
        return holds("it throttles as the docs describe")
