"""What the experiments on listings share: a sample of rows, and ways to choose filter values from it."""

from __future__ import annotations

import string
from collections.abc import Iterator
from dataclasses import dataclass

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Parameter
from skeptic.contract.stated import queries
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.listing import Listing
from skeptic.experiments.checks import History, Probe
from skeptic.ledger.exchange import Exchange
from skeptic.rig import paging_trial, stock, walks
from skeptic.rig.session import Disturbed, Inconclusive
from skeptic.rig.shared_pages import Sharer
from skeptic.rig.walks import View, Walk
from skeptic.targets.custody.replies import key_of

_CATCH_ALLS = ("all", "any", "both", "none", "*", "")


def listings(docs: Docs) -> Iterator[tuple[str, Listing]]:
    return ((key, listing) for key, listing in docs.model.listings.items() if key in docs.operations)


def lists_at_home(docs: Docs, resource: Resource, *, or_referred: bool = False) -> list[str]:
    """The listings that a new row's own parents, and perhaps the rows that it must refer to, are enough to address."""
    bindings, home = docs.model.bindings, set(resource.parents)
    if or_referred and resource.create:
        home |= {each.reference for each in docs.form(resource.create).values() if each.reference and each.required}
    return [key for key in resource.lists if {name for name, _ in bindings.get(key, {}).values()} <= home]


def with_role(docs: Docs, operation: str, *wanted: roles.Role) -> list[Parameter]:
    listing = docs.model.listings.get(operation)
    return [each for each in docs.inputs(operation) if roles.role_of(each, listing) in wanted and not each.deprecated]


def parameter_of(reading: Probe | History) -> Parameter:
    parameter = reading.docs.input(reading.check.operation, reading.check.parameter)
    if parameter is None:
        raise Inconclusive("the description no longer has this parameter")
    return parameter


def promised(history: History, type: str) -> Json:
    return history.docs.promised(history.check.operation, history.check.name, type)


def ignores_case(history: History) -> bool | None:
    """None where the docs leave it open."""
    return True if promised(history, "case_insensitive") else False if promised(history, "case_sensitive") else None


@dataclass(frozen=True)
class Sample:
    view: View
    listed: Walk
    pool: list[dict[str, Json]]  # the rows to take values from: ours when there are enough

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(path for row in self.pool[:50] for path, _ in dotted.leaves(row, depth=2)))

    def identity(self, row: Json) -> str:
        return self.listed.listing.identity(row)


async def view_of(probe: Probe, *, to_walk: bool = True) -> View:
    """Before the first walk, a guess at how the listing pages is put to the test."""
    operation = probe.check.operation
    view = probe.rows.finder.view(operation, await probe.rows.scope_for(operation, "shelf"))
    if to_walk:
        await paging_trial.settle(probe.session, view, is_stocked=True)
    return view


async def sample(probe: Probe, *, at_least: int = 2) -> Sample:
    """Rows to choose values from. They are no evidence until a reading cites them."""
    view = await view_of(probe)
    caller = probe.aside()
    caller.sharer = probe.sharer and Sharer("sample", since=0)
    listed = await probe.session.once(("sample", view.operation), lambda: walks.walk(caller, view, ""))
    rows = [row for row in listed.read().rows if isinstance(row, dict)]
    resource = probe.docs.resource_of(view.operation)
    keys = {row.key for row in probe.rows.specimens[resource.name]} if resource else set()
    own = [row for row in rows if resource and key_of(resource, row) in keys]
    probe.private = len(own) < 3 or (resource is not None and len(stock.ordinary(probe.rows, resource)) < 3)
    if len(rows) < at_least:
        raise too_few(probe, len(rows))
    return Sample(view, listed, rows if probe.private else own)


def too_few(probe: Probe, count: int) -> Inconclusive:
    remedy = "" if probe.session.custody.allow_writes else "; --allow-writes would add some"
    return Inconclusive(f"only {count} rows can be listed{remedy}", "few_rows")


def handles(value: Json, by: str = "name") -> list[Json]:
    """What a filter could be given to pick this value: itself, the items of a list, or an object's name or id."""
    if isinstance(value, list):
        return [each for item in value for each in handles(item, by)]
    if isinstance(value, dict) and "data" in value:
        return handles(value["data"], by)
    if isinstance(value, dict):
        names = ("name", "title", "slug", "id") if by == "name" else ("id",)
        return [value[name] for name in names if isinstance(value.get(name), str | int)][:1]
    return [] if compare.is_empty(value) else [value]


def handle_by(parameter: Parameter) -> str:
    item = parameter.schema.items or parameter.schema
    return "id" if item.type == "integer" or parameter.name.lower().endswith(("id", "ids")) else "name"


