"""Everything that a ledger licenses, ready to be published."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from skeptic.contract.model.resource import Model
from skeptic.contract.operations import Contract
from skeptic.core.dotted import Json
from skeptic.core.predictions import Observed, Way
from skeptic.ledger.readings import Excuse

Status = Literal["hypothesis", "confirmed", "contested", "doubtful", "refuted", "retired"]
Basis = Literal["contradiction", "omission"]


@dataclass(frozen=True)
class Rival:
    name: str  # "docs", a kind, or an innocent explanation
    says: str
    predicts: str  # in words
    expects: list[Way] = field(default_factory=list)  # the same as data; a ledger of judges before version 3 has none


@dataclass(frozen=True)
class Reading:
    seq: int
    at: float
    outcome: Literal["holds", "differs", "inconclusive"]
    winner: str | None  # the rival whose prediction came true
    summary: str
    exchanges: tuple[tuple[str, int], ...]  # the label and ledger place of each exchange judged
    observed: Observed = field(default_factory=dict)


@dataclass
class ProbeRecord:
    id: str  # probe-004
    seq: int
    at: float
    step: str  # recon, settle, check or falsify
    check: str
    template: str
    operation: str
    parameter: str | None
    rivals: list[Rival]
    readings: list[Reading] = field(default_factory=list)
    invalidated: str | None = None  # the reason
    varied: str = ""  # what an attack changed, such as "with a second credential"


@dataclass
class Finding:
    """`claim`, `observed` and `advice` are Skeptic's words, though names in them come from the target."""

    id: str  # B3, for the life of the directory
    kind: str
    operation: str
    parameter: str | None
    status: Status
    basis: Basis
    claim: str
    observed: str  # the same words whenever the world is the same
    advice: str
    severity: int  # 1 to 5; 5 loses or corrupts data silently
    value: Json
    p_docs_correct: float
    probes: list[str]
    check: str = ""
    source: str = ""
    quote: str = ""  # the docs' own words: untrusted
    detail: dict[str, Json] = field(default_factory=dict)  # what its guard needs
    history: list[tuple[float, float]] = field(default_factory=list)  # time, p_docs_correct
    sighted: list[bool] = field(default_factory=list)  # whether each of its latest readings showed the fault
    objections: list[str] = field(default_factory=list)
    excuse: Excuse | None = None  # the sentence that makes it doubtful
    charged_to: str | None = None  # the finding that explains this one, which is then refuted
    share: float | None = None  # of the operation's calls, for a fault that strikes at random
    known: str | None = None  # why the user dismissed it

    @property
    def published(self) -> bool:
        return self.status in ("confirmed", "contested") and not self.known


@dataclass(frozen=True)
class PromiseResult:
    operation: str
    parameter: str | None
    type: str
    value: Json
    source: str
    verdict: Literal["held", "broken", "untested"]
    reason: str | None  # the range over which it held, or why it is untested and what would help
    check: str = ""
    dismissed: bool = False  # it differs, in a finding that the user dismissed


@dataclass(frozen=True)
class Remainder:
    """What a run that was cut short has left to do."""

    tested: float  # the share of all promises that have a verdict
    promises: int  # with an experiment that was not reached
    calls: int  # that those need: an estimate

    def __str__(self) -> str:
        return (
            f"The run was cut short: {self.tested:.0%} of the promises have a verdict, and {self.promises:,} still "
            f"await an experiment. The rest needs about {self.calls:,} more calls."
        )


@dataclass
class Report:
    target: str
    calls: int  # of the latest run
    seconds: float
    contract: Contract
    model: Model
    findings: list[Finding]
    promises: list[PromiseResult]
    probes: dict[str, ProbeRecord]
    notes: list[str] = field(default_factory=list)  # what to do next, most useful first
    cause: str | None = None  # why nothing was tested, if nothing was; it is also the first note
    consuming: list[str] = field(default_factory=list)  # reads that were stopped, since they seem to use something up
    presented: list[str] = field(default_factory=list)  # operations whose calls are recorded in the shape of REST
    remainder: Remainder | None = None
    dismissed: list[Finding] = field(default_factory=list)  # by [[known]]; they are not among the findings
    stopped: str | None = None  # why the latest run ended early, if it did

    @property
    def proven(self) -> list[Finding]:
        """Published or dismissed. Safety goes by these, so that a dismissal never widens what may be called."""
        return [each for each in (*self.findings, *self.dismissed) if each.status in ("confirmed", "contested")]
