"""What can be seen in the answer to input that the docs say is refused, and the rivals that explain it."""

from __future__ import annotations

from dataclasses import dataclass

from skeptic.contract.operations import Operation
from skeptic.core.predictions import Predicts, Value, predicts
from skeptic.experiments.checks import Fault, History
from skeptic.kinds.error_in_success import ERROR_IN_SUCCESS
from skeptic.kinds.status_differs import STATUS_DIFFERS
from skeptic.ledger.exchange import Exchange

INSIDE = "the status is a success and the body holds an error"
_OF_INPUT = (400, 409, 412, 413, 414, 422)
OTHER_CAUSE = predicts(
    "the call is refused with an ordinary value too",
    input_is_accepted=False,
    success_holds_an_error=False,
    status_is_unlisted=True,
    control_succeeds=False,
).otherwise(input_is_accepted=False, success_holds_an_error=True, schema_allows_an_error=False, control_succeeds=False)


@dataclass(frozen=True)
class Answer:
    input_is_accepted: bool
    success_holds_an_error: bool
    schema_allows_an_error: bool
    status_is_unlisted: bool  # it is a refusal, and the docs declare another status for invalid input
    status_speaks_of_input: bool

    @property
    def is_odd(self) -> bool:
        """Whether the way in which it was refused needs a control."""
        return not self.schema_allows_an_error if self.success_holds_an_error else self.status_is_unlisted


def rivals(refused: str = "it is refused as invalid", **control: Value) -> dict[str, Predicts]:
    """For input that is not accepted. `control` is what must be seen too before the manner of a refusal is blamed."""
    failure: dict[str, Value] = {"input_is_accepted": False, "success_holds_an_error": False}
    inside: dict[str, Value] = {"input_is_accepted": False, "success_holds_an_error": True}
    return {
        "docs": predicts(refused, **failure, status_is_unlisted=False, status_speaks_of_input=True).otherwise(
            **inside, schema_allows_an_error=True
        ),
        "status_differs": predicts(
            "it is refused with a status that the docs do not declare", **failure, status_is_unlisted=True, **control
        ),
        "error_in_success": predicts(INSIDE, **inside, schema_allows_an_error=False, **control),
        "other_refusal": predicts(
            "it is refused with a status that does not speak of the input",
            **failure,
            status_is_unlisted=False,
            status_speaks_of_input=False,
        ),
    }


def is_disguised(history: History, answer: Exchange) -> bool:
    """Whether a success holds a failure: a usual sign of one, or the very members of this API's own errors."""
    if answer.failure_inside or not (answer.success and isinstance(answer.body, dict) and answer.body):
        return answer.failure_inside
    operation = history.docs.operations[answer.call.operation]
    errors = [each.schema for status, each in operation.responses.items() if status[0] == "4" and each.schema]
    own = set(answer.body) - set(operation.result.properties if operation.result else answer.body)
    return bool(own) and any(set(each.required) <= set(answer.body) <= set(each.properties) for each in errors)


def observe(history: History, answer: Exchange) -> Answer:
    operation, status = history.docs.operations[history.check.operation], answer.status or 0
    is_inside = is_disguised(history, answer)
    is_declared = operation.response(status) or "default" in operation.responses
    return Answer(
        input_is_accepted=answer.ok and not is_inside,
        success_holds_an_error=is_inside,
        schema_allows_an_error=declares_errors_inside(history, answer),
        status_is_unlisted=bool(for_invalid(operation)) and not is_declared and status in (400, 422, 500),
        status_speaks_of_input=status in _OF_INPUT or answer.task_failed,
    )


def for_invalid(operation: Operation) -> list[int]:
    return [each for each in (400, 422) if str(each) in operation.responses]


def fault(history: History, answer: Exchange, kind: str) -> Fault:
    """Of either kind among `rivals`."""
    if kind == ERROR_IN_SUCCESS.name:
        return error_in_success(history, answer)
    documented = for_invalid(history.docs.operations[history.check.operation])[0]
    return history.saw(
        STATUS_DIFFERS,
        f"Invalid input gets {answer.status}.",
        answer.status,
        parameter=None,
        basis="contradiction",
        claim=f"Invalid input gets {documented}.",
        detail=STATUS_DIFFERS.detail(situation="invalid", documented=documented, actual=answer.status),
    )


def extent(answer: Exchange) -> str:
    is_inside = answer.success and not answer.task_failed
    return "refused inside a success, as the docs describe" if is_inside else f"refused with {answer.answer}"


def other_refusal(answer: Exchange) -> str:
    return f"the answer was {answer.status}, which does not speak of the input"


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
    return history.saw(
        ERROR_IN_SUCCESS,
        "A failure is returned, not raised; only the result's content tells of it."
        if history.docs.is_python
        else "A failure is not marked with `isError`; only the result's content tells of it."
        if history.docs.tools
        else f"A failure is answered {answer.status} with an error in the body.",
        parameter=None,
        basis="contradiction" if _declares_failures(history, answer) else "omission",
        claim="A failure is marked as an error." if history.docs.tools else "A failure has an error status.",
    )
