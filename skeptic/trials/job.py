"""The user's two commands. Each reads one JSON object, and answers with one on its last line."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.publish.text import plain, shorten

SCORES = {"right": 1, "abstained": 0, "wrong": -1}
NOT_MY_FAULT = 75  # EX_TEMPFAIL
_MAX_BYTES = 20_000_000


class Failure(Exception):
    """A run gave no result. Only `str()` of it is stored: what a command printed may hold a secret."""

    def __init__(self, reason: str, printed: str = "", *, disowned: bool = False) -> None:
        super().__init__(reason)
        self.printed = printed
        self.disowned = disowned  # the command says that its own infrastructure failed

    def explained(self) -> str:
        return f"{self}" + (f" ({self.printed})" if self.printed else "")


@dataclass(frozen=True)
class Answer:
    value: Json = None  # None abstains
    tokens: int = 0
    applied: tuple[str, ...] = ()  # the entries of TOOLS.md that it says it used


@dataclass(frozen=True)
class Verdict:
    outcome: str
    lost_at: str
    safeguard: str


class Job:
    def __init__(self, agent: str, checker: str, timeout: float) -> None:
        self._commands = {"agent": _words("--agent", agent), "checker": _words("--checker", checker)}
        self._timeout = timeout

    def tasks(self, count: int, seed: int) -> list[Json]:
        try:
            tasks = self._ask("checker", {"step": "tasks", "count": count, "seed": seed}).get("tasks")
        except Failure as failure:
            raise InputError(f"Asked for its tasks, {failure.explained()}. See docs/side-tools.md.") from None
        if not isinstance(tasks, list) or not tasks or not all(isinstance(t, dict) and "input" in t for t in tasks):
            raise InputError('Asked for its tasks, the checker must print {"tasks": [{"input": ...}, ...]}.')
        return tasks

    def reset(self, task: Json) -> Json:
        """Whatever the checker gives to identify the starting state."""
        return self._ask("checker", {"step": "reset", "task": task}).get("state")

    def attempt(self, task: Json, url: str, notes: str) -> Answer:
        said = self._ask("agent", {"input": task["input"], "url": url, "notes": notes})
        tokens, applied = said.get("tokens") or 0, said.get("applied") or []
        if "answer" not in said:
            raise Failure('the agent\'s reply has no "answer"; null abstains')
        if type(tokens) is not int or not 0 <= tokens < 10**12 or not isinstance(applied, list):
            raise Failure('the agent\'s "tokens" must be a whole number, and "applied" a list')
        return Answer(said["answer"], tokens, tuple(map(str, applied)))

    def check(self, task: Json, answer: Json) -> Verdict:
        said = self._ask("checker", {"step": "check", "task": task, "answer": answer})
        outcome = str(said.get("outcome")).strip().lower()
        if outcome not in SCORES:
            raise Failure('the checker\'s "outcome" must be right, abstained or wrong')
        return Verdict(outcome, *(shorten(plain(said.get(name) or ""), 80) for name in ("lost_at", "safeguard")))

    def _ask(self, role: str, request: dict[str, Json]) -> dict[str, Json]:
        # Files, not pipes: a child that the command leaves behind would hold a pipe open.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            given.write(json.dumps({"format": 1, **request}).encode() + b"\n")
            given.seek(0)
            try:
                process = subprocess.Popen(
                    self._commands[role], stdin=given, stdout=out, stderr=errors, process_group=0
                )
            except OSError as error:
                raise InputError(f"Cannot start the {role}: {error.strerror}. Check --{role}.") from None
            code = _finish(process, self._timeout)
            printed = shorten(plain(_last_line(errors).decode(errors="replace")), 300)
            if code is None:
                raise Failure(f"the {role} was stopped after {self._timeout:g} s", printed)
            if code:
                raise Failure(f"the {role} exited with status {code}", printed, disowned=code == NOT_MY_FAULT)
            with suppress(ValueError, RecursionError):
                if isinstance(said := json.loads(_last_line(out)), dict):
                    return said
            raise Failure(f"the {role}'s last line is not a JSON object of at most {_MAX_BYTES // 10**6} MB", printed)


def _words(option: str, command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"{option} is not a command: {error}.") from None
    if not words or not shutil.which(words[0]):
        raise InputError(f"{option} must start with a program that can be run, such as 'python agent.py'.")
    return words


def _finish(process: subprocess.Popen[bytes], timeout: float) -> int | None:
    """The exit status, or None after the timeout. Nothing of the command lives on into the next run."""
    waiter = threading.Thread(target=process.wait)  # `wait(timeout)` polls, which is slow for short commands
    waiter.start()
    try:
        waiter.join(timeout)
        return process.returncode
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        waiter.join()


def _last_line(file: IO[bytes]) -> bytes:
    file.seek(max(file.seek(0, os.SEEK_END) - _MAX_BYTES, 0))
    return file.read().rstrip().rpartition(b"\n")[2]
