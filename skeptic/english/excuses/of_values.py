"""Topics on what becomes of one field that is written or returned."""

from skeptic.english.excuses.topic import Topic

LOST = r"drop|discard|thrown? (\w+ )?(away|out)|los[et]|losing|vanish|disappear|forg[eo]t|floor|bin\b|swallow"
IGNORED = (
    r"ignor|disregard|no (\w+ )?(effect|difference|bearing|influence|impact|notice|attention)|unused|no-?op\b|inert"
    r"|not (yet |currently |actually )?(been )?(used|supported|implemented|wired|hooked|connected|acted|read\b"
    r"|consulted)|(does|do|changes?|means?) nothing|nothing (more|else|happens|reads|uses)|deprecated|reserved|future"
    r"|compatib|passed over|skipped|stub\b|placeholder|cosmetic|decorat|vestig|leftover|relic|for show|roadmap"
    r"|switched off|(informational|advisory|a hint)|(merely|only|just) (logged|recorded|echoed|noted)|either way"
    r"|all the same|no longer (used|supported|read|works?|do|ha[sv]|matter|appl)|(old|older|legacy) clients"
)
CONDITIONAL = (
    r"only (appl|used|takes|works|valid|relevant|has an?|meaning|honou?red|matters|counts|if|when)"
    r"|(appl\w+|used|valid|works|honou?red|effect|relevant) (only|when|if)|(requires|needs|unless|if|when|without) `"
    r"|(together|along|combination|conjunction) with|overrid|precedence"
)
_ALL_FIELDS = r"(all|every|any|each) (\w+ )?(fields?|values?|inputs?)|(fields|values|inputs)\b"
_TEXT = rf"strings?\b|text\b|free-?form|{_ALL_FIELDS}"
_VERBATIM = (
    r"(exactly|just|precisely) (as|how|the way|what)|verbatim|unchanged|untouched|unaltered|preserv|intact|surviv"
    r"|as (it was |it is )?(sent|given|supplied|typed|entered|written|provided|submitted|received|you)|as[- ]is\b"
    r"|(letter|byte|character|word) for \w+|round[- ]trip|what you (sent|send|typed|wrote)"
)
_REWRITTEN = (
    r"normali[sz]|saniti[sz]|canonical|standardi[sz]|slugif|reformat|rewrit|clean(ed|s| it| up)|tid(y|ie)|massag|adjust"
    r"|becomes?\b|(comes?|reads?) back (as|in|with)|turn(ed|s)? (\w+ )?into|converted(?! to utc)|on (the|its) way in"
    r"|house style|may differ"
)
EXAMPLE = (
    r"(send|sent|write|give|post)\w* [`\"'].*(get|back|read|see)|(stored|saved|filed|recorded|kept|held) (as|in|with)"
)
OMITTED = r"omit|absent|(left|leav\w+)( \w+){0,2} (out|off)|not (\w+ )?(sen[dt]|given?|includ|nam|mention|repeat|suppl)"

