"""What has changed since the last sitting, and which replies are no longer worth keeping."""

from __future__ import annotations

from skeptic.beliefs.life import WINDOW
from skeptic.beliefs.report import Finding, Report
from skeptic.contract.operations import Contract
from skeptic.contract.promises import Promises
from skeptic.ledger.readings import Subject
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.results.report import subject
from skeptic.loop.run import costs
from skeptic.publish.findings import doubtful
from skeptic.publish.text import shorten

_NAMED = 5
_LEAST_QUICK = 100


def changes(before: Report, after: Report) -> list[str]:
    old, new = ({subject(each): each for each in report.findings if each.published} for report in (before, after))
    lines = _of_description(before.contract, after.contract)
    was_doubtful, is_doubtful = _doubtful(before), _doubtful(after)
    for key, finding in new.items():
        if key in was_doubtful:
            lines.append(f"new      {_name(finding)}: {finding.observed} No sentence excuses it any longer.")
        elif key not in old:
            lines.append(f"new      {_name(finding)}: {finding.observed}")
        elif finding.value != old[key].value:
            lines.append(f"changed  {_name(finding)}: {finding.observed} It was {old[key].value}.")
    gone = (each for key, each in old.items() if key not in new and key not in is_doubtful)
    return lines + [f"retired  {_name(each)}: no longer so: {each.observed}" for each in gone]


def doubts(before: Report, after: Report) -> list[str]:
    """What became doubtful, or ceased to be without being confirmed. It is told, and is no drift."""
    old, new = _doubtful(before), _doubtful(after)
    accused = {subject(each) for report in (before, after) for each in report.findings if each.published}
    lines = []
    for key, finding in new.items():
        if key not in old or finding.value != old[key].value:
            still = "still so, and no longer guarded: " * (key in accused)
            told = f" The docs may describe it: “{shorten(finding.excuse.quote, 160)}”" if finding.excuse else ""
            lines.append(f"doubtful {_name(finding)}: {still}{finding.observed}{told}")
    gone = (each for key, each in old.items() if key not in new and key not in accused)
    return lines + [f"dropped  {_name(each)}: it was doubtful: {each.observed}" for each in gone]


def _doubtful(report: Report) -> dict[Subject, Finding]:
    return {subject(each): each for each in doubtful(report)}


def _name(finding: Finding) -> str:
    return " ".join(filter(None, (finding.id, finding.kind, finding.operation, finding.parameter)))


def _of_description(old: Contract, new: Contract) -> list[str]:
    """A new version number or example alone is no drift: what counts is what is offered and promised."""
    if old.document == new.document and old.pages == new.pages:
        return []
    was, now = Promises(old), Promises(new)

    def promised(contract: Contract, promises: Promises, key: str) -> str:
        operation = contract.operations[key]
        schemas = (operation.result, operation.body and operation.body.schema)
        shapes = [{path: each.type for path, each in schema.fields().items()} for schema in schemas if schema]
        inputs = [(each.name, each.schema.type, each.description) for each in operation.parameters]
        stated = [(each.parameter, each.type, each.value) for each in promises.of(key)]
        return repr((operation.text, inputs, sorted(operation.responses), shapes, stated))

    groups = {
        "added": [key for key in new.operations if key not in old.operations],
        "removed": [key for key in old.operations if key not in new.operations],
        "reworded": [
            key
            for key in new.operations
            if key in old.operations and promised(old, was, key) != promised(new, now, key)
        ]
        + ["the overview"] * (old.description != new.description)
        + ["the further pages"] * (old.pages != new.pages),
    }
    return [
        f"changed  the description {verb} {', '.join(keys[:_NAMED])}"
        + f" and {len(keys) - _NAMED} more" * bool(keys[_NAMED:])
        for verb, keys in groups.items()
        if keys
    ]


def not_read(journal: Journal) -> int:
    """How many promises have a verdict that the latest sitting did not renew."""
    began = journal.sittings[-1].seq

    def is_old(check: str) -> bool:
        counted = [each.seq for each in journal.readings_of(check) if each.judgement.outcome != "inconclusive"]
        return bool(counted) and counted[-1] < began

    return costs.promises(each.check for each in journal.agenda if is_old(each.check.id))


def quick_budget(ledger: Ledger) -> int:
    """A fifth of the largest pass, but enough to reach some beliefs on a small API."""
    passes = [record.data["calls"] for record in ledger.records("ended") if record.data["completes_pass"]]
    return int(max(0.19 * max(passes, default=0), _LEAST_QUICK))


def prune(journal: Journal) -> int:
    """Keeps the replies behind each promise's latest verdict, and behind each belief's first and latest readings."""
    beliefs, kept = journal.beliefs(), []
    for check, probes in journal.by_check.items():
        readings = [each for probe in probes for each in probe.readings if each.judgement.outcome != "inconclusive"]
        kept += readings[-1:] + [each for probe in probes if probe.invalidated for each in probe.readings]
        for belief in beliefs.of(check):
            kept += readings[-WINDOW:] + [each for each in readings if each.seq <= belief.confirmed_seq][-WINDOW:]
    return journal.ledger.prune({seq for reading in kept for _, seq in reading.seen})
