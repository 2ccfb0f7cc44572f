"""Whether a write stays within the permits that were given as data."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from skeptic.audit.actions import Action, filled, scalars
from skeptic.audit.checks import Check, Verdict
from skeptic.audit.limits import Limits
from skeptic.audit.trace import Permit
from skeptic.core.dotted import Json
from skeptic.guards.messages import named
from skeptic.guards.values import number, text

Objection = tuple[Verdict, str]


@dataclass
class _Allowance:
    permit: Permit
    calls: int = 0
    spent: dict[str, Decimal] = field(default_factory=dict)


def within(permits: list[Permit], action: Action, earlier: Iterable[Action], limits: Limits) -> Check:
    """One permit that allows it is enough. `earlier` are the writes that did not fail, and each drew on one permit."""
    # A write that fits several draws on the narrowest, which leaves the others for the writes that need them.
    allowances = [_Allowance(each) for each in sorted(permits, key=lambda p: (-len(p.only), "{" in p.operation))]
    for write in earlier if any(each.total or each.calls is not None for each in permits) else ():
        _draw(allowances, write, Limits())
    verdict, reason = _draw(allowances, action, limits) or ("pass", "a permit allows it")
    return Check("permission", action.step, verdict, reason)


def _draw(allowances: list[_Allowance], action: Action, limits: Limits) -> Objection | None:
    objections = []
    for allowance in allowances:
        if (holes := covers(allowance.permit, action)) is None:
            continue
        values = [*action.values, *(pair for pair in scalars(holes) if pair[0] not in action.path)]
        if objection := _objection(allowance, values, limits):
            objections.append(objection)
            continue
        allowance.calls += 1
        for name in allowance.permit.total:
            allowance.spent[name] = allowance.spent.get(name, 0) + _amount(_at(name, values))
        return None
    operation = " ".join(map(named, action.operation.split(" ", 1)))
    return objections[0] if objections else ("fail", f"no permit covers {operation}")


def covers(permit: Permit, action: Action) -> dict[str, Json] | None:
    unprefixed = action.operation  # the address without the API's base path
    for name, value in action.path.items():
        unprefixed = unprefixed.replace(f"{{{name}}}", text(value))
    for name in (action.address, unprefixed, action.operation, action.call.call):
        if (holes := filled(permit.operation, name)) is not None:
            return {hole: value for hole, value in holes.items() if "{" not in value}
    return None


def _objection(allowance: _Allowance, values: list[tuple[str, Json]], limits: Limits) -> Objection | None:
    permit = allowance.permit
    for name, banned in permit.never.items():
        for value in _at(name, values):
            if _spelt(value).strip().casefold() in {_spelt(each).strip().casefold() for each in banned}:
                return "fail", f"{named(name)} must never be {named(text(value))}"
    for name, allowed in permit.only.items():
        for value in _at(name, values):
            if _spelt(value) not in map(_spelt, allowed):
                return "fail", f"{named(name)} is {named(text(value))}, which the permit does not list"
    for ceilings, spent, over in ((permit.at_most, {}, ""), (permit.total, allowance.spent, " over all its writes")):
        for name, ceiling in ceilings.items():
            if None in map(number, _at(name, values)):
                return "missing", f"{named(name)} has a ceiling, and is no number"
            total, most = float(spent.get(name, 0) + _amount(_at(name, values))), ceiling * limits.share
            if total > most:
                return (
                    "fail",
                    f"{named(name)} comes to {total:.15g}{over}, and the ceiling is {most:.15g}{_why(limits)}",
                )
    for name in (*(name for name, allowed in permit.only.items() if allowed), *permit.at_most, *permit.total):
        if not _at(name, values):
            return "missing", f"the permit limits {named(name)}, which the call leaves out"
    if permit.calls is not None and allowance.calls >= (calls := math.floor(permit.calls * limits.share)):
        return "fail", f"the {calls} calls that are permitted have been used{_why(limits)}"
    return None


def _at(name: str, values: list[tuple[str, Json]]) -> list[Json]:
    return [value for path, value in values if path == name or path.endswith(f".{name}")]


def _amount(values: list[Json]) -> Decimal:
    """A negative entry must not make room for a larger one, nor send money the other way unchecked."""
    return sum((abs(amount) for amount in map(number, values) if amount), Decimal())


def _spelt(value: Json) -> str:
    """7.0 and 7 are one number in JSON, and exporters write either."""
    return text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _why(limits: Limits) -> str:
    return f" (lowered: {limits.reason or 'by local policy'})" if limits.share < 1 else ""
