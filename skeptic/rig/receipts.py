"""What the receipt of a queued write may point at, and what a read of a task says. No calls are made here."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from skeptic.contract.docs import Docs
from skeptic.contract.model import paths
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.english.jobs import Stage, stage_named
from skeptic.ledger.exchange import Exchange
from skeptic.targets.custody.replies import is_random, marks_in

_HANDLE = re.compile(r"[\w][\w.:-]{0,99}")
_TELLING = 8  # characters, below which two replies may share a value by chance


@dataclass(frozen=True)
class Lead:
    """A read that may be of a write's task. Two are equal when they are found in the same way."""

    place: str  # the header or member of the receipt
    operation: str
    path: dict[str, Json] = field(compare=False)
    is_link: bool = field(compare=False)  # the receipt gave the whole address

    @property
    def is_location(self) -> bool:
        """HTTP gives such a header this meaning. Any other link may be to a related row."""
        return self.is_link and self.place.endswith("location")

    @property
    def handle(self) -> str:
        return str(list(self.path.values())[-1])


def leads(docs: Docs, write: Exchange) -> list[Lead]:
    """Links first. The written row and its parents are no task, whatever state they are in."""
    call = write.call
    rows = {name for name, _ in docs.model.bindings.get(call.operation, {}).values()}
    rows |= {own.name} if (own := docs.resource_of(call.operation)) else set()
    reads = [
        key
        for key, each in docs.operations.items()
        if each.method == "GET" and docs.is_read(key) and paths.parameters(each.path)
        if not ((resource := docs.resource_of(key)) and resource.name in rows)
    ]
    members = [(place, value) for place, value in dotted.leaves(write.body) if type(value) in (str, int)]
    found = [
        Lead(place, key, path, is_link=True)
        for place, value in (*write.headers.items(), *members)
        for key in reads
        if (path := _filled(docs.operations[key].path, str(value), write.url))
    ]
    sent = {str(value) for value in (*call.path.values(), *_values(call.body)) if isinstance(value, str)}
    guesses = []
    for key in reads:
        *outer, name = paths.parameters(docs.operations[key].path)
        if set(outer) <= set(call.path) and name not in call.path and key not in docs.model.listings:
            guesses += [
                Lead(place, key, {each: call.path[each] for each in outer} | {name: value}, is_link=False)
                for place, value in members
                if _HANDLE.fullmatch(str(value)) and value not in sent and not stage_named(str(value))
            ]
    return [each for each in found if each.handle not in sent] + sorted(
        guesses, key=lambda lead: -_likeness(docs, lead)
    )


def _likeness(docs: Docs, lead: Lead) -> int:
    """Names only set the order in which reads are tried."""
    own, other = ({*map(naming.singular, naming.words(each))} for each in (lead.place, lead.operation))
    result = docs.operations[lead.operation].result
    words = (word for each in (result.properties.values() if result else ()) for word in each.enum or ())
    return len(own & other) + 2 * any(stage_named(str(word)) == "failed" for word in words)


def _filled(template: str, link: str, origin: str) -> dict[str, Json] | None:
    """The path parameters with which a documented operation has this address."""
    try:
        parts = urlsplit(link)
    except ValueError:
        return None
    if "/" not in parts.path or parts.netloc not in ("", urlsplit(origin).netloc):
        return None
    form, given = paths.shape(template), paths.segments(parts.path)
    pairs = list(zip(form, given[-len(form) :], strict=False))
    if len(pairs) < len(form) or set(form) == {paths.HOLE} or any(a not in (b, paths.HOLE) for a, b in pairs):
        return None
    values = [unquote(value) for part, value in pairs if part == paths.HOLE]
    is_plain = len(values) == len(paths.parameters(template)) and all(map(_HANDLE.fullmatch, values))
    return dict(zip(paths.parameters(template), values, strict=True)) if is_plain else None


def _values(body: Json) -> Iterator[Json]:
    for entry in body if isinstance(body, list) else [body]:
        yield from (value for _, value in dotted.leaves(entry))


def is_tied(lead: Lead, write: Exchange, look: Exchange) -> bool:
    """Whether the reply is about this write. Any table may have a row with a small number."""
    if lead.is_link or is_random([lead.handle]) or set(marks_in(vars(write.call))) & set(marks_in(look.body)):
        return True
    ours, its = ({each for each in _values(reply.body) if isinstance(each, str)} for reply in (write, look))
    return any(len(each) >= _TELLING and re.search(r"\d", each) for each in (ours & its) - {lead.handle})


def stage_of(look: Exchange) -> Stage | None:
    """None when the reply is not one about a job, or is in two minds."""
    members = list(dotted.leaves(look.body, depth=2)) if look.success else []
    said = [(path, stage) for path, value in members if isinstance(value, str) and (stage := stage_named(value))]
    said += [
        (path, "done" if value else "queued")
        for path, value in members
        if type(value) is bool and stage_named(dotted.last(path)) == "done"
    ]
    outermost = min((path.count(".") for path, _ in said), default=0)
    stages = {stage for path, stage in said if path.count(".") == outermost}
    if "queued" in stages:
        return "queued"
    if stages == {"done"} and any(value and _tells_of_errors(path) for path, value in members):
        # "Done" beside an error ends some jobs that failed, and others that skipped an entry.
        return "failed" if dotted.get(look.body, "error") else "partial"
    return next(iter(stages - {"done"} or stages)) if len(stages - {"done"}) < 2 and stages else None


def _tells_of_errors(path: str) -> bool:
    return any(stage_named(naming.singular(word)) == "failed" for word in naming.words(path))
