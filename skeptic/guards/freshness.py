"""Guards on time: reads that lag, deleted rows that linger, and rate limits."""

from __future__ import annotations

import time

from skeptic.contract import dotted
from skeptic.contract.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.messages import Flow, Reply, Request, Send, Sleep
from skeptic.guards.paging import Pager
from skeptic.guards.values import number, same

LONGEST_WAIT = 60.0
_MARGIN = 1.25  # a lag was measured a few times, and may well be longer the next
_RETRIES = 4


def note_write(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    reply = None
    try:
        reply = yield from send(request)
        return reply
    finally:
        if reply is None or not 400 <= reply.status < 500:  # a failure may have been a write too
            for key in ("any", call.key(reply) or "unknown"):
                call.memory.written.put((call.origin, guard.id, key), time.monotonic())


def wait_for_writes(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    pager, search = Pager.of(call), guard.detail.get("search")
    if pager and (not pager.at_start(request) or (search and pager.get(request, search) is ABSENT)):
        return (yield from send(request))
    key = call.key()
    written = [call.memory.written.get((call.origin, guard.id, k)) for k in ((key, "unknown") if key else ("any",))]
    if guard.number is None:
        if any(written):
            call.warn(guard, "recent writes may not show yet")
    elif any(written) and (wait := max(filter(None, written)) + guard.number * _MARGIN - time.monotonic()) > 0:
        if wait > LONGEST_WAIT:
            call.warn(guard, f"a write can take {guard.number:g} s to show here, so this reply may be out of date")
        else:
            yield Sleep(wait)
            call.repaired(guard, f"waited for a recent write, which can take {guard.number:g} s to show here")
    return (yield from send(request))


def _grave(call: Call, guard: Guard, key: tuple[str, ...] | None) -> tuple[Json, ...]:
    """A row is known by its key and by those of its parents that both the delete and the guarded read name."""
    routes, thing = call.guards.file.routes, call.route.thing
    pair = [routes[k] for k in (guard.operation, guard.detail.get("delete") or thing.delete) if k in routes]
    parents = [
        (tuple(bound), str(call.request.path.get(name)))
        for name, bound in call.route.binds.items()
        if bound[0] != thing.name and all(bound in route.binds.values() for route in pair)
    ]
    return call.origin, guard.id, key, tuple(sorted(parents))


def is_deleted(call: Call, guard: Guard, key: tuple[str, ...] | None, row: Json) -> bool:
    marker = guard.detail.get("marker")
    if isinstance(marker, dict) and marker and all(same(v, dotted.get(row, name)) for name, v in marker.items()):
        return True
    return key is not None and bool(call.memory.deleted.get(_grave(call, guard, key)))


def note_delete(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    """Watches the writes of a resource: a delete buries a key, and a create brings it back."""
    reply = yield from send(request)
    key, thing = call.key(reply), call.route.thing
    if not reply.success or key is None:
        return reply
    if call.route.key != (guard.detail.get("delete") or thing.delete):
        if call.route.key == thing.create or call.route.method == "PUT":
            call.memory.deleted.pop(_grave(call, guard, key))
        return reply
    if guard.operation in (thing.read, call.route.key):
        after = yield from call.read(key)
        if after and after.status in (404, 410):  # really gone, so its id may be used again by anyone
            return reply
    call.memory.deleted.put(_grave(call, guard, key))
    call.memory.deleted.put((call.origin, guard.id))
    return reply


def hide_deleted(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    reply = yield from send(request)
    if reply.success and call.route.listing is None and is_deleted(call, guard, call.key(reply), call.row_in(reply)):
        call.repaired(guard, "this object was deleted and the server still serves it, so the answer is 404")
        return Reply(404, body={"error": "This object was deleted."})
    return reply


def pace(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    window = float(number(guard.detail.get("seconds")) or 0)
    for attempt in range(_RETRIES + 1):
        if guard.number and window and (wait := _reserve(call, guard, max(1, int(guard.number)), window)) > 0:
            yield Sleep(wait)
            call.repaired(guard, f"waited, since the server allows {guard.number:g} calls in {window:g} s")
        reply = yield from send(request)
        if reply.status != 429:
            return reply
        pause = float(number(reply.headers.get("retry-after")) or (window or 2**attempt))
        if not call.route.reads or attempt == _RETRIES or not 0 <= pause <= LONGEST_WAIT:
            break
        yield Sleep(pause)
        call.repaired(guard, "the read was throttled, and was sent again after a pause")
    call.warn(guard, f"the server throttles sooner than documented; wait {pause:g} s before trying again")
    return reply


def _reserve(call: Call, guard: Guard, calls: int, window: float) -> float:
    """Books the next free moment, and says how far off it is."""
    with call.memory.lock:
        now = time.monotonic()
        slots = call.memory.slots.setdefault(f"{call.origin} {guard.id}", [])
        # The margin is for calls that reach the server later than they were booked.
        slot = max(now, slots[-calls] + window + min(0.15 * window, 1)) if len(slots) >= calls else now
        if slot - now <= LONGEST_WAIT:
            slots[:] = [*slots, slot][-calls:]
            return slot - now
    raise call.refuse(guard, f"The server allows {calls} calls in {window:g} s. Try again in {slot - now:.0f} s.")
