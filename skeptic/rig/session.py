"""One sitting against a target: what its experiments share, and how each of them calls."""

from __future__ import annotations

import asyncio
import contextlib
import random
import time
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from skeptic.contract.docs import Docs, model_to_json
from skeptic.contract.model import paths
from skeptic.contract.model.forms import Field
from skeptic.contract.model.pairs import VERBATIM
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Parameter
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import Observed
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.store import Ledger
from skeptic.rig.shared_pages import SharedPages, Sharer
from skeptic.rig.tasks import Tasks
from skeptic.rig.traffic.guide import Guide
from skeptic.targets.custody.policy import Custody
from skeptic.targets.custody.replies import Scope
from skeptic.targets.gate import BudgetSpent, Gate

T = TypeVar("T")

# When to look again for a write, in seconds after it.
_LOOKS = (0, 0.08, 0.18, 0.3, 0.45, 0.6, 0.8, 1.05, 1.35, 1.7, 2.1, 2.6, 3.2, 4, 5, 6.5, 8, 10)
_SPARSE_LOOKS = (0, 0.3, 0.7, 1.2, 2.6, 5, 10)
PATIENCE = 2.6
_TURNS = 5
_STRAINED = 6  # failures among the last 20 writes

SPENDER: ContextVar[Hashable] = ContextVar("spender", default=None)  # what a task makes its calls for


class Inconclusive(Exception):
    """The reading moves nothing. `rival` is the innocent explanation that won, if one did."""

    def __init__(self, reason: str, rival: str | None = None) -> None:
        super().__init__(reason)
        self.rival = rival
        self.observed: Observed = {}


class Disturbed(Inconclusive):
    """Noise or another writer spoiled the reading, so it is worth taking again."""

    def __init__(self, reason: str, rival: str = "passing_trouble") -> None:
        super().__init__(reason, rival)


@dataclass(frozen=True)
class Budget:
    calls: int = 80
    seconds: float = 60


@dataclass(frozen=True)
class Suggestions:
    """What is worth trying, going by other targets."""

    flags: tuple[int, ...] = ()  # places in the list of guessed flags, likeliest first
    lengths: frozenset[int] = frozenset()  # limits on text


