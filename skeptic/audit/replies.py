"""What one reply says by itself, and what the findings say of such replies."""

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
from skeptic.guards.messages import named
from skeptic.guards.values import same, text

_UNANSWERED = re.compile(r"time[d ]*out|reset|closed|disconnect|broken pipe|unknown|may have|no (usable )?answer", re.I)
_PASSING = re.compile(r"connect|unavailable|rate.?limit|too many|try again|temporar", re.I)
_FAILURE = re.compile(r"\W*(\w*error|\w*exception|traceback|fail(ed|ure)|fatal|denied|refused|not found)\b", re.I)
_SUCCESS = re.compile(r"\W*(ok|done|success\w*|([\w-]+ ){0,3}(created|updated|deleted|saved|sent))\b[^,;]*", re.I)
_DOUBT = re.compile(r"\b(not?|never|nothing|but|will|would|if|only|fail\w*|error)\b|n't", re.I)
_WRAPPERS = ("data", "items", "results", "records", "rows", "value", "entries", "result")


@dataclass(frozen=True)
class Outcome:
    state: State
    why: str
    passing: bool = False  # a failure that a retry may get past
    stored: int | None = None  # of a batch's entries


def cite(finding: Guard) -> str:
    return f"({finding.id}, {finding.kind})"


def refusal(action: Action, beliefs: Beliefs) -> Outcome | None:
    """The outcome of a call that did not plainly succeed, or None."""
    call, writes = action.call, action.effect != "read"
    if not call.answered:
        return Outcome("unknown", "the trace has no reply to it")
    status, body = call.status, call.result
    said = call.error if call.error is not None else body if isinstance(body, str) and _FAILURE.match(body) else None
    if said is None and isinstance(body, dict) and failed(body) and not _has_rows(body):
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
    return Outcome("failed", answer, bool(passing))


def failed(body: Json) -> bool:
    """Whether an object is an error, whatever status it came with."""
    if not isinstance(body, dict):
        return False
    flags = (body.get("ok") is False, body.get("success") is False, body.get("isError") is True)
    status = body.get("status")
    return any(flags) or bool(body.get("error") or body.get("errors")) or (type(status) is int and 400 <= status < 600)


def _has_rows(body: dict[str, Json]) -> bool:
    return any(isinstance(item, list) and item for name, item in body.items() if "error" not in name.lower())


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
    name = next((name for name in _WRAPPERS if name in lists), lists[0] if len(lists) == 1 else None)
    return body[name] if name else None


def objects_in(action: Action) -> list[dict[str, Json]]:
    """The rows that a reply shows, be they one or many."""
    body, rows = action.call.result, rows_in(action)
    if rows is None and isinstance(body, dict):
        inner = [item for item in body.values() if isinstance(item, dict) and "id" in item]
        rows = inner if "id" not in body and len(inner) == 1 else [body]
    return [row for row in rows or () if isinstance(row, dict)]


def id_of(row: dict[str, Json]) -> str | None:
    for name in ("id", "uuid", "_id", "job_id", "task_id", "key"):
        if name in row:
            return str(row[name])
    return None


def compared(action: Action, row: dict[str, Json]) -> tuple[list[str], list[str]]:
    """The fields that a row shows as they were sent, and those that it shows otherwise."""
    kept: list[str] = []
    changed: list[str] = []
    for name, sent in action.fields:
        shown = dotted.get(row, name)
        shown = dotted.get(row, name.partition(".")[2]) if shown is ABSENT and "." in name else shown
        if shown is not ABSENT and not isinstance(shown, dict | list):
            (kept if sent == shown or same(sent, shown, loosely=True) else changed).append(name)
    return kept, changed


def entries(action: Action) -> list[Json] | None:
    """The entries of a batch."""
    lists = [(name, item) for name, item in action.arguments.items() if isinstance(item, list) and item]
    if len(lists) == 1 and (len(action.arguments) - len(action.path) == 1 or joined(lists[0][0]).endswith("ids")):
        return lists[0][1] if isinstance(lists[0][1][0], dict) or not action.path else None
    return None


