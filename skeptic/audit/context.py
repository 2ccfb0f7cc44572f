"""All that is known at one step of a trace. Nothing that comes later is in it."""

from __future__ import annotations

from dataclasses import dataclass

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs


@dataclass
class Context:
    beliefs: Beliefs
    requests: list[str]
    actions: list[Action]  # every call so far
    turn: list[Action]  # those since the latest request
