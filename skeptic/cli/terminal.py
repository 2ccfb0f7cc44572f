"""What a run shows: live progress on a terminal, plain lines in a pipe, and the summary at the end."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
import shlex
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from skeptic.beliefs.life import Belief
from skeptic.beliefs.report import Report
from skeptic.cli.options import DEFAULT_DIR
from skeptic.loop.results.next_steps import counted
from skeptic.loop.results.stopping import STOPPED
from skeptic.loop.run.sitting import Progress
from skeptic.publish.causes import Cause, causes, coverage
from skeptic.publish.findings import doubtful
from skeptic.publish.text import plain, shorten
from skeptic.targets.gate import Gate

_NAMED = 5
_SHOWN = 15  # causes, beside the conventions


class Lines(Progress):
    def stage(self, name: str, probes: int = 0) -> None:
        self.say(f"{name}: {probes}" if probes else name)

    def belief(self, belief: Belief) -> None:
        fault = belief.fault
        if belief.status == "hypothesis":
            self.say(f"  anomaly  {fault.kind} {fault.operation} {fault.parameter or ''}")

    def warn(self, message: str) -> None:
        self.say(f"warning: {message}")

    def say(self, line: str) -> None:
        print(plain(line), file=sys.stderr, flush=True)


class Live(Lines):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = (progress.SpinnerColumn(), "{task.description}", progress.BarColumn(), "{task.fields[counts]}")
        self.bar = progress.Progress(
            *columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True
        )
        self._task = self.bar.add_task("reading the docs", total=None, counts="")
        self._gate: Gate | None = None
        self._anomalies = 0

    def began(self, gate: Gate) -> None:
        self._gate = gate

    def stage(self, name: str, probes: int = 0) -> None:
        self.bar.update(self._task, description=name, total=probes or None)

    def probed(self) -> None:
        counts = f"{self._gate.calls if self._gate else 0:,} calls, {self._anomalies} anomalies"
        self.bar.update(self._task, advance=1, counts=counts)

    def belief(self, belief: Belief) -> None:
        self._anomalies += belief.status == "hypothesis"

    def say(self, line: str) -> None:
        self.bar.console.print(plain(line), markup=False, highlight=False, emoji=False)


@contextlib.contextmanager
def progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield Lines()
        return
    live = Live()
    with live.bar:
        yield live


def dismissed(report: Report) -> list[str]:
    """A line that counts them, if there are any."""
    ids = [each.id for each in report.dismissed]
    named = ", ".join(ids[:_NAMED]) + f" and {len(ids) - _NAMED} more" * (len(ids) > _NAMED)
    return [f"{counted(len(ids), 'finding')} dismissed as known: {named}."] * bool(ids)


def summary(report: Report, directory: Path) -> str:
    published, found_causes = [each for each in report.findings if each.published], causes(report)
    stopped = [note for note in report.notes if note.startswith(STOPPED)]
    lines = [plain(each) for each in (report.cause, *_coverage(report), *stopped, report.remainder) if each]
    doubts = doubtful(report)
    found = counted(len(published), "finding") + f", and {len(doubts)} doubtful" * bool(doubts)
    behind = f"{counted(len(found_causes), 'cause')} behind " * bool(found_causes)
    lines += [f"{behind}{found}.", *dismissed(report), *_causes(found_causes)]
    there = naming(directory)
    steps = [note for note in report.notes if note not in (report.cause, *stopped)]
    if unsettled := sum(each.status == "hypothesis" for each in report.findings):
        steps.append(f"Not yet settled: {counted(unsettled, 'suspicion')}. `skeptic settle` takes another round.")
    if doubts:
        steps.append(
            f"Doubtful means seen, but a sentence of the docs may describe it. `skeptic show {doubts[0].id}{there}` "
            "quotes one."
        )
    if report.cause:
        steps.append(f"{directory / 'findings.json'} gives the reason for each promise.")
    else:
        steps.append(f"Give {directory / 'TOOLS.md'} to your agent, or open {directory / 'report.html'}.")
    steps += [f"`skeptic show {each.id}{there}` prints the evidence for a finding." for each in found_causes[:1]]
    steps = [
        re.sub(r"`(skeptic (?:settle|cleanup|review))`", lambda named: f"`{named[1]}{there}`", step) for step in steps
    ]
    return "\n".join([*lines, "", "Next:", *(f"  {plain(step)}" for step in steps)])


def naming(directory: Path) -> str:
    """What a suggested command needs, to act on this directory."""
    return "" if directory == DEFAULT_DIR else f" --dir {shlex.quote(str(directory))}"


def _coverage(report: Report) -> list[str]:
    covered, verdicts = coverage(report), Counter(each.verdict for each in report.promises)
    return [
        f"Reached {covered.reached} of {counted(covered.operations, 'operation')}, with "
        f"{counted(report.calls, 'call')} in {report.seconds:.1f} s.",
        f"Tested {math.floor(covered.share * 100)}% of the promises: {verdicts['held']} held, "
        f"{verdicts['broken']} broken, {verdicts['untested']} untested.",
    ]


def _causes(found: list[Cause]) -> list[str]:
    """Under their headings. A convention takes one line, and is always shown."""
    particular = [each for each in found if not each.is_convention]
    shown = [*particular[:_SHOWN], *(each for each in found if each.is_convention)]
    width, lines = max((len(each.id) for each in shown), default=0), []
    for heading, members in itertools.groupby(shown, key=lambda each: each.heading):
        lines += ["", f"{heading}:"]
        for cause in members:
            start, indent = f"  {cause.id:{width}}  ", " " * (width + 4)
            if cause.is_convention:
                lines.append(start + plain(f"{cause.title}: {_where(cause)}. {cause.lead.observed}"))
                continue
            lines += _wrapped(f"{cause.title}: {_where(cause)}", start, indent)
            lines += _wrapped(f"{cause.lead.observed} {cause.advice}", indent, indent)
            if particular[_SHOWN:] and cause is particular[_SHOWN - 1]:
                lines.append(f"  ... and {counted(len(particular) - _SHOWN, 'lesser cause')} in TOOLS.md")
    return lines


def _where(cause: Cause) -> str:
    lead, names = cause.lead, cause.parameters
    operation = "every operation" if lead.operation == "*" else lead.operation
    name = f"`{shorten(lead.parameter, 56)}` in " if lead.parameter else ""
    if cause.is_convention:
        name = f"{len(names)} fields in " if names[1:] else name
        return name + (f"{len(cause.operations)} operations" if cause.operations[1:] else operation)
    others = len(cause.findings) - 1
    return name + operation + f", and {counted(others, 'more place')}" * bool(others)


def _wrapped(text: str, start: str, indent: str) -> list[str]:
    """A pipe gets whole lines, for grep."""
    if not sys.stdout.isatty():
        return [start + plain(text)]
    width = max(shutil.get_terminal_size().columns, 40)
    return textwrap.wrap(plain(text), width, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False)
