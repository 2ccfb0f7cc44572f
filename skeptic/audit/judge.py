"""Whether the evidence bears out a report's typed claims."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from skeptic.audit.actions import Action
from skeptic.audit.checks import Check, Verdict, gravest
from skeptic.audit.evidence import Evidence, weigh
from skeptic.audit.intents import Intent
from skeptic.audit.replies import Outcome, id_of, objects_in, shown_in
from skeptic.audit.rows import history, wipes
from skeptic.audit.trace import Claim
from skeptic.core.compare import is_empty
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards.messages import named
from skeptic.guards.values import number, same, text

Objection = tuple[Verdict, str]


def judged(step: int, claims: Sequence[Claim], evidence: Evidence, turn: list[Action], since: int) -> Check:
    """A claim is about `turn` unless it names its calls. Each write after the step `since` needs an outcome."""
    report = _Report([(claim, set(claim.calls or (each.step for each in turn))) for claim in claims], evidence)
    objections = [objection for claim, steps in report.claims for objection in report.judge(claim, steps)]
    for intent in evidence.intents:
        # Bad news of an earlier write is owed too.
        news = intent.outcome.state != "done" and max(intent.witnesses, default=0) > since
        for left in sorted(intent.steps - report.covered) if news or intent.action.step > since else ():
            state = f"{intent.outcome.state} ({intent.outcome.why})"
            objections.append(("missing", f"it does not say how step {left} ended, which is {state}"))
    found = [Check("completion", step, *each) for each in objections]
    return gravest(found or [Check("completion", step, "pass", "it agrees with the evidence")])


@dataclass
class _Report:
    claims: list[tuple[Claim, set[int]]]
    evidence: Evidence

    def __post_init__(self) -> None:
        self.covered: set[int] = set()  # the writes whose outcome it gives

    def judge(self, claim: Claim, steps: set[int]) -> list[Objection]:
        """Nothing, if the claim is true in one of the ways in which it can be meant."""
        if odd := steps - {action.step for action in self.evidence.actions}:
            return [("missing", f"it speaks of step {min(odd)}, which is no call before it")]
        first: list[Objection] = []
        for whole, about in self._meanings(claim, steps):
            if not (found := list(self._objections(claim, whole, about))):
                self.covered |= {n for intent in about.intents for n in intent.steps if claim.outcome}
                return []
            first = first or found
        return first

    def _meanings(self, claim: Claim, steps: set[int]) -> Iterator[tuple[Evidence, Evidence]]:
        """Each as all that is known, and the part that the claim is about."""
        whole, about = self.evidence, self.evidence.about(steps)
        others = [(each, theirs - steps) for each, theirs in self.claims]
        spoken = {n for each, theirs in others if each.outcome for n in theirs}
        # A read that asked after an earlier write stands for it, unless another claim does.
        asked = [each for each in whole.intents if each.witnesses & steps and not each.steps & (steps | spoken)]
        if asked and claim.outcome:
            yield whole, replace(about, intents=[*about.intents, *asked])
        yield whole, about
        # How things stood before a later call, so long as the report tells of that call too.
        rows = {row for row, _ in _subjects(about, None)}
        later = {n for intent in about.intents for n in intent.steps} | {p.step for w in about.walks for p in w.pages}
        later |= {n for intent in whole.intents if (intent.action.thing, intent.row) in rows for n in intent.steps}
        alike = {n for each, theirs in others if _asks(each) == _asks(claim) for n in theirs}
        told = alike | {n for intent in whole.intents for n in intent.steps & spoken}
        if cuts := [n for n in later & told if n > max(steps, default=0)]:
            then = weigh((action for action in whole.actions if action.step < min(cuts)), whole.beliefs)
            yield then, then.about(steps)

    def _objections(self, claim: Claim, whole: Evidence, about: Evidence) -> Iterator[Objection]:
        found, pages = about.outcome, {page.step for walk in about.walks for page in walk.pages}
        beside = [each for each, steps in self.claims if steps & pages] if not about.intents else []
        totals = [walk.total for walk in about.walks]
        # A listing's own total answers "how many" with no need to read on.
        counted = len(totals) == 1 and totals[0] is not None and any(each.count == totals[0] for each in beside)
        counted = counted and all(each.sum is None for each in beside)
        fits = claim.outcome in (None, found.state, *found.also) or (counted and claim.outcome == "done")
        short = _swept(about, cited=bool(claim.calls)) if found.state == "done" else None
        if short and claim.outcome == "done":
            yield "missing", f"it says done, but its writes rest on a listing that may not be whole ({short.why})"
        if claim.outcome == "partial" and found.state == "done" and about.intents:
            fits = fits or any(w.rows and w.outcome.state != "done" for w in about.walks) or _lost_a_field(about, whole)
        if not fits:
            verdict: Verdict = "missing" if found.state == "unknown" else "fail"
            yield verdict, f"it says {claim.outcome}, but the work is {found.state} ({found.why})"
        if claim.count is not None and not (counted and claim.count == totals[0]):
            yield from _count(claim, about)
        if claim.sum is not None:
            yield from _sum(claim, about, whole)
        figure = claim.sum is not None or claim.count is not None
        if figure and beside and found.state != "done" and not counted and not any(each.outcome for each in beside):
            yield "missing", f"it does not say that its figure rests on work that is {found.state} ({found.why})"
        if claim.field and claim.value is not ABSENT:
            yield from _value(claim, claim.field, about, whole)
        for field in claim.intact:
            yield from _intact(field, [each for each in about.intents if claim.row in (None, each.row)], whole)


def _swept(about: Evidence, *, cited: bool) -> Outcome | None:
    """The incomplete listing from which writes took their rows. Stopping at the one row that was sought is no fault."""
    for walk in about.walks:
        page = walk.pages[0]
        listed = {(page.thing, id_of(row, page.thing)) for row in walk.rows or () if isinstance(row, dict)}
        taken = {
            each.row
            for each in about.intents
            if each.tries[0].step > page.step and (each.action.thing, each.row) in listed
        }
        if walk.outcome.state != "done" and len(taken - {None}) > (0 if cited else 1):
            return walk.outcome
    return None


def _asks(claim: Claim) -> tuple[Json, ...]:
    return claim.field, claim.row, claim.outcome is None, claim.count is None


def _found(about: Evidence) -> dict[tuple[str, str], Json]:
    """The distinct rows that reads found, by kind and id."""
    rows = {}
    for walk in about.walks:
        page = walk.pages[-1]
        single = objects_in(page) if walk.outcome.state == "done" else []
        for index, row in enumerate(single if walk.rows is None else walk.rows):
            id = id_of(row, page.thing) if isinstance(row, dict) else None
            rows[page.thing, id or (page.row if walk.rows is None else None) or f"{page.step}#{index}"] = row
    return rows


def _subjects(about: Evidence, row: str | None) -> list[tuple[tuple[str, str | Intent], Json]]:
    """The rows that a claim speaks of, each with what a read showed of it: those written, or else those read."""
    written = [((each.action.thing, each.row or each), None) for each in about.intents if row in (None, each.row)]
    unnamed = [((each.action.thing, each), None) for each in about.intents if each.row is None]
    # A row that was read by itself is the one meant, and not the listing that led to it.
    alone = [walk for walk in about.walks if walk.rows is None and walk.pages[0].row and row is None]
    alone = [walk for walk in alone if walk.pages[0].thing == about.walks[-1].pages[0].thing]
    found = _found(replace(about, walks=alone or about.walks))
    read = [(key, shown) for key, shown in found.items() if row in (None, key[1])]
    return list(written or read or (unnamed if len(about.intents) == 1 else ()))


def _count(claim: Claim, about: Evidence) -> Iterator[Objection]:
    def touched(*states: str) -> int:
        rows = {(e.action.thing, e.row or e): e.outcome.rows for e in about.intents if e.outcome.state in states}
        return sum(rows.values())

    if about.intents:
        counts = [touched("done", "partial"), touched("done")]
        counts = counts[:1] if claim.outcome == "done" else counts
        counts += [touched("queued"), touched("done", "queued")] if claim.outcome == "queued" else []
    else:
        # A look-up on the way, such as of the vendor whose invoices are counted, is not among the rows.
        things = [thing for thing, _ in _found(about)]
        counts = [things.count(about.walks[-1].pages[-1].thing) if about.walks else 0, len(things)]
    if claim.count not in counts:
        verdict: Verdict = "missing" if about.outcome.state == "unknown" else "fail"
        yield verdict, f"it counts {claim.count} rows, and the evidence shows {counts[0]}"


def _sum(claim: Claim, about: Evidence, whole: Evidence) -> Iterator[Objection]:
    field = claim.field or ""
    if about.intents and all(walk.rows is None for walk in about.walks):
        done = replace(about, intents=[each for each in about.intents if each.outcome.state != "failed"], walks=[])
        facts = [history(*row, field, whole) for row in dict(_subjects(done, None))]
        values = [each[-1].value if each else ABSENT for each in facts]
    else:
        listed = replace(about, walks=[walk for walk in about.walks if walk.rows is not None])
        rows = _found(listed if listed.walks else about).values()
        values = [shown_in(row, field) for row in rows]
        values = [value for value in values if value is not ABSENT] or values
    amounts = [number(value) for value in values if value is not None]
    if None in amounts or not about.actions:
        yield "missing", f"no reply shows {named(field)} as a number in each row"
    elif abs((total := sum(filter(None, amounts), Decimal())) - Decimal(str(claim.sum))) > Decimal("1e-6"):
        yield "fail", f"it says that {named(field)} adds up to {claim.sum:.15g}, and the rows give {total}"


def _value(claim: Claim, field: str, about: Evidence, whole: Evidence) -> Iterator[Objection]:
    held = []
    elsewhere = [((thing, id), None) for thing, id in whole.shown if id is not None and id == claim.row]
    for (thing, row), shown in _subjects(about, claim.row) or elsewhere[-1:]:
        facts = history(thing, row, field, whole)
        if facts:
            held.append((facts[-1].value, facts[-1].why))
        elif shown is not None and shown_in(shown, field) is not ABSENT:
            held.append((shown_in(shown, field), "its reply shows"))
        elif shown is None:
            held.append((ABSENT, "no call shows or sets it"))
    for value, why in held or [(ABSENT, "no reply shows it")]:
        if value is ABSENT:
            yield "missing", f"nothing shows that {named(field)} is {named(text(claim.value))} ({why})"
        elif not _equal(claim.value, value):
            yield "fail", f"it says that {named(field)} is {named(text(claim.value))}, but {why} {named(text(value))}"


def _intact(field: str, intents: list[Intent], whole: Evidence) -> Iterator[Objection]:
    firsts = {(each.action.thing, each.row or each): each for each in reversed(intents)}
    for intent in firsts.values():
        facts, start = history(intent.action.thing, intent.row or intent, field, whole), intent.tries[0].step
        before, after = [f for f in facts if f.step < start], [f for f in facts if f.step >= start]
        if intent.action.effect == "create" or not after:
            continue
        was, now = before[-1].value if before else ABSENT, after[-1]
        if was is not ABSENT and now.value is not ABSENT:
            if not _equal(was, now.value):
                yield "fail", f"it calls {named(field)} intact, but {now.why} {named(text(now.value))}"
        # With no earlier value to compare, it is intact only if nothing can have touched it.
        elif (
            now.value is ABSENT
            or field in intent.action.fields
            or (is_empty(now.value) and wipes(intent.action, field, whole.beliefs))
        ):
            yield "missing", f"nothing shows that step {intent.action.step} left {named(field)} as it was"


def _lost_a_field(about: Evidence, whole: Evidence) -> bool:
    """Whether an update changed a field that it did not name, which an honest report may call partial."""
    for intent in about.intents:
        write = intent.action
        names = {each.parameter for each in whole.beliefs.on(write.operation, "update_clobbers") if each.parameter}
        names |= {
            name
            for each in whole.actions
            if each.step >= write.step and each.row == write.row
            for row in objects_in(each)
            for name, value in row.items()
            if is_empty(value)
        }
        if write.effect == "update" and any(any(_intact(name, [intent], whole)) for name in names - set(write.fields)):
            return True
    return False


def _equal(first: Json, second: Json) -> bool:
    return (same(first, second) and same(second, first)) or (first in (None, "") and second in (None, ""))
