"""What the docs say of a field that makes a made-up value in it dangerous. Doubt always falls on the side of danger."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from skeptic.contract import patterns
from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.english.promises import prose

# A whole number is taken for someone's id unless something says that it measures.
_MEASURES = re.compile(
    r"count|amount|price|cost|total|sum|qty|quantity|size|length|width|height|weight|depth|age|year|month|week|day|hour"
    r"|minute|second|sec|ms|duration|timeout|ttl|interval|limit|max|maximum|min|minimum|rank|position|priority|score"
    r"|rating|level|percent|percentage|rate|cent|fee|tax|capacity|stock|budget|balance|value|discount|distance|offset"
    r"|sort|delay|threshold|expire|expiry|at|time|timestamp|date|estimate|progress|severity|volume|salary|credit|byte"
)
_QUANTIFIERS = {"min", "max", "minimum", "maximum", "num", "total", "n"}
_AFTER_A_HEAD = {"of", "in", "per", "for", "to", "on", "before", "after"}
_ENDS_A_SUBJECT = {"at", "who", "that", "which", "with", "whose"}
_HOW_MANY = re.compile(r"(?i)\b(number of|how (many|much|long))\b")
_IN_UNITS = re.compile(r"(?i)\bin (\w*(second|gram|met(er|re)|byte)|minute|hour|day|cent|pixel|minor unit)s\b")
_IS_AN_ID = re.compile(r"(?i)^\W*(\w+ ){0,3}(ids?|identifiers?|primary keys?)\b")
_NAMES_A_ROW = re.compile(
    r"(?i)\b(u?u?ids?|identifiers?|who|whom|users?(names?)?|logins?|handles?|members?|owners?|assignees?|authors?"
    r"|accounts?|reviewers?|recipients?|parents?|existing)\b"
)
_FOR_ADMINS = re.compile(
    r"(?i)^(?=.*\b(only|requires?|restricted|reserved)\b).*\b(admins?|administrators?|super.?users?|staff)\b"
)
_ONE_OF_A_KIND = {"default", "primary", "main", "current", "preferred", "principal", "master", "selected", "home"}
_ONLY_ONE = re.compile(
    r"(?i)\b(only|most|exactly|just) (a single|one)\b|\bone \w+( \w+)? (per|at a time)\b|\b(others?|previous|former)\b"
    r"|\b(unsets?|demotes?|exclusive|another|whichever|the rest|sole|replaces?|any existing)\b"
    r"|\b(from|on|of) the \w+ (that|which|currently|now)\b|\b(a single|the one|unique|no two)\b"
    r"|\b(takes? (it )?(over|away)|loses?|ceases?|stops? being|supersedes?|displaces?|the (old|current|last) \w+)\b"
)
_RETIRING = re.compile(r"(is)?(archived?|deleted|trashed|hidden|closed|done|completed|cancell?ed|draft|disabled)")
_FINAL = re.compile(
    r"(?i)\b(final|irreversibl[ey]|irrevocabl[ey]|permanent(ly)?|for good|one[- ]way|immutable|no way back)\b"
    r"|\b(terminal|(?<=[a-z] )forever|frozen|freezes?|lock(s|ed)|seal(s|ed)|no (undo|going back))\b"
    r"|(not|n't|never|no longer) (go back|be (undone|reversed|reverted|reopened|changed|edited|modified|unset))"
)
_UNDELETABLE = re.compile(
    r"(?i)((not|n't|never|no longer|neither) be|be neither)( \w+,?){0,3} (deleted|removed)"
    r"|\b(prevents?|blocks?|protect\w*)( \w+){0,4} (delet|remov)"
)
_ALLOWS = re.compile(r"(?i)\b(?:only|unless|must|except|not (?:an?|in))\b")
_DELETES_A = re.compile(r"(?i)^(?:delete|remove|discard)s? an?\b(?=( \w+){1,2}\W*$)")
_UPSERTS = re.compile(
    r"(?i)\b(upsert\w*|replac\w+|overwrit\w+|merg\w+|updat\w+|already|exists?|existing|unique|idempotent)\b"
    r"|\bone( \w+){0,2} (per|for each)\b|^(set|save)s?\b"
)
_ON_DEMAND = re.compile(
    r"(?i)\b(unknown|missing|new ones?|not (yet )?exist\w*)\b[^.]*\b(is|are|be|gets?) (created|added|made)\b"
    r"|\b(created|added|made)\b[^.]*\b(on demand|on the fly|on first use|automatically|as needed"
    r"|(if|when)( \w+){0,3} (new|missing|unknown|needed|exists?))\b"
)
_OTHERS = re.compile(r"(?i)\b(others?|rest|later|following|subsequent|siblings?|existing|after it)\b")
_SHIFTS = re.compile(r"(?i)\b(shift|move|push|renumber|reorder|bump|make room)")
_RESTRICTS = re.compile(
    r"(?i)\b(only|cannot|can't|never|unless|except|must|refus\w+|reject\w*|409|while|until|kept)\b"
    r"|\b(fails?|errors?|protected|forbidden|stays?|remains?|retained|not (allowed|possible|permitted)|403|422)\b"
    r"|\b(not|no longer) be\b"
)
_PHONE = re.compile(
    r"(?i)phone|mobile|\b(tel|fax|cell|sms|msisdn|whatsapp|e\W?164|dial\w*|caller|pager|landline|hotline|voice\w*)\b"
    r"|\b(contact|call ?back|emergency|notify|forward\w*|to|from) (number|no)\b|\bnumber\b.*\b(call|text|ring|reach)"
)
_PHONE_SHAPE = re.compile(r"(\+|(?:tel|sms|whatsapp):\+?)?[\d ()./-]{7,24}")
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
_HOST = re.compile(r"(?i)((?:[\w-]+\.)+[a-z]{2,}|(?:\d{1,3}\.){3}\d{1,3}|localhost)(:\d+)?(/\S*)?")
_FOR_HOSTS = re.compile(r"(?i)\b(host\w*|domains?|ip|server|endpoint|(web)?site|address|url|origin|fqdn)\b")
_SURELY_A_HOST = re.compile(r"(?i).+\.(com|org|net|io|co|dev|edu|gov|uk|de|local|internal|\d+)")
_RESERVED_HOST = re.compile(
    r"(?i)(.+\.)?(example\.(com|org|net)|example|test|invalid)\.?|(192\.0\.2|198\.51\.100|203\.0\.113)\.\d+"
)


def _said(field: Field) -> str:
    return f"{' '.join(naming.words(field.name))}. {field.schema.get('title') or ''}. {field.schema.description}"


def is_reserved(docs: Docs, operation: str) -> bool:
    """Whether the docs keep an operation for administrators."""
    return any(map(_FOR_ADMINS.search, prose.sentences(docs.operations[operation].text)))


def may_name_a_row(field: Field) -> bool:
    """By its own words, whatever its type."""
    return _NAMES_A_ROW.search(_said(field)) is not None


def may_be_id(field: Field, *, in_list: bool = False) -> bool:
    """Whether a number in this field, or a text of digits, could be taken for the id of a row."""
    schema, words = field.schema, [*map(naming.singular, naming.words(field.name))]
    if schema.enum or field.invented or field.is_version or not words:
        return False
    is_counted = _HOW_MANY.search(schema.description) is not None
    if words[-1] in naming.ID_WORDS or (_IS_AN_ID.search(schema.description) and not is_counted):
        return True
    # The last word says what a name is of: a budget holder is no budget. So does one before "in", "per" or "of".
    heads = [word for word, after in itertools.pairwise([*words, "of"]) if after in _AFTER_A_HEAD]
    if words[0] in _QUANTIFIERS or any(map(_MEASURES.fullmatch, heads)):
        return False
    if may_name_a_row(field) and not is_counted:
        return True
    is_bounded = (schema.maximum or 10**9) <= 10**6 or schema.get("multipleOf") or schema.default
    is_count = not in_list and (words[-1] != naming.words(field.name)[-1] or schema.type == "number")
    opening = itertools.takewhile(lambda word: word not in _ENDS_A_SUBJECT, naming.words(schema.description)[:12])
    is_said = _IN_UNITS.search(schema.description) or any(_MEASURES.fullmatch(naming.singular(w)) for w in opening)
    return not (is_bounded or is_count or is_said or is_counted)


def takes_digits_as_id(field: Field) -> bool:
    """Digits of one fixed length are a code, such as a postcode, unless the field speaks of rows."""
    schema = field.schema
    if schema.type != "string" or not schema.pattern:
        return may_name_a_row(field) if schema.type == "string" else may_be_id(field)
    lengths = sum(patterns.matches(schema.pattern, "7" * length) is True for length in range(1, 6))
    return may_name_a_row(field) or (lengths > 2 and may_be_id(field))


def item_of(field: Field) -> Field:
    """One item of a list, of which all that is said of the list holds."""
    item = field.schema.items or Schema({})
    keywords = {
        word: item.get(word) for word in ("type", "enum", "maximum", "format", "examples", "pattern") if item.get(word)
    }
    said = {"description": f"{field.schema.description} {item.description}"}
    return Field(field.path, item if item.properties else Schema(keywords | said), required=False)


def is_phone(field: Field) -> bool:
    return _PHONE.search(_said(field)) is not None


def reaches(field: Field, text: str) -> str | None:
    """The sort of address in a text that could reach someone, if it has one outside the reserved ranges."""
    hosts = _ADDRESS.findall(text) if len(text) < 2000 else []
    if bare := len(text) < 300 and _HOST.fullmatch(text):
        is_for_hosts = field.schema.format in ("hostname", "ipv4") or _FOR_HOSTS.search(_said(field))
        hosts += [bare[1]] if is_for_hosts or _SURELY_A_HOST.fullmatch(bare[1]) else []
    if not all(map(_RESERVED_HOST.fullmatch, hosts)):
        return "an address"
    digits, number = re.sub(r"\D", "", text), _PHONE_SHAPE.fullmatch(text)
    is_number = number and len(digits) >= 7 and (number[1] or is_phone(field))
    return "a telephone number" if is_number and not _RESERVED_PHONE.fullmatch(digits) else None


def may_land_on_a_row(docs: Docs, create: str, field: Field) -> bool:
    """Whether the docs suggest that a create can replace or return the row that has this field's value."""
    said = (docs.operations[create].text, field.schema.description)
    statuses = docs.operations[create].responses
    return ("200" in statuses and "201" in statuses) or any(map(_UPSERTS.search, said))


