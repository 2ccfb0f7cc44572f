"""Rules for how an operation behaves: order, rates, lifetimes, retries, freshness, batches and updates."""

from __future__ import annotations

from skeptic.english.promises.clause import Claims, Clause, cued, rule
from skeptic.english.text import DURATION, NUMBER, TIME_UNIT, seconds, tidy

_HIGH = (
    r"(?:newest|latest|freshest|most[ -](?:recent(?:ly)?|\w+)|highest|largest|biggest|greatest|heaviest|longest|best|"
    r"last (?:modified|updated|edited|created|added)|new(?= \w+ (?:appear|come|are))|newer|more recent|later|higher|"
    r"larger|bigger)"
)
_LOW = (
    r"(?:oldest|earliest|least[ -]\w+|lowest|smallest|cheapest|lightest|shortest|soonest|nearest|closest|fewest|"
    r"older|earlier|lower|smaller|cheaper)"
)
_ARRIVED = r"(?:created|added|registered|made|placed|written|received|posted|sent|recorded|happened|occurred|arrived)"


def _from(first: str, last: str) -> str:
    """The wordings of an order that runs from one end to the other."""
    return (
        rf"\b{first}(?:[ -][\w`]+){{0,4}}?[ -](?:first|leads|(?:heads|tops|opens) the|(?:at the|on) top"
        rf"|at the (?:start|beginning|head|front))\b"
        rf"|\b{first}(?: \w+)?[ -](?:down |up |back )?to[ -](?:the )?(?:{last}|most|least|worst|farthest)\b"
        rf"|\b(?:start|begin|lead)\w* (?:with|from) the {first}|"
        rf"\b{last}(?: \w+){{0,2}} (?:last|at the (?:end|bottom))\b"
        rf"|\b{first}(?: \w+){{0,3}} (?:before|precedes?|ahead of|above) (?:the )?{last}\b"
    )


_ORDERS = {
    "desc": _from(_HIGH, _LOW) + r"|\bdescending\b|\bdecreasing(?: order| \w+\W*$)|\breverse[ -](?:chrono|alpha|lexico)"
    r"|\bz(?: to |-)a\b|\b(?:high|new) to (?:low|old)\b|\bby [\w` ]{1,30}[ ,(]+desc\b|\breverse order of creation",
    "asc": _from(_LOW, _HIGH) + r"|\bascending\b|\bincreasing(?: order| \w+\W*$)|\ba to z\b|(?:,|sorted|order\w*) a-z\b"
    r"|\b(?:low|old) to (?:high|new)\b|"
    r"\bby [\w` ]{1,30}[ ,(]+asc\b|\bin (?:order of creation|(?:creation|insertion) order)"
    r"|(?<!reverse[ -])\b(?:chronological|alphabetical|lexicographic(?:al)?)(?:ly| order)"
    rf"|\bin the order (?:in which |that )?[\w ]{{1,24}} {_ARRIVED}\b",
}
_CALLS = r"(?:requests?|calls?|reqs?|queries|[ei]nquiries|times|hits|attempts|look-?ups|searches|invocations)"
_HANDLES = r"\b(?:keys?|tokens?|cursors?|links?|urls?|codes?|sessions?|tickets?|leases?|invit\w+)\b"
_MEMBERS = r"(?:fields?|param\w*|keys?|propert(?:y|ies)|attributes?|members?|arguments?|options?|filters?|names?)"
_LEFT_OUT = (
    r"(?:omit\w*|le(?:ave|ft) (?:\w+ )?out|absent|missing|unspecified|unmentioned|skip\b|other \w+|the (?:rest|others)|"
    r"remaining \w+|(?:every|any)thing else|"
    r"not (?:\w+ )?(?:sen[dt]|mention|provid|includ|specif|suppl|pass|present|give|set\b|name|list|in the))"
)
_SHOW = (
    r"(?:appear|show|turn up|visible|reflect|searchable|propagat|"
    r"be (?:listed|indexed|returned|found|read|queried|searched|fetched|retrieved)|"
    r"catch up|readable|queryable)"
)
_AT_ONCE = r"(?:immediately|instantly|straight ?away|right away|at once|as soon as|with(?:out| no) delay|the moment)"


