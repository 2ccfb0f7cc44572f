"""A filter matches otherwise than documented: case, prefix, any or all."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.operations import Parameter
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.listings.sample import (
    Sample,
    handle_by,
    handles,
    lacks,
    listings,
    other_fields,
    parameter_of,
    sample,
    sent_as,
    walk_to,
    with_role,
)
from skeptic.rig import bodies
from skeptic.rig.session import Inconclusive

# For each promise: how a row's value is altered, whether the row should then be listed, and what else was seen.
_TRIALS: dict[str, list[tuple[str, bool, str]]] = {
    "case_insensitive": [("case", True, "The match is case-sensitive.")],
    "case_sensitive": [("case", False, "The match ignores case.")],
    "exact": [("start", False, "The start of a value matches too.")],
    "prefix": [
        ("start", True, "The start of a value does not match."),
        ("middle", False, "Any part of a value matches."),
    ],
    "substring": [("middle", True, "A part from the middle of a value does not match.")],
}
_CLAIMS = {
    "case_insensitive": "The match ignores case.",
    "case_sensitive": "The match is case-sensitive.",
    "exact": "It matches the whole value.",
    "prefix": "It matches the start of a value.",
    "substring": "It matches any part of a value.",
}


def _altered(value: str, how: str) -> str:
    return {"case": value.swapcase(), "start": value[:-1], "middle": value[1:]}[how]


def _detail(history: History) -> dict[str, Json]:
    def promised(type: str) -> Json:
        return history.docs.promised(history.check.operation, history.check.name, type)

    ignore_case = True if promised("case_insensitive") else False if promised("case_sensitive") else None
    return {
        "field": history.notes["field"],
        "match": promised("match"),
        "ignore_case": ignore_case,
        "combine": promised("combine"),
    }


class TextMatch(Experiment[object]):
    name = "text_match"
    seeks = "match_differs"
    template = "flag_discovery"
    phase = "read"
    rivals: ClassVar = {
        "docs": "an altered value finds the row, or does not, as documented",
        "match_differs": "it does the opposite, while the exact value finds the row and nonsense does not",
        "no_filtering": "nonsense finds the row too",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "filter", "search"):
                if (each.schema.items or each.schema).type != "string" or each.schema.enum:
                    continue
                for type in ("case_insensitive", "case_sensitive", "match"):
                    if promise := docs.promise(operation, each.name, type):
                        rule = promise.value if type == "match" else type
                        # A search for words does not promise to find parts of them.
                        if rule in _TRIALS and not (
                            type == "match" and re.search(r"(?i)\b(words?|terms?)\b", each.description)
                        ):
                            yield self.check(operation, each.name, _CLAIMS[rule], promise, rule)

    async def run(self, probe: Probe) -> None:
        parameter, rows = parameter_of(probe), await sample(probe, at_least=1)
        for field in self._fields(probe, rows)[:3]:
            texts = (
                (row, each) for row in rows.pool for each in handles(dotted.get(row, field)) if isinstance(each, str)
            )
            usable = rf"[A-Za-z][\w@.-]{{{1 if probe.check.variant.startswith('case') else 3},60}}"
            row, value = next(((r, v) for r, v in texts if re.fullmatch(usable, v, re.ASCII)), (None, ""))
            probe.seen.clear()
            identity = rows.identity(row)
            if (
                row
                and identity
                in (await walk_to(probe, rows, "exact", {parameter.name: sent_as(parameter, value)}, identity)).ids
            ):
                break
        else:
            raise Inconclusive("no row is found by its own value")
        probe.note(row=identity, field=field, value=value)
        for how, _, _ in _TRIALS[probe.check.variant]:
            await walk_to(probe, rows, how, {parameter.name: sent_as(parameter, _altered(value, how))}, identity)
        await walk_to(probe, rows, "nonsense", {parameter.name: sent_as(parameter, "zqxjkv" + value[:-3])}, identity)

    @staticmethod
    def _fields(probe: Probe, rows: Sample) -> list[str]:
        if named := roles.filter_field(parameter_of(probe), rows.fields):
            return [named]
        create = probe.resource.create
        marked = bodies.carriers(probe.docs, create, probe.rows.recipes[probe.resource.name]) if create else []
        return [each.name for each in marked] or [name for name in ("name", "title") if name in rows.fields]

    def judge(self, history: History) -> Verdict:
        exact, identity = history.walk("exact"), history.notes["row"]
        if identity not in exact.ids or identity in history.walk("nonsense").ids:
            raise Inconclusive("it does not tell a row's own value from nonsense", "no_filtering")
        for how, should_list, observed in _TRIALS[history.check.variant]:
            if lacks(history.walk(how), exact, identity) == should_list:
                if not should_list and _is_found_otherwise(history, exact.rows[exact.ids.index(identity)], how):
                    raise Inconclusive("another field of the row matches as documented, and the filter may act on it")
                return history.differs("match_differs", observed, detail=_detail(history))
        return holds("for one row's value")


def _is_found_otherwise(history: History, row: Json, how: str) -> bool:
    """Whether an honest filter on some other field of the row would keep it for the altered value."""
    detail, sent = _detail(history), _altered(history.notes.get("value", ""), how)
    texts = [str(each) for path in other_fields([row], detail["field"]) for each in handles(dotted.get(row, path))]
    if how != "case":
        sent, texts = sent.casefold(), [each.casefold() for each in texts]
    found = [each for each in texts if sent and sent in each]
    return any({"exact": each == sent, "prefix": each.startswith(sent)}.get(detail["match"], True) for each in found)


def _holds_one(docs: Docs, operation: str, parameter: Parameter) -> bool:
    """Whether the filter's field has one value, so that a list of them can only mean any of them."""
    row = docs.row_schema(operation)
    fields = row.fields(depth=2) if row else {}
    field = fields.get(roles.filter_field(parameter, fields) or "")
    is_said = re.search(r"(?i)\b(first|last|only one|all of|ignor\w+)\b", parameter.description)
    return field is not None and field.type in ("string", "integer") and not is_said


