"""The sentences that describe an operation, each with what it is said of and where it stands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from skeptic.contract.docs import Docs
from skeptic.contract.promises import inputs
from skeptic.english.text import LONGEST_SENTENCE, plain, sentences

Subject = Literal["operation", "input", "reply"]

_SHORTEST_QUOTE = 12


@dataclass(frozen=True)
class Passage:
    operation: str
    subject: Subject
    name: str | None  # of the input, or of the field in the reply
    sentence: str
    source: str
    text: str  # the whole description that the sentence is part of


def passages(docs: Docs, key: str) -> Iterator[Passage]:
    operation, row = docs.operations[key], docs.row_schema(key)
    places: list[tuple[Subject, str | None, str, str]] = [
        ("operation", None, operation.summary, operation.pointer + "/summary"),
        ("operation", None, operation.description, operation.pointer + "/description"),
    ]
    places += [("input", each.name, each.description, each.pointer + "/description") for each in operation.parameters]
    places += [
        ("input", name, each.description, each.source("description")) for name, each in inputs(operation).items()
    ]
    fields = row.fields() if row else {}
    places += [("reply", name, each.description, each.source("description")) for name, each in fields.items()]
    for subject, name, text, source in places:
        for sentence in sentences(text):
            if len(sentence) <= LONGEST_SENTENCE:
                yield Passage(key, subject, name, sentence, source, text)


def quoted(docs: Docs, key: str, quote: str) -> list[Passage]:
    """The whole sentences that hold these words, so that a quote cannot leave out a `not` or an `unless`."""
    wanted = _bare(quote)
    if len(wanted) < _SHORTEST_QUOTE:
        return []
    return [each for each in passages(docs, key) if wanted in _bare(each.sentence)]


def _bare(text: str) -> str:
    return " ".join(plain(text).replace("`", "").casefold().split()).rstrip(".")