@cued(
    r"est\b|er\b.* (?:before|preced|ahead|above|first|last)|most|least|more rec|last|new|old|low|asc|desc\b|ending|"
    r"order|"
    r"creasing|chrono|alpha|lexico|\b[az](?:-| to )[az]\b"
)
def order(clause: Clause) -> Claims:
    topic = clause.topic
    if topic.where != "operation" and topic.named(r"sort\w*|order\w*|direction|dir|reverse|asc|desc|type|mode|view"):
        return  # said of one of its values
    chosen = r"\b(?:can be|pass|use|set|specify|choose|to (?:get|sort|list|see)|supports?|if|when)\b"
    acts = (
        r"\b(?:remov|delet|evict|drop|process|appl(?:y|ied)|discard|purg|paid|consum|retr(?:y|ied)|ties?\b|then by|"
        r"evaluat|tried|execut)"
    )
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


@cued(r"\d|once|twice")
def rate_limit(clause: Clause) -> Claims:
    if short := clause.find(rf"({NUMBER}) ?[rqt]p([sm])\b"):
        yield "rate_limit", {"requests": tidy(short[1]), "seconds": 1 if short[2] == "s" else 60}
    window = rf"(?:(?P<count>{NUMBER})[ -]?)?(?P<unit>{TIME_UNIT})"
    match = clause.find(
        rf"(?:(?P<n>{NUMBER})(?P<noun>(?: [a-z-]+){{0,2}}?)|\b(?P<word>once|twice))"
        r"(?: (?:per|for each|from each) [a-z ]{2,16}?,?| (?:is|are) (?:allowed|permitted|accepted))?"
        r"(?: ?/ ?| (?:per|an?|every|each|(?:in|within|over|during)(?: any| an?| each| every)?) )"
        rf"(?:rolling |sliding |fixed |single |given )?(?:(?:window|period|span) of )?{window}"
    ) or clause.find(rf"\bper[ -]{window} (?:rate )?(?:limit|quota|allowance) (?:is|of) (?P<n>{NUMBER})(?P<noun> \w+)")
    if not match or clause.find(
        r"\b(?:poll\w*|refresh\w*|updated|retr(?:y|ies|ied)|runs|sync\w*|webhooks?|plans?|tiers?)\b"
    ):
        return
    limited = rule(
        r"limit|throttl|\b429\b|quota|allow|at most|more than|up to|\bmay\b|\bcan\b|exceed|\bmax|budget|\bcap|permit"
    )
    of_calls = rule(rf"\b{_CALLS}$").search(match["noun"] or "")
    said = limited.search(clause.sentence) or (of_calls and of_calls[0] != "times")
    other = (
        not of_calls
        and not clause.find(r"rate.?limit|throttl|\b429\b|\bcall|\brequest")
        and (match["noun"] or clause.topic.where != "operation")
    )
    if said and not other and not clause.find(r"\b(?:not|never) (?:\w+ )?(?:limited|throttled)"):
        requests = tidy(match["n"]) if match["n"] else 1 + (match["word"] == "twice")
        yield "rate_limit", {"requests": requests, "seconds": seconds(match)}


@cued(rf"(?:\d|\ban?)[ -]?{TIME_UNIT}")
def expires(clause: Clause) -> Claims:
    if clause.find(r"\b(?:that|which|who) expire (?:in|within)\b|\bexpir\w+ within\b|\bexpiring\b"):
        return  # a filter
    ends = (
        r"expir(?:es?|y|ation|ed)|laps\w+|(?:go(?:es)?|becomes?) (?:stale|invalid|unusable|void|dead)|stops? working|"
        r"runs? out|times? out(?= after \d+ \w+ of)|(?:is|are|be) invalidated|ceases? to (?:work|be valid)"
    )
    lives = (
        r"(?:valid|good|usable|active|alive|works?|lives?|be used|be redeemed|redeemable)(?: only)? for|"
        r"lasts?(?: for)?|"
        r"(?:lifetime|ttl|lifespan|time[ -]to[ -]live|validity(?: period)?)(?: of| is|:)|"
        r"(?:must be|has to be) (?:used|redeemed|exchanged) within"
    )
    of_handle = clause.find(_HANDLES) or clause.topic.is_handle
    if of_handle:
        ends += r"|(?:is|are) (?:forgotten|discarded|revoked|released|rejected|refused)(?=(?: automatically)? after)"
        ends += r"|dies|times? out"
        lives += r"|(?:kept|remembered|stored|retained|honou?red|accepted) for|(?:use|redeem) (?:it|them) within"
    match = (
        clause.affirms(
            rf"\b(?:(?:{ends})(?: automatically)?(?: after| in| within)?|(?<!the )(?:{lives}))"
            rf"(?: only| exactly| just| up to| the next| at least| not? less than| a minimum of| a full)? {DURATION}"
        )
        or clause.affirms(
            rf"{DURATION}(?: (?:lifetime|ttl|expiry|lifespan|validity)\b|"
            rf"(?: later| to \w+ (?:it|them))?,? (?:after which |and then |before )?(?:it|they|the \w+) (?:{ends}))"
        )
        or clause.find(rf"\b(?:cannot be used|not valid|invalid|does not work) after {DURATION}")
        or (of_handle and clause.find(rf"\bolder than {DURATION} (?:is|are|will be) (?:rejected|refused|invalid|not)"))
    )
    if match:
        yield "expires", seconds(match)


