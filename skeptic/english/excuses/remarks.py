"""Whether a clause remarks on how its subject behaves, told by its form and not by its verb.

There is no end to the ways of owning up, but ordinary descriptions come in a few forms: a label, a definition, a rule
or advice for the caller, an example, and a statement on someone or somewhere else. Any other full clause is a remark.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from skeptic.english.excuses.clauses import nouns_in

_DETERMINER = r"(?:the|an?|this|these|those|its|their|our|your|every|each|all|any|some|no)"
_PREPOSITION = r"(?:of|in|on|at|to|for|by|with|from|as|per|into|within|between|among|before|after|under|over|about)"
_AUXILIARY = r"(?:is|are|was|were|will|would|may|might|can|cannot|could|do|does|did|has|have|gets?)"
_PARTICLE = r"(?:off|out|up|down|away|back|past|through|no|not|nothing|it|itself|them|you|us|too|so|\w{3,}ly)"
_CONTENT = rf"(?!(?:{_DETERMINER}|{_PREPOSITION}|and|or|only|not|\w+(?<!e)ed|\w+ing)\b)[a-z]+"
_ENDS_IN_S = rf"(?!(?:{_DETERMINER}|as|always|plus)\b)[a-z]+[^\Wsui]s"
_PARTICIPLE = r"(?:\w+ed|\w+[^e]en|seen|set|sent|shown|made|kept|read|paid|held|found|put|taken|chosen|built|known)"

_OPENING = re.compile(
    r"^(?:(?:but|so|and|or|though|although|however|while|yet|note that|please),? )+|^(?:at|for"
    r"|in) (?:the )?\w+ (?=it |we )"
)
_PIECES = re.compile(r", | (?:and|or) (?=(?:we|you|it|the|nobody|nothing)\b|`[^`]+` \w+s\b)")
_DEPENDENT = re.compile(
    r"(?:^| )(?:that|which|who|whom|whose|where|when|if|whether|how|why|what(?! you)|once|until|unless|before"
    r"|to be)\b.*"
)
# "The time the event was sent": a second subject straight after a noun opens a clause that only describes the noun.
_UNMARKED = re.compile(
    rf"(?<!\w)(?!{_AUXILIARY} |{_PREPOSITION} |what|\w+ing it )\w+ (?:the|this|an?|you|we|it)"
    rf" (?:\w+ ){{0,4}}(?:{_AUXILIARY}|wants?)\b.*"
)
_FINITE = re.compile(
    rf"^(?:we|you|it|they|there|nobody|(?:no|every)thing|whatever|what you|`[^`]+`) (?!{_PREPOSITION}\b|\w+ed\b)\w"
    rf"|^(?:this|\w+ing it) (?:\w+ )?{_ENDS_IN_S}\b"
    rf"|(?<!\bto)(?<!\byou)(?<!\bwe) {_AUXILIARY}\b"
    # Without one of those, a verb shows by agreement: "updates sail past", "the end falls off".
    rf"|\b{_ENDS_IN_S} (?:\w+ly |never |always )?{_CONTENT}(?<!s)(?<!ble)"
    rf" (?:(?:\w+ )?(?:{_PARTICLE}\b|`|{_PREPOSITION} an? )|without)"
    rf"|\b{_CONTENT} {_ENDS_IN_S} (?:{_DETERMINER}|{_PARTICLE}(?<!only))\b"
)
# These fit a label too ("The shelf numbers in use"), so they count only where the label has been given.
_MAYBE_FINITE = re.compile(
    rf"\b{_ENDS_IN_S} {_CONTENT}(?<!s)\b(?!:)|^(?:only )?{_DETERMINER} .*\b{_ENDS_IN_S}\b(?! of)"
)
_NO_SUBJECT = re.compile(
    rf"(?:(?!we |you |it |only )\w+ {_DETERMINER}\b|(?:only )?(?:returns?|requires)\b"
    rf"|{_PARTICIPLE} {_PREPOSITION}\b|{_AUXILIARY}\b|{_PREPOSITION}\b)"
)

_DEFINITION = re.compile(
    rf"\b(?:is|are) (?:(?:always|usually|also) )?(?:an?(?! few| little| bit)|the|in|1 of"
    rf"|(?!\w+ed\b)\w+ {_ENDS_IN_S}$|unique|case|free)\b"
    r"|\b(?:identif|specif|indicat|determin|defin|describ|represent|refer|correspond|contain|consist|control|denot"
    r"|select|restrict|filter|match|help|allow|enabl|support|provid|includ|mention)(?:e?s|ies|ed|y"
    r"|e)?\b(?! (?:is|are)\b)"
    r"|\b(?:lets? you|comes? from|appears? (?:on|in)|used|useful|handy|same \w+ as|this (?:many|much)"
    r"|\w+ values? (?:is|are|include))\b"
)
_FOR_THE_CALLER = re.compile(
    r"\b(?:must|needs? an?|(?:safe|fine|best|easy|easier) (?:to|for)|ha(?:s|ve) to|should|recommend\w*|(?:you"
    r"|we) (?:can|suggest|advise)|you may (?:also|use|pass|send|want)"
    rf"|can (?:\w+ )?(?:be|have|include)|may (?:also )?be (?:{_PARTICIPLE}|up to|null|empty|any)|e\.g"
    rf"|for (?:example|instance)|such as|see)\b"
)
# What one value of the subject does, or its absence, or a wrong one, is part of its definition.
_OF_ONE_VALUE = re.compile(
    r"^(?:if|when|unless) (?:[\w`]+ ){0,4}`?(?:true|false|set|specified|provided|supplied|given|present|enabled|omitted"
    r"|empty|null|0)\b|^(?:by default|otherwise)|\bunless you\b|\b(?:non.?existent|unknown|invalid)\b"
)
_PEOPLE = re.compile(
    r"\b(?:staff|people|team|everyone|admins?|(?!(?:call|serv|paramet|charact|lett|numb|filt|head|curs|err|oth|ord"
    r"|identifi|writ|answ|separat)[eo]rs?\b)\w{2,}(?:[eo]rs|ians?|ists?)|patients?|students?|agents?)\b"
)
# "Is charged when the book is back", "are set by the council": a passive that names an agent, a place or an occasion.
_DONE_ELSEWHERE = re.compile(
    rf"\b(?:is|are|was|were|be) (?:\w+ )?{_PARTICIPLE} (?:\w+ )?(?:by|in|on|at|to|for|from|with|when|after|before|an?)"
    r" (?!(?:us|the (?:server|service|api|way|floor)|sav\w+|writ\w+|arrival|input)\b)"
)
# "Reception reads it out", "disputes can arise": a subject that acts on the value, or that has no tie to it.
_ACTS_ON_IT = re.compile(
    rf"((?:\w+ ){{1,3}}?)(?!{_PREPOSITION} |{_AUXILIARY} )\w+ (?:on |at )?(?:this|it|these|them)\b"
)
_IN_GENERAL = re.compile(rf"(?!{_DETERMINER} )((?:\w+ ){{0,2}}{_ENDS_IN_S}) (?:can|will|may|often|usually|tend)\b")
_MACHINERY = {"database", "backend", "storage", "system", "parser", "edit", "patch", "put", "save", "nobody"}
_POINTS = re.compile(r"`|\b(?:we|us|our|you|it|this|these|them|ones?)\b|^(?:its|their|they)\b")
# A part or a sort of the value, or its way in and out.
_OF_THE_VALUE = re.compile(
    r"\b(?:text|digits?|figure|number|null|parts?|ends?|rest|on the way|(?:sent|comes?|handed|read) back)\b"
)
_CONTRAST = re.compile(
    r"\b(?:not|no|never|nothing|nobody|only|just|merely|still|anyway|regardless|whatever|really|actually|more of"
    r"|rather|instead|without|for now|yet)\b"
)


def is_remark(clause: str, ours: Collection[str], others: Collection[str], *, follows_label: bool) -> bool:
    """`ours` are the words that can mean the subject or this API, and `others` those for other resources."""
    clause = _bare(clause)
    main = _main(clause, follows_label=follows_label)
    if not main or _FOR_THE_CALLER.search(clause) or _OF_ONE_VALUE.search(clause) or is_of_third_party(main, others):
        return False
    literals = [each.strip() for each in re.findall(r"`([^`]+)`", clause) if nouns_in(each).isdisjoint(ours)]
    if literals:  # it explains a value or another field, unless it shows one value in two spellings
        return len(set(literals)) < len(literals)
    actor = _ACTS_ON_IT.match(main) or _IN_GENERAL.match(main)
    if actor and nouns_in(actor[1]).isdisjoint({*ours, *_MACHINERY}):
        return False
    if _CONTRAST.search(clause):
        return True
    is_ordinary = _DEFINITION.search(main) or _DONE_ELSEWHERE.search(main) or nouns_in(clause) & set(others)
    return not is_ordinary and _is_tied(_DEPENDENT.sub("", main), ours)


def _is_tied(clause: str, ours: Collection[str]) -> bool:
    """Whether it points to the subject or this API. "The library closes at six" is a fact about the world."""
    opening = nouns_in(" ".join(clause.split()[:3])) - {"there", "that", "which", "your"}
    return bool(_POINTS.search(clause) or not opening.isdisjoint({*ours, *_MACHINERY}) or _OF_THE_VALUE.search(clause))


def _bare(clause: str) -> str:
    return _OPENING.sub("", re.sub(r" ?\([^)]*\)", "", clause)).rstrip(".! ")


def _main(clause: str, *, follows_label: bool) -> str:
    return next((each for each in _PIECES.split(clause) if _is_full(each, follows_label=follows_label)), "")


def _is_full(piece: str, *, follows_label: bool) -> bool:
    """Whether it has a subject and a verb of its own, apart from those of a clause that depends on it."""
    main = _UNMARKED.sub("", _DEPENDENT.sub("", piece))
    if _NO_SUBJECT.match(main):
        return False
    return bool(_FINITE.search(main) or (follows_label and _MAYBE_FINITE.search(main)))


def is_of_third_party(clause: str, others: Collection[str]) -> bool:
    """Whether its first words are people or another resource."""
    if re.match(r"(we|you|it|this|`)", clause):
        return False
    opening = " ".join(re.split(rf" (?:{_AUXILIARY}|{_PREPOSITION})\b", clause)[0].split()[:3])
    return bool(_PEOPLE.search(opening) or nouns_in(opening) & set(others))
