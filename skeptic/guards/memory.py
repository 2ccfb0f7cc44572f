"""What guards remember between calls. It is bounded, kept in this process alone, and safe across threads."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from skeptic.guards.messages import Sleep, Steps, T


class Shelf:
    """A mapping that forgets its oldest entries."""

    def __init__(self, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self._entries: OrderedDict[Hashable, tuple[float, Any]] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, key: Hashable, value: Any = True) -> None:
        with self._lock:
            self._entries[key] = time.monotonic(), value
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)

    def get(self, key: Hashable) -> Any:
        with self._lock:
            since, value = self._entries.get(key, (0.0, None))
        return value if time.monotonic() - since < self._seconds else None

    def pop(self, key: Hashable) -> Any:
        value = self.get(key)
        with self._lock:
            self._entries.pop(key, None)
        return value


class Memory:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.views = Shelf(32, 60)  # complete listings that a caller is paging through
        self.too_long = Shelf(256, 300)  # listings that were walked in vain, which each page would otherwise repeat
        self.cursors = Shelf(10_000, 86_400)
        self.existing = Shelf(64, 60)  # the rows that were there before a create
        self.created = Shelf(100_000, 3_600)
        self.deleted = Shelf(100_000, 86_400)
        self.written = Shelf(10_000, 3_600)
        self.answers = Shelf(10_000, 86_400)  # by idempotency key
        self.slots: dict[str, list[float]] = {}  # by guard: when its latest paced calls go out
        self.creating: dict[Hashable, Any] = {}  # creates under way
        self._busy: set[Hashable] = set()

    def in_turn(self, key: Hashable, steps: Steps[T]) -> Steps[T]:
        """Runs the steps once no other call holds the key. It polls, which suits threads and tasks alike."""
        while True:
            with self.lock:
                if key not in self._busy:
                    self._busy.add(key)
                    break
            yield Sleep(0.01)
        try:
            return (yield from steps)
        finally:
            self._busy.discard(key)
