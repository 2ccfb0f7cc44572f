"""A reference to a row that does not exist."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.core import dotted
from skeptic.english import naming
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.statuses import unused_like
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.writes.round_trip import last_seen, writes
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import marks_in, row_seen

_MAY_DANGLE = re.compile(
    r"(?i)need not|n(ot|'t) (have to |need to |yet )?exist|not (checked|validated)|automatically|missing"
)
_MUST_EXIST = re.compile(r"(?i)\bexist|unknown|no such")


def _stated_status(docs: Docs, operation: str, field: Field) -> int | None:
    """The one status that is declared for a reference to nothing."""
    names = (field.name, naming.singular(field.reference or ""))
    stated = [
        int(status)
        for status, reply in docs.operations[operation].responses.items()
        if status in ("400", "404", "409", "422") and _MUST_EXIST.search(reply.description)
        if any(naming.named_in(name, reply.description) for name in names)
    ]
    return stated[0] if len(stated) == 1 and operation not in docs.tools else None


class Dangling(Experiment[object]):
    name = "dangling"
    seeks = "constraint_unenforced"
    template = "boundary"
    phase = "write"
    calls = 3
    rivals: ClassVar = {
        "docs": "a reference to a row that does not exist is refused",
        "constraint_unenforced": "it is stored, and still no such row exists",
        "error_in_success": refusals.RIVALS["error_in_success"],
        "status_differs": refusals.RIVALS["status_differs"],
        "made_on_demand": "the row that it names is created too",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for field in docs.form(operation).values() if operation == resource.create else ():
                if not field.reference or field.schema.type == "array":
                    continue
                status = _stated_status(docs, operation, field)
                if operation in docs.tools or status or _MUST_EXIST.search(docs.about(operation, field.path)):
                    promise = declared(operation, field.path, "reference", field.schema.pointer)
                    yield self.check(operation, field.path, "It names a row that exists.", promise, status=status)

    async def run(self, probe: Probe) -> None:
        rows, field = probe.rows, probe.docs.form(probe.check.operation)[probe.check.name]
        await rows.plain(probe.resource)
        real = await rows.reference(field, "bench")
        unused = rows.custody.new_mark() if marks_in(real) else unused_like(real, probe.session.random)
        name = field.reference or ""
        referent = Row(name, (await rows.anchor(name, "bench")).scope | {name: (unused,)})
        if await rows.finder.read(probe, referent, "vacant") is not None:
            raise Inconclusive("the made-up id turned out to name something")
        made = await rows.create(probe, probe.resource, values={field.path: unused}, label="write")
        probe.note(unused=unused, key=made.row.key if made.row else None)
        if made.row:
            await rows.finder.read_back(probe, made.row, "read")
            await rows.finder.read(probe, referent, "referent")  # if it was made on demand, the clean-up finds it
            await rows.discard(made.row)

    def judge(self, history: History) -> Verdict:
        answer, unused = history["write"], history.notes["unused"]
        if refusals.is_disguised(history, answer):
            return refusals.failure_inside(history, answer)
        stated, declared_too = history.check.setup["status"], history.docs.operations[answer.call.operation].responses
        if stated and not answer.ok and answer.status != stated and str(answer.status) not in declared_too:
            statuses = {"situation": "dangling", "documented": stated, "actual": answer.status}
            observed, claim = f"A reference to no row gets {answer.status}.", f"A reference to no row gets {stated}."
            return history.differs("status_differs", observed, answer.status, claim=claim, detail=statuses)
        if not answer.ok:
            return holds("a reference to nothing is refused")
        if history.notes["key"] is None:
            raise Inconclusive("the reply did not say which row it made")
        if dotted.get(last_seen(history, "read"), identity.row_field(history.check.name, history.resource)) != unused:
            raise Inconclusive("the reference was not stored as it was sent")
        if row_seen(history.docs, history["referent"], (unused,)) is not None:
            raise Inconclusive("the row that it names was created too", "made_on_demand")
        if _MAY_DANGLE.search(history.text + history.about):
            return holds("it is accepted, as the docs describe")
        detail = {"location": "body", "rules": {}}
        return history.differs("constraint_unenforced", "A reference to no row is accepted and stored.", detail=detail)
