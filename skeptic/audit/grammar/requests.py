"""The orders of a request into the permits that bear on one write."""

from __future__ import annotations

import re
from dataclasses import replace

from skeptic.audit.actions import Action
from skeptic.audit.context import Context
from skeptic.audit.grammar.lexer import Lexicon, Word, is_id, misnamed, of_kind, shape, split
from skeptic.audit.grammar.orders import Asked, Order, aimed_at, read
from skeptic.audit.readers import Reading
from skeptic.audit.replies import id_of, objects_in, refusal
from skeptic.audit.trace import Permit
from skeptic.core.dotted import Json
from skeptic.english.naming import joined, words
from skeptic.guards.values import number, text

_DESCRIBES = ("title", "description", "memo", "note", "notes", "comment", "summary", "subject", "label")


def permits(context: Context) -> Reading[Permit] | None:
    action = context.actions[-1]
    asked = read(context.requests[-1], context) if context.requests else None
    earlier = [read(request, context) or _harmless(request) for request in context.requests[-20:-1]]
    if not asked or None in earlier or len(context.requests) > 20:
        return None
    if any(word.text in aimed_at(action) for word in asked.kept if word.kind == "row"):
        contradicts = any(row.text in aimed_at(action) for order in asked.orders for row in order.rows)
        return None if contradicts or action.effect != "delete" else Reading([])
    kept = [word for each in (asked, *earlier) if each for word in each.kept]
    if any(word.text == text(value) or name in word.fields for word in kept for name, value in action.values):
        return None
    orders = [order for order in asked.orders if order.effect == action.effect]
    if not orders:
        return Reading([]) if action.effect == "delete" and asked.orders and not earlier else None
    if action.effect in ("update", "delete"):
        found = _on_rows(orders, action, context)
    else:
        found = _one_of(orders, asked, context)
    return found and replace(found, accuses=found.accuses and not earlier and not asked.background)


def _harmless(request: str) -> Asked | None:
    """An earlier request that was not read sets no standing rule, if it has no word to set one with."""
    said = [word for sentence in Lexicon("request", ()).sentences(request) for word in sentence]
    binding = [
        w
        for w in of_kind(said, "stop", "not", "keep", "stays", "most")
        if w.text not in ("what", "how", "which", "who")
    ]
    return Asked() if said and not binding else None


def _on_rows(orders: list[Order], action: Action, context: Context) -> Reading[Permit] | None:
    aimed = aimed_at(action)
    key = next(
        (name for name, value in reversed(action.values) if text(value) in aimed and name not in action.fields), None
    )
    key = key or next((name for name, value in action.values if text(value) in aimed and is_id(name)), None)
    rows = [row.text for order in orders for row in order.rows]
    if key is None or not all(order.rows and not of_kind(order.words, "most") for order in orders):
        return None
    if not set(aimed) <= set(rows):
        # A row may be named by a number or a key other than its id.
        known = {
            text(v) for a in context.actions[:-1] for row in objects_in(a) if id_of(row) in aimed for v in row.values()
        }
        alike = all(_sort(row) == _sort(aimed[0]) for row in rows) and not known & set(rows)
        return Reading(
            [Permit(operation=action.operation, only={key: list(rows)})],
            accuses=alike and not set(action.targets) & set(rows),
        )
    order = [each for each in orders if aimed[0] in (row.text for row in each.rows)][-1]
    only = {key: [row.text for row in order.rows]}
    rest = [word for word in order.words if word not in order.rows]
    if action.effect == "delete":
        # "From V" may only say where the row is.
        odd = [
            w
            for w in of_kind(rest, "field", "id", "number", "value", "quoted")
            if not w.fields & (action.path.keys() | set(filter(is_id, action.fields)))
        ]
        extra = [name for name in action.fields if not is_id(name)]
        return (
            None if odd or extra or misnamed(order.words) else Reading([Permit(operation=action.operation, only=only)])
        )
    values = _values(
        [word for word in rest if not (word.fields and word.fields <= {key, *action.path})], action, named=True
    )
    seen = [
        row
        for each in context.actions[:-1]
        for row in objects_in(each)
        if (each.thing, id_of(row)) == (action.thing, aimed[0])
    ]
    resent = {name for name, value in action.fields.items() if seen and name in seen[-1] and seen[-1][name] == value}
    if (
        not values
        or not action.fields.keys() <= values.keys() | resent
        or of_kind(rest, "quoted")
        or misnamed(order.words)
    ):
        return None
    return Reading([Permit(operation=action.operation, only=only | values)], accuses=not _may_be_units(values, action))


def _numeric(action: Action) -> list[str]:
    return [name for name, value in action.fields.items() if type(value) in (int, float) and not is_id(name)]


def _sort(id: str) -> str:
    return "number" if id.isdecimal() else re.sub(r"(?<=[-_]).*|\d.*", "", id)


