"""Remove everything that Skeptic created, including what was saved behind an error, and say what could not be."""

from __future__ import annotations

import contextlib
import time

from skeptic.rig.removal import remove
from skeptic.rig.rows import Rows
from skeptic.rig.session import Janitor
from skeptic.rig.sweep import Sweep, places, sweep
from skeptic.rig.unanswered import account_for
from skeptic.targets.gate import Withheld


async def clean_up(rows: Rows) -> None:
    custody = rows.custody
    # What an earlier clean-up was unsure of stands until another run writes.
    unsure = [note for note in custody.unsure if custody.is_swept and "searched" not in note]
    custody.is_undoing = True
    try:
        await _check_damage(rows)
        began = time.time()
        unsure += await account_for(rows, custody.intents.values(), is_last=True)
        await rows.restore()
        await remove(rows, custody.live, began)
        if custody.disposable:
            for row in custody.live:
                custody.removed(row)  # the user throws the target away, so no later run should look for them
            custody.swept([])
            return
        last = await _swept(rows)
        unsure += last.notes
        unsure += [f"{len(left):,} still show in {key}, though deleted" for key, left in last.lingering.items()]
        if custody.replaced:
            names = ", ".join(row.name for row in custody.replaced[:5])
            unsure.append(f"{len(custody.replaced):,} ({names}) no longer show Skeptic's mark, and were left alone")
        custody.swept(list(dict.fromkeys(unsure)))
    finally:
        custody.is_undoing = False


async def _swept(rows: Rows) -> Sweep:
    """The last search, after the removal of what earlier ones found and a wait for listings that lag."""
    where, began = places(rows), time.time()
    result = await sweep(rows, where)
    if result.found:
        await remove(rows, rows.custody.live, began)
        began, result = time.time(), await sweep(rows, where)
    for operation in list(result.lingering):
        again = [each for each in where if each[0] == operation]
        async for _ in Janitor(rows.session).looks(began, rows.session.patience(operation), sparse=True):
            result.lingering[operation] = (await sweep(rows, again)).lingering.get(operation, [])
            if not result.lingering[operation]:
                del result.lingering[operation]
                break
    return result


async def _check_damage(rows: Rows) -> None:
    """Someone may have repaired it since."""
    for damage in [each for each in rows.custody.damages if not each.mended and each.broken]:
        call = rows.session.ledger.exchange(damage.broken).call
        with contextlib.suppress(Withheld):
            again = await Janitor(rows.session).call("damage", call)
            if again.ok or again.status in (404, 410):
                rows.custody.mended(damage)
