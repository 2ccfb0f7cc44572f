"""One service under two credentials, behind one gate and so within one budget and pace."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.target import Target


class Pair:
    def __init__(self, first: Target, second: Target) -> None:
        self.name, self.local = first.name, first.local
        self._first, self._second, self._current = first, second, first

    @contextlib.contextmanager
    def as_second(self) -> Iterator[None]:
        """Every call carries the second credential, so nothing else may run meanwhile."""
        self._current = self._second
        try:
            yield
        finally:
            self._current = self._first

    async def send(self, call: Call) -> Exchange:
        return await self._current.send(call)

    def secrets(self) -> list[str]:
        return [*self._first.secrets(), *self._second.secrets()]

    async def aclose(self) -> None:
        try:
            await self._second.aclose()
        finally:
            await self._first.aclose()
