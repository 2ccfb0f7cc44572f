"""Attack the published findings: with an outside adversary's experiments first, then with the built-in ones."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from skeptic.beliefs.life import ROUND, Belief
from skeptic.beliefs.report import Finding
from skeptic.contract.docs import Docs
from skeptic.contract.errors import InputError
from skeptic.experiments.checks import Check
from skeptic.experiments.designs import Rejected
from skeptic.loop import results, soundness, variations
from skeptic.loop.journal import Journal, Planned, rivals_of
from skeptic.loop.phases import Schedule, first_contact
from skeptic.loop.sitting import Sitting
from skeptic.loop.standing import Standing, Trial
from skeptic.loop.variations import Attack, Setting

STEP = "falsify"


@dataclass
class Fate:
    finding: Finding  # as it stood before
    outcome: Literal["survives", "narrows", "falls", "untested"] = "untested"
    why: str = "the run ended before its attacks did; running again resumes"
    varied: list[str] = field(default_factory=list)
    unvaried: list[str] = field(default_factory=list)  # what stood in the way of an attack


def published(journal: Journal, docs: Docs, ids: Collection[str] = ()) -> list[Finding]:
    found = {each.id: each for each in results.findings(journal, docs, journal.beliefs()) if each.published}
    if unknown := [each for each in ids if each.upper() not in found]:
        raise InputError(f"No published finding has the id {unknown[0]!r}. `skeptic status` lists them.")
    return [each for id, each in found.items() if not ids or id in map(str.upper, ids)]


def _confirmed(journal: Journal, finding: Finding) -> list[Belief]:
    """Several checks can show one finding. The one that speaks for it comes first."""
    beliefs = (each for each in journal.beliefs() if each.status == "confirmed")
    own = [each for each in beliefs if each.fault.subject == results.subject(finding)]
    return sorted(own, key=lambda each: each.check != finding.check)


def _check(journal: Journal, belief: Belief) -> Check:
    return journal.by_check[belief.check][-1].check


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
            beliefs = {belief: fate for fate in self.fates for belief in _confirmed(self._journal, fate.finding)}
            self._withdraw_unsound({each.check for each in beliefs})
            checks = []
            for belief, fate in beliefs.items():
                if self._lacks_its_rows(belief):
                    fate.why = "it was seen on rows that Skeptic made; --allow-writes would test it"
                elif (check := _check(self._journal, belief)) not in checks:
                    checks.append(check)
            await first_contact(sitting, {each.operation for each in checks})
            await self._again([each for each in checks if not self._counted(each)])
            sitting.gate.require_access()
            if self.invalidated:  # a broken instrument will have shown the same again
                self._withdraw_unsound({each.id for each in checks})
            await self._attack()
            self._conclude()

    def _withdraw_unsound(self, checks: set[str]) -> None:
        self.invalidated |= soundness.unsound(self._journal, checks)
        for probe, reason in self.invalidated.items():
            results.invalidate(self._journal, probe, reason)
        self._sitting.reader.beliefs = self._journal.beliefs()

    def _lacks_its_rows(self, belief: Belief) -> bool:
        """Without the odd rows that showed it, a true belief would seem to have gone."""
        resource = self._sitting.docs.resource_of(_check(self._journal, belief).operation)
        then = [each for each in self._journal.sittings if each.seq < belief.confirmed_seq][-1]
        return bool(
            resource and resource.create and then.data["allow_writes"] and not self._sitting.options.allow_writes
        )

    def _probes(self, check: Check) -> list[Planned]:
        probes = (each for each in self._journal.probes.values() if each.step == STEP and each.seq > self._since)
        varied = check.setup.get("varied", {}).get("condition")
        return [
            each
            for each in probes
            if each.check.id == check.id and each.check.setup.get("varied", {}).get("condition") == varied
        ]

    def _counted(self, check: Check) -> bool:
        return any(each.judgement.outcome != "inconclusive" for probe in self._probes(check) for each in probe.readings)

    async def _again(self, checks: Sequence[Check]) -> None:
        """The experiments unchanged, later and on fresh rows. These readings alone can bring a belief down."""
        if checks:
            probes = self._journal.predict(STEP, [(each, rivals_of(each)) for each in checks], is_agenda=False)
            await Schedule(self._sitting, self._sitting.reader.until_settled).work(probes)

    def _attacks(self, fate: Fate, standing: Standing) -> tuple[dict[int, Attack], list[Attack]]:
        """Those of the objections that stand, by their place in the ledger, and our own."""
        docs, asked = self._sitting.docs, {}
        beliefs = _confirmed(self._journal, fate.finding)
        if not beliefs or not self._counted(check := _check(self._journal, beliefs[0])):
            return {}, []
        for objection in standing.objections[fate.finding.id]:
            if objection.data["attack"]:
                with contextlib.suppress(Rejected):
                    asked[objection.seq] = variations.attack(docs, beliefs[0], check, objection.data["attack"])
        return asked, list(variations.built_in(docs, beliefs[0], check))

    async def _attack(self) -> None:
        sitting, standing = self._sitting, Standing(self._journal)
        planned = [self._attacks(fate, standing) for fate in self.fates]
        for attacks in ([a for asked, _ in planned for a in asked.values()], [a for _, own in planned for a in own]):
            groups: dict[Setting, dict[str, Attack]] = {}
            for each in attacks:
                if not (variations.obstacle(sitting, each) or self._is_done(each)):
                    groups.setdefault(each.setting, {})[repr(each.check.setup["varied"])] = each
            for setting in sorted(groups, key=lambda each: each.dimension == "credential"):
                await self._vary(setting, list(groups[setting].values()))
        doubted = [
            trial.belief
            for fate in self.fates
            for belief in _confirmed(self._journal, fate.finding)[:1]
            for trial in Standing(self._journal).trials(belief)
            if trial.went_otherwise and not trial.is_bracketed(self._journal)
        ]
        await self._again(list({each.check: _check(self._journal, each) for each in doubted}.values()))

    def _is_done(self, attack: Attack) -> bool:
        trials = (Trial(probe, attack.belief) for probe in self._probes(attack.check))
        return any(each.counted and (not each.went_otherwise or len(each.counted) >= ROUND) for each in trials)

    async def _vary(self, setting: Setting, attacks: list[Attack]) -> None:
        sitting, usual = self._sitting, self._sitting.rows

        def is_fair(attack: Attack) -> bool:
            """A credential that may not write would miss a fault for want of rows, and not because it is spared."""
            resource = sitting.docs.resource_of(attack.check.operation)
            return not resource or bool(usual.cannot_make(resource)) or not sitting.rows.cannot_make(resource)

        async with variations.surrounded(sitting, setting, {each.check.operation for each in attacks}):
            attacks = list(filter(is_fair, attacks))
            probes = self._journal.predict(STEP, [(each.check, each.rivals) for each in attacks], is_agenda=False)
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
        now = {each.id: each for each in results.findings(journal, self._sitting.docs, journal.beliefs())}
        for fate in self.fates:
            id = fate.finding.id
            asked, own = self._attacks(fate, standing)
            self._judge(fate, now.get(id), standing, [*asked.values(), *own])
            # An objection whose attack the user could still make possible is not answered by ours.
            blocked = {seq for seq, each in asked.items() if variations.obstacle(self._sitting, each)}
            answers = [
                each.seq for each in standing.objections[id] if each.seq not in blocked or fate.outcome == "falls"
            ]
            if fate.outcome != "untested":
                verdict = {"outcome": fate.outcome, "why": fate.why, "varied": fate.varied, "answers": answers}
                journal.ledger.append("attacked", {"finding": id, **verdict})

    def _judge(self, fate: Fate, now: Finding | None, standing: Standing, attacks: list[Attack]) -> None:
        before, journal = fate.finding, self._journal
        beliefs = _confirmed(journal, before)
        withdrawn = next(
            (f"{id} is invalidated: {why}." for id, why in self.invalidated.items() if id in before.probes), ""
        )
        if now is None or not now.published or not beliefs:
            fate.outcome, fate.why = "falls", withdrawn or "It is no longer seen."
        elif not self._counted(check := _check(journal, beliefs[0])):
            fate.why = next((each.judgement.summary for p in self._probes(check)[-1:] for each in p.readings), fate.why)
        elif (withdrawn and not now.observed.startswith(before.observed)) or _is_replaced(journal, before):
            fate.outcome, fate.why = "falls", f"{withdrawn} In its place: {now.observed}".strip()
        else:
            narrowings = standing.narrowings(beliefs[0])
            fate.outcome, fate.why = ("narrows", " ".join(narrowings)) if narrowings else ("survives", "")
            made = [each.check.setup["varied"]["dimension"] for each in attacks if self._counted(each.check)]
            fate.varied = list(dict.fromkeys(["time", *made]))
            fate.unvaried = list(filter(None, {variations.obstacle(self._sitting, each) for each in attacks}))


def _is_replaced(journal: Journal, before: Finding) -> bool:
    """Whether the belief that spoke for a finding is retired, though another with a new value carries it on."""
    old = [each for each in journal.beliefs().of(before.check) if each.fault.subject == results.subject(before)]
    standing = [each for each in old if each.status == "confirmed"]
    return (
        bool(standing)
        and any(each.status == "retired" and each.fault.value == before.value for each in old)
        and (standing[0].fault.value != before.value)
    )
