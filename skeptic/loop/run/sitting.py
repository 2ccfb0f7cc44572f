"""One sitting against a target, from its first call to its clean-up, however it ends."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import partial

from skeptic.beliefs.life import Belief
from skeptic.core.errors import TargetError
from skeptic.experiments.registry import experiments
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.opening import Opened, as_throwaway, remember
from skeptic.loop.run.remainder import remainder
from skeptic.loop.run.rounds import Reader
from skeptic.loop.run.transfer import Patterns
from skeptic.rig.cleanup import clean_up
from skeptic.rig.rows import Rows
from skeptic.rig.session import Inconclusive, Session
from skeptic.targets.custody.policy import Custody
from skeptic.targets.gate import BudgetSpent, Gate, Limits
from skeptic.targets.presented import deliver

LOCAL_OBJECTS, REMOTE_OBJECTS = 1000, 100
_SLOW_RATE = 20  # calls a second; below this experiments take turns and look sparingly


@dataclass(frozen=True)
class Options:
    """What the user allows for one sitting. None of it is remembered."""

    allow_writes: bool = False
    disposable: bool = False
    seed: int = 0
    rate: float | None = None
    max_calls: int | None = None
    max_seconds: float | None = None
    max_objects: int | None = None
    quick: bool = False
    patterns: Patterns = field(default_factory=Patterns)


class Progress:
    """Told what happens, as it happens. This one shows nothing."""

    def began(self, gate: Gate) -> None: ...

    def stage(self, name: str, probes: int = 0) -> None: ...

    def probed(self) -> None: ...

    def belief(self, belief: Belief) -> None: ...

    def warn(self, message: str) -> None: ...


class Sitting:
    def __init__(self, ledger: Ledger, opened: Opened, options: Options, progress: Progress) -> None:
        opened = as_throwaway(opened) if options.disposable else opened
        remember(ledger, opened)
        docs, target = opened.docs, opened.target
        self.docs, self.options, self.progress = docs, options, progress
        self.journal = Journal(ledger)
        most = (
            (LOCAL_OBJECTS if target.local else REMOTE_OBJECTS) if options.max_objects is None else options.max_objects
        )
        self.custody = Custody(
            docs, ledger, allow_writes=options.allow_writes, disposable=options.disposable, max_objects=most
        )
        rate = docs.settings.rate if options.rate is None else options.rate
        self.limits = Limits.for_target(target, options.max_calls, options.max_seconds, rate)
        self.gate = Gate(
            target,
            ledger,
            policy=self.custody.check,
            limits=self.limits,
            is_read=docs.is_read,
            deliver=partial(deliver, docs),
        )
        paced = self.limits.rate is not None and self.limits.rate < _SLOW_RATE
        self.session = Session(docs, ledger, self.gate, self.custody, seed=options.seed, paced=paced)
        self.session.suggested = options.patterns.suggestions
        self.session.traffic = opened.traffic
        self.rows = Rows(self.session)
        self.reader = Reader(self.rows, self.journal, progress.belief)
        self.stopped: str | None = None  # why it ended early

    @property
    def calls_left(self) -> float | None:
        """By the budget of calls, or by that of time at the speed so far."""
        gate, seconds = self.gate, self.limits.max_seconds
        by_time = None if seconds is None else (seconds - gate.elapsed) * (gate.calls + 1) / (gate.elapsed + 0.01)
        return min((each for each in (gate.remaining_calls, by_time) if each is not None), default=None)

    @contextlib.asynccontextmanager
    async def held(self, step: str, *, is_pass: bool = False, applies: bool = False) -> AsyncIterator[None]:
        """A pass reads every promise, and resumes if it is cut short. A spent budget ends the block quietly."""
        options = self.options
        self.journal.note(
            "sitting",
            step=step,
            is_pass=is_pass,
            applies=applies,
            allow_writes=options.allow_writes,
            disposable=options.disposable,
            seed=options.seed,
        )
        self.progress.began(self.gate)
        self.stopped = "it was interrupted"
        try:
            yield
            self.stopped = None
        except BudgetSpent as spent:
            self.stopped = None if options.quick else str(spent)  # a quick check is meant to end so
        except TargetError as error:
            self.stopped = str(error)
            raise
        finally:
            await self._end(completes_pass=is_pass and self.stopped is None)

    async def _end(self, *, completes_pass: bool) -> None:
        try:
            await self.session.stop_shared()
            if self.options.allow_writes and self.custody.has_work:
                with contextlib.suppress(OSError):  # after a hang-up there is no terminal to write to
                    self.progress.stage("clean-up")
                await clean_up(self.rows)
            if completes_pass:
                await self._keep()
        except (TargetError, BudgetSpent) as error:
            self.progress.warn(f"The clean-up stopped: {error}")
        finally:
            self.journal.note(
                "ended",
                calls=self.gate.calls,
                seconds=round(self.gate.elapsed, 3),
                stopped=self.stopped and self.gate.mask.text(self.stopped),
                completes_pass=completes_pass,
                remainder=remainder(self.journal, self.rows) if self.stopped and self.journal.pass_began else None,
                leftovers=len(self.custody.live),
                unaccounted=len(self.custody.intents),
            )

    async def _keep(self) -> None:
        for probe in self.journal.agenda:
            with contextlib.suppress(Inconclusive, BudgetSpent):
                await experiments()[probe.check.experiment].keep(self.rows, probe.check)
