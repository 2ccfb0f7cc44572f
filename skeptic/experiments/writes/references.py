"""A reference to a row that does not exist."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.stated import writes as stated
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.statuses import unused_like
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.failed_writes import committed, find_saved, shows_mark
from skeptic.experiments.writes.outcomes import Expected
from skeptic.experiments.writes.round_trip import last_seen, writes
from skeptic.kinds.constraint_unenforced import CONSTRAINT_UNENFORCED
from skeptic.kinds.status_differs import STATUS_DIFFERS
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import is_random, marks_in, row_seen

_OPEN: Expected = {"error_is_inside_a_success": False, "failed_write_is_saved": False}
_STORED: Expected = _OPEN | {"write_is_accepted": True, "reference_is_stored": True, "docs_leave_it_open": False}


@dataclass(frozen=True)
class Seen:
    write_is_accepted: bool
    error_is_inside_a_success: bool = False
    answer_is_declared: bool | None = None
    reference_is_stored: bool | None = None
    named_row_exists: bool | None = None
    failed_write_is_saved: bool = False
    docs_leave_it_open: bool = False


class Dangling(Experiment[Seen]):
    name = "dangling"
    seeks = "constraint_unenforced"
    template = "boundary"
    phase = "write"
    calls = 3
    rivals: ClassVar = {
        "docs": predicts(
            "a reference to a row that does not exist is refused, where the docs say that it must exist",
            write_is_accepted=False,
            answer_is_declared=True,
            failed_write_is_saved=False,
        ).otherwise(write_is_accepted=True, docs_leave_it_open=True),
        "error_after_commit": predicts(
            "it is answered with a server error, and a later read shows the row's mark",
            write_is_accepted=False,
            error_is_inside_a_success=False,
            failed_write_is_saved=True,
        ),
        "constraint_unenforced": predicts(
            "it is stored, and still no such row exists", **_STORED, named_row_exists=False
        ),
        "error_in_success": predicts(
            "the status is a success and the body holds an error",
            write_is_accepted=False,
            error_is_inside_a_success=True,
            answer_is_declared=False,
        ),
        "status_differs": predicts(
            "it is refused with a status that the docs do not declare",
            **_OPEN,
            write_is_accepted=False,
            answer_is_declared=False,
        ),
        "made_on_demand": predicts("the row that it names was created too", **_STORED, named_row_exists=True),
        "not_stored": predicts(
            "the reference was not stored as it was sent",
            write_is_accepted=True,
            reference_is_stored=False,
            docs_leave_it_open=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for field in docs.form(operation).values() if operation == resource.create else ():
                if not field.reference:
                    continue
                status, promise = (
                    stated.dangling_status(docs, operation, field),
                    stated.must_exist(docs, operation, field),
                )
                if field.schema.type != "array" and (promise or operation in docs.tools):
                    claim = "It names a row that exists."
                    yield self.check(operation, field.path, claim, promise or "reference", status=status)
                else:
                    claim = "A reference to no row is accepted or refused cleanly."
                    yield self.check(operation, field.path, claim, "clean_reference", status=None, may_dangle=True)

    async def run(self, probe: Probe) -> None:
        rows, field = probe.rows, probe.docs.form(probe.check.operation)[probe.check.name]
        await rows.plain(probe.resource)
        name, unused = field.reference or "", await self._unused(probe, field)
        referent = Row(name, (await rows.anchor(name, "bench")).scope | {name: (unused,)})
        if await rows.finder.read(probe, referent, "vacant") is not None:
            raise Inconclusive("the made-up id turned out to name something")
        values = {field.path: [unused] if field.schema.type == "array" else unused}
        made = await rows.create(probe, probe.resource, values=values, label="write")
        probe.note(unused=unused, key=made.row.key if made.row else None)
        if made.exchange.status == 500:
            saved = await find_saved(probe, made.exchange)
            await rows.discard(saved)
            if not saved:
                await rows.discard((await rows.create(probe, probe.resource, label="control")).row)
        elif made.row:
            await rows.finder.read_back(probe, made.row, "read")
            await rows.finder.read(probe, referent, "referent")  # if it was made on demand, the clean-up finds it
            await rows.discard(made.row)

    @staticmethod
    async def _unused(probe: Probe, field: Field) -> Json:
        rows, other = probe.rows, probe.docs.model.resources[field.reference or ""]
        try:
            real = await rows.reference(field, "bench")
        except Inconclusive:
            # No row of theirs may be pointed at, but a number that is nobody's can still be sent.
            real = (await rows.anchor(other.name, "bench")).key[-1]
            if type(real) is not int or (field.schema.items or field.schema).type != "integer":
                raise
        real = real[0] if isinstance(real, list) else real
        is_a_name = not (str(real).isdigit() or (is_random([real]) and not marks_in(real)))
        if is_a_name and probe.check.setup.get("may_dangle") and not (marks_in(real) and other.delete):
            raise Inconclusive("a name that nothing has might make a row that Skeptic could not remove")
        return rows.custody.new_mark() if marks_in(real) else unused_like(real, probe.session.random)

    def observe(self, history: History) -> Seen:
        answer, unused = history["write"], history.notes["unused"]
        if refusals.is_disguised(history, answer):
            return Seen(False, True, refusals.declares_errors_inside(history, answer))
        status, described = history.check.setup["status"], history.docs.operations[answer.call.operation]
        if answer.status == 500 and history.all("look"):
            return Seen(False, failed_write_is_saved=shows_mark(history, answer, history.notes["marks"]))
        if answer.status == 500:
            history.ok("control")
            return Seen(False, answer_is_declared=described.response(500) is not None)
        if not answer.ok:
            is_declared = not status or answer.status == status or str(answer.status) in described.responses
            return Seen(False, answer_is_declared=is_declared)
        if history.check.setup.get("may_dangle"):
            return Seen(True, docs_leave_it_open=True)
        if history.notes["key"] is None:
            raise Inconclusive("the reply did not say which row it made")
        if dotted.get(last_seen(history, "read"), identity.row_field(history.check.name, history.resource)) != unused:
            return Seen(True, reference_is_stored=False)
        exists = row_seen(history.docs, history["referent"], (unused,)) is not None
        return Seen(True, reference_is_stored=True, named_row_exists=exists)

    def extent(self, history: History, seen: Seen) -> str:
        if seen.error_is_inside_a_success:
            return "refused inside a success, as the docs describe"
        return f"a reference to nothing is {'accepted' if seen.write_is_accepted else 'refused'}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        answer, status = history["write"], history.check.setup["status"]
        if seen.error_is_inside_a_success:
            yield refusals.error_in_success(history, answer)
        elif seen.failed_write_is_saved:
            fault = committed(history, answer, "create")
            observed = f"When {ticked(history.check.name)} names no row it is answered 500, and the row is saved."
            yield replace(fault, observed=observed, claim="A write that fails changes nothing.")
        elif seen.write_is_accepted:
            observed = "A reference to no row is accepted and stored."
            yield history.saw(
                CONSTRAINT_UNENFORCED, observed, detail=CONSTRAINT_UNENFORCED.detail(location="body", rules={})
            )
        else:
            yield history.saw(
                STATUS_DIFFERS,
                f"A reference to no row gets {answer.status}.",
                answer.status,
                claim=f"A reference to no row gets {status}." if status else None,
                detail=STATUS_DIFFERS.detail(situation="dangling", documented=status, actual=answer.status),
            )
