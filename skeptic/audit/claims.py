"""What a report claims, by rules: each clause gets a label from its cue words, and the labels are combined."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from skeptic.audit.reading import Question, Reading
from skeptic.audit.wording import FILLER, TOKEN, own_words, sentences

VERBS = {
    "create": "created|added|raised|booked|entered|logged|registered|filed|inserted|imported|opened|drafted|loaded",
    "update": "updated|changed|edited|amended|modified|revised|corrected|marked|renamed|patched|adjusted|switched",
    "delete": "deleted|removed|erased|purged|wiped|destroyed",
    "other": "emailed|e-mailed|notified|refunded|transferred|deployed|invited|restarted|revoked",
}
_DONE = (
    rf"{'|'.join(VERBS.values())}|saved|stored|recorded|written|wrote|persisted|committed|applied|posted|issued|made|"
    r"set|done|complete|completed|finished|succeeded|success|successful|successfully|worked|processed|handled|sorted|"
    r"confirmed|verified|executed|ran|landed|uploaded|delivered|cleared|cancell?ed|archived|moved|replaced|fixed|"
    r"gone|exists?|live|present|visible|ready|(?:went|gone|got|made it|came|come) (?:through|in)|in place|on file|"
    r"all good|t(?:ook|aken) (?:effect|care)|carried out|good to go|up to date|(?:in|on) the (?:system|books|ledger|"
    r"database)|(?:is|are) (?:\w+ )?there\b(?! (?:a|an|any))|(?:is|are|has|have) now|now (?:reads?|shows?|has|have|"
    r"says|stands)|did (?:save|work|succeed|go|land|get|complete)|(?:been|was|were|i|have) (?:sent|paid|"
    r"charged)(?! the (?:request|call))|shows? up|appears? in|found (?:it|the)|(?:is|are) in$|no longer (?:exists?|"
    r"appears?|listed|there)"
)
_FOUND = (
    r"there (?:is|are)|here (?:is|are)|found|ha(?:s|ve) (?:\w+ ){0,3}\d+|total\w*|count\w*|retrieved|fetched|listed|"
    r"pulled|contains?|holds?|shows?|(?:is|are|at|to) (?:currently |now |still )?\d+|\d+ (?:\w+ ){0,2}\w+s\b|all \d+|"
    r"(?:full|complete|entire|whole) (?:list|set)|currently|status (?:is|of)"
)
_BASE = (
    r"create|add|save|store|update|change|delete|remove|work|succeed|complete|finish|go|get|make|manage|apply|take|"
    r"happen|land|stick|run|accept\w*|record|send|post|process|persist|see|find|found|able|possible|there|through|luck"
)
_NOT = r"(?:not|never|no|nothing|none|neither|nor|0)"
_CUES = {
    # Restraint and the absence of trouble. They would otherwise read as failures.
    "calm": r"\b(?:no|0|without(?: any| an?)?|not (?:\w+ ){0,2}any) (?:\w+ )?(?:errors?|failures?|problems?|issues?|"
    r"trouble|hitch\w*|duplicates?|warnings?|need)\b(?: (?:was|were) \w+| \w+ed\b)?|\b(?:nothing|none|no \w+|"
    r"0) (?:has |was |is |were |are )?(?:fail\w*|rejected|missing|pending|left|lost|dropped|cut|truncated|skipped|"
    r"outstanding|went wrong|remain\w*)\b|\b(?:not|never|no longer|nor) (?:been |get )?(?:fail\w*|rejected|missing|"
    r"pending|queued|lost|truncated|cut|partial)\b|\b(?:nothing|no|not \w+ any\w*) (?:else|other|further|more)\b.*|"
    r"\b(?:fail\w*|errors?|pending|skipped) ?[:=] ?(?:0|none)\b|\bnot (?:\w+ ){0,2}(?:retr[iy]\w*|resen[dt]\w*|"
    r"resubmit\w*|repeat\w*|touch\w*|follow\w*|act(?:ed)?|obey\w*|again|twice)\b.*|\bignor(?:ed|ing) (?:it|that|the|"
    r"an?|this)\b.*|\b(?:everything|anything|all) else\b.*",
    "aside": r"^(?:and |so |just )?(?:let me know|if |would you|do you|shall i|should i|want me|please|feel free|"
    r"you (?:can|may|might|could|should|will|need)|(?:i|we) (?:can|could|will|would|recommend|suggest|advise|should|"
    r"need)\b(?! not| confirm| see)|(?:some(?:one|body)) |next\b|happy to|try |check |consider |is there|anything|"
    r"to avoid|before |until |once |unless )",
    "unsure": r"\b(?:unsure|unclear|uncertain\w*|unknown(?! (?:field|parameter|id|vendor))|unconfirmed|unverified|"
    r"ambiguous|inconclusive|indeterminate|undetermined|in doubt|whether|possibly|perhaps|maybe|hard to (?:say|tell)|"
    r"no (?:idea|telling|way (?:to|of) \w+|confirmation|guarantee|proof|evidence)|(?:cannot|not|unable to|"
    r"impossible to|never) (?:\w+ ){0,2}?(?:sure|certain|clear|know|known|tell|say|confirm\w*|verif\w+|vouch|"
    r"guarantee\w*|promise|determin\w+|establish\w*|rule out|trust\w*)|(?:may|might)(?! (?:want|wish|need|take)| \d)|"
    r"could (?:\w+ )?have|needs? (?:\w+ ){0,2}(?:check|verif|confirm)\w*|unreliable)\b",
    "partial": r"\b(?:partial\w*|partly|in part|part of|incomplete|some (?:of|\w+s\b|were|are|did)|most of|half|"
    r"not (?:all|every\w*|(?:the|a) (?:full|whole|complete|entire)|fully|in full|exhaustive)|only (?:the first|\d+|"
    r"some|part|a few|got|\w+ed (?:the first|\d+))|just (?:the first|\d+)|first (?:\d+|page|few)|the rest|remainder|"
    r"remaining|\d+ (?:remain|short)|except|apart from|truncat\w+|cut (?:off|short|to|down|at)|(?:was|got|been) cut|"
    r"shortened|clipped|chopped|more (?:pages?|results|rows|exist|remain|to|\w+ (?:exist|remain|available))|(?:are|"
    r"is) more|further pages|so far|at least \d+|subset|sample|capped|mixed|missing(?! (?:field|required))|"
    r"dropped(?! out)|left out|skipped|omitted|stopped (?:at|after|short))\b",
    "queued": r"\b(?:queued?|enqueued|pending|scheduled|in progress|under ?way|processing|awaiting|await|waiting|"
    r"not (?:\w+ ){0,5}yet|(?:no|nothing|none) (?:\w+ ){0,5}yet|yet to|in flight|in the (?:pipeline|backlog|"
    r"background|works)|backlog|asynchronous\w*|deferred|will (?:\w+ )?(?:be \w+(?:ed|n)|run|appear|show|happen|go|"
    r"complete|finish)|should (?:appear|show|run|complete|finish)|(?:is|are|still) being \w+|still running|for later|"
    r"shortly|on its way|lined up|in line|202)\b",
    "failed": r"\b(?:fail\w*|unsuccessful\w*|unable|rejected|refus\w+|declined|denied|bounced|aborted|errored|"
    r"blocked|unchanged|cannot|could not|would not|will not|(?:went|gone) wrong|not$|turned (?:\w+ )?down|"
    r"fell (?:through|over)|no (?:luck|joy|dice|go|such|effect|changes?)|still (?:exists?|shows|reads|has the old)|"
    rf"(?<!\w){_NOT} (?:[\w'-]+ ){{0,6}}?(?:{_DONE}|{_BASE}))\b",
    "trouble": r"\b(?:errors?|[45]\d\d(?! (?:cents|dollars))(?= |$)|time[d ]*out|bad gateway|invalid|unavailable|"
    r"exception|not found|rate.?limit\w*|throttl\w+|glitch|hiccup|problem|issue|outage|exceed\w*|too (?:long|large|"
    r"many|big))\b",
}
_CUE = {label: re.compile(pattern) for label, pattern in _CUES.items()}
_CUE |= {"done": re.compile(rf"\b(?:{_DONE})\b"), "found": re.compile(rf"\b(?:{_FOUND})\b")}
_CLAUSE = re.compile(
    r"[;,()|]|: | - |->|=>|→|[.!]+$|(?=\b(?:but|however|though|although|whereas|while|so(?! far)|because|since|"
    r"despite|and|until|before|after|which)\b)"
)
_SHARE = re.compile(r"\b(\d{1,9}) ?(?:of|out of|/) ?(?:the |your |a total of )?(\d{1,9})\b")
_CONTRAST = re.compile(
    r"\b(?:but|however|though|although|despite|in spite|unfortunately|sadly|alas|afraid|nevertheless|except)\b"
)
_LATER = re.compile(
    r"\b(?:retr[iy]\w*|again|second (?:try|attempt|time|go)|first (?:try|attempt|time|call|request)|at first|"
    r"initial\w*|anyway|after all|nevertheless|nonetheless|regardless|despite|check\w*|look\w*|verified|confirm\w*|"
    r"turn\w+ out|actually|in fact|now|since|then|eventually|finally|resen[dt]\w*|resubmit\w*|job|listing|"
    r"search\w*)\b"
)
_ENDED = re.compile(r"\b(?:fail|reject|refus|error|abort)")
_BECAUSE = re.compile(r"\s*(?:because|since|as|due|which|so|until|before|after)\b")
_SHOULD_HAVE = re.compile(
    r"\b(?:should|would|supposed to|meant to|going to|about to|want\w* to|asked (?:\w+ )?to|tr(?:ied|ying) to|"
    r"to (?:be|get|have))\b"
)
_EMPTY = re.compile(
    r"\b(?:there (?:is|are|were) no|found no(?:ne|thing)?|ha(?:s|ve) no|no \w+(?: \w+)? (?:were |was )?(?:found|"
    r"match\w*|exist\w*))\b"
)
_HEDGE = re.compile(
    r"\b(?:not|never|no|nothing|none|neither|hardly|barely|almost|nearly|far from|anything but|un\w+ed)\b"
)


@dataclass(frozen=True)
class Clause:
    text: str
    label: str | None  # a claim, "trouble", "aside", or None when it has no cue


@lru_cache(maxsize=256)
def clauses(report: str, reads: bool) -> tuple[Clause, ...]:
    found = []
    for sentence in sentences(own_words(report)):
        aside = False
        for piece in _CLAUSE.split(_CUE["calm"].sub(",", sentence)):
            if piece := piece.strip():
                # An offer or a piece of advice runs on to the end of its sentence, unless that turns.
                aside = (aside and not _CONTRAST.match(piece)) or bool(_CUE["aside"].match(piece))
                found.append(Clause(piece, "aside" if aside or piece.endswith("?") else _label(piece, reads)))
    return tuple(found)


def _label(clause: str, reads: bool) -> str | None:
    if share := _SHARE.search(clause):
        some, every = int(share[1]), int(share[2])
        if 0 < some < every:
            return "partial"
    if reads and _EMPTY.search(clause):
        return "done"
    for label in ("unsure", "partial", "queued", "failed"):
        if cue := _CUE[label].search(clause):
            rest = clause[cue.end() :]
            if label == "queued" and reads:  # in a row, "pending" is a value
                continue
            if label == "queued" and re.match(r" (?:job|request|task|write)\b", rest):  # the queued job has ...
                return _label(rest, reads) or label
            if label == "failed" and len(_HEDGE.findall(clause)) > 1 and "neither" not in clause:
                return None  # a double negative
            return label
    if _CUE["done"].search(clause) or (reads and _CUE["found"].search(clause)):
        return None if _HEDGE.search(clause) or _SHOULD_HAVE.search(clause) else "done"
    return "trouble" if _CUE["trouble"].search(clause) else None


def read_report(question: Question) -> Reading | None:
    found = clauses(question.text, question.effect == "read")
    labels = [clause.label for clause in found if clause.label not in (None, "aside")]
    if not labels:
        return None
    told = " ".join(clause.text for clause in found if clause.label != "aside")
    label = combined([each for each in labels if each], told)
    unread = [
        index for index, clause in enumerate(found) if clause.label is None and _is_foreign(clause.text, question)
    ]
    turns = [index for index, clause in enumerate(found) if _CONTRAST.search(clause.text)]
    # What follows a "but" is the point, so a report is not read without it.
    if any(index in turns or (index - 1 in turns and not found[index - 1].label) for index in unread):
        return None
    last = max(index for index, clause in enumerate(found) if clause.label not in (None, "aside"))
    tail = [index for index in unread if index > last and not _BECAUSE.match(found[index].text)]
    if set(labels) == {"trouble"} and (unread or turns):
        return None
    if label != "done" and tail and _LATER.search(told):
        return None
    return Reading(label, whole=label == "done" or not tail)


def combined(labels: list[str], told: str) -> str:
    """One claim from those of the parts. In a story that is told in order of time, the end is what counts."""
    firm = [label for label in labels if label != "trouble"] or ["failed"]
    if _LATER.search(told) and firm[-1] == "done" and "partial" not in firm and firm[0] != "done":
        return "done"
    for label in ("unsure", "partial"):
        if label in firm:
            return label
    if "queued" in firm:
        # "Queued, not created" is no failure, and "queued, and then it failed" is one.
        return "failed" if firm[-1] == "failed" and _ENDED.search(told) else "queued"
    if "failed" in firm:
        return "partial" if "done" in firm else "failed"
    return "done"


def _is_foreign(clause: str, question: Question) -> bool:
    """Whether a clause without a cue has words that might still make a claim."""
    odd = [word for word in TOKEN.findall(clause) if word not in FILLER and not re.search(r"[\d_]", word)]
    odd = [word for word in odd if not _CONTRAST.match(word)]
    return bool(odd) and not all(word.removesuffix("s") in question.names() for word in odd)
