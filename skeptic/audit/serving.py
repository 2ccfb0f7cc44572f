"""The auditor inside `skeptic serve`. It admits writes, records the calls, and judges the agent's reports by them."""

from __future__ import annotations

import logging
import re
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from skeptic.audit import trace
from skeptic.audit.actions import Action, merged, understand
from skeptic.audit.auditor import Auditor
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.checks import gravest
from skeptic.audit.evidence import weigh
from skeptic.audit.reporting import as_report, report_tool
from skeptic.audit.retries import advice, repeated
from skeptic.audit.session import Session
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.core.secrets import is_credential
from skeptic.guards import messages
from skeptic.guards.call import Call
from skeptic.guards.messages import Flow, GuardError, GuardRefused, Reply, Request, Send
from skeptic.guards.values import text

log = logging.getLogger("skeptic.serve")

_REMEMBERED = 100  # calls
_NAME = "audit"
_EVIDENCE = re.compile(r"link|location|retry-after|.*\b(count|total|pages?|range|more|next)")  # among headers


class Watch:
    """A hook for the guards. Its callers share one event loop, and count as one agent."""

    def __init__(self, auditor: Auditor, directory: Path) -> None:
        if auditor.policy.permit is None:
            raise InputError("The policy for --audit needs a `permit` list, since a server sees no request.")
        self._auditor, self._permits = auditor, auditor.policy.permit
        self._recent: deque[Action] = deque(maxlen=_REMEMBERED)
        self._open = 0  # the number of the latest write that has not plainly ended
        self._spent: dict[int, Action] = {}
        self.session = Session(auditor, directory / "traces")
        self.secrets: Callable[[], Iterable[str]] = list  # the server's own credentials
        self.number: ContextVar[int | None] = ContextVar("number", default=None)  # of this task's call

    def __call__(self, call: Call, request: Request, send: Send) -> Flow:
        session = self.session
        session.behind(call.guards.file)
        body = (
            request.body if isinstance(request.body, dict) else {} if request.body is ABSENT else {"body": request.body}
        )
        keys = {name: value for name, value in request.headers.items() if "idempotency" in name}
        arguments = merged(body, request.query, keys, request.path)
        asked = trace.Call(call=request.operation, arguments=arguments, reads=call.route.reads)
        query = [(name, text(value)) for name, value in request.query.items()]
        session.scrubber.learn(self.secrets(), request.headers.items(), query, [arguments])
        try:
            number = session.begin(asked)  # before it is sent, so that a kill leaves no call out
        except InputError as error:
            raise GuardRefused(f"The auditor could not record this call. {error} Nothing was sent.", _NAME) from None
        self.number.set(number)
        action = understand(number, asked, session.beliefs, self._auditor.policy)
        try:
            if action.effect != "read":
                self._admit(action, request, session.beliefs)
            reply = yield from send(request)
        except Exception as error:
            if isinstance(error, GuardRefused) or type(error).__name__ == "ConnectError":
                self._spent.pop(number, None)
            else:
                self._recent.append(action)
                self._open = max(self._open, number)
            self._record(call, number, asked.model_copy(update=_of_error(error)), {})
            raise
        action = replace(action, call=asked.model_copy(update=_of_reply(reply)))
        self._record(call, number, action.call, reply.headers)
        self._recent.append(action)
        evidence = weigh([action], session.beliefs)
        outcome = evidence.outcome
        if outcome.state == "failed":
            self._spent.pop(number, None)
        if outcome.state != "done" and action.effect != "read":
            self._open = self._open if outcome.state == "failed" else max(self._open, number)
            told = f"{outcome.why.partition(': ')[2]}; next: {advice(evidence, self._auditor.policy.retries)}"
            call.actions.append(messages.Action(_NAME, outcome.state, "warning", told))
        return reply

    def tool(self, name: str) -> dict[str, Json]:
        """The report tool, as an MCP server lists it."""
        function = report_tool(name)["function"]
        hints = {"readOnlyHint": True, "openWorldHint": False}  # it reaches no target
        return {
            "name": name,
            "description": function["description"],
            "inputSchema": function["parameters"],
            "annotations": hints,
        }

    def report(self, arguments: dict[str, Json]) -> tuple[str, str]:
        """The verdict and its reason."""
        self.session.scrubber.learn(self.secrets(), (), (), [])
        try:
            check = self.session.report(as_report(arguments))
        except InputError as error:
            raise InputError(f"{error} It was not recorded. {self.session.turn_in_words()}") from None
        if check.verdict == "pass":
            return check.verdict, check.reason
        return check.verdict, f"{check.reason}. {self.session.turn_in_words()}"

    def _record(self, call: Call, number: int, answered: trace.Call, headers: dict[str, str]) -> None:
        self.session.scrubber.learn(self.secrets(), headers.items(), (), [answered.result])
        self.session.unguarded({each.guard for each in call.actions if each.level == "warning"})
        try:
            self.session.end(number, answered)
        except InputError as error:  # the caller must still learn what its call did
            log.warning("The reply to call %d is not yet in the trace. %s", number, error)

    def _admit(self, action: Action, request: Request, beliefs: Beliefs) -> None:
        """Refuses the write, or charges it to its permits: now, so that calls side by side share no allowance."""
        if request.opaque:
            raise GuardRefused("The auditor can check only a JSON body. Nothing was sent.", _NAME)
        checks = self._auditor.permitted(action, [self._permits], list(self._spent.values()))
        is_open = any(each.step <= self._open for each in self._recent)  # weighing is slow, and seldom needed
        before = weigh(list(self._recent) if is_open else [], beliefs)
        # A server hears no request, so a repeat of a write that has plainly ended may be a new wish.
        before.intents = [intent for intent in before.intents if intent.outcome.state in ("unknown", "queued")]
        if again := repeated(action, before, _REMEMBERED):
            checks.append(replace(again, reason=f"{again.reason}. Look for its result first"))
        if (worst := gravest(checks)).verdict != "pass":
            raise GuardRefused(
                f"The auditor's {worst.name} check refused this: {worst.reason}. Nothing was sent.", _NAME
            )
        if any(permit.total or permit.calls is not None for permit in self._permits):
            self._spent[action.step] = action


def _of_reply(reply: Reply) -> dict[str, Json]:
    told = {n: v for n, v in reply.headers.items() if _EVIDENCE.fullmatch(n) and not is_credential(n, "")}
    return {"status": min(reply.status, 599), "headers": told, "result": reply.body}


def _of_error(error: Exception) -> dict[str, Json]:
    """A guard's error gets the status with which the proxy answers it."""
    if isinstance(error, GuardRefused):
        return {"status": 422, "error": str(error)}
    if isinstance(error, GuardError):
        return {"status": 424, "error": f"The outcome is unknown. {error}"}
    if type(error).__name__ == "ConnectError":
        return {"error": "It could not connect, and was never sent."}
    return {"error": f"There was no answer ({type(error).__name__})."}
