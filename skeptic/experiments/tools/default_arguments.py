"""Leaving out an argument of a tool does not act like its documented default."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import pages as stated
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.experiments.calls.queries import ask
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.defaults import default_claim
from skeptic.experiments.listings.sample import parameter_of
from skeptic.experiments.tools.arguments import reading_tools
from skeptic.kinds.default_differs import DEFAULT_DIFFERS


def _tokens(value: Json) -> set[str]:
    return set("".join(each if each.isalnum() or each == "_" else " " for each in str(value).lower()).split())


@dataclass(frozen=True)
class Answered:
    sending_it_gets_the_same_reply: bool
    another_value_gets_another_reply: bool | None = None
    like_calls_get_like_replies: bool | None = None
    reply_repeats_the_argument: bool | None = None


_OTHER_REPLY = {"sending_it_gets_the_same_reply": False, "like_calls_get_like_replies": True}


class DefaultArgument(Experiment[Answered]):
    """Compares whole replies, so it serves a tool that answers in text, or with no rows at all."""

    name = "default_argument"
    seeks = "default_differs"
    template = "flag_discovery"
    phase = "read"
    rivals: ClassVar = {
        "docs": predicts(
            "leaving it out gets the same reply as sending the default, and another value gets another",
            sending_it_gets_the_same_reply=True,
            another_value_gets_another_reply=True,
        ),
        "default_differs": predicts(
            "leaving it out gets another reply than sending the default, twice alike",
            **_OTHER_REPLY,
            reply_repeats_the_argument=False,
        ),
        "changed_meanwhile": predicts(
            "its replies vary by themselves", sending_it_gets_the_same_reply=False, like_calls_get_like_replies=False
        ),
        "echo": predicts(
            "the replies may differ only in repeating the argument", **_OTHER_REPLY, reply_repeats_the_argument=True
        ),
        "replies_alike": predicts(
            "no other value was seen to change the reply",
            sending_it_gets_the_same_reply=True,
            another_value_gets_another_reply=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            resource = docs.resource_of(operation)
            if operation in docs.model.listings and (
                docs.operations[operation].result or (resource and resource.create)
            ):
                continue
            for each in docs.inputs(operation):
                if not each.required and (promise := stated.default(docs, operation, each.name, each.schema)):
                    yield self.check(operation, each.name, default_claim(promise), promise)

    async def run(self, probe: Probe) -> None:
        name, default = probe.check.name, probe.check.value
        omitted = await ask(probe, "omitted", {name: ABSENT})
        if (await ask(probe, "explicit", {name: default})).body != omitted.body:
            await ask(probe, "omitted again", {name: ABSENT})
            await ask(probe, "explicit again", {name: default})
            return
        others = probe.docs.choices(probe.check.operation, name, parameter_of(probe).schema)
        others += [not default] if type(default) is bool else [] if isinstance(default, str) else [1, 2]
        for other in [each for each in others if each != default][:1]:
            await ask(probe, "other", {name: other})

    def observe(self, history: History) -> Answered:
        omitted, explicit = history.ok("omitted").body, history.ok("explicit").body
        if omitted == explicit:
            is_told = bool(history.all("other")) and history.ok("other").body != omitted
            return Answered(sending_it_gets_the_same_reply=True, another_value_gets_another_reply=is_told)
        again = (history.ok("omitted again").body, history.ok("explicit again").body)
        added, lost = _tokens(explicit) - _tokens(omitted), _tokens(omitted) - _tokens(explicit)
        name = history.check.name.lower()
        fills_a_blank = added <= _tokens(f"{name} {history.check.value}") and lost <= {"none", "null", "undefined"}
        return Answered(
            sending_it_gets_the_same_reply=False,
            like_calls_get_like_replies=again == (omitted, explicit),
            reply_repeats_the_argument=name in added or (bool(added) and fills_a_blank),
        )

    def extent(self, history: History, seen: Answered) -> str:
        return "for one call"

    def faults(self, history: History, seen: Answered, kind: str) -> Iterator[Fault]:
        yield history.saw(
            DEFAULT_DIFFERS,
            "Leaving it out does not act like sending that.",
            detail=DEFAULT_DIFFERS.detail(default=history.check.value, location="query"),
        )
