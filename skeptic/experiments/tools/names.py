"""Experiments on tools that create rows under a name, or with a reference to another row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.resource import Resource
from skeptic.contract.stated import filters as stated
from skeptic.core import dotted
from skeptic.core.predictions import Value, predicts
from skeptic.experiments.calls import refusals
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import last_seen
from skeptic.kinds.annotation_false import ANNOTATION_FALSE
from skeptic.kinds.batch_partial import BATCH_PARTIAL
from skeptic.kinds.write_ignored import WRITE_IGNORED
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive

_ADVICE = "Look for the name first; a success does not mean that your row was stored."
_ACCEPTED: dict[str, Value] = {"first_row_reads_back": True, "second_create": "accepted"}
_STORED: dict[str, Value] = _ACCEPTED | {"second_row_is_stored": True}
_DROPPED: dict[str, Value] = _ACCEPTED | {"second_row_is_stored": False, "repeat_is_announced": False}


def _creators(docs: Docs) -> Iterator[tuple[Resource, str]]:
    for resource in docs.model.resources.values():
        if resource.create in docs.tools and (resource.read or resource.lists):
            yield resource, resource.create or ""


@dataclass(frozen=True)
class Seen:
    first_row_reads_back: bool
    second_create: str | None = None
    second_row_is_stored: bool | None = None
    first_row_is_lost_despite_the_hint: bool | None = None
    repeat_is_announced: bool | None = None  # by the reply, or by the tool's mark of being idempotent
    tool_takes_a_batch: bool | None = None


class SameName(Experiment[Seen]):
    name = "same_name"
    seeks = "write_ignored"
    template = "idempotency"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts(
            "a create under a name that is in use is refused, is stored, or tells of the repeat",
            first_row_reads_back=True,
            second_create="refused",
        )
        .otherwise(**_STORED, first_row_is_lost_despite_the_hint=False)
        .otherwise(**_ACCEPTED, second_row_is_stored=False, repeat_is_announced=True),
        "batch_partial": predicts("it succeeds, and its entry is not stored", **_DROPPED, tool_takes_a_batch=True),
        "write_ignored": predicts("it succeeds, and its values are not stored", **_DROPPED, tool_takes_a_batch=False),
        "annotation_false": predicts(
            "it replaces the first row, though the tool is marked as not destructive",
            **_STORED,
            first_row_is_lost_despite_the_hint=True,
        ),
        "error_in_success": predicts(
            "the status is a success and the body holds an error",
            first_row_reads_back=True,
            second_create="refused inside a success",
        ),
        "not_read_back": predicts("the first row did not read back as it was sent", first_row_reads_back=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in _creators(docs):
            path = f"{resource.wrapper}.{resource.key[0]}".lstrip(".")
            chosen = docs.form(operation).get(path)
            if len(resource.key) == 1 and chosen and chosen.required and chosen.is_text:
                yield self.check(operation, path, "A row that is reported as created is stored.", "stored")

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        await rows.plain(resource)
        others = bodies.editable(probe.docs, check.operation, rows.recipes[resource.name])
        field = next((each for each in others if not each.invented), None)
        if field is None:
            raise Inconclusive("it has no text field to tell two rows of one name apart")
        texts = [await rows.fresh(check.operation, field) for _ in range(2)]
        row = (await rows.create(probe, resource, values={field.path: texts[0]}, label="first")).needed
        probe.note(key=row.key, field=field.path, texts=texts)
        await rows.finder.read_back(probe, row, "before")
        values = {check.name: row.key[0], field.path: texts[1]}
        if (await rows.create(probe, resource, values=values, label="second", attempts=1, is_repeat=True)).exchange.ok:
            await rows.finder.read_back(probe, row, "after", lambda _: texts[1] in str(probe.seen[-1][1].body))

    def observe(self, history: History) -> Seen:
        docs, operation, resource = history.docs, history.check.operation, history.resource
        first, second = history.notes["texts"]
        name = identity.row_field(history.notes["field"], resource)
        if dotted.get(last_seen(history, "before"), name) != first:
            return Seen(False)
        answer = history["second"]
        if answer.failure_inside and not refusals.declares_errors_inside(history, answer):
            return Seen(True, "refused inside a success")
        if not answer.ok:
            return Seen(True, "refused")
        after, tool = str(history.ok("after").body), docs.tools[operation]
        is_announced = bool(tool.annotations.get("idempotentHint")) or stated.tells_of_duplicate(answer.body)
        if not (second in after or is_announced):
            last_seen(history, "after")  # a read that does not show the row shows nothing of its values
        is_lost = first not in after and tool.annotations.get("destructiveHint") is False
        entries = tool.body.schema.at(resource.wrapper) if tool.body and resource.wrapper else None
        return Seen(True, "accepted", second in after, is_lost, is_announced, bool(entries and entries.type == "array"))

    def extent(self, history: History, seen: Seen) -> str:
        if seen.second_create == "refused":
            return "a name that is in use is refused"
        return "a second row of one name is stored, or the tool or its reply says what becomes of it"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        if kind == "error_in_success":
            yield refusals.error_in_success(history, history["second"])
        elif kind == "annotation_false":
            observed, claim = (
                "A create under a name that is in use replaces that row.",
                "It is marked as not destructive.",
            )
            yield history.saw(ANNOTATION_FALSE, observed, parameter=None, basis="contradiction", claim=claim)
        elif kind == "batch_partial":
            observed = "An entry whose name is in use is dropped, with a success."
            yield history.saw(
                BATCH_PARTIAL,
                observed,
                parameter=history.resource.wrapper,
                detail=BATCH_PARTIAL.detail(name_in_use=True, advice=_ADVICE),
            )
        else:
            observed = "A create under a name that is in use succeeds and stores nothing."
            yield history.saw(WRITE_IGNORED, observed, detail=WRITE_IGNORED.detail(name_in_use=True, advice=_ADVICE))
