"""When the next call may go: the set rate, Retry-After, and a pace learnt from throttling.

Each operation has a lane, and all share one more. A throttle holds its own operation's lane, and the shared one too
once it has struck two operations in a row. Nothing here sleeps or reads a clock.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque

MAX_WAIT = 120.0

# So many throttles among so many answers show a real limit. Random ones on a tenth of calls reach either mark less
# than once in 50,000 calls. Fewer will do while the pace is climbing above a limit that was already seen.
_DENSE = ((6, 7), (12, 30))
_DENSE_AGAIN = ((3, 7),)
_RECOVERY_SECONDS = 8.0


class Lane:
    def __init__(self, rate: float | None = None) -> None:
        self.held_until = 0.0
        self.throttled_since: float | None = None  # with no other answer since
        self._rate = rate or math.inf
        self._last_sent = -math.inf
        self._history: deque[bool] = deque(maxlen=30)
        self._passed: deque[float] = deque(maxlen=4096)
        self._learnt: tuple[float, float] | None = None  # calls a second that got through, and when
        self._strikes = 0
        self._struck_at = -math.inf

    def wait(self, now: float) -> float:
        return max(self.held_until, self._last_sent + 1 / self._current_rate(now)) - now

    def take(self, now: float) -> None:
        interval = 1 / self._current_rate(now)
        # Timers fire late. Counting from when a call was due keeps that from adding up.
        self._last_sent = max(self._last_sent + interval, now - min(interval / 2, 0.005))

    def hold(self, until: float) -> None:
        self.held_until = max(self.held_until, until)

    def note(self, now: float, *, throttled: bool) -> None:
        self._history.append(throttled)
        if not throttled:
            self._passed.append(now)
            self._strikes, self.throttled_since = 0, None
        elif self.throttled_since is None:
            self.throttled_since = now

    def strike(self, sent: float, now: float) -> int:
        """How many throttles came in a row. Calls that were in flight together count once."""
        if sent > self._struck_at or not self._strikes:
            self._strikes += 1
            self._struck_at = now
        return self._strikes

    def adapt(self, now: float) -> bool:
        """Slows to what got through in the last second, if the throttles are too dense to be chance."""
        climbing = self._learnt is not None and self._learnt[0] < self._current_rate(now)
        marks = _DENSE_AGAIN if climbing else _DENSE
        if not any(sum(list(self._history)[-answers:]) >= throttles for throttles, answers in marks):
            return False
        passed = sum(moment > now - 1 for moment in self._passed)
        if not passed:
            return False  # a closed door has no pace; the holds deal with it
        self._learnt = (max(passed, self._learnt[0] / 2 if self._learnt else 1), now)
        self._history.clear()
        return True

    def forget(self) -> None:
        self._learnt = None
        self._history.clear()

    def _current_rate(self, now: float) -> float:
        """Just under the learnt rate for two seconds, then ever faster until it is forgotten."""
        if self._learnt is not None:
            rate, since = self._learnt
            if now - since < _RECOVERY_SECONDS:
                return min(self._rate, rate * 0.9 * math.pow(2, ((now - since) / 4) ** 3))
            self._learnt = None
        return self._rate


class Pace:
    def __init__(self, rate: float | None, *, local: bool) -> None:
        self.shared = Lane(rate)
        self.lanes: defaultdict[str, Lane] = defaultdict(Lane)
        self._local = local
        self._in_a_row: set[str] = set()  # operations throttled since the last other answer
        self._lately: deque[str] = deque(maxlen=3)  # the operations of the latest throttles
        self._other_passed = False  # since an operation was first throttled, another has got through

    def backoff(self, failures: int) -> float:
        first, longest = (0.02, 1.0) if self._local else (0.5, 30.0)
        return min(longest, first * math.pow(2, min(failures, 20) - 1))

    def passed(self, operation: str, now: float) -> None:
        self.shared.note(now, throttled=False)
        self.lanes[operation].note(now, throttled=False)
        self._in_a_row.clear()
        if self._lately and operation != self._lately[-1]:
            self._other_passed = True

    def throttled(self, operation: str, sent: float, now: float, retry_after: float | None) -> None:
        lane = self.lanes[operation]
        # Someone else's service is given the benefit of the doubt: all wait, until the same operation is throttled
        # again although another got through in between.
        alone = self._local or (set(self._lately) == {operation} and self._other_passed)
        if self._lately and operation != self._lately[-1]:
            self._other_passed = False
        self._in_a_row.add(operation)
        self._lately.append(operation)
        for each in (lane, self.shared):
            each.note(now, throttled=True)
        for each in (lane,) if alone and len(self._in_a_row) == 1 else (lane, self.shared):
            each.hold(now + (retry_after or self.backoff(each.strike(sent, now))))
        if len(set(self._lately)) == 1:
            lane.adapt(now)
        elif self.shared.adapt(now):
            for each in self.lanes.values():
                each.forget()

    def worth_waiting(self, operation: str, now: float) -> bool:
        """False for an operation that has answered nothing but throttles for long, or a target that has."""
        everything = len(self._in_a_row) > 1
        since = (self.shared if everything else self.lanes[operation]).throttled_since
        return since is None or now - since < (MAX_WAIT if everything or not self._local else 5.0)
