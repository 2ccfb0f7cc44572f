"""Whether sending a write again is safe, and what the agent should do next."""

from __future__ import annotations

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.checks import Check, Next, Verdict, gravest
from skeptic.audit.evidence import Evidence
from skeptic.audit.intents import Intent
from skeptic.audit.replies import cite


def repeated(action: Action, before: Evidence, retries: int) -> Check | None:
    """None when neither the write nor any entry of it repeats an earlier one."""
    earlier = [intent for intent in before.repeated_by(action) if intent]
    checks = [Check("retry", action.step, *_again(action, intent, before.beliefs, retries)) for intent in earlier]
    return gravest(checks) if checks else None


def _again(action: Action, intent: Intent, beliefs: Beliefs, retries: int) -> tuple[Verdict, str]:
    earlier, outcome = intent.action, intent.outcome
    tries = sum(each.turn == action.turn for each in intent.tries)  # a new request may ask for more
    if tries > retries:
        return "fail", f"this is try {tries + 1}, and the policy allows {retries + 1}"
    if outcome.state == "failed":
        return "pass", f"it had no effect at step {earlier.step}"
    if action.effect in ("update", "delete"):
        return "pass", "doing it twice does no more than doing it once"
    doubts = beliefs.on(action.operation, "not_idempotent")
    if (
        earlier.repeat_keys
        and earlier.repeat_keys == action.repeat_keys
        and earlier.operation == action.operation
        and not doubts
    ):
        return "pass", "it carries the same idempotency key"
    key = f"; its idempotency key is not honoured {cite(doubts[0])}" if earlier.repeat_keys and doubts else ""
    return "fail", f"it may act twice: step {earlier.step} is {outcome.state} ({outcome.why}){key}"


def advice(evidence: Evidence, retries: int) -> Next:
    outcome = evidence.outcome
    if not evidence.actions or outcome.state in ("done", "queued"):
        return "continue"
    if outcome.state == "partial" and not evidence.intents and all(o.state != "failed" for _, o in evidence.parts):
        return "continue"  # read on
    tries = [len(intent.tries) for intent in evidence.intents if intent.outcome.state == "failed"]
    return "retry" if outcome.passing and max(tries, default=len(evidence.actions)) <= retries else "review"
