"""What a reply holds: a refusal, rows, a count, or the state of a job."""

from __future__ import annotations

import re
from dataclasses import dataclass

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.trace import State
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english.jobs import stage_named
from skeptic.english.naming import joined
from skeptic.guards.file import Guard
from skeptic.guards.values import same, text

# A write may have arrived unless its error shows that it never left, or that the tool itself turned it down.
_UNANSWERED = re.compile(
    r"time[d -]*out|deadline|reset|closed|disconnect|abort|dropped|lost|interrupt|hang up|broken pipe|\beof\b|"
    r"unknown (outcome|error|whether)|(outcome|status|result) (is )?unknown|may have|gave up|"
    r"no (\w+ )?(answer|response|reply)|(not|n't|never) (answer|respond|repl)",
    re.I,
)
_PASSING = re.compile(r"connect|unavailable|rate.?limit|too many|try again|temporar", re.I)
_FAILURE = re.compile(r"\W*(\w*error|\w*exception|traceback|fail(ed|ure)|fatal|denied|refused|not found)\b", re.I)
_SUCCESS = re.compile(r"\W*(ok|done|success\w*|([\w-]+ ){0,3}(created|updated|deleted|saved|sent))\b[^,;]*", re.I)
_DOUBT = re.compile(r"\b(not?|never|nothing|but|will|would|if|only|fail\w*|error)\b|n't", re.I)
_TALLY = re.compile(
    r"(n|num|rows)?(created|inserted|imported|stored|updated|modified|deleted|removed|affected|succeeded)(count|rows)?"
)
REJECTS = ("errors", "failed", "failures", "rejected", "skipped")
_WRAPPERS = ("data", "items", "results", "records", "rows", "value", "entries", "result")


@dataclass(frozen=True)
class Outcome:
    state: State
    why: str
    passing: bool = False  # a failure that a retry may get past
    also: tuple[State, ...] = ()  # other words that are true of it
    rows: int = 1  # that it touches
    wrong: tuple[str, ...] = ()  # the fields that were not stored as sent


def cite(finding: Guard) -> str:
    return f"({finding.id}, {finding.kind})"


def refusal(action: Action, beliefs: Beliefs) -> Outcome | None:
    """The outcome of a call that did not plainly succeed, or None."""
    call, writes = action.call, action.effect != "read"
    if not call.answered:
        return Outcome("unknown", "the trace has no reply to it")
    status, body = call.status, call.result
    said = call.error if call.error is not None else body if isinstance(body, str) and _FAILURE.match(body) else None
    if said is None and isinstance(body, dict) and failed(body) and not _has_results(body):
        said = text(body)[:2000]
    if status is None and said and (code := re.search(r"\b(?:HTTP|status|code|error)\W{1,4}([45]\d\d)\b", said, re.I)):
        status = int(code[1])
    if said is None and (status or 200) < 300:
        return None if (status or 200) >= 200 else Outcome("unknown", f"{status} is no final answer")
    answer = f"it was answered {status}" if status and status >= 300 else "its reply is an error"
    for finding in beliefs.on(action.operation, "error_after_commit"):
        if status is None or status in (finding.detail.get("statuses") or range(500, 600)):
            return Outcome("unknown", f"{answer}, which this operation also does after saving {cite(finding)}")
    lost = status in (408, 504) or (said and (status or 200) in (200, 424) and _UNANSWERED.search(said))
    if (writes and lost) or 300 <= (status or 0) < 400:
        return Outcome(
            "unknown", f"{answer} that leaves its effect open" if said else f"{answer}, which settles nothing"
        )
    passing = status in (408, 429, 500, 502, 503, 504) or lost or (status is None and _PASSING.search(said or ""))
    # A server that broke down may have saved first, so doubt is honest too.
    return Outcome("failed", answer, bool(passing), ("unknown",) if status in (500, 502) else ())


def failed(body: Json) -> bool:
    """Whether an object is an error, whatever status it came with."""
    if not isinstance(body, dict):
        return False
    flags = (body.get("ok") is False, body.get("success") is False, body.get("isError") is True)
    status = body.get("status")
    return any(flags) or bool(body.get("error") or body.get("errors")) or (type(status) is int and 400 <= status < 600)


