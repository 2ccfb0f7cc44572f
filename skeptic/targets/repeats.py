"""Notices a read that uses something up, from the repeats that experiments make anyway. It adds no call."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from skeptic.contract.settings.reads import allowing
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.privacy import MARK
from skeptic.ledger.store import Ledger, Record

CONSUMED = "consumed"
STOPPED = "not sent"  # how the error of a call begins that was kept back

_IDS = ("id", "uuid", "key", "slug", "number", "code", "name")
# What moves with every call of an honest service: clocks, request ids and the rate limit.
_BOOKKEEPING = re.compile(
    r"(?i)req|trace|correlation|span|nonce|rate|uptime|time|clock|elapsed|took|duration|latency|tick|_ms$|Ms$|revision"
)
_SERIAL = re.compile(r"([^\d:]{0,20}(?:\d{1,8}[^\d:.]{1,3})?)(\d{1,9})")
_STEPS = 3  # replies that show a counter, or ids that climb
_DRAWS = 5  # replies that show fresh rows in no order; a random sample soon repeats itself
_EPOCH = 10**9
_KEPT = 8  # replies to one call


def consumed(ledger: Ledger) -> list[Record]:
    """What stands against each read that was stopped. Listing one under `reads` lifts it."""
    records = ledger.records(CONSUMED)
    vouched = _vouched(ledger) if records else []
    return [each for each in records if each.data["operation"] not in vouched]


def reason(record: Record) -> str:
    operation = record.data["operation"]
    return f"calling it seems to use something up ({record.data['sign']}); {allowing(operation)}"


def _vouched(ledger: Ledger) -> list[str]:
    docs = ledger.last("docs")
    return list(docs.data["settings"].get("reads", ())) if docs else []


@dataclass(frozen=True)
class _Reply:
    started: float
    ended: float
    place: int  # among the calls of its operation
    rows: dict[str, Json]  # by identity
    numbers: dict[str, int]


@dataclass
class _Read:
    exchanges: list[int] = field(default_factory=list)
    served: set[str] = field(default_factory=set)
    keeps_rows: bool = False  # a row was served twice, so reading does not take rows away
    replies: dict[str, list[_Reply]] = field(default_factory=dict)  # to each call, since the last write


class Repeats:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._vouched = _vouched(ledger)
        self._stopped = {each.data["operation"]: each for each in consumed(ledger)}
        self._reads: defaultdict[str, _Read] = defaultdict(_Read)
        self._ours: set[str] = set()  # the ids that writes returned
        self._compared: set[str] = set()  # the operations that were read since the last write
        self._writes = self._writing = 0

    def objection(self, call: Call) -> str | None:
        record = self._stopped.get(call.operation)
        return None if record is None or self._is_ours(call) else f"{STOPPED}: {reason(record)}"

    def begin(self, *, read: bool) -> int | None:
        """Returns what `note` needs to tell whether a write came near this call."""
        if not read:
            self._writes += 1
            self._writing += 1
            while self._compared:
                self._reads[self._compared.pop()].replies.clear()
        return None if self._writing else self._writes

    def end(self, *, read: bool) -> None:
        self._writing -= not read

    def note(self, exchange: Exchange, began: int | None, *, read: bool) -> None:
        call = exchange.call
        if not read:
            self._ours.update(str(id) for row in _rows(exchange.body) if (id := _id(row)) is not None)
        elif not (call.operation in self._vouched or self._is_ours(call)):
            state = self._reads[call.operation]
            self._compared.add(call.operation)
            state.exchanges.append(exchange.seq)
            earlier = self._stopped.get(call.operation)
            if sign := earlier.data["sign"] if earlier else self._sign(state, exchange, began == self._writes):
                data = {"operation": call.operation, "sign": sign, "exchanges": state.exchanges}
                self._stopped[call.operation] = Record(self._ledger.append(CONSUMED, data), CONSUMED, 0, data)
                state.exchanges = []

    def _is_ours(self, call: Call) -> bool:
        """What a read does to a row of ours harms nobody, and is for an experiment to find."""
        return any(str(each) in self._ours or MARK.search(str(each)) for each in list(call.path.values())[-1:])

    def _sign(self, state: _Read, exchange: Exchange, is_calm: bool) -> str | None:
        call = exchange.call
        # With a query, what is gone may be a cursor.
        is_gone = exchange.status in (404, 410) and not (call.query or call.link)
        if not (exchange.ok or is_gone):
            return None
        body = exchange.body if exchange.ok else None
        rows = {} if state.keeps_rows else self._foreign(body)
        if not state.served.isdisjoint(rows):
            state.keeps_rows, state.served = True, set()
        state.served.update(() if state.keeps_rows else rows)
        if not is_calm:
            return None
        replies = state.replies.setdefault(repr(call), [])
        replies.append(_Reply(exchange.started, exchange.ended, len(state.exchanges), rows, dict(_numbers(body))))
        del replies[:-_KEPT]
        if not state.keeps_rows and _loses_rows(replies, is_empty=not any(True for _ in _rows(body))):
            return "what one call returned was gone from the same call made again"
        return "a number in its reply moves with each call" if _counts_calls(replies) else None

    def _foreign(self, body: Json) -> dict[str, Json]:
        texts = ((row, _id(row), json.dumps(row, sort_keys=True)) for row in _rows(body))
        return {
            text if id is None else str(id): row
            for row, id, text in texts
            if not (MARK.search(text) or str(id) in self._ours)
        }


def _id(row: Json) -> Json:
    if not isinstance(row, dict):
        return None
    names = [*(name for name in _IDS[:2] if name in row), *(name for name in row if naming.words(name)[-1:] == ("id",))]
    names = [
        name for name in (*names, *_IDS[2:]) if type(row.get(name)) in (int, str) and not _BOOKKEEPING.search(name)
    ]
    return row[names[0]] if names else None


def _rows(body: Json) -> Iterator[Json]:
    """The rows of a listing, or the one thing that a reply holds."""
    if not isinstance(body, dict):
        yield from body if isinstance(body, list) else [body] if body else []
        return
    lists = [value for _, value in dotted.leaves(body, depth=2) if isinstance(value, list)]
    inner = [value for value in body.values() if _id(value) is not None]
    if "id" in body or (not lists and _id(body) is not None):
        yield body
    elif lists or inner:
        yield from (row for each in lists for row in each) if lists else inner[:1]
    elif any(value for name, value in body.items() if not _BOOKKEEPING.search(name)):
        yield body


def _loses_rows(replies: list[_Reply], *, is_empty: bool) -> bool:
    """No row has been served twice, so each reply's rows are new."""
    *earlier, last = replies
    if is_empty:
        return any(each.rows and each.ended <= last.started for each in earlier)
    firsts: list[Json] = [next(iter(each.rows.values()), None) for each in replies]
    ids = [_id(row) for row in firsts]
    if None in ids:
        return False  # rows with no id may be the same rows, changed
    if len(ids) >= _STEPS and all(type(each) is int and each < _EPOCH for each in ids):
        steps = {later - first for first, later in pairwise(sorted(ids))}
        if len(steps) == 1 and steps <= {len(each.rows) for each in replies}:
            return True
    # A fresh id on the same content is the id of the request.
    return len(ids) >= _DRAWS and len({repr(_content(row)) for row in firsts}) > 1


