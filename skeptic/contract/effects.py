"""Whether an operation reads, writes a plain record, or does something that cannot be taken back."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from skeptic.contract.model import Operation
from skeptic.contract.text import name_words, plain, sentences


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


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
    "changes a running system": r"deploys?|deployments?|builds?|shut ?down|dns( \w+)?|migrations?",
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
_SAYS_WRITE = (
    r"(?:^|\b(?:and|also|this|it|then|endpoint|call|method|operation) )(?:will )?(?:also )?(?:permanently )?"
    r"(?:creates|deletes|removes|resets|revokes|clears|consumes|increments|invalidates|regenerates|"
    r"marks)\b(?! (?:are|is)\b)"
    r"|\b(?:this|it|endpoint|call) will (?:also )?(?:create|delete|remove|reset|revoke|clear|consume|mark)\b"
    r"|\band mark (?:it|them)\b|\b(?:is|are) (?:then )?marked as read\b|\bhas side.effects"
)
# At the end of a GET's path these are commands, whatever the docs say. Others, such as `archive`, may be things.
_COMMANDS = _set(
    "delete remove create add send resend pay revoke reset cancel logout signout shutdown reboot restart purge wipe "
    "flush "
    "clear enable disable activate deactivate unsubscribe approve reject regenerate rotate kill terminate execute"
)
_WAYS_TO_LOOK = _READS | _set(
    "see obtain preview export estimate calculate compute ask render print validate peek page walk display give tell "
    "provide report summarise summarize total resolve load pull grab access locate discover explore enumerate stream "
    "watch poll determine compare quote forecast convert translate identify identifies examine consult scan serve "
    "produce draw yield answer output contain expose fetches queries test ping measure simulate suggest price rank "
    "review analyse analyze assess evaluate score tally sum explain state format indicate represent "
    "about all is are has have does whether how what who where when which why for of in on at by with just only "
    "everything here gives shows"
)
_WARNS = (
    r"\b(?:is a get (?:only|because|for)|(?:despite|although|though) (?:\w+ ){1,3}(?:a )?get\b|irreversibl\w+"
    r"|cannot be (?:undone|reversed|recalled)|not (?:safe|idempotent|read.only))"
)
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


def effect(operation: Operation) -> Effect:
    signs = _Signs(operation)
    doubt = signs.why_not_a_read()
    if doubt is None:
        return Effect("read", "its method, name and description agree that it reads")
    harm = signs.harm()
    return Effect("dangerous", harm) if harm else Effect("write", doubt)


def _verb(word: str) -> str | None:
    """The verb that a word at the start of a phrase is a form of."""
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y")
    return next((form for form in forms if form in _READS or form in _WRITES or form in _HARMFUL_VERBS), None)


class _Signs:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.tool = operation.method == "TOOL"
        self.safe_method = operation.method in ("GET", "HEAD", "OPTIONS", "TRACE")
        path = re.sub(
            r"\.(json|xml|csv|txt|html?|pdf|ya?ml|zip|png|jpe?g|svg|ico|gpg|pub|rss|ics|php|aspx?)$",
            "",
            (operation.key if self.tool else operation.path).partition("?")[0],
        )
        self.segments = [segment for segment in re.split("[/:]", path) if segment]
        self.fixed = [words for each in self.segments if (words := name_words(re.sub(r"\{[^}]*\}", "", each)))]
        self.on_item = bool(self.segments) and self.segments[-1].endswith("}")
        self.tail = self.fixed[-1] if self.fixed else []
        # In `chat.postMessage` or `delete_file`, the path is the name of a procedure.
        self.procedure = self.tool or (
            not self.on_item and bool(re.search(r"[a-z]\.[a-z]", "".join(self.segments[-1:])))
        )
        self.action = (
            name_words(self.segments[-1].rpartition(".")[2]) if self.procedure and self.segments else self.tail
        )

    @cached_property
    def sentences(self) -> list[str]:
        return [plain(each).lower() for each in sentences(self.operation.description[:3000])]

    @cached_property
    def headings(self) -> list[list[str]]:
        """The summary and the first sentence, from where a verb would stand."""
        opening = r"^\W*(?:(?:use )?this (?:\w+ )?(?:will |to |allows you to |lets you )?|(?:permanently|bulk|batch) )?"
        texts = [plain(self.operation.summary[:300]).lower(), *self.sentences[:1]]
        return [words for text in texts if (words := re.findall(r"[a-z]+", re.sub(opening, "", text)))]

    @cached_property
    def name_verbs(self) -> list[str]:
        """The first verb of the name and any that is joined to it, as in `getOrCreateUser`."""
        words = self.action if self.procedure else name_words(self.operation.name)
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
        hinted = operation.annotations.get("readOnlyHint")
        if self.tool and not hinted:
            return "it is not annotated as read-only"
        if not (self.safe_method or self.tool):
            if operation.method != "POST" or "201" in operation.responses:
                return f"it is a {operation.method}"
            ends = not self.on_item and bool(self.action) and self.action[-1] in ("search", "query", "list", "lookup")
            named, said = bool(self.name_verbs), bool(self.said_verbs) and self.said_verbs[0] not in ("check", "return")
            listing = self.said_verbs[:1] in (["list"], ["search"], ["query"]) and operation.result is not None
            plain_search = ends and self.action[-1] != "list" and (not self.headings or "search" in self.headings[0])
            if not ((ends and (named or said)) or (named and said) or plain_search or (listing and self._lists())):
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
                return f"its {place} says '{verb}'"
        # Where every procedure may be a GET, the method says nothing.
        silent = not self.name_verbs and not self._says_it_reads() and not "".join(self.action).endswith("s")
        if self.procedure and not self.tool and silent:
            return "neither its name nor its description says that it reads"
        if not self.on_item and not self.procedure and self.tail and self.tail[0] in _COMMANDS:
            explained = self.said_verbs and len(self.tail) > 1  # "List reset requests"
            if not explained:
                return f"its path says '{self.tail[0]}'"
        if words := self._says(_SAYS_WRITE, self.sentences[:4]):
            return f"its description says '{words}'"
        return None if self.tool or self._lists() else self._sounds_like_a_deed()

    def _sounds_like_a_deed(self) -> str | None:
        """No list of harmful verbs is complete, so "Release the gate" is doubted for not being a way to look."""
        for words in self.headings[:1] if not self.on_item else ():
            forms = {words[0], words[0].removesuffix("s"), words[0].removesuffix("es")}
            if {"the", "a", "an", "all", "every", "your"} & set(words[1:2]) and not forms & _WAYS_TO_LOOK:
                return f"its description says '{words[0]}'"
        words_of_warning = self._says(_WARNS, self.sentences[:4])
        return f"its description says '{words_of_warning}'" if words_of_warning else None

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
            return [" ".join(self.tail[:end]) for end in range(1, len(self.tail) + 1)]
        return [" ".join(words) for words in self.fixed]

    def _names_one(self) -> bool:
        """Whether a DELETE is told its one object by a required id, as in `DELETE /item?id=7`."""
        required = (each for each in self.operation.located("query") if each.required)
        return any(name_words(each.name)[-1:] == ["id"] for each in required) and not "".join(self.tail).endswith("s")

    def _says(self, wording: str, texts: list[str]) -> str | None:
        for text in texts:
            match = re.search(wording, text)
            if match and not re.search(r"\b(not|no|never|nothing|without)\b", text[: match.start()][-30:]):
                return match[0].strip()
        return None


def _joined(words: list[str], within: int) -> list[str]:
    return [word for link, word in pairwise(words[:within]) if link in _LINKS and _verb(word) == word]
