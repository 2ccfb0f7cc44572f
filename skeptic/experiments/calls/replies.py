"""Calling an operation rightly, for the experiments that only look at its replies."""

from __future__ import annotations

from skeptic.contract.docs import Docs
from skeptic.contract.model.resource import Resource
from skeptic.experiments.calls.queries import reads
from skeptic.experiments.checks import Probe
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies, stock, walks
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive


async def exercise(probe: Probe) -> None:
    """First readings of one operation share their calls; later ones make their own."""
    operation = probe.check.operation

    async def calls() -> list[Exchange]:
        caller = Caller(probe.session)
        await (_read if probe.docs.is_read(operation) else _write)(probe.rows, caller, operation)
        return [each for label, each in caller.seen if label == "reply"]

    probe.cite("reply", *await (probe.session.once(("reply", operation), calls) if probe.is_first else calls()))


async def _read(rows: Rows, caller: Caller, operation: str) -> None:
    resource = rows.docs.resource_of(operation)
    if operation in rows.docs.model.listings:
        await walks.walk(caller, rows.finder.view(operation, await rows.scope_for(operation, "shelf")), "reply")
        return
    specimens = stock.ordinary(rows, resource) if resource else []
    for scope in [row.scope for row in specimens[-4:]] or [await rows.scope_for(operation, "shelf")]:
        path, inputs = rows.session.path(operation, scope), rows.finder.required_inputs(operation)
        await caller.call("reply", walks.read_call(rows.docs, operation, path, inputs))


async def _write(rows: Rows, caller: Caller, operation: str) -> None:
    resource = rows.docs.resource_of(operation)
    if resource is None or operation in resource.batches:
        raise Inconclusive("no experiment calls it on its own")
    if operation == resource.create:
        await _create(rows, caller, resource)
    elif operation == resource.delete:
        await rows.delete(caller, (await rows.create(caller, resource)).needed, "reply")
    else:
        async with rows.borrowed(resource) as row:
            text = bodies.editable(rows.docs, operation, rows.recipes[resource.name])[:1]
            values = {each.path: await rows.fresh(operation, each) for each in text}
            if (await rows.update(caller, operation, row, values, "reply")).ok:
                if large := stock.large_numbers(rows, operation):
                    await rows.update(caller, operation, row, values | large, "reply")
                # The next borrower must not be served the row as it was before.
                await rows.finder.read_back(caller, row, "read", rows.shows(resource, values | large))


async def _create(rows: Rows, caller: Caller, resource: Resource) -> None:
    if resource.name in rows.unmakeable and not rows.custody.cannot_create(resource):
        scope, mark = await rows.home(resource, "bench"), rows.custody.new_mark()
        call = await rows.create_call(caller, resource, scope, await rows.body(resource, "bench", mark, {}), mark)
        await rows.send_create(caller, resource, scope, call, mark, "reply")
        return
    operation = resource.create or ""
    await rows.create(caller, resource, label="reply")
    large = stock.large_numbers(rows, operation)
    if large or stock.is_light(rows.docs, resource):
        await rows.create(caller, resource, values=large, also=rows.optional(operation), label="reply")


def callable_operations(docs: Docs, phase: str) -> list[str]:
    """The reads, or the writes of single rows."""
    if phase == "read":
        return reads(docs)
    resources = docs.model.resources.values()
    return list(dict.fromkeys(key for each in resources for key in (each.create, *each.updates, each.delete) if key))
