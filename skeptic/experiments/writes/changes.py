"""The way in which a stored value differs from the one sent."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from skeptic.contract.model import identity
from skeptic.core import compare, dotted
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
# The same, where the value that was sent tells when it happens.
_WHEN = {
    ("lines", "trimmed"): "A line break is stored as other white space.",
    ("lines", "changed"): "Text with a line break is stored changed.",
    ("symbols", "changed"): "Text with characters outside ASCII, `&` and `'` is stored changed.",
    ("punctuation", "changed"): "Text with punctuation and a space is stored changed.",
    ("json", "changed"): "Text that looks like JSON is stored in another spelling.",
    ("digits", "changed"): "Text that looks like a number is stored in another spelling.",
    ("subsecond", "time"): "The fraction of a second is not kept.",
    ("past 2^53", "rounded"): "A whole number past 2^53 is rounded.",
    ("past 2^53", "changed"): "A whole number past 2^53 is stored as another.",
    ("past 2^63", "rounded"): "A whole number past 2^63 is rounded.",
    ("past 2^63", "changed"): "A whole number past 2^63 is stored as another.",
}
_WHERE_CUT = {
    "lines": "All after the first line break is lost.",
    "symbols": "The text is cut at a character outside ASCII.",
    "punctuation": "The text is cut at punctuation or a space.",
    "wide": "Text of the greatest length is cut when it is not ASCII.",
}


def is_kept(sent: Json, stored: Json) -> bool:
    """As `compare.same`, but a value that is sent for its digits must keep every one."""
    if isinstance(sent, dict) and isinstance(stored, dict):
        return all(is_kept(item, stored.get(name, item)) for name, item in sent.items())
    is_huge = type(sent) is int and sent > 2**53
    if (is_huge or (type(sent) is float and sent != round(sent, 9))) and compare.number(stored) is not None:
        return Fraction(str(sent)) == Fraction(str(stored))
    if isinstance(sent, str) and sent.startswith("0") and sent.find(".") > 1 and compare.number(sent) is not None:
        return sent == stored or (isinstance(stored, dict) and sent in dict(dotted.leaves(stored)).values())
    return compare.same(sent, stored)


def relation(history: History, sent: Json, before: Json, stored: Json, *, is_inside: bool) -> str:
    """How a stored value that is not the one sent stands to it, and to what the field held without the write."""
    is_joined = isinstance(sent, list) and isinstance(stored, list) and before and _has_all(stored, [*sent, *before])
    if is_joined and history.check.operation != history.resource.create:
        return JOINED
    if _kept_length(sent, stored):
        # Neither is a limit on the length of the field.
        return OTHER if is_inside or _is_cut_at_oddity(history, sent, stored) else CUT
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
    if _kept_length(sent, stored):
        kept, is_odd = len(_start(stored)), _is_cut_at_oddity(history, sent, stored)
        observed = _WHERE_CUT[history.check.variant] if is_odd else f"Text inside it is cut to {kept} characters."
        detail = VALUE_COERCED.detail(field=field, change="cut")
        yield history.saw(VALUE_COERCED, observed, None if is_odd else kept, detail=detail)
        return
    if _is_old_date_lost(history, before, stored):
        changes = ["nulled"]
    elif _is_untouched(before, stored) and changes == ["changed"]:
        observed = "An allowed but unusual value is accepted and not stored."
        yield history.saw(VALUE_COERCED, observed, detail=VALUE_COERCED.detail(field=field, change="nulled"))
        return
    for change in changes:
        observed = _WHEN.get((history.check.variant, change)) or _WORDS.get(change) or _rounding(stored)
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


def _start(stored: str) -> str:
    return stored.removesuffix("…").removesuffix("...")


def _is_cut_at_oddity(history: History, sent: Json, stored: Json) -> bool:
    return history.check.variant in _WHERE_CUT and not _opens_plainly(sent[len(_start(stored)) :])


def _kept_length(sent: Json, stored: Json) -> int | None:
    if not (isinstance(sent, str | list) and type(stored) is type(sent) and 0 < len(stored) < len(sent)):
        return None
    if isinstance(sent, list) or isinstance(stored, list):
        return len(stored) if all(item in sent for item in stored) else None
    start = _start(stored)
    if not sent.startswith(start) or not sent[len(start) :].strip() or compare.magnitude(sent):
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
    if left is None or right is None or (isinstance(sent, str) and left == right):
        return ["changed"]
    is_near = abs(left - right) < (1 if left != int(left) else left / 2**50 if left > 2**53 else 0)
    return ["rounded" if is_near else "changed"]


def _rounding(stored: Json) -> str:
    amount = compare.number(stored) or 0
    places = len(f"{amount:.{12 if abs(amount) < 1 else 8}f}".rstrip("0").partition(".")[2])
    return f"The value is rounded to {places} decimal place{'s' * (places != 1)}."


def _factor(sent: Json, stored: Json) -> float | None:
    left, right = compare.number(sent), compare.number(stored)
    if not (left and right):
        return None
    return next((f for n in _FACTORS for f in (n, 1 / n) if abs(left * f - right) < 1e-9 * abs(right)), None)


def _opens_plainly(text: str) -> bool:
    return text[:1].isascii() and text[:1].isalnum()
