"""Attack the published findings: with an outside adversary's experiments first, then with the built-in ones."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from skeptic.beliefs.life import ROUND, Belief
from skeptic.beliefs.report import Finding
from skeptic.contract.docs import Docs
from skeptic.core.errors import InputError
from skeptic.experiments.checks import Check
from skeptic.loop.adversary import soundness, variations
from skeptic.loop.adversary.standing import Standing, Trial
from skeptic.loop.adversary.variations import Attack, Setting
from skeptic.loop.journal import Journal, Planned, rivals_of
from skeptic.loop.results import known
from skeptic.loop.results import report as results
from skeptic.loop.run.contact import first_contact
from skeptic.loop.run.phases import Schedule
from skeptic.loop.run.sitting import Sitting
from skeptic.rig.designs import Rejected

STEP = "falsify"


@dataclass
class Fate:
    finding: Finding  # as it stood before
    outcome: Literal["survives", "narrows", "falls", "untested"] = "untested"
    why: str = "the run ended before its attacks did"
    varied: list[str] = field(default_factory=list)
    unvaried: list[str] = field(default_factory=list)  # what stood in the way of an attack


def published(journal: Journal, docs: Docs, ids: Collection[str] = ()) -> list[Finding]:
    entries = known.recorded(journal.ledger)
    found = {
        each.id: each
        for each in results.findings(journal, docs, journal.beliefs())
        if each.published and not any(known.matches(entry, each) for entry in entries)
    }
    if unknown := [each for each in ids if each.upper() not in found]:
        raise InputError(f"No published finding has the id {unknown[0]!r}. `skeptic status` lists them.")
    return [each for id, each in found.items() if not ids or id in map(str.upper, ids)]


def behind(finding: Finding, beliefs: Iterable[Belief]) -> list[Belief]:
    """Several checks can show one finding. The confirmed belief that speaks for it comes first."""
    own = [each for each in beliefs if each.status == "confirmed" and each.fault.subject == results.subject(finding)]
    return sorted(own, key=lambda each: each.check != finding.check)


class Falsifier:
    def __init__(self, findings: Sequence[Finding]) -> None:
        self.fates = [Fate(each) for each in findings]
        self.invalidated: dict[str, str] = {}

    async def __call__(self, sitting: Sitting) -> None:
        self._sitting, self._journal = sitting, sitting.journal
        # What an unfinished attempt has done is not done again, so that a small budget gets there in the end.
        finished = [each.seq for each in self._journal.ledger.records("ended") if not each.data["stopped"]]
        self._since = max(finished, default=0)
        async with sitting.held(STEP, applies=True):
            beliefs = {belief: fate for fate in self.fates for belief in self._behind(fate)}
            self._withdraw_unsound(beliefs)
            await first_contact(sitting, {self._check(each).operation for each in beliefs})
            due = []
            for belief, fate in beliefs.items():
                if reason := self._lacks_its_rows(belief):
                    fate.why = f"it was seen on rows that Skeptic made, and {reason}"
                elif belief.in_doubt or not self._counted(self._check(belief)):
                    due.append(belief)
            await self._again(due)
            sitting.gate.require_access()
            if self.invalidated:  # a broken instrument will have shown the same again
                self._withdraw_unsound(beliefs)
            await self._attack()
            self._conclude()

    def _behind(self, fate: Fate) -> list[Belief]:
        return behind(fate.finding, self._sitting.reader.beliefs)

    def _check(self, belief: Belief) -> Check:
        return self._journal.by_check[belief.check][-1].check

    def _withdraw_unsound(self, beliefs: Iterable[Belief]) -> None:
        self.invalidated |= soundness.unsound(self._journal, {each.check for each in beliefs})
        for probe, reason in self.invalidated.items():
            results.invalidate(self._journal, probe, reason)
        self._sitting.reader.beliefs = self._journal.beliefs()

    def _lacks_its_rows(self, belief: Belief) -> str | None:
        """Without the odd rows that showed it, a true belief would seem to have gone."""
        resource = self._sitting.docs.resource_of(self._check(belief).operation)
        if resource is None or not (reason := self._sitting.rows.cannot_make(resource)):
            return None
        then = [each.seq for each in self._journal.sittings if each.seq < belief.confirmed_seq][-1]
        made = self._journal.ledger.records("object", after=then)
        had_rows = any(each.seq < belief.confirmed_seq and each.data["resource"] == resource.name for each in made)
        return reason if had_rows else None

    def _probes(self, check: Check) -> list[Planned]:
        recent = (each for each in self._journal.probes.values() if each.seq > self._since and each.step == STEP)
        wanted = (check.id, check.setup.get("varied"))
        return [each for each in recent if (each.check.id, each.check.setup.get("varied")) == wanted]

    def _counted(self, check: Check) -> bool:
        return any(each.judgement.outcome != "inconclusive" for probe in self._probes(check) for each in probe.readings)

    async def _again(self, beliefs: Iterable[Belief]) -> None:
        """The experiments unchanged, later and on fresh rows. These readings alone can bring a belief down."""
        if checks := {each.check: self._check(each) for each in beliefs}.values():
            probes = self._journal.predict(STEP, [(each, rivals_of(each)) for each in checks], is_agenda=False)
            await Schedule(self._sitting, self._sitting.reader.until_settled).work(probes)

    def _attacks(self, fate: Fate, standing: Standing) -> tuple[dict[int, Attack], list[Attack]]:
        """Those of the objections that stand, by their place in the ledger, and our own."""
        docs, asked, beliefs = self._sitting.docs, {}, self._behind(fate)
        if not beliefs or not self._counted(check := self._check(beliefs[0])):
            return {}, []
        for objection in standing.objections[fate.finding.id]:
            if objection.data["attack"]:
                with contextlib.suppress(Rejected):
                    asked[objection.seq] = variations.attack(docs, beliefs[0], check, objection.data["attack"])
        return asked, list(variations.built_in(docs, beliefs[0], check))

    async def _attack(self) -> None:
        standing = Standing(self._journal)
        planned = [self._attacks(fate, standing) for fate in self.fates]
        for attacks in ([a for asked, _ in planned for a in asked.values()], [a for _, own in planned for a in own]):
            groups: dict[Setting, dict[str, Attack]] = {}
            for each in attacks:
                if not (variations.obstacle(self._sitting, each) or self._is_done(each)):
                    groups.setdefault(each.setting, {})[repr(each.check.setup["varied"])] = each
            for setting in sorted(groups, key=lambda each: each.dimension == "credential"):
                await self._vary(setting, list(groups[setting].values()))
        # Not the standing's trials: there an earlier probe of a variation hides one that awaits this very reading.
        made = [each for asked, own in planned for each in (*asked.values(), *own)]
        trials = [Trial(probe, each.belief) for each in made for probe in self._probes(each.check)]
        await self._again(
            each.belief for each in trials if each.went_otherwise and not each.is_bracketed(self._journal)
        )

    def _is_done(self, attack: Attack) -> bool:
        trials = (Trial(probe, attack.belief) for probe in self._probes(attack.check))
        return any(each.counted and (not each.went_otherwise or len(each.counted) >= ROUND) for each in trials)

    def _begun(self, attack: Attack) -> Planned | None:
        """A round that a budget cut short goes on. Begun afresh each time, it might never fit."""
        probes = (each for each in self._probes(attack.check) if len(each.readings) <= ROUND and not each.invalidated)
        return next((each for each in probes if Trial(each, attack.belief).counted), None)

    async def _vary(self, setting: Setting, attacks: list[Attack]) -> None:
        sitting, usual = self._sitting, self._sitting.rows

        def is_fair(attack: Attack) -> bool:
            """A credential that may not write would miss a fault for want of rows, and not because it is spared."""
            resource = sitting.docs.resource_of(attack.check.operation)
            return not resource or bool(usual.cannot_make(resource)) or not sitting.rows.cannot_make(resource)

        async with variations.surrounded(sitting, setting, {each.check.operation for each in attacks}):
            attacks = list(filter(is_fair, attacks))
            begun = [self._begun(each) for each in attacks]
            fresh = [(each.check, each.rivals) for each, probe in zip(attacks, begun, strict=True) if probe is None]
            predicted = iter(self._journal.predict(STEP, fresh, is_agenda=False) if fresh else ())
            probes = [probe or next(predicted) for probe in begun]
            trials = {probe: Trial(probe, each.belief) for probe, each in zip(probes, attacks, strict=True)}

            async def job(probe: Planned) -> None:
                """One reading if it goes as the belief predicts, and a whole round if not."""
                trial = trials[probe]
                await sitting.reader.reading(probe)
                while len(probe.readings) <= ROUND and len(trial.counted) < ROUND:
                    if not (trial.went_otherwise or (trial.is_of_limit and not trial.counted)):
                        break
                    await sitting.reader.reading(probe)

            await Schedule(sitting, job).work(probes)

    def _conclude(self) -> None:
        journal, standing = self._journal, Standing(self._journal)
        standing_ids = {each.id for each in published(journal, self._sitting.docs)}
        for fate in self.fates:
            id, (asked, own) = fate.finding.id, self._attacks(fate, standing)
            self._judge(fate, self._behind(fate) if id in standing_ids else [], standing, [*asked.values(), *own])
            if fate.outcome == "untested":
                continue
            # An objection whose attack the user could still make possible is not answered by ours.
            blocked = {seq for seq, each in asked.items() if variations.obstacle(self._sitting, each)}
            answers = [
                each.seq for each in standing.objections[id] if each.seq not in blocked or fate.outcome == "falls"
            ]
            verdict = {"outcome": fate.outcome, "why": fate.why, "varied": fate.varied, "answers": answers}
            journal.ledger.append("attacked", {"finding": id, **verdict})

    def _judge(self, fate: Fate, beliefs: list[Belief], standing: Standing, attacks: list[Attack]) -> None:
        before = fate.finding
        withdrawn = " ".join(
            f"{id} is invalidated: {why}." for id, why in self.invalidated.items() if id in before.probes
        )
        if not beliefs:
            is_excused = any(each.excuse for each in self._behind(fate))
            why = "It is still seen, but the docs may describe it." if is_excused else "It is no longer seen."
            fate.outcome, fate.why = "falls", withdrawn or why
            return
        belief, check = beliefs[0], self._check(beliefs[0])
        if not self._counted(check):
            fate.why = next((each.judgement.summary for p in self._probes(check)[-1:] for each in p.readings), fate.why)
        elif belief.in_doubt:
            fate.why = "it did not show in the latest reading, and too few readings counted to retire it"
        elif belief.confirmed_seq > self._journal.sittings[-1].seq and belief.fault.observed not in before.observed:
            fate.outcome, fate.why = "falls", f"{withdrawn} In its place: {belief.fault.observed}".strip()
        else:
            narrowings = standing.narrowings(belief)
            fate.outcome, fate.why = "narrows" if narrowings else "survives", " ".join(narrowings)
            made = [each.check.setup["varied"]["dimension"] for each in attacks if self._counted(each.check)]
            fate.varied = list(dict.fromkeys(["time", *made]))
            fate.unvaried = list(filter(None, {variations.obstacle(self._sitting, each) for each in attacks}))
