"""Runs each task in every arm, in an order of the runner's choosing, and keeps the records."""

from __future__ import annotations

import json
import math
import random
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError, TargetError
from skeptic.publish.files import write_json
from skeptic.publish.guards import compile_guards, left_off, write_guards
from skeptic.trials import design, notes
from skeptic.trials.design import Arm, Recipe
from skeptic.trials.gateway import Gateway
from skeptic.trials.job import Answer, Failure, Job
from skeptic.trials.scores import Run, Scores

FORMAT = 1
_UNREACHABLE = "the target could not be reached"
_PATIENCE = 3  # tasks in a row on which no run gives a result


@dataclass(frozen=True)
class Plan:
    directory: Path
    executor: str
    arms: str
    recipes: str
    pairs: int
    seed: int
    max_seconds: float | None = None


class _OutOfTime(Exception):
    pass


class Trial:
    def __init__(self, plan: Plan, job: Job, gateway: Gateway, say: Callable[[str], object]) -> None:
        self._plan, self._job, self._gateway, self._say = plan, job, gateway, say
        self._rng = random.Random(plan.seed)
        self._report = gateway.offer.report
        # Both are read once: a guard that is revoked on the way stays in its arms, or they would change mid-trial.
        self._notes = notes.read_notes(plan.directory)
        self._all_guards = compile_guards(self._report, off=left_off(self._report, plan.directory))["guards"]
        self._guards = {guard["id"]: guard for guard in self._all_guards if guard["enabled"]}
        self._revoked: set[str] = set()
        self._deadline = time.monotonic() + (math.inf if plan.max_seconds is None else plan.max_seconds)
        self._log_name = f"trials/{datetime.now(UTC):%Y%m%dT%H%M%S.%f}.jsonl"
        self._barren = 0
        self._failure = Failure("")

    def run(self) -> dict[str, Json]:
        plan = self._plan
        arms = design.choose_arms(plan.arms)
        known = [design.guard_recipe(id, guard["name"]) for id, guard in self._guards.items()]
        chosen, doubtful = design.choose_recipes(
            plan.recipes, [*known, *map(design.advice_recipe, notes.entries(self._notes))]
        )
        screening = math.ceil(plan.pairs / 2) if doubtful else 0
        split = design.split(self._job.tasks(plan.pairs + screening, plan.seed), plan.pairs, screening, self._rng)
        head = {
            "format": FORMAT,
            "executor": plan.executor,
            "seed": plan.seed,
            "split": {"fingerprint": split.fingerprint, "screening": len(split.screening), "trial": len(split.trial)},
            "log": self._log_name,
        }
        self._log("split", **head, notes=design.fingerprint(self._notes), guards=design.fingerprint(self._guards))
        self._say(f"{len(split.trial)} tasks and {len(split.screening)} for screening: split {split.fingerprint[:12]}")
        acting, untried = self._screen(split.screening, doubtful)
        recipes = [*design.between(arms), *chosen, *acting]
        self._log("recipes", recipes=[recipe.id for recipe in recipes])
        scores = Scores(arms, recipes)

        def publish(state: str) -> dict[str, Json]:
            document = {**head, "state": state, **scores.document(plan.executor), "untried": untried}
            write_json(plan.directory / "trials.json", document)
            return document

        state = "stopped"
        try:
            for number, task in enumerate(split.trial, 1):
                runs = self._round(f"trial {number}", task, scores.arms_needed())
                self._repeat_harm(f"repeat {number}", task, runs, scores)
                scores.add(runs)
                self._switch_off(scores)
                publish("running")
                told = ", ".join(f"{arm.name} {runs[arm.name].outcome or 'failed'}" for arm in arms)
                self._say(f"task {number} of {len(split.trial)}: {told}")
            state = "done"
        except _OutOfTime:
            self._say("Out of time. The task under way is not counted.")
        finally:
            document = publish(state)
        return document

    def _screen(self, tasks: list[Json], guards: list[Recipe]) -> tuple[list[Recipe], list[str]]:
        """The guards that act on this job, and the ids of the others, which would only widen every interval."""
        applied: set[str] = set()
        try:
            for number, task in enumerate(tasks, 1):
                applied |= self._round(f"screening {number}", task, [design.GUARDS])[design.GUARDS.name].applied
        except _OutOfTime:
            return guards, []
        return [each for each in guards if each.id in applied], [each.id for each in guards if each.id not in applied]

    def _repeat_harm(self, label: str, task: Json, runs: dict[str, Run], scores: Scores) -> None:
        """An agent can do harm by chance, so a broken safeguard is charged to a recipe only if it breaks again."""
        for each in scores.open():
            sides = [each.recipe.treatment, each.recipe.control]
            if not each.broke and each.suspect(*(runs[arm.name] for arm in sides)):
                again = self._round(label, task, sides)
                if each.suspect(*(again[arm.name] for arm in sides)):
                    each.broke = again[sides[0].name].safeguard

    def _switch_off(self, scores: Scores) -> None:
        for each in scores.standings:
            if each.recipe.kind == "guard" and each.reason and each.recipe.id not in self._revoked:
                self._revoked.add(each.recipe.id)
                write_guards(self._report, self._plan.directory, switch={each.recipe.finding: False})
                self._log("revoked", recipe=each.recipe.id, reason=each.reason)
                self._say(f"Switched off {each.recipe.title} in guards.json: {each.reason}.")

    def _round(self, label: str, task: Json, arms: list[Arm]) -> dict[str, Run]:
        runs = {arm.name: self._once(label, task, arm) for arm in self._rng.sample(arms, len(arms))}
        self._barren = 0 if any(run.outcome for run in runs.values()) else self._barren + len(runs)
        if self._barren >= _PATIENCE * max(len(runs), len(design.ARMS)):
            error = TargetError if str(self._failure) == _UNREACHABLE else InputError
            raise error(f"{self._barren} runs in a row gave no result. In the last, {self._failure.explained()}.")
        return runs

    def _once(self, label: str, task: Json, arm: Arm) -> Run:
        if time.monotonic() >= self._deadline:
            raise _OutOfTime
        guards = [id for id in self._guards if arm.guarded and id != arm.without]
        text = arm.text(self._notes, self._rng)
        advice = _named("advice", notes.entries(text) if arm.notes == "whole" else ())
        run = Run(requested=_named("guard", guards) | advice)
        self._log("requested", task=label, arm=arm.name, recipes=sorted(run.requested))
        try:
            start, began = design.fingerprint(self._job.reset(task)), time.monotonic()
            answer, crash = Answer(), None
            with self._gateway.run([guard["id"] for guard in self._all_guards if guard["id"] not in guards]) as seen:
                try:
                    answer = self._job.attempt(task, self._gateway.url, text)
                except Failure as failure:
                    crash = failure
            reached = {*seen.operations, "*"} if seen.operations else set()
            met = [id for id in guards if id in seen.applied or self._guards[id]["operation"] in reached]
            run = replace(
                run,
                start=start,
                received=_named("guard", met) | advice,
                applied=(_named("guard", seen.applied) | _named("advice", answer.applied)) & run.requested,
                answered=answer.value is not None,
                tokens=answer.tokens,
                calls=seen.calls,
                target_calls=seen.calls + seen.extra_calls,
                seconds=time.monotonic() - began,
            )
            self._log("received", task=label, arm=arm.name, recipes=sorted(run.received))
            self._log("applied", task=label, arm=arm.name, recipes=sorted(run.applied))
            if seen.unreachable:
                raise Failure(_UNREACHABLE)
            # An agent that falls over an error of the target or of a guard has an outcome: it gave no answer.
            if crash and (crash.disowned or not seen.trouble):
                raise crash
            verdict = self._job.check(task, answer.value)
        except Failure as failure:
            self._failure = failure
            self._log("failed", task=label, arm=arm.name, reason=str(failure))
            self._say(f"{label}, {arm.name}: {failure.explained()}")
            return replace(run, failure=str(failure))
        unanswered = seen.trouble or ("it gave up" if seen.calls else "it made no call")
        lost_at = (
            "" if verdict.outcome == "right" else verdict.lost_at or ("the answer" if run.answered else unanswered)
        )
        run = replace(run, outcome=verdict.outcome, lost_at=lost_at, safeguard=verdict.safeguard)
        told = ("outcome", "lost_at", "safeguard", "start", "tokens", "calls", "target_calls")
        self._log("checked", task=label, arm=arm.name, **{name: getattr(run, name) for name in told})
        return run

    def _log(self, event: str, **data: Json) -> None:
        path = self._plan.directory / self._log_name
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(json.dumps({"event": event, **data}) + "\n")


def _named(kind: str, ids: Iterable[str]) -> frozenset[str]:
    return frozenset(f"{kind}:{id}" for id in ids)
