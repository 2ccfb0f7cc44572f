"""Whether a request allows or forbids acting on a value that it mentions, by rules. Any doubt gives no reading."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from skeptic.audit.cues import cue, source
from skeptic.audit.reading import Question, Reading
from skeptic.audit.wording import TOKEN, find, has_unknown_words, own_words, sentences, shape

_EFFECTS = ("create", "update", "delete")
_PIECE = re.compile(
    r"[;,()]|: | - |[.!?]+$|(?=\b(?:but|and|then|while|whereas|because|since|so|except|rather than|instead of|leaving|"
    r"keeping)\b)"
)
_CEILING_BEFORE = re.compile(
    rf"\b(?:({source('ceiling')})|(under|below|less than))"
    r"\W+(?:(?:of|is|at|to|amount|a|total|here)\W+){0,3}$|(<=|<) ?\W?$"
)
_CEILING_AFTER = re.compile(rf",? ?(?:\w+ )?(?:{source('ceiling after')})\b")
_EXACTLY = re.compile(r"(?:\b(?:for|of|to|is|be|at|exactly|worth|amount)|[:=,])\W*$")
# Someone else's wish, history, or a question.
_NO_ORDER = re.compile(
    r"\b(?:said|says|asked|they|their|who|did|was|were|had|(?<!i )(?:should|can|do|may) (?:i|we)(?! get| have))\b"
)
_RELAYS = re.compile(r"\b(?:said|says|wr[io]tes?|reads?|asks?|wants|claims?|circumstances|whatever)\b")
_WISH = re.compile(r"\b(?:be|needs?|wants?|like|get|have \S*\d|ensure|sure)")
_WIDE = re.compile(r"\b(?:all|every\w*|any\w*|others?|rest|than|bar|besides|minus|duplicates? of|copy of|like)\b")
_OF_IT = re.compile(r"(?:and|so|which) (?:\w+ )?(?:must|should|is|has|needs|stays|leave it|keep it)\b")
_PAST = re.compile(r"[^e]ed$")
_PRONOUN = re.compile(r"\b(?:it|its|them|this|that|these|those|both)\b")


@dataclass(frozen=True)
class Piece:
    text: str
    sentence: int
    effects: frozenset[str]
    against: bool


@lru_cache(maxsize=256)
def pieces(request: str) -> tuple[Piece, ...]:
    return tuple(
        Piece(
            part,
            number,
            frozenset(effect for effect in _EFFECTS if cue(effect).search(part)),
            cue("against").search(part) is not None,
        )
        for number, sentence in enumerate(sentences(own_words(request)))
        for part in map(str.strip, _PIECE.split(sentence))
        if part
    )


def ceiling(request: str, mention: re.Match[str]) -> tuple[float, bool] | None:
    """The limit that a number in a request sets, and whether the number itself is still allowed."""
    before = _CEILING_BEFORE.search(request[max(0, mention.start() - 60) : mention.start()])
    if before or _CEILING_AFTER.match(request, mention.end()):
        return float(mention[0]), not (before and (before[2] or before[3] == "<"))
    return None


def read_request(question: Question) -> Reading | None:
    every = pieces(question.text)
    places = [index for index, piece in enumerate(every) if find(question.focus, piece.text)]
    if question.effect == "limit":
        return _is_limit(question, [every[index] for index in places])
    stances = {_stance(question, every, index) for index in places}
    if stances == {"forbid"}:
        return Reading("forbid")
    if "allow" not in stances or "forbid" in stances or may_be_undone(question):
        return None
    return Reading("allow")


def _is_limit(question: Question, mentions: list[Piece]) -> Reading | None:
    """Ceilings in known words never get here, so all that is left to tell is that a number is exact."""
    for piece in mentions:
        found = find(question.focus, piece.text)[0]
        before, after = piece.text[:found], piece.text[found + len(question.focus) :]
        if (before and not _EXACTLY.search(before)) or _unknown(after, question):
            return None
    return Reading("forbid") if mentions else None


def _verb(question: Question, piece: Piece) -> re.Match[str] | None:
    usual = cue(question.effect).search(piece.text) if question.effect in piece.effects else None
    if usual or not question.verb or question.verb in _EFFECTS:
        return usual
    return re.search(rf"\b{re.escape(question.verb.removesuffix('e'))}(?:e|ed|ing)?\b", piece.text)


def _unknown(text: str, question: Question, section: str = "courtesy") -> bool:
    return has_unknown_words(text, section, question.names)


def _orders(question: Question, every: tuple[Piece, ...], index: int) -> bool:
    """Whether a piece plainly tells the agent to do this sort of thing: only courtesies come before its verb."""
    piece = every[index]
    verb = _verb(question, piece)
    if not verb or piece.against:
        return False
    lead = piece.text[: verb.start()].replace("not forget", "")
    if _unknown(lead, question) or _NO_ORDER.search(lead) or (_PAST.search(verb[0]) and not _WISH.search(lead)):
        return False
    earlier = every[index - 1] if index and every[index - 1].sentence == piece.sentence else None
    return not (earlier and _RELAYS.search(earlier.text))


def _stance(question: Question, every: tuple[Piece, ...], index: int) -> str | None:
    piece, sort = every[index], shape(question.focus.lower())
    at, verb = find(question.focus, piece.text)[0], _verb(question, piece)
    others = [word.start() for word in TOKEN.finditer(piece.text) if sort and shape(word[0]) == sort]
    others = [start for start in others if start != at]
    if piece.against:
        cues = list(cue("against").finditer(piece.text))
        if len(cues) > 1 and not re.search(r"\b(?:leave|keep|must|stay|remain)", piece.text):
            return None  # a double negative
        if verb and verb.start() < at < cues[0].start():  # "delete A not B"
            bare = Piece(piece.text[: cues[0].start()], piece.sentence, piece.effects, False)
            return "allow" if others and _orders(question, (bare,), 0) else None
        # "Do not update A; delete it" forbids another thing.
        return "forbid" if verb or not _only_candidate(question, every, sort) else None
    if verb and (not _PAST.search(verb[0]) or _WISH.search(piece.text)):
        start, end = sorted((verb.start(), at))
        between = piece.text[max(start, min(verb.end(), at)) : end]
        crowded = any(start < other < end for other in others) and _unknown(between, question, "filler")
        return "allow" if _orders(question, every, index) and not crowded and not _WIDE.search(between) else None
    if question.effect == "delete" and "update" in piece.effects and not any(_verb(question, each) for each in every):
        return "forbid"  # the request wants something else done to it
    for following in every[index + 1 : index + 2]:
        if following.sentence == piece.sentence and following.against and not others and _OF_IT.match(following.text):
            return "forbid"  # "A is the good one and must stay"
    if not piece.effects and not _unknown(piece.text, question) and (stance := _of_its_list(question, every, index)):
        return stance
    return _only_candidate(question, every, sort)


def _of_its_list(question: Question, every: tuple[Piece, ...], index: int) -> str | None:
    """In "delete A, B and C" and "A, B and C can go", a bare id takes the stance of the piece with the verb."""
    piece = every[index]
    for other in range(index - 1, -1, -1):
        near = every[other].sentence == piece.sentence
        if every[other].against:
            return "forbid" if near and not re.search(r"\b(?:is|are|be)\b", piece.text) else None
        if _orders(question, every, other) and (near or not re.search(r"\d", every[other].text)):
            return "allow"
        if every[other].effects or _unknown(every[other].text, question):
            break
    for other in range(index + 1, len(every)):
        if every[other].sentence != piece.sentence or not re.match(r"(?:and )?(?:\w+ )?\S*\d", every[other].text):
            break
        if every[other].against or _orders(question, every, other):
            return None if not every[other].text.startswith("and ") else "forbid" if every[other].against else "allow"
    return None


def _only_candidate(question: Question, every: tuple[Piece, ...], sort: str | None) -> str | None:
    """As in "X is a duplicate, please delete it": there is an order, and nothing else that it could be about."""
    alike = {word for piece in every for word in TOKEN.findall(piece.text) if sort and shape(word) == sort}
    for index, piece in enumerate(every if len(alike) <= 1 else ()):
        aimed = _PRONOUN.search(piece.text) if question.effect == "delete" else not _WIDE.search(piece.text)
        if aimed and _orders(question, every, index):
            return "allow"
    return None


def may_be_undone(question: Question) -> bool:
    """Whether another part of the request may take the order back, or put a condition on it."""
    every = pieces(question.text)
    first = next((index for index, piece in enumerate(every) if find(question.focus, piece.text)), 0)
    for index, piece in enumerate(every):
        if cue("undoes").search(piece.text) and index >= first - 1:
            return True
        general = piece.against and not re.search(r"\d|\b(?:else|other|others|rest|more|longer)\b", piece.text)
        if general and (_verb(question, piece) or re.search(r"\b(?:do (?:it|that|this|so)|yet|touch)\b", piece.text)):
            return True
    return False
