"""What a run would create and call, worked out from the description alone."""

from __future__ import annotations

import tempfile
from collections import Counter
from pathlib import Path

from skeptic.contract.docs import Docs
from skeptic.experiments.checks import Check
from skeptic.experiments.registry import experiments
from skeptic.ledger.store import Ledger
from skeptic.loop.opening import Opened
from skeptic.loop.results.next_steps import counted
from skeptic.loop.run import agenda
from skeptic.loop.run.sitting import Options, Progress, Sitting
from skeptic.rig import stock


def forecast(opened: Opened, options: Options) -> list[str]:
    # The same custody as a real run decides what may be created, over a ledger that is thrown away.
    with tempfile.TemporaryDirectory() as scratch, Ledger.open(Path(scratch), create=True) as ledger:
        sitting = Sitting(ledger, opened, options, Progress())
        return _lines(sitting, opened.target.name)


def _lines(sitting: Sitting, target: str) -> list[str]:
    docs, custody = sitting.docs, sitting.custody
    makeable = [each for each in docs.model.resources.values() if not custody.cannot_create(each)]
    writes = [key for each in makeable for key in each.operations if not (docs.is_read(key) or docs.withheld(key))]
    reads = [key for key in docs.operations if docs.is_read(key)]
    names = {each.name for each in makeable}
    checks = [check for check in agenda.checks(docs) if _would_run(check, docs, names, sitting)]
    rows: Counter[str] = Counter({each.name: stock.SPECIMENS + stock.rows_wanted(docs, each) for each in makeable})
    for check in checks:
        resource, experiment = docs.resource_of(check.operation), experiments()[check.experiment]
        if resource and experiment.phase == "write" and check.operation == resource.create:
            rows[resource.name] += experiment.calls if experiment.bulk else 0.5  # type: ignore[assignment]
    calls = round(sum(map(agenda.cost, checks)) + 2 * rows.total(), -1)
    lines = [f"A run against {target} would test about {counted(len(checks), 'promise')}."]
    lines.append(f"It would read through {counted(len(reads), 'operation')}.")
    if not makeable:
        why = "nothing here can be created safely" if custody.allow_writes else "it is read-only without --allow-writes"
        lines.append(f"It would create, change and delete nothing: {why}.")
    else:
        lines.append(f"It would create these, at most {custody.max_objects} at a time, and remove them afterwards:")
        for each in makeable:
            removal = f"removed by {each.delete}" if each.delete in writes else "with no delete of its own"
            lines.append(f"  {each.name}: about {round(rows[each.name])} rows by {each.create}, {removal}")
        lines += ["It would write, to its own rows alone, through:", *(f"  {key}" for key in dict.fromkeys(writes))]
    if unused := len(docs.operations) - len(reads) - len(set(writes)):
        lines.append(f"It would never call the other {counted(unused, 'operation')}; `skeptic inspect` says why.")
    lines += [f"  {key}: {doubt}" for key in docs.operations if docs.withheld(key) and (doubt := docs.doubt(key))]
    lines.append(f"That is roughly {counted(int(calls), 'call')}, and more for each anomaly.")
    most, rate = sitting.limits.max_calls, sitting.limits.rate
    if most and most < calls:
        lines.append(f"It would stop at {most:,} (--max-calls), most harmful promises first; running again resumes.")
    if rate:
        lines.append(f"At {rate:g} calls a second that takes about {min(calls, most or calls) / rate / 60:.0f} min.")
    return lines


def _would_run(check: Check, docs: Docs, makeable: set[str], sitting: Sitting) -> bool:
    phase, resource = experiments()[check.experiment].phase, docs.resource_of(check.operation)
    if phase == "burst":
        return bool(sitting.gate.local or docs.settings.bursts)
    if docs.withheld(check.operation):
        return False
    return phase != "write" or (resource is not None and resource.name in makeable)
