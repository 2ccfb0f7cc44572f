"""`skeptic settle` and `skeptic cleanup`: steps that call the target that a directory remembers."""

from __future__ import annotations

import sys

from skeptic.cli import calling
from skeptic.cli import options as shared
from skeptic.core.errors import TargetError
from skeptic.ledger.store import Ledger
from skeptic.library import holding
from skeptic.loop.results.aftermath import account
from skeptic.loop.results.next_steps import counted
from skeptic.loop.run import steps
from skeptic.loop.run.sitting import Options
from skeptic.publish.text import plain
from skeptic.targets.custody.holdings import Holdings
from skeptic.targets.http.auth import parse_headers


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
    report = calling.sit(directory, steps.settle, options, holding.remembered(directory, parse_headers(headers or [])))
    print(
        f"{counted(report.calls, 'call')} in {report.seconds:.1f} s. `skeptic apply` folds the readings into beliefs."
    )
    if not allow_writes:
        print("Beliefs about writes got no reading; --allow-writes would give them one.")


def cleanup(
    headers: shared.Headers = None, directory: shared.Dir = shared.DEFAULT_DIR, rate: shared.Rate = None
) -> None:
    """Remove the rows that an interrupted run created. It touches nothing else."""
    before = _holdings(directory)
    if before.has_work:
        opener = holding.remembered(directory, parse_headers(headers or []))
        try:
            calling.sit(directory, steps.cleanup, Options(allow_writes=True, rate=rate), opener)
        except BaseException:
            print(*map(plain, account(_holdings(directory), since=before.began)), sep="\n", file=sys.stderr)
            raise
    after = _holdings(directory)
    lines = [plain(line) for line in account(after, since=before.began)]
    if after.live or after.intents or not after.is_swept or any(not each.mended for each in after.damages):
        raise TargetError("\n".join(["Not everything could be removed or undone.", *lines]))
    print(*lines, *(() if after.unsure else ["Nothing that Skeptic created remains."]), sep="\n")


def _holdings(directory: shared.Dir) -> Holdings:
    with Ledger.open(directory, write=True) as ledger:
        return Holdings(ledger)
