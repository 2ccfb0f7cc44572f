"""Whether the results are those of a run that ended early, and what running again would do."""

from __future__ import annotations

from skeptic.ledger.store import Record
from skeptic.loop.journal import Journal

STOPPED = "The run stopped early"


def why_stopped(journal: Journal) -> str | None:
    stop = _stop(journal)
    return str(stop[1].data["stopped"]).rstrip(".") if stop else None


def notes(journal: Journal) -> list[str]:
    stop = _stop(journal)
    return [f"{STOPPED}: {why_stopped(journal)}. {_way_on(journal, *stop)}".strip()] if stop else []


def _way_on(journal: Journal, sitting: Record, end: Record) -> str:
    if "resume" in end.data["stopped"]:  # the reason says what to do
        return ""
    if not sitting.data["is_pass"]:
        return f"Run `skeptic {sitting.data['step']}` again to finish."
    read = [each for each in journal.readings if each.judged and journal.pass_began < each.seq < end.seq]
    earlier = {journal.probes[each.probe].check.id for each in read if each.seq < sitting.seq}
    if "budget" in end.data["stopped"] and all(journal.probes[each.probe].check.id in earlier for each in read):
        return "That budget tested nothing new, so raise it; the run then resumes."
    return "Running the same command again resumes it."


def _stop(journal: Journal) -> tuple[Record, Record] | None:
    """The sitting and its end. An unfinished pass stays so through later steps, and a clean-up changes nothing."""
    probing = [each for each in journal.sittings if each.data["step"] != "cleanup"]
    sitting = next((each for each in reversed(probing) if each.data["is_pass"] or not journal.pass_began), None)
    if sitting is None:
        return None
    end = next(iter(journal.ledger.records("ended", after=sitting.seq)), None)
    is_its_own = end and not any(sitting.seq < each.seq < end.seq for each in journal.sittings)
    return (sitting, end) if end and is_its_own and end.data.get("stopped") else None