def values_for(docs: Docs, operation: str, parameter: Parameter, rows: list[Json], field: str) -> list[Json]:
    """Legal values of a filter: first those that rows have."""
    seen = [each for row in rows for each in handles(dotted.get(row, field), handle_by(parameter))]
    item = parameter.schema.items or parameter.schema
    legal = [True, False] if item.type == "boolean" else docs.choices(operation, parameter.name, parameter.schema)
    if legal:
        values = [each for each in seen if each in legal] + legal
    else:
        numeric = item.type in ("integer", "number")
        values = [each for each in seen if not numeric or type(each) in (int, float)]
    return [each for each in dict.fromkeys(values) if each not in _CATCH_ALLS and len(str(each)) <= 100]


def sent_as(parameter: Parameter, *values: Json) -> Json:
    if parameter.schema.type == "array":
        return list(values)
    return values[0] if len(values) == 1 else ",".join(map(str, values))


def resembles(row: Json, field: str, value: Json) -> bool:
    """Whether any usual way of matching would keep this row."""
    found = dotted.get(row, field)
    texts = [str(each).casefold() for by in ("name", "id") for each in handles(found, by)]
    return compare.has(found, value) or (isinstance(value, str) and any(value.casefold() in text for text in texts))


def needs_no_escape(value: Json) -> bool:
    """Whether it is a short text of which no server would take a part for syntax."""
    allowed = {*string.ascii_letters, *string.digits, *" @.-"}
    return isinstance(value, str) and value[:1].isalpha() and len(value) <= 60 and set(value) <= allowed


def longest_word(text: str) -> str:
    return max("".join(each if each.isalpha() else " " for each in text).split(), key=len, default="")


def searching(probe: Probe, rows: Sample, *, at_least: int) -> Iterator[tuple[Parameter, str, Json]]:
    """Searches, each with a field and the start of a word that some rows have in it and others do not."""
    every = rows.listed.rows
    texts = ((field, dotted.get(row, field)) for field in rows.fields for row in rows.pool[:8])
    starts = dict.fromkeys((field, longest_word(text)[:6]) for field, text in texts if needs_no_escape(text))
    fitting = [each for each in starts if at_least <= sum(resembles(row, *each) for row in every) < len(every)]
    for parameter in with_role(probe.docs, rows.view.operation, "search"):
        told = queries.fields_mentioned(probe.docs, rows.view.operation, parameter, rows.fields)
        for field, value in sorted(fitting, key=lambda each: each[0] not in told)[:1]:
            yield parameter, field, value


def narrowing(probe: Probe, rows: Sample, *, at_least: int = 1) -> Iterator[tuple[Parameter, str, Json]]:
    """Filters, with their field and a value, that keep some of the sample and drop the rest."""
    operation, every = rows.view.operation, rows.listed.rows
    for parameter in with_role(probe.docs, operation, "filter"):
        if field := roles.filter_field(parameter, rows.fields):
            values = values_for(probe.docs, operation, parameter, rows.pool, field)[:8]
            counts = [(sum(resembles(row, field, value) for row in every), place) for place, value in enumerate(values)]
            if fitting := [each for each in counts if at_least <= each[0] < len(every)]:
                yield parameter, field, values[min(fitting)[1]]


def steady(before: Walk, after: Walk) -> list[str]:
    """The rows that were listed both before and after."""
    still = set(after.ids)
    return [each for each in before.ids if each in still]


def unchanged(before: Walk, after: Walk) -> Walk:
    if before.ids != after.ids:
        raise Disturbed("the listing changed during the reading", "changed_meanwhile")
    return before


def told_apart(history: History, walked: Walk) -> Walk:
    """The walk, unless its repeated ids may be different rows."""
    listing, resource = walked.listing, history.docs.resource_of(walked.listing.operation)
    is_read_by_it = resource and resource.read and resource.key == [listing.id]
    is_given = history.docs.settings.vouches("listings", listing.operation, "id")
    has_twins = any(len(set(walked.identities(page))) < len(page) for page in walked.pages)
    if not is_given and (has_twins or (walked.has_namesakes and not is_read_by_it)):
        raise Inconclusive("no field was seen to tell its rows apart; name one as `id` under [listings]")
    return walked


def splits(field: str, kept: list[Json], dropped: list[Json]) -> bool:
    """Whether this field alone says which rows a filter keeps."""
    sides = [{repr(dotted.get(row, field)) for row in rows} for rows in (kept, dropped)]
    return all(sides) and not sides[0] & sides[1]


def other_fields(rows: list[Json], field: str | None) -> list[str]:
    return [path for path in dict.fromkeys(path for row in rows for path, _ in dotted.leaves(row)) if path != field]


def lacks(listed: Walk, control: Walk, identity: str) -> bool:
    """Whether a row of the control is surely not in the other listing, though that may be only a window."""
    if identity in listed.ids:
        return False
    if listed.complete or control.ids.index(identity) < len(listed.ids) // 2:
        return True
    raise Inconclusive("the listing is too long to show that a row is not in it")


async def walk_to(probe: Probe, rows: Sample, label: str, inputs: dict[str, Json], identity: str) -> Walk:
    return await walks.walk(probe, rows.view, label, inputs, until=lambda so_far: identity in so_far.ids)


def sent(exchange: Exchange, name: str | None) -> Json:
    return walks.asked(exchange).get(name or "")
