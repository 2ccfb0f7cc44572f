"""The parts of a sentence that are about this API, and what each asserts."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from skeptic.english import naming
from skeptic.english.excuses.topic import Topic, words
from skeptic.english.text import LONGEST_SENTENCE, plain

_BREAK = re.compile(r"[;:] | - |,? (?=(?:but|though|although|whereas|however)\b)|, (?=(?:so|and|while|yet|which)\b)")
# A reason, a purpose or a comparison names another thing without being about it.
_ASIDE = re.compile(
    r"\b(because|since|so that|so as|to (fit|suit|match|keep|please)|for the (sake|benefit)|thanks to|owing to|due to"
    r"|as required by|for (the|our|old|older|legacy)|(un)?like (in |on )?(the|our|an?)|as (in|on|with) (the"
    r"|our))\b[^,]*"
)
_ELSEWHERE = re.compile(
    r"\b(web ?(app|site|ui|form|client|interface|page)|apps?\b|ui\b|gui\b|dashboard|console|portal|kiosk|widget|picker"
    r"|browser|screens?\b|sidebar|front[- ]?end|back[- ]office|display|print(ed|s|out|er)|receipts?\b|pdfs?\b|csv"
    r"|exports?\b|spreadsheet|e-?mails?\b|sms|text messages?|newsletter|notifications?|reminders?|webhooks?|logs?\b"
    r"|backups?|(the|a|our|in) (\w+ )?reports?\b|sdks?\b|client librar|cli\b|cdn|soap|graphql|grpc|xml|ftp|(old|legacy"
    r"|previous|other|separate|partner|v\d) (\w+ )?(api|service|system|interface)|(accounts|billing|accounting) system"
    r"|sandbox|examples?\b(?! |,)|this (guide|document)|status page|support (team|desk|requests?|tickets?)"
    r"|preview|click|tooltip|^(the|our|an?) ((?!(list|api|server|response|reply|result|page|total"
    r"|field)\w* )[\w']+ ){1,3}(shows|renders)|clients (should|must) (ignore|tolerate)|shows? (it|this)\b|shown (on|to"
    r"|at)\b|^(most |some |many )?(staff|people|integrations|customers|users) (often|usually|never|rarely|tend|like"
    r"|prefer))"
)
_HERE = re.compile(
    r"\b((the|this|our) (api|server|service|endpoint|operation|call)\b|here\b|stor(e|ed|es)\b|sav(e|ed|es)\b)"
)
_WE = re.compile(r"\bwe\b(?!.* (in|on|to|from) )")
_FRESH_START = re.compile(r"(but|though|although|however|whereas|so|yet)\b")
_PRONOUN = re.compile(
    r"(it|its|they|their|these|those|there|this|that|such)\b(?! (api|endpoint|operation|call|field|list))"
)
_NOT_KNOWN = re.compile(
    r"\b(not|never) (\w+ )?(know|recogni[sz]e|understand|understood|expect|heard of)\w*(?! it\b)|not (listed"
    r"|documented) (here|below|above)"
)
_NEGATION = (
    r"\b(never|not|no|(?<!say )(?<!send )(?<!give )nothing|none|nobody|without|nor|neither|cannot|rather than"
    r"|instead of)\b"
)
_DENIED = re.compile(rf"{_NEGATION}(?! (matter|wonder))( [\w`'-]+){{0,3}} ?$")
# A negation reaches to the next verb: "fields that are not sent are kept" denies no keeping.
_HEDGED = re.compile(
    rf"({_NEGATION}|\b(usually|normally|mostly|almost|nearly|rarely|seldom|hardly)\b)"
    r"(( (?!(is|are|and|gets?) )[\w`'-]+){0,6}| (assume|expect|mean|promise|guarantee)( [\w`'-]+){0,7})[ `]*$"
)
_EXCEPTION = re.compile(r"\b(except|apart|other than|otherwise|after|once|only|besides|aside|up to|until|first \d+)\b")
_SUBJECT = re.compile(
    r"(?:(?:but|so|and|though|although|while|yet) )?((?:[\w`'/-]+ ){1,7}?)(?:is|are|may|might|can|could|will|has|have"
    r"|takes?|stays?|remains?|expires?|go|goes|usually)\b"
)


@lru_cache(maxsize=8192)
def lowered(sentence: str) -> str:
    return _NOT_KNOWN.sub("unknown", plain(sentence[: 2 * LONGEST_SENTENCE]).lower())


def nouns_in(text: str) -> set[str]:
    return {naming.singular(word) for word in naming.words(text)}


def points_back(sentence: str) -> bool:
    return _PRONOUN.match(lowered(sentence)) is not None


def is_elsewhere(clause: str, own: Collection[str]) -> bool:
    """Whether it is about the web app, another API or the like. An API of reports or emails calls those its own."""
    said = _ASIDE.sub("", re.sub(r"`[^`]*`", "", clause))
    others = [each for each in _ELSEWHERE.finditer(said) if not nouns_in(each[0]) & set(own)]
    here = _HERE.search(said) or _WE.search(said)
    return bool(others) and not (here and here.start() < others[0].start())


def clauses(sentence: str, own: Collection[str], *, follows_other: bool) -> Iterator[str]:
    """After a clause about something else, so is the rest, until one turns from it or names this API."""
    is_away = follows_other
    for clause in _BREAK.split(lowered(sentence)):
        is_away = is_elsewhere(clause, own) or (is_away and not (_HERE.search(clause) or _FRESH_START.match(clause)))
        if not is_away:
            yield clause


def subject_of(clause: str) -> str:
    """The words before its first verb, where that is a common one."""
    match = _SUBJECT.match(
        clause.rpartition(", ")[2] if re.match(r"(if|when|once|after|in|on|for)\b", clause) else clause
    )
    return match[1].rpartition("'s ")[2] if match else ""


def stance(clause: str, topic: Topic) -> int:
    """1 if it asserts what is odd or denies what is sound, -1 if the reverse, and 0 if it has neither."""
    odds, sounds = list(words(topic.odd).finditer(clause)), list(words(topic.sound).finditer(clause))
    asserted = [each for each in odds if not _DENIED.search(clause[: each.start()])]
    hedged = [bool(_HEDGED.search(clause[: each.start()])) for each in sounds]
    if any(hedged):
        return 1
    if any(not _HEDGED.search(clause[: each.start()]) for each in words(topic.unless).finditer(clause)):
        return -1
    # "Stored exactly as sent, capitals and all" names a change only to rule it out.
    is_aside = bool(sounds) and all(each.start() > clause.find(",") > sounds[0].start() for each in asserted)
    if asserted and (not is_aside or _EXCEPTION.search(clause)):
        return 1
    return -1 if odds or sounds else 0


def after_turn(sentence: str) -> str:
    """What a sentence takes back of its own promise: "Up to 200 characters, but only 120 are kept"."""
    match = re.search(r"(?i)\b(but|though|although|however|except|in practice)\b.*", sentence)
    return match[0] if match else ""
