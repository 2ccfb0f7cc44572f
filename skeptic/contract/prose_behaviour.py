"""Rules for how an operation behaves: order, rates, lifetimes, retries, freshness, batches and updates."""

from __future__ import annotations

from skeptic.contract.clause import Claims, Clause, rule
from skeptic.contract.text import DURATION, NUMBER, TIME_UNIT, seconds, tidy

_HIGH = r"(?:newest|latest|most[ -]recent(?:ly)?|highest|largest|biggest|greatest|heaviest|longest|most expensive)"
_LOW = r"(?:oldest|earliest|least[ -]recent(?:ly)?|lowest|smallest|cheapest|lightest|shortest|soonest)"
_FIRST = r"(?:[ -][\w`]+){0,4}?[ -](?:first|at the top)\b"
_ORDERS = {
    "desc": rf"\b{_HIGH}{_FIRST}|\b{_HIGH}[ -]to[ -](?:the )?(?:{_LOW}|least)|\bdescending\b|"
    r"\breverse[ -](?:chrono|alpha)"
    rf"|\bz(?: to |-)a\b|\b(?:start|begin)\w* with the {_HIGH}|\bhigh to low\b|\b{_LOW} last\b|"
    rf"\bby [\w` ]{{1,30}} desc\b",
    "asc": rf"\b{_LOW}{_FIRST}|\b{_LOW}[ -]to[ -](?:the )?(?:{_HIGH}|most)|\bascending\b|\ba to z\b|"
    rf"\bby [\w` ]{{1,30}} asc\b"
    rf"|(?<!reverse[ -])\b(?:chronological|alphabetical)(?:ly| order)|\b(?:start|begin)\w* with the {_LOW}|"
    r"\blow to high\b"
    rf"|\bin the order (?:in which |that )?[\w ]{{1,24}} (?:created|added|registered|made|placed)\b|\b{_HIGH} last\b"
    r"|\bin (?:order of creation|(?:creation|insertion) order)\b",
}
_MEMBERS = r"(?:fields?|param\w*|keys?|propert(?:y|ies)|attributes?|members?|arguments?|options?|filters?|names?)"
_LEFT_OUT = (
    r"(?:omit\w*|le(?:ave|ft) (?:\w+ )?out|not (?:\w+ )?(?:send|sent|mention\w*|provided?|includ\w+|specif\w+|suppl\w+|"
    r"pass\w*|present|given?|set|in the)|absent|missing|unspecified|other \w+|the rest|(?:every|any)thing else)"
)
_SHOW = (
    r"(?:appear|show|turn up|visible|reflect|searchable|propagat|be (?:listed|indexed|returned|found)|catch up|"
    r"readable)"
)


def order(clause: Clause) -> Claims:
    topic = clause.topic
    if topic.where != "operation" and (topic.named(r"sort\w*|order\w*|direction|dir|reverse|asc|desc")):
        return
    chosen = r"\b(?:can be|pass|use|set|specify|choose|to (?:get|sort|list|see)|supports?|if|when)\b"
    acts = r"\b(?:remove|delet|evict|drop|process|appl(?:y|ied)|discard|purg|paid|consum|retr(?:y|ied)|ties?\b|then by)"
    found = {
        direction
        for direction, wording in _ORDERS.items()
        if (match := clause.affirms(wording))
        and not rule(rf"{chosen}|{acts}").search(clause.text[: match.end()].replace("by default", ""))
    }
    if len(found) == 2 and not clause.find(r"\b(?:ascending|or)\b") and clause.find(r"descending"):
        found = {"desc"}  # "alphabetically, descending"
    if len(found) == 1:
        yield "order", found.pop()


def rate_limit(clause: Clause) -> Claims:
    calls = r"(?:requests?|calls?|reqs?|queries|times|hits|attempts|look-?ups|searches)"
    match = clause.find(
        rf"(?:(?P<n>{NUMBER})(?P<noun>(?: [a-z-]+){{0,2}}?)|"
        rf"\b(?P<word>once|twice))(?: (?:per|for each|from each) [a-z ]{{2,16}}?,?)?"
        r"(?: ?/ ?| (?:per|an?|every|each|(?:in|within|over|during)(?: any| an?| each| every)?) )(?:rolling |"
        r"sliding |single )?"
        rf"(?:(?P<count>{NUMBER})[ -]?)?(?P<unit>{TIME_UNIT})"
    )
    if short := clause.find(rf"({NUMBER}) ?[rq]p([sm])\b"):
        yield "rate_limit", {"requests": tidy(short[1]), "seconds": 1 if short[2] == "s" else 60}
    if not match or clause.find(
        r"\b(?:poll\w*|refresh\w*|updated|retr(?:y|ies|ied)|runs|sync\w*|webhooks?|plans?|tiers?)\b"
    ):
        return
    limited = rule(
        r"limit|throttl|\b429\b|quota|allow|at most|no more than|up to|\bmay\b|\bcan\b|exceed|\bmax|budget|\bcap"
    )
    of_calls = rule(rf"\b{calls}$").search(match["noun"] or "")
    said = limited.search(clause.sentence) or (of_calls and of_calls[0] != "times")
    other = (
        not of_calls
        and not clause.find(r"rate.?limit|throttl|\b429\b|\bcall|\brequest")
        and (match["noun"] or clause.topic.where != "operation")
    )
    if said and not other and not rule(r"\b(?:not|never) (?:\w+ )?(?:limited|throttled)").search(clause.text):
        requests = tidy(match["n"]) if match["n"] else 1 + (match["word"] == "twice")
        yield "rate_limit", {"requests": requests, "seconds": seconds(match)}


