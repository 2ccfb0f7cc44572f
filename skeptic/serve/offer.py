"""What a guarded server offers, whichever protocol it speaks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from skeptic.beliefs.report import Report
from skeptic.guards.runtime import Guards, Hook
from skeptic.publish.guards import compile_guards


@dataclass(frozen=True)
class Offer:
    report: Report
    include: Sequence[str] = ()  # globs; none means every operation
    allow_writes: bool = False
    without: Sequence[str] = ()
    merge: bool = False
    hook: Hook | None = None  # where an auditor sees each documented call, before and after its guards

    def guards(self) -> Guards:
        content = compile_guards(self.report, every_operation=True)
        return Guards(content, without=self.without, merge=self.merge, hook=self.hook)
