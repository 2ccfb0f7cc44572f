"""What the docs say of a field that makes a made-up value in it dangerous. Doubt always falls on the side of danger."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skeptic.contract import dotted, identity, naming, prose
from skeptic.contract.docs import Docs
from skeptic.contract.dotted import Json
from skeptic.contract.forms import Field
from skeptic.contract.schema import Schema

# A whole number is taken for someone's id unless something says that it measures.
_MEASURES = re.compile(
    r"count|amount|price|cost|total|sum|qty|quantity|size|length|width|height|weight|depth|age|year|month|week|day|hour"
    r"|minute|second|sec|ms|duration|timeout|ttl|interval|limit|max|maximum|min|minimum|rank|position|priority|score"
    r"|rating|level|percent|percentage|rate|cent|fee|tax|capacity|stock|budget|balance|value|discount|distance|offset"
    r"|sort|delay|threshold|expire|expiry|at|time|timestamp|date|estimate|progress|severity|volume|salary|credit|byte"
)
_NAMES_A_ROW = re.compile(
    r"(?i)\b(u?u?ids?|identifiers?|who|whom|users?(names?)?|logins?|handles?|members?|owners?|assignees?|authors?"
    r"|accounts?|reviewers?|recipients?|parents?|existing)\b"
)
_ONE_OF_A_KIND = {"default", "primary", "main", "current", "preferred", "principal", "master", "selected", "home"}
_ONLY_ONE = re.compile(
    r"(?i)\b(only|most|exactly|just) (a single|one)\b|\bone \w+( \w+)? (per|at a time)\b|\b(others?|previous|former)\b"
    r"|\b(unsets?|demotes?|exclusive|another|whichever|the rest|sole|replaces?|any existing)\b"
    r"|\b(from|on|of) the \w+ (that|which|currently|now)\b"
)
_RETIRING = re.compile(r"(is)?(archived?|deleted|trashed|hidden|closed|done|completed|cancell?ed|draft|disabled)")
_FINAL = re.compile(
    r"(?i)\b(final|irreversibl[ey]|irrevocabl[ey]|permanent(ly)?|for good|one[- ]way|immutable|no way back)\b"
    r"|(not|n't|never|no longer) be (undone|reversed|reverted|reopened|changed|edited|deleted|removed)"
)
_RESTRICTS = re.compile(
    r"(?i)\b(only|cannot|can't|never|unless|except|must|refus\w+|reject\w*|409|while|until|kept)\b"
    r"|\b(not|no longer) be\b"
)
_PHONE = re.compile(r"(?i)phone|mobile|\b(tel|fax|cell|sms|msisdn|whatsapp|e\W?164|dial\w*|caller|pager)\b")
_PHONE_SHAPE = re.compile(r"\+?[\d ()./-]{7,24}")
# Set aside for fiction by the regulators of North America, the UK, Germany, France and Australia.
_RESERVED_PHONE = re.compile(
    r"1?[2-9]\d\d55501\d\d|55501\d\d|(44|0)?(7700900|2079460|1632960)\d{3}|(49|0)(3023125\d{3}|17139200\d\d)"
    r"|(33|0)63998\d{4}|(61|0)49157015[6-9]"
)
PHONES = (
    *("+120255501##", "20255501##", "202-555-01##", "(202) 555-01##", "+1 202 555 01##", "120255501##"),
    *("+4477009001##", "077009001##", "+44 7700 9001##", "+4420794601##", "+4917139200##", "017139200##"),
    *("+336399812##", "06399812##"),
)
_ADDRESS = re.compile(r"(?:[\w.+-]@|\b[a-z][a-z0-9+]*://(?:[^/@\s]*@)?)(\[[^\]]*\]|[\w.-]+)", re.IGNORECASE)
_HOST = re.compile(r"(?i)([\w-]+\.)+[a-z]{2,}|(\d{1,3}\.){3}\d{1,3}|localhost")
_RESERVED_HOST = re.compile(
    r"(?i)(.+\.)?(example\.(com|org|net)|example|test|invalid)\.?|(192\.0\.2|198\.51\.100|203\.0\.113)\.\d+"
)


def _said(field: Field) -> str:
    return f"{' '.join(naming.words(field.name))}. {field.schema.get('title') or ''}. {field.schema.description}"


def may_name_a_row(field: Field) -> bool:
    """By its own words, whatever its type."""
    return _NAMES_A_ROW.search(_said(field)) is not None


def may_be_id(field: Field, *, in_list: bool = False) -> bool:
    """Whether a number in this field could be taken for the id of a row."""
    schema, words = field.schema, naming.words(field.name)
    if schema.enum or field.invented or field.is_version or not words:
        return False
    if naming.singular(words[-1]) in naming.ID_WORDS:
        return True
    if any(_MEASURES.fullmatch(naming.singular(word)) for word in words):
        return False
    if may_name_a_row(field) and not re.search(r"(?i)\b(number of|how many)\b", schema.description):
        return True
    is_bounded = (schema.maximum or 10**9) <= 10**6 or schema.get("multipleOf") or schema.default
    is_count = not in_list and (naming.singular(words[-1]) != words[-1] or schema.type == "number")
    is_said = any(_MEASURES.fullmatch(naming.singular(word)) for word in naming.words(schema.description)[:12])
    return not (is_bounded or is_count or is_said or re.search(r"(?i)\b(number of|how many)\b", schema.description))


def item_of(field: Field) -> Field:
    """One item of a list, of which all that is said of the list holds."""
    item = field.schema.items or Schema({})
    keywords = {word: item.get(word) for word in ("type", "enum", "maximum", "format", "examples") if item.get(word)}
    said = {"description": f"{field.schema.description} {item.description}"}
    return Field(field.path, item if item.properties else Schema(keywords | said), required=False)


def is_phone(field: Field) -> bool:
    return _PHONE.search(_said(field)) is not None


def reaches(field: Field, text: str) -> str | None:
    """The sort of address in a text that could reach someone, if it has one outside the reserved ranges."""
    hosts = _ADDRESS.findall(text) if len(text) < 2000 else []
    if field.schema.format in ("hostname", "ipv4") or {"host", "hostname", "domain", "ip"} & {
        *naming.words(field.name)
    }:
        hosts += [text] if _HOST.fullmatch(text) else []
    if not all(map(_RESERVED_HOST.fullmatch, hosts)):
        return "an address"
    digits = re.sub(r"\D", "", text)
    is_number = _PHONE_SHAPE.fullmatch(text) and len(digits) >= 7 and (text[0] == "+" or is_phone(field))
    return "a telephone number" if is_number and not _RESERVED_PHONE.fullmatch(digits) else None


def _sentences_on(docs: Docs, operation: str, field: Field) -> list[str]:
    resource = docs.resource_of(operation)
    writes = [each for each in (resource.create, *resource.updates) if each] if resource else [operation]
    said = (docs.about(each, field.path) for each in writes if each in docs.operations)
    return list(dict.fromkeys(each for text in (field.schema.description, *said) for each in prose.sentences(text)))


def is_exclusive(docs: Docs, operation: str, field: Field, value: Json) -> bool:
    """Whether the docs suggest that one row takes this flag or choice from another."""
    if not (value is True or (isinstance(value, str) and field.schema.enum)):
        return False
    words = naming.words(field.name if value is True else value)
    if _ONE_OF_A_KIND & set(words) and value != field.schema.default:
        return True
    said = [each for each in _sentences_on(docs, operation, field) if _ONLY_ONE.search(each)]
    if value is True:
        return bool(said)
    # Of a choice, "only one" may mean one of the values.
    return value != field.schema.default and any(_mentions(each, value) or " per " in each for each in said)


def is_retiring(field: Field) -> bool:
    """A flag that takes a row out of use, which is never one that rows compete for."""
    return _RETIRING.fullmatch(naming.joined(field.name)) is not None


def _mentions(sentence: str, name: str) -> bool:
    """Issued, issuing and issue are one word here."""
    stems = [re.sub(r"(ed|ing|es|e|s)$", "", word) or word for word in naming.words(name) if word != "is"]
    words = naming.words(sentence)
    return bool(stems) and all(any(word.startswith(stem) for word in words) for stem in stems)


def final_state(docs: Docs, operation: str, field: Field, value: Json) -> str | None:
    """The sentence by which a row in this state may be beyond changing or deleting."""
    resource, choices = docs.resource_of(operation), [*map(str, docs.choices(operation, field.path, field.schema))]
    is_flag = field.schema.type == "boolean"
    if resource is None or value == (field.schema.default or False) or not (is_flag or str(value) in choices):
        return None
    name = field.name if is_flag else str(value)
    others = [each for each in choices if each != name]
    for sentence in _sentences_on(docs, operation, field):
        is_of_others = not _mentions(sentence, name) and any(_mentions(sentence, each) for each in others)
        if _FINAL.search(sentence) and not is_of_others:
            return sentence
    for sentence in _limits_on_deleting(docs, resource.delete):
        # "Only drafts" and "unless it is a draft" name the states that can go; any other wording, those that cannot.
        allowed = re.split(r"(?i)\b(?:only|unless|must|except|not (?:an?|in))\b", sentence, maxsplit=1)[1:]
        if allowed and not is_flag and any(_mentions(allowed[0], each) for each in choices):
            if not _mentions(allowed[0], name) or re.search(r"(?i)\b(not|never|no)\b|n't", allowed[0]):
                return sentence
        elif _mentions(sentence, name) or (is_flag and _mentions(sentence, f"un{naming.words(name)[-1]}")):
            return sentence
    return None


def _limits_on_deleting(docs: Docs, delete: str | None) -> Iterator[str]:
    if delete is None or delete not in docs.operations:
        return
    described = docs.operations[delete]
    yield from filter(_RESTRICTS.search, prose.sentences(described.text))
    for each in prose.sentences(docs.general_text(delete)):
        if _RESTRICTS.search(each) and re.search(r"(?i)\b(be|to) (delet|remov)", each):
            yield each
    for status in ("400", "403", "405", "409", "412", "422", "423"):
        yield from prose.sentences(described.responses[status].description) if status in described.responses else ()


def limit_elsewhere(docs: Docs, operation: str, field: Field, keyword: str) -> Json:
    """The tightest upper limit that the resource's other schemas put on a field, where its own states none."""
    resource = docs.resource_of(operation)
    if resource is None or field.schema.get(keyword) is not None:
        return None
    name, twins = identity.row_field(field.path, resource), list[Schema | None]()
    for other in (each for each in resource.operations if each in docs.operations):
        body, row = docs.operations[other].body, docs.row_schema(other)
        twins.append(body.schema.at(field.path) if body and not docs.is_read(other) else None)
        twins.append(row and (row.at(name) or _deeper(row, dotted.last(name))))
    return min((each.get(keyword) for each in twins if each and each.get(keyword) is not None), default=None)


def _deeper(row: Schema, name: str) -> Schema | None:
    inner = (each for each in row.properties.values() if "id" not in each.properties)
    return next((each.properties[name] for each in inner if name in each.properties), None)
