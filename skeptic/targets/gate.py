"""The one way to a target: policy, budget, pace, masking and the ledger, for every call."""

from __future__ import annotations

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from skeptic.core.errors import InputError, SkepticError, TargetError
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.store import Ledger
from skeptic.targets.masking import Mask
from skeptic.targets.pace import MAX_WAIT, Lane, Pace
from skeptic.targets.quota import quotas, retry_after
from skeptic.targets.repeats import STOPPED, Repeats
from skeptic.targets.target import OFF_ORIGIN, OFF_PATH, TIMED_OUT, UNUSABLE, Target
from skeptic.targets.watch import Watch, is_silent

MAX_IN_FLIGHT = 8
REMOTE_CALLS, REMOTE_RATE = 500, 2.0

_THROTTLES = (429, 529)
_MAX_THROTTLES = 30  # for one call
_SHORT_WINDOW = 5.0  # a quota that refills this soon is waited for


class Withheld(SkepticError):
    """The policy does not allow this call, and it was not sent."""


class BudgetSpent(SkepticError):
    """No more calls can be made within the limits. The message says which limit."""


@dataclass(frozen=True)
class Limits:
    max_calls: int | None = None
    max_seconds: float | None = None
    rate: float | None = None  # calls a second

    def __post_init__(self) -> None:
        if self.rate is not None and not self.rate > 0:
            raise InputError(f"--rate is {self.rate:g}. Give the calls a second as a number above 0.")

    @classmethod
    def for_target(
        cls, target: Target, max_calls: int | None = None, max_seconds: float | None = None, rate: float | None = None
    ) -> Limits:
        if target.local:
            return cls(max_calls, max_seconds, rate)
        return cls(REMOTE_CALLS if max_calls is None else max_calls, max_seconds, REMOTE_RATE if rate is None else rate)


