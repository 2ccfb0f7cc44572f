"""What the docs say of a tool's arguments."""

from __future__ import annotations

import re
from collections.abc import Iterable

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Parameter
from skeptic.contract.stated.filters import names_state
from skeptic.english import naming

_PATTERNS = re.compile(r"(?i)regex|regular expression|back.?reference|capture group|'pattern':")
_ENDS = ({"start", "from", "first", "begin"}, {"end", "to", "last", "stop"})
_BY_WORDS = re.compile(
    r"(?i)\b(rank|relevan|semantic|fuzzy|similar|full.?text|natural.language|(key.?)?words?\b|terms\b|token|bm25|vector)"
)


def states_listed_anyway(docs: Docs, operation: str, filter: Parameter, states: Iterable[str]) -> list[str]:
    """A filter with a default, an `all`, or words on a state has said that it does more than narrow the rows."""
    has_default = docs.promise(operation, filter.name, "default")
    if filter.required or has_default or {"all", "any"} & set(map(str, filter.schema.enum or ())):
        return []
    return [state for state in states if not names_state(filter.description, state)]


def edits_literally(docs: Docs, operation: str) -> bool:
    tool = docs.tools[operation]
    return not _PATTERNS.search(f"{tool.description} {tool.body.schema.get('properties') if tool.body else ''}")


def line_range(docs: Docs, operation: str) -> tuple[str, str] | None:
    """The arguments for the first and the last line."""
    numbers = [each for each in docs.inputs(operation) if each.schema.type in ("integer", "number")]
    lines = {each.name: set(naming.words(each.name)) for each in numbers if "line" in naming.words(each.name)}
    start, end = (next((name for name, words in lines.items() if words & side), None) for side in _ENDS)
    return (start, end) if start and end else None


def explains_words(docs: Docs, operation: str, query: str) -> bool:
    """Whether a search is said to take its text as something else than one phrase."""
    return bool(_BY_WORDS.search(f"{docs.text(operation)} {docs.about(operation, query)}"))


def places_searched(docs: Docs, operation: str) -> list[str]:
    """Two or more switches such as `searchTitle` and `searchBody`; first one that is on by default."""
    switches = [each for each in docs.inputs(operation) if each.schema.type == "boolean"]
    places = [each for each in switches if naming.words(each.name)[:1] == ("search",) and naming.words(each.name)[1:]]
    places.sort(key=lambda each: each.schema.default is not True)
    return [each.name for each in places] if len(places) > 1 and places[0].schema.default is True else []
