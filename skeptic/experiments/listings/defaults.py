"""Leaving a parameter out does not act like its documented default."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, roles
from skeptic.contract.operations import Promise
from skeptic.contract.schema import Schema
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.ticks import ticked
from skeptic.english.mentions import mentions
from skeptic.experiments.calls.queries import ask
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, holds
from skeptic.experiments.listings.order import directions
from skeptic.experiments.listings.sample import listings, parameter_of, sent_as, unchanged, view_of, with_role
from skeptic.experiments.tools.arguments import reading_tools
from skeptic.experiments.writes.round_trip import last_seen, writable, writes
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive

_TYPES = {"boolean": (bool,), "integer": (int,), "number": (int, float), "string": (str,)}


def _default(docs: Docs, operation: str, name: str, schema: Schema) -> Promise | None:
    """A default that is itself a value of the field. "Defaults to now" and "defaults to all" are not."""
    promise = docs.promise(operation, name, "default")
    if promise is None or type(promise.value) not in _TYPES.get(schema.type or "", ()):
        return None
    if isinstance(promise.value, str) and promise.quote:
        is_quoted = any(f"{mark}{promise.value}{mark}" in promise.quote for mark in "`\"'")
        return promise if is_quoted or promise.value in docs.choices(operation, name, schema) else None
    return promise


def _claim(promise: Promise) -> str:
    return f"Its default is {ticked(json.dumps(promise.value))}."


class DefaultSize(Experiment[object]):
    name = "default_size"
    seeks = "default_differs"
    template = "boundary"
    phase = "read"
    bulk = True
    calls = 2
    rivals: ClassVar = {
        "docs": "with no size given, the page holds the default number of rows",
        "default_differs": "it holds more, or fewer while a larger page shows that more exist",
        "few_rows": "it holds fewer, and so does a larger page",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, listing in listings(docs):
            size = docs.input(operation, listing.size)
            if size and (promise := _default(docs, operation, size.name, size.schema)) and promise.value > 0:
                yield self.check(operation, size.name, _claim(promise), promise)

    async def run(self, probe: Probe) -> None:
        view = await view_of(probe)
        await walks.page(probe, view, "large")
        if len((await walks.page(probe, view, "omitted", {probe.check.name: ABSENT})).rows) != probe.check.value:
            await walks.page(probe, view, "explicit", {probe.check.name: probe.check.value})

    def judge(self, history: History) -> Verdict:
        count, available = len(history.walk("omitted").rows), len(history.walk("large").rows)
        stated = history.check.value
        if count == stated:
            return holds(f"a page of {stated} rows")
        explicit = len(history.walk("explicit").rows)
        if count == explicit or (count < stated and available <= count):
            raise Inconclusive(f"it needs more than {stated} rows that one page can hold", "few_rows")
        detail = {"default": stated, "location": "query"}
        if count >= available:
            return history.differs("default_differs", f"Without it more than {stated} rows come back.", detail=detail)
        observed = f"Without it {count} rows come back."
        return history.differs("default_differs", observed, count, detail=detail | {"actual": count})


class DefaultInput(Experiment[object]):
    name = "default_input"
    seeks = "default_differs"
    template = "flag_discovery"
    phase = "read"
    rivals: ClassVar = {
        "docs": "leaving it out lists the same as sending the default, and another value lists something else",
        "default_differs": "leaving it out lists something else than sending the default, twice alike",
        "changed_meanwhile": "two calls without it differ from each other",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "filter", "flag", "sort", "direction"):
                if not each.required and (promise := _default(docs, operation, each.name, each.schema)):
                    yield self.check(operation, each.name, _claim(promise), promise)

    async def run(self, probe: Probe) -> None:
        view, parameter, stated = await view_of(probe), parameter_of(probe), probe.check.value
        omitted = await walks.walk(probe, view, "omitted", pages=3)
        explicit = await walks.walk(probe, view, "explicit", {parameter.name: stated}, pages=3)
        if omitted.ids != explicit.ids:
            await walks.walk(probe, view, "omitted again", pages=3)
            return
        legal = (
            [True, False]
            if type(stated) is bool
            else probe.docs.choices(view.operation, parameter.name, parameter.schema)
        )
        for place, other in enumerate([each for each in legal if each != stated][:3]):
            listed = await walks.walk(
                probe, view, f"other {place}", {parameter.name: sent_as(parameter, other)}, pages=3
            )
            if listed.ids != omitted.ids:
                break

    def judge(self, history: History) -> Verdict:
        omitted, explicit = history.walk("omitted"), history.walk("explicit")
        if omitted.ids == explicit.ids:
            if not any(history.walk(label).ids != omitted.ids for label in history.rounds("other")):
                raise Inconclusive("no row tells its values apart")
            return holds("the same rows in the same order")
        unchanged(omitted, history.walk("omitted again"))
        role = roles.role_of(parameter_of(history), history.listing)
        if role in ("sort", "direction"):
            if not self._is_reordered(history, omitted.rows, explicit.rows):
                raise Inconclusive("the two orders differ, but perhaps only among rows that tie")
        elif set(omitted.ids) == set(explicit.ids):
            return holds("the same rows")
        if mentions(history.about, "conditional", "ignored"):
            raise Inconclusive("the docs say that it depends on other parameters")
        observed = (
            "Without it the rows come in another order."
            if role in ("sort", "direction")
            else "Without it other rows are listed."
        )
        return history.differs(
            "default_differs", observed, detail={"default": history.check.value, "location": "query"}
        )

    @staticmethod
    def _is_reordered(history: History, omitted: list[Json], explicit: list[Json]) -> bool:
        """Whether the sort keys themselves come in another order."""
        operation, names = history.check.operation, [path for path, _ in dotted.leaves(omitted[0], depth=2)]
        sorts = [
            history.docs.promised(operation, each.name, "default")
            for each in with_role(history.docs, operation, "sort")
        ]
        fields = [
            f
            for value in sorts
            if isinstance(value, str)
            for f in roles.fields_named(roles.sort_meaning(value, [])[0], names)
        ]
        if not sorts:  # a direction alone: some time runs one way without it, and the other way with it
            times = [name for name in names if compare.instant(dotted.get(omitted[0], name))]
            ways = [[directions(history.docs, operation, rows, name) for rows in (omitted, explicit)] for name in times]
            return any(first and second and not first & second for first, second in ways)
        return len(fields) == 1 and [dotted.get(r, fields[0]) for r in omitted] != [
            dotted.get(r, fields[0]) for r in explicit
        ]


class DefaultField(Experiment[object]):
    name = "default_field"
    seeks = "default_differs"
    template = "round_trip"
    phase = "write"
    calls = 3
    rivals: ClassVar = {
        "docs": "a row made without the field holds the default",
        "default_differs": "it holds another value",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for resource, operation in writes(docs):
            for field in writable(docs, resource, operation) if operation == resource.create else ():
                is_top = identity.own_member(name := identity.row_field(field.path, resource)) == name
                if is_top and not field.required and (promise := _default(docs, operation, field.path, field.schema)):
                    yield self.check(operation, field.path, _claim(promise), promise)

    async def run(self, probe: Probe) -> None:
        row = (await probe.rows.create(probe, probe.resource, values={probe.check.name: ABSENT})).needed
        probe.note(key=row.key)
        await probe.rows.finder.read_back(probe, row, "read")

    def judge(self, history: History) -> Verdict:
        stated = history.check.value
        stored = dotted.get(last_seen(history, "read"), identity.row_field(history.check.name, history.resource))
        if compare.same(stated, stored) or (stored is None and not stated):
            return holds("it reads back as the default")
        if stored is ABSENT or stored is None or isinstance(stored, dict | list):
            raise Inconclusive("no read shows which value applies")
        if mentions(history.about, "conditional") or (
            isinstance(stored, str) and stored.lower() == str(stated).lower()
        ):
            raise Inconclusive("the docs say that it depends on other things")
        detail = {"default": stated, "location": "body", "actual": stored}
        return history.differs(
            "default_differs", f"Without it {ticked(json.dumps(stored)[:40])} is stored.", stored, detail=detail
        )


class DefaultArgument(Experiment[object]):
    """Compares whole replies, so it serves a tool that answers in text, or with no rows at all."""

    name = "default_argument"
    seeks = "default_differs"
    template = "flag_discovery"
    phase = "read"
    rivals: ClassVar = {
        "docs": "leaving it out gets the same reply as sending the default, and another value gets another",
        "default_differs": "leaving it out gets another reply than sending the default, twice alike",
        "changed_meanwhile": "two like calls get different replies",
        "echo": "the reply repeats the argument",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation in reading_tools(docs):
            resource = docs.resource_of(operation)
            if operation in docs.model.listings and (
                docs.operations[operation].result or (resource and resource.create)
            ):
                continue
            for each in docs.inputs(operation):
                if not each.required and (promise := _default(docs, operation, each.name, each.schema)):
                    yield self.check(operation, each.name, _claim(promise), promise)

    async def run(self, probe: Probe) -> None:
        name, stated = probe.check.name, probe.check.value
        omitted = await ask(probe, "omitted", {name: ABSENT})
        if (await ask(probe, "explicit", {name: stated})).body != omitted.body:
            await ask(probe, "omitted again", {name: ABSENT})
            await ask(probe, "explicit again", {name: stated})
            return
        others = probe.docs.choices(probe.check.operation, name, parameter_of(probe).schema)
        others += [not stated] if type(stated) is bool else [] if isinstance(stated, str) else [1, 2]
        for other in [each for each in others if each != stated][:1]:
            await ask(probe, "other", {name: other})

    def judge(self, history: History) -> Verdict:
        omitted, explicit = history.ok("omitted").body, history.ok("explicit").body
        if omitted == explicit:
            if not history.all("other") or history.ok("other").body == omitted:
                raise Inconclusive("no other value was seen to change the reply")
            return holds("for one call")
        if (omitted, explicit) != (history.ok("omitted again").body, history.ok("explicit again").body):
            raise Inconclusive("its replies vary by themselves", "changed_meanwhile")
        words = [set(re.findall(r"\w+", str(each).lower())) for each in (omitted, explicit)]
        added, name = words[1] - words[0], history.check.name.lower()
        sent = set(re.findall(r"\w+", f"{name} {history.check.value}".lower()))
        if name in added or (added and added <= sent and words[0] - words[1] <= {"none", "null", "undefined"}):
            raise Inconclusive("the replies may differ only in repeating the argument", "echo")
        detail = {"default": history.check.value, "location": "query"}
        return history.differs("default_differs", "Leaving it out does not act like sending that.", detail=detail)
