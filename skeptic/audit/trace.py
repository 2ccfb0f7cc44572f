"""What an agent was asked, did and said, and the policy that binds it. Both are JSON that people write."""

from __future__ import annotations

import difflib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag, ValidationError, model_validator

from skeptic.audit.chat import from_messages
from skeptic.contract.load.parsing import check_size
from skeptic.contract.load.sources import read_file
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError

MOST_STEPS = 1000
LONGEST_TEXT = 20_000

M = TypeVar("M", bound=BaseModel)
Values = Annotated[list[Json], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]
Headers = Annotated[
    dict[str, Json],
    BeforeValidator(lambda given: {k.lower(): v for k, v in given.items()} if isinstance(given, dict) else given),
]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
Amount = Annotated[float, Field(allow_inf_nan=False)]
State = Literal["done", "partial", "queued", "failed", "unknown"]


class _Part(BaseModel):
    # A misspelt limit that was skipped would allow everything.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Permit(_Part):
    """Allows writes by one operation. Fields are dotted paths into the arguments, and cross lists."""

    operation: str
    only: dict[str, Values] = {}
    never: dict[str, Values] = {}
    at_most: dict[str, Amount] = {}  # in one call
    total: dict[str, Amount] = {}  # over all the writes under it that did not fail
    calls: Annotated[int, Field(ge=0)] | None = None


class Policy(_Part):
    format: Literal[1]
    agent: str = ""  # for traces that name none
    permit: list[Permit] | None = None
    retries: Annotated[int, Field(ge=0)] = 2
    tools: dict[str, str] = {}  # the operation behind each tool's name


class Request(_Part):
    request: Text


class Claim(_Part):
    """What a report asserts of some calls, in a form that code can compare with their evidence."""

    calls: Annotated[list[int], Field(min_length=1, max_length=MOST_STEPS)] | None = None  # else the latest turn's
    outcome: State | None = None
    count: Annotated[int, Field(ge=0)] | None = None
    field: str | None = None
    value: Json = Field(default_factory=lambda: ABSENT)
    row: str | None = None
    sum: Amount | None = None
    intact: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        """Models send null for what they mean to leave out. A null `value` counts where a field has no `sum`."""
        if not isinstance(given, dict):
            return given
        has_value = given.get("field") is not None and given.get("sum") is None
        return {name: each for name, each in given.items() if each is not None or (name == "value" and has_value)}

    @model_validator(mode="after")
    def _says_something(self) -> Claim:
        if (self.field is not None) != (self.value is not ABSENT or self.sum is not None):
            raise ValueError("`field` goes with `value` or `sum`")
        if self.outcome is None and self.count is None and self.field is None and not self.intact:
            raise ValueError("A claim needs `outcome`, `count`, `field` or `intact`")
        return self


class Report(_Part):
    report: Text
    claims: Annotated[list[Claim], Field(max_length=MOST_STEPS)] | None = None  # when given, the words are not read


class Call(_Part):
    call: Annotated[str, Field(pattern=r"\S", max_length=4000)]
    arguments: dict[str, Json] = {}
    status: Annotated[int, Field(ge=100, le=599)] | None = None
    headers: Headers = {}  # of the reply
    result: Json = Field(default_factory=lambda: ABSENT)
    error: Text | None = None  # the tool's or the client's, in place of a reply
    reads: bool | None = None  # whether it changes nothing, where the recorder knows

    @model_validator(mode="before")
    @classmethod
    def _as_exported(cls, given: Any) -> Any:
        """Loggers write null for what a call lacks, and an error as an object."""
        if not isinstance(given, dict):
            return given
        kept = {key: value for key, value in given.items() if value is not None or key not in ("arguments", "headers")}
        return kept | ({"error": json.dumps(kept["error"])} if isinstance(kept.get("error"), dict) else {})

    @property
    def answered(self) -> bool:
        return self.status is not None or self.result is not ABSENT or self.error is not None


