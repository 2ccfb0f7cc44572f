"""The verdict is the one rival whose committed predictions fit what was observed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from skeptic.beliefs.report import Rival
from skeptic.core.predictions import Observed, against, is_borne_out
from skeptic.experiments.checks import Experiment, History, Verdict, differs, holds
from skeptic.kinds import kinds
from skeptic.rig.session import Disturbed, Inconclusive

BELIEF = "belief"  # the rival that an attack adds
_PROPOSED = "what was seen fits only an explanation that a model proposed"


def contenders(rivals: Sequence[Rival]) -> list[Rival]:
    """Words alone decide nothing. Nor does a belief under attack, which only backs one side."""
    return [rival for rival in rivals if rival.expects and rival.name != BELIEF]


def decide(experiment: Experiment[Any], history: History, rivals: Sequence[Rival]) -> tuple[Verdict, Observed]:
    """Raises Inconclusive, with the observations, unless the docs or one kind of fault is left."""
    seen = experiment.observe(history)
    names = {name for rival in experiment.rivals.values() for way in rival.ways for name in way}
    observed = {name: getattr(seen, name) for name in sorted(names)}
    fitting = [rival for rival in contenders(rivals) if not against(rival.expects, observed)]
    winner = fitting[0].name if len(fitting) == 1 else None
    # A rival that is left only because nothing could be seen has shown nothing.
    is_shown = winner is not None and is_borne_out(fitting[0].expects, observed)
    if winner == "docs" and is_shown:
        return holds(experiment.extent(history, seen)), observed
    if winner and winner in kinds() and is_shown:
        faults = tuple(experiment.faults(history, seen, winner))
        if winner not in {each.kind for each in faults}:
            raise ValueError(f"{experiment.name} did not describe {winner}, which won")
        return differs(*faults), observed
    if winner and is_shown:
        told = experiment.reason(history, seen, winner) if winner in experiment.rivals else _PROPOSED
        failure = (Disturbed if winner in experiment.transient else Inconclusive)(told, winner)
    else:
        failure = Inconclusive(_undecided(fitting, observed))
    failure.observed = observed
    raise failure


def _undecided(fitting: Sequence[Rival], observed: Observed) -> str:
    if not fitting:
        return "what was seen fits no explanation that was predicted"
    unknown = (name for rival in fitting for way in rival.expects for name in way if observed.get(name) is None)
    names = ", ".join(name.replace("_", " ") for name in dict.fromkeys(unknown))
    return f"this could not be observed: {names}" if names else "what was seen fits several explanations"
