"""Finding a row: by its id, in its listings, or by the mark that it was sent with."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from skeptic.contract.model import roles
from skeptic.contract.model.forms import Field, is_state
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.ledger.exchange import Exchange
from skeptic.rig import walks
from skeptic.rig.session import Caller, Inconclusive, Session, answered, needs_param
from skeptic.rig.values import text_shape
from skeptic.rig.walks import View, Walk
from skeptic.targets.custody.holdings import Intent, Row
from skeptic.targets.custody.replies import Scope, has_key, key_of, marks_in, own_marks, row_seen, words_of

LARGE_PAGE = 100
_LONGEST_SLEEP = 1.5  # so that one slow read cannot hold up every later one


def guessed_flags(state: str, first: Sequence[int] = ()) -> list[dict[str, Json]]:
    """Undocumented flags that commonly bring in the rows of some state."""
    names = [f"{verb}_{state}" for verb in ("include", "show", "with")]
    names += [f"{verb}{state.title()}" for verb in ("include", "show", "with")]
    names += [state, "all", "include_all", "includeAll", "show_all", "showAll"]
    return [{names[place]: True} for place in dict.fromkeys([*first, *range(len(names))])]


class Finder:
    def __init__(self, session: Session) -> None:
        self.session, self.docs = session, session.docs
        self.sizes: dict[str, int | None] = {}  # by listing, when a large page is refused
        self.flags: dict[str, list[dict[str, Json]]] = {}  # by listing, inputs seen to reveal hidden rows
        self.spellings: set[tuple[str, str]] = set()  # of a sort, that some listing was seen to obey
        self.accepted: dict[str, dict[str, Json]] = {}  # by tool, required arguments that were seen to work
        self.unknown: dict[str, str] = {}  # by tool, the argument likeliest to be why no call worked
        self.id_leads: dict[str, str] = {}  # by resource, what comes before the id in a reply in words
        self.named: dict[str, tuple[Json, ...]] = {}  # by resource, the key of a row that some other reply named
        self.lags: dict[str, float] = {}  # by write, how long after it a read last began to show it
        self._first_looks: dict[int, Exchange] = {}  # by write, the read that aftercare made of its row

    def required_inputs(self, operation: str) -> dict[str, Json]:
        if operation in self.accepted:
            return dict(self.accepted[operation])
        if operation in self.unknown:
            raise Inconclusive(needs_param(self.unknown[operation]))
        inputs = {}
        for each in self.docs.inputs(operation):
            schema, side = each.schema, roles.side_of(each)
            shape = text_shape(Field(each.name, schema, True))
            if each.name in self.docs.settings.params and each.required:
                inputs[each.name] = self.docs.settings.params[each.name]
            elif each.required and side and shape in ("date", "date-time"):
                day = "2000-01-01" if side == "lower" else "2099-01-01"
                inputs[each.name] = day if shape == "date" else f"{day}T00:00:00Z"
            elif each.required:
                given = [schema.default, *schema.examples, *(schema.enum or []), schema.minimum]
                given += [{"date": "2024-01-15", "date-time": "2024-01-15T10:00:00Z"}.get(shape or "")]
                if roles.role_of(each, None) == "search":
                    given.insert(0, self.session.custody.run_mark if self.session.custody.allow_writes else "a")
                if (listing := self.docs.model.listings.get(operation)) and each.name == listing.size:
                    given.append(LARGE_PAGE if schema.maximum is None else min(LARGE_PAGE, schema.maximum))
                inputs[each.name] = next((value for value in given if value not in (None, ABSENT)), ABSENT)
                if inputs[each.name] is ABSENT:
                    raise Inconclusive(needs_param(each.name))
        return inputs

    def view(self, operation: str, scope: Scope) -> View:
        listing = self.docs.model.listings[operation]
        largest = self.docs.promised(operation, listing.size, "maximum") if listing.size else None
        size = self.sizes.get(operation, int(min(largest or LARGE_PAGE, 2 * LARGE_PAGE)))
        return View(operation, self.session.path(operation, scope), self.required_inputs(operation), size)

    def views(self, resource: Resource, scope: Scope) -> list[View]:
        """The listings of a resource that these ancestors can address."""
        views = []
        for operation in resource.lists:
            with contextlib.suppress(Inconclusive):
                views.append(self.view(operation, scope))
        return views

    async def existing(
        self, caller: Caller, resource: Resource, scope_for: Callable[[str], Awaitable[Scope]], number: int
    ) -> Row:
        """A row that a listing shows. It is never ours to change."""
        reason = None
        for operation in resource.lists:
            try:
                scope = await scope_for(operation)
                listed = await walks.page(caller, self.view(operation, scope), "existing")
            except Inconclusive as error:
                reason = reason or error
                continue
            found = [(key, data) for data in listed.rows if (key := key_of(resource, data))]
            if found:
                key, data = found[number % len(found)]
                self.session.borrowed.update(map(str, key))
                return Row(resource.name, scope | {resource.name: key}, data)
        if resource.name in self.named:
            return Row(resource.name, {resource.name: self.named[resource.name]})
        bound = (item for each in self.docs.model.bindings.values() for item in each.items())
        name = next((name for name, (owner, _) in bound if owner == resource.name), resource.name)
        raise reason or Inconclusive(needs_param(name))

    async def read(self, caller: Caller, row: Row, label: str) -> dict[str, Json] | None:
        """One look at a row: by its id, or in its listing when there is no other way."""
        resource = self.docs.model.resources[row.resource]
        if resource.read:
            path = self.session.path(resource.read, row.scope)
            call = walks.read_call(self.docs, resource.read, path, self.required_inputs(resource.read))
            return row_seen(self.docs, answered(await caller.call(label, call)), row.key)
        views = self.views(resource, row.scope)
        if not views:
            raise Inconclusive(f"no operation reads {resource.name}")
        if set(resource.key) <= set(self.docs.demands.get(views[0].operation, ())):
            # It is asked by key, so it can be asked for this one, however many others there are.
            views[0] = replace(views[0], base=dict(zip(resource.key, row.key, strict=True)))
        return row_seen(self.docs, (await self.listed(caller, views[0], row, label)).exchanges[-1], row.key)

    async def listed(self, caller: Caller, view: View, row: Row, label: str) -> Walk:
        resource = self.docs.model.resources[row.resource]

        def shows(so_far: Walk) -> bool:
            return any(has_key(resource, data, row.key) for data in so_far.pages[-1])

        return await walks.walk(caller, view, label, until=shows)

    async def look_after(self, caller: Caller, row: Row, write: Exchange, label: str) -> None:
        """One read by id, when the write should show. It is also the first look of `read_back`."""
        await caller.sleep_until(write.settled + self.lags.get(write.call.operation, 0))
        await self.read(caller, row, label)
        self._first_looks[write.seq] = caller.seen[-1][1]

    async def read_back(
        self, caller: Caller, row: Row, label: str, is_fresh: Callable[[dict[str, Json]], bool] | None = None
    ) -> dict[str, Json] | None:
        """Read a row that was just written, until the write shows or patience runs out."""
        resource = self.docs.model.resources[row.resource]
        patience = self.session.patience(resource.read or next(iter(resource.lists), resource.create or ""))
        data, last = None, caller.seen[-1][1]
        written = set() if self.docs.is_read(last.call.operation) else set(marks_in(last.call.body))
        is_write, was_stale = not self.docs.is_read(last.call.operation), False
        if (first := self._first_looks.pop(last.seq, None)) is None:
            await caller.sleep_until(last.settled + self.lags.get(last.call.operation, 0))
        async for _ in caller.looks(last.settled, patience):
            if first:
                caller.cite(label, first)
            data, first = row_seen(self.docs, first, row.key) if first else await self.read(caller, row, label), None
            if data is not None and (is_fresh is None or is_fresh(data)):
                if was_stale and is_write:
                    self.lags[last.call.operation] = min(caller.seen[-1][1].started - last.settled, _LONGEST_SLEEP)
                break
            was_stale = True
            # A reply in words has no fields to wait for. Once it shows a mark of the write, it is fresh.
            if data == {} and written.intersection(marks_in(words_of(caller.seen[-1][1].body))) - set(
                marks_in(row.key)
            ):
                break
        row.data = data or row.data
        return data

    def wider_views(self, view: View, intents: Sequence[Intent], resource: Resource) -> list[View]:
        """Other ways to ask, for a row that a plain walk may not reach or may not show."""
        asked = self.docs.inputs(view.operation)
        listing = self.docs.model.listings[view.operation]
        tries = list(self.flags.get(view.operation, []))
        for intent in intents[:5]:
            sent = dict(dotted.leaves(dotted.get(intent.body, resource.wrapper)))
            for each in asked:
                role, name = roles.role_of(each, listing), roles.filter_field(each, sent)
                if (
                    role == "filter"
                    and name
                    and (marks_in(sent[name]) or is_state(name) or name in resource.references)
                ):
                    tries.append({each.name: sent[name]})
                elif role == "search" and intent.marks:
                    tries.append({each.name: intent.marks[0]})
            for name, value in sent.items():
                if value is True or (is_state(name) and value is not None):
                    tries += guessed_flags(value if isinstance(value, str) else naming.words(name)[-1])
        tries += [{each.name: True} for each in asked if roles.role_of(each, listing) == "flag"]
        return [view.narrowed(inputs) for inputs in {repr(inputs): inputs for inputs in tries}.values()]

    def ways_to(self, intent: Intent, resource: Resource) -> set[str]:
        """One entry for each wider view in which its row would be sought."""
        views = self.views(resource, intent.scope)[:1] if intent.marks else []
        return {repr(each.base) for view in views for each in self.wider_views(view, [intent], resource)}

    async def search(
        self, caller: Caller, intents: Sequence[Intent], label: str, *, since: float | None = None, widely: bool = False
    ) -> list[Row]:
        """The rows that these creates (of one resource, in one place) turn out to have made, found by their marks.

        With `since`, the time of the create, it waits for a listing that lags.
        """
        resource, scope = self.docs.model.resources[intents[0].resource], intents[0].scope
        views = self.views(resource, scope)[:1]
        custody = self.session.custody
        intents = [each for each in intents if each.marks]

        def missing() -> list[Intent]:
            return [each for each in intents if len(each.rows) < self.rows_sent(each, resource) and not each.unproved]

        async def look(view: View, name: str) -> None:
            def claim(so_far: Walk) -> bool:
                for data in so_far.pages[-1] if so_far.pages else ():
                    key, marks = key_of(resource, data), own_marks(data)
                    for intent in intents if key and marks else ():
                        if key and marks & (custody.sole_marks(intent) or set(intent.marks)):
                            custody.claim(intent, key, so_far.served[-1])
                return not missing()

            listed = await walks.walk(caller, view, name, until=claim, pages=walks.WINDOW * (4 if widely else 1))
            claim(listed)
            for intent in intents if listed.complete else ():
                intent.was_sought = True

        numbers = itertools.count(1)
        for view in views if intents else ():
            async for _ in caller.looks(since or 0, self.session.patience(view.operation) if since else 0, sparse=True):
                await look(view, f"{label} {next(numbers)}")
                if not missing():
                    break
            unexplained = [each for each in missing() if not each.refused]
            for wider in self.wider_views(view, unexplained, resource) if widely and unexplained else ():
                if any(not each.refused for each in missing()):
                    await look(replace(wider, size=view.size), f"{label} {next(numbers)}")
        return [row for each in intents for row in each.rows]

    @staticmethod
    def rows_sent(intent: Intent, resource: Resource) -> int:
        entries = (dotted.get(intent.body, place) for place in resource.batches.values())
        return next((len(each) for each in entries if isinstance(each, list)), 1)
