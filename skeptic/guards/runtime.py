"""Puts the guards of an operation around a call, in a fixed order. No I/O happens here."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from skeptic.core.errors import InputError
from skeptic.guards import replies
from skeptic.guards.call import Call
from skeptic.guards.file import Guard, Route, Source, is_under, read_guards
from skeptic.guards.memory import Memory
from skeptic.guards.messages import Flow, Reply, Request, Send, Sleep
from skeptic.guards.plans import PLANNERS
from skeptic.guards.registry import registered

# Sees each call before any guard and its reply after them all. It may refuse, or read through `call.fetch`.
Hook = Callable[[Call, Request, Send], Flow]


class Guards:
    """The guards of one file, and what they remember."""

    def __init__(
        self,
        source: Source,
        *,
        without: Iterable[str] = (),
        merge: bool = False,
        max_pages: int = 100,
        hook: Hook | None = None,
    ) -> None:
        if not isinstance(max_pages, int) or max_pages < 1:
            raise InputError(f"max_pages must be a whole number of at least 1, not {max_pages!r}.")
        self.file = read_guards(source, without)
        self.merge, self.max_pages, self.hook = merge, max_pages, hook
        self.memory = Memory()
        self.request_keys = {
            guard.parameter.lower()
            for guard in self.file.every_guard
            if guard.parameter and guard.kind in ("not_idempotent", "precondition_ignored")
        }
        attached: dict[str, list[tuple[str, Guard]]] = {}
        for guard in self.file.guards:
            for role, key in self._places(guard):
                attached.setdefault(key, []).append((role, guard))
        self._layers = {key: _stack(found) for key, found in attached.items() if key in self.file.routes}

    def _places(self, guard: Guard) -> list[tuple[str, str]]:
        """The operations on which a guard acts, and those that it must watch."""
        routes = self.file.routes
        keys = list(routes) if guard.operation == "*" else [guard.operation]
        route = routes.get(guard.operation)
        if guard.detail.get("unfit"):
            return [("unfit", key) for key in keys]
        watched: list[str] = []
        changes = [key for key, other in routes.items() if route and not other.reads and _may_change(other, route)]
        if route and route.thing.name and guard.kind == "unit_differs" and guard.detail.get("epoch"):
            # Only reads are tested, and writes return the same row. This guard checks each value, so it is safe there.
            alike = [g for g in self.file.guards if (g.kind, g.parameter) == (guard.kind, guard.parameter)]
            if guard is next(g for g in alike if g.operation in routes and routes[g.operation].thing is route.thing):
                keys += [key for key, other in routes.items() if other.thing is route.thing and not other.reads]
        if route and guard.kind in ("read_lags", "delete_incomplete"):
            thing = route.thing
            if guard.kind == "read_lags":
                changes = [key for key in changes if routes[key].thing is thing]
                seen = guard.detail.get("writes") or changes
                # A row that comes late from one create comes late from a bulk create too.
                bulk = [key for key in changes if thing.create in seen and key not in (*thing.updates, thing.delete)]
                watched = [*seen, *bulk]
            else:
                watched = [*changes, guard.detail.get("delete") or ""]
            if not route.reads and thing.read:  # the finding names the write, and it is the read that goes wrong
                keys = [thing.read]
        role = "rehearsal" if guard.detail.get("role") == "rehearsal" else guard.kind
        places = [(role, key) for key in keys] + [(f"watch {guard.kind}", key) for key in dict.fromkeys(watched)]
        if route and route.listing and guard.kind in PLANNERS:
            places += [("watch listing", key) for key in changes]
        return places

    def covers(self, operation: str) -> bool:
        return operation in self._layers or (self.hook is not None and operation in self.file.routes)

    def sends_once(self, route: Route) -> bool:
        """Whether a retry beneath the guards could make this write happen twice."""
        kinds = ("error_after_commit", "not_idempotent")
        return any(guard.kind in kinds and guard.operation in (route.key, "*") for guard in self.file.guards)

    def apply(self, request: Request, *, aside: bool = False, unhidden: bool = False, hurried: bool = False) -> Flow:
        """The steps of one guarded call. The reply lists what was done."""
        if not self.covers(request.operation):
            return (yield from _send(request))
        call = Call(self, self.file.routes[request.operation], request, aside, unhidden, hurried)
        send: Send = _send
        for layer, guards in reversed(self._layers.get(request.operation, [])):
            send = partial(layer, call, guards, send=send)
        if self.hook and not aside:
            reply = yield from self.hook(call, request, send)
        else:
            reply = yield from send(request)
        return replace(reply, actions=tuple(call.actions))


def _may_change(write: Route, read: Route) -> bool:
    """A write of the same resource, or under its path, as is the restoring of a row."""
    return bool(read.thing.name and write.thing is read.thing) or is_under(write.path, read.path)


def _stack(found: list[tuple[str, Guard]]) -> list[tuple[Any, Guard | list[Guard]]]:
    known = {role for each in registered() for role in each.roles}
    layers: list[tuple[Any, Guard | list[Guard]]] = [(replies.warn, g) for role, g in found if role not in known]
    for each in registered():
        guards = [guard for role, guard in found if role in each.roles]
        if not each.together:
            layers += [(each.layer, guard) for guard in guards]
        elif guards:
            layers.append((each.layer, guards))
    return layers


def _send(request: Request) -> Flow:
    reply: Reply = yield request
    return reply


def drive(flow: Flow, send: Callable[[Request], Reply], sleep: Callable[[float], object]) -> Reply:
    """Carries out the steps of a flow. A failure to send is thrown into it."""
    with closing(flow):
        try:
            step = next(flow)
            while True:
                try:
                    result = sleep(step.seconds) if isinstance(step, Sleep) else send(step)
                except Exception as error:
                    step = flow.throw(error)
                else:
                    step = flow.send(result)
        except StopIteration as done:
            reply: Reply = done.value
            return reply


async def drive_async(
    flow: Flow, send: Callable[[Request], Awaitable[Reply]], sleep: Callable[[float], Awaitable[object]]
) -> Reply:
    with closing(flow):
        try:
            step = next(flow)
            while True:
                try:
                    result = await (sleep(step.seconds) if isinstance(step, Sleep) else send(step))
                except Exception as error:
                    step = flow.throw(error)
                else:
                    step = flow.send(result)
        except StopIteration as done:
            reply: Reply = done.value
            return reply