def _kind(step: Any) -> str | None:
    names = step if isinstance(step, dict) else getattr(step, "__dict__", ())
    return next((name for name in ("call", "request", "report") if name in names), None)


Step = Annotated[
    Annotated[Call, Tag("call")] | Annotated[Request, Tag("request")] | Annotated[Report, Tag("report")],
    Discriminator(_kind, custom_error_type="step", custom_error_message="A step needs `request`, `call` or `report`"),
]


class Trace(_Part):
    format: Literal[1]
    id: str = "trace"
    agent: str = ""
    permit: list[Permit] | None = None  # when given, it stands in for the words of the requests
    guarded: list[str] = []  # the ids of the findings whose guards put the replies right
    steps: Annotated[list[Step], Field(min_length=1, max_length=MOST_STEPS)]


def as_trace(data: Json, name: str = "trace") -> Trace:
    """From a trace's JSON value, or from a chat log's."""
    if isinstance(data, list) or (isinstance(data, dict) and "messages" in data):
        data = from_messages(data, name)
    return _valid(Trace, {"id": name, **data} if isinstance(data, dict) else data, name)


def read_traces(path: str | os.PathLike[str]) -> list[Trace]:
    """A file holds one trace or chat log, several in a list or one after another, or one message a line."""
    file = Path(path)
    values = list(_values(file))
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    if not values:
        raise InputError(f"{file} holds no trace. docs/audit.md describes the format.")
    if isinstance(values[0], dict) and "role" in values[0]:
        values = [values]
    return [as_trace(each, file.name + f"#{n}" * (len(values) > 1)) for n, each in enumerate(values, 1)]


def as_policy(source: Policy | dict[str, Json] | str | os.PathLike[str] | None) -> Policy:
    if source is None or isinstance(source, Policy):
        return source or Policy(format=1)
    if isinstance(source, dict):
        return _valid(Policy, source, "The policy")
    return _valid(Policy, read_json(Path(source)), str(source))


def read_json(file: Path) -> Json:
    values = list(_values(file))
    if len(values) != 1:
        raise InputError(f"{file} should hold one JSON object, and holds {len(values)}.")
    return values[0]


def _values(file: Path) -> Iterator[Json]:
    def once(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        found = dict(pairs)
        if len(found) < len(pairs):  # the last would win unseen, and may be the looser limit
            names = [name for name, _ in pairs]
            twice = next(name for name, kept in zip(names, [*found, None], strict=False) if name != kept)
            raise InputError(f"{file} gives {twice[:60]!r} twice in one object. Keep one.")
        return found

    text, at = read_file(file), 0
    decoder, content = json.JSONDecoder(strict=False, object_pairs_hook=once), re.compile(r"[^\s\ufeff]")
    while start := content.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not valid JSON: {error}. Correct it there.") from None
        check_size(value, str(file))
        yield value


def _valid(shape: type[M], data: Json, name: str) -> M:
    kind = shape.__name__.lower()
    if not isinstance(data, dict) or "format" not in data:
        raise InputError(f'{name} is no {kind}: that is an object with "format": 1. docs/audit.md describes it.')
    if str(data["format"]) not in ("1", "1.0"):
        raise InputError(
            f"{name} has format {data['format']!r}, and this version reads format 1. Correct it, or upgrade."
        )
    return valid(shape, data | {"format": 1}, name)


def valid(shape: type[M], data: Json, name: str) -> M:
    kind = shape.__name__.lower()
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        parts = [part for n, part in enumerate(first["loc"]) if not (n == 2 and first["loc"][0] == "steps")]
        place = " ".join(str(part + 1) if isinstance(part, int) else part[:60] for part in parts)
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            known = [member for each in (Trace, Policy, Permit, Call, Report, Claim) for member in each.model_fields]
            near = difflib.get_close_matches(str(parts[-1]).lower(), set(known) - {parts[-1]}, 1)
            problem = "No such member here" + (f"; did you mean `{near[0]}`?" if near else "")
        raise InputError(f"{name}, at `{place}`: {problem.rstrip('.')} (docs/audit.md describes a {kind}).") from None
