"""What the docs state about a listing's pages, counts, cursors, order and defaults, for planning their checks."""

from __future__ import annotations

import re
from typing import Literal

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, roles
from skeptic.contract.operations import Parameter, Promise
from skeptic.contract.schema import Schema
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.english.promises import prose

_TYPES = {"boolean": (bool,), "integer": (int,), "number": (int, float), "string": (str,)}
_PAGE_COUNT = re.compile(r"x?(totalpages|page(s|count|scount|total|stotal)|num(berof)?pages)")
_CURSORS = re.compile(r"(?i)cursor|page token|next (page|link)|continuation|marker|\blinks?\b")
_MADE = re.compile(r"(?i)creat|added|insert|regist|posted|opened|joined|placed|submitted|made")
_COUNTS = re.compile(r"(?i)\b(total|count\w*|number|how many|match\w*|in all|altogether)\b")
_STATES = {
    "total": _COUNTS,
    "page_count": _COUNTS,
    "has_more": re.compile(r"(?i)\b(more|further|another|next|follow\w*|remain\w*|additional|last page)\b"),
    "sorts": re.compile(r"(?i)\b(sort\w*|order\w*|(a|de)sc(ending)?|direction|first)\b"),
}
_PLAIN = (
    "a an the this that these which there is are be of in on to for by with across over and or whether if when true "
    "all every how many total count number match matches matching filter query request search result row item record "
    "entry object page list available exist found more further another next follow after additional "
    "sort sorted sorting order ordered ordering field key direction asc desc ascending descending prefix"
)
_EVERY_PAGE = re.compile(
    r"(?i)\b(not (just |only |merely )?(\w+ ){0,3}this page|(all|every|across) (the |its |of the )?pages?)\b"
)
_WHOLE = re.compile(r"(?i)\b(total|whole|entire|overall|altogether|in all|match\w*)\b")


def _quoted(docs: Docs, operation: str, name: str, type: str, words: str, pointer: str) -> Promise | str:
    """The sentence that states it and no more. With none, the name suggests it, and the promise is an implied type.

    "A rough number of matches" promises no exact total, so any word that we do not know makes a sentence no promise.
    """
    row = docs.row_schema(operation)
    names = " ".join((_PLAIN, operation, name, *docs.model.resources, *(row.properties if row else ())))
    known = set(map(naming.singular, naming.words(names)))
    for sentence in filter(_STATES[type].search, prose.sentences(words)):
        if set(map(naming.singular, naming.words(re.sub(r"`[^`]*`", "", sentence)))) <= known:
            return Promise(operation, name, type, True, pointer or "description", sentence)
    return type


