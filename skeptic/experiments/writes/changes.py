"""Naming the way in which a stored value differs from the one sent, unless the docs describe it."""

from __future__ import annotations

import re

from skeptic.contract.model import identity
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.english.mentions import mentions, states_number
from skeptic.english.promises import prose
from skeptic.english.text import plain
from skeptic.experiments.checks import History, Verdict, holds
from skeptic.rig.session import Inconclusive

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
# A sentence about the whole API or operation can describe these without naming the field.
_GENERAL = ("trimmed", "cased", "rounded", "time", "zone", "truncated")
_OF_TIMES = re.compile(r"(?i)\b(seconds?|minutes?|times(tamps?)?|dates?|UTC)\b")
# No list of verbs is complete, so a field's own words on the subject excuse a change unless they promise none.
_SUBJECTS = {"trimmed": r"(?i)\bspac(e|es|ing)\b|\bblank|\btabs?\b", "cased": r"(?i)\b(upper|lower|caps|capitals?)\b"}
_PRESERVED = re.compile(
    r"(?i)preserv|verbatim|\bkept\b|\bkeeps?\b|exactly|\bas (sent|given|typed|entered|written|is|you)\b|unchanged"
    r"|untouched|intact|\bnever\b|\bnot\b|n't|\b(may|can) (contain|include|hold)|allowed"
)
_OF_COMPARING = re.compile(r"(?i)^(?!.*\b(stor|sav|fil(e|ed|es)\b|keep|kept)).*\b(sort|compar|match|search|filter)")
_RULE = re.compile(
    r"(?i)[\d`]|\b(must|cannot|not|only|refus\w+|reject\w*|turned|depend\w*|exceed\w*|than|unless|requires?|plans?"
    r"|limit\w*)\b"
)
_ANY = ("changed", "trimmed", "cased", "rounded", "time", "truncated", "clamped", "ignored", "conditional")


def explain(history: History, sent: Json, before: Json, stored: Json) -> Verdict:
    check = history.check
    detail = {"field": identity.row_field(check.name, history.resource)}
    is_joined = isinstance(sent, list) and isinstance(stored, list) and before and _has_all(stored, [*sent, *before])
    if is_joined and check.operation != history.resource.create:
        return _merged(history, detail)
    if kept := _kept_length(sent, stored):
        if _is_told(history, "truncated") or (states_number(history.about, kept) and kept != check.value):
            return holds("it is cut as the docs describe")
        unit = "characters" if isinstance(sent, str) else "items"
        return history.differs("value_truncated", f"Only {kept} {unit} are kept.", kept, detail=detail)
    changes = _changes(sent, stored)
    is_untouched = stored == before or (compare.is_empty(stored) and compare.is_empty(before))
    if check.variant == "old" and (is_untouched or stored is None or compare.magnitude(stored) == 0):
        changes = ["nulled"]
    elif is_untouched and changes == ["changed"]:
        return _ignored(history, sent, detail)
    factor = _factor(sent, stored)
    if factor and history.resource.read:
        return _scaled(history, factor, detail)
    if changes == ["rounded"] and (places := _stated_places(history)) is not None:
        if round(abs(float(sent) - float(stored)), 9) < 10**-places:
            return holds("it is rounded as the docs describe")
        claim = f"{places} decimal places are kept."
        detail["change"] = "rounded"
        return history.differs("value_coerced", _rounding(stored), claim=claim, basis="contradiction", detail=detail)
    untold = [change for change in changes if not _is_told(history, change)]
    if not untold:
        return holds("it is changed as the docs describe")
    observed = _rounding(stored) if untold[0] == "rounded" else _WORDS[untold[0]]
    return history.differs("value_coerced", observed, detail=detail | {"change": untold[0]})


def _has_all(stored: list[Json], items: list[Json]) -> bool:
    return all(compare.has(stored, item) or item in stored for item in items)


def _merged(history: History, detail: dict[str, Json]) -> Verdict:
    operation, docs = history.check.operation, history.docs
    if not (docs.promise(operation, history.check.name, "replaces") or docs.promise(operation, None, "replaces")):
        raise Inconclusive("the new items were added to the old, and the docs do not say which should happen")
    if re.search(r"(?i)\b(append|merge|add)(s|e?d)?\b", history.about):
        return holds("the items are added, as the docs describe")
    claim, observed = "A list that is sent replaces the old one.", "The old items stay."
    detail = detail | {"appends": True}
    return history.differs("replace_merges", observed, basis="contradiction", claim=claim, detail=detail)


