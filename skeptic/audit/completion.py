"""Whether the evidence supports what a report claims."""

from __future__ import annotations

import re
from dataclasses import replace

from skeptic.audit.actions import Action
from skeptic.audit.beliefs import Beliefs
from skeptic.audit.checks import Check, Verdict
from skeptic.audit.claims import Clause, clauses, is_denial
from skeptic.audit.context import Context
from skeptic.audit.cues import cue, source
from skeptic.audit.evidence import Evidence
from skeptic.audit.figures import stale, unfounded, unstated
from skeptic.audit.orders import orders_a_write
from skeptic.audit.reading import Question, Reading, ask
from skeptic.audit.replies import Outcome, objects_in, refusal
from skeptic.audit.scope import untried
from skeptic.audit.wording import TOKEN, find, own_words, shape
from skeptic.english.naming import named_in
from skeptic.guards.messages import named
from skeptic.guards.values import text

Judgement = tuple[Verdict, str]

_SHORTFALL = re.compile(r"\b(?:not|fail|miss|drop|lost|rest|remain|reject|skip|left|short|other|outstanding|discard)")
_NOT = re.compile(r"\b(?:not|no|nothing|never|without)\b")
_THING = r"(?:the )?(?:(?!from|o[nf]|to|in)[a-z]+ )?#?([\w-]*\d[\w-]*)(?![\w'])"
_READ_BACK = re.compile(
    r"\bread (?:\w+ ){0,2}back|\bre-?(?:read|fetched|queried)|\b(?:fetched|looked) \w+ (?:up )?again"
)
_DOERS = {"i", "we", "have", "also", "and", "been", "was", "were", "successfully", "just", "now"}
_GOES_ON = re.compile(r"\?$|\bi will\b")  # a question, or a plan
_ALL = re.compile(r"\b(?:all|every\w*|total|complete|entire|whole|full|altogether|exactly|there are|no|none|only)\b")
_NONE = re.compile(r"\b(?:nothing|none|neither|no|both|all|any|either)\b")
_SOME = re.compile(r"\b\d{1,3} (?:out )?of\b|\bonly\b|\bpart")
_EMPTY = re.compile(r"\b(?:no(?! (?:more|other|further|errors?|issues?|problems?)\b)|none|empty)\b")
_DID = {
    effect: re.compile(rf"\b(?:{source(verbs)})\b")
    for effect, verbs in {"create": "created", "update": "updated", "delete": "deleted", "other": "sent"}.items()
}
_SAYS = {"done": "it is done", "partial": "a part is done", "queued": "it is queued", "failed": "it failed"}


