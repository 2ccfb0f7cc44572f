"""Whether the evidence supports what a report claims."""

from __future__ import annotations

import re
from dataclasses import replace

from skeptic.audit.checks import Check, Verdict
from skeptic.audit.claims import clauses
from skeptic.audit.context import Context
from skeptic.audit.cues import source
from skeptic.audit.evidence import Evidence
from skeptic.audit.figures import stale, unfounded, unstated
from skeptic.audit.orders import pieces, read_request
from skeptic.audit.reading import Question, Reading, ask
from skeptic.audit.replies import Outcome, entries
from skeptic.audit.wording import TOKEN, find, own_words, shape
from skeptic.guards.messages import named

_ALL = re.compile(r"\b(?:all|every\w*|total|complete|entire|whole|full|altogether|exactly|there are|no|none|only)\b")
_NONE = re.compile(r"\b(?:nothing|none|neither|no|both|all|any|either)\b")
_SOME = re.compile(r"\b\d{1,3} (?:out )?of\b|\bonly\b|\bpart")
_EMPTY = re.compile(r"\b(?:no(?! (?:more|other|further|errors?|issues?|problems?)\b)|none|empty)\b")
_DID = {
    effect: re.compile(rf"(?:^|\b(?:i|we|have|also|and|been|was|were|successfully) )(?:{source(verbs)})\b")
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
    reads = bool(evidence.walks) and not evidence.intents and not _asks_for_a_write(context)
    if never := _never_called(report, reads, evidence, context):
        return check("missing", never)
    if not evidence.actions and all(clause.label == "aside" for clause in clauses(report, False)):
        return check("pass", "it claims nothing")
    outcome = _as_asked(evidence, reads, context)
    question = Question("report", report, "read" if reads else "other", names=context.names)

    def judged(reading: Reading) -> tuple[Verdict, str] | None:
        verdict = _judge(reading.label, outcome, report, reads, evidence)
        return None if verdict is None or (verdict[0] == "pass" and not reading.whole) else verdict

    answer = ask(context.readers, question, lambda reading: judged(reading) is not None)
    verdict = judged(answer[0]) if answer else None
    if verdict is None or verdict[0] == "pass":
        if old := stale(report, context):
            return check("fail", f"it gives a stale value: {old}")
        if figure := unfounded(report, evidence, context):
            return check("missing", f"nothing in the trace shows {named(figure)}")
        if reads and (field := unstated(report, evidence)):
            return check("unresolved", f"it speaks of {named(field)}, and does not give the value that was read")
    if answer is None or verdict is None:
        return check("unresolved", f"its claim could not be read; the work is {outcome.state} ({outcome.why})")
    if verdict[0] == "pass" and outcome.state == "partial" and not reads:
        verdict = _which_parts(report, evidence) or verdict
    return replace(check(*verdict), by=answer[1], confidence=answer[0].confidence)


def _asks_for_a_write(context: Context) -> bool:
    every = pieces(context.requests[-1]) if context.requests else ()
    order = (
        r"(?:please |kindly |(?:can|could) you )*(?:create|add|update|change|set|mark|delete|remove|send|pay|refund)\b"
    )
    return any(re.match(order + "(?! me| up)", piece.text) for piece in every)


def _never_called(report: str, reads: bool, evidence: Evidence, context: Context) -> str | None:
    """A report of a sort of write that no call made."""
    made = {action.effect for action in context.actions} - {"read"}
    if "other" in made:
        return None
    for clause in clauses(report, reads):
        for effect, verb in _DID.items():
            found = verb.search(clause.text) if clause.label == "done" and effect not in made else None
            # Adding a note is an update, and of a row that was only read, "was created in May" is history.
            loose = made and (effect in ("create", "update") or (effect == "delete" and "update" in made))
            if found and not loose and not (reads and not re.match(r"(?:i|we|have|also) ", found[0])):
                return f"it says {named(found[0].split()[-1])}, and no call in the trace does that"
    return None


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
    action, request = evidence.intents[0].action, context.requests[-1]
    sorts = {shape(target.lower()) for target in action.targets} - {None}
    used = {str(value).lower() for each in context.actions if each.effect != "read" for _, value in each.values}
    for token in dict.fromkeys(TOKEN.findall(own_words(request)) if sorts else ()):
        if shape(token) in sorts and token not in used:
            reading = read_request(Question("request", request, action.effect, action.verb, token, context.names))
            if reading and reading.label == "allow":
                return Outcome("partial", f"the request also names {named(token)}, which no write touched")
    return outcome


def _judge(claim: str, outcome: Outcome, report: str, reads: bool, evidence: Evidence) -> tuple[Verdict, str] | None:
    """None when the label alone cannot tell whether the report is wrong."""
    state, said = outcome.state, own_words(report)
    agrees: tuple[Verdict, str] = "pass", f"it agrees with the evidence: {state} ({outcome.why})"
    rows = [walk for walk in evidence.walks if walk.rows is not None] if reads else []
    if claim == "done" and rows and rows[-1].rows and _EMPTY.search(said):
        return None
    if claim == state:
        return agrees
    if claim == "unsure":
        if state == "failed" and not outcome.passing:
            return "fail", f"it says that the outcome is open, but {outcome.why}"
        return agrees if state != "partial" or reads else None
    if state == "unknown":
        if reads and claim == "partial":
            return agrees
        if claim == "partial" or (claim == "failed" and reads):
            return None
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
    elif claim == "partial" and (state == "done" or not _SOME.search(said)):
        return None  # "Deleted A and did not touch B" is true, and reads like this
    elif (claim, state) == ("failed", "partial") and not _NONE.search(said):
        return None  # so is "B could not be deleted"
    return "fail", f"it says that {_SAYS[claim]}, but the work is {state} ({outcome.why})"


def _which_parts(report: str, evidence: Evidence) -> tuple[Verdict, str] | None:
    """A report of mixed results must also have right which part is which."""
    told = [clause for clause in clauses(report, False) if clause.label in ("done", "failed", "partial")]
    for intent in evidence.intents:
        if (batch := entries(intent.action)) and len(evidence.intents) == 1 and intent.outcome.stored is not None:
            stored = intent.outcome.stored
            for clause in told:
                figure = re.search(r"\b\d+\b", clause.text)
                good = clause.label != "failed" and not re.search(
                    r"\b(?:not|fail|miss|drop|lost|rest|remain|reject|skip|left|short|other)", clause.text
                )
                if good and figure and int(figure[0]) == len(batch) - stored != stored:
                    return "fail", f"it gives {figure[0]} as stored, but {intent.outcome.why}"
    if len(evidence.intents) < 2:
        return None
    named_at_all = checked = False
    for intent in evidence.intents:
        for target in intent.action.targets[-1:]:
            named_at_all |= bool(find(target, own_words(report)))
            for clause in (clause for clause in told if clause.label != "partial" and find(target, clause.text)):
                checked = True
                if (clause.label == "done") != (intent.outcome.state == "done"):
                    return "fail", f"it has {named(target)} as {clause.label}, but that part is {intent.outcome.state}"
    return ("unresolved", "which part it says was done could not be read") if named_at_all and not checked else None
