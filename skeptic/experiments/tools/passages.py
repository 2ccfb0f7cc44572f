"""Tools that work inside a stored text: one replaces a passage, another gives a range of lines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model.edits import edit_of
from skeptic.contract.stated import tools as stated
from skeptic.core.predictions import Value, predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.tools.arguments import argument_naming, call_about, reading_tools, with_inputs
from skeptic.experiments.tools.own_texts import row_with, text_field, texts_in
from skeptic.kinds.bound_differs import BOUND_DIFFERS
from skeptic.kinds.requirement_undocumented import REQUIREMENT_UNDOCUMENTED
from skeptic.kinds.value_coerced import VALUE_COERCED
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import marks_in

_SIGNS = r"$& $$ \1 \g<0>"  # which the replace functions of several languages expand
_WORKS: dict[str, Value] = {"plain_edit_shows": True}
_LINES = 5


@dataclass(frozen=True)
class Edited:
    plain_edit_shows: bool
    edit_is_accepted: bool | None = None
    text_is_as_asked: bool | None = None


class Passage(Experiment[Edited]):
    name = "passage"
    seeks = "value_coerced"
    template = "round_trip"
    phase = "write"
    calls = 6
    rivals: ClassVar = {
        "docs": predicts("the passage is replaced as asked", **_WORKS, edit_is_accepted=True, text_is_as_asked=True),
        "requirement_undocumented": predicts(
            "the edit is refused, though a plain one works", **_WORKS, edit_is_accepted=False
        ),
        "value_coerced": predicts(
            "it succeeds and leaves another text", **_WORKS, edit_is_accepted=True, text_is_as_asked=False
        ),
        "not_read_back": predicts("the read does not show even a plain edit", plain_edit_shows=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            for operation in resource.edits:
                if (edit := edit_of(docs.tools[operation])) and stated.edits_literally(docs, operation):
                    yield self.check(
                        operation, edit.path(edit.old), "Any passage can be replaced.", "any_text", "blank"
                    )
                    yield self.check(operation, edit.path(edit.new), "It is stored as it is sent.", "verbatim", "signs")

    async def run(self, probe: Probe) -> None:
        rows, operation, edit = probe.rows, probe.check.operation, edit_of(probe.docs.tools[probe.check.operation])
        if edit is None:
            raise Inconclusive("the tool no longer takes an old and a new text")
        first, second, third = (rows.custody.new_mark() for _ in range(3))
        row, plain = await row_with(probe, probe.resource, f"{first} {second}"), f"{first} {third}"
        old, new = (" ", "-") if probe.check.variant == "blank" else (third, f"{second} {_SIGNS} {second}")
        probe.note(plain=plain, asked=plain.replace(old, new))
        for label, body in (("control", edit.body(second, third)), ("edit", edit.body(old, new))):
            await rows.update(probe, operation, row, body, label)
            await rows.finder.read(probe, row, f"after {label}")
        await rows.discard(row)

    def observe(self, history: History) -> Edited:
        def shows(label: str, note: str) -> bool:
            return any(history.notes[note] in text for text in texts_in(history.ok(label).body))

        if not (history["control"].ok and shows("after control", "plain")):
            return Edited(False)
        if history["edit"].rejected:
            return Edited(True, False)
        history.ok("edit")
        return Edited(True, True, shows("after edit", "asked"))

    def extent(self, history: History, seen: Edited) -> str:
        return "for a space" if history.check.variant == "blank" else "for text with dollar signs and backslashes"

    def faults(self, history: History, seen: Edited, kind: str) -> Iterator[Fault]:
        what = "A passage of white space alone" if history.check.variant == "blank" else f"A text with `{_SIGNS}` in it"
        if kind == "value_coerced":
            detail = VALUE_COERCED.detail(field=history.check.name, change="changed")
            yield history.saw(VALUE_COERCED, f"{what} is not taken literally.", detail=detail)
        else:
            rules = REQUIREMENT_UNDOCUMENTED.detail(location="body", rules={})
            yield history.saw(REQUIREMENT_UNDOCUMENTED, f"{what} is refused.", detail=rules)


@dataclass(frozen=True)
class Excerpt:
    inner_range_gives_a_part: bool
    range_past_the_end_gives_lines: bool | None = None


class LineRange(Experiment[Excerpt]):
    name = "line_range"
    seeks = "bound_differs"
    template = "boundary"
    phase = "write"
    rivals: ClassVar = {
        "docs": predicts(
            "a range past the end gives no line, or is refused",
            inner_range_gives_a_part=True,
            range_past_the_end_gives_lines=False,
        ),
        "bound_differs": predicts(
            "it gives lines that are not in it", inner_range_gives_a_part=True, range_past_the_end_gives_lines=True
        ),
        "no_excerpt": predicts("a range within the text does not give a part of it", inner_range_gives_a_part=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            owners = [
                name
                for name, each in docs.model.resources.items()
                if text_field(docs, each) and argument_naming(docs, operation, each)
            ]
            if owners and (ends := stated.line_range(docs, operation)):
                claim = "Only lines of the range are given."
                yield self.check(operation, ends[0], claim, "line_range", end=ends[1], resource=owners[0])

    async def run(self, probe: Probe) -> None:
        check, lines = probe.check, [probe.rows.custody.new_mark() for _ in range(_LINES)]
        probe.note(lines=lines)
        row = await row_with(probe, probe.docs.model.resources[check.setup["resource"]], "\n".join(lines))
        call = await call_about(probe, row)
        for label, (start, end) in {"within": (2, 3), "past": (50, 60)}.items():
            await probe.call(label, with_inputs(call, {check.name: start, check.setup["end"]: end}))
        await probe.rows.discard(row)

    def observe(self, history: History) -> Excerpt:
        lines, past = set(history.notes["lines"]), history["past"]
        if not 0 < len(lines.intersection(marks_in(history.ok("within").body))) < _LINES:
            return Excerpt(False)
        return Excerpt(True, past.ok and not lines.isdisjoint(marks_in(past.body)))

    def extent(self, history: History, seen: Excerpt) -> str:
        return "for a range past the end"

    def faults(self, history: History, seen: Excerpt, kind: str) -> Iterator[Fault]:
        advice = "Check the length of the text first: a range past its end is not empty."
        observed = f"Lines 50 to 60 of a text of {_LINES} lines give some of its lines."
        yield history.saw(BOUND_DIFFERS, observed, detail=BOUND_DIFFERS.detail(past_end=True, advice=advice))
