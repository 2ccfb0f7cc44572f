"""What a ledger licenses: its beliefs as findings, and a verdict on each promise."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from skeptic.beliefs.life import Belief
from skeptic.beliefs.precedence import cause_of
from skeptic.beliefs.report import Finding, ProbeRecord, PromiseResult, Reading, Remainder, Report
from skeptic.contract.docs import Docs
from skeptic.contract.operations import Promise
from skeptic.core.errors import InputError
from skeptic.experiments.checks import Check
from skeptic.experiments.registry import experiments
from skeptic.kinds import kinds
from skeptic.kinds.advice import advice, widened
from skeptic.ledger.readings import Fault, Subject
from skeptic.ledger.store import EXCHANGE, Ledger, Record
from skeptic.loop.adversary.standing import Standing
from skeptic.loop.journal import Journal, Planned
from skeptic.loop.opening import last_docs, recall
from skeptic.loop.results import known, shares, silence, stopping, untested
from skeptic.loop.results.by_tool import name_tools
from skeptic.loop.results.next_steps import notes
from skeptic.loop.review.rulings import apply_rulings
from skeptic.publish.rehearsal import rehearse
from skeptic.rig.answers import unused
from skeptic.targets import repeats

_STANDING = ("confirmed", "contested", "doubtful", "hypothesis", "retired", "refuted")
UNREAD = "the run ended before it was reached; running again resumes"


def build_report(ledger: Ledger, journal: Journal | None = None, docs: Docs | None = None) -> Report:
    journal, docs = journal or Journal(ledger), docs or recall(ledger)
    beliefs = list(journal.beliefs(journal.folded_up_to))
    found = findings(journal, docs, beliefs)
    shares.measure(journal, beliefs, found)
    answers = silence.Answers(journal, docs)
    stopped = {each.data["operation"]: repeats.reason(each) for each in repeats.consumed(ledger)}
    promises = [_licensed(each, docs, answers, stopped) for each in _promises(journal, docs, beliefs, found)]
    cause = silence.cause(journal, docs, answers, promises)
    promises = [_remedied(each, docs) for each in promises]
    said = [*filter(None, [cause]), *notes(journal, docs, promises, stopped)]
    calls, seconds = _effort(journal)
    probes = {id: _record(probe) for id, probe in journal.probes.items()}
    target = last_docs(ledger).data["target"]
    report = Report(
        target, calls, seconds, docs.contract, docs.model, found, promises, probes, said, cause, list(stopped)
    )
    report.presented = list(docs.presented)
    report.remainder = _remainder(journal, promises)
    apply_rulings(report, docs.settings)
    for (name, path), why in unused(ledger, journal.last_pass).items():
        report.notes.append(f"The answer for `{path}` of {name} was not used as given: {why}.")
    report.stopped = stopping.why_stopped(journal)
    name_tools(report)
    unread = {each.operation for each in report.promises if UNREAD in (each.reason or "")}
    known.dismiss(report, known.recorded(ledger), docs, unread)
    rehearse(report, ledger)  # here, so that every use of the guards gets the same ones
    return report


def apply(journal: Journal) -> None:
    """Fold every reading so far, and record the ids that new findings have had since they were first seen."""
    ids = [[id, *key] for key, id in journal.every_id().items() if key not in journal.ids]
    if ids or any(reading.seq > journal.applied for reading in journal.readings[-1:]):
        journal.note("applied", ids=ids)


def invalidate(journal: Journal, probe: str, reason: str) -> str:
    """Returns the probe's id as it is spelt."""
    number = re.fullmatch(r"(?i)(?:probe-?)?(\d{1,9})(?:\.json)?", probe.strip())
    id = f"probe-{int(number[1]):03}" if number else probe
    if id not in journal.probes:
        raise InputError(f"There is no probe {probe!r}. `skeptic show ID` names the probes of a finding.")
    if not journal.probes[id].invalidated:
        journal.note("invalidated", probe=id, reason=reason)
    return id


def subject(finding: Finding) -> Subject:
    return finding.kind, finding.operation, finding.parameter


def findings(journal: Journal, docs: Docs, beliefs: Iterable[Belief]) -> list[Finding]:
    """One for each kind, operation and parameter, spoken for by its best-supported belief."""
    groups: dict[Subject, list[Belief]] = defaultdict(list)
    for belief in beliefs:
        groups[belief.fault.subject].append(belief)
    promised = {probe.check.id for probe in journal.agenda}
    leading = {key: min(group, key=lambda each: _rank(each, promised)) for key, group in groups.items()}
    ids = journal.every_id()
    found = {key: _finding(journal, belief, groups[key], ids[key]) for key, belief in leading.items()}
    for key, finding in found.items():
        check = journal.by_check[finding.check][-1].check
        if _is_established(finding) and _is_withdrawn(check, promised, docs):
            finding.status, finding.excuse = "retired", None
        finding.probes = list(dict.fromkeys(id for each in groups[key] if each.check == check.id for id in each.probes))
    _charge(found, {key: belief.fault for key, belief in leading.items()}, docs)
    Standing(journal).amend(found, leading)
    return sorted(found.values(), key=lambda each: int(each.id[1:]))


