"""Following the mark: writing values that can be told apart, to see where a row shows each field."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterable

from skeptic.contract.model import identity, places
from skeptic.contract.model.forms import Field
from skeptic.contract.model.places import Trip
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.rig import bodies
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive
from skeptic.rig.values import Values
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import marks_in, words_of
from skeptic.targets.gate import Withheld


async def follow_marks(rows: Rows, resource: Resource) -> None:
    """Record in the model the place of each field that a row does not show under its own name."""
    if rows.custody.is_granted(resource.name):  # the user has named the row to use, so none is made
        return
    follower, known = _Follower(rows, resource), copy.deepcopy(resource)
    try:
        with contextlib.suppress(Inconclusive, Withheld):
            await follower.follow()
    finally:
        if resource != known:
            for row in (each for each in rows.custody.rows if each.resource == resource.name):
                row.data.update(places.with_decoded(row.data, resource.places.values()))
            rows.session.record_model()


async def read_until_shown(rows: Rows, caller: Caller, row: Row, label: str, written: Json) -> None:
    """Read a row until some mark of what was written is anywhere in the reply, or patience runs out."""
    marks = set(marks_in(written))
    await rows.finder.read_back(
        caller, row, label, lambda _: not marks or not marks.isdisjoint(marks_in(caller.seen[-1][1].body))
    )


class _Follower:
    def __init__(self, rows: Rows, resource: Resource) -> None:
        self.rows, self.docs, self.resource = rows, rows.docs, resource
        self.caller = Caller(rows.session)
        self.seen: list[Json] = []  # rows as they were read

    async def follow(self) -> None:
        resource, create = self.resource, self.resource.create or ""
        if not (first := await self._first_look()):
            await self._through_words(create)
            return
        self.seen.append(first)
        updates = [each for each in resource.updates if not self.docs.withheld(each)]
        if self._lost(create):
            await self._through_creates(create)
        for operation in updates:
            if later := [each for each in self._lost(operation) if each.path not in self.docs.form(create)]:
                await self._through_updates(operation, later)
        for operation in (create, *updates):
            for name in map(self._name, self.docs.form(operation).values()):
                if not (self._is_shown(name) or name in resource.places):
                    self._learn(name, places.beside(name, self.seen[-1], list(resource.places.values())))

    async def _first_look(self) -> dict[str, Json]:
        """The fullest row that there is already, since few rows may be allowed."""
        ours = [row for row in self.rows.custody.rows if row.resource == self.resource.name and not row.gone]
        if not ours:
            return await self.rows.plain(self.resource)
        row = max(reversed(ours), key=lambda each: len(list(places.members(each.data))))
        return await self.rows.finder.read(self.caller, row, "read") or await self.rows.plain(self.resource)

    def _name(self, field: Field) -> str:
        return identity.own_name(field.path, self.resource)

    def _is_shown(self, path: str) -> bool:
        ours = [row.data for row in self.rows.custody.rows if row.resource == self.resource.name]
        if any(marks_in(places.decoded(self.rows.field_of(row, self.resource, path))) for row in ours):
            return False
        return any(self.rows.field_of(row, self.resource, path) is not ABSENT for row in self.seen)

    def _usable(self, operation: str) -> list[Field]:
        usable = self.rows.optional(operation)
        return [each for each in self.docs.form(operation).values() if each.path in usable and not each.is_version]

    def _lost(self, operation: str) -> list[Field]:
        return [each for each in self._usable(operation) if not self._is_shown(each.path)]

    def _learn(self, name: str, place: str | None) -> None:
        if place and place != name:
            self.resource.places[name] = place

    async def _through_creates(self, operation: str) -> None:
        """Two rows, so that a member which follows a field can be told from one that happens to match."""
        trips: list[Trip] = []
        for is_worded in (False, True, False):
            lost = self._lost(operation)
            if not lost or len(trips) == 2:
                break
            values = await self._values(operation, lost, trips, is_worded=is_worded)
            made = await self.rows.create(self.caller, self.resource, values=values)
            if not made.row and not is_worded:
                made = await self.rows.create(self.caller, self.resource, also=[each.path for each in lost])
            if made.row:
                trips += await self._trip(operation, made.exchange.call.body, made.row, {})
                await self.rows.discard(made.row)
        for name in map(self._name, self._lost(operation)):
            self._learn(name, places.place_of(name, trips))
        marked = {name for each in trips for name, value in each.sent.items() if marks_in(value)}
        lost = [each for each in self._lost(operation) if self._name(each) in marked and not each.reference]
        self.resource.unshown = [each.path for each in lost]

    async def _through_words(self, operation: str) -> None:
        """A reply in prose has no places. What can be learned is which fields it tells of."""
        if self.resource.in_words or not (self.resource.read and self.docs.tools):
            return
        fields = [each for each in self._usable(operation) if not each.reference]
        values = await self._values(operation, fields, [], is_worded=False)
        values = {path: value for path, value in values.items() if marks_in(value)}
        row = (await self.rows.create(self.caller, self.resource, values=values)).needed
        await read_until_shown(self.rows, self.caller, row, "read", values)
        told = set(marks_in(words_of(self.caller.seen[-1][1].body)))
        self.resource.in_words = [path for path, value in values.items() if told.issuperset(marks_in(value))]

    async def _through_updates(self, operation: str, fields: list[Field]) -> None:
        """Twice on one row, since a field that adds to a member is not that member."""
        if not (row := (await self.rows.create(self.caller, self.resource)).row):
            return
        if marks_in(row.key):  # any text may be a new name, and the row would be lost
            fields = [each for each in fields if each.schema.type != "string"]
        trips: list[Trip] = []
        for is_worded in (False, True, False):
            if not fields or len(trips) == 2:
                break
            values = await self._values(operation, fields, trips, is_worded=is_worded)
            answer = await self.rows.update(self.caller, operation, row, values)
            if answer.ok:
                trips += await self._trip(operation, answer.call.body, row, values)
            elif not is_worded:
                blamed = bodies.blamed(answer, fields)
                fields = [each for each in fields if blamed and each not in blamed]
            fields = [each for each in fields if not self._is_shown(each.path)]
        for name in map(self._name, fields if len(trips) == 2 else ()):
            self._learn(name, places.place_of(name, trips))
        await self.rows.discard(row)

    async def _values(
        self, operation: str, fields: Iterable[Field], earlier: list[Trip], *, is_worded: bool
    ) -> dict[str, Json]:
        """`is_worded`: text gets a space and a capital, which a slug that is made from it does not keep."""
        values, known = {}, Values(self.docs, operation)
        for field in (each for each in fields if not (each.reference and each.required)):
            with contextlib.suppress(Inconclusive, Withheld):
                avoided = [each.sent.get(self._name(field), ABSENT) for each in earlier]
                value = await self.rows.another(operation, field, avoided)
                is_free = isinstance(value, str) and marks_in(value) == [value] and known.takes_any_text(field)
                has_room = is_free and (known.limit(field, "max_length") or 99) >= len(value) + 2
                values[field.path] = f"{value} Q" if is_worded and has_room else value
        return values

    async def _trip(self, operation: str, body: Json, row: Row, awaited: dict[str, Json]) -> list[Trip]:
        marks = set(marks_in(awaited))
        read = await self.rows.finder.read_back(
            self.caller, row, "read", lambda data: not marks or bool(marks & set(marks_in(data)))
        )
        if not read:
            return []
        self.seen.append(read := places.with_decoded(read))
        sent = {self._name(each): dotted.get(body, each.path) for each in self.docs.form(operation).values()}
        return [Trip({name: value for name, value in sent.items() if value is not ABSENT}, read)]
