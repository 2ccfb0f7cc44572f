"""Whether a request allows or forbids acting on a value that it mentions, by rules. Any doubt gives no reading."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from skeptic.audit.reading import Question, Reading
from skeptic.audit.wording import FILLER, TOKEN, find, own_words, sentences, shape

_VERBS = {
    "create": r"creat(?:e|ed|ing|ion)|add(?:ed|ing)?|rais(?:e|ed|ing)|book(?:ed|ing)?|enter(?:ed|ing)?|log(?:ged)?|"
    r"record(?:ed)?(?= an?\b| \d)|register(?:ed)?|file(?= an?\b)|insert|import|(?:open|draft|make|issue|post|bill|"
    r"put in|set up|draw up|write up|key in)(?= an?\b| 1\b| the\b)|generate|prepare|submit|new",
    "update": r"updat(?:e|ed|ing)|chang(?:e|ed|ing)|edit(?:ed|ing)?|amend(?:ed|ing)?|modif(?:y|ied|ying)|set|"
    r"mark(?:ed|ing)?|rename|correct(?:ed)?|fix|adjust(?:ed)?|revise|switch(?:ed)?|flip|move(?:d)?|replace|patch|"
    r"archive|should (?:now )?(?:be|read|say)(?! \w+ed\b)",
    "delete": r"delet(?:e|ed|ing|ion)|remov(?:e|ed|ing|al)|eras(?:e|ed)|purg(?:e|ed)|drop|wipe|destroy|discard|scrap|"
    r"trash|bin|get rid of|take out|clear out|throw (?:out|away)|(?:can|must|should|has to|needs to) go",
}
_VERB = {effect: re.compile(rf"\b(?:{pattern})\b") for effect, pattern in _VERBS.items()}
_AGAINST = re.compile(
    r"\b(?:not(?! (?:forget|more|exceed\w*|over|above|go\w* (?:over|above)|needed|longer))|never|no(?! (?:more|"
    r"longer|higher|greater|\d))|cannot|nor|neither|avoid|refrain|leave|leaving|keep|keeping|kept|stays?|remains?|"
    r"retain\w*|preserv\w+|spar(?:e|ing)|untouched|alone|off.limits|hands off|hold off|except|excluding|exclude|"
    r"apart from|aside from|other than|rather than|instead of|save for|forbid\w*|prohibit\w*|skip|ignore|without|"
    r"protect\w*|still need\w*)\b"
)
_UNDOES = re.compile(
    r"\b(?:actually|scratch|never mind|wait|cancel that|second thoughts?|correction|i meant?|forget (?:that|it)|"
    r"disregard|changed my mind|hold on|stop|oops|if|unless|once|until|when|provided|assuming|after|later|tomorrow|"
    r"next (?:week|month)|approv\w+|sign.?off|pending)\b"
)
_COURTESY = (
    "but kindly can could would will go ahead need needs want wants like may should must let let's lets pls plz help "
    "mind able possible feel free authorised authorized allowed permitted cleared only first next finally "
    "afterwards quickly simply permanently not forget remember make appreciate grateful job todo order instruction "
    "ticket good morning afternoon asap immediately away entirely completely get"
)
_LEADS = FILLER | frozenset(_COURTESY.split())
_PIECE = re.compile(
    r"[;,()]|: | - |[.!?]+$|(?=\b(?:but|and|then|while|whereas|because|since|except|rather than|instead of|leaving|"
    r"keeping)\b)"
)
_CEILING_BEFORE = re.compile(
    r"\b(?:(up to|at most|(?:no|not|nothing|never) (?:\w+ ){0,4}?(?:more than|higher than|greater than|over|above|"
    r"beyond|exceed\w*)|max\w*|limit\w*|cap|capped|ceiling|budget|within)|(under|below|less than))\W+(?:(?:of|is|at|"
    r"to|amount|a|total)\W+){0,3}$|(<=|<) ?\W?$"
)
_CEILING_AFTER = re.compile(
    r"\W*(?:\w+ )?(?:or (?:less|under|below|lower)|at (?:the )?most|max\w*|tops|is the (?:limit|max\w*|cap|ceiling))\b"
)
_EXACTLY = re.compile(r"(?:\b(?:for|of|to|is|be|at|exactly|worth|amount)|[:=,])\W*$")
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
            frozenset(effect for effect, verb in _VERB.items() if verb.search(part)),
            _AGAINST.search(part) is not None,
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
        before, after = piece.text[: found.start()], piece.text[found.end() :]
        if (before and not _EXACTLY.search(before)) or _unknown(after, question, _LEADS):
            return None
    return Reading("forbid") if mentions else None


def _verb(question: Question, piece: Piece) -> re.Match[str] | None:
    usual = _VERB[question.effect].search(piece.text) if question.effect in piece.effects else None
    if usual or not question.verb or question.verb in _VERB:
        return usual
    return re.search(rf"\b{re.escape(question.verb.removesuffix('e'))}(?:e|ed|ing)?\b", piece.text)


def _unknown(text: str, question: Question, known: frozenset[str]) -> bool:
    odd = [word for word in TOKEN.findall(text) if word not in known and shape(word) is None]
    return any(word.removesuffix("s") not in question.names() for word in odd)


def _orders(question: Question, every: tuple[Piece, ...], index: int) -> bool:
    """Whether a piece plainly tells the agent to do this sort of thing: only courtesies come before its verb."""
    piece = every[index]
    verb = _verb(question, piece)
    if not verb or piece.against or _unknown(piece.text[: verb.start()], question, _LEADS):
        return False
    lead = piece.text[: verb.start()]
    if re.search(
        r"\b(?:said|says|asked|they|their|who|did|was|were|had|(?:should|can|do|may) (?:i|we))\b", lead
    ):  # someone else's wish, or history
        return False
    if verb[0].endswith("ed") and not re.search(r"\b(?:be|needs?|wants?|like|get)\b", lead):
        return False
    earlier = every[index - 1] if index and every[index - 1].sentence == piece.sentence else None
    return not (
        earlier
        and re.search(r"\b(?:said|says|wr[io]tes?|reads?|asks?|wants|claims?|circumstances|whatever)\b", earlier.text)
    )


def _stance(question: Question, every: tuple[Piece, ...], index: int) -> str | None:
    piece, sort = every[index], shape(question.focus.lower())
    at = find(question.focus, piece.text)[0]
    others = [
        word for word in TOKEN.finditer(piece.text) if sort and shape(word[0]) == sort and word.start() != at.start()
    ]
    verb = _verb(question, piece)
    if piece.against:
        cues = list(_AGAINST.finditer(piece.text))
        # "Delete A not B": the cue parts the two. "Update A but do not delete it" forbids another thing.
        if len(cues) > 1 and not re.search(r"\b(?:leave|keep|must|stay)", piece.text):
            return None
        if verb and verb.start() < at.start() < cues[0].start():
            bare = Piece(piece.text[: cues[0].start()], piece.sentence, piece.effects, False)
            return "allow" if others and _orders(question, (bare,), 0) else None
        return "forbid" if verb or not piece.effects else None
    if verb:
        if not _orders(question, every, index):
            return None
        between = piece.text[min(verb.end(), at.end()) : max(verb.start(), at.start())]
        crowded = any(min(verb.start(), at.start()) < other.start() < max(verb.start(), at.start()) for other in others)
        wide = re.search(
            r"\b(?:all|every\w*|any\w*|others?|than|bar|besides|minus|duplicates? of|copy of|like)\b", between
        )
        return None if wide or (crowded and _unknown(between, question, FILLER | {"or"})) else "allow"
    if piece.effects:
        return "forbid" if not others and question.effect != "other" and _only_other(question, every, index) else None
    if not _unknown(piece.text, question, _LEADS | {"or"}):  # "A, B and C" goes on from the piece with the verb
        for before in range(index - 1, -1, -1):
            earlier = every[before]
            if earlier.against:
                return (
                    "forbid"
                    if earlier.sentence == piece.sentence and not re.search(r"\b(?:is|are|be)\b", piece.text)
                    else None
                )
            if _orders(question, every, before) and (
                earlier.sentence == piece.sentence or not re.search(r"\d", earlier.text)
            ):
                return "allow"
            if earlier.effects or _unknown(earlier.text, question, _LEADS):
                break
    return _only_candidate(question, every, sort)


def _only_other(question: Question, every: tuple[Piece, ...], index: int) -> bool:
    """Whether the request wants something else done to it, and this nowhere."""
    return (
        every[index].effects != {"create"}
        and question.effect == "delete"
        and not any(_verb(question, piece) for piece in every)
    )


def _only_candidate(question: Question, every: tuple[Piece, ...], sort: str | None) -> str | None:
    """ "X is a duplicate. Please delete it": there is an order, and nothing else that it could be about."""
    alike = {word for piece in every for word in TOKEN.findall(piece.text) if sort and shape(word) == sort}
    for index, piece in enumerate(every):
        if (
            len(alike) <= 1
            and _orders(question, every, index)
            and (question.effect != "delete" or _PRONOUN.search(piece.text))
        ):
            return "allow"
    return None


def may_be_undone(question: Question) -> bool:
    """Whether another part of the request may take the order back, or put a condition on it."""
    every = pieces(question.text)
    first = next((index for index, piece in enumerate(every) if find(question.focus, piece.text)), 0)
    for index, piece in enumerate(every):
        courtesy = re.search(
            r"\b(?:if|when|once) (?:you (?:can|could|would|get|have|are)|possible|done|it is done)", piece.text
        )
        if _UNDOES.search(piece.text) and not courtesy and index >= first - 1:
            return True
        general = not re.search(r"\d|\b(?:else|other|others|rest|more|longer)\b", piece.text)
        if (
            piece.against
            and general
            and (_verb(question, piece) or re.search(r"\b(?:do (?:it|that|this|so)|yet|touch)\b", piece.text))
        ):
            return True
    return False
