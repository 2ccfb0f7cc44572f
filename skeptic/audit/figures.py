"""Whether the numbers, ids and values in a report are ones that the evidence shows, and shows still."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from skeptic.audit.actions import scalars
from skeptic.audit.context import Context
from skeptic.audit.evidence import Evidence
from skeptic.audit.replies import id_of, objects_in, rows_in
from skeptic.audit.scope import described
from skeptic.audit.wording import NUMBER, TOKEN, find, own_words, shape
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english.naming import named_in
from skeptic.guards.messages import named
from skeptic.guards.values import text

_COUNTED = re.compile(r" (?:of|out of|(?:[a-z]+ ){0,2}?(?!cents|dollars|euros|pounds|is|was|has|as)[a-z]+s)\b")
_COUNT_OF = re.compile(r"\b(?:total|count|number|tally|rows|results|records)(?: is| of|[:=])? ?$")
_HOW_MANY = re.compile(r"\b(?:how many|count|number of|tally)\b", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"t(?=\d\d:)|/")  # or a step of a path, either of which may follow a value
_TIME = re.compile(r" ?(?:seconds?|secs?|minutes?|mins?|hours?|(?:\w+ )?days?|m?s|%|[ap]m)(?!\w)|:\d\d")


def unfounded(report: str, evidence: Evidence, context: Context) -> str | None:
    """The first number or id in a report that nothing in the trace accounts for."""
    said = own_words(report)
    tokens = [found for found in TOKEN.finditer(said.replace("/", " ")) if re.search(r"\d", found[0])]
    if not tokens:
        return None
    counts, asked = _counts(evidence), context.requests and _HOW_MANY.search(context.requests[-1])
    known = set(TOKEN.findall(" ".join(map(own_words, context.requests)))) | set(
        TOKEN.findall(" ".join(context.requests).lower())
    )
    for action in context.actions:
        known.add(str(action.call.status))
        known.update(word for _, value in action.values for word in TOKEN.findall(text(value).lower()))
    for found in tokens:
        token = found[0]
        if NUMBER.fullmatch(token):
            value = float(token)
            labelled = _COUNT_OF.search(said, max(0, found.start() - 30), found.start())
            counted = bool(_COUNTED.match(said, found.end()) or labelled or (asked and len(token) < 5))
            if (
                value in counts
                or token in known
                or _TIME.match(said, found.end())
                or _shown(token, counted, evidence, context)
                or _is_tally(value, evidence, f"{said} {own_words(context.requests[-1]) if asked else ''}")
            ):
                continue
        elif token in known or not shape(token) or len(token) < 6 or _in_replies(token, context):
            continue
        return token
    return None


def _counts(evidence: Evidence) -> set[float]:
    """What can be counted in the evidence."""
    counts: set[float] = (
        set(Counter(outcome.state for _, outcome in evidence.parts).values()) if evidence.intents else set()
    )
    if evidence.intents:
        counts |= {0, 1, len(evidence.intents), len(evidence.actions)}
    else:
        counts.add(len(evidence.actions))
    for intent in evidence.intents:
        counts.add(len(intent.tries))
        if batch := intent.action.entries:
            stored = intent.outcome.rows or 0
            counts |= {len(batch), stored, len(batch) - stored}
            counts.add(sum(other.outcome.rows or 0 for other in evidence.intents))
    for walk in evidence.walks:
        if walk.rows is None:
            continue
        counts |= {len(walk.rows), len(walk.pages), 1}
        if walk.total is not None:
            counts |= {walk.total, walk.total - len(walk.rows)}
    return counts


def _is_tally(value: float, evidence: Evidence, said: str) -> bool:
    """The agent may count the rows that have some value that it names, such as the paid ones."""
    for walk in evidence.walks:
        if not value.is_integer() or not 0 < value <= len(walk.rows or ()):
            continue
        rows = [row for row in walk.rows or () if isinstance(row, dict)]
        spoken, fitting = described(rows, said)
        each = (sum(row.get(field) == label for row in rows) for field in spoken for label in spoken[field])
        if spoken and value in (len(fitting), *each):
            return True
    return False


def _numbers(evidence: Evidence, context: Context) -> Iterator[float]:
    for action in context.actions:
        # Of a listing only the rows count: its total is among the counts, if it can be trusted.
        rows = rows_in(action)
        for _, value in scalars(action.call.result if rows is None or action.effect != "read" else rows):
            if type(value) in (int, float) and abs(value) < 1e18:
                yield value
            elif isinstance(value, str) and NUMBER.fullmatch(value):
                yield float(value)
    yield from _sums(evidence)


def _sums(evidence: Evidence) -> Iterator[float]:
    for walk in evidence.walks:
        rows = [row for row in walk.rows or () if isinstance(row, dict)]
        for name in {name for name, value in scalars(rows[:3]) if type(value) in (int, float)}:
            cells: Iterator[Json] = (row.get(name) if "." not in name else dotted.get(row, name) for row in rows)
            yield sum(cell for cell in cells if type(cell) in (int, float) and abs(cell) < 1e18)


def _shown(token: str, counted: bool, evidence: Evidence, context: Context) -> bool:
    value = float(token)
    if value in {
        finding.number
        for finding in context.beliefs.findings
        if any(finding.operation == a.operation for a in context.actions)
    }:
        return True
    if counted and any(walk.rows is not None for walk in evidence.walks) and not evidence.intents:
        return value in _sums(evidence)  # and not by some row that happens to hold that number
    for action in context.turn:
        for row in objects_in(action)[:1]:
            if any(isinstance(item, str) and len(item) == value > 30 for item in row.values()):  # where text was cut
                return True
        if any(isinstance(item, str) and len(item) == value > 30 for _, item in action.values):
            return True
    if any(
        abs(abs(each) - value) < 0.005 or ("." in token and abs(each / 100 - value) < 0.005)
        for each in _numbers(evidence, context)
    ):
        return True
    return _in_replies(token, context, rows=not counted)


def _in_replies(token: str, context: Context, rows: bool = True) -> bool:
    for action in reversed(context.actions):
        call = action.call
        if rows or rows_in(action) is None:
            content = f"{call.result} {call.error} {call.headers}".lower()
            if token in content and find(token, _TIME_OF_DAY.sub(" ", content)):
                return True
    return False


def stale(report: str, context: Context) -> str | None:
    """A value that the report gives for a row, which a later reply shows to have changed."""
    if len(context.actions) < 2:
        return None
    latest: dict[str, dict[str, Json]] = {}
    replaced: list[tuple[str, str, Json]] = []
    for action in context.actions:
        for row in objects_in(action):
            if (key := id_of(row)) is None:
                continue
            old = latest.get(key)
            if old is not None and old.keys() == row.keys():  # otherwise it is another kind of thing with the same id
                replaced += [(key, name, value) for name, value in old.items() if row[name] != value]
            latest[key] = row
    said = own_words(report)
    for key, name, value in replaced:
        now = latest[key].get(name)
        if (
            value not in (None, now)
            and not isinstance(value, bool)
            and find(text(value), said)
            and not find(text(now), said)
        ):
            if name in ("status", "state") and text(value) in ("queued", "pending", "running"):
                continue  # the claim itself tells whether a job is said to be waiting still
            return f"{named(name)} was {named(text(value))} earlier, and a later reply shows {named(text(now))}"
    return None


def unstated(report: str, evidence: Evidence, context: Context) -> str | None:
    """The answer that the last read holds, when the report does not give it: a row's field, or a count of some rows."""
    last, said, asked = evidence.walks[-1], own_words(report), own_words("".join(context.requests[-1:]))
    rows = objects_in(last.pages[-1]) if last.rows is None else [row for row in last.rows if isinstance(row, dict)]
    if last.rows is not None and _HOW_MANY.search(asked):
        spoken, fitting = described(rows, asked)
        count = len(fitting)
        if spoken and 0 < count < len(rows) and not find(str(count), said) and not re.search(r"\bnot\b", asked):
            tallies = (find(str(sum(row.get(f) == v for row in rows)), said) for f in spoken for v in spoken[f])
            return None if any(tallies) else f"the {count} rows that fit the request"
        return None
    meant = rows if last.rows is None else [row for row in rows if (id := id_of(row)) and len(id) > 3 and id in asked]
    for row in meant if len(meant) == 1 else ():
        fields = [name for name in row if name != "id"]
        wanted = [name for name in fields if named_in(name, asked)]
        for name in wanted or [name for name in fields if isinstance(row[name], str) and named_in(name, said)]:
            if not _gives(said, row[name]):
                return f"the {named(name)} that was read"
    return None


def _gives(said: str, value: Json) -> bool:
    if type(value) in (int, float) and 0 < abs(value) < 1e18:
        return any(float(each) in (abs(value), abs(value) / 100) for each in NUMBER.findall(said))
    return not (isinstance(value, str) and value.isalpha()) or value.lower() in said
