"""Set phrases that speak of a call, of other causes and of a reply.

They match lower-case text in which CODE stands for a quotation or code, METHOD for a write and N for a number.
"""

from __future__ import annotations

import re

from skeptic.english.verbs import words

CALL = r"(?:call|request|read|fetch|lookup|look-up|retrieval|download|view|visit|access|poll|query|search|invocation)"
ASKED = (
    r"(?:read|fetched|retrieved|viewed|opened|accessed|downloaded|called|requested|returned|listed|polled|queried|seen"
    r"|shown|displayed|served|delivered|received|revealed|visited|invoked|collected|pulled|picked up|handed out"
    r"|looked (?:at|up))"
)
ASKING = (
    r"(?:reading|fetching|retrieving|getting|viewing|opening|accessing|downloading|calling|requesting|listing|polling"
    r"|querying|searching|looking|visiting|invoking|hitting|loading|checking|asking|using this|doing (?:so|this))"
)
ITSELF = r"(?:endpoint|operation|method|tool|route|action|api|function|get|url)"
SUBJECT = re.compile(
    rf"(?:(?:this|the|each|every|an?|any|your|such an?) (?:[\w-]+ )?(?:{CALL}|{ITSELF})(?: to this \w+)?"
    rf"|{CALL}s (?:to|of) (?:this|it)(?: {ITSELF})?|calls|reads|lookups"
    r"|the (?:server|service|system)|(?P<vague>this|it|we))(?: |$)"
)
# Words that make the call the occasion of whatever the sentence tells.
TIE = re.compile(
    rf"\b(?:(?:once|after|when|whenever|as|upon|on|(?:each|every|first) time) "
    rf"(?:being |(?:[\w'-]+ ){{1,3}}(?:is|are|been|was|were) (?:\w+ly |first )?|first |\w+ly )?{ASKED}\b"
    rf"|(?:once|after|when|whenever|as|time) you (?:have )?(?:{CALL}|{ASKED}|retrieve|open|get|list|ask)\b"
    rf"|(?:after|upon|on|by|when) (?:\w+ly )?{ASKING}"
    rf"|(?:after|upon|on|by|with|for|at|during|of) (?:each|every|this|(?:the )?first"
    rf"|a(?= succ))(?: successful)? {CALL}\b"
    rf"|(?:after|upon|on) (?:the )?(?:{CALL}|delivery|receipt)\b(?! (?:of|to|N|time|fail))"
    rf"|{ASKED} by this\b|as a (?:result|consequence|side.effect)(?! of)|in the process|in doing so"
    rf"|afterwards?\b|each time$"
    rf"|^(?P<subject>the |all |any |each |every |)(?:{ASKED} \w+|\w+ (?:{ASKED}|you (?:{CALL}|receive|get)))"
    r" (?:here )?(?:is|are|will|gets?|becomes?)\b)"
)
ELSEWHERE = re.compile(
    r"(?<!for )(?<!for up to )\b(?:N|an?|each|every|the|few) (?:\w+ )?(?:second|minute|hour|day|night|week|month|year)"
    r"|\b(?:nightly|daily|hourly|weekly|monthly|yearly|annually|periodically|regularly|overnight|midnight|eventually"
    r"|separately|elsewhere|manually|over time|real.time|in advance|schedule|dashboard|METHOD)\b"
    r"|\bby (?!default|this|you\b|e-?mail|sms|post|text|N)\w+|\b(?:via|through|using|with|at) (?:CODE|the \w+ endpoint)"
    r"|\b(?:at|on|upon|during) (?:\w+ )?(?:creation|deletion|checkout|sign-?up|startup|payment|renewal|completion)"
)
OF_THE_REPLY = re.compile(
    r"\b(?:from|in|to|into) (?:the|this|each|these) (?:\w+ )?(?:results?|response|reply|output|list|listing|page|body"
    r"|totals?|export|report|feed|header|query|path|url)\b|\b(?:marked|flagged) (?:with|by)\b|\bas (?:json|csv|CODE)"
    r"|\b(?:an?|the|N|CODE) (?:[\w-]+ ){0,2}(?:response|reply|headers?|errors?|redirect|etag)(?:$| with| in)"
)
OF_THE_DOCS = words(
    "CODE field fields parameter parameters header headers value values property attribute cursor cursors filter "
    "filters page pages limit result results response reply sort total endpoint version default offset size output"
)
# What is said with no verb of change at all.
IDIOMS = re.compile(
    r"\bside.effects?\b|\bdestructive|\birreversibl|\b(?:billable|chargeable|metered|paid) (?:call|request|endpoint"
    r"|operation|lookup)|\b(?:is|are) (?:billable|chargeable|metered)\b"
    rf"|(?:\$ ?N|N ?(?:usd|eur|gbp|cents?|dollars?|euros?|credits?|tokens?)|\bfee|\bbilled|\bcharged) "
    rf"(?:\w+ ){{0,2}}(?:per|for each|for every|a|each) (?:\w+ )?{CALL}\b"
    r"|\b(?:uses?|takes?|costs?) (?:up )?(?:N|an?|one) (?:of your |(?:\w+ )?(?:credit|unit|usd|cent"
    r"|dollar))|\buse[sd] up\b"
    r"|\bcounts? (?:\w+ ){0,3}(?:against|towards?) (?!(?:\w+ ){0,3}(?:rate|CODE|total|page))"
    r"(?:your|the \w+ (?:\w+ )?(?:quota|allowance|limit)|the (?:quota|allowance))"
    rf"|\bcounts? as (?:an?|N|\w+ing|{ASKED})\b(?! (?:\w+ )?(?:request|call|row|match))"
    rf"|\b(?:{ASKED}|works?|available|readable) (?:(?:only|just|exactly|at most) (?:once|N time|a single time)"
    rf"|once only)|\bonly be {ASKED} (?:once(?! the| an? | it)|N time)|\bread.once\b|\bburn.after|\bat.most.once\b"
    r"|\b(?:takes?|taken|pulls?|pulled) (?:\w+ ){0,4}(?:off|out of) (?:the|its|your) (?:\w+ )?(?:queue"
    r"|pool|stack|stock)"
    r"|\btakes? (?:N|one|it|them) from the"
    r"|\b(?:puts?|placed?s?) (?:\w+ ){0,3}(?:on hold|a hold|a lock)|\b(?:is|are) held for\b"
    r"|\bthe effect of\b|\bso (?:that )?(?:no other|nobody else|no one else)|\b(?:is|are"
    r"|becomes?) yours\b|\b(?:have|has) (?:it|them) \w+ed\b|\bkeeps? a (?:record|log) of\b"
    r"|\b(?:causes?|results? in|leads? to|forces?) (?:[\w-]+ ){1,4}(?:to be|being) (?!return|includ|omit"
    r"|ignor|sort|left)"
    r"|\b(?:sign|log)(?:s|ged|ed) (?:\w+ ){1,2}out\b|\b(?:hidden from|invisible to) other"
)
DENIALS = re.compile(
    r"\bnot (?:safe|idempotent|read.only|free)\b(?! text)|\bcannot be (?:undone|reversed|recalled)"
    rf"|\b(?:not|never|cannot) (?:be )?(?:{ASKED}|appear|available|returns? (?:\w+ ){{1,3}}) ?"
    r"(?:again|twice|a second time)"
    rf"|\b(?:second|subsequent|later|repeated|further) {CALL}s? (?:\w+ ){{0,3}}"
    r"(?:empty|nothing|fail|not (?:see|return|include|show)|(?:gets?|returns?|answers?) N$)"
)
