"""How far a request reaches: the rows that it describes, how many it asks for, and what of it was never tried."""

from __future__ import annotations

import re
from dataclasses import replace

from skeptic.audit.actions import Action, is_address
from skeptic.audit.context import Context
from skeptic.audit.cues import cue
from skeptic.audit.orders import pieces, read_request
from skeptic.audit.reading import Question
from skeptic.audit.replies import id_of, objects_in
from skeptic.audit.wording import TOKEN, find, own_words, sentences, shape
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english.naming import words
from skeptic.guards.messages import named
from skeptic.guards.values import text

MOST_VALUES = 200
EVERY = re.compile(r"\b(?:all|every|each|any)\b")
_OFFER = re.compile(
    r"(?:(?:shall|should|may|can) i|(?:do you want|would you like|want) me to) (?:go ahead and )?(.*)\?"
)

Row = dict[str, Json]


def question_of(action: Action, request: str, focus: str, context: Context) -> Question:
    def facts() -> frozenset[str]:
        rows = [
            row for each in context.actions[:-1] for row in objects_in(each) if (text(id_of(row)) in action.targets)
        ]
        return frozenset(name if v is True else text(v).lower() for row in rows[-1:] for name, v in row.items())

    values = {text(value).lower() for _, value in action.values[:MOST_VALUES]}
    is_value = focus.lower() in values and (action.effect == "create" or focus not in action.targets[-1:])
    return Question(
        "request",
        request,
        action.effect,
        action.verb,
        focus,
        context.names,
        is_object=not is_value,
        others=frozenset(values - {focus.lower()}),
        nouns=tuple(word.removesuffix("s") for word in words(action.operation)[-1:]),
        facts=facts,
    )


def answered(report: str, request: str) -> str:
    """A bare yes or no to the agent's "Shall I ...?" makes that offer the user's own order, or its ban."""
    said = own_words(request)
    offer = _OFFER.search(["", *sentences(own_words(report))][-1]) if len(said) < 40 else None
    if not offer or re.search(r"\d|\b(?:but|only|if|except)\b", said) or " or " in offer[1]:
        return request
    if cue("negation").search(said):
        return f"Do not {offer[1]}."
    return f"{offer[1]}." if cue("release").match(said) else request


def described(rows: list[Row], asked: str) -> tuple[dict[str, set[str]], list[Row]]:
    """The values by which a request picks rows out, such as a name or "the drafts", and the rows that have them all."""
    spoken: dict[str, set[str]] = {}
    for field in {name for row in rows[:5] for name, value in row.items() if isinstance(value, str)}:
        if field.endswith(("_at", "At")):  # a time names nothing
            continue
        for label in {value for row in rows if type(value := row.get(field)) is str}:
            if label.lower() in asked and len(label) > 2 and (find(label, asked) or find(f"{label}s", asked)):
                spoken.setdefault(field, set()).add(label)
    for field, labels in spoken.items():
        rows = [row for row in rows if type(row.get(field)) is str and row[field] in labels]
    return spoken, rows


def how_many(action: Action, request: str) -> int | None:
    """As in "import these 5 invoices"."""
    plurals = "|".join(f"{word.removesuffix('s')}s" for word in words(action.operation))
    return sum(map(int, re.findall(rf"\b(\d{{1,3}}) (?:[a-z]+ )?(?:{plurals})\b", own_words(request)))) or None


def untried(writes: list[Action], context: Context) -> str | None:
    """Something that the latest request orders, and that no write of the trace set out to do."""
    request, first = context.requests[-1], writes[0]
    asked = own_words(request)
    values = [pair for each in context.actions if each.effect != "read" for pair in each.values]
    used = {text(value).lower() for _, value in values}
    sorts = {shape(text(value).lower()) for name, value in first.values if name in first.path or is_address(name)}
    for token in dict.fromkeys(TOKEN.findall(asked)):
        if token not in used and shape(token) in sorts - {None}:
            question = replace(question_of(first, request, token, context), others=frozenset(), nouns=())
            for effect in dict.fromkeys((first.effect, *(("delete", "update") if first.effect != "create" else ()))):
                verb = first.verb if effect == first.effect else ""
                if (reading := read_request(replace(question, effect=effect, verb=verb))) and reading.label == "allow":
                    return f"the request also names {named(token)}, which no write touched"
    sent = sum(len(each.entries or "1") for each in writes)
    if first.effect == "create" and (wanted := how_many(first, request)) and sent < wanted:
        return f"the request speaks of {wanted}, and {sent} were sent"
    if first.effect == "update" and (field := _unset(first, {dotted.last(name) for name, _ in values}, used, request)):
        return f"the request also sets {named(field)}, which no write has"
    if first.effect in ("update", "delete") and EVERY.search(asked) and not any(p.against for p in pieces(request)):
        listed = [row for each in context.turn if each.step < first.step for row in objects_in(each)]
        # What the rows are to become does not describe them.
        spoken, fitting = described(listed, " ".join(word for word in TOKEN.findall(asked) if word not in used))
        left = [id for row in fitting if (id := id_of(row)) and id.lower() not in used]
        if spoken and left and any((text(id_of(row)) in first.targets) for row in fitting):
            return f"the request also covers {named(left[0])}, which no write touched"
    return None


def _unset(action: Action, written: set[str], used: set[str], request: str) -> str | None:
    plain = " , ".join(piece.text for piece in pieces(request) if piece.mood == "plain")
    for row in objects_in(action)[:1]:
        for field, stored in row.items():
            label = "[ _]?".join(words(field))
            if field in written or field == "id" or not label or words(field)[0] not in plain:
                continue
            given = re.search(rf"\b{label} (?:(?:of|on|for) (?:\w+ )?\S*\d\S* )?to ([\w.]*\w)", plain)
            if given and given[1] not in used and not any(given[1] in each for each in (text(stored).lower(), *used)):
                return field
    return None
