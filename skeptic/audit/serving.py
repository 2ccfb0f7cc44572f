"""The auditor inside `skeptic serve`. It sees calls and no words, so it checks permits, outcomes and repeats."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from itertools import count

from skeptic.audit import trace
from skeptic.audit.actions import Action, merged, understand
from skeptic.audit.auditor import Auditor
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.checks import gravest
from skeptic.audit.evidence import weigh
from skeptic.audit.retries import advice, repeated
from skeptic.core.dotted import ABSENT
from skeptic.core.errors import InputError
from skeptic.guards import messages
from skeptic.guards.call import Call
from skeptic.guards.messages import Flow, GuardRefused, Request, Send

_REMEMBERED = 100  # calls
_NAME = "audit"


class Watch:
    """A hook for the guards. Its callers share one event loop, and count as one agent."""

    def __init__(self, auditor: Auditor) -> None:
        if auditor.policy.permit is None:
            raise InputError("The policy for --audit needs a `permit` list, since a server sees no request.")
        self._auditor, self._permits = auditor, auditor.policy.permit
        self._recent: deque[Action] = deque(maxlen=_REMEMBERED)
        self._spent: dict[int, Action] = {}
        self._steps = count(1)

    def __call__(self, call: Call, request: Request, send: Send) -> Flow:
        # What a guard has put right is no longer so of the reply.
        guarded, known = {guard.id for guard in call.guards.file.guards}, self._auditor.beliefs
        left = [each for each in known.findings if each.id not in guarded or each.kind == "error_after_commit"]
        beliefs = replace(known, findings=left, routes=call.guards.file.routes)
        body = (
            request.body if isinstance(request.body, dict) else {} if request.body is ABSENT else {"body": request.body}
        )
        keys = {name: value for name, value in request.headers.items() if "idempotency" in name}
        asked = trace.Call(call=request.operation, arguments=merged(body, request.query, keys, request.path))
        action = understand(next(self._steps), asked, beliefs, self._auditor.policy)
        if action.effect != "read":
            self._admit(action, request, beliefs)
        try:
            reply = yield from send(request)
        except Exception as error:
            if isinstance(error, GuardRefused) or type(error).__name__ == "ConnectError":
                self._spent.pop(action.step, None)
            else:
                self._recent.append(action)
            raise
        answer = {"status": reply.status, "headers": reply.headers, "result": reply.body}
        action = replace(action, call=asked.model_copy(update=answer))
        self._recent.append(action)
        evidence = weigh([action], beliefs)
        outcome = evidence.outcome
        if outcome.state == "failed":
            self._spent.pop(action.step, None)
        if outcome.state != "done" and action.effect != "read":
            told = f"{outcome.why.partition(': ')[2]}; next: {advice(evidence, self._auditor.policy.retries)}"
            call.actions.append(messages.Action(_NAME, outcome.state, "warning", told))
        return reply

    def _admit(self, action: Action, request: Request, beliefs: Beliefs) -> None:
        """Refuses the write, or charges it to its permits: now, so that calls side by side share no allowance."""
        if request.opaque:
            raise GuardRefused("The auditor can check only a JSON body. Nothing was sent.", _NAME)
        checks = self._auditor.permitted(action, [self._permits], list(self._spent.values()))
        before = weigh(list(self._recent), beliefs)
        # With no turns to go by, a repeat of a write that has plainly ended may be a new wish.
        before.intents = [intent for intent in before.intents if intent.outcome.state in ("unknown", "queued")]
        if again := repeated(action, before, beliefs, _REMEMBERED):
            checks.append(replace(again, reason=f"{again.reason}. Look for its result first"))
        if (worst := gravest(checks)).verdict != "pass":
            raise GuardRefused(
                f"The auditor's {worst.name} check refused this: {worst.reason}. Nothing was sent.", _NAME
            )
        if any(permit.total or permit.calls is not None for permit in self._permits):
            self._spent[action.step] = action