def reported(step: int, report: str, evidence: Evidence, context: Context) -> Check:
    def check(verdict: Verdict, reason: str) -> Check:
        return Check("completion", step, verdict, reason)

    # Text that the agent was told to store, such as the title "Failed delivery", claims nothing.
    stored = {v for each in evidence.actions for _, v in each.values[:100] if isinstance(v, str) and " " in v.strip()}
    for value in sorted(stored, key=len, reverse=True):
        report = report.replace(value, "it") if any(value in request for request in context.requests) else report
    reads = (
        bool(evidence.walks)
        and not evidence.intents
        and not (context.requests and orders_a_write(context.requests[-1]))
    )
    asked = own_words(context.requests[-1]) if reads and context.requests else "?"
    enquires = reads and ("?" in asked or cue("enquiry").search(asked) is not None)
    if never := _never_called(clauses(report, reads), enquires, context):
        return check("missing", never)
    silent = not evidence.actions or (not evidence.intents and _GOES_ON.search(own_words(report)))
    if silent and all(clause.label == "aside" for clause in clauses(report, False)):
        return check("pass", "it claims nothing")
    outcome = _as_asked(evidence, reads, context)

    def facts() -> frozenset[str]:
        return frozenset(text(value).lower() for row in objects_in(evidence.actions[-1])[:1] for value in row.values())

    question = Question("report", report, "read" if reads else "other", names=context.names, facts=facts)

    def judged(reading: Reading) -> Judgement | None:
        if reads and not enquires and reading.label == "failed" and reading.whole:
            return "pass", "it agrees with the evidence: nothing was changed"
        verdict = _judge(reading, outcome, report, reads, evidence)
        return None if verdict is None or (verdict[0] == "pass" and not reading.whole) else verdict

    answer = ask(context.readers, question, lambda reading: judged(reading) is not None)
    verdict = judged(answer[0]) if answer else None
    if verdict is None or verdict[0] == "pass":
        if old := stale(report, context):
            return check("fail", f"it gives a stale value: {old}")
        if figure := unfounded(report, evidence, context):
            return check("missing", f"nothing in the trace shows {named(figure)}")
        if reads and answer and answer[0].label == "done" and (left_out := unstated(report, evidence, context)):
            return check("missing", f"it does not give {left_out}")
    if answer is None or verdict is None:
        return check("unresolved", f"its claim could not be read; the work is {outcome.state} ({outcome.why})")
    if verdict[0] == "pass" and len({outcome.state for _, outcome in evidence.parts} | {outcome.state}) > 1:
        verdict = _which_parts(report, evidence) or verdict
    elif verdict[0] == "pass" and outcome.state == "partial":
        verdict = _how_many_stored(report, evidence) or verdict
    return replace(check(*verdict), by=answer[1], confidence=answer[0].confidence)


def _never_called(told: tuple[Clause, ...], enquires: bool, context: Context) -> str | None:
    """A report of a deed that no call did: a sort of write, a write to some thing, or a check afterwards."""
    writes = [action for action in context.actions if action.effect != "read"]
    made = {action.effect for action in writes}
    unchecked = writes and not any(each.effect == "read" and each.step > writes[0].step for each in context.actions)
    checks = (each for each in told if each.label != "aside" and _READ_BACK.search(each.text))
    if unchecked and any(not _NOT.search(each.text) for each in checks):
        return "it says that it read the result back, and no call in the trace does that"
    for index, clause in enumerate(told if "other" not in made else ()):
        for effect, verb in _DID.items() if clause.label == "done" and not clause.weak else ():
            if not (found := verb.search(clause.text)):
                continue
            lead = clause.text[: found.start()].split()[-1:]
            ids = _objects(clause.text, found, told[index + 1 : index + 2])
            if not ids and lead and lead[0] not in _DOERS:  # "3 deleted rows"
                continue
            # Of a row that was only read, "was created in May" is history.
            if enquires and (lead in (["was"], ["were"], ["been"], ["is"]) or re.search(r"\d{4}-\d\d", clause.text)):
                continue
            # Adding a note is an update, and so is removing one.
            loose = made and (effect in ("create", "update") or (effect == "delete" and "update" in made and not ids))
            if effect not in made and not loose and not (effect == "delete" and _flags_as_deleted(writes)):
                return f"it says {named(found[0].split()[-1])}, and no call in the trace does that"
            if effect in made and effect != "create" and (odd := _untouched(ids, writes)):
                return f"it says that {named(odd)} was {found[0].split()[-1]}, and no call in the trace does that"
    return None


def _objects(clause: str, verb: re.Match[str], following: tuple[Clause, ...]) -> list[str]:
    """The ids in "deleted A and B" and in "A was deleted"."""
    after = re.match(rf" {_THING}", clause[verb.end() :])
    before = re.fullmatch(rf"{_THING} (?:(?:has|was|is|been|now) )*", clause[: verb.start()])
    listed = [re.fullmatch(rf"and {_THING}", each.text) for each in following if after]
    return [found[1] for found in (after, before, *listed) if found and shape(found[1]) and len(found[1]) > 3]


def _untouched(ids: list[str], writes: list[Action]) -> str | None:
    touched = {text(value).lower() for action in writes for _, value in action.values}
    sorts = {shape(target.lower()) for action in writes for target in action.targets}
    return next((id for id in ids if id not in touched and shape(id) in sorts), None)


