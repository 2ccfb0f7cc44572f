"""A deleted object is still served."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.english.promises import prose
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.listings.sample import lists_at_home, with_role
from skeptic.experiments.writes.freshness import lagged
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Budget, Inconclusive, answered
from skeptic.targets.custody.replies import created, is_random, marks_in, row_seen

_MARKERS = re.compile(r"(is)?(deleted|removed|trashed|archived)(at|on)?")
_STILL = re.compile(
    r"(?i)\b(still|goes on|continues? to|carr(y|ies) on)\b.{0,30}\b(works?|read|fetch|retriev|answer|serv|see|look"
    r"|list|show|appear|there|found)"
)
_FINAL = re.compile(
    r"(?i)\b404\b|permanent|for good|irreversib|cannot be undone|\bgone\b|\berase|no trace|no longer (be )?(listed"
    r"|appear|shown)"
)


def _served(reading: Probe | History, exchange: Exchange) -> dict[str, Json] | None:
    """Our row in this reply. A row with another mark has only been given the same id."""
    row = row_seen(reading.docs, answered(exchange), reading.notes["key"])
    marks = marks_in(row)
    return row if row and (not marks or set(marks) & set(reading.notes["marks"])) else None


class AfterDelete(Experiment[object]):
    name = "after_delete"
    seeks = "delete_incomplete"
    template = "timing"
    phase = "write"
    calls = 8
    budget = Budget(calls=200)
    rivals: ClassVar = {
        "docs": "a row that was served before its deletion is not served after it",
        "delete_incomplete": "it is still served when all patience is spent",
        "read_lags": "it is served at first and then no longer",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if not (resource.create and resource.delete):
                continue
            promise = declared(resource.delete, None, "deletes", docs.operations[resource.delete].pointer)
            for read in filter(None, (resource.read, *lists_at_home(docs, resource, or_referred=True)[:3])):
                yield self.check(read, None, "A deleted row is no longer served.", promise, inputs={})
                # Listings of changes since some time are where markers of deleted rows turn up.
                for each in with_role(docs, read, "range") if read in resource.lists else ():
                    if roles.side_of(each) == "lower" and re.search(
                        r"since|updated|modified|changed", naming.joined(each.name)
                    ):
                        early = 1 if each.schema.type in ("integer", "number") else "2000-01-01T00:00:00Z"
                        early = "2000-01-01" if each.schema.format == "date" else early
                        yield self.check(
                            read,
                            None,
                            "A deleted row is no longer served.",
                            promise,
                            each.name,
                            inputs={each.name: early},
                        )

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        made = await rows.create(probe, resource)
        row = made.needed
        probe.note(key=row.key, marks=marks_in([made.exchange.call.body, row.key]))

        async def look(label: str) -> bool:
            if check.operation == resource.read:
                await rows.finder.read(probe, row, label)
            else:
                scope = await rows.scope_for(check.operation, "bench") | row.scope
                view = rows.finder.view(check.operation, scope).narrowed(check.setup["inputs"])
                await rows.finder.listed(probe, view, row, label)
            return _served(probe, probe.seen[-1][1]) is not None

        patience = probe.session.patience(check.operation)
        async for _ in probe.looks(made.exchange.ended, patience):
            if await look("before"):
                break
        else:
            raise Inconclusive("the row was not served even before its deletion")
        deletion, numbers = await rows.delete(probe, row), itertools.count(1)
        async for _ in probe.looks(deletion.ended, probe.session.patience(check.operation) * deletion.ok, sparse=True):
            if not await look(f"look {next(numbers)}"):
                return

    def judge(self, history: History) -> Verdict:
        deletion = history.ok("delete")
        if not _served(history, history["before"]):
            raise Inconclusive("the row was not served even before its deletion")
        looks = [history.all(label) for label in history.rounds("look")]
        row = _served(history, looks[-1][-1])
        if row is None:
            return holds("at the first look") if len(looks) == 1 else lagged(history, deletion, looks, "A deletion")
        marker = {
            name: value for name, value in row.items() if value is True and _MARKERS.fullmatch(naming.joined(name))
        }
        if not (history.notes["marks"] or marker or is_random(history.notes["key"])):
            before = created(_served(history, history["before"]))
            if before is None or before != created(row):
                raise Inconclusive("the row has no mark, and its id may have been given to another")
        if deletion.status == 202 or self._is_told(history, deletion.call.operation, row):
            return holds("it is still served, as the docs describe")
        when = f" when {ticked(history.check.variant)} is sent" if history.check.variant else ""
        observed = f"A deleted row is still served{when}" + (
            f", with {ticked(next(iter(marker)))} true." if marker else "."
        )
        waited = round(looks[-1][-1].started - deletion.ended)
        detail = {"delete": deletion.call.operation, "marker": marker or None, "waited": waited}
        detail["when"] = history.check.variant or None
        return history.differs("delete_incomplete", observed, detail=detail)

    @staticmethod
    def _is_told(history: History, delete: str, row: dict[str, Json]) -> bool:
        docs, read = history.docs, history.check.operation
        schema = docs.row_schema(read)
        documented = [
            name
            for name in (schema.properties if schema else ())
            if naming.joined(name).startswith(("deleted", "isdeleted"))
        ]
        said = (
            [schema.properties[name].description for name in schema.properties if row.get(name) is True]
            if schema
            else []
        )
        if any(row.get(name) for name in documented) or re.search(r"(?i)delet|remov", " ".join(said)):
            return True
        elsewhere = "\n\n".join((history.text, history.general, *(each.description for each in docs.inputs(read))))
        wider = [each for each in prose.sentences(elsewhere) if re.search(r"(?i)delet|remov", each)]
        # What is said of the resource itself may call its deletion anything: withdrawn, called off.
        of_resource = prose.sentences(f"{history.text}\n\n{docs.context(read)}")
        if any(map(_STILL.search, (*wider, *of_resource))):
            return True
        own = docs.text(delete)
        if mentions("\n\n".join([own, *wider]), "kept") or mentions(own, "lag"):
            return True
        return mentions(own, "retired") is not None and not _FINAL.search(own)
