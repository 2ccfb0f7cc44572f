"""Runs another program with a time limit, and with only the environment that it needs."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from skeptic.core.errors import SkepticError

OUTPUT_LIMIT = 4_000_000  # bytes; of longer output only the end is read
_SHORTEST_SECRET = 8  # anything shorter could stand in PATH by chance
_BASICS = frozenset(
    {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "TZ", "TMPDIR"}
    | {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"}
    | {"SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"}
)


class HarnessError(SkepticError):
    """A harness is missing, failed, took too long, or gave no usable verdict."""

    exit_code = 3


@dataclass(frozen=True)
class Output:
    out: str
    err: str
    code: int

    @property
    def complaint(self) -> str:
        """The last thing that a failed program said."""
        lines = (self.err.strip() or self.out.strip()).splitlines()
        return " ".join(lines[-3:])[-400:] or f"it exited with code {self.code}"


def environment(*prefixes: str, secrets: Iterable[str] = ()) -> dict[str, str]:
    """The basics and the variables with these prefixes, less any that holds one of the secrets or a word of it."""
    words = [word for secret in secrets for word in secret.split() if len(word) >= _SHORTEST_SECRET]
    return {
        name: value
        for name, value in os.environ.items()
        if (name.upper() in _BASICS or name.startswith(("LC_", "XDG_", *prefixes)))
        and not any(word in value for word in words)
    }


def run(
    command: Sequence[str], env: Mapping[str, str], seconds: float, cwd: Path | None = None, stdin: str = ""
) -> Output:
    program = shutil.which(command[0])
    if program is None:
        raise HarnessError(f"`{command[0]}` is not on PATH. Install it, or choose another adversary.")
    # Files and not pipes: a child that outlives the program would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            [os.path.abspath(program), *command[1:]],
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=err,
            cwd=cwd,
            env=env,
            start_new_session=True,
        )
        try:
            process.communicate(stdin.encode(), timeout=seconds)
        except subprocess.TimeoutExpired:
            raise HarnessError(f"`{command[0]}` did not finish in {seconds:g} seconds, and was stopped.") from None
        finally:
            if process.returncode is None:
                _stop(process)
        return Output(_end_of(out), _end_of(err), process.returncode)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ends the program and what it started."""
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - OUTPUT_LIMIT))
    return file.read().decode(errors="replace")
