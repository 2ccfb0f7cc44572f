"""Tries each guard on the recorded exchanges before it is published. One that fails is marked, and only warns.

A guard must act on a call that showed its fault, and must take nothing from a call that was right. Where it asks for
something that was never recorded, the rehearsal of that call shows nothing either way.
"""

from __future__ import annotations

import logging
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from skeptic.beliefs.report import Finding, Report
from skeptic.contract.model.from_tools import arguments
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.call import Call
from skeptic.guards.messages import GuardError, Reply, Request, Sleep
from skeptic.guards.paging import Pager, as_sent, parse_query
from skeptic.guards.runtime import Guards
from skeptic.guards.values import digest, text
from skeptic.kinds import kind_of
from skeptic.kinds.kind import Guarding
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.store import EXCHANGE, Ledger
from skeptic.publish.causes import probes_of
from skeptic.publish.guards import compile_guards

_RIGHT_CALLS = 12
_SHOWING_CALLS = 200
_NEAREST = 100  # recorded calls among which an answer is sought
_MOST_STEPS = 1_000


class _Unrecorded(Exception):
    pass


class _Endless(Exception):
    pass


@dataclass(frozen=True)
class _Recorded:
    seq: int
    request: Request

    @cached_property
    def spelling(self) -> tuple[Json, ...]:
        return _spelling(self.request)


def rehearse(report: Report, ledger: Ledger) -> None:
    """Gives each finding whose guard fails the detail `unfit`, with the reason."""
    guarded = ((each, kind_of(each.kind).guard(each)) for each in report.findings if each.published)
    acting = [(finding, guard) for finding, guard in guarded if guard and not guard.is_timed]
    if not acting:
        return
    content, tape = compile_guards(report, every_operation=True), _Tape(report, ledger)
    entries = {guard["id"]: guard for guard in content["guards"]}
    with quietly():
        for finding, guard in acting:
            if finding.operation in report.presented:
                # The record is not what a guard would see, so only one that checks a listing's inputs may act.
                if finding.detail.get("location") != "body" or finding.operation not in report.model.listings:
                    finding.detail = finding.detail | {"unfit": "it cannot be rehearsed on a call of this shape"}
            elif reason := _failure(finding, guard, content | {"guards": [entries[finding.id]]}, tape):
                finding.detail = finding.detail | {"unfit": reason}


def _failure(finding: Finding, guard: Guarding[Any], content: dict[str, Any], tape: _Tape) -> str | None:
    try:
        if not _mends(finding, guard, Guards(content, merge=True), tape):
            return "it did not mend the call that showed the fault"
        guards = Guards(content, merge=True)
        if any(_spoils(finding, guard, guards, tape, exchange) for exchange in tape.right_calls(finding)):
            return "it spoilt a call that was right"
    except _Endless:
        return "it did not end"
    except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
        return "it failed on a recorded reply"
    return None


def _mends(finding: Finding, guard: Guarding[Any], guards: Guards, tape: _Tape) -> bool:
    """False only if every call that showed the fault could be replayed, and the guard did nothing about any."""
    showing = tape.showing(finding)
    for exchange in showing:
        if exchange.error:  # lost, or pruned
            return True
        try:
            reply = tape.play(guards, exchange)
        except (_Unrecorded, GuardError):
            return True
        was = exchange.status, exchange.body, _counts(exchange.headers)
        is_changed = (reply.status, reply.body, _counts(reply.headers)) != was
        claims = not guard.corrects_listing or any(each.level == "warning" for each in reply.actions)
        if is_changed or (reply.actions and claims):
            return True
    return not showing


def _counts(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if value.isdigit() and name != "content-length"}


