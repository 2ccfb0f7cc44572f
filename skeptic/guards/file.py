"""Reading guards.json."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.core.listing import Listing

Source = str | os.PathLike[str] | Mapping[str, Any]
T = TypeVar("T")

FILE = "guards.json"
_MAX_BYTES = 20_000_000
_PORTS = {"http": 80, "https": 443}
_AGAIN = "Write it again with `skeptic export`."


@dataclass(frozen=True)
class Guard:
    id: str
    kind: str
    operation: str
    parameter: str | None = None
    value: Json = None
    detail: dict[str, Json] = field(default_factory=dict)
    enabled: bool = True

    @property
    def number(self) -> float | None:
        """The measured value, when there is a usable one."""
        return self.value if isinstance(self.value, int | float) and self.value > 0 else None


@dataclass(frozen=True)
class Thing:
    """The operations that act on one resource, and where its rows sit."""

    name: str = ""
    create: str | None = None
    read: str | None = None
    updates: list[str] = field(default_factory=list)
    delete: str | None = None
    lists: list[str] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    envelope: str = ""
    wrapper: str = ""


@dataclass(frozen=True)
class Route:
    key: str
    method: str
    path: str
    thing: Thing
    reads: bool = False  # safe to send twice
    success: int = 200
    needs: list[str] = field(default_factory=list)  # path parameters, or the arguments that name a tool's object
    binds: dict[str, list[Json]] = field(default_factory=dict)
    headers: list[str] = field(default_factory=list)
    listing: Listing | None = None
    query: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # of a listing, in its query or its body
    lists: list[str] = field(default_factory=list)  # the inputs that take several values
    defaults: dict[str, Json] = field(default_factory=dict)
    largest: int | None = None
    caveat: str = ""  # what to add to a tool's description

    def documents(self, name: str) -> bool:
        """Whether the docs give this operation a parameter of this name."""
        return any(each in (name, name.partition("[")[0]) for each in (*self.query, *self.inputs))


@dataclass(frozen=True)
class GuardFile:
    base_path: str
    guards: list[Guard]  # those that are switched on
    every_guard: list[Guard]
    routes: dict[str, Route]
    origin: str = ""  # that was tested; a file without one is for any host


def read_guards(source: Source, without: Iterable[str] = ()) -> GuardFile:
    label = "The guards" if isinstance(source, Mapping) else os.fspath(source)
    data = source if isinstance(source, Mapping) else _parse(Path(source))
    if not isinstance(data, Mapping) or "guards" not in data or "format" not in data:
        raise InputError(f"{label} is not a guards file. Give the guards.json that `skeptic run` wrote.")
    if type(data["format"]) is not int:
        raise InputError(f"{label} is damaged ('format' should be 1). {_AGAIN}")
    if data["format"] != 1:
        raise InputError(f"{label} has format {data['format']!r}, and this version reads format 1. Upgrade Skeptic.")
    try:
        guards = [_build(Guard, entry) for entry in data["guards"]]
        things = {name: _build(Thing, entry, name=name) for name, entry in data.get("resources", {}).items()}
        routes = {key: _route(key, entry, things) for key, entry in data.get("operations", {}).items()}
    except (TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{label} is damaged ({error}). {_AGAIN}") from None
    off = {name.upper() for name in ([without] if isinstance(without, str) else without)}
    # An id that is not in the file is no error: its finding may have been retired since the code was written.
    if odd := sorted(name for name in off - {g.id.upper() for g in guards} if not re.fullmatch(r"B\d+", name)):
        raise InputError(f"`without` takes the ids of guards, such as B3, and was given {odd[0]!r}.")
    active = [guard for guard in guards if guard.enabled and guard.id.upper() not in off]
    origin = data.get("origin") or ""
    if origin and not (isinstance(origin, str) and origin_of(origin)):
        raise InputError(f"{label} is damaged ('origin' should be like https://api.example.com). {_AGAIN}")
    return GuardFile(str(data.get("base_path") or ""), active, guards, routes, origin)


def is_under(path: str, other: str) -> bool:
    """Whether a path lies in the collection that another lists, or reads one row of."""
    path, other = (re.sub(r"\{[^}]*\}", "{}", each).rstrip("/") for each in (path, other))
    return f"{path}/".startswith(other.removesuffix("/{}") + "/")


def origin_of(url: str) -> str:
    """The scheme, host and port in one spelling, with no credentials. It is empty for what is no HTTP URL."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        host = f"[{host}]" if ":" in host else host if host.isascii() else host.encode("idna").decode()
    except ValueError:
        return ""
    if not host or parts.scheme not in _PORTS:
        return ""
    return f"{parts.scheme}://{host}" + ("" if port in (None, _PORTS[parts.scheme]) else f":{port}")


def _parse(path: Path) -> Json:
    try:
        if path.is_dir():
            path /= FILE
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is larger than {_MAX_BYTES // 1_000_000} MB, so it is no guards file.")
        return json.loads(path.read_bytes())  # given bytes, json copes with a BOM and with UTF-16
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. `skeptic run` writes it.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). {_AGAIN}") from None


def _route(key: str, entry: Mapping[str, Any], things: dict[str, Thing]) -> Route:
    listing = _build(Listing, entry["listing"], operation=key) if entry.get("listing") else None
    return _build(Route, entry, key=key, listing=listing, thing=things.get(entry.get("resource") or "", Thing()))


_TYPES: dict[str, type] = {"str": str, "bool": bool, "int": int, "list": list, "dict": dict}


def _build(shape: type[T], entry: Mapping[str, Any], **given: Any) -> T:
    """Members that this version does not know are skipped, so that the format can grow."""
    values = {}
    for member in fields(shape):  # type: ignore[arg-type]
        if member.name in entry and member.name not in given:
            value = values[member.name] = entry[member.name]
            declared = str(member.type)
            expected = _TYPES.get(re.split(r"[\[ ]", declared)[0], object)
            if not isinstance(value, expected) and not (value is None and declared.endswith("None")):
                raise ValueError(f"{member.name!r} should be of type {expected.__name__}")
    return shape(**values, **given)