def _is_established(finding: Finding) -> bool:
    """The behaviour is real, whether or not the docs are accused of it."""
    return finding.published or finding.status == "doubtful"


def _rank(belief: Belief, promised: set[str]) -> tuple[int, bool, bool, str, int]:
    stated = belief.fault.basis == "contradiction"
    return _STANDING.index(belief.label), belief.check not in promised, not stated, belief.check, -belief.confirmed_seq


def _is_withdrawn(check: Check, promised: set[str], docs: Docs) -> bool:
    """The docs no longer make the promise. An operation that this run merely left out keeps its beliefs."""
    is_left_out = check.operation in docs.contract.operations and check.operation not in docs.operations
    is_narrowed = bool(docs.settings.include or docs.settings.exclude) and check.operation in docs.operations
    return not (check.id in promised or is_left_out or is_narrowed)


def _charge(found: dict[Subject, Finding], faults: dict[Subject, Fault], docs: Docs) -> None:
    """A symptom of a confirmed cause is refuted. While its cause is only suspected, it is not published either."""
    confirmed = [faults[key] for key, each in found.items() if _is_established(each)]
    suspected = [faults[key] for key, each in found.items() if each.status == "hypothesis"]
    for key, finding in found.items():
        if finding.status in ("retired", "refuted"):
            continue
        if cause := cause_of(faults[key], confirmed, docs.model):
            finding.status, finding.charged_to, finding.excuse = "refuted", found[cause.subject].id, None
        elif cause_of(faults[key], suspected, docs.model):
            finding.status, finding.excuse = "hypothesis", None


def _finding(journal: Journal, belief: Belief, group: list[Belief], id: str) -> Finding:
    fault, check = belief.fault, journal.probes[belief.probes[-1]].check
    kind = kinds()[fault.kind]
    fault = widened(fault, [each.fault for each in group if each.status == "confirmed" and each.label == belief.label])
    return Finding(
        id,
        *fault.subject,
        status=belief.label,
        basis="contradiction" if fault.basis == "contradiction" else "omission",
        claim=fault.claim or check.claim,
        observed=fault.observed,
        advice=advice(fault),
        severity=kind.severity,
        value=fault.value,
        p_docs_correct=belief.p_docs_correct,
        probes=belief.probes,
        check=check.id,
        source=check.source,
        quote="" if fault.claim else check.quote,
        detail=fault.detail,
        history=belief.history,
        sighted=belief.sighted,
        excuse=belief.excuse if belief.label == "doubtful" else None,
    )


def _promises(journal: Journal, docs: Docs, beliefs: list[Belief], found: list[Finding]) -> list[PromiseResult]:
    standing = {subject(each): each for each in found if _is_established(each) or each.charged_to}
    doubtful = {each.id for each in found if each.status == "doubtful"}
    broken: dict[str, Finding] = {}
    doubted: dict[str, Finding] = {}
    for belief in beliefs:
        if belief.status == "confirmed" and (finding := standing.get(belief.fault.subject)):
            is_doubted = belief.excuse or (finding.charged_to or finding.id) in doubtful
            (doubted if is_doubted else broken)[belief.check] = finding
    in_doubt: dict[tuple[str, str | None, str], PromiseResult] = {}
    tried: dict[tuple[str, str | None, str], dict[str, list[PromiseResult]]] = defaultdict(lambda: defaultdict(list))
    spoilt = journal.spoilt()
    for check in (probe.check for probe in journal.agenda):
        result = _result(journal, check, broken.get(check.id), spoilt)
        if result.verdict != "broken" and (finding := doubted.get(check.id)):
            reason = f"it differs, and a sentence of the docs may say so; see {finding.charged_to or finding.id}"
            in_doubt[check.operation, check.parameter, check.promise] = replace(
                result, verdict="untested", reason=reason
            )
        if result.verdict == "broken" or not experiments()[check.experiment].auxiliary:
            tried[check.operation, check.parameter, check.promise][check.experiment].append(result)
    results = {key: _overall(by_experiment.values()) for key, by_experiment in tried.items()}
    # What held for other values does not outweigh a fault that was seen.
    results |= {key: each for key, each in in_doubt.items() if results.get(key, each).verdict != "broken"}
    for operation in docs.operations:
        withheld = docs.withheld(operation)
        barred = f"{operation} is withheld ({withheld})" if withheld else None
        if docs.doubt(operation):  # it may promise nothing else, and must not go unmentioned
            source = docs.operations[operation].pointer
            exists = PromiseResult(
                operation, None, "exists", True, source, "untested", barred or f"{untested.CANNOT} it here"
            )
            results.setdefault((operation, None, "exists"), exists)
        for each in docs.promises.of(operation):
            if (key := (operation, each.parameter, each.type)) not in results and not _is_repeated(each, docs):
                why = barred or untested.unplanned(docs, each)
                results[key] = PromiseResult(*key, each.value, each.source, "untested", why)
    for operation, unsent in silence.never_sent(journal, docs):
        source = unsent.pointer or "description"
        unsent_result = PromiseResult(
            operation, unsent.name, "effective", True, source, "untested", "no call was made with it"
        )
        results.setdefault((operation, unsent.name, "effective"), unsent_result)
    order = {key: place for place, key in enumerate(docs.contract.operations)}
    return sorted(results.values(), key=lambda each: (order.get(each.operation, -1), each.parameter or "", each.type))


