"""Runs a design as its test and as its control, and accuses only where no misreading could explain the result."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.passages import Passage
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.kinds.other import OTHER
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies, walks
from skeptic.rig.designs import STATUS, Design, Step, referent
from skeptic.rig.relations import RELATIONS, is_met
from skeptic.rig.session import Budget, Inconclusive, answered, succeeded
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import Scope, row_seen_in


@dataclass(frozen=True)
class _Outcome:
    value: Json
    operands: list[Json]
    wanted: Json
    is_met: bool


def _reply(docs: Docs, exchange: Exchange) -> Json:
    resource, key = docs.resource_of(exchange.call.operation), exchange.call.operation
    return row_seen_in(exchange.body, resource) if resource and key not in docs.model.listings else exchange.body


def _outcome(docs: Docs, design: Design, exchange_of: Callable[[int], Exchange]) -> _Outcome:
    last = len(design.steps) - 1
    for number in range(last + (design.field != STATUS)):
        succeeded(exchange_of(number), f"step {number + 1}")
    reply = _reply(docs, answered(exchange_of(last)))

    def operand(given: Json) -> Json:
        if earlier := referent(design.steps, last, given):
            return dotted.get(_reply(docs, exchange_of(earlier[0])), earlier[1])
        is_field = isinstance(given, str) and (design.relation != "same" or dotted.get(reply, given) is not ABSENT)
        return dotted.get(reply, given) if is_field else given

    value = exchange_of(last).status if design.field == STATUS else dotted.get(reply, design.field)
    operands = [operand(each) for each in design.operands]
    if not any(each is ABSENT or each is None for each in (value, *operands)):
        with contextlib.suppress(TypeError, ValueError):
            wanted = RELATIONS[design.relation].wanted(operands)
            if (met := is_met(design.relation, value, wanted)) is not None:
                return _Outcome(value, operands, wanted, met)
    raise Inconclusive("the reply does not hold values that the design can compare")


def _is_stark(design: Design, test: _Outcome, control: _Outcome) -> bool:
    """Whether the field ignores what it should follow. Another formula may only be another unit, or rounding."""
    seen, wanted = compare.number(test.value), compare.number(test.wanted)
    if design.relation == "unchanged":
        return True
    if seen is not None and wanted is not None and abs(seen - wanted) < max(1, abs(wanted) / 100):
        return False
    is_untreated = design.relation in ("lower", "upper") and test.value == test.operands[0]
    return is_untreated or bool(RELATIONS[design.relation].side) or test.value == control.value


def _expected(design: Design) -> str:
    return RELATIONS[design.relation].words.format(_listed(design.operands))


def _listed(names: Iterable[Json]) -> str:
    """Between backticks that they cannot close, since they are a stranger's words."""
    return " and ".join("`" + str(each)[:100].replace("`", "'") + "`" for each in names)


@dataclass(frozen=True)
class Seen:
    control_meets_it: bool
    test_meets_it: bool
    values_differ: bool
    miss_is_stark: bool
    quote_means_it: str  # "trusted" when the settings say so, "plainly" when a rule does, or "perhaps"


_MET = {"control_meets_it": True, "test_meets_it": True}
_MISSED = {"control_meets_it": True, "test_meets_it": False}
_SURE = ("trusted", "plainly")


