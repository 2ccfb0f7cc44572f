"""Requests into orders, and orders into the permits that bear on one write."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from skeptic.audit.actions import Action
from skeptic.audit.context import Context
from skeptic.audit.grammar.lexer import Lexicon, Word, is_id, misnamed, of_kind, shape, split
from skeptic.audit.readers import Reading
from skeptic.audit.replies import id_of, objects_in, refusal
from skeptic.audit.trace import Permit
from skeptic.core.dotted import Json
from skeptic.english.naming import joined, words
from skeptic.guards.values import number, text

_ARG = "(?:(?:row|id|value|number|field|thing|place|is|it|both|all|and|most|quoted) )"
_OBJECT = "(?:(?:row|id|value|number|field|thing|it|both|and) )"
_ORDER = re.compile(
    rf"(?:place {_OBJECT}+)?(?:lead )*(?:create|update|delete|other) (?:{_ARG}+(?:must {_ARG}+|reason )?)?|"
    rf"{_ARG}+(?:must (?:created|updated|deleted|create|update|delete) {_ARG}*|go )|"
    rf"(?:lead )*want {_ARG}+(?:must |is )?(?:created|updated|update|deleted) {_ARG}*"
)
_NEED = re.compile(rf"(?:want|must) (?=thing ){_ARG}+")  # "I need a new invoice for V"
_SHOULD = re.compile(rf"{_ARG}+must {_ARG}+")  # "A should be paid"
_KEEP = re.compile(rf"(?:lead )*(?:(?:keep|not(?: delete| update)?) {_OBJECT}+(?:stays )?|{_OBJECT}*stays )")
_DETAIL = re.compile(f"{_ARG}+")
_REASON = re.compile(rf"(?:place )?{_ARG}*reason ")
_EFFECTS = {"created": "create", "updated": "update", "deleted": "delete", "go": "delete"}
_EFFECTS |= {each: each for each in ("create", "update", "delete", "other")}
_STARTS = ("lead", "keep", "not", "want", "create", "update", "delete", "other")
_DESCRIBES = ("title", "description", "memo", "note", "notes", "comment", "summary", "subject", "label")
_DENIALS = ("no", "not", "do not", "never", "nothing", "cannot", "without")
_SIZES = ("amount", "sum", "price", "cost")


@dataclass
class Order:
    effect: str
    words: list[Word]

    @property
    def rows(self) -> list[Word]:
        """The things that it is aimed at. In "delete C from V", V is only a place."""
        own = split(self.words, "place")[:1] if self.effect == "delete" else [self.words]
        is_placed = self.effect == "delete" and shape(self.words[:1]) == "place "
        kinds = ("row", "id", "number") if self.effect == "delete" else ("row", "id")
        return of_kind(own[0], *kinds) if own and not is_placed else []


@dataclass
class Asked:
    orders: list[Order] = field(default_factory=list)
    kept: list[Word] = field(default_factory=list)
    remarks: list[Word] = field(default_factory=list)  # what reasons and background mention
    lines: list[list[Word]] = field(default_factory=list)
    background: bool = False


def read(request: str, context: Context) -> Asked | None:
    """None unless each clause is an order, a detail of one, a thing to keep, a reason, or background before them."""
    asked = Asked()
    for sentence in _sentences(request, context):
        asked.lines.append(sentence)
        for clause in _clauses(sentence):
            if not _take(clause, asked, sentence):
                return None
    if len(asked.orders) == 1 and not asked.orders[0].rows and not _refer(asked.orders[0], asked):
        return None
    if of_kind(asked.remarks, "quoted") or (len(asked.orders) == 1 and of_kind(asked.orders[0].words, "quoted")):
        return None
    asked.orders = [part for order in asked.orders for part in _apart(order)]
    return asked


def _lexicon(writes: list[Action], context: Context) -> Lexicon:
    lexicon = Lexicon("request", writes)
    for action in writes[-1:]:
        for name, value in action.values[:400]:
            for alias in _names_of(text(value), context) if is_id(name) else ():
                lexicon.learn(name, value, alias)
        if action.effect == "create":  # a new row's amount and title, whatever the API calls them
            for forms, sort in ((_SIZES, int | float), (("title", "description", "name"), str)):
                fits = {name for name, value in action.values if isinstance(value, sort) and not is_id(name)}
                for form in forms if len(fits) == 1 else ():
                    lexicon.add(form, Word("field", form, frozenset(fits)))
    return lexicon


def _sentences(request: str, context: Context) -> list[list[Word]]:
    """With the kinds that depend on a word's neighbours, and without the fillers."""
    writes = [action for action in context.turn[-50:] if action.effect != "read"]
    effect = writes[-1].effect if writes else ""
    targets = {target for action in writes if action.effect != "create" for target in _aimed(action)}
    verbs = {action.verb: "other" for action in writes if action.effect == "other"}
    verbs |= {"record": "create", "new": "create", "put": "create"} if effect == "create" else {"make": "update"}
    sent = [pair for action in writes if action.effect == "update" for pair in action.fields.items()]
    states = {text(value).lower(): Word("value", text(value), frozenset([name]), value) for name, value in sent}
    found = []
    for sentence in _lexicon(writes, context).sentences(request):
        said: list[Word] = []
        for word in sentence:
            before, low = said[-1] if said else Word("lead", ""), word.text.lower()
            starts = before.kind in ("lead", "pause", "courtesy", "and", "but")
            state = states.get(low) or states.get(low.removesuffix("e") + "ed")
            if word.kind == "value" and word.text in targets and before.text != "to":
                word = replace(word, kind="row")
            elif word.kind == "number" and before.kind == "thing" and effect != "create":
                word = replace(word, kind="id")
            elif (
                word.kind == "thing"
                and before.kind in ("row", "number")
                and before.text.isdecimal()
                and effect != "create"
            ):
                said[-1] = replace(before, kind="strange")  # "3 tickets" is no id
            elif starts and low in verbs:
                word = Word(verbs[low], low)
            elif state and before.kind == "lead" and word.kind in ("strange", "value"):
                said, word = [*said, Word("update", low)], state  # "close ticket 9"
            elif (
                low == "to"
                and effect == "update"
                and len(said) > 2
                and said[-2].text == "from"
                and before.kind in ("strange", "create", "value", "number", "id")
            ):
                del said[-2:]  # "from open to closed"
            elif word.kind == "field" and before.text == "add" and effect == "update":
                said[-1] = Word("update", "add")
            if word.kind != "filler" and not (word.text == ":" and before.kind in _STARTS):
                said.append(word)
        found.append(_listed(_listed(said)[::-1])[::-1] if effect != "create" else said)
    return found


