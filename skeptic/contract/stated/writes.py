"""What the docs' words promise of writes, read for planning. Whether they own up to a fault is asked elsewhere."""

from __future__ import annotations

import re

from skeptic.contract.docs import Docs
from skeptic.contract.model.forms import Field
from skeptic.contract.operations import Parameter, Promise
from skeptic.english import naming
from skeptic.english.promises import prose
from skeptic.english.text import plain, quoted_words

_PLACES = re.compile(r"(?i)\b(\d) ?(?:decimals?\b|places? of decimals|d\.?p\b)")
_ROUNDING = re.compile(r"(?i)round|nearest|whole|truncat|multiple|step|drop|discard")
_MUST_EXIST = re.compile(r"(?i)\bexist|unknown|no such")
_ABOUT_LISTS = re.compile(r"(?i)search|list|index|directory|catalog|feed|quer(y|ies)|report")
_REHEARSALS = re.compile(r"dry(run)?|validate(only)?|checkonly|preview|simulate")
_SAVES_NOTHING = re.compile(
    r"(?i)\b(not|nothing|no|without|never)\b[^.]*(sav|stor|modif|chang|creat|persist|writ|appl)"
)
_MERGE_PATCH = re.compile(r"(?i)merge[ -]patch|RFC ?73[89]6")
_DEEP = re.compile(_MERGE_PATCH.pattern + r"|\b(deep\w*|recursive\w*)[ -]merg|\bmerged? (deep|recursive|key by key)")
_SHALLOW = re.compile(r"(?i)replac|as a whole|shallow|top[- ]level")
_KEPT = re.compile(r"(?i)\b(keeps?|kept|unchanged|preserv\w+|stays?|retain\w*|remains?|left (as|alone)|surviv\w+)\b")
_REPLACES = re.compile(r"(?i)(replace|overwrite)s? ((an?|the) (\w+ )?)?\w+\W*$")
_DELETED = re.compile(r"(is)?(deleted|removed|trashed|archived)(at|on)?")
_IGNORED = re.compile(
    r"(?i)(?P<before>after(?:wards| which| that| the first \w+),? )?(?:(?:it|this(?: parameter)?) (?:is|will be) )?"
    r"(?:simply |silently |always )?ignored(?: if (?:given|sent|provided|set|present))?"
    r"(?P<after> after(?:wards| that| the first \w+))?\W*"
)
_FAILURES = re.compile(r"errors?|fail\w*|rejected|skipped|unprocessed\w*|invalid|ignored")
_NAMES_A_FORM = re.compile(
    r"(?i)\b(base ?(16|32|58|64)\w*|hex(adecimal)?|pem|der|json|ya?ml|xml|jwt|cron|regex\w*|regular expression"
    r"|\w*(en|de)cod(ed|ing)|format(ted)?|syntax|notation|rfc ?\d+|iso ?\d+|of the form)\b"
)


def _saying(pattern: re.Pattern[str], text: str) -> str:
    return next((each for each in prose.sentences(text) if pattern.search(each)), "")


def decimal_places(docs: Docs, operation: str, field: Field) -> Promise | None:
    """How many decimal places are kept: in words, or by the form of an amount that is sent as text."""
    if not (field.schema.places or field.schema.type in ("number", "string")):
        return None
    about, source = docs.about(operation, field.path), field.schema.pointer or "description"
    if field.schema.places:
        others = [f"`{each.name}`" for each in docs.form(operation).values() if each.path != field.path]
        wider = prose.sentences(f"{docs.text(operation)}\n\n{docs.general_text(operation)}")
        wider = [each for each in wider if not any(name in each for name in others)]
        if not any(map(_ROUNDING.search, (about, *wider))):
            return Promise(operation, field.path, "verbatim", field.schema.places, source)
    stated = {int(places): each for each in prose.sentences(about) for places in _PLACES.findall(plain(each))}
    if len(stated) != 1:
        return None
    places, quote = stated.popitem()
    return Promise(operation, field.path, "verbatim", places, source, quote)


def lists_values(field: Field) -> bool:
    """Whether its description seems to give the values that it takes."""
    return field.schema.description.count("`") > 2


def quoted_values(docs: Docs, operation: str, field: Field) -> list[str]:
    """The words that the description of a text field quotes, which may be the only values or form that it takes."""
    others = {each.name for each in docs.form(operation).values()} | {"null", "true", "false"}
    return [each for each in quoted_words(field.schema.description) if each not in others and field.is_text]


def _dangling_replies(docs: Docs, operation: str, field: Field) -> dict[str, str]:
    names = (field.name, naming.singular(field.reference or ""))
    return {
        status: reply.description
        for status, reply in docs.operations[operation].responses.items()
        if status in ("400", "404", "409", "422") and _MUST_EXIST.search(reply.description)
        if any(naming.named_in(name, reply.description) for name in names)
    }


