"""What a probe's reading leaves in the ledger. Beliefs are folded from these alone."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from skeptic.core.dotted import Json
from skeptic.core.predictions import Observed
from skeptic.ledger.store import Record

Outcome = Literal["holds", "differs", "inconclusive"]
Subject = tuple[str, str, str | None]  # kind, operation and parameter: what identifies a finding


@dataclass(frozen=True)
class Excuse:
    """A sentence of the docs that may describe a fault."""

    quote: str  # the docs' own words: untrusted
    place: Literal["field", "operation", "resource", "overview"]
    source: str  # its pointer, or its page
    rule: str  # why it counts


@dataclass(frozen=True)
class Fault:
    """`observed` holds no value from a row and no count that changes between runs."""

    kind: str
    operation: str
    parameter: str | None
    observed: str
    basis: str
    value: Json = None
    tolerance: float = 0  # for a measured value: how far apart, as a share, two readings of one cause may be
    detail: dict[str, Json] = field(default_factory=dict)
    claim: str | None = None  # when the promise broken is not the one that the check names
    excuse: Excuse | None = None

    @classmethod
    def from_json(cls, data: dict[str, Json]) -> Fault:
        fault = cls(**data)
        return replace(fault, excuse=Excuse(**data["excuse"])) if data.get("excuse") else fault

    @property
    def subject(self) -> Subject:
        return self.kind, self.operation, self.parameter


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    summary: str
    winner: str | None = None  # the rival whose prediction came true
    faults: tuple[Fault, ...] = ()
    observed: Observed = field(default_factory=dict)  # what the rivals' predictions were compared with


@dataclass(frozen=True)
class Taken:
    """One reading: the calls that it cites, what the experiment chose, and what the judge made of them."""

    probe: str
    judgement: Judgement
    seen: tuple[tuple[str, int], ...] = ()  # the label and ledger place of each exchange
    notes: dict[str, Json] = field(default_factory=dict)
    judged: bool = True  # false when the experiment gave up before there was anything to judge
    seq: int = 0
    at: float = 0
    echoes: bool = False  # it shows a cause that is confirmed elsewhere, so it need not be repeated

    def to_json(self) -> dict[str, Json]:
        parts = {"probe": self.probe, **asdict(self.judgement), "seen": self.seen, "notes": self.notes}
        parts["echoes"] = self.echoes
        return {name: part for name, part in parts.items() if part} | {"judged": self.judged}

    @classmethod
    def from_record(cls, record: Record) -> Taken:
        data = record.data
        faults = tuple(Fault.from_json(each) for each in data.get("faults", ()))
        judgement = Judgement(
            data["outcome"], data.get("summary", ""), data.get("winner"), faults, data.get("observed", {})
        )
        seen = tuple((label, seq) for label, seq in data.get("seen", ()))
        taken = cls(data["probe"], judgement, seen, data.get("notes", {}), data["judged"], record.seq, record.at)
        return replace(taken, echoes=data.get("echoes", False))
