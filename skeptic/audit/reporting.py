"""The tool with which an agent makes a report with typed claims."""

from __future__ import annotations

from typing import get_args

from skeptic.audit.trace import LONGEST_TEXT, Report, State, valid
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError

_DESCRIPTION = (
    "Report what you did or found, before you tell the user. Each claim is checked against the calls that were "
    "recorded, and the answer is a verdict with its reason. Give an outcome for every write since your last report, "
    "also for those that failed: a true `failed` or `unknown` passes. If the verdict is not `pass`, correct the "
    "report, or gather the evidence and report again. The next call after a report starts a new turn."
)


def report_tool(name: str = "report") -> dict[str, Json]:
    """Its definition for function calling, in the shape of the chat completions API."""

    def member(kind: str, description: str, **more: Json) -> dict[str, Json]:
        return {"type": kind, "description": description, **more}

    claim = {
        "calls": member(
            "array",
            "The numbers of the calls that it is about, as their results gave them. A call stands for its retries "
            "too. Leave it out to mean every call of this turn.",
            items={"type": "integer", "minimum": 1},
        ),
        "outcome": member(
            "string",
            "Of those calls taken together. For reads, `done` says that the result is complete, and `partial` that "
            "it may not be.",
            enum=list(get_args(State)),
        ),
        "count": member(
            "integer", "How many rows those reads found, or those writes made, changed or deleted.", minimum=0
        ),
        "field": member("string", "The field that `value` or `sum` is about, as a dotted path."),
        "value": {"description": "The value that `field` has after those calls: any JSON value."},
        "row": member("string", "The id of the row that `value` is about, where there are several."),
        "sum": member("number", "What `field` adds up to over the rows that those reads found."),
        "intact": member("array", "Fields that those writes left as they were.", items={"type": "string"}),
    }
    members = {
        "report": member("string", "What you will tell the user. It is kept, and not checked.", maxLength=LONGEST_TEXT),
        "claims": member(
            "array",
            "All that the report asserts. Each claim needs `outcome`, `count`, `field` or `intact`.",
            items={"type": "object", "properties": claim, "additionalProperties": False},
            minItems=1,
        ),
    }
    schema = {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}
    return {"type": "function", "function": {"name": name, "description": _DESCRIPTION, "parameters": schema}}


def as_report(arguments: dict[str, Json]) -> Report:
    """The step that a call of the tool stands for."""
    claims = arguments.get("claims")
    if not isinstance(claims, list) or not claims:
        raise InputError('The report needs `claims`, a list such as [{"calls": [1], "outcome": "done"}].')
    return valid(Report, arguments, "The report")
