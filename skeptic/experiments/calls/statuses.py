"""A documented situation gets another status than documented."""

from __future__ import annotations

import random
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, paths
from skeptic.contract.operations import Promise
from skeptic.contract.stated import calls as stated
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.core.ticks import ticked
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, Seen, declared
from skeptic.kinds.status_differs import STATUS_DIFFERS
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies, stock
from skeptic.rig.session import Inconclusive, answered
from skeptic.targets.custody.replies import is_random, row_seen


def unused_like(value: Json, rng: random.Random) -> Json:
    """An id of the same form that nothing has."""
    if isinstance(value, int) or str(value).isdigit():
        return type(value)(rng.randrange(9 * 10**8, 10**9))
    head, tail = value[:-6], value[-6:]
    is_hex = all(each in string.hexdigits for each in tail)
    pools = (
        string.digits,
        "abcdef" if is_hex else string.ascii_lowercase,
        "ABCDEF" if is_hex else string.ascii_uppercase,
    )
    # What stands before a separator may be a fixed prefix, unless too little follows it to change.
    cut = max(tail.rfind(each, 0, len(tail) - 3) for each in "_-") + 1
    swapped = [
        next(("9" if pool.isdigit() and n == 0 else rng.choice(pool) for pool in pools if each in pool), each)
        for n, each in enumerate(tail[cut:])
    ]
    return head + tail[:cut] + "".join(swapped)


def other_status(history: History, what: str, situation: str, documented: int, reply: Exchange) -> Fault:
    """`what` is the sentence up to the status, as in "A missing row gets"."""
    detail = STATUS_DIFFERS.detail(situation=situation, documented=documented, actual=reply.status)
    return history.saw(STATUS_DIFFERS, f"{what} {reply.answer}.", reply.status, detail=detail)


def _not_found(docs: Docs, operation: str, name: str) -> Promise:
    return declared(operation, name, "missing_is_404", docs.operations[operation].pointer, 404)


class WriteStatus(Experiment[Seen]):
    seeks = "status_differs"
    phase = "write"


@dataclass(frozen=True)
class Missing:
    status_is_for_missing_rows: bool
    control_succeeds: bool | None = None
    success_holds_an_error: bool | None = None
    schema_allows_an_error: bool | None = None
    refusal_may_be_for_the_id: bool | None = None
    reply_shows_a_row: bool | None = None


_OTHERWISE = {"status_is_for_missing_rows": False, "control_succeeds": True}
_PLAINLY = _OTHERWISE | {"success_holds_an_error": False}