def dangling_status(docs: Docs, operation: str, field: Field) -> int | None:
    """The one status that is declared for a reference to nothing."""
    stated = list(_dangling_replies(docs, operation, field))
    return int(stated[0]) if len(stated) == 1 and operation not in docs.tools else None


def must_exist(docs: Docs, operation: str, field: Field) -> Promise | None:
    quote, source = _saying(_MUST_EXIST, docs.about(operation, field.path)), field.schema.pointer
    if status := dangling_status(docs, operation, field):
        quote = _dangling_replies(docs, operation, field)[str(status)]
        source = f"{docs.operations[operation].pointer}/responses/{status}"
    return Promise(operation, field.path, "reference", True, source or "description", quote) if quote else None


def longest_lag(docs: Docs, read: str, write: str, search: str | None = None) -> float | None:
    """The seconds that a sentence gives for a write to show in this read."""
    elsewhere = prose.sentences(f"{docs.text(write)}\n\n{docs.general_text(read)}")
    elsewhere = [each for each in elsewhere if read in docs.model.listings or not _ABOUT_LISTS.search(each)]
    told = prose.sentences(f"{docs.text(read)}\n\n{docs.about(read, search) if search else ''}")
    told += [] if docs.promise(read, None, "consistent") else elsewhere
    stated = (each for sentence in told for each in prose.read(sentence, where="operation"))
    return next((each.value for each in stated if each.type == "lag" and each.value is not True), None)


def rehearses(operation: str, flag: Parameter) -> Promise | None:
    """That a write with this flag set stores nothing."""
    is_named = _REHEARSALS.fullmatch(naming.joined(flag.name)) and flag.schema.type == "boolean"
    quote = _saying(_SAVES_NOTHING, flag.description)
    if not (is_named and quote) or re.search(r"(?i)\bfalse\b", flag.description):
        return None
    return Promise(operation, flag.name, "effective", True, flag.pointer or "description", quote)


def merges_deeply(docs: Docs, operation: str, owner: str) -> Promise | None:
    told = f"{docs.text(operation)}\n\n{docs.about(operation, owner)}"
    quote = _saying(_DEEP, told) or _saying(_MERGE_PATCH, docs.general_text(operation))
    if not quote or _SHALLOW.search(told):
        return None
    return Promise(operation, owner, "partial_update", True, docs.operations[operation].pointer or "description", quote)


def replaces_the_row(docs: Docs, operation: str) -> Promise | None:
    described, own = docs.operations[operation], docs.promise(operation, None, "replaces")
    if own or _KEPT.search(described.text):
        return own
    general = next((each for each in docs.promises.general("replaces") if "PUT" in each.quote), None)
    if not general and _REPLACES.match(described.summary):
        return Promise(operation, None, "replaces", True, f"{described.pointer}/summary", described.summary)
    return general


def says_what_stays(docs: Docs, operation: str) -> bool:
    """Whether the docs have a word on what this update does to the fields that it leaves out."""
    return bool(replaces_the_row(docs, operation) or _KEPT.search(docs.text(operation)))


def repeats_without_a_key(docs: Docs, operation: str) -> Promise | None:
    stated = docs.promise(operation, None, "idempotent")
    return stated if stated and "key" not in stated.quote.lower() else None


def version_is_checked(operation: str, field: Field) -> Promise | None:
    """A version that nothing is said of may be one that the server only sets."""
    if not (field.is_version and field.schema.description):
        return None
    return Promise(operation, field.path, "precondition", True, field.schema.pointer or "description")


def asks_for_changes(name: str) -> bool:
    return any(word in naming.joined(name) for word in ("since", "updated", "modified", "changed"))


def marks_deletion(name: str) -> bool:
    return bool(_DELETED.fullmatch(naming.joined(name)))


def names_failures(name: str) -> bool:
    return bool(_FAILURES.fullmatch(naming.joined(name)))


def is_ignored(operation: str, parameter: Parameter) -> Promise | None:
    """Of free text that is said to be ignored: always, or once there is a row. Any other condition may not be met."""
    schema = parameter.schema
    if parameter.required or schema.type != "string" or schema.enum or schema.format or schema.pattern:
        return None
    sentences = prose.sentences(parameter.description)
    for place, sentence in enumerate(sentences):
        if said := _IGNORED.fullmatch(plain(sentence).replace(parameter.name, "it").replace("`", "")):
            is_later = bool(said["before"] or said["after"])  # then the sentence before it may say after what
            quote = " ".join(sentences[max(place - is_later, 0) : place + 1])
            if not is_later or "first" in naming.words(quote):
                return Promise(operation, parameter.name, "ignored", True, parameter.pointer or "description", quote)
    return None


def names_a_form(field: Field) -> bool:
    """Whether its docs name an encoding or a syntax, so that not any text will do."""
    return _NAMES_A_FORM.search(field.schema.description) is not None
