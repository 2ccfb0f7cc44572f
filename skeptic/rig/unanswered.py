"""Finding out what became of creates whose answers did not say."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterable

from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive, Janitor, together
from skeptic.targets.custody.holdings import Intent, Row
from skeptic.targets.custody.replies import as_text, key_of, own_marks
from skeptic.targets.gate import Withheld


async def account_for(rows: Rows, intents: Iterable[Intent], *, is_last: bool) -> list[str]:
    """Returns what the user must be told of those that could not be settled. They stay open until the last time."""
    groups: dict[str, list[Intent]] = defaultdict(list)
    for intent in intents:
        groups[repr((intent.resource, intent.scope))].append(intent)
    told = await together(_account_for_alike(rows, each, is_last) for each in groups.values())
    return [note for notes in told for note in notes]


async def _account_for_alike(rows: Rows, intents: list[Intent], is_last: bool) -> list[str]:
    janitor, custody = Janitor(rows.session), rows.custody
    resource = rows.docs.model.resources.get(intents[0].resource)
    for _ in range(3 if resource else 0):
        with contextlib.suppress(Inconclusive, Withheld):
            await _seek(rows, janitor, intents)
            notes = {each: note for each in intents if (note := await _unsettled(rows, janitor, each))}
            for intent in (each for each in intents if is_last or each not in notes):
                custody.account(intent)
            return list(notes.values())
    return []


async def _seek(rows: Rows, janitor: Caller, intents: list[Intent]) -> None:
    resource, scope = rows.docs.model.resources[intents[0].resource], intents[0].scope
    since = max((each.at for each in intents if not each.refused), default=None)
    if resource.name in scope and resource.read:
        async for _ in janitor.looks(since or 0, rows.session.patience(resource.read) if since else 0, sparse=True):
            if await rows.finder.read(janitor, Row(resource.name, scope), "sought") is not None:
                rows.custody.claim(intents[-1], scope[resource.name], janitor.seen[-1][1])
                break
        for intent in intents:
            intent.was_sought = True
        return
    await rows.finder.search(janitor, intents, "sought", since=since, widely=True)
    await _look_between_ids(rows, janitor, intents)


async def _unsettled(rows: Rows, janitor: Caller, intent: Intent) -> str | None:
    custody, resource = rows.custody, rows.docs.model.resources[intent.resource]
    goes_with_parent = any(custody.holds(name, intent.scope) for name in custody.addressed_by(resource))
    if goes_with_parent or (intent.refused and not intent.unproved) or intent.rows:
        return None
    if intent.unproved:
        name = Row(resource.name, {resource.name: intent.unproved}).name
        return f"{name} came of a create, and was left because nothing proves that it is new"
    if intent.marks:
        where = f"a row of {resource.name} with the mark {intent.marks[0]}"
        return None if intent.was_sought else f"a create may have made {where}, and no listing could show it"
    # With no mark, all that can be known is whether any row has appeared since.
    before, view = custody.census_before(resource, intent), rows.lookout.view(resource, intent.scope)
    listed = await rows.lookout.walk(janitor, view, "sought") if view and before else None
    if before and listed and listed.complete:
        keys = (key for data in listed.rows if (key := key_of(resource, data)) and not own_marks(data))
        new = [key for key in keys if before.lacks(resource, key)]
        new = [key for key in new if not custody.holds(resource.name, intent.scope | {resource.name: key})]
        names = ", ".join("/".join(as_text(key)) for key in new[:5])
        return (
            f"a create with no place for a mark got no answer, and may have made {resource.name} {names}"
            if new
            else None
        )
    return f"a create with no place for a mark got no answer, and may have made a row of {resource.name}"


async def _look_between_ids(rows: Rows, janitor: Caller, intents: list[Intent]) -> None:
    """A row that no listing shows can still be read, if ids are counted and those made around it leave a small gap."""
    resource, custody = rows.docs.model.resources[intents[0].resource], rows.custody
    gaps = {each: custody.gap(each, paced=rows.session.paced) for each in intents}
    for key in dict.fromkeys(key for gap in gaps.values() for key in gap):
        waiting = [each for each, gap in gaps.items() if key in gap and not each.rows]
        row = Row(resource.name, intents[0].scope | {resource.name: key})
        data = await rows.finder.read(janitor, row, "gap") if waiting else None
        for intent in waiting:
            if data and own_marks(data) & (custody.sole_marks(intent) or set(intent.marks)):
                custody.claim(intent, key, janitor.seen[-1][1])
