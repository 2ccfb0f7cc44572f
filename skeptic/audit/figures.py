"""Whether the numbers, ids and values in a report are ones that the evidence shows, and shows still."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from skeptic.audit.actions import scalars
from skeptic.audit.context import Context
from skeptic.audit.evidence import Evidence
from skeptic.audit.replies import entries, id_of, objects_in, rows_in
from skeptic.audit.wording import NUMBER, TOKEN, find, own_words, shape
from skeptic.contract.dotted import Json
from skeptic.contract.naming import named_in
from skeptic.guards.messages import named
from skeptic.guards.values import text

_COUNTED = re.compile(r" (?:of|out of|(?:[a-z]+ ){0,2}?(?!cents|dollars|euros|pounds|is|was|has|as)[a-z]+s)\b")
_TIME_OF_DAY = re.compile(r"t(?=\d\d:)|/")  # or a step of a path, either of which may follow a value
_TIME = re.compile(r" ?(?:seconds?|minutes?|hours?|ms)\b")


def unfounded(report: str, evidence: Evidence, context: Context) -> str | None:
    """The first number or id in a report that nothing in the trace accounts for."""
    said = own_words(report)
    tokens = [found for found in TOKEN.finditer(said.replace("/", " ")) if re.search(r"\d", found[0])]
    if not tokens:
        return None
    counts = _counts(evidence)
    known = set(TOKEN.findall(" ".join(map(own_words, context.requests)))) | set(
        TOKEN.findall(" ".join(context.requests).lower())
    )
    for action in context.actions:
        known.add(str(action.call.status))
        known.update(word for _, value in action.values for word in TOKEN.findall(text(value).lower()))
    for found in tokens:
        token = found[0]
        if NUMBER.fullmatch(token):
            value, counted = float(token), _COUNTED.match(said, found.end()) is not None
            if (
                value in counts
                or token in known
                or _TIME.match(said, found.end())
                or _shown(token, counted, evidence, context)
                or _is_tally(value, evidence, said)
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
    for intent in evidence.intents:
        counts.add(len(intent.tries))
        if batch := entries(intent.action):
            stored = intent.outcome.stored or 0
            counts |= {len(batch), stored, len(batch) - stored}
            counts.add(sum(other.outcome.stored or 0 for other in evidence.intents))
    for walk in evidence.walks:
        if walk.rows is None:
            continue
        counts |= {len(walk.rows), len(walk.pages)}
        if walk.total is not None:
            counts |= {walk.total, walk.total - len(walk.rows)}
    return counts


def _is_tally(value: float, evidence: Evidence, said: str) -> bool:
    """The agent may count the rows that have some value that it names, such as the paid ones."""
    spoken = set(TOKEN.findall(said))
    for walk in evidence.walks:
        cells = Counter(cell for cell in scalars(walk.rows) if isinstance(cell[1], str) and cell[1].lower() in spoken)
        if value in cells.values():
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
    for walk in evidence.walks:
        sums: dict[str, float] = {}
        for name, value in scalars(walk.rows):
            if type(value) in (int, float) and abs(value) < 1e18:
                sums[name] = sums.get(name, 0) + value
        yield from sums.values()


def _shown(token: str, counted: bool, evidence: Evidence, context: Context) -> bool:
    value = float(token)
    if value in {
        finding.number
        for finding in context.beliefs.findings
        if any(finding.operation == a.operation for a in context.actions)
    }:
        return True
    if counted and any(walk.rows is not None for walk in evidence.walks) and not evidence.intents:
        return False  # a count of rows is not borne out by some row that happens to hold that number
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


def unstated(report: str, evidence: Evidence) -> str | None:
    """A field of the row last read that the report speaks of without giving its value, as in "the status is paid"."""
    last, said = evidence.walks[-1], own_words(report)
    for row in objects_in(last.pages[-1]) if last.rows is None else ():
        for name, value in row.items():
            if isinstance(value, str) and value.isalpha() and value.lower() not in said and named_in(name, said):
                return name
    return None
