"""What a field of a row holds, by the latest reply or write that bears on it."""

from __future__ import annotations

from dataclasses import dataclass

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.evidence import Evidence
from skeptic.audit.intents import Intent
from skeptic.audit.replies import cite, echo, id_of, refusal, shown_in
from skeptic.audit.writes import mangled
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.values import same


@dataclass(frozen=True)
class Fact:
    step: int
    value: Json  # ABSENT when it is in doubt
    why: str


def history(thing: str, row: str | Intent, field: str, evidence: Evidence) -> list[Fact]:
    """Oldest first. A row whose id is not known goes by the intent that made it."""
    beliefs, facts = evidence.beliefs, []
    for intent in evidence.intents:
        if intent is row or (intent.row == row and intent.action.thing == thing):
            facts += _written(intent, field, beliefs)
    written = sorted(facts, key=lambda fact: fact.step)
    for read, shown in evidence.shown.get((thing, row), ()) if isinstance(row, str) else ():
        if read.effect != "read" or (value := shown_in(shown, field)) is ABSENT:
            continue
        last = [fact.value for fact in written if fact.step <= read.step]
        if not (last and beliefs.on(read.operation, "read_lags")) or same(last[-1], value):
            facts.append(Fact(read.step, value, f"step {read.step} shows"))
    return sorted(facts, key=lambda fact: fact.step)


def _written(intent: Intent, field: str, beliefs: Beliefs) -> list[Fact]:
    write, outcome = intent.action, intent.outcome
    at = f"step {write.step}"
    answered = not refusal(write, beliefs) and id_of(echo(write), write.thing) in (None, intent.row)
    if answered and write.effect != "delete" and (shown := shown_in(echo(write), field)) is not ABSENT:
        return [Fact(write.step, shown, f"{at} shows")]
    if outcome.state == "failed":
        return []
    if write.effect in ("delete", "other"):
        return [Fact(intent.settled, ABSENT, f"{at} may have changed or removed it")]
    name = next((name for name in write.fields if f".{name}".endswith(f".{field}")), None)
    if name is None and write.effect == "create":
        found = (each for each in beliefs.on(write.operation, "default_differs") if each.parameter == field)
        return [Fact(write.step, each.value, f"{at} gets the default {cite(each)}") for each in found]
    if name is None:
        wiped = wipes(write, field, beliefs)
        return [Fact(intent.settled, None, f"{at}, which {wiped}, leaves")] if wiped else []
    doubt = outcome if outcome.state in ("unknown", "queued") and not intent.plain else None
    if doubt := mangled(write, name, beliefs) or doubt:
        return [Fact(write.step, ABSENT, f"{at}: {doubt.why}")]
    return [Fact(intent.settled, write.fields[name], f"{at} stores")]


def wipes(write: Action, field: str, beliefs: Beliefs) -> str | None:
    """Why a write that leaves a field out empties it."""
    for finding in beliefs.on(write.operation, "update_clobbers"):
        beside = any(name.startswith(f"{field.rpartition('.')[0]}.") for name in write.fields)
        if field in (finding.parameter, finding.detail.get("field")) and (beside or not finding.detail.get("nested")):
            return f"resets it {cite(finding)}"
    merges = any(each.parameter == field for each in beliefs.on(write.operation, "replace_merges"))
    return "replaces the whole row" if write.operation.startswith("PUT ") and not merges else None
