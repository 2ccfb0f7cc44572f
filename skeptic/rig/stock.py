"""The rows that listing experiments look at: a few varied specimens, and enough plain ones to fill a page."""

from __future__ import annotations

import contextlib
import itertools
import math
import time
from collections.abc import Sequence

from skeptic.contract import hazards
from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, roles
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.rig import bodies, walks
from skeptic.rig.finder import LARGE_PAGE
from skeptic.rig.rows import NoSafeValue, Rows
from skeptic.rig.session import PATIENCE, Caller, Inconclusive
from skeptic.rig.values import Values
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import key_of
from skeptic.targets.gate import Withheld

SPECIMENS = 6
_FULLEST = 3  # the specimen with the large numbers; the last is plain
_AMPLE = 2000  # calls, with which rows of our own are worth their cost beside those that exist
LARGE = 12_345_678
# One more than the commonest unstated cap.
UNSTATED_PAGE = 51
_LOW_RUNGS = (31, UNSTATED_PAGE)
# One more than each of the larger ones.
_RUNGS = (101, 201, 251)
# Far beyond this a stated maximum is the size of an integer, not of a page.
_REAL_MAXIMUM = 100_000


def stated_maximum(docs: Docs, operation: str) -> int | None:
    size = docs.model.listings[operation].size
    largest = docs.promised(operation, size, "maximum") if size else None
    return int(largest) if largest and largest <= _REAL_MAXIMUM else None


def is_light(docs: Docs, resource: Resource) -> bool:
    """Whether rows are likely to be cheap. A top-level container (a repository, a database) often is not."""
    children = sum(resource.name in other.parents for other in docs.model.resources.values())
    return bool(resource.parents) or children < 2


def rows_wanted(docs: Docs, resource: Resource) -> int:
    """How many rows the listing must have for its page size and default to be tested."""
    if not resource.lists or not docs.model.listings[resource.lists[0]].size:
        return 0
    largest = stated_maximum(docs, resource.lists[0])
    return min(largest, LARGE_PAGE) + 1 if largest else UNSTATED_PAGE * is_light(docs, resource)


def states(docs: Docs, resource: Resource) -> list[tuple[str, Field, Json]]:
    """Each state that a row can be put in, and the operation that does it. An update is the safer way."""
    found: dict[str, list[tuple[str, Field, Json]]] = {}
    for operation in (*resource.updates, resource.create):
        if operation and not docs.withheld(operation):
            for path, field in docs.form(operation).items():
                choices = Values(docs, operation).choices(field)[:5] if field.is_state else []
                found[path] = found.get(path) or [(operation, field, value) for value in choices]
    return [state for each in found.values() for state in each]


def large_numbers(rows: Rows, operation: str) -> dict[str, Json]:
    """The largest ordinary value of each number, since some servers write those differently."""
    values, usable = Values(rows.docs, operation), rows.optional(operation)
    numbers = [each for each in rows.docs.form(operation).values() if each.schema.type in ("integer", "number")]
    plain = [
        each for each in numbers if each.path in usable and not (each.reference or each.is_version or each.schema.enum)
    ]
    amounts = [each for each in plain if naming.words(each.name)[-1:] not in (("at",), ("timestamp",))]
    limits = {
        each.path: values.limit(each, "maximum") or hazards.limit_elsewhere(rows.docs, operation, each, "maximum")
        for each in amounts
        if not hazards.may_be_id(each)
    }
    return {path: min(LARGE, limit or LARGE) for path, limit in limits.items() if limit is None or limit > 10_000}


async def stock(rows: Rows, resource: Resource, *, bulk: int) -> None:
    """`bulk` is the most rows that a listing is to be filled to. Above the commonest cap, one is filled further."""
    caller = Caller(rows.session)
    with contextlib.suppress(Inconclusive, Withheld):
        if not rows.specimens[resource.name]:
            await _specimens(rows, caller, resource)
            await _stateful(rows, caller, resource)
        if rows.session.is_store(resource):  # hundreds may exhaust the server
            return
        if bulk:
            await _bulk(rows, caller, resource, min(bulk, rows_wanted(rows.docs, resource)))
        if bulk > UNSTATED_PAGE and resource is _deepest(rows):
            await _deepen(rows, caller, resource)


