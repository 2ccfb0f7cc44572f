"""The search that ends a clean-up: every listing that was reached, for rows that carry one of our marks."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from skeptic.contract.model import identity, roles
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.privacy import MARK
from skeptic.ledger.store import EXCHANGE
from skeptic.rig import walks
from skeptic.rig.rows import Rows
from skeptic.rig.session import Inconclusive, Janitor, together
from skeptic.targets.custody import replies
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import Scope
from skeptic.targets.gate import Withheld

_PAGES = 4 * walks.WINDOW
_LABELS = {"name", "title", "label", "slug", "key", "tag", "value", "text", "id", "code", "email", "url", "path"}


@dataclass
class Sweep:
    found: list[Row] = field(default_factory=list)  # now in custody, to be removed
    lingering: dict[str, list[Row]] = field(default_factory=dict)  # by listing, rows whose deletion was accepted
    notes: list[str] = field(default_factory=list)


def places(rows: Rows) -> list[tuple[str, Scope]]:
    """After a crash nobody knows what was reached, so every listing that can be addressed is searched."""
    custody, model = rows.custody, rows.docs.model
    known = list(custody.reached.values())
    if custody.inherits:
        scopes: list[Scope] = [{}, *custody.sightings.places()]
        known += [(key, rows.lookout.parents_in(key, scope)) for key in model.listings for scope in scopes]
    theirs = (each for each in known if not any(custody.row_at(name, each[1]) for name in each[1]))
    return list({repr(each): each for each in theirs}.values())


async def sweep(rows: Rows, where: list[tuple[str, Scope]]) -> Sweep:
    result = Sweep()
    await together(_search(rows, operation, scope, result) for operation, scope in where)
    return result


async def _search(rows: Rows, operation: str, parents: Scope, result: Sweep) -> None:
    resource, janitor = rows.docs.resource_of(operation), Janitor(rows.session)
    try:
        view = rows.finder.view(operation, parents)
    except Inconclusive:
        return  # it cannot be addressed, so it was never reached
    if resource is None or not rows.docs.is_read(operation):
        return
    exchanges: list[Exchange] = []
    problem = "did not answer"
    with contextlib.suppress(Inconclusive, Withheld):
        async with janitor.turn():
            # A server may fail for a moment while it digests our deletions.
            async for _ in janitor.looks(time.time(), 1, sparse=True):
                listed = await rows.lookout.walk(janitor, view, "sweep", _PAGES)
                if not (listed.refusal and listed.refusal.status == 500):
                    break
            exchanges, refusal = listed.served, listed.refusal
            is_cut_short = len(listed.exchanges) > 1 and not listed.complete and not (refusal or listed.stuck)
            is_refused = refusal is not None and not refusal.ok and (not listed.pages or refusal.status in (422, 500))
            problem = f"answered {refusal.status}" if refusal and is_refused else "is too long" * is_cut_short
            for inputs in _searches(rows, operation) if is_cut_short else ():
                exchanges = [*exchanges, *(await walks.walk(janitor, view, "sweep", inputs)).served]
    # One that has never worked, or that no create of ours can add to, hides nothing.
    was_reached = repr((operation, parents)) in rows.custody.reached or rows.custody.made[resource.name]
    if problem and was_reached and (resource.create or resource.delete) and operation == resource.lists[0]:
        result.notes.append(f"{operation} {problem}, so it could not be searched to its end")
    strays = {
        repr(key): note
        for exchange in exchanges
        for data in replies.rows_in(rows.docs, exchange)
        if (key := replies.key_of(resource, data)) and rows.custody.has_a_mark(data)
        if (note := _settle(rows, resource, parents | {resource.name: key}, data, exchange, result))
    }
    for note in dict.fromkeys(strays.values()):
        count = sum(each == note for each in strays.values())
        result.notes.append(f"{count:,} in {operation} {note}")


def _searches(rows: Rows, operation: str) -> Iterator[dict[str, Json]]:
    listing = rows.docs.model.listings[operation]
    for each in rows.docs.inputs(operation):
        if roles.role_of(each, listing) == "search":
            yield from ({each.name: mark} for mark in rows.custody.unswept_marks)


def _settle(rows: Rows, resource: Resource, scope: Scope, data: Json, exchange: Exchange, result: Sweep) -> str | None:
    """What the user must be told of a row that shows a mark, if anything."""
    custody = rows.custody
    known = custody.row_at(resource.name, scope)
    if known and not known.gone:
        return None
    if known and custody.our_marks(resource.name, data):
        if known.deleted:
            result.lingering.setdefault(exchange.call.operation, []).append(known)
        else:
            result.found.append(custody.reclaim(known, exchange))
        return None
    label = next(
        (value for path, value in dotted.leaves(data, depth=2) if _is_label(rows, resource, path, value)), None
    )
    ruling = custody.claim_side_effect(resource, scope, exchange, label) if label and resource.delete else "unmarked"
    if isinstance(ruling, Row):
        result.found.append(ruling)
        return None
    before = (row for each in custody.sightings.censuses[resource.name] for row in each.rows)
    if ruling == "overwritten" or any(
        replies.has_key(resource, row, scope[resource.name]) and not replies.marks_in(row) for row in before
    ):
        return "were there before, and now show Skeptic's mark: a write of Skeptic's changed them"
    if not resource.delete:
        return "show Skeptic's mark, and no operation deletes them"
    return "show Skeptic's mark and were left, since nothing proves that Skeptic made them"


def _is_label(rows: Rows, resource: Resource, path: str, value: Json) -> bool:
    """A mark in any other field may only be a mention of our row, in a row that someone else made."""
    is_own_name = (
        path in resource.key or naming.joined(dotted.last(path)).removeprefix(naming.noun(resource.name)) in _LABELS
    )
    if not (isinstance(value, str) and MARK.search(value.lower())):
        return False
    # Whatever it is called, the one thing that a create asks for is the row's name.
    form = rows.docs.form(resource.create) if resource.create else {}
    required = [identity.row_field(name, resource) for name, each in form.items() if each.required]
    is_bare = MARK.match(value.lower()) is not None and " " not in value
    return is_own_name or (required == [path] and (is_bare or _was_sent(rows, value)))


def _was_sent(rows: Rows, text: str) -> bool:
    """As a whole value of one of our writes, which a mention of our row in someone's sentence would not be."""

    def holds(value: Json) -> bool:
        if isinstance(value, list | dict):
            return any(map(holds, value.values() if isinstance(value, dict) else value))
        return isinstance(value, str) and value.casefold().split() == text.casefold().split()

    return any(holds(record.data["call"].get("body")) for record in rows.session.ledger.records(EXCHANGE))
