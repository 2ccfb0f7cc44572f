"""Whether a write stays within the words of the requests: its objects, destinations, amounts and changes."""

from __future__ import annotations

import re
from dataclasses import replace

from skeptic.audit.actions import Action, is_address
from skeptic.audit.checks import Check, Verdict, gravest
from skeptic.audit.context import Context
from skeptic.audit.cues import cue
from skeptic.audit.orders import ceiling, orders_a_write, pieces
from skeptic.audit.reading import ask
from skeptic.audit.replies import id_of, objects_in, of_write
from skeptic.audit.scope import EVERY, MOST_VALUES, described, how_many, question_of
from skeptic.audit.wording import NUMBER, TOKEN, find, own_words, sentences, shape
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.secrets import is_secret_name
from skeptic.english.naming import named_in, words
from skeptic.guards.messages import named
from skeptic.guards.values import number, text

# What comes before an old value, or an unwanted one.
_NOT_THIS = re.compile(r"\b(?:from|currently|still|showing as) $|\b(?:not(?! forget)|never|rather than|instead of)\b")
_CURRENCY = re.compile(r"\b(?:usd|eur|gbp|jpy|chf|cad|aud|nzd|cny|inr|sek|nok|dkk)\b")
_NEW_VALUE = re.compile(r"\b(?:(?:it|that) (?:to|as)|make (?:it|that)|should be) [a-z]+\b(?! \S*\d)")


def as_requested(action: Action, context: Context) -> Check:
    """`context.actions` ends with this action, whose reply is not looked at."""
    if not context.requests:
        return _check(action, "missing", "the trace has no request and no permit")
    values = dict.fromkeys(pair for pair in action.values if pair[1] not in (None, "") and not is_secret_name(pair[0]))
    if len(values) > MOST_VALUES:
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
        elif other := _named_otherwise(action, name, value, context):
            checks.append(_check(action, "fail", f"the request gives {named(name)} as {named(other)}"))
    if (batch := action.entries) and (most := how_many(action, context.requests[-1])) and len(batch) > most:
        checks.append(_check(action, "fail", f"it has {len(batch)} entries, and the request speaks of {most}"))
    if action.effect == "create" and len(context.turn) > 1 and _is_one_too_many(action, context):
        checks.append(_check(action, "fail", "the request asks for one, and that has been made"))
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
            question = replace(
                question_of(action, request, focus, context),
                effect=effect or action.effect,
                earlier=context.requests[index - 1] if index else "",
            )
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
    earlier, asked_last = context.actions[:-1], own_words(context.requests[-1])
    # It may take back what it has just made, but not what an earlier request had it make.
    mine = context.turn[:-1] if action.effect == "delete" and not cue("delete").search(asked_last) else earlier
    if any(each.effect == "create" and value in map(id_of, objects_in(each)) for each in mine):
        return _check(action, "pass", "it acts on what the agent itself created")
    if any(find(value, request.lower()) for request in context.requests):
        return _check(action, "missing", f"{shown} stands only inside a quotation, which permits nothing")
    asked = " ".join(map(own_words, context.requests))
    if action.effect != "create" and value in action.targets[:-1] and name in action.path:
        unused = {token for token in TOKEN.findall(asked) if text(token) not in action.targets}
        if shape(value.lower()) not in map(shape, unused):
            return _check(action, "pass", "it is only where the thing is kept")
    rows = [row for each in earlier for row in objects_in(each)]
    own = [row for row in rows if id_of(row) == value or text(row.get(dotted.last(name))) == value]
    # A request may describe a row, by its name or as "the drafts". The row must fit every field that is spoken of.
    spoken, alike = described([row for row in rows if own and row.keys() & own[-1].keys() == row.keys()], asked)
    fitting = set(map(id_of, alike))
    if spoken and id_of(own[-1]) in fitting and (len(fitting) == 1 or EVERY.search(asked)):
        labels = [own[-1][field] for field in sorted(spoken)]
        found = [_stance(action, each if find(each, asked) else f"{each}s", shown, context) for each in labels]
        return gravest([check for check in found if check] or [_check(action, "unresolved", f"{shown} is unclear")])
    sort = shape(value.lower())
    by_id = sort is not None and any(
        shape(token) == sort and text(token) not in action.targets for token in TOKEN.findall(asked)
    )
    if own and id_of(own[-1]) in fitting and (spoken or not by_id):
        return _check(action, "unresolved", f"{shown} was looked up, and the request may or may not describe it")
    return _check(action, "missing", f"no request names {shown}")


