"""What an update does to the fields that it does not name."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import History, Probe
from skeptic.experiments.writes.outcomes import Expected
from skeptic.experiments.writes.round_trip import last_seen, shown, writable
from skeptic.rig import bodies
from skeptic.rig.session import Caller, Inconclusive
from skeptic.targets.custody.holdings import Row

WATCHED: Expected = {"change_shows": True, "other_fields_held_values": True}
STALE_READ = predicts("the read did not show the change itself", change_shows=False)


@dataclass(frozen=True)
class Seen:
    change_shows: bool
    other_fields_held_values: bool
    some_were_reset: bool
    some_were_kept: bool
    watched: int


def observed(history: History, watched: int, *, reset: int, kept: int) -> Seen:
    return Seen(all(shown(history, "after", history.notes["changed"])), watched > 0, reset > 0, kept > 0, watched)


async def filled_row(probe: Probe, state: str | None = None) -> Row:
    """A row whose fields all hold something else than a plain row's, since only then can a reset be seen."""
    rows, resource, operation = probe.rows, probe.resource, probe.check.operation
    plain = await rows.plain(resource)

    async def unusual(key: str, but: list[str]) -> dict[str, Json]:
        values = {}
        usable = [*rows.optional(key), state]
        for field in writable(probe.docs, resource, key):
            if field.path in usable and field.path not in but:
                with contextlib.suppress(Inconclusive):
                    values[field.path] = await rows.another(key, field, [rows.field_of(plain, resource, field.path)])
        return values

    at_birth = await unusual(resource.create or "", [])
    made = await rows.create(probe, resource, values=at_birth)
    row = made.row or (await rows.create(probe, resource)).needed
    later = await unusual(operation, list(at_birth) if made.row else [])
    text = bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]
    witness = {each.path: await rows.fresh(operation, each) for each in text} if later else {}
    # This update must not be the one that loses them.
    again = [each.path for each in writable(probe.docs, resource, operation) if made.row and each.path in at_birth]
    filling = {path: at_birth[path] for path in again} | later | witness
    is_set = bool(later) and (await rows.update(Caller(probe.session), operation, row, filling)).ok
    await rows.finder.read_back(probe, row, "before", rows.shows(resource, witness) if is_set else None)
    probe.note(
        key=row.key, plain={name: value for name, value in dotted.leaves(plain, depth=5) if not isinstance(value, dict)}
    )
    return row


def changeable(probe: Probe) -> list[Field]:
    """The fields by which to make one ordinary change, text first."""
    rows, resource, operation = probe.rows, probe.resource, probe.check.operation
    text, usable = bodies.editable(probe.docs, operation, rows.recipes[resource.name]), rows.optional(operation)
    others = [each for each in writable(probe.docs, resource, operation) if each.path in usable and each not in text]
    return [*text, *(each for each in others if each.schema.type != "array")]


def left_out(history: History) -> Iterator[tuple[Field, Json, Json]]:
    """Each field that held something unusual and that the write did not name, with its value before and after."""
    write, before, after = history.ok("write"), last_seen(history, "before"), last_seen(history, "after")
    resource, docs = history.resource, history.docs
    sent = [
        identity.own_member(identity.own_name(path, resource)) for path, _ in dotted.leaves(write.call.body, depth=4)
    ]
    written = [identity.row_field(path, resource) for path, _ in dotted.leaves(write.call.body, depth=4)]
    form = docs.form(history.check.operation) | (docs.form(resource.create) if resource.create else {})
    for path, field in form.items():
        name = identity.row_field(path, resource)
        old = dotted.get(before, name)
        is_usual = compare.is_empty(old) or old == history.notes["plain"].get(name, ABSENT)
        is_named = identity.own_member(identity.own_name(path, resource)) in sent or name in written
        if not (is_named or is_usual or field.is_version):
            yield field, old, dotted.get(after, name)
