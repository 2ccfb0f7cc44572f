"""First contact: correct the guessed model by real replies, and learn to make and remove a row of each resource."""

from __future__ import annotations

import contextlib
import graphlib
import itertools
from dataclasses import replace

from skeptic.contract import dotted, identity, naming, paging, paths
from skeptic.contract.docs import Docs
from skeptic.contract.dotted import Json
from skeptic.contract.resource import Resource
from skeptic.experiments import bodies, walks
from skeptic.experiments.arguments import learn_arguments
from skeptic.experiments.finder import has_key, row_seen
from skeptic.experiments.rows import Made, Rows
from skeptic.experiments.session import Caller, Inconclusive, answered, together
from skeptic.experiments.values import Values
from skeptic.targets.custody import Row, marks_in
from skeptic.targets.gate import Withheld

_REPAIRS = 14
_KEY_GUESSES = 6


def creation_order(docs: Docs) -> list[Resource]:
    """Parents and referents first. A reference that would close a circle is dropped."""
    resources = docs.model.resources
    needs: dict[str, set[str]] = {name: set(each.parents) for name, each in resources.items()}

    def reaches(start: str, goal: str) -> bool:
        return start == goal or any(reaches(other, goal) for other in needs[start])

    for name in resources:
        for parent in list(needs[name]):
            needs[name].remove(parent)
            if parent in resources and not reaches(parent, name):
                needs[name].add(parent)
    links = [(each, path, other) for each in resources.values() for path, other in each.references.items()]
    for resource, path, other in sorted(links, key=lambda link: not _is_required(docs, link[0], link[1])):
        if other in resources and not reaches(other, resource.name):
            needs[resource.name].add(other)
        else:
            del resource.references[path]
    return [resources[name] for name in graphlib.TopologicalSorter(needs).static_order()]


def _is_required(docs: Docs, resource: Resource, path: str) -> bool:
    body = docs.operations[resource.create].body if resource.create else None
    return body is not None and path in body.schema.required


async def survey(rows: Rows, resources: list[Resource], listings: list[str]) -> None:
    for resource in resources:
        try:
            if not rows.cannot_make(resource) and not rows.custody.is_granted(resource.name):
                await _Apprentice(rows, resource).learn()
        except (Inconclusive, Withheld) as error:
            rows.unmakeable[resource.name] = f"no row of {resource.name} could be made: {error}"
        if rows.cannot_make(resource) and not (rows.custody.is_granted(resource.name) or rows.docs.tools):
            with contextlib.suppress(Inconclusive):
                await _confirm_key(rows, resource)
    await learn_arguments(rows)
    await together(_survey_listing(rows, operation) for operation in listings)
    rows.docs.use(rows.docs.model)
    rows.session.record_model()


async def _confirm_key(rows: Rows, resource: Resource) -> None:
    """With no row of our own, a listed one shows which of its fields its path takes."""
    if not (resource.read and resource.lists) or "key" in rows.docs.settings.resources.get(resource.name, {}):
        return
    caller, scope = Caller(rows.session), await rows.scope_for(resource.lists[0], "shelf", but=resource.name)
    listed = await walks.page(caller, rows.finder.view(resource.lists[0], scope), "existing")
    data = next((each for each in listed.rows if isinstance(each, dict)), {})
    guesses = _key_guesses(rows.docs, resource, data)
    for fields in guesses if len(guesses) > 1 or tuple(resource.key) not in guesses else ():
        key = tuple(dotted.get(data, name) for name in fields)
        rows.session.borrowed.update(map(str, key))
        if (await caller.call("read", rows.call(resource.read, scope | {resource.name: key}))).ok:
            resource.key = list(fields)
            return


def _key_guesses(docs: Docs, resource: Resource, data: dict[str, Json]) -> list[tuple[str, ...]]:
    noun = naming.noun(resource.name)
    fields = [path for path, item in dotted.leaves(data, depth=2) if type(item) in (str, int) and item != ""]
    operation = resource.read or resource.delete or next(iter(resource.updates), None)
    if operation is None:
        return [(name,)] if (name := paging.id_field(fields, noun)) else []
    described = docs.operations[operation]
    own = [described.parameter(name) for name in paths.parameters(described.path)[-len(resource.key) :]]
    candidates = [identity.key_candidates(each, fields, noun) for each in own if each]
    return list(itertools.islice(itertools.product(*candidates), _KEY_GUESSES))


