"""Whether rows are in the order of a field, and how a sort that lists no values is written."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Parameter
from skeptic.contract.stated import queries as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.experiments.checks import Probe
from skeptic.experiments.listings.sample import Sample, sent_as, with_role
from skeptic.rig import walks

_FIELDS = 3


def _is_word(text: str) -> bool:
    return text.isascii() and text.isalpha()


def directions(docs: Docs, operation: str, rows: list[Json], field: str) -> set[bool] | None:
    """The directions (True is descending) in which the rows are ordered by a field; None if they cannot tell."""
    values = [value for row in rows if not compare.is_empty(value := dotted.get(row, field))]
    schema = docs.row_schema(operation)
    described = schema.at(field) if schema else None
    orders: list[list[Json]] = []
    if all(compare.magnitude(value) is not None for value in values):
        orders.append([compare.magnitude(value) for value in values])
    is_amount = bool(orders and described and described.places)
    if not is_amount and all(isinstance(value, str) and not compare.instant(value) for value in values):
        # Collations disagree about case, spaces and symbols, so only plain words are compared.
        plain = [value for value in values if _is_word(value.removesuffix("@example.com")) and value.islower()]
        names = [value for value in values if _is_word(value) and value[0].isupper() and value[1:].islower()]
        orders.append(values if orders else max(plain, names, key=len))
    # An enum may be ranked in any way, and base64 is not in the order of what it holds.
    if not orders or (described and (described.enum or described.format == "byte")) or len(set(orders[0])) < 2:
        return None
    return {
        descending
        for order in orders
        for descending in (False, True)
        if all((a >= b) if descending else (a <= b) for a, b in itertools.pairwise(order))
    }


def descends(way: str) -> bool:
    return way.lower().startswith("desc")


def turner_of(docs: Docs, operation: str) -> tuple[Parameter | None, list[str]]:
    """The input that sets the direction, and those of its values that name one."""
    turner = next(iter(with_role(docs, operation, "direction")), None)
    ways = docs.choices(operation, turner.name, turner.schema) or ["asc", "desc"] if turner else []
    return turner, [way for way in ways if str(way).lower().startswith(("asc", "desc"))]


@dataclass(frozen=True)
class Spelling:
    sort: Parameter
    forms: tuple[str, str]  # upwards and downwards
    beside: tuple[dict[str, Json], dict[str, Json]]  # what goes with each
    field: str  # the one that it was seen to order both ways

    def value(self, field: str, descending: bool) -> str:
        return self.forms[descending].format(dotted.last(field))

    def inputs(self, field: str, descending: bool) -> dict[str, Json]:
        return {self.sort.name: sent_as(self.sort, self.value(field, descending)), **self.beside[descending]}


async def spelling_of(probe: Probe, rows: Sample, sort: Parameter) -> Spelling | None:
    """The first spelling that turns some field both ways. These calls are no evidence."""
    docs, operation, caller = probe.docs, rows.view.operation, probe.aside()
    plain = {field: directions(docs, operation, rows.listed.pages[0], field) for field in rows.fields}
    ranked = [field for field, ways in plain.items() if ways is not None]
    told = stated.fields_mentioned(docs, operation, sort, ranked)
    # The field that the rows already go by is the likeliest to be sortable.
    fields = sorted(ranked, key=lambda each: (each not in told, not plain[each], each.count(".")))[:_FIELDS]
    worked, spellings = probe.rows.finder.spellings, list(stated.sort_spellings(sort))
    guesses = [Spelling(sort, forms, ({}, {}), field) for field in fields for forms in spellings]
    turner, ways = turner_of(docs, operation)
    if turner and len(ways) == 2:
        up, down = ({turner.name: way} for way in sorted(ways, key=descends))
        guesses = [Spelling(sort, ("{}", "{}"), (up, down), field) for field in fields]

    async def turns(guess: Spelling) -> bool:
        for descending in sorted((False, True), key=lambda way: way in (plain[guess.field] or ())):
            listed = await walks.page(caller, rows.view, "spelling", guess.inputs(guess.field, descending))
            if directions(docs, operation, listed.rows, guess.field) != {descending}:
                return False
        return True

    async def find() -> Spelling | None:
        for guess in sorted(guesses, key=lambda each: each.forms not in worked):
            if await turns(guess):
                worked.add(guess.forms)
                return guess
        return None

    return await probe.session.once(("sort spelling", operation, sort.name), find)
