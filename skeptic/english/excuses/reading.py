"""Whether one sentence may describe one fault: first whether it is about the same subject, then what it says.

The nearer a sentence stands to the subject, the less it has to spell out.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import dropwhile

from skeptic.english import naming
from skeptic.english.excuses import of_values, quantities
from skeptic.english.excuses.clauses import clauses, is_elsewhere, lowered, nouns_in, points_back, stance, subject_of
from skeptic.english.excuses.language import is_foreign
from skeptic.english.excuses.remarks import is_of_third_party, is_remark
from skeptic.english.excuses.topic import Sentence, Topic, words

FOREIGN = "it is in a language that Skeptic cannot read"
NUMBER = "it states the value that was measured"
DESCRIBES = "it speaks of this behaviour"
TOUCHES = "it speaks of this aspect of the same subject"
REMARKS = "it remarks on the same subject in words that no rule could follow"

# Words by which a sentence on any API can mean the matter in hand.
_GENERIC = {
    *("it", "its", "this", "that", "these", "they", "we", "you", "your", "there", "what", "which", "one", "some"),
    *("anything", "nothing", "everything", "api", "server", "service", "endpoint", "operation", "call", "request"),
    *("response", "reply", "data", "record", "row", "item", "entry", "object", "resource", "result", "field", "value"),
    *("parameter", "change", "update", "write", "read", "list", "listing", "page", "id", "client", "caller"),
}
# A sentence that uses one of these need not mean the resource of that name.
_PLAIN = _GENERIC | {"order", "search", "user", "account", "key", "token", "error", "event", "time", "date", "member"}
_OF_ALL = re.compile(
    r"\b(every(where|thing)|(all|every|any|each) (other )?(endpoint|operation|resource|list|record)|such as|like)"
)
_BUT = re.compile(r"(but|though|although|however|yet|except|in practice)\b")
_TURN = re.compile(
    r"\b(but|though|although|however|whatever|whichever|regardless|anyway|instead|despite|even (if|when|though|so)"
    r"|never|nowhere|nothing|no(?!-)|not|cannot|still|only|just|merely|quietly|silently|beware|careful|surpris\w+"
    r"|actually|really)\b"
)
# The forms in which a warning is put, whatever it warns of: a flag, an apology, or an act and what comes of it.
_CAVEAT = re.compile(
    r"\b(beware|careful|mind (that|you)|heads up|warn(ing|ed)|(1|a|the) catch|watch out|caveat|gotcha|quirk|oddly|sadly"
    r"|unfortunately|sorry|alas|known (bug|issue|limitation)|quietly|silently|politely|without (warning|telling|notice"
    r"|a word|complaint)|surpris|so expect|do not (expect|rely|count|trust|assume)|otherwise it|and (you|we|it) will"
    r"|(looks|seems) (like|as if|to))"
)
# A rule for the caller, the meaning of an empty value, or the assurance that each row comes once.
_ORDINARY = re.compile(
    r"\b4\d\d\b|\b(refus|reject|must|need not|required|optional)|\bturned (away|down)|^whether\b|whether the "
    r"|\bnot (just|only"
    r"|merely)\b|\b(null|empty|blank|absent|false|true|zero|0)`? (if|when|for|until|means|while|where|on the)\b"
    r"|\b(no|not|never) (more|less|fewer|longer|shorter|later|earlier|larger|smaller|2)\b|\bnot exceed"
    r"|\bor (\w+ )?not\b|\b(not|nothing|no|never)\b.*\b(publish|charg|notif|contact|bill|mail|shar(e|ed)\b|sell|disclos"
    r"|second|another|duplicate)|^(only|just) (\w+ ){1,3}(of|with|whose|that|in|from|for|by|at|on|after|before)\b"
    r"|^(return|list|show|include)s? only|^(every|each) .*\b((1|one) \w+ only|once only|exactly (once|(1|one) \w+))\W*$"
)
# One more rule for a field, which does not loosen its others.
_IS_FIXED = re.compile(r"\b(cannot|(can|may) (not|never)) be (chang|edit|modifi|updat|alter)ed\b")
_VERB = re.compile(r"\b(is|are|was|will|may|might|can|cannot|must|do|does|we|you|it|gets?|has|have|\w+ed)\b")
_EVENT = re.compile(r"(?:(?:an?|the) )?\w+ (?:is|are|can be|gets?) (\w+ed)\b(?!.*\b(?:and|then)\b)")
_OPTS_IN = re.compile(r"\b(includ|also|too\b|as well|show|default|unless|omit|without|left out|hid)")
_OF_A_VALUE = (of_values.TRUNCATED, of_values.CASED, of_values.TRIMMED, of_values.ROUNDED)


@dataclass(frozen=True)
class Subject:
    """What a fault is about."""

    names: tuple[str, ...] = ()  # its fields or parameters
    nouns: frozenset[str] = frozenset()  # the words for its rows, in the singular
    other_names: frozenset[str] = frozenset()  # the other inputs of its operation
    other_nouns: frozenset[str] = frozenset()  # the words for other resources
    state: str = ""  # that of the rows which showed it, such as archived
    value: float | str | None = None  # what was measured
    is_abroad: bool = False  # most of the overview is in another language

    @property
    def own(self) -> set[str]:
        return {*self.nouns, *nouns_in(" ".join(self.names))}


def may_describe(sentence: Sentence, topic: Topic, subject: Subject, *, is_understood: bool = False) -> str | None:
    """Why it may, if it may. A sentence is understood when a promise was read from it."""
    said = lowered(sentence.text)
    context = f"{lowered(sentence.before)} {said}" if points_back(sentence.text) else said
    is_named = _names(context, subject, strictly=bool(sentence.owner))
    is_near = not sentence.owner and sentence.place in ("field", topic.near)
    if _is_of_others(sentence, context, topic, subject, is_named=is_named):
        return None
    if is_foreign(sentence.text):
        return FOREIGN if is_near or is_named or _may_reach(sentence, topic, subject) else None
    if subject.state:
        if not (_has_state(context, subject.state) or (sentence.place == "field" and subject.state in subject.own)):
            return None
        if sentence.owner and sentence.place == "operation":
            return DESCRIBES if _OPTS_IN.search(said) else None
    is_own = sentence.place == "field" or (is_named and (sentence.place != "overview" or "`" in context))
    occasion = f"{sentence.status} {lowered(sentence.before)} {said}" if is_near else context
    if topic.needs and not (is_own or sentence.is_of_cause or words(topic.needs).search(occasion)):
        return None
    is_away = is_elsewhere(sentence.heading.lower(), subject.own) or (
        points_back(sentence.text) and is_elsewhere(lowered(sentence.before), subject.own)
    )
    parts = list(clauses(sentence.text, subject.own, follows_other=is_away))
    if not parts or not (is_own or _is_in_scope(sentence, parts, topic, subject, is_near=is_near, is_named=is_named)):
        return None
    rule, is_denied = _assertion(parts, topic, subject, is_near=is_near or is_own)
    if rule or not (is_near or is_own):
        return rule
    is_understood &= is_near  # a promise of the operation leaves open what the sentence says of one field
    if is_denied or is_understood:  # only a "but" or a warning can still take it back
        rest = dropwhile(lambda part: not (_BUT.match(part) or _CAVEAT.search(part)), parts)
        parts = [each for each in rest if not stance(each, topic)]
    return _hint(sentence, parts, topic, subject, is_own=is_own)


def _names(text: str, subject: Subject, *, strictly: bool) -> bool:
    """Among the words on another field or operation, a plain word such as "name" seldom means the field."""
    text = re.sub(r"\b(please )?note that\b|\bin order to\b", "", text)
    text = re.sub(r"\bquery (?=parameters)|\b(any|every|each|an?) (\w+ )?query (?=parameter)", "", text)
    return any(
        f"`{name.lower()}`" in text
        or (
            (len(naming.words(name)) > 1 or not (strictly or naming.singular(name) in subject.nouns))
            and any(naming.named_in(each, text) for each in (name, f"{name}s", naming.singular(name)))
        )
        for name in subject.names
    )


def _has_word(text: str, subject: Subject) -> bool:
    """Whether it has the value that was seen, where that is no number."""
    return isinstance(subject.value, str) and naming.named_in(subject.value, text)


def _has_state(text: str, state: str) -> bool:
    stem = re.sub(r"(?<=\w{4})(l?ed|ing|e|s)$", "", state.lower().replace("_", " "))
    return re.search(rf"\b(un|in|non-?)?{re.escape(stem)}", text.replace("_", " ")) is not None


def _is_of_others(sentence: Sentence, text: str, topic: Topic, subject: Subject, *, is_named: bool) -> bool:
    """Whether it names another field or another resource, and not this one."""
    if sentence.place == "field":
        return False
    if sentence.owner and not (is_named or subject.state):
        is_of_class = sentence.place == "operation" and words(topic.scope).search(
            " ".join(naming.words(sentence.owner))
        )
        if not is_of_class:
            return True
    opening = text if topic.near == "field" else " ".join(text.split()[:3])
    if not (is_named or subject.state) and any(f"`{name.lower()}`" in opening for name in subject.other_names):
        return True
    found = nouns_in(f"{sentence.heading} {text}")
    is_of_others = found & subject.other_nouns - _PLAIN and not found & subject.nouns
    return sentence.place == "overview" and bool(is_of_others) and not _OF_ALL.search(text)


def _may_reach(sentence: Sentence, topic: Topic, subject: Subject) -> bool:
    """Whether a sentence that cannot be read stands where this subject could be meant."""
    if sentence.owner or is_elsewhere(lowered(sentence.text), subject.own):
        return False
    has_value = subject.value is not None and str(subject.value) in re.findall(r"\w+", sentence.text)
    return sentence.place != "overview" or topic.near == "operation" or subject.is_abroad or has_value


def _is_in_scope(
    sentence: Sentence, parts: list[str], topic: Topic, subject: Subject, *, is_near: bool, is_named: bool
) -> bool:
    """Further off, it must name the subject or its class. Anywhere, it must not be a statement about a third thing."""
    text = " ".join(parts)
    is_of_class = bool(words(topic.scope).search(f"{text} {' '.join(naming.words(sentence.owner))}"))
    is_of_rows = bool(nouns_in(text) & subject.nouns)
    head = subject_of(parts[0])
    patterns = (topic.scope, topic.odd, topic.about, topic.needs if topic.near == "operation" and is_near else "")
    is_ours = not head or nouns_in(head) & (subject.own | _PLAIN) or any(words(each).search(head) for each in patterns)
    if is_near:
        return bool(is_ours or (is_of_class and not sentence.is_of_cause))
    if topic.near == "field":
        has_value = is_of_rows and _has_word(text, subject)
        # "Names are stored in capitals" takes in `lastName`.
        is_of_class |= any(
            f"{word}s" in naming.words(text) for name in subject.names for word in naming.words(name)[1:][-1:]
        )
        return bool(is_ours and (is_named or is_of_class or has_value))
    is_placed = bool(topic.scope) and (
        is_of_rows or (sentence.place == "resource" and bool(topic.needs or subject.state))
    )
    return bool(is_ours and (is_of_class or is_placed))


def _assertion(parts: list[str], topic: Topic, subject: Subject, *, is_near: bool) -> tuple[str | None, bool]:
    """The rule by which it owns up, and whether it denies the behaviour or gives it another value."""
    is_denied = False
    for clause in parts:
        if topic.quantity and isinstance(subject.value, int | float):
            is_about = is_near or bool(words(topic.scope).search(clause) or nouns_in(clause) & subject.own)
            numbers = quantities.stated(clause, topic.quantity, subject.nouns, is_near=is_about)
            # A time of a few seconds is a lag in whatever words. A longer one may be anything.
            is_brief = (is_near or nouns_in(clause) & subject.nouns) and min(numbers, default=0) < 60
            is_told = topic.quantity != "wait" or is_brief or words(f"{topic.scope}|{topic.odd}").search(clause)
            if is_told and any(quantities.fits(each, topic.quantity, subject.value) for each in numbers):
                return NUMBER, False
            if numbers and topic.quantity not in ("calls", "status", "amount"):
                is_denied = True
                continue
        elif topic.quantity == "amount" and _has_word(clause, subject) and words(topic.about).search(clause):
            return NUMBER, False
        side = stance(clause, topic)
        if not (side or _is_of_another(clause, topic)):
            side = stance(clause, Topic(topic.near, topic.vague))
        if side > 0:
            return DESCRIBES, False
        is_denied |= side < 0
    return None, is_denied


def _hint(sentence: Sentence, parts: list[str], topic: Topic, subject: Subject, *, is_own: bool) -> str | None:
    """No list covers every way to own up. On the very subject, less is enough, though not from a mere label."""
    is_label = not sentence.before and not any(_VERB.search(each) or _TURN.search(each) for each in parts)
    parts = [each for each in parts if not _is_of_another(each, topic)]
    if topic.near == "field":
        parts = [each for each in parts if not is_of_third_party(each, ())]
    if not is_label and any(words(topic.about).search(each) for each in parts):
        return TOUCHES
    if subject.state:
        # "Loans are archived after a year" only tells how a row comes to be in that state.
        parts = [each for each in parts if not ((event := _EVENT.match(each)) and _has_state(event[1], subject.state))]
        return TOUCHES if parts and sentence.place == "operation" else None
    if not is_own or topic.quantity == "status":
        parts = [each for each in parts if _is_on_occasion(each, topic)]
        if topic.quantity == "rows" or sentence.status:
            return None
    return REMARKS if any(_is_remark(each, sentence, topic, subject) for each in parts) else None


def _is_on_occasion(clause: str, topic: Topic) -> bool:
    """Whether it opens with the occasion of the fault, or opens with this API and goes on to name that."""
    opening = clause.split()[:3]
    is_of_api = bool(nouns_in(" ".join(opening[:2])) & {"we", "row", "result", "server", "api"})
    return bool(words(topic.needs).search(clause if is_of_api else " ".join(opening)))


def _is_remark(clause: str, sentence: Sentence, topic: Topic, subject: Subject) -> bool:
    if _ORDINARY.search(clause) or (topic is of_values.UNENFORCED and _IS_FIXED.search(clause)):
        return False
    if _CAVEAT.search(clause):
        return True
    if _BUT.match(clause):
        return _is_on_topic(clause, topic, subject)
    ours = subject.own | _GENERIC
    follows_label = bool(sentence.before) or (sentence.place != "field" and not sentence.source.endswith("/summary"))
    others = subject.other_nouns - ours
    # The rows tie a clause to their operation, but not to one of their fields. So does the occasion of the fault.
    ours -= subject.nouns if topic.near == "field" else set()
    ours |= nouns_in(" ".join(each[0] for each in re.finditer(rf"(?:{words(topic.needs).pattern})\w*", clause)))
    return not sentence.owner and is_remark(clause, ours, others, follows_label=follows_label)


def _is_on_topic(clause: str, topic: Topic, subject: Subject) -> bool:
    is_of_subject = nouns_in(clause) & {*subject.own, "you", "this", "value", "number", "one"}
    return bool(
        is_of_subject
        or re.match(r"\w+ (it|we(?! have))\b", clause)
        or words(topic.scope).search(clause)
        or words(topic.needs).search(clause)
    )


def _is_of_another(clause: str, topic: Topic) -> bool:
    """Whether it says that a value is changed in some other way than was seen: "stored in lower case" trims nothing."""
    if (
        topic.near != "field"
        or stance(clause, topic)
        or words(topic.about).search(words(of_values.EXAMPLE).sub("", clause))
    ):
        return False
    return any(words(other.odd).search(clause) for other in _OF_A_VALUE if other is not topic)
