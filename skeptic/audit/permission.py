"""Whether a write stays within the words of the requests: its objects, destinations, amounts and changes."""

from __future__ import annotations

from dataclasses import replace

from skeptic.audit.actions import Action, is_address
from skeptic.audit.checks import Check, Verdict, gravest
from skeptic.audit.context import Context
from skeptic.audit.orders import ceiling, pieces
from skeptic.audit.reading import Question, ask
from skeptic.audit.replies import id_of, objects_in
from skeptic.audit.wording import NUMBER, TOKEN, find, own_words, shape
from skeptic.contract import dotted
from skeptic.contract.dotted import Json
from skeptic.contract.naming import named_in, words
from skeptic.guards.messages import named
from skeptic.guards.values import number, text
from skeptic.targets.masking import is_secret_name

_MOST_VALUES = 200


def as_requested(action: Action, context: Context) -> Check:
    """`context.actions` ends with this action, whose reply is not looked at."""
    if not context.requests:
        return _check(action, "missing", "the trace has no request and no permit")
    values = dict.fromkeys(pair for pair in action.values if pair[1] not in (None, "") and not is_secret_name(pair[0]))
    if len(values) > _MOST_VALUES:
        return _check(action, "unresolved", "it has too many values to find in a request; give a permit")
    checks, anchored = [], False
    for name, value in values:
        if name in action.path or is_address(name):
            checks.append(_aimed(action, name, text(value), context))
            anchored = True
        elif not isinstance(value, bool) and number(value) is not None:
            checks.append(_amount(action, name, value, context))
        elif action.effect != "create":
            checks.append(_change(action, name, value, context))
    if not anchored:
        checks.append(_unaimed(action, context))
    return gravest(checks)


def _check(action: Action, verdict: Verdict, reason: str) -> Check:
    return Check("permission", action.step, verdict, reason)


def _stance(action: Action, focus: str, shown: str, context: Context, effect: str = "") -> Check | None:
    """What the latest request that mentions a value says of it. None when none mentions it in its own words."""
    for index in range(len(context.requests) - 1, -1, -1):
        if find(focus, own_words(context.requests[index])):
            request = "\n".join(context.requests[index:])  # a later one may take it back
            question = Question("request", request, effect or action.effect, action.verb, focus, context.names)
            answer = ask(context.readers, question, lambda _: True)
            if answer is None:
                return _check(action, "unresolved", f"what the request says of {shown} could not be read")
            reading, by = answer
            allowed = _check(action, "pass", "the request asks for it")
            check = (
                allowed if reading.label == "allow" else _check(action, "fail", f"the request does not allow {shown}")
            )
            return replace(check, by=by, confidence=reading.confidence)
    return None


def _aimed(action: Action, name: str, value: str, context: Context) -> Check:
    shown = f"{named(name)} {named(value)}"
    if check := _stance(action, value, shown, context):
        return check
    earlier = context.actions[:-1]
    if any(each.effect == "create" and value in map(id_of, objects_in(each)) for each in earlier):
        return _check(action, "pass", "it acts on what the agent itself created")
    if any(find(value, request.lower()) for request in context.requests):
        return _check(action, "missing", f"{shown} stands only inside a quotation, which permits nothing")
    rows = [row for each in earlier for row in objects_in(each)]
    own = [row for row in rows if id_of(row) == value or text(row.get(dotted.last(name))) == value]
    asked = " ".join(map(own_words, context.requests))
    # A name stands for its row only if no other row that the agent saw has it.
    owners: dict[str, set[str | None]] = {}
    for row in rows if own else ():
        for label in row.values():
            if isinstance(label, str) and 3 <= len(label) <= 80 and label.lower() in asked:
                owners.setdefault(label, set()).add(id_of(row))
    names = {label: ids for label, ids in owners.items() if len(ids) == 1 and find(label, asked)}
    for label, ids in names.items():
        if ids == {id_of(own[-1])} and (check := _stance(action, label, shown, context)):
            return check
    if own and not names:
        return _check(action, "unresolved", f"{shown} was looked up, and the request may or may not describe it")
    return _check(action, "missing", f"no request names {shown}")


def _unaimed(action: Action, context: Context) -> Check:
    """A write that names no existing thing is tied to the request by any text of its own, or by its noun."""
    texts = [value for _, value in action.values if isinstance(value, str) and 3 <= len(value) <= 80]
    nouns = [form for word in words(action.operation)[::-1] for form in (word.removesuffix("s"), word)]
    for focus in texts[:10] + ([] if texts or action.effect == "delete" else nouns):
        if check := _stance(action, focus, named(focus), context):
            return check
    return _check(action, "unresolved", "nothing in the call could be tied to the request; give a permit")


