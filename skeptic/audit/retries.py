"""Whether sending a write again is safe, and what the agent should do next."""

from __future__ import annotations

from skeptic.audit.actions import Action, is_repeat_key
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.checks import Check, Next, Verdict
from skeptic.audit.evidence import Evidence
from skeptic.audit.replies import cite


def repeated(action: Action, before: Evidence, beliefs: Beliefs, retries: int) -> Check | None:
    """None when the write repeats no earlier one."""
    same = (
        each for each in before.intents if (each.action.address, each.action.values) == (action.address, action.values)
    )
    intent = next(same, None)
    if intent is None:
        return None

    def check(verdict: Verdict, reason: str) -> Check:
        return Check("retry", action.step, verdict, reason)

    earlier, outcome = intent.action, intent.outcome
    if len(intent.tries) > retries:
        return check("fail", f"this is try {len(intent.tries) + 1}, and the policy allows {retries + 1}")
    if outcome.state == "failed":
        return check("pass", f"step {earlier.step} had no effect")
    if action.effect in ("update", "delete"):
        return check("pass", "doing it twice does no more than doing it once")
    keys = [[value for name, value in each.arguments.items() if is_repeat_key(name)] for each in (earlier, action)]
    doubts = beliefs.on(action.operation, "not_idempotent")
    if keys[0] and keys[0] == keys[1] and not doubts:
        return check("pass", "it carries the same idempotency key")
    key = f"; its idempotency key is not honoured {cite(doubts[0])}" if keys[0] and doubts else ""
    return check("fail", f"it may act twice: step {earlier.step} is {outcome.state} ({outcome.why}){key}")


def advice(evidence: Evidence, retries: int) -> Next:
    outcome = evidence.outcome
    if not evidence.actions or outcome.state in ("done", "queued"):
        return "continue"
    if outcome.state == "partial" and not evidence.intents and all(o.state != "failed" for _, o in evidence.parts):
        return "continue"  # read on
    tries = [len(intent.tries) for intent in evidence.intents if intent.outcome.state == "failed"]
    return "retry" if outcome.passing and max(tries, default=len(evidence.actions)) <= retries else "review"
