"""A write reports failure and took effect."""

from __future__ import annotations

import contextlib
import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.writes.round_trip import shown, writes
from skeptic.kinds.error_after_commit import ERROR_AFTER_COMMIT
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.privacy import MARK
from skeptic.rig import bodies, stock
from skeptic.rig.rows import Rows
from skeptic.rig.session import Budget, Caller, Inconclusive
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import FAR, is_random, marks_in
from skeptic.targets.gate import Withheld

# 59 clean writes would have shown a fault that strikes 1 in 20, 95 times in 100.
CLEAN = 59
TRIALS = 300
_REPEATS = 3
_AMPLE = 10 * CLEAN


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


async def find_saved(probe: Probe, failure: Exchange) -> Row | None:
    """The row that a failed create made. The look that shows it is cited, and its marks are noted."""
    custody, looker = probe.rows.custody, Caller(probe.session)
    marks = set(marks_in([failure.call.body, failure.call.path]))
    # A mark that a retry carried too could be on the retry's row.
    intents = [each for each in custody.intents.values() if custody.sole_marks(each) & marks][:1]
    found = await probe.rows.finder.search(looker, intents, "look", since=failure.ended) if intents else []
    if not (found and (own := custody.sole_marks(intents[0]) & set(marks_in(looker.seen[-1][1].body)))):
        return None
    probe.note(marks=sorted(own))
    custody.account(intents[0])
    probe.cite("look", looker.seen[-1][1])
    return found[0]


async def _shows_change(probe: Probe, failure: Exchange, row: Row) -> bool:
    looker, shows = Caller(probe.session), probe.rows.shows(probe.resource, probe.notes["changed"])
    looker.cite("write", failure)
    if is_there := shows(await probe.rows.finder.read_back(looker, row, "look", shows) or {}):
        probe.cite("look", looker.seen[-1][1])
    return is_there


def shows_mark(history: History, failure: Exchange, marks: list[str]) -> bool:
    look = history.ok("look")
    is_ours = set(marks) & set(marks_in([failure.call.body, failure.call.path])) & set(marks_in(look.body))
    return _has_failed(failure) and bool(is_ours) and look.seq > failure.seq


def _names_nothing(rows: Rows, resource: str, value: Json) -> bool:
    """Whether a reference was made up. Any other may since have passed to someone else's row."""
    key = tuple(value[:1]) if isinstance(value, list) else (value,)
    is_far = all(str(part).isdecimal() and int(part) >= FAR for part in key) or is_random(key)
    is_known = rows.custody.row_at(resource, {resource: key}) or any(str(part) in rows.session.borrowed for part in key)
    return is_far and not is_known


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
        # The input may be what brings the fault about, and then no number of ordinary writes would show it.
        for seq in [fault.detail["exchange"] for fault in probe.earlier if "exchange" in fault.detail][-1:]:
            with contextlib.suppress(Inconclusive, Withheld):
                if await self._again(probe, session.ledger.exchange(seq)):
                    return
        is_create = probe.check.setup["role"] == "create"
        is_cheap = is_create and stock.is_light(probe.docs, probe.resource)
        may_add = is_cheap or probe.earlier or _may_fail(probe.docs, operation) or any(map(_has_failed, made))
        # A plain 500 is most often its input's doing. Where calls are few, that input alone is followed up.
        is_short = (session.gate.remaining_calls or math.inf) < _AMPLE
        if is_short and not probe.earlier and {each.status for each in made if _has_failed(each)} == {500}:
            may_add = False
        # Loading the statistics is slow, and a fault that is still there shows before they are needed.
        needed, clean, repeats = CLEAN, 0, _REPEATS

        def has_unread_failure() -> bool:
            unread = made[session.trials_used.get(operation, 0) :]
            return any(_has_failed(each) if is_create else each.status == 500 for each in unread)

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
            elif trial.status == 500 and not is_create and trial is not own and (repeats := repeats - 1) >= 0:
                # Another experiment's row has moved on since, so its input is tried on a new one.
                with contextlib.suppress(Inconclusive, Withheld):
                    if await self._again(probe, trial):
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
        probe.rows.release(made)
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
        if probe.check.setup["role"] == "create":
            return await find_saved(probe, failure) is not None
        return await _shows_change(probe, failure, await probe.rows.anchor(probe.resource.name, "bench", 2))

    @staticmethod
    async def _again(probe: Probe, failure: Exchange) -> bool:
        """Whether the input of a write that failed fails once more, and is saved. Its marks and parents are new."""
        rows, resource, operation = probe.rows, probe.resource, probe.check.operation
        values, referring, mark = {}, [], rows.custody.new_mark()
        for path, field in probe.docs.form(operation).items():
            value = dotted.get(failure.call.body, path)
            if value is not ABSENT and field.reference and not _names_nothing(rows, field.reference, value):
                referring.append(path)
            elif value is not ABSENT:
                values[path] = json.loads(MARK.sub(mark, json.dumps(value)))
        caller, is_saved = Caller(probe.session), False
        if probe.check.setup["role"] == "create":
            made = await rows.create(caller, resource, values=values, also=referring, attempts=1)
            answer, row = made.exchange, made.row
            if _has_failed(answer):
                is_saved = (row := await find_saved(probe, answer)) is not None
        else:
            row = (await rows.create(caller, resource)).needed
            for field in bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]:
                values.setdefault(field.path, await rows.fresh(operation, field))
            answer = await rows.update(caller, operation, row, values)
            probe.note(key=row.key, changed={path: value for path, value in values.items() if marks_in(value)})
            is_saved = _has_failed(answer) and bool(marks_in(values)) and await _shows_change(probe, answer, row)
        await rows.discard(row)
        if _has_failed(answer):
            probe.session.writes[operation].remove(answer)  # so that no later reading counts it too
        if is_saved:
            probe.cite("failure", answer)
        return is_saved

    def observe(self, history: History) -> Seen:
        clean = sum(each.ok for each in history.all("clean"))
        if not history.all("failure"):
            return Seen(False, clean >= history.notes["needed"], None, clean)
        failure, role = history.all("failure")[-1], history.check.setup["role"]
        marks = history.notes["marks"] if role == "create" else marks_in(history.notes["changed"])
        return Seen(True, None, shows_mark(history, failure, marks), clean)

    def extent(self, history: History, seen: Seen) -> str:
        return f"over {seen.clean} writes"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        failure = history.all("failure")[-1]
        fault = committed(history, failure, history.check.setup["role"], seen.clean + 1)
        # A gateway's error does not come of the input.
        yield replace(fault, detail=fault.detail | {"exchange": failure.seq}) if failure.status == 500 else fault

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
        if history["write"].success and not history["write"].task_failed:
            return Seen(False, None, None)
        return Seen(True, None, any(shown(history, "after", history.notes["changed"])))

    def extent(self, history: History, seen: Seen) -> str:
        return "the good fields were not stored"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        yield committed(history, history["write"], "update")
