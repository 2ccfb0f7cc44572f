"""`skeptic demo`: the whole loop against the lab, which runs as a separate process and is told nothing."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from skeptic.cli import calling, terminal
from skeptic.cli import options as shared
from skeptic.contract.errors import InputError, TargetError
from skeptic.contract.settings import Settings
from skeptic.ledger import database
from skeptic.ledger.store import Ledger
from skeptic.loop import opening, steps
from skeptic.loop.sitting import Options

_SOURCE = opening.Source("http", {"demo": True})


def demo(
    seed: Annotated[int, Option(metavar="N", help="Another seed gives other names, wording and lies.")] = 0,
    directory: shared.Dir = shared.DEFAULT_DIR,
) -> None:
    """Start a vendor-and-invoice API whose docs lie, test it, and write the results."""
    forget_demo(directory, insist=True)
    command = [sys.executable, "-m", "lab", f"--seed={seed}", "--with-parent"]
    # Started where the packages are, so that no `lab` of the user's is run. It ends when its input is closed.
    home = Path(__file__).resolve().parents[2]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=home) as process:
        line = process.stdout.readline() if process.stdout else b""
        if not line:
            raise TargetError("The demo's API did not start. Install Skeptic again, with its dependencies.")
        lab = json.loads(line)
        settings = Settings(spec=lab["spec"], url=lab["url"])
        report = calling.sit(
            directory, steps.run, Options(allow_writes=True), lambda: opening.connect(_SOURCE, settings, lab["headers"])
        )
    print(terminal.summary(report, directory))


def forget_demo(directory: Path, *, insist: bool = False) -> None:
    """A demo's API is gone, so its ledger makes way for the next run. No other ledger ever does."""
    if not (directory / database.FILE).exists():
        return
    with Ledger.open(directory, write=True) as ledger:
        record = ledger.last("docs")
    if record and opening.source_of(record) == _SOURCE:
        for file in directory.glob(f"{database.FILE}*"):
            file.unlink()
        shutil.rmtree(directory / "probes", ignore_errors=True)
    elif record and insist:
        raise InputError(f"{directory} holds what is known of {record.data['target']}. Pass another --dir.")
