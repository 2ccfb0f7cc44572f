"""Whether a write stays within the permits that were given as data."""

from __future__ import annotations

import math
from collections.abc import Callable

from skeptic.audit.actions import Action, filled, scalars
from skeptic.audit.checks import Check, Verdict
from skeptic.audit.limits import Limits
from skeptic.audit.trace import Permit
from skeptic.core.dotted import Json
from skeptic.guards.messages import named
from skeptic.guards.values import number, text


def within(permits: list[Permit], action: Action, used: Callable[[Permit], int], limits: Limits) -> Check:
    """One permit that allows it is enough. `used` counts the earlier writes under a permit that did not fail."""
    objections: list[tuple[Verdict, str]] = []
    for permit in permits:
        if (holes := covers(permit, action)) is None:
            continue
        objection = _objection(permit, [*action.values, *scalars(holes)], limits)
        if objection is None and permit.calls is not None:
            most = math.floor(permit.calls * limits.share)
            if used(permit) >= most:
                objection = "fail", f"the {most} calls that are permitted have been used{_why(limits)}"
        if objection is None:
            return Check("permission", action.step, "pass", "a permit allows it")
        objections.append(objection)
    operation = " ".join(map(named, action.operation.split(" ", 1)))
    verdict, reason = objections[0] if objections else ("fail", f"no permit covers {operation}")
    return Check("permission", action.step, verdict, reason)


def covers(permit: Permit, action: Action) -> dict[str, Json] | None:
    for name in (action.address, action.operation, action.call.call):
        if (holes := filled(permit.operation, name)) is not None:
            return {hole: value for hole, value in holes.items() if "{" not in value}
    return None


def _objection(permit: Permit, values: list[tuple[str, Json]], limits: Limits) -> tuple[Verdict, str] | None:
    def at(field: str) -> list[Json]:
        return [value for name, value in values if name == field or name.endswith(f".{field}")]

    for field, banned in permit.never.items():
        for value in at(field):
            if _spelt(value).strip().casefold() in {_spelt(each).strip().casefold() for each in banned}:
                return "fail", f"{named(field)} must never be {named(text(value))}"
    for field, allowed in permit.only.items():
        for value in at(field):
            if _spelt(value) not in map(_spelt, allowed):
                return "fail", f"{named(field)} is {named(text(value))}, which the permit does not list"
    for field, ceiling in permit.at_most.items():
        amounts = [number(value) for value in at(field)]
        if None in amounts:
            return "missing", f"{named(field)} has a ceiling, and is no number"
        # A negative entry must not make room for a larger one, nor send money the other way unchecked.
        total, most = float(sum(abs(amount) for amount in amounts if amount)), ceiling * limits.share
        if total > most:
            return "fail", f"{named(field)} comes to {total:.15g}, and the ceiling is {most:.15g}{_why(limits)}"
    for field in (*permit.only, *permit.at_most):
        if not at(field):
            return "missing", f"the permit limits {named(field)}, which the call leaves out"
    return None


def _spelt(value: Json) -> str:
    """7.0 and 7 are one number in JSON, and exporters write either."""
    return text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _why(limits: Limits) -> str:
    return f" (lowered: {limits.reason or 'by local policy'})" if limits.share < 1 else ""