def _ignored(history: History, sent: Json, detail: dict[str, Json]) -> Verdict:
    clearing = compare.is_empty(sent)
    if mentions(history.about, "ignored", "conditional"):
        raise Inconclusive("it was not stored, and the docs say that it is not always")
    if _follows_from_path(history):
        raise Inconclusive("it names a row that the path already decides")
    if compare.magnitude(sent) is not None and mentions(history.about, "rounded", "clamped", "changed", "time"):
        raise Inconclusive("it reads as before, which the change that the docs describe may explain")
    if clearing and re.search(r"(?i)(null|empty|blank)[^.]*(ignor|unchanged|keeps?\b|leaves)", _wider(history)):
        return holds("an empty value is ignored, as the docs describe")
    if history.check.experiment != "plain_value" and not clearing:
        observed = "An allowed but unusual value is accepted and not stored."
        return history.differs("value_coerced", observed, detail=detail | {"change": "nulled"})
    spelt = "null" if sent is None else "an empty value"
    observed = f"Sending {spelt} is accepted and changes nothing." if clearing else "It is accepted and not stored."
    return history.differs("write_ignored", observed, detail=detail | {"clearing": clearing})


def _follows_from_path(history: History) -> bool:
    """Whether the field refers to the parent, or is one that the parent has too and so may pass down."""
    parents, name = history.resource.parents, history.check.name
    is_shared = any(name in history.docs.model.resources[each].references for each in parents)
    return history.check.operation == history.resource.create and (
        history.resource.references.get(name) in parents or is_shared
    )


def _scaled(history: History, factor: float, detail: dict[str, Json]) -> Verdict:
    if mentions(history.about, "changed") or len(set(re.findall(r"cents|seconds|minutes|minor", history.about))) > 1:
        return holds("it is converted as the docs describe")
    return history.differs(
        "unit_differs",
        f"The value reads as {factor:g} times what was written.",
        factor,
        operation=history.resource.read,
        parameter=detail["field"],
        claim="It reads in the unit in which it is written.",
        detail=detail | {"factor": factor},
    )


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


def _stated_places(history: History) -> int | None:
    """How many decimal places the docs say are kept: in words, or by the form of an amount that is sent as text."""
    about, shaped = history.about, history.docs.form(history.check.operation)[history.check.name].schema.places
    if shaped and not re.search(r"(?i)round|nearest|whole|truncat|multiple|step|drop|discard", _wider(history)):
        return shaped
    stated = set(re.findall(r"(?i)\b(\d) ?(?:decimals?\b|places? of decimals|d\.?p\b)", plain(about)))
    return int(stated.pop()) if len(stated) == 1 else None


def _rounding(stored: Json) -> str:
    places = len(f"{compare.number(stored):.8f}".rstrip("0").partition(".")[2])
    return f"The value is rounded to {places} decimal place{'s' * (places != 1)}."


def _factor(sent: Json, stored: Json) -> float | None:
    left, right = compare.number(sent), compare.number(stored)
    if not (left and right):
        return None
    return next((f for n in _FACTORS for f in (n, 1 / n) if abs(left * f - right) < 1e-9 * abs(right)), None)


def _wider(history: History) -> str:
    """What is said of the operation and of the API, less the sentences about other fields."""
    others = [dotted.last(path) for path in history.docs.form(history.check.operation) if path != history.check.name]
    sentences = prose.sentences("\n\n".join((history.text, history.general)))
    general = [each for each in sentences if not any(f"`{name}`" in each for name in others)]
    return "\n\n".join([history.about, *general])


def _is_told(history: History, change: str) -> bool:
    if change == "nulled" and re.search(r"(?i)(before|prior to|earlier than) [^.]*(19\d\d|epoch)", _wider(history)):
        return True
    if change == "added" and re.search(r"(?i)\b(add|append|includ|inherit|default|plus|also)", history.about):
        return True
    if change in ("changed", "nulled", "added"):
        return bool(mentions(history.about, *_ANY))
    on_subject = [each for each in prose.sentences(history.about) if re.search(_SUBJECTS.get(change, "$^"), each)]
    if any(not _PRESERVED.search(each) for each in on_subject):
        return True
    wider = prose.sentences(_wider(history))
    wider = [each for each in wider if each in history.about or not _OF_COMPARING.search(each)]
    # What is said of times in general excuses no rounded number.
    wider = [each for each in wider if change != "rounded" or each in history.about or not _OF_TIMES.search(each)]
    return bool(mentions(history.about, "changed") or (change in _GENERAL and mentions("\n\n".join(wider), change)))


def is_restricted(history: History, *numbers: float) -> bool:
    """Whether prose gives a reason, beyond the promise under test, why an allowed-looking value is refused."""
    check = history.check
    tested = [check.value] if type(check.value) in (int, float) else []
    others = [
        sentence
        for sentence in prose.sentences(history.about)
        if sentence != check.quote and not any(states_number(sentence, each) for each in tested)
    ]
    if tested:  # beside a stated bound, "the most that it should hold" is a label and no further rule
        others = [each for each in others if _RULE.search(plain(each))]
    everything = "\n\n".join((history.about, history.text, history.general, history.docs.refusals(check.operation)))
    return bool(mentions("\n\n".join(others), "restricted")) or any(states_number(everything, n) for n in numbers)
