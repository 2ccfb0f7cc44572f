"""Reads that only the traffic shows how to make. An id or an input is adopted once it has been seen to work today."""

from __future__ import annotations

import contextlib

from skeptic.core.dotted import Json
from skeptic.ledger.exchange import Call
from skeptic.rig import demands, walks
from skeptic.rig.arguments import leads_elsewhere
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive
from skeptic.targets.gate import Withheld

_TRIES = 3


async def follow_traffic(rows: Rows, operation: str) -> None:
    session, docs = rows.session, rows.docs
    recorded = session.traffic.worked.get(operation) if docs.is_read(operation) else None
    if not recorded or operation in rows.finder.accepted:
        return
    path, inputs, caller = None, None, Caller(session)
    with contextlib.suppress(Inconclusive, Withheld):
        path = session.path(operation, await rows.scope_for(operation, "shelf"))
    with contextlib.suppress(Inconclusive):
        inputs = rows.finder.required_inputs(operation)

    async def works(path: dict[str, Json], inputs: dict[str, Json]) -> bool:
        with contextlib.suppress(Inconclusive, Withheld, ValueError):
            return (await caller.call("traffic", walks.read_call(docs, operation, path, inputs))).ok
        return False

    if path is not None and inputs is not None and (not inputs or await works(path, inputs)):
        return
    tries = [(each.path if path is None else path, _required(rows, each)) for each in recorded]
    for there, asked in [each for place, each in enumerate(tries) if each not in tries[:place]][:_TRIES]:
        session.lend(*(there.values() if path is None else ()), *asked.values())
        if await works(there, (inputs or {}) | asked):
            if path is None:
                session.recorded_paths[operation] = there
            if asked:
                rows.finder.accepted[operation] = (inputs or {}) | asked
                demands.set_apart(docs, operation)
                session.record_model()
            return


def _required(rows: Rows, call: Call) -> dict[str, Json]:
    """Optional inputs stay out: one may make the call do something else. So does one that the user gave."""
    listing = rows.docs.model.listings.get(call.operation)
    ours = (*rows.docs.settings.params, *((listing.size, listing.position) if listing else ()))
    sent = call.query | (call.body or {})
    wanted = (each for each in rows.docs.inputs(call.operation) if each.required and not leads_elsewhere(each))
    return {each.name: sent[each.name] for each in wanted if each.name in sent and each.name not in ours}
