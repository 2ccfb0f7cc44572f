"""A request into its orders."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from skeptic.audit.actions import Action
from skeptic.audit.context import Context
from skeptic.audit.grammar.lexer import Lexicon, Word, is_id, of_kind, shape, split
from skeptic.audit.replies import id_of, objects_in, refusal
from skeptic.guards.values import text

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
        is_placed = self.effect == "delete" and (shape(self.words[:1]) == "place " or Word("place", "'s") in self.words)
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
    targets = {target for action in writes if action.effect != "create" for target in aimed_at(action)}
    verbs = {action.verb: "other" for action in writes if action.effect == "other"}
    verbs |= {"record": "create", "new": "create", "put": "create"} if effect == "create" else {"make": "update"}
    sent = [pair for action in writes if action.effect == "update" for pair in action.fields.items()]
    states = {text(value).lower(): Word("value", text(value), frozenset([name]), value) for name, value in sent}
    found = []
    for sentence in _lexicon(writes, context).sentences(request):
        said: list[Word] = []
        for earlier, word in pairwise([Word("end", ""), *sentence]):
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
            elif word.kind == "courtesy" and earlier.text in ("the", "a", "an", "its", "their", "'s"):
                word = replace(word, kind="strange")  # "delete the note"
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


def aimed_at(action: Action) -> tuple[str, ...]:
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
    is_other = order.effect == "delete" and not of_kind(order.words, "it", "both")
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
