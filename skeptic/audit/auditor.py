"""The three checks, in the order in which their evidence comes to exist."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from copy import copy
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
        if trace.guarded:
            return self._behind(trace.guarded).audit(trace.model_copy(update={"guarded": []}))
        checks: list[Check] = []
        actions: list[Action] = []
        turn: list[Action] = []
        for found, context in self._steps(trace):
            checks += found
            actions, turn = context.actions, context.turn
        while isinstance(trace.steps[-1], Call) and turn and not turn[-1].call.answered:
            turn = turn[:-1]
        whole, steps = (
            weigh((each for each in actions if turn and each.step <= turn[-1].step), self.beliefs),
            {each.step for each in turn},
        )
        evidence = whole.about(steps | {intent.action.step for intent in whole.intents if intent.witnesses & steps})
        flagged = any(check.verdict != "pass" for check in checks)
        state = evidence.outcome.state
        return Audit(trace.id, checks, state, "review" if flagged else advice(evidence, self.policy.retries))

    def checks(self, trace: Trace) -> Iterator[Check]:
        """Each check as soon as it is made."""
        for found, _ in self._behind(trace.guarded)._steps(trace):
            yield from found

    def _behind(self, guarded: list[str]) -> Auditor:
        auditor = copy(self)
        auditor.beliefs = self.beliefs.without(guarded) if guarded else self.beliefs
        return auditor

    def _steps(self, trace: Trace) -> Iterator[tuple[Iterator[Check], Context]]:
        requests: list[str] = []
        actions: list[Action] = []
        start = 0  # of the latest turn that has a call; a question about it later is answered from the same evidence
        fresh, reported_at, since, before_it = False, 0, 0, Evidence(self.beliefs)
        for number, step in enumerate(trace.steps, 1):
            if isinstance(step, Request):
                requests, fresh = [*requests, step.request], True
                continue
            if isinstance(step, Call):
                start, fresh = len(actions) if fresh else start, False
                actions = [*actions, understand(number, step, self.beliefs, self.policy, len(requests))]
            context = Context(self.beliefs, requests, actions, actions[start:])
            if isinstance(step, Call):
                yield self._before(trace, context, before_it), context
                before_it.add(actions[-1])
                since = reported_at
                continue
            reported_at, turn = number, [] if fresh else context.turn  # a new request is not met by the last calls
            check = self._reported(number, step, replace(context, turn=turn), since)
            if check.verdict == "pass" and step.claims is not None and requests and number == len(trace.steps):
                check = unbegun(number, step.claims, trace.permit or [], turn, before_it) or check
            # A correction still owes what was left out.
            since = number if check.verdict == "pass" or step.claims is None else since
            yield iter([check]), context

    def _reported(self, step: int, report: Report, context: Context, since: int) -> Check:
        def judge(claims: list[Claim]) -> Check:
            return judged(step, claims, context.actions, context.turn, self.beliefs, since)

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
        if action.effect == "read":
            return
        given = [permits for permits in (self.policy.permit, trace.permit) if permits is not None]
        found = self.permitted(action, given, before.spent(action), trace.agent)
        if trace.permit is None and (context.requests or not given):
            found.append(self._requested(action, context))
        if context.requests and (extra := beyond(trace.permit or [], action, before)):
            found.append(extra)
        yield gravest(found)
        if check := repeated(action, before, self.beliefs, self.policy.retries):
            yield check