def report(docs: Docs, operation: str, place: str | None, type: str) -> tuple[Promise | str, str] | None:
    """The promise and the words of a place in the reply. A place that the docs do not have promises nothing."""
    described, name = docs.operations[operation], (place or "").removeprefix("header:")
    if name != (place or ""):
        header = next((r.headers[name] for r in described.responses.values() if name in r.headers), None)
        told = (header.description, header.pointer) if header else None
        # Many descriptions declare no header, and speak of it in prose.
        said = prose.sentences(f"{docs.text(operation)}\n\n{docs.general_text(operation)}") if "-" in name else []
        words = " ".join(each for each in said if re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", each))
        told = told or ((words, described.pointer) if words else None)
    else:
        schema = described.result.at(name) if name and described.result else None
        told = (schema.description, schema.pointer) if schema else None
    return (_quoted(docs, operation, name, type, *told), told[0]) if told else None


def what_is_counted(docs: Docs, operation: str, name: str, words: str) -> Literal["all", "page", "rest"]:
    """The least that a number is said to count. A bare `count` may be that of one page."""
    if {"remaining", "left", "rest"} & set(naming.words(name)):
        return "rest"
    if _EVERY_PAGE.search(f"{words}\n\n{docs.about(operation, name)}"):
        return "all"
    is_total = "total" in name.lower() or _WHOLE.search(words)
    return "all" if is_total and not re.search(r"(?i)this (page|response)", words) else "page"


def names_page_count(name: str) -> bool:
    return bool(_PAGE_COUNT.fullmatch(naming.joined(dotted.last(name))))


def cursor_lifetime(docs: Docs, operation: str, position: str | None) -> Promise | None:
    stated = [docs.promise(operation, name, "expires") for name in (position, None)]
    stated += docs.promises.general("expires")
    return next((each for each in stated if each and (each.parameter or _CURSORS.search(each.quote))), None)


def default(docs: Docs, operation: str, name: str, schema: Schema) -> Promise | None:
    """A default that is itself a value of the field. "Defaults to now" and "defaults to all" are not."""
    promise = docs.promise(operation, name, "default")
    if promise is None or type(promise.value) not in _TYPES.get(schema.type or "", ()):
        return None
    if isinstance(promise.value, str) and promise.quote:
        is_quoted = any(f"{mark}{promise.value}{mark}" in promise.quote for mark in "`\"'")
        return promise if is_quoted or promise.value in docs.choices(operation, name, schema) else None
    return promise


def sorting(docs: Docs, operation: str, sort: Parameter) -> Promise | str:
    return _quoted(docs, operation, sort.name, "sorts", sort.description, sort.pointer)


def sort_values(docs: Docs, operation: str, sort: Parameter) -> list[Json]:
    """Those that are listed, else a field that its description names. One that is refused gives no verdict."""
    legal = [each for each in docs.choices(operation, sort.name, sort.schema) if str(each)[0] != "-"]
    row = docs.row_schema(operation)
    return legal or [name for name in (row.properties if row else ()) if naming.named_in(name, sort.description)][:1]


def _clause(sort: Parameter, value: str) -> str:
    return next((each for each in re.split(r"[.;,\n]", sort.description) if f"`{value}`" in each), "")


def fields_of_value(sort: Parameter, value: str, fields: list[str]) -> list[str]:
    return [each for each in fields if f"`{each}`" in _clause(sort, value)]


def value_descends(sort: Parameter, value: str) -> bool | None:
    clause = _clause(sort, value).replace("`", "")
    down = re.search(r"(?i)descending|(newest|latest|highest|largest|most recent)[\w ]* first", clause)
    up = re.search(r"(?i)ascending|(oldest|earliest|lowest|smallest)[\w ]* first", clause)
    return bool(down) if bool(down) != bool(up) else None


def fields_turned(docs: Docs, operation: str, direction: Parameter, fields: list[str], rows: list[Json]) -> list[str]:
    """The fields that a direction with no sort beside it may go by."""
    return _fields_meant(direction.description or docs.text(operation), fields, rows)


def fields_ordered(docs: Docs, operation: str, fields: list[str], rows: list[Json]) -> list[str]:
    """The fields that the listing's stated order may go by."""
    promise = docs.promise(operation, None, "order")
    return _fields_meant(promise.quote, fields, rows) if promise else []


def _fields_meant(sentence: str, paths: list[str], rows: list[Json]) -> list[str]:
    fields = [path for path in paths if identity.own_member(path) == path]
    quoted = [
        path
        for path in fields
        if re.search(rf"(`-?|\b(?=\S+ \(?(a|de)sc)){re.escape(dotted.last(path))}[`, ]", sentence)
    ]
    after_by = re.search(r"(?i)\bby (?:their |the |its )?(\w+(?: \w+)?)", sentence)
    after_by = after_by or re.search(r"(?i)\b(?:lowest|highest|smallest|largest) (\w+(?: \w+)?) first", sentence)
    phrases = [after_by[1], after_by[1].split()[0]] if after_by else []
    named = next(filter(None, (roles.fields_named(phrase, fields) for phrase in phrases)), [])
    is_by_age = re.search(r"(?i)newest|oldest|recent|in the order|creation|insertion", sentence)
    if quoted or named or not (is_by_age or re.search(r"(?i)latest|earliest|chronolog|soonest", sentence)):
        return quoted or named
    times = [path for path in fields if any(_is_time(path, dotted.get(row, path)) for row in rows)]
    # "Newest" can go by a time of creation that rows do not show.
    return [] if is_by_age and not any(map(names_creation, times)) else times


def names_creation(path: str) -> bool:
    return bool(_MADE.search(path))


def _is_time(path: str, value: Json) -> bool:
    is_stamp = names_creation(path) or naming.words(path)[-1:] in (("at",), ("on",), ("time",), ("timestamp",))
    return bool(compare.instant(value) or (is_stamp and (compare.number(value) or 0) > 1e8))
