"""A successful write is not yet visible to a read."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.stated import writes as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import lists_at_home, with_role
from skeptic.experiments.writes.outcomes import Expected
from skeptic.kinds.read_lags import READ_LAGS
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.session import Budget, Inconclusive, answered
from skeptic.targets.custody.replies import row_seen

# A first look later than this after the write would miss the shortest lags that matter.
_PROMPT = 0.3
_LONGEST = 3.2
_SLACK = 0.25
_LATE: Expected = {"last_look_shows_it": True, "first_look_shows_it": False}
_LAGGING: Expected = _LATE | {"only_one_walk_missed_it": False}


@dataclass(frozen=True)
class Seen:
    last_look_shows_it: bool
    first_look_shows_it: bool
    first_look_was_prompt: bool
    only_one_walk_missed_it: bool  # another writer can push a row between two pages, but hardly twice running
    delay_is_declared: bool | None


def lag_setup(docs: Docs, read: str, write: str, search: str | None = None) -> dict[str, Json]:
    seconds = stated.longest_lag(docs, read, write, search)
    return {} if seconds is None else {"lag": seconds}


def known_lag(probe: Probe) -> float:
    """A little under the least lag that earlier readings measured, which was rounded."""
    return min((each.value - 0.05 for each in probe.earlier if each.kind == READ_LAGS.name), default=0)


def _bounds(write: Exchange, looks: list[list[Exchange]]) -> list[float]:
    """How long after the write it was last missed, and first shown."""
    return [max(look[-1].started - write.ended, 0) for look in looks[-2:]]


def is_declared(history: History, write: Exchange, looks: list[list[Exchange]]) -> bool:
    """Whether the write was only queued, or showed within the time that this very read promises."""
    promised = history.docs.promised(history.check.operation, None, "lag")
    return write.status == 202 or (type(promised) in (int, float) and _bounds(write, looks)[0] <= promised + _SLACK)


def lagged(history: History, write: Exchange, looks: list[list[Exchange]], write_name: str) -> Fault:
    """The fault in looks of which only the last showed the write."""
    missed, shown = _bounds(write, looks)
    search, longest = history.check.setup.get("search"), history.check.setup.get("lag")
    lag = max(round((missed + shown) / 2, 1), 0.1)
    fault = history.saw(
        READ_LAGS,
        f"{write_name} takes about {lag:g} s to show" + (f" when {ticked(search)} is sent." if search else "."),
        lag,
        parameter=None,
        tolerance=0.9,
        detail=READ_LAGS.detail(writes=[write.call.operation], search=search),
    )
    if longest is not None and missed > longest + _SLACK:
        return replace(fault, basis="contradiction", claim=f"A write shows within {longest:g} s.")
    return fault


class Freshness(Experiment[Seen]):
    name = "freshness"
    seeks = "read_lags"
    template = "timing"
    phase = "write"
    calls = 4
    budget = Budget(calls=160)
    rivals: ClassVar = {
        "docs": predicts(
            "the first look after the write shows it",
            last_look_shows_it=True,
            first_look_shows_it=True,
            first_look_was_prompt=True,
        ).otherwise(**_LAGGING, delay_is_declared=True),
        "read_lags": predicts(
            "the first look does not show it and a later one, asked the same way, does",
            **_LAGGING,
            delay_is_declared=False,
        ),
        "never_shown": predicts("the write never showed there", last_look_shows_it=False),
        "late_look": predicts(
            "the first look came too late to see a short lag; a higher --rate would help",
            last_look_shows_it=True,
            first_look_shows_it=True,
            first_look_was_prompt=False,
        ),
        "between_pages": predicts(
            "one walk missed the row, perhaps between pages", **_LATE, only_one_walk_missed_it=True
        ),
    }
    transient = ("late_look", "between_pages")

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
                setups: dict[str, dict[str, Json]] = {}
                if not any(each.required for each in searches):
                    setups["create"] = {"write": resource.create}
                if searches:
                    setups["search"] = {"write": resource.create, "search": searches[0].name}
                if resource.updates and read == (resource.read or lists[0]):
                    setups["update"] = {"write": resource.updates[0]}
                for variant, setup in setups.items():
                    yield self.check(read, None, claim, promise, variant, **setup, **lag_setup(docs, read, **setup))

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
        patience = max(_LONGEST, probe.session.patience(check.operation))
        async for _ in probe.looks(written.ended, patience, expected=known_lag(probe)):
            label = f"look {next(numbers)}"
            if check.operation == resource.read:
                await rows.finder.read(probe, row, label)
            else:
                view = rows.finder.view(check.operation, row.scope)
                search = {check.setup["search"]: made.mark} if "search" in check.setup else {}
                await rows.finder.listed(probe, view.narrowed(search), row, label)
            if _shows(probe)(probe.seen[-1][1]):
                probe.session.slowest_read = max(probe.session.slowest_read, probe.seen[-1][1].started - written.ended)
                break
        if not changed:
            rows.release(made)

    def observe(self, history: History) -> Seen:
        write, looks = history.ok("write"), _looks(history)
        shows = [_shows(history)(look[-1]) for look in looks]
        if shows[-1] and any(not (each.ok or each.status == 404) for look in looks[:-1] for each in look):
            raise Inconclusive("a look was refused")
        return Seen(
            last_look_shows_it=shows[-1],
            first_look_shows_it=shows[0],
            first_look_was_prompt=looks[0][-1].started - write.ended <= _PROMPT,
            only_one_walk_missed_it=len(looks) == 2 and len(looks[0]) > 1,
            delay_is_declared=None if shows[0] else is_declared(history, write, looks),
        )

    def extent(self, history: History, seen: Seen) -> str:
        return "at the first look" if seen.first_look_shows_it else "it lags, as the docs describe"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        write_name = "An update" if history.notes["changed"] else "A new row"
        yield lagged(history, history["write"], _looks(history), write_name)


def _looks(history: History) -> list[list[Exchange]]:
    return [[answered(each) for each in history.all(label)] for label in history.rounds("look")]


def _shows(reading: Probe | History) -> Callable[[Exchange], bool]:
    def shows(exchange: Exchange) -> bool:
        row: Json = row_seen(reading.docs, exchange, reading.notes["key"])
        changed = reading.notes["changed"].items()
        return row is not None and all(
            compare.same(v, dotted.get(row, identity.row_field(p, reading.resource))) for p, v in changed
        )

    return shows
