"""A sitting inside another program: silent, and with a thread and an event loop of its own."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import logging
import threading
from collections.abc import Coroutine
from concurrent import futures
from pathlib import Path

from skeptic.beliefs.report import Report
from skeptic.loop.results import aftermath
from skeptic.loop.run.sitting import Progress
from skeptic.publish.text import plain
from skeptic.targets.custody.policy import Custody

_POLL_SECONDS = 0.1
_LAST_SECONDS = 2.0  # to close the ledger, after a second interrupt


class Embedded(Progress):
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.left: list[str] = []
        self.needs_cleanup = False

    def progress(self) -> contextlib.AbstractContextManager[Progress]:
        return contextlib.nullcontext(self)

    def warn(self, message: str) -> None:
        self.warnings.append(plain(message))

    def account(self, custody: Custody, directory: Path) -> None:
        self.needs_cleanup = custody.has_work
        lines = [plain(line) for line in aftermath.account(custody, since=custody.began)]
        (self.left if self.needs_cleanup else self.warnings).extend(lines)

    def drive(self, work: Coroutine[None, None, Report]) -> Report:
        """An interrupt cancels the work and waits for its clean-up. A second one cuts that short."""
        loop = asyncio.new_event_loop()
        loop.set_debug(False)  # under `python -X dev` it would log each slow step
        loop.set_exception_handler(lambda *_: None)  # it would log the tasks that an interrupt left
        task = loop.create_task(work)
        ended: futures.Future[None] = futures.Future()

        def cancel() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed meanwhile
                loop.call_soon_threadsafe(task.cancel)

        # A daemon, so that an application which blocks for ever does not keep the program alive.
        thread = threading.Thread(
            target=contextvars.copy_context().run, args=(self._work, loop, task, ended), name="skeptic", daemon=True
        )
        try:
            thread.start()
            _wait(ended)
        except BaseException:
            cancel()
            try:
                _wait(ended)
            except BaseException:
                cancel()
                futures.wait([ended], _LAST_SECONDS)
            raise
        return task.result()

    def _work(self, loop: asyncio.AbstractEventLoop, task: asyncio.Task[Report], ended: futures.Future[None]) -> None:
        here = threading.get_ident()

        def is_for_the_log(record: logging.LogRecord) -> bool:
            if record.thread == here:
                self.warn(record.getMessage())
            return record.thread != here

        log = logging.getLogger("skeptic")
        log.addFilter(is_for_the_log)
        with contextlib.suppress(BaseException), asyncio.Runner(loop_factory=lambda: loop) as runner:
            try:
                runner.get_loop().run_until_complete(task)  # which keeps its outcome
            finally:
                log.removeFilter(is_for_the_log)
                ended.set_result(None)  # before the loop closes, which waits for a handler that hangs


def _wait(ended: futures.Future[None]) -> None:
    """Under asyncio.run, a Ctrl-C raises nothing: it cancels the task that is blocked here."""
    try:
        caller = asyncio.current_task()
    except RuntimeError:
        caller = None
    cancelled = caller.cancelling() if caller else 0
    while not futures.wait([ended], _POLL_SECONDS).done:
        if caller and caller.cancelling() > cancelled:
            raise asyncio.CancelledError
