"""What each parameter of a listing is for, and which field of a row it speaks of."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal

from skeptic.contract.operations import Parameter
from skeptic.core.listing import Listing
from skeptic.english import naming

Role = Literal["paging", "sort", "direction", "fields", "search", "range", "flag", "object", "expression", "filter"]
Side = Literal["lower", "upper"]

_SORT = re.compile(r"(sort|order)(by|field|key|ing|on|s|column)?")
_SAYS_SORT = re.compile(
    r"(?i)\b(field|attribute|column|propert(y|ie)|key)s? (\w+ ){0,3}(when|for|to) (order|sort)(ing)?\b"
    r"|^\W*(sort|order)s? (the )?((results?|rows|items|list|records) )?by\b"
)
_DIRECTIONS = {"asc", "desc", "ascend", "descend", "ascending", "descending"}
_ENDINGS = {*_DIRECTIONS, "up", "down"}
_FIELDS = re.compile(r"fields|select|columns|attributes|properties|only|projection")
_SEARCH = re.compile(r"q|query|search(term|text|query)?|text|term|keywords?")
_EXPRESSION = re.compile(r"(?i)^\$|expression|syntax|odata| eq |\w ?= ?\S|\w:\w")
_LOWER = {"min", "minimum", "from", "since", "after", "gte", "gt", "ge", "start", "above", "over", "least", "earliest"}
_UPPER = {"max", "maximum", "to", "until", "till", "before", "lte", "lt", "le", "end", "below", "under", "most"}
_UPPER |= {"latest", "through", "upto"}
_MORE = "after|above|over|at least|more|greater|later|newer|heavier|longer|larger"
_LESS = "before|below|under|at most|up to|less|fewer|earlier|lighter|shorter|cheaper"
_SIDES: dict[Side, re.Pattern[str]] = {
    "lower": re.compile(rf"(?i)(?<!no )(?<!not )\b({_MORE})\b|\bnot? ({_LESS})\b"),
    "upper": re.compile(rf"(?i)(?<!no )(?<!not )\b({_LESS})\b|\bnot? ({_MORE})\b"),
}
_FILLER = {"filter", "filters", "by", "is", "eq", "equals", "any", "in", "exact", "only", "where", "has", "with"}
_MATCHING = {
    "contains",
    "prefix",
    "like",
    "starts",
    "startswith",
    "search",
    "query",
    "iexact",
    "icontains",
    "istartswith",
}
_INCLUDE = {"include", "show", "with", "exclude", "hide", "including"}
_TIME_WORDS = {"at", "on", "date", "time", "timestamp", "utc", "ms"}
_SYNONYMS = {"modified": "updat", "edited": "updat", "changed": "updat", "creation": "creat", "added": "creat"}


def role_of(parameter: Parameter, listing: Listing | None) -> Role:
    name, words, schema = naming.joined(parameter.name), set(naming.words(parameter.name)), parameter.schema
    if listing and parameter.name in (listing.size, listing.position):
        return "paging"
    values = {str(value).lower() for value in schema.enum or re.findall(r"\b(asc|desc)\b", parameter.description)}
    if (
        values & _DIRECTIONS
        and values <= {*_DIRECTIONS, "none"}
        and (schema.enum or name in ("order", "direction", "dir", "sortorder"))
    ):
        return "direction"
    # Whatever its name, a choice of one field in both directions is a sort.
    turned = [sort_meaning(each, ()) for each in values if not each.lstrip("-").isdigit()] if schema.enum else []
    if _SORT.fullmatch(name) or any((field, False) in turned or field in values for field, way in turned if way):
        return "sort"
    if (schema.items or schema).type == "string" and _SAYS_SORT.search(parameter.description):
        return "sort"
    if _FIELDS.fullmatch(name):
        return "fields"
    if schema.type == "object" or parameter.style in ("deep", "json"):
        return "object"
    if name in ("filter", "filters", "where") and re.search(r"JSON|\{", parameter.description):
        return "object"
    if name in ("filter", "filters", "where", "conditions") and _takes_expression(parameter):
        return "expression"
    # A member of a filter object, which has no place of its own in the docs, goes by its own name.
    if _SEARCH.fullmatch(name if parameter.pointer else naming.joined(parameter.name.split(".", 1)[-1])):
        return "search"
    if schema.type == "boolean":
        included = words & _INCLUDE or re.match(r"(?i)\W*(also |whether to )?(include|exclude)", parameter.description)
        return "flag" if included else "filter"
    return "range" if side_of(parameter) else "filter"


def _takes_expression(parameter: Parameter) -> bool:
    item = parameter.schema.items or parameter.schema
    shown = " ".join(map(str, (parameter.name, parameter.description, *parameter.schema.examples)))
    return item.type in ("object", None) or (not item.enum and _EXPRESSION.search(shown) is not None)


def is_numeric(parameter: Parameter) -> bool:
    """Also where a number is written as text, as amounts and 64-bit integers often are."""
    schema = parameter.schema
    return schema.type in ("integer", "number") or bool(schema.places) or schema.format in ("int64", "uint64")


def side_of(parameter: Parameter) -> Side | None:
    """Which end of a range a parameter sets."""
    words = naming.words(_own_name(parameter))
    ordered = is_numeric(parameter) or "date" in (parameter.schema.format or "")
    if parameter.schema.enum or not (ordered or re.search(r"(?i)date|time|ISO|RFC", parameter.description)):
        return None
    # The last word decides: start_before is an upper bound on the start.
    for word in reversed(words):
        if word in _LOWER or word in _UPPER:
            return "lower" if word in _LOWER else "upper"
    # lighter_than and due_by leave the side to their description.
    said = [side for side, wording in _SIDES.items() if wording.search(parameter.description)]
    is_relative = words[-1:] in (("than",), ("by",)) or re.search(r"(?i)\bthis\b", parameter.description)
    return (
        said[0]
        if len(said) == 1 and is_relative and (ordered or words[-1:] == ("by",)) and words[-1:] != ("id",)
        else None
    )


def _own_name(parameter: Parameter) -> str:
    """A condition's name without that of the object that holds it."""
    return parameter.name if parameter.pointer else parameter.name.split(".", 1)[-1]


