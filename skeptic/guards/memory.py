"""What guards remember between calls. It is bounded, kept in this process alone, and safe across threads."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from skeptic.guards.messages import Sleep, Steps, T

_ENTRY = 200  # about what a small entry takes, in characters


class Shelf:
    """A mapping that forgets its oldest entries once they are too many, too large together, or too old."""

    def __init__(self, size: int, seconds: float, room: int = 20_000_000) -> None:
        self._size, self._seconds, self._room = size, seconds, room
        self._entries: OrderedDict[Hashable, tuple[float, int, Any]] = OrderedDict()
        self._weight = 0
        self._lock = threading.Lock()

    def put(self, key: Hashable, value: Any = True, weight: int = 0) -> None:
        """`weight` is about the length of a large value as text."""
        now, weight = time.monotonic(), weight + _ENTRY + len(repr(key))
        with self._lock:
            self._drop(key)
            if weight > self._room:
                return
            self._entries[key] = now, weight, value
            self._weight += weight
            while self._entries:
                oldest, (since, _, _) = next(iter(self._entries.items()))
                if len(self._entries) <= self._size and self._weight <= self._room and now - since < self._seconds:
                    break
                self._drop(oldest)

    def get(self, key: Hashable) -> Any:
        with self._lock:
            since, _, value = self._entries.get(key, (0.0, 0, None))
        return value if time.monotonic() - since < self._seconds else None

    def pop(self, key: Hashable) -> Any:
        value = self.get(key)
        with self._lock:
            self._drop(key)
        return value

    def _drop(self, key: Hashable) -> None:
        self._weight -= self._entries.pop(key, (0.0, 0, None))[1]


class Memory:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.views = Shelf(32, 60)  # complete listings that a caller is paging through
        self.changed = Shelf(1_000, 3_600)  # when each resource was last written, which outdates its views
        self.too_long = Shelf(256, 300)  # listings that were walked in vain, which each page would otherwise repeat
        self.cursors = Shelf(10_000, 86_400)
        self.habits = Shelf(256, 300)  # at which end a listing shows new rows
        self.created = Shelf(100_000, 3_600)
        self.deleted = Shelf(100_000, 86_400)
        self.written = Shelf(10_000, 3_600)
        self.answers = Shelf(10_000, 86_400)  # by idempotency key
        self.slots = Shelf(1_000, 86_400)  # by caller and guard: when the latest paced calls go out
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
