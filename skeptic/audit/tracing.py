"""The trace that the proxy writes. Each file is replaced in one step, so it is a whole trace whenever it is read."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from skeptic.audit.trace import MOST_STEPS, Call, Report, Request
from skeptic.contract.load.parsing import check_size
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.publish.files import write

LARGEST_STEP = 2**20  # bytes
_LARGEST_FILE = 4 * LARGEST_STEP
_FOR_REPORTS = 10  # steps that calls leave free, so that a report and its corrections stand with their turn


@dataclass(frozen=True)
class _Line:
    text: str
    is_call: bool


class TraceFiles:
    """Steps are numbered over the whole session. A file's name ends in the number of its first."""

    def __init__(self, folder: Path, head: Callable[[], dict[str, Json]]) -> None:
        """`head` gives the members that a trace has beside its steps."""
        write(folder / ".gitignore", "# Private: these hold the target's data.\n*\n")
        try:
            folder.chmod(0o700)
        except OSError as error:
            raise InputError(f"Cannot make {folder} private: {error.strerror}. Pass a --dir of your own.") from None
        self._stem = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.getpid()}"
        self._head = head
        self._lines: list[_Line] = []
        self.first = 1

    @property
    def path(self) -> Path:
        return Path(f"{self._stem}-{self.first:07}.json")

    def add(self, step: Call | Report) -> int:
        """Returns its number. When it cannot be written, it is not added."""
        opens_turn = isinstance(step, Call) and bool(self._lines) and not self._lines[-1].is_call
        # A server hears no request, so an empty one marks where a turn starts.
        lines = [*self._lines, *[self._line(Request(request=""))] * opens_turn, self._line(step)]
        self._save(lines)
        self._lines = lines
        return self.first + len(lines) - 1

    def answer(self, number: int, call: Call) -> None:
        if number >= self.first:
            self._lines[number - self.first] = self._line(call)
            self._save(self._lines)

    def make_room(self, *, for_report: bool) -> None:
        """A full file is closed. The calls that await their report move on to the next, up to half a file of them."""
        steps, size = len(self._lines), sum(len(line.text) for line in self._lines)
        if for_report and steps < MOST_STEPS and size < _LARGEST_FILE + 2 * LARGEST_STEP:
            return
        if steps < MOST_STEPS - _FOR_REPORTS and size < _LARGEST_FILE:
            return
        kept, last = steps, self._lines[: -MOST_STEPS // 2 - 1 : -1]
        for line, moved in zip(last, accumulate(len(line.text) for line in last), strict=True):
            if not line.is_call or moved > _LARGEST_FILE // 2:
                break
            kept -= 1
        closed, before = self.path, self._lines[:kept]
        self.first, self._lines = self.first + kept, self._lines[kept:]
        if self._lines:  # the new file first: a kill in between then repeats calls, and loses none
            self._save(self._lines)
            self._save(before, closed)

    def _line(self, step: Call | Report | Request) -> _Line:
        members = given(step)
        if isinstance(step, Report):
            members["claims"] = [
                given(claim) | ({"calls": [each - self.first + 1 for each in claim.calls]} if claim.calls else {})
                for claim in step.claims or ()
            ]
        return _Line(json.dumps(members), isinstance(step, Call))

    def _save(self, lines: list[_Line], path: Path | None = None) -> None:
        head = json.dumps({"format": 1, **self._head()}).removesuffix("}")
        write(path or self.path, f'{head}, "steps": [\n' + ",\n".join(line.text for line in lines) + "\n]}\n")


def fits(value: Json) -> bool:
    """Whether a trace that holds this in a step can still be read."""
    try:
        check_size([[[[[value]]]]], "")
    except InputError:
        return False
    return value is ABSENT or len(json.dumps(value)) <= LARGEST_STEP


def given(part: object) -> dict[str, Json]:
    """The members that say something. A `value` or a `result` does even when it is null or empty."""
    members = {name: value for name, value in vars(part).items() if value is not ABSENT}
    return {
        name: value for name, value in members.items() if name in ("value", "result") or value not in (None, {}, [])
    }
