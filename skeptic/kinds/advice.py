"""What a caller should do about a fault: as exactly as its detail allows, or else in its kind's general words."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from skeptic.core.ticks import ticked
from skeptic.kinds import kinds
from skeptic.ledger.readings import Fault


def advice(fault: Fault) -> str:
    kind = kinds()[fault.kind]
    return ("advice" not in fault.detail and kind.exact_advice(kind.case(fault))) or general_advice(fault)


def general_advice(fault: Fault) -> str:
    """The judge's own words, or else its kind's."""
    value = f"{fault.value:g}" if isinstance(fault.value, float) else fault.value
    words = defaultdict(str, fault.detail, parameter=ticked(fault.parameter or "it")[1:-1], value=value)
    return str(fault.detail.get("advice", kinds()[fault.kind].advice)).format_map(words)


def widened(fault: Fault, others: list[Fault]) -> Fault:
    """One finding can rest on several checks, such as a minimum and a maximum. Its guard needs what each one saw."""
    detail = dict(fault.detail)
    for other in others:
        if "rules" in detail:
            detail["rules"] = dict(sorted((other.detail.get("rules", {}) | detail["rules"]).items()))
        if "when" in detail and detail["when"] != other.detail.get("when"):
            detail["when"] = None
        if "writes" in detail:
            detail["writes"] = sorted({*detail["writes"], *other.detail.get("writes", ())})
            detail["search"] = detail.get("search") if detail.get("search") == other.detail.get("search") else None
    return replace(fault, detail=detail)
