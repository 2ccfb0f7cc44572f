"""Filtering, ordering and paging."""

from __future__ import annotations

import base64
import re
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from lab.checks import Invalid
from lab.lies import COMPARED
from lab.plan import Json, Operation
from lab.store import Row, Store
from lab.switches import Switches

Rank = tuple[int, int]
Test = Callable[[Any, Any], bool]


def like(held: str, asked: str) -> bool:
    """As SQL's LIKE, with the text between two `%`."""
    rest = held.casefold()
    for piece in asked.casefold().split("%"):
        if not (found := re.search(re.escape(piece).replace("_", "."), rest, re.DOTALL)):
            return False
        rest = rest[found.end() :]
    return True


def instant(text: str) -> datetime:
    return datetime.fromisoformat(text.upper())


# How each filter compares: as documented, and as its lies do.
TESTS: dict[str, Test] = {
    "equals": lambda held, asked: held == asked,
    "equals_any_case": lambda held, asked: held.casefold() == asked.casefold(),
    "contains": lambda held, asked: asked.casefold() in held.casefold(),
    "at_least": lambda held, asked: held >= asked,
    "before": lambda held, asked: held < asked,
    "not_before": lambda held, asked: instant(held) >= instant(asked),
}
BENT: dict[str, dict[str, Test]] = {
    "equals": {"filter_ignored": lambda held, asked: True},
    "equals_any_case": {"case_sensitive": TESTS["equals"]},
    "contains": {
        "case_sensitive": lambda held, asked: asked in held,
        "wildcards": like,
        # Bytes have a case only within ASCII.
        "ascii_case": lambda held, asked: (
            asked.encode(errors="replace").lower() in held.encode(errors="replace").lower()
        ),
    },
    "at_least": {"wrong_edge": lambda held, asked: held > asked},
    "before": {"wrong_edge": lambda held, asked: held <= asked},
    "not_before": {"offset_dropped": lambda held, asked: instant(held) >= instant(asked).replace(tzinfo=UTC)},
}


@dataclass
class Page:
    rows: list[Row]
    count: int
    more: bool
    cursor: str | None


def matching(switches: Switches, store: Store, operation: Operation, query: Json) -> list[Row]:
    """The rows that a listing shows, oldest first."""
    key = operation.key
    if query.get("unknown"):
        return []
    deleted_too = switches.at("deleted_served", key)
    settled = time.monotonic() - switches.number("late_rows", key)
    rows = [row for row in store.rows[operation.resource].values() if deleted_too or not row.deleted]
    rows = [row for row in rows if row.born <= settled]
    if switches.at("hidden_archived", key) and not query.get("flag"):
        rows = [row for row in rows if not row.values["archived"]]
    if switches.at("void_left_out", key) and "status" not in query:
        rows = [row for row in rows if row.values["status"] != "void"]
    for field in operation.query:
        if field.test and field.role in query:
            bent = (test for lie, test in BENT[field.test].items() if switches.at(lie, key, field.role))
            test = next(bent, TESTS[field.test])
            role, asked = COMPARED.get(field.role, field.role), query[field.role]
            rows = [row for row in rows if row.values[role] is not None and test(row.values[role], asked)]
    return rows


def page(switches: Switches, store: Store, operation: Operation, query: Json) -> Page:
    key, style = operation.key, switches.plan.style
    role, sign = switches.plan.sorts(operation.resource).get(query.get("sort", ""), ("created_at", 1))
    if switches.at("one_direction", key):
        sign = 1
    by_edit = "sort" in query and switches.at("sort_by_edit", key)

    def rank(row: Row) -> Rank:
        value = row.values["amount"] if role == "amount" else row.updated if by_edit else row.created
        return sign * value, row.created

    rows = sorted(matching(switches, store, operation, query), key=rank)
    size = query.get("size") or int(switches.number("default_size", key)) or style.numbers["size_default"]
    size = min(size, int(switches.number("page_cap", key) or switches.number("unstated_cap", key)) or size)
    scope = f"{key} {query.get('sort')}"
    if "cursor" in query:
        last = open_cursor(query["cursor"], scope, switches.number("cursor_expiry", key))
        start = sum(rank(row) <= last for row in rows)
    else:
        start = query.get("offset", (query.get("page", 1) - 1) * size)
    if start and switches.at("page_skip", key):
        start += 1
    if start and start >= len(rows) and switches.at("past_end", key):
        raise Invalid(f"{switches.plan.names[style.position]} is out of range")
    shown = rows[start : start + size]
    more = start + size < len(rows)
    count = len(rows) + int(switches.number("wrong_count", key))
    if switches.at("count_unfiltered", key):
        count = len(matching(switches, store, operation, {}))
    return Page(shown, count, more, seal_cursor(rank(shown[-1]), scope, int(time.monotonic() * 1000)) if more else None)


def seal_cursor(last: Rank, scope: str, issued: int) -> str:
    """A cursor holds the last row's rank, so writes between pages neither skip nor repeat other rows."""
    text = f"{last[0]} {last[1]} {issued}"
    checksum = zlib.crc32(f"{scope} {text}".encode())
    return base64.urlsafe_b64encode(f"{text} {checksum}".encode()).decode().rstrip("=")


def open_cursor(cursor: str, scope: str, life: float) -> Rank:
    try:
        value, created, issued, _ = map(int, base64.urlsafe_b64decode(cursor + "===").split())
        genuine = seal_cursor((value, created), scope, issued) == cursor
    except ValueError:
        genuine = False
    if not genuine:
        raise Invalid("the cursor is not one that this listing gave out")
    if life and time.monotonic() - issued / 1000 > life:
        raise Invalid("the cursor is no longer valid")
    return value, created
