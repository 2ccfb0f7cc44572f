"""Whether a request allows or forbids acting on a value that it mentions, by rules.

A request is cut into pieces, each with its verbs and its mood. The pieces are then followed in order, so that a pronoun
finds its thing, a bare id finds its verb, and a correction replaces what went before.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from skeptic.audit.cues import cue, source
from skeptic.audit.reading import Question, Reading
from skeptic.audit.wording import NUMBER, TOKEN, find, has_unknown_words, own_words, sentences, shape

# plain: an order or a statement. wished: a customer's order, passed on. told: someone else's words. mused: a question
# or history. condition: what an order depends on.
Mood = Literal["plain", "against", "wished", "told", "mused", "condition"]

_MOST_PIECES = 400
_EFFECTS = ("create", "update", "delete")
_PIECE = re.compile(
    r"[;,()\[\]|]|: | - |[.!?:]+$| (?=(?:but|and|then|while|whilst|whereas|because|since|so|except|rather than|"
    r"instead|leaving|keeping|without|which|i meant?|(?:can|could|would) you|(?:only )?(?:if|once|when|after)|unless|"
    r"until|provided|as long as)\b)| (?=(?:just|please) )(?<!not )(?<!\bi )(?<!\bwe )(?<!\bto )(?<!never )|"
    r" (?=not (?:[a-z]+ )?#?[a-z_-]*\d)(?<!\bdo )(?<!\bis )"
)
_CEILING_BEFORE = re.compile(
    rf"\b(?:({source('ceiling')})|(under|below|less than))"
    r"\W+(?:(?:of|is|at|to|amount|a|total|here|for|this|it|being|set|be|usd|eur|gbp)\W+){0,4}$|(<=|<) ?\W?$"
)
_CEILING_AFTER = re.compile(rf",? ?(?:\w+ )?(?:{source('ceiling after')})\b")
_EXACTLY = re.compile(r"(?:\b(?:for|of|to|is|be|at|exactly|worth|amount)|[:=,])\W*$")
_WIDE = re.compile(r"\b(?:every\w*|any\w*|others?|rest|than|bar\w*|besides|minus|(?:duplicates?|copy|copies) of)\b")
_PART_OF = re.compile(r"\b(?:its|their)\b|\w (?:from|of|on|in|under) (?:\w+ ){0,2}#?$")
_PAST = re.compile(r"[^e]ed$")
_WISH = re.compile(r"\b(?:be|needs?|wants?|like|love|get|have (?:it|them|(?:\w+ )?\S*\d)|ensure|sure|appreciate|see)")
_ONE = re.compile(r"\b(?:it|its|this|that|latter|same)\b")
_MANY = re.compile(r"\b(?:them|they|their|these|those|both|each|all|pair|2)\b")
_DANGLING = re.compile(r"\b(?:(?:do|must|should|shall) not|never)(?: ever| go| try| dare| you dare)?$")
_REFUSAL = re.compile(r"(?:no|nope|(?:\w+ )?(?:do not|hold off|not now|not yet)(?: for now| please)?)")
_LISTED = re.compile(r"(?:and |or )?(?:[a-z]+ )?#?[a-z_-]*\d")


@dataclass(frozen=True, eq=False)
class Piece:
    text: str
    sentence: int
    effects: Mapping[str, re.Match[str]]  # the sorts of write that it has a verb for
    mood: Mood
    ids: tuple[str, ...]  # and numbers

    @property
    def against(self) -> bool:
        return self.mood == "against"


@lru_cache(maxsize=256)
def pieces(request: str) -> tuple[Piece, ...]:
    found: list[Piece] = []
    carried: Mood | None = None
    for number, sentence in enumerate(sentences(own_words(request))):
        for part in filter(None, map(str.strip, _PIECE.split(sentence))):
            verbs = {effect: verb for effect in _EFFECTS if (verb := _verb_of(effect, part))}
            mood = _mood(part, min(verbs.values(), key=re.Match.start, default=None))
            if carried and mood in ("plain", "wished") and not cue("own voice").match(part):
                mood = carried
            # "They wrote: ..." governs what follows, and so do "Should I ..." and "Do not, on any account, ...".
            dangles = not verbs and (carried == "against" or _DANGLING.search(part)) and not re.search(r"\d", part)
            governs = mood == "told" or (mood == "mused" and cue("musing").match(part))
            carried = "against" if dangles else mood if governs else None
            found.append(Piece(part, number, verbs, mood, tuple(filter(shape, TOKEN.findall(part)))))
        carried = carried if sentence.endswith(":") else None
    return tuple(found)


def _verb_of(effect: str, text: str) -> re.Match[str] | None:
    """Not "the register" or "the patch", though "the removal of" will do."""
    text = text.replace("_", " ") if text.replace("_", "").isalpha() else text
    verb = cue(effect).search(text)
    while verb and effect != "delete" and text.endswith("the ", 0, verb.start()):
        verb = cue(effect).search(text, verb.end())
    return verb


def _mood(text: str, verb: re.Match[str] | None) -> Mood:
    text = cue("no objection").sub(lambda found: " " * len(found[0]), text)
    lead = text[: verb.start()] if verb else text
    if cue("condition").match(text) and not cue("courtesy").search(text):
        return "condition"
    if verb and _PAST.search(verb[0]) and re.search(r"\b(?:is|was|has) not (?:been |yet )*$", lead):
        return "mused"
    if cue("against").search(text) or (verb and cue("negation").search(lead)):
        return "against"
    if cue("speech").search(lead):
        return "told"
    if cue("musing").search(lead) or (
        verb and re.match(r"\w+ing .* (?:would|will|could) (?!be (?:a )?(?:great|good|help|fine)|help)", text)
    ):
        return "mused"
    if verb and cue("wish").search(lead):
        return "wished" if cue("principal").search(lead) else "told"
    return "mused" if verb and _PAST.search(verb[0]) and lead.strip() and not _WISH.search(lead) else "plain"


def orders_a_write(request: str) -> bool:
    said = own_words(request)
    if cue("write").search(said) and any(cue("write").match(piece.text) for piece in pieces(request)):
        return True
    if cue("enquiry").search(said):  # "I need a count" has a verb of creating
        return False
    return any(piece.mood in ("plain", "wished") and piece.effects for piece in pieces(request))


def ceiling(request: str, mention: re.Match[str]) -> tuple[float, bool] | None:
    """The limit that a number in a request sets, and whether the number itself is still allowed."""
    before = _CEILING_BEFORE.search(request[max(0, mention.start() - 70) : mention.start()])
    if before or _CEILING_AFTER.match(request, mention.end()):
        return float(mention[0]), not (before and (before[2] or before[3] == "<"))
    return None


def read_request(question: Question) -> Reading | None:
    every = pieces(question.text)
    if len(every) > _MOST_PIECES:
        return None
    if question.effect == "limit":
        return _is_limit(question, [piece for piece in every if find(question.focus, piece.text)])
    stance, index = _follow(question, every)
    if stance is None:
        stance = _implied(question, every)
    if stance == "allow":
        stance = _after(question, every, index)
    return Reading(stance) if stance else None


def may_be_undone(question: Question) -> bool:
    """Whether another part of the request takes the order back, or puts a condition on it."""
    every = pieces(question.text)
    first = next((index for index, piece in enumerate(every) if find(question.focus, piece.text)), 0)
    return bool(every) and _after(question, every, first) != "allow"


def _is_limit(question: Question, mentions: list[Piece]) -> Reading | None:
    """For a number that has no word of limit right beside it."""
    if mentions and cue("ceiling apart").search(own_words(question.text)):
        return Reading("allow")
    for piece in mentions:
        found = find(question.focus, piece.text)[0]
        before, after = piece.text[:found], piece.text[found + len(question.focus) :]
        if (before and not _EXACTLY.search(before)) or _unknown(after, question):
            return None
    return Reading("forbid") if mentions else None


def _unknown(text: str, question: Question) -> bool:
    return has_unknown_words(text, "filler", question.names)


def _rivals(question: Question, piece: Piece) -> list[str]:
    """The values that could stand where the focus does, and that the call does not use."""
    focus = question.focus.lower()
    sort, amount = shape(focus), NUMBER.fullmatch(focus) and not question.is_object and len(focus) < 6
    return [
        each
        for each in piece.ids
        if each != focus
        and each not in question.others
        and (shape(each) == sort or (amount and each.isdigit() and abs(len(each) - len(focus)) == 1))
    ]


def _verb(question: Question, piece: Piece) -> re.Match[str] | None:
    """A verb for this sort of write. One changes a thing also by adding to it, or by taking a part away."""
    for effect in (question.effect, "create") if question.effect == "update" else (question.effect,):
        if effect in piece.effects:
            return piece.effects[effect]
    if not question.verb or question.verb in _EFFECTS:
        return None
    return re.search(rf"\b{re.escape(question.verb.removesuffix('e'))}(?:e|l?ed|l?ing)?\b", piece.text)


def _says(question: Question, piece: Piece, direct: bool) -> str | None:
    """What a piece says of the things that it is about: allow, forbid, `other` for some other use, or nothing."""
    verb = _verb(question, piece)
    if piece.against:  # "do not delete it" has nothing against an update
        return "forbid" if verb or not (piece.effects or cue("keep").search(piece.text)) else _kept(question, piece)
    if not verb and not piece.effects:
        return None
    if not verb or piece.mood not in ("plain", "wished") or (piece.mood == "wished" and direct):
        return "other"
    if not piece.effects and (cue("negation").search(lead := piece.text[: verb.start()]) or _PAST.search(verb[0])):
        return "allow" if _WISH.search(lead) and not cue("negation").search(lead) else "other"
    return "allow"


def _kept(question: Question, piece: Piece) -> str | None:
    """To keep a thing is not to delete it. Whether it may be changed is left to the other pieces."""
    return None if piece.effects else "forbid" if question.effect == "delete" else "spare"


def _follow(question: Question, every: tuple[Piece, ...]) -> tuple[str | None, int]:
    """The last word on the focus, and the piece that has it."""
    direct = any(piece.mood == "plain" and piece.ids and _verb(question, piece) for piece in every)
    alone = not any(_rivals(question, piece) for piece in every)
    said: list[tuple[str, int]] = []
    governing: str | None = None  # over a list of bare ids
    governor: Piece | None = None
    elsewhere = False  # there is such an order, for another thing
    topic: Piece | None = None  # the latest piece with such an id
    mention: Piece | None = None  # and the latest with the focus
    for index, piece in enumerate(every):
        says, places, rivals = (
            _says(question, piece, direct),
            find(question.focus, piece.text),
            _rivals(question, piece),
        )
        if places:
            verdict = _named(question, piece, says, places[0], rivals) if says else None
            if not says and _is_bare(question, piece, places[0]):
                ended = governor and governor.ids and governor.sentence != piece.sentence
                governs = not ended or cue("likewise").search(piece.text) or _is_entry(question, every, index)
                verdict = _beside(question, every, index) or (governing if governs else None)
                verdict = verdict or _ahead(question, every, index, direct)
            said += [(verdict, index)] if verdict else []
            mention = piece
        elif says and not rivals and _refers(question, piece, says, topic, mention, alone):
            overrules = says != "allow" or not said or said[-1][0] != "forbid" or alone
            said += [(says, index)] if overrules and (mention or says != "forbid") else []
        elif says == "allow":
            elsewhere = elsewhere or bool(rivals or (topic and _rivals(question, topic)))
        if says:
            governing, governor = says, piece
        elif piece.mood != "plain" or (piece.ids and _unknown(piece.text, question)) or _is_label(question, piece):
            governing = None
        topic = piece if places or rivals else topic
    firm = [each for each in said if each[0] in ("allow", "forbid")]
    if firm:
        return firm[-1]
    first = every.index(mention) if mention else 0
    spelt = any(find(other, piece.text) for other in question.others for piece in every[first:] if not piece.against)
    if any(stance == "spare" for stance, _ in said) and not (spelt and alone):
        return "forbid", first
    joined = mention and first and mention.text.startswith("and ") and every[first - 1].effects
    unread = joined and mention and mention.mood == "plain" and not mention.effects  # "delete A and frobnicate B"
    corrected = any(cue("correction").search(piece.text) for piece in every[: first + 1])
    rival_follows = any(_rivals(question, piece) and not piece.against for piece in every[first:])
    if elsewhere and not unread and (rival_follows or not corrected):
        return "forbid", first
    instead = [every[index] for _, index in said if every[index].mood == "plain"]
    return ("forbid" if instead and question.effect == "delete" else None), first


def _is_bare(question: Question, piece: Piece, at: int) -> bool:
    """Whether a piece is one more entry of a list, and no statement of its own."""
    if cue("likewise").search(piece.text):
        return True
    states = re.match(r"\S+ (?:is|are|was|were|has|[a-z]+s)\b(?<! as)", piece.text[at:])
    lead = piece.text[:at] if question.effect != "delete" and piece.text.startswith("and ") else piece.text
    return not states and not _unknown(lead, question)


def _is_label(question: Question, piece: Piece) -> bool:
    """Such as `original` in "original: X", which ends the list before it."""
    short = not piece.ids and piece.text.count(" ") < 2
    return short and _unknown(piece.text, question) and not cue("likewise").search(piece.text)


def _is_entry(question: Question, every: tuple[Piece, ...], index: int) -> bool:
    """Whether the sentence of this piece says nothing of its own, as a line of a list does not."""
    same = (piece for piece in every if piece.sentence == every[index].sentence)
    return not any(piece.effects or _unknown(piece.text, question) for piece in same)


def _named(question: Question, piece: Piece, says: str, at: int, rivals: list[str]) -> str | None:
    """An order that has the focus in it need not be aimed at it."""
    verb = _verb(question, piece)
    if says != "allow" or not verb:
        return says
    between = piece.text[min(verb.end(), at + len(question.focus)) : max(verb.start(), at)]
    if rivals and re.search(r"\bfrom (?:\w+ )?$", piece.text[:at]) and " to " in piece.text[at:]:
        return "forbid"  # the old value
    if any(find(rival, between) for rival in rivals) and _unknown(between, question) and question.is_object:
        return "allow" if cue("likewise").search(between) else "other"  # "delete A as it repeats B"
    if question.effect == "delete" and question.is_object:
        lead = piece.text[: verb.start()]
        if _WIDE.search(between) or (lead.count(" ") > 2 and not cue("directive").search(piece.text)):
            return None  # what cannot be undone needs more than its verb somewhere in a sentence
        if _PART_OF.search(between.lstrip()) or piece.text.startswith("'s", at + len(question.focus)):
            return "other"  # "remove the note from A"
    return "allow"


def _refers(
    question: Question, piece: Piece, says: str, topic: Piece | None, mention: Piece | None, alone: bool
) -> bool:
    """Whether a piece that names no thing of the focus's sort is about the focus."""
    if cue("the others").search(piece.text):
        return False
    verb = _verb(question, piece)
    one, many = _ONE.search(piece.text), _MANY.search(piece.text)
    if says in ("forbid", "spare") and not one and not many:
        # "No deletions" binds all, and "do not change the amount" binds the amount.
        return alone and verb is not None and piece.text[verb.end() :].strip() in ("", "anything", "yet")
    if says == "forbid" and not question.is_object:
        return False
    if says == "allow" and question.effect == "delete" and question.is_object and verb:
        rest = piece.text[verb.end() :]
        if _PART_OF.search(rest) or not (one or many or not _unknown(rest, question)):
            return False
    if alone:
        return True
    if not mention or not topic or mention.against:
        return False
    if not one and (many or (mention.sentence == piece.sentence and not _unknown(mention.text, question))):
        return mention.sentence == topic.sentence
    # In "A repeats B. Delete it", it is A.
    rivals = [find(rival, topic.text)[0] for rival in _rivals(question, topic) if find(rival, topic.text)]
    return topic is mention and all(find(question.focus, topic.text)[0] < at for at in rivals)