def _is_repeated(promise: Promise, docs: Docs) -> bool:
    """The operation's words give a limit that one of its inputs states too."""
    of_inputs = (each for each in docs.promises.of(promise.operation) if each.parameter and each.type == "max_length")
    return (promise.parameter, promise.type) == (None, "max_length") and promise.value in (it.value for it in of_inputs)


def _remedied(result: PromiseResult, docs: Docs) -> PromiseResult:
    if result.verdict != "untested" or not result.reason:
        return result
    return replace(result, reason=untested.with_remedy(docs, result.operation, result.reason))


def _licensed(result: PromiseResult, docs: Docs, answers: silence.Answers, stopped: dict[str, str]) -> PromiseResult:
    """Nothing holds of an operation that never succeeded, whatever an experiment made of its refusals."""
    key = result.operation
    if result.verdict == "untested" and key in docs.operations and docs.withheld(key) and docs.doubt(key):
        return replace(result, reason=f"{key} is withheld ({docs.doubt(key)})")
    if result.verdict != "broken" and key in stopped:
        return replace(result, verdict="untested", reason=f"{key} is withheld ({stopped[key]})")
    if result.verdict == "held" and (reason := answers.why_unproven(key)):
        return replace(result, verdict="untested", reason=reason)
    return result


def _overall(by_experiment: Iterable[list[PromiseResult]]) -> PromiseResult:
    """Each experiment tests another side of a promise, so it holds only if all of them saw it hold at least once."""
    best = [min(each, key=lambda it: ("broken", "held", "untested").index(it.verdict)) for each in by_experiment]
    return min(best, key=lambda it: ("broken", "untested", "held").index(it.verdict))


def _result(journal: Journal, check: Check, finding: Finding | None, spoilt: dict[int, Record]) -> PromiseResult:
    stated = (check.operation, check.parameter, check.promise, check.value, check.source)
    if finding:
        return PromiseResult(*stated, "broken", f"see {finding.charged_to or finding.id}", check.id)
    readings = journal.readings_of(check.id)
    if record := readings and spoilt.get(readings[-1].seq):
        reason = f"it rests on {record.data['operation']}, and {repeats.reason(record)}"
        return PromiseResult(*stated, "untested", reason, check.id)
    readings = [each for each in readings if each.seq not in spoilt]
    # Within the latest probe a reading that counted outweighs one that did not.
    latest = [each.judgement for each in readings if each.probe == readings[-1].probe]
    counted = [each for each in latest if each.outcome != "inconclusive"]
    if counted and counted[-1].outcome == "holds":
        return PromiseResult(*stated, "held", counted[-1].summary, check.id)
    reason = "an anomaly was seen and is not settled" if counted else latest[-1].summary if latest else UNREAD
    return PromiseResult(*stated, "untested", reason, check.id)


def _remainder(journal: Journal, promises: list[PromiseResult]) -> Remainder | None:
    """It stands through later steps, such as a clean-up, until the pass is finished."""
    ends = journal.ledger.records("ended", after=journal.last_pass) if journal.pass_began else []
    left = next((each.data["remainder"] for each in reversed(ends) if each.data.get("remainder")), None)
    if not left or not promises:
        return None
    tested = sum(each.verdict != "untested" for each in promises) / len(promises)
    return Remainder(round(tested, 2), left["promises"], left["calls"])


def _effort(journal: Journal) -> tuple[int, float]:
    """Of the latest sitting that probed; it may be under way, or have been killed."""
    ledger = journal.ledger
    sitting = next((each for each in reversed(journal.sittings) if each.data["step"] != "cleanup"), None)
    if sitting is None:
        return 0, 0
    ended = next(iter(ledger.records("ended", after=sitting.seq)), None)
    if ended and (sitting is journal.sittings[-1] or ended.seq < journal.sittings[-1].seq):
        return ended.data["calls"], ended.data["seconds"]
    last = ledger.last(EXCHANGE)
    return ledger.count(EXCHANGE, sitting.seq), max(last.at - sitting.at, 0) if last else 0


def _record(probe: Planned) -> ProbeRecord:
    check = probe.check
    readings = [
        Reading(
            each.seq,
            each.at,
            each.judgement.outcome,
            each.judgement.winner,
            each.judgement.summary,
            each.seen,
            each.judgement.observed,
        )
        for each in probe.readings
    ]
    place = (check.id, experiments()[check.experiment].template, check.operation, check.parameter)
    rest = (probe.rivals, readings, probe.invalidated, check.setup.get("varied", {}).get("condition", ""))
    return ProbeRecord(probe.id, probe.seq, probe.at, probe.step, *place, *rest)