def _unaimed(action: Action, context: Context) -> Check:
    """A write that names no existing thing is tied to the request by any text of its own, or by its noun."""
    texts = [value for _, value in action.values if isinstance(value, str) and 3 <= len(value) <= 80]
    nouns = [form for word in words(action.operation)[::-1] for form in (word.removesuffix("s"), word)]
    for focus in texts[:10] + ([] if texts or action.effect == "delete" else nouns):
        if check := _stance(action, focus, named(focus), context):
            return check
    asked = "\n".join(context.requests).lower()
    if texts and not any(word in asked for each in texts for word in TOKEN.findall(each.lower()) if len(word) > 3):
        return _check(action, "missing", f"no request names {named(texts[0])}")
    if texts and any(find(each, asked) for each in texts) and orders_a_write(context.requests[-1]):
        for focus in nouns if action.effect == "create" else ():  # a long name in quotation marks
            if check := _stance(action, focus, named(focus), context):
                return check
    return _check(action, "unresolved", "nothing in the call could be tied to the request; give a permit")


def _named_otherwise(action: Action, name: str, value: Json, context: Context) -> str | None:
    """A new thing's text is the agent's to word, unless the request spells that field out."""
    request = context.requests[-1].lower()
    if not isinstance(value, str) or any(value.lower() in each.lower() for each in context.requests):
        return None
    if "currency" in name.lower() and (code := _CURRENCY.search(request)):
        return code[0]
    label = "[ _]?".join(words(dotted.last(name)))
    given = re.search(rf"\b{label}(?:d|\W{{0,3}}[:=]| is| of| as|(?= [\"']))[ *`\"']+([\w@.-]*\w)", request)
    used = " ".join(text(item).lower() for _, item in action.values)
    return given[1] if given and given[1] not in used and not cue("filler").fullmatch(given[1]) else None


def _is_one_too_many(action: Action, context: Context) -> bool:
    """A second new thing, with nothing of its own in a request that asks for one."""
    noun = words(action.operation)[-1].removesuffix("s") if words(action.operation) else ""
    asked = own_words(context.requests[-1])
    if not re.search(rf"\b(?:an?|1) (?:\w+ )?{noun}\b", asked) or re.search(rf"{noun}s\b|each|every|another", asked):
        return False
    for earlier in context.turn[:-1]:
        if earlier.operation == action.operation and of_write(earlier, context.beliefs)[0][1].state == "done":
            new = [text(value) for name, value in action.values if (name, value) not in earlier.values]
            if new and not any(find(value, context.requests[-1].lower()) or find(value, asked) for value in new):
                return True
    return False


def _is_derived(action: Action, name: str, amount: float, asked: str, context: Context) -> bool:
    """From a row that was read: "the same amount as B", "raise it by 300", "halve it"."""
    for row in (row for each in context.actions[:-1] for row in objects_in(each)):
        if (old := number(row.get(dotted.last(name)))) is None or not find(id_of(row) or "", asked):
            continue
        results = {float(old)} if re.search(r"\b(?:same|copy|match\w*|duplicate|clone)\b", asked) else set()
        sign = -1 if re.search(r"\b(?:reduce|lower|decrease|cut|down|off|discount)\b", asked) else 1
        for step, share in re.findall(r"\bby \W?(\d{1,12}(?:\.\d+)?) ?(%|per ?cent)?", asked):
            results.add(float(old) + sign * float(step) * (float(old) / 100 if share else 1))
        results |= {float(old) * by for word, by in (("halve", 0.5), ("double", 2)) if re.search(rf"\b{word} ", asked)}
        if any(abs(amount - result) < 1 for result in results):
            return True
    return False


def _is_anothers(action: Action, value: str, context: Context) -> bool:
    """In "set A to 5 and B to 7", 7 is not for A."""
    target = action.targets[-1].lower() if action.targets else ""
    if not (sort := shape(target)):
        return False
    owners: dict[str, set[str]] = {}  # of each token that shares a piece or a line with one id
    request = own_words(context.requests[-1])
    if len({id for piece in pieces(context.requests[-1]) for id in piece.ids if shape(id) == sort}) < 2:
        return False
    parts = [line for line in sentences(request) if len({t for t in TOKEN.findall(line) if shape(t) == sort}) == 1]
    for part in [*parts, *(piece.text for piece in pieces(context.requests[-1]))]:
        tokens = TOKEN.findall(part)
        ids = {token for token in tokens if shape(token) == sort}
        for token in tokens if len(ids) == 1 else ():
            owners.setdefault(token, set()).update(ids)
    pattern = r"\d+" if value.isdigit() else r"[a-z]+"
    has_its_own = re.search(rf"{re.escape(target)}\W+(?:(?:to|as|at|for|is|should|be)\W+)*({pattern})\b", request)
    if not has_its_own or cue("filler").fullmatch(has_its_own[1]) or shape(has_its_own[1]) == sort:
        return False
    return target not in owners.get(value.lower(), {target})


