"""What prose says of an input that is left out of a call, or out of the schema."""

from __future__ import annotations

import re

from skeptic.contract.docs import Docs
from skeptic.contract.model import paging
from skeptic.contract.operations import Operation, Parameter, Promise
from skeptic.contract.schema import Schema
from skeptic.english import naming
from skeptic.english.promises import prose

_LEFT_OUT = re.compile(r"(?i)default|unless|omit|without|leave|left|absent|\bnot\b|otherwise|required|must")
# How prose shows that a word is an argument: it is given a number, or the reader is told to send it.
_AS_ARGUMENT = re.compile(
    r"""["'`]?\b(\w+)["'`]\s*:\s*\d|\b(\w+)=\d|\b(?:use|pass|set|send|give|specify)\s+(?:the\s+|an?\s+)?`?(\w+)`?\s+to\b"""
    r"|`?\b(\w+)`?\s+(?:parameter|argument)\b",
    re.IGNORECASE,
)
_WITHDRAWN = re.compile(r"(?i)\b(no|not|never|cannot|ignored|removed|deprecated|unsupported|formerly|instead)\b|n't")


def tells_of_its_absence(docs: Docs, operation: str, parameter: Parameter) -> bool:
    """Whether the docs may say what a call without it does."""
    about = f"{parameter.description}\n\n{parameter.schema.description}"
    told = prose.sentences(f"{docs.text(operation)}\n\n{docs.general_text(operation)}")
    subject = [word for word in naming.words(parameter.name) if word not in naming.ID_WORDS]
    naming_it = [each for each in told if set(subject) <= set(naming.words(each))]
    return bool(docs.promised(operation, parameter.name, "default")) or any(map(_LEFT_OUT.search, [about, *naming_it]))


def _is_size(name: str) -> bool:
    """Whether it would be taken for the page size if the schema had it."""
    asking = Operation("", "GET", "/", parameters=(Parameter(name, "query", Schema({"type": "integer"})),))
    listing = paging.guess_listing(asking, is_collection=True)
    return bool(listing and listing.size)


def size_in_prose(docs: Docs, operation: str) -> Promise | None:
    """A page size that the operation's text tells the caller to send, and that its schema lacks."""
    described, told = docs.operations[operation], prose.sentences(docs.text(operation))
    paths = [*(each.name for each in docs.inputs(operation)), *(described.result.fields() if described.result else ())]
    declared = {naming.joined(path.rpartition(".")[2]) for path in paths}
    for sentence in told:
        for name in (word for found in _AS_ARGUMENT.finditer(sentence) for word in found.groups() if word):
            about = " ".join(each for each in told if name in each)
            is_of_another = any(key in about for key in docs.operations if key not in operation)
            # A word such as `count` in an example may as well be a member of the reply.
            is_a_size = _is_size(name) and naming.joined(name) not in {*declared, "count", "rows", "length"}
            if is_a_size and not (is_of_another or _WITHDRAWN.search(about)):
                return Promise(operation, name, "page_size", True, described.pointer or "description", sentence)
    return None
