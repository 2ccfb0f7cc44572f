"""Repeating a call documented as safe to repeat acts twice."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.stated import writes as stated
from skeptic.core import dotted
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import writes
from skeptic.kinds.not_idempotent import NOT_IDEMPOTENT
from skeptic.rig.rows import is_idempotency_key
from skeptic.rig.session import Inconclusive, answered
from skeptic.targets.custody.replies import row_seen


@dataclass(frozen=True)
class Seen:
    second_call_conflicts: bool
    it_names_the_first_row: bool | None = None
    both_rows_can_be_read: bool | None = None


class Repeat(Experiment[Seen]):
    name = "repeat"
    seeks = "not_idempotent"
    template = "idempotency"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts(
            "the second call gives the first row again, or is refused", second_call_conflicts=True
        ).otherwise(second_call_conflicts=False, it_names_the_first_row=True),
        "not_idempotent": predicts(
            "it gives a second row, and both can be read",
            second_call_conflicts=False,
            it_names_the_first_row=False,
            both_rows_can_be_read=True,
        ),
        "one_row": predicts(
            "the second reply has another id, but only one of the rows could be read back",
            second_call_conflicts=False,
            it_names_the_first_row=False,
            both_rows_can_be_read=False,
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            described = docs.operations[operation]
            if operation != resource.create or described.method != "POST":
                continue
            fields = described.body.schema.fields() if described.body else {}
            places = [(each.name, where) for where in ("header", "query") for each in described.located(where)]
            places += [(path, "body") for path, schema in fields.items() if schema.type == "string"]
            keys = [
                each for each in places if is_idempotency_key(each[0]) or docs.promise(operation, each[0], "idempotent")
            ]
            for name, location in keys:
                promise = docs.promise(operation, name, "idempotent") or "idempotent"
                yield self.check(
                    operation, name, "The same call with the same key acts once.", promise, location=location
                )
            if not keys and (keyless := stated.repeats_without_a_key(docs, operation)):
                yield self.check(operation, None, "The same call made twice acts once.", keyless, location="none")

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        await rows.plain(resource)
        scope, mark, key = await rows.home(resource, "bench"), rows.custody.new_mark(), str(uuid.uuid4())
        call = await rows.create_call(probe, resource, scope, await rows.body(resource, "bench", mark, {}), mark)
        if check.setup["location"] == "header":
            call = replace(call, headers={**call.headers, check.name: key})
        elif check.setup["location"] == "query":
            call = replace(call, query={**call.query, check.name: key})
        elif check.setup["location"] == "body":
            call = replace(call, body=dotted.put(call.body, check.name, key))
        first = (await rows.send_create(probe, resource, scope, call, mark, "first")).needed
        second = await rows.send_create(probe, resource, scope, replace(call), mark, "second", is_repeat=True)
        answered(second.exchange)
        probe.note(key=first.key, second=second.key if second.row or second.again else None)
        if second.row and second.row is not first:
            await rows.finder.read_back(probe, second.row, "second row")
            await rows.finder.read_back(probe, first, "first row")

    def observe(self, history: History) -> Seen:
        history.ok("first")
        first, second = history.notes["key"], history.notes["second"]
        if history["second"].status == 409:
            return Seen(True)
        if second == first:
            return Seen(False, True)
        history.ok("second")
        if second is None:
            raise Inconclusive("the second reply did not say which row it meant")
        keys = {"first row": first, "second row": second}
        return Seen(
            False, False, all(row_seen(history.docs, history[label], keys[label]) is not None for label in keys)
        )

    def extent(self, history: History, seen: Seen) -> str:
        return "the second call made no row"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        location = history.check.setup["location"]
        yield history.saw(
            NOT_IDEMPOTENT, "The second call makes a second row.", detail=NOT_IDEMPOTENT.detail(location=location)
        )
