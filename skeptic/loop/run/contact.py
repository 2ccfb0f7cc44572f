"""First contact: learning to make and list the rows that some operations are about, and no others."""

from __future__ import annotations

from collections.abc import Collection

from skeptic.contract.docs import Docs
from skeptic.loop.run.sitting import Sitting
from skeptic.rig import recycling
from skeptic.rig.demands import seek_demands
from skeptic.rig.following import follow_marks
from skeptic.rig.recorded_reads import follow_traffic
from skeptic.rig.survey import creation_order, survey

FEW_ROWS = 5  # that it takes to learn a resource, or to hang others on it


def resources_behind(docs: Docs, operation: str, *, to_write: bool = True) -> set[str]:
    """Its own resource, those that its path names, and all that their rows hang on or must be able to refer to."""
    resources, own = docs.model.resources, docs.resource_of(operation)
    waiting = [name for name, _ in docs.model.bindings.get(operation, {}).values()] + ([own.name] if own else [])
    found: set[str] = set()
    while waiting:
        if (name := waiting.pop()) in resources and name not in found:
            found.add(name)
            waiting += [*resources[name].parents, *(resources[name].references.values() if to_write else ())]
    return found


class Contact:
    def __init__(self, sitting: Sitting, *, to_write: bool = True) -> None:
        self._sitting, self._to_write = sitting, to_write
        self.resources: set[str] = set()  # those that have been learned
        self.asked: set[str] = set()  # the reads that have been

    async def make(self, operations: Collection[str]) -> None:
        """As many resources together as there is room for."""
        docs, rows = self._sitting.docs, self._sitting.rows
        needs = {key: dict.fromkeys(resources_behind(docs, key), FEW_ROWS) for key in operations}
        for part in recycling.batches(rows, needs):
            await recycling.make_room(rows, recycling.jointly(needs[key] for key in part))
            await self._make(set(part))

    async def _make(self, operations: Collection[str]) -> None:
        docs, rows = self._sitting.docs, self._sitting.rows
        order = creation_order(docs)
        needed = {name for key in operations for name in resources_behind(docs, key, to_write=self._to_write)}
        needed |= {each.name for each in order if any(key in operations for key in each.operations)}
        new = [each for each in order if each.name in needed - self.resources]
        wanted = {*operations, *(key for each in new for key in each.lists)} - self.asked
        self.resources |= needed
        self.asked |= wanted
        listings = [key for key in docs.model.listings if key in wanted]
        # A listing under a parent can be asked only once there is a parent.
        nested = [key for key in listings if docs.model.bindings.get(key)]
        for key in (each for each in listings if each not in nested):
            await follow_traffic(rows, key)
            await seek_demands(rows, key)
        await survey(rows, new, listings)
        for key in (each for each in docs.operations if each in wanted and (each in nested or each not in listings)):
            await follow_traffic(rows, key)
        nested += [key for key in docs.tools if docs.is_read(key) and key not in docs.model.listings]
        for key in (each for each in nested if not any(seen.ok for seen in rows.session.reads.get(each, ()))):
            await seek_demands(rows, key)
        for resource in (each for each in new if not rows.cannot_make(each)):
            await follow_marks(rows, resource)


async def first_contact(sitting: Sitting, operations: Collection[str] | None = None) -> None:
    """For these operations, or for all."""
    sitting.progress.stage("survey")
    await Contact(sitting).make(sitting.docs.operations if operations is None else operations)
