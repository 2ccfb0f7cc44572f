"""Which keys `skeptic.toml` has and what each may hold. No message repeats a value, which might be a secret."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, create_model

from skeptic.contract.load.sources import is_url, origin_of
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.core.listing import Paging

FORMAT = 1


_STRICT = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _value(wanted: str, holds: Any, **limits: Any) -> Any:
    """A type, with the words for it that a message uses."""
    return Annotated[holds, Field(description=wanted, **limits)]


def _one_of(*choices: str) -> Any:
    wanted = "one of " + ", ".join(f'"{each}"' for each in choices)
    return _value(wanted, Literal[choices], examples=list(choices))


def _bare_url(value: str) -> str:
    if not (is_url(value) and origin_of(value)) or "@" in value.split("/")[2]:
        raise ValueError
    return value


class _Rate(BaseModel):
    model_config = _STRICT
    requests: float = Field(gt=0)
    seconds: float = Field(gt=0)


_ANY = _value("a value", Any)
_TEXT = _value("text in quotes", str)
_TEXTS = _value('a list of texts, such as ["a", "b"]', list[str])
_TABLE = _value("a table", dict)
_TEXT_TABLE = _value("a table of texts", dict[str, str])
_NUMBER = _value("a number without quotes", float)
_POSITIVE = _value("a number above 0", float, gt=0)
_COUNT = _value("a whole number, 0 or more", int, ge=0)
_TRUE = _value("true", bool, ge=True)
_LIST = _value("a list", list)
_URL = _value(
    "a URL that starts with http:// or https:// and holds no password", Annotated[str, AfterValidator(_bare_url)]
)
_VARIABLE = _value(
    "the name of an environment variable, such as API_TOKEN, and not its value",
    str,
    pattern=r"^(?:[A-Z_][A-Z0-9_]{0,99}|[a-z_]{1,40})$",
)
_RATE = _value("a table such as { requests = 100, seconds = 60 }", _Rate)

_TOP = {
    "format": _value(f"{FORMAT}, without quotes; a later format needs a later Skeptic", Literal[FORMAT]),
    "spec": _TEXT,
    "environment": _TEXT,
    "url": _URL,
    **dict.fromkeys(("include", "exclude", "docs", "allow", "reads"), _TEXTS),
    "bursts": _value("true or false", bool),
    "rate": _POSITIVE,
    "tentative": _TEXTS,
    "ruling": _value("written as [[ruling]], with two brackets", list),
    "known": _value("written as [[known]], with two brackets", list),
    "promise": _value("written as [[promise]], with two brackets", list),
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
_RULING = {
    **dict.fromkeys(("kind", "operation", "parameter", "sentence", "model"), _TEXT),
    "verdict": _one_of("documented", "not-an-excuse", "misread"),
}
_KNOWN = {
    "kind": _value('a kind of finding in quotes, such as "limit_capped"', str),
    "operation": _value('an operation or a glob in quotes, such as "GET /items*"', str, pattern=r"\S"),
    "parameter": _value("a name in quotes, or left out for every parameter", str, pattern=r"\S"),
    "why": _value("the reason for dismissing the finding, in quotes", str, pattern=r"\S"),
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
    "lag": _value("a number of seconds, or true", _POSITIVE | _TRUE),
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
        if role in table:
            _check(table[role], _MODEL, f"{file}, [{role}]")
    for number, ruling in enumerate(table.get("ruling", ()), 1):
        _check(ruling, _RULING, f"{file}, [[ruling]] {number}", "kind", "operation", "sentence", "verdict")
    for number, known in enumerate(table.get("known", ()), 1):
        _check(known, _KNOWN, f"{file}, [[known]] {number}", "kind", "operation", "why")
    for section, keys in (("resources", _RESOURCE), ("listings", _LISTING)):
        for name, entry in table.get(section, {}).items():
            _check(entry, keys, f"{file}, [{section}.{name!r}]")
    for number, promise in enumerate(table.get("promise", ()), 1):
        place = f"{file}, [[promise]] {number}"
        _check(promise, _PROMISE, place, "operation", "type")
        value = PROMISE_TYPES[promise["type"]]
        _check(promise, _PROMISE | {"value": value}, place, *(() if value is _TRUE else ("value",)))


def _check(table: Json, keys: dict[str, Any], place: str, *needed: str) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table of keys and values.")
    fields: dict[str, Any] = {key: (holds, ... if key in needed else None) for key, holds in keys.items()}
    model = create_model("Table", __config__=_STRICT, **fields)
    try:
        model.model_validate(table)
    except ValidationError as error:  # its own text repeats the values, so only the keys are taken from it
        wrong = {each["loc"][0] for each in error.errors()}
        key = next(key for key in (*table, *needed) if key in wrong)
        raise InputError(f"{place}: {_mistake(table, key, model)}") from None


def _mistake(table: Json, key: str, model: type[BaseModel]) -> str:
    keys = model.model_fields
    if key not in keys:
        if key in _TOP:
            return f"{key!r} belongs at the top of the file, before any [section]."
        return f"unknown key {key!r}." + (nearest(key, keys) or f" The keys are {', '.join(keys)}.")
    if key not in table:
        return f"{key!r} is missing. It must be {keys[key].description}."
    hint = nearest(table[key], keys[key].examples or ()) if isinstance(table[key], str) else ""
    return f"{key!r} must be {keys[key].description}.{hint}"
