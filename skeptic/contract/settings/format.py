"""Which keys `skeptic.toml` has and what each may hold. No message repeats a value, which might be a secret."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import get_args

from skeptic.contract.dialects import is_number
from skeptic.contract.load.sources import is_url, origin_of
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.core.listing import Paging

FORMAT = 1


@dataclass(frozen=True)
class _Value:
    wanted: str
    fits: Callable[[Json], bool]
    choices: tuple[str, ...] = ()


def _one_of(*choices: str) -> _Value:
    return _Value("one of " + ", ".join(f'"{each}"' for each in choices), lambda value: value in choices, choices)


def _all_text(values: Iterable[Json]) -> bool:
    return all(isinstance(each, str) for each in values)


_ANY = _Value("a value", lambda value: True)
_TEXT = _Value("text in quotes", lambda value: isinstance(value, str))
_TEXTS = _Value('a list of texts, such as ["a", "b"]', lambda value: isinstance(value, list) and _all_text(value))
_TABLE = _Value("a table", lambda value: isinstance(value, dict))
_TEXT_TABLE = _Value("a table of texts", lambda value: isinstance(value, dict) and _all_text(value.values()))
_NUMBER = _Value("a number without quotes", is_number)
_POSITIVE = _Value("a number above 0", lambda value: is_number(value) and value > 0)
_COUNT = _Value("a whole number, 0 or more", lambda value: type(value) is int and value >= 0)
_TRUE = _Value("true", lambda value: value is True)
_LIST = _Value("a list", lambda value: isinstance(value, list))
_URL = _Value(
    "a URL that starts with http:// or https:// and holds no password",
    lambda value: (
        isinstance(value, str) and is_url(value) and bool(origin_of(value)) and "@" not in value.split("/")[2]
    ),
)
_VARIABLE = _Value(
    "the name of an environment variable, such as API_TOKEN, and not its value",
    lambda value: isinstance(value, str) and bool(re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}|[a-z_]{1,40}", value)),
)
_RATE = _Value(
    "a table such as { requests = 100, seconds = 60 }",
    lambda v: isinstance(v, dict) and v.keys() == {"requests", "seconds"} and all(map(_POSITIVE.fits, v.values())),
)

_TOP = {
    "format": _Value(f"{FORMAT}, without quotes; a later format needs a later Skeptic", lambda value: value == FORMAT),
    "spec": _TEXT,
    "url": _URL,
    **dict.fromkeys(("include", "exclude", "docs", "allow", "reads"), _TEXTS),
    "bursts": _Value("true or false", lambda value: isinstance(value, bool)),
    "rate": _POSITIVE,
    "promise": _Value("written as [[promise]], with two brackets", _LIST.fits),
    **dict.fromkeys(("params", "auth", "resources", "listings", "reflector", "executor", "adversary"), _TABLE),
}
_AUTH_NEEDS = {
    "header": ("env",),
    "query": ("name", "env"),
    "basic": ("user_env",),
    "oauth2": ("client_id_env", "client_secret_env"),
}
_AUTH = {
    "type": _one_of(*_AUTH_NEEDS),
    **dict.fromkeys(("name", "prefix", "scope", "resource", "audience"), _TEXT),
    "token_url": _TEXT,
    **dict.fromkeys(("env", "user_env", "password_env", "client_id_env", "client_secret_env"), _VARIABLE),
}
_MODEL = {"url": _URL, "model": _TEXT, "key_env": _VARIABLE, "max_calls": _COUNT, "max_tokens": _COUNT}
_MODEL |= {"context": _COUNT, "timeout": _POSITIVE, "trusted": _TEXTS}
_RESOURCE = {
    **dict.fromkeys(("create", "read", "delete", "envelope", "wrapper"), _TEXT),
    **dict.fromkeys(("updates", "lists", "key", "parents"), _TEXTS),
    **dict.fromkeys(("batches", "references"), _TEXT_TABLE),
    "body": _TABLE,
}
_LISTING = {
    **dict.fromkeys(("rows", "id", "size", "position", "next", "total", "has_more"), _TEXT),
    "paging": _one_of(*get_args(Paging)),
    "inputs": _one_of("query", "body"),
    "first": _COUNT,
}
PROMISE_TYPES = {
    **dict.fromkeys(("maximum", "minimum", "clamped"), _NUMBER),
    **dict.fromkeys(("max_length", "min_length"), _COUNT),
    **dict.fromkeys(("enum", "values"), _LIST),
    **dict.fromkeys(("pattern", "unit"), _TEXT),
    **dict.fromkeys(("inclusive", "exclusive", "case_insensitive", "case_sensitive", "required", "unique"), _TRUE),
    **dict.fromkeys(("idempotent", "consistent", "atomic", "partial_update", "unknown_rejected", "replaces"), _TRUE),
    "default": _ANY,
    "expires": _POSITIVE,
    "lag": _Value("a number of seconds, or true", lambda value: value is True or _POSITIVE.fits(value)),
    "rate_limit": _RATE,
    "order": _one_of("asc", "desc"),
    "match": _one_of("exact", "prefix", "substring"),
    "combine": _one_of("any", "all"),
}
_PROMISE = {"operation": _TEXT, "parameter": _TEXT, "type": _one_of(*PROMISE_TYPES), "value": _ANY}


def nearest(word: str, choices: Iterable[str], closeness: float = 0.5) -> str:
    """A sentence that offers the nearest choice, or nothing."""
    by_lower = {choice.lower(): choice for choice in choices}
    found = difflib.get_close_matches(word.lower()[:200], by_lower, 1, closeness)
    return f" Did you mean {by_lower[found[0]]!r}?" if found else ""


def check_table(table: Json, file: str) -> None:
    _check(table, _TOP, file)
    if "auth" in table:
        _check(table["auth"], _AUTH, f"{file}, [auth]", "type")
        _check(table["auth"], _AUTH, f"{file}, [auth]", *_AUTH_NEEDS[table["auth"]["type"]])
    for role in ("reflector", "executor", "adversary"):
        _check(table.get(role, {}), _MODEL, f"{file}, [{role}]")
    for section, keys in (("resources", _RESOURCE), ("listings", _LISTING)):
        for name, entry in table.get(section, {}).items():
            _check(entry, keys, f"{file}, [{section}.{name!r}]")
    for number, promise in enumerate(table.get("promise", ()), 1):
        place = f"{file}, [[promise]] {number}"
        _check(promise, _PROMISE, place, "operation", "type")
        value = PROMISE_TYPES[promise["type"]]
        _check(promise, _PROMISE | {"value": value}, place, *(() if value is _TRUE else ("value",)))


def _check(table: Json, keys: dict[str, _Value], place: str, *needed: str) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table of keys and values.")
    for key, value in table.items():
        if key not in keys:
            if key in _TOP:
                raise InputError(f"{place}: {key!r} belongs at the top of the file, before any [section].")
            hint = nearest(key, keys) or f" The keys are {', '.join(keys)}."
            raise InputError(f"{place}: unknown key {key!r}.{hint}")
        if not keys[key].fits(value):
            hint = nearest(value, keys[key].choices) if isinstance(value, str) else ""
            raise InputError(f"{place}: {key!r} must be {keys[key].wanted}.{hint}")
    for key in needed:
        if key not in table:
            raise InputError(f"{place}: {key!r} is missing. It must be {keys[key].wanted}.")
