"""`skeptic check`: test a directory's target again, and say what has drifted."""

from __future__ import annotations

import dataclasses
import functools
import re
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from skeptic.cli import calling, terminal
from skeptic.cli import options as shared
from skeptic.core.errors import InputError, TargetError
from skeptic.ledger.store import Ledger
from skeptic.library import holding
from skeptic.loop.journal import Journal
from skeptic.loop.results import drift
from skeptic.loop.results import report as results
from skeptic.loop.results.next_steps import counted
from skeptic.loop.run import steps
from skeptic.loop.run.sitting import Options
from skeptic.publish.text import plain
from skeptic.targets.http.auth import parse_headers

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def check(
    headers: shared.Headers = None,
    allow_writes: shared.AllowWrites = False,
    disposable: shared.Disposable = False,
    quick: Annotated[
        bool, Option("--quick", help="A fifth of a run's calls at most: beliefs first, then the stalest promises.")
    ] = False,
    every: Annotated[str | None, Option(metavar="6h", help="Repeat at this interval until interrupted.")] = None,
    prune: Annotated[bool, Option("--prune", help="Then drop the replies that no current verdict cites.")] = False,
    directory: shared.Dir = shared.DEFAULT_DIR,
    rate: shared.Rate = None,
    max_calls: shared.MaxCalls = None,
    max_seconds: shared.MaxSeconds = None,
    max_objects: shared.MaxObjects = None,
) -> None:
    """Take one reading of each belief and promise, and more only on disagreement. Exits 1 if anything has changed."""
    given, interval = parse_headers(headers or []), None if every is None else _seconds(every)
    options = Options(allow_writes, disposable, 0, rate, max_calls, max_seconds, max_objects, quick=quick)
    if interval is None:
        raise typer.Exit(int(_once(directory, given, options, prune=prune)))
    while True:
        due = time.monotonic() + interval
        try:
            _once(directory, given, options, prune=prune)
        except TargetError as error:
            print(f"skeptic: {plain(error)}", file=sys.stderr)
        sys.stdout.flush()
        time.sleep(max(due - time.monotonic(), 0))


def _once(directory: Path, headers: Mapping[str, str], options: Options, *, prune: bool) -> bool:
    holding.take_up_known(directory)  # first, so that an edit to [[known]] is no drift
    with Ledger.open(directory) as ledger:
        before = results.build_report(ledger)
        if options.quick and options.max_calls is None:
            options = dataclasses.replace(options, max_calls=drift.quick_budget(ledger))
    opener = holding.remembered(directory, headers, afresh=True)
    after = calling.sit(directory, functools.partial(steps.run, step="check"), options, opener)
    changes, doubts = drift.changes(before, after), drift.doubts(before, after)
    effort = f"{counted(after.calls, 'call')} in {after.seconds:.1f} s"
    total = counted(len(changes), "change") if changes else f"Nothing {'else ' * bool(doubts)}has changed"
    lines = [*changes, *doubts, f"{total}, {effort}."]
    with Ledger.open(directory) as ledger:
        if unread := drift.not_read(Journal(ledger)):
            lines.append(f"That leaves out {counted(unread, 'promise')} tested before and not, or not wholly, now.")
    lines += terminal.dismissed(after)
    lines += [str(after.remainder)] if after.remainder else []
    said = [after.cause, *lines, *after.notes[1:]] if after.cause else [*lines, *after.notes]
    print(*map(plain, said), sep="\n")
    if prune:
        with Ledger.open(directory, write=True) as ledger:
            print(f"Pruned {counted(drift.prune(Journal(ledger)), 'response')}.")
    return bool(changes)


def _seconds(text: str) -> float:
    parts = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd]?)", text.strip().lower())
    if not parts or not float(parts[1]):
        raise InputError(f"--every is {text!r}. Give an interval such as 90s, 30m, 6h or 1d.")
    return float(parts[1]) * _UNITS[parts[2]]
