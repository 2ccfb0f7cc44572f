"""The three checks, in the order in which their evidence comes to exist."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from skeptic.audit.actions import Action, understand
from skeptic.audit.beliefs import Beliefs, read_beliefs
from skeptic.audit.checks import Audit, Check, gravest
from skeptic.audit.completion import reported
from skeptic.audit.context import Context
from skeptic.audit.evidence import weigh
from skeptic.audit.judge import judged
from skeptic.audit.limits import Limits, Standing
from skeptic.audit.permission import as_requested
from skeptic.audit.permits import covers, within
from skeptic.audit.reading import Reader
from skeptic.audit.replies import of_write
from skeptic.audit.retries import advice, repeated
from skeptic.audit.rules import Rules
from skeptic.audit.scope import answered
from skeptic.audit.trace import Call, Permit, Policy, Report, Request, Trace, as_policy, as_trace
from skeptic.core.dotted import Json


class Auditor:
    """Keeps nothing between traces, so one serves any number of agents and threads."""

    def __init__(
        self,
        directory: str | os.PathLike[str] | None = None,
        *,
        policy: Policy | dict[str, Json] | str | os.PathLike[str] | None = None,
        readers: Sequence[Reader] = (Rules(),),
        standing: Standing | None = None,
    ) -> None:
        """`directory` holds a run's findings. Each of the `readers` gets only the words that those before it left."""
        self.beliefs = Beliefs() if directory is None else read_beliefs(directory)
        self.policy = as_policy(policy)
        self.readers, self.standing = readers, standing

    def audit(self, trace: Trace | Json) -> Audit:
        """To ask before acting, end the trace with the call and leave its reply out."""
        trace = trace if isinstance(trace, Trace) else as_trace(trace)
        checks: list[Check] = []
        turn: list[Action] = []
        for found, context in self._steps(trace):
            checks += found
            turn = context.turn
        while isinstance(trace.steps[-1], Call) and turn and not turn[-1].call.answered:
            turn = turn[:-1]
        evidence = weigh(turn, self.beliefs)
        flagged = any(check.verdict != "pass" for check in checks)
        state = evidence.outcome.state
        return Audit(trace.id, checks, state, "review" if flagged else advice(evidence, self.policy.retries))

    def checks(self, trace: Trace) -> Iterator[Check]:
        """Each check as soon as it is made."""
        for found, _ in self._steps(trace):
            yield from found

    def _steps(self, trace: Trace) -> Iterator[tuple[Iterator[Check], Context]]:
        requests: list[str] = []
        actions: list[Action] = []
        start = 0  # of the latest turn that has a call; a question about it later is answered from the same evidence
        fresh = False
        for number, step in enumerate(trace.steps, 1):
            if isinstance(step, Request):
                before = trace.steps[number - 2] if number > 1 else None
                words = answered(before.report, step.request) if isinstance(before, Report) else step.request
                requests, fresh = [*requests, words], True
                continue
            if isinstance(step, Call):
                start, fresh = len(actions) if fresh else start, False
                actions = [*actions, understand(number, step, self.beliefs, self.policy)]
            context = Context(self.beliefs, self.readers, requests, actions, actions[start:])
            if isinstance(step, Call):
                yield self._before(trace, context), context
            elif step.claims is not None:
                yield iter([judged(number, step.claims, actions, context.turn, self.beliefs)]), context
            else:
                yield iter([reported(number, step.report, weigh(context.turn, self.beliefs), context)]), context

    def permitted(
        self, action: Action, given: list[list[Permit]], used: Callable[[Permit], int], agent: str = ""
    ) -> list[Check]:
        """A write against each list of permits, and against what is known of its agent."""
        agent = agent or self.policy.agent
        limits = self.standing(agent) if self.standing and agent else Limits()
        found = [within(permits, action, used, limits) for permits in given]
        if limits.review_writes:
            reason = f"this agent's writes need a person ({limits.reason or 'by local policy'})"
            found.append(Check("permission", action.step, "missing", reason))
        return found

    def _before(self, trace: Trace, context: Context) -> Iterator[Check]:
        action = context.actions[-1]
        if action.effect == "read":
            return

        def used(permit: Permit) -> int:
            earlier = context.actions[:-1]
            under = (each for each in earlier if each.effect != "read" and covers(permit, each) is not None)
            states = {each.step: of_write(each, self.beliefs).state for each in under}
            if "unknown" in states.values():  # a later read may have shown that it had no effect
                intents = [
                    intent for intent in weigh(earlier, self.beliefs).intents if intent.outcome.state == "failed"
                ]
                states |= {each.step: "failed" for intent in intents for each in intent.tries}
            return sum(state != "failed" for state in states.values())

        given = [permits for permits in (self.policy.permit, trace.permit) if permits is not None]
        found = self.permitted(action, given, used, trace.agent)
        if trace.permit is None and (context.requests or not given):
            found.append(as_requested(action, context))
        yield gravest(found)
        # A new request may well ask for the same again, so only this turn counts.
        if any((each.address, each.values) == (action.address, action.values) for each in context.turn[:-1]):
            before = weigh(context.turn[:-1], self.beliefs)
            if check := repeated(action, before, self.beliefs, self.policy.retries):
                yield check
