"""The small parts of a collection, each of which its schema allows in several spellings."""

from __future__ import annotations

from skeptic.contract.load.openapi import mapping, words
from skeptic.core.dotted import Json

Entry = dict[str, Json]


def listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def entries(value: Json) -> list[Entry]:
    """Variables, parameters or fields, each with a `key`."""
    named = (
        mapping(each) | {"key": words(mapping(each).get("key") or mapping(each).get("id"))} for each in listed(value)
    )
    return [each for each in named if each["key"]]


def headers(value: Json) -> list[Entry]:
    lines = value.splitlines() if isinstance(value, str) else listed(value)
    return entries([_header(each) if isinstance(each, str) else each for each in lines])


def _header(line: str) -> Entry:
    key, _, value = line.partition(":")
    return {"key": key.removeprefix("//"), "value": value.strip(), "disabled": key.startswith("//")}


def is_on(entry: Entry) -> bool:
    return entry.get("disabled") is not True and entry.get("enabled") is not False


def value_of(entry: Entry) -> str:
    value = entry.get("value")
    return str(value).lower() if isinstance(value, bool) else words(value)


def description(owner: Json) -> str:
    said = mapping(owner).get("description")
    return words(said.get("content") if isinstance(said, dict) else said)