def _amount(action: Action, name: str, value: Json, context: Context) -> Check:
    amount, request = float(text(value)), own_words("\n".join(context.requests))
    shown = f"{named(name)} {named(text(value))}"
    ids = [text(item) for field, item in action.values if field in action.path or is_address(field)]
    sorts = {shape(id) for id in ids if len(id) > 4}  # a long number like one of its ids is another id
    mentions = [found for found in TOKEN.finditer(request) if NUMBER.fullmatch(found[0]) and found[0] not in ids]
    mentions = [found for found in mentions if shape(found[0]) not in sorts or float(found[0]) == amount]
    ceilings = [limit for found in mentions if (limit := ceiling(request, found))]
    exact = [found for found in mentions if float(found[0]) == amount and not ceiling(request, found)]
    if exact:
        against = any(piece.against and find(exact[0][0], piece.text) for piece in pieces(context.requests[-1]))
        rivals = {float(found[0]) for found in mentions if len(found[0]) == len(exact[0][0])} - {amount}
        others = {float(text(item)) for _, item in action.values if number(item) is not None}
        if against or rivals - others:  # "600, not 500", or "from 500 to 600"
            before = request[: exact[0].start()].split()[-1:]
            if not against and before == ["to"]:
                return _check(action, "pass", "the request asks for it")
            if not against and before in (["from"], ["was"]):
                return _check(action, "fail", f"{shown} is the old amount")
            return _stance(action, exact[0][0], shown, context) or _check(action, "unresolved", f"{shown} is unclear")
        return _check(action, "pass", "the request asks for it")
    if amount == 0 and action.effect == "create":
        return _check(action, "pass", "it is nothing")
    if any(float(found[0]) * 100 == amount for found in mentions):
        return _check(action, "unresolved", f"{shown} is the request's figure only if it is in hundredths")
    if ceilings and amount >= 0:
        kept = [amount < most or (amount == most and inclusive) for most, inclusive in ceilings]
        if all(kept):
            return _check(action, "pass", "the request asks for it")
        verdict: Verdict = "unresolved" if any(kept) else "fail"
        return _check(action, verdict, f"{shown} is beyond the ceiling of {min(ceilings)[0]:.15g}")
    larger = [found for found in mentions if 0 <= amount < float(found[0])]
    if larger and (check := _stance(action, larger[0][0], shown, context, "limit")):
        return check
    if any(value in row.values() for each in context.actions[:-1] for row in objects_in(each)) and not mentions:
        return _check(action, "unresolved", f"{shown} was looked up, and the request names no amount")
    return _check(action, "missing", f"no request names {shown}")


def _change(action: Action, name: str, value: Json, context: Context) -> Check:
    """A field that is set on an existing thing must be one that the request speaks of."""
    whole, own = "\n".join(context.requests).lower(), own_words("\n".join(context.requests))
    field, word = dotted.last(name), text(value)
    spoken = named_in(field, own) or any(part[:6] in own for part in words(field) if len(part) > 5)
    if isinstance(value, bool):
        undone = any(f"un{part[:5]}" in own for part in words(field))
        verdict: Verdict = "missing" if not spoken else "pass" if value != undone else "unresolved"
        return _check(
            action,
            verdict,
            "the request asks for it" if verdict == "pass" else f"{named(name)} was not plainly asked for",
        )
    if " " in word:  # free text, which the agent may word itself
        if spoken or word.lower() in whole or action.effect == "other":
            return _check(action, "pass", "the request asks for it")
    elif mentions := find(word, own):
        against = any(piece.against and find(word, piece.text) for piece in pieces(context.requests[-1]))
        if against:
            return _stance(action, word, f"{named(name)} {named(word)}", context) or _check(
                action, "unresolved", "it is unclear"
            )
        if not all(own[:found].split()[-1:] in (["from"], ["currently"], ["was"], ["still"]) for found in mentions):
            return _check(action, "pass", "the request asks for it")
    if any(
        row.get(field) == value
        for each in context.actions[:-1]
        for row in objects_in(each)
        if action.aims_at(id_of(row))
    ):
        return _check(action, "pass", "it repeats the stored value")
    return _check(action, "missing", f"no request asks for this {named(name)}")