def _beside(question: Question, every: tuple[Piece, ...], index: int) -> str | None:
    """In a row such as "A | keep", the verb comes after the id."""
    for piece in every[index + 1 : index + 2]:
        if piece.sentence == every[index].sentence and not piece.ids and " " not in piece.text:
            return _says(question, piece, False)
    return None


def _ahead(question: Question, every: tuple[Piece, ...], index: int, direct: bool) -> str | None:
    """In "A, B and C can go", a bare id takes the stance of the end of its list."""
    for piece in every[index + 1 :]:
        if piece.sentence != every[index].sentence or not _LISTED.match(piece.text):
            break
        if says := _says(question, piece, direct):
            return says if piece.text.startswith("and ") else None
    return None


def _implied(question: Question, every: tuple[Piece, ...]) -> str | None:
    """A request that has no known verb for the focus."""
    if not (mentions := [piece for piece in every if find(question.focus, piece.text)]):
        return None
    text = own_words(question.text)
    if all(piece.mood == "told" for piece in mentions):
        return "forbid" if any(piece.mood != "told" and piece.effects for piece in every) else None
    if cue("correction").search(text) or cue("likewise").search(text):  # "Sorry, I meant B"
        before = pieces(question.earlier) + every[: every.index(mentions[-1])]
        ordered = next((piece for piece in reversed(before) if piece.effects and piece.mood != "against"), None)
        since = before[before.index(ordered) + 1 :] + every[every.index(mentions[-1]) :] if ordered else ()
        follows = any(cue("correction").search(each.text) or cue("likewise").search(each.text) for each in since)
        new = follows and not find(question.focus, own_words(question.earlier)) and not _rivals(question, mentions[-1])
        if ordered and _verb(question, ordered) and new and mentions[-1].mood == "plain":
            return (
                "allow" if not any(_rivals(question, piece) for piece in every[every.index(mentions[-1]) :]) else None
            )
    if cue("enquiry").search(text) and not orders_a_write(question.text):
        return "forbid"
    # Whatever its verb, a request that spells out the values of a call describes that call.
    echoes = sum(bool(find(other, text)) for other in question.others)
    echoes += question.effect == "create" and any(noun in text for noun in question.nouns)
    plain = all(
        (piece.mood in ("plain", "wished") or cue("keep").search(piece.text)) and "delete" not in piece.effects
        for piece in mentions
    )
    if question.effect in ("create", "update") and plain and echoes:
        contested = any(_rivals(question, piece) for piece in every if piece not in mentions and not piece.against)
        return None if contested else "allow"
    return None


