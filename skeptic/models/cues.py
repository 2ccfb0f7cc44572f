"""Whether a sentence can bear the promise that a model read in it. The model and these cues must both say so."""

from __future__ import annotations

import re

from skeptic.contract.passages import Passage
from skeptic.core.dotted import Json
from skeptic.english.promises import prose
from skeptic.english.text import DURATION, numbers, plain, seconds

_BELOW = r"\b(under|below|(less|fewer|shorter|smaller) than)\b"
_ABOVE = r"\b(over|above|beyond|past|exceed\w*|(more|longer|larger|greater|higher|bigger) than)\b"
_REFUSED = r"\b(reject\w*|refus\w+|fail\w*|errors?|invalid|bounce\w*|turned (away|down)|4\d\d|no|not|never|cannot)\b"
_TOP = r"\b(max\w*|most|limit\w*|cap\w*|ceiling|up to|tops? out|largest|longest|highest|room for|fits?)\b"
_TOP += rf"|{_ABOVE}.*{_REFUSED}|{_REFUSED}.*{_ABOVE}"
_BOTTOM = rf"\b(min\w*|least|floor|smallest|lowest|starts? (at|from))\b|{_BELOW}.*{_REFUSED}|{_REFUSED}.*{_BELOW}"
_CASE = r"\b(case|capital\w*|upper-?case|lower-?case)\b"
_CASE_IGNORED = (
    r"\b(insensitive\w*|ignor\w+|regardless|irrelevant|either|any|no difference|not matter|without regard)\b"
)
_NOT = r"\b(no|not|never|cannot|without|nor)\b"
_CONDITION = r"\b(unless|except|only (if|when|for|on|in)|may|might|plans?|tier|per (account|user|project))\b"
_CONDITION += r"|\b(no|not an?|without an?) (\w+ )?(limit|max|min|cap|ceiling|default)"

# The cue that the sentence must have, and one that it must not.
_OF_AN_INPUT = {
    "maximum": (_TOP, r"char|letter|byte|digit"),
    "minimum": (_BOTTOM, r"char|letter|byte|digit"),
    "max_length": (rf"(?=.*({_TOP})).*\b(char\w*|letters|items|entries|elements)\b", r"byte|\beach\b|display|preview"),
    "default": (
        r"\b(default\w*|omit\w*|absent|unset|left out|leave it|falls? back|assum\w+|not (given|sent|set))\b",
        "$^",
    ),
    "inclusive": (r"\b(inclusive|includ\w+|or (equal|after|before|later|earlier|more|less)|onwards?)\b", _NOT),
    "exclusive": (r"\b(exclusive|exclud\w+|strictly|not (itself )?includ\w+|left out)\b", r"\bor equal|not exclu"),
    "case_insensitive": (rf"(?=.*{_CASE}).*{_CASE_IGNORED}", r"\bnot (case.)?(insens|ignor)|\bin (any|either) case,"),
    "case_sensitive": (rf"(?=.*{_CASE}).*\b(sensitive\w*|matters?|must match|exact\w*)\b", f"{_NOT}|{_CASE_IGNORED}"),
    "expires": (r"\b(expir\w+|valid for|good for|lasts?|lives?|laps\w+|stale)\b", r"\b(never|not) expire"),
}
_OF_AN_OPERATION = {
    "order": (r"\b(first|top|ascending|descending|chronological\w*|alphabetical\w*)\b", rf"{_NOT}|\bif\b|\bwhen\b"),
    "idempotent": (
        r"\b(idempotent|(safe|harmless)\w* to (repeat|retry|resend)|(twice|again)\b.*\b(once|same))\b",
        _NOT,
    ),
    "consistent": (r"(?=.*\b(visible|appears?|shows?|reflect\w*)\b).*\b(at once|immediately|straight away)\b", _NOT),
    "atomic": (r"\b(atomic\w*|all.or.nothing|rolled back|single transaction|or none)\b", r"\b(not|non|never)\b|unlike"),
    "partial_update": (
        r"(?=.*\b(omit\w*|leave out|left out|other fields|not (send|sent))\b).*\b(keeps?|stays?|untouched|unchanged)\b",
        r"\b(reset|cleared|not keep)\b",
    ),
    "unknown_rejected": (
        r"(?=.*\b(parameters?|fields?|keys?|propert\w+)\b)(?=.*\b(unknown|unrecogni\w+|unexpected|misspel\w+)\b)"
        r".*\b(reject\w*|refus\w+|fail\w*|errors?|4\d\d)\b",
        rf"{_NOT}|ignor|values?\b",
    ),
}
_DIRECTIONS = {
    "asc": r"\b(ascending|(?<!reverse )(chronological|alphabetical)\w*|oldest|earliest|lowest|smallest|cheapest)\b",
    "desc": r"\b(descending|reverse|newest|latest|most recent\w*|freshest|highest|largest)\b",
}
_NUMERIC = ("maximum", "minimum", "max_length")

TYPES = (*_OF_AN_INPUT, *_OF_AN_OPERATION)


def admitted(passage: Passage) -> list[str]:
    """The types of promise that the sentence might make. One that admits none is not worth a model's time."""
    text = plain(passage.sentence).lower()
    if passage.subject == "reply" or prose.is_hedged(text) or re.search(_CONDITION, text):
        return []
    cues = _OF_AN_INPUT if passage.subject == "input" else _OF_AN_OPERATION
    found = [type for type, (cue, bar) in cues.items() if re.search(cue, text) and not re.search(bar, text)]
    lacking = [*(() if numbers(text) else _NUMERIC), *(() if re.search(DURATION, text) else ("expires",))]
    return [type for type in found if type not in lacking]


def misreading(passage: Passage, type: str, value: Json) -> str | None:
    """Why the sentence cannot bear this promise, if it cannot."""
    text = plain(passage.sentence).lower()
    if type not in admitted(passage):
        return f"nothing in the sentence plainly states `{type}`"
    if type == "order":
        stated = [name for name, cue in _DIRECTIONS.items() if re.search(cue, text)]
        is_stated = stated == [value] and not re.search(r"\b(last|bottom|end)\b", text)
    elif type == "expires":
        is_stated = [seconds(found) for found in re.finditer(DURATION, text)] == [value]
    elif type in (*_NUMERIC, "default"):
        is_stated = any(_states(clause, type, value) for clause in re.split(r"[,;()]|\b(?:and|but)\b", text))
        # "Left out, it is 25" has its cue in one clause and its only number in the next.
        is_stated = is_stated or (len(numbers(text)) == 1 and _states(text, type, value))
        is_stated = is_stated and (not isinstance(value, str) or value in passage.sentence)  # in its letter case
    else:
        is_stated = value is True
    return None if is_stated else "the sentence does not state that value"


def _states(clause: str, type: str, value: Json) -> bool:
    if not re.search(_OF_AN_INPUT[type][0], clause):
        return False
    if isinstance(value, int | float) and not isinstance(value, bool):
        # "Keep it under 200" leaves the edge itself in doubt, and a unit would have to be converted.
        is_doubtful = re.search(_BELOW if type != "minimum" else _ABOVE, clause) or re.search(
            r"\d ?([kmg]i?b|%)", clause
        )
        return numbers(clause) == [value] and not is_doubtful
    literals = re.findall(r"[`\"]([^`\"]+)[`\"]", clause)
    return type == "default" and literals == [str(value).lower()]
