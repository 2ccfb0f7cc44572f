"""The guard on deleted rows that are still served. A deletion is believed only while nothing speaks against it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.file import Guard
from skeptic.guards.lookup import listed
from skeptic.guards.messages import Flow, Reply, Request, Send, Steps
from skeptic.guards.registry import acts_on
from skeptic.guards.values import digest, key_in, same, text

Key = tuple[str, ...]
_GONE = (404, 410)
_CALLERS = 16  # that may each have deleted a row with one key


@dataclass(frozen=True)
class _Grave:
    fields: dict[str, str] | None  # digests of the row as it was served after its deletion; None if its read said 404

    def holds(self, row: Json) -> bool:
        """A deleted row does not change, so one that has changed was restored, or is another with the same id."""
        return self.fields is not None and all(self.fields.get(n, now) == now for n, now in _digests(row).items())


def _digests(row: Json) -> dict[str, str]:
    return {name: digest(value) for name, value in dotted.leaves(row)}


def _owner(call: Call, guard: Guard) -> str:
    """The caller, with the workspace and the parents that both the delete and the guarded read name."""
    routes, thing = call.guards.file.routes, call.route.thing
    delete = guard.detail.get("delete") or thing.delete
    read = thing.read if guard.operation == delete else guard.operation
    pair = [routes[key] for key in (read, delete) if key in routes]
    other = next((route for route in pair if route.key != call.route.key), call.route)
    named = [
        (bound, text(value))
        for name, bound in call.route.binds.items()
        if bound[0] != thing.name and bound in other.binds.values() and (value := call.argument(name)) is not ABSENT
    ]
    own = call.own_names
    shared = {n: text(v) for n, v in call.request.path.items() if n in other.needs and n not in own}
    return digest(call.scope(other.key), sorted(named), shared)


def _grave(call: Call, guard: Guard, key: Key | None) -> _Grave | None:
    graves: dict[str, _Grave] | None = call.memory.deleted.get((call.origin, guard.id, key))
    return graves.get(_owner(call, guard)) if graves else None


def _forget(call: Call, guard: Guard, key: Key | None) -> None:
    """For every caller, since they may share their rows, and forgetting hides nothing."""
    call.memory.deleted.pop((call.origin, guard.id, key))


def has_deleted(call: Call, guard: Guard) -> bool:
    return bool(call.memory.deleted.get((guard.id, _owner(call, guard))))


def asks_for_deleted(call: Call, guard: Guard, names: list[str]) -> bool:
    """Whether the call is about deleted rows, as is a guard's own look at whether a row is back."""
    marker = guard.detail.get("marker")
    words = [re.sub(r"(?i)^is_?|_?(at|on)$", "", name) for name in (marker if isinstance(marker, dict) else ())]
    pattern = "|".join(["delet", "trash", *map(re.escape, filter(None, words))])
    return call.unhidden or any(re.search(pattern, name, re.IGNORECASE) for name in names)


def _is_marked(guard: Guard, row: Json) -> bool:
    marker = guard.detail.get("marker")
    return isinstance(marker, dict) and bool(marker) and all(same(v, dotted.get(row, n)) for n, v in marker.items())


@acts_on("watch delete_incomplete", at=260)
def note_delete(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    """Watches the writes of a resource: a delete buries a key, and any other write that names it brings it back."""
    reply = yield from send(request)
    key, thing = call.key(reply), call.route.thing
    if not reply.success:
        return reply
    if call.route.key != (guard.detail.get("delete") or thing.delete):
        _forget(call, guard, key)
        if call.route.key not in (thing.create, *thing.updates):
            for value in _scalars([request.path, request.query, request.body]):
                _forget(call, guard, (value,))
    elif key and (grave := (yield from _after_delete(call, guard, key))):
        place, owner = (call.origin, guard.id, key), _owner(call, guard)
        graves = dict([*(call.memory.deleted.get(place) or {}).items(), (owner, grave)][-_CALLERS:])
        call.memory.deleted.put(place, graves, len(repr(graves)))
        call.memory.deleted.put((guard.id, owner))
    return reply


def _scalars(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    elif value is not ABSENT:
        yield text(value)


def _after_delete(call: Call, guard: Guard, key: Key) -> Steps[_Grave | None]:
    """What is left of the row. With nothing left, its id may be used again by anyone."""
    thing = call.route.thing
    after = yield from call.read(key, unhidden=True)
    if after and after.status in _GONE:
        return None if guard.operation in (thing.read, call.route.key) else _Grave(None)
    if row := call.row_in(after):
        return _Grave(_digests(row))
    rows = yield from listed(call, among=[guard.operation], unhidden=True)
    row = next((row for row in rows or () if key_in(row, thing.key) == key), None)
    return _Grave(_digests(row)) if row else None


@acts_on("delete_incomplete", at=320)
def hide_deleted(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    reply = yield from send(request)
    names = [*request.query, *(request.body if isinstance(request.body, dict) else ())]
    if not reply.success or call.route.listing or asks_for_deleted(call, guard, names):
        return reply
    key, row = call.key(reply), call.row_in(reply)
    if not _is_marked(guard, row):
        if (grave := _grave(call, guard, key)) is None:
            return reply
        is_back = True if not grave.holds(row) else (yield from _is_listed(call, key, row))
        if is_back is None:
            call.warn(guard, "this object was deleted, and the listing could not show whether it has been restored")
            return reply
        if is_back:
            _forget(call, guard, key)
            return reply
    call.repaired(guard, "this object was deleted and the server still serves it, so the answer is 404")
    return Reply(404, body={"error": "This object was deleted."})


def _is_listed(call: Call, key: Key | None, row: Json) -> Steps[bool | None]:
    """Whether a listing that drops deleted rows has this one; None when there is one and it cannot be had."""
    thing = call.route.thing
    sound = [k for k in thing.lists if not call.on("delete_incomplete", operation=k) and call.address(k, row=row)]
    if not sound:
        return False
    rows = yield from listed(call, row, among=sound)
    return None if rows is None else any(key_in(each, thing.key) == key for each in rows)


def living(call: Call, guard: Guard, rows: list[Json]) -> Steps[list[Json]]:
    """The rows of a listing that are not deleted. Each that this caller deleted is asked for by its own read."""
    kept = []
    for row in rows:
        key = key_in(row, call.route.thing.key)
        if _is_marked(guard, row):
            continue
        if grave := _grave(call, guard, key):
            now = yield from call.read(key, row, unhidden=True)
            if now and now.status in _GONE:
                continue
            if now and not now.success:
                call.warn(guard, "a row that was deleted is listed, and could not be read; it may have been restored")
            elif grave.holds(call.row_in(now) or row):
                continue
            else:
                _forget(call, guard, key)
        kept.append(row)
    return kept
