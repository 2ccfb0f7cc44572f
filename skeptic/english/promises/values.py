"""Rules for what one parameter or field is and does: its default, legal values, edge and manner of matching."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skeptic.core.dotted import ABSENT, Json
from skeptic.english.promises.bounds import in_own_unit
from skeptic.english.promises.clause import Claims, Clause, cued, rule
from skeptic.english.text import NUMBER, TIME_UNIT, tidy

_QUOTED = r"`[^`]{1,60}`|\"[^\"]{1,60}\"|(?<!\w)'[^']{1,60}'"
_BARE = r"(?<![\w'`\"/.-])[a-z][\w/+-]{0,40}(?:\.\w+)?"
V = rf"(?P<v>{_QUOTED}|{NUMBER}(?![-:/]\d)|\ban?(?= (?:second|minute|hour|day|week)\b)|{_BARE})"
_GIVEN = r"(?:set|specified|provided|given|supplied|sent|passed|present|included)"
_OMITTED = (
    rf"(?:\b(?:if|when|where) (?:\w+ ){{0,3}}?(?:omitted|unspecified|unset|absent|missing|"
    r"left (?:out|off|blank|unset|empty)|"
    rf"not {_GIVEN}|(?:omit|leave) (?:it|this(?: parameter| field| argument| option)?)(?: out| off)?|"
    r"do not (?:say|specify|choose|pick|set|send|pass|give|provide|supply)"
    rf"(?: 1| one| it| this| a \w+)?)|\b(?:if|when) (?:no \w+|none|nothing) is {_GIVEN}|"
    r"\b(?:leave (?:it|this) (?:out|off)|"
    r"omit(?:ting)? (?:it|this)|leaving (?:it|this) out|say nothing)(?: and| to| for)?|\bwithout (?:it|this|1|one)\b|"
    r"^left (?:out|unset))"
)
_UNLESS = (
    r"unless (?:you (?:ask|say|specify|choose|pick|set|tell|request|pass|give)|told|otherwise|specified|overridden|"
    r"(?:another|a different)(?: \w+)? is|set\W*$|changed)"
)
_THEN = (
    r"(?:(?:we|you|it|they|the \w+|this) )?(?:will )?(?:(?:assumes?|uses?|gets?|gives|means|yields|selects|returns?|"
    r"(?:is|be)(?: set to)?|becomes?|receive|"
    r"(?:falls? back|defaults) to|is treated as|pages? (?:holds?|ha(?:s|ve)|contains?)) )?(?:at most |up to |"
    r"an? (?=`)|an? (?:\w+ ){1,2}of )?"
)
_DEFAULTS = (
    rf"\bdefault(?:s|ing|ed)? (?:to|at):? (?:a value of )?{V}",
    rf"\bdefault(?: value| setting| page size| limit| size| (?:sort )?order| sort)?(?: is:?| of| ?[:=]) ?{V}",
    rf"\bdefault [a-z ]{{1,24}} is (?=[\d`\"']){V}",
    rf"(?:^|[(,] ?)default {V}",
    rf"{V} \((?:the |this is the )?default\)",
    rf"{V},? (?:is |being )the default\b",
    rf"(?<!set to ){V}\)?(?! to )(?: [a-z]+){{0,5}}? (?:by default|{_UNLESS}|{_OMITTED})",
    rf"(?:{_OMITTED}|^\W*by default),? {_THEN}{V}",
    rf"\bfalls? back to (?=[\d`\"']|\w+ {_OMITTED}){V}",
    rf"{V},? which is (?:also )?(?:the default|what (?:you get|we use|is used) (?:by default|{_OMITTED}))",
)
_SWITCH = {"true": True, "on": True, "enabled": True, "false": False, "off": False, "disabled": False}
_NOT_A_VALUE = (
    r"the|a|an|all|any|no|none|null|nil|nothing|empty|blank|unset|now|today|tomorrow|yesterday|your|its|their|this|"
    r"that|"
    r"it|they|we|you|every\w*|whatever|unlimited|infinite|infinity|never|current|both|required|optional|\w+ed|\w+ing|"
    r"parameter|field|argument|option|out|is|are|be|to|value|values|and|or|used|only|not|random|auto\w+|same|there|"
    r"one|default|undefined|forever"
)
_POINT = r"(?:this|that|the (?:given|specified|supplied|provided)|a (?:given|specified|certain))"
_ON_EDGE = (
    r"\b(?:(?:on|at) (?:that|this) (?:same )?(?:day|date|moment|time|instant|second)\b|"
    r"both (?:ends|bounds|dates)|the (?:first|last|start|end) (?:day|date)(?= is (?!omitted|left))|th(?:is|at) exact|"
    r"th(?:is|at) (?:day|date)(?= (?:in|ex)cluded)|"
    r"you (?:name|give|pass|specify)(?= is)|^th(?:is|at) \w+(?= is)|exactly(?= \w)|precisely|just (?:that|this)"
    r"|on the dot|"
    r"itself|"
    r"(?:on|at) the (?:boundary|bound|edge|cutoff)|that very|equal to)\b"
)
# Said of the rows that go, a comparison has the other edge.
_DROPS = (
    r"\b(?:skip\w*|exclud\w+|ignor\w+|omits|hides?|drops?|(?:leaves?|filters?) out|"
    r"are (?:left out|omitted|hidden|dropped|not))\b"
)


@cued(r"default|unless|\b(if|when|where|leav\w+|left|omit\w*|without|say|falls?)\b")
def default(clause: Clause) -> Claims:
    if clause.topic.where == "operation" and not clause.find(r"`[\w.\[\]]+`|\bpage size\b"):
        return
    unconditional = rule(_OMITTED).sub("", clause.text)
    if rule(
        r"\b(if|when|otherwise,|except)\b|\b(no|not|never) (\w+ )?default|\bfor \w+ (and|,) |default max(?!:)"
    ).search(unconditional):
        return
    if switch := clause.find(
        r"\bunless (?:you |it is |explicitly )*(?:(?:turn|switch|set)\w* (?:it |this |them |that )?(?:to )?`?"
        r"(on|off|true|false)\b|(disabled?|enabled?|opt out|opt in|(?:tell|ask) us not to|say no\b))"
    ):
        yield "default", (switch[1] or switch[2]) not in ("on", "true", "enable", "enabled", "opt in")
        return
    if flag := clause.find(r"\bunless (?:this|it)(?: \w+)? is (?:set to )?`?(true|false)\b"):
        yield "default", flag[1] == "false"
        return
    for index, wording in enumerate(_DEFAULTS):
        for match in _overlapping(wording, clause.text):
            value = _value(clause, match, leads=index in (4, 5, 6))
            if value is not ABSENT and not (index == 6 and clause.denied(match)):
                yield "default", value
                return
    if clause.topic.words[:1] in (["include"], ["show"], ["with"]) and (
        shown := clause.find(r"\b(?:are|is) (?:(left out|excluded|hidden|omitted|not \w+)|included|shown) by default")
    ):
        yield "default", not shown[1]


def _overlapping(wording: str, text: str) -> Iterator[re.Match[str]]:
    match = rule(wording).search(text)
    while match:
        yield match
        match = rule(wording).search(text, match.end("v"))


def _value(clause: Clause, match: re.Match[str], *, leads: bool) -> Json:
    """`leads` says that the value stands before the words that make it the default."""
    word, after = match["v"], clause.text[match.end("v") :]
    cased = clause.cased[match.start("v") : match.end("v")]
    if leads and clause.text[: match.start("v")].endswith(("that of ", "value of ", "same as ")):
        return ABSENT
    if word[0] in "`\"'":
        inner = cased.strip("`\"'")
        names_another = rule(r" (is|are) (?!used|assumed|the default)|'s| (value|field|parameter|of)\b").match(after)
        if names_another or inner == clause.topic.name or inner.lower() in ("null", "[]", "{}", "", "now"):
            return ABSENT
        if inner.lower() in ("true", "false"):
            return inner.lower() == "true"
        return tidy(inner) if rule(NUMBER).fullmatch(inner) else inner
    if word in ("a", "an") and rule(rf" {TIME_UNIT}").match(after):
        word = "1"
    if rule(NUMBER).fullmatch(word):
        relative = rule(r"(?: \w+)? (ago|before|after|from|earlier|later|times)\b| ?[*x+] ").match(after)
        bound = leads and rule(r"(max\w*|min\w*|most|least|than|\d to|\d and):? $").search(clause.text[: match.start()])
        article = word == "1" and rule(r" (is|will be) (generated|created|chosen|assigned|picked|made)").match(after)
        value = in_own_unit(clause.topic, word, after)
        return ABSENT if value is None or relative or bound or article else value
    ends = rule(r" ?($|[.,;)(]| (if|when|unless|and|by default|is (used|assumed|the default))\b)").match(after)
    if word in _SWITCH and ends:
        return _SWITCH[word]
    alone = not leads or rule(r"(^|[,:(] ?|\b(or|either|is|uses?|of|are) )$").search(clause.text[: match.start("v")])
    described = not leads and rule(r"\b(the|your) \w+ $").search(clause.text[: match.start("v")])  # "the current user"
    if not ends or not alone or described or rule(_NOT_A_VALUE).fullmatch(word):
        return ABSENT
    return word if match.start("v") == 0 and cased.istitle() else cased


@cued(r"one of|either|values|options|can be `")
def values(clause: Clause) -> Claims:
    lead = clause.find(
        r"(?:^|[.,:(] ?|\bbe |\bis )(?:one of|either)(?: the following(?: values)?| these)?:? |"
        r"\b(?:possible|valid|allowed|accepted|supported|permitted|legal) (?:values|options)(?: are:?|:) |"
        r"\bcan be (?=`)"
    )
    if not lead or clause.topic.where == "operation" or clause.denied(lead) or "`" in clause.lead(lead):
        return
    listed = rule(r" ?\([^()]*\)").sub("", clause.cased[lead.end() :]).rstrip(".) ")
    items = rule(r",? (?:or|and) |, ?| ?\| ?").split(listed)
    quoted = [rule(_QUOTED).fullmatch(item) for item in items]
    bare = [rule(r"[\w/+.-]+").fullmatch(item) and item not in ("etc", "more", "others", "both") for item in items]
    if len(items) > 1 and (all(quoted) or all(bare)) and not clause.find(r"\brequired\b"):
        names = [item.strip("`\"'") for item in items]
        if {name.lower() for name in names} != {"true", "false"}:
            yield "values", [tidy(name) if rule(NUMBER).fullmatch(name) else name for name in names]


@cued(
    r"clu[sd]|strictly|[<>]| or |than|after|before|prior|above|below|itself|exact|precise|equal|both|the dot|"
    r"th(?:is|at) |you |bound|edge|cutoff|(?:day|date) is|from "
)
def edge(clause: Clause) -> Claims:
    topic = clause.topic
    if topic.where == "operation" and "`" not in clause.text:
        return
    unrelated = (
        r"mutually|all-inclusive|\b(tax|vat|gst)\b|clusive (of|with|to|lock|access|offer|content|deal)|"
        r"\d[^.]{0,30}\d.{0,24}clusive"
    )
    if (
        clause.text.startswith(">")
        or clause.find(unrelated)
        or topic.is_page_size
        or clause.find(r"\b(must|cannot|has to) (not )?be\b")
    ):
        return
    if (other := clause.find(r"^`([\w.]+)` is\b")) and topic.where != "operation" and other[1] != topic.name.lower():
        return
    if said := list(rule(r"\b(not |non-?)?(in|ex)clusive(?:ly)?\b(?! (?:for|by|in|on)\b)").finditer(clause.text)):
        for match in said:
            if not clause.doubted(match):
                yield ("inclusive" if (match[2] == "in") != bool(match[1]) else "exclusive"), True
        return
    later = r"(?:after|before|later|earlier|above|below|over|under|more|less|greater|higher|lower|newer|older)"
    later = rf"(?:afterwards?|smaller|larger|bigger|fewer|shorter|longer|cheaper|beyond|prior to|{later})"
    if _is_range(clause) and (aside := clause.find(r"\((not )?(in|ex)cluded\)")):
        yield ("inclusive" if (aside[2] == "in") != bool(aside[1]) else "exclusive"), True
    elif clause.find(rf"\bbut (not including|excluding)\b|\bstrictly {later}|, not including\b"):
        yield "exclusive", True
    elif (
        clause.find(_ON_EDGE)
        and (
            fate := clause.find(
                r"\b(?:(left out|excluded|omitted|skipped|dropped|misses|(?:is|falls|lies) outside|"
                r"(?:belongs to|falls in(?:to)?) the (?:next|previous)|"
                r"not (?:\w+ )?(?:included|returned|listed|shown|count|match|part of|in the|among|make))|"
                r"included|returned|listed|counts?|counted|kept|makes the (?:cut|list)|part of|too|as well|qualif\w+|"
                r"pass(?:es)?|(?:is|falls|lies) (?:inside|within|in\W*$)|"
                r"matches)\b"
            )
        )
        and _is_range(clause)
    ):
        is_denied = rule(r"\b(not|never) (\w+ ){0,2}$").search(clause.text[: fate.start()])
        yield ("exclusive" if bool(fate[1]) != bool(is_denied) else "inclusive"), True
    elif clause.find(
        rf"\b(?:at|on|equal to) or {later}\b|\b{later}(?: than)?(?: \([^()]*\))? or (?:at|on|equal)\b|"
        r"\b(?:to|from|through) and including\b|"
        rf"\b{_POINT} (?:[a-z -]{{1,20}},? )?or {later}\b|\bnot? {later} than {_POINT}\b|\bat (?:least|most) this\b"
        rf"|\b(?:nothing|none) \w+er than {_POINT}\b|\bfrom {_POINT} \w+ on(?:wards?)?\b"
        r"|[<>]= ?(?:th|value|`|[a-z])"
    ):
        if topic.where != "field" or _is_range(clause):
            yield ("exclusive" if clause.find(_DROPS) else "inclusive"), True
    elif _is_range(clause) and not rule(rf"cursor|pagina|\b(token|page|includ(ed|ing)|too|also)\b|{_ON_EDGE}").search(
        topic.text
    ):
        smaller = r"(?:later|earlier|greater|less|more|fewer|higher|lower|newer|older|larger|smaller)"
        if clause.affirms(
            rf"\b(?:after|before|prior to|above|below|{smaller} than)(?: \([^()]*\))? (?:{_POINT}\b|the \w+ given|`)|"
            r"\s[<>] (?=[a-z`])"
        ):
            yield "implied_edge", "inclusive" if clause.find(_DROPS) else "exclusive"


def _is_range(clause: Clause) -> bool:
    names = (
        "after|before|since|until|through|from|to|by$|first|last|stop|start|starts|end|ends|min|max|gte?|lte?|above|"
        "below|than|oldest|"
        "latest"
    )
    said = clause.topic.where == "parameter" and clause.find(r"\b(only|filters?|returns?|created|updated|modified)\b")
    return clause.topic.named(names) or clause.topic.where == "operation" or bool(said)


@cued(r"cas[ei]|capital|letters|upper|lower|same|alike|equivalent|find|match|different")
def letter_case(clause: Clause) -> Claims:
    case = r"(?:case|casing|capitali[sz]ation|capitals|capital letters)"
    if said := clause.find(r"\bcase[ -]?(in)?sensitive(?:ly)?\b") or clause.find(
        rf"\b(in)?sensitive to (?:letter )?{case}"
    ):
        if not clause.doubted(said):
            yield ("case_insensitive" if bool(said[1]) != clause.denied(said) else "case_sensitive"), True
    elif clause.affirms(
        rf"\b(?:ignor\w+|regardless of|irrespective of|whatever(?: the)?|without regard (?:to|for)|no matter the|"
        rf"disregard\w*) (?:the |its |letter |upper |lower |or |and )*{case}\b|"
        r"\bin (?:upper or lower|lower or upper|any|either|whatever|whichever)[ -]?case\b"
        rf"(?!,)|\b{case}(?: and \w+)? (?:(?:does|do) not (?:matter|count)|plays no (?:part|role)|"
        r"(?:is|are) (?:ignored|irrelevant|immaterial|disregarded|not significant|of no \w+)|"
        r"makes? no diff)"
        r"|\bupper-? ?(?:case )?(?:and|or) lower[ -]?case(?: letters)? (?:are (?:treated|(?:all )?the same|alike|"
        r"equi)|alike|makes no)"
        rf"|\b(?:(?:no difference|not matter) (?:whether|if|how)|however it is|no matter how)\b.{{0,40}}(?:{case}|"
        r"upper|lower|capitali[sz])"
        r"|\bin (?:capitals|upper[ -]?case) or not\b"
        r"|\bneed ?not get the (?:capitals|case) right"
        r"|\b(?:big|capital|capitals) or (?:small|little)(?: letters)?,? .{0,20}\b(?:the same|no diff|not matter)"
        r"|\b(?:compar|match)\w+ (?:after|in) lower-?cas|\blower-?cased before (?:compar|match)"
        rf"|\b(?:any|either) {case} (?:works|will do|is (?:fine|accepted))"
        rf"|\bnot (?:mind|care|fussy|worry) about (?:the )?{case}"
    ):
        yield "case_insensitive", True
    elif _spelt_two_ways(clause) and (
        same := clause.find(r"\b(?:the same|alike|equivalent|finds?|match(?:es)?|different)\b")
    ):
        is_contrasted = clause.find(r"\b(but|while|whereas|and)\b.*\b(not|nothing)\b")
        differ = (same[0] == "different") != bool(clause.denied(same) or is_contrasted)
        yield ("case_sensitive" if differ else "case_insensitive"), True
    elif clause.affirms(
        rf"\b{case} (?:matters?|counts?|must match|is significant)\b|"
        rf"\b(?:including|same|exact) (?:upper (?:and|or) lower |letter )?{case}\b|"
        rf"{case} (?:and all|included)"
    ):
        yield "case_sensitive", True
    elif told := clause.find(
        rf"\b(?:distinguish\w*|distinction|differentiat\w+|respects?) (?:between )?(?:upper|lower|{case})"
    ):
        yield ("case_insensitive" if clause.denied(told) else "case_sensitive"), True


def _spelt_two_ways(clause: Clause) -> bool:
    quoted = {word[1:-1] for word in rule(_QUOTED).findall(clause.cased)}
    return len({word.lower() for word in quoted}) < len(quoted)


@cued(
    r"prefix|with|full|letter|entire|complete|part|first|start|begin|substring|partial|contain|any|exact|whole|\b(all"
    r"|each|every|either|one|1|or|and)"
)
def matching(clause: Clause) -> Claims:
    if clause.topic.where != "parameter" or clause.find(r"\b(?:quotes|wildcard|operator)|^`"):
        return
    wordings = {
        "prefix": rf"\bprefix (match|search)|\bby prefix|\b(start|begin|commenc)(e?s|ning|ing)? with ({_POINT}|it\b"
        rf"|what|the \w+ given)|"
        r"first few (let|char)|\bmatch\w* (from|at|against|on) the (start|beginning)\b|"
        r"^the (start|beginning|first letters) of (an?|the)\b(?!.*\b(range|period|window|interval|day|time|date))",
        "substring": rf"\bsubstring|\bpartial match|\bcontain(s|ing)? {_POINT} (text|string|term|word|phrase)|"
        r"\banywhere (in|within)\b|\b(for|found|appears?|occurs?|match\w*) anywhere\b|"
        r"\bany (part|fragment|portion|piece|bit) of\b|\bany fragment\b",
        "exact": r"\bexact(, [\w-]+)?( \w+)? match|\bmatch(es|ed)? exactly|\bexactly match|^the (whole|exact) \w+\.?$|"
        r"^the [\w' ]{1,24} in full\b|\b(letter for letter|to the letter)\b|^the (\w+'s )?(whole|complete|entire"
        r"|exact) \w+( \w+)?[,.;]|"
        r"^the \w+'s full \w+[,.;]|\b(agree|equal|match)\w* (\w+ ){0,3}exactly\b|\b(whole|full|entire"
        r"|complete) \w+ only\b|"
        r"\bparts? of [\w' ]{1,24} (finds?|match(es)?) nothing|"
        r"\b(must (be|match|equal)|match(es)?|equals?|compared (with|to|against)) the (whole|entire|full) \w+\b",
    }
    for kind, wording in wordings.items():
        if clause.affirms(wording):
            yield "match", kind
    have = r"(?:match|ha(?:ve|s|ving)|with|carr(?:y|ies)|contain|tagged|in|bear)\w*"
    if clause.affirms(
        rf"\b{have} (?:any|at least (?:1|one)|either)(?: one)? of\b|\b(?:only|just|any) one of them|\bor-?ed\b|"
        r"\b(?:logical|with|using) or\b|^any (?:one )?of these\b"
    ):
        yield "combine", "any"
    if clause.affirms(
        rf"\b{have} (?:(?:all|each) (?:of|the)|every (?:1|one)|them all|"
        r"(?:all|each|every) \w+ (?:listed|given|named|supplied|you))\b|\band-?ed\b|\b(?:logical|with|using) and\b"
        r"|^(?:all|every (?:1|one)) of these\b|\beach and every\b|\b(?:all|every (?:1|one)) of the \w+ (?:listed"
        r"|given)\b"
    ):
        yield "combine", "all"


@cued(r"unique|no 2|taken|in use|required|mandatory|ms\b|seconds|minutes|hours|days|cents|pence|bytes|grams|met")
def traits(clause: Clause) -> Claims:
    if clause.topic.where == "operation":
        return
    if clause.affirms(
        r"\b(?:must|has to|have to|needs? to) be (?:globally )?unique\b|^unique(?:\.|$| across| among| within| per)"
    ) or clause.find(
        r"\bno 2 \w+ (?:may|can) (?:share|have the same)\b|\bmust not (?:already )?be (?:taken|in use)|"
        r"already (?:taken|in use)\b.{0,30}(?:409|refused|rejected)"
    ):
        yield "unique", True
    always = r"^\W*(?:this (?:\w+ )?is |it is |always )?(?:required|mandatory)\W*$"
    if clause.find(always) and rule(always).search(clause.sentence):
        yield "required", True
    unit = clause.topic.stated_unit
    if unit and clause.find(rf"\b({unit}|ms)\b"):
        yield "unit", unit


RULES = (default, values, edge, letter_case, matching, traits)
