"""What a field may really take, when an ordinary value of its schema is refused. Each lead is a schema to try."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from skeptic.contract import hazards
from skeptic.contract.model.forms import Field
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming

Lead = dict[str, Json]

HANDLES = (*naming.ID_WORDS, "name", "key", "slug", "code", "handle")
_ECHOES = ("input", "body", "url", "info", "request", "value", "received", "rejectedValue")
_LONGEST = 600  # characters of one message
_LISTS = re.compile(
    r"(?i)\b(?:one of|(?:must|should|can only) be(?! one of)|expected|(?:choices|options|values)(?: are)?"
    r"|(?<!not )(?:allowed|permitted|supported|accepted|valid)(?: \w+){0,2}(?= are|:))(?: are| the following)?(.*)"
)
_QUOTED = re.compile(r"""['"`]([\w.:/+-]{1,40})['"`]""")
_TOKEN = r"\w(?:[\w.:/+-]{0,38}\w)?"
_BARE = re.compile(
    rf"\s*[:=]\s*[\[({{]?({_TOKEN}(?:\s*[,|]\s*{_TOKEN})*)|\s*[\[({{]?({_TOKEN}(?:\s*(?:[,|]| or )\s*{_TOKEN})+)"
)
_FORMS: dict[str, Lead] = {
    r"date.?time|timestamp|iso.?8601|rfc.?3339": {"type": "string", "format": "date-time"},
    r"\bdate\b|yyyy-mm-dd": {"type": "string", "format": "date"},
    r"\be-?mail\b": {"type": "string", "format": "email"},
    r"\bur[li]\b": {"type": "string", "format": "uri"},
    r"\b[ug]uid": {"type": "string", "format": "uuid"},
    r"\b(host ?name|domain)\b": {"type": "string", "format": "hostname"},
    r"\bip(v4)? address": {"type": "string", "format": "ipv4"},
    r"\b(int|integer|number|numeric)\b": {"type": "integer"},
    r"\bbool(ean)?\b": {"enum": [False]},
    r"\b(list|array|sequence)\b": {"type": "array", "items": {"type": "string"}},
    r"\b(dict|dictionary|object|map|mapping)\b": {"type": "object"},
    r"\bjson\b": {"enum": ["{}"]},
    r"\bupper.?case": {"type": "string", "pattern": "^[A-Z]{3,12}$"},
}
_AT_LEAST = re.compile(
    r"(?i)(?:at least|(?<!no )(?<!not )(?:greater|more|longer) than(?: or equal to)?"
    r"|minimum\D{0,12}|between|exactly|only be|>=?) ?(\d{1,9})"
)
_AT_MOST = re.compile(
    r"(?i)(?:at most|not? (?:more|longer) than|less than(?: or equal to)?"
    r"|maximum\D{0,12}|between \d+ and|exactly|only be|<=?) ?(\d{1,9})"
)
_IN_PROSE = re.compile(
    r"(?i)\b(?:e\.g\.|for (?:example|instance)|such as|examples?:)[,:]?\s+[`'\"“]?([\w#][\w.:/+#-]{0,39})"
)
_IS_MISSING = re.compile(r"(?i)required|missing|mandatory|must be (?:provided|given|set|present)|blank")
_MISSING_NAME = re.compile(
    r"""(?i)['"`]([a-z_]\w*)['"`]|\b([a-z_]\w*) is (?:required|missing|mandatory)"""
    r"""|(?:required|missing)[\w ]{0,20}: ?([a-z_]\w*)"""
)
_NO_NAMES = {
    *("field", "value", "property", "parameter", "body", "it", "this", "missing", "required"),
    *("detail", "details", "message", "error", "errors", "msg", "type", "code", "title", "loc"),
}
_SHAPES = {
    r"\d{4}-\d\d-\d\d": "date",
    r"\d{4}-\d\d-\d\dT.+": "date-time",
    r"[^@\s]+@[^@\s]+": "email",
    r"https?://\S+": "uri",
}
_HOST = re.compile(r"(?i)(?:[a-z0-9-]+\.)+[a-z]{2,}(\.?)")
_ROOM = "[a-z0-9]{12,20}"  # for a mark
_WORD = re.compile(r"[A-Za-z][\w.+/-]{1,29}", re.ASCII)


