"""What a guarded server offers, whichever protocol it speaks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from skeptic.beliefs.report import Report
from skeptic.guards.file import Source
from skeptic.guards.runtime import Guards, Hook
from skeptic.publish.guards import compile_guards

if TYPE_CHECKING:
    from skeptic.audit.serving import Watch


@dataclass(frozen=True, kw_only=True)
class Terms(ABC):
    include: Sequence[str] = ()  # globs; none means every operation
    allow_writes: bool = False
    without: Sequence[str] = ()
    merge: bool = False
    max_pages: int = 100
    hook: Hook | None = None  # sees each documented call, before and after its guards
    watch: Watch | None = None  # the auditor, in the hook's place

    @abstractmethod
    def _source(self) -> Source: ...

    def guards(self) -> Guards:
        hook = self.hook or self.watch
        return Guards(self._source(), without=self.without, merge=self.merge, max_pages=self.max_pages, hook=hook)


@dataclass(frozen=True)
class Offer(Terms):
    report: Report

    def _source(self) -> Source:
        return compile_guards(self.report, every_operation=True)


@dataclass(frozen=True)
class FileOffer(Terms):
    """A guards.json without its ledger, as in a fresh clone. It knows only the operations that its guards need."""

    file: Path

    def _source(self) -> Source:
        return self.file