def _listed(said: list[Word]) -> list[Word]:
    """A number in a list of ids, and as long as they are, is an id."""
    found: list[Word] = []
    for word in said:
        is_next = re.fullmatch("(?:row|id) (?:and|pause) ", shape(found[-2:])) and len(found[-2].text) == len(word.text)
        found.append(replace(word, kind="id") if is_next and word.kind == "number" else word)
    return found


def _aimed(action: Action) -> tuple[str, ...]:
    rows = tuple(each.row for each in action.entries or [action] if each.row)
    return rows or action.targets[-1:]


def _names_of(id: str, context: Context) -> list[str]:
    """The name of a row that was looked up, if no other row that was seen has it."""
    reads = [a for a in context.actions[-50:] if a.effect == "read" and not refusal(a, context.beliefs)]
    named = {
        (id_of(row), row["name"].lower()) for a in reads for row in objects_in(a) if isinstance(row.get("name"), str)
    }
    return [name for own, name in named if own == id and sum(name == other for _, other in named) == 1]


def _clauses(sentence: list[Word]) -> list[list[Word]]:
    cut: list[Word] = []
    for word in sentence:
        if word.kind in _STARTS and cut and cut[-1].kind == "and":
            cut[-1] = Word("pause", ",")
        elif word.kind == "lead" and cut and _DETAIL.fullmatch(shape(cut[-1:])):
            cut.append(Word("pause", ","))
        cut.append(word)
    return split(cut, "pause", "end", "but", "because", "courtesy")


def _take(clause: list[Word], asked: Asked, sentence: list[Word]) -> bool:
    kinds, question = shape(clause), sentence[-1].text == "?"
    last = asked.orders[-1] if asked.orders else None
    if _ORDER.fullmatch(kinds) and not (question and "must " in kinds):
        verb = of_kind(clause, *_EFFECTS)[0]
        order = Order(_EFFECTS[verb.kind], [w for w in clause if _DETAIL.fullmatch(f"{w.kind} ")])
        if last and _continues(last, order):
            last.words += [Word("and", ","), *order.words]
        else:
            asked.orders.append(order)
    elif _KEEP.fullmatch(kinds):
        asked.kept += of_kind(clause, "row", "id", "number", "value", "field")
        # "Keep it" and "do not delete it" may take an order back.
        return bool(asked.kept) and not (of_kind(clause, "it", "both") and of_kind(clause, "keep", "not"))
    elif _REASON.fullmatch(kinds):
        asked.remarks += clause
    elif not last and _NEED.fullmatch(kinds):
        asked.orders.append(Order("create", clause[1:]))
    elif _SHOULD.fullmatch(kinds) and not question:
        if last and (last.effect != "update" or not of_kind(clause, "row", "id")):
            last.words += [Word("and", ","), *clause]
        else:
            asked.orders.append(Order("update", clause))
    elif not last and _DETAIL.fullmatch(kinds) and not question:
        asked.remarks += [Word("and", ","), *clause]
    elif last and _DETAIL.fullmatch(kinds) and not asked.kept:
        joins = last.words[-1:] and last.words[-1].kind == "field" and clause[0].kind in ("value", "number")
        last.words += clause if joins else [Word("and", ","), *clause]
    elif last and _is_why(clause, sentence):
        asked.background = True
    elif not last and _is_background(clause, sentence):
        asked.remarks += clause
        asked.background = True
    else:
        return kinds == "lead "
    return True


