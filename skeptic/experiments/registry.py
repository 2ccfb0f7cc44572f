"""Every experiment, by name. A class is found by having a `name` of its own, in any module of these folders."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from typing import Any

from skeptic.experiments import calls, listings, tools, writes
from skeptic.experiments.calls.credentials import WhoseLimit
from skeptic.experiments.calls.sequence import Sequence
from skeptic.experiments.checks import Experiment

# No description plans these: a model designs the first, and `falsify` calls for the second.
SEQUENCE, WHOSE_LIMIT = Sequence(), WhoseLimit()


@functools.cache
def experiments() -> dict[str, Experiment[Any]]:
    found: list[Experiment[Any]] = []
    for package in (listings, writes, calls, tools):
        for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            classes = (item for item in vars(importlib.import_module(each.name)).values() if isinstance(item, type))
            own = (item for item in classes if item.__module__ == each.name and "name" in vars(item))
            found += [item() for item in own if issubclass(item, Experiment)]
    return {each.name: each for each in sorted(found, key=lambda each: each.seeks)}
