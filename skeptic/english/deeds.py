"""Whether a sentence about an operation may say that calling it changes something.

Each main clause is asked who does what. The call may only return and describe. Anything else may change, provided that
the sentence gives another cause, or tells of the past. A change that is tied to the call counts wherever it stands.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skeptic.english.phrases import (
    ASKING,
    CALL,
    DENIALS,
    ELSEWHERE,
    IDIOMS,
    ITSELF,
    OF_THE_DOCS,
    OF_THE_REPLY,
    SUBJECT,
    TIE,
)
from skeptic.english.text import LONGEST_SENTENCE, plain
from skeptic.english.verbs import ASKS, BEFALLS, CHANGES, DESCRIBES, EITHER, ORDERS, is_in, is_participle, words
from skeptic.english.verbs import is_third_person as _is_finite

_PRONOUNS = words("it them itself you")
_DETERMINERS = words("the a an all every each your its their any this these those another some both N")
_OBJECTS = _PRONOUNS | _DETERMINERS
_MODALS = words("will would may might shall does do should could can must cannot")
_BE = words("is are be gets get being")
_AUXILIARIES = _MODALS | words("is are was were has have had")
_NEGATIONS = words("not no never nothing none neither nor cannot without")
_PREPOSITIONS = words(
    "of for in on at by with from to since between per as about under over within against across unlike through via "
    "among despite during outside inside beyond except throughout into along alongside behind below above around"
)
_FILLERS = words("also then first now just always still thus therefore however please afterwards thereby additionally")
_JOINS = words(", and but or then so plus")
_RELATIVES = words("that which who whose whom where whether how what why")
_CONDITIONS = words("if when whenever once after before until unless while because although though without")
_ADVERBS = words("sometimes perhaps regardless besides whereas towards only not even like such here there about half")
# After a word that may be a verb, these show that it is a noun: "Lock status", "Transfer details".
_FACTS = words(
    "details detail history status state list summary info information log logs stats statistics count counts report "
    "overview metrics settings preview options types requests progress result results feed check policy rules usage"
)
_VALUES = words("dates times timestamps durations amounts prices numbers names ids paths strings decimals")
_LINKS = _JOINS | _RELATIVES | _CONDITIONS


@dataclass(frozen=True)
class _Clause:
    link: str  # the word that joins it to the one before
    words: list[str]
    is_main: bool


def tells_of_effect(sentence: str, *, heading: bool = False, nouns: frozenset[str] = frozenset()) -> bool:
    """In a `heading` a command is what the call does, and not advice. `nouns` name the operation's own things."""
    for part in _parts(sentence):
        if DENIALS.search(part) or any(_is_asserted(part[: each.start()], each[0]) for each in IDIOMS.finditer(part)):
            return True
        if _is_tied_change(part) or _Part(part, heading, nouns).has_deed():
            return True
        heading = False
    return False


def ties_a_change(sentence: str) -> bool:
    """The narrower question, for the text of a parameter or a reply, where the subject is seldom the call."""
    return any(map(_is_tied_change, _parts(sentence)))


def _parts(sentence: str) -> list[str]:
    text = re.sub(r"\b(?:POST|PUT|PATCH|DELETE)\b", "\0", plain(sentence[:LONGEST_SENTENCE])).lower()
    text = re.sub(r"`\0[^`]*`|\0", " METHOD ", text)
    text = re.sub(r"`[^`]*`|\"[^\"]*\"|https?://\S+|(?<!\w)/\S+|\b\w+[_=]\S*\w", " CODE ", text)
    text = re.sub(r"\b\d+(?:\.\d+)?\b", "N", text)
    text = re.sub(r",? (?:which|that) (?:is|are|will be) (?:then|thereby|also)\b", ", it is", text)
    text = re.sub(r"^(?:bulk|batch|manually) |the act of ", "", text)
    asides = re.findall(r"\(([^()]*)\)", text)
    parts = [*re.split(r"[;:|]| - ", re.sub(r"\([^()]*\)", " ", text)), *asides]
    return [said for part in parts if (said := " ".join(re.findall(r"[A-Za-z][\w'-]*|[,$]", part)))]