async def _survey_listing(rows: Rows, operation: str) -> None:
    """Find a page size that is accepted, and see where the rows and the way onward are."""
    caller = Caller(rows.session)
    with contextlib.suppress(Inconclusive):
        async with caller.turn():
            scope = await rows.scope_for(operation, "bench")
            for size in (rows.finder.view(operation, scope).size, 50, 20, None):
                rows.finder.sizes[operation] = size
                listed = await walks.page(caller, rows.finder.view(operation, scope), "first")
                if not (listed.refusal and listed.refusal.rejected):
                    break
            listing = listed.listing
            if listing.size and len(listed.rows) > 1 and listing.paging in ("none", "cursor", "link"):
                await walks.page(caller, rows.finder.view(operation, scope), "small", {listing.size: 1})
            if listing.paging == "page" and listing.first is None and listed.rows:
                one = await walks.page(caller, rows.finder.view(operation, scope), "one", {str(listing.position): 1})
                first = 1 if set(one.ids) & set(listed.ids) else 0
                rows.docs.model.listings[operation] = replace(one.listing, first=first)


class _Apprentice:
    def __init__(self, rows: Rows, resource: Resource) -> None:
        self.rows, self.docs, self.resource = rows, rows.docs, resource
        self.operation = resource.create or ""
        self.form = self.docs.form(self.operation)
        self.recipe = rows.recipes[resource.name]
        self.caller = Caller(rows.session)
        self.place = "bench"

    async def learn(self) -> None:
        resource = self.resource
        has_delete = resource.delete and not self.docs.withheld(resource.delete)
        if has_delete or self.rows.custody.disposable:
            await self._watch_deletion(await self._identified(await self._first_row()))
        else:
            self.place = f"trial of {resource.name}"
            await self._watch_departure(await self._identified(await self._first_row()))
            self.place = "bench"
        if reason := self.rows.cannot_make(self.resource):
            raise Inconclusive(reason)
        for path, each in self.form.items():
            try:
                if each.reference and not each.required:
                    await self.rows.reference(each, "bench")
            except (Inconclusive, Withheld):
                self.recipe.unusable.add(path)
        spare = [path for path in self.rows.optional(self.operation) if not self.form[path].required]
        await self._accepted([], spare)

    async def _try(self, also: list[str]) -> Made:
        made = await self.rows.create(self.caller, self.resource, self.place, also=also)
        answered(made.exchange)
        return made

    async def _first_row(self) -> Made:
        """The least body that is accepted. Each refusal suggests one repair."""
        for _ in range(_REPAIRS):
            made = await self._try([])
            if made.exchange.ok:
                return made
            if made.exchange.status in (401, 403, 404, 405, 501) or not self._repair(made):
                break
        raise Inconclusive(
            f"{self.operation} answered {made.exchange.status}; "
            f"give valid values under [resources.{self.resource.name}.body] in skeptic.toml"
        )

    def _repair(self, made: Made) -> bool:
        sent = made.exchange.call.body
        present = [each for each in self.form.values() if dotted.get(sent, each.path) is not dotted.ABSENT]
        named = bodies.blamed(made.exchange, list(self.form.values()))
        if absent := [each.path for each in named if each not in present and each.path not in self.recipe.unusable]:
            self.recipe.needed.append(absent[0])
            return True
        for each in [each for each in named if each in present] or reversed(present):
            if self._restyle(each.path):
                return True
            if not each.required and each.path not in (*self.recipe.needed, *self.recipe.unusable):
                self.recipe.unusable.add(each.path)
                return True
        return self._from_example()

    def _restyle(self, path: str) -> bool:
        style = self.recipe.style.get(path, 0) + 1
        field = self.form[path]
        if field.reference or style >= len(Values(self.docs, self.operation).options(field, 0, "mark")):
            return False
        self.recipe.style[path] = style
        return True

    def _from_example(self) -> bool:
        """Fall back on the description's example, except where a row must be our own."""
        body = self.docs.operations[self.operation].body
        marked = [each.path for each in bodies.carriers(self.docs, self.operation, bodies.Recipe())[:1]]
        example = {
            path: value
            for path, value in dotted.leaves(body.example if body else None)
            if path in self.form and path not in (*self.recipe.fixed, *marked, *self.resource.references)
            if not bodies.is_key(path, self.resource)
        }
        self.recipe.fixed |= example
        self.recipe.style.clear()
        return bool(example)

    async def _accepted(self, kept: list[str], more: list[str]) -> list[str]:
        """Those of the optional fields that can be sent together, found by halving."""
        if not more:
            return kept
        made = await self._try(kept + more)
        if made.exchange.ok:
            return kept + more
        named = [each.path for each in bodies.blamed(made.exchange, [self.form[path] for path in more])]
        culprit = more[0] if len(more) == 1 else named[0] if len(named) == 1 else None
        if culprit is None:
            half = len(more) // 2
            return await self._accepted(await self._accepted(kept, more[:half]), more[half:])
        if self.recipe.style.get(culprit, 0) >= 2 or not self._restyle(culprit):
            self.recipe.unusable.add(culprit)
            self.recipe.style.pop(culprit, None)
            more = [path for path in more if path != culprit]
        return await self._accepted(kept, more)

    async def _identified(self, made: Made) -> Row:
        """The row, under the key that is seen to read it back."""
        resource, custody = self.resource, self.rows.custody
        resource.envelope = identity.envelope_of(made.exchange.body, resource)
        data = identity.row_in(made.exchange.body, resource)
        is_chosen = resource.name in custody.scope_of(made.exchange.call)
        if is_chosen or "key" in self.docs.settings.resources.get(resource.name, {}):
            return made.needed
        scope = await self.rows.home(resource, self.place)
        guesses = _key_guesses(self.docs, resource, data)
        for wait in (0, self.rows.session.patience(resource.read)) if resource.read else ():
            await self.caller.sleep_until(made.exchange.ended + wait)
            for fields in guesses:
                key = tuple(dotted.get(data, name) for name in fields)
                read = await self.caller.call("read", self.rows.call(resource.read or "", scope | {resource.name: key}))
                seen = row_seen(self.docs, read, key)
                if seen and all(mark in marks_in(seen) for mark in {made.mark} & set(marks_in(data))):
                    return self._rekey(made, fields, scope, data)
        return self._rekey(made, guesses[0], scope, data) if guesses and not made.row else made.needed

    def _rekey(self, made: Made, fields: tuple[str, ...], scope: Json, data: dict[str, Json]) -> Row:
        resource, key = self.resource, tuple(dotted.get(data, name) for name in fields)
        resource.key = list(fields)
        if made.row and made.row.key != key:
            self.rows.custody.removed(made.row)  # that key was a wrong guess, so it is not ours to delete
        self.rows.session.record_model()
        return self.rows.custody.adopt(resource.name, scope | {resource.name: key}, data)

    async def _watch_departure(self, row: Row) -> None:
        """A row with no delete of its own must be seen to leave with a spare parent, before more are made."""
        custody = self.rows.custody
        name = next((each for each in reversed(self.resource.parents) if custody.deletable.get(each)), None)
        parent = custody.row_at(name, row.scope) if name else None
        if parent is None:
            return
        custody.clinging.add(self.resource.name)
        deletion = await self.rows.delete(self.caller, parent)
        read = self.resource.read
        async for _ in self.caller.looks(deletion.ended, self.rows.session.patience(read or "") * parent.gone):
            if parent.gone and not (read and await self.rows.finder.read(self.caller, row, "read")):
                custody.clinging.remove(self.resource.name)
                for each in custody.under(parent):
                    custody.removed(each)
                return

    async def _watch_deletion(self, row: Row) -> None:
        """It worked if a read is refused, the row leaves its listing, or a second delete is refused."""
        resource, finder = self.resource, self.rows.finder
        if not resource.delete or self.docs.withheld(resource.delete):
            return
        views = finder.views(resource, row.scope)[:1]
        deletion = await self.rows.delete(self.caller, row)
        self.rows.custody.deletable[resource.name] = False
        async for _ in self.caller.looks(deletion.ended, self.rows.session.patience(resource.delete) * row.gone):
            is_gone = bool(resource.read) and await finder.read(self.caller, row, "read") is None
            for view in views if not is_gone else ():
                listed = await finder.listed(self.caller, view, row, "listed")
                is_gone = bool(listed.pages) and not any(has_key(resource, data, row.key) for data in listed.rows)
                if self.docs.tools and not listed.pages and listed.exchanges[0].ok:  # it answers in words
                    is_gone = self.rows.custody.run_mark not in str(listed.exchanges[0].body)
            if not (resource.read or views):
                is_gone = not (await self.rows.delete(self.caller, row)).ok
            if is_gone and row.gone:
                self.rows.custody.deletable[resource.name] = True
                return
