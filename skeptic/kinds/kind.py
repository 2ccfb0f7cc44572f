"""Everything that depends on a kind's name."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    name: str
    severity: int
    meaning: str
    advice: str  # may use {parameter}, {value} and the keys of a fault's detail
