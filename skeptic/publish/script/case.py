"""A finding beside the reading that settled it, and the lines that scripts of several kinds share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from skeptic.beliefs.report import Finding
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.listing import Listing
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.privacy import hidden_names
from skeptic.publish.script.origins import Origin
from skeptic.publish.script.writer import Code, Unscriptable, Writer
from skeptic.publish.script.writer import literal as lit

_T = TypeVar("_T")
_ROWS = 6  # enough to differ in a field


def first(items: Iterable[_T]) -> _T:
    for item in items:
        return item
    raise Unscriptable("its evidence is of a shape that no script is written for")


@dataclass
class Case:
    """A finding with the reading that settled it."""

    finding: Finding
    seen: list[tuple[str, Exchange]]
    notes: dict[str, Json]
    out: Writer

    def __getitem__(self, label: str) -> Exchange:
        return first(self.labelled(label))

    def labelled(self, *starts: str) -> list[Exchange]:
        return [exchange for label, exchange in self.seen if label.startswith(starts)]

    @cached_property
    def own(self) -> list[Exchange]:
        """The calls of the finding's operation."""
        return [exchange for _, exchange in self.seen if exchange.call.operation == self.finding.operation]

    @cached_property
    def starts(self) -> list[Exchange]:
        """Those that begin a walk: the first under each label."""
        firsts = {label: each for label, each in reversed(self.seen) if each.call.operation == self.finding.operation}
        return sorted(firsts.values(), key=lambda each: each.seq)

    @property
    def detail(self) -> dict[str, Json]:
        return self.finding.detail

    @property
    def field(self) -> str:
        return str(self.detail.get("field") or self.finding.parameter)

    @property
    def resource(self) -> Resource:
        return first(filter(None, [self.out.model.resource_of(self.finding.operation)]))

    @property
    def listing(self) -> Listing:
        return first(filter(None, [self.out.model.listings.get(self.finding.operation)]))

    @property
    def id(self) -> str:
        return lit(self.listing.id or "")

    def given(self, key: str) -> Json:
        """A finding from an older ledger may lack any key of its detail."""
        return first(value for name, value in self.detail.items() if name == key)

    @property
    def number(self) -> float:
        return first(each for each in [self.finding.value] if isinstance(each, int | float))

    def sent(self, exchange: Exchange, name: str | None) -> Json:
        return {**exchange.call.query, **dict(dotted.leaves(exchange.call.body))}.get(name or "", ABSENT)

    def verdict(self, what: str, expected: str, got: str, shows: str = "got != expected") -> None:
        self.out.add(f"expected, got = {expected}, {got}", f"return verdict({lit(what)}, expected, got, {shows})")

    def row_in(self, exchange: Exchange, origin: Origin) -> str:
        """An expression for the row as that call shows it."""
        row, listing = self.out.row(origin, exchange.seq), self.out.model.listings.get(exchange.call.operation)
        if listing is None:
            return f"get(ok(call({self.out.request(exchange)})).body, {lit(origin.resource.envelope)})"
        return f"find({self.out.walk(exchange)}, {lit(listing.id or first(origin.resource.key))}, {row})"

    def look(self, label: str, exchange: Exchange, origin: Origin, field: str) -> str:
        """A variable with that field of the row."""
        row, name = self.row_in(exchange, origin), self.out.name(label)
        if exchange.call.operation in self.out.model.listings:
            self.out.settle()
        self.out.add(f"{name} = {row}", f"need({name}, 'the row could not be read back')")
        return f"get({name}, {lit(origin.resource.places.get(field, field))})"

    def subject(self) -> Origin:
        """The row of ours that the reading is about."""
        named = self.notes.get("key") or first([*self.notes.get("keys", ()), None])
        origins = self.out.origins
        for origin in reversed(origins.all):
            is_named = origin.key == list(map(str, named or ()))
            if origin.resource is self.resource and (is_named or self.notes.get("row") in _spellings(origin)):
                return origin
        return first(filter(None, (origins.target(each) for each in self.own)))

    def stock(self, *fields: str, count: int = 0) -> None:
        """Rows like ours that the listing showed, differing in these fields, and more until it has `count`."""
        listed, start = self.out.origins.listed(self.own), first(self.own)
        varied = {repr([dotted.get(row, name) for name in fields]): origin for origin, row in reversed(listed)}
        for origin in sorted(varied.values(), key=lambda each: each.weight)[:_ROWS] if fields else ():
            self.out.row(origin, start.seq)
        if count and listed:
            size = {self.listing.size: ABSENT} if self.listing.size else {}
            there, request = self.out.walk(start, count, **size), self.out.request(listed[0][0].create)
            self.out.add(f"for number in range({count} - len({there})):", f"    made(call({numbered(request)}))")
        for name in start.call.path:  # its parents too must be there before the wait
            if parent := self.out.origins.in_path(start, name):
                self.out.row(parent, start.seq)
        self.out.settle()

    def borrowed(self, exchange: Exchange) -> dict[str, Json]:
        """For each filter whose value was taken from a listed row, a value of that field in today's listing."""
        names = set(hidden_names(self.out.ledger).get(exchange.seq, ())) - {self.listing.position, *exchange.call.path}
        shown = [
            pair for each in self.own for row in self.listing.rows_of(each.body) or () for pair in dotted.leaves(row)
        ]

        def today(sent: Json) -> Json:
            if isinstance(sent, dict):
                inner = {name: today(each) for name, each in sent.items()}
                return ABSENT if ABSENT in inner.values() else inner
            field = next((field for field, value in shown if value == sent), None)
            if field is None:
                return ABSENT
            self.stock(field)
            rows, variable = self.out.walk(exchange, 3, **dict.fromkeys(names, ABSENT)), self.out.name("value")
            self.out.add(f"{variable} = middle({rows}, {lit(field)})")
            return Code(variable)

        inputs = {name: today(self.sent(exchange, name)) for name in sorted(names)}
        return {name: value for name, value in inputs.items() if value is not ABSENT}


def _spellings(origin: Origin) -> list[str]:
    return [repr(dotted.get(origin.row, name)) for name in ("id", *origin.resource.key)]


def numbered(request: str) -> str:
    """The request, with other marks each time round a loop."""
    return request.replace("body=", "body=numbered(number, ", 1) + ")" if "headers=" not in request else request
