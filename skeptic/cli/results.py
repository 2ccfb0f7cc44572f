"""The commands that work from a directory alone, with the target down."""

from __future__ import annotations

import json
from typing import Annotated

import typer
from typer import Argument, Option

from skeptic.beliefs.report import Report
from skeptic.cli import options as shared
from skeptic.cli import terminal
from skeptic.ledger import database
from skeptic.ledger.store import Ledger
from skeptic.library import holding
from skeptic.loop import opening
from skeptic.loop.journal import Journal
from skeptic.loop.results import report as results
from skeptic.loop.results.next_steps import counted
from skeptic.publish.outputs import write_outputs
from skeptic.publish.text import plain

_PROBLEMS = 20


def status(as_json: shared.AsJson = False, directory: shared.Dir = shared.DEFAULT_DIR) -> None:
    """Sum up a directory, and say what to do next."""
    from skeptic.loop.results.status import status

    with Ledger.open(directory) as ledger:
        journal = Journal(ledger)
        report = results.build_report(ledger, journal)
        summed = status(journal, report)
    if as_json:
        print(json.dumps(summed, indent=2))
    else:
        print(plain(report.target), terminal.summary(report, directory), sep="\n\n")
        print("  Then `skeptic {step}{there}`: {why}.".format(**summed["next"], there=terminal.naming(directory)))


def show(
    id: Annotated[str, Argument(metavar="ID", help="A finding such as B3, or a probe such as probe-004.")],
    as_report: Annotated[bool, Option("--report", help="Print a bug report for the vendor, as Markdown.")] = False,
    as_script: Annotated[bool, Option("--script", help="Print a Python script that reproduces the finding.")] = False,
    directory: shared.Dir = shared.DEFAULT_DIR,
) -> None:
    """Print the rivals, the predictions, the readings, and curl lines that reproduce a finding."""
    from skeptic.publish import show

    with Ledger.open(directory) as ledger:
        shown = show.bug_report if as_report else show.reproducer if as_script else show.show
        print(shown(results.build_report(ledger), ledger, id))


def apply(directory: shared.Dir = shared.DEFAULT_DIR) -> None:
    """Fold the readings into beliefs, and write the outputs again."""
    holding.take_up_known(directory)
    with Ledger.open(directory, write=True) as ledger:
        print(terminal.summary(_publish(Journal(ledger)), directory))


def export(include: shared.Include = None, directory: shared.Dir = shared.DEFAULT_DIR) -> None:
    """Write TOOLS.md, the guards and the report, and also tool definitions, JUnit and the corrected description."""
    holding.take_up_known(directory)
    with Ledger.open(directory) as ledger:
        write_outputs(results.build_report(ledger), ledger, include=include or (), extras=True)
    shown = (each for each in directory.iterdir() if each.suffix not in (".key", ".lock"))
    names = sorted(each.name for each in shown if not each.name.startswith((".", database.FILE)))
    print(f"In {directory}: {', '.join(names)}")


def invalidate(
    probe: Annotated[str, Argument(metavar="PROBE", help="Such as probe-004.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why it is unsound.")] = "withdrawn by the user",
    directory: shared.Dir = shared.DEFAULT_DIR,
) -> None:
    """Withdraw a probe. It stays in the ledger, and the beliefs that rested on it fall back."""
    with Ledger.open(directory, write=True) as ledger:
        journal = Journal(ledger)
        before = {each.id for each in results.build_report(ledger, journal).findings if each.published}
        id = results.invalidate(journal, probe, reason.strip() or "withdrawn by the user")
        fallen = before - {each.id for each in _publish(journal).findings if each.published}
    print(f"{id} is invalidated. No longer published: {', '.join(sorted(fallen)) or 'nothing'}.")


def verify(directory: shared.Dir = shared.DEFAULT_DIR) -> None:
    """Check the ledger's chain and derive every verdict again, offline. Exits 1 if anything differs."""
    from skeptic.loop.verify import verify

    with Ledger.open(directory) as ledger:
        result = verify(ledger)
    if result.problems:
        print(*(f"FAILED: {plain(each)}" for each in result.problems[:_PROBLEMS]), sep="\n")
        print(f"{counted(len(result.problems), 'problem')}. Do not rely on this directory; run again in a new one.")
        raise typer.Exit(1)
    print(f"The chain is whole, and {counted(result.verdicts, 'verdict')} follow from their exchanges.")
    if result.pruned:
        print(f"{counted(result.pruned, 'old reading')} could not be judged again, since the replies were pruned.")
    if result.older:
        print(f"{counted(result.older, 'verdict')} by another version of Skeptic would now differ. Run again.")


def _publish(journal: Journal) -> Report:
    docs = opening.recall(journal.ledger)
    results.apply(journal)
    report = results.build_report(journal.ledger, journal, docs)
    write_outputs(report, journal.ledger)
    return report
