"""Open a target, hold a sitting, and publish whatever was learned."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from pathlib import Path
from typing import Protocol

from skeptic.beliefs.report import Report
from skeptic.contract.settings.file import FILE_NAME
from skeptic.core.errors import InputError
from skeptic.ledger import database
from skeptic.ledger.store import Ledger
from skeptic.loop import opening
from skeptic.loop.journal import Journal
from skeptic.loop.opening import Opened
from skeptic.loop.results import aftermath, known, next_steps
from skeptic.loop.results import report as results
from skeptic.loop.review import record as review
from skeptic.loop.run import steps
from skeptic.loop.run.sitting import Options, Progress, Sitting
from skeptic.publish.outputs import write_outputs
from skeptic.targets.custody.policy import Custody

Step = Callable[[Sitting], Awaitable[None]]
Opener = Callable[[], Awaitable[Opened]]

_WARNINGS = 5


class Host(Protocol):
    """Where a sitting is held: in a terminal, or inside another program."""

    def drive(self, work: Coroutine[None, None, Report]) -> Report:
        """Run it in an event loop, and cancel it on an interrupt."""

    def progress(self) -> contextlib.AbstractContextManager[Progress]: ...

    def account(self, custody: Custody, directory: Path) -> None:
        """Told after a sitting that could write, however it ended."""


def sit(directory: Path, step: Step, options: Options, opener: Opener, host: Host) -> Report:
    """The directory is made only once the docs have been read, so that a mistyped command leaves nothing behind."""
    if options.disposable and not options.allow_writes:
        raise InputError("--disposable only widens --allow-writes. Pass both, or neither.")

    held: list[Sitting] = []

    async def main() -> Report:
        opened = await opener()
        async with contextlib.aclosing(opened.target):
            _make_way(directory, opened)
            with Ledger.open(directory, create=True) as ledger:
                return await _hold(ledger, opened, step, options, host, held)

    try:
        return host.drive(main())
    finally:
        # From memory, since the disk may be full, and outside the loop, which a second Ctrl-C tears down.
        if held and options.allow_writes and step is not steps.cleanup:
            host.account(held[0].custody, directory)


def _make_way(directory: Path, opened: Opened) -> None:
    """A demo's API is gone, and a mistyped address taught nothing, so those ledgers make way. No other ever does."""
    if not (directory / database.FILE).exists():
        return
    with Ledger.open(directory, write=True) as ledger:
        record = ledger.last("docs")
        if record is None:
            return
        is_other = not opening.is_same_target(record, opened)
        is_void = opening.source_of(record) == opening.DEMO or (is_other and _taught_nothing(ledger))
    if is_void:
        for file in directory.glob(f"{database.FILE}*"):
            file.unlink()
        shutil.rmtree(directory / "probes", ignore_errors=True)


def _taught_nothing(ledger: Ledger) -> bool:
    if next_steps.failures(ledger) is None or aftermath.leftovers(Journal(ledger)):
        return False
    return not results.build_report(ledger).proven


async def _hold(
    ledger: Ledger, opened: Opened, step: Step, options: Options, host: Host, held: list[Sitting]
) -> Report:
    with host.progress() as progress:
        warnings = opened.docs.contract.warnings
        for warning in warnings[:_WARNINGS]:
            progress.warn(warning)
        if len(warnings) > _WARNINGS:
            progress.warn(f"{len(warnings) - _WARNINGS} more; `skeptic inspect` lists them.")
        sitting = Sitting(ledger, opened, options, progress)
        held.append(sitting)
        try:
            await step(sitting)
        finally:
            journal = sitting.journal
            if journal.folded_up_to > journal.applied:
                results.apply(journal)
            report = results.build_report(ledger, journal, sitting.docs)
            write_outputs(report, ledger)
    return report


def remembered(
    directory: Path, headers: Mapping[str, str], *, afresh: bool = False, config: Path | None = None
) -> Opener:
    """The target of a directory, with its docs as they were recorded, or read afresh."""
    with Ledger.open(directory) as ledger:
        source, docs = opening.living_source(ledger), opening.recall(ledger)
        settings = (
            review.with_answers(docs.settings, config or review.settings_file(ledger)) if afresh else docs.settings
        )
    return lambda: opening.connect(source, settings, headers, None if afresh else docs)


def take_up_known(directory: Path) -> None:
    """Record edits to [[known]]. Where no settings file is at hand, what it last said stands."""
    with Ledger.open(directory) as ledger:
        file, last = review.settings_file(ledger) or Path(FILE_NAME), known.recorded(ledger)
    if file.is_file() and (entries := known.read(file)) != last:
        with Ledger.open(directory, write=True) as ledger:
            known.record(ledger, entries)
