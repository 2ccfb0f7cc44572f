"""Guards on what a write stores."""

from __future__ import annotations

from dataclasses import replace

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.messages import Flow, GuardError, OutcomeUnknown, Reply, Request, Send, Steps, named
from skeptic.guards.registry import acts_on
from skeptic.guards.values import each, key_in, same, text


@acts_on("value_coerced", "write_ignored", at=220, together=True)
def read_back(call: Call, guards: list[Guard], request: Request, send: Send) -> Flow:
    reply = yield from send(request)
    sent = [g for g in guards if any(value is not ABSENT for value in each(request.body, call.place_of(g)))]
    if not sent or not reply.success:
        return reply
    # The reply may only echo the request, so a read is believed before it.
    row = call.row_in((yield from call.read(call.key(reply), call.row_in(reply)))) or call.row_in(reply)
    for guard in sent:
        name = call.field_of(guard)
        value, stored = dotted.get(request.body, call.place_of(guard)), dotted.get(row, name)
        if not name:  # the finding is about the whole write
            call.warn(guard, "this call can succeed and store nothing; read the row back")
        elif not row or value is ABSENT:
            call.warn(guard, f"{named(name)} may not have been stored as sent, and could not be read back")
        elif not same(value, stored) and not (value in (None, "", []) and stored in (None, "", [], ABSENT)):
            how = "was not stored" if guard.kind == "write_ignored" else "was stored with another value than was sent"
            call.warn(guard, f"{named(name)} {how}; the rest of the write took effect, so do not repeat it")
    return reply


@acts_on("update_clobbers", at=230, together=True)
def merge_first(call: Call, guards: list[Guard], request: Request, send: Send) -> Flow:
    at_risk = [guard for guard in guards if dotted.get(request.body, call.place_of(guard)) is ABSENT]
    # A member of an inner object is lost only when that object is sent.
    owners = {guard.id: dotted.get(request.body, call.place_of(guard).rpartition(".")[0]) for guard in at_risk}
    at_risk = [guard for guard in at_risk if not guard.detail.get("nested") or isinstance(owners[guard.id], dict)]
    if not at_risk:
        return (yield from send(request))
    if not isinstance(request.body, dict):
        call.warn(at_risk[0], f"this update may reset {named(call.field_of(at_risk[0]))}")
        return (yield from send(request))
    current = yield from call.read_current()
    if (
        current
        and current.status in (401, 403, 404, 410)
        and not call.on("status_differs", operation=call.route.thing.read)
    ):
        return (yield from send(request))  # nothing to lose, and the server will say why
    row = call.row_in(current)
    if row:
        at_risk = [g for g in at_risk if dotted.get(row, call.field_of(g)) not in (ABSENT, None, "", [], {})]
    if not at_risk:
        return (yield from send(request))
    names = ", ".join(named(call.place_of(guard)) for guard in at_risk)
    if not row or current is None:
        raise call.refuse(
            at_risk[0], f"This update would reset {names}. Nothing was sent. Send the current values too."
        )
    # Between the read and the write someone else may change the field, and the merge would undo that.
    checked = "if-match" in call.route.headers and not call.on("precondition_ignored")
    if checked and "if-match" not in request.headers and "etag" in current.headers:
        request = replace(request, headers={**request.headers, "if-match": current.headers["etag"]})
    if not (call.guards.merge or (checked and "if-match" in request.headers)):
        raise call.refuse(
            at_risk[0],
            f"This update would reset {names}. Nothing was sent. Read the object and send those values too, "
            "or let the guard do so with merge=True (--merge) if nobody else edits it at the same time.",
        )
    for guard in at_risk:
        request = replace(
            request, body=dotted.put(request.body, call.place_of(guard), dotted.get(row, call.field_of(guard)))
        )
        call.repaired(guard, f"sent the current {named(call.field_of(guard))} too, which the server would have reset")
    return (yield from send(request))


