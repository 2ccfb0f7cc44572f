"""What is compared with what. All of it is fixed before the first pair."""

from __future__ import annotations

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.trials import notes


@dataclass(frozen=True)
class Arm:
    name: str
    notes: Literal["none", "whole", "shuffled"] = "none"
    guarded: bool = False
    without: str = ""  # the id of the one guard or entry that is left out

    def text(self, whole: str, rng: random.Random) -> str:
        if self.notes == "shuffled":
            return notes.shuffled(whole, rng)
        return notes.without_entry(whole, self.without) if self.notes == "whole" else ""


WIPED, TOOLS, SHUFFLED = Arm("wiped"), Arm("tools", "whole"), Arm("shuffled", "shuffled")
GUARDS, BOTH = Arm("guards", guarded=True), Arm("both", "whole", guarded=True)
ARMS = (WIPED, TOOLS, SHUFFLED, GUARDS, BOTH)


@dataclass(frozen=True)
class Recipe:
    """Something that may help, as the difference between two arms."""

    id: str
    kind: Literal["arm", "guard", "advice"]
    title: str
    treatment: Arm
    control: Arm

    @property
    def finding(self) -> str:
        return self.control.without


_BETWEEN_ARMS = (
    Recipe("tools", "arm", "TOOLS.md", TOOLS, WIPED),
    Recipe("wording", "arm", "TOOLS.md over its shuffle", TOOLS, SHUFFLED),
    Recipe("guards", "arm", "the guards", GUARDS, WIPED),
    Recipe("both", "arm", "TOOLS.md plus guards", BOTH, WIPED),
)


def between(arms: Sequence[Arm]) -> list[Recipe]:
    return [recipe for recipe in _BETWEEN_ARMS if recipe.treatment in arms and recipe.control in arms]


def guard_recipe(id: str, name: str) -> Recipe:
    return Recipe(f"guard:{id}", "guard", f"guard {id} ({name})", GUARDS, Arm(f"guards-{id}", guarded=True, without=id))


def advice_recipe(id: str) -> Recipe:
    return Recipe(f"advice:{id}", "advice", f"entry {id} of TOOLS.md", TOOLS, Arm(f"tools-{id}", "whole", without=id))


def choose_arms(wanted: str) -> list[Arm]:
    names = _listed(wanted)
    arms = [arm for arm in ARMS if arm.name in names]
    if len(arms) < len(set(names)) or not between(arms):
        raise InputError(
            f"--arms takes some of {', '.join(arm.name for arm in ARMS)}. Give wiped with one that has TOOLS.md or "
            "guards, or tools with shuffled."
        )
    return arms


def choose_recipes(wanted: str, known: Sequence[Recipe]) -> tuple[list[Recipe], list[Recipe]]:
    """The recipes that go on trial, and the guards that do so only if they act on a screening task."""
    groups: dict[str, list[Recipe]] = {recipe.id.lower(): [recipe] for recipe in known} | {"none": [], "acting": []}
    groups["guards"], groups["advice"] = ([each for each in known if each.kind == k] for k in ("guard", "advice"))
    names = _listed(wanted)
    if odd := [name for name in names if name not in groups]:
        raise InputError(
            f"--recipes takes acting, guards, advice, none, or ids such as guard:B3 and advice:B3. {odd[0]!r} is no "
            "guard that is switched on, and no entry of TOOLS.md."
        )
    chosen = [recipe for recipe in known if any(recipe in groups[name] for name in names)]
    return chosen, [recipe for recipe in groups["guards"] if "acting" in names and recipe not in chosen]


def _listed(names: str) -> list[str]:
    return names.lower().replace(",", " ").split()


@dataclass(frozen=True)
class Split:
    screening: list[Json]  # these choose the recipes, and never count for or against one
    trial: list[Json]

    @property
    def fingerprint(self) -> str:
        return fingerprint([self.screening, self.trial])


def split(tasks: list[Json], pairs: int, screening: int, rng: random.Random) -> Split:
    """When there are too few tasks, both parts shrink in proportion."""
    tasks = rng.sample(tasks, len(tasks))[: pairs + screening]
    cut = len(tasks) * screening // (pairs + screening)
    return Split(tasks[:cut], tasks[cut:])


def fingerprint(value: Json) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
