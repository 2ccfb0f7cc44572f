"""Deleting rows of ours in few calls: their proofs by the page, and children with their parent where that works."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict

from skeptic.contract.model import identity
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT
from skeptic.english import naming
from skeptic.english.promises import prose
from skeptic.rig import walks
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive, Janitor, together
from skeptic.rig.survey import creation_order
from skeptic.rig.vouching import read_proof
from skeptic.targets.custody.holdings import Row
from skeptic.targets.gate import Withheld

# With more rows than this under one of our parents, deleting the parent is tried first.
_MANY = 100
_FEW = 3  # is enough where the docs promise it
_WORTH_A_TRY = 10  # children of one resource's rows, where nothing is known of a cascade
_WITH_IT = re.compile(
    r"(?i)^(?!.*\b(not|never|unless|first|kept|keeps?|remains?|stays?)\b).*(delet|remov).*(with it|too|as well|also)"
)


async def remove(rows: Rows, doomed: list[Row], began: float) -> None:
    """A reply that has shown a row's mark since `began` is proof enough."""
    by_resource: dict[str, list[Row]] = defaultdict(list)
    for row in doomed:
        by_resource[row.resource].append(row)
    order = [each.name for each in reversed(creation_order(rows.docs)) if each.name in by_resource]
    await _read_proofs(rows, doomed, began)
    for name in reversed(order):
        await _remove_families(rows, by_resource[name], order)
    # A second pass catches a row whose dependants turned out to be of a later resource.
    for name in 2 * order:
        await _remove_all(rows, [row for row in by_resource[name] if not row.gone])


async def _remove_families(rows: Rows, parents: list[Row], present: list[str]) -> None:
    """Smallest first, so that a cascade is tried on few rows before it is trusted with many."""
    name = parents[0].resource
    kinds = _dependants(rows, name, present)
    families = {row: (rows.custody.under(row), _referring_to(rows, row, kinds)) for row in parents if kinds}
    may_try = sum(len(under) + len(referrers) for under, referrers in families.values()) >= _WORTH_A_TRY
    may_try &= all(_can_be_watched(rows, name, kind, present) for kind in kinds)
    for parent, (under, referrers) in sorted(families.items(), key=lambda each: sum(map(len, each[1]))):
        whole = [row for row in dict.fromkeys([*under, *referrers]) if not row.gone]
        children = whole if referrers and _cascades(rows, parent, referrers) else under
        seen = {rows.custody.cascades.get((name, row.resource)) for row in whole}
        if parent.gone or not whole or False in seen:
            continue
        if len(children) > (_FEW if _cascades(rows, parent, children) else _MANY):
            await _remove_with_children(rows, parent, children)
        elif may_try and {row.resource for row in whole} == set(kinds) and (None in seen or len(whole) > _FEW):
            await _remove_with_children(rows, parent, whole)


def _dependants(rows: Rows, name: str, present: list[str]) -> list[str]:
    resources = (rows.docs.model.resources[each] for each in present)
    return [each.name for each in resources if name in (*each.parents, *each.references.values())]


def _can_be_watched(rows: Rows, parent: str, name: str, present: list[str]) -> bool:
    """Whether a child that outlived its parent could still be read and deleted, and nothing else hangs on it."""
    child, model = rows.docs.model.resources[name], rows.docs.model
    named = {owner for key in (child.read, child.delete) for owner, _ in model.bindings.get(key or "", {}).values()}
    is_free = bool(child.read and child.delete) and parent not in named and name in rows.custody.keyed
    return is_free and not (rows.custody.blocks(child, model.resources[parent]) or _dependants(rows, name, present))


async def _read_proofs(rows: Rows, doomed: list[Row], began: float) -> None:
    """A counted id may have passed to another row since we last saw ours. One page vouches for many."""
    custody = rows.custody
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in doomed:
        if (
            row.resource in rows.docs.model.resources
            and not custody.needs_no_proof(row)
            and (row.marked or row.doubted)
        ):
            groups[
                repr([(name, key) for name, key in row.scope.items() if name != row.resource] + [row.resource])
            ].append(row)

    def unseen(group: list[Row]) -> list[Row]:
        return [row for row in group if not row.gone and (row.doubted or row.seen_at < began)]

    async def read(row: Row) -> None:
        janitor = Janitor(rows.session)
        with contextlib.suppress(Inconclusive, Withheld):
            async with janitor.turn():
                await read_proof(rows.finder, janitor, row)

    async def listed(group: list[Row]) -> None:
        resource = rows.docs.model.resources[group[0].resource]
        if resource.name not in custody.keyed:
            await read(group[0])
        for view in rows.finder.views(resource, group[0].scope)[: len(unseen(group)) > 1]:
            with contextlib.suppress(Inconclusive, Withheld):
                most = len(group) // 10 + 1
                await walks.walk(Janitor(rows.session), view, "proof", pages=most, until=lambda _: not unseen(group))

    await together(map(listed, groups.values()))
    await together(read(row) for group in groups.values() for row in unseen(group))