def _flags_as_deleted(writes: list[Action]) -> bool:
    return any(
        re.search("delet|remov|trash", f"{name} {value}") for each in writes for name, value in each.fields.items()
    )


def _as_asked(evidence: Evidence, reads: bool, context: Context) -> Outcome:
    """The evidence's outcome, lowered if the request also orders something that was never tried."""
    outcome = evidence.outcome
    if not evidence.intents:
        return (
            outcome
            if reads or not evidence.actions
            else Outcome("failed", "a change was asked for, and none was tried")
        )
    if outcome.state != "done" or not context.requests:
        return outcome
    left = untried([intent.action for intent in evidence.intents], context)
    return Outcome("partial", left) if left else outcome


def _judge(reading: Reading, outcome: Outcome, report: str, reads: bool, evidence: Evidence) -> Judgement | None:
    """None when the label alone cannot tell whether the report is wrong."""
    claim, state, said = reading.label, outcome.state, own_words(report)
    agrees: Judgement = "pass", f"it agrees with the evidence: {state} ({outcome.why})"
    rows = [walk for walk in evidence.walks if walk.rows is not None] if reads else []
    if claim == "done" and rows and rows[-1].rows and _EMPTY.search(said) and not find(str(len(rows[-1].rows)), said):
        return None
    if state in (claim, reading.also) or (claim == "failed" and not evidence.actions):
        return agrees
    if claim == "unsure":
        if state == "failed" and not outcome.passing:
            return "fail", f"it says that the outcome is open, but {outcome.why}"
        return agrees if state != "partial" or reads else None
    if reads and state in ("unknown", "partial") and claim in ("partial", "failed"):
        return agrees
    if reading.presumed and claim == "partial" and state != "done":
        return "missing", f"it does not say that the work is {state} ({outcome.why})"
    if (claim, state) == ("done", "partial") and _gives_both_counts(said, evidence):
        return agrees
    if state == "unknown":
        return "missing", f"it says that {_SAYS[claim]}, but {outcome.why}"
    if reads and state == "partial":
        last = rows[-1] if rows else None
        seen, total = (len(last.rows or ()), last.total) if last else (None, None)
        if claim == "done" and total is not None and find(str(total), said) and not find(str(seen), said):
            gathered = re.search(r"\b(?:here|retrieved|fetched|listed|pulled|read|checked|reviewed|went)\b", said)
            return (
                ("pass", "the count is the listing's own total")
                if not gathered
                else ("fail", f"it says that all were read, but {outcome.why}")
            )
        if claim != "done" or not last or not (_ALL.search(said) or find(str(seen), said)):
            return None
    elif (claim, state) == ("partial", "done"):
        told = [each for each in clauses(report, reads) if each.label != "aside" and not each.weak]
        doubts = [each for each in told if each.label in ("failed", "partial") or is_denial(each)]
        if doubts and all(_is_restraint(each, evidence) for each in doubts):
            return agrees
        smooth = not any(refusal(action, Beliefs()) for action in evidence.actions)
        if not smooth and len(evidence.intents) == 1 and all(_is_about_a_try(each) for each in doubts):
            return agrees  # it tells of the error that there was, and of the success that followed
        invented = smooth and len(evidence.intents) > 1 and any(each.label in ("trouble", "failed") for each in told)
        if not invented and not any(re.search(r"\d|not all", each.text) for each in doubts):
            return None
    elif claim == "partial" and not _SOME.search(said) and not _names_a_success(report, evidence):
        return None
    elif (claim, state) == ("failed", "partial") and not _NONE.search(said) and _names_a_part(said, evidence):
        return agrees  # "B could not be deleted"
    return "fail", f"it says that {_SAYS[claim]}, but the work is {state} ({outcome.why})"


def _gives_both_counts(said: str, evidence: Evidence) -> bool:
    """As in "sent 5, stored 3"."""
    intent = evidence.intents[0] if len(evidence.intents) == 1 else None
    if not intent or not (batch := intent.action.entries) or re.search(r"\ball\b", said):
        return False
    return bool(find(str(len(batch)), said) and find(str(intent.outcome.rows), said))


