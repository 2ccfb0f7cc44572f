"""Which lies are being told right now."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

from lab.lies import Quirk
from lab.plan import Json, Plan


class Switches:
    def __init__(self, plan: Plan, on: Iterable[str]) -> None:
        self.plan = plan
        self.lies = dict(plan.lies)
        self.on: set[str] = set()
        for name in on:
            self.set(name, True)

    def set(self, name: str, on: bool, value: object = None) -> None:
        if name not in self.lies:
            raise LookupError(f"seed {self.plan.seed} has no lie named {name!r}; it has {', '.join(self.lies)}")
        if value is not None:
            old = self.lies[name].value
            if old is None:
                raise ValueError(f"{name} has no number")
            if isinstance(value, bool) or not isinstance(value, int | type(old)) or not 0 < value < math.inf:
                raise ValueError(f"{name} takes a positive {'whole ' if isinstance(old, int) else ''}number")
            self.lies[name] = replace(self.lies[name], value=type(old)(value))
        if on:
            self.on.add(name)
        else:
            self.on.discard(name)

    def at(self, name: str, where: str, part: str = "") -> Quirk | None:
        """The behaviour of that name in force at this place, be it a lie or its documented twin."""
        lie = self.lies.get(name)
        if lie and name in self.on and lie.where == where and part in ("", lie.part):
            return lie
        return self.plan.twin(name, where, part)

    def number(self, name: str, where: str, part: str = "") -> float:
        """Its number, or 0 where it is not in force."""
        quirk = self.at(name, where, part)
        return (quirk.value or 0) if quirk else 0

    def listing(self) -> list[Json]:
        return [{"name": name, "on": name in self.on, "value": lie.value} for name, lie in self.lies.items()]
