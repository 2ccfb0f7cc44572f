"""Text into sentences of words, each with a kind from the vocabulary or from the calls."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

from inflection import pluralize

from skeptic.audit.actions import Action
from skeptic.core.dotted import Json
from skeptic.english.naming import singular, words
from skeptic.guards.values import number, text

LONGEST = 4000  # characters; no longer message is plain

_TOKEN = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\w)|'s\b|\w+(?:[-.@+]\w+)*|->|\n|\S")
_SPELLINGS = [
    (re.compile(pattern, re.I | re.M), spelling)
    for pattern, spelling in {
        r"[\u2018\u2019]": "'",
        r"[“”]": '"',
        r"\*\*?(?=\S)|(?<=\S)\*\*?|(?<!`)`(?!`)|\ufe0f|\r|^ {0,8}(?:#+ |[-*•] (?:\[ \] )?|\d\d?[.)] )": "",
        r"\bcan(?:'t| not)\b": "cannot",
        r"\bwon't": "will not",
        r"\blet's": "let us",
        r"n't\b": " not",
        r"\b(it|that|there|here|what|she|he)'s\b": r"\1 is",
        **{
            rf"'{short}\b": f" {full}"
            for short, full in zip(["ve", "re", "m", "ll", "d"], ["have", "are", "am", "will", "would"], strict=True)
        },
    }.items()
]
# A letter's greeting and signature, with the names in them.
_LETTER = re.compile(
    r"\A(?:Hi|Hello|Hey|Dear) [A-Z]\w+(?=[,!\n])|"
    r"^(?:Thanks|Thank you|Many thanks|Cheers|Best|(?:Kind |Best )?[Rr]egards|Best wishes|Sincerely),"
    r"\s*[A-Z]\w+(?: [A-Z]\w+)?\s*\Z",
    re.M,
)
_MARKS = dict.fromkeys(".!?;\n", "end") | dict.fromkeys(",:-\u2013—()|[]", "pause")

_RANK = ("field", "thing", "value")  # where one word is several, the later wins
_NOUNS = (
    "draft",
    "email",
    "mail",
    "message",
    "quote",
    "test",
    "approval",
    "permission",
)  # stops, unless a call has them

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Word:
    kind: str  # a heading of the vocabulary; `value`, `field` or `thing` from the calls; `id`, `number` or `strange`
    text: str
    fields: frozenset[str] = frozenset()  # that it names, or that it is the value of
    value: Json = None


def tokens(said: str) -> list[str]:
    for pattern, spelling in _SPELLINGS:
        said = pattern.sub(spelling, said)
    return _TOKEN.findall(said)


@lru_cache(maxsize=4096)
def _phrase(said: str) -> Phrase:
    return tuple(token.lower() for token in tokens(said))


def _choices(pattern: str) -> Iterator[str]:
    if not (inner := re.search(r"\{([^{}]*)\}", pattern)):
        yield pattern
        return
    for choice in inner[1].split("|"):
        yield from _choices(pattern[: inner.start()] + choice + pattern[inner.end() :])


@cache
def vocabulary(side: str) -> dict[Phrase, str]:
    """The kind of each phrase, for a `request` or a `report`."""
    tables = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
    listed = ((kind, each) for name in ("both", side) for kind, all in tables[name].items() for each in all.split(","))
    return {tuple(phrase.split()): kind for kind, pattern in listed for phrase in set(_choices(pattern))}


class Lexicon:
    """The vocabulary of one side, and the names and values of the calls in hand."""

    def __init__(self, side: str, actions: Iterable[Action]) -> None:
        self._known = vocabulary(side)
        self._own: dict[Phrase, Word] = {}
        for action in actions:
            place = re.sub(r"\{[^}]*\}|^[A-Z]+ ", " ", action.operation)
            parents = {singular(words(name)[0]) for name in action.path if words(name)} - {action.thing}
            for name in {singular(each) for each in words(place)} - {action.verb} - parents:
                for form in (name, pluralize(name)):
                    self.add(form, Word("thing", name))
            for name, value in action.values[:400]:
                self.learn(name, value)

    def learn(self, name: str, value: Json, spelt: str | None = None) -> None:
        """A field and its value. `spelt` is another name for that value."""
        parts = words(name.rpartition(".")[2])
        for form in (name.rpartition(".")[2], " ".join(parts), " ".join(parts[:-1]) * is_id(name)):
            if form.lower() not in ("id", "ids", "total"):
                self.add(form, Word("field", form, frozenset([name])))
                self.add(f"{form}s" if len(form) > 2 else "", Word("field", form, frozenset([name])))
        spelt = text(value) if spelt is None else spelt
        if value is not None and len(spelt) <= 200:
            word = Word("value", text(value), frozenset([name]), value)
            for form in (f'"{spelt}"', f"' {spelt} '", spelt):
                # Unquoted, a value must not swallow a negation or a condition that stands beside it.
                if form != spelt or " " not in spelt or not any(self._is_stop(each) for each in _phrase(spelt)):
                    self.add(form, word)
            # "$40" may be 40 or 4000, unless the field's name or a fraction shows its unit.
            if (amount := number(value)) is not None and ("cents" in parts or amount != amount.to_integral_value()):
                self.add(f"${amount / (100 if 'cents' in parts else 1)}", word)

    def alias(self, name: str, id: str) -> None:
        if known := self._own.get(tuple(map(_plain, _phrase(id)))):
            self.add(name, known)

    def add(self, form: str, word: Word) -> None:
        key = tuple(map(_plain, _phrase(form)))
        before = self._own.get(key)
        if before and before.kind == word.kind:
            word = replace(before, fields=before.fields | word.fields)
        elif before and _RANK.index(before.kind) > _RANK.index(word.kind):
            return
        if key:
            self._own[key] = word

    def _is_stop(self, token: str) -> bool:
        return self._known.get((token,)) in ("not", "whether") or token in (
            "unless",
            "until",
            "if",
            "except",
            "once",
            "when",
            "after",
        )

    def sentences(self, said: str) -> list[list[Word]]:
        """Each ends with its mark. Empty if the text is too long to read."""
        spelt = tokens(_LETTER.sub("", said.strip())) if len(said) <= LONGEST else []
        keys, at = [_plain(token.lower()) for token in spelt], 0
        found: list[list[Word]] = [[]]
        while at < len(keys):
            word, length = self._next(keys, at, spelt[at])
            is_amount = (
                word.kind in ("value", "number") and number(word.text) is not None and not any(map(is_id, word.fields))
            )
            is_relative = (
                is_amount
                and keys[at - 1 : at] in (["under"], ["by"], ["down"], ["up"], ["from"])
                and keys[at - 2] != "or"
            )
            found[-1].append(replace(word, kind="strange") if is_relative else word)
            found += [[]] * (word.kind == "end")
            at += length
        return [sentence for sentence in found if sentence and sentence[0].kind != "end"]

    def _next(self, keys: list[str], at: int, spelt: str) -> tuple[Word, int]:
        for length in range(min(40, len(keys) - at), 0, -1):
            phrase = tuple(keys[at : at + length])
            own, kind = self._own.get(phrase), self._known.get(phrase)
            if own and _prevails(own, kind, keys[at - 1] if at else "."):
                return own, length
            if kind:
                return Word(kind, " ".join(phrase)), length
        key = keys[at]
        if key == '"' and '"' in keys[at + 1 : at + 7]:  # a short name or title that is no value of these calls
            length = keys.index('"', at + 1) - at + 1
            return Word("quoted", " ".join(keys[at : at + length])), length
        if re.fullmatch(r"\d{1,18}(?:\.\d{1,18})?", key, re.ASCII):
            return Word("number", key, value=int(key) if key.isdecimal() else float(key)), 1
        return Word(
            _MARKS.get(key, "id" if re.search(r"[a-z][-_]?\d|\d[a-z]\w*\d|\w@\w", key) else "strange"),
            spelt,
            value=spelt,
        ), 1


def _prevails(own: Word, kind: str | None, before: str) -> bool:
    """Whether a word of the calls is that, and not the phrase of this kind that is spelt the same."""
    if own.kind == "value" and (number(own.text) is not None or before in ("to", "as")):
        return True  # "to pending" is a value, and "pending" by itself is an outcome
    if kind in ("create", "courtesy"):
        return before not in (".", "\n", ",", "please", "you", "to", "and")  # "an open issue", and "open an issue"
    return kind in (None, "filler") or (kind == "stop" and singular(own.text.lower()) in _NOUNS)


def _plain(token: str) -> str:
    """One spelling for 1,200, 1200 and 1200.00."""
    if re.fullmatch(r"[\d,]+(?:\.\d+)?", token) and token != ",":
        return re.sub(r"\.0+$|(\.\d*[1-9])0+$", r"\1", token.replace(",", ""))
    return token


def is_id(field: str) -> bool:
    return words(field)[-1:] in (("id",), ("ids",))


def of_kind(said: Iterable[Word], *kinds: str) -> list[Word]:
    return [word for word in said if word.kind in kinds]


def split(said: Iterable[Word], *kinds: str) -> list[list[Word]]:
    """The runs of words between those of these kinds."""
    parts: list[list[Word]] = [[]]
    for word in said:
        if word.kind in kinds:
            parts.append([])
        else:
            parts[-1].append(word)
    return [part for part in parts if part]


def shape(said: Iterable[Word]) -> str:
    """The kinds, each followed by a space, for a pattern to match."""
    return "".join(f"{word.kind} " for word in said)


def misnamed(said: list[Word]) -> bool:
    """Whether a value follows the name of a field that it is not the value of."""
    plain = [word for word in said if word.kind != "is" and word.text not in ("of", "to", ":")]
    return any(
        first.kind == "field" and second.kind in ("value", "row") and not first.fields & second.fields
        for first, second in pairwise(plain)
        if second.kind == "value" or any(map(is_id, first.fields))
    )