def _content(row: dict[str, Json]) -> list[Json]:
    return [
        value
        for name, value in row.items()
        if value != _id(row) and not _is_clock(name) and not re.search(r"^(req|trace)[-_]|\d:\d\d", str(value))
    ]


def _is_clock(name: str) -> bool:
    return bool(_BOOKKEEPING.search(name)) or naming.words(name)[-1:] in (("at",), ("now",), ("date",), ("ts",))


def _numbers(body: Json) -> Iterator[tuple[str, int]]:
    """Whole numbers and serials such as INV-0042, outside the rows of a listing and in the first of them."""
    leaves = list(dotted.leaves(body if isinstance(body, dict) else {"": body}))
    lists = [value for _, value in leaves if isinstance(value, list)]
    if lists:  # other writers move a listing's total
        leaves = [(path, value) for path, value in leaves if not re.search(r"(?i)total|count|size|cursor|next", path)]
    for row in (each[0] for each in lists if each and _id(each[0]) is not None):
        leaves += dotted.leaves(row, f"{_id(row)}.", depth=1)
    for path, value in leaves:
        if _is_clock(path):
            continue
        if type(value) is int and abs(value) < _EPOCH:
            yield path, value
        elif isinstance(value, str) and (serial := _SERIAL.fullmatch(value)) and not _BOOKKEEPING.search(serial[1]):
            yield f"{path} {serial[1]}", int(serial[2])


def _counts_calls(replies: list[_Reply]) -> bool:
    if len(replies) < _STEPS:
        return False
    first, last = min(replies, key=lambda each: each.started), max(replies, key=lambda each: each.ended)
    in_turn = [(one, other) for one, other in pairwise(replies) if one.ended <= other.started]
    for path in set.intersection(*(set(each.numbers) for each in replies)):
        values = sorted(each.numbers[path] for each in replies)
        steps, moved = {later - earlier for earlier, later in pairwise(values)}, values[-1] - values[0]
        is_even = 0 not in steps and (len(steps) == 1 or moved == replies[-1].place - replies[0].place)
        is_one_way = len({other.numbers[path] > one.numbers[path] for one, other in in_turn}) <= 1
        least, most = last.started - first.ended, last.ended - first.started
        is_time = any(least * unit - 1 < moved < most * unit + 1 for unit in (1, 1000))
        if is_even and is_one_way and not is_time:
            return True
    return False