def _cascades(rows: Rows, parent: Row, children: list[Row]) -> bool:
    """Whether the docs say that deleting the parent deletes such children."""
    delete = rows.docs.model.resources[parent.resource].delete
    told = [each for each in prose.sentences(rows.docs.text(delete) if delete else "") if _WITH_IT.search(each)]
    nouns = {naming.noun(row.resource) for row in children}
    return any(nouns <= {naming.singular(word) for word in naming.words(each)} for each in told)


def _referring_to(rows: Rows, parent: Row, kinds: list[str]) -> list[Row]:
    """Rows that have it as their one required reference, and so belong to it in all but their path."""
    fields = {}
    for name in kinds:
        resource = rows.docs.model.resources[name]
        form = rows.docs.form(resource.create).values() if resource.create and not resource.parents else ()
        required = [each for each in form if each.reference and each.required]
        if [each.reference for each in required] == [parent.resource] and resource.read:
            fields[name] = identity.row_field(required[0].path, resource)
    own = (row for name in fields for row in rows.custody.live_of(name))
    return [row for row in own if dotted.get(row.data, fields[row.resource]) == parent.key[-1]]


async def _remove_all(rows: Rows, doomed: list[Row]) -> None:
    async def remove_one(row: Row) -> None:
        janitor = Janitor(rows.session)
        async with janitor.turn():
            await _remove(rows, janitor, row)

    await together(map(remove_one, doomed))
    for row in doomed:
        # Rows with no delete of their own leave with their parent.
        for child in rows.custody.under(row) if row.gone else ():
            rows.custody.removed(child)


async def _remove(rows: Rows, janitor: Caller, row: Row) -> None:
    custody, resource = rows.custody, rows.docs.model.resources[row.resource]
    try:
        answer = await rows.delete(janitor, row)
        if not (row.gone or answer.noise or answer.status in (401, 404)) and await _made_plain(rows, janitor, row):
            answer = await rows.delete(janitor, row)
        if not row.gone and (answer.status in (403, 404) or answer.task_failed):
            # Reported as made but never stored, or gone with its parent. If it is still listed, the sweep finds it.
            is_there = await rows.finder.read(janitor, row, "read") is not None
            if not is_there and custody.deletable.get(resource.name, True) and not row.was_lost:
                custody.removed(row)
        why = f"{resource.delete} answered {answer.answer if answer.status else 'nothing'}"
        if answer.status == 401:
            why += "; check the credentials (-H)"
        elif answer.status in (400, 404, 422):
            setting = f"`key` under [resources.{resource.name}] in skeptic.toml"
            why += f"; if its path takes another field than `{resource.key[-1]}`, set {setting}"
    except (Inconclusive, Withheld) as reason:
        why = str(reason)
    if not row.gone:
        custody.stuck(row, why)


async def _made_plain(rows: Rows, janitor: Caller, row: Row) -> bool:
    """A state may be what keeps a row from being deleted. Returns whether it was taken out of one."""
    resource = rows.docs.model.resources[row.resource]
    first = next((each for each in rows.custody.rows if each.resource == row.resource and each.deleted), None)
    for operation in resource.updates[:1]:
        values = {}
        for path, field in rows.docs.form(operation).items():
            plain = rows.field_of(first.data if first else {}, resource, path)
            plain = plain if plain is not ABSENT else False if field.schema.type == "boolean" else field.schema.default
            is_state = field.is_state or field.schema.enum or field.schema.type == "boolean"
            if (
                is_state
                and plain not in (ABSENT, None)
                and rows.field_of(row.data, resource, path) not in (ABSENT, plain)
            ):
                values[path] = plain
        with contextlib.suppress(Inconclusive, Withheld):
            return bool(values) and (await rows.update(janitor, operation, row, values, "plain")).ok
    return False


async def _remove_with_children(rows: Rows, parent: Row, children: list[Row]) -> None:
    custody, janitor = rows.custody, Janitor(rows.session)
    with contextlib.suppress(Inconclusive, Withheld):
        await rows.delete(janitor, parent)
    for name in dict.fromkeys(row.resource for row in children):
        alike = [row for row in children if row.resource == name]
        # Both ends, since one row may be in a state that is not served.
        has_left = parent.gone and all([await _is_gone(rows, row) for row in dict.fromkeys((alike[0], alike[-1]))])
        custody.cascades[parent.resource, name] = has_left
        for row in alike if has_left else ():
            for each in (row, *custody.under(row)):
                custody.removed(each)


async def _is_gone(rows: Rows, row: Row) -> bool:
    """A server error may be how an orphan is answered."""
    janitor = Janitor(rows.session)
    with contextlib.suppress(Inconclusive, Withheld):
        return not await rows.finder.read(janitor, row, "read") and janitor.seen[-1][1].status not in (401, 500)
    return False
