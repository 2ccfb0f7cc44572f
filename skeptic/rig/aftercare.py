"""Odd values go to one row at a time, and afterwards the row and its listing must still read."""

from __future__ import annotations

import asyncio
import contextlib
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass

from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig import walks
from skeptic.rig.lookout import Lookout
from skeptic.rig.session import Inconclusive, Janitor
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.made_up import members
from skeptic.targets.custody.replies import FAR, Scope
from skeptic.targets.gate import Withheld

Oddity = tuple[str, str, str]  # operation, field, and what is odd about its value
Undo = Callable[[Row, list[str]], Awaitable[None]]

_LONG, _MANY, _LARGE = 255, 20, 10**7
_PAUSES = (0.2, 0.5)  # before looking again, since a server may fail once for no reason
_PAGES = 4
_LABEL = "aftercare"
_MISREAD = re.compile(r"[\n!]|^[ {]|^0\d+\.\d+$")


@dataclass
class Outcome:
    """Filled in by the writer."""

    answer: Exchange | None = None
    row: Row | None = None


def oddity(field: Field, value: Json) -> str | None:
    schema = field.schema
    if isinstance(value, str | list):
        limit = schema.get("maxLength" if isinstance(value, str) else "maxItems")
        if len(value) > min(limit or _LONG, _LONG if isinstance(value, str) else _MANY):
            return f"a length of about {2 ** len(value).bit_length():,}"
    elif type(value) in (int, float):
        is_outside = not (schema.minimum or 0) <= value <= (value if schema.maximum is None else schema.maximum)
        if value > 2**53:
            return f"a number of {int(value).bit_length()} bits"
        if is_outside or _LARGE <= value < FAR:
            return "an extreme number"
    if value is None or value == "":
        return "an empty value"
    if isinstance(value, str) and not value.isascii():
        return "text that is not ASCII"
    if isinstance(value, str) and not (schema.format or schema.enum) and _MISREAD.search(value):
        return "a line break" if "\n" in value else "text that may be misread"
    inside = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    anything = Field(field.path, Schema({}), required=False)
    if found := next(filter(None, (oddity(anything, each) for each in inside)), None):
        return found
    is_unlisted = bool(schema.enum) and not isinstance(value, list) and value not in (schema.enum or ())
    return "an invalid value" if is_unlisted or schema.violations(value) else None


def is_loose(field: Field, at_birth: Field | None) -> bool:
    """Whether an update takes more there than a row may be able to hold, so that even an ordinary value is a risk."""
    schema = field.schema.items or field.schema
    if at_birth is None:
        return not (schema.properties or schema.alternatives) and schema.type in (None, "object")
    born = at_birth.schema.items or at_birth.schema
    rules = ("type", "enum", "format", "pattern", "properties", "required")
    return any(getattr(born, each) and not getattr(schema, each) for each in rules)


class Aftercare:
    def __init__(self, lookout: Lookout, undo: Undo) -> None:
        self.lookout, self.session, self.docs, self.custody = lookout, lookout.session, lookout.docs, lookout.custody
        self._undo = undo
        self._survived: set[Oddity] = set()
        self._suspect: set[str] = set()  # resources that may be damaged; their writes wait until that is known
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @contextlib.asynccontextmanager
    async def around(self, resource: Resource, scope: Scope, call: Call) -> AsyncIterator[Outcome]:
        odd = set(self._oddities(resource, call)) - self._survived
        outcome = Outcome()
        if not odd:
            if resource.name in self._suspect:
                async with self._locks[resource.name]:
                    pass
            yield outcome
            return
        if any(each.resource == resource.name for each in self.custody.damages):
            raise Withheld(f"an odd value has damaged {resource.name} before, so none is sent there")
        async with self._locks[resource.name]:
            yield outcome
            if outcome.answer is None:
                return
            try:
                if broken := await self._broken(resource, scope, outcome, odd):
                    await self._mend(resource, scope, outcome, odd, broken)
                elif outcome.answer.ok or (len(odd) == 1 and not outcome.answer.noise):
                    self._survived |= odd  # a refusal of several says nothing of each
            finally:
                self._suspect.discard(resource.name)

    def _oddities(self, resource: Resource, call: Call) -> Iterator[Oddity]:
        born = self.docs.form(resource.create) if resource.create and call.operation in resource.updates else None
        for field, value in members(self.docs, call.operation, call.body):
            if what := oddity(field, value):
                yield call.operation, field.path, what
            elif born is not None and is_loose(field, born.get(field.path)):
                yield call.operation, field.path, "a loosely typed value"

    async def _broken(self, resource: Resource, scope: Scope, outcome: Outcome, odd: set[Oddity]) -> Exchange | None:
        for pause in (*_PAUSES, None):
            failure = await self._failure(resource, scope, outcome, is_long=any("length" in each[2] for each in odd))
            if failure is None or pause is None:
                break
            self._suspect.add(resource.name)
            await asyncio.sleep(pause)
        return failure

    async def _failure(self, resource: Resource, scope: Scope, outcome: Outcome, *, is_long: bool) -> Exchange | None:
        """A read that used to work and now does not."""
        janitor, row = Janitor(self.session), outcome.row
        with contextlib.suppress(Inconclusive, Withheld):
            is_read = bool(row and not row.gone and resource.read and resource.name in self.custody.keyed)
            if row and is_read:
                finder, write = self.lookout.finder, outcome.answer
                await (finder.look_after(janitor, row, write, _LABEL) if write else finder.read(janitor, row, _LABEL))
                if _fails(read := janitor.seen[-1][1]):
                    return read
            was_refused = outcome.answer is not None and not outcome.answer.ok
            census = self.custody.sightings.latest(resource, scope)
            if census and not (is_read and was_refused):
                first = census.exchanges[0].call
                view = walks.View(first.operation, first.path, walks.asked(census.exchanges[0]))
                listed = await walks.walk(janitor, view, _LABEL, pages=_PAGES if is_long and not is_read else 1)
                is_first = listed.refusal is listed.exchanges[0]
                # A later page may be refused only for lying past the end.
                if listed.refusal and _fails(listed.refusal) and (is_first or listed.refusal.status != 400):
                    return listed.refusal
        return None

    async def _mend(
        self, resource: Resource, scope: Scope, outcome: Outcome, odd: set[Oddity], broken: Exchange
    ) -> None:
        answer, sent = outcome.answer, " and ".join(f"{what} in `{dotted.last(path)}`" for _, path, what in sorted(odd))
        assert answer is not None
        whose = f" in {outcome.row.name}" if outcome.row else ""
        told = (
            f"after {answer.call.operation} was sent {sent}{whose} and answered {answer.status}, "
            f"{broken.call.operation} answered {broken.status}"
        )
        damage = self.custody.damaged(resource.name, told, answer.seq, broken.seq)
        if outcome.row:
            with contextlib.suppress(Inconclusive, Withheld):
                await self._undo(outcome.row, [path for _, path, _ in odd])
        if await self._failure(resource, scope, Outcome(None, outcome.row), is_long=True) is None:
            self.custody.mended(damage)


def _fails(exchange: Exchange) -> bool:
    return exchange.status in (400, 422, 500)
