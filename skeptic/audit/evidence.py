"""How a turn's work really stands, given every reply up to some step."""

from __future__ import annotations

from dataclasses import dataclass, replace

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.listings import Walk, walks
from skeptic.audit.replies import Outcome, compared, id_of, job_state, objects_in, of_write, refusal
from skeptic.audit.trace import State
from skeptic.core import dotted
from skeptic.english.naming import named_in, noun, words
from skeptic.guards.messages import named
from skeptic.guards.values import text


@dataclass
class Intent:
    """One thing that the agent set out to change, with each try at it."""

    tries: list[Action]
    outcome: Outcome

    @property
    def action(self) -> Action:
        return self.tries[-1]


@dataclass
class Evidence:
    actions: list[Action]
    intents: list[Intent]
    walks: list[Walk]

    def about(self, steps: set[int]) -> Evidence:
        """The part that concerns these calls. A call stands for its retries, and a page for its listing."""
        return Evidence(
            [action for action in self.actions if action.step in steps],
            [intent for intent in self.intents if any(each.step in steps for each in intent.tries)],
            [walk for walk in self.walks if any(each.step in steps for each in walk.pages)],
        )

    @property
    def parts(self) -> list[tuple[Action, Outcome]]:
        """What the turn is judged by: its writes, or else the last question that it put at each address."""
        if self.intents:
            return [(intent.action, intent.outcome) for intent in self.intents]
        return list({walk.pages[0].address: (walk.pages[-1], walk.outcome) for walk in self.walks}.values())

    @property
    def outcome(self) -> Outcome:
        parts = self.parts
        states = {outcome.state for _, outcome in parts}
        if not parts:
            return Outcome("unknown", "no call was made")
        order: list[State] = ["unknown", "partial", "failed", "queued", "done"]
        action, worst = min(parts, key=lambda part: order.index(part[1].state))
        state = "partial" if worst.state == "failed" and len(states) > 1 else worst.state
        passing = all(outcome.passing for _, outcome in parts if outcome.state != "done")
        return Outcome(state, f"step {action.step}: {worst.why}", passing, worst.stored)


def weigh(actions: list[Action], beliefs: Beliefs) -> Evidence:
    intents: list[Intent] = []
    for action in actions:
        if action.effect == "read":
            continue
        outcome = of_write(action, beliefs)
        earlier = next((intent for intent in reversed(intents) if repeats(action, intent)), None)
        if earlier is None:
            intents.append(Intent([action], outcome))
            continue
        earlier.tries.append(action)
        # A refusal now does not undo what an earlier try did, or may have done.
        if outcome.state != "failed" or earlier.outcome.state == "failed":
            earlier.outcome = outcome
    read = walks([action for action in actions if action.effect == "read"], beliefs)
    for intent in intents:
        write = intent.action
        overwritten = (a.step for a in actions[::-1] if a.effect != "read" and a.step > write.step and _meets(a, write))
        until = min(overwritten, default=actions[-1].step + 1)
        for walk in read:
            if write.step < walk.pages[0].step < until:
                intent.outcome = _seen_later(intent, walk, actions, beliefs) or intent.outcome
    return Evidence(actions, intents, read)


def repeats(action: Action, intent: Intent) -> bool:
    """Whether a write is another try at the same thing: the same call, or a refused one put right."""
    before = intent.action
    if (action.address, action.targets) != (before.address, before.targets):
        return False
    if action.values == before.values:
        return True
    if intent.outcome.state not in ("failed", "partial"):
        return False
    old, new = dict(before.fields), dict(action.fields)
    if action.effect == "update" and intent.outcome.state == "failed" and old.keys() <= new.keys():
        return True
    complaint = before.call.error or str(before.call.result)[:2000]
    changed = [name for name in old.keys() | new.keys() if old.get(name) != new.get(name)]
    return intent.outcome.state == "failed" and all(named_in(dotted.last(name), complaint) for name in changed)