def expires(clause: Clause) -> Claims:
    ends = (
        r"expir(?:es?|y|ation)|laps\w+|(?:go(?:es)?|becomes?) (?:stale|invalid)|stops? working|"
        r"times? out(?= after \d+ \w+ of)|"
        r"(?:is|are) invalidated"
    )
    lives = (
        r"(?:valid|good|usable|active|works?|lives?|be used|be redeemed) for|lasts?(?: for)?|"
        r"(?:lifetime|ttl|lifespan)(?: of| is|:)"
    )
    if rule(r"\b(?:keys?|tokens?|cursors?|links?|urls?|codes?|sessions?)\b").search(clause.text):
        lives += r"|(?:kept|remembered|stored|retained|honou?red) for|forgotten after"
    match = clause.affirms(
        rf"\b(?:(?:{ends})(?: automatically)?(?: after| in| within)?|(?<!the )(?:{lives}))(?: only| exactly| just|"
        rf" up to)? {DURATION}"
    ) or clause.affirms(
        rf"{DURATION}(?: (?:lifetime|ttl|expiry|lifespan)\b|,? (?:after which|and then|before) \w+ (?:{ends}))"
    )
    filters = clause.find(r"\b(?:that|which|who) expire (?:in|within)\b|\bwithin\b")
    if match and not filters:
        yield "expires", seconds(match)


def idempotent(clause: Clause) -> Claims:
    again = clause.find(r"\b(?:same|repeat\w*|again|twice|retr\w+|resend\w*|replay\w*|more than once|multiple times)\b")
    once = (
        r"\b(?:only 1 \w+ is (?:created|made)|same effect|no (?:further|additional|extra) effect|harmless|"
        r"(?:does|do) no harm|a no-op|only once|(?:at most|exactly) once|"
        r"(?:original|first|same|stored|cached|earlier) (?:answer|response|result|reply)|changes nothing)\b"
    )
    no_copy = (
        r"\b(?:not|never|without|instead of|rather than|prevents?|avoids?)(?: \w+){0,3} "
        r"(?:duplicat\w+|a second|twice|another|double\w*)\b"
    )
    safe = r"\b(?:safe(?:ly)? (?:to |be )?(?:retr|repeat|call (?:\w+ )?(?:again|twice|more))|retr\w+ (?:\w+ )?safe)"
    if said := clause.find(r"\bidempotent(?:ly)?\b"):
        if clause.affirms(said.re.pattern) and not clause.find(r"\byour \w+|\bhandlers?\b"):
            yield "idempotent", True
    elif clause.find(r"\b(?:409|rejected|refused|error|fails?|nothing was|shown|displayed)\b"):
        return
    elif clause.affirms(safe) or (again and (clause.affirms(once) or clause.affirms(no_copy))):
        yield "idempotent", True


def freshness(clause: Clause) -> Claims:
    at_once = r"(?:immediately|instantly|straight away|right away|at once|as soon as|without delay|the moment)"
    late = (
        r"\b(?:take|takes|lag|lags|delay(?:ed)?|trail|behind|within|allow|give it|runs?|"
        rf"be)\b[a-z ]{{0,20}}? {DURATION}"
    )
    shows = clause.find(rf"{_SHOW}|\blags?\b|\bbehind\b|\bstale\b|consistent")
    if shows and (match := clause.find(late)) and not clause.denied(match):
        yield "lag", seconds(match)
    elif clause.affirms(r"\beventual(?:ly)?[ -]consisten") or (
        shows
        and clause.find(
            rf"\b(?:may|can|might|could) (?:take (?:a|some|several)|lag|be (?:\w+ )?(?:stale|delay))|"
            rf"\bnot (?:\w+ ){{0,3}}{at_once}|\b(?:short|brief|slight) (?:delay|lag)"
        )
    ):
        yield "lag", True
    elif clause.affirms(
        r"\b(?:strongly|immediately) consistent|\bstrong consistency|\bread[ -](?:after|your)[ -](?:own[ -])?writes?\b|"
        rf"\b(?:{_SHOW}\w*|available|sees?|read|(?:on|in) th(?:is|e) list(?:ing)?)(?: [\w`/]+){{0,6}} (?:{at_once}|"
        r"(?:very )?next (?:read|get|request|call|list))|"
        rf"\b{at_once} (?:\w+ )?(?:{_SHOW}|available (?:to|in|for) (?:read|list|quer|search|subseq))|"
        r"\b(?:next|subsequent|later|following|every|any) (?:get|read)s? (?:\w+ ){0,3}(?:show|see|reflect|"
        r"return)s? the (?:new|change|update)|"
        r"\bnever (?:out of date|stale)|"
        r"\balways (?:up[ -]to[ -]date|(?:reflects?|sees?|returns?) (?:the latest|every|all \w+ writes))"
    ):
        yield "consistent", True


