"""Start the lab as a separate process, and work its control routes."""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx


@dataclass
class Lab:
    url: str
    spec: str
    headers: dict[str, str]
    other_headers: dict[str, str]
    _client: httpx.Client

    def switch(self, name: str, on: bool, value: float | None = None) -> None:
        self._control("PUT", f"/__lab/lies/{name}", {"on": on, "value": value})

    def reset(self) -> None:
        self._control("POST", "/__lab/reset")

    def lies(self) -> list[dict[str, Any]]:
        return list(self._control("GET", "/__lab/lies").json())

    def audit(self) -> dict[str, int]:
        return dict(self._control("GET", "/__audit").json())

    def state(self) -> dict[str, Any]:
        return dict(self._control("GET", "/__lab/state").json())

    def plan(self) -> dict[str, Any]:
        return dict(self._control("GET", "/__lab/plan").json())

    def _control(self, method: str, path: str, body: object = None) -> httpx.Response:
        response = self._client.request(method, self.url + path, json=body)
        if response.is_error:
            raise ValueError(response.json()["error"]["message"])
        return response


@contextlib.contextmanager
def running_lab(seed: int = 0, honest: bool = False, lies: Iterable[str] | None = None) -> Iterator[Lab]:
    """The lab of that seed, telling the seed's lies, none, or those named."""
    which = ["--honest"] if honest else [] if lies is None else ["--lies", ",".join(lies)]
    command = [sys.executable, "-m", "lab", f"--seed={seed}", "--with-parent", *which]
    home = Path(__file__).resolve().parent.parent
    # Leaving this block closes the child's input, which ends it.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=home) as process:
        line = process.stdout.readline() if process.stdout else b""
        if not line:
            raise RuntimeError(f"the lab exited with status {process.wait()} before it was ready")
        # Plain HTTP on loopback: no proxy applies, and loading certificates would only cost time.
        with httpx.Client(trust_env=False, verify=False, timeout=30) as client:
            yield Lab(**json.loads(line), _client=client)
