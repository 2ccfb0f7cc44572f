"""A listing leaves out rows that exist, unless an undocumented flag is sent."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, roles
from skeptic.contract.stated import filters as stated
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import Value, predicts
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import lists_at_home, sent_as, view_of, with_role
from skeptic.kinds.rows_hidden import ROWS_HIDDEN
from skeptic.rig import stock, walks
from skeptic.rig.finder import guessed_flags
from skeptic.rig.session import Budget, Inconclusive
from skeptic.rig.walks import Walk
from skeptic.targets.custody.replies import has_key

_STAYS_MISSING: dict[str, Value] = {
    "every_row_is_listed": False,
    "one_state_is_missing": True,
    "row_turns_up_later": False,
}


def state_word(field: str, value: Json) -> str:
    return value if isinstance(value, str) else naming.words(field)[-1]


@dataclass(frozen=True)
class Missing:
    field: str
    state: Json
    way: str | None  # the documented parameter that listed it
    flag: dict[str, Json] | None  # the undocumented one


@dataclass(frozen=True)
class Listed:
    every_row_is_listed: bool
    one_state_is_missing: bool | None = None  # while other rows of ours are listed
    row_turns_up_later: bool | None = None
    parameter_is_declared_for_it: bool | None = None
    missing: tuple[Missing, ...] = ()


class HiddenState(Experiment[Listed]):
    name = "hidden_state"
    seeks = "rows_hidden"
    template = "flag_discovery"
    phase = "read"
    calls = 6
    budget = Budget(calls=140)
    rivals: ClassVar = {
        "docs": predicts(
            "a row in each state is listed, or a documented parameter lists it", every_row_is_listed=True
        ).otherwise(**_STAYS_MISSING, parameter_is_declared_for_it=True),
        "rows_hidden": predicts(
            "the rows of one state are missing from two full walks that show our other rows",
            **_STAYS_MISSING,
            parameter_is_declared_for_it=False,
        ),
        "lagging": predicts(
            "the row turned up later", every_row_is_listed=False, one_state_is_missing=True, row_turns_up_later=True
        ),
        "out_of_reach": predicts(
            "the listing does not reach all of our rows", every_row_is_listed=False, one_state_is_missing=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if resource.create:
                fields = docs.form(resource.create).values()
                words = [value for each in fields for value in each.schema.enum or [] if isinstance(value, str)]
                for operation in lists_at_home(docs, resource)[:3]:
                    claim, filters = (
                        "It lists the rows that exist, in whatever state.",
                        stated.mere_filters(docs, operation, words),
                    )
                    yield self.check(operation, None, claim, "lists_all", mere_filters=filters)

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
            earlier = {repr(flag): flag for fault in probe.earlier if (flag := fault.detail.get("flag"))}
            for number, inputs in enumerate([*documented, *(earlier.values() or guessed)]):
                shows = functools.partial(_shows, probe, key=key)
                if shows(await walks.walk(probe, view, f"try{place} {number}", inputs, until=shows)):
                    probe.rows.finder.flags.setdefault(view.operation, []).append(inputs)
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

    def observe(self, history: History) -> Listed:
        listed = history.walk("plain")
        shown = [_shows(history, listed, key) for key, _ in history.notes["states"]]
        if all(shown):
            return Listed(True)
        hidden = list(self._hidden(history, listed))
        if not (any(shown) and hidden):
            return Listed(False, one_state_is_missing=False)
        again = history.walk("plain again")
        missing = [
            Missing(field, value, *_shown_by(history, f"try{place}", key))
            for place, (key, field, value) in enumerate(hidden)
        ]
        undeclared = tuple(each for each in missing if not _is_declared(history, each))
        turns_up = any(_shows(history, again, key) for key, _, _ in hidden)
        return Listed(False, True, turns_up, not undeclared, undeclared)

    def extent(self, history: History, seen: Listed) -> str:
        if seen.every_row_is_listed:
            return "a row in each state is listed"
        return "some states are left out, as the docs describe"

    def faults(self, history: History, seen: Listed, kind: str) -> Iterator[Fault]:
        for each in seen.missing:
            name = next(iter(each.flag)) if each.flag else None
            unless = f" unless the undocumented {ticked(f'{name}=true')} is sent" if name else ""
            if each.way:
                # It is no flag for a guard: sending that filter always would hide the other rows instead.
                unless = f" unless {ticked(each.way)} asks for them"
            yield history.saw(
                ROWS_HIDDEN,
                f"Rows whose {ticked(each.field)} is {ticked(each.state)} are left out{unless}.",
                parameter=name,
                detail=ROWS_HIDDEN.detail(flag=each.flag, field=each.field, state=each.state),
            )


def _shown_by(history: History, tries: str, key: Json) -> tuple[str | None, dict[str, Json] | None]:
    """The documented parameter, or else the undocumented flag, of the try that listed the row."""
    listing, plain = history.listing, walks.asked(history.all("plain")[0])
    for label in history.rounds(tries):
        tried = Walk(listing, history.all(label))
        if _shows(history, tried, key):
            sent = walks.asked(tried.exchanges[0])
            added = {name: value for name, value in sent.items() if plain.get(name) != value}
            for each in with_role(history.docs, history.check.operation, "filter", "flag"):
                if each.name in added or dotted.get(added, each.name) is not dotted.ABSENT:
                    return each.name, None
            return None, {name: True for name, value in added.items() if value is True} or None
    return None, None


def _is_declared(history: History, missing: Missing) -> bool:
    """Whether the listing has a flag for this state, or lists it for a parameter that is more than a filter."""
    word, filters = state_word(missing.field, missing.state), history.check.setup.get("mere_filters", {})
    if missing.way and (missing.way not in filters or word in filters[missing.way]):
        return True
    return any(stated.names_state(each.name, word) for each in with_role(history.docs, history.check.operation, "flag"))


def _shows(reading: Probe | History, listed: Walk, key: Json) -> bool:
    return any(has_key(reading.resource, row, key) for row in listed.rows)
