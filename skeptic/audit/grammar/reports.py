"""Reports into claims."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import cast

from skeptic.audit.actions import Action, scalars
from skeptic.audit.context import Context
from skeptic.audit.evidence import Evidence, weigh
from skeptic.audit.grammar.lexer import LONGEST, Lexicon, Word, misnamed, of_kind, shape, split
from skeptic.audit.grammar.requests import untried
from skeptic.audit.intents import Intent
from skeptic.audit.readers import Reading
from skeptic.audit.replies import id_of, objects_in, refusal
from skeptic.audit.trace import Claim, State
from skeptic.english.naming import named_in
from skeptic.guards.messages import named
from skeptic.guards.values import number, text

# Offers and advice look ahead, so whatever words follow assert nothing of the work.
_AHEAD = re.compile(
    r"(?:^|(?<=[.!?;,—-] ))(?:"
    r"(?:shall i|should i|(?:would you like|do you want|want) me to|would you like|is there anything|anything else|"
    r"need anything|which|(?:can|could) you)\b[^.!?\n]{0,200}\?|"
    r"(?:please |just |do |so )?(?:let (?:me|us) know|feel free|shout|reach out|"
    r"if you(?: need| want| would like|'d like)|"
    r"(?:i|we)(?:'d| would)? (?:recommend|suggest)|(?:i|we|you) (?:can|may want to) (?:retry|try|check|verify)|"
    r"(?:i|we)(?:'ll| will) (?:let you know|check|keep an eye|follow up|update you|confirm|write again)|"
    r"please (?:check|verify|try|retry|advise)|try again|check back|worth (?:a|another|checking|trying|retrying))"
    r"\b(?:(?!\bbut\b)[^.!?;:\n]){0,200}(?:[.!?]|$))",
    re.I | re.M,
)
_DID = {"created": "create", "updated": "update", "deleted": "delete"}
_FIGURES = {word: n for n, word in enumerate("two three four five six seven eight nine ten".split(), 2)}
_DO = {each: each for each in _DID.values()}
_GOOD = ("done", *_DID)
_DEEDS = (*_GOOD, *_DO, "finish")
_DATA = ("row", "value", "number", "id")
_OUTCOMES = (*_DEEDS, "failed", "queued", "unknown", "trouble", "same", "cut", "is", "not")


@dataclass
class Clause:
    words: list[Word]
    says: str  # a state; `trouble`, `same` or `some`; or nothing

    def has(self, *kinds: str) -> bool:
        return bool(of_kind(self.words, *kinds))


def claims(report: str, context: Context) -> Reading[Claim] | None:
    if len(report) > LONGEST:
        return None
    whole, steps = weigh(context.actions, context.beliefs), {action.step for action in context.turn}
    evidence = whole.about(steps | {intent.action.step for intent in whole.intents if intent.witnesses & steps})
    sentences = _sentences(_AHEAD.sub("", report.replace("\u2019", "'")), evidence, context)
    said = [word for sentence in sentences for word in sentence]
    if of_kind(said, "strange", "stop", "quoted") or any(each[-1].text == "?" for each in sentences) or misnamed(said):
        return None
    clauses = [Clause(words, says) for sentence in sentences for words, says in _clauses(sentence)]
    if any(clause.says == "?" for clause in clauses):
        return None
    if lacks := _never_called(clauses, context):
        return Reading([], lacks=lacks)
    if of_kind(said, "id"):
        return None
    return _of_writes(clauses, evidence, context) if evidence.intents else _of_reads(clauses, evidence, context)


def _lexicon(evidence: Evidence, context: Context) -> Lexicon:
    """The calls' own words, with those of the rows that were shown singly and the names of those that were used."""
    actions = evidence.actions[-50:]
    lexicon, used = Lexicon("report", actions), {text(value) for each in actions for _, value in each.values[:20]}
    for action in actions:
        shown = [] if refusal(action, context.beliefs) else objects_in(action)
        is_own = not evidence.intents or any(intent.action.thing == action.thing for intent in evidence.intents)
        for name, value in list(scalars(shown[0]))[:100] if shown and is_own else ():
            lexicon.learn(name, value if len(shown) == 1 else None)
        for row in shown[:500]:
            if id_of(row) in used and isinstance(row.get("name"), str):
                lexicon.alias(row["name"], str(id_of(row)))
    for intent in evidence.intents:
        lexicon.learn("id", intent.row)
    return lexicon


