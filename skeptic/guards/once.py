"""Guards that keep a write from happening twice. Neither ever sends it again."""

from __future__ import annotations

import time
from dataclasses import replace

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.arrivals import Key, before_create
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.messages import Flow, GuardRefused, OutcomeUnknown, Reply, Request, Send, Sleep, Steps, named
from skeptic.guards.registry import acts_on
from skeptic.guards.values import digest, key_in, same

_LOOKS = (0, 0.2, 0.4, 0.8, 1.6)  # pauses before each look, since even a documented lag hides a new row for a while
_MOST_READS = 20
_NEVER_SENT = ("ConnectError", "ConnectTimeout", "PoolTimeout")


@acts_on("not_idempotent", at=200)
def deduplicate(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    name = guard.parameter
    if name is None:
        call.warn(guard, "repeating this call acts twice, whatever the docs say; look before you retry it")
        return (yield from send(request))
    key = request.headers.get(name.lower(), request.query.get(name, dotted.get(request.body, name)))
    if key in (ABSENT, None):
        return (yield from send(request))
    slot = digest(call.scope(call.route.thing.read), request.operation, request.path, request.query, key)
    content = digest(request.body)

    def once() -> Flow:
        answers = call.memory.answers
        if earlier := answers.get(slot):
            if earlier[0] != content:
                raise call.refuse(guard, f"This {named(name)} was used for another request. Use a new one.")
            if earlier[1] is None:
                message = (
                    f"The first call with this {named(name)} may have taken effect, and the server would act again."
                )
                raise call.error(
                    OutcomeUnknown, guard, f"{message} Look for its result; if there is none, use a new key."
                )
            call.repaired(
                guard, f"the server would have acted twice, so the first answer to this {named(name)} is repeated"
            )
            return replace(earlier[1])  # type: ignore[no-any-return]
        answers.put(slot, (content, None))
        try:
            reply = yield from send(request)
        except Exception as error:
            if isinstance(error, GuardRefused) or type(error).__name__ in _NEVER_SENT:
                answers.pop(slot)
            raise
        if reply.success:
            # An answer that is not JSON was passed on unread, and cannot be given again.
            if reply.body is not ABSENT or reply.status == 204 or reply.headers.get("content-length") == "0":
                answers.put(slot, (content, replace(reply, source=None)), len(repr((reply.headers, reply.body))))
        elif reply.status not in (500, 502, 504):
            answers.pop(slot)
        return reply

    return (yield from call.memory.in_turn(slot, once()))


@acts_on("error_after_commit", at=270)
def look_before_retry(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    thing, key = call.route.thing, call.route.key
    usual = "create" if key == thing.create else "delete" if key == thing.delete else "update" * (key in thing.updates)
    role = guard.detail.get("role") or usual
    fields = dotted.get(request.body, thing.wrapper)
    if all(status < 500 for status in guard.detail.get("statuses") or [500]):
        # Most such refusals are real, and their reason must reach the caller.
        reply = yield from send(request)
        if _ambiguous(guard, reply):
            call.warn(guard, f"the server can save all or part of a call that it answers {reply.status}; read it back")
        return reply
    if role == "create" and thing.key and isinstance(fields, dict):
        turn = digest(call.origin, key, request.path, request.body)
        return (yield from call.memory.in_turn(turn, _create(call, guard, request, send, turn)))
    reply = yield from send(request)
    if not _ambiguous(guard, reply):
        return reply
    for pause in _LOOKS if role in ("update", "delete", "create") else ():
        yield Sleep(pause)
        now = yield from call.read(call.key())
        if now is None:
            break
        if role == "delete" and now.status in (404, 410):
            call.repaired(guard, f"the server answered {reply.status}, but the object is gone")
            return Reply(call.route.success)
        if role != "delete" and _holds(call, fields, call.row_in(now)):
            call.repaired(guard, f"the server answered {reply.status}, but the change was saved")
            return Reply(call.route.success, now.headers, now.body if call.route.success != 204 else ABSENT)
    raise _unknown(call, guard, reply, "its effect could not be seen")


def _ambiguous(guard: Guard, reply: Reply) -> bool:
    return reply.status in (guard.detail.get("statuses") or range(500, 600))


def _unknown(call: Call, guard: Guard, reply: Reply, why: str) -> OutcomeUnknown:
    message = f"The server answered {reply.status}, which it also does after saving, and {why}."
    return call.error(OutcomeUnknown, guard, f"{message} Look for the result before you send this again.", reply.body)


def _holds(call: Call, fields: Json, row: Json) -> bool:
    """Whether a row shows every field that was sent. Only one that the server is known to alter may differ in case."""
    coerced = {call.field_of(guard) for guard in call.on("value_coerced")}
    sent = list(dotted.leaves(fields))
    return bool(sent and row) and all(same(v, dotted.get(row, name), loosely=name in coerced) for name, v in sent)


def _might_hold(fields: Json, row: Json) -> bool:
    """Whether nothing that a listing shows of a row rules it out. A listing may shorten text and expand ids."""
    pairs = [(value, dotted.get(row, name)) for name, value in dotted.leaves(fields)]
    return all(
        same(sent, shown, loosely=True)
        or not (isinstance(sent, str | int | float) and isinstance(shown, str | int | float))
        or (isinstance(shown, str) and shown.endswith(("...", "…")))
        for sent, shown in pairs
    )


def _create(call: Call, guard: Guard, request: Request, send: Send, turn: str) -> Flow:
    thing, memory = call.route.thing, call.memory
    fields = dotted.get(request.body, thing.wrapper)
    place = digest(call.origin, thing.name, request.path)
    # By the caller, and by the body: a caller that signs each call looks like a new one every time.
    makers = digest(call.scope(thing.read), place), turn

    def take(key: Key) -> None:
        for maker in makers:
            memory.created.put((maker, key), time.monotonic())

    def is_taken(key: Key) -> bool:
        return any(memory.created.get((maker, key)) for maker in makers)

    before = yield from before_create(call, fields, lambda key: memory.created.get((makers[0], key)))
    with memory.lock:
        memory.creating[turn] = place, fields
    try:
        reply = yield from send(request)
        if made := key_in(call.row_in(reply), thing.key):  # a listing that lags may not show it before the next create
            take(made)
        if not _ambiguous(guard, reply):
            return reply
        if before is None:
            raise _unknown(call, guard, reply, "the rows could not be listed")
        began = time.monotonic()
        for pause in _LOOKS:
            yield Sleep(pause)
            new = before.new((yield from before.look()) or [], thing.key)
            new = {key: row for key, row in new.items() if _might_hold(fields, row) and not is_taken(key)}
            found = yield from _matching(call, fields, new)
            with memory.lock:
                rivals = [sent for other, (where, sent) in memory.creating.items() if other != turn and where == place]
                found = {key: read for key, read in found.items() if not is_taken(key)}
                # A row that another create under way could have made is not ours until that one has its answer.
                if len(found) == 1:
                    [(key, read)] = found.items()
                    if not any(_holds(call, sent, call.row_in(read)) for sent in rivals):
                        take(key)
                        message = f"the server answered {reply.status} but had saved the row"
                        call.repaired(guard, f"{message}, which was found and is returned")
                        return Reply(call.route.success, read.headers, read.body)
            if time.monotonic() - began > 60:
                break
        raise _unknown(call, guard, reply, "several new rows match" if found else "no new row matches in every field")
    finally:
        with memory.lock:
            del memory.creating[turn]


def _matching(call: Call, fields: Json, rows: dict[Key, Json]) -> Steps[dict[Key, Reply]]:
    """The reads of those rows that hold every field. It is empty unless all of them could be read."""
    if len(rows) > _MOST_READS:
        return {}
    found = {}
    for key, row in rows.items():
        # Where a row has no read of its own, the listing is all that there is.
        read = (yield from call.read(key, row)) or Reply(200, body=dotted.put({}, call.route.thing.envelope, row))
        if not read.success:
            return {}
        if _holds(call, fields, call.row_in(read)):
            found[key] = read
    return found
