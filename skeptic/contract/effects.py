"""Whether an operation reads, writes a plain record, or does something that cannot be taken back."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from skeptic.contract.load.tools import NAMED_AS_READ
from skeptic.contract.operations import Operation
from skeptic.english import naming
from skeptic.english.deeds import tells_of_effect, ties_a_change
from skeptic.english.text import plain, sentences
from skeptic.english.verbs import ORDERS, stems
from skeptic.english.verbs import words as _set

_READS = _set(
    "get list search query find fetch read retrieve show view describe lookup look count browse filter inspect check "
    "return stat download info paginate"
)
_WRITES = _set(
    "create add update edit modify patch put set unset delete remove insert upsert replace write save store move copy "
    "rename archive unarchive restore cancel close reopen mark assign unassign approve reject accept decline start "
    "stop "
    "run execute trigger generate regenerate upload import sync enable disable activate deactivate lock unlock join "
    "leave "
    "register unregister submit publish unpublish merge clear reset apply confirm toggle increment decrement append "
    "make "
    "attach detach link unlink follow unfollow star unstar pin unpin verify exchange refresh renew book change consume "
    "pop dequeue acknowledge claim reserve redeem complete finalize void abort retry resume pause open connect "
    "share push"
)
_HARM = {
    "moves money": "pay charge refund transfer payout capture withdraw deposit purchase buy sell disburse topup fund",
    "sends a message": "send resend email mail sms notify broadcast dial invite reinvite remind crosspost",
    "changes who has access": "revoke rotate grant authorize authorise deauthorize impersonate login logout signout "
    "signin authenticate ban unban kick suspend invalidate subscribe unsubscribe uninstall install",
    "changes a running system": "deploy redeploy rollback shutdown reboot restart terminate kill halt provision exec "
    "execute trigger dispatch migrate",
    "destroys data in bulk": "purge wipe truncate flush prune",
}
_HARMFUL_VERBS = {verb: harm for harm, verbs in _HARM.items() for verb in verbs.split()}
_HARMFUL_THINGS = {
    "moves money": r"payments?( (intent|method|link)s?)?|charges?|refunds?|payouts?|transfers?|top ?ups?|withdrawals?|"
    r"deposits?|subscriptions?( \w+)?|checkout( sessions?)?|issuing|treasury|(setup|payment) intents?|reversals?|"
    r"disputes?|"
    r"credit notes?|balance transactions?|bank accounts?|external accounts?|disbursements?|trades?|billing( \w+)?",
    "sends a message": r"messages?|e ?mails?|mails?|sms|mms|calls?|faxe?s?|invites?|invitations?|notifications?|"
    r"broadcasts?|announcements?|ephemeral|chat|collaborations?|sign requests?",
    "changes credentials or access": r"(api|access|secret|ssh|gpg|deploy|public|private|signing) ?keys?|keys|tokens?|"
    r"passwords?|secrets?|credentials?|(web ?)?hooks?( endpoints?)?|oauth\w*( \w+)?|permissions?|certificates?|"
    r"mfa|2fa|totp|otp|bans?|auth|authori[sz]ations?|acls?|set (admin|owner)",
    "changes settings": r"settings?|preferences?|prefs|config|configuration|env( vars?)?|"
    r"(access|security|password|retention|hold|iam) polic(y|ies)",
    "changes a running system": r"deploys?|deployments?|builds?|shut ?down|dns( \w+)?|migrations?|"
    r"cluster( (member|node|peer)s?)?",
}
_SAYS_HARM = {
    "moves money": r"(?:charges?|debits?|bills?) (?:the|a|their|your) (?:\w+ )?(?:card|customer|account|payment)|"
    r"(?:issues?|makes?|takes?|collects?|initiates?) (?:a |the )?(?:refund|payment|payout)|"
    r"(?:moves?|transfers?|sends?) (?:the )?(?:money|funds)|(?:is|will be) (?:charged|debited|refunded)",
    "sends a message": r"(?:sends?|sending|triggers?) (?:\w+ ){0,3}(?:e-?mails?|sms|text messages?|invitations?|"
    r"invites?)\b|"
    r"(?:e-?mails|texts|notifies) (?:the|a|an|all|every|each) |(?:e-?mail|sms|invitation)s? (?:is|are|will be) sent|"
    r"(?:is|are|will be) (?:e-?mailed|texted)",
    "changes who has access": r"(?:revokes|invalidates|rotates) ",
    "changes a running system": r"(?:shuts?|shutting) down|(?:reboots|restarts|deploys) |"
    r"(?:runs?|executes?) (?:\w+ ){0,3}(?:commands?|scripts?|sql)\b",
}
# At the end of a GET's path these are commands, whatever the docs say. Others, such as `archive`, may be things.
_COMMANDS = _set(
    "delete remove create add send resend pay revoke reset cancel logout signout shutdown reboot restart purge wipe "
    "flush "
    "clear enable disable activate deactivate unsubscribe approve reject regenerate rotate kill terminate execute"
)
_APOLOGY = re.compile(r"(?i)\b(?:is a get (?:only|because|for)|(?:despite|although|though) (?:\w+ ){1,3}(?:a )?get\b)")
_LONGEST_QUOTE = 200
_DEEDS = _set(
    "requests orders jobs runs attempts intents tasks actions operations sessions links transactions batches schedules "
    "instructions commands events campaigns"
)
_LINKS = _set("and or then")
_SELF = _set("me self account user profile")


@dataclass(frozen=True)
class Effect:
    kind: Literal["read", "write", "dangerous"]
    reason: str
    doubt: str | None = None  # for what passes as a read by its method or annotation: the words that say otherwise


def effect(operation: Operation) -> Effect:
    signs = _Signs(operation)
    outward = signs.why_not_a_read()
    told = signs.told_effect() if outward is None or signs.safe_method else None
    is_marked = signs.safe_method or _is_hinted(operation)
    reason = told or outward
    if reason is None:
        return Effect("read", "its method, name and description agree that it reads")
    harm, doubt = signs.harm(), reason if told or is_marked else None
    return Effect("dangerous", harm, doubt) if harm else Effect("write", reason, doubt)


def _is_hinted(operation: Operation) -> bool:
    return bool(operation.annotations.get("readOnlyHint") or operation.annotations.get(NAMED_AS_READ))


def says_it_reads(operation: Operation) -> bool:
    return _Signs(operation).said_verbs[:1] in ([verb] for verb in _READS)


def _verb(word: str) -> str | None:
    """The verb that a word at the start of a phrase is a form of."""
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y")
    return next((form for form in forms if form in _READS or form in _WRITES or form in _HARMFUL_VERBS), None)


class _Signs:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.tool = operation.method == "TOOL"
        self.safe_method = operation.method in ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
        path = re.sub(
            r"\.(json|xml|csv|txt|html?|pdf|ya?ml|zip|png|jpe?g|svg|ico|gpg|pub|rss|ics|php|aspx?)$",
            "",
            (operation.key if self.tool else operation.path).partition("?")[0],
        )
        self.segments = [segment for segment in re.split("[/:]", path) if segment]
        self.fixed = [words for each in self.segments if (words := list(naming.words(re.sub(r"\{[^}]*\}", "", each))))]
        self.on_item = bool(self.segments) and self.segments[-1].endswith("}")
        self.tail = self.fixed[-1] if self.fixed else []
        # In `chat.postMessage` or `delete_file`, the path is the name of a procedure.
        self.procedure = self.tool or (
            not self.on_item and bool(re.search(r"[a-z]\.[a-z]", "".join(self.segments[-1:])))
        )
        # So it is in `/notes.v1.NoteService/GetNote`.
        self.of_service = operation.method == "POST" and bool(re.search(r"\.[A-Z]\w*/[A-Z][a-z]\w*$", path))
        self.procedure |= self.of_service
        self.action = (
            list(naming.words(self.segments[-1].rpartition(".")[2])) if self.procedure and self.segments else self.tail
        )

    @cached_property
    def sentences(self) -> list[str]:
        return [plain(each).lower() for each in sentences(self.operation.description[:3000])]

    @cached_property
    def headings(self) -> list[list[str]]:
        """The summary and the first sentence, from where a verb would stand."""
        opening = r"^\W*(?:(?:use )?this (?:\w+ )?(?:will |to |allows you to |lets you )?|(?:permanently|bulk|batch) )?"
        texts = [plain(self.operation.summary[:300]).lower(), *self.sentences[:1]]
        texts = [self._without_its_name(text) for text in texts]
        return [words for text in texts if (words := re.findall(r"[a-z]+", re.sub(opening, "", text)))]

    def _without_its_name(self, text: str) -> str:
        """Comments in code open with the name: "Range gets the keys in the range"."""
        first, second, *_ = [*text.split(), "", ""]
        names = (naming.joined(each.rstrip("0123456789")) for each in (self.operation.name, *self.segments[-1:]))
        is_told = second.endswith("s") and _verb(second) not in (None, second) and _verb(first) is None
        return text.partition(" ")[2] if self.operation.method == "POST" and is_told and first in names else text

    def _is_reading_procedure(self) -> bool:
        """A POST, as all of its fellows are. Its name is a plain read, or a thing that it is said to get rows of."""
        if self.on_item or _joined(self.action, len(self.action)) or self.harm():
            return False
        if self.action[:1] in (["get"], ["list"], ["search"]):
            return self._says_it_reads() or (self.procedure and not self.headings)
        is_thing = len(self.action) == 1 and any(self.action[0] in words[1:] for words in self.headings)
        is_named = self.operation.summary.lower().split()[:1] == self.action
        return is_thing and is_named and self.said_verbs[:1] == ["get"] and self._lists()

    @cached_property
    def name_verbs(self) -> list[str]:
        """The first verb of the name and any that is joined to it, as in `getOrCreateUser`."""
        words = self.action if self.procedure else list(naming.words(self.operation.name))
        own = {form for each in self.fixed for word in each for form in (word, word.removesuffix("s"))}
        own = own - _COMMANDS if not self.procedure or words[-1:] in (["list"], ["get"], ["info"]) else set()
        verbs = [word for word in words if _verb(word) == word]
        if self.operation.method.lower() == "".join(words[:1]) and not self.safe_method:
            return []  # made from the method and the path
        verbs = [word for word in verbs if word in _READS or word not in own]  # as in `transfer_list`
        joined = _joined(words, len(words))
        return verbs[:1] + [word for word in joined if word != "patch"]  # "download diff or patch"

    @cached_property
    def said_verbs(self) -> list[str]:
        verbs = []
        for words in self.headings:
            # "Transfer details" and "Updates since a date" name things.
            thing = self.safe_method and words[1:2] not in (["a"], ["an"], ["the"], ["all"], ["this"], ["your"])
            verb = "count" if words[0] in ("add", "adds") and words[1:2] == ["up"] else _verb(words[0])
            if verb and (verb in _READS or verb in _COMMANDS or not thing or self.procedure):
                verbs += [verb, *_joined(words, 3)]
        return verbs

    def why_not_a_read(self) -> str | None:
        operation = self.operation
        hinted = _is_hinted(operation)
        if self.tool and not hinted:
            return "it is not annotated as read-only"
        if not (self.safe_method or self.tool):
            if operation.method != "POST" or "201" in operation.responses:
                return f"it is a {operation.method}"
            ends = not self.on_item and bool(self.action) and self.action[-1] in ("search", "query", "list", "lookup")
            named, said = bool(self.name_verbs), bool(self.said_verbs) and self.said_verbs[0] not in ("check", "return")
            listing = self.said_verbs[:1] in (["list"], ["search"], ["query"]) and operation.result is not None
            plain_search = ends and self.action[-1] != "list" and (not self.headings or "search" in self.headings[0])
            is_agreed = (ends and (named or said)) or (named and said) or self._is_reading_procedure()
            if not (is_agreed or plain_search or (listing and self._lists())):
                return "it is a POST"
        # Once the description says that it reads, `openOrders` names a thing. `getOrCreate` still does not.
        nouns = self.name_verbs[:1] if self.safe_method and not self.procedure and self._says_it_reads() else []
        harmless = (
            _READS
            | (set(nouns) - _COMMANDS)
            | ({"open"} if self.tool or (self.safe_method and self.on_item) else set())
        )
        for place, verbs in (("name", self.name_verbs), ("description", self.said_verbs)):
            if verb := next((verb for verb in verbs if verb not in harmless), None):
                return self._where(verb) if place == "description" else _quoted("its name", operation.name or verb)
        # Where every procedure may be a GET, the method says nothing.
        silent = not self.name_verbs and not self._says_it_reads() and not "".join(self.action).endswith("s")
        if self.procedure and not self.tool and silent:
            return "neither its name nor its description says that it reads"
        if not self.on_item and not self.procedure and self.tail and self.tail[0] in _COMMANDS:
            explained = self.said_verbs and len(self.tail) > 1  # "List reset requests"
            if not explained:
                return _quoted("its path", operation.path)
        return None

    def _where(self, verb: str) -> str:
        summary, first = self.operation.summary, "".join(sentences(self.operation.description[:3000])[:1])
        is_in_summary = verb in map(_verb, naming.words(summary))
        return _quoted("its summary", summary) if is_in_summary else _quoted("its description", first)

    def told_effect(self) -> str | None:
        """The first words of the operation that may describe an effect of calling it, quoted."""
        operation = self.operation
        nouns = frozenset(
            stem
            for words in self.fixed
            for word in words
            if word.endswith("s") or words is not self.tail
            for stem in stems(word)
        )
        for place, text in (("summary", operation.summary), ("description", operation.description)):
            for number, each in enumerate(sentences(text)):
                if tells_of_effect(each, heading=not number, nouns=nouns) or _APOLOGY.search(each):
                    return _quoted(f"its {place}", each)
        asides = {f"its parameter `{each.name}`": each.description for each in operation.located("query")}
        asides |= {f"its {code} reply": each.description for code, each in operation.responses.items() if code < "3"}
        for place, text in asides.items():
            if said := next(filter(ties_a_change, sentences(text)), None):
                return _quoted(place, said)
        return self._named_effect(nouns)

    def _named_effect(self, nouns: frozenset[str]) -> str | None:
        """A name or the end of a path that is an order, whatever the prose says: `popJob`, `/jobs/claim`."""
        orders, name = ORDERS | {"claim", "reserve", "mark"}, list(naming.words(self.operation.name))
        is_section = bool(name) and any(noun.startswith(name[0][:5]) for noun in nouns)  # `notify` of /notifications
        if name and name[0] in orders - {"generate"} and not is_section and _READS.isdisjoint(name):
            return _quoted("its name", self.operation.name)
        last = self.tail[-1:] if len(self.tail) == 1 or self.tail[-2:-1] in (["and"], ["or"]) else []
        is_explained = (self.on_item and self._says_it_reads()) or "preview" in name
        if not (self.procedure or is_explained) and (orders.intersection(last) or self.tail[:2] == ["mark", "read"]):
            return _quoted("its path", self.operation.path)
        return None

    def _says_it_reads(self) -> bool:
        return bool(self.said_verbs) and self.said_verbs[0] in _READS

    def _lists(self) -> bool:
        result = self.operation.result
        return result is not None and any(each.type == "array" for each in (result, *result.properties.values()))

    def harm(self) -> str | None:
        operation = self.operation
        command = (
            self.action if not self.on_item and (self.procedure or len(self.fixed) > 1 or len(self.tail) == 1) else []
        )
        verbs = [*self.name_verbs, *self.said_verbs, *command[:1], *(command[-1:] if not self.tool else [])]
        if self._names_a_thing():
            verbs = [*self.said_verbs, *(verb for verb in self.name_verbs if verb != self.tail[0])]
        innocent = {"send"} if self._instructs() and "send" not in (*self.name_verbs, *command) else set()
        if operation.method == "DELETE" and self.on_item:
            innocent.add("withdraw")  # a bid or an application
        for verb in verbs:
            if verb in _HARMFUL_VERBS and verb not in innocent:
                return f"it {_HARMFUL_VERBS[verb]} ('{verb}')"
        for harm, things in _HARMFUL_THINGS.items():
            for subject in self._subjects():
                if match := re.search(rf"\b(?:{things})$", subject):
                    return f"it {harm} ('{match[0]}')"
        for harm, wording in _SAYS_HARM.items():
            if said := self._says(rf"\b(?:{wording})", [operation.summary.lower(), *self.sentences]):
                return f"it {harm} ('{said}')"
        names = [words for words in self.fixed if not re.fullmatch(r"api|v \d+|\d+( \d+)*", " ".join(words))]
        own_account = names and len(names[-1]) == 1 and names[-1][0] in _SELF and "{" not in operation.path
        if own_account and not self.tool and (operation.method != "POST" or names[-1][0] != "user"):
            return "it changes the caller's own account"
        if operation.method == "DELETE" and not self.on_item and not self._names_one():
            return "it deletes at a path that names no single object"
        if {"delete", "remove", "clear", "reset"} & set(verbs) and "all" in (*self.action, *self._objects()):
            return "it destroys data in bulk ('all')"
        return None

    def _names_a_thing(self) -> bool:
        """In "Add a charge point" the word is no command. In "Create a refund request" it is as good as one."""
        is_create = self.said_verbs[:1] in (["create"], ["add"], ["register"]) and not self.procedure
        is_compound = len(self.tail) > 1 and self.tail[-1].endswith("s") and not self.on_item
        return is_create and is_compound and self.tail[-1] not in _DEEDS and self.tail[0] not in _COMMANDS

    def _instructs(self) -> bool:
        """Whether "send" tells the caller what to do, as in "Send just the fields that changed"."""
        wording = r"sends? (just|only|the fields|(the|a) (whole|full|complete|changed)|the new|any|what|all|null)"
        if any(re.match(wording, " ".join(each)) for each in self.headings):
            return True
        first = "".join(self.sentences[:1])
        is_update = self.operation.method in ("PATCH", "PUT") and self.on_item
        is_order = re.match(r"send " if is_update else r"send (an? |the )?`", first)
        return bool(is_order) and not re.search(r"\bto (the|an?|all|its) ", first) and self.headings[0][0] != "send"

    def _objects(self) -> list[str]:
        return [word for words in self.headings for word in words[1:2]]

    def _subjects(self) -> list[str]:
        """What the operation acts on: each fixed part of its path, or each run of words in a procedure's name."""
        if self.procedure:
            names = self.fixed if self.of_service else [self.tail]
            return [" ".join(words[:end]) for words in names for end in range(1, len(words) + 1)]
        return [" ".join(words) for words in self.fixed]

    def _names_one(self) -> bool:
        """Whether a DELETE is told its one object by a required id, as in `DELETE /item?id=7`."""
        required = (each for each in self.operation.located("query") if each.required)
        return any(naming.words(each.name)[-1:] == ("id",) for each in required) and not "".join(self.tail).endswith(
            "s"
        )

    def _says(self, wording: str, texts: list[str]) -> str | None:
        for text in texts:
            match = re.search(wording, text)
            if match and not re.search(r"\b(not|no|never|nothing|without)\b", text[: match.start()][-30:]):
                return match[0].strip()
        return None


def _joined(words: list[str], within: int) -> list[str]:
    return [word for link, word in pairwise(words[:within]) if link in _LINKS and _verb(word) == word]


def _quoted(place: str, words: str) -> str:
    return f'{place} says "{words if len(words) <= _LONGEST_QUOTE else words[:_LONGEST_QUOTE] + "..."}"'
