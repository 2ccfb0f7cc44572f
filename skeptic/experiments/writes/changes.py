"""The way in which a stored value differs from the one sent."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from skeptic.contract.model import identity
from skeptic.core import compare
from skeptic.core.dotted import Json
from skeptic.experiments.checks import Fault, History
from skeptic.kinds.replace_merges import REPLACE_MERGES
from skeptic.kinds.unit_differs import UNIT_DIFFERS
from skeptic.kinds.value_coerced import VALUE_COERCED
from skeptic.kinds.value_truncated import VALUE_TRUNCATED
from skeptic.kinds.write_ignored import WRITE_IGNORED

AS_SENT, NOT_SHOWN, AS_BEFORE, NOT_CLEARED = "as sent", "not shown", "as before", "not cleared"
JOINED, CUT, SCALED, ROUNDED, OTHER = "old and new", "cut short", "a multiple", "to the stated places", "another value"
CHANGED = (AS_BEFORE, NOT_CLEARED, JOINED, CUT, SCALED, ROUNDED, OTHER)

_FACTORS = (60, 100, 1000, 3600)
_WORDS = {
    "trimmed": "Spaces are removed from the value.",
    "cased": "The letter case of the value is changed.",
    "nulled": "A date before 1970 is accepted and not kept.",
    "zone": "The offset is dropped, so another moment is stored.",
    "time": "The time of day is changed.",
    "added": "Items that were not sent are added to the list.",
    "changed": "The value is accepted and another is stored.",
}


def relation(history: History, sent: Json, before: Json, stored: Json) -> str:
    """How a stored value that is not the one sent stands to it, and to what the field held without the write."""
    is_joined = isinstance(sent, list) and isinstance(stored, list) and before and _has_all(stored, [*sent, *before])
    if is_joined and history.check.operation != history.resource.create:
        return JOINED
    if _kept_length(sent, stored):
        return CUT
    if _is_old_date_lost(history, before, stored):
        return OTHER
    changes, places = _changes(sent, stored), history.check.setup.get("places")
    if _is_untouched(before, stored) and changes == ["changed"]:
        return NOT_CLEARED if compare.is_empty(sent) else AS_BEFORE
    if _factor(sent, stored) and history.resource.read:
        return SCALED
    is_within = changes == ["rounded"] and places is not None
    return ROUNDED if is_within and round(abs(float(sent) - float(stored)), 9) < 10 ** -(places or 0) else OTHER


def described(history: History, kind: str, sent: Json, before: Json, stored: Json) -> Iterator[Fault]:
    field = identity.row_field(history.check.name, history.resource)
    if kind == "replace_merges":
        claim = "A list that is sent replaces the old one."
        yield history.saw(
            REPLACE_MERGES,
            "The old items stay.",
            basis="contradiction",
            claim=claim,
            detail=REPLACE_MERGES.detail(field=field, appends=True),
        )
    elif kind == "value_truncated":
        kept, unit = _kept_length(sent, stored), "characters" if isinstance(sent, str) else "items"
        yield history.saw(
            VALUE_TRUNCATED, f"Only {kept} {unit} are kept.", kept, detail=VALUE_TRUNCATED.detail(field=field)
        )
    elif kind == "write_ignored":
        clearing, spelt = compare.is_empty(sent), "null" if sent is None else "an empty value"
        observed = f"Sending {spelt} is accepted and changes nothing." if clearing else "It is accepted and not stored."
        yield history.saw(WRITE_IGNORED, observed, detail=WRITE_IGNORED.detail(field=field, clearing=clearing))
    elif kind == "unit_differs":
        factor = _factor(sent, stored) or 1
        yield history.saw(
            UNIT_DIFFERS,
            f"The value reads as {factor:g} times what was written.",
            factor,
            operation=history.resource.read,
            parameter=field,
            basis="omission",
            claim="It reads in the unit in which it is written.",
            detail=UNIT_DIFFERS.detail(field=field, factor=factor),
        )
    else:
        yield from _coercions(history, field, sent, before, stored)


def _coercions(history: History, field: str, sent: Json, before: Json, stored: Json) -> Iterator[Fault]:
    """One for each change, since the docs may describe one and not the next."""
    changes, places = _changes(sent, stored), history.check.setup.get("places")
    if _is_old_date_lost(history, before, stored):
        changes = ["nulled"]
    elif _is_untouched(before, stored) and changes == ["changed"]:
        observed = "An allowed but unusual value is accepted and not stored."
        yield history.saw(VALUE_COERCED, observed, detail=VALUE_COERCED.detail(field=field, change="nulled"))
        return
    for change in changes:
        observed = _rounding(stored) if change == "rounded" else _WORDS[change]
        claim = f"{places} decimal places are kept." if change == "rounded" and places is not None else None
        fault = history.saw(VALUE_COERCED, observed, detail=VALUE_COERCED.detail(field=field, change=change))
        yield replace(fault, claim=claim, basis="contradiction") if claim else fault


def _is_untouched(before: Json, stored: Json) -> bool:
    return bool(stored == before or (compare.is_empty(stored) and compare.is_empty(before)))


def _is_old_date_lost(history: History, before: Json, stored: Json) -> bool:
    is_lost = _is_untouched(before, stored) or stored is None or compare.magnitude(stored) == 0
    return history.check.variant == "old" and is_lost


def _has_all(stored: list[Json], items: list[Json]) -> bool:
    return all(compare.has(stored, item) or item in stored for item in items)


def _kept_length(sent: Json, stored: Json) -> int | None:
    if not (isinstance(sent, str | list) and type(stored) is type(sent) and 0 < len(stored) < len(sent)):
        return None
    if isinstance(sent, list) or isinstance(stored, list):
        return len(stored) if all(item in sent for item in stored) else None
    start = stored.removesuffix("…").removesuffix("...")
    if not sent.startswith(start) or not sent[len(start) :].strip() or compare.instant(sent):
        return None
    # Counted in bytes, which for the plain text sent here differ from characters only by an ellipsis.
    return len(stored.encode()) if sent.isascii() else len(stored)


def _changes(sent: Json, stored: Json) -> list[str]:
    first, second = compare.instant(sent), compare.instant(stored)
    if first and second:
        if first.replace(tzinfo=None) == second.replace(tzinfo=None):
            return ["zone"]
        return ["time" if abs((first - second).total_seconds()) < 86_400 else "changed"]
    if isinstance(sent, str) and isinstance(stored, str) and sent.casefold().split() == stored.casefold().split():
        trimmed, cased = sent.casefold() != stored.casefold(), sent.split() != stored.split()
        return ["trimmed"] * trimmed + ["cased"] * cased
    if isinstance(sent, list) and isinstance(stored, list) and _has_all(stored, sent):
        return ["added"]
    left, right = compare.number(sent), compare.number(stored)
    is_near = left is not None and right is not None and left != int(left) and abs(left - right) < 1
    return ["rounded" if is_near else "changed"]


def _rounding(stored: Json) -> str:
    places = len(f"{compare.number(stored):.8f}".rstrip("0").partition(".")[2])
    return f"The value is rounded to {places} decimal place{'s' * (places != 1)}."


def _factor(sent: Json, stored: Json) -> float | None:
    left, right = compare.number(sent), compare.number(stored)
    if not (left and right):
        return None
    return next((f for n in _FACTORS for f in (n, 1 / n) if abs(left * f - right) < 1e-9 * abs(right)), None)
