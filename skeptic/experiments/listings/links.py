"""What a filter does when no field is named like it: found by sending it the values that rows have."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from skeptic.contract.model import roles
from skeptic.contract.operations import Parameter
from skeptic.contract.stated import queries as stated
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.experiments.checks import Probe
from skeptic.experiments.listings.sample import Sample, resembles, sent_as, values_for
from skeptic.rig import walks
from skeptic.rig.arguments import leads_elsewhere
from skeptic.rig.walks import Walk

Sense = Literal["keeps", "excludes"]
_GUESSES = 3


@dataclass(frozen=True)
class Link:
    field: str
    value: Json
    sense: Sense


def sense_of(plain: Walk, listed: Walk, field: str, value: Json) -> Sense | None:
    """What a filter did with the rows of a first page that have the value, if that explains what it lists."""
    shown, identity = set(listed.ids), plain.listing.identity
    kept = [row for row in plain.pages[0] if identity(row) in shown]
    dropped = [row for row in plain.pages[0] if identity(row) not in shown]

    def has(row: Json) -> bool:
        return compare.has(dotted.get(row, field), value)

    if not (kept and dropped):
        return None
    if all(resembles(row, field, value) for row in listed.rows) and not any(map(has, dropped)):
        return "keeps"
    is_explained = all(has(row) or compare.is_empty(dotted.get(row, field)) for row in dropped)
    return "excludes" if is_explained and any(map(has, dropped)) and not any(map(has, listed.rows)) else None


def kinship(parameter: Parameter, field: str) -> int:
    """How many words their names share. It only sets the order of the guesses."""
    own = parameter.name if parameter.pointer else parameter.name.partition(".")[2] or parameter.name
    return len(set(roles.stems(own)) & set(roles.stems(field)))


def is_safe_switch(parameter: Parameter, rows: Sample) -> bool:
    return stated.narrows(parameter) or any(
        naming.joined(dotted.last(each)) == naming.joined(parameter.name) for each in rows.fields
    )


async def link_of(probe: Probe, rows: Sample, parameter: Parameter) -> Link | None:
    """These calls are no evidence: each reading makes its own."""
    caller, first = probe.aside(), rows.listed.pages[0]
    caller.private = True

    async def find() -> Link | None:
        guesses = []
        for field in rows.fields:
            values = values_for(probe.docs, rows.view.operation, parameter, rows.pool, field)
            usable = (each for each in values if not parameter.schema.violations(sent_as(parameter, each), reply=False))
            telling = (each for each in usable if 0 < sum(resembles(row, field, each) for row in first) < len(first))
            if (value := next(telling, None)) is not None and "://" not in str(value):
                guesses.append((field, value))
        guesses.sort(key=lambda guess: -kinship(parameter, guess[0]))
        for field, value in guesses[:_GUESSES]:
            listed = await walks.page(caller, rows.view, "link", {parameter.name: sent_as(parameter, value)})
            if sense := sense_of(rows.listed, listed, field, value):
                return Link(field, value, sense)
        return None

    if leads_elsewhere(parameter):
        return None
    return await probe.session.once(("link", rows.view.operation, parameter.name), find)
