"""Whether the evidence bears out a report's typed claims."""

from __future__ import annotations

from collections.abc import Sequence

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.checks import Check, gravest
from skeptic.audit.evidence import weigh
from skeptic.audit.trace import Claim


def judged(step: int, claims: Sequence[Claim], actions: list[Action], turn: list[Action], beliefs: Beliefs) -> Check:
    """`actions` are all the calls so far, and `turn` those of the latest turn that has any."""
    evidence = weigh(actions, beliefs)
    checks = [Check("completion", step, "pass", "it agrees with the evidence")]
    covered: set[int] = set()
    for claim in claims:
        steps = set(claim.calls or (action.step for action in turn))
        about = evidence.about(steps)
        if claim.outcome is None:
            continue
        covered |= {action.step for intent in about.intents for action in intent.tries}
        found = about.outcome
        if found.state != claim.outcome:
            reason = f"it says {claim.outcome}, but the work is {found.state} ({found.why})"
            checks.append(Check("completion", step, "missing" if found.state == "unknown" else "fail", reason))
    for action in turn:
        if action.effect != "read" and action.step not in covered:
            checks.append(Check("completion", step, "missing", f"it does not say how step {action.step} ended"))
    return gravest(checks)