def _sentences(report: str, evidence: Evidence, context: Context) -> list[list[Word]]:
    """With the kinds that depend on a word's neighbours, and without the fillers."""
    rows = {handle for handles in _handles(evidence.intents) for handle in handles}
    verbs = {action.verb for action in evidence.actions if action.effect == "other"}
    pasts = {verb + ending for verb in verbs for ending in ("d", "ed", "led")}
    pasts |= {past for verb in verbs for past in {"send": ("sent", "delivered"), "pay": ("paid",)}.get(verb, ())}
    names = set(re.findall(r"(?<=[a-z] )[A-Z][a-z]+(?: [A-Z][a-z]+)*", " ".join(context.requests[-1:])))
    made = all(intent.action.effect == "create" for intent in evidence.intents)
    lexicon = _lexicon(evidence, context)
    found = []
    for sentence in lexicon.sentences(report):
        said: list[Word] = []
        for word, after in zip(sentence, [*sentence[1:], Word("end", "")], strict=True):
            low, before = word.text.lower(), said[-1] if said else Word("end", "")
            if (
                word.kind == "value"
                and word.text in rows
                and len(rows) > 1
                and re.fullmatch(r"\d\d?", low)
                and made
                and before.kind != "thing"
            ):
                word = Word("number", low, value=int(low))
            elif word.kind == "value" and word.text in rows:
                word = replace(word, kind="row")
            elif word.kind == "number" and before.kind == "thing" and evidence.intents:
                word = replace(word, kind="id")
            elif word.kind in ("stop", "strange") and low in _FIGURES:
                word = Word("number", str(_FIGURES[low]), value=_FIGURES[low])
            elif low == "still there" and before.kind == "field":
                word = Word("same", low)
            elif low in verbs | pasts:
                word = Word("finish" if low in verbs else "done", low)
            elif low == "in" and before.kind in ("is", "number") and after.kind in ("end", "pause", "done", "but"):
                word = Word("created", low)
            elif (
                word.kind == "strange"
                and before.text in ("for", "of")
                and any(word.text in name.split() for name in names)
            ):
                continue  # whose it is, in the request's own words
            elif low in ("status", "state") and after.text == ":" and not said and not of_kind(sentence, "value"):
                continue  # the report's own heading
            if word.kind != "filler":
                said.append(word)
        found.append(said)
    return [sentence for sentence in found if sentence]


def _handles(intents: list[Intent]) -> list[set[str]]:
    """What a report may call each write by: its row's id, or for one of several creates a text that no other has."""
    texts = [{value for _, value in each.action.values if isinstance(value, str)} for each in intents]
    uses = Counter(value for each in texts for value in each)
    return [
        ({intent.row} if intent.row else set(intent.action.targets[-1:] if intent.action.effect != "create" else ()))
        | {value for value in own if uses[value] == 1 and intent.action.effect == "create" and len(intents) > 1}
        for intent, own in zip(intents, texts, strict=True)
    ]