@cued(
    r"idempot|identical|same|repeat|again|twice|retr[yi]|resen|resub|replay|once|times|already|duplicate|second"
    r"|earlier|original"
)
def idempotent(clause: Clause) -> Claims:
    named = r"\bidempotent(?:ly)?\b|\b(?:ensures?|guarantees?|for|supports?) (?:the )?idempoten(?:cy|ce)\b"
    again = (
        r"\b(?:same(?! effect)|identical|repeat\w*|again|twice|retr[yi]\w*|resen[dt]\w*|resubmi\w+|replay\w*|"
        r"more than once|"
        r"(?:multiple|several|many|any number of) times|already|has (?:succeeded|been (?:seen|used))|"
        r"duplicate (?:request|call|submission)s?|a second)\b"
    )
    once = (
        r"\b(?:(?:only|just|exactly|at most|leaves (?:you )?with|produces?|results? in) (?:1|"
        r"a single) \w+(?= is (?:created|made)|\W*$)|same (?:effect|outcome)|"
        r"no (?:further|additional|extra) effect|harmless|(?:does|do) (?:no harm|nothing)|a no-op|changes nothing|"
        r"(?:only|just|at most|exactly) once|"
        r"(?:original|first|same|stored|saved|cached|earlier) (?:answer|response|result|"
        r"reply)|returns? the (?:existing|original)|(?:is|are) de-?duplicated|ignores? (?:it|the \w+) if)\b"
    )
    no_copy = (
        r"\b(?:not|never|without|instead of|rather than|prevents?|avoids?)(?: \w+){0,4} "
        r"(?:duplicat\w+|a second|twice|another|double\w*|a new (?:1|one))\b"
    )
    safe = (
        r"\b(?:(?:safe(?:ly)?|fine|ok|okay|harmless) (?:to |be )?(?:retr[yi]|repeat|resen|replay|"
        r"(?:call|send|run)\w* (?:\w+ ){0,2}"
        r"(?:again|twice|more|multiple|repeatedly))|(?:retr[yi]|repeat)\w* (?:\w+ ){0,2}safe)"
    )
    if clause.find(named):
        if clause.affirms(named) and not clause.find(r"\byour \w+|\bhandlers?\b"):
            yield "idempotent", True
    elif clause.find(
        r"\b(?:409|rejected|refused|error|fails?|nothing was|shown|displayed|can(?:not)? (?:only )?be used)"
    ):
        return
    elif clause.affirms(safe) or (clause.find(again) and (clause.affirms(once) or clause.affirms(no_copy))):
        yield "idempotent", True