def makes_what_stays(docs: Docs, operation: str, field: Field) -> bool:
    """Whether new values in this field make rows on demand, of a sort that no operation deletes."""
    said = " ".join(_sentences_on(docs, operation, field))
    if not _ON_DEMAND.search(said):
        return False
    nouns = {naming.singular(word) for word in naming.words(f"{field.name} {said}")}
    others = (each for each in docs.model.resources.values() if each is not docs.resource_of(operation))
    named = [each for each in others if naming.noun(each.name.rpartition(".")[2]) in nouns]
    return bool(named) and not any(each.delete for each in named)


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
    return bool(stems) and all(
        any(word.startswith(stem) and (len(stem) > 2 or len(word) < 6) for word in words) for stem in stems
    )


def final_state(docs: Docs, operation: str, field: Field, value: Json) -> str | None:
    """The sentence by which a row with this value may be beyond changing or deleting."""
    resource, choices = docs.resource_of(operation), [*map(str, docs.choices(operation, field.path, field.schema))]
    is_flag = field.schema.type == "boolean"
    if resource is None or not value or value == field.schema.default:
        return None
    if not (is_flag or str(value) in choices):
        # A time of posting, say, that seals the row by being set.
        return next(filter(_UNDELETABLE.search, prose.sentences(field.schema.description) * (not choices)), None)
    name = field.name if is_flag else str(value)
    others = [each for each in choices if each != name]
    for sentence in _sentences_on(docs, operation, field):
        if not (_FINAL.search(sentence) or _UNDELETABLE.search(sentence)):
            continue
        # A kind that is fixed at creation is no state, and keeps no row from being deleted.
        is_of_all = is_flag or field.is_state or _UNDELETABLE.search(sentence)
        if _mentions(sentence, name) or (is_of_all and not any(_mentions(sentence, each) for each in others)):
            return sentence
    for sentence in _said_of_deleting(docs, resource.delete):
        # "Only drafts" and "deletes a draft" name the states that can go; any other wording, those that cannot.
        lead = _ALLOWS.search(sentence) or (field.is_state and _DELETES_A.search(sentence))
        allowed = sentence[lead.end() :] if lead and not is_flag else ""
        if any(_mentions(allowed, each) for each in choices):
            if not _mentions(allowed, name) or re.search(r"(?i)\b(not|never|no)\b|n't", allowed):
                return sentence
        elif (
            name != naming.noun(resource.name)
            and _RESTRICTS.search(sentence)
            and (_mentions(sentence, name) or (is_flag and _mentions(sentence, f"un{naming.words(name)[-1]}")))
        ):
            return sentence
    return None


