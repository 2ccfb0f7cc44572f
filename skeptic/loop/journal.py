"""The ledger's probes and readings, read back in order; and the only place that appends them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations

from skeptic.beliefs.life import Beliefs
from skeptic.beliefs.report import Rival
from skeptic.core.errors import InputError
from skeptic.core.predictions import can_be_parted
from skeptic.experiments.checks import Check
from skeptic.experiments.registry import experiments
from skeptic.kinds import kinds
from skeptic.ledger.readings import Subject, Taken
from skeptic.ledger.store import Ledger, Record
from skeptic.loop.deciding import contenders
from skeptic.targets.repeats import consumed


class Undiscerning(InputError):
    """A probe whose rivals all predict the same can teach nothing."""


@dataclass(eq=False)
class Planned:
    """A probe: one check in one sitting, with what each rival predicts."""

    id: str
    seq: int  # of the record that committed the predictions
    at: float
    step: str
    check: Check
    rivals: list[Rival]
    read_only: bool = False
    readings: list[Taken] = field(default_factory=list)
    invalidated: str | None = None

    @property
    def is_aside(self) -> bool:
        """An attack that varies something. It can narrow a belief, and moves no posterior."""
        return "varied" in self.check.setup


def rivals_of(check: Check) -> list[Rival]:
    def says(name: str) -> str:
        return check.claim if name == "docs" else kinds()[name].meaning if name in kinds() else name.replace("_", " ")

    rivals = experiments()[check.experiment].rivals.items()
    return [Rival(name, says(name), each.caption, list(each.ways)) for name, each in rivals]


def _is_discerning(rivals: Sequence[Rival]) -> bool:
    return any(can_be_parted(one.expects, other.expects) for one, other in combinations(contenders(rivals), 2))


class Journal:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.probes: dict[str, Planned] = {}
        self.by_check: dict[str, list[Planned]] = {}
        self.readings: list[Taken] = []
        self.sittings: list[Record] = []
        self.ended: Record | None = None  # the end of the latest sitting that has one
        self.agenda: list[Planned] = []  # the latest probes of every promise
        self.pass_began = 0  # where the pass over every promise began, if it is unfinished
        self.last_pass = 0  # the last sitting that was part of such a pass
        self.applied = 0  # readings up to here are folded into the published beliefs
        self.ids: dict[Subject, str] = {}
        self._sighted: dict[Subject, None] = {}  # in the order of their first readings
        self._plans: dict[str, list[tuple[Check, list[Rival]]]] = {}
        self._read_to = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Read what another process has appended. Not for a journal that writes, which keeps itself current."""
        types = ("sitting", "ended", "predictions", "reading", "invalidated", "applied")
        for record in self.ledger.records(*types, after=self._read_to):
            self._read(record)
            self._read_to = record.seq

    def _read(self, record: Record) -> None:
        data = record.data
        if record.type == "reading":
            self._keep(Taken.from_record(record))
        elif record.type == "predictions":
            self._plan(record)
        elif record.type == "sitting":
            self.sittings.append(record)
            self.pass_began = self.pass_began or record.seq * data["is_pass"]
            self.last_pass = record.seq if data["is_pass"] else self.last_pass
        elif record.type == "ended":
            self.ended = record
            self.pass_began *= not data["completes_pass"]
        elif record.type == "invalidated":
            self.probes[data["probe"]].invalidated = data["reason"]
        else:
            self.applied = record.seq
            self.ids |= {(kind, operation, parameter): id for id, kind, operation, parameter in data["ids"]}

    def _plan(self, record: Record) -> list[Planned]:
        stored, planned = record.data["probes"], []
        if stored not in self._plans:
            self._plans[stored] = [
                (Check(**each["check"]), [Rival(**rival) for rival in each["rivals"]])
                for each in self.ledger.fetch(stored)
            ]
        read_only = bool(self.sittings) and not self.sittings[-1].data.get("allow_writes")
        for check, rivals in self._plans[stored]:
            id = f"probe-{len(self.probes) + 1:03}"
            self.probes[id] = Planned(id, record.seq, record.at, record.data["step"], check, rivals, read_only)
            if not self.probes[id].is_aside:
                self.by_check.setdefault(check.id, []).append(self.probes[id])
            planned.append(self.probes[id])
        self.agenda = planned if record.data["is_agenda"] else self.agenda
        return planned

    def _keep(self, reading: Taken) -> None:
        self.readings.append(reading)
        self.probes[reading.probe].readings.append(reading)
        if not self.probes[reading.probe].is_aside:
            self._sighted |= dict.fromkeys(each.subject for each in reading.judgement.faults)

    def every_id(self) -> dict[Subject, str]:
        """Numbered as they were first seen, which no later reading or invalidation can change."""
        new = (each for each in self._sighted if each not in self.ids)
        return self.ids | {each: f"B{number}" for number, each in enumerate(new, len(self.ids) + 1)}

    def note(self, type: str, **data: object) -> Record:
        record = self._append(type, data)
        self._read(record)
        return record

    def _append(self, type: str, data: dict[str, object]) -> Record:
        return self.ledger.records(type, after=self.ledger.append(type, data) - 1)[0]

    def predict(self, step: str, probes: Sequence[tuple[Check, list[Rival]]], *, is_agenda: bool) -> list[Planned]:
        """Commit what each rival predicts. A probe's calls count only if they come after this."""
        for check, rivals in probes:
            if not _is_discerning(rivals):
                raise Undiscerning(f"The rivals of {check.id} all predict the same, so no reading could part them.")
        stored = [{"check": asdict(check), "rivals": list(map(asdict, rivals))} for check, rivals in probes]
        data = {"step": step, "probes": self.ledger.store(stored), "is_agenda": is_agenda}
        return self._plan(self._append("predictions", data))

    def record(self, reading: Taken) -> Taken:
        """Returns the reading as it will be read back, so that live and offline beliefs agree."""
        stored = Taken.from_record(self._append("reading", reading.to_json()))
        self._keep(stored)
        return stored

    def readings_of(self, check: str) -> list[Taken]:
        return [each for probe in self.by_check.get(check, ()) if not probe.invalidated for each in probe.readings]

    def has_verdict(self, check: str) -> bool:
        return any(each.judgement.outcome != "inconclusive" for each in reversed(self.readings_of(check)))

    @property
    def folded_up_to(self) -> float:
        """`run` and `check` apply each reading as it is taken. Other steps leave that to `apply`."""
        is_live = self.sittings and self.sittings[-1].data["applies"]
        return float("inf") if is_live else self.applied

    def spoilt(self) -> dict[int, Record]:
        """The readings that rest on a read which was found to use something up, each with the record that says so."""
        calls = {seq: record for record in consumed(self.ledger) for seq in record.data["exchanges"]}
        return {
            reading.seq: calls[seq]
            for reading in (self.readings if calls else ())
            for _, seq in reading.seen
            if seq in calls and reading.judgement.winner != "annotation_false"
        }

    def beliefs(self, up_to: float = float("inf")) -> Beliefs:
        """Later readings can raise a hypothesis, and nothing more."""
        beliefs, spoilt = Beliefs([name for name, kind in kinds().items() if kind.of_some_rows]), self.spoilt()
        for reading in self.readings:
            probe = self.probes[reading.probe]
            if reading.seq in spoilt:
                continue
            if not (probe.invalidated or probe.is_aside) and (reading.seq <= up_to or not beliefs.of(probe.check.id)):
                beliefs.add(probe.check.id, reading, read_only=probe.read_only)
        return beliefs


def as_stored(reading: Taken) -> Taken:
    """With its notes as JSON gives them back: a judge must see the same online and offline."""
    return replace(reading, notes=json.loads(json.dumps(reading.notes)))
