"""What the docs say of the optional inputs of a read: which needs another, and which shapes the row that comes back."""

from __future__ import annotations

import re

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Parameter, Promise
from skeptic.english import naming
from skeptic.english.text import sentences

# "Only applies with" and "is ignored without" say what happens alone, so they promise no refusal.
_SENT = "(?:used|sent|given|specified|set|provided|supplied|passed)"
_BESIDE = "(?:together|along|in conjunction|in combination) with"
_NEEDS = re.compile(
    rf"(?i)(?:\b(?:(?:can|may) only be {_SENT}|only (?:allowed|permitted)) (?:{_BESIDE}|with|if|when)"
    rf"|\b(?:can ?not|can't|may not|must not) be {_SENT} without"
    rf"|\bmust be (?:{_SENT} {_BESIDE}|used with|accompanied by)"
    r"|^\W*(?:(?:it|this(?: \w+)?) )?(?:also )?requires(?: that)?)"
    r" (?:the |an? )?(?:parameter )?\W?([\w.-]*\w)\W?(?: (?:parameter|argument))?"
    r"(?: (?:is|to be) (?:also )?(?:set|given|sent|provided|specified|present))?(?: too| as well)?\W*$"
)
_ALONE = re.compile(r"(?i)ignor|no effect|otherwise|default")
_SHOWS = re.compile(r"(?i)\b(includ|exclud|omit|embed|hid(e|ing)|leav(e|ing) out)")
_LIMITS = re.compile(r"(?i)\b(only|limit|filter|restrict)")


def needs_another(docs: Docs, operation: str, parameter: Parameter) -> Promise | None:
    """Its value is the other input, which a call may leave out and which has no default."""
    for sentence in () if _ALONE.search(parameter.description) else sentences(parameter.description):
        said = _NEEDS.search(sentence)
        other = docs.input(operation, said[1]) if said else None
        if other and other != parameter and not (other.required or docs.promise(operation, other.name, "default")):
            return Promise(operation, parameter.name, "needs", other.name, parameter.pointer or "description", sentence)
    return None


def member_switched(docs: Docs, operation: str, parameter: Parameter) -> str | None:
    """The member of the row that a flag is named after, and is said to bring in or leave out."""
    row, words = docs.row_schema(operation), naming.words(parameter.name)
    if row is None or parameter.schema.type != "boolean" or not _SHOWS.search(parameter.description):
        return None
    names = ("".join(words), "".join(words[1:]) if words[0] in ("include", "exclude", "with", "omit", "hide") else "")
    return next((name for name in row.properties if naming.joined(name) in names), None)


def entries_filtered(docs: Docs, operation: str, parameter: Parameter) -> tuple[str, str] | None:
    """The list in the row, and the field of its entries, that a filter is named after: `line_status`, for one."""
    row, wanted = docs.row_schema(operation), naming.joined(parameter.name)
    if row is None or parameter.schema.type != "string" or not _LIMITS.search(parameter.description):
        return None
    found = [
        (name, field)
        for name, member in row.properties.items()
        for field in (member.items.properties if member.items else ())
        if wanted in (naming.noun(name) + naming.joined(field), naming.joined(name) + naming.joined(field))
        or (wanted == naming.joined(field) and naming.named_in(name, parameter.description))
    ]
    return found[0] if len(found) == 1 else None
