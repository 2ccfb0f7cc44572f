"""A filter matches otherwise than documented: case, prefix, any or all."""

from __future__ import annotations

import itertools
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.operations import Parameter
from skeptic.contract.stated import filters as stated
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.sample import (
    Sample,
    handle_by,
    handles,
    ignores_case,
    lacks,
    listings,
    other_fields,
    parameter_of,
    promised,
    sample,
    sent_as,
    walk_to,
    with_role,
)
from skeptic.kinds.match_differs import MATCH_DIFFERS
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


def _is_plain(text: str, shortest: int) -> bool:
    """No server would take any of it for syntax."""
    is_safe = set(text) <= {*string.ascii_letters, *string.digits, *"_@.-"}
    return is_safe and shortest <= len(text) <= 61 and text[0].isalpha()


def _mismatch(history: History, observed: str) -> Fault:
    return history.saw(
        MATCH_DIFFERS,
        observed,
        detail=MATCH_DIFFERS.detail(
            field=history.notes["field"],
            match=promised(history, "match"),
            ignore_case=ignores_case(history),
            combine=promised(history, "combine"),
        ),
    )


@dataclass(frozen=True)
class Matched:
    own_value_is_told_from_nonsense: bool
    altered_value_acts_as_stated: bool | None = None
    another_field_matches: bool | None = None
    wording: str = ""


class TextMatch(Experiment[Matched]):
    name = "text_match"
    seeks = "match_differs"
    template = "flag_discovery"
    phase = "read"
    rivals: ClassVar = {
        "docs": predicts(
            "an altered value finds the row, or does not, as documented",
            own_value_is_told_from_nonsense=True,
            altered_value_acts_as_stated=True,
        ),
        "match_differs": predicts(
            "it does the opposite, while the exact value finds the row and nonsense does not",
            own_value_is_told_from_nonsense=True,
            altered_value_acts_as_stated=False,
            another_field_matches=False,
        ),
        "no_filtering": predicts(
            "it does not tell a row's own value from nonsense", own_value_is_told_from_nonsense=False
        ),
        "other_field": predicts(
            "another field of the row matches as documented, and the filter may act on it",
            own_value_is_told_from_nonsense=True,
            altered_value_acts_as_stated=False,
            another_field_matches=True,
        ),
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
                        if rule in _TRIALS and not (type == "match" and stated.searches_words(each)):
                            yield self.check(operation, each.name, _CLAIMS[rule], promise, rule)

    async def run(self, probe: Probe) -> None:
        parameter, rows = parameter_of(probe), await sample(probe, at_least=1)
        for field in self._fields(probe, rows)[:3]:
            texts = (
                (row, each) for row in rows.pool for each in handles(dotted.get(row, field)) if isinstance(each, str)
            )
            shortest = 2 if probe.check.variant.startswith("case") else 4
            row, value = next(((r, v) for r, v in texts if _is_plain(v, shortest)), (None, ""))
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

    def observe(self, history: History) -> Matched:
        exact, identity = history.walk("exact"), history.notes["row"]
        if identity not in exact.ids or identity in history.walk("nonsense").ids:
            return Matched(False)
        for how, should_list, observed in _TRIALS[history.check.variant]:
            if lacks(history.walk(how), exact, identity) == should_list:
                row = exact.rows[exact.ids.index(identity)]
                return Matched(True, False, not should_list and _is_found_otherwise(history, row, how), observed)
        return Matched(True, True)

    def extent(self, history: History, seen: Matched) -> str:
        return "for one row's value"

    def faults(self, history: History, seen: Matched, kind: str) -> Iterator[Fault]:
        yield _mismatch(history, seen.wording)


def _is_found_otherwise(history: History, row: Json, how: str) -> bool:
    """Whether an honest filter on some other field of the row would keep it for the altered value."""
    field, match, sent = (
        history.notes["field"],
        promised(history, "match"),
        _altered(history.notes.get("value", ""), how),
    )
    texts = [str(each) for path in other_fields([row], field) for each in handles(dotted.get(row, path))]
    if how != "case":
        sent, texts = sent.casefold(), [each.casefold() for each in texts]
    found = [each for each in texts if sent and sent in each]
    return any({"exact": each == sent, "prefix": each.startswith(sent)}.get(match, True) for each in found)


def _holds_one(docs: Docs, operation: str, parameter: Parameter) -> bool:
    """Whether the filter's field has one value, so that a list of them can only mean any of them."""
    row = docs.row_schema(operation)
    fields = row.fields(depth=2) if row else {}
    field = fields.get(roles.filter_field(parameter, fields) or "")
    return field is not None and field.type in ("string", "integer") and not stated.has_own_rule_for_several(parameter)


@dataclass(frozen=True)
class Combined:
    each_value_picks_its_row: bool
    pair_acts_as_stated: bool | None = None
    listed: int = 0  # of the two rows


class SeveralValues(Experiment[Combined]):
    name = "several_values"
    seeks = "match_differs"
    template = "flag_discovery"
    phase = "read"
    rivals: ClassVar = {
        "docs": predicts(
            "a row that has just one of two values is listed for the pair, or is not, as documented",
            each_value_picks_its_row=True,
            pair_acts_as_stated=True,
        ),
        "match_differs": predicts(
            "it is the other way round, while each value alone picks the right rows",
            each_value_picks_its_row=True,
            pair_acts_as_stated=False,
        ),
        "no_filtering": predicts("each value alone does not pick the right rows", each_value_picks_its_row=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            for each in with_role(docs, operation, "filter"):
                promise = docs.promise(operation, each.name, "combine")
                if promise and stated.takes_several(each):
                    yield self.check(operation, each.name, f"A row must have {promise.value} of the values.", promise)
                elif each.schema.type == "array" and _holds_one(docs, operation, each):
                    implied = self.check(operation, each.name, "A row must have any of the values.", "combine")
                    yield replace(implied, value="any")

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

    def observe(self, history: History) -> Combined:
        identities = history.notes["rows"]
        alone = [history.walk(f"alone {place}") for place in (0, 1)]
        if any(identities[n] not in alone[n].ids or identities[1 - n] in alone[n].ids for n in (0, 1)):
            return Combined(False)
        both = [history.walk(f"both {place}") for place in (0, 1)]
        if not all(identities[n] in both[n].ids or both[n].complete for n in (0, 1)):
            raise Inconclusive("the listing is too long to show that a row is not in it")
        listed = sum(identities[n] in both[n].ids for n in (0, 1))
        return Combined(True, listed == (2 if history.check.value == "any" else 0), listed)

    def extent(self, history: History, seen: Combined) -> str:
        return "for two values"

    def faults(self, history: History, seen: Combined, kind: str) -> Iterator[Fault]:
        observed = (
            "A row must have all of the values.",
            "Only one of the values is used.",
            "One of the values is enough.",
        )
        yield _mismatch(history, observed[seen.listed])
