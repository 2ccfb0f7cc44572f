"""A second row is made with a value that the docs call unique, or is refused in another way than documented."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import calls as stated
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import writable, writes
from skeptic.kinds.constraint_unenforced import CONSTRAINT_UNENFORCED
from skeptic.kinds.status_differs import STATUS_DIFFERS


@dataclass(frozen=True)
class Seen:
    second_row_is_made: bool
    status_is_for_something_else: bool


class Duplicate(Experiment[Seen]):
    name = "duplicate"
    seeks = "constraint_unenforced"
    template = "idempotency"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts("the second row is refused", second_row_is_made=False, status_is_for_something_else=False),
        "constraint_unenforced": predicts("it is accepted", second_row_is_made=True),
        "status_differs": predicts(
            "it is refused with another status than the 409 that the docs give it",
            second_row_is_made=False,
            status_is_for_something_else=True,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for field in writable(docs, resource, operation) if operation == resource.create else ():
                if field.schema.type == "string" and (promise := stated.uniqueness(docs, operation, field)):
                    wrong = stated.not_for_duplicates(docs, operation, field.path)
                    yield self.check(operation, field.path, "No two rows may share it.", promise, wrong_statuses=wrong)

    async def run(self, probe: Probe) -> None:
        field = probe.docs.form(probe.check.operation)[probe.check.name]
        await probe.rows.plain(probe.resource)
        values = {field.path: await probe.rows.fresh(probe.check.operation, field)}
        made = [
            await probe.rows.create(probe, probe.resource, values=values, label=n, attempts=1)
            for n in ("first", "second")
        ]
        probe.note(keys=[each.row.key for each in made if each.row])

    def observe(self, history: History) -> Seen:
        history.ok("first")
        second, keys = history["second"], history.notes["keys"]
        is_made = second.ok and len(keys) == 2 and keys[0] != keys[1]
        return Seen(is_made, second.status in history.check.setup.get("wrong_statuses", ()))

    def extent(self, history: History, seen: Seen) -> str:
        return "no second row is made"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        status = history["second"].status
        if kind == STATUS_DIFFERS.name:
            yield history.saw(
                STATUS_DIFFERS,
                f"A duplicate gets {status}.",
                status,
                claim="A duplicate gets 409.",
                detail=STATUS_DIFFERS.detail(situation="duplicate", documented=409, actual=status),
            )
        else:
            observed = "A second row with the same value is accepted."
            yield history.saw(
                CONSTRAINT_UNENFORCED, observed, detail=CONSTRAINT_UNENFORCED.detail(location="body", rules={})
            )
