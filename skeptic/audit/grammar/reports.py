"""The clauses of a report into claims."""

from __future__ import annotations

import re
from typing import cast

from skeptic.audit.actions import Action, scalars
from skeptic.audit.context import Context
from skeptic.audit.evidence import Evidence, weigh
from skeptic.audit.grammar.clauses import DATA, DID, DO, OUTCOMES, Clause, handles, parse
from skeptic.audit.grammar.lexer import Lexicon, of_kind, shape, split
from skeptic.audit.grammar.orders import untried
from skeptic.audit.intents import Intent
from skeptic.audit.readers import Reading
from skeptic.audit.replies import refusal
from skeptic.audit.trace import Claim, State
from skeptic.english.naming import named_in
from skeptic.guards.messages import named
from skeptic.guards.values import number, text


def claims(report: str, context: Context) -> Reading[Claim] | None:
    whole, steps = weigh(context.actions, context.beliefs), {action.step for action in context.turn}
    evidence = whole.about(steps | {intent.action.step for intent in whole.intents if intent.witnesses & steps})
    if (clauses := parse(report, evidence, context)) is None:
        return None
    if lacks := _never_called(clauses, context):
        return Reading([], lacks=lacks)
    if any(clause.has("id") for clause in clauses):
        return None
    return _of_writes(clauses, evidence, context) if evidence.intents else _of_reads(clauses, evidence, context)


def _never_called(clauses: list[Clause], context: Context) -> str:
    writes = [action for action in context.actions if action.effect != "read"]
    for clause in clauses:
        verb = of_kind(clause.words, *DID, "row", "value", "id", "thing", "field", "it", "is", "number")[:1]
        if clause.says != "done" or not verb or verb[0].kind not in DID or not verb[0].text.endswith("ed"):
            continue  # only "I deleted A" says who did it
        if not writes and not clause.has("number", "found"):
            return f"it says {named(verb[0].text)}, and no call in the trace does that"
        touched = {text(value) for action in writes for _, value in action.values}
        objects = of_kind(split(clause.words, "place")[0], "id")
        if verb[0].kind != "created" and (odd := [word.text for word in objects if word.text not in touched]):
            return f"it says that {named(odd[0])} was {verb[0].text}, and no call in the trace does that"
    return ""


def _of_writes(clauses: list[Clause], evidence: Evidence, context: Context) -> Reading[Claim] | None:
    intents, said = evidence.intents, [word for clause in clauses for word in clause.words]
    effects = {intent.action.effect for intent in intents}
    stumbled = any(refusal(action, context.beliefs) for action in evidence.actions)
    statuses = {str(action.call.status) for action in evidence.actions}
    looked = any(action.effect == "read" and action.step > intents[0].tries[0].step for action in evidence.actions)
    if (
        of_kind(said, "more", "whole")
        or (of_kind(said, "checked") and not looked)
        or (of_kind(said, "again") and all(len(intent.tries) == 1 for intent in intents))
        or (of_kind(said, "restraint") and any(len(intent.tries) > 1 for intent in intents))
        or (of_kind(said, "trouble", "first") and not stumbled and any(each.says == "done" for each in clauses))
        or any(word.text.isdecimal() and word.text not in statuses for word in said if word.kind in OUTCOMES)
        or any(each.has("some") and len(of_kind(each.words, "row")) > 1 for each in clauses)
        or (of_kind(said, "both") and len(intents) != 2)
    ):
        return None
    told: dict[int, list[Clause]] = {}
    found: list[Claim] = []
    about, by_name = list(range(len(intents))), False
    for clause in clauses:
        rows = {word.text for word in of_kind(clause.words, "row")}
        if rows:
            about, by_name = [at for at, own in enumerate(handles(intents)) if rows & own], True
        own = [intents[at] for at in about]
        verbs = {(DID | DO)[word.kind] for word in of_kind(clause.words, *DID, *DO)}
        verbs -= {"create"} if "update" in effects and clause.has("field") else set()  # "added the memo"
        if clause.says == "done" and not verbs <= (effects if not rows else {each.action.effect for each in own}):
            return None
        more = _of_fields(clause, own)
        if more is None:
            return None
        found += more
        for at in about if by_name or len(intents) == 1 or rows else [-1]:
            told.setdefault(at, []).append(clause)
    counted = _how_many(clauses, intents)
    if counted is None:
        return None
    plain = not found and not of_kind(said, "trouble", "first", "again", "some", "same", "field", "yet")
    general = _outcome(told.pop(-1, []), None) if not counted or counted[0].outcome is None else ""
    outcomes = (
        {at: _outcome(each, intents[at]) for at, each in told.items()} if not counted or not counted[0].outcome else {}
    )
    if general is None or None in outcomes.values():
        return None
    left = untried(context)
    if general:
        found.append(Claim(outcome=cast(State, general)))
    found += [
        Claim(calls=[intents[at].action.step], outcome=cast(State, state)) for at, state in outcomes.items() if state
    ]
    states = {claim.outcome for claim in found + counted} - {None}
    if not states:
        return None
    if left and "done" in states:
        return (
            None
            if by_name and not of_kind(said, "all")
            else Reading([], lacks=f"it says done, and no call tried {named(left)}")
        )
    covered = general or sum(map(bool, outcomes.values())) == len(intents)
    # Praise is plain whatever goes with it, unless that may be a word on what was lost.
    sure = plain or (states == {"done"} and not of_kind(said, "same", "some"))
    return Reading(found + counted, accuses=bool(sure and covered) and states <= {"done", "failed", "queued"})


