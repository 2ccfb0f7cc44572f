"""A second place to read a listing from, where it has rows that the usual place does not show.

Our own parents and our own mark show only our own rows, so a run that writes would see less than one that only reads.
"""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Hashable, Iterator
from dataclasses import replace
from typing import TypeVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Parameter
from skeptic.core.dotted import Json
from skeptic.core.listing import Listing
from skeptic.rig import paging_trial, walks
from skeptic.rig.offered import offered
from skeptic.rig.rows import Place, Rows
from skeptic.rig.session import Caller, Disturbed, Inconclusive, Session
from skeptic.rig.walks import View
from skeptic.targets.custody.replies import Key, Scope, has_key, key_of
from skeptic.targets.gate import Withheld

T = TypeVar("T")

_PARENTS = 6  # that are compared
_COMMON = ("a", "e", "the", "1", "*")


class _Apart(Session):
    """The same sitting, except that nothing is shared with readings from the usual place."""

    def __init__(self, session: Session) -> None:
        vars(self).update(vars(session))

    async def once(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        return await super().once(("elsewhere", key), make)


class Elsewhere(Rows):
    """Rows as a run that cannot write has them: none is taken for ours, and none is made."""

    def __init__(self, rows: Rows, operation: str, scope: Scope, inputs: dict[str, Json]) -> None:
        super().__init__(_Apart(rows.session))
        self._rows, self._operation, self._scope = rows, operation, scope
        self.finder.sizes = rows.finder.sizes
        self.finder.accepted = rows.finder.accepted | {operation: inputs}

    def cannot_make(self, resource: Resource) -> str:
        return "no row is made there"

    async def scope_for(self, operation: str, place: Place, *, but: str = "") -> Scope:
        return self._scope if operation == self._operation else await self._rows.scope_for(operation, place, but=but)


async def elsewhere(rows: Rows, operation: str, tested: str | None) -> Elsewhere | None:
    """None where the usual place shows all that is known of, or the other is reached by the parameter under test."""
    if operation not in rows.docs.model.listings:
        return None
    with contextlib.suppress(Inconclusive, Withheld):
        if found := await rows.session.once(("other place", operation), lambda: _find(rows, operation)):
            named = rows.docs.input(operation, tested)
            if not (named and not named.required and tested in found[1]):
                return Elsewhere(rows, operation, *found)
    return None


async def _find(rows: Rows, operation: str) -> tuple[Scope, dict[str, Json]] | None:
    caller, home = Caller(rows.session), await rows.scope_for(operation, "shelf")
    usual = rows.finder.view(operation, home)
    if not any(each.ok for each in rows.session.reads.get(operation, ())) and (
        found := await _where_it_answers(rows, caller, operation)
    ):
        return found
    scope = await _fullest(rows, caller, operation) or home
    view = rows.finder.view(operation, scope)
    inputs = await _common_word(caller, view) or (await _our_parent(rows, caller, view) if view == usual else {})
    if view == usual and not inputs:
        return None
    view = view.narrowed(inputs)
    if rows.docs.model.listings[operation].first is None:  # first contact may have had no rows to go by
        await paging_trial.number_first_page(caller, view, await walks.page(caller, view, "first"))
    return scope, view.base


async def _where_it_answers(rows: Rows, caller: Caller, operation: str) -> tuple[Scope, dict[str, Json]] | None:
    """For a listing that has only ever been refused, a parent that is set up for it."""
    for scope in await _others(rows, caller, operation):
        view = rows.finder.view(operation, scope)
        refusal = (await walks.page(caller, view, "under")).refusal
        if refusal and refusal.rejected and (inputs := await offered(caller, view, refusal)):
            return scope, view.narrowed(inputs).base
    return None


async def _fullest(rows: Rows, caller: Caller, operation: str, depth: int = 0) -> Scope | None:
    """The other parent with the most rows under it."""
    best, most = None, 0
    for scope in await _others(rows, caller, operation, depth):
        try:
            view = rows.finder.view(operation, scope)
            count = len((await walks.page(caller, view, "under", await _common_word(caller, view))).rows)
        except Disturbed:
            raise
        except Inconclusive:
            break
        best, most = (scope, count) if count > most else (best, most)
    return best


async def _others(rows: Rows, caller: Caller, operation: str, depth: int = 0) -> list[Scope]:
    """The first few parents that are not ours. A user's choice is kept."""
    model = rows.docs.model
    names = [name for name, _ in model.bindings.get(operation, {}).values()]
    if not names or depth > len(model.resources) or any(map(rows.custody.is_granted, names)):
        return []
    parent = model.resources[names[-1]]
    listing = next((each for each in parent.lists if each != operation), None)
    if listing is None:
        return []
    above = await _fullest(rows, caller, listing, depth + 1) or await rows.scope_for(listing, "shelf")
    listed = await walks.page(caller, rows.finder.view(listing, above), "parents")
    # Our own rows may fill the page by now, so those that were seen before them come first.
    earlier = [each.data for each in rows.custody.sightings.of(parent) if each.parents == above]
    keys = dict.fromkeys(key for row in (*earlier, *listed.rows) if (key := _key(parent, listed.listing, row)))
    theirs = [key for key in keys if not rows.custody.row_at(parent.name, above | {parent.name: key})][:_PARENTS]
    rows.session.borrowed.update(str(part) for key in theirs for part in key)
    return [above | {parent.name: key} for key in theirs]


def _key(resource: Resource, listing: Listing, row: Json) -> Key | None:
    """A create's receipt may name the id otherwise than a listing does. Rows under it then confirm the guess."""
    return key_of(resource, row) or (
        key_of(replace(resource, key=[listing.id]), row) if listing.id and len(resource.key) == 1 else None
    )


async def _common_word(caller: Caller, view: View) -> dict[str, Json]:
    """For a search that must be given something to look for."""
    docs = caller.docs
    searches = (each for each in docs.inputs(view.operation) if roles.role_of(each, None) == "search")
    for name in [each.name for each in searches if each.required and each.name not in docs.settings.params][:1]:
        is_ours = view.base.get(name) == caller.session.custody.run_mark
        if is_ours or not (await walks.page(caller, view, "word")).rows:
            for word in _COMMON:
                if (await walks.page(caller, view, "word", {name: word})).rows:
                    return {name: word}
    return {}


def parent_filters(docs: Docs, resource: Resource, operation: str) -> Iterator[tuple[Parameter, str]]:
    """The optional filters of a listing that are named after a reference in the create, each with that field."""
    form = docs.form(resource.create) if resource.create else {}
    references = [path for path, each in form.items() if each.reference and each.schema.type != "array"]
    for each in docs.inputs(operation):
        is_filter = not each.required and roles.role_of(each, docs.model.listings[operation]) == "filter"
        if is_filter and (path := roles.filter_field(each, references)):
            yield each, path


async def _our_parent(rows: Rows, caller: Caller, view: View) -> dict[str, Json]:
    """For a listing that shows our rows only when it is told what they belong to."""
    resource = rows.docs.resource_of(view.operation)
    filters = list(parent_filters(rows.docs, resource, view.operation)) if resource else []
    if not (resource and filters and rows.specimens[resource.name]):
        return {}

    def shows(listed: walks.Walk) -> bool:
        return any(has_key(resource, data, row.key) for data in listed.rows for row in rows.specimens[resource.name])

    for parameter, path in [] if shows(await walks.walk(caller, view, "plain", until=shows)) else filters:
        inputs = {parameter.name: await rows.reference(rows.docs.form(resource.create or "")[path], "shelf")}
        if shows(await walks.page(caller, view, "under", inputs)):
            return inputs
    return {}
