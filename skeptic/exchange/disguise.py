"""A reading without other people's data.

Nothing passes unless it is known to be Skeptic's own or the docs'. Of anybody else's row only the fields that the
finding is about are left, and those hold stand-ins. A judge that compares, counts or orders rows still can.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.listing import Listing
from skeptic.exchange.standins import StandIns, identity
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.privacy import HIDDEN, MARK

_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Seen:
    label: str
    exchange: Exchange
    shown: Exchange  # as `privacy.public` gives it, which says what in the call was borrowed


@dataclass(frozen=True)
class _Secret:
    """Holds a value's place until every value is known, and stand-ins can be given out."""

    value: Json


def vocabulary(*public: Json) -> set[str]:
    return set(_WORD.findall(json.dumps(public, ensure_ascii=False).replace("\\n", " ").lower()))


class Disguise:
    def __init__(self, docs: Docs, words: set[str], fields: set[str], borrowed: set[str], *, ordered: bool) -> None:
        """`words` are those of the docs, and `fields` the ones that the finding is about."""
        self._docs, self._words, self._ordered = docs, words, ordered
        self._fields = {dotted.last(name) for name in fields}
        ids = [each.id for each in docs.model.listings.values()]
        ids += [name for each in docs.model.resources.values() for name in each.key]
        self._ids = {dotted.last(name) for name in ids if name}
        self._sent: set[str] = set()  # values that Skeptic chose
        self._borrowed = set(borrowed)  # values of others that it sent
        self._own: set[str] = set()
        self._foreign: set[str] = set()
        self._secrets: list[Json] = []
        self.stood_in: set[str] = set()  # the fields of replies that hold stand-ins

    def reading(self, seen: Sequence[Seen], notes: Json) -> tuple[list[tuple[str, Exchange]], Json]:
        calls = [self._call(each) for each in seen]
        replies = [self._reply(each.exchange) for each in seen]
        stand_ins = StandIns(self._secrets, ordered=self._ordered)
        exchanges = []
        for each, call, body in zip(seen, calls, replies, strict=True):
            shown = replace(
                each.shown,
                call=replace(each.shown.call, **_filled(call, stand_ins)),
                url="",
                headers=each.shown.headers | self._headers(each.exchange, stand_ins),
                body=_filled(body, stand_ins),
                error=each.exchange.error and "no usable answer",
            )
            exchanges.append((each.label, shown))
        return exchanges, self._note(notes, stand_ins)

    def _secret(self, value: Json) -> Json:
        if isinstance(value, list):
            return [self._secret(item) for item in value]
        if isinstance(value, dict):
            return {name: self._secret(item) for name, item in value.items() if self._is_public(name)}
        if value is None or value == "":
            return value
        self._secrets.append(value)
        return _Secret(value)

    def _call(self, seen: Seen) -> dict[str, Json]:
        def part(real: Json, shown: Json) -> Json:
            if shown == HIDDEN:
                self._borrowed.update(map(identity, _scalars(real)))
                return self._secret(real)
            if isinstance(real, dict):
                return {name: part(item, shown.get(name, HIDDEN)) for name, item in real.items()}
            self._sent.update(map(identity, _scalars(real)))
            return real

        real, shown = seen.exchange.call, seen.shown.call
        # A sort value names a field or a direction, and is never taken from a row.
        listing = self._docs.model.listings.get(real.operation)
        inputs = self._docs.inputs(real.operation) if listing else []
        sorts = {each.name for each in inputs if roles.role_of(each, listing) in ("sort", "direction")}
        shown = replace(shown, query=shown.query | {k: v for k, v in real.query.items() if k in sorts})
        if isinstance(real.body, dict) and isinstance(shown.body, dict):
            shown = replace(shown, body=shown.body | {k: v for k, v in real.body.items() if k in sorts})
        parts = {name: part(getattr(real, name), getattr(shown, name)) for name in ("path", "query", "body")}
        return parts | {"link": real.link and HIDDEN}

    def _reply(self, exchange: Exchange) -> Json:
        if not exchange.ok or not isinstance(exchange.body, dict | list):
            return self._message(exchange.body, blamed=not exchange.ok)
        listing = self._docs.model.listings.get(exchange.call.operation)
        # An order can be judged only if all rows of a listing are ranked alike, ours among them.
        body = self._value(exchange.body, "", trust_marks=listing is None or not self._ordered)
        body = type(exchange.body)() if body is ABSENT else body
        return self._paging(listing, exchange.body, body) if listing else body

    def _paging(self, listing: Listing, real: Json, body: Json) -> Json:
        rows = listing.rows_of(real)
        if rows is None:
            return body
        shown = listing.rows_of(body) or [{} for _ in rows]
        if len(shown) != len(rows):  # rows that are bare values
            shown = [self._secret(json.dumps(row)) for row in rows]
        shown = [
            # With no id, a row is told from the others by all that it holds.
            each | {"hidden": self._secret(json.dumps(row))}
            if isinstance(each, dict) and not _is_marked(row) and dotted.get(row, listing.id or "\0") is ABSENT
            else each
            for row, each in zip(rows, shown, strict=True)
        ]
        body = dotted.put(body, listing.rows, shown)
        for place in filter(None, (listing.total, listing.has_more, listing.next)):
            if (value := dotted.get(real, place)) is not ABSENT:
                is_count = place != listing.next and isinstance(value, int)
                body = dotted.put(body, place, value if is_count else self._secret(value))
        return body

    def _headers(self, exchange: Exchange, stand_ins: StandIns) -> dict[str, str]:
        """Beyond the plain ones: the version of a row of ours, or a listing's way onward."""
        listing = self._docs.model.listings.get(exchange.call.operation)
        if listing is None:
            is_ours = "etag" in exchange.headers and MARK.search(str(exchange.body))
            return {"etag": exchange.headers["etag"]} if is_ours else {}
        onward = listing.next_of(exchange.body, exchange.headers)
        if not (listing.next and listing.next.startswith("header:") and onward):
            return {}
        name, token = listing.next.removeprefix("header:"), str(stand_ins[onward])
        return {name: f'<?{token}>; rel="next"' if name == "link" else token}

    def _value(self, value: Json, name: str, *, trust_marks: bool, own: bool = False, inside: bool = False) -> Json:
        """ABSENT when nothing is left. `own`: a member of our row. `inside`: somewhere within our row."""
        if isinstance(value, dict):
            own = trust_marks and _is_marked(value)
            members = {
                key: self._value(item, key, trust_marks=trust_marks, own=own, inside=inside or own)
                for key, item in value.items()
            }
            kept = {k: v for k, v in members.items() if v is not ABSENT and (own or self._is_public(k))}
            return kept if kept or name in self._fields or (inside and not value) else ABSENT
        if isinstance(value, list):
            items = [self._value(item, name, trust_marks=trust_marks, own=own, inside=inside) for item in value]
            if all(item is ABSENT for item in items) and not (own or name in self._fields):
                return ABSENT
            pairs = zip(value, items, strict=True)
            return [
                item or {} if isinstance(real, dict) else item
                for real, item in pairs
                if item is not ABSENT or isinstance(real, dict)
            ]
        text = identity(value)
        if (own or (inside and text in self._sent)) and not (text in self._borrowed and text not in self._sent):
            self._own.add(text)
            return value
        self._foreign.add(text)
        if not (own or name in self._ids or name in self._fields):
            return ABSENT
        self.stood_in.add(name)
        return self._secret(value)

    def _message(self, value: Json, *, blamed: bool) -> Json:
        """An error may quote somebody's row, so it keeps only words of the docs and of our own calls."""
        if isinstance(value, dict):
            names = ("ok", "success", "error", "errors", "message", "detail")
            kept = {name: item for name, item in value.items() if name in names or self._is_public(name)}
            return {
                name: item if name in names[:2] and item is False else self._message(item, blamed=blamed)
                for name, item in kept.items()
            }
        if isinstance(value, list):
            return [self._message(item, blamed=blamed) for item in value]
        if value is ABSENT or value is None or value == "":
            return value
        if not (blamed and isinstance(value, str)):
            return HIDDEN
        known = self._words | vocabulary(sorted(self._sent))
        return _WORD.sub(lambda word: word[0] if word[0].lower() in known and not word[0].isdigit() else "…", value)

    def _note(self, value: Json, stand_ins: StandIns) -> Json:
        if isinstance(value, dict):
            return {name: self._note(item, stand_ins) for name, item in value.items() if self._is_note_name(name)}
        if isinstance(value, list):
            return [self._note(item, stand_ins) for item in value]
        text = identity(value)
        if value is None or (isinstance(value, bool) and text not in self._borrowed):
            return value
        if text in self._own or value in self._fields or (text in self._sent and text not in self._borrowed):
            return value
        if value in stand_ins:
            return stand_ins[value]
        if isinstance(value, str) and len(value) > 2 and value[0] == value[-1] == "'":  # a row's identity
            return repr(self._note(value[1:-1], stand_ins))
        is_plain = self._is_public(value) or MARK.fullmatch(value) if isinstance(value, str) else True
        return value if is_plain and text not in self._foreign else stand_ins[value]

    def _is_public(self, text: str) -> bool:
        return dotted.last(text) in self._fields or all(word in self._words for word in _WORD.findall(text.lower()))

    def _is_note_name(self, name: str) -> bool:
        """Names in notes are an experiment's own, or those of fields and inputs; never a row's value."""
        return name not in self._foreign or self._is_public(name)


def _is_marked(row: Json) -> bool:
    values = row.values() if isinstance(row, dict) else ()
    return any(isinstance(item, str) and MARK.match(item.strip().lower()) for item in values)


def _scalars(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    elif value is not ABSENT:
        yield value


def _filled(value: Json, stand_ins: StandIns) -> Json:
    if isinstance(value, dict):
        return {name: _filled(item, stand_ins) for name, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, stand_ins) for item in value]
    return stand_ins[value.value] if isinstance(value, _Secret) else value