class Session:
    def __init__(self, docs: Docs, ledger: Ledger, gate: Gate, custody: Custody, *, seed: int, paced: bool) -> None:
        self.docs, self.ledger, self.gate, self.custody = docs, ledger, gate, custody
        self.random = random.Random(seed)
        self.paced = paced
        # Few at a time, so that the calls of one experiment follow each other closely.
        self.turns = asyncio.Semaphore(1 if paced else _TURNS)
        self.suggested = Suggestions()
        self.traffic = Guide()
        self.recorded_paths: dict[str, dict[str, Json]] = {}  # by read, ids from the traffic that were seen to work
        self.pages = SharedPages(lifetime=30 if paced else 5)
        self.length_limits: dict[tuple[str, str], int] = {}  # by resource and field, the longest text accepted
        self.prepaid: set[str] = set()  # checks whose value a shared write has carried already
        self.last_write = 0.0
        self.slowest_read = 0.0  # the longest that a write has been seen to take to show
        self.borrowed: set[str] = set()  # values from other people's rows
        self.writes: dict[str, list[Exchange]] = {}
        self.reads: dict[str, list[Exchange]] = {}  # without their bodies
        self.trials_used: dict[str, int] = {}  # how many of an operation's writes a reading has counted
        self.spent: Counter[Hashable] = Counter()  # calls by spender, with a delete for each row made
        self.throttled_until: dict[str, float] = {}
        self._write_failed: deque[bool] = deque(maxlen=20)
        self._one_writer = asyncio.Lock()
        self._tasks = Tasks(docs, ledger, gate, self.can_spare_a_call)
        self._stores: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._shared: dict[Hashable, asyncio.Future[Any]] = {}

    async def send(self, call: Call, *, urgent: bool = False) -> Exchange:
        """A write that is accepted for later returns once its task has ended."""
        async with self._apart(call.operation):
            exchange = await self._send(call, urgent)
            if not self.docs.is_read(call.operation):
                exchange = await self._tasks.followed(exchange, urgent=urgent)
        self.custody.witness(exchange)
        resource = self.docs.resource_of(call.operation)
        if resource is None or call.operation != resource.delete:
            self.spent[SPENDER.get()] += 1 + bool(resource and call.operation == resource.create and exchange.ok)
        return exchange

    def is_store(self, resource: Resource) -> bool:
        """A row that is built in the background and holds others is a whole store, which costs the server much."""
        is_queued = any(each.status == 202 for each in self.writes.get(resource.create or "", ()))
        return is_queued and any(resource.name in each.parents for each in self.docs.model.resources.values())

    def _apart(self, operation: str) -> contextlib.AbstractAsyncContextManager[None]:
        """Stores are built, torn down and listed one at a time: listing a half-built one can crash a server."""
        resource = self.docs.resource_of(operation)
        if resource and operation in (resource.create, resource.delete, *resource.lists) and self.is_store(resource):
            return self._stores[resource.name]
        return contextlib.nullcontext()

    def can_spare_a_call(self) -> bool:
        """The call may make a row, which must be deleted, and other turns may have a call on its way."""
        remaining = self.gate.remaining_calls
        return remaining is None or remaining > ((owed := self.custody.owed) and owed + _TURNS)

    async def _send(self, call: Call, urgent: bool) -> Exchange:
        """Many small servers answer writes that overlap with 5xx. Once that shows, writes go one at a time."""
        if self.docs.is_read(call.operation):
            resource = self.docs.resource_of(call.operation)
            if resource and resource.whole and call.operation == resource.read:
                call = replace(call, headers=dict(VERBATIM))
            return await self.gate.send(call, urgent=urgent)
        is_strained = sum(self._write_failed) >= _STRAINED
        async with self._one_writer if is_strained else contextlib.nullcontext():
            exchange = await self.gate.send(call, urgent=urgent)
        if not is_strained:
            self._write_failed.append((exchange.status or 0) >= 500)
        return exchange

    async def once(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        """Work that experiments share. The first to ask starts it; a disturbed attempt is not kept."""
        if key not in self._shared:
            self._shared[key] = asyncio.ensure_future(make())
        try:
            result: T = await asyncio.shield(self._shared[key])
        except Disturbed:
            self._shared.pop(key, None)
            raise
        return result

    def forget(self, is_stale: Callable[[Hashable], bool]) -> None:
        """Shared work that failed or is stale is done again when it is next asked for."""
        self.prepaid.clear()
        for key, future in list(self._shared.items()):
            if future.done() and (future.cancelled() or future.exception() or is_stale(key)):
                del self._shared[key]

    async def stop_shared(self) -> None:
        self.prepaid.clear()
        for future in self._shared.values():
            future.cancel()
        await asyncio.gather(*self._shared.values(), return_exceptions=True)
        self._shared.clear()

    def lend(self, *values: Json) -> None:
        """These come from the traffic and are about to be sent, so no output may show them."""
        items = (item for each in values for item in (each if isinstance(each, list) else [each]))
        for item in items:
            if isinstance(item, dict) and item:
                self.lend(*item.values())
            if not isinstance(item, bool):
                self.borrowed.add(str(item))

    def record_model(self) -> None:
        self.ledger.append("model", {"model": self.ledger.store(model_to_json(self.docs.model))})

    def patience(self, operation: str) -> float:
        """How long to wait for a write to show in a read."""
        stated = self.docs.promised(operation, None, "lag")
        documented = stated + 0.5 if type(stated) in (int, float) else 0
        return float(min(max(PATIENCE, documented, 1.5 * self.slowest_read), _LOOKS[-1]))

    def path(self, operation: str, scope: Scope) -> dict[str, Json]:
        """The path parameters of an operation for these rows."""
        described, bound = self.docs.operations[operation], self.docs.model.bindings.get(operation, {})
        values = {}
        for name in paths.parameters(described.path):
            parameter = described.parameter(name)
            if name in bound and bound[name][0] in scope:
                values[name] = scope[bound[name][0]][bound[name][1]]
            elif name in self.docs.settings.params:
                values[name] = self.docs.settings.params[name]
            elif name in self.recorded_paths.get(operation, ()):
                values[name] = self.recorded_paths[operation][name]
            elif parameter and (parameter.schema.enum or parameter.schema.default):
                values[name] = parameter.schema.default or (parameter.schema.enum or [])[0]
            elif parameter and self._may_be_new_place(operation, parameter):
                values[name] = f"{self.custody.run_mark}dir"
            else:
                raise Inconclusive(needs_param(name))
            if str(values[name]) in ("", ".", "..", "None"):
                raise Inconclusive(needs_param(name))
        return values

    def _may_be_new_place(self, operation: str, parameter: Parameter) -> bool:
        """On a throwaway copy, a create that asks where to put its row can be given a place that nobody has."""
        resource = self.docs.resource_of(operation)
        create = self.docs.operations.get(resource.create or "") if resource else None
        is_free = Field(parameter.name, parameter.schema, required=True).is_text
        is_unbound = parameter.name not in self.docs.model.bindings.get(operation, {})
        return bool(self.custody.disposable and is_free and is_unbound and create and create.parameter(parameter.name))


async def together(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but when one fails none of the others is left making calls."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return list(await asyncio.gather(*tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def needs_param(name: str) -> str:
    return f"no value is known for `{name}`; give one with --param"


class Caller:
    """Makes labelled calls and keeps the exchanges."""

    def __init__(self, session: Session, budget: Budget | None = None) -> None:
        self.session, self.docs, self.budget = session, session.docs, budget
        self.seen: list[tuple[str, Exchange]] = []
        self.private = False  # its filter values come from other people's rows
        self.sharer: Sharer | None = None  # it may cite pages that another reading was served
        self.last_answered = 0.0
        self._calls = 0
        self._started = time.time()
        self._has_turn = False

    async def call(self, label: str, call: Call) -> Exchange:
        self._spend()
        return self.saw(label, await self.session.send(call))

    def aside(self) -> Caller:
        """For calls that are no part of this caller's evidence."""
        return Caller(self.session)

    def _spend(self) -> None:
        self._calls += 1
        if self.session.gate.remaining_calls and not self.session.can_spare_a_call():
            raise BudgetSpent("the budget of calls (--max-calls) is spent, but for those that the clean-up needs")
        if self.budget and self._calls > self.budget.calls:
            raise Inconclusive(f"it would take more than its budget of {self.budget.calls} calls")
        allowance = self.budget.seconds * (10 if self.session.paced else 1) if self.budget else None
        if allowance and time.time() - self._started > allowance:
            raise Inconclusive(f"it would take more than its budget of {allowance:g} s")

    def saw(self, label: str, exchange: Exchange) -> Exchange:
        session, call = self.session, exchange.call
        if not self.docs.is_read(call.operation):
            session.writes.setdefault(call.operation, []).append(exchange)
            session.last_write = session.last_write if exchange.rejected else exchange.settled
        else:
            session.reads.setdefault(call.operation, []).append(replace(exchange, body=None))
        listing = self.docs.model.listings.get(call.operation)
        sent = {**call.path, **call.query, **dict(dotted.leaves(call.body))}
        # A page number is our own, even when it equals someone's id.
        counters = (listing.size, listing.position) if listing else ()
        hide = [name for name, value in sent.items() if name not in counters and self._is_borrowed(value)]
        if listing and listing.paging not in ("page", "offset") and listing.position in sent:
            hide.append(str(listing.position))
        if listing and self.private:
            hide += [name for name in sent if name not in (*call.path, listing.size, listing.position)]
        if hide:
            session.ledger.append("private", {"exchange": exchange.seq, "hide": hide})
        self.cite(label, exchange)
        return exchange

    def _is_borrowed(self, value: Json) -> bool:
        borrowed = self.session.borrowed
        return bool(borrowed) and any(str(item) in borrowed for item in (value if isinstance(value, list) else [value]))

    def cite(self, label: str, *exchanges: Exchange) -> None:
        self.seen += [(label, exchange) for exchange in exchanges]
        self.last_answered = max([self.last_answered, *(each.ended for each in exchanges)])

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        await self.session.turns.acquire()
        self._has_turn, self._started = True, time.time()
        try:
            yield
        finally:
            if self._has_turn:
                self._has_turn = False
                self.session.turns.release()

    async def sleep_until(self, moment: float) -> None:
        """Wait, and let another experiment have the turn. It is not taken back: what follows is due on time."""
        if moment > time.time():
            if self._has_turn:
                self._has_turn = False
                self.session.turns.release()
            await asyncio.sleep(moment - time.time())

    async def looks(
        self, since: float, patience: float, *, sparse: bool = False, expected: float = 0
    ) -> AsyncIterator[None]:
        """Yields at growing intervals after a write; the last time is at least `patience` after it.

        Where a lag is `expected`, the first look is followed by the last one that should be too early.
        """
        delays = _SPARSE_LOOKS if sparse else _LOOKS
        resumed = max((each for each in delays if each < expected), default=0)
        for place, delay in enumerate(delays):
            is_last = delay >= patience
            if place and not is_last and (delay < resumed or since + delay < time.time()):
                continue
            await self.sleep_until(since + min(delay, patience))
            yield
            if is_last:
                return


class Janitor(Caller):
    """Its calls go out even when the budget is spent."""

    async def call(self, label: str, call: Call) -> Exchange:
        return self.saw(label, await self.session.send(call, urgent=True))

    def aside(self) -> Caller:
        return Janitor(self.session)


def answered(exchange: Exchange) -> Exchange:
    """The exchange, unless it counts for nobody."""
    if exchange.noise:
        cause = f"answered {exchange.status}" if exchange.status and not exchange.error else "got no usable answer"
        raise Disturbed(f"a call {cause}" + (f" ({exchange.error})" if exchange.error else ""))
    return exchange


def succeeded(exchange: Exchange, what: str) -> Exchange:
    if not answered(exchange).ok:
        raise Inconclusive(f"{what} was refused with {exchange.answer}")
    return exchange
