"""How far one agent is trusted just now. Whoever knows something about an agent gives the auditor a `Standing`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Can only lower what a permit allows, never raise it."""

    share: float = 1.0  # every ceiling on an amount or on the number of calls is multiplied by this
    review_writes: bool = False  # each write needs a person, whatever its size
    reason: str = ""  # shown with a check that these limits decide

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise ValueError(f"share must be from 0 to 1, not {self.share!r}")


# From an agent's name to its limits. It is asked before every write, so a retraction takes effect at once.
Standing = Callable[[str], Limits]
