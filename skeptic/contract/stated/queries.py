"""How the docs say that a sort or a condition is written, and which odd values they leave to mean themselves."""

from __future__ import annotations

import re
from collections.abc import Iterable

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.operations import Parameter
from skeptic.core import dotted
from skeptic.english import naming
from skeptic.english.text import sentences

# Upwards and downwards. The wire decides between them.
_SORTS = (
    ("{}", "-{}"),
    ("{}:asc", "{}:desc"),
    ("{} asc", "{} desc"),
    ("asc:{}", "desc:{}"),
    ("{},asc", "{},desc"),
    ("{}.asc", "{}.desc"),
    ("{}_asc", "{}_desc"),
)
_SYNTAX = re.compile(r"(?i)wild ?card|pattern|regex|regular expr|glob\b|syntax|\bsql|(?-i:\bI?LIKE\b)|%|`[_*]`")
_OTHER_SYNTAX = re.compile(r"(?i)regex|regular expr|syntax|\bsql|\bi?like\b|%|\b_\b|underscore|percent|such as|e\.g")
_UNANCHORED = re.compile(r"(?i)contain|partial|substring|search|anywhere|part of|within|wrap|surround")
_NEGATIONS = {"not", "ne", "neq", "nin", "exclude", "excluded", "excluding", "except", "without"}


def sort_spellings(sort: Parameter) -> list[tuple[str, str]]:
    """The ways to name a field and a direction, first those that the docs show."""
    shown = " ".join(map(str, (sort.description, sort.schema.default, *sort.schema.examples))).lower()

    def is_shown(form: str) -> bool:
        return form != "{}" and re.search(r"\w+".join(map(re.escape, form.split("{}"))), shown) is not None

    return sorted(_SORTS, key=lambda pair: not any(map(is_shown, pair)))


def fields_mentioned(docs: Docs, operation: str, parameter: Parameter, fields: Iterable[str]) -> list[str]:
    said = docs.about(operation, parameter.name)
    return [each for each in fields if any(naming.named_in(part, said) for part in each.split("."))]


def leaves_sort_open(docs: Docs, operation: str, sort: Parameter) -> bool:
    """Whether nothing hints that only some fields will do."""
    said = r"(?i)\b(support|allow|valid|sortable|only|one of|possible|available|index|ignor|see\b)|https?:"
    return not re.search(said, docs.about(operation, sort.name))


def may_hold_conditions(parameter: Parameter) -> bool:
    """A free object of which nothing says so may as well hold settings, under any names."""
    said = f"{' '.join(naming.words(parameter.name))} {parameter.description}"
    is_said = re.search(r"(?i)\b(filter|where|quer|criteri|search|condition|match|only)", said)
    return bool(is_said or parameter.schema.properties or parameter.style == "deep")


def takes_text(parameter: Parameter) -> bool:
    own = parameter.schema.items or parameter.schema
    return any(each.type == "string" and not (each.enum or each.format) for each in (own, *own.alternatives))


def wildcards(docs: Docs, operation: str, parameter: Parameter) -> str | None:
    """`literal` where `_` and `%` should mean themselves, `pattern` where a value is a whole SQL pattern."""
    said, has_rule = docs.about(operation, parameter.name), docs.promise(operation, parameter.name, "match")
    # Docs that name their wildcards, and no others, leave `_` and `%` to mean themselves.
    told = " ".join(each for each in sentences(f"{said}\n\n{docs.text(operation)}") if _SYNTAX.search(each))
    if "*" in told.replace("**", "") and re.search(r"(?i)wild ?card", told) and not _OTHER_SYNTAX.search(told):
        return "literal"
    if _SYNTAX.search(said):
        is_whole = re.search(r"SQL|\bI?LIKE\b", said) and "%" in said and not (has_rule or _UNANCHORED.search(said))
        return "pattern" if is_whole and roles.role_of(parameter, None) != "search" else None
    is_named_so = {"like", "ilike", "pattern", "regex", "glob"} & set(naming.words(parameter.name))
    is_said_of_all = re.search(r"(?i)wild ?card", docs.general_text(operation) + docs.text(operation))
    return None if (is_named_so and not has_rule) or is_said_of_all else "literal"


def excludes(parameter: Parameter) -> bool:
    is_named = _NEGATIONS & set(naming.words(dotted.last(parameter.name)))
    return parameter.schema.type != "boolean" and bool(is_named or re.search(r"(?i)\bexclude", parameter.description))


def narrows(parameter: Parameter) -> bool:
    """Whether a switch is said to choose rows. Any other might set something off, and is not tried on a guess."""
    said = r"(?i)\bonly (include|return|list|show)|\b(include|return|list|show)s? only|\bfilter"
    return re.search(said, parameter.description) is not None


def takes_any_instant(docs: Docs, operation: str, parameter: Parameter) -> bool:
    """Whether a bound is a standard time, with no word of one zone or one layout."""
    said = docs.about(operation, parameter.name)
    is_standard = parameter.schema.format == "date-time" or re.search(r"(?i)ISO[ -]?8601|RFC[ -]?3339", said)
    return bool(is_standard) and not (parameter.schema.pattern or re.search(r"(?i)\b(UTC|GMT)\b|YYYY", said))
