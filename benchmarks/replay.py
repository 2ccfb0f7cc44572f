"""python -m benchmarks.replay [--all] DIR...: judge every reading in these directories again, and list what changed.

It compares outcome, faults, winner and summary, and the checks that are planned. Directories are searched for ledgers.
"""

import argparse
import json
import sys
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from skeptic.core.errors import SkepticError
from skeptic.experiments.registry import experiments
from skeptic.ledger.store import PRUNED, Ledger
from skeptic.loop import judging
from skeptic.loop.journal import Journal, rivals_of
from skeptic.loop.verify import as_judged
from skeptic.rig.session import Inconclusive

PARTS = ("outcome", "faults", "winner", "summary")


def planned(docs, names):
    checks = (check for name in names for check in experiments()[name].plan(docs))
    return {check.id: type(check)(**json.loads(json.dumps(asdict(check)))) for check in checks}


def judged_again(ledger, names):
    """Each reading of these experiments, with today's plan of its check and today's judgement."""
    journal, plans = Journal(ledger), {}
    for reading, docs, _ in as_judged(journal):
        probe = journal.probes[reading.probe]
        seen = [(label, ledger.exchange(seq)) for label, seq in reading.seen] if probe.check.experiment in names else []
        if not (docs and reading.judged and seen) or any(each.error == PRUNED for _, each in seen):
            continue
        if (probe.seq, probe.check.experiment) not in plans:
            plans[probe.seq, probe.check.experiment] = planned(docs, [probe.check.experiment])
        check = probe.check if probe.is_aside else plans[probe.seq, probe.check.experiment].get(probe.check.id)
        check = check or probe.check
        try:
            now = judging.judge(docs, replace(probe, check=check, rivals=rivals_of(check)), seen, reading.notes)
        except Inconclusive as reason:
            now = judging.inconclusive(reason)
        yield probe, check, reading, now


def changes(ledger, names, tally):
    for probe, check, reading, now in judged_again(ledger, names):
        tally[check.experiment] += 1
        differing = [part for part in PARTS if getattr(now, part) != getattr(reading.judgement, part)]
        if differing or check != probe.check:
            yield (differing or ["plan"])[0], check, reading, now


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--only", help="experiments, with commas between")
    parser.add_argument("--all", action="store_true", help="also list changes of winner, summary or plan alone")
    options = parser.parse_args()
    names = options.only.split(",") if options.only else list(experiments())
    tally, changed, shown = Counter(), Counter(), set()
    for file in sorted(file for each in options.directories for file in each.rglob("ledger.sqlite")):
        try:
            with Ledger.open(file.parent) as ledger:
                found = [] if ledger.damage() else list(changes(ledger, names, tally))
        except SkepticError as error:
            print(f"skipped {file.parent}: {error}")
            continue
        for part, check, reading, now in found:
            changed[part] += 1
            was = reading.judgement
            if (options.all or part in PARTS[:2]) and (
                line := (check.experiment, was.summary, now.summary)
            ) not in shown:
                shown.add(line)
                print(f"{part}: {check.id} ({file.parent}, reading {reading.seq})")
                for name, each in (("was", was), ("now", now)):
                    print(
                        f"    {name} {each.outcome}, {each.winner}: {each.summary}", *each.faults * (part == "faults")
                    )
    print(json.dumps({"readings": tally.total(), "changed": changed, "unseen": sorted(set(names) - set(tally))}))
    return 1 if changed else 0


if __name__ == "__main__":
    sys.exit(main())
