"""From the answer to a create to the row that it made, if custody finds that it made one."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.ledger.exchange import Exchange
from skeptic.rig.finder import Finder
from skeptic.rig.prose_ids import key_in_words
from skeptic.rig.session import Caller, Inconclusive, succeeded
from skeptic.targets.custody.holdings import Intent, Row
from skeptic.targets.custody.replies import Key, Scope, key_of, marks_in, row_seen_in, shown_of


@dataclass
class Made:
    exchange: Exchange
    row: Row | None
    mark: str
    again: Row | None = None  # an earlier row of ours that it answered with
    intent: Intent | None = None
    key: Key | None = None  # of the row that it answered with, whoever's that is

    @property
    def needed(self) -> Row:
        succeeded(self.exchange, "creating a row")
        if self.row is None:
            unproved = "the create answered with a row that is not proved to be new and Skeptic's"
            raise Inconclusive(unproved if self.key else "the reply to the create did not say which row it made")
        return self.row


async def identify(
    finder: Finder, caller: Caller, resource: Resource, intent: Intent, made: Made, *, is_repeat: bool
) -> None:
    """Find the row that a create answered with, and ask custody whose it is."""
    custody, exchange, scope = finder.session.custody, made.exchange, intent.scope
    sent, data = dotted.get(exchange.call.body, resource.wrapper), row_seen_in(exchange.body, resource)
    key = scope.get(resource.name) or _key(resource, exchange, sent, data)
    if exchange.status == 202 and resource.name not in scope:
        # A receipt's id may be that of its task, so it counts only where it was seen to read the row back.
        can_be_sought = intent.marks and resource.lists and not marks_in(data)
        key = key_of(replace(resource, key=resource.receipt), data) or (
            key_of(resource, sent) if can_be_sought else key
        )
    if not key and finder.docs.tools:
        key = await key_in_words(finder, caller, resource, scope, exchange, intent.marks)
    if key:
        made.key, place = key, scope | {resource.name: key}
        # A reply that is only an id does not show the mark, and a read may.
        is_bare = intent.marks and not set(intent.marks) & set(marks_in([exchange.body, key]))
        shown = await _showing(finder, caller.aside(), resource, place, exchange) if is_bare else exchange
        ruling = custody.claim(intent, key, shown)
        if isinstance(ruling, Row) and (ruling.record or 0) > intent.record:
            made.row = ruling
        elif ruling not in ("unmarked", "maybe old"):
            made.again = ruling if isinstance(ruling, Row) else None
            is_by_mark = is_repeat and not custody.sole_marks(intent)
            custody.made_up.overwriting |= set() if is_by_mark else {resource.name}
            custody.account(intent)
    else:
        made.row = next(iter(await finder.search(caller, [intent], "whereabouts", since=exchange.settled)), None)
    if made.row:
        made.row.data = made.row.data or data
        custody.account(intent)


async def _showing(finder: Finder, caller: Caller, resource: Resource, scope: Scope, reply: Exchange) -> Exchange:
    """A read of the row, if one shows the row; otherwise the create's own reply."""
    row = Row(resource.name, scope)
    with contextlib.suppress(Inconclusive):
        async for _ in caller.looks(reply.settled, finder.session.patience(resource.read or reply.call.operation)):
            await finder.read(caller, row, "proof")
            if shown_of(finder.docs, caller.seen[-1][1], resource, row.key):
                return caller.seen[-1][1]
    return reply


def _key(resource: Resource, exchange: Exchange, sent: Json, data: Json) -> tuple[Json, ...] | None:
    key = key_of(resource, data) or key_of(resource, exchange.body) or key_of(resource, sent)
    location = urlsplit(exchange.headers.get("location", "")).path.rstrip("/").split("/")
    if not key and exchange.status == 201 and len(location) > len(resource.key):
        return tuple(map(unquote, location[-len(resource.key) :]))
    return key
