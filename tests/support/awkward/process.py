"""The `skeptic` command in a process of its own, forked from one that has done the imports."""

import contextlib
import multiprocessing
import os
import pkgutil
import signal
import sys
import threading
from multiprocessing.connection import wait

import skeptic
from skeptic.cli import main

PATIENCE = 300
_PACKAGES = ("contract", "experiments", "kinds", "loop", "publish")
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(__name__, "typer", "httpcore", "anyio._backends._asyncio", "skeptic.cli.run", "skeptic.cli.steps"),
        *(
            each.name
            for package in _PACKAGES
            for each in pkgutil.iter_modules([f"{skeptic.__path__[0]}/{package}"], f"skeptic.{package}.")
        ),
    ]
)
_LOCK = threading.Lock()  # starting a process polls all the others, and two threads must not poll one


class Command:
    def __init__(self, directory, *words):
        self._output = directory / f"{words[0]}.txt"
        self._process = _FORKS.Process(target=_become, args=(directory, self._output, words))

    def send_signal(self, number):
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._process.pid, number)

    def run(self):
        """The exit code, which is None if it never ended, and all that it printed."""
        with _LOCK:
            self._process.start()
        if not (ended := wait([self._process.sentinel], PATIENCE)):
            self._process.kill()
        with _LOCK:
            self._process.join()
        return self._process.exitcode if ended else None, self._output.read_text(encoding="utf-8")


def _become(directory, output, words):
    os.chdir(directory)
    os.environ["SKEPTIC_DEBUG"] = "1"
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup it would be ignored
    sys.stdout = sys.stderr = output.open("w", encoding="utf-8", buffering=1)
    main(list(words))
