"""`skeptic settle` and `skeptic cleanup`: steps that call the target that a directory remembers."""

from __future__ import annotations

from skeptic.cli import calling
from skeptic.cli import options as shared
from skeptic.contract.errors import TargetError
from skeptic.ledger.store import Ledger
from skeptic.loop import steps
from skeptic.loop.aftermath import leftovers
from skeptic.loop.journal import Journal
from skeptic.loop.next_steps import counted
from skeptic.loop.sitting import Options
from skeptic.publish.text import plain
from skeptic.targets.auth import parse_headers


def settle(
    headers: shared.Headers = None,
    allow_writes: shared.AllowWrites = False,
    disposable: shared.Disposable = False,
    directory: shared.Dir = shared.DEFAULT_DIR,
    rate: shared.Rate = None,
    max_calls: shared.MaxCalls = None,
    max_seconds: shared.MaxSeconds = None,
    max_objects: shared.MaxObjects = None,
) -> None:
    """Take a round of three readings for each anomaly and belief. `skeptic apply` then folds them in."""
    options = Options(allow_writes, disposable, 0, rate, max_calls, max_seconds, max_objects)
    report = calling.sit(directory, steps.settle, options, calling.remembered(directory, parse_headers(headers or [])))
    print(
        f"{counted(report.calls, 'call')} in {report.seconds:.1f} s. `skeptic apply` folds the readings into beliefs."
    )
    if not allow_writes:
        print("Beliefs about writes got no reading; --allow-writes would give them one.")


def cleanup(
    headers: shared.Headers = None, directory: shared.Dir = shared.DEFAULT_DIR, rate: shared.Rate = None
) -> None:
    """Remove the rows that an interrupted run created. It touches nothing else."""
    before = _leftovers(directory)
    if before:
        opener = calling.remembered(directory, parse_headers(headers or []))
        calling.sit(directory, steps.cleanup, Options(allow_writes=True, rate=rate), opener)
    if left := before and _leftovers(directory):
        with Ledger.open(directory) as ledger:
            marks = ", ".join(plain(record.data["mark"]) for record in ledger.records("mark")[-4:-1])
        raise TargetError(
            f"{counted(left, 'row')} could not be removed. Check the credentials (-H) and try again, "
            f"or remove by hand the rows whose text starts with {marks}."
        )
    print("Nothing that Skeptic created remains.")


def _leftovers(directory: shared.Dir) -> int:
    with Ledger.open(directory, write=True) as ledger:
        return leftovers(Journal(ledger))
