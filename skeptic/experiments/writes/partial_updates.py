"""A partial update resets fields that it did not name."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.stated import writes as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import last_seen, shown, writes
from skeptic.experiments.writes.updates import STALE_READ, WATCHED, Seen, changeable, filled_row, left_out, observed
from skeptic.kinds.update_clobbers import UPDATE_CLOBBERS
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.holdings import Row


class _Relay:
    """A filled row that came through one change whole serves the next, and so does the look that showed it."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.row: Row | None = None
        self.look: Exchange | None = None
        self.plain: Json = None

    @classmethod
    async def start(cls) -> _Relay:
        return cls()


class OneChange(Experiment[Seen]):
    name = "one_change"
    seeks = "update_clobbers"
    template = "round_trip"
    phase = "write"
    calls = 4
    rivals: ClassVar = {
        "docs": predicts("after a change of one field the others read as before", **WATCHED, some_were_reset=False),
        "update_clobbers": predicts(
            "another field reads as empty, or as in a new row", **WATCHED, some_were_reset=True
        ),
        "stale_read": STALE_READ,
        "nothing_to_lose": predicts(
            "no other field could be given a value to lose", change_shows=True, other_fields_held_values=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            promise = docs.promise(operation, None, "partial_update")
            described = docs.operations[operation]
            # A POST to a row with nothing required is a PATCH by another name.
            is_loose = described.method == "POST" and not any(each.required for each in docs.form(operation).values())
            is_patch = (described.method == "PATCH" or is_loose) and not docs.promise(operation, None, "replaces")
            if operation in resource.updates and (promise or is_patch):
                # The second change is there so that the field of the first is watched too.
                variants = ["first", "second", *(each.path for each in docs.form(operation).values() if each.is_state)]
                for variant in variants[:5]:
                    claim = "Fields that an update leaves out keep their values."
                    yield self.check(operation, None, claim, promise or "partial_update", variant)

    async def run(self, probe: Probe) -> None:
        await probe.rows.plain(probe.resource)
        variant = probe.check.variant
        fields = changeable(probe)[variant == "second" :]
        if not fields:
            raise Inconclusive("it has no other field to change")
        if variant not in ("first", "second") or not probe.is_first or probe.earlier:
            await self._change(probe, await filled_row(probe, variant), fields[0])
            return
        relay = await probe.session.once((self.name, probe.check.operation), _Relay.start)
        async with relay.lock:
            row, relay.row = relay.row, None
            if row and not row.gone and relay.look and relay.look.seq > probe.since:
                probe.cite("before", relay.look)
                probe.note(key=row.key, plain=relay.plain)
            else:
                row = await filled_row(probe)
            # Another value of any other type might be that of a plain row, and then could not be seen to be reset.
            if await self._change(probe, row, fields[0]) and fields[0].is_text:
                history = History(probe.docs, probe.check, probe.seen, probe.notes)
                if all(shown(history, "after", probe.notes["changed"])) and not self._reset(history):
                    relay.row, relay.look, relay.plain = row, history["after"], probe.notes["plain"]

    @staticmethod
    async def _change(probe: Probe, row: Row, field: Field) -> bool:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        # A row in some state may not be served at all, and then a change is not worth waiting for.
        last_seen(History(probe.docs, probe.check, probe.seen, probe.notes), "before")
        changed = {field.path: await rows.another(operation, field, [rows.field_of(row.data, resource, field.path)])}
        probe.note(changed=changed)
        if not (await rows.update(probe, operation, row, changed)).ok:
            return False
        return bool(await rows.finder.read_back(probe, row, "after", rows.shows(resource, changed)))

    def observe(self, history: History) -> Seen:
        watched, reset = len(list(left_out(history))), len(self._reset(history))
        return observed(history, watched, reset=reset, kept=watched - reset)

    @staticmethod
    def _reset(history: History) -> dict[str, str]:
        """The fields that were reset, each with its name in a row."""
        found = {}
        for field, old, new in left_out(history):
            name = identity.row_field(field.path, history.resource)
            if new != old and (compare.is_empty(new) or new in (False, history.notes["plain"].get(name, ABSENT))):
                found[field.path] = name
        return found

    def extent(self, history: History, seen: Seen) -> str:
        return f"for {seen.watched} other fields"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        for path, name in self._reset(history).items():
            told = "An update that leaves it out resets it."
            yield history.saw(UPDATE_CLOBBERS, told, parameter=path, detail=UPDATE_CLOBBERS.detail(field=name))


class NestedChange(Experiment[Seen]):
    """Many a PATCH replaces an inner object whole, so this needs docs that promise a deep merge."""

    name = "nested_change"
    seeks = "update_clobbers"
    template = "round_trip"
    phase = "write"
    rivals: ClassVar = OneChange.rivals

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            if operation not in resource.updates or docs.operations[operation].method != "PATCH":
                continue
            for owner, members in self._objects(docs, resource, operation).items():
                if len(members) > 1 and (promise := stated.merges_deeply(docs, operation, owner)):
                    claim = "Members that an update leaves out keep their values."
                    yield self.check(operation, owner, claim, promise, members=members[:8])

    @staticmethod
    def _objects(docs: Docs, resource: Resource, operation: str) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, field in docs.form(operation).items():
            owner = path.rpartition(".")[0]
            name = identity.own_name(path, resource)
            if (
                identity.own_member(name) != name
                and not field.reference
                and field.schema.type in ("string", "integer", "number")
            ):
                found[owner].append(path)
        return found

    async def run(self, probe: Probe) -> None:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        first = probe.docs.form(operation)[probe.check.setup["members"][0]]
        row = await filled_row(probe)
        changed = {first.path: await rows.another(operation, first, [rows.field_of(row.data, resource, first.path)])}
        probe.note(changed=changed)
        if (await rows.update(probe, operation, row, dict.fromkeys(probe.check.setup["members"], ABSENT) | changed)).ok:
            await rows.finder.read_back(probe, row, "after", rows.shows(resource, changed))

    def observe(self, history: History) -> Seen:
        history.ok("write")
        lost = list(self._lost(history).values())
        return observed(history, len(lost), reset=lost.count(True), kept=lost.count(False))

    @staticmethod
    def _lost(history: History) -> dict[str, bool]:
        """For each other member that held a value, whether it is now empty."""
        before, after = last_seen(history, "before"), last_seen(history, "after")
        names = {path: identity.row_field(path, history.resource) for path in history.check.setup["members"]}
        return {
            path: compare.is_empty(dotted.get(after, name))
            for path, name in names.items()
            if path not in history.notes["changed"] and not compare.is_empty(dotted.get(before, name))
        }

    def extent(self, history: History, seen: Seen) -> str:
        return f"for {seen.watched} other members"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        told = f"A change of another member of {ticked(history.check.name)} resets it."
        for path in (path for path, is_lost in self._lost(history).items() if is_lost):
            name = identity.row_field(path, history.resource)
            yield history.saw(
                UPDATE_CLOBBERS, told, parameter=path, detail=UPDATE_CLOBBERS.detail(field=name, nested=True)
            )