@cued(rf"consisten|{_SHOW}|{_AT_ONCE}|lag|behind|stale|date\b|next|always|guarantee|writes?\b|\breads?\b")
def freshness(clause: Clause) -> Claims:
    late = (
        r"\b(?:take|takes|lag|lags|delay(?:ed)?|trail|behind|within|allow|give it|runs?|be)\b"
        rf"[a-z ]{{0,20}}? {DURATION}"
    )
    vaguely_late = (
        r"\b(?:may|can|might|could) (?:take (?:a|some|several)|lag|be (?:\w+ )?(?:stale|delay))|"
        rf"\bnot (?:\w+ ){{0,3}}{_AT_ONCE}|\b(?:short|brief|slight) (?:delay|lag)"
    )
    sees = r"(?:show|see|reflect|return|include|observe)s?"
    fresh = (
        r"\b(?:strongly|immediately|fully) consistent|\bstrong consistency|\blineari[sz]able|"
        r"\bread[ -](?:after|your)[ -](?:own[ -])?writes?\b|\bnever (?:out of date|stale|lags?|returns? stale)|"
        rf"\b(?:{_SHOW}\w*|available|sees?|read|(?:is|are) here|(?:on|in) th(?:is|e) list(?:ing)?)(?: [\w`/]+){{0,6}} "
        rf"(?:{_AT_ONCE}|(?:very )?next (?:read|get|request|call|list|query|search))|"
        rf"\b{_AT_ONCE} (?:\w+ )?(?:{_SHOW}|available (?:to|in|for) (?:read|list|quer|search|subseq))|"
        rf"\b(?:next|subsequent|later|following|every|any) (?:get|read|quer|list)\w* (?:\w+ ){{0,3}}{sees} "
        r"(?:the (?:new|change|update|latest)|it\b|your)|\balways (?:up[ -]to[ -]date|current)|"
        rf"\balways {sees} (?:the (?:latest|most recent) (?:write|change|state|data|update)|the latest\W*$|"
        r"(?:every|all|that|your) (?:\w+ ){0,2}(?:write|change|update)|(?:every|all) (?:completed|committed))|"
        rf"\b(?:once|after|as soon as) (?:a|the|your) (?:write|update|change)\b.{{0,50}}\b(?:guaranteed to|will) {sees}"
    )
    shows = clause.find(rf"{_SHOW}|\blags?\b|\bbehind\b|\bstale\b|consistent")
    if shows and (match := clause.find(late)) and not clause.denied(match):
        yield "lag", seconds(match)
    elif clause.affirms(r"\beventual(?:ly)?[ -]consisten") or (shows and clause.find(vaguely_late)):
        yield "lag", True
    elif clause.affirms(fresh):
        yield "consistent", True


@cued(
    r"atomic|transaction|none|nothing|neither|either|\bno |at all|together|whole|entire|roll|undo|revert|partial|half"
)
def atomic(clause: Clause) -> Claims:
    if clause.find(r"\b(?:each|individual)\b.{0,30}\batomic|\b(?:returns|retrieves?|gets?|fetch\w*) a single"):
        return
    failure = (
        r"\b(?:if|when|should|1|a single|any)\b.{0,50}\b(?:fail|invalid|bad|rejected|error|wrong|conflict|cannot be)|"
        r"\b(?:failure|error) (?:in|of|on) (?:any|1|a single)|\bon (?:any )?(?:failure|error)"
    )
    undone = (
        r"\b(?:none|nothing|no \w+)(?: of \w+(?: \w+)?)? (?:is|are|will be|gets?|takes?)\b|\broll(?:ed|s)? back|"
        r"\b(?:are|is) (?:undone|reverted)|\b(?:undoes|reverts) (?:all|every|the (?:rest|others))|"
        r"\b(?:aborts|cancels|fails|rejects) the (?:whole|entire)|"
        r"\b(?:whole|entire) (?:batch|lot|import|transaction|set) (?:is (?:rejected|refused|discarded|aborted)|fails)"
    )
    whole = (
        r"\batomically\b|\batomic\b(?! (?!operation|transaction|batch|way|unit|write|update|step|and\b|so\b)[a-z])|"
        r"\ball[ -]or[ -](?:nothing|none)\b|\b(?:in|as|within|inside) (?:a single|1) (?:database )?transaction\b|"
        r"\b(?:is|are) transactional\b(?! \w+s\b)|\btransactionally|"
        r"\b(?:succeed|fail)s? (?:together|as a (?:whole|unit))|"
        r"\b(?:all|both|every\w*|the (?:whole )?lot|in full)\b.{0,50}\bor (?:none|nothing|neither|not at all)\b|"
        r"\beither (?:all|every)\b.{0,50}\bor .{0,30}\b(?:untouched|unchanged)|\bnever (?:\w+ )?(?:partially|half)[ -]"
    )
    if clause.affirms(whole) or (
        clause.find(failure) and clause.affirms(undone) and not clause.find(r"\b(?:returned|found)\b")
    ):
        yield "atomic", True


