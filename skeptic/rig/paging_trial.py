"""Finding out how a listing pages, so that a walk of the wrong style is not held against the server."""

from __future__ import annotations

import math
from dataclasses import replace

from skeptic.contract.docs import Docs
from skeptic.contract.model import rivals
from skeptic.core import dotted
from skeptic.core.listing import Listing
from skeptic.rig import walks
from skeptic.rig.session import Caller, Disturbed, Session
from skeptic.rig.walks import View, Walk

_PAGES = 3


async def settle(session: Session, view: View, *, is_stocked: bool) -> None:
    """Once in a sitting: at first contact, or when our own rows are there if it had too few."""
    if not _is_open(session.docs, session.docs.model.listings[view.operation]):
        return
    for stage in ("first contact", "stocked")[: 1 + is_stocked]:
        if await session.once(("paging", view.operation, stage), lambda: _try(Caller(session), view)):
            return


async def number_first_page(caller: Caller, view: View, listed: Walk) -> None:
    """Whether pages count from 0 or 1, going by a page that was asked for with no number."""
    listing = listed.listing
    if listing.paging == "page" and listing.first is None and listed.rows:
        one = await walks.page(caller, view, "one", {str(listing.position): 1})
        walks.revise(caller, replace(one.listing, first=1 if set(one.ids) & set(listed.ids) else 0))


def _is_open(docs: Docs, listing: Listing) -> bool:
    """Whether the style is our guess, or the reply offers a position that may not be the one that we would count."""
    operation = docs.operations[listing.operation]
    if listing.position is None or "paging" in docs.settings.listings.get(listing.operation, {}):
        return False
    if listing.paging in ("none", "link") or (listing.paging == "cursor" and listing.next):
        return False
    described = dict.fromkeys(operation.result.fields() if operation.result else ())
    return not rivals.is_stated(listing, operation) or bool(rivals.pointers(listing, described))


async def _try(caller: Caller, view: View) -> bool:
    """Keep the first style whose pages carry on from each other. If none does, the listing is not paged at all.

    False when there are too few rows to tell.
    """
    docs = caller.docs
    reference = await walks.page(caller, view, "whole")
    guess, operation = reference.listing, docs.operations[view.operation]
    if not _is_open(docs, guess) or len(reference.rows) < 3 or (guess.size is None and reference.complete):
        return False
    first = reference
    if guess.size:
        lowest = docs.promised(view.operation, guess.size, "minimum") or 0
        size = max(2, lowest, math.ceil(len(reference.rows) / _PAGES) | 1)
        first = await walks.page(caller, view, "first", {guess.size: size})
    if not first.rows or (guess.size and reference.complete and len(first.rows) >= len(reference.rows)):
        return False
    guess, places = first.listing, dict(dotted.leaves(first.exchanges[0].body))
    styles, is_stated = list(rivals.styles(guess, operation, places)), rivals.is_stated(guess, operation)
    onward = {repr(walks.next_call(docs, Walk(style, first.exchanges))) for style in styles} - {repr(None)}
    if not _is_open(docs, guess) or (is_stated and len(onward) == 1):
        return True
    tried = []
    for style in styles:
        tried.append(await _walk(caller, style, first))
        if _carries_on(tried[-1], reference):
            walks.revise(caller, style)
            return True
    if set(reference.ids) != set((await walks.page(caller, view, "whole")).ids):
        raise Disturbed("the listing changed during the reading", "changed_meanwhile")
    # A position that changes nothing in any style is a finding that rests on none of them.
    if is_stated or all(each.stuck for each in tried if len(each.exchanges) > 1):
        return True
    # A flawed walk is the server's doing once its second page begins about where the first one ended.
    likely = (each for each in tried if each.listing == guess or each.listing.paging == "cursor")
    near = next((each.listing for each in likely if _begins_near(each, reference)), None)
    walks.revise(caller, near or (guess if guess.paging == "cursor" else replace(guess, paging="none")))
    return True


async def _walk(caller: Caller, style: Listing, first: Walk) -> Walk:
    exchanges = list(first.exchanges)
    while True:
        so_far = Walk(style, exchanges)
        is_over = so_far.complete or so_far.refusal or so_far.stuck or len(exchanges) >= _PAGES
        call = None if is_over else walks.next_call(caller.docs, so_far)
        if call is None:
            return so_far
        exchanges.append(await caller.call("next", call))
        caller.session.ledger.append("private", {"exchange": exchanges[-1].seq, "hide": [style.position]})


def _carries_on(walked: Walk, reference: Walk) -> bool:
    ids, whole = walked.ids, walked.identities(reference.rows)
    if len(walked.pages) < 2 or not walked.pages[1] or walked.stuck or len(set(ids)) < len(ids):
        return False
    shared = min(len(ids), len(whole))
    return ids[:shared] == whole[:shared] and (len(ids) >= len(whole) or len(walked.pages) == _PAGES)


def _begins_near(walked: Walk, reference: Walk) -> bool:
    if len(walked.pages) < 2 or not set(walked.ids) - set(walked.identities(walked.pages[0])):
        return False
    style, end, begun = walked.listing, len(walked.pages[0]), walked.pages[1]
    # A count that equals the id of a row at the seam may have been taken for that id.
    sent = str(walks.asked(walked.served[1]).get(style.position or ""))
    seam = [str(dotted.get(row, style.id or "id")) for row in (walked.pages[0][-1], *begun[:1])]
    if style.paging in ("page", "offset") and sent in seam:
        return False
    return bool(begun) and style.identity(begun[0]) in reference.ids[end - 1 : end + 2]
