"""Adapters: for a tool that has no usable description, or that cannot be called as its description stands.

The names in `__all__` are the public interface. A package offers an Adapter under the entry point group GROUP.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path

from skeptic.contract.load.document import load
from skeptic.contract.operations import Contract, Promise
from skeptic.contract.promises import Promises, inputs
from skeptic.contract.settings.file import Settings
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.gate import Withheld
from skeptic.targets.target import Target

__all__ = ["ABSENT", "Adapter", "Call", "Exchange", "InputError", "Target", "Withheld"]

GROUP = "skeptic.adapters"
_SOURCE = "x-skeptic-source"


@dataclass(frozen=True, kw_only=True)
class Adapter:
    description: Path  # an OpenAPI file
    settings: Mapping[str, Json] = field(default_factory=dict)  # as in skeptic.toml; the user's own win
    # Given the base URL, the -H headers and the --param values. Without it the description is called over HTTP.
    connect: Callable[[str, Mapping[str, str], Mapping[str, Json]], Target] | None = None


def find(name: str) -> Adapter:
    offered = {each.name.lower(): each for each in entry_points(group=GROUP)}
    entry = offered.get(name.lower())
    if entry is None:
        raise InputError(f"There is no adapter {name!r}. Installed: {', '.join(sorted(offered)) or 'none'}.")
    try:
        adapter = entry.load()
    except Exception as error:  # another package's code
        raise InputError(f"The adapter {name} ({entry.value}) cannot be loaded: {error!r}. Reinstall it.") from None
    if not isinstance(adapter, Adapter):
        raise InputError(f"The entry point {entry.value} is no Adapter. Point it at one.")
    return adapter


def contract_of(adapter: Adapter) -> Contract:
    contract = load(str(adapter.description))
    contract.extra_promises += list(_sourced(contract))
    return contract


def _sourced(contract: Contract) -> Iterator[Promise]:
    """A finding should cite the vendor's page that a limit was taken from, and not the adapter's file."""
    promises = Promises(contract)
    for key, operation in contract.operations.items():
        sources = {name: schema.get(_SOURCE) for name, schema in inputs(operation).items()}
        for promise in promises.of(key):
            if isinstance(source := sources.get(promise.parameter or ""), str):
                yield dataclasses.replace(promise, source=source)


def settings_of(adapter: Adapter, given: Settings) -> Settings:
    """The adapter's settings, with the user's on top."""
    if given.spec:
        raise InputError("An adapter brings its own description. Leave out SPEC, and `spec` in skeptic.toml.")
    own = Settings.from_json(dict(adapter.settings), "the adapter's settings")
    merged: dict[str, Json] = {}
    for name, value in vars(given).items():
        default = getattr(own, name)
        if isinstance(value, dict):
            merged[name] = default | value
        elif name != "include" and isinstance(value, tuple | list):
            merged[name] = type(value)([*value, *(each for each in default if each not in value)])
        else:
            merged[name] = default if value in (None, ()) else value
    return Settings(**merged)
