"""A marked text in a read that answers in words, where a change is hard to tell from the reply's own layout."""

from __future__ import annotations

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.ledger.exchange import Exchange
from skeptic.targets.custody.replies import marks_in, words_of


def of(docs: Docs, read: Exchange, path: str) -> str:
    """The words of a tool's read of one row, unless they are this field's value and nothing else."""
    resource = docs.resource_of(read.call.operation)
    if not (docs.tools and read.ok and resource and read.call.operation == resource.read) or resource.whole:
        return ""
    return words_of(read.body) if dotted.get(read.body, identity.row_field(path, resource)) is ABSENT else ""


def shows(words: str, sent: Json) -> bool:
    """Whether every text in a value is marked and stands there as it was sent."""
    if isinstance(sent, dict | list):
        return bool(sent) and all(shows(words, each) for each in (sent.values() if isinstance(sent, dict) else sent))
    return isinstance(sent, str) and bool(marks_in(sent)) and sent in words
