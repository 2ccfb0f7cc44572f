"""A text that a tool keeps exactly when it is sent alone changes once another field is written."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.tools.own_texts import row_with, text_field
from skeptic.experiments.writes.round_trip import last_seen, writes
from skeptic.kinds.value_coerced import VALUE_COERCED
from skeptic.targets.custody.replies import marks_in

_MOST = 3


@dataclass(frozen=True)
class Seen:
    text_alone_is_kept: bool
    text_is_kept_beside_it: bool | None = None
    text_holds_the_same_marks: bool | None = None


class Companion(Experiment[Seen]):
    name = "companion"
    seeks = "value_coerced"
    template = "round_trip"
    phase = "write"
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts("the text stays as it was sent", text_alone_is_kept=True, text_is_kept_beside_it=True),
        "value_coerced": predicts(
            "it is respelt", text_alone_is_kept=True, text_is_kept_beside_it=False, text_holds_the_same_marks=True
        ),
        "merged": predicts(
            "the other field is part of the text, or takes its place",
            text_alone_is_kept=True,
            text_is_kept_beside_it=False,
            text_holds_the_same_marks=False,
        ),
        "not_read_back": predicts("the text alone does not read back as it was sent", text_alone_is_kept=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            text, form = text_field(docs, resource), docs.form(operation)
            if (
                not (text and resource.read)
                or resource.in_words
                or (text.path in form and operation != resource.create)
            ):
                continue
            # A choice or a switch may well be there to change the text.
            others = [path for path, each in form.items() if each.is_entry or each.schema.type in ("object", "array")]
            for other in [path for path in others if not form[path].reference][:_MOST]:
                yield self.check(operation, text.path, "Text is stored as it is sent.", "verbatim", other)

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        text = rows.custody.new_mark()
        other = {check.variant: await rows.fresh(check.operation, probe.docs.form(check.operation)[check.variant])}
        first = second = await row_with(probe, resource, text)
        await rows.finder.read_back(probe, first, "alone")
        texts = [text, rows.custody.new_mark() if check.operation == resource.create else text]
        if check.operation == resource.create:
            second = await row_with(probe, resource, texts[1], other)
        else:
            await rows.update(probe, check.operation, first, other)
        probe.note(texts=texts, keys=[first.key, second.key])
        await rows.finder.read_back(probe, second, "beside")
        for row in (first, second):
            await rows.discard(row)

    def observe(self, history: History) -> Seen:
        texts, keys = history.notes["texts"], history.notes["keys"]
        if dotted.get(last_seen(history, "alone", keys[0]), history.check.name) != texts[0]:
            return Seen(False)
        if history.all("write"):
            history.ok("write")
        stored = dotted.get(last_seen(history, "beside", keys[1]), history.check.name)
        return Seen(True, stored == texts[1], marks_in(stored) == texts[1:])

    def extent(self, history: History, seen: Seen) -> str:
        return f"beside {ticked(history.check.variant.partition('.')[0])}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        name, sent = history.check.name, history.notes["texts"][1]
        stored = dotted.get(last_seen(history, "beside", history.notes["keys"][1]), name)
        how = "gains white space at an end" if str(stored).strip() == sent else "is stored changed"
        observed = f"When {ticked(history.check.variant.partition('.')[0])} is written, it {how}."
        yield history.saw(VALUE_COERCED, observed, detail=VALUE_COERCED.detail(field=name, change="changed"))
