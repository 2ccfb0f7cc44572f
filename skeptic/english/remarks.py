"""Sentences in which the docs go out of their way to say something of one field.

No list of verbs covers every way to own up to an oddity. But such a sentence nearly always denies or contrasts, and a
plain label or promise does not. One that no rule has understood gets the benefit of the doubt.
"""

from __future__ import annotations

import re

from skeptic.english.promises import prose
from skeptic.english.text import plain

_CONTRAST = re.compile(
    r"(?i)\b(but|though|although|however|whatever|whichever|regardless|anyway|instead|despite|even (if|when|though|so)"
    r"|never|nowhere|nothing|no(?!-)|not|cannot|old|still|stands|stays (the|as|until|put)|hangs? on|holds? on"
    r"|only (on|at) creat\w+)\b"
)
# A rule for the caller, the meaning of an empty value, or a promise that nothing odd happens.
_ORDINARY = re.compile(
    r"(?i)\b4\d\d\b|\b(refus|reject|must|need not|required|optional)|\bturned (away|down)"
    r"|\b(null|empty|blank|absent|false|true|zero|0)`? (if|when|for|until|means|while|where|on the)\b|^whether\b"
    r"|\b(no|not|never) (more|less|fewer|longer|shorter|later|earlier|larger|smaller|two|2)\b"
    r"|\b(exactly|verbatim|preserved|unchanged|untouched|unaltered|in full)\b|\bas (sent|given|typed|supplied|written"
    r"|you)\b"
    r"|\b(never|not) (be )?(trimmed|cut|truncated|rounded|changed|altered|modified|shortened|unique)"
    r"|\bnot exceed|\bor (do |does |is |are )?not\b|\b(not|nothing|no)\b.*\b(publish|charg|notif|contact|bill|mail)"
    r"|\b(not|never|instead of|rather than|no) (\w+ ){0,3}(second|another|duplicates?|twice|new)\b"
    r"|\bnot (just|only|merely)\b|\bnobody\b|\bno (1|one)\b"
)


def remark(text: str, understood: set[str]) -> str | None:
    """The first such sentence. `understood` holds those from which a promise was read."""
    for sentence in prose.sentences(text):
        clauses = [] if sentence in understood else re.split(r"[;:] ", plain(sentence))
        if any(_CONTRAST.search(each) and not _ORDINARY.search(each) for each in clauses):
            return sentence
    return None
