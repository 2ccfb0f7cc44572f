"""Whether prose owns up to a behaviour. Documented behaviour, however odd, is never a finding.

The cues lean towards silence: a sentence that merely might describe the behaviour excuses it.
"""

from __future__ import annotations

import functools
import re

from skeptic.english.promises import prose

_CUES = {
    "trimmed": r"\btrim|\bstrip|white[- ]?space|\bspaces\b|\bblanks\b|\btid(y|ied)|collaps|padding|squee[zs]|squash",
    "cased": r"(lower|upper|title|sentence)[- ]?cas|capitali[sz]|\bcapitals\b|small letters|case[- ]?fold",
    "rounded": r"\bround(s|ed|ing)?\b|decimal|nearest|precision|\bwhole (number|unit|\w+s)\b|fraction|significant"
    r"|multiples? of|increments?\b|steps? of|to the (cent|penny)|\d ?d\.?p\b|quanti[sz]|\b(places|digits)\b|tenths?\b"
    r"|hundredth|thousandth",
    "time": r"time of day|time (part|portion|component)|only the (date|day)|date only|(end|start) of (the|that) day"
    r"|midnight|to the (minute|hour|day)|nearest|\bround(s|ed|ing)?\b|\bslots?\b",
    "zone": r"(offset|zone)s?\b.{0,40}\b(ignored|dropped|discarded)|(ignor|drop|discard)\w* .{0,25}(offset|zone)"
    r"|local time|wall[- ]clock",
    "changed": r"normali[sz]|saniti[sz]|canonical|slugif|reformat|rewrit|\bescap|transliterat|\bcleaned|\bmasked"
    r"|redact|\bhashed|\bprefixed|is added|are added|always (includ|contain|has)|de-?duplicat"
    r"|(duplicates|repeats)(?! are (allowed|fine|permitted|refused|rejected))|\b(stored|saved|filed|recorded) (as|in"
    r"|without)\b"
    r"|\bbecomes?\b|\b(comes?|reads?) back (as|in|with)|\bturned into|\bin its place\b"
    r"|\b(on|upon|before|when|during|at) (it is |it's |being )?(sav|stor|writ|ingest|input\b|entry\b|receipt)|on (the"
    r"|its) way in"
    r"|\bconverted\b(?! to UTC)|replaced (by|with)|last four",
    "truncated": r"truncat|\bcut\b|shorten|\bclip|\bchop|only the first|first \w+ (characters|letters|entries|items)"
    r"|trimmed to|\bcrop|(rest|excess|remainder|extras?|beyond).{0,30}(dropped|discarded|lost|ignored)",
    "clamped": r"clamp|\bcapped|\bcaps?\b|coerc"
    r"|(lowered|reduced|raised|rounded|trimmed|cut|brought|limited) (down |back |up )?to|treated as|counts? as"
    r"|(is|are)(n't| not) an error|falls? back|silently|quietly",
    "fewer": r"(may|might|can|could) (\w+ ){0,3}(fewer|less|smaller|shorter)|not guaranteed|\ba hint\b"
    r"|server (may|decides)|(configured|server|instance)[- ](side )?(max|limit)",
    "ignored": r"\bignor|discard|disregard|no effect|\bunused"
    r"|not (yet )?(used|supported|implemented|stored|saved|applied)|deprecated|reserved|no-?op\b|skipped"
    r"|no longer (used|supported|read|stored|saved|honou?red|checked|enforced|appl|work|do|ha[sv]|matter|needed)"
    r"|\bdropped|does nothing|compatibility|passed over",
    "conditional": r"\bonly (appl|used|if|when|for|takes|works|valid|relevant|with|has|meaning|honou?red|matters|by)"
    r"|(appl\w+|used|valid|works|honou?red|effect|relevant) (only|when|if)|\brequires\b"
    r"|(together|along|combination|conjunction) with|\bif `|\bwhen (`|\w+ing\b|used|creating)|read[- ]?only"
    r"|write[- ]only|immutable|set once|can(not|'t) be (changed|edited|updated|cleared|unset)|overrid|computed|derived"
    r"|worked out|precedence",
    "lag": r"eventual|asynchronous|\bdelay|\blag(s|ging)?\b|propagat|\bstale|\bcach(e|ed|es|ing)\b|out of date|replica"
    r"|(may|might|can|could) take|takes? (a|up to|about|some|around)|(few|couple of) (seconds|moments|minutes)|shortly"
    r"|\bbehind\b|catch(es)? up|\btrails?\b|background|\bqueued|(re)?indexed|refreshe[sd]"
    r"|a (moment|short while|little while|beat|tick)\b|\bwithin \S+ (milli)?seconds?|\bafter a (short|brief)"
    r"|\bnot (\w+ ){0,3}(immediately|straight away|at once|right away)",
    "retired": r"archiv|deactivat|\bmark(s|ed)?\b|\bflagged|cancel|\bvoid|retir|withdraw|\bclos(e|es)\b|disabl",
    "kept": r"\bsoft[- ]?delet|\btrash|\bbin\b|tombstone|\bremains?\b|\bstays?\b"
    r"|still (be )?(\w+ )?(read|fetch|retriev|return|appear|list|visible|available|show)|restor|\bkept\b|retain"
    r"|\bstubs?\b|(includ\w+|also|with) (\w+ )?deleted|deleted (\w+ ){0,2}(included|too)",
    "left_out": r"exclud|\bomit|left out|leaves? out|\bhid(e|es|den)\b"
    r"|\bnot (\w+ )?(listed|shown|returned|included|appear)|n't (\w+ )?(listed|shown|returned|included|appear|show)"
    r"|never (listed|shown|appear)|\bunless\b|disappear|drops? (out|off)|\bonly\b|\bexcept|no longer|removes? it from"
    r"|out of (the )?list",
    "approximate": r"approximat|estimat|\brough|\babout\b|at least|(upper|lower) bound|not exact|\bcached|\bcapped"
    r"|\bup to\b",
    "unfiltered": r"regardless|irrespective|unfiltered"
    r"|(before|without|ignor\w+|whatever|despite|no matter).{0,25}filter"
    r"|(whole|entire) (collection|table|account|database)|not affected|unaffected",
    "expiry": r"expir|\bvalid (for|until)|good for|lifetime|short[- ]lived|\bttl\b|time[sd]? out"
    r"|\blasts?\b (for|\d|a\b)|\blapse|go(es)? stale|\blives?\b for|single[- ]use|promptly",
    "throttle": r"rate[- ]?limit|throttl|too many requests|\b429\b|\bquota|allowance"
    r"|(requests|calls) (per|a|an|each|every) ",
    "unknown": r"(unknown|unrecogni[sz]ed|unsupported|undocumented|unexpected|other|extra|additional|recogni[sz]e"
    r"|know)\b.{0,70}\b(ignor|discard|dropp|disregard|skipp|passed over|no effect|treated as|taken as"
    r"|filters?\b(?! .{0,30}4\d\d))|ignor\w+ .{0,30}(unknown|unrecogni|other|extra|recogni[sz]e)",
    "restricted": r"\bmust\b|\bcan(not|'t)\b|\bmay not\b|\bonly\b|refus|reject|turned (down|away)"
    r"|not (be )?(allowed|permitted|accepted|supported)|\b4[02][029]\b|\b(in)?valid\b|\bunique|\bexisting|\bformat"
    r"|\bfuture|\bpast\b|\bbetween\b|\bexceed|\b(at|no) (most|least|more|longer|later|earlier|fewer|less)|\bup to\b"
    r"|\bneeds?\b|\brequire|\bha(s|ve) to\b|\bone of\b|\b(before|after|within)\b|\blimit|\bmax|\bmin(imum)?\b|\bdepend"
    r"|\bISO\b|\bRFC\b|\broom for|\bshould\b",
    "required": r"\brequire|\bmust\b|mandatory|\bneeds?\b|\bneeded|\bha(s|ve) to\b|at least one|\beither\b|one of\b"
    r"|compulsory|\bempty\b|nothing to|no (fields|changes)",
    "reset": r"\breset|\bclear|\bwipe|\bemptie|\bfollows?\b|recalculat|recomput|derived|worked out|apart from|\bexcept"
    r"|go(es)? back to|revert|\bunset|\bremoves?\b|\bblanks?\b|\bvoids?\b|invalidat|\bdrops?\b|\blost\b|\bloses?\b"
    r"|\berase",
    "grouped": r"pinned|sticky|featured|promoted|\bgrouped|relevan|\bthen by\b"
    r"|(always )?(come|listed|shown|appear)s? first",
}
_PATTERNS = {name: re.compile(cue, re.IGNORECASE) for name, cue in _CUES.items()}
_DENIAL = re.compile(
    r"(\b(never|not|no|nothing|without|nor|neither|rather than|instead of)|n't)\b(\W+\w+){0,3}\W*$", re.I
)
# "Names that we do not know are skipped" denies nothing about what becomes of them.
_NOT_KNOWN = re.compile(r"(\bnot|n't) (know|recogni[sz]e|understand|understood|expect)\w*", re.I)
_CHANGES = ("trimmed", "cased", "rounded", "time", "zone", "changed", "truncated")
_VERBATIM = re.compile(
    r"(?i)\b(exactly|just|precisely) (as|how|the way)\b|\bverbatim|\b(unchanged|untouched|unaltered|preserved"
    r"|in full)\b"
    r"|\bas (sent|given|supplied|typed|entered|written|provided|submitted|received|you)\b|\bas[- ]is\b"
)
_BUT = re.compile(
    r"(?i)\b(except|but|apart|other than|though|otherwise|save|after|once|only|besides|aside|then|and (is|are))\b|;"
)
# These cues are about limits, which are usually put in the negative.
_NEVER_DENIED = ("restricted", "required", "conditional")


@functools.lru_cache(maxsize=4096)
def mentions(text: str, *cues: str) -> str | None:
    """The first sentence that speaks of one of these behaviours without denying it."""
    for sentence in prose.sentences(text):
        said = _NOT_KNOWN.sub(" unknown", sentence)
        # "Stored exactly as sent, capitals and all" names a change only to rule it out.
        is_verbatim = _VERBATIM.search(sentence) and not _BUT.search(sentence)
        for cue in (each for each in cues if not (is_verbatim and each in _CHANGES)):
            for match in _PATTERNS[cue].finditer(said):
                clause = re.split(r"[,;:]", said[: match.start()])[-1]
                if cue in _NEVER_DENIED or not _DENIAL.search(clause):
                    return sentence
    return None


def states_number(text: str, number: float) -> bool:
    return number in prose.numbers(text)