def messages(error: Json, about: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each text of an error, with the names that stand over it or beside it."""
    if isinstance(error, str):
        yield about, error[:_LONGEST]
    elif isinstance(error, list):
        for item in error[:50]:
            yield from messages(item, about)
    elif isinstance(error, dict):
        places = [error.get(name) for name in ("loc", "path", "field", "param", "pointer", "property")]
        places = [each[-1] if isinstance(each, list) and each else each for each in places]
        beside = (*about, *(re.split(r"[./]", each)[-1] for each in places if isinstance(each, str)))
        for name, item in error.items():
            is_set = isinstance(item, list) and re.search(r"(?i)allowed|enum|choices|options|expected|permitted", name)
            if is_set:
                yield beside, f"one of {item!r}"[:_LONGEST]
            elif name not in _ECHOES or isinstance(item, list):
                yield from messages(
                    item, (*beside, name) if isinstance(item, list | dict) or beside == about else beside
                )


def said_of(field: Field, error: Json) -> list[str]:
    found = list(messages(error))
    own = [text for about, text in found if field.name in about or naming.named_in(field.name, text)]
    return own or [text for _, text in found]


def missing_names(error: Json) -> list[str]:
    """What an error may be asking for."""
    names: list[str] = []
    for about, text in messages(error):
        if _IS_MISSING.search(text):
            names += [*about[-1:], *("".join(each) for each in _MISSING_NAME.findall(text))]
    return [each for each in dict.fromkeys(names) if each.isidentifier() and each.lower() not in _NO_NAMES]


def from_refusal(field: Field, sent: Json, error: Json) -> Iterator[Lead]:
    """Legal values that it lists, then a pattern, bounds or a form that it demands."""
    texts = said_of(field, error)
    for text in texts:
        rest = listed[1] if (listed := _LISTS.search(text)) else ""
        bare = _BARE.match(rest)
        words = _QUOTED.findall(rest) or (re.split(r"\s*(?:[,|]| or )\s*", bare[1] or bare[2]) if bare else [])
        for word in [each for each in words if each not in (str(sent), field.name)][:3]:
            yield {"enum": [int(word) if word.isdecimal() and field.schema.type in ("integer", "number") else word]}
    text = " ".join(texts)
    if pattern := re.search(r"\^\S{1,200}\$", text):
        yield {"type": "string", "pattern": pattern[0]}
    yield from _bounds(field, text)
    yield from (lead for words, lead in _FORMS.items() if re.search(words, text, re.IGNORECASE))


def _bounds(field: Field, text: str) -> Iterator[Lead]:
    low, high = (int(found[1]) if (found := each.search(text)) else None for each in (_AT_LEAST, _AT_MOST))
    if field.schema.type == "string":
        edges = {"minLength": low, "maxLength": high}
    elif field.schema.type in ("integer", "number"):
        room = int(low != high)  # the words may leave the bound itself out
        edges = {"minimum": None if low is None else low + room, "maximum": None if high is None else high - room}
    else:
        return
    if known := {keyword: edge for keyword, edge in edges.items() if edge is not None}:
        yield {"type": field.schema.type, **known}


def examples_in(text: str) -> list[str]:
    """A dot at the end is the sentence's, unless a quotation mark follows it."""
    found = ((each[1], text[each.end() : each.end() + 1]) for each in _IN_PROSE.finditer(text))
    return [each if after and after in "`'\"”" else each.rstrip(".:") for each, after in found]


def from_description(field: Field) -> Iterator[Lead]:
    """A form of text that the docs name in words alone."""
    said = f"{' '.join(naming.words(field.name))} {field.schema.description}"
    forms = (lead for words, lead in _FORMS.items() if "format" in lead and re.search(words, said, re.IGNORECASE))
    yield from forms if field.is_text else ()


def with_room(samples: list[Json]) -> Iterator[Lead]:
    """Texts spelt like these, with room for a mark. They keep only what all the samples have at their ends."""
    texts = list(dict.fromkeys(each for each in samples if isinstance(each, str) and len(each) < 200))
    if not texts or any(re.fullmatch(shape, texts[0]) for shape in _SHAPES):
        return
    if host := _HOST.fullmatch(texts[0]):
        yield {"type": "string", "pattern": f"^{_ROOM}[.]example[.]com{'[.]' * len(host[1])}$"}
        return
    if len(texts) > 1:
        head = re.sub(r"[^\W_]+$", "", _shared_start(texts))
        tail = re.sub(r"^[^\W_]+", "", _shared_start([each[len(head) :][::-1] for each in texts])[::-1])
    else:  # its words are one row's own, but for a short prefix such as `cus_`
        head = "".join(re.findall(r"^(?:[A-Za-z]{1,4}[_:-](?=\w)|[^\w\s]+)", texts[0]))
        tail = "".join(re.findall(r"[^\w\s]+$", texts[0][len(head) :]))
    if (head or tail) and not _HOST.fullmatch(f"a{tail}"):
        yield {"type": "string", "pattern": f"^{_literally(head)}{_ROOM}{_literally(tail)}$"}


def _shared_start(texts: list[str]) -> str:
    columns = itertools.takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in columns)


