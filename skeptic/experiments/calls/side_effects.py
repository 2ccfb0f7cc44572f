"""A call documented as read-only or non-destructive changes or destroys state."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model.resource import Resource
from skeptic.contract.stated import calls as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import Predicts, predicts
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.experiments.tools.arguments import argument_naming, call_about, reading_tools
from skeptic.kinds.annotation_false import ANNOTATION_FALSE
from skeptic.rig import stock, walks
from skeptic.rig.session import Budget, Inconclusive
from skeptic.rig.walks import Walk
from skeptic.targets.custody.replies import has_key, row_seen


@dataclass(frozen=True)
class Seen:
    row_changes: bool
    control_is_steady: bool | None  # in some field that changed
    fields: list[str]  # those; none when the row went


def _rivals(same: str, changes: str) -> dict[str, Predicts]:
    return {
        "docs": predicts(same, row_changes=False),
        "annotation_false": predicts(changes, row_changes=True, control_is_steady=True),
        "background_work": predicts("the row changed, perhaps by itself", row_changes=True, control_is_steady=False),
    }


def _parts(docs: Docs, resource: Resource) -> list[str]:
    """Reads of something that belongs to a row, such as its label or its summary."""
    below = f"{resource.read}/"
    reads = (key for key in docs.operations if key.startswith(below) and "{" not in key.removeprefix(below))
    return [key for key in reads if docs.is_read(key) and docs.resource_of(key) is None]


def _watched(reading: Probe | History) -> Resource:
    return reading.docs.model.resources[reading.check.setup["of"]]


def _pair(reading: Probe | History, listed: Walk) -> list[Json]:
    """The row that is read and its twin, as a listing shows them."""
    keys = reading.notes["keys"]
    return [next((row for row in listed.rows if has_key(_watched(reading), row, key)), None) for key in keys]


class SideEffect(Experiment[Seen]):
    name = "side_effect"
    seeks = "annotation_false"
    template = "idempotency"
    phase = "write"
    calls = 7
    budget = Budget(calls=160)
    rivals: ClassVar = _rivals(
        "a row is listed the same before and after it is read",
        "a field of it changes, and does not in a twin row that is not read",
    )

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if resource.read and resource.create and resource.lists:
                for read in (resource.read, *(_parts(docs, resource)[:3] if stock.is_light(docs, resource) else ())):
                    yield self.check(read, None, "Reading a row does not change it.", "read_only", of=resource.name)

    async def run(self, probe: Probe) -> None:
        rows, resource = probe.rows, _watched(probe)
        # The twin is the older, so that work in the background would reach it first.
        made = [await rows.create(probe, resource) for _ in range(2)]
        twin, row = (each.needed for each in made)
        probe.note(keys=[row.key, twin.key])
        view = rows.finder.view(resource.lists[0], row.scope)

        async def look(label: str) -> bool:
            probe.seen = [each for each in probe.seen if each[0] != label]
            return all(_pair(probe, await walks.walk(probe, view, label, until=lambda w: all(_pair(probe, w)))))

        async for _ in probe.looks(probe.seen[-1][1].ended, probe.session.patience(view.operation), sparse=True):
            if await look("before"):
                if probe.check.operation == resource.read:
                    await rows.finder.read(probe, row, "read")
                else:
                    await probe.call("read", rows.call(probe.check.operation, row.scope))
                await look("after")
                rows.release(*made)
                return
        raise Inconclusive("the listing does not reach our rows")

    def observe(self, history: History) -> Seen:
        history.ok("read")
        (before, twin_before), (after, twin_after) = (
            _pair(history, history.walk(label)) for label in ("before", "after")
        )
        if not (after and twin_after):
            raise Inconclusive("the listing lost our rows")
        changed = [path for path, value in dotted.leaves(before, depth=1) if dotted.get(after, path) != value]
        # Only a field that began the same in both rows is known to have no other reason to change.
        own = [
            path
            for path in changed
            if dotted.get(before, path) == dotted.get(twin_before, path) == dotted.get(twin_after, path)
        ]
        return Seen(bool(changed), bool(own) if changed else None, own)

    def extent(self, history: History, seen: Seen) -> str:
        return "for one row"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        observed = f"Reading a row changes its {ticked(seen.fields[0])}."
        yield history.saw(ANNOTATION_FALSE, observed, detail=ANNOTATION_FALSE.detail(fields=seen.fields))


class ReadOnlyTool(Experiment[Seen]):
    """A tool that is marked read-only, watched through a fresh row of the resource that it is likeliest to touch."""

    name = "read_only_tool"
    seeks = "annotation_false"
    template = "idempotency"
    phase = "write"
    calls = 6
    rivals: ClassVar = _rivals(
        "our row reads the same before and after the call",
        "it changes or goes, though it reads the same twice before the call and twice after",
    )

    def plan(self, docs: Docs) -> Iterator[Check]:
        watchable = [each for each in docs.model.resources.values() if each.create and (each.read or each.lists)]
        for operation in reading_tools(docs):
            others = [each for each in watchable if operation != (each.read or each.lists[0])]
            others.sort(key=lambda each: each.name not in naming.noun(operation))
            others.sort(key=lambda each: (operation not in each.lists, not argument_naming(docs, operation, each)))
            is_a_read = any(operation == each.read and each.lists for each in watchable)
            if others and not is_a_read and docs.tools[operation].annotations.get("readOnlyHint"):
                promise = declared(operation, None, "read_only", f"{docs.tools[operation].pointer}/annotations")
                yield self.check(operation, None, "It is marked as read-only.", promise, resource=others[0].name)

    async def run(self, probe: Probe) -> None:
        async def lock() -> asyncio.Lock:
            return asyncio.Lock()

        # One reading's call could change the row of another before that one has looked at it.
        async with await probe.session.once(self.name, lock):
            await self._watch(probe)

    async def _watch(self, probe: Probe) -> None:
        rows, resource = probe.rows, probe.docs.model.resources[probe.check.setup["resource"]]
        await rows.plain(resource)
        row = (await rows.create(probe, resource)).needed
        probe.note(key=row.key)
        await rows.finder.read_back(probe, row, "found")
        look, call = probe.seen[-1][1].call, await call_about(probe, row)
        steps = {"before 1": look, "before 2": look, "tool": call, "after 1": look, "after 2": look}
        if probe.session.paced:  # experiments already take turns
            for label, each in steps.items():
                await probe.call(label, each)
            return
        # Another experiment's call in between would be charged to this tool.
        async with probe.session.gate.alone() as send:
            for label, each in steps.items():
                probe.saw(label, await send(each))

    def observe(self, history: History) -> Seen:
        history.ok("tool")
        labels = ("before 1", "before 2", "after 1", "after 2")
        first, before, after, last = (row_seen(history.docs, history[each], history.notes["key"]) for each in labels)
        if not (first and before):
            raise Inconclusive("our row could not be read")
        if after is None and last is None:
            if not (history["after 1"].ok or history["after 1"].status == 404):
                raise Inconclusive("our row could not be read again")
            return Seen(True, True, [])
        after, last = after or {}, last or {}
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        own = [name for name in changed if first.get(name) == before.get(name) and last.get(name) == after.get(name)]
        if changed and not own:
            return Seen(True, False, [])
        # A time or a count of accesses is bookkeeping, and a clock may tick between any two reads.
        own = [path for path in own if compare.magnitude(after.get(path)) is None or not stated.is_clock(path)]
        return Seen(bool(own), True if own else None, own)

    def extent(self, history: History, seen: Seen) -> str:
        return "for one row"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if seen.fields:
            observed = f"A call changes a row's {ticked(seen.fields[0])}."
            yield history.saw(ANNOTATION_FALSE, observed, detail=ANNOTATION_FALSE.detail(fields=seen.fields))
        else:
            yield history.saw(ANNOTATION_FALSE, "A call removes a row.")
