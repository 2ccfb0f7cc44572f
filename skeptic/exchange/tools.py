"""The proof of a finding about a tool: an excerpt of its docs, and a round of readings to judge again."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skeptic.beliefs.life import ROUND, is_same_cause
from skeptic.beliefs.report import Finding
from skeptic.contract.docs import Docs
from skeptic.contract.load import sources
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.exchange.disguise import Disguise, Seen, vocabulary
from skeptic.exchange.excerpt import excerpt, read_excerpt
from skeptic.exchange.messages import Message
from skeptic.exchange.refusal import Refusal
from skeptic.exchange.standins import identity
from skeptic.experiments.registry import experiments
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.privacy import public
from skeptic.ledger.readings import Fault, Taken
from skeptic.ledger.store import Ledger, exchange_from_json, exchange_to_json
from skeptic.loop import judging, opening
from skeptic.loop.journal import Journal, Planned, rivals_of
from skeptic.loop.results import report as results
from skeptic.rig.session import Inconclusive


def prove(ledger: Ledger, id: str) -> tuple[Message, Message, str]:
    """Also says what the proof gives away of other people's rows."""
    journal, docs = Journal(ledger), opening.recall(ledger)
    report = results.build_report(ledger, journal, docs)
    finding = next((each for each in report.findings if each.id.lower() == id.strip().lower()), None)
    if finding is None:
        raise InputError(f"There is no finding {id!r} in {ledger.directory}. `skeptic status` lists them.")
    if finding.status != "confirmed":
        raise InputError(f"Only a confirmed finding can be shared, and the status of {finding.id} is {finding.status}.")
    round_ = _latest_round(journal, finding)
    readings = [
        ([Seen(label, real := ledger.exchange(seq), public(real, ledger)) for label, seq in each.seen], each.notes)
        for each, _ in round_
    ]
    description = excerpt(docs, {seen.exchange.call.operation for each, _ in readings for seen in each})
    fault = round_[-1][1]
    target = sources.shown(report.target) if sources.is_url(report.target) else ""  # a command may name local paths
    subject: Message = {"tool": docs.contract.title, "target": target, "kind": fault.kind, "operation": fault.operation}
    subject |= {"parameter": fault.parameter, "value": fault.value, "observed": fault.observed}
    fields = set(_fields([fault.detail, *(notes for _, notes in readings)])) | {fault.parameter or ""} - {""}
    words = vocabulary(description, [fault.kind, fault.observed, finding.check])
    evidence: Message = {"type": "readings", "check": finding.check, "description": description}
    borrowed = _borrowed(ledger, docs)
    for ordered in (False, True):  # what gives least away goes first
        disguises = [Disguise(docs, words, fields, borrowed, ordered=ordered) for _ in readings]
        proof = _with(evidence, [each.reading(*reading) for each, reading in zip(disguises, readings, strict=True)])
        with contextlib.suppress(Refusal):
            rejudge(subject, proof)
            names = ", ".join(f"`{name}`" for name in sorted({name for each in disguises for name in each.stood_in}))
            kept = "which values are equal" + " and their order" * ordered
            privacy = f"Of other people's rows it has only stand-ins for {names}, which show {kept}."
            return subject, proof, privacy if names else "It has no field of other people's rows."
    try:
        rejudge(subject, _with(evidence, [([(s.label, s.exchange) for s in seen], notes) for seen, notes in readings]))
    except Refusal as refusal:
        raise InputError(
            f"{finding.id} cannot be shared, since a receiver would find that {refusal.reason.rstrip('.')}. "
            "`skeptic check` takes fresh readings."
        ) from None
    raise InputError(
        f"{finding.id} cannot be shared: with other people's values left out, its readings no longer show it. "
        "A run with --allow-writes may show it on Skeptic's own rows."
    )


def _with(evidence: Message, readings: list[tuple[list[tuple[str, Exchange]], Json]]) -> Message:
    """As a receiver will read it."""
    listed = [
        {"seen": [[label, exchange_to_json(each)] for label, each in seen], "notes": notes} for seen, notes in readings
    ]
    return dict(json.loads(json.dumps(evidence | {"readings": listed})))


