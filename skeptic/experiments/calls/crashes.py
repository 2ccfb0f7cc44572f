"""Input that the schema allows gets a server error: a size of 0, a position below 0, a null or an empty object."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.schema import Schema
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.calls.queries import Glance, ask, ask_around, is_served_without, reads
from skeptic.experiments.checks import Check, Fault, History, Probe
from skeptic.experiments.writes.round_trip import writable, writes
from skeptic.kinds.status_differs import STATUS_DIFFERS
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.session import Disturbed, Inconclusive

CLAIM = "Input that its schema allows is served or refused."
RIVALS = {
    "docs": predicts("it is served or refused", input_gets_a_server_error=False),
    "status_differs": predicts(
        "it gets 500 twice, while the same call with an ordinary value succeeds",
        input_gets_a_server_error=True,
        control_succeeds=True,
    ),
    "other_cause": predicts(
        "the call fails with an ordinary value too", input_gets_a_server_error=True, control_succeeds=False
    ),
}
_NARROWED = 8  # inputs that are tried one by one


@dataclass(frozen=True)
class Seen:
    input_gets_a_server_error: bool
    control_succeeds: bool | None = None


def has_crashed(exchange: Exchange) -> bool:
    return exchange.status == 500 and not exchange.noise and "retry-after" not in exchange.headers


def crash(history: History, name: str, value: Json) -> Fault:
    shown = "null" if value is None else "{}" if value == {} else "[]" if value == [] else value
    detail = STATUS_DIFFERS.detail(situation="unforeseen", actual=500)
    observed = f"The value {ticked(shown)} gets 500."
    return history.saw(STATUS_DIFFERS, observed, 500, parameter=name, claim=CLAIM, detail=detail)


def hollow_values(schema: Schema) -> dict[str, Json]:
    """By their sort, the values that hold nothing and that the schema allows."""
    found: dict[str, Json] = {"null": None} if schema.nullable else {}
    if schema.type == "object" and not (schema.required or schema.alternatives or schema.get("minProperties")):
        found["empty"] = {}
    elif schema.type == "array" and not (schema.alternatives or schema.get("minItems")):
        found["empty"] = []
    return found


def _low_numbers(docs: Docs, operation: str) -> Iterator[tuple[str, int]]:
    """A stated minimum is tried as an edge. A size below 0 is not sent, since it often means every row."""
    listing = docs.model.listings.get(operation)
    if listing is None:
        return
    for name, value in ((listing.size, 0), (listing.position if listing.paging in ("page", "offset") else None, -1)):
        own = docs.input(operation, name)
        is_open = own and not (own.schema.enum or own.schema.get("exclusiveMinimum") is not None)
        if (
            own
            and is_open
            and own.schema.type in ("integer", "number")
            and not docs.promise(operation, name, "minimum")
        ):
            yield own.name, value


def _unblamed(history: History) -> Seen:
    """Where no one value was seen to bring a server error about."""
    answer = history["odd"]
    if not (answer.ok or answer.rejected):
        raise Inconclusive(f"the answer was {answer.status}, and no one value was seen to cause it")
    return Seen(False)


class _Crashing(Glance[Seen]):
    seeks = "status_differs"
    rivals: ClassVar = RIVALS

    def extent(self, history: History, seen: Seen) -> str:
        return f"it gets {history['odd'].status}"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        name = history.notes["name"]
        yield crash(history, name, history.check.setup["tried"][name])


class CrashingInput(_Crashing):
    name = "crashing_input"
    calls = 1

    def plan(self, docs: Docs) -> Iterator[Check]:
        # A tool's failure has no status that tells a crash from a refusal.
        for operation in () if docs.tools else reads(docs):
            for name, value in _low_numbers(docs, operation):
                yield self.check(operation, name, CLAIM, "no_server_error", tried={name: value})
            # Only a body can carry these. All of one sort share a call.
            described = docs.operations[operation]
            members = described.body.schema.properties if described.body and described.method != "GET" else {}
            for sort in ("null", "empty"):
                hollow = {name: hollow_values(schema) for name, schema in members.items()}
                if tried := {name: values[sort] for name, values in hollow.items() if sort in values}:
                    yield self.check(operation, None, CLAIM, "no_server_error", sort, tried=tried)

    async def run(self, probe: Probe) -> None:
        tried = probe.check.setup["tried"]
        answer = await ask(probe, "odd", tried)
        # The refusal of one value may hide what another does.
        if not (has_crashed(answer) or (answer.rejected and len(tried) > 1)):
            return
        for name, value in list(tried.items())[:_NARROWED]:
            if len(tried) == 1 or has_crashed(await ask(probe, "alone", {name: value})):
                probe.note(name=name)
                await ask_around(probe, {name: value}, {})
                return

    def observe(self, history: History) -> Seen:
        if "name" in history.notes:
            return Seen(True, is_served_without(history, history["alone" if history.all("alone") else "odd"]))
        return _unblamed(history)


class CrashingField(_Crashing):
    """All values of one sort share a create, so an honest server is asked once."""

    name = "crashing_field"
    phase = "write"

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in (each for each in writes(docs) if each[1] == each[0].create and not docs.tools):
            fields = [each for each in writable(docs, resource, operation) if not (each.is_state or each.reference)]
            fields = [each for each in fields if not bodies.is_key(each.path, resource)]
            hollow = {each.path: hollow_values(each.schema) for each in fields if not (each.required or each.invented)}
            for sort in ("null", "empty"):
                if tried := {path: values[sort] for path, values in hollow.items() if sort in values}:
                    yield self.check(operation, None, CLAIM, "no_server_error", sort, tried=tried)

    async def run(self, probe: Probe) -> None:
        rows, resource = probe.rows, probe.resource
        await rows.plain(resource)
        recipe = rows.recipes[resource.name]
        # The row keeps its mark, and what a create was seen to need.
        kept = {*recipe.needed, *(each.path for each in bodies.carriers(probe.docs, probe.check.operation, recipe)[:1])}
        tried = {path: value for path, value in probe.check.setup["tried"].items() if path not in kept}
        if not tried:
            raise Inconclusive("each field that could be left hollow is needed")

        async def send(label: str, values: dict[str, Json]) -> Exchange:
            made = await rows.create(probe, resource, values=values, label=label)
            await rows.discard(made.row)
            return made.exchange

        if not has_crashed(await send("odd", tried)):
            return
        for path, value in list(tried.items())[:_NARROWED]:
            if len(tried) == 1 or has_crashed(await send("alone", {path: value})):
                probe.note(name=path)
                await send("control", {})
                await send("again", {path: value})
                return

    def observe(self, history: History) -> Seen:
        if "name" not in history.notes:
            if history["odd"].rejected and len(history.check.setup["tried"]) > 1:
                raise Inconclusive("the refusal of one value may hide what another does")
            return _unblamed(history)
        if not has_crashed(history["again"]):
            raise Disturbed("the same input got another answer the second time")
        return Seen(True, history["control"].ok)
