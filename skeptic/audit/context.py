"""All that is known at one step of a trace. Nothing that comes later is in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.reading import Reader
from skeptic.audit.replies import objects_in
from skeptic.audit.wording import TOKEN
from skeptic.english.naming import words


@dataclass
class Context:
    beliefs: Beliefs
    readers: Sequence[Reader]
    requests: list[str]
    actions: list[Action]  # every call so far
    turn: list[Action]  # those since the latest request

    def names(self) -> frozenset[str]:
        return self._names

    @cached_property
    def _names(self) -> frozenset[str]:
        """The words of the operations, their fields and their short arguments, without a final s."""
        found: set[str] = set()
        for action in self.actions[-50:]:
            found.update(word for word in words(action.operation) if word != action.verb)
            for row in objects_in(action)[:1]:
                found.update(word for name in row for word in words(name))
            for name, value in action.values[:100]:
                found.update(words(name), TOKEN.findall(value[:80].lower()) if isinstance(value, str) else ())
        return frozenset(word.removesuffix("s") for word in found)
