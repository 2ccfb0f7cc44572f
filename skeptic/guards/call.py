"""One guarded call: where it is going, what guards did to it, and how they make reads of their own."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal, Protocol, TypeVar

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards import caller
from skeptic.guards.file import Guard, GuardFile, Route
from skeptic.guards.memory import Memory
from skeptic.guards.messages import Action, Flow, GuardError, GuardRefused, Reply, Request, Send, Steps
from skeptic.guards.values import digest, key_in, text

log = logging.getLogger("skeptic.guards")
E = TypeVar("E", bound=GuardError)


class Runtime(Protocol):
    """What a call needs of the `Guards` that it runs in."""

    file: GuardFile
    memory: Memory
    request_keys: set[str]
    merge: bool
    max_pages: int

    def apply(self, request: Request, *, aside: bool, unhidden: bool, hurried: bool) -> Flow: ...


@dataclass
class Call:
    guards: Runtime
    route: Route
    request: Request  # as the caller made it
    aside: bool = False  # made by a guard, not by the caller
    unhidden: bool = False  # a guard's look at whether a deleted row is back
    hurried: bool = False  # a guard's read that does not wait for this caller's writes to show
    actions: list[Action] = field(default_factory=list)
    current: Reply | None = None  # the row as it was before this write, once a guard has read it

    @property
    def memory(self) -> Memory:
        return self.guards.memory

    @cached_property
    def origin(self) -> str:
        return "/".join(self.request.url.split("/")[:3])

    @cached_property
    def who(self) -> str:
        """Tells callers apart, so that one is never handed what was fetched for another."""
        headers = caller.telling_headers(self.request, self.guards.request_keys)
        return digest(self.origin, self.request.identity, headers)

    def scope(self, operation: str | None = None) -> str:
        """The caller and its workspace, as this call and a call of that operation would both name them."""
        other = self.guards.file.routes.get(operation or "")
        arguments = self._shared_arguments(other) if other and other.method == "TOOL" else {}
        arguments = {name: value for name, value in arguments.items() if name not in self.own_names}
        return digest(self.who, caller.shared_query(self.request, self.route, other), arguments)

    @property
    def unlisted_query(self) -> dict[str, Json]:
        """What a link or a cursor may leave out and the server still needs: credentials, and undocumented names."""
        return caller.shared_query(self.request, self.route)

    @property
    def own_names(self) -> list[str]:
        """The parameters that name this call's own row."""
        thing = self.route.thing
        return _own(self.route) if self.route.key in (thing.read, thing.delete, *thing.updates) else []

    def on(self, *kinds: str, operation: str | None = None) -> list[Guard]:
        """The guards of these kinds on this operation, or on another."""
        key = operation or self.route.key
        return [guard for guard in self.guards.file.guards if guard.kind in kinds and guard.operation == key]

    def repaired(self, guard: Guard, message: str) -> None:
        self._report(guard, "repaired", message)

    def warn(self, guard: Guard, message: str) -> None:
        self._report(guard, "warning", message)

    def _report(self, guard: Guard, level: Literal["repaired", "warning"], message: str) -> None:
        action = Action(guard.id, guard.kind, level, message)
        if action not in self.actions:
            self.actions.append(action)
            loud = logging.DEBUG if self.aside else logging.WARNING if level == "warning" else logging.INFO
            log.log(loud, "%r: %s", self.route.key, action, extra={"guard": guard.id, "kind": guard.kind})

    def error(self, kind: type[E], guard: Guard, message: str, body: Json = None) -> E:
        error = kind(f"{message} (Skeptic guard {guard.id}, {guard.kind})", guard.id, body)
        if not self.aside:
            log.info("%r: %s", self.route.key, error, extra={"guard": guard.id, "kind": guard.kind})
        return error

    def refuse(self, guard: Guard, message: str, body: Json = None) -> GuardRefused:
        return self.error(GuardRefused, guard, message, body)

    def row_in(self, reply: Reply | None) -> Json:
        """The row in a successful reply about one row, or ABSENT."""
        if reply is None or not reply.success:
            return ABSENT
        row = dotted.get(reply.body, self.route.thing.envelope)
        return row if isinstance(row, dict) else ABSENT

    def field_of(self, guard: Guard) -> str:
        """The name, within a row, of the field that a guard is about."""
        wrapper = self.route.thing.wrapper
        return str(guard.detail.get("field") or (guard.parameter or "").removeprefix(f"{wrapper}."))

    def place_of(self, guard: Guard) -> str:
        """Where that field is in a request."""
        wrapper = self.route.thing.wrapper
        return guard.parameter or ".".join(filter(None, (wrapper, self.field_of(guard))))

    def key(self, reply: Reply | None = None) -> tuple[str, ...] | None:
        """The key of the row that this call is about: from its address, or else from the reply."""
        values = [self.argument(name) for name in self.own_names]
        if values and ABSENT not in values:
            return tuple(map(text, values))
        return key_in(self.row_in(reply), self.route.thing.key)

    def argument(self, name: str) -> Json:
        return dotted.get(self.request.body if self.route.method == "TOOL" else self.request.path, name)

    def address(self, operation: str | None, key: tuple[str, ...] | None = None, row: Json = None) -> Request | None:
        """A read of another operation about the same objects, or None when this call does not say enough."""
        other = self.guards.file.routes.get(operation or "")
        if other is None or not other.reads:
            return None
        own = _own(other) if operation == self.route.thing.read else []
        if own and len(own) != len(key or ()):
            return None
        values: dict[str, Json] = dict(zip(own, key or (), strict=False))
        for name in other.needs:
            twin = next((mine for mine, bound in self.route.binds.items() if bound == other.binds.get(name)), name)
            given = self.argument(twin)
            if name not in values:
                values[name] = given if given is not ABSENT else dotted.get(row, name)
            elif other.method == "TOOL":  # a tool wants the id in its own type, which a key has lost
                typed = [given, *(dotted.get(row, part) for part in self.route.thing.key)]
                values[name] = next((v for v in typed if v is not ABSENT and text(v) == values[name]), values[name])
        if any(value is ABSENT for value in values.values()):
            return None
        asked = self.request
        headers = caller.carried_headers(asked, self.guards.request_keys)
        if other.method == "TOOL":
            return Request(other.key, headers=headers, body=self._shared_arguments(other) | values)
        body: Json = {} if other.listing and other.listing.inputs == "body" else ABSENT
        query = caller.carried_query(asked, self.route)
        if self.route.listing:  # its filters say nothing of one row
            query = caller.shared_query(asked, self.route, other)
        return Request(other.key, values, query, headers, body, url=asked.url, identity=asked.identity)

    def _shared_arguments(self, other: Route) -> dict[str, Json]:
        """A tool has no query, so its workspace is an argument that the other tool takes too."""
        body = self.request.body if isinstance(self.request.body, dict) else {}
        arguments = caller.carried_query(replace(self.request, query=body), self.route)
        return {name: value for name, value in arguments.items() if name in other.query}

    def fetch(self, request: Request, *, unhidden: bool = False, hurried: bool = False) -> Flow:
        """A guard's own read. It passes the guards of its operation, so it is paced, waits for lags and so on."""
        apply = partial(self.guards.apply, aside=True, unhidden=unhidden or self.unhidden, hurried=hurried)
        try:
            reply = yield from apply(request)
            # A parameter of the caller's operation alone chooses no workspace if this one refuses it.
            other = self.guards.file.routes[request.operation]
            shared = caller.shared_query(self.request, self.route, other)
            query = {
                n: v
                for n, v in request.query.items()
                if n in shared or other.documents(n) or n not in self.request.query
            }
            if reply.status in (400, 422) and query != request.query:
                reply = yield from apply(replace(request, query=query))
            return reply
        except GuardError:
            return Reply(502)
        except Exception as error:  # the client library's, thrown in by the driver
            log.debug("A guard's read of %r failed: %s", request.operation, type(error).__name__)
            return Reply(502)

    def read(self, key: tuple[str, ...] | None, row: Json = None, *, unhidden: bool = False) -> Steps[Reply | None]:
        request = self.address(self.route.thing.read, key, row) if key else None
        return (yield from self.fetch(request, unhidden=unhidden)) if request else None

    def read_current(self) -> Steps[Reply | None]:
        if self.current is None:
            self.current = yield from self.read(self.key())
        return self.current


Layer = Callable[[Call, Guard, Request, Send], Flow]


def _own(route: Route) -> list[str]:
    """The parameters that name the operation's own row, in the order of its key."""
    bound = sorted((part, name) for name, (thing, part) in route.binds.items() if thing == route.thing.name)
    return [name for _, name in bound] or route.needs[-max(1, len(route.thing.key)) :]
