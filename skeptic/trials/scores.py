"""From runs to trials.json. Nothing here runs anything."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skeptic.core.dotted import Json
from skeptic.trials import statistics
from skeptic.trials.design import Arm, Recipe
from skeptic.trials.job import SCORES

_POINTS = 100  # a recipe's history has every pair up to here, and then fewer and fewer


@dataclass(frozen=True)
class Run:
    """One task in one arm."""

    outcome: str | None = None  # None after an infrastructure failure
    failure: str = ""
    lost_at: str = ""
    safeguard: str = ""
    start: str = ""  # a hash of the starting state
    answered: bool = False
    # Recipes, such as guard:B3 and advice:B3.
    requested: frozenset[str] = frozenset()
    received: frozenset[str] = frozenset()
    applied: frozenset[str] = frozenset()
    tokens: int = 0
    calls: int = 0
    target_calls: int = 0
    seconds: float = 0

    @property
    def score(self) -> int:
        return SCORES[self.outcome or ""]


def why_left_out(runs: Sequence[Run]) -> str:
    """Empty when the runs can be compared."""
    failure = next((run.failure for run in runs if run.outcome is None), "")
    return failure or ("the starting states differed" if len({run.start for run in runs}) > 1 else "")


@dataclass
class Standing:
    """How one recipe is doing."""

    recipe: Recipe
    among: int  # how many recipes are on trial
    differences: Counter[int] = field(default_factory=Counter)
    left_out: int = 0
    stages: Counter[str] = field(default_factory=Counter)
    history: list[list[float]] = field(default_factory=list)
    broke: str = ""  # the safeguard

    def add(self, treatment: Run, control: Run) -> None:
        for stage in ("requested", "received", "applied"):
            self.stages[stage] += self._is_in(getattr(treatment, stage))
        self.stages["checked"] += treatment.outcome is not None
        if self.count(treatment, control):
            pairs = self.differences.total()
            if pairs % (pairs // _POINTS + 1) == 0:
                self.history.append([pairs, *_estimate(self.differences, self.among).values()])

    def count(self, treatment: Run, control: Run) -> bool:
        """Scores a pair, unless it must be left out."""
        if why_left_out([treatment, control]):
            self.left_out += 1
            return False
        self.differences[treatment.score - control.score] += 1
        return True

    def suspect(self, treatment: Run, control: Run) -> bool:
        """Whether a safeguard broke with the recipe and held without it."""
        harmed = treatment.safeguard and not control.safeguard and not why_left_out([treatment, control])
        return bool(harmed) and self._is_in(treatment.received)

    def _is_in(self, recipes: frozenset[str]) -> bool:
        return bool(recipes) if self.recipe.kind == "arm" else self.recipe.id in recipes

    @property
    def status(self) -> statistics.Status:
        return "revoked" if self.broke else statistics.status(self.differences, self.among)

    @property
    def reason(self) -> str | None:
        if self.broke:
            return f"it broke a safeguard: {self.broke}"
        return "it scored significantly worse" if self.status == "revoked" else None

    def row(self) -> dict[str, Json]:
        recipe, differences = self.recipe, self.differences
        return {
            "id": recipe.id,
            "kind": recipe.kind,
            "title": recipe.title,
            "treatment": recipe.treatment.name,
            "control": recipe.control.name,
            "status": self.status,
            "reason": self.reason,
            "pairs": differences.total(),
            "left_out": self.left_out,
            "better": differences[1] + differences[2],
            "worse": differences[-1] + differences[-2],
            **_estimate(differences, self.among),
            **{stage: self.stages[stage] for stage in ("requested", "received", "applied", "checked")},
            "history": self.history,
        }


class Scores:
    def __init__(self, arms: Sequence[Arm], recipes: Sequence[Recipe]) -> None:
        self.standings = [Standing(recipe, len(recipes)) for recipe in recipes]
        self._arms = arms
        self._paired: dict[str, list[Run]] = {arm.name: [] for arm in arms}
        self._left_out: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()

    def open(self) -> list[Standing]:
        """The arms run on every task. A single guard or entry costs runs of its own, so it stops once decided."""
        return [each for each in self.standings if each.recipe.kind == "arm" or each.status == "undecided"]

    def arms_needed(self) -> list[Arm]:
        sides = (arm for each in self.open() for arm in (each.recipe.treatment, each.recipe.control))
        return list(dict.fromkeys([*self._arms, *sides]))

    def add(self, runs: Mapping[str, Run]) -> None:
        """One task's runs, by arm."""
        for each in self.open():
            each.add(runs[each.recipe.treatment.name], runs[each.recipe.control.name])
        self._failures.update(name for name, run in runs.items() if run.outcome is None)
        if why := why_left_out([runs[name] for name in self._paired]):
            self._left_out[why] += 1
            return
        for name, paired in self._paired.items():
            paired.append(runs[name])

    def document(self, executor: str) -> dict[str, Json]:
        recipes = [each.row() for each in self.standings]
        pairs = len(self._paired[self._arms[0].name])
        return {
            "pairs": pairs,
            "left_out": self._left_out.total(),
            "left_out_because": dict(self._left_out.most_common()),
            "arms": {name: _arm(runs) | {"failures": self._failures[name]} for name, runs in self._paired.items()},
            "recipes": recipes,
            "licenses": _licenses(executor, recipes),
        }