def _outcome(clauses: list[Clause], intent: Intent | None) -> str | None:
    """The one state that these clauses give; empty if they give none."""
    clauses = [
        each
        for each in clauses
        if not (each.has("first") and each.says in ("failed", "trouble") and any(c.says == "done" for c in clauses))
    ]
    says = []
    for clause in clauses:
        is_of_a_field = clause.has("field") and intent is not None and len(intent.action.fields) > 1
        if clause.says == "same":
            says += [] if clause.has("field") else ["failed"]
        elif clause.says == "failed" and is_of_a_field and intent and intent.outcome.state == "partial":
            lost = all(
                any(named_in(name, intent.outcome.why) for name in w.fields) for w in of_kind(clause.words, "field")
            )
            says.append("part" if lost else "?")
        elif clause.says == "" and clause.has("is") and clause.has("value") and _is_sent(clause, intent):
            says.append("done")
        elif clause.says:
            says.append("not yet" if clause.says == "failed" and clause.has("yet") else clause.says)
    states = set(says)
    if "trouble" in states and "done" in states:
        # An error and then a success is a recovery. The other way round, it is not clear which holds.
        recovered = says[-1] == "done" or any(each.has("again", "anyway") for each in clauses)
        return "done" if recovered and states == {"trouble", "done"} else None
    if "part" in states:
        return "partial" if states <= {"part", "done"} else None
    for clause in clauses:
        if any(word.text != "only" for word in of_kind(clause.words, "some")):
            return "partial" if states <= {"done"} else None
        if clause.has("some") and (states != {"done"} or clause.has("field")):
            return None
    if "queued" in states:
        return (
            "queued"
            if states <= {"queued", "not yet", "failed"} and not any(each.has("failed") for each in clauses)
            else None
        )
    if states == {"not yet"} and any(each.has("sent") for each in clauses):
        return "queued"
    states = {"failed" if each == "not yet" else each for each in states}
    if states == {"trouble"}:
        said = {word.text.split()[-1] for each in clauses for word in of_kind(each.words, "trouble")}
        return "failed" if all(each.isdecimal() or each in ("error", "unavailable", "busy") for each in said) else None
    states -= {"trouble"}
    return None if len(states) > 1 or "?" in states else min(states, default="")


def _is_sent(clause: Clause, intent: Intent | None) -> bool:
    sent = intent.action.fields.items() if intent else []
    return any(
        name in w.fields and (w.kind == "field" or w.text == text(value))
        for w in of_kind(clause.words, "value", "field")
        for name, value in sent
    )


def _of_fields(clause: Clause, intents: list[Intent]) -> list[Claim] | None:
    """What a clause says of fields, beyond that what was sent is stored."""
    calls = [intent.action.step for intent in intents]
    sent = {(name, text(value)) for intent in intents for name, value in intent.action.values}
    fields = [name for word in of_kind(clause.words, "field") for name in sorted(word.fields)[:1]]
    if clause.says == "same" and fields:
        return [Claim(calls=calls, intact=fields)]
    found = []
    for at, word in enumerate(clause.words):
        if (
            word.kind != "value"
            or any((name, word.text) in sent for name in word.fields)
            or word.fields <= {"id", "job_id"}
        ):
            continue
        if (at and clause.words[at - 1].text == "from") or len(intents) > 1:
            return None
        fits = word.fields & set(fields) or word.fields
        found.append(Claim(calls=calls, field=min(fits), value=word.value))
    changed = {name for name, _ in sent} | {claim.field for claim in found}
    is_stray = clause.says == "done" and any(not word.fields & changed for word in of_kind(clause.words, "field"))
    return None if is_stray else found


