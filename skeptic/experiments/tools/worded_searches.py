"""A search finds a row that it should not. Marks show which rows a reply names, whatever its layout."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.stated import tools as stated
from skeptic.core.dotted import Json
from skeptic.core.predictions import Value, predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.tools.own_texts import row_with, text_field
from skeptic.kinds.match_differs import MATCH_DIFFERS
from skeptic.rig import walks
from skeptic.targets.custody.replies import marks_in

_TELLS: dict[str, Value] = {"own_word_finds_it": True, "unused_word_finds_it": False}


@dataclass(frozen=True)
class Seen:
    own_word_finds_it: bool
    unused_word_finds_it: bool
    narrower_search_finds_it: bool


class WordedSearch(Experiment[Seen]):
    name = "worded_search"
    seeks = "match_differs"
    template = "boundary"
    phase = "write"
    calls = 5
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts("a search that the row does not meet leaves it out", **_TELLS, narrower_search_finds_it=False),
        "match_differs": predicts("it is found all the same", **_TELLS, narrower_search_finds_it=True),
        "loose_search": predicts(
            "a word that no row has finds it too", own_word_finds_it=True, unused_word_finds_it=True
        ),
        "not_found": predicts("a word of the row does not find it", own_word_finds_it=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in (each for each in docs.model.resources.values() if text_field(docs, each)):
            for operation in resource.lists:
                searches = [each.name for each in docs.inputs(operation) if roles.role_of(each, None) == "search"]
                for query in searches[:1]:
                    if not stated.explains_words(docs, operation, query):
                        claim = "Rows that are found hold the text."
                        yield self.check(operation, query, claim, "combine", "two words", query=query)
                    if places := stated.places_searched(docs, operation):
                        claim = "Only the places that are turned on are searched."
                        yield self.check(operation, places[0], claim, "match", "nowhere", query=query, places=places)

    async def run(self, probe: Probe) -> None:
        rows, check = probe.rows, probe.check
        word, witness, unused = (rows.custody.new_mark() for _ in range(3))
        row = await row_with(probe, probe.resource, f"{word} {witness}")
        view, query = rows.finder.view(check.operation, row.scope), check.setup["query"]
        probe.note(own=marks_in([row.key, word, witness]), unused=unused)
        narrower: dict[str, Json] = {query: f"{word} {unused}"}
        if check.variant == "nowhere":
            word = next(iter(marks_in(row.key)), word)
            narrower = {query: word} | dict.fromkeys(check.setup["places"], False)
        for label, inputs in (("own", {query: word}), ("unused", {query: unused}), ("narrower", narrower)):
            await probe.call(label, walks.read_call(probe.docs, check.operation, view.path, view.base | inputs))
        await rows.discard(row)

    def observe(self, history: History) -> Seen:
        echoes = history.notes["unused"] in marks_in(history["unused"].body)

        def finds(label: str) -> bool:
            reply = history[label]
            own = set(history.notes["own"]) - set(marks_in(walks.asked(reply)) if echoes else ())
            return reply.ok and not own.isdisjoint(marks_in(reply.body))

        return Seen(finds("own"), finds("unused"), finds("narrower"))

    def extent(self, history: History, seen: Seen) -> str:
        return "with every place turned off" if history.check.variant == "nowhere" else "for two words"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        observed = "Two words find a row that holds only one of them."
        if history.check.variant == "nowhere":
            observed = f"With {' and '.join(map(ticked, history.check.setup['places']))} off, a row is still found."
        advice = "Check each row that is found against what you asked for."
        yield history.saw(MATCH_DIFFERS, observed, detail=MATCH_DIFFERS.detail(field=None, advice=advice))
