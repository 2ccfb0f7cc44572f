"""A documented operation, rightly called, only ever answers 404, 405 or 501, or with a server error."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract import hazards
from skeptic.contract.docs import Docs
from skeptic.contract.model import paths, roles
from skeptic.contract.model.forms import Field
from skeptic.contract.stated import calls as stated
from skeptic.core.predictions import Value, predicts
from skeptic.english import naming
from skeptic.experiments.calls.queries import plain_call, reads
from skeptic.experiments.calls.replies import callable_operations, exercise
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe, declared
from skeptic.kinds.operation_missing import OPERATION_MISSING
from skeptic.kinds.status_differs import STATUS_DIFFERS
from skeptic.ledger.exchange import Exchange
from skeptic.rig import walks
from skeptic.rig.session import answered
from skeptic.targets.custody.made_up import members
from skeptic.targets.custody.replies import marks_in

_ANSWERS = {404: "not found", 405: "not allowed", 501: "not implemented"}
_FOR_PEOPLE = ("name", "title", "label", "description", "summary", "note", "notes", "comment", "text")
_ABSENT: dict[str, Value | tuple[Value, ...]] = {"answer": tuple(_ANSWERS.values()), "control_succeeds": True}
# A server error before and after another call that succeeded is the operation's own, and no outage.
_FAILING: dict[str, Value] = {"answer": "server error", "control_succeeds": True, "failure_repeats": True}


@dataclass(frozen=True)
class Seen:
    answer: str  # success, one of _ANSWERS, server error, or refusal
    control_succeeds: bool | None
    failure_repeats: bool | None
    call_is_known_to_be_right: bool  # nothing that it sent was a guess which could bring this answer about
    answer_is_provided_for: bool  # by `deprecated`, a declared status or Retry-After
    status: int | None


def _is_named_otherwise(docs: Docs, parameter: str, owner: str, part: int) -> bool:
    """In /things/{key}/latest the parameter stands where an id does elsewhere, and may yet take another field."""
    resource = docs.model.resources[owner]
    own = [name for key in (resource.read, resource.delete) for name in docs.model.bindings.get(key or "", {})]
    endings = {naming.words(name)[-1:] for name in (*own[-1:], resource.key[part], naming.singular(owner))}
    return parameter not in own and naming.words(parameter)[-1:] not in endings


def _may_need_an_id(docs: Docs, operation: str) -> bool:
    """A listing can answer 404 for want of a `project` that the description calls optional."""
    nouns = {*map(naming.noun, docs.model.resources), *naming.ID_WORDS}
    return any(naming.noun("".join(naming.words(each.name)[-1:])) in nouns for each in docs.inputs(operation))


def _is_address_confirmed(history: History) -> bool:
    """Whether all that the path names is known to exist, so that a 404 cannot be about that."""
    docs, operation = history.docs, history.docs.operations[history.check.operation]
    names, bound = paths.parameters(operation.path), docs.model.bindings.get(operation.key, {})
    # Only a read of the row itself shows that the path takes the field that was guessed.
    is_read_back = any(each.call.operation not in docs.model.listings for each in history.all("control")[-1:])
    return (
        set(names) <= set(bound)
        and bool(not names or is_read_back or history.notes.get("is_ours"))
        and not any(_is_named_otherwise(docs, name, *to) for name, to in bound.items())
        and not _may_need_an_id(docs, operation.key)
    )


def _may_find_nothing(history: History, reply: Exchange) -> bool:
    """Whether a declared 404 can be about something other than the rows in the path, which exist."""
    operation = history.docs.operations[history.check.operation]
    resource = history.docs.resource_of(operation.key)
    is_of_part = resource is None and not history.check.setup.get("every_row_has_it")
    is_of_input = reply.call.query or (resource and operation.key == resource.create)
    return bool(operation.response(404) and (is_of_part or is_of_input or not paths.parameters(operation.path)))


def _has_failed(exchange: Exchange) -> bool:
    return exchange.error is None and exchange.status in (500, 502, 503, 504)


def _holds_no_guess(docs: Docs, failure: Exchange) -> bool:
    """Whether each value is the docs' own, or plain text that names nothing. A read's size and position are."""
    operation, body = failure.call.operation, failure.call.body
    if docs.is_read(operation):
        described, sent = docs.operations[operation], walks.asked(failure)
        is_described = described.body is None or bool(described.body.schema.properties)
        return is_described and all(
            sent.get(each.name) in (each.schema.default, *(each.schema.enum or ()))
            or roles.role_of(each, None) == "search"
            for each in docs.inputs(operation)
            if each.required
        )
    return all(
        field.schema.enum
        or type(value) is bool
        or (field.is_text and _is_free_text(field) and marks_in(value) and not field.invented)
        for field, value in members(docs, operation, body)
    )


def _is_free_text(field: Field) -> bool:
    """Only a field that is for people to read is sure to take any text: a `timezone` or a `cron` is not."""
    return naming.joined(field.name) in _FOR_PEOPLE and not hazards.may_name_a_row(field)


class _Exists(Experiment[Seen]):
    template = "boundary"
    calls = 0
    rivals: ClassVar = {
        "docs": predicts("a right call succeeds", answer="success"),
        "operation_missing": predicts(
            "it gets 404, 405 or 501, while the rows in its path can be read and other calls succeed",
            **_ABSENT,
            call_is_known_to_be_right=True,
            answer_is_provided_for=False,
        ),
        "wrong_address": predicts(
            "nothing shows that the rows in its path exist", answer=_ABSENT["answer"], control_succeeds=False
        ),
        "wrong_input": predicts("it is refused for something that we sent", answer="refusal")
        .otherwise(**_ABSENT, call_is_known_to_be_right=False)
        .otherwise(**_FAILING, call_is_known_to_be_right=False),
        "provided_for": predicts(
            "the description provides for this answer",
            **_ABSENT,
            call_is_known_to_be_right=True,
            answer_is_provided_for=True,
        ).otherwise(**_FAILING, call_is_known_to_be_right=True, answer_is_provided_for=True),
        "status_differs": predicts(
            "it gets a server error, and again after another call succeeded",
            **_FAILING,
            call_is_known_to_be_right=True,
            answer_is_provided_for=False,
        ),
        "passing_trouble": predicts(
            "a server error did not repeat while other calls succeeded", answer="server error", failure_repeats=False
        ).otherwise(answer="server error", control_succeeds=False),
    }
    transient = ("passing_trouble",)

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in callable_operations(docs, self.phase):
            promise = declared(operation, None, "exists", docs.operations[operation].pointer)
            check = self.check(operation, None, "The operation exists.", promise)
            is_part = "{" in operation and docs.resource_of(operation) is None
            is_always_there = is_part and stated.every_row_has_it(docs, operation)
            yield replace(check, setup={"every_row_has_it": True}) if is_always_there else check

    async def run(self, probe: Probe) -> None:
        await exercise(probe)
        docs, failed = probe.docs, probe.seen[-1][1]
        is_failing = _has_failed(failed) and not any(each.ok for _, each in probe.seen)
        if self.phase == "write":
            # A gateway's error may follow a write that went through, and any other answer shows that it can be had.
            is_failing &= all(each.status == 500 for each in probe.session.writes.get(failed.call.operation, []))
        if failed.status not in (404, 405, 501) and not is_failing:
            return
        scope = probe.rows.custody.scope_of(failed.call)
        owner = docs.model.resources[list(scope)[-1]] if scope else None
        probe.note(is_ours=bool(owner and probe.rows.at(owner, scope).own))
        if owner and owner.read and owner.read != failed.call.operation:
            await probe.call("control", probe.rows.call(owner.read, scope))
        elif owner and owner.lists:
            await probe.rows.finder.listed(
                probe, probe.rows.finder.view(owner.lists[0], scope), probe.rows.at(owner, scope), "control"
            )
        else:
            for other in [each for each in reads(docs) if "{" not in each and each != failed.call.operation][:3]:
                if (await probe.call("control", await plain_call(probe, other))).ok:
                    break
        if is_failing and self.phase == "read":
            await probe.call("again", failed.call)
        elif is_failing:
            probe.is_first = False  # a write is never sent twice, so this is another like it
            await exercise(probe)
            probe.seen[-1] = ("again", probe.seen[-1][1])

    def observe(self, history: History) -> Seen:
        docs, operation = history.docs, history.docs.operations[history.check.operation]
        # Only a server error is asked again, and for that a 503 is an observation and not noise.
        again = history.all("again")[-1:]
        replies = again or [answered(each) for each in history.all("reply")]
        last, controls = replies[-1], history.all("control")[-1:]
        if any(each.ok if again else each.success for each in replies):
            return Seen("success", None, None, True, False, last.status)
        answer = "server error" if again else _ANSWERS.get(last.status or 0, "refusal")
        is_right, is_provided = True, False
        if answer == "server error":
            is_right = _holds_no_guess(docs, last)
            is_provided = "retry-after" in last.headers
        elif answer == "not found":
            is_right, is_provided = _is_address_confirmed(history), _may_find_nothing(history, last)
        elif answer == "not implemented":
            is_provided = operation.response(501) is not None
        return Seen(
            answer,
            control_succeeds=any((each if again else answered(each)).ok for each in controls),
            failure_repeats=_has_failed(last) if again else None,
            call_is_known_to_be_right=is_right,
            answer_is_provided_for=is_provided or operation.deprecated,
            status=last.status,
        )

    def extent(self, history: History, seen: Seen) -> str:
        return "it answers"

    def faults(self, history: History, seen: Seen, kind: str) -> Iterator[Fault]:
        status = seen.status
        if kind == OPERATION_MISSING.name:
            yield history.saw(
                OPERATION_MISSING,
                f"It only ever answers {status}.",
                status,
                detail=OPERATION_MISSING.detail(status=status),
            )
        else:
            observed = f"It only ever answers {status}, while other calls succeed."
            yield history.saw(
                STATUS_DIFFERS, observed, status, detail=STATUS_DIFFERS.detail(situation="fails", actual=status)
            )

    def reason(self, history: History, seen: Seen, rival: str) -> str:
        if seen.answer == "refusal":
            return f"the call was refused with {seen.status}"
        if rival == "wrong_input":
            return f"it answers {seen.status}, which a value that we chose may explain"
        if rival == "provided_for":
            return f"it answers {seen.status}, which the docs allow"
        return super().reason(history, seen, rival)


class ReadExists(_Exists):
    name = "read_exists"
    seeks = "operation_missing"
    phase = "read"


class WriteExists(_Exists):
    name = "write_exists"
    seeks = "operation_missing"
    phase = "write"