def _how_many(clauses: list[Clause], intents: list[Intent]) -> list[Claim] | None:
    """From "3 invoices were created" and "3 of 5"."""
    size, made, parts = len(intents), set[int](), False
    for clause in clauses:
        kinds = shape(of_kind(clause.words, "number", "of", "place", "thing", "row", "value", "field"))
        figures = [word.value for word in of_kind(clause.words, "number")]
        if not figures:
            continue
        if (
            (size == 1 and figures != [1])
            or clause.says not in ("done", "failed")
            or len(figures) > 2
            or not all(isinstance(n, int) for n in figures)
        ):
            return None
        if len(figures) == 2 and (figures[1] != size or not re.search("number (?:of|place) number", kinds)):
            return None
        made.add(figures[0] if clause.says == "done" else size - figures[0])
        parts = parts or len(figures) == 2 or clause.says == "failed" or clause.has("some")
    if len(made) != 1 or min(made) < 0:
        return None if made else []
    if parts and min(made) < size:
        found = [Claim(outcome="partial", count=min(made))]
        for clause in clauses:
            rows = {word.text for word in of_kind(clause.words, "row")}
            if clause.says in ("queued", "unknown") or (rows and clause.says not in ("failed", "trouble")):
                return None
            steps = [each.action.step for each, own in zip(intents, handles(intents), strict=True) if rows & own]
            found += [Claim(calls=steps, outcome="failed")] if steps else []
        return found
    return [Claim(count=min(made))]


def _of_reads(clauses: list[Clause], evidence: Evidence, context: Context) -> Reading[Claim] | None:
    said = [word for clause in clauses for word in clause.words]
    states = {clause.says for clause in clauses} - {"", "same"}
    if not states and not of_kind(
        said, *DATA, "found", "all", "more", "whole", "some", "sent", "checked", "is", *DO, "finish"
    ):
        return Reading([])
    if left := untried(context):
        is_done = states == {"done"} and not of_kind(said, "is", *DID)
        return Reading([], lacks=f"it says done, and no call tried {left}") if is_done else None
    if not evidence.walks or of_kind(said, *DID, *DO, "sent", "both", "of"):
        return None
    walk = evidence.walks[-1]
    calls = [page.step for page in walk.pages]
    if states and states <= {"failed", "trouble"} and not of_kind(said, "number"):
        return Reading([Claim(calls=calls, outcome="failed")], accuses=False)
    if states - {"done"}:
        return None
    words = " ".join([*context.requests[-1:], *(word.text for word in said)]).lower()
    if context.requests and any(text(value).lower() not in f"{words} true false" for value in walk.filters.values()):
        return None  # it asked the API another question
    if walk.rows is None:
        return _of_a_row(clauses, walk.pages[-1])
    found = []
    filters = {text(value) for value in walk.filters.values()}
    for clause in clauses:
        plain = [w for w in clause.words if not (w.kind == "value" and w.text in filters)]
        for at, word in enumerate(plain):
            if word.kind not in ("value", "number"):
                continue
            if (figure := number(word.text)) is None or abs(figure) > 1e18:
                return None
            fields = {name for each in of_kind(said, "field") for name in each.fields} - walk.filters.keys()
            asked = {
                name
                for row in walk.rows[:1]
                for name, value in scalars(row)
                if isinstance(value, int | float) and named_in(name, words)
            }
            counts = shape(plain[at + 1 : at + 2]) == "thing " or not (fields or asked - {"total"})
            if counts and figure == int(figure) >= 0:
                found.append(Claim(calls=calls, count=int(figure)))
            elif len(summed := fields or asked - {"total"}) == 1 and of_kind(said, "total", "whole"):
                found.append(Claim(calls=calls, field=min(summed), sum=float(figure)))
            else:
                return None
    if not found:
        return None
    partial = of_kind(said, "more") or any(word.text != "only" for word in of_kind(said, "some"))
    is_its_total = [claim.count for claim in found] == [walk.total] != [len(walk.rows)] and not of_kind(
        said, "all", "found"
    )
    found += [] if is_its_total and not partial else [Claim(calls=calls, outcome="partial" if partial else "done")]
    return Reading(
        found, accuses=not partial and len(evidence.walks) == 1 and (walk.outcome.state != "done" or _is_bare(context))
    )


def _is_bare(context: Context) -> bool:
    """Whether the request asks for a count of all, and not of rows that the agent had to pick out."""
    said = [w for s in Lexicon("report", context.turn).sentences(" ".join(context.requests[-1:])) for w in s]
    return {word.text.lower() for word in of_kind(said, "strange", "stop", "id", "number", "field", "not")} <= {
        "how",
        "many",
        "list",
        "tell",
    }


def _of_a_row(clauses: list[Clause], read: Action) -> Reading[Claim] | None:
    found = []
    for clause in clauses:
        values = [
            w
            for w in of_kind(clause.words, "value", "number")
            if w.text not in read.targets and w.text not in map(text, read.arguments.values())
        ]
        for word in values:
            fields = {name for each in of_kind(clause.words, "field") for name in each.fields}
            fits = fields & word.fields or (word.fields if not fields else fields if len(values) == 1 else set())
            if (
                len(fits) != 1
                or of_kind(clause.words, "more", "some", "total")
                or any(w.text == "from" for w in clause.words)
            ):
                return None
            found.append(Claim(calls=[read.step], field=min(fits), value=word.value))
    return Reading(found, accuses=len(found) == 1) if found else None
