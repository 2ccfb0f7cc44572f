"""The three checks, in the order in which their evidence comes to exist."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from skeptic.audit.actions import Action, understand
from skeptic.audit.beliefs import Beliefs, read_beliefs
from skeptic.audit.checks import Audit, Check, gravest
from skeptic.audit.context import Context
from skeptic.audit.errand import beyond, unbegun
from skeptic.audit.evidence import Evidence, weigh
from skeptic.audit.judge import judged
from skeptic.audit.limits import Limits, Standing
from skeptic.audit.permits import within
from skeptic.audit.readers import Reader, ask
from skeptic.audit.retries import advice, repeated
from skeptic.audit.rules import Rules
from skeptic.audit.trace import Call, Claim, Permit, Policy, Report, Request, Trace, as_policy, as_trace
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
        evidence = Evidence(self.beliefs.without(trace.guarded))
        checks, actions = list(self._checks(trace, evidence)), evidence.actions
        turn = [action for action in actions if action.turn == actions[-1].turn]
        while isinstance(trace.steps[-1], Call) and turn and not turn[-1].call.answered:
            turn, actions = turn[:-1], actions[:-1]
        evidence = evidence if actions is evidence.actions else weigh(actions, evidence.beliefs)
        steps = {action.step for action in turn}
        work = evidence.about(steps | {intent.action.step for intent in evidence.intents if intent.witnesses & steps})
        flagged = any(check.verdict != "pass" for check in checks)
        return Audit(trace.id, checks, work.outcome.state, "review" if flagged else advice(work, self.policy.retries))

    def checks(self, trace: Trace) -> Iterator[Check]:
        """Each check as soon as it is made."""
        return self._checks(trace, Evidence(self.beliefs.without(trace.guarded)))

    def _checks(self, trace: Trace, evidence: Evidence) -> Iterator[Check]:
        """Adds each call to the evidence once its own checks are made."""
        context = Context(evidence.beliefs, [], [], [])
        reported_at = since = 0
        for number, step in enumerate(trace.steps, 1):
            if isinstance(step, Request):
                context = replace(context, requests=[*context.requests, step.request], turn=[])
            elif isinstance(step, Call):
                action = understand(number, step, evidence.beliefs, self.policy, len(context.requests))
                context = replace(context, actions=[*context.actions, action], turn=[*context.turn, action])
                if action.effect != "read":
                    yield from self._before(trace, context, evidence)
                evidence.add(action)
                since = reported_at
            else:
                check = self._reported(number, step, context, evidence, since)
                if check.verdict == "pass" and step.claims and context.requests and number == len(trace.steps):
                    check = unbegun(number, step.claims, trace.permit or [], context.turn, evidence) or check
                # A correction still owes what was left out.
                reported_at, since = number, number if check.verdict == "pass" or step.claims is None else since
                yield check

    def _reported(self, step: int, report: Report, context: Context, evidence: Evidence, since: int) -> Check:
        def judge(claims: list[Claim]) -> Check:
            return judged(step, claims, evidence, context.turn, since)

        if report.claims is not None:
            return judge(report.claims)
        unread = Check("completion", step, "unresolved", "its words could not be read, and it has no typed claims")
        return ask(self.readers, lambda reader: reader.claims(report.report, context), judge, unread)

    def _requested(self, action: Action, context: Context) -> Check:
        if not context.requests:
            return Check("permission", action.step, "missing", "the trace has no request and no permit")

        def judge(permits: list[Permit]) -> Check:
            check = within(permits, action, (), Limits())
            reason = "the request asks for it" if check.verdict == "pass" else f"by the request, {check.reason}"
            return replace(check, reason=reason)

        unread = Check("permission", action.step, "unresolved", "the request could not be read, and there is no permit")
        return ask(self.readers, lambda reader: reader.permits(context), judge, unread)

    def permitted(
        self, action: Action, given: list[list[Permit]], earlier: list[Action], agent: str = ""
    ) -> list[Check]:
        """A write against each list of permits, and against what is known of its agent."""
        agent = agent or self.policy.agent
        limits = self.standing(agent) if self.standing and agent else Limits()
        found = [within(permits, action, earlier, limits) for permits in given]
        if limits.review_writes:
            reason = f"this agent's writes need a person ({limits.reason or 'by local policy'})"
            found.append(Check("permission", action.step, "missing", reason))
        return found

    def _before(self, trace: Trace, context: Context, before: Evidence) -> Iterator[Check]:
        action = context.actions[-1]
        given = [permits for permits in (self.policy.permit, trace.permit) if permits is not None]
        found = self.permitted(action, given, before.spent(action), trace.agent)
        if trace.permit is None and (context.requests or not given):
            found.append(self._requested(action, context))
        if context.requests and (extra := beyond(trace.permit or [], action, before)):
            found.append(extra)
        yield gravest(found)
        if check := repeated(action, before, self.policy.retries):
            yield check