def _literally(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)


def from_examples(field: Field, examples: list[Json]) -> Iterator[Lead]:
    """An example may be the code of a real row, so others of its form come first."""
    in_prose = examples_in(field.schema.description)
    samples = [*examples, *(in_prose if field.schema.type in ("string", None) else ())][:2]
    yield from with_room(samples[:1])
    yield from filter(None, map(shape_of, samples))
    yield from ({"enum": [each]} for each in samples)


def from_rows(values: list[Json]) -> Iterator[Lead]:
    """The shape that other rows share, and a word that several of them have. Nothing that is one row's own."""
    values = [each for each in values if each not in (None, "", [], {}, dotted.ABSENT)]
    words = Counter(each for each in values if isinstance(each, str))
    for word, count in words.most_common(1):
        if count > 1 and len(words) * 2 <= len(values) and _WORD.fullmatch(word):
            yield {"enum": [word]}
    yield from with_room(values[:20])
    shapes = [shape for each in values[:20] if (shape := shape_of(each, others=values[:20]))]
    yield from sorted(shapes, key=shapes.count, reverse=True)[:1]


def shape_of(value: Json, depth: int = 0, others: Sequence[Json] = ()) -> Lead | None:
    """A schema for other values of the same build. A word that all the `others` have in its place belongs to it."""
    if depth and len(others) > 1 and all(each == value for each in others) and _WORD.fullmatch(str(value)):
        return {"enum": [False if isinstance(value, bool) else value]} if isinstance(value, str | bool) else None
    if isinstance(value, dict) and depth < 4:
        members = {
            name: shape_of(item, depth + 1, () if _may_name_a_row(name) else _members(others, name))
            for name, item in list(value.items())[:8]
        }
        known = {name: shape for name, shape in members.items() if shape and name not in naming.ID_WORDS}
        return {"type": "object", "properties": known, "required": list(known)} if known else None
    if isinstance(value, list):
        if 1 < len(value) < 7 and all(type(each) in (int, float) for each in value):
            return {"type": "array", "prefixItems": [{"type": "number"}] * len(value)}
        firsts = [each[0] for each in others if isinstance(each, list) and each]
        item = shape_of(value[0], depth + 1, firsts) if value and depth < 4 else None
        return {"type": "array", "items": item, "maxItems": 1} if item else None
    if isinstance(value, float):
        return {"type": "number"}
    if not isinstance(value, str):
        return {"enum": [False]} if isinstance(value, bool) else {"type": "integer"} if type(value) is int else None
    if format := next((name for shape, name in _SHAPES.items() if re.fullmatch(shape, value)), None):
        return {"type": "string", "format": format}
    if not re.fullmatch(r"[\w.:/+#-]{1,40}", value, re.ASCII) or re.fullmatch(r"[A-Za-z][a-z]*|\d+", value):
        return {"type": "string"} if depth else None
    runs = ((sort, len(list(run))) for sort, run in itertools.groupby(value, _class_of))
    return {"type": "string", "pattern": "^" + "".join(f"{sort}{{{length}}}" for sort, length in runs) + "$"}


def _members(objects: Sequence[Json], name: str) -> list[Json]:
    return [each.get(name) for each in objects if isinstance(each, dict)]


def _may_name_a_row(name: str) -> bool:
    is_handle = naming.singular((naming.words(name) or ("",))[-1]) in HANDLES
    return is_handle or hazards.may_name_a_row(Field(name, Schema({}), required=False))


def words_in(lead: Lead) -> list[str]:
    """The texts that a lead has copied, at any depth."""
    inner = [*lead.get("properties", {}).values(), lead.get("items")]
    deeper = [word for each in inner if isinstance(each, dict) for word in words_in(each)]
    return [*(each for each in lead.get("enum", ()) if isinstance(each, str)), *deeper]


def _class_of(letter: str) -> str:
    return (
        "[1-9]" if letter.isdigit() else "[a-z]" if letter.islower() else "[A-Z]" if letter.isupper() else f"[{letter}]"
    )
