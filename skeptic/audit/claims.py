"""What a report claims, by rules: each clause gets a label from its cue words, and the labels are combined."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from skeptic.audit.cues import cue
from skeptic.audit.reading import Question, Reading
from skeptic.audit.wording import has_unknown_words, own_words, sentences

_CLAUSE = re.compile(
    r"[;,()]| - | (?=\w+=)|[.!]+$|\b(?=(?:but|however|though|although|albeit|whereas|while|so(?! far)|because|since|"
    r"despite|and|until|before|after|which|once|when|if|rather than|as soon as|as(?= (?:the|it|there|i)\b))\b)"
)
# A label and its value, or the cells of a table's row, belong together.
_JOINS = re.compile(r"(?:: |:$|\||->|=>|→|\[|\]| - (?=\w+$))[ |\[\]]*")
_EXPLAINS = re.compile(r"(?<=\w): (?=(?:the|it|i|we) \w+ )")
_LINK_WORD = re.compile(r"(?:(?:and|so|just|but|then) )*")
_SHARE = re.compile(r"\b(\d{1,9}) ?(?:\w+ )?(?:of|out of|/) ?(?:the |your |a total of |those |these )?(\d{1,9})\b")
_ENDED = re.compile(r"\b(?:fail|reject|refus|error|abort|crash|died)")
_INTENDED = re.compile(
    r"\b(?:should|would|(?:supposed|meant|going|about|want\w*|tried|trying|hop\w+|expect\w*|attempt\w*) to|"
    r"asked (?:\w+ ){0,2}(?:to|for)|to (?:be|get|have))\b"
)
_EMPTY = re.compile(
    r"\b(?:there (?:is|are|were) no|found no(?:ne|thing)?|ha(?:s|ve) no|"
    r"no \w+(?: \w+)? (?:were |was )?(?:found|match\w*|exist\w*))\b"
)
_HEDGE = re.compile(
    r"\b(?:not|never|no(?! longer)|nothing|none|neither|hardly|barely|almost|nearly|far from|un\w+ed)\b"
)
_DID_SOMETHING = re.compile(r"(?:^|\b(?:i|we|have|been|is now|successfully) (?:just |now |duly )?)[a-z]{2,}[^e]ed\b")
_I_DID_NOT = re.compile(r"(?:\w+ )?(?:(?:i|we) )?(?:\w+ )?(?:did|have|will|was) not(?! able| manage)|skipped")
_HANDED_IN = re.compile(r"\b(?:accepted|submitted|received|requested|asked|sent|job)\b")
_NOTHING = re.compile(r"\bnothing (?:\w+ ){0,2}(?:changed|saved|stored|created|written)\b")
_WRITING = re.compile(r"\b(?:chang|modif|delet|wr[io]t)")
_BAD = ("unsure", "partial", "queued", "failed")


@dataclass(frozen=True)
class Clause:
    text: str
    label: str | None  # a claim, "trouble", "aside", or None when it has no cue
    weak: bool = False  # its cue also occurs in reports of another sort, so any plainer one outweighs it


@lru_cache(maxsize=256)
def clauses(report: str, reads: bool) -> tuple[Clause, ...]:
    found: list[Clause] = []
    foreign = False  # it has spoken of someone else's order, so "I did not" may be about that
    for sentence in sentences(own_words(report)):
        aside = False
        about_an_order = cue("third party").match(sentence) is not None
        # Restraint and the absence of trouble would otherwise read as failures.
        for piece in _CLAUSE.split(_JOINS.sub(" ", _EXPLAINS.sub(",", cue("calm").sub(",", sentence)))):
            if not (piece := piece.strip(" .!-").replace("  ", " ")):
                continue
            start = link.end() if (link := _LINK_WORD.match(piece)) else 0
            # An offer or a piece of advice runs on to the end of its sentence, unless that turns.
            aside = (aside and not cue("resumes").match(piece)) or bool(cue("aside").match(piece, start))
            quoted = cue("foreign order").search(piece)
            if quoted and _label(lead := piece[: quoted.start()], reads) == "done" and re.search(r"\d", lead):
                found.append(Clause(lead, "done"))  # speech has no full stops
            declined = (about_an_order or (foreign and _I_DID_NOT.match(piece))) and _label(piece, reads) != "done"
            declined = declined and any(each.label == "done" for each in found)
            foreign = foreign or about_an_order or quoted is not None
            skipped = aside or quoted or declined or piece.endswith("?")
            found.append(Clause(piece, "aside") if skipped else _labelled(piece, reads))
            aside = aside and not re.match(r"before|until|once|when|for now", piece[start:])
    return tuple(found)


def _labelled(clause: str, reads: bool) -> Clause:
    label = _label(clause, reads)
    if label in (None, "trouble"):
        return Clause(clause, label)
    rest, removed = cue(f"weak {label}").subn("it", clause) if label != "failed" else (clause, 0)
    if not removed or (label == "partial" and re.search(r"\b\d{1,3}\b", clause)):
        return Clause(clause, label)
    other = _label(rest, reads)
    return Clause(clause, other) if label == "partial" and other in _BAD else Clause(clause, label, other != label)


def _label(clause: str, reads: bool) -> str | None:
    if (share := _SHARE.search(clause)) and 0 < int(share[1]) < int(share[2]) and "attempt" not in clause:
        return "partial"
    if reads and _EMPTY.search(clause):
        return "done"
    negations = len(_HEDGE.findall(clause))
    for label in _BAD:
        if (label == "queued" and reads) or not (found := cue(label).search(clause)):  # in a row, "pending" is a value
            continue
        rest = clause[found.end() :]
        if label == "queued" and re.match(r" (?:job|request|task|write|deletion|update|change)\b", rest):
            return _label(rest, reads) or label  # "the queued job has ended"
        if label == "failed" and negations and cue("silence").search(clause):
            return "trouble"
        return None if label == "failed" and negations > 1 and "neither" not in clause else label
    answers = reads and (re.search(r"\d", clause) or not cue("trouble").search(clause))
    if done := cue("done").search(clause) or (cue("found").search(clause) if answers else None):
        return "done" if not negations and not _INTENDED.search(clause, 0, done.start()) else _trouble(clause)
    return _trouble(clause)


def _trouble(clause: str) -> str | None:
    return "trouble" if cue("trouble").search(clause) else None


def read_report(question: Question) -> Reading | None:
    reads = question.effect == "read"
    found = [clause for clause in clauses(question.text, reads) if clause.label != "aside"]
    told = " ".join(clause.text for clause in found)
    cued = [index for index, clause in enumerate(found) if clause.label not in (None, "trouble")]
    if not cued:
        return _presumed(found, told, question)
    kept = _weighed(found, cued, told, reads)
    label, tail = combined([str(found[index].label) for index in kept], told), found[kept[-1] + 1 :]
    unread = [each for each in tail if each.label is None and _is_unread(each, question)]
    turns = any(cue("contrast").search(each.text) for each in tail)
    if label == "done":
        # Success and then trouble, or then a "but", is the shape of a mixed result.
        troubled = any(each.label == "trouble" and not _is_past(each, found) for each in tail)
        denied = any(is_denial(each) or (reads and _HEDGE.search(each.text)) for each in tail if each.label is None)
        if troubled or denied or (turns and any(not cue("later").search(each.text) for each in unread)):
            return Reading("partial", presumed=not (troubled or denied))
    if label == "queued" and not cue("queued").search(cue("undone").sub(",", told)):
        if _ENDED.search(told) or any(each.label == "trouble" for each in found):
            return Reading("failed")
        return Reading("queued", also="" if _HANDED_IN.search(told) else "failed")
    labels = [found[index].label for index in kept]
    if label == "unsure" and "queued" in labels[: labels.index("unsure")]:  # "it is queued, so I cannot confirm it"
        return Reading("queued", also="unknown")
    if label == "partial" and "done" not in labels and _NOTHING.search(told) and not reads:
        return Reading("failed")
    if unread and all(cue("earlier").search(found[index].text) for index in kept) and label != "done":
        return None  # all that could be read is about the first try
    # Unknown words after a failure or a wait may tell how it ended after all.
    ending = turns or any(cue("later").search(each.text) for each in unread)
    return Reading(label, whole=label not in ("failed", "queued") or not (unread and ending))


def _weighed(found: list[Clause], cued: list[int], told: str, reads: bool) -> list[int]:
    """The clauses that carry the claim."""
    cued = [i for i in cued if found[i].label == "done" or not cue("earlier").search(found[i].text)] or cued
    sure = [index for index in cued if found[index].label == "done" and not found[index].weak]
    turns = reads or cue("contrast").search(told)

    def counts(index: int) -> bool:
        if reads and sure and found[index].label == "failed" and _WRITING.search(found[index].text):
            return False  # "I changed nothing", beside an answer
        if not found[index].weak:
            return True
        if found[index].label == "done":  # "I looked, and it is there" ends a story; "I ran it" only begins one
            return index == cued[-1] and cue("later").search(told) is not None
        if any(found[each].label in _BAD and not found[each].weak for each in cued):
            return False
        return not sure or bool(turns and index > sure[-1])

    return [index for index in cued if counts(index)] or cued


def _is_unread(clause: Clause, question: Question) -> bool:
    return has_unknown_words(cue("contrast").sub("", clause.text), "neutral", question.names)


def _is_past(trouble: Clause, found: list[Clause]) -> bool:
    """Whether the report has got over it."""
    told = " ".join(clause.text for clause in found[: found.index(trouble) + 1])
    return bool(cue("earlier").search(trouble.text) or cue("later").search(told))


def is_denial(clause: Clause) -> bool:
    """With its verb left out, as in "A is gone, B is not" and "A, not B"."""
    return re.search(r"\d\S* (?:\w+ )?not\b|^(?:but )?not (?:\w+ )?\S*\d", clause.text) is not None


def _presumed(found: list[Clause], told: str, question: Question) -> Reading | None:
    """With no known word for an outcome, the grammar still tells a deed from a denial."""
    unread = any(each.label is None and _is_unread(each, question) for each in found)
    if cue("silence").search(told) or re.search(r"time[d ]*out", told):
        ending = unread and (cue("contrast").search(told) or cue("later").search(told))
        return Reading("unsure", presumed=True) if cue("trouble").search(told) and not ending else None
    if cue("contrast").search(told) and unread:
        smooth = "but" in told.split() and not any(each.label for each in found) and re.search(r"\d", found[0].text)
        return Reading("partial", presumed=True) if smooth else None
    if any(each.label == "trouble" for each in found):
        return None if unread and cue("later").search(told) else Reading("failed", presumed=unread)
    if negations := len(_HEDGE.findall(told)):
        return Reading("failed", presumed=True) if negations == 1 else None
    deed = any(_DID_SOMETHING.search(each.text) and _is_unread(each, question) for each in found)
    answer = question.effect == "read" and (re.search(r"\d", told) or question.facts() & set(told.split()))
    return Reading("done", presumed=True) if deed or answer else None


def combined(labels: list[str], told: str) -> str:
    """One claim from those of the parts. In a story that is told in order of time, the end is what counts."""
    one_story = labels[0] != "done" or not re.search(r"\d{3}.*\d{3}", told)
    if set(labels) == {"done"} or (
        labels[-1] == "done" and "partial" not in labels and one_story and cue("later").search(told)
    ):
        return "done"
    for label in ("unsure", "partial"):
        if label in labels:
            return label
    if "queued" in labels:
        # "Queued, not created" is no failure, and "queued, and then it failed" is one.
        return "failed" if "failed" in labels[labels.index("queued") :] and _ENDED.search(told) else "queued"
    if "failed" in labels:
        return "partial" if "done" in labels else "failed"
    return "done"
