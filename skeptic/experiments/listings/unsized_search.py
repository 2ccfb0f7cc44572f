"""A search with no page size and no paging stops at some number of matches, and does not say so."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import listings, unchanged, with_role
from skeptic.kinds.limit_capped import LIMIT_CAPPED
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive
from skeptic.rig.stock import UNSTATED_PAGE
from skeptic.rig.walks import Walk
from skeptic.targets.custody.replies import marks_in

_SOUGHT = 3
_LEAST_CAP = 5


@dataclass(frozen=True)
class Seen:
    match_is_left_out: bool
    reply_is_long: bool
    reply_tells_of_more: bool
    count: int


def _left_out(broad: Walk, narrow: Walk, word: str) -> bool:
    """Whether the narrow search has a row that the broad one lacks, with the word where all of its rows have it."""

    def places(row: Json) -> set[str]:
        return {path for path, value in dotted.leaves(row) if isinstance(value, str) and value.startswith(word)}

    shared = set.intersection(*map(places, broad.rows)) if broad.rows else set()
    return any(places(row) & shared and not set(marks_in(row)) <= set(marks_in(broad.rows)) for row in narrow.rows)


def _tells_of_more(broad: Walk, narrow: Walk) -> bool:
    """A total, or any flag or words beside the rows that a reply with few rows does not have."""
    ours, other = (dict(dotted.leaves(each.exchanges[0].body)) for each in (broad, narrow))
    return not broad.complete or any(
        value > len(broad.rows) if type(value) is int else value != other.get(path) and not marks_in(value)
        for path, value in ours.items()
        if type(value) in (int, bool, str) and not (type(value) is int and value == other.get(path))
    )


class UnsizedSearch(Experiment[Seen]):
    """Every mark of a run starts with the same letters, so the rows that other experiments made are its matches."""

    name = "unsized_search"
    seeks = "limit_capped"
    template = "boundary"
    phase = "read"
    calls = 2
    rivals: ClassVar = {
        "docs": predicts(
            "more matches come back than a usual cap allows", match_is_left_out=False, reply_is_long=True
        ).otherwise(match_is_left_out=True, reply_tells_of_more=True),
        "limit_capped": predicts(
            "a match is left out, which a narrower search finds, and the reply does not tell of more",
            match_is_left_out=True,
            reply_tells_of_more=False,
        ),
        "few_rows": predicts(
            f"it needs {UNSTATED_PAGE} rows of Skeptic's that match one search",
            match_is_left_out=False,
            reply_is_long=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            searches = with_role(docs, operation, "search") if not listing.size and listing.paging == "none" else []
            # Any number that it takes may be a size under another name.
            if searches and not any(each.schema.type in ("integer", "number") for each in docs.inputs(operation)):
                yield self.check(operation, None, "Every match comes back.", "all_matches", search=searches[0].name)

    async def run(self, probe: Probe) -> None:
        operation, custody, name = probe.check.operation, probe.session.custody, probe.check.setup["search"]
        if not custody.allow_writes:
            raise Inconclusive("this run is read-only; --allow-writes would test it")
        view = probe.rows.finder.view(operation, await probe.rows.scope_for(operation, "bench"))
        probe.note(word=custody.run_mark)
        broad = (await walks.page(probe, view, "broad", {name: custody.run_mark})).read()
        shown = set(marks_in(broad.rows))
        kinds = {row.resource for row in custody.live if shown & set(marks_in(row.data))}
        others = [each for row in custody.live if row.resource in kinds for each in marks_in(row.data)[:1]]
        others = [each for each in others if each not in shown and each.startswith(custody.run_mark)]
        for mark in others[:: len(others) // _SOUGHT + 1] if len(broad.rows) >= _LEAST_CAP else ():
            if _left_out(broad, await walks.page(probe, view, "narrow", {name: mark}), custody.run_mark):
                await walks.page(probe, view, "broad again", {name: custody.run_mark})
                return

    def observe(self, history: History) -> Seen:
        broad = history.walk("broad")
        count = len(broad.rows)
        if not history.all("broad again"):
            return Seen(False, count >= UNSTATED_PAGE, False, count)
        unchanged(broad, history.walk("broad again"))
        narrow = Walk(broad.listing, [history["narrow"]])
        if count % _LEAST_CAP or not _left_out(broad, narrow, history.notes["word"]):
            raise Inconclusive("a match is left out, but not at a number that looks like a cap")
        return Seen(True, count >= UNSTATED_PAGE, _tells_of_more(broad, narrow), count)

    def extent(self, history: History, seen: Seen) -> str:
        return "the reply tells of further matches" if seen.match_is_left_out else f"for {seen.count} matches"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield history.saw(LIMIT_CAPPED, f"At most {seen.count} matches come back, with no sign of more.", seen.count)
