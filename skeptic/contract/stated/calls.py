"""What the docs' words promise of how a call is answered. It plans checks, and excuses nothing that was seen."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skeptic.contract.docs import Docs
from skeptic.contract.model.forms import Field
from skeptic.contract.operations import Promise
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.english.promises import prose

_STRICT = re.compile(
    r"(?i)\b(must|cannot|may not|reject\w*|refus\w*|invalid|not allowed|an error|4\d\d|bounces?|turned (away|down))\b"
)
_TAKEN = re.compile(r"(?i)already|duplicate|in use|taken|unique")
_MISSING = re.compile(r"(?i)missing|not exist|n't exist|not (be )?found|deleted|\bgone\b|unknown|no such")
_REPLACED = re.compile(r"(?i)replac|updat|existing|overwr")
_EPOCH = re.compile(r"(?i)epoch|unix|posix|1970")
_OF_A_TIME = re.compile(r"(?i)\b(date|time|timestamp|datetime)s?\b")
_TIME_UNIT = re.compile(r"(?i)\b((?:milli|micro|nano)?seconds|ms|millis)\b")
_ALL_TIMES = re.compile(r"(?i)\b(all|every|each) (\w+ )?(date|time)|^\W*(dates|times|timestamps|datetimes)\b")
_SOME_TIMES = re.compile(r"(?i)\b(except|apart from|other than|but|most|some|usually|not)\b")
_PATH = re.compile(r"(?<![\w/])/[A-Za-z][\w/{}-]*")
_SIGNAL_AT_TIMES = re.compile(r"(?i)(may|might|usually|if present)[^.]*retry-after")
_CONDITIONAL = re.compile(r"(?i)\b(if|when|unless|only|yet|no longer|plan|edition|enabled|configured|none|has no)\b")
_ALWAYS = re.compile(
    r"(?i)\b(every|each|all) \w+( \w+)? (has|have|gets?|comes? with)\b|\balways (exists|has|available)|\b(works"
    r"|available|exists) for (every|any|all|each)\b"
)
_DERIVED = re.compile(
    r"(?i)\b(summary|stats|statistics|totals?|counts?|number of|how many|breakdown|metrics|history|timeline|balance"
    r"|usage)\b"
)
# These three are of names.
_OCCASIONAL = re.compile(r"(?i)latest|last|next|current|active|default")
_CLOCK = re.compile(r"(?i)access|atime|now|age$|elapsed|ttl|remaining|expires_?in")
_DELETED = re.compile(r"delet|trash")


def only_describes(docs: Docs, promise: Promise) -> bool:
    """Whether it is a sentence that says what the values are, and not that others are refused."""
    if not promise.quote or not promise.parameter:
        return False
    return not _STRICT.search(f"{promise.quote} {docs.about(promise.operation, promise.parameter)}")


def uniqueness(docs: Docs, operation: str, field: Field) -> Promise | None:
    """Said of the field itself, or by a 409 that names it."""
    described, promise = docs.operations[operation], docs.promise(operation, field.path, "unique")
    words = described.responses["409"].description if "409" in described.responses else ""
    is_named = field.is_text and naming.named_in(field.name, words)
    if promise or not (is_named and _TAKEN.search(words)) or "idempoten" in words.lower():
        return promise
    return Promise(operation, field.path, "unique", True, f"{described.pointer}/responses/409", words)


def not_for_duplicates(docs: Docs, operation: str, name: str) -> list[int]:
    """The other statuses of refusal, where the docs give 409 to a duplicate of this field."""
    described, about = docs.operations[operation], docs.about(operation, name)
    if (conflict := described.responses.get("409")) is None:
        return []
    is_named = naming.named_in(dotted.last(name), conflict.description) or "409" in about
    is_its_own = is_named and _TAKEN.search(conflict.description)
    return [
        status
        for status in (400, 422, 500)
        if (other := described.response(status)) is None
        or (is_its_own and not _TAKEN.search(other.description) and str(status) not in about)
    ]


def also_for_missing(docs: Docs, operation: str) -> list[int]:
    """The failures besides 404 that are declared for a row that is not there."""
    described = docs.operations[operation]
    meant = [reply for status, reply in described.responses.items() if status != "404"]
    meant = [reply for reply in meant if _MISSING.search(reply.description)]
    failures = range(300, 600) if meant else ()
    return [status for status in failures if any(described.response(status) is reply for reply in meant)]


def replaces_with_200(docs: Docs, operation: str) -> bool:
    replies = docs.operations[operation].responses
    return "201" in replies and "200" in replies and bool(_REPLACED.search(replies["200"].description))


def every_row_has_it(docs: Docs, operation: str) -> bool:
    """The docs say so; or it is worked out from the row, and the one 404 that they describe is about the row."""
    described, text = docs.operations[operation], docs.text(operation)
    part, declaration = described.path.rpartition("/")[2], described.response(404)
    is_of_part = declaration is not None and naming.named_in(part, declaration.description)
    members = described.result.properties if described.result else {}
    is_figures = "id" not in members and any(each.type in ("integer", "number") for each in members.values())
    is_derived = is_figures or _DERIVED.search(f"{' '.join(naming.words(part))} {text}")
    is_said = _ALWAYS.search(text) or (is_derived and not is_of_part and not _OCCASIONAL.search(part))
    return bool(is_said and not _CONDITIONAL.search(text))


def epoch_units(docs: Docs, operation: str) -> Iterator[Promise]:
    """The unit of each field of its rows that counts from 1970: by its own words, or by those on all times."""
    row, general = docs.row_schema(operation), _unit_of_all_times(docs, operation)
    for path, schema in row.fields(depth=2).items() if row else ():
        if schema.type not in ("integer", "number"):
            continue
        own = [each for each in prose.read(schema.description, where="field") if each.type == "unit"]
        for each in own if _EPOCH.search(schema.description) else ():
            yield Promise(operation, path, "unit", each.value, schema.pointer or "description", each.quote)
        words = " ".join(naming.words(dotted.last(path)))
        is_time = _OF_A_TIME.search(f"{words} {schema.description}") or words.endswith((" at", " on", "ed"))
        if general and is_time and not (own or _TIME_UNIT.search(f"{words} {schema.description}")):
            yield Promise(operation, path, "unit", general[0], "description", general[1])


def _unit_of_all_times(docs: Docs, operation: str) -> tuple[str, str] | None:
    """The unit and the sentence, where the docs name just one unit for times in general, and no exception."""
    said = [each for each in prose.sentences(docs.general_text(operation)) if _OF_A_TIME.search(each)]
    units = {each.lower() for sentence in said for each in _TIME_UNIT.findall(sentence)}
    for sentence in said if len(units) == 1 else ():
        is_of_all = _ALL_TIMES.search(sentence) and not _SOME_TIMES.search(sentence)
        if is_of_all and _EPOCH.search(sentence) and _TIME_UNIT.search(sentence):
            return units.pop().replace("ms", "milliseconds"), sentence
    return None


def strictness(docs: Docs, operation: str, *subjects: str) -> Promise | None:
    """The promise that unknown names are refused, if it is about one of these things."""
    stated = [each for each in docs.promises.of(operation) if each.type == "unknown_rejected"]
    stated += docs.promises.general("unknown_rejected")
    return next((each for each in stated if any(word in (each.quote.lower() or "body") for word in subjects)), None)


def rate_limit(docs: Docs, operation: str) -> Promise | None:
    general = (each for each in docs.promises.general("rate_limit") if _applies(each.quote, docs, operation))
    return docs.promise(operation, None, "rate_limit") or next(general, None)


def names_a_path(promise: Promise) -> bool:
    return "/" in promise.quote


def promises_retry_after(docs: Docs, operation: str) -> bool:
    general = [each for each in prose.sentences(docs.general_text(operation)) if _applies(each, docs, operation)]
    text, declaration = "\n\n".join([docs.text(operation), *general]), docs.operations[operation].responses.get("429")
    is_named = (declaration and "retry-after" in declaration.headers) or "retry-after" in text.lower()
    return bool(is_named and not docs.tools and not _SIGNAL_AT_TIMES.search(text))


def _applies(sentence: str, docs: Docs, operation: str) -> bool:
    """A sentence about the whole API speaks of this operation unless it names others only."""
    named = _PATH.findall(sentence)
    return not named or docs.operations[operation].path in named


def is_clock(name: str) -> bool:
    return bool(_CLOCK.search(name))


def means_deleted(field: str, state: Json) -> bool:
    return bool(_DELETED.search(state if isinstance(state, str) else naming.words(field)[-1]))
