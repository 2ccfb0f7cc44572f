"""Which code acts on which kind of finding, and in what order. Each guard says so itself, with `acts_on`."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from skeptic.guards.messages import Flow

_F = TypeVar("_F", bound=Callable[..., Flow])


@dataclass(frozen=True)
class Registered:
    roles: tuple[str, ...]
    at: int
    layer: Callable[..., Flow]
    together: bool


_registered: list[Registered] = []


def acts_on(*roles: str, at: int, together: bool = False) -> Callable[[_F], _F]:
    """A role is a kind's name, or `watch` and a name for code that only notes the writes which a guard must know of.

    A lower `at` is nearer the caller: the 100s check and complete a request, the 200s look after a write, the 300s
    after a read, the 400s mend one reply, and 500 paces each call. With `together`, the code gets a list of its guards.
    """

    def register(layer: _F) -> _F:
        _registered.append(Registered(roles, at, layer, together))
        return layer

    return register


@functools.cache
def registered() -> list[Registered]:
    """Outermost first."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("for_"):  # those need a client library, which may be absent
            importlib.import_module(f"{__package__}.{module.name}")
    return sorted(_registered, key=lambda each: each.at)