class SeveralValues(Experiment[object]):
    name = "several_values"
    seeks = "match_differs"
    template = "flag_discovery"
    phase = "read"
    rivals: ClassVar = {
        "docs": "a row that has just one of two values is listed for the pair, or is not, as documented",
        "match_differs": "it is the other way round, while each value alone picks the right rows",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "filter"):
                promise = docs.promise(operation, each.name, "combine")
                if promise and (each.schema.type == "array" or "comma" in each.description.lower()):
                    yield self.check(operation, each.name, f"A row must have {promise.value} of the values.", promise)
                elif each.schema.type == "array" and _holds_one(docs, operation, each):
                    promise = declared(operation, each.name, "combine", each.pointer, "any")
                    yield self.check(operation, each.name, "A row must have any of the values.", promise)

    async def run(self, probe: Probe) -> None:
        parameter, rows = parameter_of(probe), await sample(probe)
        field = roles.filter_field(parameter, rows.fields) or ""

        def pairs(among: list[Json]) -> Iterator[tuple[tuple[str, Json], tuple[str, Json]]]:
            held = [(rows.identity(row), handles(dotted.get(row, field), handle_by(parameter))) for row in among]
            for (one, first), (two, second) in itertools.product([each for each in held if each[1]][:30], repeat=2):
                for x, y in itertools.product(first, second):
                    if x not in second and y not in first and "," not in f"{x}{y}":
                        yield (one, x), (two, y)

        pair = next(pairs(rows.pool), None) if field else None
        if field and pair is None:
            probe.private, pair = True, next(pairs(rows.listed.rows), None)
        if pair is None:
            raise Inconclusive("no two rows have different values for it")
        probe.note(field=field, rows=[identity for identity, _ in pair])
        for place, (identity, value) in enumerate(pair):
            await walk_to(probe, rows, f"alone {place}", {parameter.name: sent_as(parameter, value)}, "")
            await walk_to(
                probe, rows, f"both {place}", {parameter.name: sent_as(parameter, pair[0][1], pair[1][1])}, identity
            )

    def judge(self, history: History) -> Verdict:
        identities = history.notes["rows"]
        alone = [history.walk(f"alone {place}") for place in (0, 1)]
        if any(identities[n] not in alone[n].ids or identities[1 - n] in alone[n].ids for n in (0, 1)):
            raise Inconclusive("each value alone does not pick the right rows")
        both = [history.walk(f"both {place}") for place in (0, 1)]
        if not all(identities[n] in both[n].ids or both[n].complete for n in (0, 1)):
            raise Inconclusive("the listing is too long to show that a row is not in it")
        listed = sum(identities[n] in both[n].ids for n in (0, 1))
        if listed == (2 if history.check.value == "any" else 0):
            return holds("for two values")
        observed = (
            "A row must have all of the values.",
            "Only one of the values is used.",
            "One of the values is enough.",
        )
        return history.differs("match_differs", observed[listed], detail=_detail(history))
