"""A row made without a field does not hold its documented default."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.stated import pages as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.defaults import default_claim
from skeptic.experiments.writes.round_trip import last_seen, writable, writes
from skeptic.kinds.default_differs import DEFAULT_DIFFERS
from skeptic.targets.custody.replies import marks_in


@dataclass(frozen=True)
class Stored:
    row_holds_the_default: bool
    row_shows_a_plain_value: bool
    only_the_case_differs: bool
    value: Json


_OTHER_VALUE = {"row_holds_the_default": False, "row_shows_a_plain_value": True}


class DefaultField(Experiment[Stored]):
    name = "default_field"
    seeks = "default_differs"
    template = "round_trip"
    phase = "write"
    calls = 3
    rivals: ClassVar = {
        "docs": predicts("a row made without the field holds the default", row_holds_the_default=True),
        "default_differs": predicts("it holds another value", **_OTHER_VALUE, only_the_case_differs=False),
        "not_shown": predicts(
            "no read shows which value applies", row_holds_the_default=False, row_shows_a_plain_value=False
        ),
        "other_case": predicts(
            "it holds the default in another case, which may mean the same", **_OTHER_VALUE, only_the_case_differs=True
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for field in writable(docs, resource, operation) if operation == resource.create else ():
                is_top = identity.own_member(name := identity.own_name(field.path, resource)) == name
                if (
                    is_top
                    and not field.required
                    and (promise := stated.default(docs, operation, field.path, field.schema))
                ):
                    yield self.check(operation, field.path, default_claim(promise), promise)

    async def run(self, probe: Probe) -> None:
        row = (await probe.rows.create(probe, probe.resource, values={probe.check.name: ABSENT})).needed
        probe.note(key=row.key)
        await probe.rows.finder.read_back(probe, row, "read")

    def observe(self, history: History) -> Stored:
        default = history.check.value
        stored = dotted.get(last_seen(history, "read"), identity.row_field(history.check.name, history.resource))
        return Stored(
            row_holds_the_default=compare.same(default, stored) or (stored is None and not default),
            row_shows_a_plain_value=not (stored is ABSENT or stored is None or isinstance(stored, dict | list)),
            only_the_case_differs=isinstance(stored, str) and stored.lower() == str(default).lower(),
            value=stored,
        )

    def extent(self, history: History, seen: Stored) -> str:
        return "it reads back as the default"

    def faults(self, history: History, seen: Stored, kind: str) -> Iterator[Fault]:
        detail = DEFAULT_DIFFERS.detail(default=history.check.value, location="body")
        if marks_in(seen.value):  # it differs from row to row, so there is no one value to tell of
            sent = dotted.leaves(history["create"].call.body)
            source = next((ticked(path) for path, value in sent if value == seen.value), "another field")
            yield history.saw(DEFAULT_DIFFERS, f"Without it the value is taken from {source}.", detail=detail)
            return
        observed = f"Without it {ticked(json.dumps(seen.value)[:40])} is stored."
        detail["actual"] = seen.value
        yield history.saw(DEFAULT_DIFFERS, observed, seen.value, detail=detail)
