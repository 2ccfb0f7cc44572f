"""What guards and their drivers say to each other. A guard yields requests and pauses, and is sent replies."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import SkepticError

HEADER = "Skeptic-Guard"


@dataclass(frozen=True)
class Request:
    operation: str
    path: dict[str, Json] = field(default_factory=dict)
    query: dict[str, Json] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    body: Json = ABSENT
    opaque: bool = False  # it has a body that is not JSON, which guards leave alone
    url: str = ""  # without its query; empty when the tool is not called over HTTP
    identity: str = ""  # what names the caller outside the request, such as a client certificate


@dataclass(frozen=True)
class Action:
    guard: str  # the finding's id
    kind: str
    level: Literal["repaired", "warning"]
    message: str

    def __str__(self) -> str:
        return f"{self.guard} {self.kind} {self.level}: {self.message}"


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    body: Json = ABSENT
    actions: tuple[Action, ...] = ()
    source: Any = None  # the driver's own response, handed back untouched when no guard changed it

    @property
    def success(self) -> bool:
        return 200 <= self.status < 300


@dataclass(frozen=True)
class Sleep:
    seconds: float


T = TypeVar("T")
Steps = Generator[Request | Sleep, Any, T]
Flow = Steps[Reply]
Send = Callable[[Request], Flow]


class GuardError(SkepticError):
    """`guard` is the id of the finding behind it, and `body` the server's answer if there was one."""

    def __init__(self, message: str, guard: str = "", body: Json = None) -> None:
        super().__init__(message)
        self.guard = guard
        self.body = None if body is ABSENT else body


class GuardRefused(GuardError):
    """The call would have given a wrong result, or failed under cover of a success. The message says what to do."""


class OutcomeUnknown(GuardError):
    """A write may have taken effect, in whole or in part. Look before sending it again."""


def named(name: object) -> str:
    """A name from the target's docs, made fit for a header, a log line or an agent to read."""
    return "`" + re.sub(r"[^A-Za-z0-9_.$@\[\]{}/*-]", "?", str(name))[:60] + "`"