@acts_on("replace_merges", at=240)
def clear_explicitly(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    place = call.place_of(guard)
    is_sent = dotted.get(request.body, place) is not ABSENT
    if guard.detail.get("appends"):
        if is_sent:
            call.warn(guard, f"{named(place)} is added to the old list and does not replace it; read it back")
    elif isinstance(request.body, dict) and not is_sent:
        if "empty" in guard.detail:
            request = replace(request, body=dotted.put(request.body, place, guard.detail["empty"]))
            call.repaired(guard, f"cleared {named(place)}, whose old value the server would have kept")
        else:
            call.warn(guard, f"{named(place)} keeps its old value although this call replaces the object")
    return (yield from send(request))


@acts_on("precondition_ignored", at=210)
def compare_first(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    name = guard.parameter or "If-Match"
    in_body = guard.detail.get("location") == "body" or call.route.method == "TOOL"
    sent = dotted.get(request.body, name) if in_body else request.headers.get(name.lower(), ABSENT)
    if sent in (ABSENT, None, "*"):
        return (yield from send(request))

    def compared() -> Flow:
        current = yield from call.read_current()
        version: Json = ABSENT
        if current and current.success and name.lower() == "if-match":
            version = current.headers.get("etag", ABSENT)
        if version is ABSENT and (in_body or (guard.detail.get("field") and name.lower() == "if-match")):
            version = dotted.get(call.row_in(current), call.field_of(guard))
        if version is ABSENT:
            call.warn(guard, f"the server ignores {named(name)}, and the current version could not be read")
        elif _tag(version) not in map(_tag, [sent] if in_body else sent.split(",")):
            call.repaired(guard, f"{named(name)} is stale and the server would have ignored that, so nothing was sent")
            return Reply(409 if in_body else 412, body={"error": "The object has changed. Read it again."})
        else:
            call.warn(guard, f"the server ignores {named(name)}; it was compared here, just before the write")
        return (yield from send(request))

    return (yield from call.memory.in_turn(("version", call.origin, call.route.thing.name, call.key()), compared()))


def _tag(version: Json) -> str:
    return text(version).strip().removeprefix("W/").strip('"')


@acts_on("batch_partial", at=250)
def split_batch(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    place, step = guard.parameter or "", int(guard.number or 0)
    entries = dotted.get(request.body, place)
    # Where a call sets the whole list, each part would undo the one before.
    replaces = call.route.method == "PUT" or call.route.key in call.route.thing.updates
    if not step or not isinstance(entries, list) or (replaces and len(entries) > step):
        call.warn(guard, "a batch may be applied only in part; check that every entry arrived")
        return (yield from send(request))
    if len(entries) <= step:
        return (yield from send(request))
    replies: list[Reply] = []
    starts = range(0, len(entries), step)
    for start in starts:
        # Under one idempotency key, the server would answer every later part with the first one's reply.
        headers = {n: f"{v}-{start}" if "idempotency" in n and start else v for n, v in request.headers.items()}
        part = replace(request, headers=headers, body=dotted.put(request.body, place, entries[start : start + step]))
        done = f"The batch was sent in parts of {step}. Its first {start} entries were applied, so do not resend them."
        try:
            reply = yield from send(part)
        except Exception as error:
            if not start:
                raise
            cause = str(error) if isinstance(error, GuardError) else "The next part got no answer."
            raise call.error(OutcomeUnknown, guard, f"{done} {cause}") from error
        if not reply.success:
            if not start:
                return reply
            raise call.error(OutcomeUnknown, guard, f"{done} The next part was answered {reply.status}.", reply.body)
        yield from _verify(call, guard, reply, len(entries[start : start + step]))
        replies.append(reply)
    call.repaired(guard, f"the server applies only {step} entries of a batch, so it was sent in {len(replies)} parts")
    sizes = [min(step, len(entries) - start) for start in starts]
    return replace(replies[-1], body=_joined([reply.body for reply in replies], sizes))


def _verify(call: Call, guard: Guard, reply: Reply, sent: int) -> Steps[None]:
    """Reads the last row of a part, which is the first that a lower limit would lose."""
    lists = [reply.body, *(value for _, value in dotted.leaves(reply.body))]
    key = call.route.thing.key
    rows = next((rows for rows in lists if isinstance(rows, list) and rows and key_in(rows[-1], key)), None)
    if rows is not None:
        found = yield from call.read(key_in(rows[-1], key), rows[-1])
        if len(rows) < sent or (found and found.status == 404):
            call.warn(guard, "some entries are missing even from a small batch; check them, and run `skeptic check`")


def _joined(parts: list[Json], sizes: list[int]) -> Json:
    """One reply from several: lists are joined and counts of entries added up."""
    if any(isinstance(part, list) for part in parts) and all(isinstance(part, list | None) for part in parts):
        return [item for part in parts for item in part or ()]
    if all(isinstance(part, dict) for part in parts):
        return {
            name: _joined([part.get(name) for part in parts], sizes)
            for name in dict.fromkeys(n for part in parts for n in part)
        }
    return sum(sizes) if parts == sizes else next((part for part in reversed(parts) if part is not None), None)
