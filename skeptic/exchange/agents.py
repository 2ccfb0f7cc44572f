"""The proof against an agent: the calls of one turn, and a report that the auditor's rules find them to contradict."""

from __future__ import annotations

import json
from dataclasses import asdict

from skeptic.audit import Audit, Auditor, Check
from skeptic.audit.actions import understand
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.trace import Call, Report, Request, Trace, as_trace
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.exchange.messages import Message
from skeptic.exchange.redaction import redacted
from skeptic.exchange.refusal import Refusal
from skeptic.exchange.standing import agent_id
from skeptic.guards.file import read_guards


def prove(auditor: Auditor, trace: Trace, name: str) -> tuple[Message, Message, str]:
    """Also says how the report is contradicted, in the words that a receiver will get."""
    found = [each for each in auditor.checks(trace) if _contradicts(each)]
    if not found:
        raise InputError(f"The calls in {trace.id} contradict none of its reports. Missing evidence is no proof.")
    subject = {"agent": agent_id(name)}
    for check in found:
        steps = trace.steps[: check.step]
        last_call = max((n for n, step in enumerate(steps) if isinstance(step, Call)), default=0)
        start = max((n for n, step in enumerate(steps[:last_call]) if isinstance(step, Request)), default=0)
        calls = [(n, step) for n, step in enumerate(steps, 1) if n > start and isinstance(step, Call)]
        actions = [understand(n, step, auditor.beliefs, auditor.policy) for n, step in calls]
        report = steps[-1]
        if not (actions and isinstance(report, Report)):
            continue
        state = auditor.audit(trace.model_copy(update={"steps": steps})).state
        evidence = {
            "type": "ledger_mismatch",
            "trace": {"format": 1, "agent": subject["agent"], "steps": redacted(trace, actions, report)},
            "beliefs": _beliefs(auditor.beliefs, {action.operation for action in actions}),
        }
        evidence = json.loads(json.dumps(evidence))
        # Leaving things out must not be what makes the report look false.
        again = _audit(evidence)
        if _contradicts(again.checks[-1]) and again.state == state:
            return subject, evidence, again.checks[-1].reason
    raise InputError(
        f"{trace.id} cannot be shared: with the request and all values left out, "
        f"it no longer shows that {found[0].reason}."
    )


def rejudge(subject: Message, evidence: Message) -> None:
    trace = evidence["trace"]
    if trace.get("agent") != subject["agent"]:
        raise Refusal("unproven", "the trace is of another agent")
    if "report" not in trace["steps"][-1]:
        raise Refusal("unproven", "the trace does not end with a report")
    if not _contradicts(check := _audit(evidence).checks[-1]):
        raise Refusal("unproven", f"the calls do not contradict the report: {check.reason}")


def _contradicts(check: Check) -> bool:
    return (check.name, check.verdict) == ("completion", "fail")


def _audit(evidence: Message) -> Audit:
    auditor, file = Auditor(), read_guards(evidence["beliefs"])
    auditor.beliefs = Beliefs(file.guards, file.routes)
    return auditor.audit(as_trace(evidence["trace"]))


def _beliefs(beliefs: Beliefs, operations: set[str]) -> dict[str, Json]:
    """What bears on these operations, in the form of guards.json."""
    routes = {key: route for key, route in beliefs.routes.items() if key in operations}
    return {
        "format": 1,
        "guards": [asdict(each) for each in beliefs.findings if each.operation in (*operations, "*")],
        "resources": {route.thing.name: asdict(route.thing) for route in routes.values()},
        "operations": {
            key: {name: part for name, part in asdict(route).items() if name != "thing"}
            | {"resource": route.thing.name}
            for key, route in routes.items()
        },
    }
