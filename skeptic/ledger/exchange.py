"""One call and its answer, in terms that hold for any protocol."""

from __future__ import annotations

from dataclasses import dataclass, field

from skeptic.core.dotted import ABSENT, Json
from skeptic.english.failures import tells_of_failure


@dataclass(frozen=True)
class Call:
    operation: str
    path: dict[str, Json] = field(default_factory=dict)
    query: dict[str, Json] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)  # never credentials; the target adds those
    body: Json = ABSENT
    link: str | None = None  # a next link of the same operation, sent in place of path and query


@dataclass(frozen=True)
class Ending:
    """How the task of a write that was accepted for later was seen to end."""

    failed: bool
    read: int  # the exchange that showed it
    at: float


@dataclass(frozen=True)
class Exchange:
    seq: int  # its place in the ledger
    call: Call
    method: str
    url: str
    started: float  # seconds since the epoch
    ended: float
    status: int | None = None  # None when no answer came
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    body: Json = ABSENT  # parsed JSON, the text when it is not JSON, ABSENT when empty
    error: str | None = None  # why no usable answer came
    ending: Ending | None = None

    @property
    def success(self) -> bool:
        return self.error is None and self.status is not None and 200 <= self.status < 300

    @property
    def ok(self) -> bool:
        """A success with no failure inside it or after it."""
        return self.success and not (self.failure_inside or self.task_failed)

    @property
    def task_failed(self) -> bool:
        return self.ending is not None and self.ending.failed

    @property
    def queued(self) -> bool:
        """Accepted for later, and not seen to end."""
        return self.status == 202 and self.ending is None

    @property
    def settled(self) -> float:
        """From when a read may be expected to show it."""
        return self.ending.at if self.ending else self.ended

    @property
    def answer(self) -> str:
        """Its status, for a sentence."""
        return f"{self.status} and a task that failed" if self.task_failed else str(self.status)

    @property
    def failure_inside(self) -> bool:
        body = self.body
        if self.method == "TOOL" and self.success and tells_of_failure(body):
            return True
        if not self.success or not isinstance(body, dict):
            return False
        if body.get("ok") is False or body.get("success") is False:
            return True
        # A row may well have a field named error, so it counts only when no row came with it.
        has_payload = any(body.get(name) for name in ("id", "data", "result", "results", "items"))
        return bool(body.get("error") or body.get("errors")) and not has_payload and len(body) <= 4

    @property
    def noise(self) -> bool:
        """Dropped connections, throttling and outages, which count for nobody."""
        return self.error is not None or self.status in (None, 408, 425, 429, 502, 503, 504, 529)

    @property
    def rejected(self) -> bool:
        """Turned down as invalid input, at once or by its task."""
        return self.status in (400, 422) or self.task_failed
