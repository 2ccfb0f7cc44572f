"""Reading a row's proof again, where its id may have passed to someone else's row."""

from __future__ import annotations

from skeptic.rig.finder import Finder
from skeptic.rig.session import Caller, Inconclusive
from skeptic.targets.custody import replies
from skeptic.targets.custody.holdings import Row


async def vouch(finder: Finder, caller: Caller, row: Row) -> None:
    """Before a write at or under the row. Raises Inconclusive when it is no longer known to be ours."""
    custody = finder.session.custody
    resource = finder.docs.model.resources[row.resource]
    is_guessed = resource.read and resource.name not in custody.keyed
    if (
        row.own
        and not row.gone
        and (row.doubted or custody.is_shaken or is_guessed)
        and not custody.needs_no_proof(row)
    ):
        await read_proof(finder, caller.aside(), row)
    if row.own and row.gone:
        raise Inconclusive("the row is no longer there")


async def read_proof(finder: Finder, caller: Caller, row: Row) -> None:
    custody, resource = finder.session.custody, finder.docs.model.resources[row.resource]
    views = finder.views(resource, row.scope)[:1]
    if resource.read:
        await finder.read(caller, row, "proof")
        read = caller.seen[-1][1]
        # Until the path is seen to take our key, a 404 may only mean that it takes another.
        is_missing = read.status in (403, 404, 410) and (resource.name in custody.keyed or row.tried or not views)
        if is_missing or replies.shown_of(finder.docs, read, resource, row.key):
            custody.reread(row, read, is_missing=is_missing)
            return
    for view in views:
        listed = await finder.listed(caller, view, row, "proof")
        custody.reread(row, listed.exchanges[-1], is_missing=listed.complete)