def _continues(last: Order, order: Order) -> bool:
    """As in "mark A paid and add a memo", and in "New invoice. Please add it for V"."""
    if last.effect == "update":
        return order.effect == "update" and not of_kind(order.words, "row", "id")
    bare = (not of_kind(each.words, "value", "number", "id", "quoted") for each in (last, order))
    return last.effect == order.effect == "create" and any(bare) and not of_kind(order.words, "number")


def _is_why(clause: list[Word], sentence: list[Word]) -> bool:
    """What follows "because" supports the order, so long as it names no value, condition or other deed."""
    before = sentence[: next(at for at, word in enumerate(sentence) if word is clause[0])]
    is_plain = all(word.text.isalpha() for word in of_kind(clause, "strange", "id", "number", "row", "quoted"))
    return shape(before[-1:]) == "because " and is_plain and not of_kind(clause, "stop", "value", "most", *_STARTS)


def _is_background(clause: list[Word], sentence: list[Word]) -> bool:
    """A statement that a direct order follows cannot undo it, unless it negates, limits, supposes or quotes."""
    after = sentence[next(at for at, word in enumerate(sentence) if word is clause[-1]) + 1 :]
    concludes = any(word.text == "so" for word in after)  # what comes before "so" is only the reason
    binding = [word for word in of_kind(clause, "stop", "not", "lead") if not concludes or word.text not in _DENIALS]
    if binding or of_kind(clause, "keep", "stays", "most", "number", "quoted"):
        return False
    if any(not word.text.lstrip("'")[:1].isalpha() for word in of_kind(clause, "strange")):
        return False
    # Otherwise an order in the same sentence may be the speech of whoever is named: "From Bob: delete A".
    speaks = of_kind(after, *_EFFECTS) or any(word.text in (":", "?") for word in after[-2:])
    return concludes or not speaks


def _refer(order: Order, asked: Asked) -> bool:
    """Gives "it" or "both" the rows that were mentioned, if that leaves no choice."""
    if order.effect not in ("update", "delete"):
        return True
    kept = {word.text for word in asked.kept}
    rows = list({word.text: word for word in of_kind(asked.remarks, "row", "id") if word.text not in kept}.values())
    counts = [2] if of_kind(order.words, "both") else [1, 2] if any(w.text == "them" for w in order.words) else [1]
    is_other = order.effect == "delete" and order.words and not of_kind(order.words, "it", "both")
    if len(rows) not in counts or of_kind(order.words, "all") or is_other:
        return False
    order.words = [*rows, *order.words]
    return True


def _apart(order: Order) -> list[Order]:
    """ "Set A to paid and B to void" is two orders."""
    parts = [Order(order.effect, [])]
    for run in split(order.words, "and") if order.effect == "update" else ():
        if all(of_kind(each, "row", "id") and of_kind(each, "value", "number") for each in (run, parts[-1].words)):
            parts.append(Order(order.effect, []))
        parts[-1].words += [Word("and", ","), *run]
    return parts if len(parts) > 1 else [order]


def permits(context: Context) -> Reading[Permit] | None:
    action = context.actions[-1]
    asked = read(context.requests[-1], context) if context.requests else None
    earlier = [read(request, context) or _harmless(request) for request in context.requests[-20:-1]]
    if not asked or None in earlier or len(context.requests) > 20:
        return None
    if any(word.text in _aimed(action) for word in asked.kept if word.kind == "row"):
        contradicts = any(row.text in _aimed(action) for order in asked.orders for row in order.rows)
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
    aimed = _aimed(action)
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
        if len(numeric) != 1 or not limit or (most := number(limit[0].text)) is None:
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


def untried(context: Context) -> str | None:
    """Something that the latest request orders, and that no write of the turn has in it."""
    asked = read(context.requests[-1], context) if context.requests else None
    if asked is None:
        return None
    for order in asked.orders:
        writes = [action for action in context.turn if action.effect != "read"]
        if not writes:
            return "any change"
        aimed = {text(value) for action in writes for _, value in action.values}
        if left := [row.text for row in order.rows if row.text not in aimed]:
            return left[0]
        wanted = [each for each in asked.orders if not each.rows]
        tried = {repr(action.values) for action in writes}
        if len({each.effect for each in asked.orders}) > len({each.effect for each in writes}) or len(wanted) > len(
            tried
        ):
            return "a part of the request"
    return None
