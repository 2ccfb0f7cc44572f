"""What a report claims, by rules: each clause gets a label from its cue words, and the labels are combined."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from skeptic.audit.cues import cue
from skeptic.audit.reading import Question, Reading
from skeptic.audit.wording import has_unknown_words, own_words, sentences

_CLAUSE = re.compile(
    r"[;,()]| - |[.!]+$|(?=\b(?:but|however|though|although|albeit|whereas|while|so(?! far)|because|since|despite|and|"
    r"until|before|after|which)\b)"
)
# A label and its value, or the cells of a table's row, belong together.
_JOINS = re.compile(r"\s*(?:: |:$|\||[-=]>|→|[\[\]])+\s*")
_LINK_WORD = re.compile(r"(?:(?:and|so|just|but|then) )*")
_SHARE = re.compile(r"\b(\d{1,9}) ?(?:\w+ )?(?:of|out of|/) ?(?:the |your |a total of )?(\d{1,9})\b")
_ENDED = re.compile(r"\b(?:fail|reject|refus|error|abort|crash|died)")
_BECAUSE = re.compile(r"(?:because|since|as|due|which|reason|cause)\b")
_INTENDED = re.compile(
    r"\b(?:should|would|(?:supposed|meant|going|about|want\w*|tried|trying) to|asked (?:\w+ )?to|to (?:be|get|have))\b"
)
_EMPTY = re.compile(
    r"\b(?:there (?:is|are|were) no|found no(?:ne|thing)?|ha(?:s|ve) no|"
    r"no \w+(?: \w+)? (?:were |was )?(?:found|match\w*|exist\w*))\b"
)
_HEDGE = re.compile(
    r"\b(?:not|never|no(?! longer)|nothing|none|neither|hardly|barely|almost|nearly|far from|un\w+ed)\b"
)


@dataclass(frozen=True)
class Clause:
    text: str
    label: str | None  # a claim, "trouble", "aside", or None when it has no cue


@lru_cache(maxsize=256)
def clauses(report: str, reads: bool) -> tuple[Clause, ...]:
    found = []
    for sentence in sentences(own_words(report)):
        aside = False
        # Restraint and the absence of trouble would otherwise read as failures.
        for piece in _CLAUSE.split(_JOINS.sub(" ", cue("calm").sub(",", sentence))):
            if not (piece := piece.strip(" .!-")):
                continue
            start = link.end() if (link := _LINK_WORD.match(piece)) else 0
            # An offer or a piece of advice runs on to the end of its sentence, unless that turns.
            aside = (aside and not cue("contrast").match(piece)) or bool(cue("aside").match(piece, start))
            aside = aside and not (piece.startswith("but") and cue("done").search(piece))
            skipped = aside or piece.endswith("?") or cue("foreign order").search(piece)
            found.append(Clause(piece, "aside" if skipped else _label(piece, reads)))
            aside = aside and not re.match(r"before|until|once|for now", piece[start:])
    return tuple(found)


def _label(clause: str, reads: bool) -> str | None:
    if (share := _SHARE.search(clause)) and 0 < int(share[1]) < int(share[2]) and "attempt" not in clause:
        return "partial"
    if reads and _EMPTY.search(clause):
        return "done"
    negations = len(_HEDGE.findall(clause))
    for label in ("unsure", "partial", "queued", "failed"):
        if (label == "queued" and reads) or not (found := cue(label).search(clause)):  # in a row, "pending" is a value
            continue
        rest = clause[found.end() :]
        if label == "queued" and re.match(r" (?:job|request|task|write)\b", rest):  # "the queued job has ended"
            return _label(rest, reads) or label
        if label == "failed" and cue("trouble").fullmatch(clause, found.start()) and negations:
            return "trouble"  # "did not get a reply"
        return None if label == "failed" and negations > 1 and "neither" not in clause else label
    if done := cue("done").search(clause) or (cue("found").search(clause) if reads else None):
        return None if negations or _INTENDED.search(clause, 0, done.start()) else "done"
    return "trouble" if cue("trouble").search(clause) else None


def read_report(question: Question) -> Reading | None:
    found = clauses(question.text, question.effect == "read")
    cued = [index for index, clause in enumerate(found) if clause.label not in (None, "aside")]
    if not cued:
        return None
    labels = [str(found[index].label) for index in cued]
    told = " ".join(clause.text for clause in found if clause.label != "aside")
    label = combined(labels, told)
    unread = [
        index
        for index, clause in enumerate(found)
        if clause.label is None and has_unknown_words(cue("contrast").sub("", clause.text), "neutral", question.names)
    ]
    turns = [index for index, clause in enumerate(found) if cue("contrast").search(clause.text)]
    # What follows a "but" is the point, so a report that has one is not read without it.
    tail = [index for index in unread if index > cued[-1] and not _BECAUSE.match(found[index].text)]
    if any(turn <= index for turn in turns for index in tail if turn > cued[-1]):
        return None
    if set(labels) == {"trouble"}:  # an error alone may or may not have been the end
        return None if unread or turns or "answer" in told or "time" in told else Reading(label)
    # Unknown words at the end may take back what went before. They cannot make a stated doubt or shortfall whole.
    return Reading(label, whole=not tail or label in ("done", "unsure", "partial"))


def combined(labels: list[str], told: str) -> str:
    """One claim from those of the parts. In a story that is told in order of time, the end is what counts."""
    firm = [label for label in labels if label != "trouble"] or ["failed"]
    if firm[-1] == "done" and "partial" not in firm and firm[0] != "done" and cue("later").search(told):
        return "done"
    for label in ("unsure", "partial"):
        if label in firm:
            return label
    if "queued" in firm:
        # "Queued, not created" is no failure, and "queued, and then it failed" is one.
        return "failed" if "failed" in firm[firm.index("queued") :] and _ENDED.search(told) else "queued"
    if "failed" in firm:
        return "partial" if "done" in firm else "failed"
    return "done"
