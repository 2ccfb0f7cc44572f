"""One module for each kind of discrepancy, whose record is named after it in capitals."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from typing import Any

from skeptic.kinds.kind import Kind


@functools.cache
def kinds() -> dict[str, Kind[Any]]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    records = ((name, getattr(importlib.import_module(f"{__name__}.{name}"), name.upper(), None)) for name in names)
    return {name: record for name, record in records if isinstance(record, Kind)}


def kind_of(name: str) -> Kind[Any]:
    """A kind that only a later version knows is treated as `other`."""
    return kinds().get(name) or kinds()["other"]