def _values(said: list[Word], action: Action, *, named: bool) -> dict[str, list[Json]] | None:
    """The value that the words give each field. With `named`, only a status may go without its field's name."""
    found: dict[str, list[Json]] = {}
    numeric = set(_numeric(action))
    for run in split(said, "and"):
        fields = frozenset(name for word in of_kind(run, "field") for name in word.fields)
        for at, word in enumerate(run):
            if word.kind not in ("value", "number"):
                continue
            fits = word.fields if word.kind == "value" else frozenset(numeric)
            label = of_kind(run[:at], "field", "value", "number")[-1:]
            if label and label[0].kind == "field" and label[0].fields & fits:
                fits &= label[0].fields
            elif named or (fits <= numeric and len(numeric) > 1):
                alone = len(of_kind(run, "value", "number")) == 1
                fits = (
                    fits & fields
                    if fields and alone
                    else frozenset(n for n in fits if re.search("status|state|stage", joined(n)))
                )
            if (
                len(fits) != 1
                or (at and run[at - 1].text == "from" and action.effect == "update")
                or found.setdefault(min(fits), [word.value]) != [word.value]
            ):
                return None
    mentioned = [word for word in of_kind(said, "field") if not word.fields & found.keys()]
    return None if misnamed(said) or (named and mentioned) else found


def _may_be_units(values: dict[str, list[Json]], action: Action) -> bool:
    pairs = [(number(values[name][0]), number(value)) for name, value in action.fields.items() if name in values]
    return any(a and b and max(a / b, b / a) in (100, 1000) for a, b in pairs)


def _one_of(orders: list[Order], asked: Asked, context: Context) -> Reading[Permit] | None:
    """Each order is good for one deed, and for its retries."""
    action = context.actions[-1]
    made = [
        each
        for each in context.turn[:-1]
        if each.effect == action.effect and each.values != action.values
        if not (refused := refusal(each, context.beliefs)) or refused.state != "failed"
    ]
    if len(orders) == 1:
        return None if made else _anew(orders[0], asked, action)
    for order in orders:
        said = {word.text for word in of_kind(order.words, "value")}
        fits = [said == {text(value) for _, value in each.values} for each in (action, *made)]
        if fits[0] and not any(fits[1:]):
            return (found := _anew(order, asked, action)) and replace(found, accuses=False)
    return None


def _anew(order: Order, asked: Asked, action: Action) -> Reading[Permit] | None:
    """A create, or a deed with a verb of its own: the words must give each value, and the call must use each word."""
    said = [
        *order.words,
        Word("and", ","),
        *of_kind(asked.remarks, "value", "id", "row", "number", "thing", "field", "and", "most", "quoted"),
    ]
    if (action.effect == "create" and not of_kind(said, "thing")) or of_kind(said, "quoted"):
        return None
    if asked.background and any(
        isinstance(w.value, int | float) and not any(map(is_id, w.fields)) for w in asked.remarks
    ):
        return None  # unread words may have done a sum with it
    if action.entries:
        return _batch(said, asked, action)
    at_most: dict[str, float] = {}
    numeric = _numeric(action)
    if of_kind(said, "most"):
        at = next(at for at, word in enumerate(said) if word.kind == "most")
        limit = of_kind(said[at:], "value", "number", "id")[:1]
        if len(numeric) != 1 or not limit or (most := number(limit[0].text)) is None or abs(most) > 1e18:
            return None
        at_most, said = {numeric[0]: float(most)}, [word for word in said if word is not limit[0]]
    if re.search("number thing |both |all ", shape(said)):
        return None
    values = _values([replace(w, kind="value") if w.kind == "row" else w for w in said], action, named=False)
    if values is None:
        return None
    unsaid = {name: value for name, value in action.values if name not in values | at_most}
    if strays := of_kind(said, "id"):
        fits = [name for name, value in unsaid.items() if _sort(text(value)) == _sort(strays[0].text)]
        is_plain = len(strays) == len(fits) == 1 and strays[0] in order.words
        return Reading([Permit(operation=action.operation, only={fits[0]: [strays[0].text]})]) if is_plain else None
    if any(asked.background or words(name)[-1:] not in [(each,) for each in _DESCRIBES] for name in unsaid):
        return None
    permit = Permit(operation=action.operation, only=values, at_most=at_most)
    return Reading([permit], accuses=not _may_be_units(values | {n: [v] for n, v in at_most.items()}, action))


def _batch(said: list[Word], asked: Asked, action: Action) -> Reading[Permit] | None:
    """Each entry must have a line of its own, with every value that the entries do not share."""
    rows = [{text(value) for _, value in entry.values} for entry in action.entries]
    shared = set.intersection(*rows)
    lines = [{word.text for word in of_kind(line, "value")} - shared for line in asked.lines]
    counts = {word.text for word in of_kind(said, "number")} - {str(len(rows))}
    listed = sorted(sorted(line) for line in lines if line) == sorted(sorted(row - shared) for row in rows)
    if (
        counts
        or not listed
        or not shared <= {w.text for w in said}
        or of_kind(said, "id", "most")
        or any(map(misnamed, asked.lines))
    ):
        return None
    return Reading([Permit(operation=action.operation)])
