"""Derive every verdict again from the ledger alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from skeptic.contract.docs import Docs, model_from_json
from skeptic.core.errors import SkepticError
from skeptic.ledger.readings import Taken
from skeptic.ledger.store import PRUNED, Ledger
from skeptic.loop import judging
from skeptic.loop.journal import Journal, Planned, rivals_of
from skeptic.loop.opening import JUDGE_VERSION, recall
from skeptic.rig.session import Inconclusive


@dataclass
class Verification:
    verdicts: int = 0
    pruned: int = 0  # readings whose replies were dropped; no belief rests on them
    older: int = 0  # readings by another version of the judges, which this one would not give
    problems: list[str] = field(default_factory=list)


def verify(ledger: Ledger) -> Verification:
    result = Verification(problems=ledger.damage())
    if result.problems:
        return result
    try:
        _rejudge(ledger, result)
    except (SkepticError, KeyError, TypeError) as error:
        result.problems.append(f"a record cannot be read, or names one that does not precede it ({error})")
    return result


def as_judged(journal: Journal) -> Iterator[tuple[Taken, Docs | None, int]]:
    """Each reading, with the docs as they then stood and the version of the judges."""
    ledger = journal.ledger
    changes = ledger.records("docs", "model")[::-1]
    docs, version = None, JUDGE_VERSION
    for reading in journal.readings:
        while changes and changes[-1].seq < reading.seq:
            change = changes.pop()
            if change.type == "docs":
                docs, version = recall(ledger, change), change.data["judge"]
            elif docs:
                docs.use(model_from_json(ledger.fetch(change.data["model"])))
        yield reading, docs, version


def _rejudge(ledger: Ledger, result: Verification) -> None:
    journal = Journal(ledger)
    for reading, docs, version in as_judged(journal):
        if docs is None:
            result.problems.append(f"reading {reading.seq} comes before any description")
        elif journal.probes[reading.probe].invalidated:
            continue  # nothing rests on it, and it may have been withdrawn for this very reason
        elif reading.judged or reading.judgement.outcome != "inconclusive":
            _compare(ledger, docs, journal.probes[reading.probe], reading, result, is_older=version != JUDGE_VERSION)


def _compare(
    ledger: Ledger, docs: Docs, probe: Planned, reading: Taken, result: Verification, *, is_older: bool
) -> None:
    seen = [(label, ledger.exchange(seq)) for label, seq in reading.seen]
    stored, name = reading.judgement, f"{probe.id}, reading {reading.seq}"
    if stored.outcome != "inconclusive" and any(each.seq < probe.seq for _, each in seen):
        result.problems.append(f"{name}: its predictions were made after a call that it cites")
        return
    if any(each.error == PRUNED for _, each in seen):
        result.pruned += 1
        return
    try:
        # An older version's rivals may predict nothing, or other observations than today's.
        probe = replace(probe, rivals=rivals_of(probe.check)) if is_older else probe
        derived = judging.judge(docs, probe, seen, reading.notes)
    except Inconclusive as reason:
        derived = judging.inconclusive(reason)
    except Exception:
        # Today's judge may look for a call, a note or an experiment that the older version did not record.
        if not is_older:
            raise
        result.older += 1
        return
    if (derived.outcome, derived.faults) == (stored.outcome, stored.faults):
        result.verdicts += 1
    elif is_older:
        result.older += 1
    else:
        said, shown = (f"{each.outcome} ({each.summary})" for each in (stored, derived))
        result.problems.append(f"{name}: the ledger says {said}, but its exchanges show {shown}")
