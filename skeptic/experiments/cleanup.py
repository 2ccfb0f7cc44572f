"""Remove everything that Skeptic created, including what was saved behind an error."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict

from skeptic.contract import dotted, identity, naming, prose
from skeptic.experiments.finder import is_made_by
from skeptic.experiments.rows import Rows
from skeptic.experiments.session import Caller, Inconclusive, together
from skeptic.experiments.survey import creation_order
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.custody import Intent, Row, marks_in
from skeptic.targets.gate import Withheld

# With more rows than this under one of our parents, deleting the parent is tried first.
_MANY = 100
_OVERLAP = 6  # creates that can be under way together
_WIDEST_GAP = 100
_FEW = 3  # is enough where the docs promise it
_WITH_IT = re.compile(
    r"(?i)^(?!.*\b(not|never|unless|first|kept|keeps?|remains?|stays?)\b).*(delet|remov).*(with it|too|as well|also)"
)


class _Janitor(Caller):
    """Its calls go out even when the budget is spent."""

    async def call(self, label: str, call: Call) -> Exchange:
        return self.saw(label, await self.session.send(call, urgent=True))


async def clean_up(rows: Rows) -> list[Row]:
    """Returns the rows that could not be removed."""
    custody = rows.custody
    places: dict[str, list[Intent]] = defaultdict(list)
    for intent in custody.intents.values():
        places[repr((intent.resource, intent.scope))].append(intent)
    await together(_account_for(rows, intents) for intents in places.values())

    parents = {name for row in custody.live for name in row.scope if name != row.resource}
    for parent in [row for row in custody.live if row.resource in parents]:
        children = [] if parent.gone else rows.custody.under(parent)
        referrers = [] if parent.gone else _referring_to(rows, parent)
        children += referrers if referrers and _cascades(rows, parent, referrers) else []
        if len(children) > (_FEW if _cascades(rows, parent, children) else _MANY):
            await _remove_with_children(rows, parent, children)
    # A second pass catches a row whose dependants turned out to be of a later resource.
    for resource in 2 * creation_order(rows.docs)[::-1]:
        await _remove_all(rows, [row for row in custody.live if row.resource == resource.name])
    for row in custody.live if custody.disposable else ():
        custody.removed(row)  # the user throws the target away, so no later run should look for them
    return custody.live


def _cascades(rows: Rows, parent: Row, children: list[Row]) -> bool:
    """Whether the docs say that deleting the parent deletes such children."""
    delete = rows.docs.model.resources[parent.resource].delete
    told = [each for each in prose.sentences(rows.docs.text(delete) if delete else "") if _WITH_IT.search(each)]
    nouns = {naming.noun(row.resource) for row in children}
    return any(nouns <= {naming.singular(word) for word in naming.words(each)} for each in told)


def _referring_to(rows: Rows, parent: Row) -> list[Row]:
    """Rows that have it as their one required reference, and so belong to it in all but their path."""
    fields = {}
    for name, resource in rows.docs.model.resources.items():
        form = rows.docs.form(resource.create).values() if resource.create and not resource.parents else ()
        required = [each for each in form if each.reference and each.required]
        if [each.reference for each in required] == [parent.resource] and resource.read:
            fields[name] = identity.row_field(required[0].path, resource)
    own = (row for row in rows.custody.live if row.resource in fields)
    return [row for row in own if dotted.get(row.data, fields[row.resource]) == parent.key[-1]]


async def _account_for(rows: Rows, intents: list[Intent]) -> None:
    janitor, custody = _Janitor(rows.session), rows.custody
    resource = rows.docs.model.resources.get(intents[0].resource)
    if resource is None:
        return
    for _ in range(3):
        with contextlib.suppress(Inconclusive):
            if resource.name in intents[0].scope:
                # We chose the id and saw it free, so whatever is there now is ours.
                if not all(each.refused for each in intents):
                    custody.adopt(resource.name, intents[0].scope, {}).doubted = True
            else:
                since = max((each.at for each in intents if not each.refused), default=None)
                found = marks_in(
                    [row.data for row in await rows.finder.search(janitor, intents, "sweep", since=since, widely=True)]
                )
                for intent in intents:
                    if intent.marks and not intent.refused and not set(intent.marks) & set(found):
                        await _look_between_ids(rows, janitor, intent)
            for intent in intents:
                custody.account(intent)
            return


async def _look_between_ids(rows: Rows, janitor: Caller, intent: Intent) -> None:
    """A row that no listing shows can still be read, if ids are counted and those made around it leave a small gap."""
    resource, custody = rows.docs.model.resources[intent.resource], rows.custody
    alike = [row for row in custody.rows if row.resource == resource.name and str(row.key[-1]).isdecimal()]
    before = [int(row.key[-1]) for row in alike if (row.record or 0) < intent.record]
    after = [int(row.key[-1]) for row in alike if (row.record or 0) > intent.record]
    if not (resource.read and before and len(resource.key) == 1):
        return
    low, high = max(before), max(after[:_OVERLAP], default=max(before) + _OVERLAP)
    known = {*before, *after}
    widest = 2 * _OVERLAP if rows.session.paced else _WIDEST_GAP
    for number in range(low + 1, high + 1) if high - low <= widest else ():
        scope = intent.scope | {resource.name: (type(alike[0].key[-1])(number),)}
        data = None if number in known else await rows.finder.read(janitor, Row(resource.name, scope), "gap")
        if data and is_made_by(intent, data, resource):
            custody.adopt(resource.name, scope, data)
            return


async def _remove_all(rows: Rows, doomed: list[Row]) -> None:
    async def remove(row: Row) -> None:
        janitor = _Janitor(rows.session)
        async with janitor.turn():
            await _remove(rows, janitor, row)

    await together(map(remove, doomed))
    for row in doomed:
        # Rows with no delete of their own leave with their parent.
        for child in rows.custody.under(row) if row.gone else ():
            rows.custody.removed(child)


async def _remove(rows: Rows, janitor: Caller, row: Row) -> None:
    resource = rows.docs.model.resources[row.resource]
    with contextlib.suppress(Inconclusive, Withheld):
        if row.doubted and resource.read:
            data = await rows.finder.read(janitor, row, "read")
            if data is not None and not marks_in(data):
                rows.custody.removed(row)
                return
        if (await rows.delete(janitor, row)).status in (403, 404):
            # Reported as made but never stored, or gone with its parent.
            is_there = resource.read and await rows.finder.read(janitor, row, "read") is not None
            if not is_there and rows.custody.deletable.get(resource.name, True):
                rows.custody.removed(row)


async def _remove_with_children(rows: Rows, parent: Row, children: list[Row]) -> None:
    janitor = _Janitor(rows.session)
    await _remove(rows, janitor, parent)
    for name in dict.fromkeys(row.resource for row in children) if parent.gone else ():
        alike = [row for row in children if row.resource == name]
        with contextlib.suppress(Inconclusive):
            # Both ends, since one row may be in a state that is not served.
            if not any([await rows.finder.read(janitor, row, "read") for row in dict.fromkeys((alike[0], alike[-1]))]):
                for row in alike:
                    rows.custody.removed(row)
