"""Calling an operation rightly, for the experiments that only look at its replies."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from skeptic.contract.docs import Docs
from skeptic.contract.model.resource import Resource
from skeptic.experiments.calls.queries import reads
from skeptic.experiments.checks import Probe
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies, stock, walks
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive

Enough = Callable[[list[Exchange]], bool]


async def exercise(probe: Probe, is_enough: Enough | None = None) -> None:
    """First readings of one operation share their calls. Later ones make their own, and read until it `is_enough`."""
    operation = probe.check.operation

    async def calls() -> list[Exchange]:
        caller = Caller(probe.session)
        if probe.docs.is_read(operation):
            await _read(probe.rows, caller, operation, None if probe.is_first else is_enough)
        else:
            await _write(probe.rows, caller, operation)
        return [each for label, each in caller.seen if label == "reply"]

    probe.cite("reply", *await (probe.session.once(("reply", operation), calls) if probe.is_first else calls()))


async def _read(rows: Rows, caller: Caller, operation: str, is_enough: Enough | None) -> None:
    def may_stop(*_: object) -> bool:
        return is_enough is not None and is_enough([each for _, each in caller.seen])

    resource = rows.docs.resource_of(operation)
    if operation in rows.docs.model.listings:
        view = rows.finder.view(operation, await rows.scope_for(operation, "shelf"))
        await walks.walk(caller, view, "reply", until=may_stop)
        return
    for path in rows.session.traffic.odd_paths(operation):
        rows.session.lend(*path.values())
        with contextlib.suppress(ValueError):  # it cannot be spelt safely
            call = walks.read_call(rows.docs, operation, path, rows.finder.required_inputs(operation))
            if (reply := await caller.aside().call("reply", call)).ok:  # that row may be long gone
                caller.cite("reply", reply)
    specimens = stock.ordinary(rows, resource) if resource else []
    for scope in [row.scope for row in specimens[-4:]] or [await rows.scope_for(operation, "shelf")]:
        path, inputs = rows.session.path(operation, scope), rows.finder.required_inputs(operation)
        await caller.call("reply", walks.read_call(rows.docs, operation, path, inputs))
        if may_stop():
            return


async def _write(rows: Rows, caller: Caller, operation: str) -> None:
    resource = rows.docs.resource_of(operation)
    if resource is None or operation in resource.batches:
        raise Inconclusive("no experiment calls it on its own")
    if operation == resource.create:
        await _create(rows, caller, resource)
    elif operation == resource.delete:
        made = rows.take_spare(resource) or await rows.create(caller, resource)
        await rows.delete(caller, made.needed, "reply")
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
    rows.release(await rows.create(caller, resource, label="reply"))
    large = stock.large_numbers(rows, operation)
    if large or stock.is_light(rows.docs, resource):
        await rows.create(caller, resource, values=large, also=rows.optional(operation), label="reply")


def callable_operations(docs: Docs, phase: str) -> list[str]:
    """The reads, or the writes of single rows."""
    if phase == "read":
        return reads(docs)
    resources = docs.model.resources.values()
    return list(dict.fromkeys(key for each in resources for key in (each.create, *each.updates, each.delete) if key))