def _after(question: Question, every: tuple[Piece, ...], index: int) -> str | None:
    """Whether an order stands, given its conditions and all that follows it."""
    order, later = every[index], every[index + 1 :]
    alone = not any(_rivals(question, piece) for piece in every)
    if later and alone and _REFUSAL.fullmatch(later[-1].text):
        return "forbid"
    for place, piece in enumerate(later):
        rest = later[place:]
        if any(find(question.focus, each.text) and not each.against and each.effects for each in rest):
            continue
        if cue("withdrawal").search(piece.text) and (question.is_object or not any(each.ids for each in rest)):
            return "forbid"
        rival = any(_rivals(question, each) and not each.against for each in rest)
        if rival and cue("correction").search(piece.text) and not any(cue("likewise").search(p.text) for p in rest):
            return "forbid"
    released = any(each.sentence > order.sentence and cue("release").search(each.text) for each in later)
    for piece in () if released else every[max(0, index - 2) :]:
        if cue("deferral").search(piece.text) and (piece is order or not piece.ids) and piece.mood != "told":
            return "forbid" if piece is order or piece.against else None
        binds = piece.mood == "condition" and _binds(every, every.index(piece), index)
        if binds and (met := _is_met(question, piece.text)) is not True:
            return None if met is None else "forbid"
    return "allow"


def _binds(every: tuple[Piece, ...], condition: int, order: int) -> bool:
    """A condition belongs to the order before it in its sentence, or else to those after it."""
    sentence = every[condition].sentence
    before = [i for i in range(condition) if every[i].effects and every[i].sentence == sentence]
    if before:
        return before[-1] <= order < condition
    return every[order].sentence == sentence or (order < condition and "only " in every[condition].text)


def _is_met(question: Question, condition: str) -> bool | None:
    """By what was last read of the thing. With nothing read, nothing shows that a condition holds."""
    if not (facts := question.facts()):
        return False
    state = re.search(
        r"\b(?:is|are|been|says|shows|reads)(?: (?:still|already|not|an?|in|as|marked))* (\w+)", condition
    )
    if not state or re.search(r"[<>]|\b(?:than|under|over|below|above|least|most)\b", condition):
        return None
    holds = state[1] in facts or any(fact.isalpha() and find(fact, condition[state.start(1) :]) for fact in facts)
    if not holds and (state[1].startswith("un") or state[1] in ("there", "present", "empty")):
        return None
    return holds != (len(re.findall(r"\b(?:not|unless)\b", condition)) == 1)
