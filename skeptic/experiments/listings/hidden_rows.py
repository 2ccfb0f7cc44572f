"""A listing leaves out rows that exist, unless an undocumented flag is sent."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, roles
from skeptic.contract.operations import Parameter
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.english.promises import prose
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, holds
from skeptic.experiments.listings.sample import lists_at_home, sent_as, view_of, with_role
from skeptic.rig import stock, walks
from skeptic.rig.finder import guessed_flags
from skeptic.rig.session import Budget, Inconclusive
from skeptic.rig.walks import Walk
from skeptic.targets.custody.replies import has_key

_ALL_OF_THEM = re.compile(
    r"(?i)includ|\btoo\b|as well|\balike\b|whether|regardless|whatever|still|\bstays?\b|remain|\bevery\b"
    r"|(\bnot|n't|\bnever) (be )?(remove|hid|exclud|omit|drop|left out|leave|filter)"
)
_OF_LISTINGS = re.compile(
    r"(?i)list|\bshow|appear|\bhid|search|return|visib|result|exclu|omit|\bout\b|\boff\b|\bsee|view|find|found|index"
    r"|includ|director|catalog|feed|pass"
)
_NARROW = r"active|open|current|live|published|available|public|visible|enabled|upcoming|pending"


def state_word(field: str, value: Json) -> str:
    return value if isinstance(value, str) else naming.words(field)[-1]


def speaks_of(text: str, word: str) -> list[str]:
    stem = re.escape(roles.stems(word)[0]) if roles.stems(word) else re.escape(word)
    return [sentence for sentence in prose.sentences(text) if re.search(rf"(?i)\b(un|in|non-?)?{stem}", sentence)]


class HiddenState(Experiment[object]):
    name = "hidden_state"
    seeks = "rows_hidden"
    template = "flag_discovery"
    phase = "read"
    calls = 6
    budget = Budget(calls=140)
    rivals: ClassVar = {
        "docs": "a row in each state is listed, or a documented parameter lists it",
        "rows_hidden": "the rows of one state are missing from two full walks that show our other rows",
        "lagging": "the missing row turns up on the second walk",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if resource.create:
                for operation in lists_at_home(docs, resource)[:3]:
                    yield self.check(operation, None, "It lists the rows that exist, in whatever state.", "lists_all")

    async def run(self, probe: Probe) -> None:
        resource, view = probe.resource, await view_of(probe)
        specimens = probe.rows.specimens[resource.name]
        if not specimens:
            raise Inconclusive(probe.rows.cannot_make(resource) or "no row of ours could be made")
        form = probe.docs.form(resource.create or "").values()
        choices = [each for each in form if each.schema.enum or each.schema.type == "boolean"]
        stateful = [each for _, each, _ in stock.states(probe.docs, resource)]
        fields = list(dict.fromkeys(identity.row_field(each.path, resource) for each in (*stateful, *choices)))
        states = [
            [row.key, {name: value for name in fields if (value := dotted.get(row.data, name)) is not dotted.ABSENT}]
            for row in specimens
        ]
        probe.note(states=states)
        listed = await walks.walk(probe, view, "plain")
        for place, (key, field, value) in enumerate(self._hidden(probe, listed)):
            documented, guessed = self._ways(probe, field, value)
            earlier = [fault.detail["flag"] for fault in probe.earlier if fault.detail.get("flag")]
            for number, inputs in enumerate([*documented, *(earlier[:1] or guessed)]):
                shows = functools.partial(_shows, probe, key=key)
                if shows(await walks.walk(probe, view, f"try{place} {number}", inputs, until=shows)):
                    probe.rows.finder.flags.setdefault(view.operation, []).append(inputs)
                    probe.note(**{f"shown{place}": inputs})
                    break
        if list(self._hidden(probe, listed)):
            await walks.walk(probe, view, "plain again")

    @staticmethod
    def _hidden(reading: Probe | History, listed: Walk) -> Iterator[tuple[Json, str, Json]]:
        """Each missing row of ours, with a state of it that no listed row is in."""
        for key, state in reading.notes["states"]:
            if listed.complete and not _shows(reading, listed, key):
                for field, value in state.items():
                    if all(dotted.get(row, field) != value for row in listed.rows):
                        yield key, field, value
                        break

    @staticmethod
    def _ways(probe: Probe, field: str, value: Json) -> tuple[list[dict[str, Json]], list[dict[str, Json]]]:
        documented = []
        for each in with_role(probe.docs, probe.check.operation, "filter", "flag"):
            legal = probe.docs.choices(probe.check.operation, each.name, each.schema)
            values = (
                [True, False]
                if each.schema.type == "boolean"
                else [v for v in legal if v in ("all", "any", state_word(field, value))]
            )
            values += [value] if not values and roles.filter_field(each, [field]) else []
            documented += [{each.name: sent_as(each, v)} for v in values]
        known = {each.name for each in probe.docs.inputs(probe.check.operation)}
        word = "inactive" if value is False and "active" in field else state_word(field, value)
        guesses = guessed_flags(word, probe.session.suggested.flags)
        return documented[:8], [flag for flag in guesses if not known & set(flag)]

    def judge(self, history: History) -> Verdict:
        listed, docs, operation = history.walk("plain"), history.docs, history.check.operation
        shown = [_shows(history, listed, key) for key, _ in history.notes["states"]]
        if all(shown):
            return holds("a row in each state is listed")
        hidden = list(self._hidden(history, listed))
        if not (any(shown) and hidden):
            raise Inconclusive("the listing does not reach all of our rows")
        for place, (key, field, value) in enumerate(hidden):
            if _shows(history, history.walk("plain again"), key):
                raise Inconclusive("the row turned up later", "lagging")
            flag, word = history.notes.get(f"shown{place}"), state_word(field, value)
            name = next(iter(flag)) if flag else None
            way = docs.input(operation, name)
            if (way and not self._only_narrows(history, way, word)) or self._is_told(history, field, word):
                continue
            rows = f"Rows whose {ticked(field)} is {ticked(value)}"
            unless = f" unless the undocumented {ticked(f'{name}=true')} is sent" if name else ""
            if way:
                # Sending that filter always would hide the other rows instead.
                flag, name, unless = None, None, f" unless {ticked(way.name)} asks for them"
            observed = f"{rows} are left out{unless}."
            return history.differs(
                "rows_hidden", observed, parameter=name, detail={"flag": flag, "field": field, "state": value}
            )
        return holds("some states are left out, as the docs describe")

    @staticmethod
    def _only_narrows(history: History, way: Parameter, word: str) -> bool:
        """Whether the docs promise every row, and give no hint that this filter does more than narrow them."""
        docs, operation = history.docs, history.check.operation
        about = way.description
        hints = speaks_of(about, word) or re.search(r"(?i)default|unless|omit|without|leave|left|absent|\bnot\b", about)
        has_more = {"all", "any"} & set(map(str, docs.choices(operation, way.name, way.schema)))
        is_filter = roles.role_of(way, history.listing) == "filter" and way.schema.type != "boolean"
        is_plain = is_filter and not (hints or has_more or docs.promise(operation, way.name, "default"))
        return is_plain and re.search(r"(?i)\b(every|all)\b", history.text) is not None

    @staticmethod
    def _is_told(history: History, field: str, word: str) -> bool:
        docs, operation, resource = history.docs, history.check.operation, history.resource
        if any(
            speaks_of(each.name.replace("_", " ") + ". " + each.description, word)
            for each in with_role(docs, operation, "flag")
        ):
            return True
        own = speaks_of(history.text, word)
        if any(not _ALL_OF_THEM.search(each) for each in own) or mentions("\n\n".join(own), "left_out"):
            return True
        if not own and re.search(rf"(?i)\b({_NARROW})\b", docs.operations[operation].text):
            return True
        elsewhere = [
            docs.about(key, f"{resource.wrapper}.{field}".lstrip("."))
            for key in (resource.create, *resource.updates)
            if key
        ]
        inputs = [each.description for each in docs.inputs(operation)]
        told = [*elsewhere, *speaks_of("\n\n".join([history.general, *inputs]), word)]
        # "Any change is allowed except from closed" leaves nothing out of a listing.
        told = [each for each in prose.sentences("\n\n".join(told)) if _OF_LISTINGS.search(each)]
        return mentions("\n\n".join(told), "left_out") is not None


def _shows(reading: Probe | History, listed: Walk, key: Json) -> bool:
    return any(has_key(reading.resource, row, key) for row in listed.rows)