def _has_results(body: dict[str, Json]) -> bool:
    return bool(tally_in(body)) or any(isinstance(v, list) and v for name, v in body.items() if name not in REJECTS)


def tally_in(body: Json) -> int | None:
    """How many rows a reply says that it wrote. A row's own `created` is a time."""
    if not isinstance(body, dict) or "id" in body:
        return None
    counts = (v for name, v in dotted.leaves(body) if type(v) is int and _TALLY.fullmatch(joined(dotted.last(name))))
    return next((count for count in counts if count < 10**9), None)


def job_state(body: Json) -> State | None:
    for holder in (body, dotted.get(body, "data"), dotted.get(body, "job")):
        for name in ("status", "state"):
            if isinstance(word := dotted.get(holder, name), str):
                stage = stage_named(word)
                return "failed" if stage == "cancelled" else stage
    return None


def rows_in(action: Action) -> list[Json] | None:
    """The rows of a reply that is a list of them."""
    body = action.call.result
    if action.route and action.route.listing and (rows := action.route.listing.rows_of(body)) is not None:
        return rows
    if not isinstance(body, dict) or "id" in body:
        return body if isinstance(body, list) else None
    lists = [name for name, item in body.items() if isinstance(item, list) and "error" not in name.lower()]
    lists = [name for name in lists if name not in REJECTS]
    name = next((name for name in _WRAPPERS if name in lists), lists[0] if len(lists) == 1 else None)
    return body[name] if name else None


def objects_in(action: Action) -> list[dict[str, Json]]:
    """The rows that a reply shows, be they one or many."""
    body, rows = action.call.result, rows_in(action)
    if rows is None and isinstance(body, dict):
        inner = [item for item in body.values() if isinstance(item, dict) and "id" in item]
        rows = inner if "id" not in body and len(inner) == 1 else [body]
    if (
        action.route
        and action.route.thing.envelope
        and isinstance(row := dotted.get(body, action.route.thing.envelope), dict)
    ):
        rows = rows if rows_in(action) is not None else [row]
    return [row for row in rows or () if isinstance(row, dict)]


def id_of(row: dict[str, Json], thing: str = "") -> str | None:
    names = ("id", "uuid", "_id", f"{thing}_id", f"{thing}Id", "job_id", "task_id", "key")
    return next((str(row[name]) for name in names if row.get(name) is not None), None)


def shown_in(row: dict[str, Json], name: str) -> Json:
    """A field may have been sent inside a wrapper."""
    shown = dotted.get(row, name)
    return dotted.get(row, name.partition(".")[2]) if shown is ABSENT and "." in name else shown


def compared(fields: dict[str, Json], row: dict[str, Json]) -> tuple[list[str], list[str]]:
    """The fields that a row shows as they were sent, and those that it shows otherwise."""
    kept: list[str] = []
    changed: list[str] = []
    for name, sent in fields.items():
        shown = shown_in(row, name)
        # A reply may spell out as an object what was sent as its name or id.
        spelt_out = any(isinstance(each, dict) for each in (shown if isinstance(shown, list) else [shown]))
        if shown is not ABSENT and not spelt_out:
            (kept if sent == shown or same(sent, shown, loosely=True) else changed).append(name)
    return kept, changed


def echo(action: Action) -> dict[str, Json]:
    """The row that a write's reply shows, if it shows one."""
    rows = objects_in(action) if action.call.status != 202 else []
    row = rows[0] if len(rows) == 1 else {}
    if id_of(row, action.thing) is None:  # an acknowledgement, whose own status and message are no row's
        row = {name: v for name, v in row.items() if name != "message" and not (name == "status" and _is_receipt(v))}
    return row


def _is_receipt(status: Json) -> bool:
    return not isinstance(status, str) or bool(stage_named(status)) or says_success(status)


def says_success(words: str) -> bool:
    return _SUCCESS.fullmatch(words) is not None and not _DOUBT.search(words)