class Sequence(Experiment[Seen]):
    name = "sequence"
    seeks = "other"
    template = "sequence"
    phase = "write"
    calls = 6
    budget = Budget(calls=80, seconds=60)
    rivals: ClassVar = {
        "docs": predicts(
            "the expectation is met in the test and in the control, though their values differ",
            **_MET,
            quote_means_it=_SURE,
            values_differ=True,
        ),
        "other": predicts(
            "it is met in the control and not in the test", **_MISSED, quote_means_it="plainly", miss_is_stark=True
        ).otherwise(**_MISSED, quote_means_it="trusted"),
        "wrong_design": predicts(
            "it is not met in the control either, or the quote can be read another way", control_meets_it=False
        )
        .otherwise(**_MET, quote_means_it=_SURE, values_differ=False)
        .otherwise(**_MISSED, quote_means_it="plainly", miss_is_stark=False)
        .otherwise(**_MISSED, quote_means_it="perhaps"),
        "other_meaning": predicts("it is met, but the quote may promise more", **_MET, quote_means_it="perhaps"),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        """Its checks are designed, not planned."""
        return iter(())

    def designed(self, design: Design, passage: Passage) -> Check:
        parameter = None if design.field == STATUS else design.field
        claim = f"{_listed([design.field])} is {_expected(design)}."
        stated = (design.relation, list(design.operands), passage.source, passage.sentence)
        setup: dict[str, Json] = {"design": design.to_json(), "is_plain": design.is_plain}
        return Check(self.name, design.operation, parameter, design.id, claim, *stated, setup)

    async def run(self, probe: Probe) -> None:
        design = Design.from_json(probe.check.setup["design"])
        await _Run(probe, design, "control").through(design.control_steps)
        await _Run(probe, design, "test").through(design.steps)

    def observe(self, history: History) -> Seen:
        docs, design = history.docs, Design.from_json(history.check.setup["design"])
        control = _outcome(docs, design, lambda number: history[f"control {number + 1}"])
        test = _outcome(docs, design, lambda number: history[f"test {number + 1}"])
        is_trusted = design.id in ((docs.settings.reflector and docs.settings.reflector.trusted) or ())
        return Seen(
            control.is_met,
            test.is_met,
            values_differ=(test.wanted, test.value) != (control.wanted, control.value)
            or design.relation == "unchanged",
            miss_is_stark=_is_stark(design, test, control),
            quote_means_it="trusted" if is_trusted else "plainly" if history.check.setup.get("is_plain") else "perhaps",
        )

    def extent(self, history: History, seen: Seen) -> str:
        return "for the values of one designed test and its control"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        design = Design.from_json(history.check.setup["design"])
        varied = _listed(name for name in sorted(design.control) if any(name in each.values for each in design.steps))
        yield history.saw(OTHER, f"For some values of {varied}, {_listed([design.field])} is not {_expected(design)}.")

    def reason(self, history: History, seen: Seen, rival: str) -> str:
        name = Design.from_json(history.check.setup["design"]).id
        if rival == "other_meaning":
            return f"{name} met its expectation, but no rule says that the quote means it"
        if not seen.control_meets_it:
            return "its control did not meet the expectation, so the design shows nothing"
        if seen.test_meets_it:
            return "the test and the control came to the same values"
        return (
            f"{name} failed, but the quote may mean something else; if it does not, name the design in "
            "`trusted` under [reflector]"
        )


class _Run:
    """One pass through the steps. Its rows are made, changed and deleted through `Rows`, and so are in custody."""

    def __init__(self, probe: Probe, design: Design, label: str) -> None:
        self.probe, self.design, self.label = probe, design, label
        self.exchanges: list[Exchange] = []
        self.made: dict[str, Row] = {}  # the latest of each resource

    async def through(self, steps: tuple[Step, ...]) -> None:
        probe = self.probe
        for number, step in enumerate(steps):
            if number:
                succeeded(self.exchanges[-1], f"step {number} of the {self.label}")
            await probe.sleep_until(time.time() + step.wait if step.wait else 0)
            values = {name: self._value(steps, number, value) for name, value in step.values.items()}
            label = f"{self.label} {number + 1}"
            if not probe.docs.is_read(step.call):
                self.exchanges.append(await self._write(step.call, values, label))
                continue
            # A derived field may be filled in a little later, so a read is repeated until it satisfies.
            patience = probe.session.patience(step.call) if self.made else 0
            async for _ in probe.looks(time.time(), patience, sparse=True):
                self.exchanges[number:] = [await self._read(step.call, values, label)]
                if self._satisfies() if number == len(steps) - 1 else self.exchanges[-1].ok:
                    break

    def _satisfies(self) -> bool:
        try:
            return _outcome(self.probe.docs, self.design, self.exchanges.__getitem__).is_met
        except Inconclusive:
            return False

    def _value(self, steps: tuple[Step, ...], number: int, given: Json) -> Json:
        earlier = referent(steps, number, given)
        if earlier is None:
            return given
        exchange = self.exchanges[earlier[0]]
        value = dotted.get(_reply(self.probe.docs, exchange), earlier[1])
        if value is ABSENT or isinstance(value, dict | list):
            raise Inconclusive(f"step {earlier[0] + 1} gave no single `{earlier[1]}`")
        if self.probe.docs.is_read(exchange.call.operation):
            self.probe.session.borrowed.add(str(value))
        return value

    async def _scope(self, operation: str, but: str = "") -> Scope:
        """The design's own rows where it has made them, and lasting ones elsewhere."""
        scope = await self.probe.rows.scope_for(operation, "bench", but=but)
        for name, _ in self.probe.docs.model.bindings.get(operation, {}).values():
            scope |= self.made[name].scope if name in self.made and name != but else {}
        return scope

    async def _read(self, operation: str, values: dict[str, Json], label: str) -> Exchange:
        probe = self.probe
        path = probe.session.path(operation, await self._scope(operation))
        inputs = probe.rows.finder.required_inputs(operation) | values
        return await probe.call(label, walks.read_call(probe.docs, operation, path, inputs))

    async def _write(self, operation: str, values: dict[str, Json], label: str) -> Exchange:
        probe, rows, resource = self.probe, self.probe.rows, self.probe.docs.resource_of(operation)
        if resource is None:
            raise Inconclusive(f"{operation} belongs to no resource")
        if reason := rows.cannot_make(resource):
            raise Inconclusive(reason)
        mark = rows.custody.new_mark()
        carriers = [each.path for each in bodies.carriers(probe.docs, operation, rows.recipes[resource.name])]
        if carriers and set(carriers) <= set(values):
            # Without its mark, a row that is saved behind an error could not be found and removed.
            values = values | {carriers[0]: f"{mark} {values[carriers[0]]}"}
        if operation != resource.create:
            row = self.made[resource.name]
            if operation == resource.delete:
                return await rows.delete(probe, row, label)
            return await rows.update(probe, operation, row, values, label)
        scope = await self._scope(operation, but=resource.name)
        call = await rows.create_call(probe, resource, scope, await rows.body(resource, "bench", mark, values), mark)
        made = await rows.send_create(probe, resource, scope, call, mark, label)
        if made.exchange.ok:
            self.made[resource.name] = made.needed
        return made.exchange
