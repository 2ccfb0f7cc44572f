"""Pages that one reading was served, kept so that another which would ask the same need not."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from skeptic.ledger.exchange import Call, Exchange


@dataclass(frozen=True)
class Sharer:
    check: str
    since: int  # where its predictions are in the ledger


@dataclass
class _Kept:
    exchanges: list[Exchange]
    cited_by: set[str]


class SharedPages:
    """The latest walk from each first call. One that is older than `lifetime` seconds is forgotten."""

    def __init__(self, lifetime: float) -> None:
        self._lifetime = lifetime
        self._kept: dict[str, _Kept] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def asking(self, call: Call) -> asyncio.Lock:
        """Those who would ask the same take turns, so that the later ones can use the answer."""
        return self._locks[repr(call)]

    def keep(self, call: Call, sharer: Sharer, exchanges: Sequence[Exchange]) -> None:
        self._kept = {key: each for key, each in self._kept.items() if self._is_recent(each)}
        if all(each.ok for each in exchanges):
            self._kept[repr(call)] = _Kept(list(exchanges), {sharer.check})

    def offer(self, call: Call, sharer: Sharer, after: float) -> list[Exchange]:
        """Pages asked for after that moment and after the predictions. No check has the same ones twice."""
        kept = self._kept.get(repr(call))
        if kept is None or sharer.check in kept.cited_by or not self._is_recent(kept):
            return []
        first = kept.exchanges[0]
        return kept.exchanges if first.seq > sharer.since and first.started >= after else []

    def taken(self, call: Call, sharer: Sharer) -> None:
        self._kept[repr(call)].cited_by.add(sharer.check)

    def _is_recent(self, kept: _Kept) -> bool:
        return time.time() - kept.exchanges[0].started < self._lifetime
