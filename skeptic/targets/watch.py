"""Tells a target that is down, or a credential that has expired, from one operation's own behaviour."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass

from skeptic.core.errors import TargetError
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.target import CANNOT_CONNECT, TIMED_OUT

# Repeats a read. None means that the policy no longer allows it.
Repeat = Callable[[Call], Awaitable[Exchange | None]]

_SILENCE_AT_FIRST, _SILENCE = 5, 20
_TIMEOUT_WEIGHT = 5  # a timeout is slow, so fewer of them must do
_CALLS_BETWEEN_403_CHECKS = 25
_RESUME = "then run the same command again: the run resumes where it stopped."


@dataclass(frozen=True)
class _Witness:
    """A read that succeeded."""

    call: Call
    # No write of ours can have removed what it reads. Some services answer 403 for a deleted object.
    steady: bool


class Watch:
    def __init__(self, name: str, busy: Callable[[], bool]) -> None:
        self.failure: str | None = None
        self.down = False
        self._name = name
        self._busy = busy
        self._lock = asyncio.Lock()
        self._seen = 0
        self._answered = self._wrote = False
        self._succeeded: set[str] = set()
        self._by_operation: dict[str, _Witness] = {}
        self._latest: _Witness | None = None
        self._steady: _Witness | None = None
        self._silence = 0  # these three count from the last other answer
        self._silent_operations: set[str] = set()
        self._forbidden = 0
        self._refused: list[Exchange] = []  # since the last success, while there is no witness
        self._checked_403 = -_CALLS_BETWEEN_403_CHECKS
        self._longest_403_run = 1
        self._trouble = ""

    def note(self, exchange: Exchange, *, read: bool) -> None:
        call = exchange.call
        self._seen += 1
        self._wrote |= not read
        if is_silent(exchange):
            self._trouble = exchange.error or f"status {exchange.status}"
            self._silence += _TIMEOUT_WEIGHT if self._trouble.startswith(TIMED_OUT) else 1
            self._silent_operations.add(call.operation)
            return
        self._answered, self._silence = True, 0
        self._silent_operations.clear()
        self._forbidden = self._forbidden + 1 if exchange.status == 403 else 0
        if exchange.status in (401, 403) and self._latest is None:
            self._refused.append(exchange)
        if exchange.ok:
            self._succeeded.add(call.operation)
            self._refused.clear()
            if read and call.link is None:
                witness = _Witness(call, steady=not (call.path and self._wrote))
                self._latest = self._by_operation[call.operation] = witness
                self._steady = witness if witness.steady else self._steady

    async def check(self, exchange: Exchange, repeat: Repeat, *, in_burst: bool = False) -> None:
        """Raises TargetError if this answer shows that the run cannot go on."""
        silent = is_silent(exchange)
        if not silent and exchange.status not in (401, 403):
            return
        # A burst cannot queue, since the check before it may be waiting for the burst to end.
        async with nullcontext() if in_burst else self._lock:
            if self.failure is None:
                await (self._check_silence(repeat) if silent else self._check_refusal(exchange, repeat))
            if self.failure is not None and (not silent or self.down):
                raise TargetError(self.failure)

    def require_access(self) -> None:
        if self.failure is None and not self._succeeded:
            if self._refused:
                self._refuse(self._refused[-1])
            elif self._silence and not self._answered:
                self._give_up()
        if self.failure is not None:
            raise TargetError(self.failure)

    async def _check_silence(self, repeat: Repeat) -> None:
        # One operation may always fail, which says nothing about the others.
        general = self._trouble.startswith(CANNOT_CONNECT) or len(self._silent_operations) >= 3
        if self._silence < (_SILENCE_AT_FIRST if general and not self._answered else _SILENCE):
            return
        witness = self._steady or self._latest
        if witness is not None:
            await repeat(witness.call)
        else:
            await self._let_others_land()
        if self._silence and (general or witness is not None or not self._answered):
            self._give_up()

    async def _check_refusal(self, exchange: Exchange, repeat: Repeat) -> None:
        if self._latest is None:
            await self._check_without_witness(exchange)
            return
        witnesses = [self._by_operation.get(exchange.call.operation), self._latest]
        if exchange.status == 403:
            # Ordinary 403s are common, so one is checked only now and then, or when a read that worked is refused, or
            # when more come in a row than ever before.
            due = self._seen - self._checked_403 >= _CALLS_BETWEEN_403_CHECKS
            if self._forbidden > self._longest_403_run:
                self._longest_403_run = 2 * self._forbidden
            elif not due and witnesses[0] != _Witness(exchange.call, steady=True):
                return
            self._checked_403 = self._seen
            witnesses = [next((witness for witness in witnesses if witness and witness.steady), self._steady)]
        # The same operation goes first, since the latest read may be one that needs no credentials.
        asked: list[Call] = []
        accepted = unheard = False
        for witness in (*witnesses, self._steady):
            if witness is None or witness.call in asked or (accepted and witness not in witnesses):
                continue
            asked.append(witness.call)
            again = await repeat(witness.call)
            if again is None:
                continue
            if again.status == 401 or (again.status == 403 and witness.steady):
                self._refuse(again)
                return
            accepted |= again.success
            unheard |= again.noise
        if exchange.status == 401 and unheard and not accepted:
            self._refuse(exchange)

    async def _check_without_witness(self, exchange: Exchange) -> None:
        if exchange.status == 401 and exchange.call.operation in self._succeeded:
            self._refuse(exchange)
        elif self._refused_widely():
            await self._let_others_land()
            if self._refused_widely():
                self._refuse(exchange)

    def _refused_widely(self) -> bool:
        unauthorised = {each.call.operation for each in self._refused if each.status == 401}
        # A whole section of an API may be for administrators alone, so it takes many more 403s.
        return len(unauthorised) >= 3 or len({each.call.operation for each in self._refused}) >= 20

    async def _let_others_land(self) -> None:
        """Failures come back sooner than successes, so calls in flight get a moment to show one."""
        for _ in range(200):
            if not self._busy():
                return
            await asyncio.sleep(0.01)

    def _refuse(self, exchange: Exchange) -> None:
        verb = "no longer accepts" if self._succeeded else "refuses"
        self.failure = (
            f"{self._name} {verb} the credentials ({exchange.status} from {exchange.call.operation}). "
            f"Pass valid ones with -H or under [auth], {_RESUME}"
        )

    def _give_up(self) -> None:
        verb = "has stopped answering" if self._answered else "does not answer"
        self.down = True
        self.failure = f"{self._name} {verb} ({self._trouble}). Check the address and that it is running, {_RESUME}"


def is_silent(exchange: Exchange) -> bool:
    """Nothing came, or only a gateway's word that the service is away."""
    return exchange.status in (None, 502, 503, 504)
