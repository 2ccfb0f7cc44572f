"""Looking at what is there before writing, so that a new row can be told from an old one."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from skeptic.contract.model import roles
from skeptic.contract.model.resource import Resource
from skeptic.core.dotted import Json
from skeptic.rig import walks
from skeptic.rig.finder import Finder
from skeptic.rig.session import Caller, Disturbed, Inconclusive
from skeptic.rig.walks import View, Walk
from skeptic.targets.custody.replies import Scope
from skeptic.targets.custody.sightings import Census
from skeptic.targets.gate import Withheld

_PACED_PAGES = 3


class Lookout:
    def __init__(self, finder: Finder) -> None:
        self.finder, self.session, self.docs = finder, finder.session, finder.docs
        self.custody = finder.session.custody
        self._counted: set[str] = set()  # places in which every resource has been counted

    def parents_in(self, operation: str, scope: Scope) -> Scope:
        named = (name for name, _ in self.docs.model.bindings.get(operation, {}).values())
        return {name: scope[name] for name in named if name in scope}

    def view(self, resource: Resource, scope: Scope) -> View | None:
        """The listing that shows the most of the rows that a create in this place could meet."""
        shared = self.custody.addressed_by(resource)
        views = self.finder.views(resource, scope)
        return min(
            views,
            key=lambda each: (bool(each.base), not set(self.parents_in(each.operation, scope)) <= shared),
            default=None,
        )

    async def before(self, resource: Resource, scope: Scope) -> None:
        """Once for each place. A create can make rows of other resources, so those are counted too."""
        theirs = {name: key for name, key in scope.items() if not self.custody.row_at(name, scope)}
        if repr(theirs) not in self._counted:
            for other in [each for each in self.docs.model.resources.values() if each.delete]:
                await self._once(other, theirs)
            self._counted.add(repr(theirs))
        await self._once(resource, scope)

    async def _once(self, resource: Resource, scope: Scope) -> None:
        if view := self.view(resource, scope):
            await self.session.once(("census", view.operation, repr(view.path)), lambda: self.count(resource, scope))

    async def count(self, resource: Resource, scope: Scope) -> Census | None:
        view = self.view(resource, scope)
        try:
            listed = await self.walk(Caller(self.session), view, "census") if view else None
        except Disturbed:
            raise
        except (Inconclusive, Withheld):
            return None
        if not (view and listed and listed.pages):
            return None
        # A search that must be given something to look for shows only what matches.
        is_whole = (
            listed.complete
            and view.operation not in self.docs.demands
            and all(roles.side_of(each) for each in self.docs.inputs(view.operation) if each.required)
        )
        parents = self.parents_in(view.operation, scope)
        return self.custody.sightings.counted(resource, parents, listed.exchanges, complete=is_whole)

    async def walk(self, caller: Caller, view: View, label: str, pages: int = walks.WINDOW) -> Walk:
        """With every documented way to show hidden rows, and as plainly as need be to be answered."""
        pages = min(pages, _PACED_PAGES) if self.session.paced else pages
        tries = [view.narrowed(self._widest(view.operation)), view, replace(view, size=None)]
        for each in [each for place, each in enumerate(tries) if each not in tries[:place]]:
            listed = await walks.walk(caller, each, label, pages=pages)
            if listed.pages or not (listed.refusal and listed.refusal.rejected):
                break
        self.custody.pages[view.operation] = max(len(listed.exchanges), self.custody.pages.get(view.operation, 1))
        return listed

    def _widest(self, operation: str) -> dict[str, Json]:
        listing, inputs = self.docs.model.listings[operation], dict[str, Json]()
        for each in self.docs.inputs(operation):
            with contextlib.suppress(StopIteration):
                choices = self.docs.choices(operation, each.name, each.schema)
                inputs[each.name] = next(value for value in choices if value in ("all", "any"))
            if roles.role_of(each, listing) == "flag" and each.name.lower().startswith(("include", "with", "show")):
                inputs[each.name] = True
        return inputs
