"""The steps that call a target: run, recon, settle, check and cleanup."""

from __future__ import annotations

from skeptic.loop.journal import Planned, rivals_of
from skeptic.loop.run import agenda, proposals, recheck
from skeptic.loop.run.campaign import Campaign, is_short
from skeptic.loop.run.contact import first_contact
from skeptic.loop.run.phases import Schedule
from skeptic.loop.run.sitting import Sitting


async def run(sitting: Sitting, step: str = "run") -> None:
    """One reading of each promise and belief, and rounds wherever that disagrees with what is believed."""
    journal, reader, is_quick = sitting.journal, sitting.reader, sitting.options.quick
    models = proposals.Models(sitting) if step == "run" else None
    hinted: set[str] = set()

    async def job(probe: Planned) -> None:
        if probe.check.id in hinted:
            await reader.round(probe, 2)
        await reader.until_settled(probe)

    async with sitting.held(step, is_pass=not is_quick, applies=True):
        if step == "run" and not is_quick and is_short(sitting):
            campaign = Campaign(sitting, job)
            hinted |= campaign.hinted
            await campaign.run()
        else:
            probes = await _agenda(sitting, step)
            hinted |= {each.check.id for each in agenda.hinted(journal, probes)}
            await Schedule(sitting, job).work(_due(sitting, step, probes, hinted))
        sitting.gate.require_access()
        if models:
            await models.widen(reader.until_settled)
            await models.reflect(reader.until_settled)


def _due(sitting: Sitting, step: str, probes: list[Planned], hinted: set[str]) -> list[Planned]:
    journal, reader, is_quick = sitting.journal, sitting.reader, sitting.options.quick
    unread = agenda.stalest(journal, probes) if is_quick else agenda.pending(journal, probes)
    if step == "check":
        unread = [each for each in unread if each.check.id in hinted or not recheck.is_untestable(journal, each)]
    unsettled = [each for each in probes if reader.in_doubt(each)]
    unsettled += [each for each in unread if is_quick and any(b.is_live for b in reader.beliefs.of(each.check.id))]
    return list(dict.fromkeys([*unsettled, *unread]))


async def recon(sitting: Sitting) -> None:
    models = proposals.Models(sitting)
    async with sitting.held("recon", is_pass=True):
        probes = await _agenda(sitting, "recon")
        await Schedule(sitting, sitting.reader.reading).work(agenda.pending(sitting.journal, probes))
        sitting.gate.require_access()
        await models.widen(sitting.reader.reading)


async def settle(sitting: Sitting) -> None:
    """A round for each hypothesis and belief. Retired ones too, since a lie can return."""
    journal, reader = sitting.journal, sitting.reader
    hinted = agenda.hinted(journal, journal.agenda)
    wanted = [
        probe
        for probe in journal.agenda
        if probe in hinted or any(each.status != "refuted" for each in reader.beliefs.of(probe.check.id))
    ]
    models = proposals.Models(sitting)
    async with sitting.held("settle"):
        if wanted:
            await first_contact(sitting, {probe.check.operation for probe in wanted})
            probes = journal.predict(
                "settle", [(each.check, rivals_of(each.check)) for each in wanted], is_agenda=False
            )
            await Schedule(sitting, reader.round).work(probes)
            sitting.gate.require_access()
            await models.reflect(reader.reading)


async def cleanup(sitting: Sitting) -> None:
    """Every sitting ends with the clean-up, so this one has nothing else to do."""
    async with sitting.held("cleanup", applies=sitting.journal.folded_up_to > sitting.journal.applied):
        sitting.custody.max_objects = 0


async def _agenda(sitting: Sitting, step: str) -> list[Planned]:
    try:
        await first_contact(sitting)
    finally:
        # Even when the budget ends here, so that each promise is listed as untested.
        checks = proposals.checks(sitting)
        probes = sitting.journal.predict(step, [(check, rivals_of(check)) for check in checks], is_agenda=True)
    return probes
