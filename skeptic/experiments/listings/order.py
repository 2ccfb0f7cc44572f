"""Rows are not in the documented or requested order."""

from __future__ import annotations

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, roles
from skeptic.core import compare, dotted
from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english import naming
from skeptic.english.mentions import mentions
from skeptic.experiments.checks import Check, Experiment, History, Probe, Verdict, declared, holds
from skeptic.experiments.listings.filters import ignored
from skeptic.experiments.listings.sample import Sample, listings, parameter_of, sample, sent_as, with_role
from skeptic.rig import walks
from skeptic.rig.session import Inconclusive

_SORTS = 8
_PAGES = 4
_MADE = re.compile(r"(?i)creat|added|insert|regist|posted|opened|joined|placed|submitted|made")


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
        plain = [value for value in values if re.fullmatch(r"[a-z]+(@example\.com)?", value)]
        names = [value for value in values if re.fullmatch(r"[A-Z][a-z]+", value)]
        orders.append(values if orders else max(plain, names, key=len))
    # An enum may be ranked in any way.
    if not orders or (described and described.enum) or len(set(orders[0])) < 2:
        return None
    return {
        descending
        for order in orders
        for descending in (False, True)
        if all((a >= b) if descending else (a <= b) for a, b in itertools.pairwise(order))
    }


def _orders(history: History, trials: list[dict[str, Json]]) -> dict[str, Json]:
    """What each sort value should do, for the guard. `descending` is None where the value leaves that open."""
    turned = [trial for trial in trials if "turner" in trial]
    sorts = {t["value"]: {"field": t["field"], "descending": None if t in turned else t["descending"]} for t in trials}
    if not turned:
        return {"sorts": sorts}
    name = turned[0]["turner"]
    ways = {str(trial["inputs"][name]): trial["descending"] for trial in turned}
    return {"sorts": sorts, "sort": history.check.name, "direction": name, "ways": ways}


def _has_enough(so_far: walks.Walk, field: str, pages: int) -> bool:
    return len(so_far.pages) >= pages and len({repr(dotted.get(row, field)) for row in so_far.rows}) > 1


