"""A write reports failure and took effect."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import shown, writes
from skeptic.kinds.error_after_commit import ERROR_AFTER_COMMIT
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies, stock
from skeptic.rig.session import Budget, Caller, Inconclusive
from skeptic.targets.custody.replies import marks_in

# 59 clean writes would have shown a fault that strikes 1 in 20, 95 times in 100.
CLEAN = 59
TRIALS = 300


@dataclass(frozen=True)
class Seen:
    a_write_failed: bool
    enough_went_through: bool | None
    it_took_effect: bool | None
    clean: int = 0


def clean_writes_needed(earlier: list[Fault]) -> int:
    """Sized from the lower confidence bound of the rate seen, so that luck does not retire a rare fault."""
    trials = [fault.detail["trials"] for fault in earlier[-6:] if "trials" in fault.detail]
    if not trials:
        return CLEAN
    from scipy.special import betaincinv

    rate = float(betaincinv(len(trials), sum(trials) - len(trials) + 1, 0.05))
    return max(CLEAN if rate < 0.05 else 0, math.ceil(math.log(0.05) / math.log(1 - min(rate, 0.5))))


def _has_failed(exchange: Exchange) -> bool:
    return exchange.error is None and (exchange.status or 0) >= 500


def committed(history: History, failure: Exchange, role: str, trials: int | None = None) -> Fault:
    how_often = "Some calls are" if _has_failed(failure) else "A refused call is"
    observed, statuses = f"{how_often} answered {failure.status} although the change is saved.", [failure.status]
    return history.saw(
        ERROR_AFTER_COMMIT,
        observed,
        parameter=None,
        detail=ERROR_AFTER_COMMIT.detail(statuses=statuses, role=role, trials=trials)
        if trials
        else ERROR_AFTER_COMMIT.detail(statuses=statuses, role=role),
    )


def _may_fail(docs: Docs, operation: str) -> bool:
    return any(status[0] == "5" for status in docs.operations[operation].responses)


class FailedWrite(Experiment[Seen]):
    name = "failed_write"
    seeks = "error_after_commit"
    template = "idempotency"
    phase = "write"
    calls = 40
    bulk = pooled = True
    budget = Budget(calls=2500, seconds=300)
    rivals: ClassVar = {
        "docs": predicts(
            "in enough writes, none that is answered with a server error takes effect",
            a_write_failed=False,
            enough_went_through=True,
        ),
        "error_after_commit": predicts(
            "a write is answered with a server error, and a later read shows its mark",
            a_write_failed=True,
            it_took_effect=True,
        ),
        "few_writes": predicts(
            "too few writes were made for a rare fault to show", a_write_failed=False, enough_went_through=False
        ),
        "failed_cleanly": predicts(
            "no read shows the mark of the failed write", a_write_failed=True, it_took_effect=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            role = "create" if operation == resource.create else "update"
            yield self.check(operation, None, "A write that fails changes nothing.", "failure_is_clean", role=role)

    async def run(self, probe: Probe) -> None:
        operation, session = probe.check.operation, probe.session
        await probe.rows.plain(probe.resource)
        made = session.writes.setdefault(operation, [])
        is_create = probe.check.setup["role"] == "create"
        is_cheap = is_create and stock.is_light(probe.docs, probe.resource)
        may_add = is_cheap or probe.earlier or _may_fail(probe.docs, operation) or any(map(_has_failed, made))
        # Loading the statistics is slow, and a fault that is still there shows before they are needed.
        needed, clean = CLEAN, 0

        def has_unread_failure() -> bool:
            return is_create and any(map(_has_failed, made[session.trials_used.get(operation, 0) :]))

        while (
            clean < needed
            or has_unread_failure()
            or clean < (needed := min(clean_writes_needed(probe.earlier), 2 * TRIALS))
        ):
            place = session.trials_used.get(operation, 0)
            is_new = place == len(made)
            if is_new and not may_add:
                break
            own = await (self._create if is_create else self._update)(probe) if is_new else None
            trial = made[place]
            session.trials_used[operation] = place + 1
            if trial.seq < probe.since or not (trial.ok or _has_failed(trial)):
                if trial is own and not trial.noise:
                    break
            elif _has_failed(trial) and (is_create or trial is own) and await self._took_effect(probe, trial):
                probe.cite("failure", trial)
                break
            elif trial.ok:
                clean += 1
                probe.cite("clean", trial)
        probe.note(needed=needed)

    @staticmethod
    async def _create(probe: Probe) -> Exchange:
        made = await probe.rows.create(Caller(probe.session), probe.resource, attempts=1)
        if probe.rows.custody.room < TRIALS:
            await probe.rows.discard(made.row)
        return made.exchange

    @staticmethod
    async def _update(probe: Probe) -> Exchange:
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        text = bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]
        if not text:
            raise Inconclusive("it has no text field to change")
        row, caller = await rows.anchor(resource.name, "bench", 2), Caller(probe.session)
        changed = {text[0].path: await rows.fresh(operation, text[0])}
        answer = await caller.call("write", await rows.update_call(caller, operation, row, changed))
        row.data = row.data | identity.row_in(answer.body, resource) if answer.ok else row.data
        probe.note(key=row.key, changed=changed)
        return answer

    @staticmethod
    async def _took_effect(probe: Probe, failure: Exchange) -> bool:
        rows, looker = probe.rows, Caller(probe.session)
        if probe.check.setup["role"] == "update":
            looker.cite("write", failure)
            row, shows = (
                await rows.anchor(probe.resource.name, "bench", 2),
                rows.shows(probe.resource, probe.notes["changed"]),
            )
            is_there = shows(await rows.finder.read_back(looker, row, "look", shows) or {})
        else:
            marks = set(marks_in([failure.call.body, failure.call.path]))
            # A mark that a retry carried too could be on the retry's row.
            custody = rows.custody
            intents = [each for each in custody.intents.values() if custody.sole_marks(each) & marks][:1]
            found = await rows.finder.search(looker, intents, "look", since=failure.ended) if intents else []
            own = custody.sole_marks(intents[0]) & set(marks_in(looker.seen[-1][1].body)) if found else set()
            if is_there := bool(own):
                probe.note(marks=sorted(own))
                custody.account(intents[0])
        if is_there:
            probe.cite("look", looker.seen[-1][1])
        return is_there

    def observe(self, history: History) -> Seen:
        clean = sum(each.ok for each in history.all("clean"))
        if not history.all("failure"):
            return Seen(False, clean >= history.notes["needed"], None, clean)
        failure, role = history.all("failure")[-1], history.check.setup["role"]
        marks = set(history.notes["marks"] if role == "create" else marks_in(history.notes["changed"]))
        look = history.ok("look")
        is_ours = marks & set(marks_in([failure.call.body, failure.call.path])) & set(marks_in(look.body))
        return Seen(True, None, _has_failed(failure) and bool(is_ours) and look.seq > failure.seq, clean)

    def extent(self, history: History, seen: Seen) -> str:
        return f"over {seen.clean} writes"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield committed(history, history.all("failure")[-1], history.check.setup["role"], seen.clean + 1)

    def reason(self, history: History, seen: Seen, rival: str) -> str:
        if rival == "few_writes":
            return f"it needs {history.notes['needed']} writes, and more would be costly here"
        return super().reason(history, seen, rival)


class FailedDelete(Experiment[Seen]):
    """Each trial costs a row, so only where an outage is declared."""

    name = "failed_delete"
    seeks = "error_after_commit"
    template = "idempotency"
    phase = "write"
    calls = 40
    bulk = True
    budget = Budget(calls=2 * TRIALS, seconds=300)
    rivals: ClassVar = {
        "docs": predicts(
            "enough deletions go through, and none is answered with a server error",
            a_write_failed=False,
            enough_went_through=True,
        ),
        "error_after_commit": predicts(
            "a row is served before a deletion that gets a server error, and is not after it",
            a_write_failed=True,
            it_took_effect=True,
        ),
        "few_writes": predicts(
            f"it needs {CLEAN} deletions that go through", a_write_failed=False, enough_went_through=False
        ),
        "failed_cleanly": predicts(
            "one deletion failed cleanly, and another might not", a_write_failed=True, it_took_effect=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if resource.create and resource.read and resource.delete and stock.is_light(docs, resource):
                described = docs.operations[resource.delete]
                if {"502", "503", "504"} & set(described.responses) - set(docs.operations[resource.read].responses):
                    yield self.check(resource.delete, None, "A write that fails changes nothing.", "failure_is_clean")

    async def run(self, probe: Probe) -> None:
        rows, maker = probe.rows, Caller(probe.session)
        for _ in range(CLEAN):
            row = (await rows.create(maker, probe.resource)).needed
            await rows.finder.read_back(maker, row, "before")
            rows.custody.removing(row)
            answer = await probe.call("delete", rows.call(probe.check.operation, row.scope))
            if answer.ok:
                row.deleted = True
                rows.custody.removed(row)
            elif _has_failed(answer):
                row.doubted = True
                probe.cite("before", maker.seen[-1][1])
                await rows.finder.read(probe, row, "after")
                return
            elif not answer.noise:
                return

    def observe(self, history: History) -> Seen:
        if not history.all("after"):
            return Seen(False, sum(each.ok for each in history.all("delete")) >= CLEAN, None)
        history.ok("before")
        return Seen(True, None, history["after"].status in (404, 410))

    def extent(self, history: History, seen: Seen) -> str:
        return f"over {CLEAN} deletions"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield committed(history, history.all("delete")[-1], "delete")


class RefusedEdit(Experiment[Seen]):
    name = "refused_edit"
    seeks = "error_after_commit"
    template = "idempotency"
    phase = "write"
    calls = 3
    rivals: ClassVar = {
        "docs": predicts(
            "an edit with one good and one bad field is refused, and the good field is as it was",
            a_write_failed=True,
            it_took_effect=False,
        ),
        "error_after_commit": predicts(
            "it is refused, and the good field is stored", a_write_failed=True, it_took_effect=True
        ),
        "not_refused": predicts("the bad value was not refused", a_write_failed=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            if operation in resource.updates:
                fields = [each for each in docs.form(operation).values() if each.schema.type == "string"]
                spoilers = [
                    each for each in fields if each.is_state or each.schema.enum or each.schema.format == "date-time"
                ]
                for field in sorted(spoilers, key=lambda each: not each.is_state)[:2]:
                    yield self.check(
                        operation, None, "An edit that is refused changes nothing.", "refusal_is_clean", field.path
                    )

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        async with rows.borrowed(resource) as row:
            text = bodies.editable(probe.docs, check.operation, rows.recipes[resource.name])
            if not text:
                raise Inconclusive("it has no text field to change")
            changed = {each.path: await rows.fresh(check.operation, each) for each in text[:3]}
            probe.note(key=row.key, changed=changed)
            if (await rows.update(probe, check.operation, row, changed | {check.variant: "skeptic"})).ok:
                await rows.discard(row)
                return
            await probe.sleep_until(time.time() + 1.5 * probe.session.slowest_read)
            await rows.finder.read_back(probe, row, "after")

    def observe(self, history: History) -> Seen:
        if history["write"].success:
            return Seen(False, None, None)
        return Seen(True, None, any(shown(history, "after", history.notes["changed"])))

    def extent(self, history: History, seen: Seen) -> str:
        return "the good fields were not stored"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield committed(history, history["write"], "update")
