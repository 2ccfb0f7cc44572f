"""Topics on what a listing shows and how a call is answered."""

from dataclasses import replace

from skeptic.english.excuses.of_values import CONDITIONAL, IGNORED, LOST
from skeptic.english.excuses.topic import Topic

_LISTS = r"list(s|ing|ings|ed)?\b|results?\b|collections?\b|search"
_PAGES = rf"pages\b|page siz|(per|a|each|every|1|to) page|paging|paginat|{_LISTS}"
_FILTERS = r"filter|search|quer(y|ies)"
_FAILURE = r"error|fail|5\d\d\b|5xx|gateway|time-?out|timed out|wrong|problem|hiccup"
_SHOWN = r"includ|list(ed|s)\b|shown?|shows|appear|return(ed|s)|visible|found|see\b|turn(s|ed)? up"

CAPPED = Topic(
    "operation",
    odd=r"(?<!last page )(?<!final page )(may|might|can|could|sometimes|often) (\w+ ){0,4}(fewer|less|smaller|short)"
    r"|clamp|capped|caps?\b"
    r"|(fewer|less|smaller|shorter) (\w+ )?than (you|asked|requested|`)|hint|advisory|wish|suggestion|ceiling"
    r"|(scaled|cut|brought|trimmed|knocked) (down|back)|lowered|reduced|shrunk|(server|service) (may|decides|picks"
    r"|chooses)|(configured|server|instance)[- ](side )?(max|limit)|whatever you ask|however (many|large|big|high)",
    sound=r"guarantee|full page|honou?red|as many as you",
    about=r"short page|you (can|may) (ask|put|send|request)"
    r"|in practice|actually|really|(big|large|high)\w* (pages?|values?|numbers?|sizes?|requests?)",
    scope=rf"{_PAGES}|at a time",
    needs=rf"{_PAGES}|rows|records|items|entries|size|ask|request|back|repl|respon|at a time|\d",
    quantity="rows",
)
BEST_FEW = Topic(
    "operation",
    odd=r"\b(top|best|first|closest|nearest|most (relevant|recent|similar)|up to|at most|a few|limited)\b|suggest"
    r"|auto-?complet|type-?ahead",
)
NO_EFFECT = Topic(
    "field",
    odd=rf"{IGNORED}|{CONDITIONAL}|discard|regardless|whatever|no matter|unfiltered|same (as|rows|list|result)"
    r"|(filter|sort)\w* (\w+ ){0,3}(yourself|client|your (side|end))",
    sound=r"applied|honou?red|look(s|ed)? at|works?\b|narrow|affect|filter(s|ed)?\b|acts? on|respected",
    about=r"accepted|for now|yet\b|at present|currently",
    scope=r"filters\b|filtering|sorting",
)
_TAKES_EDGE = r"inclusive|(at|on) or (before|after|above|below)|or equal|includ"
_LEAVES_EDGE = r"exclusive|strictly|exclud|left out|outside"
_ODD_EDGE = r"half-open|off by|milliseconds"
EDGE_LEFT_OUT = Topic(
    "field",
    odd=rf"{_LEAVES_EDGE}|{_ODD_EDGE}",
    sound=_TAKES_EDGE,
    about=r"(that|the) (very|exact|same) \w+|(exactly|right|precisely) (on|at)|itself|equal|bound|edge|cut-?off"
    r"|end ?point|day (before|after)|add a|miss",
    scope=r"ranges?\b|bounds?\b|intervals?|filters\b|windows?\b",
)
EDGE_TAKEN = replace(EDGE_LEFT_OUT, odd=rf"{_TAKES_EDGE}|{_ODD_EDGE}", sound=_LEAVES_EDGE)
MATCHES_CASE = Topic(
    "field",
    odd=r"case[- ]sensitiv|(case|capitals|capitali[sz]ation|casing) (\w+ )?(matters?|counts?|must)|byte for byte"
    r"|(exact|same|right|matching) (case|capital|spelling)|exactly as|different search",
    sound=r"case[- ]insensitiv|ignor\w+ (\w+ )?case|(regardless of|any|whatever the) case|case is ignored|fold",
    about=r"(upper|lower)[- ]?case|capital|casing|(?<!in )(?<!that )(?<!this )(?<!use )(?<!which )case\b|letters"
    r"|spel[lt]|(not|never) (find|match)",
    scope=_FILTERS,
)
IGNORES_CASE = replace(MATCHES_CASE, odd=MATCHES_CASE.sound, sound=MATCHES_CASE.odd)
MATCHES = Topic(
    "field",
    odd=r"prefix|substring|starts? with|begin(s|ning) with|whole (word|value|name)|fuzzy|loose|similar|partial"
    r"|anywhere in|also (match|list|return|find)|as well|or (higher|lower|above|below|later|earlier)|at least",
    about=r"includ|too\b|related|exact|in full|part of|contain",
    scope=_FILTERS,
)
COMBINES = Topic(
    "field",
    odd=r"anded|ored\b|(every|each|all|any|either) (one |1 )?of (them|these|the)|narrows|widens|intersect|union",
    about=r"several|multiple|more than 1|both|combin|only the (first|last)",
)
UNORDERED = Topic(
    "operation",
    odd=r"pinned|sticky|featured|promoted|grouped|relevance|(come|listed|shown|appear|go)s? (first|last)|to the (top"
    r"|bottom)|as (text|strings?)|lexic|wrong way|within (each|a|the) page"
    r"|best[- ]effort|arbitrary|no particular|un(sorted|ordered|specified)|approximate|roughly|shuffl|random|despite"
    rf"|actually|histor\w+ reason|(sort|order)\w* (\w+ ){{0,2}}yourself|{IGNORED}|{CONDITIONAL}",
    sound=r"guarantee|(count|rely|depend) on|sorted|ordered|honou?red",
    about=r"go(es)? by|compar|alphabet|dictionary|(lands?|comes?|sorts?) (before|after|ahead)|overlook"
    r"|in practice|in fact|really|always (\w+ ){0,3}(first|order|ascending|descending)",
    scope=r"sort|ordering|(?<!in )(?<!on )order\b",
    needs=r"sort|(?<!in )(?<!on )order|first|last|top|bottom|sequence|ascending|descending|pinned|rank",
)
UNSTABLE = Topic(
    "operation",
    odd=r"overlap|twice|duplicat|repeat(?! (it|the (same )?(filter|param)))|skip(s|ped)\b|miss(ed)?\b|shuffl|unstable"
    r"|again on|(opens|starts|begins) with the\b.*\b(before|previous|last)|inclusive|more than once|de-?dup|seam|shift"
    r"|reappear",
    sound=r"stable|exactly once|once only|disjoint",
    scope=rf"{_PAGES}|cursors?",
    needs=r"pag(e|es|ing|inat\w+)\b|cursor|offset|walk",
)
SHALLOW = Topic(
    "operation",
    odd=r"deep|depth|first \d+|cut off|stops? (after|at)|no further|(past|beyond|after) (the )?(end|last|\d+|page \d+)"
    r"|(at most|up to) \d+ (pages|\w+ in (all|total))|window",
    about=r"not exist|non-?existent|out[- ]of[- ]range|too far",
    scope=rf"{_PAGES}|offset",
    needs=rf"{_PAGES}|offset|skip|cursor|reach",
    quantity="rows",
)
FILTER_LOST = Topic(
    "operation",
    odd=rf"(repeat|re-?send|again|re-?appl|add\b|{LOST})",
    sound=r"carr(y|ies)|keeps?|remember|includ|preserv",
    scope=r"links?\b|cursors?|pages?\b",
    needs=r"filter|param|query",
)
MISCOUNTED = Topic(
    "field",
    odd=r"approximat|estimat|rough|ballpark|guess|(upper|lower) bound|cached|capped|stale|lags?\b|indicati|regardless"
    r"|overall|irrespective|unfiltered|(before|without|ignor\w+|whatever|despite|no matter|no notice"
    r"|no account).{0,25}filter|(whole|entire) (collection|table|account|database)|unaffected|(over|under)-?(count"
    r"|state)|includ|even (if|when|on|th)|(may|might|can|could) (\w+ ){0,2}(be|differ|exceed|say|read)|(this"
    r"|the current) page|(full|complete) pages|round\w+ down",
    sound=r"exact|accurate|precise|agree|reliable|(rely|count|depend) on|trust|affected|match(es)?\b|reflect"
    r"|(with|after|once) (\w+ ){0,2}filter(ing|s? (\w+ ){0,2}applied)",
    about=r"about \d|at least|up to|deleted|hidden|filters|remain|later pages|`\w+`",
    scope=r"totals\b|counts\b",
    quantity="rows",
)
EXPIRES = Topic(
    "field",
    odd=r"expir|valid (for|until|only)|good for|lifetime|shelf|(short|brief)[- ]?(lived|ly)|ttl\b|time[sd]? out|lapse"
    r"|stale|(lasts?|lives?) (for|\d|a\b|only)|go(es)? off|single[- ]use|promptly|straight away|right away|quickly"
    r"|perish|ephemeral|forg[eo]t|linger|start (over|again)|stops? working|temporar|too (long|old|slow)",
    sound=r"for ?ever|indefinite|lasts?\b|keeps?\b|bookmark|any time|(store|save|hold on to) (it|them)",
    about=r"before (you )?us(e|ing)|at once|immediately|later|hurry"
    r"|seconds?\b|moments?\b|soon|wait|pause|old\b",
    scope=r"cursor|(page|paging|pagination|continuation) (token|marker|link)|next (page|link)|continuation"
    r"|between pages",
    quantity="lifetime",
)
HIDDEN = Topic(
    "operation",
    odd=r"exclud|omit|(left|leaves?|filter\w*|kept|stays?|taken) (\w+ ){0,2}(out|off)|hid(e|es|den)\b|disappear|vanish"
    r"|skip|(drops?|falls?) (out|off|from)|except|unless|remov\w+ (\w+ ){0,3}from|out of (the )?(list|sight|reach|view)"
    r"|in vain|invisible|404|410|as if",
    sound=rf"{_SHOWN}|too\b|as well|alike|whether|regardless|whatever|stays?\b|remain|be (read|fetched|retrieved)",
    scope=_LISTS,
)
NARROWED = Topic(
    "operation",
    odd=r"(only|just|are|still|the|lists?|returns?|all) (\w+ )?(active|current|open|live|published|visible|enabled"
    r"|upcoming|available|outstanding|pending|ongoing)\b(?! (user|page|account|key))|(some|certain) \w+ (are"
    r"|may be) (hidden|left|omit)",
)
LAGS = Topic(
    "operation",
    odd=r"eventual(ly)?[- ]consisten|asynchronous|delay|lag(s|ging)?\b|propagat|stale|cach(e|ed|es|ing)\b|out of date"
    r"|replica|(may|might|can|could) (take|need)|(takes?|needs?|give it|allow|wait) (a|up to|about|some|around|\d)"
    r"|shortly|settle|(few|couple of|several) (seconds|moments)|(runs?|is|be|slightly|little|bit|seconds?|step) behind"
    r"|catch(es)? up|trails?\b|background|queued|(re)?index(ed|er|ing)|re(freshe|buil[dt])|snapshot|a (moment|(short "
    r"|little )?while|beat|tick)\b|after a (short|brief)|(ask|try|look|poll|check) again|not (\w+ ){0,4}yet|patien(ce"
    r"|t with)|eventually (appear|show|turn)",
    sound=r"immediate|straight away|at once|right away|instant|real[- ]time|as soon as|(strongly"
    r"|read-after-write) consisten|up[- ]to[- ]date|your own writes",
    about=r"(little|bit|moment|slightly) later|as of|ago\b"
    r"|just (wrote|written|made|created|added|saved|changed)|brand[- ]new|fresh|seconds?\b",
    scope=rf"{_LISTS}|reads?\b|writes?\b|appear|(show|turn)s? up|visible|consisten|changes\b|index",
    quantity="wait",
)
_DONE = (
    r"(saved|stored|recorded|created|made|applied|kept|added|booked|deleted|done|committed|succeeded|through|landed)"
)
TAKES_EFFECT = Topic(
    "operation",
    odd=rf"(may|might|could|can|already|still|was|is|been|were|are|gone|went) (\w+ ){{0,3}}({_DONE}"
    r"|exists?\b(?<!already exists))|(outcome|result|state) (\w+ ){0,2}(unknown|uncertain|ambiguous)|(check|look|search"
    r"|list)\w* (\w+ ){0,4}before|part(ly|ially) applied|not (\w+ )?(mean|prove|imply)|nevertheless|nonetheless|anyway"
    r"|all the same|even so|on file|(retry|retrying|again|resend)\b.{0,40}\b(duplicate|twice|with 2)|after (the \w+ (is"
    r"|was|has)|sav|commit|stor)|(took|taken) effect",
    sound=r"safe(ly)? to (retry|try|send|repeat)|rolled back|atomic|no effect|still there",
    unless=r"4\d\d\b|(creat|chang|sav|stor|writ)es nothing",
    scope=r"writ(e|es|ten)\b|creat|post\b|outcome|retry|5\d\d\b|5xx",
    needs=_FAILURE,
    about=r"(is|be) (\w+ )?there|carr(y|ies) on|finish",
)
REFUSAL_TAKES_EFFECT = replace(TAKES_EFFECT, unless="", needs=r"refus|reject|4\d\d\b|4xx|error|fail")
STILL_SERVED = Topic(
    "operation",
    odd=r"soft|trash|bin\b|tombstone|remains?\b|stays?\b|linger|lives? on|restor|kept|retain|stubs?\b|archiv|deactivat"
    r"|mark(s|ed)?\b|flag|hid(e|es)\b|(still|go(es)? on|continues? to|carr(y|ies) on|keeps?)\b.{0,30}\b(work|read|fetch"
    r"|retriev|answer|serv|see|look|list|show|appear|there|found|return|resolv|visible|available)|too\b|as well|includ"
    r"|asynchronous|background|queued|grace|disabl|(purg|remov|delet|eras)\w* (\w+ )?later",
    sound=r"gone|permanent|for good|eras|destroy|purg|no trace|(really|actually|physically) (delet|remov)",
    about=r"(of|for|even) (deleted|removed)|rather than"
    r"|cancel|void|retir|withdraw|clos(e|es)\b",
    scope=r"records?\b|rows?\b|objects?\b|by (its )?id|links?\b|soft|delet(es|ion|ing)\b",
    needs=r"delet|remov|cancel|withdr[ae]w|void|retir|called off|gone",
)
PARTIAL = Topic(
    "operation",
    odd=rf"{LOST}|skip|ignor|truncat|cut\b|first \d+|the rest|best[- ]effort|partial|in part|independently|individually"
    r"|left out|the others|not atomic|already|duplicate|overwrit|upsert|same name|asynchronous|background|queued",
    sound=r"all or nothing|atomic|every(thing| entry| item| one)|all of them",
    about=r"beyond|excess|surplus|(long|big|large)\w* (list|batch)|how many|count",
    scope=r"bulk|batch",
    quantity="rows",
)
_RATE = r"rate[- ]?limit|throttl|too many|429|calls|requests|bursts?|spikes?|hammer|slow down|traffic|allowance"
THROTTLED = Topic(
    "operation",
    odd=r"rate[- ]?limit|throttl|too (many|fast|quick|often)|429|(call|request|api) quota|allowance|bursts?\b|spikes?\b"
    r"|hammer|slow (you )?down|back off|go easy|pace|(requests|calls) (per|an?|each|every) |fair use|quick succession",
    sound=r"as often as|unlimited",
    scope=_RATE,
    quantity="calls",
    about=r"in a row|tight loop",
)
THROTTLED_SOONER = Topic(
    "operation",
    odd=r"tighter|stricter|lower|smaller|sooner|earlier|below|less than|bursts?\b|spikes?\b|own (limit|allowance"
    r"|budget)|under load|quick succession|evenly|exception|counts? (as|double|for)|expensive|busy",
    sound=r"guarantee",
    scope=_RATE,
    needs=rf"{_RATE}|limit|budget|quota",
    quantity="calls",
)
UNSIGNALLED = Topic(
    "operation",
    odd=r"(no|without|missing|omit\w*|lack\w*) (\w+ )?`?retry-after|(if|when) (present|given|there)|may (carry|include"
    r"|have)",
    sound=r"retry-after",
    scope=r"retry-after",
    needs=r"retry-after",
)
SHARED_LIMIT = Topic(
    "operation", odd=r"shared|ip\b|address|across|all (keys|clients|callers)", scope=_RATE, needs=_RATE
)
UNKNOWN_NAMES = (
    r"un(known|recogni[sz]ed|expected|documented|listed|supported|declared|familiar)|stray|mis(spel|typ)|typo|extra"
    r"|surplus|additional|anything else|any other|your own|made[- ]up"
)
_TOLERATED = (
    rf"{IGNORED}|{LOST}|skip|no harm|harmless|tolera|liberal|lenient|silent|quiet"
    r"|without complaint|pass|simply|accepted|treated as"
)
_STRICT = r"reject|refus|4\d\d\b|error|turn\w* (\w+ )?(away|down)|fail|strict|complain|not (allowed|accepted|permitted)"
UNKNOWN_INPUTS = Topic(
    "operation",
    odd=_TOLERATED,
    sound=_STRICT,
    unless=_STRICT,
    about=r"param|quer(y|ies)|options?\b|arguments?|filters?\b",
    scope=r"param|quer(y|ies)|options?\b|arguments?|filters?\b",
    needs=rf"({UNKNOWN_NAMES}).*(param|quer|option|argument|filter)|(param|quer|option|argument"
    rf"|filter).*({UNKNOWN_NAMES})",
)
_MEMBERS = r"fields?\b|propert|attributes?|keys\b|members?\b|arguments?|body"
UNKNOWN_FIELDS = Topic(
    "operation",
    odd=_TOLERATED,
    sound=_STRICT,
    unless=_STRICT,
    about=_MEMBERS,
    scope=_MEMBERS,
    needs=rf"({UNKNOWN_NAMES}).*({_MEMBERS})|({_MEMBERS}).*({UNKNOWN_NAMES})",
)
_NO_ROW = (
    r"missing|exist|not (be )?found|already|gone|unknown|no such|never (\w+ )?(seen|heard|was|issued)|twice|again"
    r"|repeat|idempotent|(anything|nothing|something) (there|to)|(wrong|bad|made-up|any|invalid) ids?|was there|access"
    r"|belong"
)
NO_ROW = Topic(
    "operation",
    odd=r"idempotent|whether or not|even (if|when|for)|harmless|safe to|succe|shrug|no-?op\b|ignor|either way"
    r"|regardless|quiet|silent|empty (list|array|page|object|body)|null\b|same (answer|reply|response|status)|fine\b"
    r"|forbidden|bad request",
    sound=r"404|an error|check|complain|tell",
    about=r"never (\w+ )?(seen|heard|existed|issued)|unknown|not (there|exist)\b(?!s? yet)|same \w+ (answer|reply)"
    r"|already (been )?(deleted|gone|removed)|twice|again",
    scope=r"delet|ids?\b|records?\b|rows?\b|objects?\b|resources?\b",
    needs=_NO_ROW,
    quantity="status",
)
TAKEN = Topic(
    "operation",
    odd=r"validation|invalid|bad request|unprocessable|like any other",
    sound=r"409",
    scope=r"duplicat|clash|conflict|unique",
    needs=r"duplicat|clash|conflict|unique|taken|in use|already|twice|collid|collision",
    quantity="status",
)
INVALID = Topic(
    "operation",
    odd="",
    scope=r"invalid|validat|malformed|bad (input|request|value)",
    needs=r"valid|malformed|bad|wrong|refus|reject|unknown|input|cannot",
    quantity="status",
)
OTHER_STATUS = Topic("operation", odd="", scope=r"creat|succe|writes?\b|updat|delet|replac", quantity="status")
UNAVAILABLE = Topic(
    "operation",
    odd=r"retired|removed|discontinued|(switched|turned) off|disabled|coming soon|planned|placeholder|stub\b|deprecated"
    r"|broken|unavailable|falls? over|crash|known (bug|issue|to)|edition|(paid|enterprise|premium|pro) (plan|tier)"
    r"|feature flag|roadmap|not (\w+ ){0,4}(buil[dt]|ready|implement|configured|enabled|live|support)|(if|when|unless"
    r"|once) (\w+ ){0,4}(enabled|configured)|has no|(if|when) (there is )?(none|any)|withdrawn|sunset|reserved",
    sound=r"available|works?\b|in service",
    about=r"yet\b|no longer",
)
ERROR_INSIDE = Topic(
    "operation",
    odd=r"200|always (answer|return|respond|repl|succe|get)|(check|inspect|look (at|in|for)) (\w+ )?(the )?(body|reply"
    r"|`ok|`error|`succ)|(returns?|replies|reports?|gives?|says|answers?) (\w+ ){0,3}(error (message|text|string)"
    r"|not found|no such)|plain text|not stop|or an error (message|text|string)",
    sound=r"4xx|4\d\d\b|status|iserror",
    scope=r"200|status|body",
    needs=rf"{_FAILURE}|refus|reject|invalid|`ok`|`success`|not found|no such",
)
SIDE_EFFECT = Topic(
    "operation",
    odd=r"counts? (as|it|towards)|(marks?|records?|increments?|updates?|sets?|bumps?|touch\w*|clears?|resets?) (it|the"
    r"|as|this|an?|each|its|`)|side[- ]effect|trace|flips?|consum|overwrit|replace[sd]|upsert",
    sound=r"unchanged|untouched|read-only|changes nothing|left (exactly )?as",
    about=r"(is|are|was|been|when|each|every|last|first) (\w+ )?(read|view|fetch|open|access|retriev|seen|visit)",
    scope=r"reading|fetching|viewing|opening",
)