class RequestedOrder(Experiment[object]):
    name = "requested_order"
    seeks = "order_differs"
    template = "ordering"
    phase = "read"
    calls = 6
    rivals: ClassVar = {
        "docs": "each sort value puts the rows in the order of the field that it names",
        "order_differs": "some value gives an order in which that field goes the wrong way",
        "parameter_ignored": "every value gives one and the same wrong order",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            sorts = with_role(docs, operation, "sort")
            for each in sorts or with_role(docs, operation, "direction"):
                promise = declared(operation, each.name, "sorts", each.pointer)
                yield self.check(operation, each.name, "It orders the rows by the field that it names.", promise)

    async def run(self, probe: Probe) -> None:
        rows = await sample(probe)
        trials = list(self._trials(probe, rows))[:_SORTS]
        if not trials:
            raise Inconclusive("none of its values names a field of a row")
        probe.note(trials=trials)
        pages, orders = 2 if probe.is_canary else _PAGES, set()
        for place, trial in enumerate(trials):
            # Small pages can all hold one value, such as the default, so the first walks go on until it changes.
            has_enough = functools.partial(_has_enough, field=trial["field"], pages=pages)
            most = 2 * walks.WINDOW if place < 2 else pages
            listed = await walks.walk(
                probe, rows.view, f"sorted {place}", trial["inputs"], pages=most, until=has_enough
            )
            orders.add(tuple(listed.ids))
        if len(orders) == 1 < len(trials):
            await walks.walk(probe, rows.view, "unsorted", pages=len(listed.exchanges))

    @staticmethod
    def _trials(probe: Probe, rows: Sample) -> Iterator[dict[str, Json]]:
        docs, operation, parameter = probe.docs, rows.view.operation, parameter_of(probe)
        turner = next(iter(with_role(docs, operation, "direction")), None)
        ways = docs.choices(operation, turner.name, turner.schema) or ["asc", "desc"] if turner else []
        if parameter == turner:
            for field in _named_fields(parameter.description or docs.text(operation), rows)[:1]:
                for way in ways:
                    yield {"value": way, "inputs": {parameter.name: way}, "field": field, "descending": _descends(way)}
            return
        legal = [str(each) for each in docs.choices(operation, parameter.name, parameter.schema)]
        guessed = [] if legal else [f for f in rows.fields if directions(docs, operation, rows.pool, f) == set()][:2]
        for value in legal or guessed:
            name, descending = roles.sort_meaning(value, legal)
            fields, inputs = roles.fields_named(name, rows.fields), {parameter.name: sent_as(parameter, value)}
            fields = fields or [each for each in rows.fields if f"`{each}`" in _clause(parameter.description, value)]
            if len(fields) != 1:
                continue
            trial = {"value": value, "field": fields[0], "guessed": not legal}
            if turner and descending is None:
                for way in ways:
                    yield trial | {
                        "inputs": inputs | {turner.name: way},
                        "descending": _descends(way),
                        "turner": turner.name,
                    }
            else:
                stated = _stated_direction(parameter.description, value) if descending is None else None
                yield trial | {"inputs": inputs, "descending": descending if stated is None else stated}

    def judge(self, history: History) -> Verdict:
        trials, operation = history.notes["trials"], history.check.operation
        listed = [history.walk(label) for label in history.rounds("sorted")]
        found = [
            directions(history.docs, operation, each.rows, t["field"]) for t, each in zip(trials, listed, strict=True)
        ]
        wrong = [
            (trial, ways)
            for trial, ways in zip(trials, found, strict=True)
            if ways is not None and (not ways if trial["descending"] is None else trial["descending"] not in ways)
        ]
        if not wrong:
            if not any(found):
                raise Inconclusive("the rows do not differ in the fields that it names")
            return holds(f"for {sum(map(bool, found))} of its values")
        if any(trial.get("guessed") for trial in trials):
            raise Inconclusive("the docs do not say how to name a field in it")
        if mentions(history.about + "\n\n" + history.text, "grouped"):
            raise Inconclusive("the docs say that some rows come first whatever the order")
        rankable = [trial for trial, ways in zip(trials, found, strict=True) if ways is not None]
        if history.all("unsorted") and all(each.ids == history.walk("unsorted").ids for each in listed):
            return ignored(history, "Every value gives the same order.", role="sort", **_orders(history, rankable))
        trial, ways = wrong[0]
        if "turner" in trial and all(each for _, each in wrong):
            # The field is heeded and the direction is not.
            return self._unturned(history, trial, listed, _orders(history, rankable))
        named = roles.stems(roles.sort_meaning(trial["value"], ())[0])
        if not ways and roles.stems(trial["field"])[:-1][: len(named)] == named:
            raise Inconclusive("the field only begins with the name of the sort value, which may mean another")
        if self._is_explained(history, trial):
            raise Inconclusive("the docs say that this value sorts by something else")
        how = "the other way round" if ways else f"not in the order of {ticked(trial['field'])}"
        detail = _orders(history, [each for each in rankable if any(each["field"] == t["field"] for t, _ in wrong)])
        return history.differs("order_differs", f"With {ticked(trial['value'])} the rows are {how}.", detail=detail)

    @staticmethod
    def _unturned(history: History, trial: dict[str, Json], listed: list[walks.Walk], orders: Json) -> Verdict:
        name = trial["turner"]
        if mentions(history.docs.about(history.check.operation, name), "conditional"):
            raise Inconclusive("the docs say that the direction does not always apply")
        kind, observed = "order_differs", "The rows come in the opposite direction."
        by_value = defaultdict(set)
        for each, walked in zip(history.notes["trials"], listed, strict=True):
            by_value[each["value"]].add(tuple(walked.ids))
        if all(len(each) == 1 for each in by_value.values()):
            kind, observed = "parameter_ignored", "Both directions give the same order."
        elif len(by_value[trial["value"]]) == 1:
            observed = f"With {ticked(trial['value'])} both directions give the same order."
        detail = orders | {"role": "sort"}
        return history.differs(kind, observed, parameter=name, claim="It sets the direction.", detail=detail)

    @staticmethod
    def _is_explained(history: History, trial: dict[str, Json]) -> bool:
        """Whether the clause about this value speaks of edits, of sorting as text, or of the reverse of its sign."""
        clauses = [each for each in re.split(r"[.;\n]", history.about) if naming.named_in(trial["value"], each)]
        odd = r"(?i)as (text|strings?)|lexic|despite|actually|historical" + "|edit|updat|modif" * (
            "creat" in trial["field"].lower()
        )
        return any(re.search(odd, clause) and clause.count("`") <= 4 and "," not in clause for clause in clauses)


def _descends(way: str) -> bool:
    return way.lower().startswith("desc")


def _clause(description: str, value: str) -> str:
    return next((each for each in re.split(r"[.;,\n]", description) if f"`{value}`" in each), "")


def _stated_direction(description: str, value: str) -> bool | None:
    clause = _clause(description, value).replace("`", "")
    down = re.search(r"(?i)descending|(newest|latest|highest|largest|most recent)[\w ]* first", clause)
    up = re.search(r"(?i)ascending|(oldest|earliest|lowest|smallest)[\w ]* first", clause)
    return bool(down) if bool(down) != bool(up) else None


def _named_fields(sentence: str, rows: Sample) -> list[str]:
    """The fields that a sentence about order may mean."""
    fields = [path for path in rows.fields if identity.own_member(path) == path]
    quoted = [
        path
        for path in fields
        if re.search(rf"(`-?|\b(?=\S+ \(?(a|de)sc)){re.escape(dotted.last(path))}[`, ]", sentence)
    ]
    after_by = re.search(r"(?i)\bby (?:their |the |its )?(\w+(?: \w+)?)", sentence)
    after_by = after_by or re.search(r"(?i)\b(?:lowest|highest|smallest|largest) (\w+(?: \w+)?) first", sentence)
    phrases = [after_by[1], after_by[1].split()[0]] if after_by else []
    named = next(filter(None, (roles.fields_named(phrase, fields) for phrase in phrases)), [])
    if (
        quoted
        or named
        or not re.search(
            r"(?i)newest|oldest|latest|earliest|recent|chronolog|soonest|in the order|creation|insertion", sentence
        )
    ):
        return quoted or named
    times = [path for path in fields if any(_is_time(path, dotted.get(row, path)) for row in rows.pool)]
    # "Newest" can go by a time of creation that rows do not show.
    is_by_age = re.search(r"(?i)newest|oldest|recent|in the order|creation|insertion", sentence)
    return [] if is_by_age and not any(_MADE.search(path) for path in times) else times


def _is_time(path: str, value: Json) -> bool:
    is_stamp = _MADE.search(path) or naming.words(path)[-1:] in (("at",), ("on",), ("time",), ("timestamp",))
    return bool(compare.instant(value) or (is_stamp and (compare.number(value) or 0) > 1e8))


class StatedOrder(Experiment[object]):
    name = "stated_order"
    seeks = "order_differs"
    template = "ordering"
    phase = "read"
    calls = 3
    rivals: ClassVar = {
        "docs": "the rows come in the stated order",
        "order_differs": "no field that the docs may mean goes in the stated direction",
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, _ in listings(docs):
            if promise := docs.promise(operation, None, "order"):
                yield self.check(operation, None, f"Rows come in {promise.value}ending order.", promise)

    async def run(self, probe: Probe) -> None:
        rows = await sample(probe)
        probe.note(fields=_named_fields(probe.check.quote, rows))
        await walks.walk(probe, rows.view, "plain", pages=_PAGES)

    def judge(self, history: History) -> Verdict:
        rows, descending, fields = history.walk("plain").rows, history.check.value == "desc", history.notes["fields"]
        found = {field: directions(history.docs, history.check.operation, rows, field) for field in fields}
        if any(ways and descending in ways for ways in found.values()):
            return holds(f"over {len(rows)} rows")
        if not found or None in found.values():
            raise Inconclusive("the docs do not say by which field, or the rows do not differ in it")
        if mentions(history.text, "grouped"):
            raise Inconclusive("the docs say that some rows come first whatever the order")
        field = next((each for each in fields if _MADE.search(each)), fields[0])
        observed = "The rows come the other way round." if found[field] else "The rows are not in that order."
        return history.differs(
            "order_differs", observed, detail={"sorts": {"": {"field": field, "descending": descending}}}
        )
