"""The report of a directory that a run may be writing to."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from pathlib import Path

from skeptic.beliefs.report import Report
from skeptic.contract.docs import Docs
from skeptic.core.dotted import Json
from skeptic.core.errors import SkepticError
from skeptic.ledger import database
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.opening import last_docs, recall
from skeptic.loop.results.report import build_report
from skeptic.publish import evidence
from skeptic.publish.page import TRIALS, view
from skeptic.publish.run_state import is_running

Build = Callable[[Ledger], Report]

_REST = 3  # times the last rebuild's duration, so that watching a run takes at most a quarter of a core from it


class Follower:
    """Builds a ledger's report again and again, reading only what is new."""

    def __init__(self) -> None:
        self._journal: Journal | None = None
        self._docs: dict[tuple[int, int], Docs] = {}  # the latest, by the records that they were made from

    def __call__(self, ledger: Ledger) -> Report:
        if self._journal is None or self._journal.ledger is not ledger:
            self._journal, self._docs = Journal(ledger), {}
        self._journal.catch_up()
        model = ledger.last("model")
        made_from = (last_docs(ledger).seq, model.seq if model else 0)
        self._docs = {made_from: self._docs.get(made_from) or recall(ledger)}
        return build_report(ledger, self._journal, self._docs[made_from])


class Watch:
    def __init__(self, directory: Path, build: Build) -> None:
        self._directory, self._build = directory, build
        self._ledger: Ledger | None = None
        self._file: object = None
        self._built: object = None
        self._report: Report | None = None
        self._reply: dict[str, Json] = {"version": ""}
        self._rest_until = 0.0
        self._dead_at: int | None = None  # no run comes back without a new record, so the lock is left alone till then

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
        self._ledger = self._report = self._built = self._dead_at = None
        self._rest_until = 0.0

    def _refresh(self) -> None:
        file = _stat(self._directory / database.FILE, "st_ino")
        if self._ledger is None or file != self._file:  # the directory may have been emptied and run afresh
            self.close()
            self._ledger, self._file = Ledger.open(self._directory), file
        started = time.monotonic()
        if started < self._rest_until:
            return
        seq = self._ledger.highest_seq()
        running = seq != self._dead_at and is_running(self._ledger)
        self._dead_at = None if running else seq
        state = (seq, running, _stat(self._directory / TRIALS, "st_mtime_ns"))
        if state != self._built:
            self._report = self._build(self._ledger)
            shown = view(self._report, self._ledger, running=running)
            self._reply = {"version": secrets.token_hex(8), "view": shown}
            self._built = state
            self._rest_until = started + (1 + _REST) * (time.monotonic() - started)


def _stat(path: Path, member: str) -> object:
    try:
        return getattr(path.stat(), member)
    except OSError:
        return None
