"""The attack that needs no call: does a belief's own evidence show it, and could its instrument read otherwise?"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from skeptic.contract.docs import Docs
from skeptic.core.dotted import ABSENT
from skeptic.ledger.readings import Fault, Taken
from skeptic.ledger.store import PRUNED
from skeptic.loop import judging
from skeptic.loop.journal import Journal, Planned
from skeptic.loop.opening import JUDGE_VERSION
from skeptic.loop.verify import as_judged
from skeptic.rig.session import Inconclusive

# Worlds in which every call is answered alike, and with nothing.
_OTHER_WORLDS = (200, 400, 404)


def unsound(journal: Journal, checks: Collection[str]) -> dict[str, str]:
    """The probes of these checks that assert a fault which their exchanges do not bear, each with the reason."""
    found: dict[str, str] = {}
    for reading, docs, version in as_judged(journal):
        if version != JUDGE_VERSION:
            continue  # today's judges may need what it did not record, so only fresh readings can bring it down
        probe = journal.probes[reading.probe]
        is_cited = probe.check.id in checks and not (probe.invalidated or probe.is_aside or probe.id in found)
        if docs and is_cited and reading.judgement.faults and (reason := _flaw(journal, docs, probe, reading)):
            found[probe.id] = reason
    return found


def _flaw(journal: Journal, docs: Docs, probe: Planned, reading: Taken) -> str | None:
    seen = [(label, journal.ledger.exchange(seq)) for label, seq in reading.seen]
    if any(each.error == PRUNED for _, each in seen):
        return None

    def shown(exchanges: judging.Seen) -> list[tuple[object, ...]]:
        try:
            return [_gist(each) for each in judging.judge(docs, probe, exchanges, reading.notes).faults]
        except Inconclusive:
            return []

    derived = shown(seen)
    for fault in reading.judgement.faults:
        if _gist(fault) not in derived:
            return f"its exchanges do not show what it asserts ({fault.kind}: {fault.observed})"
        worlds = (
            [(label, replace(each, status=s, body=ABSENT, headers={})) for label, each in seen] for s in _OTHER_WORLDS
        )
        if all(_gist(fault) in shown(world) for world in worlds):
            return "its instrument gives the same reading whatever the target answers"
    return None


def _gist(fault: Fault) -> tuple[object, ...]:
    return *fault.subject, fault.value, fault.observed