def _latest_round(journal: Journal, finding: Finding) -> list[tuple[Taken, Fault]]:
    """The latest readings that show the finding as it stands, none citing only the calls of the others."""
    wanted = Fault(*results.subject(finding), finding.observed, finding.basis, finding.value)
    chosen: list[tuple[Taken, Fault]] = []
    cited: set[int] = set()
    for reading in journal.readings_of(finding.check):
        fault = next((each for each in reading.judgement.faults if is_same_cause(each, wanted)), None)
        calls = {seq for _, seq in reading.seen}
        if fault and not calls <= cited:
            chosen.append((reading, fault))
            cited |= calls
    if len(chosen) < ROUND:
        raise InputError(f"Too few readings agree on the value of {finding.id}. Take more with `skeptic settle`.")
    return chosen[-ROUND:]


def _fields(value: Json) -> Iterator[str]:
    """What judges and guards call the fields that they look at."""
    if isinstance(value, list):
        for item in value:
            yield from _fields(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            named = item if isinstance(item, list) else [item]
            yield from (each for each in named if name in ("field", "fields") and isinstance(each, str))
            yield from _fields(item)


def rejudge(subject: Message, evidence: Message) -> None:
    """The promise is planned anew from the docs, and each reading must show the fault that is claimed."""
    try:
        _rejudge(read_excerpt(evidence["description"]), subject, evidence)
    except Inconclusive as reason:
        raise Refusal("unproven", f"a reading is inconclusive: {reason}") from None


def _rejudge(docs: Docs, subject: Message, evidence: Message) -> None:
    experiment = experiments().get(evidence["check"].partition(" ")[0])
    planned = experiment.plan(docs) if experiment else ()
    check = next((each for each in planned if each.id == evidence["check"]), None)
    if check is None:
        raise Refusal("unproven", "the docs in the proof lead to no such check")
    probe = Planned("", 0, 0, "", check, rivals_of(check))
    claimed = Fault(subject["kind"], subject["operation"], subject["parameter"], "", "", subject["value"])
    cited: set[int] = set()
    observed = ""
    for number, reading in enumerate(evidence["readings"], 1):
        seen = [(label, exchange_from_json(each)) for label, each in reading["seen"]]
        calls = {each.seq for _, each in seen}
        if calls <= cited:
            raise Refusal("unproven", f"reading {number} has no call of its own")
        cited |= calls
        judgement = judging.judge(docs, probe, seen, reading["notes"])
        fault = next(
            (each for each in judgement.faults if is_same_cause(replace(claimed, tolerance=2 * each.tolerance), each)),
            None,
        )
        if fault is None:
            raise Refusal("unproven", f"reading {number} shows something else: {judgement.summary}")
        if fault.excuse:
            raise Refusal("unproven", f"reading {number} shows what a sentence of the docs may describe")
        observed = fault.observed
    if observed != subject["observed"]:
        raise Refusal("unproven", f"the readings show this instead: {observed}")


def hint(directory: Path, signals: list[tuple[Message, bool]]) -> list[tuple[Message, bool]]:
    """Tell the loop which findings stand, of those about its own target. Returns the ones that changed."""
    with Ledger.open(directory) as ledger:
        hinted = {each.data["from"]: not each.data.get("withdrawn") for each in ledger.records("hint")}
        changed = [(head, stands) for head, stands in signals if hinted.get(head["id"], False) != stands]
        if not changed or (record := ledger.last("docs")) is None:
            return []
        contract = opening.recall(ledger).contract

    def is_ours(subject: Message) -> bool:
        is_same_tool = subject["tool"] == contract.title or subject["target"] == record.data["target"]
        return is_same_tool and subject["operation"] in ("*", *contract.operations)

    if changed := [(head, stands) for head, stands in changed if not stands or is_ours(head["subject"])]:
        with Ledger.open(directory, write=True) as ledger:
            for head, stands in changed:
                data = {name: head["subject"][name] for name in ("kind", "operation", "parameter")}
                ledger.append("hint", data | {"from": head["id"]} | ({} if stands else {"withdrawn": True}))
    return changed


def _borrowed(ledger: Ledger, docs: Docs) -> set[str]:
    """Others' values that were written into rows of ours, such as the id of a parent."""
    found: set[str] = set()
    for record in ledger.records("private"):
        call = ledger.exchange(record.data["exchange"]).call
        if call.operation in docs.contract.operations and not docs.is_read(call.operation):
            for name, value in (*call.path.items(), *dotted.leaves(call.body)):
                values = value if isinstance(value, list) else [value]
                found |= {identity(each) for each in values if name in record.data["hide"]}
    return found