def _spoils(finding: Finding, guard: Guarding[Any], guards: Guards, tape: _Tape, exchange: Exchange) -> bool:
    try:
        reply = tape.play(guards, exchange)
    except _Unrecorded:
        return False
    except GuardError:
        return tape.is_beyond_refusal(finding, guard, exchange)
    if not reply.success:
        return not guard.may_fail_call
    pager = tape.pager(guards, tape.request(exchange))
    had, has = (pager.rows(each) for each in (tape.reply(exchange), reply)) if pager else (None, None)
    if pager is None or had is None or guard.may_drop_rows:
        return False
    if has is None:
        return True
    asked = tape.request(exchange)
    if has and pager.after(asked, reply, has) == asked:
        return True  # its next page is itself
    # A page of a longer listing may rightly hold other rows than before.
    lost = set(map(pager.listing.identity, had)) - set(map(pager.listing.identity, has))
    return bool(lost) and tape.is_whole(pager, asked, tape.reply(exchange)) and not pager.says_more(reply)


class _Tape:
    """The recorded exchanges, as a server that answers what it was once asked."""

    def __init__(self, report: Report, ledger: Ledger) -> None:
        self._report, self._ledger = report, ledger
        self._calls: dict[str, list[_Recorded]] = {}
        self._writes: dict[str | None, list[int]] = {}
        self._outcomes: dict[int, set[str]] = {}
        operations = report.contract.operations
        for record in ledger.records(EXCHANGE):
            call = record.data.get("call") or {}
            if (key := call.get("operation")) in operations:
                self._calls.setdefault(key, []).append(_Recorded(record.seq, self._request(call)))
                if operations[key].method != "GET" and key not in report.model.listings:
                    self._writes.setdefault(self._resource(key), []).append(record.seq)
        for probe in report.probes.values():
            for reading in () if probe.invalidated else probe.readings:
                for _, seq in reading.exchanges:
                    self._outcomes.setdefault(seq, set()).add(reading.outcome)

    def showing(self, finding: Finding) -> list[Exchange]:
        """The calls of the first reading that saw the fault."""
        readings = (
            each for probe in probes_of(self._report, finding) if not probe.invalidated for each in probe.readings
        )
        reading = next((each for each in readings if (each.outcome, each.winner) == ("differs", finding.kind)), None)
        seqs = sorted({seq for _, seq in reading.exchanges}) if reading else []
        exchanges = map(self._ledger.exchange, seqs if len(seqs) <= _SHOWING_CALLS else ())
        return [each for each in exchanges if each.call.operation in self._calls]

    def right_calls(self, finding: Finding) -> list[Exchange]:
        """Successes that only ever spoke for the docs, one for each set of inputs."""
        shapes: dict[str, int] = {}
        for each in self._calls.get(finding.operation, ()):
            if self._outcomes.get(each.seq) == {"holds"}:
                names = [name for name, _ in dotted.leaves(each.request.body)]
                shapes.setdefault(digest(sorted(each.request.query), names), each.seq)
        exchanges = map(self._ledger.exchange, list(shapes.values())[:_RIGHT_CALLS])
        return [each for each in exchanges if each.ok]

    def is_beyond_refusal(self, finding: Finding, guard: Guarding[Any], exchange: Exchange) -> bool:
        """Whether the recording shows that there was no cause to refuse this call."""
        request = self.request(exchange)
        if guard.may_refuse == "long values":  # the value came back whole from a later read
            value = dotted.get(request.body, finding.parameter or "")
            resource = self._report.model.resource_of(finding.operation)
            later = [
                each.seq
                for each in self._calls.get((resource.read if resource else None) or "", ())
                if each.seq > exchange.seq
            ]
            bodies = (self._ledger.exchange(seq).body for seq in later[:_RIGHT_CALLS])
            return isinstance(value, str) and any(value == held for body in bodies for _, held in dotted.leaves(body))
        if guard.may_refuse == "unknown names":
            known = {each.name for each in self._report.contract.operations[finding.operation].parameters}
            return bool(exchange.call.link) or (request.body is ABSENT and known.issuperset(request.query))
        return guard.may_refuse == "none"

    def play(self, guards: Guards, exchange: Exchange) -> Reply:
        """The guarded answer to a recorded call."""
        asked, moment = self.request(exchange), exchange.seq
        with closing(guards.apply(asked)) as flow:
            try:
                step = next(flow)
                for _ in range(_MOST_STEPS):
                    if isinstance(step, Sleep):
                        step = flow.send(None)
                    elif step is asked or _spelling(step) == _spelling(asked):
                        moment = exchange.seq + 1
                        step = flow.send(self.reply(exchange))
                    else:
                        step = flow.send(self._answer(guards, step, moment))
            except StopIteration as done:
                reply: Reply = done.value
                return reply
        raise _Endless

    def _answer(self, guards: Guards, request: Request, moment: int) -> Reply:
        """A read as it was answered between the same two writes."""
        if not guards.file.routes[request.operation].reads:
            raise _Unrecorded
        writes = self._writes.get(self._resource(request.operation), [])
        era = bisect_left(writes, moment)
        near = [each for each in self._calls.get(request.operation, ()) if bisect_left(writes, each.seq) == era]
        near = sorted(near, key=lambda each: abs(each.seq - moment))[:_NEAREST]
        spelling = _spelling(request)
        for each in near:
            if each.spelling == spelling and not (exchange := self._ledger.exchange(each.seq)).noise:
                return self.reply(exchange)
        # A listing that fitted on one page answers for any size that holds it.
        if (pager := self.pager(guards, request)) is None:
            raise _Unrecorded
        paging, question = {pager.listing.size, pager.listing.position}, pager.question(request)
        for each in near:
            if (
                not paging >= each.request.query.keys() ^ request.query.keys()
                or pager.question(each.request) != question
            ):
                continue
            reply = self.reply(self._ledger.exchange(each.seq))
            count = len(pager.rows(reply) or ())
            if self.is_whole(pager, each.request, reply) and count <= (pager.size(request) or count):
                rest = replace(reply, body=dotted.put(reply.body, pager.listing.rows, []))
                if pager.at_start(request) or (pager.start(request, pager.size(request) or count) or 0) >= count:
                    return reply if pager.at_start(request) else rest
        raise _Unrecorded

    def is_whole(self, pager: Pager, request: Request, reply: Reply) -> bool:
        rows, size = pager.rows(reply), pager.size(request)
        if rows is None or not pager.at_start(request) or pager.says_more(reply):
            return False
        own = (each for each in self._report.findings if each.published and each.operation == request.operation)
        if any(kind_of(each.kind).hides_last_page for each in own):
            return False
        return pager.total(reply) == len(rows) or len(rows) < (size or 0) or pager.listing.paging == "none"

    @staticmethod
    def pager(guards: Guards, request: Request) -> Pager | None:
        return Pager.of(Call(guards, guards.file.routes[request.operation], request))

    @staticmethod
    def reply(exchange: Exchange) -> Reply:
        return Reply(exchange.status or 502, exchange.headers, exchange.body)

    def request(self, exchange: Exchange) -> Request:
        return self._request(vars(exchange.call))

    def _request(self, call: dict[str, Json]) -> Request:
        operation = self._report.contract.operations[call["operation"]]
        path, query, body = call.get("path") or {}, call.get("query") or {}, call.get("body", ABSENT)
        if operation.method == "TOOL":
            return Request(operation.key, body=arguments(operation, path, query, body))
        query = parse_query(urlsplit(call["link"]).query) if call.get("link") else as_sent(query)
        headers = {name.lower(): value for name, value in (call.get("headers") or {}).items()}
        return Request(operation.key, {name: text(value) for name, value in path.items()}, query, headers, body)

    def _resource(self, operation: str) -> str | None:
        resource = self._report.model.resource_of(operation)
        return resource.name if resource else None


def _spelling(request: Request) -> tuple[Json, ...]:
    path = {name: text(value) for name, value in request.path.items()}
    return request.operation, path, as_sent(request.query), request.body


@contextmanager
def quietly() -> Iterator[None]:
    """What a guard says in a rehearsal or a trial is not about any call of the user's."""
    log = logging.getLogger("skeptic.guards")
    was, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was
