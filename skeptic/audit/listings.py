"""Whether the pages that an agent read are the whole answer to its question."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from skeptic.audit.actions import Action, is_plumbing
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.replies import Outcome, cite, id_of, refusal, rows_in
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.listing import next_link
from skeptic.english.naming import joined
from skeptic.guards.messages import named
from skeptic.guards.values import same, text, whole

_SIZE = re.compile(r"pagesize|limit|perpage|max(results|items)|top|first|count|size")
_POSITION = re.compile(
    r"(next|start|page)?(cursor|token|link|url)|(starting)?after|continuation|page(number)?|offset|skip"
)
_SHAPE = re.compile(r"(sort|order)(by|dir|direction|order)?|direction|fields|select|expand")
_MORE = re.compile(r"(has)?more|hasnext(page)?|(is)?truncated|incompleteresults")
_NEXT = re.compile(r"(odata)?next(page)?(cursor|token|link|url)?|continuation(token)?")
_TOTAL = re.compile(r"x?total(count|results|items|records|rows)?|(odata)?count")


@dataclass
class Walk:
    """The reads that ask one question, from its first page on."""

    pages: list[Action]
    outcome: Outcome
    rows: list[Json] | None = None  # None when it is no listing
    total: int | None = None  # the server's, unless a finding doubts it
    filters: dict[str, Json] = field(default_factory=dict)


def walked(read: Action, walks: list[Walk], beliefs: Beliefs) -> Walk:
    """Adds a read to the walk that it goes on with, or as a new one, and returns that."""
    filters = {name: value for name, value in read.arguments.items() if not _pages(read, name)}
    for index in range(len(walks) - 1, -1, -1) if not _at_start(read) else ():
        walk = walks[index]
        # A cursor or a link may carry the filters itself.
        if walk.pages[0].address == read.address and filters.items() <= walk.filters.items():
            walks[index] = _walk([*walk.pages, read], walk.filters, beliefs)
            return walks[index]
    walks.append(_walk([read], filters, beliefs))
    return walks[-1]


def latest(walks: list[Walk]) -> list[Walk]:
    """Leaves out each question that was put again, narrowed or put right."""

    def replaces(later: Walk, walk: Walk) -> bool:
        agree = all(text(later.filters.get(name, value)) == text(value) for name, value in walk.filters.items())
        nested = later.filters.keys() <= walk.filters.keys() or walk.filters.keys() <= later.filters.keys()
        agree = agree and (nested or walk.outcome.state != "done")
        return later.pages[0].address == walk.pages[0].address and (agree or walk.pages[-1].call.status in (400, 422))

    return [walk for n, walk in enumerate(walks, 1) if not any(replaces(later, walk) for later in walks[n:])]


def _pages(read: Action, name: str) -> bool:
    shapes = _SHAPE.fullmatch(joined(name)) is not None or is_plumbing(name)
    return shapes or _is(read, name, "size", _SIZE) or _is(read, name, "position", _POSITION)


def _is(read: Action, name: str, role: str, usual: re.Pattern[str]) -> bool:
    known = getattr(read.route.listing, role) if read.route and read.route.listing else None
    return name == known or usual.fullmatch(joined(name)) is not None


def _position(read: Action) -> tuple[str, Json]:
    return next(((n, v) for n, v in read.arguments.items() if _is(read, n, "position", _POSITION)), ("", None))


def _at_start(read: Action) -> bool:
    name, value = _position(read)
    return value in (None, "", 0, "0") or (whole(value) == 1 and "page" in name.lower())


def _walk(pages: list[Action], filters: dict[str, Json], beliefs: Beliefs) -> Walk:
    refusals = [refusal(page, beliefs) for page in pages]
    good = [page for page, refused in zip(pages, refusals, strict=True) if refused is None]
    if not good:
        return Walk(pages, refusals[-1] or Outcome("unknown", ""), filters=filters)
    listed = [rows_in(page) for page in good]
    if listed[-1] is None:
        return Walk(pages, Outcome("done", "its reply is a success"), filters=filters)
    rows, last = [row for each in listed for row in each or ()], good[-1]
    if len(listed) > 1:  # pages may overlap
        rows = list({(isinstance(row, dict) and id_of(row)) or index: row for index, row in enumerate(rows)}.values())
    more, total = _signals(last, len(listed[-1]))
    if beliefs.on(last.operation, "count_differs"):
        total = None
    counted = total == len(rows)
    outcome = _extent(good, len(listed[-1]), len(rows), more, total, beliefs)
    for finding in beliefs.on(last.operation, "parameter_ignored"):
        name, wanted = finding.detail.get("field"), filters.get(finding.parameter or "")
        if finding.detail.get("role") == "filter" and name and wanted is not None:
            rows, total = [row for row in rows if same(wanted, dotted.get(row, name))], None
    if doubt := _doubt(last, filters, len(good) > 1 and not counted, beliefs):
        outcome, total = doubt, None
    elif outcome.state == "partial":
        outcome = replace(outcome, also=("unknown", "failed") if refusals[-1] else ("unknown",))
    return Walk(pages, outcome, rows, total, filters)


def _signals(page: Action, rows: int) -> tuple[bool | None, int | None]:
    """Whether the reply says that more follows, and how many it says there are in all."""
    more, total = None, None
    if "link" in page.call.headers:
        more = next_link(str(page.call.headers["link"])) is not None
    for place, value in [*dotted.leaves(page.call.result), *page.call.headers.items()]:
        name = joined(dotted.last(place))
        if (_MORE.fullmatch(name) and isinstance(value, bool)) or _NEXT.fullmatch(name):
            more = bool(more or value)
        elif _TOTAL.fullmatch(name) and (name != "count" or whole(value) != rows):  # it may count just this page
            total = whole(value)
    return more, total


def _extent(
    pages: list[Action], last: int, seen: int, more: bool | None, total: int | None, beliefs: Beliefs
) -> Outcome:
    page = pages[-1]
    numbers = sorted({whole(value) or 1 for name, value in map(_position, pages) if not name or "page" in name.lower()})
    if not _at_start(pages[0]) or (numbers and numbers[-1] > len(numbers) and whole(_position(page)[1])):
        return Outcome("partial", "a page of the listing was never read")
    if total is not None and total > seen:
        return Outcome("partial", f"{seen} rows of {total} were read")
    if total == seen:
        return Outcome("done", "every row that the listing counts was read")
    name, offset = _position(page)
    if (
        joined(name) in ("offset", "skip")
        and (whole(offset) or 0) > sum(len(rows_in(each) or ()) for each in pages[:-1])
        and last
    ):
        return Outcome("partial", "a page of the listing was never read")
    if more:
        return Outcome("partial", f"the listing goes on after the {seen} rows that were read")
    if more is None and total is None and last:
        asked = next((whole(v) for n, v in page.arguments.items() if _is(page, n, "size", _SIZE)), None)
        for finding in beliefs.on(page.operation, "limit_capped", "default_differs"):
            applies = finding.kind == "limit_capped" or (
                asked is None and _is(page, finding.parameter or "", "size", _SIZE)
            )
            if applies and last == finding.number:
                return Outcome("partial", f"pages stop at {last} rows {cite(finding)}, and the next was not read")
        if asked is None and page.route and page.route.listing:
            asked = whole(page.route.defaults.get(page.route.listing.size or ""))
        if asked is not None and last == asked:
            return Outcome("partial", "the last page that was read is full, so more may follow")
    return Outcome("done", "the listing was read to its end")


def _doubt(page: Action, filters: dict[str, Json], may_skip: bool, beliefs: Beliefs) -> Outcome | None:
    kinds = ("rows_hidden", "pagination_unstable", "unknown_parameter_accepted", "bound_differs", "match_differs")
    for finding in beliefs.on(page.operation, *kinds, "parameter_ignored"):
        detail, why = finding.detail, None
        if finding.kind == "rows_hidden":
            flag = detail.get("flag") or {}
            if not flag or any(text(filters.get(name)).lower() != text(on).lower() for name, on in flag.items()):
                why = "this listing leaves rows out" + (f" without {named(next(iter(flag)))}" if flag else "")
        elif finding.kind == "pagination_unstable":
            why = "this listing loses rows between pages" if may_skip else None
        elif finding.kind == "unknown_parameter_accepted":
            known = detail.get("known") or (page.route.inputs if page.route else ())
            flags = [
                name for each in beliefs.on(page.operation, "rows_hidden") for name in each.detail.get("flag") or ()
            ]
            odd = [name for name in filters if known and name not in (*known, *flags, *page.path)]
            why = f"{named(odd[0])} is no parameter of this listing, which answers all the same" if odd else None
        elif finding.parameter in filters and not (
            detail.get("role") in ("filter", "sort") and finding.kind not in kinds
        ):
            why = f"{named(finding.parameter)} does not select as documented"
        if why:
            return Outcome("unknown", f"{why} {cite(finding)}", also=("partial",))
    return None
