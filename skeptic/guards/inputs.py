"""Guards that look at a request before it is sent."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.caller import CREDENTIAL
from skeptic.guards.file import Guard
from skeptic.guards.messages import Flow, GuardRefused, Request, Send, named
from skeptic.guards.paging import Pager
from skeptic.guards.registry import acts_on
from skeptic.guards.slips import meant
from skeptic.guards.values import DATE, change, each, identical, moment, number, rank, text, whole

JSON_TYPES: dict[str, Callable[[Json], bool]] = {
    "string": lambda value: isinstance(value, str),
    "boolean": lambda value: isinstance(value, bool),
    "integer": lambda value: not isinstance(value, str) and whole(value) is not None,
    "number": lambda value: isinstance(value, int | float) and not isinstance(value, bool),
    "array": lambda value: isinstance(value, list),
    "object": lambda value: isinstance(value, dict),
    "null": lambda value: value is None,
}
_FORMATS: dict[str, Callable[[str], object]] = {
    "date": lambda value: DATE.fullmatch(value) and moment(value),
    "date-time": lambda value: len(value) > 10 and moment(value),
    "email": re.compile(r"[^@\s]+@[^@\s]+").fullmatch,
    "uuid": re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}").fullmatch,
    "uri": re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S*").fullmatch,
}
# For each keyword: what it measures, whether a measure keeps to the limit, and how to say so.
_LIMITS: dict[str, tuple[Json, Callable[[Decimal, Decimal], bool], str]] = {
    "maximum": (Decimal, Decimal.__le__, "be at most {}"),
    "minimum": (Decimal, Decimal.__ge__, "be at least {}"),
    "exclusiveMaximum": (Decimal, Decimal.__lt__, "be less than {}"),
    "exclusiveMinimum": (Decimal, Decimal.__gt__, "be more than {}"),
    "multipleOf": (Decimal, lambda a, b: not b or Fraction(a) % Fraction(b) == 0, "be a multiple of {}"),
    "maxLength": (str, Decimal.__le__, "have at most {} characters"),
    "minLength": (str, Decimal.__ge__, "have at least {} characters"),
    "maxItems": (list, Decimal.__le__, "have at most {} items"),
    "minItems": (list, Decimal.__ge__, "have at least {} items"),
}
_MOST_TRIED = 3
_NO_NAME = "zq_no_such_name"
_CHECKED = {*_LIMITS, "required", "type", "enum", "const", "pattern", "format", "uniqueItems", "nullable"}


def _in_body(call: Call, guard: Guard) -> bool:
    location, listing = guard.detail.get("location"), call.route.listing
    if location == "query" and listing and listing.inputs == "body":  # a search that is sent as a POST
        return True
    return call.route.method == "TOOL" or location == "body" or (location is None and call.route.method != "GET")


@acts_on("rehearsal", at=120)
def refuse_rehearsal(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    name = guard.parameter or ""
    sent = request.query.get(name, dotted.get(request.body, name))
    if sent not in (ABSENT, None) and text(sent).lower() not in ("false", "0"):
        raise call.refuse(guard, f"The server ignores {named(name)} and would make this change. Nothing was sent.")
    return (yield from send(request))


@acts_on("default_differs", at=130)
def send_default(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    name, default = guard.parameter or "", guard.detail.get("default", ABSENT)
    in_body = _in_body(call, guard)
    left_out = any(value is ABSENT for value in each(request.body, name)) if in_body else name not in request.query
    if (pager := Pager.of(call)) and pager.listing.paging in ("cursor", "link"):
        # A cursor may stand for what its first page asked, which the default would then overrule.
        chosen = call.memory.cursors
        if not left_out or chosen.get((call.who, guard.id, text(pager.get(request, pager.listing.position) or ""))):
            reply = yield from send(request)
            following = pager.after(request, reply, pager.rows(reply) or [])
            if following and name != pager.listing.size and (cursor := pager.get(following, pager.listing.position)):
                chosen.put((call.who, guard.id, text(cursor)))
            return reply
    if left_out and default is ABSENT:
        call.warn(guard, f"leaving out {named(name)} does not give its documented default; send it")
    elif left_out:
        asked = request
        if in_body:
            request = replace(request, body=change(request.body, name, lambda old: default if old is ABSENT else old))
        else:
            request = replace(request, query={**request.query, name: default})
        reply = yield from send(request)
        if reply.status in (400, 422) and call.route.reads:  # it may not go with another input of this call
            return (yield from send(asked))
        if pager and (lead := pager.after(request, reply, pager.rows(reply) or [])):  # two walks may share a cursor
            call.memory.cursors.pop((call.who, guard.id, text(pager.get(lead, pager.listing.position) or "")))
        call.repaired(guard, f"sent the documented default of {named(name)}, which the server does not apply")
        return reply
    return (yield from send(request))


@acts_on("unknown_parameter_accepted", at=110)
def reject_unknown(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    if call.aside:
        return (yield from send(request))
    known, location = guard.detail.get("known"), guard.detail.get("location")
    if not isinstance(known, list) or location not in ("query", "body", "filter"):
        call.warn(guard, "a misspelt name is accepted here without an error, so check the spelling")
        return (yield from send(request))
    known = [str(name) for name in known]
    flags = [name for hidden in call.on("rows_hidden") for name in hidden.detail.get("flag") or ()]
    flags += [other.parameter for other in call.on("requirement_undocumented") if other.parameter]
    if location == "filter":
        unknown = [name for name in _filter_keys(request, guard.parameter or "") if name not in known]
    elif _in_body(call, guard):
        unknown = list(_strangers(request.body, known + flags))
    else:
        listing = call.route.listing
        allowed = {*known, *flags, "skeptic_cursor", listing.position if listing else None}
        unknown = [name for name in request.query if name not in allowed and name.partition("[")[0] not in allowed]
        unknown = [name for name in unknown if not CREDENTIAL.search(name)]
    is_closed, pager = guard.detail.get("closed"), Pager.of(call)
    can_try = pager and call.route.reads and location != "filter"
    for name in unknown:
        near = None if name in (guard.detail.get("fields") or ()) else meant(name, known)
        if near or (is_closed and not can_try):
            raise _unknown(call, guard, name, near, known)
    reply = yield from send(request)
    if not unknown or not reply.success:
        return reply
    doubted = [name for name in unknown if name not in (guard.detail.get("fields") or ())]
    for name in doubted[:_MOST_TRIED] if is_closed and pager and pager.at_start(request) else ():
        # The server takes a name that it treats otherwise than one which nobody knows.
        assert pager is not None
        control = yield from send(
            pager.put(pager.put(request, name, ABSENT), _NO_NAME, pager.get(request, name) or "1")
        )
        if control.success and (pager.rows(reply), pager.total(reply)) == (pager.rows(control), pager.total(control)):
            raise _unknown(call, guard, name, None, known)
    call.warn(guard, f"{named(unknown[0])} is not in the docs, and the server would not say if it ignored it")
    return reply


def _unknown(call: Call, guard: Guard, name: str, near: str | None, known: list[str]) -> GuardRefused:
    hint = f"Did you mean {named(near)}?" if near else f"Known names: {', '.join(map(named, known[:20]))}."
    return call.refuse(guard, f"{named(name)} is not known here, and the server would accept it without a word. {hint}")


def _filter_keys(request: Request, name: str) -> list[str]:
    keys = [key[len(name) + 1 :].partition("]")[0] for key in request.query if key.startswith(f"{name}[")]
    value = request.query.get(name, dotted.get(request.body, name))
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return keys
    return keys + list(value) if isinstance(value, dict) else keys


def _strangers(value: Json, known: list[str], prefix: str = "") -> Iterator[str]:
    """Members that are not known. An object is looked into only when some of its members are listed."""
    for item in value if isinstance(value, list) else [value]:
        for name, member in item.items() if isinstance(item, dict) else ():
            if any(other.startswith(f"{prefix}{name}.") for other in known):
                yield from _strangers(member, known, f"{prefix}{name}.")
            elif prefix + name not in known:
                yield prefix + name


@acts_on("value_truncated", at=150)
def refuse_too_long(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    name = call.place_of(guard)
    for value in each(request.body, name):
        if not isinstance(value, str | list):
            continue
        if guard.number is None:
            call.warn(guard, f"a long {named(name)} is cut short without an error; read it back")
        elif len(value) > guard.number:
            unit = "characters" if isinstance(value, str) else "items"
            message = f"{named(name)} has {len(value)} {unit} and the server would keep only {guard.number:g}."
            raise call.refuse(guard, f"{message} Nothing was sent. Shorten it.")
    return (yield from send(request))


@acts_on("constraint_unenforced", "requirement_undocumented", at=140)
def check_rules(call: Call, guard: Guard, request: Request, send: Send) -> Flow:
    name, rules = guard.parameter or "", guard.detail.get("rules")
    rules = rules if isinstance(rules, dict) else {}
    in_body = _in_body(call, guard)
    if in_body:
        body = {} if request.body is ABSENT and name else request.body
        values = [] if request.opaque else list(each(body, name))
    elif guard.detail.get("location") == "header":
        values = [request.headers.get(name.lower(), ABSENT)]
    else:
        values = [(request.path if guard.detail.get("location") == "path" else request.query).get(name, ABSENT)]
        if isinstance(values[0], str) and name in call.route.lists:
            values = [re.split(r"[,|]", values[0])]
    unenforced = guard.kind == "constraint_unenforced"
    demands = (broken(keyword, rule, value, in_body) for value in values for keyword, rule in rules.items())
    demand = next(filter(None, demands), None)
    must = f"{named(name) if name else 'A body'} must {demand}"
    if demand and unenforced:
        raise call.refuse(guard, f"{must}. The server would accept it without a word. Nothing was sent.")
    reply = yield from send(request)
    if demand and reply.status in (400, 422):  # the server is the judge of its own rule, which may have gone
        raise call.refuse(guard, f"{must}. The docs do not say so, and the server refused the call.", reply.body)
    if demand and reply.status >= 400:
        call.warn(guard, f"{must}, which the docs do not say and which may be the cause")
    if not rules or not _CHECKED.issuperset(rules):
        if unenforced and any(value is not ABSENT for value in values):
            call.warn(guard, f"the server does not check {named(name)} as documented")
        elif not unenforced and reply.status in (400, 422):
            call.warn(guard, f"the server asks more of {named(name)} than the docs say, which may be the cause")
    return reply


def broken(keyword: str, rule: Json, value: Json, typed: bool = True) -> str | None:
    """What a JSON Schema keyword demands, if the value fails it. An untyped value came from a URL, as text."""
    if value is ABSENT:
        return "be sent" if keyword == "required" and rule is True else None
    if value is None:
        return "not be null" if keyword == "nullable" and rule is False else None
    if keyword in _LIMITS and (limit := number(rule)) is not None:
        measures, keeps, words = _LIMITS[keyword]
        size = number(value) if measures is Decimal else Decimal(len(value)) if type(value) is measures else None
        return words.format(limit) if size is not None and not keeps(size, limit) else None
    if keyword in ("enum", "pattern", "format") and isinstance(value, list):  # the rule is that of its items
        return next(filter(None, (broken(keyword, rule, item, typed) for item in value)), None)
    if keyword == "type":
        names = [name for name in (rule if isinstance(rule, list) else [rule]) if name in JSON_TYPES]
        readings = (
            [value] if typed else [value, [value], {"true": True, "false": False}.get(text(value).lower(), value)]
        )
        if not typed and (amount := number(value)) is not None:
            readings += [float(amount), text(value)]
        fits = not names or any(JSON_TYPES[name](reading) for name in names for reading in readings)
        return None if fits or (not typed and "object" in names) else f"be of type {' or '.join(names)}"
    if keyword in ("enum", "const"):
        allowed = rule if keyword == "enum" and isinstance(rule, list) else [rule]
        if any(
            identical(value, each) or (rank(value) == rank(each) and not (typed and isinstance(value, str)))
            for each in allowed
        ):
            return None
        return f"be one of {', '.join(named(text(each)) for each in allowed[:12])}"
    if keyword == "uniqueItems" and rule is True and isinstance(value, list):
        return "hold no item twice" if len(set(map(text, value))) < len(value) else None
    if keyword == "format" and isinstance(value, str) and rule in _FORMATS:
        return None if _FORMATS[rule](value) else f"be a valid {rule}"
    if keyword == "pattern" and isinstance(value, str):
        try:
            return None if re.search(str(rule), value) else f"match the pattern {_shown(str(rule))}"
        except re.error:  # a dialect that Python does not read
            return None
    return None


def _shown(pattern: str) -> str:
    return "`" + re.sub(r"[^!-_a-~]", "?", pattern)[:80] + "`"
