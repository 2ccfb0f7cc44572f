"""The rows that a reply shows: their keys, their marks and their age."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.privacy import MARK

Key = tuple[Json, ...]
# The key of a row and of each of its ancestors, by resource.
Scope = dict[str, Key]

# No counter of a test instance gets this far, and a signed 32-bit column still holds it.
FAR = 10**8
_CREATED = re.compile(r"(date|time)?(created|creation|inserted)(at|on|time|date|timestamp)?|createtime")


def as_text(key: Sequence[Json]) -> tuple[str, ...]:
    return tuple(map(str, key))


def key_of(resource: Resource, data: Json) -> Key | None:
    key = tuple(dotted.get(data, name) for name in resource.key)
    return key if key and all(isinstance(part, str | int) and part != "" for part in key) else None


def has_key(resource: Resource, data: Json, key: Sequence[Json]) -> bool:
    return as_text(key_of(resource, data) or ()) == as_text(key)


def is_random(key: Sequence[Json]) -> bool:
    """Whether an id is one that no other row will be given: it holds a mark, or is too jumbled to be counted."""
    return bool(marks_in(key)) or any(
        len(part) >= 12 and len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", part)) >= 3 for part in as_text(key)
    )


def row_seen_in(body: Json, resource: Resource) -> dict[str, Json]:
    """The row in a reply about one row. What requests put beside the row, such as permissions, counts as part of it."""
    beside = body if resource.wrapper and isinstance(body, dict) and resource.wrapper in body else {}
    return {name: item for name, item in beside.items() if name != resource.wrapper} | identity.row_in(body, resource)


def rows_in(docs: Docs, exchange: Exchange) -> list[Json]:
    resource, listing = docs.resource_of(exchange.call.operation), docs.model.listings.get(exchange.call.operation)
    if not exchange.ok:
        return []
    if resource and resource.whole and exchange.call.operation == resource.read:
        return [] if unmarked(exchange.body) == resource.nothing else [{resource.whole: exchange.body}]
    if listing:
        return listing.rows_of(exchange.body) or []
    return [row_seen_in(exchange.body, resource) if resource else exchange.body]


def row_seen(docs: Docs, exchange: Exchange, key: Sequence[Json]) -> dict[str, Json] | None:
    """The row with this key in the reply of a read or a listing."""
    resource, is_listing = docs.resource_of(exchange.call.operation), exchange.call.operation in docs.model.listings
    rows = (row for row in rows_in(docs, exchange) if resource and (not is_listing or has_key(resource, row, key)))
    return next(rows, None)


def words_of(body: Json) -> str:
    """The text of a reply in words, or nothing."""
    value = next(iter(body.values())) if isinstance(body, dict) and len(body) == 1 else body
    return value if isinstance(value, str) else ""


def shown_of(docs: Docs, exchange: Exchange, resource: Resource, key: Key) -> Json:
    """What a reply says of the row with this key: the row, or the words about it. None when it says nothing."""
    operation, text = exchange.call.operation, words_of(exchange.body) if docs.tools else ""
    if not exchange.ok:
        return None
    if resource.whole and operation == resource.read:
        row = row_seen(docs, exchange, key)
        return row and row | dict(zip(resource.key, key, strict=False))
    if operation in resource.batches:
        lists = [exchange.body, *(item for _, item in dotted.leaves(exchange.body))]
        rows = (row for each in lists if isinstance(each, list) for row in each)
        return next((row for row in rows if has_key(resource, row, key)), None)
    if text and operation in resource.lists:
        return "\n".join(line for line in text.splitlines() if str(key[-1]) in re.findall(r"[\w-]+", line)) or None
    return text or row_seen(docs, exchange, key)


def marks_in(value: Json) -> list[str]:
    return list(dict.fromkeys(MARK.findall(json.dumps(value, default=str).lower())))


def unmarked(body: Json) -> str:
    """A reply with every mark blanked, so that replies about two names can be compared."""
    return MARK.sub("_", json.dumps(words_of(body) or body, default=str))


def own_marks(row: Json) -> set[str]:
    """The marks in a row's own values. An object inside it that has an id is another row."""

    def texts(value: Json) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list) or (isinstance(value, dict) and (value is row or "id" not in value)):
            for item in value.values() if isinstance(value, dict) else value:
                yield from texts(item)

    return set(MARK.findall(" ".join(texts(row)).lower()))


def created(row: Json) -> float | None:
    """When a row says that it was made, in seconds since the epoch. A time with no zone is taken as UTC."""
    for path, value in sorted(dotted.leaves(row, depth=2), key=lambda leaf: leaf[0].count(".")):
        is_own = "." not in path or dotted.get(row, path.rpartition(".")[0] + ".id") is dotted.ABSENT
        if not (is_own and _CREATED.fullmatch(naming.joined(dotted.last(path)))):
            continue
        if type(value) in (int, float) and value > 0:
            return float(value / 1000 if value > 10**11 else value)
        try:
            moment = datetime.fromisoformat(value)
        except (TypeError, ValueError):
            continue
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return None
