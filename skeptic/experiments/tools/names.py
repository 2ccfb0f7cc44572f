"""Experiments on tools that create rows under a name, or with a reference to another row."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.experiments.calls import refusals
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, holds
from skeptic.experiments.writes.round_trip import last_seen
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive

_OF_DUPLICATES = re.compile(
    r"(?i)already|duplicate|\bexist(s|ing)\b|\bskip|\bignor|overwrit|replac|upsert|same name|merg"
)
_ADVICE = {"advice": "Look for the name first; a success does not mean that your row was stored."}


def _creators(docs: Docs) -> Iterator[tuple[Resource, str]]:
    for resource in docs.model.resources.values():
        if resource.create in docs.tools and (resource.read or resource.lists):
            yield resource, resource.create or ""


class SameName(Experiment[object]):
    name = "same_name"
    seeks = "write_ignored"
    template = "idempotency"
    phase = "write"
    rivals: ClassVar = {
        "docs": "a create under a name that is in use is refused, or does what the docs say",
        "batch_partial": "it succeeds, and its entry is not stored",
        "write_ignored": "it succeeds, and its values are not stored",
        "annotation_false": "it replaces the first row, though the tool is marked as not destructive",
        "error_in_success": refusals.RIVALS["error_in_success"],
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

    def judge(self, history: History) -> Verdict:
        docs, operation, resource = history.docs, history.check.operation, history.resource
        first, second = history.notes["texts"]
        name = identity.row_field(history.notes["field"], resource)
        if dotted.get(last_seen(history, "before"), name) != first:
            raise Inconclusive("the first row did not read back as it was sent")
        if history["second"].failure_inside:
            return refusals.failure_inside(history, history["second"])
        if not history["second"].ok:
            return holds("a name that is in use is refused")
        after, tool = str(history.ok("after").body), docs.contract.operations[operation]
        if second in after and first not in after and tool.annotations.get("destructiveHint") is False:
            return history.differs(
                "annotation_false",
                "A create under a name that is in use replaces that row.",
                parameter=None,
                basis="contradiction",
                claim="It is marked as not destructive.",
            )
        is_told = _OF_DUPLICATES.search(history.text + history.about) or tool.annotations.get("idempotentHint")
        if second in after or is_told or _OF_DUPLICATES.search(str(history["second"].body)):
            return holds("a second row of one name is stored, or the docs or the reply say what becomes of it")
        last_seen(history, "after")
        entries = tool.body.schema.at(resource.wrapper) if tool.body and resource.wrapper else None
        if entries and entries.type == "array":
            observed = "An entry whose name is in use is dropped, with a success."
            return history.differs("batch_partial", observed, parameter=resource.wrapper, detail=_ADVICE)
        return history.differs(
            "write_ignored", "A create under a name that is in use succeeds and stores nothing.", detail=_ADVICE
        )