async def _specimens(rows: Rows, caller: Caller, resource: Resource) -> None:
    """Made in three batches of time, with the first edited last, so that created and edited orders differ."""
    operation, made = resource.create or "", rows.specimens[resource.name]
    form, values = rows.docs.form(operation), Values(rows.docs, operation)
    usable = rows.optional(operation)
    for number in await _needed(rows, resource):
        is_new_batch = number in (2, 4) or (made and number > len(made))
        if is_new_batch and _needs_pause(rows.docs, resource, made[0]):
            await caller.sleep_until(math.floor(time.time()) + 1.02)
        varied: dict[str, Json] = {}
        mark = rows.custody.new_mark()
        for place, path in enumerate(usable if number < SPECIMENS - 1 else ()):
            field = form[path]
            if field.reference:
                varied[path] = await _references(rows, field, number)
            elif _is_tags(field) and not rows.recipes[resource.name].style.get(path):
                pool = values.items(field, 2, 0, rows.custody.run_mark + "tag")
                varied[path] = [pool, pool[:1], pool[1:] or pool][number % 3]
            elif field.schema.type != "string" or field.schema.enum:
                # Fields move out of step, so that no filter happens to pick the same rows as another.
                with contextlib.suppress(NoSafeValue):
                    varied[path] = await rows.ordinary(operation, field, "shelf", number + place * (number // 2), mark)
        varied |= large_numbers(rows, operation) if number == _FULLEST else {}
        also = usable if number < SPECIMENS - 1 else []
        scope = await rows.home(resource, "shelf")
        clash = rows.custody.clash(resource, scope, bodies.assemble(rows.docs, operation, varied, number, mark))
        varied = {path: value for path, value in varied.items() if path not in clash}
        created = await rows.create(caller, resource, "shelf", values=varied, also=also)
        blamed = {each.path for each in bodies.blamed(created.exchange, list(form.values()))} & set(varied)
        if not created.exchange.ok and blamed:
            kept = {path: value for path, value in varied.items() if path not in blamed}
            created = await rows.create(caller, resource, "shelf", values=kept, also=also)
        if not created.exchange.ok:
            created = await rows.create(caller, resource, "shelf")
        made.append(created.needed)
    for update in [each for each in resource.updates if not rows.docs.withheld(each)][:1]:
        for field in bodies.editable(rows.docs, update, rows.recipes[resource.name])[-1:]:
            await rows.update(caller, update, made[0], {field.path: await rows.fresh(update, field)})
    for row in made:
        row.data = row.data if len(row.data) > 1 else await rows.finder.read_back(caller, row, "read") or {}


async def _needed(rows: Rows, resource: Resource) -> Sequence[int]:
    """Which specimens to make. When calls are scarce: three for a second page, and a fourth to filter or sort by."""
    remaining, docs = rows.session.gate.remaining_calls, rows.docs
    if remaining is None or remaining >= _AMPLE:
        return range(SPECIMENS)
    if not resource.lists or await _others_suffice(rows, resource):
        return _FULLEST, SPECIMENS - 1
    offered = {roles.role_of(each, docs.model.listings[key]) for key in resource.lists for each in docs.inputs(key)}
    return 0, *[1] * bool(offered & {"filter", "search", "range", "sort"}), _FULLEST, SPECIMENS - 1


async def _others_suffice(rows: Rows, resource: Resource) -> bool:
    """Whether the rows that exist differ in each field of ours that the listing filters by."""
    docs, operation = rows.docs, resource.lists[0]
    scope = await rows.scope_for(operation, "shelf")
    seen = [each.data for each in rows.custody.sightings.of(resource) if each.parents == scope]
    fields = [identity.row_field(path, resource) for path in rows.optional(resource.create or "")]
    filtered = [
        field
        for each in docs.inputs(operation)
        if roles.role_of(each, docs.model.listings[operation]) in ("filter", "range")
        for field in (roles.filter_field(each, fields), *roles.range_fields(each, fields))
        if field
    ]
    return len(seen) >= SPECIMENS and all(len({repr(dotted.get(row, each)) for row in seen}) > 1 for each in filtered)


def ordinary(rows: Rows, resource: Resource) -> list[Row]:
    """The specimens that were put in no state. The last of them is plain."""
    in_states = set(map(id, rows.in_states[resource.name]))
    return [row for row in rows.specimens[resource.name] if id(row) not in in_states]


def _is_tags(field: Field) -> bool:
    return field.schema.type == "array" and field.schema.items is not None and field.schema.items.type == "string"


async def _references(rows: Rows, field: Field, number: int) -> Json:
    """Two referents, so that a filter has something to drop; a list takes one, the other, or both."""
    first, second = [await rows.reference(field, "shelf", each) for each in (0, 1)]
    return [first + second, first, second][number % 3] if isinstance(first, list) else (first, second)[number % 2]


def _needs_pause(docs: Docs, resource: Resource, row: Row) -> bool:
    """Whether rows made in one second would tie, in a listing that can be ordered or bounded by time."""
    stamps = [str(value) for path, value in dotted.leaves(row.data, depth=1) if "creat" in roles.stems(path)]
    stamps = [stamp for stamp in stamps if compare.magnitude(stamp)]
    is_coarse = bool(stamps) and all("." not in stamp and not (stamp.isdigit() and len(stamp) > 11) for stamp in stamps)
    return is_coarse and any(
        docs.promise(key, None, "order") or roles.role_of(each, None) in ("sort", "direction", "range")
        for key in resource.lists
        for each in docs.inputs(key)
    )


async def _stateful(rows: Rows, caller: Caller, resource: Resource) -> None:
    """A row in each state that a plain row is not in."""
    made = rows.specimens[resource.name]
    plain = made[-1].data
    for operation, field, value in states(rows.docs, resource)[:8]:
        name = identity.row_field(field.path, resource)
        if compare.same(value, dotted.get(plain, name)) or (value is False and name not in plain):
            continue
        if rows.custody.made_up.objection(operation, field, value):
            continue
        at_once = operation == resource.create and operation not in resource.updates
        created = await rows.create(caller, resource, "shelf", values={field.path: value} if at_once else {})
        if created.row and (at_once or (await rows.update(caller, operation, created.row, {field.path: value})).ok):
            made.append(created.row)
            rows.in_states[resource.name].append(created.row)


def _deepest(rows: Rows) -> Resource | None:
    """The one listing to fill past unstated caps, since a cap is seldom one listing's. Small rows cost least."""
    docs, resources = rows.docs, rows.docs.model.resources.values()
    sized = (each for each in resources if rows.specimens[each.name] and rows_wanted(docs, each) and each.delete)
    return min(
        (each for each in sized if is_light(docs, each) and not stated_maximum(docs, each.lists[0])),
        key=lambda each: (len(each.references), len(docs.form(each.create or "")), each.name),
        default=None,
    )


async def _deepen(rows: Rows, caller: Caller, resource: Resource) -> None:
    """Rung by rung, for as long as one page shows every row."""
    view, size = await _shelf(rows, resource), str(rows.docs.model.listings[resource.lists[0]].size)
    for reached, rung in itertools.pairwise((UNSTATED_PAGE, *_RUNGS)):
        listed = await walks.page(caller, view, "stock", {size: rung})
        # Other experiments remove their rows meanwhile, so a page that ends the listing may be short too.
        is_capped = len(listed.rows) < reached and not listed.complete
        if is_capped or _affordable(rows, rows.custody.room) < rung - len(listed.rows):
            return
        await _bulk(rows, caller, resource, rung)


async def _shelf(rows: Rows, resource: Resource) -> walks.View:
    return rows.finder.view(resource.lists[0], await rows.scope_for(resource.lists[0], "shelf"))


def room_to_fill(rows: Rows, resource: Resource) -> int:
    """The room in which no step of filling its listing would be held back."""
    return 2 * min(rows_wanted(rows.docs, resource), _affordable(rows, 2 * rows.custody.max_objects))


def _affordable(rows: Rows, room: int) -> int:
    """How many rows one step may add: half of the room, and a tenth of the calls, their deletes included."""
    remaining = rows.session.gate.remaining_calls
    return min(room // 2, (10**6 if remaining is None else remaining) // 20)


async def _bulk(rows: Rows, caller: Caller, resource: Resource, wanted: int) -> None:
    """Past one common cap after another, since a row beyond the cap that there is shows nothing more."""
    if not wanted:
        return
    view = await _shelf(rows, resource)

    async def look() -> walks.Walk:
        return await walks.walk(caller, view, "stock", until=lambda so_far: len(so_far.rows) >= wanted)

    listed = await look()
    count = len(listed.rows) if wanted <= UNSTATED_PAGE else await _lasting(rows, resource, listed)
    for rung in [*(each for each in _LOW_RUNGS if count < each < wanted), wanted]:
        if _cap_of(listed) or not (listed.complete and await _fill(rows, caller, resource, rung - count)):
            break
        count = rung
        if rung < wanted:
            stated = rows.docs.promised(view.operation, None, "lag")
            lag = max(rows.session.slowest_read, stated if type(stated) in (int, float) else 0)
            await caller.sleep_until(time.time() + min(lag, PATIENCE))
            listed = await look()
            count = max(count, len(listed.rows))
    if listed.complete and (cap := _cap_of(listed)):
        await _fill(rows, caller, resource, cap + 1 - await _lasting(rows, resource, listed))


def _cap_of(listed: walks.Walk) -> int | None:
    """The length of a first page that is round, shorter than was asked for, and followed by other rows."""
    count = len(listed.pages[0]) if listed.pages else 0
    return count if 0 < count < min(listed.size or 0, len(set(listed.ids))) and count % 5 == 0 else None


async def _lasting(rows: Rows, resource: Resource, listed: walks.Walk) -> int:
    """How many of the rows will still be there when the listing is read. Those that an experiment made may not."""
    scope = await rows.scope_for(resource.lists[0], "shelf")
    shelved = {id(row) for row in (*rows.specimens[resource.name], *rows.fillers[resource.name])}
    keys = (key_of(resource, data) for data in listed.rows)
    ours = (key and rows.custody.row_at(resource.name, scope | {resource.name: key}) for key in keys)
    return sum(not row or id(row) in shelved for row in ours)


async def _fill(rows: Rows, caller: Caller, resource: Resource, missing: int) -> bool:
    if missing > _affordable(rows, rows.custody.room):
        return False
    for _ in range(missing):
        if row := (await rows.create(caller, resource, "shelf")).row:
            rows.fillers[resource.name].append(row)
    return True