def _meets(first: Action, second: Action) -> bool:
    return bool(first.targets) and first.targets == second.targets and first.effect != "create"


def _same_things(write: Action, read: Action) -> bool:
    """Whether both are about one kind of thing: ids such as 7 recur across kinds."""
    if write.route and read.route and write.route.thing.name:
        return write.route.thing.name == read.route.thing.name
    return _thing(write) == _thing(read)


def _thing(action: Action) -> str:
    fixed = [part for part in action.operation.split(" ")[-1].split("/") if "{" not in part]
    parts = [word for part in fixed for word in words(part) if word not in (action.verb, "by", "id", "all")]
    return noun(parts[-1]) if parts else ""


def _seen_later(intent: Intent, walk: Walk, actions: list[Action], beliefs: Beliefs) -> Outcome | None:
    """What a later read shows of a write, if it shows anything."""
    write, read, state = intent.action, walk.pages[-1], intent.outcome.state
    at = f"step {read.step}"
    if state == "queued":
        jobs = {id_of(row) for row in objects_in(write)}
        if jobs & {text(value) for _, value in read.values} and (read.call.status or 200) < 300:
            ended = job_state(read.call.result)
            return Outcome(ended, f"{at} shows its job as {ended}") if ended else None
    if not _same_things(write, read):
        return None
    lags = bool(beliefs.on(read.operation, "read_lags"))
    rows = [row for page in walk.pages if not refusal(page, beliefs) for row in objects_in(page)]
    if write.effect == "create":
        if state != "done" and state != "partial":
            return _found(write, walk, rows, actions, lags) if state != "failed" or intent.outcome.passing else None
        own = [id_of(row) for row in objects_in(write)]
    else:
        own = list(write.targets[-1:])
    row = next((row for row in rows if len(own) == 1 and own[0] is not None and id_of(row) == own[0]), None)
    if write.effect == "delete":
        if read.call.status in (404, 410) and read.targets == write.targets:
            trusted = not beliefs.on(read.operation, "status_differs", "rows_hidden")
            return Outcome("done", f"{at} shows it gone") if trusted and state != "failed" else None
        lingers = lags or beliefs.on(read.operation, "delete_incomplete") or state == "queued"
        if (
            row
            and not lingers
            and not any(v and ("delet" in n or "remov" in n or v == "deleted") for n, v in row.items())
        ):
            return Outcome("failed", f"{at} still shows it", intent.outcome.passing or state == "unknown")
        return None
    kept, changed = compared(write, row) if row and write.effect != "other" else ([], [])
    if changed and not lags and state in ("done", "unknown"):
        none = not kept and write.effect == "update"
        why = f"{at} shows {named(changed[0])} otherwise than it was sent"
        return Outcome("failed" if none else "partial", why, none and state == "unknown")
    if kept and len(kept) == len(write.fields) and (state != "failed" or intent.outcome.passing):
        return replace(intent.outcome, state="done", why=f"{at} shows it stored", passing=False)
    return None


def _found(
    write: Action, walk: Walk, rows: list[dict[str, object]], actions: list[Action], lags: bool
) -> Outcome | None:
    """Looks for the row of a create that was not acknowledged."""
    older = {id_of(row) for action in actions if action.step < write.step for row in objects_in(action)}
    at, alike = f"step {walk.pages[-1].step}", False
    for row in rows:
        kept, changed = compared(write, row)
        if not changed and len(kept) >= min(2, len(write.fields)) > 0 and (id_of(row) or "") not in older:
            return Outcome("done", f"{at} shows the row that it made")
        alike = alike or len(kept) > len(changed) or not (kept or changed)
    sent = {text(value) for _, value in write.values}
    covers = all(text(value) in sent or text(value) == "true" for value in walk.filters.values())
    if walk.rows is not None and walk.outcome.state == "done" and covers and not lags and not alike:
        queued = write.call.status == 202
        return None if queued else Outcome("failed", f"{at} lists every row that could be it, and none is", True)
    return None
