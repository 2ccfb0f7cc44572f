"""What models add to a sitting. They are asked after the rules have had their turn, so they can cost no finding."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from skeptic.beliefs.life import ROUND
from skeptic.beliefs.report import Rival
from skeptic.contract.docs import Docs
from skeptic.contract.operations import Promise
from skeptic.core.dotted import Json
from skeptic.experiments.checks import Check
from skeptic.experiments.registry import SEQUENCE
from skeptic.kinds import kinds
from skeptic.ledger.readings import Subject
from skeptic.ledger.store import PRUNED, Ledger
from skeptic.loop import opening
from skeptic.loop.journal import Planned, rivals_of
from skeptic.loop.run import agenda
from skeptic.loop.run.phases import Job, Schedule
from skeptic.loop.run.sitting import Sitting
from skeptic.models import reader, reflector
from skeptic.models.desk import Desk, numbered
from skeptic.rig import designs
from skeptic.rig.designs import Rejected

_SHOWN = 300  # characters of a rejected proposal
_PROBES_A_RIVAL = 3


@dataclass
class _Tally:
    entries: list[dict[str, Json]] = field(default_factory=list)

    @contextlib.contextmanager
    def weighing(self, what: str, proposal: Json) -> Iterator[None]:
        try:
            yield
        except Rejected as reason:
            self.entries.append({"what": what, "proposal": json.dumps(proposal)[:_SHOWN], "rejected": str(reason)})
        else:
            self.entries.append({"what": what, "proposal": proposal, "rejected": None})


def proposals(ledger: Ledger) -> list[dict[str, Json]]:
    """Each distinct one, oldest first, with the reason if it was rejected."""
    entries = (each for record in ledger.records("proposed") for each in record.data["entries"])
    return list({json.dumps(each): each for each in entries}.values())


def _accepted(ledger: Ledger, what: str) -> list[Json]:
    return [each["proposal"] for each in proposals(ledger) if each["what"] == what and not each["rejected"]]


def checks(sitting: Sitting) -> list[Check]:
    """Every check, with those that models have proposed before and that the docs still bear. No model is asked."""
    docs, ledger = sitting.docs, sitting.journal.ledger
    if read := [
        each for each in _promises(docs, _accepted(ledger, "promise")) if each not in docs.contract.extra_promises
    ]:
        docs.contract.extra_promises += read
        # The judges consult these promises, so the docs that `verify` reads must have them.
        source = opening.source_of(opening.last_docs(ledger))
        opening.remember(ledger, opening.Opened(source, docs, sitting.gate.target))
        sitting.session.record_model()
    designed = {}
    for data in _accepted(ledger, "design"):
        with contextlib.suppress(Rejected):
            check = SEQUENCE.designed(*designs.accept(docs, data))
            designed[check.id] = check
    uses = sitting.session.traffic.uses
    return sorted([*agenda.checks(docs), *designed.values()], key=lambda each: not uses[each.operation])


def _promises(docs: Docs, read: list[Json]) -> Iterator[Promise]:
    for passage in reader.unread(docs) if read else ():
        for each in read:
            if (each["name"], each["sentence"]) == (passage.name, passage.sentence):
                with contextlib.suppress(Rejected):
                    yield reader.promise(docs, passage, each["type"], each["value"])


class Models:
    """Made before a sitting's first call, so that a mistake in their settings is told at once."""

    def __init__(self, sitting: Sitting) -> None:
        self.sitting, self._ledger, self._tally = sitting, sitting.journal.ledger, _Tally()
        self.desk = Desk(self._ledger, sitting.docs.settings, sitting.progress.warn, sitting.gate.mask.text, self._left)
        # An executor alone is for trials, and does not bring models into a run.
        self.is_set = "reflector" in self.desk.models or self._ledger.count("proposed") > 0

    def _left(self) -> float | None:
        budget = self.sitting.limits.max_seconds
        return None if budget is None else budget - self.sitting.gate.elapsed

    async def widen(self, job: Job) -> None:
        """Read the sentences that the rules passed over, and test whatever that adds."""
        sitting, journal = self.sitting, self.sitting.journal
        if not self.is_set:
            return
        sitting.progress.stage("reader")
        await self._read()
        await self._design()
        self._record()
        known, now = {each.check.id: _promise_of(each.check) for each in journal.agenda}, checks(sitting)
        if new := {each.id for each in now if known.get(each.id) != _promise_of(each)}:
            probes = journal.predict("reader", [(check, rivals_of(check)) for check in now], is_agenda=True)
            await Schedule(sitting, job).work([each for each in probes if each.check.id in new])

    async def _read(self) -> None:
        docs, desk = self.sitting.docs, self.desk
        is_tiered = "executor" in desk.models and "reflector" in desk.models
        async for each in reader.read(desk, "executor" if is_tiered else "reflector", reader.unread(docs)):
            passage, proposal = each.passage, each.entry
            if passage:
                stated = {name: each.entry[name] for name in ("type", "value")}
                proposal = {"name": passage.name, "sentence": passage.sentence, **stated}
            with self._tally.weighing("promise", proposal):
                if each.rejected or not passage:
                    raise Rejected(each.rejected)
                reader.promise(docs, passage, proposal["type"], proposal["value"])

    async def _design(self) -> None:
        docs, task = self.sitting.docs, reflector.DESIGNS
        sentences = reflector.uncovered(docs) if self.sitting.options.allow_writes else []
        describe, narrow = partial(reflector.describe_sentences, docs), partial(reflector.narrow_designs, docs)
        async for batch, entries in self.desk.ask("reflector", task, sentences, describe, narrow):
            for place, entry in enumerate(entries):
                with self._tally.weighing("design", entry):
                    if place >= task.entries_each * len(batch):
                        raise Rejected(f"it is over the budget of {task.entries_each} designs a sentence")
                    task.check(entry)
                    entry["id"] = designs.accept(docs, entry)[0].id

    async def reflect(self, job: Job) -> None:
        """Ask for rivals to every anomaly at once, and put each usable one to a round of its anomaly's probe.

        The probes that could show the kind which it names get a round with their own rivals, even if its
        predictions add nothing to those that are there.
        """
        sitting, task = self.sitting, reflector.RIVALS
        if not self.is_set:
            return
        sitting.progress.stage("reflector")
        wanted: dict[str, tuple[Check, list[Rival]]] = {}
        asking = self.desk.ask(
            "reflector", task, self._anomalies(), reflector.describe_anomalies, reflector.narrow_rivals
        )
        async for batch, entries in asking:
            for entry in entries[: task.entries_each * len(batch)]:
                with self._tally.weighing("rival", entry):
                    task.check(entry)
                    anomaly = numbered(batch, entry, "anomaly")
                    rival = reflector.rival(anomaly, entry)
                    for probe in self._separating(anomaly, entry["kind"], entry["parameter"]):
                        wanted.setdefault(probe.check.id, (probe.check, []))
                    _, proposed = wanted.get(anomaly.check.id, (None, []))
                    reflector.require_distinct(rival, [*anomaly.rivals, *proposed])
                    wanted[anomaly.check.id] = anomaly.check, [*proposed, rival]
        self._record()
        if wanted:
            planned = [(check, [*rivals_of(check), *proposed]) for check, proposed in wanted.values()]

            async def round_then_job(probe: Planned) -> None:
                await sitting.reader.round(probe, ROUND - 1)
                await job(probe)

            await Schedule(sitting, round_then_job).work(sitting.journal.predict("reflector", planned, is_agenda=False))

    def _anomalies(self) -> list[reflector.Anomaly]:
        journal = self.sitting.journal
        found: dict[Subject, reflector.Anomaly] = {}
        for belief in sorted((each for each in journal.beliefs() if each.is_live), key=lambda each: each.check):
            check = journal.probes[belief.probes[-1]].check
            reading = [each for each in journal.readings_of(check.id) if each.judgement.faults][-1]
            evidence = [each for _, seq in reading.seen if (each := self._ledger.exchange(seq)).error != PRUNED]
            near = self._near(check.operation, belief.fault.parameter)
            testable = sorted({rival.name for probe in near for rival in probe.rivals} & set(kinds()))
            anomaly = reflector.Anomaly(
                belief.fault, evidence, testable, check, rivals_of(check), reading.judgement.observed
            )
            found.setdefault(belief.fault.subject, anomaly)
        return list(found.values())

    def _near(self, operation: str, parameter: str | None) -> list[Planned]:
        """The probes of an operation that are about this parameter, or about none."""
        probes = (each for each in self.sitting.journal.agenda if each.check.operation == operation)
        near = (each for each in probes if not parameter or each.check.parameter in (parameter, None))
        return sorted(near, key=lambda each: each.check.parameter != parameter)

    def _separating(self, anomaly: reflector.Anomaly, kind: str, parameter: str | None) -> Sequence[Planned]:
        near = self._near(anomaly.check.operation, parameter or anomaly.fault.parameter)
        able = [probe for probe in near if any(rival.name == kind for rival in probe.rivals)]
        if not able:
            raise Rejected(f"no experiment could show {kind} for that parameter")
        return able[:_PROBES_A_RIVAL]

    def _record(self) -> None:
        entries, self._tally = self._tally.entries, _Tally()
        known = proposals(self._ledger)
        if new := [each for each in entries if each not in known]:
            self._ledger.append("proposed", {"entries": new})
        if rejected := [each for each in new if each["rejected"]]:
            self.desk.warn(
                f"A model's {rejected[0]['what']} was rejected: {rejected[0]['rejected']}. "
                "`skeptic status --json` lists every proposal."
            )


def _promise_of(check: Check) -> tuple[str, str]:
    return check.promise, check.source
