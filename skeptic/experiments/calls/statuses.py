"""A documented situation gets another status than documented."""

from __future__ import annotations

import random
import re
import string
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, paths
from skeptic.contract.operations import Promise
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.promises import prose
from skeptic.experiments.calls import refusals
from skeptic.experiments.calls.queries import plain_call
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.listings.hidden_rows import speaks_of, state_word
from skeptic.rig import bodies, stock
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.replies import is_random, row_seen

_MISSING = re.compile(r"(?i)missing|not exist|n't exist|not (be )?found|deleted|\bgone\b|unknown|no such")
_OF_IDS = re.compile(r"(?i)\b(ids?|identifiers?|exists?|missing|found|gone|deleted|access|permissions?|belong\w*)\b")
_HARMLESS = re.compile(
    r"(?i)idempotent|whether or not|even (if|when)|already (been )?(deleted|gone|removed)|safe to repeat|twice"
    r"|\bagain\b"
)


def unused_like(value: Json, rng: random.Random) -> Json:
    """An id of the same form that nothing has."""
    if isinstance(value, int) or str(value).isdigit():
        return type(value)(rng.randrange(9 * 10**8, 10**9))
    head, tail = value[:-6], value[-6:]
    is_hex = all(each in string.hexdigits for each in tail)
    pools = (
        string.digits,
        "abcdef" if is_hex else string.ascii_lowercase,
        "ABCDEF" if is_hex else string.ascii_uppercase,
    )
    # What stands before a separator may be a fixed prefix, unless too little follows it to change.
    cut = max(tail.rfind(each, 0, len(tail) - 3) for each in "_-") + 1
    swapped = [
        next(("9" if pool.isdigit() and n == 0 else rng.choice(pool) for pool in pools if each in pool), each)
        for n, each in enumerate(tail[cut:])
    ]
    return head + tail[:cut] + "".join(swapped)


def _not_found(docs: Docs, operation: str, name: str) -> Promise:
    return declared(operation, name, "missing_is_404", docs.operations[operation].pointer, 404)