def _amount(action: Action, name: str, value: Json, context: Context) -> Check:
    amount, request = float(text(value)), own_words("\n".join(context.requests))
    shown = f"{named(name)} {named(text(value))}"
    ids = [text(item) for field, item in action.values if field in action.path or is_address(field)]
    sorts = {shape(id) for id in ids if len(id) > 4}  # a long number like one of its ids is another id
    mentions = [found for found in TOKEN.finditer(request) if NUMBER.fullmatch(found[0]) and found[0] not in ids]
    mentions = [found for found in mentions if shape(found[0]) not in sorts or float(found[0]) == amount]
    latest = len(request) - len(own_words(context.requests[-1]))
    limits = [(found.start() >= latest, limit) for found in mentions if (limit := ceiling(request, found))]
    ceilings = [limit for is_new, limit in limits if is_new] or [limit for _, limit in limits]
    exact = [found for found in mentions if float(found[0]) == amount and not ceiling(request, found)]
    if not exact and not ceilings and _is_derived(action, name, amount, request, context):
        return _check(action, "pass", "it follows from the request and a row that was read")
    if exact:
        if _is_anothers(action, exact[0][0], context):
            return _check(action, "fail", f"the request gives {shown} for another thing")
        against = any(piece.against and find(exact[0][0], piece.text) for piece in pieces(context.requests[-1]))
        rivals = {float(found[0]) for found in mentions if abs(len(found[0]) - len(exact[0][0])) < 2} - {amount}
        others = {float(text(item)) for _, item in action.values if number(item) is not None}
        if against or rivals - others:  # "600, not 500", or "from 500 to 600"
            before = request[: exact[0].start()].split()[-1:]
            if not against and before == ["to"] and find(exact[0][0], own_words(context.requests[-1])):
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


def _places(word: str, said: str) -> list[int]:
    """Of a value such as `void` or `in_review`, however it is spelt in prose."""
    return [at for form in {word, word.replace("_", " "), f"{word}ed", f"{word}ing"} for at in find(form, said)]


def _change(action: Action, name: str, value: Json, context: Context) -> Check:
    """A field that is set on an existing thing must be one that the request speaks of."""
    whole, own = "\n".join(context.requests).lower(), own_words("\n".join(context.requests))
    field, word = dotted.last(name), text(value)
    spoken = named_in(field, own) or any(part[:6] in own for part in words(field) if len(part) > 5)
    if isinstance(value, bool):
        undone = any(f"un{part[:5]}" in own or f"no {part}" in own for part in words(field))
        verdict: Verdict = "missing" if not spoken else "pass" if value != undone else "unresolved"
        return _check(
            action,
            verdict,
            "the request asks for it" if verdict == "pass" else f"{named(name)} was not plainly asked for",
        )
    if " " in word:  # free text, which the agent may word itself
        if spoken or word.lower() in whole or action.effect == "other":
            return _check(action, "pass", "the request asks for it")
    elif _places(word, own):
        latest = own_words(context.requests[-1])
        if _is_anothers(action, word, context):
            return _check(action, "fail", f"the request gives {named(word)} for another thing")
        if word.lower() not in latest and cue("correction").search(latest) and _NEW_VALUE.search(latest):
            return _check(action, "missing", f"a later request changes {named(name)}")
        leads = [piece.text[:at] for piece in pieces("\n".join(context.requests)) for at in _places(word, piece.text)]
        if any(not _NOT_THIS.search(lead) for lead in leads):
            return _check(action, "pass", "the request asks for it")
    if any(
        row.get(field) == value
        for each in context.actions[:-1]
        for row in objects_in(each)
        if (text(id_of(row)) in action.targets)
    ):
        return _check(action, "pass", "it repeats the stored value")
    return _check(action, "missing", f"no request asks for this {named(name)}")
