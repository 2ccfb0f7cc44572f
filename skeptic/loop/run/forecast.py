"""What a run would create and call, worked out from the description alone."""

from __future__ import annotations

import tempfile
from pathlib import Path

from skeptic.experiments.registry import experiments
from skeptic.ledger.store import Ledger
from skeptic.loop.opening import Opened
from skeptic.loop.results.next_steps import counted
from skeptic.loop.run import agenda, costs
from skeptic.loop.run.sitting import Options, Progress, Sitting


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
    checks = costs.runnable(sitting.rows, agenda.checks(docs))
    rows = costs.shelved(docs, checks, names, custody.max_objects)
    for check in checks:
        resource, experiment = docs.resource_of(check.operation), experiments()[check.experiment]
        if resource and experiment.phase == "write" and check.operation == resource.create:
            rows[resource.name] += experiment.calls if experiment.bulk else 0.5  # type: ignore[assignment]
    calls = costs.rounded(
        sum(costs.of_reading(docs, each) for each in checks) + costs.of_setting_up(sitting.rows, checks)
    )
    lines = [f"A run against {target} would test about {counted(costs.promises(checks), 'promise')}."]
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
    lines.append(f"That is roughly {counted(calls, 'call')}.")
    if not makeable and docs.model.listings:
        least = costs.rounded(costs.of_empty_target(docs, checks))
        lines.append(f"If its listings are empty, there is less to test: about {counted(least, 'call')}.")
    most, rate = sitting.limits.max_calls, sitting.limits.rate
    if most and most < calls:
        lines.append(f"It would stop at {most:,} (--max-calls), most harmful promises first; running again resumes.")
    if rate:
        lines.append(f"At {rate:g} calls a second that takes about {min(calls, most or calls) / rate / 60:.0f} min.")
    return lines