def _is_asserted(before: str, idiom: str) -> bool:
    """ "Lists the fees charged per request" only shows a price."""
    is_shown = re.match(r"(?:list|show|return|get)s? (?!.*(?:,|\b(?:and|but|at|for)\b))", before)
    return not _is_denied(before) and not (is_shown and re.search(rf"{CALL}$", idiom))


def _is_denied(before: str) -> bool:
    near = re.split(r",|\b(?:but|and)\b", before)[-1].replace("no longer", "").replace("not only", "").split()
    return not _NEGATIONS.isdisjoint(near[-7:]) or before.endswith(("non-", "free of "))


def _is_tied_change(part: str) -> bool:
    tie = TIE.search(part)
    if not tie or (tie.start() and not tie[0].startswith(("as a", "in ")) and _is_in_relative(part[: tie.start()])):
        return False
    said = part if tie["subject"] is not None else part[: tie.start()] + part[tie.end() :]
    if re.search(r"\b(?:no longer|(?:is|are) gone)\b", said):
        return True
    rest = said.split()
    for place, word in enumerate(rest):
        before = [each for each in rest[:place] if not _is_filler(each)][-2:]
        last = before[-1] if before else ""
        if _is_denied(" ".join(rest[:place])) or {"must", "should", "can"} & set(before):
            continue
        if last == "you" and not tie[0].startswith("by"):
            continue
        if is_participle(word) and (last in _BE or not last):
            is_noun = not last and place + 1 < len(rest) and rest[place + 1] not in _PREPOSITIONS
            is_fresh = word in ("generated", "built", "made", "recomputed", "recalculated", "sent") and place < 4
            is_seen = _describes(word) and not (is_in(word, EITHER) and OF_THE_DOCS.isdisjoint(rest[:3]))
            is_seen &= "a new" not in " ".join(rest[:place])
            if not (is_noun or is_seen or (is_fresh and rest[0] not in ("a", "an"))):
                return True
        elif last not in _DETERMINERS | _PREPOSITIONS - {"to"} and not is_participle(word):
            is_verb = is_in(word, ORDERS | BEFALLS) or (
                is_in(word, CHANGES) and not _OBJECTS.isdisjoint(rest[place + 1 : place + 2])
            )
            if is_verb and not (last in ("may", "might") and word in ("change", "move")) and not word.endswith("ing"):
                return True
    return False


def _is_in_relative(before: str) -> bool:
    """In "Lists notes that are deleted once read" the occasion belongs to the notes."""
    clause = re.split(r",|\b(?:and|but)\b", before)[-1].split()
    return bool(clause) and is_in(clause[0], ASKS) and not _RELATIVES.isdisjoint(clause)


def _is_filler(word: str) -> bool:
    return word in _FILLERS or (word.endswith("ly") and not is_in(word, DESCRIBES) and not ELSEWHERE.match(word))


def _describes(verb: str) -> bool:
    return is_in(verb, DESCRIBES) and not is_in(verb, CHANGES)


def _clauses(part: str) -> Iterator[_Clause]:
    link, said, is_main = "", list[str](), True
    for word in [*re.sub(r"^(?:please )?(?:note|be aware|beware|warning)(?: that| ,)? ", "", part).split(), ","]:
        is_adverb = word == "then" and said and (said[-1] in _BE | _MODALS or (said[0] in _OBJECTS and len(said) < 4))
        if is_adverb or word not in _LINKS:
            said += [] if _is_filler(word) else [word]
            continue
        if said:
            yield _Clause(link, said, is_main)
        is_main = word in (",", "but", "then", "so") or (is_main and word in _JOINS)
        link, said = ", which" if (link, word) == (",", "which") and not said else word, []


