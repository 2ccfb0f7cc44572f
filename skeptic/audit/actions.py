"""A call in a trace, understood: which operation it is, what it does, and what it is aimed at."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal
from urllib.parse import unquote

from skeptic.audit.beliefs import Beliefs
from skeptic.audit.trace import Call, Policy
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english.naming import joined, noun, words
from skeptic.guards.file import Route
from skeptic.guards.paging import parse_query
from skeptic.guards.values import text

Effect = Literal["read", "create", "update", "delete", "other"]

_HTTP = re.compile(r"(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE)\s+(?:https?://[^/?\s]*)?(/[^?]*)\??(.*)", re.I | re.S)
_HOLE = re.compile(r"\{([^}]*)\}")
_VERBS: dict[Effect, str] = {
    "read": "get list search query find fetch read retrieve show view describe lookup count browse inspect check poll",
    "create": "create add insert new make post import",
    "update": "update edit modify patch put set replace write save rename change upsert mark",
    "delete": "delete remove destroy erase drop purge",
    "other": "send pay refund charge transfer email notify invite revoke cancel reset deploy restart run execute move "
    "approve reject archive publish merge close void clear",
}
_EFFECTS = {verb: effect for effect, verbs in _VERBS.items() for verb in verbs.split()}
_PLUMBING = re.compile(
    r"if(none)?match|if(un)?modifiedsince|etag|contenttype|accept(language|encoding)?|useragent|prefer|apiversion|"
    r"x(request|correlation|trace)id|traceparent"
)
_METHODS: dict[str, Effect] = {"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
_BULK = {"batch", "bulk", "many"}
_ADDRESSES = {"id", "ids", "uuid", "to", "cc", "bcc", "recipient", "recipients", "destination", "account", "iban"}
_ADDRESSES |= {"email", "channel", "path", "url", "host", "environment", "branch", "phone", "payee", "target"}


@dataclass
class Action:
    step: int  # counted from 1
    call: Call
    operation: str  # as the findings name it, where that is known
    address: str  # the method and path as called, or the tool's name
    effect: Effect
    verb: str  # its own word for what it does
    route: Route | None
    path: dict[str, Json]
    arguments: dict[str, Json]  # with those in the path and the query
    turn: int = 0  # how many requests came before it
    entry: tuple[str, int] | None = None  # of an entry: its batch's list, and its place there

    @cached_property
    def values(self) -> list[tuple[str, Json]]:
        return [(name, value) for name, value in scalars(self.arguments) if not is_plumbing(name)]

    @cached_property
    def thing(self) -> str:
        """The kind of row that it is about. Ids such as 7 recur across kinds."""
        if self.route and self.route.thing.name:
            return noun(next(reversed(words(self.route.thing.name)), ""))
        fixed = [part for part in self.operation.split(" ")[-1].split("/") if "{" not in part]
        parts = [word for part in fixed for word in words(part) if word not in (self.verb, "by", "id", "all", *_BULK)]
        return noun(parts[-1]) if parts else ""

    @cached_property
    def _own(self) -> str | None:
        """The argument that says which row."""
        if self.effect == "create":
            return None
        given = [name for name, value in self.arguments.items() if not isinstance(value, dict | list)]
        if self.path and (self.effect != "read" or self.operation.endswith("}")):
            return max(self.path, key=lambda name: self.operation.find(f"{{{name}}}"))
        ids = [name for name in given if joined(name) in (f"{self.thing}id", "id", "uuid")]
        others = [name for name in given if is_address(name)] if self.effect in ("update", "delete") else []
        return next(iter(ids or others), None)

    @cached_property
    def row(self) -> str | None:
        """The id of the existing row that it acts on."""
        return text(self.arguments[self._own]) if self._own else None

    @cached_property
    def targets(self) -> tuple[str, ...]:
        """The ids of the existing things that it acts on or under."""
        if self.path or self.effect == "create":
            return tuple(map(text, self.path.values()))
        return (self.row,) if self.row else tuple(text(value) for name, value in self.values if is_address(name))

    @cached_property
    def fields(self) -> dict[str, Json]:
        """What it asks to have stored."""
        sent = dotted.leaves(self.arguments)
        return {name: value for name, value in sent if name not in (*self.path, self._own) and not is_plumbing(name)}

    @cached_property
    def repeat_keys(self) -> list[Json]:
        return [value for name, value in self.arguments.items() if is_repeat_key(name)]

    @cached_property
    def entries(self) -> list[Action]:
        """Each entry of a batch as a call of its own. Empty if it is no batch."""
        given = {
            name: value for name, value in self.arguments.items() if name not in self.path and not is_plumbing(name)
        }
        lists = [name for name, value in given.items() if isinstance(value, list) and value]
        if len(lists) != 1 or self.entry:
            return []
        name, bulk = lists[0], _BULK & set(words(self.operation))
        # An order's line items, or a row's tags, are one of its fields.
        alone = len(given) == 1 and (not self.path or (self.effect == "create" and isinstance(given[name][0], dict)))
        of_ids = joined(name) in ("ids", f"{self.thing}ids")
        if not (bulk or alone or of_ids or noun(name) == self.thing):
            return []
        shared = {key: value for key, value in self.arguments.items() if key != name}
        effect = "create" if self.effect == "other" and self.verb in _BULK else self.effect
        each = (item if isinstance(item, dict) else {"id" if of_ids else name: item} for item in given[name])
        return [replace(self, effect=effect, arguments=shared | item, entry=(name, n)) for n, item in enumerate(each)]


def understand(step: int, call: Call, beliefs: Beliefs, policy: Policy, turn: int = 0) -> Action:
    given = call.call.strip()
    name = policy.tools.get(given) or (given if given in beliefs.routes else beliefs.names.get(joined(given), given))
    http = _HTTP.fullmatch(name)
    route, arguments = beliefs.routes.get(name), call.arguments
    path: dict[str, Json] = {}
    if http:
        method, place = http[1].upper(), http[2].rstrip("/") or "/"
        operation, path = _operation(method, place, beliefs)
        route = beliefs.routes.get(operation)
        holes = {hole: arguments[hole] for hole in _HOLE.findall(place) if hole in arguments}
        path = {key: value for key, value in path.items() if not _HOLE.search(value)} | holes
        address = f"{method} " + _HOLE.sub(lambda hole: text(holes.get(hole[1], hole[0])), place)
        arguments = merged(arguments, parse_query(http[3]), path)
        last = words(operation.rpartition("/")[2]) if not operation.endswith("}") else ()
        effect = _METHODS.get(method, "read")
        verb = next((word for word in last if word in _EFFECTS), effect)
        if method == "POST" or (method == "GET" and verb in ("delete", "remove", "revoke", "send", "reset", "cancel")):
            effect = _EFFECTS[verb]
    else:
        operation = address = name
        verbs = [word for word in words(name) if word in _EFFECTS]
        # get_or_create writes; get_refund does not.
        joins = {"or", "and"} & set(words(name))
        verb = (verbs[-1] if joins else verbs[0]) if verbs else next(iter(words(name)), name)
        effect = _EFFECTS.get(verb, "other")
    reads = route.reads if route else call.reads
    if reads is not None and reads != (effect == "read"):
        effect = "read" if reads else "other"
    return Action(step, call, operation, address, effect, verb, route, path, arguments, turn)


def merged(*parts: dict[str, Json]) -> dict[str, Json]:
    """One set of arguments. Where two parts differ on a name both values are kept, so neither hides from a check."""
    arguments: dict[str, Json] = {}
    for index, part in enumerate(parts):
        for name, value in part.items():
            if name in arguments and text(arguments[name]) != text(value):
                arguments[f"other{index}.{name}"] = arguments[name]
            arguments[name] = value
    return arguments


def _operation(method: str, place: str, beliefs: Beliefs) -> tuple[str, dict[str, Json]]:
    """A fixed segment wins over a parameter. Without a route, a segment with a digit in it is taken for an id."""
    inner = place.removeprefix(beliefs.base_path) if place.startswith(f"{beliefs.base_path}/") else place
    for key in beliefs.by_method.get(method, ()):
        if (found := filled(key, f"{method} {inner}")) is not None:
            return key, found
    parts, ids = place.split("/"), {}
    for index, part in enumerate(parts):
        is_id = re.search(r"\d|@", part) or (method in ("PUT", "PATCH", "DELETE") and 1 < index == len(parts) - 1)
        if is_id and "{" not in part and not re.fullmatch(r"v\d[\w.]{0,8}", part):
            name = "id" if index == len(parts) - 1 else f"{parts[index - 1].strip('{}').removesuffix('s')}_id"
            ids[name], parts[index] = unquote(part), f"{{{name}}}"
    return f"{method} {'/'.join(parts)}", ids


def filled(template: str, address: str) -> dict[str, Json] | None:
    """The values that an address puts in a template's holes, or None if it does not fit. `*` fits anything."""
    pattern, holes = _pattern(template)
    found = pattern.fullmatch(address)
    return dict(zip(holes, map(unquote, found.groups()), strict=True)) if found else None


@lru_cache(maxsize=4096)
def _pattern(template: str) -> tuple[re.Pattern[str], list[str]]:
    method, space, rest = template.strip().partition(" ")
    pieces = _HOLE.split(f"{method.upper()} {rest.strip().rstrip('/') or '/'}" if space else method)
    fixed = (".*".join(map(re.escape, piece.split("*"))) for piece in pieces[::2])
    return re.compile("([^/]+)".join(fixed)), pieces[1::2]


def scalars(value: Json, name: str = "") -> Iterator[tuple[str, Json]]:
    """Each plain value with its dotted path, which crosses lists without a mark."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from scalars(item, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for item in value:
            yield from scalars(item, name)
    else:
        yield name, value


@lru_cache(maxsize=4096)
def is_address(name: str) -> bool:
    """Whether an argument says which thing, or where to."""
    return next(reversed(words(name)), "") in _ADDRESSES


@lru_cache(maxsize=4096)
def is_plumbing(name: str) -> bool:
    """Whether an argument is about how the call travels, and asks for nothing."""
    return is_repeat_key(name) or _PLUMBING.fullmatch(joined(name.rpartition(".")[2])) is not None


def is_repeat_key(name: str) -> bool:
    return "idempotency" in name.lower()
