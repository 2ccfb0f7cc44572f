"""Guards that keep a write from happening twice. Neither ever sends it again."""

from __future__ import annotations

import time
from dataclasses import replace

from skeptic.contract import dotted
from skeptic.contract.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.lookup import listed
from skeptic.guards.messages import Flow, GuardRefused, OutcomeUnknown, Reply, Request, Send, Sleep, Steps, named
from skeptic.guards.values import digest, key_in, same

_LOOKS = (0, 0.2, 0.4, 0.8, 1.6)  # pauses before each look, since even a documented lag hides a new row for a while
_NEVER_SENT = ("ConnectError", "ConnectTimeout", "PoolTimeout")

Keys = frozenset[tuple[str, ...] | None]


def deduplicate(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    name = guard.parameter
    if name is None:
        call.warn(guard, "repeating this call acts twice, whatever the docs say; look before you retry it")
        return (yield from send(request))
    key = request.headers.get(name.lower(), request.query.get(name, dotted.get(request.body, name)))
    if key in (ABSENT, None):
        return (yield from send(request))
    slot = digest(call.who, request.operation, request.path, key)
    content = digest(request.query, request.body)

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
            answers.put(slot, (content, replace(reply, source=None)))
        elif reply.status not in (500, 502, 504):
            answers.pop(slot)
        return reply

    return (yield from call.memory.in_turn(slot, once()))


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
    """Whether a row has what was sent, apart from fields that it does not show or that the server is known to alter."""
    cut = [guard for guard in call.on("value_truncated") if guard.number is None]  # the others refuse a long value
    altered = {call.field_of(guard) for guard in (*cut, *call.on("value_coerced", "write_ignored"))}
    pairs = [(value, dotted.get(row, name)) for name, value in dotted.leaves(fields) if name not in altered]
    shown = [(sent, stored) for sent, stored in pairs if stored is not ABSENT and sent is not None]
    return bool(shown) and all(same(sent, stored, loosely=True) for sent, stored in shown)


def _create(call: Call, guard: Guard, request: Request, send: Send, turn: str) -> Flow:
    thing, memory = call.route.thing, call.memory
    fields = dotted.get(request.body, thing.wrapper)
    place = digest(call.origin, thing.name, request.path)
    scope = digest(call.who, place, [dotted.get(fields, n) for key in thing.lists for n in _needs(call, key)])
    before = yield from memory.in_turn(scope, _existing(call, scope, fields))
    narrow = before is None
    if narrow:  # the listing is too long to remember, so the rows like this one are noted each time
        before = _keys(call, (yield from listed(call, fields, narrow=True)))
    with memory.lock:
        memory.creating[turn] = place, fields
    try:
        reply = yield from send(request)
        if made := key_in(call.row_in(reply), thing.key):
            memory.created.put((place, made))
        elif reply.success:  # a row of ours whose id is unknown must not be taken for a later one
            memory.existing.pop(scope)
        if not _ambiguous(guard, reply):
            return reply
        if before is None:
            raise _unknown(call, guard, reply, "the rows could not be listed")
        began = time.monotonic()
        for pause in _LOOKS:
            yield Sleep(pause)
            rows = yield from listed(call, fields, narrow=narrow)
            with memory.lock:
                rivals = [sent for other, (where, sent) in memory.creating.items() if other != turn and where == place]
            new = [
                row
                for row in rows or ()
                if (key := key_in(row, thing.key)) and key not in before and not memory.created.get((place, key))
                if _holds(call, fields, row)
            ]
            # A row that another create under way could have made is not ours until that one has its answer.
            if len(new) == 1 and not any(_holds(call, sent, new[0]) for sent in rivals):
                return (yield from _recovered(call, guard, reply, place, new[0]))
            if time.monotonic() - began > 60:
                break
        raise _unknown(call, guard, reply, "several new rows match" if new else "no new row matches yet")
    except BaseException:  # the row may turn up yet
        memory.existing.pop(scope)
        raise
    finally:
        with memory.lock:
            del memory.creating[turn]


def _needs(call: Call, operation: str) -> list[str]:
    route = call.guards.file.routes.get(operation)
    return route.needs if route else []


def _keys(call: Call, rows: list[Json] | None) -> Keys | None:
    return None if rows is None else frozenset(key_in(row, call.route.thing.key) for row in rows)


def _existing(call: Call, scope: str, fields: Json) -> Steps[Keys | None]:
    """The keys of the rows that are there before a create. One walk serves a minute of creates."""
    held: tuple[Keys | None] | None = call.memory.existing.get(scope)
    if held is None:
        held = (_keys(call, (yield from listed(call, fields))),)
        call.memory.existing.put(scope, held)
    return held[0]


def _recovered(call: Call, guard: Guard, failure: Reply, place: str, row: Json) -> Flow:
    thing = call.route.thing
    key = key_in(row, thing.key)
    call.memory.created.put((place, key))
    call.repaired(guard, f"the server answered {failure.status} but had saved the row, which was found and is returned")
    full = yield from call.read(key, row)  # a listing may show less of a row than a read does
    if full and call.row_in(full):
        return Reply(call.route.success, full.headers, full.body)
    return Reply(call.route.success, body=dotted.put({}, thing.envelope, row))
