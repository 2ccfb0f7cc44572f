"""What a run shows: live progress on a terminal, plain lines in a pipe, and the summary at the end."""

from __future__ import annotations

import contextlib
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from skeptic.beliefs.life import Belief
from skeptic.beliefs.report import Report
from skeptic.cli.options import DEFAULT_DIR
from skeptic.loop.results.next_steps import counted
from skeptic.loop.run.sitting import Progress
from skeptic.publish.causes import causes
from skeptic.publish.findings import doubtful
from skeptic.publish.text import plain, shorten
from skeptic.targets.gate import Gate

_NAMED = 5
_ROWS = 20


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
    published = [each for each in report.findings if each.published]
    groups, promises = [each.findings for each in causes(report)], Counter(each.verdict for each in report.promises)
    rows = [
        (first.id, first.kind, f"{first.operation} {first.parameter or ''}".strip() + f" (+{len(rest)})" * bool(rest))
        for first, *rest in groups[:_ROWS]
    ]
    lines = _table([(*row, group[0].observed) for row, group in zip(rows, groups, strict=False)])
    lines += [f"... and {len(groups) - _ROWS} more in TOOLS.md"] * (len(groups) > _ROWS)
    lines = [plain(report.cause), *lines] if report.cause else lines
    lines += [""] * bool(lines)
    doubts = doubtful(report)
    found = counted(len(published), "finding") + f", and {len(doubts)} doubtful" * bool(doubts)
    lines.append(
        f"{found}. Promises: {promises['held']} held, {promises['broken']} broken, "
        f"{promises['untested']} untested. {counted(report.calls, 'call')} in {report.seconds:.1f} s."
    )
    lines += dismissed(report)
    lines += [str(report.remainder)] if report.remainder else []
    there = "" if directory == DEFAULT_DIR else f" --dir {directory}"
    steps = [note for note in report.notes if note != report.cause]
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
    steps += [f"`skeptic show {rows[0][0]}{there}` prints the evidence for a finding."] if rows else []
    return "\n".join([*lines, "", "Next:", *(f"  {plain(step)}" for step in steps)])


def _table(rows: list[tuple[str, ...]]) -> list[str]:
    cells = [[shorten(plain(cell), 56) for cell in row[:-1]] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    room = shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths) if sys.stdout.isatty() else 200
    lines = []
    for row, padded in zip(rows, cells, strict=True):
        start = "  ".join(cell.ljust(width) for cell, width in zip(padded, widths, strict=True))
        observed = plain(row[-1])
        lines += (
            [f"{start}  {observed}"] if len(observed) <= room else [start.rstrip(), f"{'':{widths[0]}}  {observed}"]
        )
    return lines
