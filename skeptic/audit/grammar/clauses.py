"""A report into its clauses."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace

from skeptic.audit.actions import scalars
from skeptic.audit.context import Context
from skeptic.audit.evidence import Evidence
from skeptic.audit.grammar.lexer import LONGEST, Lexicon, Word, misnamed, of_kind, shape, split
from skeptic.audit.intents import Intent
from skeptic.audit.replies import id_of, objects_in, refusal
from skeptic.guards.values import text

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
    r"\b(?:(?!\b(?:but|(?:i|we)(?:'ve| have| also| just| \w+ed))\b)[^.!?;:\n]){0,200}(?:[.!?]|$))",
    re.I | re.M,
)
DID = {"created": "create", "updated": "update", "deleted": "delete"}
_FIGURES = {
    word: n for n, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2)
}
DO = {each: each for each in DID.values()}
_GOOD = ("done", *DID)
_DEEDS = (*_GOOD, *DO, "finish")
DATA = ("row", "value", "number", "id")
OUTCOMES = (*_DEEDS, "failed", "queued", "unknown", "trouble", "same", "cut", "is", "not")


@dataclass
class Clause:
    words: list[Word]
    says: str  # a state; `trouble`, `same` or `some`; or nothing

    def has(self, *kinds: str) -> bool:
        return bool(of_kind(self.words, *kinds))


def parse(report: str, evidence: Evidence, context: Context) -> list[Clause] | None:
    """None unless every word is known, and each clause has one meaning."""
    if len(report) > LONGEST:
        return None
    sentences = _sentences(_AHEAD.sub("", report.replace("\u2019", "'")), evidence, context)
    said = [word for sentence in sentences for word in sentence]
    if of_kind(said, "strange", "stop", "quoted") or any(each[-1].text == "?" for each in sentences) or misnamed(said):
        return None
    clauses = [Clause(words, says) for sentence in sentences for words, says in _clauses(sentence)]
    if any(clause.says == "?" for clause in clauses):
        return None
    return clauses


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
    rows = {handle for own in handles(evidence.intents) for handle in own}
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
            elif word.kind == "value" and low.endswith("ed") and not said and after.kind in ("thing", "value", "it"):
                said.append(Word("updated", low))  # "I closed ticket 9"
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


def handles(intents: list[Intent]) -> list[set[str]]:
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
            if of_kind(run, *OUTCOMES):
                leads = (
                    merged
                    and waiting
                    and not of_kind(merged[-1][:1], *DATA, "thing")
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