def stems(name: str) -> list[str]:
    """Words cut down so that created_at, creation and createdOn agree."""
    kept = [word for word in naming.words(name) if word not in _TIME_WORDS] or list(naming.words(name))
    return [_SYNONYMS.get(word) or re.sub(r"(ed|ing|es|e|s)$", "", word) or word for word in kept]


def filter_field(parameter: Parameter, fields: Iterable[str]) -> str | None:
    """The field that a filter is named after."""
    words = [word for word in naming.words(_own_name(parameter)) if word not in _FILLER | _MATCHING]
    wanted = naming.noun("_".join(words))
    by_noun = {}
    for path in sorted(fields, key=lambda path: -path.count(".")):
        own = [word for word in naming.words(re.sub(r"^(attributes|relationships)\.", "", path)) if word not in _FILLER]
        by_noun[naming.noun("_".join(own))] = path
    inner = [path for path in by_noun.values() if "." in path and naming.noun(path.rpartition(".")[2]) == wanted]
    inner = [path for path in inner if naming.named_in(path.partition(".")[0], parameter.description)]
    named = (by_noun.get(wanted + ending) for ending in ("", *naming.ID_WORDS) if wanted)
    return next(filter(None, named), inner[0] if len(inner) == 1 else None)


def flag_subject(parameter: Parameter) -> str:
    """The state that a flag such as include_archived is about."""
    return "".join(word for word in naming.words(parameter.name) if word not in _INCLUDE | _FILLER)


def range_fields(parameter: Parameter, fields: Iterable[str]) -> list[str]:
    """The fields that a bound may act on, going by its name and then by its description."""
    fields = list(fields)
    words = list(naming.words(_own_name(parameter)))
    edge = next((word for word in reversed(words) if word in _LOWER | _UPPER), words[-1])
    del words[len(words) - 1 - words[::-1].index(edge)]
    subject = [word for word in words if word not in _FILLER]
    if named := fields_named("_".join(subject), fields):
        return named
    quoted = [path for path in fields if f"`{path}`" in parameter.description]
    told = set(stems(parameter.description))
    return quoted or [path for path in fields if set(stems(path)) <= told]


def fields_named(name: str, fields: Iterable[str]) -> list[str]:
    """The fields that a short name such as `created` or `weight` stands for, the exact one alone if there is one."""
    fields = list(fields)
    exact = [path for path in fields if naming.joined(path.removeprefix("attributes.")) == naming.joined(name)]
    wanted = stems(name)
    if exact or not wanted:
        return exact
    alike = [path for path in fields if stems(path) == wanted]
    return alike or [path for path in fields if "." not in path and stems(path)[: len(wanted)] == wanted]


def is_loosely_named(value: str, field: str) -> bool:
    """Whether a field only begins with the name in a sort value, which may then mean another."""
    named = stems(sort_meaning(value, ())[0])
    return stems(field)[:-1][: len(named)] == named


def sort_meaning(value: str, siblings: Iterable[str]) -> tuple[str, bool | None]:
    """The name that a sort value orders by, and whether it descends (None when the spelling leaves that open)."""
    words = list(naming.words(value))
    if words and words[-1] in _ENDINGS and len(words) > 1:
        return "_".join(words[:-1]), words[-1].startswith("d")
    if words in (["newest"], ["oldest"]):
        return "created", words == ["newest"]
    if value.startswith(("-", "+")):
        return value[1:], value[0] == "-"
    return value, False if f"-{value}" in siblings else None
