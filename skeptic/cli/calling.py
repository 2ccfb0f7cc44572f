"""A sitting in a terminal: progress is shown, signals end it tidily, and what is left on the target is said."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import Coroutine, Iterator
from pathlib import Path

from skeptic.beliefs.report import Report
from skeptic.cli import terminal
from skeptic.library import holding
from skeptic.loop.results import aftermath
from skeptic.loop.run.sitting import Options, Progress
from skeptic.publish.text import plain
from skeptic.targets.custody.policy import Custody


def sit(directory: Path, step: holding.Step, options: Options, opener: holding.Opener) -> Report:
    return holding.sit(directory, step, options, opener, Terminal())


class Terminal:
    def drive(self, work: Coroutine[None, None, Report]) -> Report:
        with _interruptible(), asyncio.Runner() as runner:
            try:
                return runner.run(work)
            except KeyboardInterrupt:
                # A second Ctrl-C strikes inside some task, which the loop would report with a traceback.
                runner.get_loop().set_exception_handler(lambda *_: None)
                raise

    def progress(self) -> contextlib.AbstractContextManager[Progress]:
        return terminal.progress()

    def account(self, custody: Custody, directory: Path) -> None:
        if lines := aftermath.account(custody, since=custody.began):
            there = terminal.naming(directory)
            lines += [f"`skeptic cleanup{there}` looks again, and removes what it can."] * custody.has_work
            with contextlib.suppress(OSError):
                print("\n".join(map(plain, lines)), file=sys.stderr, flush=True)


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """SIGTERM and a hang-up are taken like Ctrl-C, so that the clean-up runs. Under nohup, a hang-up stays ignored."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as it is for a job in the background
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt(number: int, _: object) -> None:
        if number == signal.SIGHUP:
            signal.signal(number, signal.SIG_IGN)  # a closing terminal and its shell each send one
        signal.raise_signal(signal.SIGINT)

    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN]
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
