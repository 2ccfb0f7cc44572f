"""A documented operation, rightly called, only ever answers 404, 405 or 501."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import paths
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.experiments.calls.queries import plain_call, reads
from skeptic.experiments.calls.refusals import is_told_of
from skeptic.experiments.calls.replies import callable_operations, exercise
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Disturbed, Inconclusive, answered

_OPTIONAL = re.compile(r"(?i)\b(if|when|unless|only|yet|no longer|plan|edition|enabled|configured|none|has no)\b")
_ALWAYS = re.compile(
    r"(?i)\b(every|each|all) \w+( \w+)? (has|have|gets?|comes? with)\b|\balways (exists|has|available)|\b(works"
    r"|available|exists) for (every|any|all|each)\b"
)
_DERIVED = re.compile(
    r"(?i)\b(summary|stats|statistics|totals?|counts?|number of|how many|breakdown|metrics|history|timeline|balance"
    r"|usage)\b"
)
_GENERIC = re.compile(r"(?i)\b(method|verb)\b|not allowed|^$")
_ABSENT = re.compile(
    r"(?i)\b(retired|removed|discontinued|switched off|coming soon|planned|not (yet )?(built|available|ready)"
    r"|placeholder)\b"
)
_OCCASIONAL = re.compile(r"(?i)latest|last|next|current|active|default")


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


def _every_row_has_it(history: History) -> bool:
    """The docs say so; or it is worked out from the row, and the one 404 that they describe is about the row."""
    operation = history.docs.operations[history.check.operation]
    part, declaration = operation.path.rpartition("/")[2], operation.response(404)
    is_of_part = declaration is not None and naming.named_in(part, declaration.description)
    members = operation.result.properties if operation.result else {}
    is_figures = "id" not in members and any(each.type in ("integer", "number") for each in members.values())
    is_derived = is_figures or _DERIVED.search(f"{' '.join(naming.words(part))} {history.text}")
    return bool(_ALWAYS.search(history.text) or (is_derived and not is_of_part and not _OCCASIONAL.search(part)))


def _has_failed(exchange: Exchange) -> bool:
    return exchange.error is None and exchange.status in (500, 502, 503, 504)


def _always_fails(history: History) -> Verdict:
    """A server error before and after another call that succeeded is the operation's own, and no outage."""
    again = history.all("again")[-1]
    if not (_has_failed(again) and history.all("control") and history.all("control")[-1].ok):
        raise Disturbed("a server error did not repeat while other calls succeeded")
    operation = history.docs.operations[history.check.operation]
    is_guessed = any(each.required for each in history.docs.inputs(operation.key)) or operation.method != "GET"
    if is_guessed or is_told_of(history, again) or operation.deprecated or _ABSENT.search(history.text):
        raise Inconclusive(f"it only ever answers {again.status}, which the docs or the input may explain")
    observed = f"It only ever answers {again.status}, while other calls succeed."
    return history.differs(
        "status_differs", observed, again.status, detail={"situation": "fails", "actual": again.status}
    )


class _Exists(Experiment[object]):
    template = "boundary"
    calls = 0
    rivals: ClassVar = {
        "docs": "a right call succeeds",
        "operation_missing": "it gets 404, 405 or 501, while the rows in its path can be read and other calls succeed",
        "status_differs": "it gets a server error, and again after another call succeeded",
        "wrong_address": "other calls fail too",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in callable_operations(docs, self.phase):
            promise = declared(operation, None, "exists", docs.operations[operation].pointer)
            yield self.check(operation, None, "The operation exists.", promise)

    async def run(self, probe: Probe) -> None:
        await exercise(probe)
        docs, failed = probe.docs, probe.seen[-1][1]
        is_failing = self.phase == "read" and _has_failed(failed) and not any(each.ok for _, each in probe.seen)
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
        if is_failing:
            await probe.call("again", failed.call)

    def judge(self, history: History) -> Verdict:
        if history.all("again"):
            return holds("it answers") if history.all("again")[-1].ok else _always_fails(history)
        replies = [answered(each) for each in history.all("reply")]
        if any(each.success for each in replies):
            return holds("it answers")
        status, operation = replies[-1].status or 0, history.docs.operations[history.check.operation]
        if status not in (404, 405, 501):
            raise Inconclusive(f"the call was refused with {status}")
        if not (history.all("control") and history["control"].ok):
            raise Inconclusive("nothing shows that the rows in its path exist", "wrong_address")
        declaration, resource = operation.response(status), history.docs.resource_of(operation.key)
        names, bound = paths.parameters(operation.path), history.docs.model.bindings.get(operation.key, {})
        # A 404 can rightly mean that a row has no such part, or that a value that we were given names nothing.
        may_be_absent = status == 404 and (
            set(names) - set(bound) or (declaration and (resource is None or replies[-1].call.query or not names))
        )
        if may_be_absent and names and set(names) <= set(bound) and _every_row_has_it(history):
            may_be_absent = bool(replies[-1].call.query or _OPTIONAL.search(history.text))
        if status == 404 and any(_is_named_otherwise(history.docs, name, *to) for name, to in bound.items()):
            may_be_absent = True
        # Only a read of the row itself shows that the path takes the field that was guessed.
        is_read_back = not names or history["control"].call.operation not in history.docs.model.listings
        if status == 404 and not (is_read_back or history.notes.get("is_ours")):
            may_be_absent = True
        if status == 404 and _may_need_an_id(history.docs, operation.key):
            may_be_absent = True
        if status == 404 and resource and operation.key == resource.create and declaration:
            may_be_absent = True
        is_told = (
            operation.deprecated
            or mentions(history.text, "ignored")
            or (declaration and _OPTIONAL.search(declaration.description))
        )
        is_explained = status == 405 and declaration and not _GENERIC.search(declaration.description)
        if may_be_absent or is_told or is_explained or _ABSENT.search(history.text) or (status == 501 and declaration):
            raise Inconclusive(f"it answers {status}, which the docs allow")
        return history.differs(
            "operation_missing", f"It only ever answers {status}.", status, detail={"status": status}
        )


class ReadExists(_Exists):
    name = "read_exists"
    seeks = "operation_missing"
    phase = "read"


class WriteExists(_Exists):
    name = "write_exists"
    seeks = "operation_missing"
    phase = "write"
