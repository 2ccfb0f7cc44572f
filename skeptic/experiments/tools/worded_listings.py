"""A listing that answers in words leaves out the rows of one state. Marks show which rows it names."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.stated import tools as stated
from skeptic.core.predictions import Value, predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import lists_at_home
from skeptic.kinds.rows_hidden import ROWS_HIDDEN
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import marks_in, words_of
from skeptic.targets.gate import Withheld

_STATES = 5
_MISSING: dict[str, Value] = {"reply_is_words": True, "every_row_is_named": False}


@dataclass(frozen=True)
class Seen:
    reply_is_words: bool
    every_row_is_named: bool | None = None
    only_its_filter_names_it: bool | None = None  # while an older and a newer row are named without one
    state: str = ""


class WordedStates(Experiment[Seen]):
    name = "worded_states"
    seeks = "rows_hidden"
    template = "flag_discovery"
    phase = "write"
    calls = 8
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts("a row in each state is named", reply_is_words=True, every_row_is_named=True),
        "rows_hidden": predicts(
            "a row is named only when the filter asks for its state", **_MISSING, only_its_filter_names_it=True
        ),
        "out_of_reach": predicts(
            "the reply does not reach all of our rows", **_MISSING, only_its_filter_names_it=False
        ),
        "not_in_words": predicts("the listing holds rows, which are judged as such", reply_is_words=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in (each for each in docs.model.resources.values() if each.create in docs.tools):
            fields = {path: each for path, each in docs.form(resource.create or "").items() if each.is_state}
            for operation in lists_at_home(docs, resource):
                for each in docs.inputs(operation):
                    path = roles.filter_field(each, list(fields))
                    states = [str(state) for state in fields[path].schema.enum or ()] if path else []
                    if states := stated.states_listed_anyway(docs, operation, each, states):
                        claim = "Without it, rows in every state are listed."
                        yield self.check(operation, each.name, claim, "lists_all", field=path, states=states[:_STATES])

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        first = await rows.create(probe.aside(), resource)
        view = rows.finder.view(check.operation, first.needed.scope)
        inputs, size = dict(view.base), probe.listing.size
        if size and view.size:  # words have no next page, so the one reply must hold all that it can
            inputs[size] = int(probe.docs.promised(check.operation, size, "maximum") or view.size)
        # Other experiments are making rows too, and a search for our marks would hide nothing of ours.
        searches = (each for each in probe.docs.inputs(check.operation) if each.name in view.base)
        inputs |= {each.name: rows.custody.run_mark for each in searches if roles.role_of(each, None) == "search"}

        async def names(label: str, more: dict[str, str]) -> list[str]:
            call = walks.read_call(probe.docs, check.operation, view.path, inputs | more)
            return marks_in((await probe.call(label, call)).body)

        await names("plain", {})
        if not words_of(probe.seen[-1][1].body):
            return
        marks: dict[str, str] = {}
        for state in check.setup["states"]:
            with contextlib.suppress(Withheld):
                made = await rows.create(probe, resource, values={check.setup["field"]: state})
                marks |= (
                    {state: made.mark} if made.exchange.ok and made.mark in marks_in(made.exchange.call.body) else {}
                )
        last = await rows.create(probe, resource)
        probe.note(marks=marks, around=[first.mark, last.mark])
        named = await names("plain", {})
        for state in [state for state, mark in marks.items() if mark not in named][:1]:
            probe.note(state=state)
            await names("filtered", {check.name: state})
            await names("plain", {})

    def observe(self, history: History) -> Seen:
        plain = history.ok("plain")
        if not words_of(plain.body):
            return Seen(False)
        named, marks, state = marks_in(plain.body), history.notes["marks"], history.notes.get("state")
        if not marks:
            raise Inconclusive("no row could be made in any of the states")
        if all(mark in named for mark in marks.values()):
            return Seen(True, True)
        size = walks.asked(plain).get(history.listing.size or "")
        is_whole = all(mark in named for mark in history.notes["around"])
        is_whole &= not size or len(words_of(plain.body).splitlines()) < size
        is_hidden = bool(state) and marks[state] not in named and marks[state] in marks_in(history["filtered"].body)
        return Seen(True, False, is_whole and is_hidden, state or "")

    def extent(self, history: History, seen: Seen) -> str:
        return "a row in each state is listed"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        field, name = history.check.setup["field"], history.check.name
        observed = (
            f"Rows whose {ticked(field)} is {ticked(seen.state)} are left out unless {ticked(name)} asks for them."
        )
        yield history.saw(ROWS_HIDDEN, observed, detail=ROWS_HIDDEN.detail(flag=None, field=field, state=seen.state))
