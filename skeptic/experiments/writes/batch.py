"""A batch reports success and applied only a part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import writes as stated
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.outcomes import Expected
from skeptic.kinds.batch_partial import BATCH_PARTIAL
from skeptic.kinds.error_after_commit import ERROR_AFTER_COMMIT
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive
from skeptic.rig.walks import Walk
from skeptic.targets.custody.holdings import Intent, Row
from skeptic.targets.custody.replies import key_of, marks_in

_UNSTATED = 25
_LARGEST = 100
_NONE: Expected = {"entries_listed": "none", "listing_is_complete": True}
_PART: Expected = {"entries_listed": "some", "listing_is_complete": True}
_APPLIED: Expected = _PART | {"batch_is_accepted": True, "batch_is_queued": False}


@dataclass(frozen=True)
class Seen:
    batch_is_accepted: bool
    batch_is_queued: bool
    entries_listed: str  # "all", "some" or "none"
    listing_is_complete: bool
    reply_tells_of_failures: bool
    one_entry_was_bad: bool
    stored: int


def _listed(history: History) -> Walk:
    return history.walk("last 1" if history.all("last 1") else "first 1")


def _owns_up(reply: Exchange) -> bool:
    return reply.status == 207 or any(
        value and stated.names_failures(dotted.last(path)) for path, value in dotted.leaves(reply.body)
    )


class Batch(Experiment[Seen]):
    name = "batch"
    seeks = "batch_partial"
    template = "boundary"
    phase = "write"
    calls = 40
    bulk = True
    rivals: ClassVar = {
        "docs": predicts("every entry of an accepted batch is listed, and none of a refused one", entries_listed="all")
        .otherwise(**_NONE, batch_is_accepted=False)
        .otherwise(**_APPLIED, one_entry_was_bad=False, reply_tells_of_failures=True),
        "batch_partial": predicts(
            "the batch is accepted, and only some of its entries are ever listed",
            **_APPLIED,
            one_entry_was_bad=False,
            reply_tells_of_failures=False,
        ).otherwise(**_APPLIED, one_entry_was_bad=True),
        "error_after_commit": predicts(
            "the batch is refused, and some of its entries are listed", **_PART, batch_is_accepted=False
        ),
        "not_yet_listed": predicts("its entries were not listed in time", **_NONE, batch_is_accepted=True).otherwise(
            **_PART, batch_is_accepted=True, batch_is_queued=True
        ),
        "long_listing": predicts(
            "the listing is too long to show that a row is not in it",
            entries_listed=("some", "none"),
            listing_is_complete=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            for operation, field in resource.batches.items():
                most = docs.promise(operation, field, "max_length")
                size = min(most.value if most else _UNSTATED, _LARGEST)
                claim = f"A batch of {size} is applied whole."
                yield self.check(operation, field or None, claim, most or "batch_whole", size=size)
                if atomic := docs.promise(operation, None, "atomic") or docs.promise(operation, field, "atomic"):
                    yield self.check(
                        operation, field or None, "A batch is applied whole or not at all.", atomic, "atomic", size=3
                    )

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        await rows.plain(resource)
        # A little over the cut that was seen is enough to see it again.
        size = min([check.setup["size"], *(f.value + 3 for f in probe.earlier[-1:] if f.value and not probe.is_first)])
        if size > rows.custody.room:
            rows.custody.cramped |= {resource.name} if size < rows.custody.max_objects else set()
            raise Inconclusive(f"it needs room for {size} objects; raise --max-objects")
        marks = [rows.custody.new_mark() for _ in range(size)]
        entries = [self._entry(probe, await rows.body(resource, "bench", mark, {})) for mark in marks]
        if not marks_in(entries[0]):
            raise Inconclusive("its entries have no text field to tell them apart")
        if check.variant:
            entries[-1] = self._spoiled(probe, entries[-1])
        scope = await rows.home(resource, "bench")
        call = rows.call(
            check.operation,
            scope,
            bodies.assemble(probe.docs, check.operation, {check.name: entries}, 0, marks[0], wrapped=False),
        )
        await rows.prepare(probe, resource, scope, call)
        reply = await probe.call("batch", call)
        intent = rows.custody.answered(call, reply, scope)
        probe.note(marks=marks)
        if intent is None or reply.noise or (reply.rejected and not check.variant):
            return
        # Where entries went missing before, an early look would settle nothing.
        if probe.earlier or len(await rows.finder.search(probe, [intent], "first")) < size:
            await probe.sleep_until(reply.settled + probe.session.patience(resource.lists[0]))
            found = await rows.finder.search(probe, [intent], "last")
            if len(found) < size and not History(probe.docs, check, probe.seen, {}).walk("last 1").complete:
                self._claim_reported(probe, reply, intent)
                return
        rows.custody.account(intent)

    @staticmethod
    def _claim_reported(probe: Probe, reply: Exchange, intent: Intent) -> None:
        """The listing may never reach them. A reported id may name no row, so each is read before it is deleted."""
        resource = probe.resource
        lists = [reply.body] if isinstance(reply.body, list) else [item for _, item in dotted.leaves(reply.body)]
        for data in (data for each in lists if isinstance(each, list) and resource.read for data in each):
            key = key_of(resource, data)
            is_new = key and not probe.rows.custody.holds(resource.name, intent.scope | {resource.name: key})
            if key and is_new and isinstance(row := probe.rows.custody.claim(intent, key, reply), Row):
                row.doubted = row.tried = True

    @staticmethod
    def _entry(probe: Probe, body: Json) -> Json:
        described = probe.docs.operations[probe.check.operation].body
        body_schema = described.schema if described else None
        entries = body_schema.at(probe.check.name) if body_schema and probe.check.name else body_schema
        wrapper = probe.resource.wrapper
        is_wrapped = entries is not None and entries.items is not None and wrapper in entries.items.properties
        return body if is_wrapped else dotted.get(body, wrapper)

    @staticmethod
    def _spoiled(probe: Probe, entry: Json) -> Json:
        required = [each.name for each in probe.docs.form(probe.resource.create or "").values() if each.required]
        name = next(
            (each for each in required if each in entry and not marks_in(entry[each])), next(iter(required), None)
        )
        if name is None:
            raise Inconclusive("no invalid entry could be made")
        return dotted.put(entry, name, ABSENT)

    def observe(self, history: History) -> Seen:
        reply, marks = history["batch"], history.notes["marks"]
        if not (reply.ok or history.check.variant):
            raise Inconclusive(f"the batch was refused with {reply.answer}")
        listed = _listed(history)
        stored = len(set(marks) & set(marks_in(listed.rows)))
        share, is_spoiled = "all" if stored == len(marks) else "some" if stored else "none", bool(history.check.variant)
        return Seen(reply.ok, reply.queued, share, listed.complete, _owns_up(reply), is_spoiled, stored)

    def extent(self, history: History, seen: Seen) -> str:
        extents = {
            "all": f"for a batch of {seen.stored}",
            "some": "it says what it left out",
            "none": "none was applied",
        }
        return extents[seen.entries_listed]

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        reply, marks, listed = history["batch"], history.notes["marks"], _listed(history)
        if not seen.batch_is_accepted:
            observed = f"A batch is refused with {reply.answer} although some entries are saved."
            yield history.saw(
                ERROR_AFTER_COMMIT,
                observed,
                parameter=None,
                detail=ERROR_AFTER_COMMIT.detail(statuses=[reply.status], role="batch"),
            )
            return
        kept, cut = set(marks_in(listed.rows)), None
        if seen.one_entry_was_bad:
            observed = "With one bad entry the others are applied."
        elif kept >= set(marks[: seen.stored]) or kept >= set(marks[-seen.stored :]):
            observed, cut = f"Only {seen.stored} entries are stored, with a success.", seen.stored
        else:  # no cut, so smaller batches are no cure
            observed = "Some entries are not stored, with a success."
        waited = round(listed.exchanges[0].started - reply.settled)
        yield history.saw(
            BATCH_PARTIAL, observed, cut, detail=BATCH_PARTIAL.detail(create=history.resource.create, waited=waited)
        )
