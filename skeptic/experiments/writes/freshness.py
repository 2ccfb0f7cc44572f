"""A successful write is not yet visible to a read."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.english.promises import prose
from skeptic.english.text import durations
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, holds
from skeptic.experiments.listings.sample import lists_at_home, with_role
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.session import Budget, Disturbed, Inconclusive, answered
from skeptic.targets.custody.replies import row_seen

# A first look later than this after the write would miss the shortest lags that matter.
_PROMPT = 0.3
_LONGEST = 3.2
_OTHER_TIMES = re.compile(
    r"(?i)\b(calls|requests|4\d\d|markers?|rate|quota|tokens?|cursors?|expir\w+|valid|keys?|time-?outs?|retr(y|ies|ied)"
    r"|retry-after)\b"
)
_ABOUT_LISTS = re.compile(r"(?i)search|list|index|directory|catalog|feed|quer(y|ies)|report")


def _longest_wait_told(history: History, own: str, elsewhere: list[str]) -> float:
    """A short time that is said of these rows, and of nothing else that takes time, is a lag in whatever words."""
    noun = naming.singular(naming.words(history.resource.name)[-1])
    own += "\n\n" + history.docs.context(history.check.operation)
    told = [*prose.sentences(own), *(each for each in elsewhere if noun in each.lower())]
    waits = [wait for each in told if not _OTHER_TIMES.search(each) for wait in durations(each)]
    return max((each for each in waits if each <= 600), default=-1)


def lagged(history: History, write: Exchange, looks: list[list[Exchange]], write_name: str) -> Verdict:
    """The verdict on looks of which only the last showed the write."""
    docs, read = history.docs, history.check.operation
    missed, shown = (max(look[-1].started - write.ended, 0) for look in looks[-2:])
    is_listing = read in docs.model.listings
    elsewhere = prose.sentences(docs.text(write.call.operation) + "\n\n" + history.general)
    elsewhere = [each for each in elsewhere if is_listing or not _ABOUT_LISTS.search(each)]
    search = history.check.setup.get("search")
    own = history.text + "\n\n" + (docs.about(read, search) if search else "")
    is_promised = docs.promise(read, None, "consistent") is not None
    sentence = mentions(own, "lag") or (None if is_promised else mentions("\n\n".join(elsewhere), "lag"))
    stated = next((each.value for each in prose.read(sentence or "", where="operation") if each.type == "lag"), True)
    if sentence is None and missed <= _longest_wait_told(history, own, elsewhere) + 0.25:
        return holds("it lags, as the docs describe")
    if write.status == 202 or (sentence and (stated is True or missed <= stated + 0.25)):
        return holds("it lags, as the docs describe")
    lag = max(round((missed + shown) / 2, 1), 0.1)
    return history.differs(
        "read_lags",
        f"{write_name} takes about {lag:g} s to show" + (f" when {ticked(search)} is sent." if search else "."),
        lag,
        parameter=None,
        tolerance=0.9,
        detail={"writes": [write.call.operation], "search": search},
        **({"basis": "contradiction", "claim": f"A write shows within {stated:g} s."} if sentence else {}),
    )


class Freshness(Experiment[object]):
    name = "freshness"
    seeks = "read_lags"
    template = "timing"
    phase = "write"
    calls = 6
    budget = Budget(calls=160)
    rivals: ClassVar = {
        "docs": "the first look after the write shows it",
        "read_lags": "the first look does not show it and a later one, asked the same way, does",
        "never_shown": "no look shows it",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if not resource.create:
                continue
            lists = lists_at_home(docs, resource)
            for read in filter(None, (resource.read, *lists)):
                general = next(iter(docs.promises.general("consistent")), None)
                promise = (
                    docs.promise(read, None, "consistent") or docs.promise(read, None, "lag") or general or "consistent"
                )
                claim = "A finished write is visible to the next read."
                searches = with_role(docs, read, "search") if read in lists else []
                if not any(each.required for each in searches):
                    yield self.check(read, None, claim, promise, "create", write=resource.create)
                for each in searches[:1]:
                    yield self.check(read, None, claim, promise, "search", write=resource.create, search=each.name)
                if resource.updates and read == (resource.read or lists[0]):
                    yield self.check(read, None, claim, promise, "update", write=resource.updates[0])

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        made = await rows.create(probe, resource, label="create" if check.variant == "update" else "write")
        row, changed = made.needed, {}
        if check.variant == "update":
            text = bodies.editable(probe.docs, check.setup["write"], rows.recipes[resource.name])[:1]
            if not text:
                raise Inconclusive("it has no text field to change")
            await rows.finder.read_back(probe, row, "settled")
            changed = {text[0].path: await rows.fresh(check.setup["write"], text[0])}
            if not (await rows.update(probe, check.setup["write"], row, changed)).ok:
                raise Inconclusive("the update was refused")
        probe.note(key=row.key, changed=changed)
        written = [each for label, each in probe.seen if label == "write"][-1]
        numbers = itertools.count(1)
        async for _ in probe.looks(written.ended, max(_LONGEST, probe.session.patience(check.operation))):
            label = f"look {next(numbers)}"
            if check.operation == resource.read:
                await rows.finder.read(probe, row, label)
            else:
                view = rows.finder.view(check.operation, row.scope)
                search = {check.setup["search"]: made.mark} if "search" in check.setup else {}
                await rows.finder.listed(probe, view.narrowed(search), row, label)
            if _shows(probe)(probe.seen[-1][1]):
                probe.session.slowest_read = max(probe.session.slowest_read, probe.seen[-1][1].started - written.ended)
                return

    def judge(self, history: History) -> Verdict:
        write, shows = history.ok("write"), _shows(history)
        looks = [[answered(each) for each in history.all(label)] for label in history.rounds("look")]
        if not shows(looks[-1][-1]):
            raise Inconclusive("the write never showed there", "never_shown")
        if len(looks) == 1:
            if looks[0][-1].started - write.ended > _PROMPT:
                raise Disturbed("the first look came too late to see a short lag; a higher --rate would help")
            return holds("at the first look")
        # Another writer can push a row between two pages, but hardly twice running.
        if len(looks) == 2 and len(looks[0]) > 1:
            raise Disturbed("one walk missed the row, perhaps between pages")
        if any(not (each.ok or each.status == 404) for look in looks for each in look):
            raise Inconclusive("a look was refused")
        return lagged(history, write, looks, "An update" if history.notes["changed"] else "A new row")


def _shows(reading: Probe | History) -> Callable[[Exchange], bool]:
    def shows(exchange: Exchange) -> bool:
        row: Json = row_seen(reading.docs, exchange, reading.notes["key"])
        changed = reading.notes["changed"].items()
        return row is not None and all(
            compare.same(v, dotted.get(row, identity.row_field(p, reading.resource))) for p, v in changed
        )

    return shows
