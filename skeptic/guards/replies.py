"""Guards that look at a reply: its status, its shape, and errors hidden inside it."""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english.failures import tells_of_failure
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.inputs import JSON_TYPES
from skeptic.guards.lookup import listed
from skeptic.guards.messages import Flow, Reply, Request, Send, named
from skeptic.guards.registry import acts_on
from skeptic.guards.values import change, each, identical, key_in, number, text, whole
from skeptic.guards.view import concerns

_OF_AN_INPUT = ("parameter_ignored", "bound_differs", "match_differs", "value_truncated")
_NOT_DONE = (202, 206, 207)
_MILLISECONDS = 10**11  # the year 1973 in milliseconds, and 5138 in seconds


@acts_on("annotation_false", at=90)  # the rest of its guard is that its route says it does not only read
def warn(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    if guard.kind == "annotation_false":
        call.warn(guard, "this call changes state although it is marked as harmless; treat it as a write")
    elif guard.kind not in _OF_AN_INPUT or concerns(guard, request):
        call.warn(guard, f"{named(guard.parameter or 'this call')} differs from the docs; see {guard.id} in TOOLS.md")
    return (yield from send(request))


@acts_on("operation_missing", at=100)
def explain_missing(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    reply = yield from send(request)
    if reply.status in ([guard.detail["status"]] if guard.detail.get("status") else (404, 405, 501)):
        message = f"This operation answered {reply.status}, as it did in every test: the server does not offer it."
        raise call.refuse(guard, f"{message} Use another.", reply.body)
    return reply


@acts_on("error_in_success", at=420)
def raise_error(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    reply = yield from send(request)
    key = key_in(call.row_in(reply), call.route.thing.key)
    if (
        key and call.route.reads and key == call.key()
    ):  # the row that was asked for, which tells of a failure of its own
        return reply
    if reply.success and (_is_failure(reply.body) or (call.route.method == "TOOL" and tells_of_failure(reply.body))):
        raise call.refuse(guard, "The call failed, although the server marked its answer as a success.", reply.body)
    return reply


def _is_failure(body: Json) -> bool:
    if isinstance(body, str):
        return bool(re.match(r"\s*(error|failed)\b[^\n]{0,300}$", body, re.IGNORECASE))
    if not isinstance(body, dict):
        return False
    if body.get("ok") is False or body.get("success") is False:
        return True
    # A row may well have a field named error.
    has_payload = any(body.get(name) for name in ("id", "data", "result", "results", "items"))
    return bool(body.get("error") or body.get("errors")) and not has_payload and len(body) <= 4


def _place(call: Call, guard: Guard, body: Json) -> str:
    """Where the guard's field is in a reply: within its rows if they have it, or else from the root."""
    route, name = call.route, str(guard.detail.get("field") or guard.parameter or "")
    rows = route.listing.rows if route.listing else route.thing.envelope
    places = [f"{rows}.{name}" if rows else name, name, guard.parameter or name]
    return next((p for p in places if any(value is not ABSENT for value in each(body, p))), places[0])


@acts_on("unit_differs", at=310)
def warn_unit(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    reply = yield from send(request)
    place = _place(call, guard, reply.body)
    factor = number(guard.detail.get("factor"))
    values = [value for value in each(reply.body, place) if value not in (None, ABSENT)]
    if factor and guard.detail.get("epoch"):  # its size shows its unit, so a mended server draws no warning
        values = [value for value in values if (at := number(value)) and (at > _MILLISECONDS) == (factor > 1)]
    if reply.success and values:
        call.warn(
            guard, f"{named(place)} is not in its documented unit" + (f" (off by {factor:g} times)" if factor else "")
        )
    return reply


@acts_on("schema_differs", at=400)
def normalise(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    reply = yield from send(request)
    if not reply.success or reply.body is ABSENT:
        return reply
    place, expected, found = _place(call, guard, reply.body), guard.detail.get("expected"), guard.detail.get("found")
    names = expected if isinstance(expected, list) else re.split(r"\W+", str(expected))
    types = [name for name in names if name in JSON_TYPES]
    body = change(reply.body, place, lambda value: _converted(value, types))
    if not identical(body, reply.body):
        call.repaired(guard, f"{named(place)} came as another type and was converted to the documented {types[0]}")
        reply = replace(reply, body=body)
    for value in each(body, place):
        if value is ABSENT:
            odd = found in ("missing", None)
        elif types:
            odd = not any(JSON_TYPES[name](value) for name in types) and (value is not None or found == "null")
        else:
            odd = found != "missing" and JSON_TYPES.get(str(found), lambda _: True)(value)
        if odd:
            how = "is missing" if value is ABSENT else "is null" if value is None else "may not fit its schema"
            call.warn(guard, f"{named(place)} {how}, which the docs do not allow for")
    return reply


def _converted(value: Json, types: list[str]) -> Json:
    """The value in a documented type, where that loses nothing."""
    if value in (None, ABSENT) or any(JSON_TYPES[name](value) for name in types):
        return value
    if (amount := number(value)) is not None:
        if {"integer", "number"} & set(types) and text(whole(value)) == value:
            return int(amount)
        if "number" in types and "." in str(value) and Decimal(repr(float(amount))) == amount:
            return float(amount)
        if "integer" in types and "." in str(value) and whole(value) is not None:
            return int(amount)
        if "string" in types:
            return text(value)
    if "boolean" in types:
        return {"true": True, "false": False, "1": True, "0": False}.get(text(value), value)
    return value


@acts_on("status_differs", at=410)
def map_status(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    """A status is changed only when the situation is certain, since the same status may have other causes."""
    reply = yield from send(request)
    situation, thing = guard.detail.get("situation"), call.route.thing
    documented, actual = whole(guard.detail.get("documented")), whole(guard.detail.get("actual"))
    if actual is not None and reply.status != actual:
        return reply
    if documented is None or actual is None:
        if actual is not None or not reply.success:
            call.warn(guard, "this status may not mean what the docs say")
        return reply
    certain = (situation == "success" and reply.success and documented < 300 and actual not in _NOT_DONE) or (
        situation == "invalid" and {actual, documented} == {400, 422}
    )
    if situation == "missing" and reply.success and call.route.key == thing.read:
        row = call.row_in(reply)
        if row and (not thing.key or key_in(row, thing.key)):
            return reply
        if reply.body is ABSENT and reply.status != 204 and reply.headers.get("content-length") != "0":
            return reply  # the row in another format
        certain = not row and (reply.body is ABSENT or isinstance(reply.body, dict | list | None))
        if row and not (certain := _is_failure(reply.body)):  # a row may come without its key, if fields were chosen
            rows = yield from listed(call)
            if any(key_in(each, thing.key) == call.key() for each in rows or ()):
                return reply
            certain = rows is not None and not request.query
    elif situation in ("missing", "exists") and call.route.key == thing.read and actual not in (401, 429):
        rows = yield from listed(call)
        row = next((row for row in rows or () if key_in(row, thing.key) == call.key()), None)
        if situation == "exists" and row is not None:
            call.repaired(guard, f"the server answered {actual} for a row that exists; it was taken from the listing")
            return Reply(call.route.success, body=dotted.put({}, thing.envelope, row))
        certain = situation == "missing" and rows is not None and row is None and bool(thing.key)
    if certain:
        call.repaired(guard, f"the server answered {actual}, which the docs call {documented}")
        return replace(reply, status=documented) if documented != 204 else Reply(204, reply.headers)
    meaning = {
        "missing": "no such object",
        "exists": "the object exists",
        "invalid": "invalid input",
        "duplicate": "a duplicate",
    }
    call.warn(
        guard,
        f"{actual} can also mean {meaning.get(str(situation), 'success')} here, for which the docs say {documented}",
    )
    return reply
