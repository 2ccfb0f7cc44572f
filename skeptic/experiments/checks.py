"""What an experiment is: the promises that it tests, its rivals, the calls that it makes, and what it observes.

`run` only makes calls and notes what it chose. `observe` reduces those to named observations and names no winner. The
verdict is the one rival whose committed predictions fit them, so anyone can derive it again offline.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import EllipsisType
from typing import TYPE_CHECKING, ClassVar, Generic, Literal, TypeVar

from skeptic.contract.docs import Docs
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Promise
from skeptic.core.dotted import Json
from skeptic.core.listing import Listing
from skeptic.core.predictions import Predicts
from skeptic.kinds.kind import D, Kind
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.readings import Fault as Fault
from skeptic.rig.session import Budget, Caller, Inconclusive, answered, succeeded
from skeptic.rig.values import Values
from skeptic.rig.walks import Walk

if TYPE_CHECKING:
    from skeptic.rig.claiming import Made
    from skeptic.rig.rows import Rows

Template = Literal[
    "boundary", "timing", "idempotency", "ordering", "header_burst", "flag_discovery", "round_trip", "sequence"
]
# write: makes its own rows. read: needs the listings at rest. wait: mostly sleeps. burst: last and alone.
Phase = Literal["write", "read", "wait", "burst"]

IMPLIED = "implied"


@dataclass(frozen=True)
class Check:
    """One promise, and the experiment that tests it."""

    experiment: str
    operation: str
    parameter: str | None
    variant: str
    claim: str
    promise: str  # its type
    value: Json = True
    source: str = IMPLIED
    quote: str = ""
    setup: dict[str, Json] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return " ".join(filter(None, (self.experiment, self.operation, self.parameter, self.variant)))

    @property
    def name(self) -> str:
        return self.parameter or ""


@dataclass(frozen=True)
class Verdict:
    summary: str
    faults: tuple[Fault, ...] = ()


def holds(extent: str) -> Verdict:
    return Verdict(extent)


def differs(*faults: Fault) -> Verdict:
    return Verdict("; ".join(dict.fromkeys(fault.observed for fault in faults)), faults)


class Probe(Caller):
    """One reading being taken."""

    def __init__(
        self, rows: Rows, check: Check, budget: Budget, *, since: int, earlier: list[Fault], is_first: bool
    ) -> None:
        super().__init__(rows.session, budget)
        self.rows, self.check = rows, check
        self.since = since  # where the predictions are in the ledger; evidence must come later
        self.earlier = earlier  # what earlier readings of this check found
        self.is_first = is_first  # of this check in this session, so it may share calls with other first readings
        self.is_canary = False  # it only asks whether an earlier verdict stands; if not, full readings follow
        self.notes: dict[str, Json] = {}

    def note(self, **chosen: Json) -> None:
        self.notes |= chosen

    async def spare_row(self) -> Made:
        """A plain row to use up. A suspicion is followed up on a new one, so that its evidence is whole."""
        spare = self.rows.take_spare(self.resource) if self.is_first and not self.earlier else None
        return spare or await self.rows.create(self, self.resource)

    @property
    def values(self) -> Values:
        return Values(self.docs, self.check.operation)

    @property
    def resource(self) -> Resource:
        return _resource(self.docs, self.check)

    @property
    def listing(self) -> Listing:
        return self.docs.model.listings[self.check.operation]


@dataclass(frozen=True)
class History:
    """One reading, as recorded."""

    docs: Docs
    check: Check
    seen: list[tuple[str, Exchange]]
    notes: Mapping[str, Json]

    def all(self, label: str) -> list[Exchange]:
        return [exchange for name, exchange in self.seen if name == label]

    def __getitem__(self, label: str) -> Exchange:
        """The last exchange with this label, provided that it counts."""
        if not self.all(label):
            raise Inconclusive(f"the {label} call was not made")
        return answered(self.all(label)[-1])

    def ok(self, label: str) -> Exchange:
        return succeeded(self[label], f"the {label} call")

    def walk(self, label: str) -> Walk:
        exchanges = self.all(label) or [self[label]]
        return Walk(self.docs.model.listings[exchanges[0].call.operation], exchanges).read(f"the {label} listing")

    def rounds(self, label: str) -> list[str]:
        """The labels of repeated looks: look 1, look 2 and so on."""
        return list(dict.fromkeys(name for name, _ in self.seen if name.rpartition(" ")[0] == label))

    @property
    def resource(self) -> Resource:
        return _resource(self.docs, self.check)

    @property
    def listing(self) -> Listing:
        return self.docs.model.listings[self.check.operation]

    def saw(
        self,
        kind: Kind[D],
        observed: str,
        value: Json = None,
        *,
        detail: D | None = None,
        operation: str | None = None,
        parameter: str | EllipsisType | None = ...,
        basis: Literal["contradiction", "omission"] | None = None,
        claim: str | None = None,
        tolerance: float = 0,
    ) -> Fault:
        """A fault of the check's own operation and parameter, unless others are named. None is no parameter.

        Make the detail with its type, as in `UNIT_DIFFERS.detail(field=name, factor=100)`: mypy cannot match a literal.
        """
        return Fault(
            kind.name,
            operation or self.check.operation,
            self.check.parameter if parameter is ... else parameter,
            observed,
            basis or ("omission" if self.check.source == IMPLIED else "contradiction"),
            value,
            tolerance,
            dict(detail or {}),
            claim,
        )


def _resource(docs: Docs, check: Check) -> Resource:
    resource = docs.resource_of(check.operation)
    if resource is None:
        raise Inconclusive("it belongs to no resource")
    return resource


Seen = TypeVar("Seen")


class Experiment(Generic[Seen]):
    """`Seen` is a dataclass. Its fields that a rival names are the observations; any others are for the wording."""

    name: ClassVar[str]
    seeks: ClassVar[str]  # the kind that it is chiefly after, which sets its place in the agenda
    template: ClassVar[Template]
    phase: ClassVar[Phase]
    # What each rival predicts. "docs" is the documentation; a kind is a fault that may be found;
    # any other name is an innocent explanation that the controls must exclude.
    rivals: ClassVar[Mapping[str, Predicts]]
    transient: ClassVar[tuple[str, ...]] = ()  # innocent rivals that may pass, so the reading is taken again
    calls: ClassVar[int] = 4  # in a typical reading
    budget: ClassVar[Budget] = Budget()
    bulk: ClassVar[bool] = False  # needs many rows or many writes
    auxiliary: ClassVar[bool] = False  # a promise can hold without its verdict
    pooled: ClassVar[bool] = False  # its readings draw in turn on the writes of the whole session

    def plan(self, docs: Docs) -> Iterator[Check]:
        raise NotImplementedError

    async def run(self, probe: Probe) -> None:
        raise NotImplementedError

    def observe(self, history: History) -> Seen:
        """Raises Inconclusive only when the instrument itself failed, so that nothing could be observed."""
        raise NotImplementedError

    def extent(self, history: History, seen: Seen) -> str:
        """When the docs win: the range over which the promise held."""
        raise NotImplementedError

    def faults(self, history: History, seen: Seen, kind: str) -> Iterable[Fault]:
        """When a kind wins: what was seen of it. Of several with one subject, the first unexcused one counts."""
        raise NotImplementedError

    def reason(self, history: History, seen: Seen, rival: str) -> str:
        """When an innocent rival wins: why the promise stays untested, and what would help."""
        return self.rivals[rival].caption

    async def keep(self, rows: Rows, check: Check) -> None:
        """Called once our rows are gone, to record what a later sitting should test again."""

    def check(
        self,
        operation: str,
        parameter: str | None,
        claim: str,
        promise: Promise | str,
        variant: str = "",
        **setup: Json,
    ) -> Check:
        """A check of a stated promise, or of an implied one that is given by its type."""
        if isinstance(promise, str):
            return Check(self.name, operation, parameter, variant, claim, promise, setup=setup)
        stated = (promise.type, promise.value, promise.source, promise.quote)
        return Check(self.name, operation, parameter, variant, claim, *stated, setup=setup)


def declared(operation: str, parameter: str | None, type: str, pointer: str, value: Json = True) -> Promise:
    """A promise that the description makes by declaring something."""
    return Promise(operation, parameter, type, value, pointer or "description")