def atomic(clause: Clause) -> Claims:
    if clause.find(r"\b(?:each|individual)\b.{0,30}\batomic|\b(?:returns|retrieves?|gets?|fetch\w*) a single"):
        return
    failure = clause.find(r"\b(?:if|when|should|1|a single|any)\b.{0,50}\b(?:fail|invalid|bad|rejected|error|wrong)")
    undone = (
        r"\b(?:none|nothing|no \w+)(?: of \w+(?: \w+)?)? (?:is|are|will be|gets?)\b|\brolled back|\brolls back|"
        r"\b(?:whole|entire) (?:batch|lot|import|transaction) (?:is (?:rejected|refused|discarded)|fails)"
    )
    if clause.affirms(
        r"\batomically\b|\batomic\b(?! (?!operation|transaction|batch|way|unit|write|update|and\b|so\b)[a-z])|"
        r"\ball[ -]or[ -](?:nothing|none)\b|\b(?:single|1) transaction\b|"
        r"\b(?:all|every\w*|the (?:whole )?lot)\b.{0,50}\bor (?:none|nothing|not at all)\b|"
        r"\b(?:succeed|fail)s? (?:together|as a whole)"
    ) or (failure and clause.affirms(undone) and not clause.find(r"\b(?:returned|found)\b")):
        yield "atomic", True


def updates(clause: Clause) -> Claims:
    kept = (
        r"\b(?:unchanged|untouched|unaffected|preserved|retained|left (?:alone|as)|(?:keeps?|retains?) (?:their|its)|"
        r"(?:stays?|remains?) (?:as|the same|put)|(?:are|is) kept|"
        r"not (?:be )?(?:changed|modified|touched|affected|altered))"
    )
    only = (
        rf"\bonly (?:the |those )?(?:\w+ )?(?:{_MEMBERS}|values|what)\b.{{0,50}}\b(?:updated|changed?|modified|"
        r"touched|written)\b"
        rf"|\b(?:updates?|changes|modifies|touches) only (?:the |those )?(?:\w+ )?{_MEMBERS}|\bpartial(?:ly)? update"
        r"|\bsend (?:just|only) (?:what|the \w+)\b.{0,30}\bchang"
    )
    withdrawn = clause.find(r"\b(?:not (?:supported|allowed|possible)|unsupported|use (?:`|patch)|see\b)")
    if not withdrawn and (clause.affirms(only) or (clause.find(_LEFT_OUT) and clause.find(kept))):
        yield "partial_update", True
    replaces = (
        r"\b(?:replaces?|overwrites?) (?:the |all |any )?(?:whole|entire|old|existing|current|previous)\b|"
        r"\bfull(?:y)? replace|\breplaced (?:entirely|wholesale|in full|as a whole)"
    )
    cleared = clause.find(rf"{_LEFT_OUT}.{{0,30}}\b(?:are|is|be) (?:reset|cleared|erased)\b")
    if clause.affirms(replaces) or (cleared and clause.topic.where == "operation"):
        yield "replaces", True


def unknown_rejected(clause: Clause) -> Claims:
    unknown = clause.find(
        r"\b(?:unknown|unrecogni[sz]ed|unexpected|undeclared|undocumented|unsupported|extra|additional|misspel\w+|"
        r"any other)"
        rf"(?: [\w-]+){{0,2}}? {_MEMBERS}\b|"
        rf"\b{_MEMBERS}(?: \w+){{0,4}} not (?:recogni[sz]ed?|know|heard of|expect|support|listed|defined|"
        r"documented|described|declared|exist|in the schema)|"
        rf"\b{_MEMBERS} (?:besides|other than|beyond|outside) (?:th|what)"
        r"|\b(?:unknown|unrecogni[sz]ed|unexpected|extra) ones\b"
    )
    refused = r"\b(?:reject|refus|turn(?:ed|s)? (?:down|away)|error|fail|4(?:00|22)\b|bad request)"
    if unknown and not clause.find(
        r"(?<!not )(?<!than )(?<!being )(?<!silently )(?<!of )\b(?:ignored|dropped)|\bapi key|\b40[134]\b"
    ):
        said = rule(refused).search(clause.text, unknown.end()) or rule(refused).search(clause.text)
        between = clause.text[unknown.end() : said.start()] if said else ""
        denied = rule(r"\b(?:not|never|no|without|may|might|than|instead)\b").search(between)
        if (said and not denied and not clause.denied(unknown)) or clause.find(
            r"\bnot (?:allowed|accepted|permitted)\b"
        ):
            yield "unknown_rejected", True


RULES = (order, rate_limit, expires, idempotent, freshness, atomic, updates, unknown_rejected)