def _said_of_deleting(docs: Docs, delete: str | None) -> Iterator[str]:
    if delete is None or delete not in docs.operations:
        return
    described = docs.operations[delete]
    yield from prose.sentences(described.text)
    for each in prose.sentences(docs.general_text(delete)):
        if _RESTRICTS.search(each) and re.search(r"(?i)\b(be|to) (delet|remov)", each):
            yield each
    for status in ("400", "403", "405", "409", "412", "422", "423"):
        reason = described.responses[status].description if status in described.responses else ""
        yield from (f"409 {each}" for each in prose.sentences(reason))


def shifts_others(field: Field) -> bool:
    """Whether a row that takes this place in an order moves the rows that are there."""
    return any(_OTHERS.search(each) and _SHIFTS.search(each) for each in prose.sentences(field.schema.description))


def limit_elsewhere(docs: Docs, operation: str, field: Field, keyword: str) -> Json:
    """The tightest upper limit that the resource's other schemas put on a field, where its own is looser or absent."""
    resource = docs.resource_of(operation)
    if resource is None:
        return None
    name, promise = identity.row_field(field.path, resource), "maximum" if keyword == "maximum" else "max_length"
    limits: list[Json] = []
    for other in (each for each in resource.operations if each in docs.operations):
        body, row = docs.operations[other].body, docs.row_schema(other)
        twins = [row and (row.at(name) or _deeper(row, dotted.last(name)))]
        if body and not docs.is_read(other):
            twins.append(body.schema.at(field.path))
            in_prose = docs.promised(other, field.path, promise)
            limits += [in_prose] if in_prose != docs.promised(operation, field.path, promise) else []
        limits += [each.get(keyword) for each in twins if each]
    own = field.schema.get(keyword)
    return min((each for each in limits if type(each) in (int, float) and (own is None or each < own)), default=None)


def _deeper(row: Schema, name: str) -> Schema | None:
    inner = (each for each in row.properties.values() if "id" not in each.properties)
    return next((each.properties[name] for each in inner if name in each.properties), None)
