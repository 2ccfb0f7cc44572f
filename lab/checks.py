"""Strict validation of what a caller sends."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from lab.plan import INT64_MAX, Field, Json, Operation, Plan
from lab.switches import Switches


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"error": {"code": code, "message": message}}
        self.headers = headers or {}


class Invalid(Exception):
    """Input that the description rules out. The seed decides which status it gets."""


def is_date(value: object) -> bool:
    if not isinstance(value, str) or not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value):
        return False
    try:
        # RFC 3339 has a year 0, which Python lacks; 2000 has the same calendar.
        date(int(value[:4]) or 2000, int(value[5:7]), int(value[8:]))
    except ValueError:
        return False
    return True


def is_time(value: object) -> bool:
    if isinstance(value, str) and re.fullmatch(r"(?ai)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", value):
        with contextlib.suppress(ValueError):
            return bool(datetime.fromisoformat(value.upper()))
    return False


def is_number(plan: Plan, field: Field) -> bool:
    return field.type in ("integer", "long") or (field.type == "id" and plan.style.integer_ids)


def checked(plan: Plan, field: Field, value: Any) -> Any:
    size, unit = 0, ""
    if is_number(plan, field):
        if isinstance(value, float) and value.is_integer():  # JSON Schema counts 3.0 as an integer
            value = int(value)
        fits, expected, size = type(value) is int, "an integer", value
        if field.type == "long":
            field = replace(field, high=INT64_MAX)
    elif field.type == "time":
        fits, expected = is_time(value), "an RFC 3339 timestamp"
    elif field.type == "boolean":
        fits, expected = isinstance(value, bool), "true or false"
    elif field.type == "date":
        fits, expected = is_date(value), "a date, as YYYY-MM-DD"
    elif field.type == "choice":
        fits, expected = value in field.choices, "one of " + ", ".join(field.choices)
    else:
        fits, expected, unit = isinstance(value, str), "a string", " characters long"
        size = len(value) if fits else 0
    if not fits:
        raise Invalid(f"{field.name} must be {expected}")
    if field.low is not None and size < field.low:
        raise Invalid(f"{field.name} must be at least {field.low}{unit}")
    if field.high is not None and size > field.high:
        raise Invalid(f"{field.name} must be at most {field.high}{unit}")
    return value


def spread(plan: Plan, operation: Operation, pairs: Sequence[tuple[str, Any]]) -> Iterator[tuple[str, Any, bool]]:
    """Each input with its filters taken out of their object, and whether it is text from a URL."""
    if operation.filtering == "flat":
        yield from ((name, value, not operation.reads_body) for name, value in pairs)
        return
    holder, filters = plan.names["filter"], {field.name for field in operation.query if field.test}
    for name, value in pairs:
        member = re.fullmatch(rf"{holder}\[(.*)\]", name) if operation.filtering == "deep_object" else None
        if name == holder:
            if operation.filtering == "json" and isinstance(value, str):
                with contextlib.suppress(ValueError, RecursionError):
                    value = json.loads(value)
            if not isinstance(value, dict) or value.keys() - filters:
                raise Invalid(f"{holder} must be an object with no other members than {', '.join(sorted(filters))}")
            yield from ((inner, asked, False) for inner, asked in value.items())
        elif member and member[1] in filters:
            yield member[1], value, True
        elif name in filters:
            raise Invalid(f"unknown query parameter {name}")
        else:
            yield name, value, True


def read_query(switches: Switches, operation: Operation, pairs: Sequence[tuple[str, Any]], body: object) -> Json:
    """The query's values by role. Values may be typed, or text as in a URL."""
    plan = switches.plan
    known = {field.name: field for field in operation.query}
    if switches.at("hidden_archived", operation.key):
        known[plan.names["flag"]] = Field("flag", plan.names["flag"], "boolean", "")
    if operation.reads_body:
        if pairs or not isinstance(body, dict):
            raise Invalid("the search must be a JSON object in the body, with no query parameter")
        pairs = list(body.items())
    values: Json = {}
    for name, value, is_text in spread(plan, operation, pairs):
        field = known.get(name)
        if field is None:
            if not switches.at("unknown_filter", operation.key):
                raise Invalid(f"unknown {'field' if operation.reads_body else 'query parameter'} {name}")
            values["unknown"] = True
            continue
        if field.role in values:
            raise Invalid(f"{name} may be given only once")
        if is_text and isinstance(value, str):
            if is_number(plan, field) and re.fullmatch(r"-?[0-9]{1,4000}", value):
                value = int(value)
            elif field.type == "boolean":
                value = {"true": True, "1": True, "false": False, "0": False}.get(value.lower(), value)
        values[field.role] = checked(plan, field, value)
    return values


def read_body(switches: Switches, operation: Operation, body: object) -> Json:
    """The fields that one row's body names, by role."""
    if not isinstance(body, dict):
        raise Invalid("the body must be a JSON object")
    known = {field.name: field for field in switches.plan.writable(operation)}
    for name in body:
        if name in known:
            continue
        if any(field.name == name for field in switches.plan.fields[operation.resource].values()):
            raise Invalid(f"{name} is read-only")
        if not switches.at("unknown_field", operation.key):
            raise Invalid(f"unknown field {name}")
    values: Json = {}
    for name, field in known.items():
        if name not in body:
            if field.required and operation.action != "update":
                raise Invalid(f"{name} is required")
            continue
        if switches.at("loose_length", operation.resource, field.role):
            field = replace(field, high=None)
        if tighter := switches.number("tight_length", operation.resource, field.role):
            field = replace(field, high=int(tighter))
        cleared = body[name] is None and field.nullable
        values[field.role] = None if cleared else checked(switches.plan, field, body[name])
    return values
