"""`skeptic demo`: the whole loop against the lab, which runs as a separate process and is told nothing."""

from __future__ import annotations

import functools
import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from skeptic.cli import calling, terminal
from skeptic.cli import options as shared
from skeptic.contract.settings.file import Settings
from skeptic.core.errors import TargetError
from skeptic.loop import opening
from skeptic.loop.run import steps
from skeptic.loop.run.sitting import Options


def demo(
    seed: Annotated[int, Option(metavar="N", help="Another seed gives other names, wording and lies.")] = 0,
    directory: shared.Dir = shared.DEFAULT_DIR,
) -> None:
    """Start a vendor-and-invoice API whose docs lie, test it, and write the results."""
    command = [sys.executable, "-m", "lab", f"--seed={seed}", "--with-parent"]
    # Started where the packages are, so that no `lab` of the user's is run. It ends when its input is closed.
    home = Path(__file__).resolve().parents[2]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=home) as process:
        line = process.stdout.readline() if process.stdout else b""
        if not line:
            raise TargetError("The demo's API did not start. Install Skeptic again, with its dependencies.")
        lab = json.loads(line)
        settings = Settings(spec=lab["spec"], url=lab["url"])
        opener = functools.partial(opening.connect, opening.DEMO, settings, lab["headers"])
        report = calling.sit(directory, steps.run, Options(allow_writes=True), opener)
    print(terminal.summary(report, directory))
