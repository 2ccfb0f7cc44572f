"""Judging the answer to input that the docs say is refused."""

from __future__ import annotations

import re

from skeptic.experiments.checks import Fault, History, Verdict, differs, holds
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Inconclusive

RIVALS = {
    "status_differs": "it is refused with a status that the docs do not declare",
    "error_in_success": "the status is a success and the body holds an error",
}
_STOCK = re.compile(r"(?i)(an? )?((internal|unexpected|server|service) )*(error|unavailable|bad gateway)?\.?")


def is_disguised(history: History, answer: Exchange) -> bool:
    """Whether a success holds a failure: a usual sign of one, or the very members of this API's own errors."""
    if answer.failure_inside or not (answer.success and isinstance(answer.body, dict) and answer.body):
        return answer.failure_inside
    operation = history.docs.operations[answer.call.operation]
    errors = [each.schema for status, each in operation.responses.items() if status[0] == "4" and each.schema]
    own = set(answer.body) - set(operation.result.properties if operation.result else answer.body)
    return bool(own) and any(set(each.required) <= set(answer.body) <= set(each.properties) for each in errors)


def is_told_of(history: History, failure: Exchange) -> bool:
    """Whether the docs explain this server error for this operation, or the server says that it will pass."""
    declaration = history.docs.operations[failure.call.operation].responses.get(str(failure.status))
    is_explained = declaration is not None and not _STOCK.fullmatch(declaration.description.strip())
    return is_explained or "retry-after" in failure.headers or str(failure.status) in history.text


def refusal(history: History, answer: Exchange) -> Verdict:
    """The input was not accepted. Was it refused in the documented way?"""
    operation = history.docs.operations[history.check.operation]
    if is_disguised(history, answer):
        return failure_inside(history, answer)
    status = answer.status or 0
    stated = [int(code) for code in ("400", "422") if code in operation.responses]
    is_declared = operation.response(status) or "default" in operation.responses
    is_told = re.search(rf"\b{status}\b", history.text + history.general + history.about)
    if stated and not (is_declared or is_told) and status in (400, 422, 500):
        return history.differs(
            "status_differs",
            f"Invalid input gets {status}.",
            status,
            parameter=None,
            basis="contradiction",
            claim=f"Invalid input gets {stated[0]}.",
            detail={"situation": "invalid", "documented": stated[0], "actual": status},
        )
    if status not in (400, 409, 412, 413, 414, 422):
        raise Inconclusive(f"the answer was {status}, which does not speak of the input")
    return holds(f"refused with {status}")


def declares_errors_inside(history: History, answer: Exchange) -> bool:
    """Whether the schema of a success has a member for failures."""
    operation = history.docs.operations[answer.call.operation]
    members = operation.result.properties if operation.result else {}
    # A flag that every reply carries says nothing of the status, where error statuses are declared.
    flags = () if _declares_failures(history, answer) else ("ok", "success")
    return bool(set(members) & {"error", "errors", *flags})


def _declares_failures(history: History, answer: Exchange) -> bool:
    return any(status[0] == "4" for status in history.docs.operations[answer.call.operation].responses)


def error_in_success(history: History, answer: Exchange) -> Fault:
    return history.fault(
        "error_in_success",
        "A failure is not marked with `isError`; only the result's content tells of it."
        if history.docs.tools
        else f"A failure is answered {answer.status} with an error in the body.",
        parameter=None,
        basis="contradiction" if _declares_failures(history, answer) else "omission",
        claim="A failure is marked as an error." if history.docs.tools else "A failure has an error status.",
    )


def failure_inside(history: History, answer: Exchange) -> Verdict:
    if declares_errors_inside(history, answer):
        return holds("refused inside a success, as the docs describe")
    return differs(error_in_success(history, answer))