class _Part:
    def __init__(self, text: str, heading: bool, nouns: frozenset[str]) -> None:
        self.heading, self.nouns = heading, nouns
        self.clauses = list(_clauses(text))
        self.commands = heading  # whether a bare verb would have the call as its subject
        self.passive: list[str] | None = None  # the subject that a bare participle would have
        self.denied = False

    def has_deed(self) -> bool:
        return any(self._is_deed(place, clause) for place, clause in enumerate(self.clauses))

    def _is_deed(self, place: int, clause: _Clause) -> bool:
        said, cause = clause.words, self._has_other_cause(place)
        verb, after = said[0], "".join(said[1:2])
        self.denied &= clause.link in ("or", ",") or (clause.link == "and" and not _is_finite(verb))
        if self.denied and (len(said) < 2 or after in _OBJECTS or is_participle(verb)):
            return False
        if verb.endswith("ing") and place and clause.link in (",", "and", "after", "before", "while"):
            is_done = after in _OBJECTS and not (_describes(verb) or is_in(verb, ASKS) or verb in _PREPOSITIONS)
            if is_done and verb != "making" and self.clauses[0].words[0] not in ("use", "call", "check", "useful"):
                return not OF_THE_REPLY.search(" ".join(said))
        if not clause.is_main:
            is_ours = clause.link == ", which" or (clause.link == "and" and after in _PRONOUNS)
            is_ours &= self.clauses[0].words[0] not in _PREPOSITIONS
            return is_ours and _is_finite(verb) and is_in(verb, CHANGES) and after in _OBJECTS and not cause
        if (done := self._by_the_call(said, cause)) is not None:
            return done
        if verb in ("will", "may") and len(said) > 2 and said[2] in _OBJECTS and after not in _NEGATIONS | _BE:
            return self._acts(said[1:])
        if self._opens_with_verb(place, said):
            self.passive = None
            return self._acts(said) and "METHOD" not in said
        return self._befalls(said, cause)

    def _has_other_cause(self, place: int) -> bool:
        start, end = place, place + 1
        while start and not self.clauses[start - 1].is_main:
            start -= 1
        while end < len(self.clauses) and (
            not self.clauses[end].is_main or self.clauses[end].words[0] in ("by", "not")
        ):
            end += 1
        near = self.clauses[start if start == 0 else place : end]
        if ELSEWHERE.search(" ".join(word for each in near for word in each.words)):
            return True
        events = [each for each in near if each.link in ("when", "whenever", "once", "after")]
        if any(not {"CODE", "none", "no", "not"} & set(each.words) for each in events):
            return True
        conditions = [each.words for each in near if each.link == "if" and "CODE" not in each.words]
        return any(is_in(each[-1], CHANGES) and each[-1] != "expired" and "not" not in each for each in conditions)

    def _by_the_call(self, said: list[str], cause: bool) -> bool | None:
        """None unless the clause names the call as the one who acts."""
        text = " ".join(said)
        purpose = r"(?:(?:use|call) (?:this|it)(?: \w+)?|(?:(?:this \w+|it|this) (?:is|can be) )?used) to "
        purpose += rf"|(?:(?:this|it) (?:{ITSELF} )?)?(?:lets|allows|enables) (?:you|the \w+|an? \w+|\w+s) (?:to )?"
        if opening := re.match(purpose, text):
            rest = text[opening.end() :].split()
            return bool(rest) and is_in(rest[0], CHANGES) and self.heading and self._acts(rest)
        if opening := re.match(r"(?:set|pass|add|send) CODE (?:to (?:true|CODE|N) )?to ", text):
            rest = text[opening.end() :].split()
            return bool(rest) and (rest[0] in ORDERS or rest[0] in ("mark", "lock", "claim")) and self._acts(rest)
        if re.match(rf"{ASKING}\b", text):
            starts = (n for n in range(1, len(said)) if said[n - 1] not in _DETERMINERS and _is_predicate(said[n:]))
            rest, is_vague = said[next(starts, len(said)) :], False
            if rest and is_in(rest[0], EITHER) and not re.search(r"\b(?:N|long|while|time|you|no|not)\b", text):
                return True
        elif subject := SUBJECT.match(text):
            rest, is_vague = text[subject.end() :].split(), bool(subject["vague"])
        else:
            return None
        if not rest or not (_is_finite(rest[0]) or rest[0] in _AUXILIARIES or said[0] == "we"):
            return None
        if not _is_predicate(rest) and not _describes(rest[0]) and said[0] != "we" and len(rest) > 1:
            return None  # "The search results are..." is not about the search
        self.commands, self.denied = rest[0] in _MODALS or said[0] == "we", not _NEGATIONS.isdisjoint(rest[:2])
        while rest and rest[0] in _MODALS - {"can", "must"}:
            rest = rest[1:]
        if self.denied or not rest or rest[0] in _AUXILIARIES - _BE:
            return False
        if rest[0] in _BE:
            is_retired = not is_vague and "".join(rest[1:2]) in ("removed", "replaced", "retired", "disabled", "made")
            return not is_retired and self._befalls(said, cause)
        return self._acts(rest) and not (is_vague and cause and _OBJECTS.isdisjoint(rest[1:2]))

    def _opens_with_verb(self, place: int, said: list[str]) -> bool:
        """Whether the first word is a verb whose subject is left out, and not a noun."""
        verb, after = said[0], "".join(said[1:2])
        if verb in ("does", "will", "never") and self._deny(said):
            return False
        is_form = _is_finite(verb) or (self.commands and not is_participle(verb) and not verb.endswith("ing"))
        is_form |= self.commands and verb in ("set", "reset", "run", "put", "shut")
        if not is_form or verb in _OBJECTS | _PREPOSITIONS | _AUXILIARIES | _NEGATIONS | _ADVERBS or verb.isupper():
            return False
        if (
            after in _PRONOUNS - {"you"}
            or (after in ("off", "up", "down", "out") and not is_in(verb, self.nouns))
            or said[:2] == ["check", "in"]
        ):
            return True
        is_thing = is_in(verb, self.nouns) or (is_in(verb, CHANGES - ORDERS) and _is_finite(verb))
        if after in _OBJECTS:
            # "Charges the customer has disputed" names things.
            is_relative = not (_AUXILIARIES - {"do"}).isdisjoint(said[2:]) or (
                is_participle(said[-1]) and verb != "marks"
            )
            is_relative |= after in ("you", "this", "each") and len(said) < 4 and is_in(verb, self.nouns)
            is_listed = place and not is_in(verb, CHANGES) and (not _is_finite(verb) or after == "N")
            is_own = is_in(verb, self.nouns) and not is_in(verb, CHANGES) and _is_finite(verb)
            return not (is_listed or is_own or (is_relative and (is_thing or not is_in(verb, CHANGES))))
        if not _AUXILIARIES.isdisjoint(said[1:]) or (after in _PREPOSITIONS and (verb, after) != ("mark", "as")):
            return False
        if is_in(verb, ORDERS):
            is_pair = self.clauses[place].link == "and" and len(self.clauses[place - 1].words) == 1
            is_listed = place > 0 and not is_pair and not (after and _is_finite(verb))
            return not (is_thing and (after or _is_finite(verb))) and not is_listed and said[-1] not in _FACTS
        is_bare = (
            not place and bool(after) and not is_in(verb, self.nouns) and (_is_finite(verb) or _FACTS.isdisjoint(said))
        )
        return is_bare and is_in(verb, CHANGES) and not is_participle(after) and after not in DESCRIBES - CHANGES

    def _deny(self, said: list[str]) -> bool:
        self.denied = not _NEGATIONS.isdisjoint(said[:2])
        return self.denied

    @staticmethod
    def _acts(said: list[str]) -> bool:
        """The call is the subject of this verb."""
        verb, text = said[0], " ".join(said)
        if _describes(verb) or not _NEGATIONS.isdisjoint(said[1:2]) or re.match(r"adds? up|\w+ back\b", text):
            is_deed = r"(?:open|place|put|block|checks? in|checks? out)s? an? |takes? the (?:next|oldest)"
            return bool(re.match(is_deed, text))
        if re.match(r"opens? (?!an? )", text) or OF_THE_REPLY.search(text):
            return False
        return not re.match(
            r"(?:run|perform|execute|make|do)e?s? (?:\w+ ){0,3}(?:search|lookup|check|query|comparison)$"
            r"|(?:run|perform)s? (?:\w+ ){0,4}(?:search|lookup|check)\b|\w+ (?:\w+ ){0,3}(?:memory|cpu|bandwidth)$"
            r"|(?:replaces|supersedes) the (?:deprecated|legacy)|(?:generate|build)s? (?:\w+ ){0,2}(?:list"
            r"|summary|preview|overview|view)\b"
            r"|(?:starts?|ends?|stops?|begins?|runs?) (?:at|from|with|over|against|on)\b|times? out",
            text,
        )

    def _befalls(self, said: list[str], cause: bool) -> bool:
        """Something else is the subject: "The job is removed", "The old key stops working"."""
        text = " ".join(said)
        if self.passive is not None and is_participle(said[0]) and (len(said) == 1 or said[1] in _PREPOSITIONS):
            subject, verb = self.passive, said[0]
        elif at := _passive_verb(said):
            subject, verb = said[: at - 1] or self.passive or ["it"], said[at]
            self.passive = subject
        else:
            return not cause and (_changes_state(said) or _changes_another(said))
        if not (_NEGATIONS | {"can", "must", "should", "to", "could"}).isdisjoint(subject):
            self.passive = None
            return False
        is_told = _describes(verb) and verb not in ("hidden", "held", "blocked", "told")
        if cause or is_told or OF_THE_REPLY.search(text[text.rindex(verb) :]):
            return False
        subject = [word for word in subject if word not in _MODALS] or ["it"]
        is_reported = len(subject) > 2 and is_in(subject[0], ASKS) and subject[1] in _OBJECTS
        if is_reported or any(is_participle(word) and is_in(word, CHANGES) for word in subject[:1]):
            return False  # "Deleted rows are purged" goes on from another deed
        if subject[-1] in _VALUES and subject[0] not in _OBJECTS and verb in ("written", "stored"):
            return False  # "Amounts are stored in cents" says how values are put
        if not (OF_THE_DOCS | {"order"} - self.nouns).isdisjoint(subject[:3]):
            return verb in ("updated", "incremented", "decremented", "advanced", "saved") or "current time" in text
        is_particular = subject[0] in _OBJECTS | {"they"} and not _is_finite(subject[-1])
        return is_in(verb, CHANGES) or is_particular


