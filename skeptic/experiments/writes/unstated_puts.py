"""A PUT whose docs do not say whether it merges or replaces. The wire says which, and it must then keep to that."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.stated import writes as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import shown, writable, writes
from skeptic.experiments.writes.updates import STALE_READ, changeable, filled_row, left_out
from skeptic.kinds.replace_merges import REPLACE_MERGES
from skeptic.kinds.update_clobbers import UPDATE_CLOBBERS
from skeptic.rig import bodies
from skeptic.rig.session import Budget, Inconclusive
from skeptic.targets.custody.replies import marks_in

_SIBLINGS = 3
_CONTROL = "sibling "
KEPT, RESET, SOME_RESET, NONE_HELD = "kept", "reset", "some reset", "none held a value"


@dataclass(frozen=True)
class Seen:
    change_shows: bool
    fields_left_out: str
    stands_beside_a_patch: bool
    is_seen_to_merge: bool  # it, or else another PUT of this API, keeps most of what is left out
    watched: int


_ALONE = {"change_shows": True, "stands_beside_a_patch": False}
_BESIDE = {"change_shows": True, "stands_beside_a_patch": True}


class UnstatedPut(Experiment[Seen]):
    name = "unstated_put"
    seeks = "update_clobbers"
    template = "round_trip"
    phase = "write"
    calls = 6
    budget = Budget(calls=120)
    rivals: ClassVar = {
        "docs": predicts(
            "the only update keeps what it leaves out, and one beside a PATCH resets it", **_ALONE, fields_left_out=KEPT
        ).otherwise(**_BESIDE, fields_left_out=RESET),
        "update_clobbers": predicts(
            "it merges, yet resets a field", **_ALONE, fields_left_out=(RESET, SOME_RESET), is_seen_to_merge=True
        ),
        "replace_merges": predicts(
            "though a PATCH is there for that, it keeps a field that it leaves out",
            **_BESIDE,
            fields_left_out=(KEPT, SOME_RESET),
        ),
        "replaces": predicts(
            "it resets what it leaves out, as a PUT may",
            **_ALONE,
            fields_left_out=(RESET, SOME_RESET),
            is_seen_to_merge=False,
        ),
        "stale_read": STALE_READ,
        "nothing_to_lose": predicts(
            "no other field could be given a value to lose", change_shows=True, fields_left_out=NONE_HELD
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in _unstated(docs):
            if _has_patch(docs, operation):
                yield self.check(operation, None, "Beside a PATCH, a PUT replaces the row.", "replaces", "first")
                continue
            # A flag can be moved from its usual value as well as back to it.
            has_flag = any(each.schema.type == "boolean" for each in docs.form(operation).values())
            for variant in ("first", "second", *["plain"] * has_flag):
                claim = "The only update of a row treats the fields that it leaves out alike."
                yield self.check(operation, None, claim, "partial_update", variant)

    async def run(self, probe: Probe) -> None:
        await _one_change(probe)
        docs, operation = probe.docs, probe.check.operation
        fates = _fates(History(docs, probe.check, probe.seen, probe.notes))
        if _has_patch(docs, operation) or not _lost(fates) or _merges(fates) or not _is_loose(docs, operation):
            return
        if await _merges_too(probe, operation, "first" if probe.check.variant == "second" else "second"):
            return
        for sibling in [each for each in _unstated(docs) if each != operation and _is_loose(docs, each)][:_SIBLINGS]:
            if not docs.withheld(sibling) and await _merges_too(probe, sibling, "first"):
                return

    def observe(self, history: History) -> Seen:
        fates, changed = _fates(history), history.notes["changed"]
        lost = len(_lost(fates))
        left = NONE_HELD if not fates else KEPT if not lost else RESET if lost == len(fates) else SOME_RESET
        control = _control(history)
        return Seen(
            # A write that changes nothing shows only by what it takes away.
            all(shown(history, "after", changed)) if changed else bool(lost) or not fates,
            left,
            _has_patch(history.docs, history.check.operation),
            _merges(fates) or bool(control and _only_merges(control)),
            len(fates),
        )

    def extent(self, history: History, seen: Seen) -> str:
        return f"{seen.watched} other fields are {seen.fields_left_out}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        for field, is_kept in _fates(history):
            name = identity.row_field(field.path, history.resource)
            if kind == "replace_merges" and is_kept:
                # With no value to clear it by: the docs promise no replacement, so a guard must not make one.
                holder = field.path.rpartition(".")[0]
                is_with_holder = holder and dotted.get(history["write"].call.body, holder) is ABSENT
                left = "leaves out the object that holds it" if is_with_holder else "leaves it out"
                told = f"A PUT that {left} keeps its old value, as a PATCH would."
                yield history.saw(REPLACE_MERGES, told, parameter=field.path, detail=REPLACE_MERGES.detail(field=name))
            elif kind == "update_clobbers" and not is_kept:
                yield history.saw(
                    UPDATE_CLOBBERS,
                    "An update that leaves it out changes it, though a PUT here keeps other fields.",
                    parameter=field.path,
                    detail=UPDATE_CLOBBERS.detail(field=name),
                )


def _unstated(docs: Docs) -> list[str]:
    return [
        operation
        for resource, operation in writes(docs)
        if operation in resource.updates and docs.operations[operation].method == "PUT" and operation not in docs.tools
        if not (docs.promise(operation, None, "partial_update") or stated.says_what_stays(docs, operation))
    ]


def _has_patch(docs: Docs, operation: str) -> bool:
    return operation.replace("PUT", "PATCH", 1) in docs.contract.operations


def _is_loose(docs: Docs, operation: str) -> bool:
    """A replacement insists on what a row cannot be without."""
    return not any(each.required for each in docs.form(operation).values())


async def _one_change(probe: Probe) -> None:
    """Change one field and leave out all that is optional."""
    rows, resource, operation, variant = probe.rows, probe.resource, probe.check.operation, probe.check.variant
    plain, form = await rows.plain(resource), probe.docs.form(operation)
    recipe = rows.recipes[resource.name]
    fields = changeable(probe)[variant == "second" :][:1]
    # A replacement would take the mark from a row that has it nowhere else.
    lasting = [each for each in probe.docs.form(resource.create or "").values() if each.path not in form]
    is_marked_anyway = any(marks_in(rows.field_of(plain, resource, each.path)) for each in lasting if each.is_text)
    text = bodies.editable(probe.docs, operation, recipe)
    if not (is_marked_anyway or any(each in fields or each.required for each in text)):
        fields = [*fields, *text[:1]] if fields else []
    if not fields and not (is_marked_anyway and _is_loose(probe.docs, operation)):
        raise Inconclusive("it has no other field to change")
    if variant == "plain":
        row = (await rows.create(probe, resource)).needed
        await rows.finder.read_back(probe, row, "before")
        probe.note(key=row.key, plain={})
    else:
        row = await filled_row(probe)
    changed = {
        each.path: await rows.another(operation, each, [rows.field_of(row.data, resource, each.path)])
        for each in fields
    }
    omitted = {path: ABSENT for path, each in form.items() if not (each.required or path in recipe.needed)}
    probe.note(changed=changed)
    if (await rows.update(probe, operation, row, omitted | changed)).ok:
        await rows.finder.read_back(probe, row, "after", rows.shows(resource, changed))


async def _merges_too(probe: Probe, operation: str, variant: str) -> bool:
    """Make the same change through another field or another PUT, and cite it if that keeps all the rest."""
    check = replace(probe.check, operation=operation, variant=variant)
    other = Probe(probe.rows, check, UnstatedPut.budget, since=probe.since, earlier=[], is_first=False)
    with contextlib.suppress(Inconclusive):
        await _one_change(other)
        if _only_merges(History(probe.docs, check, other.seen, other.notes)):
            probe.seen += [(_CONTROL + label, each) for label, each in other.seen]
            probe.note(control={"operation": operation, "variant": variant, "notes": other.notes})
            return True
    return False


def _control(history: History) -> History | None:
    if not (control := history.notes.get("control")):
        return None
    seen = [(label.removeprefix(_CONTROL), each) for label, each in history.seen if label.startswith(_CONTROL)]
    check = replace(history.check, operation=control["operation"], variant=control["variant"])
    return History(history.docs, check, seen, control["notes"])


def _only_merges(history: History) -> bool:
    fates, changed = _fates(history), history.notes["changed"]
    return bool(fates and changed) and not _lost(fates) and all(shown(history, "after", changed))


def _lost(fates: list[tuple[Field, bool]]) -> list[Field]:
    return [field for field, is_kept in fates if not is_kept]


def _merges(fates: list[tuple[Field, bool]]) -> bool:
    """A replacement may spare a field or two, such as a state."""
    return len(fates) > 3 * len(_lost(fates))


def _fates(history: History) -> list[tuple[Field, bool]]:
    """Each field that the PUT could have named and did not, and whether it kept its value."""
    form = {each.path: each for each in writable(history.docs, history.resource, history.check.operation)}
    watched = [each for each in left_out(history) if each[0].path in form]
    if history.check.variant == "plain":  # in a plain row, a field that is reset looks kept
        watched = [(field, old, new) for field, old, new in watched if isinstance(old, bool) and new is (not old)]
    fates, is_alone = [], not _has_patch(history.docs, history.check.operation)
    for field, old, new in watched:
        usual = history.notes["plain"].get(identity.row_field(field.path, history.resource), ABSENT)
        default = form[field.path].schema.default
        is_stated = default not in (ABSENT, None) and new == default and is_alone
        # Any other new value may follow from the change, as a slug follows a name.
        is_reset = compare.is_empty(new) or new == usual or isinstance(new, bool)
        if new == old or (is_reset and not is_stated):
            fates.append((form[field.path], new == old))
    return fates
