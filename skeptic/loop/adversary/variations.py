"""The built-in adversary's attacks: a belief's own experiment and judge, with one thing changed that never was."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from skeptic.beliefs.life import Belief
from skeptic.beliefs.report import Rival
from skeptic.contract.docs import Docs
from skeptic.contract.model.resource import Resource
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import TargetError
from skeptic.core.ticks import ticked
from skeptic.experiments.checks import Check
from skeptic.experiments.registry import SEQUENCE, WHOSE_LIMIT, experiments
from skeptic.kinds import kind_of, kinds
from skeptic.loop.deciding import BELIEF
from skeptic.loop.journal import rivals_of
from skeptic.loop.run.contact import first_contact
from skeptic.loop.run.rounds import Reader
from skeptic.loop.run.sitting import Sitting
from skeptic.rig import designs
from skeptic.rig.cleanup import clean_up
from skeptic.rig.designs import Rejected
from skeptic.rig.rows import Place, Rows
from skeptic.rig.session import Session
from skeptic.rig.values import Values
from skeptic.targets.custody.holdings import Row
from skeptic.targets.pair import Pair

DIMENSIONS = ("size", "time", "payload", "parent", "credential")
LONGEST_WAIT = 10  # seconds, which is also the longest that an experiment looks for a write

_WAIT = 6


@dataclass(frozen=True)
class Setting:
    """What surrounds an attack. Attacks in the same setting share their rows."""

    dimension: str = ""
    full: tuple[str, ...] = ()  # the resources whose rows get every optional field
    values: tuple[tuple[str, Json], ...] = field(default=(), hash=False)  # and these values
    seconds: float = 0


@dataclass(frozen=True)
class Attack:
    belief: Belief
    check: Check
    setting: Setting

    @property
    def rivals(self) -> list[Rival]:
        """The belief predicts what its kind does; in a control, what the docs or another kind do."""
        varied, fault, rivals = self.check.setup["varied"], self.belief.fault, rivals_of(self.check)
        is_control = varied["dimension"] == "control"
        backed = {"docs", *kinds()} - {fault.kind} if is_control else {fault.kind}
        ways = [way for rival in rivals if rival.name in backed for way in rival.expects]
        expected = "no fault" if is_control else "the same fault"
        return [*rivals, Rival(BELIEF, fault.observed, f"{expected} {varied['condition']}", ways)]


def built_in(docs: Docs, belief: Belief, check: Check) -> Iterator[Attack]:
    for dimension in (*DIMENSIONS, "control"):
        if dimension != "time" or kind_of(belief.fault.kind).may_be_late:
            with contextlib.suppress(Rejected):
                yield attack(docs, belief, check, {"vary": dimension})


def attack(docs: Docs, belief: Belief, check: Check, asked: Mapping[str, Json]) -> Attack:
    """Raises Rejected when the belief has no such dimension, or what is asked could not bear on it."""
    dimension = asked["vary"]
    varied, condition, setting = _PLANS[dimension](docs, belief, check, asked)
    about = {"check": check.id, "subject": [*belief.fault.subject], "dimension": dimension, "condition": condition}
    return Attack(belief, replace(varied, setup=varied.setup | {"varied": about}), setting)


_Plan = tuple[Check, str, Setting]


def _size(docs: Docs, belief: Belief, check: Check, asked: Mapping[str, Json]) -> _Plan:
    """Just past the threshold, where a mere coincidence of the first size would show; and at it, as the control."""
    edge, first = belief.fault.value, check.setup.get("size")
    if type(edge) is not int or not (first or check.experiment == "long_value"):
        raise Rejected("the finding has no threshold of size")
    first = first or (check.value if type(check.value) is int else 2 * edge + 1)
    size = edge if asked["vary"] == "control" else int(asked.get("size") or edge + 1)
    if asked["vary"] == "size" and not edge < size <= first:
        raise Rejected(f"only a size from {edge + 1} to {first} could contradict the finding")
    return replace(check, setup=check.setup | {"size": size}), f"at a size of {size}", Setting()


def _time(docs: Docs, belief: Belief, check: Check, asked: Mapping[str, Json]) -> _Plan:
    seconds = asked.get("seconds") or _WAIT
    if not 0 < seconds <= LONGEST_WAIT:
        raise Rejected(f"it is over the budget of {LONGEST_WAIT} s of waiting")
    return check, f"when writes were given {seconds:g} s to show", Setting("time", seconds=seconds)


def _payload(docs: Docs, belief: Belief, check: Check, asked: Mapping[str, Json]) -> _Plan:
    resource, values = docs.resource_of(check.operation), asked.get("with") or {}
    is_write = experiments()[check.experiment].phase == "write" and not kind_of(belief.fault.kind).of_absence
    if not (resource and resource.create and is_write):
        raise Rejected("the finding does not rest on what a row is made with")
    if not values:
        if all(each.required or each.path == check.parameter for each in docs.form(resource.create).values()):
            raise Rejected("its rows have no optional field to vary")
        return check, "in a row with every optional field set", Setting("payload", (resource.name,))
    for name, value in values.items():
        designs.check_value(docs, resource.create, name, value)
        if name == check.parameter:
            raise Rejected(f"the experiment itself chooses `{name}`")
    condition = "in a row with " + " and ".join(f"{ticked(name)} set to {ticked(v)}" for name, v in values.items())
    return check, condition, Setting("payload", (resource.name,), tuple(values.items()))


def _parent(docs: Docs, belief: Belief, check: Check, asked: Mapping[str, Json]) -> _Plan:
    resource = docs.resource_of(check.operation)
    parents = {name for name, _ in docs.model.bindings.get(check.operation, {}).values()}
    if resource and experiments()[check.experiment].phase == "write":
        parents |= {*resource.parents, *resource.references.values()}
    parents -= {resource.name} if resource else set()
    if not parents:
        raise Rejected("the finding's rows have no parent")
    return check, "under a different parent row", Setting("parent", tuple(sorted(parents)))


def _credential(docs: Docs, belief: Belief, check: Check, asked: Mapping[str, Json]) -> _Plan:
    fault, condition = belief.fault, "with a second credential"
    if fault.kind != "rate_limit_differs":
        return check, condition, Setting("credential")
    setup = {"allowed": int(fault.value or 0), "seconds": fault.detail.get("seconds", 1)}
    return replace(check, experiment=WHOSE_LIMIT.name, setup=setup), condition, Setting()


def _design(docs: Docs, belief: Belief, check: Check, asked: Mapping[str, Json]) -> _Plan:
    if "design" not in asked:
        raise Rejected("it gives no design")
    designed = SEQUENCE.designed(*designs.accept(docs, asked["design"]))
    if (designed.experiment, designed.operation, designed.quote) != (check.experiment, check.operation, check.quote):
        raise Rejected("a design can contradict only a finding that a design of the same sentence showed")
    return designed, f"in {designed.variant}", Setting()


_PLANS = {
    "size": _size,
    "control": _size,
    "time": _time,
    "payload": _payload,
    "parent": _parent,
    "credential": _credential,
    "design": _design,
}


def obstacle(sitting: Sitting, each: Attack) -> str | None:
    """What the user could give to make an attack possible."""
    dimension = each.check.setup["varied"]["dimension"]
    if dimension == "credential" and not isinstance(sitting.gate.target, Pair):
        return "--other-header would give a second credential"
    if dimension == "parent" and all(map(sitting.custody.is_granted, each.setting.full)):
        return "its parent is fixed by --param"
    return None


class _VariedRows(Rows):
    def __init__(self, session: Session, known: Rows, setting: Setting) -> None:
        super().__init__(session)
        self._setting = setting
        self.recipes, self.unmakeable = copy.deepcopy(known.recipes), dict(known.unmakeable)
        self.handles, self.choices = dict(known.handles), known.choices
        self.finder.sizes, self.finder.flags = dict(known.finder.sizes), known.finder.flags

    async def anchor(self, name: str, place: Place, number: int = 0) -> Row:
        """Where Skeptic cannot make a parent, the next one that a listing shows."""
        return await super().anchor(name, place, number + (self._setting.dimension == "parent"))

    async def body(
        self,
        resource: Resource,
        place: Place,
        mark: str,
        values: Mapping[str, Json],
        also: Iterable[str] = (),
        turn: int | None = None,
    ) -> Json:
        operation, chosen = resource.create or "", dict(self._setting.values)
        if resource.name not in self._setting.full:
            return await super().body(resource, place, mark, values, also, turn)
        for path in self.optional(operation) if not chosen else ():
            each = self.docs.form(operation)[path]
            also = [*also, path]
            usual = False if each.schema.default is ABSENT else each.schema.default
            if not each.required and each.schema.type != "array":
                unusual = [choice for choice in Values(self.docs, operation).choices(each) if choice != usual]
                chosen |= {path: unusual[-1]} if unusual else {}
        return await super().body(resource, place, mark, chosen | dict(values), also, turn)


@contextlib.asynccontextmanager
async def surrounded(sitting: Sitting, setting: Setting, operations: set[str]) -> AsyncIterator[None]:
    """Inside the block the sitting's experiments run in this setting, and nothing that they see is announced."""
    before = session, rows, _ = sitting.session, sitting.rows, sitting.reader
    slowest, is_stranger = session.slowest_read, setting.dimension == "credential"
    try:
        async with contextlib.AsyncExitStack() as stack:
            if is_stranger:
                stack.enter_context(_as_second(sitting))
            if is_stranger or setting.full:
                parts = (sitting.docs, session.ledger, sitting.gate, sitting.custody)
                sitting.session = Session(*parts, seed=sitting.options.seed + 1, paced=session.paced)
                sitting.rows = Rows(sitting.session) if is_stranger else _VariedRows(sitting.session, rows, setting)
                await stack.enter_async_context(_apart(sitting, hand_over=not is_stranger))
            sitting.session.slowest_read = max(slowest, setting.seconds / 1.5)  # an experiment waits half as long again
            sitting.reader = Reader(sitting.rows, sitting.journal, lambda _: None)
            if is_stranger:
                await first_contact(sitting, operations)
            yield
    finally:
        session.last_write = max(session.last_write, sitting.session.last_write)
        sitting.session, sitting.rows, sitting.reader = before
        session.slowest_read = slowest


@contextlib.contextmanager
def _as_second(sitting: Sitting) -> Iterator[None]:
    pair = sitting.gate.target
    assert isinstance(pair, Pair)
    try:
        with pair.as_second():
            yield
    except TargetError as error:
        raise TargetError(f"With the credential from --other-header: {error}") from None


@contextlib.asynccontextmanager
async def _apart(sitting: Sitting, *, hand_over: bool) -> AsyncIterator[None]:
    """Removes the rows made in the block, and no others. To another credential a row may look as if it were gone."""
    custody = sitting.custody
    rows, intents, deletable = custody.rows, custody.intents, dict(custody.deletable)
    custody.rows, custody.intents = [], {}
    try:
        yield
    finally:
        try:
            await sitting.session.stop_shared()
            if sitting.options.allow_writes:
                await clean_up(sitting.rows)
        finally:
            if hand_over:
                rows, intents = rows + custody.rows, intents | custody.intents
            custody.rows, custody.intents, custody.deletable = rows, intents, deletable
