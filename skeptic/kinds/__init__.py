"""One module for each kind of discrepancy: the promises that it tests, its rivals, its judge and its words."""

from __future__ import annotations

import functools
import importlib
import pkgutil

from skeptic.experiments.checks import Experiment, Kind


@functools.cache
def kinds() -> dict[str, Kind]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))
    return {name: importlib.import_module(f"{__name__}.{name}").KIND for name in names}


@functools.cache
def experiments() -> dict[str, Experiment]:
    return {experiment.name: experiment for kind in kinds().values() for experiment in kind.experiments}
