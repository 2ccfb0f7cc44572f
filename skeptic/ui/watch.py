"""The report of a directory that a run may be writing to."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from pathlib import Path

from skeptic.beliefs.report import Report
from skeptic.contract.dotted import Json
from skeptic.contract.errors import SkepticError
from skeptic.ledger import database
from skeptic.ledger.store import EXCHANGE, Ledger
from skeptic.publish import evidence
from skeptic.publish.page import TRIALS, view

Build = Callable[[Ledger], Report]

_REST = 3  # times the last rebuild's duration, so that watching a run takes at most a quarter of a core from it


class Watch:
    def __init__(self, directory: Path, build: Build) -> None:
        self._directory, self._build = directory, build
        self._ledger: Ledger | None = None
        self._file: object = None
        self._seq = 0
        self._built: object = None
        self._report: Report | None = None
        self._reply: dict[str, Json] = {"version": ""}
        self._rest_until = 0.0

    def since(self, version: str) -> dict[str, Json]:
        """The page's data, or only its version when the caller has that already."""
        try:
            self._refresh()
        except SkepticError as error:  # a run may yet start, or the directory come back
            return {"version": "", "error": str(error)}
        return {"version": version} if version == self._reply["version"] else self._reply

    def probe(self, id: str) -> Json:
        if not (self._report and self._ledger and id in self._report.probes):
            return None
        return evidence.record(self._report, self._ledger, self._report.probes[id])

    def close(self) -> None:
        if self._ledger:
            self._ledger.close()
        self._ledger = self._report = self._built = None
        self._seq, self._rest_until = 0, 0.0

    def _refresh(self) -> None:
        file = _stat(self._directory / database.FILE, "st_ino")
        if self._ledger is None or file != self._file:  # the directory may have been emptied and run afresh
            self.close()
            self._ledger, self._file = Ledger.open(self._directory), file
        started = time.monotonic()
        if started < self._rest_until:
            return
        self._seq = max((record.seq for record in self._ledger.records(after=self._seq)), default=self._seq)
        state = (self._seq, self._ledger.count(EXCHANGE, self._seq), _stat(self._directory / TRIALS, "st_mtime_ns"))
        if state != self._built:
            self._report = self._build(self._ledger)
            self._reply = {"version": secrets.token_hex(8), "view": view(self._report, self._directory)}
            self._built = state
            self._rest_until = started + (1 + _REST) * (time.monotonic() - started)


def _stat(path: Path, member: str) -> object:
    try:
        return getattr(path.stat(), member)
    except OSError:
        return None
