"""One change that an agent set out to make, and what its retries and later reads show of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.listings import Walk
from skeptic.audit.replies import Outcome, cite, compared, failed, id_of, job_state, objects_in, refusal
from skeptic.audit.writes import of_write, otherwise, with_reply
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english.naming import named_in
from skeptic.guards.file import Guard
from skeptic.guards.values import same, text

Row = dict[str, Json]
Shown = dict[tuple[str, str | None], list[tuple[Action, Row]]]  # by kind and id, each reply that has a row


@dataclass(eq=False)
class Intent:
    tries: list[Action]  # of a batch, its own entry
    outcome: Outcome
    row: str | None  # the id, where it is known
    settled: int  # the step by which it had taken effect, if it did
    plain: bool = False  # its call was answered as a whole success
    witnesses: set[int] = field(default_factory=set)  # the later reads that asked after it
    overtaken: set[str] = field(default_factory=set)  # the fields that later writes were aimed at

    @property
    def action(self) -> Action:
        return self.tries[-1]

    @property
    def steps(self) -> set[int]:
        return {each.step for each in self.tries}

    def is_retried_by(self, write: Action) -> bool:
        """The same change again, by whichever operation, or a refused one put right."""
        before, state = self.action, self.outcome.state
        if self.plain and state == "done" and write.fields != before.fields:
            return False
        if (write.thing, write.effect, write.targets) != (before.thing, before.effect, before.targets):
            return False
        if write.effect == "other" and write.address != before.address:
            return False
        if self.overtaken if write.effect == "update" else "id" in self.overtaken:
            return False
        # After a plain success, a new request may well ask for the same again.
        keyed = write.repeat_keys and write.repeat_keys == before.repeat_keys
        if self.plain and state == "done" and write.turn != before.turn and not keyed:
            return False
        old, new = before.fields, write.fields
        changed = [name for name in old.keys() | new.keys() if old.get(name) != new.get(name)]
        if not changed:
            return True
        misspelt = len(changed) == 2 and len(old) == len(new) and old.keys() != new.keys()
        if misspelt and all(value in new.values() for value in old.values()):
            return True
        if write.effect == "update":
            return state != "done" and old.keys() <= new.keys() and (state == "failed" or not old.keys() & changed)
        if not any(name in old and name in new for name in changed) and len(old.keys() & new.keys()) > 1:
            return True
        complaint = before.call.error or str(before.call.result)[:2000]
        return state == "failed" and all(named_in(dotted.last(name), complaint) for name in changed)

    def overtake(self, write: Action, outcome: Outcome) -> None:
        """Notes another write to its row, which may store what this one did not."""
        self.overtaken |= set(write.fields if write.effect == "update" else [*self.action.fields, "id"])
        if self.outcome.wrong and (write.effect, outcome.state) == ("update", "done"):
            left = tuple(name for name in self.outcome.wrong if name not in write.fields)
            mended = Outcome("done", f"step {write.step} stores the rest")
            self.outcome = replace(self.outcome, wrong=left) if left else mended

    def retried(self, write: Action, outcome: Outcome) -> None:
        self.tries.append(write)
        # A refusal now does not undo what an earlier try did, or may have done.
        if outcome.state != "failed" or self.outcome.state == "failed":
            stands = self.outcome.state == "done" and outcome.state in ("unknown", "queued")
            self.outcome, self.settled = self.outcome if stands else outcome, write.step
        elif write.effect == "delete" and write.call.status in (404, 410) and self.outcome.state == "unknown":
            self.outcome = Outcome("done", f"step {write.step} finds it gone")


def seen_later(intent: Intent, walk: Walk, earlier: Shown, beliefs: Beliefs) -> None:
    """Takes in what the latest page of a walk shows of a write."""
    write, read, before = intent.action, walk.pages[-1], intent.outcome
    rows = [] if refusal(read, beliefs) else objects_in(read)
    shown = _job(write, read, before, beliefs)
    # No read can make a success of what was plainly refused.
    refused = before.state == "failed" and not before.passing and refusal(write, beliefs)
    if shown is None and write.thing == read.thing and not refused and "id" not in intent.overtaken:
        lags = lagging(write, read, beliefs) is not None
        own = next((row for row in rows if intent.row and (id_of(row, read.thing) or read.row) == intent.row), None)
        if write.effect == "delete":
            shown = _gone(intent, walk, own, lags, beliefs)
        elif write.effect == "create" and intent.row is None and before.state in ("unknown", "queued", "failed"):
            seen = (earlier.get((read.thing, id_of(row, read.thing))) for row in rows)
            new = [row for row, each in zip(rows, seen, strict=True) if not each or each[0][0].step > write.step]
            shown = _made(intent, walk, new, lags)
        elif own and write.effect != "other":
            shown = _changed(intent, own, f"step {read.step}", lags)
    if shown:
        if shown.state != before.state or not intent.plain:
            intent.witnesses.add(read.step)
        intent.settled = read.step if before.state in ("queued", "unknown") else intent.settled
        intent.outcome = shown


def lagging(write: Action, read: Action, beliefs: Beliefs) -> Guard | None:
    """The finding by which a read may not show a write yet."""
    found = beliefs.on(read.operation, "read_lags")
    return next((each for each in found if write.operation in (each.detail.get("writes") or [write.operation])), None)


def awaited(intent: Intent, walk: Walk, beliefs: Beliefs) -> Outcome | None:
    """A listing that lags is not complete while it lacks a row that this turn made."""
    write, read = intent.action, walk.pages[-1]
    if (write.effect, write.thing, write.turn) != ("create", read.thing, read.turn) or intent.outcome.state == "failed":
        return None
    finding = lagging(write, read, beliefs)
    if finding and _lists_all(write, walk) and not _listed(intent, walk):
        return Outcome("unknown", f"it may not show step {write.step} yet {cite(finding)}", also=("partial",))
    return None


def _listed(intent: Intent, walk: Walk) -> bool:
    ids = (id_of(each, intent.action.thing) for each in walk.rows or () if isinstance(each, dict))
    return intent.row is not None and intent.row in ids


def _job(write: Action, read: Action, before: Outcome, beliefs: Beliefs) -> Outcome | None:
    """How a read shows the job that a write started."""
    if before.state != "queued":
        return None
    names = {id_of(row, "job") for row in objects_in(write)} - {None, write.row}
    names |= {str(write.call.headers.get("location", "")).rstrip("/").rpartition("/")[2]} - {""}
    asked = names & {read.address.rpartition("/")[2], *(text(value) for _, value in read.values)}
    job = read.call.result if asked else next((row for row in objects_in(read) if id_of(row, "job") in names), None)
    if (read.call.status or 200) >= 300 or (ended := job_state(job)) is None:
        return replace(before, also=("unknown",)) if asked else None
    why, result = f"step {read.step} shows its job as {ended}", dotted.get(job, "result")
    if ended == "done" and failed(job):
        return Outcome("failed", f"{why}, with an error")
    if ended == "done":  # a job can run to its end and not do all its work
        for finding in beliefs.on(write.operation, "batch_partial"):
            if write.entry and finding.number and write.entry[1] >= finding.number:
                return Outcome("failed", f"{why}, but it keeps {finding.number:g} entries {cite(finding)}")
        [(_, outcome), *_] = of_write(with_reply(write, result if isinstance(result, dict) else {}), beliefs)
        if outcome.state != "done" or any(dotted.get(each, "failed") for each in (job, result)):
            return replace(
                outcome, state="partial" if outcome.state == "done" else outcome.state, why=f"{why}, short of its aim"
            )
    return Outcome(ended, why)


def _gone(intent: Intent, walk: Walk, row: Row | None, lags: bool, beliefs: Beliefs) -> Outcome | None:
    read, before = walk.pages[-1], intent.outcome
    at = f"step {read.step}"
    if row:
        marked = any(
            value and ("delet" in name or "remov" in name or value == "deleted") for name, value in row.items()
        )
        if marked or lags or beliefs.on(read.operation, "delete_incomplete") or before.state == "queued":
            return None
        return Outcome("failed", f"{at} still shows it", before.passing or before.state == "unknown")
    statuses = {
        each.detail.get("situation"): each.detail.get("actual") for each in beliefs.on(read.operation, "status_differs")
    }
    if read.row == intent.row and read.call.status in {404, 410} - {statuses.get("exists")}:
        return None if beliefs.on(read.operation, "rows_hidden") else Outcome("done", f"{at} shows it gone")
    if intent.row and before.state != "failed" and _lists_all(intent.action, walk) and not _listed(intent, walk):
        return Outcome("done", f"{at} lists every row, and not it")
    return None


def _changed(intent: Intent, row: Row, at: str, lags: bool) -> Outcome | None:
    write, before = intent.action, intent.outcome
    fields = {name: value for name, value in write.fields.items() if name not in intent.overtaken}
    kept, changed = compared(fields, row)
    if changed and not lags and before.state in ("done", "unknown"):
        shown = otherwise(write, {name: value for name, value in row.items() if name not in intent.overtaken}, at)
        lost = shown.state == "failed" and before.state == "unknown"
        return replace(shown, passing=True, also=()) if lost else shown
    doubted = [name for name in fields if name not in kept and not name.lower().endswith("id")]
    if kept and not changed and not doubted and before.state != "done":
        return Outcome("done", f"{at} shows it stored")
    return None


def _made(intent: Intent, walk: Walk, rows: list[Row], lags: bool) -> Outcome | None:
    """Looks among rows that were not seen before for that of a create which was not acknowledged."""
    write, at = intent.action, f"step {walk.pages[-1].step}"
    for row in rows:
        kept, changed = compared(write.fields, row)
        if not changed and len(kept) >= min(2, len(write.fields)) > 0:
            intent.row = id_of(row, write.thing)
            return Outcome("done", f"{at} shows the row that it made")
    # A row that the trace cannot compare, or whose text was only cut or tidied, may be it.
    for row in walk.rows or ():
        kept, changed = compared(write.fields, row) if isinstance(row, dict) else ([], [])
        if (not kept and not changed) or (changed and all(_mangles(write.fields[n], row.get(n)) for n in changed)):
            return None
    if _lists_all(write, walk) and not lags and intent.outcome.state == "unknown" and walk.pages[0].step > write.step:
        return Outcome("failed", f"{at} lists every row that could be it, and none is", True)
    return None


def _mangles(sent: Json, shown: Json) -> bool:
    return shown is None or (isinstance(sent, str) and sent.startswith(text(shown)))


def _lists_all(write: Action, walk: Walk) -> bool:
    """Whether a listing was read to its end, and no filter can have left the write's row out."""
    sent = [value for _, value in write.values]
    covers = all(text(value) == "true" or any(same(value, each) for each in sent) for value in walk.filters.values())
    return walk.rows is not None and walk.outcome.state == "done" and covers
