"""A turn of a trace without the data that it handled. None of a trace's rows is Skeptic's own, so no value stays."""

from __future__ import annotations

import re

from skeptic.audit.actions import Action, scalars
from skeptic.audit.grammar.lexer import vocabulary
from skeptic.audit.replies import job_state, rows_in
from skeptic.audit.trace import Call, Report, Request, Trace
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.listing import next_link
from skeptic.english.naming import joined, singular
from skeptic.exchange.standins import StandIns, identity

_WORD = re.compile(r"\w+(?:[.@'-]\w+)*")
# Members that speak of the call and not of a row.
_COUNT = re.compile(
    r"pagesize|limit|perpage|max(results|items)|page(number)?|offset|skip|x?total(count|results)?|failed"
)
_FLAG = re.compile(r"ok|success|iserror|(has)?more|hasnext(page)?|(is)?truncated")
_FRAME = re.compile(
    r"data|items|results?|records|rows|value|entries|job|meta|pagination|errors?|failures|rejected|skipped|status|state"
    r"|id|uuid|key|jobid|taskid|next(page)?(cursor|token|link|url)?"
)
_GRAMMAR = (
    "a all an and are as at be been both but by did for from had has have here i in is it its never no not of on only "
    "the there these they this those to was we were with"
)
_TROUBLE = re.compile(r"time[d ]*out|reset|closed|unavailable|rate.?limit|(?:HTTP|status) [45]\d\d\b", re.IGNORECASE)


def redacted(trace: Trace, actions: list[Action], report: Report) -> list[dict[str, Json]]:
    redaction = _Redaction(actions)
    calls = [redaction.call(action) for action in actions]
    step: dict[str, Json] = {"report": redaction.report(report.report, trace)}
    if report.claims is not None:  # outcomes and counts travel; values and sums are data
        places = {action.step: place for place, action in enumerate(actions, 1)}
        step["claims"] = [
            {"calls": [places[n] for n in claim.calls or places], "outcome": claim.outcome, "count": claim.count}
            for claim in report.claims
            if (claim.outcome or claim.count is not None) and places.keys() >= set(claim.calls or ())
        ]
    return [*calls, step]


class _Redaction:
    def __init__(self, actions: list[Action]) -> None:
        self._stand_ins = StandIns((), ordered=False)
        self._counts = {str(len(rows_in(action) or ())) for action in actions}
        self._names: set[str] = set()  # of arguments, which are the tool's words
        for action in actions:
            entries = [each for item in action.arguments.values() if isinstance(item, list) for each in item]
            self._names.update(action.arguments, *(each for each in entries if isinstance(each, dict)))
            if action.route and action.route.listing:
                self._names.update(action.route.listing.rows.split("."), [action.route.listing.id or "id"])

    def call(self, action: Action) -> dict[str, Json]:
        call = action.call
        step: dict[str, Json] = {"call": self._operation(action), "arguments": self._value(action.arguments)}
        if call.status is not None:
            step["status"] = call.status
        if call.error is not None:
            step["error"] = " ".join(["error", *_TROUBLE.findall(call.error)])
        if call.result is not ABSENT:
            step["result"] = self._value(call.result, is_reply=True)
            # Only the state of a job: a row's own status is one of its values.
            if job_state(call.result) and (call.status == 202 or re.search("job|task", action.operation, re.I)):
                step["result"]["status"] = job_state(call.result)
        headers = {name: value for name, value in call.headers.items() if _COUNT.fullmatch(joined(name))}
        if "link" in call.headers:
            headers["link"] = '<>; rel="next"' if next_link(str(call.headers["link"])) is not None else "<>"
        return step | ({"headers": headers} if headers else {})

    def _operation(self, action: Action) -> str:
        """Without a route, any segment after the collection's may be somebody's name."""
        method, slash, path = action.operation.partition(" /")
        if action.route or not slash:
            return action.operation
        parts = path.split("/")
        first = next((n for n, part in enumerate(parts) if not re.fullmatch(r"api|v\d[\w.]*", part)), len(parts))
        rest = [part if "{" in part or part == action.verb else self._stand_ins[part] for part in parts[first + 1 :]]
        return f"{method} /" + "/".join([*parts[: first + 1], *rest])

    def _value(self, value: Json, name: str = "", *, is_reply: bool = False, in_row: bool = False) -> Json:
        if isinstance(value, list):
            return [self._value(item, name, is_reply=is_reply, in_row=True) for item in value]
        if isinstance(value, dict):
            in_row |= is_reply and "id" in value
            return {
                key if self._is_known(key) else self._stand_ins[f"{key}:"]: self._value(
                    item, key, is_reply=is_reply, in_row=in_row
                )
                for key, item in value.items()
                if self._is_known(key) or not in_row
            }
        if _FLAG.fullmatch(joined(name)) and isinstance(value, bool) and not (in_row and value):
            return value
        if _COUNT.fullmatch(joined(name)) and identity(value).isdecimal() and not in_row:
            self._counts.add(identity(value))
            return value
        is_blank = value is None or value == "" or (value is False and joined(name).startswith("error"))
        return value if is_blank else self._stand_ins[value]

    def _is_known(self, name: str) -> bool:
        return name in self._names or any(each.fullmatch(joined(name)) for each in (_COUNT, _FLAG, _FRAME))

    def report(self, report: str, trace: Trace) -> str:
        """The agent's words, less each that it may have from a row or the request and that claims nothing."""
        learnt: set[str] = set()
        for step in trace.steps:
            if isinstance(step, Request):
                learnt.update(word for word in _WORD.findall(step.request) if not (word.isalpha() and word.islower()))
            elif isinstance(step, Call):
                result = None if step.result is ABSENT else step.result
                told = [step.call.partition("/")[2].partition("/")[2], step.error, step.arguments, result]
                learnt.update(word for _, value in scalars(told) for word in _WORD.findall(identity(value)))
        learnt = {part.lower() for word in learnt for part in (word, *re.findall(r"[^\W_]+", word))}
        learnt |= {singular(word) for word in learnt}

        def replaced(found: re.Match[str]) -> str:
            word = found[0]
            if word in self._counts:
                return word
            if word in self._stand_ins and not _claims(word):
                return str(self._stand_ins[word])
            # A figure or an address may be a value in another spelling.
            is_data = re.search(r"\d|@", word) or {word.lower(), *re.findall(r"\w{2,}", word.lower())} & learnt
            return "…" if is_data and not _claims(word) else word

        return _WORD.sub(replaced, report)


def _claims(word: str) -> bool:
    if not word.replace("'", "").isalpha():
        return False
    kind = vocabulary("report").get((word.lower(),), "filler")
    return word.lower() in _GRAMMAR.split() or kind not in ("filler", "courtesy", "stop")
