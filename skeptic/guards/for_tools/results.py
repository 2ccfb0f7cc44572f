"""What a Python tool returned or raised as a reply, and a guard's body as the tool would have returned it."""

from __future__ import annotations

import copy
import typing
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from skeptic.core.dotted import ABSENT, Json
from skeptic.guards import digits
from skeptic.guards.messages import Reply
from skeptic.guards.python_tools import as_json
from skeptic.guards.tool_text import json_in, of_exception, of_none


@dataclass(frozen=True)
class Raised:
    error: Exception


class _Yielded(Iterator[Any]):
    """What a generator gave, to be given again."""

    def __init__(self, rows: list[Any]) -> None:
        self.rows, self._rest = rows, iter(rows)

    def __next__(self) -> Any:
        return next(self._rest)


def reply_of(tool: str, result: Any) -> Reply:
    """With the status and the body that a run saw, since the guards were made for those."""
    if result is None or isinstance(result, Raised):
        status, body = of_none(tool) if result is None else of_exception(result.error)
        return Reply(status, body=body, source=result)
    value = result
    if isinstance(result, Iterator):  # reading it uses it up
        value = list(result)
        result = _Yielded(value)
    try:
        body = as_json(value)
    except (ValueError, RecursionError):
        body = ABSENT  # guards leave it alone, as they do a download
    return Reply(200, body=json_in(body) if isinstance(body, str) else body, source=result)


def like(body: Json, sample: Any, returns: Any) -> Any:
    """In the form of a result of the tool's: text, a model, a list of models. Where it fits none, it stays JSON."""
    if body is ABSENT:
        return None
    if isinstance(sample, str) or (sample is ABSENT and returns is str):
        return shown(body)
    if isinstance(sample, _Yielded) and isinstance(body, list):
        return iter(like(body, sample.rows, Any))
    body = copy.deepcopy(body)  # a guard may remember it
    if sample is not ABSENT and _is_plain(sample):
        return body
    for shape in filter(lambda each: each is not Any, (returns, _shape(sample))):
        with suppress(ValidationError, PydanticUserError):
            return TypeAdapter(shape).validate_python(body)
    return body


def _is_plain(value: Any) -> bool:
    if type(value) in (dict, list):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or type(value) in (str, int, float, bool)


def _shape(sample: Any) -> Any:
    if isinstance(sample, list) and sample:
        return list[type(sample[0])]  # type: ignore[misc]
    return Any if sample is ABSENT else type(sample)


def is_same(one: Json, other: Json) -> bool:
    """Unlike ==, it tells 1 from 1.0 and from True."""
    return one is other or (one == other and repr(one) == repr(other))


def shown(body: Json) -> str:
    return body if isinstance(body, str) else digits.dumps(body, ensure_ascii=False)


def hints_of(function: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(function)
    except (NameError, TypeError):
        return {}
