"""Rules for bounds: maximum, minimum, max_length and clamped."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skeptic.english.promises.clause import Claims, Clause, Topic, cued, rule
from skeptic.english.text import NUMBER, SECONDS, tidy, time_unit

N = rf"\$?(?P<n>{NUMBER})"
_MORE = r"(?:more|(?:greater|larger|bigger|higher|longer)(?: number| value| size)?) than"
_LESS = r"(?:less|fewer|smaller|lower|shorter) than"
_ABOVE = rf"(?:{_MORE}|above|over|beyond|past|exceed(?:s|ing)?|in excess of)"
_BELOW = rf"(?:{_LESS}|below|under)"
_NOT = r"\b(?:no|not|never|cannot|nothing)(?: (?!error)[a-z]+){0,3}?"
_NOUN = r"(?:[ -]?[a-z%]+){0,2}?"
_KIND = r"(?: (?!is\b|of \d|and\b|or\b)[a-z_`]+){0,6}?"
_IS = rf"(?:{_KIND}(?: (?:is|of|are|being)(?: currently)?:?| ?[:=])|(?: (?:length|value|size|items|allowed|at))?) ?"
_REFUSED = (
    r"\b(reject|refus|turned (down|away)|error|fail|invalid|not (allowed|accepted|permitted|supported)|4(00|13|22)\b)"
)
_LOWERED = (
    r"\b(clamp|coerc|(reduc|lower|round|trimm|brought|scal|cut|truncat|clipp)\w* (\w+ )?(down|back|to)\b|"
    r"\d+ is used( instead)?\b|(uses?|applies) \d+ instead|same (effect )?as (\w+ ){0,2}\d|"
    r"(treated|read|counts?|taken|interpreted|handled) as\b|(silently|quietly) (capped|limited|reduced|lowered)|"
    r"(is|are|be|gets?) (\w+ly )?(capped|limited|set|reset) (at|to)|(is|are|and|gets?) capped\W*$|"
    r"falls? back to the max|"
    r"(just|simply|still|only) (gets?|gives?|returns?|receives?)|(get|give|return|become|yield)s? (you )?(only )?\d)"
)
_FORGIVEN = r"\b(not an error|no error|without (an )?error|not (be )?rejected|rather than (being )?(rejected|refused))"

# Each: the side, whether the number itself is allowed, and the wording. Earlier ones claim a number first.
_WORDINGS = (
    (
        "maximum",
        True,
        rf"(?:{_NOT} {_ABOVE}|\bat (?:the )?most|\bup to(?: and including)?|\bas (?:many|much|high|large|long) as|"
        rf"<=) ?{N}",
    ),
    ("minimum", True, rf"(?:{_NOT} {_BELOW}|\bat least|\bas (?:few|little|low) as|>=) ?{N}"),
    ("maximum", True, rf"{_NOT} {_BELOW} \d+{_NOUN} n?or {_ABOVE} {N}"),
    ("minimum", True, rf"{_NOT} {_ABOVE} \d+{_NOUN} n?or {_BELOW} {N}"),
    ("maximum", True, rf"\b{_LESS} or equal to {N}"),
    ("minimum", True, rf"\b{_MORE} or equal to {N}"),
    ("maximum", True, rf"\b(?:max(?:imum)?\b\.?|ceiling|(?:upper|hard) (?:limit|bound|cap)){_IS}{N}"),
    ("minimum", True, rf"\b(?:min(?:imum)?\b\.?|lower (?:limit|bound)){_IS}{N}"),
    ("maximum", True, rf"\b(?:largest|highest|biggest|greatest|longest|the most){_KIND} is {N}"),
    ("minimum", True, rf"\b(?:smallest|lowest|shortest|the least){_KIND} is {N}"),
    (
        "maximum",
        True,
        r"\b(?:(?:limited|restricted) to|(?:capped|caps (?:it|this|them|(?:the )?\w+)|(?:tops?|max\w*) out|stops?) at|"
        r"room for|"
        rf"(?:can|may) be (?:raised|increased) to|keep (?:it|them) to) {N}",
    ),
    ("maximum", True, rf"(?<!default )(?<!rate )(?<!lower )\b(?:limit|cap)(?: is| of|:| ?=) {N}"),
    (
        "maximum",
        True,
        rf"{N}{_NOUN},? (?:or (?:fewer|less|lower|under|below|shorter)|at (?:the )?(?:very )?most)\b(?! ?\d)",
    ),
    ("maximum", True, rf"{N}{_NOUN} \(?(?:max(?:imum)?|limit|tops)\b(?!{_IS}\d)"),
    (
        "maximum",
        True,
        rf"{N}{_NOUN} (?:is |being |(?=the (?:max|most|limit)\w*\W*$))(?:all|"
        r"the (?:most|limit|max\w*|ceiling|cap|largest|highest)|as \w+ as)\b",
    ),
    ("minimum", True, rf"{N}{_NOUN} (?:or (?:more|greater|higher|above|over)|minimum|is the min\w*)\b(?!:| ?\d)"),
    (
        "maximum",
        False,
        rf"(?:\b(?:be|and|but|stay|keep (?:it|them)|integer|number)|^)(?: ?strictly)? ?(?:{_BELOW}|<) ?{N}",
    ),
    ("minimum", False, rf"(?:\b(?:be|and|but|integer|number)|^)(?: ?strictly)? ?(?:{_MORE}|above|>) ?{N}"),
)
_RANGE = (
    rf"(?:\bbetween (?P<a>{NUMBER}){_NOUN}(?: \([^()]*\))? and |"
    rf"(?P<b>{NUMBER})(?: \([^()]*\))?(?: ?- ?| ?\.\.\.? ?| (?:up )?to | through )"
    rf"|(?:range|within|in):? ?\[(?P<c>{NUMBER}), ?)(?P<n>-?\d{{1,18}}(?:\.\d+)?)(?![\d:)]*[-:/]\d|[\d^]|\.\d)"
)
_CHARACTERS = r"(?:\w+[ -]){0,2}?(?:characters?|chars?|letters|code ?points)\b"
_GENERIC = "item|entrie|entry|element|value|id|identifier|string|object|record|row|operation|line|key"
_MEASURES = {"night", "day", "week", "month", "year", "seat", "point", "star", "unit", "attempt"}
_NEUTRAL = (
    r"it|this|that|they|these|you|we|value|number|integer|list|array|string|text|length|field|parameter|range|"
    r"max|maximum|min|minimum|limit|upper|lower|hard|default|allowed|valid|accepted|largest|greatest|smallest|highest|"
    r"lowest|"
    r"shortest|longest|most|cap|ceiling|server|api|total|whole|percentage|positive|amount|request|call|batch"
)
_VERB = r"can|cannot|may|must|is|are|has|have|holds?|allows?|contains?|supports?|gets?|will|keeps?|stores?|shows?"


def in_own_unit(topic: Topic, number: str, after: str) -> int | float | None:
    """The number in the unit of the parameter; None when the words after it give a unit that cannot be matched."""
    word = match[1] if (match := rule(r"[ -]?([a-z]+)").match(after)) else ""
    if unit := time_unit(word):
        if topic.unit in SECONDS:
            return tidy(float(number) * SECONDS[unit] / SECONDS[topic.unit])
        return None
    foreign = rule(r"[kmgt]i?b|(kilo|mega|giga)?bytes?|months?|years?|pixels|px|digits|decimals?|words|levels")
    if foreign.fullmatch(word) and word.removesuffix("s") not in {*topic.stems, topic.unit}:
        return tidy(number) if f"in {word}" in topic.text else None
    return tidy(number)


@cued(r"\d")
def bounds(clause: Clause) -> Claims:
    if len(rule(NUMBER).findall(clause.text)) > 10:
        return  # a table of numbers
    for side, allowed, match, group in _mentions(clause):
        after = rule(r"^ or (?:more|fewer|less)(?! than)").sub("", clause.text[match.end("n") :])
        type_ = _bounded(clause, side, match, after)
        value = in_own_unit(clause.topic, match[group], after)
        if type_ is None or value is None:
            continue
        if not allowed:
            fractional = "." in match[group] or clause.topic.named("price|amount|weight|rate|ratio|factor|score")
            if type_ != "max_length" and fractional and not clause.topic.is_count:
                continue
            value += -1 if side == "maximum" else 1
        yield type_, value


def _mentions(clause: Clause) -> Iterator[tuple[str, bool, re.Match[str], str]]:
    taken: set[int] = set()
    for match in rule(_RANGE).finditer(clause.text):
        low = next(group for group in "abc" if match[group])
        taken |= {match.start(low), match.start("n")}
        about_bounds = rule(
            r"\b(between|from|range|ranges|be|values?|accepts?|integer|number|allowed|valid|scale)\b|^\W*$"
        )
        said = about_bounds.search(clause.lead(match) + (" between" if low != "b" else ""))
        if match[0] == "0-9" and clause.find("a-[zf]|digits|characters"):
            continue
        if (
            (said or clause.find(_CHARACTERS))
            and float(match[low]) < float(match["n"])
            and not clause.find("exclusive")
        ):
            yield "minimum", True, match, low
            yield "maximum", True, match, "n"
    for side, allowed, wording in _WORDINGS:
        for match in rule(wording).finditer(clause.text):
            if match.start("n") in taken or clause.find("default max(?!:)"):
                continue
            rest = clause.text[match.end() :]
            # "100 or more is slow" and "fewer than 10 may come back" describe; they do not bound.
            describes = rule(rf"{_NOUN} (may|might|can|will|is|are|means?|\w+s the)\b").match(rest)
            if not (describes and (not allowed or " or " in match[0])):
                taken.add(match.start("n"))
                yield side, allowed, match, "n"
    if clause.affirms(_REFUSED) or _lowers(clause):
        for side, beyond in (("maximum", _ABOVE), ("minimum", _BELOW)):
            for match in rule(rf"\b{beyond} {N}").finditer(clause.text):
                if match.start("n") not in taken:
                    yield side, True, match, "n"
    if _lowers(clause) and (lowered := clause.find(rf"\b(?:clamped|coerced|reduced|lowered|down|as) (?:to |at )?{N}")):
        yield "maximum", True, lowered, "n"


def _bounded(clause: Clause, side: str, match: re.Match[str], after: str) -> str | None:
    """The type of promise that a bound makes, or None when it is about something else."""
    topic, before = clause.topic, clause.text[: match.start()]
    conditional = (
        r"whichever comes|\b(plans?|tiers?|trial|enterprise|premium|legacy)\b|\b(if|when|unless) (the )?`|"
        r"\bfor \w+ (accounts|users)"
    )
    if clause.find(conditional) or clause.find(r"\b(truncated|(are|is|be) (shown|indexed)|cut off|previews?)\b"):
        return None
    ranks = "priority|rank|ranking|severity|urgency|importance|precedence"
    if rule("highest|lowest|the most|the least").search(match[0]) and (topic.named(ranks) or clause.find(ranks)):
        return None  # "1 is the highest" says which way a scale runs
    if rule(r"[ a-z]{0,24}(\b(per|an?|every|each|in any) |/)(\d+[ -])?(sec|min|hour|day|month)").match(after):
        return None
    unset = r"\b(if|when) (\w+ ){0,2}(unspecified|omitted|not (set|specified|provided|given))(?!.*\b(and|but)\b|.*\()"
    if rule(unset).search(before):
        return None  # a default
    if rule(r"\b(no|not|never) (\w+ ){0,2}$").search(clause.lead(match)) or _other_subject(clause, match):
        return None
    length = rule(rf"[ -]?{_CHARACTERS}").match(after) or rule(r"length|longer|shorter|character").search(match[0])
    if not (topic.is_page_size or topic.is_count or topic.unit or topic.named("length")):
        length = length or rule(r"\b(length|character|char) (\w+ )?$").search(before)
    if length and not rule(r" ?(sec|min|hour|day|ms)").match(after):
        each = rule(r"\b(each|every|per|keys?|values?)\b").search(clause.lead(match) + after[:24])
        whole = not (each and (topic.is_list or not topic.named("key|value")) and each[1] != "value")
        several = topic.is_list and rule(rf"[ -]?{_CHARACTERS}").match(after) and rule("list|array").search(topic.text)
        several = several or (topic.is_list and rule(r"\d").search(before))  # after a count of its items
        known = topic.where != "operation" or "`" in clause.text
        return "max_length" if side == "maximum" and whole and known and not several else None
    nouns = {word.removesuffix("s") for word in rule(r"[a-z]+").findall(match[0] + " " + after[:30])[:9]}
    counted = rule(r"[ -](?!(?:and|or|is|if|in|by|at|to|when|with|inclusive|per|for|the|but|are|will)\b)[a-z]").match(
        after
    )
    replies = clause.find(r"\b(return|returns|returned|shows?|lists|pages?|results|back|matches)\b")
    if topic.where == "operation":
        if clause.find(r"`[\w.\[\]]+`|\bpage size\b"):
            return "max_length" if counted and not replies and side == "maximum" else side
        sent = clause.find(r"\b(batch|(per|single|1|each|a) (request|call)|at (once|a time)|in one go|accepts|bulk)\b")
        return "max_length" if sent and counted and not replies and side == "maximum" else None
    if topic.is_page_size:
        return side
    own = nouns & topic.stems or any(rule(_GENERIC).fullmatch(noun) for noun in nouns)
    if topic.is_list and not (nouns & topic.stems & _MEASURES):
        listed = own or rule(r"\b(list|array|separated)\b").search(topic.text)
        if (
            listed
            or counted
            or topic.named("ids|uuids|keys")
            or clause.find(r"\b(pass|send|give|add|attach|supply|provide|specify|name|pick|room)\b")
        ):
            return "max_length" if side == "maximum" and (own or not replies) else None
    if topic.is_handle or (replies and counted and not topic.is_count) or (counted and topic.named("page|offset")):
        return None
    measured = rule(r" ?(%|percent|[a-z]{1,2}\b|degrees|met|mile|kilo|gram|cent|pence|point|star)").match(after)
    unit = (word := rule(r" ?([a-z]+)").match(after)) and time_unit(word[1])
    return side if not counted or topic.is_count or nouns & topic.stems or measured or unit else None


def _other_subject(clause: Clause, match: re.Match[str]) -> bool:
    """Whether the bound is said of another thing, as in "a team can have up to 40 members"."""
    if clause.find(r"\bper (account|user|organi[sz]ation|workspace|project|team|customer|tenant)\b"):
        return True
    phrase = rule(r"[,:(]| - ").split(clause.text[: match.start("n")])[-1].strip().removeprefix("and ")
    subject = rule(rf"(?:(?:a|an|each|every|the|your|1) )?((?:[\w`'-]+ ){{1,3}}?)(?:{_VERB})\b").match(phrase)
    if not subject:
        return False
    words = {word.removesuffix("s") for word in rule(r"[a-z]+").findall(subject[1])} | set(subject[1].split())
    if clause.topic.where == "operation" and "`" in subject[1]:
        return False
    own = clause.topic.stems - {"id"} if not clause.topic.is_handle else {clause.topic.words[-1]}
    if clause.topic.is_page_size:
        own = own | {"page", "response", "result", "size"}
    if clause.topic.is_list and any(stem in clause.text[match.end("n") :] for stem in own):
        return False
    neutral = rf"{_NEUTRAL}|which|there|and|but|must|can|may|cannot|anything|ask|asking"
    return not (words & own or any(rule(neutral).fullmatch(word) for word in words))


def _lowers(clause: Clause) -> bool:
    excess = clause.find(rf"\b({_ABOVE}|larger|higher|bigger|greater|more|excess|oversized?|too (high|large|big))\b")
    lowered = clause.affirms(_LOWERED) or clause.find(_FORGIVEN)
    regardless = clause.find(r"\b(whatever|however (many|much)|no matter (what|how \w+)) you ask|as many as you like")
    regardless = regardless or clause.find(r"\bregardless of (the |what )?(\w+ )?(value|size|limit|number|request|ask)")
    return bool(
        regardless or (excess and lowered) or clause.affirms(r"\bclamp|\b(silently|quietly) (capped|limited|reduced)")
    )


@cued(r"clamp|ly |ask|like|regardless|than|above|over|beyond|past|exce|larger|higher|bigger|greater|more|too ")
def clamped(clause: Clause) -> Claims:
    if _lowers(clause) and not clause.affirms(r"\b(rejected|refused)\b"):
        yield "clamped", True


@cued(r"positive|negative|[01]")
def signs(clause: Clause) -> Claims:
    if clause.topic.where == "operation":
        return
    positive = r"(?<!non-)(?<!or )\bpositive (integer|whole number)" + (r"|\bbe positive" * clause.topic.is_count)
    if clause.affirms(positive) and not clause.find(r"\b0\b|negative"):
        yield "minimum", 1
    elif clause.find(
        r"\bnon-?negative\b|\b0 or (an? )?positive\b|\b(cannot|must not|may not|never|not) (be )?negative\b"
    ):
        yield "minimum", 0
    elif clause.topic.named("page") and (
        first := clause.find(r"\b(?:start(?:s|ing)?|numbered|count(?:s|ed|ing)) (?:at|from|with) ([01])\b")
        or clause.find(r"\bfirst page is (?:page |number )?([01])\b")
        or clause.find(r"\b([01])[ -](?:based|indexed)\b")
    ):
        yield "minimum", int(first[1])


RULES = (bounds, clamped, signs)