class Gate:
    def __init__(
        self,
        target: Target,
        ledger: Ledger,
        *,
        policy: Callable[[Call], None],
        limits: Limits,
        is_read: Callable[[str], bool],
        clock: Callable[[], float] = time.time,
        deliver: Callable[[Target, Call], Awaitable[Exchange]] = lambda target, call: target.send(call),
    ) -> None:
        self.target = target
        self.local = target.local
        self.calls = 0
        self.recent: list[tuple[float, str, int | None]] = []
        self.recent_at: dict[str, list[tuple[float, str, int | None]]] = defaultdict(list)  # by operation
        self.mask = Mask(ledger.directory)
        self.mask.learn(target.secrets())
        self._ledger = ledger
        self._policy = policy
        self._limits = limits
        self._is_read = is_read
        self._clock = clock
        self._deliver = deliver
        self._began = clock()
        self._pace = Pace(limits.rate, local=target.local)
        self._watch = Watch(target.name, busy=lambda: self._in_flight > 0)
        self._repeats = Repeats(ledger)
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._turn = asyncio.Lock()
        self._slots = asyncio.Semaphore(MAX_IN_FLIGHT)
        self._in_flight = 0
        self._idle = asyncio.Event()
        self._quota_sizes: dict[str, float] = {}
        self._quota_spent_until = 0.0

    @property
    def elapsed(self) -> float:
        return self._clock() - self._began

    @property
    def remaining_calls(self) -> int | None:
        return None if self._limits.max_calls is None else max(0, self._limits.max_calls - self.calls)

    async def send(self, call: Call, *, retries: int = 4, urgent: bool = False) -> Exchange:
        """The last attempt, masked and recorded. With `retries=0` there is one attempt, even after a 429.

        `urgent` is for clean-up: it passes the budgets and refused credentials, but keeps the pace.
        """
        exchange = await self._persist(call, retries, urgent)
        if not urgent:
            await self._watch.check(exchange, partial(_if_allowed, self._persist))
        elif self._watch.down and exchange.status is None:
            raise TargetError(self._watch.failure)
        return exchange

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[Callable[[Call], Awaitable[Exchange]]]:
        """For a burst: nobody else sends, and the `send` that is yielded neither paces nor retries.

        It does wait for a Retry-After from before the burst. `Gate.send` inside the block would wait for ever.
        """
        holds: dict[str, float] = {}

        async def attempt(call: Call) -> Exchange:
            self._admit(call, urgent=False, burst=True)
            held = max(self._pace.shared.held_until, self._pace.lanes[call.operation].held_until)
            await self._sleep(held - time.monotonic(), urgent=False, asked=True)
            async with self._slots:
                self._admit(call, urgent=False, burst=True)
                exchange = await self._transmit(call)
            if (wait := self._retry_after(exchange)) is not None:
                holds[call.operation] = time.monotonic() + wait
            return exchange

        async def send(call: Call) -> Exchange:
            exchange = await attempt(call)
            if exchange.status == 401:  # a 403, a 503 or a dropped connection may be how this service throttles
                await self._watch.check(exchange, partial(_if_allowed, attempt), in_burst=True)
            return exchange

        async with self._turn:
            while self._in_flight:
                self._idle.clear()
                await self._idle.wait()
            try:
                yield send
            finally:
                for operation, until in holds.items():
                    self._pace.lanes[operation].hold(until)

    def require_access(self) -> None:
        """Raises TargetError if every call so far went unanswered, or none succeeded and some were refused.

        For the end of recon: an API with one or two operations never shows enough refusals for `send` to be sure.
        """
        self._watch.require_access()

    async def _persist(self, call: Call, retries: int = 4, urgent: bool = False) -> Exchange:
        failures = throttles = timeouts = 0
        while True:
            exchange = await self._attempt(call, urgent)
            error = exchange.error or ""
            if not exchange.noise or not retries or error.startswith((OFF_ORIGIN, OFF_PATH, UNUSABLE, STOPPED)):
                return exchange
            if exchange.status != 429 and not self._is_read(call.operation):
                return exchange  # it may have taken effect
            throttled = exchange.status in _THROTTLES
            if throttled and throttles < _MAX_THROTTLES and self._pace.worth_waiting(call.operation, time.monotonic()):
                throttles += 1
                continue
            failures += 1
            timeouts += error.startswith(TIMED_OUT)
            if failures > retries or timeouts > 1:
                return exchange
            if not throttled:  # a throttle has set its own hold
                await self._sleep(self._pace.backoff(failures), urgent)

    async def _attempt(self, call: Call, urgent: bool) -> Exchange:
        self._admit(call, urgent)
        if unsent := self._unsent(call):
            return unsent
        await self._take_slot(call.operation, urgent)
        try:
            self._admit(call, urgent)  # again, since much may have changed during the wait
            sent = time.monotonic()
            exchange = await self._transmit(call)
        finally:
            self._slots.release()
        now, wait = time.monotonic(), self._retry_after(exchange)
        if exchange.status in _THROTTLES or (exchange.status == 403 and wait is not None):
            self._pace.throttled(call.operation, sent, now, wait)
        elif not is_silent(exchange):
            self._pace.passed(call.operation, now)
        elif wait is not None:
            (self._pace.lanes[call.operation] if self.local else self._pace.shared).hold(now + wait)
        if not self.local:
            self._mind_quota(exchange, now)
        return exchange

    async def _take_slot(self, operation: str, urgent: bool) -> None:
        """Queues first with the same operation and then with all, so that a held operation blocks no other."""
        lane, shared = self._pace.lanes[operation], self._pace.shared
        async with self._queues[operation]:
            while True:
                await self._wait_for(lane, urgent)
                async with self._turn:
                    await self._slots.acquire()
                    try:
                        await self._wait_for(shared, urgent)
                    except BaseException:
                        self._slots.release()
                        raise
                    if lane.held_until <= (now := time.monotonic()):
                        lane.take(now)
                        shared.take(now)
                        return
                    self._slots.release()

    async def _wait_for(self, lane: Lane, urgent: bool) -> None:
        while (wait := lane.wait(now := time.monotonic())) > 0:
            await self._sleep(wait, urgent, asked=lane.held_until > now)

    async def _sleep(self, seconds: float, urgent: bool, *, asked: bool = False) -> None:
        if seconds <= 0:
            return
        cause = f"the target asks for a pause of {math.ceil(seconds):,} s, and " if asked else ""
        if asked and seconds > MAX_WAIT:
            raise BudgetSpent(f"{cause}Skeptic waits at most {MAX_WAIT:g} s; run again after it to resume")
        budget = self._limits.max_seconds
        if not urgent and budget is not None and self.elapsed + seconds >= budget:
            raise BudgetSpent(f"{cause}the budget of {budget:g} s (--max-seconds) ends before the next call is due")
        await asyncio.sleep(seconds)

    def _admit(self, call: Call, urgent: bool, *, burst: bool = False) -> None:
        if self._watch.failure is not None and not urgent:
            raise TargetError(self._watch.failure)
        self._policy(call)
        if urgent:
            return
        if self.remaining_calls == 0:
            raise BudgetSpent(f"the budget of {self._limits.max_calls:,} calls (--max-calls) is spent")
        if self._limits.max_seconds is not None and self.elapsed >= self._limits.max_seconds:
            raise BudgetSpent(f"the budget of {self._limits.max_seconds:g} s (--max-seconds) is spent")
        if not burst and time.monotonic() < self._quota_spent_until:
            raise BudgetSpent("half of the target's advertised quota is used; run again once it refills to resume")

    async def _transmit(self, call: Call) -> Exchange:
        if unsent := self._unsent(call):
            return unsent
        self.calls += 1
        self._in_flight += 1
        read = self._is_read(call.operation)
        began = self._repeats.begin(read=read)
        try:
            answer = await self._deliver(self.target, self.mask.restore(call))
        except (ValueError, Withheld):
            self.calls -= 1  # the target would not spell or allow it, so nothing was sent
            raise
        finally:
            self._repeats.end(read=read)
            self._in_flight -= 1
            if not self._in_flight:
                self._idle.set()
        self.mask.learn(self.target.secrets())
        exchange = self._ledger.add_exchange(self.mask.exchange(answer))
        self.recent.append((exchange.started, call.operation, exchange.status))
        self.recent_at[call.operation].append(self.recent[-1])
        if exchange.error not in (OFF_ORIGIN, OFF_PATH):
            self._watch.note(exchange, read=read)
            self._repeats.note(exchange, began, read=read)
        return exchange

    def _unsent(self, call: Call) -> Exchange | None:
        """A read that uses something up is recorded as unanswered, which every caller is ready for."""
        error, now = self._repeats.objection(call), self._clock()
        if error is None:
            return None
        return self._ledger.add_exchange(self.mask.exchange(Exchange(0, call, "", "", now, now, error=error)))

    def _retry_after(self, exchange: Exchange) -> float | None:
        return retry_after(exchange.headers, self._clock()) if (exchange.status or 0) >= 400 else None

    def _mind_quota(self, exchange: Exchange, now: float) -> None:
        """Leaves half of each advertised quota to its other users."""
        for quota in quotas(exchange.headers, self._clock()):
            size = self._quota_sizes[quota.name] = max(quota.remaining + 1, self._quota_sizes.get(quota.name, 0))
            if quota.remaining > (quota.limit or size) / 2:
                continue
            if quota.reset is not None and quota.reset <= _SHORT_WINDOW:
                self._pace.shared.hold(now + quota.reset)
            else:
                self._quota_spent_until = max(self._quota_spent_until, now + (quota.reset or math.inf))


async def _if_allowed(send: Callable[[Call], Awaitable[Exchange]], call: Call) -> Exchange | None:
    try:
        exchange = await send(call)
    except Withheld:
        return None
    return None if (exchange.error or "").startswith(STOPPED) else exchange
