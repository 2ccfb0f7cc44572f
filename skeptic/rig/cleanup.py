"""Remove everything that Skeptic created, including what was saved behind an error, and say what could not be."""

from __future__ import annotations

import contextlib
import re
import time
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
from skeptic.rig.sweep import Sweep, places, sweep
from skeptic.rig.unanswered import account_for
from skeptic.rig.vouching import read_proof
from skeptic.targets.custody.holdings import Intent, Row
from skeptic.targets.gate import Withheld

# With more rows than this under one of our parents, deleting the parent is tried first.
_MANY = 100
_FEW = 3  # is enough where the docs promise it
_WITH_IT = re.compile(
    r"(?i)^(?!.*\b(not|never|unless|first|kept|keeps?|remains?|stays?)\b).*(delet|remov).*(with it|too|as well|also)"
)


async def clean_up(rows: Rows) -> None:
    custody = rows.custody
    # What an earlier clean-up was unsure of stands until another run writes.
    unsure = [note for note in custody.unsure if custody.is_swept and "searched" not in note]
    custody.is_undoing = True
    try:
        await _check_damage(rows)
        groups: dict[str, list[Intent]] = defaultdict(list)
        for intent in custody.intents.values():
            groups[repr((intent.resource, intent.scope))].append(intent)
        for notes in await together(account_for(rows, intents) for intents in groups.values()):
            unsure += notes
        await rows.restore()
        await _remove_ours(rows)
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
        await _remove_ours(rows)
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


async def _remove_ours(rows: Rows) -> None:
    custody = rows.custody
    await _read_proofs(rows)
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


async def _read_proofs(rows: Rows) -> None:
    """A counted id may have passed to another row since we last saw ours. One page vouches for many."""
    custody, began = rows.custody, time.time()
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in custody.live:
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


async def _remove_all(rows: Rows, doomed: list[Row]) -> None:
    async def remove(row: Row) -> None:
        janitor = Janitor(rows.session)
        async with janitor.turn():
            await _remove(rows, janitor, row)

    await together(map(remove, doomed))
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
    janitor = Janitor(rows.session)
    await _remove(rows, janitor, parent)
    for name in dict.fromkeys(row.resource for row in children) if parent.gone else ():
        alike = [row for row in children if row.resource == name]
        with contextlib.suppress(Inconclusive):
            # Both ends, since one row may be in a state that is not served.
            if not any([await rows.finder.read(janitor, row, "read") for row in dict.fromkeys((alike[0], alike[-1]))]):
                for row in alike:
                    rows.custody.removed(row)