@cued(rf"only|just|partial|patch|merg|sparse|replac|overwrit|{_LEFT_OUT}")
def updates(clause: Clause) -> Claims:
    kept = (
        r"\b(?:unchanged|untouched|unaffected|preserved|retained|left (?:alone|as|intact)|"
        r"leaves? (?:\w+ ){1,3}(?:alone|as)|"
        r"(?:keeps?|retains?) (?:their|its)"
        r"|(?:stays?|remains?) (?:as|the same|put|intact)|(?:are|is) kept|(?:does|do|will) not change|"
        r"not (?:be )?(?:changed|modified|touched|affected|altered|updated|overwritten))"
    )
    only = (
        rf"\bonly (?:the |those )?(?:\w+ )?(?:{_MEMBERS}|values|what)\b.{{0,50}}\b(?:updated?|changed?|modif(?:y|ied)|"
        r"touched|(?:over)?written|replaced|affected)\b|\bpartial(?:ly)? update|\bpatch semantics|\bmerge[ -]patch\b|"
        rf"\b(?:updates?|changes|modifies|touches) (?:only|just) (?:the |those )?(?:\w+ )?{_MEMBERS}|"
        r"\b(?:updates?|changes) (?:only|just) what|\bsparse update|"
        rf"\bonly (?:updates|changes|modifies|touches) (?:the |those )?(?:\w+ )?{_MEMBERS}|"
        r"\b(?:send|pass|give|supply) (?:just|only) (?:what|the \w+)\b.{0,30}\bchang|"
        r"\bmerge[sd] (?:\w+ ){0,3}(?:into|with) the (?:existing|current|stored)"
    )
    withdrawn = clause.find(r"\b(?:not (?:supported|allowed|possible)|unsupported|use (?:`|patch)|see\b)")
    if not withdrawn and (clause.affirms(only) or (clause.find(_LEFT_OUT) and clause.find(kept))):
        yield "partial_update", True
    replaces = (
        r"\b(?:replaces?|overwrites?) (?:the |all |any )?(?:whole|entire|old|existing|current|previous)\b|"
        r"\b(?:replaces?|overwrites?) (?:every|all)(?: of)?(?: the| its)? (?:field|propert|attribute)\w*\W*$|"
        r"\bfull(?:y)? replace|\b(?:replaced|overwritten) (?:entirely|completely|fully|wholesale|in full|as a whole)"
    )
    cleared = clause.find(
        rf"{_LEFT_OUT}.{{0,30}}\b(?:(?:are|is|be) (?:reset|cleared|erased|emptied|removed)\b|"
        r"(?:(?:go(?:es)? back|reverts?|returns?|falls? back) to|becomes?) (?:its|their|the) default)"
    )
    if clause.affirms(replaces) or (cleared and clause.topic.where == "operation"):
        yield "replaces", True


@cued(r"reject|refus|turn|error|fail|400|422|bad request|not (?:allowed|accepted|permitted)|forbidden|disallowed")
def unknown_rejected(clause: Clause) -> Claims:
    unknown = clause.find(
        r"\b(?:un(?:known|recogni[sz]ed|expected|declared|documented|supported|listed|defined)|extra(?:neous)?|stray|"
        r"additional|mis(?:spel|typ)\w+|any other|non-?existent|invalid(?= \w+ names?))"
        rf"(?: [\w-]+){{0,2}}? {_MEMBERS}\b|\b(?:unknown|unrecogni[sz]ed|unexpected|extra) ones\b|"
        rf"\b{_MEMBERS}(?: \w+){{0,4}} not (?:recogni[sz]ed?|know|heard of|expect|support|listed|defined|documented|"
        r"described|declared|exist|(?:in|part of|on) (?:the|this) (?:schema|list))|"
        rf"\b{_MEMBERS} (?:besides|other than|beyond|outside) (?:of )?(?:th|what)|\btypos? in (?:an? |the )?{_MEMBERS}"
    )
    refused = r"\b(?:reject|refus|turn(?:ed|s)? (?:down|away)|error|fail|4(?:00|22)\b|bad request)"
    if unknown and not clause.find(
        r"(?<!not )(?<!than )(?<!being )(?<!silently )(?<!of )\b(?:ignored|dropped)|\bapi key|\b40[134]\b"
    ):
        said = rule(refused).search(clause.text, unknown.end()) or rule(refused).search(clause.text)
        between = clause.text[unknown.end() : said.start()] if said else ""
        denied = rule(r"\b(?:not|never|no|without|may|might|than|instead)\b").search(between)
        forbidden = clause.find(r"\bnot (?:allowed|accepted|permitted)\b|\bare (?:forbidden|disallowed)")
        if (said and not denied and not clause.denied(unknown)) or forbidden:
            yield "unknown_rejected", True


RULES = (order, rate_limit, expires, idempotent, freshness, atomic, updates, unknown_rejected)