class MissingRow(Experiment[object]):
    name = "missing_row"
    seeks = "status_differs"
    template = "boundary"
    phase = "write"
    calls = 3
    rivals: ClassVar = {
        "docs": "a call about a row that does not exist gets 404",
        "status_differs": "it gets another status, while the same call about a real row succeeds",
        "error_in_success": refusals.RIVALS["error_in_success"],
        "malformed_id": "the id is refused for its form",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, described in docs.operations.items():
            names, resource = paths.parameters(described.path), docs.resource_of(operation)
            if not names or "404" not in described.responses or names[-1] not in docs.model.bindings.get(operation, {}):
                continue
            # A PUT may rightly create what is missing.
            is_write = (
                resource is not None and operation in (resource.delete, *resource.updates) and described.method != "PUT"
            )
            if is_write or (docs.is_read(operation) and described.method == "GET"):
                yield self.check(
                    operation, names[-1], "A missing row gets 404.", _not_found(docs, operation, names[-1])
                )

    async def run(self, probe: Probe) -> None:
        rows, operation, name = probe.rows, probe.check.operation, probe.check.name
        if probe.docs.is_read(operation):
            call = await plain_call(probe, operation)
            unused = unused_like(call.path[name], probe.session.random)
            probe.session.borrowed.update([str(unused)] if str(call.path[name]) in probe.session.borrowed else [])
            if (await probe.call("missing", replace(call, path={**call.path, name: unused}))).status != 404:
                await probe.call("control", call)
            return
        # A write is aimed only at an id that no row will be given, and that a read has just found empty.
        resource = probe.resource
        row = (await rows.create(probe, resource)).needed
        text = bodies.editable(probe.docs, operation, rows.recipes[resource.name])[:1]
        values = {each.path: await rows.fresh(operation, each) for each in text}
        call = await rows.update_call(probe, operation, row, values)
        await rows.delete(probe, row, "control")
        key = row.key if is_random(row.key) else (*row.key[:-1], unused_like(row.key[-1], probe.session.random))
        scope = row.scope | {resource.name: key}
        if resource.read:
            vacancy = await probe.call("vacancy", rows.call(resource.read, scope))
            if vacancy.noise or row_seen(probe.docs, vacancy, key):
                raise Inconclusive("a deleted row is still served, so none is known to be missing")
        probe.note(was_ours=key == row.key)
        await probe.call("missing", replace(call, path=probe.session.path(operation, scope)))

    def judge(self, history: History) -> Verdict:
        answer = history["missing"]
        status = answer.status or 0
        if status == 404:
            return holds("for one missing row")
        history.ok("control")
        if refusals.is_disguised(history, answer):
            return refusals.failure_inside(history, answer)
        is_same_call = history["control"].call.operation == answer.call.operation and answer.method == "DELETE"
        is_same_call &= history.notes.get("was_ours", True)
        if (answer.rejected and not is_same_call) or status in (401, 405, 409, 412, 501):
            raise Inconclusive(f"the call was refused with {status} for another reason", "malformed_id")
        listing = history.docs.model.listings.get(history.check.operation)
        if answer.ok and answer.method == "GET" and (listing.rows_of(answer.body) if listing else answer.body):
            raise Inconclusive("the made-up id turned out to name something")
        declaration = history.docs.operations[history.check.operation].response(status)
        told = "\n\n".join((history.text, history.about))
        if answer.ok:  # "An id that is already deleted gets 404" excuses no success
            told = " ".join(each for each in prose.sentences(told) if "404" not in each or str(status) in each)
        general = prose.sentences(history.general)
        is_told = (
            _HARMLESS.search(told) or re.search(r"(?i)empty (list|array|page)", told)
            if answer.ok
            else str(status) in told or any(str(status) in each and _OF_IDS.search(each) for each in general)
        )
        if is_told or (declaration and _MISSING.search(declaration.description) and not answer.ok):
            return holds(f"it gets {status}, as the docs describe")
        detail = {"situation": "missing", "documented": 404, "actual": status}
        return history.differs("status_differs", f"A missing row gets {status}.", status, detail=detail)


class ExistingRow(Experiment[object]):
    name = "existing_row"
    seeks = "status_differs"
    template = "flag_discovery"
    phase = "read"
    calls = 3
    rivals: ClassVar = {
        "docs": "a row can be read by its id in every state",
        "status_differs": "a row in some state gets 404, while a plain one is served",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            if resource.read and resource.create and stock.states(docs, resource):
                name = paths.parameters(docs.operations[resource.read].path)[-1]
                promise = declared(resource.read, name, "existing_is_served", docs.operations[resource.read].pointer)
                yield self.check(resource.read, name, "A row that exists is served by its id.", promise)

    async def run(self, probe: Probe) -> None:
        resource = probe.resource
        specimens = probe.rows.specimens[resource.name][stock.SPECIMENS - 1 :]
        if len(specimens) < 2:
            raise Inconclusive(probe.rows.cannot_make(resource) or "no row could be put in another state")
        fields = {identity.row_field(each.path, resource) for _, each, _ in stock.states(probe.docs, resource)}
        plain = specimens[0].data
        states = [
            [[f, v] for f in sorted(fields) if (v := dotted.get(row.data, f)) != dotted.get(plain, f)]
            for row in specimens[1:]
        ]
        probe.note(states=states)
        await probe.rows.finder.read(probe, specimens[0], "control")
        for row in specimens[1:]:
            await probe.rows.finder.read(probe, row, "state")

    def judge(self, history: History) -> Verdict:
        history.ok("control")
        operation, resource = history.docs.operations[history.check.operation], history.resource
        for state, answer in zip(history.notes["states"], history.all("state"), strict=True):
            if answer.status not in (404, 410) or not state:
                continue
            field, value = state[0]
            word, declaration = state_word(field, value), operation.response(answer.status)
            about = [history.docs.about(key, f"{resource.wrapper}.{field}".lstrip(".")) for key in resource.updates]
            told = [*speaks_of("\n\n".join((history.text, history.general)), word), *about]
            is_told = any(
                re.search(r"(?i)\b(404|410)\b|not found|n(o longer|ot) be (read|fetched|retrieved)|hid(es|den)", each)
                for each in told
            )
            if is_told or re.search(r"delet|trash", word) or (declaration and speaks_of(declaration.description, word)):
                continue
            observed = f"A row whose {ticked(field)} is {ticked(value)} gets {answer.status}, though it exists."
            detail = {"situation": "exists", "documented": 200, "actual": answer.status, "field": field, "state": value}
            return history.differs("status_differs", observed, answer.status, detail=detail)
        return holds("in each state tried")


class Upsert(Experiment[object]):
    name = "upsert"
    seeks = "status_differs"
    template = "idempotency"
    phase = "write"
    rivals: ClassVar = {
        "docs": "a PUT at a free id gets 201, and a second one there gets 200",
        "status_differs": "both get the same status",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource in docs.model.resources.values():
            described = docs.operations[resource.create] if resource.create in resource.updates else None
            replaced = described.responses.get("200") if described and "201" in described.responses else None
            if described and replaced and re.search(r"(?i)replac|updat|existing|overwr", replaced.description):
                promise = declared(described.key, None, "upsert_status", described.pointer)
                yield self.check(described.key, None, "A new row gets 201, and a replaced one 200.", promise)

    async def run(self, probe: Probe) -> None:
        row = (await probe.rows.create(probe, probe.resource, label="new", attempts=1)).needed
        await probe.rows.update(probe, probe.check.operation, row, {}, "again")

    def judge(self, history: History) -> Verdict:
        first, second = history.ok("new").status, history.ok("again").status
        if first != second:
            return holds(f"{first}, then {second}")
        which, documented = ("replaced", 200) if first == 201 else ("new", 201)
        detail = {"situation": "upsert", "documented": documented, "actual": first}
        return history.differs("status_differs", f"A {which} row gets {first}.", first, detail=detail)
