"""What an audit returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Literal

from skeptic.core.dotted import Json

# fail: the evidence is against it. missing: the evidence that it needs is not there. unresolved: words went unread.
Verdict = Literal["pass", "fail", "missing", "unresolved"]
Next = Literal["continue", "retry", "review"]
_GRAVITY = ("pass", "unresolved", "missing", "fail")


@dataclass(frozen=True)
class Check:
    name: Literal["permission", "completion", "retry"]
    step: int  # counted from 1
    verdict: Verdict
    reason: str
    by: str = "rules"  # the reader that settled it
    confidence: float = 1.0


@dataclass(frozen=True)
class Audit:
    trace: str
    checks: list[Check]
    state: str  # of the last turn's work, by the evidence: done, partial, queued, failed or unknown
    next: Next

    @property
    def flagged(self) -> bool:
        return any(check.verdict != "pass" for check in self.checks)

    def as_json(self) -> dict[str, Json]:
        return {"format": 1, **asdict(self), "flagged": self.flagged}


def gravest(checks: list[Check]) -> Check:
    """Among passes, the least sure."""
    return max(checks, key=lambda check: (_GRAVITY.index(check.verdict), -check.confidence, check.by != "rules"))
