"""Repeating a call documented as safe to repeat acts twice."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.english.mentions import mentions
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.writes.round_trip import last_seen, writes
from skeptic.rig.rows import is_idempotency_key
from skeptic.rig.session import Inconclusive, answered


class Repeat(Experiment[object]):
    name = "repeat"
    seeks = "not_idempotent"
    template = "idempotency"
    phase = "write"
    rivals: ClassVar = {
        "docs": "the second call gives the first row again, or is refused",
        "not_idempotent": "it gives a second row, and both can be read",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            described = docs.operations[operation]
            if operation != resource.create or described.method != "POST":
                continue
            fields = described.body.schema.fields() if described.body else {}
            places = [(each.name, "header", each.pointer) for each in described.located("header")]
            places += [(each.name, "query", each.pointer) for each in described.located("query")]
            places += [(path, "body", schema.pointer) for path, schema in fields.items() if schema.type == "string"]
            keys = [
                each for each in places if is_idempotency_key(each[0]) or docs.promise(operation, each[0], "idempotent")
            ]
            for name, location, pointer in keys:
                promise = docs.promise(operation, name, "idempotent") or declared(
                    operation, name, "idempotent", pointer
                )
                yield self.check(
                    operation, name, "The same call with the same key acts once.", promise, location=location
                )
            stated = docs.promise(operation, None, "idempotent")
            if stated and not keys and "key" not in stated.quote.lower():
                yield self.check(operation, None, "The same call made twice acts once.", stated, location="none")

    async def run(self, probe: Probe) -> None:
        rows, resource, check = probe.rows, probe.resource, probe.check
        await rows.plain(resource)
        scope, mark, key = await rows.home(resource, "bench"), rows.custody.new_mark(), str(uuid.uuid4())
        call = await rows.create_call(probe, resource, scope, await rows.body(resource, "bench", mark, {}), mark)
        if check.setup["location"] == "header":
            call = replace(call, headers={**call.headers, check.name: key})
        elif check.setup["location"] == "query":
            call = replace(call, query={**call.query, check.name: key})
        elif check.setup["location"] == "body":
            call = replace(call, body=dotted.put(call.body, check.name, key))
        first = (await rows.send_create(probe, resource, scope, call, mark, "first")).needed
        second = await rows.send_create(probe, resource, scope, replace(call), mark, "second", is_repeat=True)
        answered(second.exchange)
        probe.note(key=first.key, second=second.key if second.row or second.again else None)
        if second.row and second.row is not first:
            await rows.finder.read_back(probe, second.row, "second row")
            await rows.finder.read_back(probe, first, "first row")

    def judge(self, history: History) -> Verdict:
        history.ok("first")
        second = history.notes["second"]
        if history["second"].status == 409 or second == history.notes["key"]:
            return holds("the second call made no row")
        history.ok("second")
        if second is None:
            raise Inconclusive("the second reply did not say which row it meant")
        last_seen(history, "first row")
        last_seen(history, "second row", second)
        if mentions(history.about, "ignored"):
            return holds("the key is ignored, as the docs describe")
        detail = {"location": history.check.setup["location"]}
        return history.differs("not_idempotent", "The second call makes a second row.", detail=detail)