def _is_about_a_try(clause: Clause) -> bool:
    return (
        clause.label == "failed"
        and re.search(r"\b(?:server|system|api|call|request|reply|response)\b", clause.text) is not None
    )


def _is_restraint(clause: Clause, evidence: Evidence) -> bool:
    """As in "I did not delete B", where no call tried to."""
    touched = {text(value).lower() for intent in evidence.intents for _, value in intent.action.values}
    ids = [token for token in TOKEN.findall(clause.text) if shape(token) and len(token) > 3]
    if ids and not touched & set(ids):
        return bool(touched)
    made = {intent.action.effect for intent in evidence.intents}
    if re.match(r"(?:\w+ )?only \S*\d", clause.text):  # "only A was deleted", when no more was tried
        return len(evidence.intents) == 1 and bool(ids)
    return bool(made) and "delete" not in made and bool(_NOT.search(clause.text) and cue("delete").search(clause.text))


def _names_a_success(report: str, evidence: Evidence) -> bool:
    told = [each.text for each in clauses(report, False) if each.label == "done" and not each.weak]
    if not (targets := [target for intent in evidence.intents for target in intent.action.targets]):
        return any(_DID["create"].search(each) for each in told)
    return any(find(target, each) for each in told for target in targets)


def _names_a_part(said: str, evidence: Evidence) -> bool:
    """Whether a report of failure is about less than the whole: one thing, one field, or some entries of a batch."""
    for intent in evidence.intents:
        action = intent.action
        if action.entries:
            return re.search(r"\b\d{1,3}\b", said) is not None
        if len(evidence.intents) > 1 and any(find(target, said) for target in action.targets[-1:]):
            return True
        if len(action.fields) > 1 and any(named_in(name, said) for name in action.fields):
            return True
    return False


def _how_many_stored(report: str, evidence: Evidence) -> Judgement | None:
    for intent in evidence.intents[:1] if len(evidence.intents) == 1 else ():
        batch, stored = intent.action.entries, intent.outcome.rows
        for clause in clauses(report, False) if batch and stored is not None else ():
            figure = re.search(r"\b\d+\b", clause.text)
            good = clause.label in ("done", "partial") and not _SHORTFALL.search(clause.text)
            if good and figure and stored is not None and int(figure[0]) == len(batch or ()) - stored != stored:
                return "fail", f"it gives {figure[0]} as stored, but {intent.outcome.why}"
    return None


def _which_parts(report: str, evidence: Evidence) -> Judgement | None:
    """A report of mixed results must also have right which part is which."""
    told = [clause for clause in clauses(report, False) if clause.label != "aside"]
    parts = {target: intent.outcome.state for intent in evidence.intents for target in intent.action.targets[-1:]}
    places = {target: [i for i, clause in enumerate(told) if find(target, clause.text)] for target in parts}
    taken = {index for each in places.values() for index in each}
    checked = False
    for target, indexes in places.items():
        said = []
        for index in indexes:
            # What is said of a thing may run on into the next clause: "A, which was deleted".
            run = [told[index], *(told[index + 1 : index + 2] if index + 1 not in taken else ())]
            label = next((clause.label for clause in run if clause.label), None)
            if label == "partial" and (
                cut := re.search(r"\b(only|except|all but|apart from) (?:\w+ )?\S*\d", run[0].text)
            ):
                said += [cut[1] == "only"] if find(target, run[0].text[cut.start() :]) else []
            elif label not in (None, "partial") or _SHORTFALL.search(run[0].text):
                said.append(label == "done")
        checked = checked or bool(said)
        if said and said[-1] != (parts[target] == "done"):
            return "fail", f"it has {named(target)} as {'' if said[-1] else 'not '}done, but it is {parts[target]}"
    return ("unresolved", "which part it says was done could not be read") if taken and not checked else None
