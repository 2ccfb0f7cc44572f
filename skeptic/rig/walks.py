"""Reading a listing: single pages, and walks over a bounded window."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from skeptic.contract.docs import Docs
from skeptic.contract.model import paging, rivals, roles
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.listing import Listing, read_place
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig.headers import required_headers
from skeptic.rig.session import Caller, Inconclusive, answered

Inputs = Mapping[str, Json]

WINDOW = 8  # pages
_SMALLEST_CAP = 10
_NO_SUCH_PAGE = (400, 404, 416, 422)


@dataclass(frozen=True)
class View:
    """A listing with its path and required inputs filled in."""

    operation: str
    path: dict[str, Json]
    base: dict[str, Json] = field(default_factory=dict)
    size: int | None = None  # a large page size that is accepted

    def narrowed(self, inputs: Inputs) -> View:
        return replace(self, base={**self.base, **inputs})


def asked(exchange: Exchange) -> dict[str, Json]:
    call = exchange.call
    from_link = dict(parse_qsl(urlsplit(call.link).query)) if call.link else {}
    return {**from_link, **call.query, **(call.body if isinstance(call.body, dict) else {})}


def read_call(docs: Docs, operation: str, path: dict[str, Json], inputs: Inputs) -> Call:
    """Put each input where the operation takes it."""
    described = docs.operations[operation]
    inputs = {name: value for name, value in inputs.items() if value is not ABSENT}
    for name in [name for name in inputs if "." in name and not described.parameter(name)]:
        if docs.input(operation, name.partition(".")[0]):
            value = inputs.pop(name)
            inputs = dotted.put(inputs, name, value)
    headers = required_headers(docs, operation)
    if described.body is None or described.method == "GET":
        return Call(operation, path, inputs, headers)
    query = {name: value for name, value in inputs.items() if described.parameter(name)}
    return Call(operation, path, query, headers, {name: value for name, value in inputs.items() if name not in query})


class Walk:
    """Successive pages of one listing, as recorded."""

    def __init__(self, listing: Listing, exchanges: Sequence[Exchange]) -> None:
        self.listing, self.exchanges = listing, list(exchanges)
        self.pages: list[list[Json]] = []
        self.refusal: Exchange | None = None
        self.past_end: Exchange | None = None  # the refusal of a page after the one that said it was the last
        self.served: list[Exchange] = []  # those that gave the pages
        self.stuck = False  # the last page was the same as the one before
        self.echoed = False  # so was some page, and then the walk went on
        for exchange in self.exchanges:
            rows = listing.rows_of(exchange.body) if answered(exchange).ok else None
            if rows is None and exchange.ok and dotted.get(exchange.body, listing.rows) in (None, ABSENT):
                rows = [] if self.pages or dotted.get(exchange.body, listing.rows) is None else None
            if rows is None and exchange.status in _NO_SUCH_PAGE and self._was_last():
                self.past_end = exchange
            elif rows is None:
                self.refusal = exchange
            elif rows and self.pages and self.identities(rows) == self.identities(self.pages[-1]):
                self.stuck = True
            else:
                self.echoed, self.stuck = self.echoed or self.stuck, False
                self.pages.append(rows)
                self.served.append(exchange)

    def _was_last(self) -> bool:
        """Whether the latest page says that it ends the listing, and nothing in it says otherwise."""
        if not self.pages or self.stuck or self.listing.paging not in ("page", "offset", "last_id"):
            return False
        listing, last, count = self.listing, self.served[-1], len(self.pages[-1])
        total, has_more = (read_place(place, last.body, last.headers) for place in (listing.total, listing.has_more))
        signs = [not listing.next_of(last.body, last.headers)] if listing.next else []
        signs += [int(total) == sum(map(len, self.pages))] if str(total).isdigit() else []
        signs += [str(has_more).lower() == "false"] if has_more is not None else []
        # A bare list says it by being short, unless its length is round enough to be a cap.
        return all(signs) if signs else count < (self.size or 0) and count % 5 != 0

    def identities(self, rows: list[Json]) -> list[str]:
        return [self.listing.identity(row) for row in rows]

    def read(self, what: str = "the listing") -> Walk:
        if not self.pages:
            refusal = self.refusal
            cause = "did not hold a list" if refusal is None or refusal.ok else f"was refused with {refusal.status}"
            raise Inconclusive(f"{what} {cause}")
        return self

    @cached_property
    def rows(self) -> list[Json]:
        return [row for page in self.pages for row in page]

    @cached_property
    def ids(self) -> list[str]:
        return self.identities(self.rows)

    @property
    def has_namesakes(self) -> bool:
        """Whether rows that differ share an id."""
        return len(set(self.ids)) < len(self.ids) and len(set(self.ids)) < len(set(map(repr, self.rows)))

    @property
    def size(self) -> int | None:
        size = asked(self.exchanges[0]).get(self.listing.size or "")
        return size if type(size) is int else None

    @property
    def onward(self) -> Json:
        last = self.served[-1] if self.past_end else self.exchanges[-1]
        return self.listing.next_of(last.body, last.headers)

    @property
    def complete(self) -> bool:
        """Whether it reached the end. Totals and has-more flags alone are not believed: they are under test.

        Only where the next page is refused do they tell the end from a walk that was cut off.
        """
        if not self.pages or self.refusal:
            return False
        if self.past_end:
            return True
        last, size = len(self.pages[-1]), self.size
        if self.stuck:
            return size is not None and last != size and last % 5 != 0
        if self.listing.paging in ("cursor", "link") and self.listing.next:
            return self.onward is None
        is_short = last < min(size or _SMALLEST_CAP, _SMALLEST_CAP) or last < max(map(len, self.pages))
        if self.listing.paging in ("page", "offset", "last_id"):
            return is_short
        # With no way onward, a round number of rows may be a limit.
        unlimited = self.listing.size is None and self.listing.position is None
        return is_short or unlimited or (size is not None and last < size and last % 5 != 0)


async def page(caller: Caller, view: View, label: str, inputs: Inputs | None = None) -> Walk:
    """The first page: a large one, unless the inputs say otherwise."""
    return await walk(caller, view, label, inputs, pages=1)


async def walk(
    caller: Caller,
    view: View,
    label: str,
    inputs: Inputs | None = None,
    *,
    pages: int = WINDOW,
    until: Callable[[Walk], bool] | None = None,
    by_link: bool = False,
    is_own: bool = False,
) -> Walk:
    """`is_own`: the caller will use its cursor, which must be neither old nor used."""
    docs = caller.docs
    listing = docs.model.listings[view.operation]
    sent = dict(view.base)
    if listing.size and view.size:
        sent[listing.size] = view.size
    if listing.paging == "page" and listing.position and listing.first is not None:
        sent[listing.position] = listing.first
    sent |= inputs or {}
    first = read_call(docs, view.operation, view.path, sent)

    def onward(so_far: Walk) -> Call | None:
        count = len(so_far.exchanges)
        # Where pages count from 1 and the docs say 0, the second page repeats the first and the third goes on.
        is_stuck = so_far.stuck and not (so_far.listing.paging == "page" and count == 2)
        is_over = so_far.complete or so_far.refusal or is_stuck or count >= pages
        return None if is_over or (until and until(so_far)) else next_call(docs, so_far, by_link=by_link)

    so_far = await (_fresh if is_own else _shared)(caller, label, first, onward)
    listing, exchanges = so_far.listing, so_far.exchanges
    if so_far.has_namesakes and not _is_id_sure(docs, listing):
        # Pages that were each free of repeats can still show together that the guessed id is none.
        checked = rivals.with_id_checked(listing, docs.operations[view.operation], _distinct(so_far.rows))
        revise(caller, replace(docs.model.listings[view.operation], id=checked.id))
        return Walk(checked, exchanges)
    return so_far


async def _fresh(caller: Caller, label: str, first: Call, onward: Callable[[Walk], Call | None]) -> Walk:
    exchanges = [await caller.call(label, first)]
    listing = learn(caller, caller.docs.model.listings[first.operation], exchanges[0])
    while call := onward(so_far := Walk(listing, exchanges)):
        exchanges.append(await caller.call(label, call))
    return so_far


async def _shared(caller: Caller, label: str, first: Call, onward: Callable[[Walk], Call | None]) -> Walk:
    """Another reading's pages, if they are all that this walk would ask for.

    They must be later than our last write and than the caller's last call, so a control still follows what it controls.
    """
    session, sharer = caller.session, caller.sharer
    if sharer is None:
        return await _fresh(caller, label, first, onward)
    async with session.pages.asking(first):
        written = (each[-1].settled for each in session.writes.values() if each)
        kept = session.pages.offer(first, sharer, after=max([caller.last_answered, *written]))
        for count in range(1, len(kept) + 1):
            so_far = Walk(caller.docs.model.listings[first.operation], kept[:count])
            if (call := onward(so_far)) is None:
                session.pages.taken(first, sharer)
                caller.cite(label, *so_far.exchanges)
                return so_far
            if count < len(kept) and call != kept[count].call:
                break
        so_far = await _fresh(caller, label, first, onward)
        session.pages.keep(first, sharer, so_far.exchanges)
        return so_far


def _distinct(rows: list[Json]) -> list[Json]:
    return list({repr(row): row for row in rows}.values())


def _is_id_sure(docs: Docs, listing: Listing) -> bool:
    """Whether the user or the field's own name says that it is the id, or a row's own read takes it."""
    resource = docs.resource_of(listing.operation)
    return (
        "id" in docs.settings.listings.get(listing.operation, {})
        or rivals.is_plain_id(listing, docs.operations[listing.operation])
        or bool(resource and resource.read and resource.key == [listing.id])
    )


def learn(caller: Caller, listing: Listing, exchange: Exchange) -> Listing:
    """Correct the model by what a first page shows, except in what the user has said of this listing."""
    docs = caller.docs
    if not exchange.ok:
        return listing
    # Another walk may have corrected it while this page was on its way.
    listing, operation = docs.model.listings[listing.operation], docs.operations[listing.operation]
    given, sent = docs.settings.listings.get(listing.operation), asked(exchange)
    picks = (each for each in docs.inputs(operation.key) if each.name in sent and not each.required)
    if any(roles.role_of(each, listing) == "fields" for each in picks):
        return listing  # rows that were cut down may lack their id
    if given is None:
        listing = paging.learn_listing(listing, operation, exchange.body, exchange.headers) or listing
    if "id" not in (given or {}):
        rows = listing.rows_of(exchange.body) or []
        listing = rivals.with_id_checked(listing, operation, _distinct(rows) if _is_id_sure(docs, listing) else rows)
    revise(caller, listing)
    return listing


def revise(caller: Caller, listing: Listing) -> None:
    if listing != caller.docs.model.listings[listing.operation]:
        caller.docs.model.listings[listing.operation] = listing
        caller.session.record_model()


def next_call(docs: Docs, so_far: Walk, *, by_link: bool = False) -> Call | None:
    listing, first = so_far.listing, so_far.exchanges[0]
    onward = so_far.onward
    if listing.paging == "link" or by_link:
        is_link = isinstance(onward, str) and ("/" in onward or "?" in onward)
        return replace(first.call, query={}, link=onward) if is_link else None
    position: Json = None
    if listing.paging == "cursor":
        position = onward
    elif listing.paging in ("page", "offset") or (listing.paging == "last_id" and listing.id):
        start = int(listing.paging == "page") if listing.first is None else listing.first
        position = listing.position_after(start, len(so_far.exchanges), so_far.rows)
        if listing.paging == "last_id":
            position = position or None
    if position is None or listing.position is None:
        return None
    return read_call(docs, listing.operation, first.call.path, {**asked(first), listing.position: position})
