"""Agent Orchestrator: its `ao` command, its daemon, and one worker that is asked for one file."""

from __future__ import annotations

import json
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx

from skeptic.models.programs import HarnessError, run

T = TypeVar("T")

PROJECT_PREFIX = "skeptic-"
POLL_SECONDS = 2.0
STALL_SECONDS = 120.0  # a worker that has just started is idle too
_COMMAND_SECONDS = 150.0  # `ao` itself waits two minutes for its daemon
_SPAWNED = re.compile(r"^spawned session (\S+)", re.MULTILINE)
_STALLS = {"idle": "idle", "waiting_input": "waiting for input", "blocked": "waiting for a permission"}


def ao(env: Mapping[str, str], *arguments: str) -> str:
    """What the command printed."""
    output = run(["ao", *arguments], env, _COMMAND_SECONDS)
    if output.code:
        verb = " ".join(word for word in arguments[:2] if not word.startswith("-"))
        raise HarnessError(f"`ao {verb}` failed: {output.complaint}")
    return output.out


def daemon(timeout: httpx.Timeout | float = 30.0) -> httpx.Client:
    """A client of the daemon that runs now. Its port can change when it restarts."""
    file = Path(os.environ.get("AO_RUN_FILE") or Path.home() / ".ao" / "running.json")
    try:
        port = int(json.loads(file.read_bytes())["port"])
    except (OSError, ValueError, KeyError, TypeError):
        raise HarnessError(f"{file} names no running daemon. Start Agent Orchestrator, or set AO_RUN_FILE.") from None
    return httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1", timeout=timeout, trust_env=False)


@dataclass(frozen=True)
class Worker:
    id: str
    env: Mapping[str, str]

    def wait_for(self, path: str, accept: Callable[[str], T], seconds: float) -> T:
        """No state of a session means "done", so the work is done once `accept` takes the file without an error."""
        started = busy = time.monotonic()
        while True:
            state = self._state()  # before the file, which a worker may write as its last act
            text = self._read(path)
            problem = f"It wrote no {path}."
            if text is not None:
                try:
                    return accept(text)
                except HarnessError as error:
                    problem = str(error)  # it may be half written
            now = time.monotonic()
            if state not in _STALLS:
                busy = now
            if state == "exited":
                raise HarnessError(f"The worker {self.id} exited. {problem}")
            if now - busy > STALL_SECONDS:
                raise HarnessError(f"The worker {self.id} stalled, {_STALLS[state]}, and was stopped. {problem}")
            if now - started > seconds:
                raise HarnessError(f"The worker {self.id} was stopped after {seconds:g} seconds. {problem}")
            time.sleep(POLL_SECONDS)

    def _state(self) -> str:
        printed = ao(self.env, "session", "get", self.id, "--json")
        try:
            session = json.loads(printed)["session"]
            return "exited" if session["isTerminated"] else str(session["activity"]["state"])
        except (ValueError, KeyError, TypeError):
            raise HarnessError("`ao session get --json` printed no session. This version of ao is unknown.") from None

    def _read(self, path: str) -> str | None:
        try:
            with daemon() as client:
                response = client.get(f"/sessions/{self.id}/workspace/file", params={"path": path})
            if response.status_code == httpx.codes.NOT_FOUND:
                return None
            file = response.raise_for_status().json()
            text, cut = str(file["content"]), file["contentTruncated"]
        except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
            raise HarnessError(f"The ao daemon did not hand over the worker's {path}: {error}") from None
        if cut:
            raise HarnessError(f"The worker's {path} is too long for the ao daemon to hand over.")
        return text


@contextmanager
def spawn(
    repository: Path, branch: str, harness: str, model: str | None, prompt: str, env: Mapping[str, str]
) -> Iterator[Worker]:
    """A worker in a project of its own. Removing the project afterwards also ends the worker."""
    project = PROJECT_PREFIX + secrets.token_hex(4)
    ao(env, "project", "add", "--path", str(repository), "--id", project)
    try:
        # Without leave to edit, a worker waits for ever to write its answer. And ao will not guess the
        # branch of a repository that has no remote.
        ao(env, "project", "set-config", project, "--permission", "accept-edits", "--default-branch", branch)
        options = ["--name", "skeptic-adversary", "--project", project, "--harness", harness, "--prompt", prompt]
        spawned = _SPAWNED.search(ao(env, "spawn", *options, *(["--model", model] if model else [])))
        if spawned is None:
            raise HarnessError("`ao spawn` named no session. This version of ao is unknown.")
        yield Worker(spawned[1], env)
    finally:
        with suppress(HarnessError):
            ao(env, "project", "rm", project, "--yes")
