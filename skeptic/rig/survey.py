"""First contact: correct the guessed model by real replies, and learn to make and remove a row of each resource."""

from __future__ import annotations

import contextlib
import graphlib

from skeptic.contract.docs import Docs
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.rig import paging_trial, walks
from skeptic.rig.apprentice import Apprentice, key_guesses, tentative_keys
from skeptic.rig.arguments import learn_arguments
from skeptic.rig.endings import learn_ending
from skeptic.rig.pairing import confirm_pair
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive, together
from skeptic.targets.custody.replies import key_of
from skeptic.targets.gate import Withheld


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
                await learn_ending(rows, resource)
                await confirm_pair(rows, resource)
                await Apprentice(rows, resource).learn()
        except (Inconclusive, Withheld) as error:
            rows.unmakeable[resource.name] = f"no row of {resource.name} could be made: {error}"
            for intent in rows.custody.intents.values():
                intent.is_lost |= intent.resource == resource.name and intent.status is not None
        if rows.cannot_make(resource) and not (rows.custody.is_granted(resource.name) or rows.docs.tools):
            with contextlib.suppress(Inconclusive, Withheld):
                await _confirm_key(rows, resource)
    await learn_arguments(rows)
    await together(_survey_listing(rows, operation) for operation in listings)
    rows.docs.use(rows.docs.model)
    rows.session.record_model()


async def _confirm_key(rows: Rows, resource: Resource) -> None:
    """With no row of our own, a listed one shows which of its fields its path takes."""
    read = resource.read or _read_beneath(rows.docs, resource)
    if not (read and resource.lists) or rows.docs.settings.vouches("resources", resource.name, "key"):
        return
    caller, scope = Caller(rows.session), await rows.scope_for(resource.lists[0], "shelf", but=resource.name)
    listed = await walks.page(caller, rows.finder.view(resource.lists[0], scope), "existing")
    data = next((each for each in listed.rows if isinstance(each, dict)), {})
    if not resource.read and key_of(resource, data):
        return
    guesses = key_guesses(rows.docs, resource, data, read) + tentative_keys(rows.docs, resource, data)
    for fields in guesses if len(guesses) > 1 or tuple(resource.key) not in guesses else ():
        key = tuple(dotted.get(data, name) for name in fields)
        rows.session.borrowed.update(map(str, key))
        if (await caller.call("read", rows.call(read, scope | {resource.name: key}))).ok:
            resource.key = list(fields)
            return


def _read_beneath(docs: Docs, resource: Resource) -> str | None:
    """For a row with no read of its own, one whose path ends with what hangs on it."""
    named = {key: [owner for owner, _ in bound.values()] for key, bound in docs.model.bindings.items()}
    return next((key for key, owners in named.items() if owners[-1:] == [resource.name] and docs.is_read(key)), None)


async def _survey_listing(rows: Rows, operation: str) -> None:
    """Find a page size that is accepted, and see where the rows and the way onward are."""
    caller = Caller(rows.session)
    with contextlib.suppress(Inconclusive, Withheld):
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
            await paging_trial.number_first_page(caller, rows.finder.view(operation, scope), listed)
            await paging_trial.settle(rows.session, rows.finder.view(operation, scope), is_stocked=False)