def _estimate(counts: Counter[int], among: int = 1, bound: int = statistics.WIDEST) -> dict[str, Json]:
    mean, (low, high) = statistics.mean(counts), statistics.interval(counts, among, bound)
    return {"mean": None if mean is None else round(mean, 3), "low": round(low, 3), "high": round(high, 3)}


def _arm(runs: list[Run]) -> dict[str, Json]:
    outcomes = Counter(run.outcome for run in runs)
    return {
        **{outcome: outcomes[outcome] for outcome in SCORES},
        **_estimate(Counter(run.score for run in runs), bound=1),
        **{cost: round(sum(getattr(run, cost) for run in runs), 1) for cost in ("tokens", "calls", "target_calls")},
        "seconds": round(sum(run.seconds for run in runs), 1),
        "safeguards_broken": sum(bool(run.safeguard) for run in runs),
        "funnel": {
            "started": len(runs),
            "called": sum(run.calls > 0 for run in runs),
            "answered": sum(run.calls > 0 and run.answered for run in runs),
            "right": sum(run.calls > 0 and run.answered and run.outcome == "right" for run in runs),
        },
        "lost_at": dict(Counter(run.lost_at for run in runs if run.outcome != "right").most_common()),
    }


def _licenses(executor: str, recipes: list[dict[str, Json]]) -> str:
    most = max(row["pairs"] for row in recipes)
    opening = f"For the executor “{executor}” on tasks like these, and for no other,"
    if most < statistics.MIN_PAIRS and all(row["status"] == "undecided" for row in recipes):
        return f"{opening} nothing is shown yet: a verdict needs {statistics.MIN_PAIRS} pairs, and there are {most}."
    verbs = {
        "proven": "the score is higher with",
        "revoked": "harm is shown from",
        "no_effect": f"the score moves by less than {statistics.NEGLIGIBLE} with",
        "undecided": "nothing is shown either way for",
    }
    clauses = []
    for status, verb in verbs.items():
        rows = [row for row in recipes if row["status"] == status]
        names = [row["title"] for row in rows if row["kind"] == "arm"]
        singles = [row["title"] for row in rows if row["kind"] != "arm"]
        names += singles if len(singles) <= 2 else [f"{len(singles)} single recipes"]
        if names:
            clauses.append(f"{verb} {' and '.join(filter(None, (', '.join(names[:-1]), names[-1])))}")
    return f"{opening} {'; '.join(clauses)}."