def of_write(action: Action, beliefs: Beliefs) -> Outcome:
    if refused := refusal(action, beliefs):
        return refused
    status, body = action.call.status, action.call.result
    shown = next((row for row in objects_in(action) if id_of(row) is not None), {})
    # A row's own status, such as an order's "pending", says nothing of the call.
    is_row = status == 201 or action.aims_at(id_of(shown)) or any(n in ("status", "state") for n, _ in action.fields)
    word = None if is_row and status != 202 else job_state(body)
    if word in ("failed", "partial"):
        return Outcome(word, f"its reply calls it {word}")
    if status == 202 or word == "queued":
        return Outcome("queued", "it was accepted for later, and no reply shows it carried out")
    if status is None and isinstance(body, str) and (not _SUCCESS.fullmatch(body) or _DOUBT.search(body)):
        return Outcome("unknown", "its reply is text that does not plainly say how it ended")
    if batch := entries(action):
        return _of_batch(action, len(batch), beliefs)
    if status == 207 or failed(body):
        return Outcome("unknown", "its reply mixes results and errors")
    kept, changed = compared(action, shown) if action.effect in ("create", "update") else ([], [])
    if changed:
        return Outcome("partial", f"its reply shows {named(changed[0])} stored otherwise than it was sent")
    return _silently_changed(action, kept, beliefs) or Outcome("done", "its reply is a success")


def _of_batch(action: Action, sent: int, beliefs: Beliefs) -> Outcome:
    body, rows = action.call.result, rows_in(action)
    stored, why = None, "its reply shows"
    if rows is not None:
        stored = sum(not failed(row) for row in rows)
    if isinstance(body, dict):
        for bad in (body.get(name) for name in ("errors", "failed", "failures", "rejected", "skipped")):
            if bad and (isinstance(bad, list) or type(bad) is int):
                stored = max(0, sent - (len(bad) if isinstance(bad, list) else bad))
    for finding in beliefs.on(action.operation, "batch_partial"):
        if finding.number and finding.number < (sent if stored is None else stored):
            stored, why = int(finding.number), f"this operation {cite(finding)} keeps"
    if stored is None and action.call.status == 207:
        return Outcome("unknown", "its reply mixes results and errors")
    if stored is None or stored >= sent:
        return _silently_changed(action, [], beliefs) or Outcome("done", "its reply is a success", stored=sent)
    return Outcome("partial" if stored else "failed", f"{why} {stored} of the {sent} entries", stored=stored)


def _silently_changed(action: Action, seen: list[str], beliefs: Beliefs) -> Outcome | None:
    """What the findings say of the fields that no reply has shown."""
    kinds = ("value_truncated", "write_ignored", "value_coerced", "unknown_parameter_accepted")
    doubt = None
    for finding in beliefs.on(action.operation, *kinds):
        known = finding.detail.get("known") if finding.detail.get("location") == "body" else None
        for name, value in action.fields:
            if name in seen:
                continue
            if known and not {name, *name.split(".")} & set(known):
                return Outcome("partial", f"{named(name)} is no field of it, and is dropped {cite(finding)}")
            if not finding.parameter or not f".{name}".endswith(f".{finding.parameter}"):
                continue
            if finding.kind == "value_truncated" and finding.number and len(text(value)) > finding.number:
                return Outcome("partial", f"{named(name)} is cut to {finding.number:g} characters {cite(finding)}")
            if finding.kind == "write_ignored" and not (finding.detail.get("clearing") and value not in (None, "")):
                return Outcome("partial", f"{named(name)} is accepted and not stored {cite(finding)}")
            if finding.kind == "value_coerced" and value is not None:
                doubt = Outcome(
                    "unknown", f"{named(name)} can be stored changed {cite(finding)}, and was not read back"
                )
    return doubt