TRUNCATED = Topic(
    "field",
    odd=r"truncat|cuts?\b|shorten|clip|chop|crop|lop|snip|abridg|abbreviat|trim\w* (\w+ )?(to|at|down)|in part\b"
    r"|(only|just) (\w+ ){0,2}the (first|start|beginning|opening|front)|first \d+"
    rf"|(rest|excess|remainder|extras?|beyond|tail|end|overflow|surplus|after|past|longer|over)\b.{{0,50}}\b({LOST})",
    sound=rf"{_VERBATIM}|in full|in its entirety|(kept|stored|saved) whole|all of it|the whole",
    about=r"(over)?long|length|lengthy|short|brief|fits?\b|room\b|tail\b|opening|beginning|narrow|column|characters"
    rf"|overflow|{LOST}",
    scope=_TEXT,
    quantity="length",
)
CASED = Topic(
    "field",
    odd=r"(lower|upper|title|sentence)[- ]?cas|capitali[sz]|capitals|caps\b|(small|capital|big|block) letters|fold"
    r"|(up|down)cas",
    vague=_REWRITTEN,
    sound=rf"{_VERBATIM}|keeps? (its|the|your) (case|capital)",
    about=rf"(?<!in )(?<!that )(?<!this )(?<!use )(?<!which )cas(e|ing)\b|letters|spel[lt]|{EXAMPLE}",
    scope=rf"{_TEXT}|identifiers",
)
TRIMMED = Topic(
    "field",
    odd=rf"trim|strip(ped|s? (\w+ )?(white|space|blank|lead|off|out|it|any))|collaps|squee[zs]|squash"
    rf"|(white ?space|spaces|blanks|padding)\b.{{0,50}}\b(remov|ignor|taken|go\b|{LOST})"
    r"|(white ?space|spaces|blanks)\b.{0,40}\btid(y|ied)"
    rf"|(remov|{LOST})\w* .{{0,30}}(white ?space|spaces|blanks|padding)",
    vague=_REWRITTEN,
    sound=rf"{_VERBATIM}|(may|can) (contain|include|hold)|allowed|significant",
    about=rf"white[- ]?space|spac(es|ing)|blanks|padd|leading|trailing|surrounding|(either|both|each) ends?|{EXAMPLE}",
    scope=_TEXT,
)
ROUNDED = Topic(
    "field",
    odd=r"round(s|ed|ing)\b|round (it|up|down|off|to)|nearest|quanti[sz]|snap|truncat|floor|multiples? of|steps? of"
    rf"|increments?\b|whole (number|unit|\w+s)\b|(decimal|fraction|digits|cents|penn)\w*.{{0,50}}\b({LOST}|ignor|cut)"
    rf"|\d (decimal|d\.?p\b|places)",
    vague=_REWRITTEN,
    sound=rf"{_VERBATIM}|full precision|exact\b",
    about=r"decimal|precis|fraction|significant|places|digits|tenths?\b|hundredth|thousandth|cents?\b|penn(y|ies)|pence"
    rf"|integer|granular|resolution|accura|coarse|finer|hal(f|ves)|\d\.\d+ .*\d|{EXAMPLE}",
    scope=rf"numbers|numeric|amounts|prices|decimals|money|monetary|quantities|figures|measurements|{_ALL_FIELDS}",
)
TIME_MOVED = Topic(
    "field",
    odd=r"(without|no) (\w+ )?time\b|time of day|(time|clock) (part|portion|component)|only the (date|day)|(date"
    r"|day) only|midnight|nearest|snap|(end|start) of (the|that) day|to the (\w+ )?(second|minute|hour|day)|round(s|ed"
    r"|ing)\b|truncat",
    vague=_REWRITTEN,
    sound=_VERBATIM,
    about=rf"(milli|micro)?seconds|minutes|hours?\b|slots?\b|moved|shifted|precision|granular|noon|{LOST}|{EXAMPLE}",
    scope=r"dates\b|times\b|timestamps?|date-?times?|time of day",
)
ZONE_DROPPED = Topic(
    "field",
    odd=rf"(offset|zone|suffix)\w*.{{0,40}}\b(ignor|strip|{LOST})|(ignor|strip|{LOST})\w* .{{0,25}}(offset|zone)"
    r"|local time|wall[- ]clock|naive|(taken|treated|read|assumed) (as|to be)",
    sound=rf"{_VERBATIM}|converted|honou?red|respected|any (time ?)?(offset|zone) (is|may|can)\b(?! ignor| drop)",
    about=r"offset|(time ?)?zone|suffix",
    scope=r"dates\b|times\b|timestamps?|date-?times?|time ?zones?",
)
CHANGED = Topic(
    "field",
    odd=rf"{_REWRITTEN}|escap|transliterat|mask|redact|hashed|prefixed|(is|are) (added|removed)|de-?duplicat|strip"
    r"|replaced (by|with)|in its place|always (includ|contain|has)|clamp|capped|coerc|treated as|falls? back|silently"
    rf"|quietly|round(s|ed|ing)\b|truncat|trim|(lower|upper)[- ]?cas|ignor|inherit|append|{LOST}",
    sound=_VERBATIM,
    about=rf"(on|upon|before|when|during) (it is |being )?(sav|stor|writ)|duplicates|sorted|emoji|ascii|{EXAMPLE}",
    scope=_TEXT,
)
NOT_KEPT = Topic(
    "field",
    odd=rf"{LOST}|ignor|treated as|counts? as|falls? back|silently|quietly|(as|to|becomes?) `?(null|empty|blank)"
    r"|replaced",
    sound=rf"{_VERBATIM}|stored|saved|kept|supported",
    unless=OMITTED,
    vague=_REWRITTEN,
    about=r"(long|large|big|old|early|unusual|other|invalid)\w* (values|text|dates|ones)|before \d",
    scope=_ALL_FIELDS,
)
NOT_WRITTEN = Topic(
    "field",
    odd=rf"{IGNORED}|{CONDITIONAL}|{LOST}|read[- ]?only|write[- ](only|once)|immutable|frozen|locked|fixed (at|on|once"
    r"|after|for)|(set|written|chosen|given) (only )?once|only (be )?(\w+ )?(on|at|when|during) (\w+ ){0,4}creat"
    r"|computed|derived|(set|assigned|decided|managed|filled in)( \w+ly)? by (the server|us)|worked out|except"
    r"|apart from|in stone|for life",
    sound=r"stored|saved|applied|persist|stick|(be|is) (changed|edited|updated|altered|modified|amended)|editable"
    r"|takes? effect|honou?red|(change|edit|update|alter) (it|this)",
    about=r"to (change|edit|alter) (it|this)|stands\b|stays\b|original|first (value|one)|(at|on|after) creation"
    r"|accepted|permanent",
)
NOT_CLEARED = Topic(
    "field",
    odd=r"(null|empty|blank)\w*.{0,60}\b(ignor|unchanged|keeps?\b|leaves?\b|absent|omitted|skipp|as it (was|is)"
    r"|no effect)|(ignor|skip)\w* .{0,20}(null|empty|blank)",
    sound=r"clear|unset|removed?\b|emptied|blanked|erased",
    scope=r"null|empty (string|value)|blank",
)
RESET = Topic(
    "field",
    odd=r"reset|(?<!to )(?<!it )clear(s|ed)|wip(e|ing)|emptie|blank(s|ed)|null(s|ed)\b|eras|revert|unset|removed"
    r"|afresh|go(es)? back to|recalculat|recomput|overwrit|re-?sen[dt]|like (a )?put|(every|each) (update|patch|edit"
    rf"|time)|{LOST}",
    sound=r"surviv|kept|keeps? (its|their|the)|preserv|retain|unchanged|untouched|left (alone|as)|carried over",
    about=rf"other fields?|{OMITTED}|any (other )?(edit|update|change)|again\b|repeat|except|apart from|derived"
    rf"|follows",
    scope=rf"{OMITTED}|{_ALL_FIELDS}",
)
MERGED = Topic(
    "field",
    odd=r"keeps? (its|their|the|what)|kept|unchanged|untouched|preserv|stays?\b|retain|remains?\b|left (as|alone)"
    r"|surviv|carrie[sd] over|stick|hangs? (on|around)|merg|append|add(s|ed) to|accumulat|persist",
    sound=r"clear(s|ed)|reset|removed|replaced",
    about=rf"{OMITTED}|old\b|previous|existing",
    scope=rf"{OMITTED}|merg|{_ALL_FIELDS}",
)
UNENFORCED = Topic(
    "field",
    odd=r"clamp|capped|coerc|(lowered|reduced|raised|rounded|trimmed|cut|brought) (down |back |up )?to|treated as"
    r"|truncat|falls? back|silently|quietly|ignor|advisory|guid(ance|eline)|convention|a (hint|suggestion"
    r"|recommendation)|anything goes|(let|lets|slips?|go(es)?|waved) (\w+ )?through|tolera|lenient|your word|on trust"
    r"|trusts?\b|up to you|(accept|take|store)\w* (\w+ )?(any|whatever|other)|(accepted|stored|saved|taken) (anyway|too"
    r"|as well|all the same)|soft limit|need not|dangl|(created|made) (automatically|for you|on demand)|suffix",
    sound=r"enforc|validat|check(?!\w* (whether|if|that) the)|polic(e|ed|ing)\b|verif|reject|refus|an error"
    r"|turned (away|down)|stops? you",
    about=r"responsib|recommend|other (values|forms|formats)|generated|omitted",
    scope=rf"patterns|lengths|constraints|limits\b|bounds|enums|validation|invalid|out[- ]of[- ]range|{_ALL_FIELDS}",
)
RESTRICTED = Topic(
    "field",
    odd=r"refus|reject|bounce|turned (down|away)|4(00|09|13|22)\b|mandatory|compulsory|in name only|insist",
    sound=r"allowed|permitted|accepted|supported|optional",
    about=r"must|cannot|may not|(in)?valid\b|unique|existing|format|future|past\b|between|exceed|up to|need|requir"
    r"|without|(at|no) (most|least|more|longer|later|earlier|fewer|less)|ha(s|ve) to|one of|limit|max|min(imum)?\b"
    r"|depend|iso\b|rfc|room for|either|exclusive|together|both|instead|only (\d|letters|digits|if|when|for|with)"
    r"|alphanumeric|or (the )?['`]\w+['`] (param|arg|option)",
    scope=_TEXT,
    quantity="length",
)
EMPTY_REFUSED = Topic(
    "operation",
    odd=r"at least (1|one)|1 or more|empty (body|object|patch|update|change|request)|nothing to|no (fields|changes)",
    about=r"requir|must|need|either|one of|empty",
    scope=r"update|patch|body|fields?",
)
OTHER_TYPE = Topic(
    "field",
    odd=r"\"\d[\d.]*\"|(as|be) (an? )?(\w+ )?(strings?|text|numbers?|integers?|floats?|arrays?|lists?|objects?"
    r"|booleans?)\b|quot(es|ed|ation)|stringif|seriali[sz]|pars(e|ing)|cast\b|(other|more|further|new"
    r"|additional) values|not exhaustive|(may|can|might) also be",
    about=r"convert|strings?\b|text\b|json|schema|encod|legacy|format",
    scope=rf"numbers|numeric|amounts|prices|decimals|money|monetary|integers|booleans|enums|{_ALL_FIELDS}",
)
ABSENT = Topic(
    "field",
    odd=r"omit|absent|missing|left (out|off)|null\b|lack|only (present|set|there|included|returned|shown|sent|for|on|if"
    r"|when)",
    sound=r"present|included|returned|there\b|have (1|one|it)|has (1|one)|set\b|filled|available",
    about=r"older|legacy|until|empty",
    scope=rf"(empty|null|unset|blank) (fields|values|members|properties)|{_ALL_FIELDS}",
)
OTHER_UNIT = Topic(
    "field",
    odd=r"milli|micro|nano|ms\b|javascript|divid|multipl|scaled|convert|minor unit|factor of|times 10",
    about=r"(comes?|reads?) back|returned in|stored (as|in)|really|actually",
    scope=r"timestamps|times\b|dates\b|durations|amounts|prices",
)
OTHER_DEFAULT = Topic(
    "field",
    odd=r"overrid|precedence|depend|var(y|ies)|configur|settings?\b|preferences?\b|inherit|out of date|despite",
    about=r"assum|skip"
    rf"|{OMITTED}|default|unless|say nothing|without|start|begin|initial|new\b|fresh|in practice|actually",
    scope=r"defaults\b",
    quantity="amount",
)
UNCHECKED_VERSION = Topic(
    "operation",
    odd=rf"{IGNORED}|(last|latest|later) (write|writer|update|one) (\w+ )?wins|overwrit|go(es)? (through|ahead)|anyway",
    sound=r"enforc|check|compar|verif|honou?r|refus|reject|4(09|12)\b|protect|prevent|stop",
    unless=r"refus|reject|4(09|12)\b|fails",
    about=r"mismatch|stale|outdated",
    scope=r"etags?|if-match|version|precondition|conditional|concurren|locking",
    needs=r"etags?|if-match|version|precondition|conditional|concurren|lock|wins|stale|overwrit",
)
REPEATED = Topic(
    "operation",
    odd=rf"{IGNORED}|(makes?|creates?|gets?|adds?|yields?|have|with) (you )?(2|another|a (second|new|duplicate)"
    r"|duplicates)\b|bookkeeping|tracing|correlat",
    sound=r"de-?dup|idempotent|safe to|honou?r|enforc|check|prevent|protect|remember|recogni[sz]|guard|stop|saves? you",
    scope=r"idempoten|retr(y|ies|ied)|repeat",
    needs=r"idempoten|retr(y|ies|ied)|repeat|twice|again|duplicat|resen[dt]|replay|double",
)
UNSPECIFIED = Topic("field", odd=r"(may|might) (not|differ)|not (always|necessarily)")
