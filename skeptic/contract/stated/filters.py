"""What the docs state about filters and the arguments of tools, as far as it plans a check."""

from __future__ import annotations

import re
from collections.abc import Iterable

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.operations import Parameter, Promise
from skeptic.core.dotted import Json
from skeptic.english.text import sentences

_MEANS_NO_FILTER = re.compile(
    r"(?i)\b(all|both|any|every\w*|no (filter|effect)\w*|omit\w*|same as|disabl\w+|off|ignor\w+)\b"
)
_OF_ITS_ABSENCE = re.compile(r"(?i)default|unless|omit|without|leave|left|absent|\bnot\b")
_WINDOW = re.compile(r"(?i)\b(first|last) (?:N|n|x|this many|that many|so many) lines\b")
_ZERO = re.compile(r"(?i)\b(0|zero)\b")


def false_or_zero(docs: Docs, operation: str, parameter: Parameter) -> Json:
    """False or 0, if the docs make it a value like any other."""
    about = docs.about(operation, parameter.name)
    said = " ".join(each for each in re.split(r"[.;]", about) if re.search(r"(?i)\b(false|0|zero)\b", each))
    if docs.promise(operation, parameter.name, "default") or _MEANS_NO_FILTER.search(said):
        return None
    if parameter.schema.type == "boolean":
        return False if said or re.search(r"(?i)this value|\bequals?\b|\bor (not|only)\b", about) else None
    is_legal = docs.promised(operation, parameter.name, "minimum") == 0 or said
    return 0 if parameter.schema.type == "integer" and is_legal else None


def gives_zero_a_meaning(docs: Docs, operation: str, parameter: Parameter) -> bool:
    return _ZERO.search(docs.about(operation, parameter.name)) is not None


def leaves_fields_out(docs: Docs, operation: str, name: str) -> str:
    """The sentence that says so, if any. Without one, a parameter that names fields may only add them."""
    said = r"(?i)\b(only|just|limit|restrict|sparse|subset|to return)\b"
    return next((each for each in sentences(docs.about(operation, name)) if re.search(said, each)), "")


def searches_words(parameter: Parameter) -> bool:
    return re.search(r"(?i)\b(words?|terms?)\b", parameter.description) is not None


def takes_several(parameter: Parameter) -> bool:
    return parameter.schema.type == "array" or "comma" in parameter.description.lower()


def has_own_rule_for_several(parameter: Parameter) -> bool:
    return re.search(r"(?i)\b(first|last|only one|all of|ignor\w+)\b", parameter.description) is not None


def names_state(text: str, word: str) -> bool:
    """Whether it has the word for a state, or for its opposite."""
    stem = re.escape(next(iter(roles.stems(word)), word))
    return re.search(rf"(?i)\b(un|in|non-?)?{stem}", text.replace("_", " ")) is not None


def mere_filters(docs: Docs, operation: str, states: Iterable[str]) -> dict[str, list[str]]:
    """Where all rows are promised or filters are optional: mere filters, with the states that each treats apart."""
    if not re.search(r"(?i)\b(every|all)\b|\boptional(ly)? filter", docs.text(operation)):
        return {}
    found, known = {}, list(states)
    for each in docs.inputs(operation):
        choices = [str(choice) for choice in docs.choices(operation, each.name, each.schema)]
        is_filter = roles.role_of(each, docs.model.listings.get(operation)) == "filter"
        has_default = docs.promise(operation, each.name, "default") or _OF_ITS_ABSENCE.search(each.description)
        if is_filter and each.schema.type != "boolean" and not (has_default or {"all", "any"} & set(choices)):
            found[each.name] = sorted({word for word in (*known, *choices) if names_state(each.description, word)})
    return found


def line_window(operation: str, parameter: Parameter) -> Promise | None:
    """That it gives so many lines of a text. The quotation begins with the end that they are from."""
    said = _WINDOW.search(parameter.description)
    if said is None or parameter.schema.type not in ("integer", "number"):
        return None
    return Promise(operation, parameter.name, "line_count", True, parameter.pointer or "description", said[0])


def tells_of_duplicate(reply: Json) -> bool:
    """Whether a reply to a create says that the name was in use."""
    told = r"(?i)already|duplicate|\bexist(s|ing)\b|\bskip|\bignor|overwrit|replac|upsert|same name|merg"
    return re.search(told, str(reply)) is not None