class MissingRow(WriteStatus[Missing]):
    name = "missing_row"
    template = "boundary"
    calls = 2
    rivals: ClassVar = {
        "docs": predicts("a call about a row that does not exist gets 404", status_is_for_missing_rows=True).otherwise(
            **_OTHERWISE, success_holds_an_error=True, schema_allows_an_error=True
        ),
        "status_differs": predicts(
            "it gets another status, while the same call about a real row succeeds",
            **_PLAINLY,
            refusal_may_be_for_the_id=False,
            reply_shows_a_row=False,
        ),
        "error_in_success": predicts(
            refusals.INSIDE, **_OTHERWISE, success_holds_an_error=True, schema_allows_an_error=False
        ),
        "malformed_id": predicts("the id is refused for its form", **_PLAINLY, refusal_may_be_for_the_id=True),
        "id_in_use": predicts(
            "the made-up id turned out to name something",
            **_PLAINLY,
            refusal_may_be_for_the_id=False,
            reply_shows_a_row=True,
        ),
        "other_cause": predicts(
            "the same call about a real row fails too", status_is_for_missing_rows=False, control_succeeds=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, described in docs.operations.items():
            names, resource = paths.parameters(described.path), docs.resource_of(operation)
            if not names or "404" not in described.responses or names[-1] not in docs.model.bindings.get(operation, {}):
                continue
            # A PUT may rightly create what is missing.
            is_write = (
                resource is not None and operation in (resource.delete, *resource.updates) and described.method != "PUT"
            )
            if is_write or (docs.is_read(operation) and described.method == "GET"):
                promise = _not_found(docs, operation, names[-1])
                check = self.check(operation, names[-1], "A missing row gets 404.", promise)
                also = stated.also_for_missing(docs, operation)
                yield replace(check, setup={"also": also}) if also else check

    async def run(self, probe: Probe) -> None:
        rows, operation, name = probe.rows, probe.check.operation, probe.check.name
        if probe.docs.is_read(operation):
            call = await plain_call(probe, operation)
            unused = unused_like(call.path[name], probe.session.random)
            probe.session.borrowed.update([str(unused)] if str(call.path[name]) in probe.session.borrowed else [])
            if (await probe.call("missing", replace(call, path={**call.path, name: unused}))).status != 404:
                await probe.call("control", call)
            return
        # A write is aimed only at an id that no row will be given, and that a read has just found empty.
        resource = probe.resource
        row = (await probe.spare_row()).needed
        text = bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]
        values = {each.path: await rows.fresh(operation, each) for each in text}
        call = await rows.update_call(probe, operation, row, values)
        await rows.delete(probe, row, "control")
        key = row.key if is_random(row.key) else (*row.key[:-1], unused_like(row.key[-1], probe.session.random))
        scope = row.scope | {resource.name: key}
        if resource.read:
            vacancy = await probe.call("vacancy", rows.call(resource.read, scope))
            if vacancy.noise or row_seen(probe.docs, vacancy, key):
                raise Inconclusive("a deleted row is still served, so none is known to be missing")
        probe.note(was_ours=key == row.key)
        answer = await probe.call("missing", replace(call, path=probe.session.path(operation, scope)))
        if answer.ok and resource.read and key == row.key and operation != resource.delete:
            # An update may create what is missing, and then the row is back.
            shown = await probe.aside().call("revived", rows.call(resource.read, scope))
            if row_seen(probe.docs, shown, key) and rows.custody.our_marks(resource.name, shown.body):
                await rows.discard(rows.custody.reclaim(row, shown))

    def observe(self, history: History) -> Missing:
        answer = history["missing"]
        if answer.status == 404:
            return Missing(True)
        control, listing = history["control"], history.docs.model.listings.get(history.check.operation)
        is_same_call = control.call.operation == answer.call.operation and answer.method == "DELETE"
        is_same_call &= history.notes.get("was_ours", True)
        may_be_for_id = (answer.status in (400, 422) and not is_same_call) or answer.status in (401, 405, 409, 412, 501)
        is_read = answer.ok and answer.method == "GET"
        return Missing(
            # Another declared status shows something only where the call was otherwise a right one.
            control.ok and not may_be_for_id and answer.status in history.check.setup.get("also", ()),
            control_succeeds=control.ok,
            success_holds_an_error=refusals.is_disguised(history, answer),
            schema_allows_an_error=refusals.declares_errors_inside(history, answer),
            refusal_may_be_for_the_id=may_be_for_id,
            reply_shows_a_row=is_read and bool(listing.rows_of(answer.body) if listing else answer.body),
        )

    def extent(self, history: History, seen: Missing) -> str:
        answer = history["missing"]
        if answer.success:
            return refusals.extent(answer)
        return "for one missing row" if answer.status == 404 else f"it gets {answer.status}, as the docs describe"

    def faults(self, history: History, seen: Missing, kind: str) -> Iterator[Fault]:
        if kind == STATUS_DIFFERS.name:
            yield other_status(history, "A missing row gets", "missing", 404, history["missing"])
        else:
            yield refusals.error_in_success(history, history["missing"])

    def reason(self, history: History, seen: Missing, rival: str) -> str:
        if rival == "malformed_id":
            return f"the call was refused with {history['missing'].status} for another reason"
        return super().reason(history, seen, rival)


@dataclass(frozen=True)
class Existing:
    row_in_some_state_is_not_found: bool
    unserved: list[tuple[str, Json, int]]  # the field, its value and the status


class ExistingRow(Experiment[Existing]):
    name = "existing_row"
    seeks = "status_differs"
    template = "flag_discovery"
    phase = "read"
    calls = 3
    rivals: ClassVar = {
        "docs": predicts("a row can be read by its id in every state", row_in_some_state_is_not_found=False),
        "status_differs": predicts(
            "a row in some state gets 404, while a plain one is served", row_in_some_state_is_not_found=True
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if resource.read and resource.create and stock.states(docs, resource):
                name = paths.parameters(docs.operations[resource.read].path)[-1]
                yield self.check(resource.read, name, "A row that exists is served by its id.", "existing_is_served")

    async def run(self, probe: Probe) -> None:
        resource = probe.resource
        specimens = probe.rows.specimens[resource.name][len(stock.ordinary(probe.rows, resource)) - 1 :]
        if len(specimens) < 2:
            raise Inconclusive(probe.rows.cannot_make(resource) or "no row could be put in another state")
        fields = {identity.row_field(each.path, resource) for _, each, _ in stock.states(probe.docs, resource)}
        plain = specimens[0].data
        states = [
            [[f, v] for f in sorted(fields) if (v := dotted.get(row.data, f)) != dotted.get(plain, f)]
            for row in specimens[1:]
        ]
        probe.note(states=states)
        await probe.rows.finder.read(probe, specimens[0], "control")
        for row in specimens[1:]:
            await probe.rows.finder.read(probe, row, "state")

    def observe(self, history: History) -> Existing:
        history.ok("control")
        unserved = [
            (state[0][0], state[0][1], answer.status)
            for state, answer in zip(history.notes["states"], history.all("state"), strict=True)
            if answer.status in (404, 410) and state and not stated.means_deleted(*state[0])
        ]
        # A server error that stands is weighed for every experiment alike.
        for each in () if unserved else history.all("state"):
            if (each.status or 0) < 500:
                answered(each)
        return Existing(bool(unserved), unserved)

    def extent(self, history: History, seen: Existing) -> str:
        return "in each state tried"

    def faults(self, history: History, seen: Existing, kind: str) -> Iterator[Fault]:
        for field, value, status in seen.unserved:
            yield history.saw(
                STATUS_DIFFERS,
                f"A row whose {ticked(field)} is {ticked(value)} gets {status}, though it exists.",
                status,
                detail=STATUS_DIFFERS.detail(
                    situation="exists", documented=200, actual=status, field=field, state=value
                ),
            )


@dataclass(frozen=True)
class Twice:
    both_get_one_status: bool


class Upsert(WriteStatus[Twice]):
    name = "upsert"
    template = "idempotency"
    rivals: ClassVar = {
        "docs": predicts("a PUT at a free id gets 201, and a second one there gets 200", both_get_one_status=False),
        "status_differs": predicts("both get the same status", both_get_one_status=True),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            described = docs.operations[resource.create] if resource.create in resource.updates else None
            if described and stated.replaces_with_200(docs, described.key):
                promise = declared(described.key, None, "upsert_status", described.pointer)
                yield self.check(described.key, None, "A new row gets 201, and a replaced one 200.", promise)

    async def run(self, probe: Probe) -> None:
        row = (await probe.rows.create(probe, probe.resource, label="new", attempts=1)).needed
        await probe.rows.update(probe, probe.check.operation, row, {}, "again")

    def observe(self, history: History) -> Twice:
        return Twice(history.ok("new").status == history.ok("again").status)

    def extent(self, history: History, seen: Twice) -> str:
        return f"{history['new'].status}, then {history['again'].status}"

    def faults(self, history: History, seen: Twice, kind: str) -> Iterator[Fault]:
        status = history["new"].status
        which, documented = ("replaced", 200) if status == 201 else ("new", 201)
        yield other_status(history, f"A {which} row gets", "upsert", documented, history["new"])