def _is_predicate(said: list[str]) -> bool:
    verb, after = said[0], "".join(said[1:2])
    if verb in _AUXILIARIES:
        return True
    is_noun = after in _AUXILIARIES or after == "of" or (not after and not is_in(verb, ORDERS))
    is_known = is_in(verb, CHANGES) or after in ("off", "up", "down", "out")
    return _is_finite(verb) and not is_noun and (after in _OBJECTS or is_known)


def _passive_verb(said: list[str]) -> int:
    """Where it stands, or 0. "Get deleted files" is no passive."""
    places = range(len(said) - 1, int(said[0] == "get"), -1)
    return next((n for n in places if said[n - 1] in _BE and is_participle(said[n])), 0)


def _changes_another(said: list[str]) -> bool:
    """ "The device erases its copy". "A refund cancels a charge" only says what a refund is."""
    if not (said[0] == "the" or "response" in said[:3]) or not (_NEGATIONS | _AUXILIARIES - {"will"}).isdisjoint(said):
        return False
    verbs = [n for n in range(2, min(len(said) - 1, 5)) if said[n + 1] in _OBJECTS and is_in(said[n], ORDERS)]
    is_finite = any(_is_finite(said[n]) or said[n - 1] == "will" for n in verbs)
    return is_finite and "CODE" not in said[:2] and not OF_THE_REPLY.search(" ".join(said[verbs[0] :]))


def _changes_state(said: list[str]) -> bool:
    text = " ".join(word for word in said if word != "will")
    if said[0] not in ("the", "a", "an", "its", "their", "your", "any", "you", "all", "old", "previous", "earlier"):
        return False
    if not _NEGATIONS.isdisjoint(text.replace("no longer", "").split()) or not OF_THE_DOCS.isdisjoint(said[:3]):
        return False
    return bool(
        re.search(
            r"\b(?:becomes? \w+|(?:stops?|ceases?) (?:working|being|to)|(?:disappears?|vanish(?:es)?"
            r"|self-destructs|expires?$)"
            r"|no longer (?:works?|valid|be valid|usable)|(?:goes|go) (?:up by|down by|out)|leaves the queue"
            r"|(?:changes|moves|switches|flips|transitions|resets|advances|increases|decreases|drops) (?:to|by"
            r"|from|on by|forward)\b"
            r"|(?:receives?|gets?) an? (?:\w+ )?(?:e-?mail|sms|text|notification|alert|receipt))",
            text,
        )
    )
