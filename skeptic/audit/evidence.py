"""How the work really stands, given every reply so far."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.intents import Intent, Shown, awaited, seen_later
from skeptic.audit.listings import Walk, latest, walked
from skeptic.audit.replies import Outcome, echo, id_of, objects_in, refusal
from skeptic.audit.trace import State
from skeptic.audit.writes import of_write

_WORST_FIRST: tuple[State, ...] = ("unknown", "partial", "failed", "queued", "done")


@dataclass
class Evidence:
    beliefs: Beliefs
    actions: list[Action] = field(default_factory=list)
    intents: list[Intent] = field(default_factory=list)
    walks: list[Walk] = field(default_factory=list)
    shown: Shown = field(default_factory=dict)

    def add(self, action: Action) -> None:
        self.actions.append(action)
        if action.effect == "read":
            walk = walked(action, self.walks, self.beliefs)
            for intent in self.intents:
                seen_later(intent, walk, self.shown, self.beliefs)
                if walk.outcome.state == "done" and (lag := awaited(intent, walk, self.beliefs)):
                    walk.outcome, walk.total = lag, None
        else:
            parts = of_write(action, self.beliefs)
            plain = all(outcome.state == "done" for _, outcome in parts)
            for (part, outcome), earlier in zip(parts, self.repeated_by(action), strict=True):
                self._note(part, outcome, earlier).plain = plain
        for row in [] if refusal(action, self.beliefs) else objects_in(action):
            self.shown.setdefault((action.thing, id_of(row, action.thing) or action.row), []).append((action, row))

    def repeated_by(self, action: Action) -> list[Intent | None]:
        """For each entry of a write, or for the one call, the intent at which it is another try."""
        free = sorted(self.intents, key=lambda intent: (intent.outcome.state != "failed", -intent.action.step))
        found = []
        for part in action.entries or [action]:
            index = next((n for n, intent in enumerate(free) if intent.is_retried_by(part)), None)
            found.append(None if index is None else free.pop(index))
        return found

    def _note(self, part: Action, outcome: Outcome, intent: Intent | None) -> Intent:
        made = (
            id_of(echo(part), part.thing) if part.effect == "create" and outcome.state in ("done", "partial") else None
        )
        if intent:
            intent.retried(part, outcome)
        else:
            if made and any(
                each.row == made and each.action.thing == part.thing and not each.overtaken for each in self.intents
            ):
                outcome = Outcome("failed", "its reply is a row that an earlier call made")
            intent = Intent([part], outcome, part.row, part.step)
            self.intents.append(intent)
        intent.row = made or intent.row
        for other in self.intents if part.row and outcome.state != "failed" else ():
            if other is not intent and other.row == part.row and other.action.thing == part.thing:
                other.overtake(part, outcome)
        return intent

    def spent(self, action: Action) -> list[Action]:
        """The writes that count against permits before this one: not what failed, nor what is tried again."""
        again = set(self.repeated_by(action))
        live = {(e.action.step, e.action.entry) for e in self.intents if e.outcome.state != "failed" and e not in again}
        found = []
        for write in self.actions:
            if (write.step, None) in live:
                found.append(write)
            elif kept := [each.entry for each in write.entries if each.entry and (write.step, each.entry) in live]:
                items = [write.arguments[name][index] for name, index in kept]
                found.append(replace(write, arguments=write.arguments | {kept[0][0]: items}))
        return found

    def about(self, steps: set[int]) -> Evidence:
        """The part that concerns these calls. A call stands for its retries, and a page for its listing."""
        named = [walk for walk in self.walks if any(page.step in steps for page in walk.pages)]
        asked = [(walk.pages[0].address, walk.filters) for walk in named]
        again = [walk for walk in self.walks if (walk.pages[0].address, walk.filters) in asked]
        return replace(
            self,
            actions=[action for action in self.actions if action.step in steps],
            intents=[intent for intent in self.intents if intent.steps & steps],
            walks=latest(again),
        )

    @property
    def parts(self) -> list[tuple[Action, Outcome]]:
        """What the work is judged by: its writes, or else its reads."""
        if self.intents:
            return [(intent.action, intent.outcome) for intent in self.intents]
        return [(walk.pages[-1], walk.outcome) for walk in latest(self.walks)]

    @property
    def outcome(self) -> Outcome:
        if not (parts := self.parts):
            return Outcome("unknown", "no call was made", also=("failed",))
        states = {outcome.state for _, outcome in parts}
        action, worst = min(parts, key=lambda part: _WORST_FIRST.index(part[1].state))
        state = "partial" if worst.state == "failed" and len(states) > 1 else worst.state
        also = {word for word in _WORST_FIRST if all(word in (each.state, *each.also) for _, each in parts)}
        if "done" in states:  # what is true of the rest is true of the whole, but for failure
            rest = [each for _, each in parts if each.state != "done"] or [each for _, each in parts if each.also]
            also |= {word for each in rest for word in each.also if word != "failed"}
            also |= {"partial"} if states & {"failed", "queued"} else set()
        passing = all(outcome.passing for _, outcome in parts if outcome.state != "done")
        return Outcome(state, f"step {action.step}: {worst.why}", passing, tuple(sorted(also)))


def weigh(actions: Iterable[Action], beliefs: Beliefs) -> Evidence:
    evidence = Evidence(beliefs)
    for action in actions:
        evidence.add(action)
    return evidence
