"""Keeping within --max-objects: resources are taken a few at a time, and the rows of finished ones are removed."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from skeptic.rig.removal import remove
from skeptic.rig.rows import Rows
from skeptic.rig.unanswered import account_for

# By resource, about how many rows some work has at one time. It names those that the rows hang on or refer to.
Needs = Mapping[str, int]

_CALLS_A_ROW = 6  # at least, so a budget of calls is a limit on rows too


def batches(rows: Rows, needs: Mapping[str, Needs]) -> list[list[str]]:
    """The names of these pieces of work, in their order, cut where their rows would not fit together."""
    found: list[list[str]] = []
    taken: dict[str, int] = {}
    for name, own in needs.items():
        joint = jointly([taken, own])
        if not found or (joint != taken and _likely(rows, joint) > rows.custody.max_objects):
            found.append([])
            joint = dict(own)
        found[-1].append(name)
        taken = joint
    return found


def jointly(all_needs: Iterable[Needs]) -> dict[str, int]:
    joint: Counter[str] = Counter()
    for needs in all_needs:
        joint |= Counter(needs)
    return dict(joint)


async def make_room(rows: Rows, needs: Needs) -> None:
    """Rows stay for as long as there is room, since making them again costs calls. No experiment may be under way."""
    custody = rows.custody
    missing = {name: max(count - len(custody.live_of(name)), count // 4) for name, count in needs.items()}
    if _likely(rows, missing) > custody.room:
        await clear_out(rows, keep=needs)


async def clear_out(rows: Rows, keep: Collection[str] = ()) -> None:
    """Remove the rows of all other resources. What cannot be removed or accounted for is left to the clean-up."""
    custody, began = rows.custody, time.time()
    names = {row.resource for row in custody.live if not row.stuck} & rows.docs.model.resources.keys() - set(keep)
    if not (names and custody.allow_writes):
        return
    await account_for(rows, [each for each in custody.intents.values() if each.resource in names], is_last=False)
    await rows.restore()
    await remove(rows, [row for row in custody.live if row.resource in names and not row.stuck], began)

    rows.forget(names)


def _likely(rows: Rows, needs: Needs) -> int:
    resources, calls = rows.docs.model.resources, rows.session.gate.remaining_calls
    count = sum(each for name, each in needs.items() if not rows.cannot_make(resources[name]))
    return count if calls is None else min(count, calls // _CALLS_A_ROW)
