"""What a designed experiment can expect of a reply, and which sentences plainly say so.

A sentence is plain when every word of it is accounted for. "The sum of `net` and `tax` for taxable orders" is not,
because a design that overlooks the last three words would accuse a service that keeps its promise.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from skeptic.contract.docs import Docs
from skeptic.contract.passages import Passage
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.english.text import plain, sentences


@dataclass(frozen=True)
class Relation:
    words: str  # "{}" takes the operands
    cue: str  # the phrases by which a sentence states it
    # What the field is compared with. Raises TypeError or ValueError when the operands are of the wrong type.
    wanted: Callable[[Sequence[Json]], Json]
    fewest: int = 1
    most: int = 1
    side: int = 0  # 1 when the field may be above what is wanted, -1 when it may be below


def _amounts(values: Sequence[Json]) -> list[float]:
    numbers = [compare.number(each) for each in values]
    if None in numbers:
        raise ValueError("not a number")
    return [each for each in numbers if each is not None]


RELATIONS = {
    "sum": Relation("the sum of {}", r"\bsum\b|\bplus\b|\+|\badded (to|together)\b", lambda v: sum(_amounts(v)), 2, 6),
    "difference": Relation(
        "the difference of {}",
        r"\bminus\b|\bless\b(?! than)| - ",
        lambda v: _amounts(v)[0] - sum(_amounts(v)[1:]),
        2,
        6,
    ),
    "product": Relation(
        "the product of {}",
        r"\bproduct of\b|\btimes\b|\bmultiplied by\b|[*\u00d7]",
        lambda v: math.prod(_amounts(v)),
        2,
        6,
    ),
    "lower": Relation("{} in lower case", r"\blower[- ]?cased?\b", lambda v: str.lower(v[0])),
    "upper": Relation("{} in upper case", r"\bupper[- ]?cased?\b", lambda v: str.upper(v[0])),
    "length": Relation(
        "the length of {}", r"\blength of\b|\b(number|count) of( (items|entries|characters) in)?\b", lambda v: len(v[0])
    ),
    "same": Relation("the same as {}", r"\b(same as|copy of|alias (of|for)|mirrors|identical to)\b", lambda v: v[0]),
    "at_most": Relation(
        "at most {}",
        r"\b(at most|(never|not?) (more|greater|larger|later) than|(never|cannot) exceeds?)\b",
        lambda v: v[0],
        side=-1,
    ),
    "at_least": Relation(
        "at least {}", r"\b(at least|(never|not?) (less|smaller|earlier) than)\b", lambda v: v[0], side=1
    ),
    "unchanged": Relation(
        "what it was in {}",
        r"\b((never|does not) changes?|cannot be changed|immutable)( (after creation|once set|afterwards))?\b",
        lambda v: v[0],
    ),
}

_FILLER = "a an the this it its s is are be will always and of to as by in equal equals exactly value field server"
_FILLER += " automatically computed calculated derived worked out"
_UNIT = re.compile(r"\b(cents?|pence|dollars?|euros?|(milli)?seconds?|minutes?|hours?|days?|(kilo)?grams?|bytes?)\b")
_QUALIFIED = re.compile(
    r"(?i)\b(unless|except|only|if|when|while|until|ignored|excluded|exempt|not|never|may|might|optional(ly)?|"
    r"deprecated|eventually|later|nightly|periodic\w*|cached|estimat\w+|approximat\w+|percent\w*|rate)\b|%"
)


def is_met(name: str, value: Json, wanted: Json) -> bool | None:
    """None when the two cannot be compared."""
    side = RELATIONS[name].side
    left, right = compare.magnitude(value), compare.magnitude(wanted)
    if left is not None and right is not None:
        return math.isclose(left, right, abs_tol=1e-6) or (left - right) * side > 0
    return None if side or type(value) is not type(wanted) else bool(value == wanted)


def plainly_says(docs: Docs, passage: Passage) -> tuple[str, str, list[str]] | None:
    """The field, the relation and the operands of a sentence that leaves no room for another reading."""
    row = docs.row_schema(passage.operation)
    text = re.sub(r"read[- ]only", "", plain(passage.sentence), flags=re.IGNORECASE)
    relations = [name for name, each in RELATIONS.items() if re.search(each.cue, text, re.IGNORECASE)]
    if row is None or passage.subject == "input" or len(relations) != 1:
        return None
    relation, fields = RELATIONS[relations[0]], row.fields()
    text = re.sub(relation.cue, " ", text, flags=re.IGNORECASE)
    places = []
    for path in sorted(fields, key=len, reverse=True):
        spelt = r"[\s_.-]?".join(map(re.escape, naming.words(path)))
        if spelt and (found := re.search(rf"(?i)(?<![\w.]){spelt}(?!\w)", text)):
            places.append((found.start(), path))
            text = text[: found.start()] + " " * len(found[0]) + text[found.end() :]
    named = list(dict.fromkeys([*filter(None, [passage.name]), *(path for _, path in sorted(places))]))
    resource = docs.resource_of(passage.operation)
    known = {*_FILLER.split(), *map(naming.singular, naming.words(resource.name if resource else ""))}
    if not named or set(re.findall(r"\w+|[/%^<>]", _UNIT.sub("", text.lower()))) - known:
        return None
    field, *operands = named
    is_whole = not operands if relations[0] == "unchanged" else relation.fewest <= len(operands) <= relation.most
    around = "\n\n".join([passage.text, *(fields[each].description for each in named)])
    around += "".join(f"\n\n{each}" for each in _naming(docs, passage.operation, named))
    others = " ".join(each for each in sentences(around) if each != passage.sentence)
    units = {naming.singular(found[0]) for found in _UNIT.finditer(around.lower())}
    if not is_whole or len(units) > 1 or _QUALIFIED.search(re.sub(r"(?i)read[- ]only", "", others)):
        return None
    return field, relations[0], operands


def _naming(docs: Docs, operation: str, fields: list[str]) -> list[str]:
    """Sentences elsewhere that speak of these fields, and might make an exception."""
    resource = docs.resource_of(operation)
    texts = [docs.general_text(operation), *map(docs.text, resource.operations if resource else [operation])]
    found = sentences("\n\n".join(texts))
    return [each for each in found if any(naming.named_in(dotted.last(name), each) for name in fields)]
