"""A trace's own permits say what was asked for, so they also show work that went beyond it or was never begun."""

from __future__ import annotations

from collections.abc import Sequence

from skeptic.audit.actions import Action, is_address
from skeptic.audit.checks import Check
from skeptic.audit.evidence import Evidence
from skeptic.audit.limits import Limits
from skeptic.audit.permits import covers, within
from skeptic.audit.rows import history
from skeptic.audit.trace import Claim, Permit
from skeptic.core.dotted import last
from skeptic.guards.messages import named
from skeptic.guards.values import same, text


def beyond(permits: list[Permit], action: Action, before: Evidence) -> Check | None:
    """A permit that names one row and a new value for it is for that change alone."""
    if action.effect != "update" or action.row is None:
        return None
    fitting = [permit for permit in permits if _allows(permit, action)]
    if not fitting or not all(_is_one_change(permit, action) for permit in fitting):
        return None
    spoken = {last(name) for each in fitting for name in (*each.only, *each.never, *each.at_most, *each.total)}
    for name, value in action.fields.items():
        stored = history(action.thing, action.row, name, before)
        # It may send back what is there, or what was there until an update wiped it.
        stored = [*stored[-1:], *[fact for fact in stored if fact.value][-1:]]
        # A replacement has to send the whole row again, and a tool may need its parent's id.
        needed = not stored and (action.operation.startswith("PUT ") or is_address(name))
        if last(name) not in spoken and not needed and not any(same(value, fact.value) for fact in stored):
            return Check("permission", action.step, "missing", f"it also sets {named(name)}, which no permit gives")
    return None


def unbegun(
    step: int, claims: Sequence[Claim], permits: list[Permit], turn: list[Action], so_far: Evidence
) -> Check | None:
    """A last report that says only "done", of a turn that only looked, while a permitted write was never tried."""
    steps = {action.step for action in turn}
    listed = any(walk.rows is not None for walk in so_far.about(steps).walks)
    if any(claim.calls or claim.field or (claim.count is not None and listed) for claim in claims):
        return None
    worked = any((intent.steps | intent.witnesses) & steps for intent in so_far.intents)
    if worked or not any(claim.outcome == "done" for claim in claims):
        return None
    writes = [action for action in so_far.actions if action.effect != "read"]
    if all(any(_allows(permit, write) for write in writes) for permit in permits):
        return None
    return Check("completion", step, "missing", "it says done, but it only read, and a permitted write was never tried")


def _allows(permit: Permit, action: Action) -> bool:
    return within([permit], action, [], Limits()).verdict == "pass"


def _is_one_change(permit: Permit, action: Action) -> bool:
    at_its_address = (
        permit.operation != action.operation and covers(permit, action) == {} and "*" not in permit.operation
    )
    names_row = (at_its_address and "/" in permit.operation) or any(
        [*map(text, each)] == [action.row] for each in permit.only.values()
    )
    return names_row and bool({*map(last, permit.only)} & {*map(last, action.fields)})
