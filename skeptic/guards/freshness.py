"""Guards on time: reads that lag, and rate limits."""

from __future__ import annotations

import time

from skeptic.core.dotted import ABSENT
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.messages import Flow, Request, Send, Sleep
from skeptic.guards.paging import Pager
from skeptic.guards.registry import acts_on
from skeptic.guards.values import number
from skeptic.guards.waits import retry_after

LONGEST_WAIT = 60.0
MARGIN = 1.25  # a lag was measured a few times, and may well be longer the next
_RETRIES = 4


@acts_on("watch listing", at=280)
def note_change(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    """A listing that is held for its next page is out of date after a write, whoever made it."""
    try:
        return (yield from send(request))
    finally:
        call.memory.changed.put((call.origin, guard.operation), time.monotonic())


@acts_on("watch read_lags", at=290)
def note_write(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    reply = None
    try:
        reply = yield from send(request)
        return reply
    finally:
        if reply is None or not 400 <= reply.status < 500:  # a failure may have been a write too
            for key in ("any", call.key(reply) or "unknown"):
                call.memory.written.put((call.who, guard.id, key), time.monotonic())


@acts_on("read_lags", at=300)
def wait_for_writes(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    pager, search = Pager.of(call), guard.detail.get("search")
    if call.hurried or (pager and (not pager.at_start(request) or (search and pager.get(request, search) is ABSENT))):
        return (yield from send(request))
    key = call.key()
    written = [call.memory.written.get((call.who, guard.id, k)) for k in ((key, "unknown") if key else ("any",))]
    if guard.number is None:
        if any(written):
            call.warn(guard, "recent writes may not show yet")
    elif any(written) and (wait := max(filter(None, written)) + guard.number * MARGIN - time.monotonic()) > 0:
        if wait > LONGEST_WAIT:
            call.warn(guard, f"a write can take {guard.number:g} s to show here, so this reply may be out of date")
        else:
            yield Sleep(wait)
            call.repaired(guard, f"waited for a recent write, which can take {guard.number:g} s to show here")
    return (yield from send(request))


@acts_on("rate_limit_differs", at=500)
def pace(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    window = float(number(guard.detail.get("seconds")) or 0)
    for attempt in range(_RETRIES + 1):
        if guard.number and window and (wait := _reserve(call, guard, max(1, int(guard.number)), window)) > 0:
            yield Sleep(wait)
            call.repaired(guard, f"waited, since the server allows {guard.number:g} calls in {window:g} s")
        reply = yield from send(request)
        if reply.status != 429:
            return reply
        pause = retry_after(reply.headers, time.time()) or window or 2**attempt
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
        key = call.scope(), guard.id
        slots: list[float] = call.memory.slots.get(key) or []
        # The margin is for calls that reach the server later than they were booked.
        slot = max(now, slots[-calls] + window + min(0.15 * window, 1)) if len(slots) >= calls else now
        if slot - now <= LONGEST_WAIT:
            call.memory.slots.put(key, [*slots, slot][-calls:], 20 * len(slots))
            return slot - now
    raise call.refuse(guard, f"The server allows {calls} calls in {window:g} s. Try again in {slot - now:.0f} s.")
