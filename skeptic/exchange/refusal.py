"""Why a message or a request is turned away."""

from __future__ import annotations

from typing import Literal

from skeptic.core.errors import InputError

Why = Literal[
    "oversized",
    "malformed",
    "unsupported",
    "unknown_key",
    "tampered",
    "replayed",
    "expired",
    "early",
    "retracted",
    "unproven",
    "unknown_signal",
    "not_entitled",
]
# The same message may be accepted later.
PASSING = ("unknown_key", "early", "unknown_signal")


class Refusal(InputError):
    def __init__(self, why: Why, reason: str) -> None:
        super().__init__(f"{why}: {reason}")
        self.why, self.reason = why, reason