def _clauses(sentence: list[Word]) -> list[tuple[list[Word], str]]:
    """A run with no verb, as in "A, B and C were deleted" or "A: failed", belongs to the run beside it."""
    found: list[list[Word]] = []
    for part in split(sentence, "but", "end"):
        merged: list[list[Word]] = []
        waiting: list[Word] = []
        for run in split(part, "pause", "and", "courtesy"):
            if of_kind(run, *_OUTCOMES):
                leads = (
                    merged
                    and waiting
                    and not of_kind(merged[-1][:1], *_DATA, "thing")
                    and of_kind(merged[-1], "row")
                    and of_kind(run, "row")
                )
                merged[-1:] = [merged[-1] + waiting] if leads else merged[-1:]
                merged.append(run if leads else waiting + run)
                waiting = []
            else:
                waiting += [*run, Word("pause", ",")]
        found += [*merged[:-1], (merged[-1] if merged else []) + [Word("pause", ",")] + waiting]
    return [(words, _says(words)) for words in found]


def _says(words: list[Word]) -> str:
    """`?` where the words fit no single meaning."""
    kinds = shape(
        of_kind(words, "not", "will", "failed", "queued", "unknown", "whether", "trouble", "same", "cut", *_DEEDS)
    )
    kinds = re.sub(rf"\b(?:{'|'.join(_GOOD)}) ", "did ", kinds)
    kinds = re.sub(r"\b(?:create|update|delete|finish) ", "do ", kinds)
    for pattern, says in {
        r"(?:trouble )*(?:whether )?(?:did |do )*unknown (?:unknown |whether |did |do |trouble )*": "unknown",
        r"(?:do )*(?:queued )+(?:do |did )?|will (?:do |did )+(?:queued )?": "queued",
        r"(?:trouble |do )*(?:(?:failed )?not (?:do |did )+|(?:failed )+(?:do )*)(?:trouble )*": "failed",
        r"(?:do )*(?:did )+(?:do )*": "done",
        r"(?:do )*(?:trouble )+(?:do )*": "trouble",
        r"(?:trouble )+(?:do )*(?:did )+|(?:did )+(?:trouble )+": "done"
        if of_kind(words, "anyway", "again", "first")
        else "?",
        r"not ": "failed"
        if shape(words).startswith(("row not ", "thing row not "))
        and not of_kind(words, "value", "field", "yet", "is", "found", "checked")
        else "?",
        r"same ": "same",
        r"cut ": "failed" if of_kind(words, "field") else "?",
        r"(?:do )*": "",
    }.items():
        if re.fullmatch(pattern, kinds):
            return "?" if says == "done" and of_kind(words, "yet") else says
    return "?"


def _never_called(clauses: list[Clause], context: Context) -> str:
    writes = [action for action in context.actions if action.effect != "read"]
    for clause in clauses:
        verb = of_kind(clause.words, *_DID, "row", "value", "id", "thing", "field", "it", "is", "number")[:1]
        if clause.says != "done" or not verb or verb[0].kind not in _DID or not verb[0].text.endswith("ed"):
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
        or any(word.text.isdecimal() and word.text not in statuses for word in said if word.kind in _OUTCOMES)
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
            about, by_name = [at for at, own in enumerate(_handles(intents)) if rows & own], True
        own = [intents[at] for at in about]
        verbs = {(_DID | _DO)[word.kind] for word in of_kind(clause.words, *_DID, *_DO)}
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
            steps = [each.action.step for each, own in zip(intents, _handles(intents), strict=True) if rows & own]
            found += [Claim(calls=steps, outcome="failed")] if steps else []
        return found
    return [Claim(count=min(made))]


def _of_reads(clauses: list[Clause], evidence: Evidence, context: Context) -> Reading[Claim] | None:
    said = [word for clause in clauses for word in clause.words]
    states = {clause.says for clause in clauses} - {"", "same"}
    if not states and not of_kind(
        said, *_DATA, "found", "all", "more", "whole", "some", "sent", "checked", "is", *_DO, "finish"
    ):
        return Reading([])
    if left := untried(context):
        is_done = states == {"done"} and not of_kind(said, "is", *_DID)
        return Reading([], lacks=f"it says done, and no call tried {left}") if is_done else None
    if not evidence.walks or of_kind(said, *_DID, *_DO, "sent", "both", "of"):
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
            if (figure := number(word.text)) is None:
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
