"""Calls until the first five findings, with and without --learn-from: python -m benchmarks.transfer WORK_DIR.

Runs that are already in WORK_DIR are reused.
"""

import argparse
import json
import statistics
from pathlib import Path

from scipy import stats

from answer_key import key
from answer_key.bench import probe, seed_range
from answer_key.scoring import score
from skeptic.ledger.store import EXCHANGE, Ledger
from skeptic.loop.journal import Journal

FIRST = 5


def run(directory, seed, lies=None, sources=()):
    if not (directory / "findings.json").exists():
        probe(seed, lies, directory, ["--learn-from", *map(str, sources)] if sources else [])
    return json.loads((directory / "findings.json").read_text())


def measure(directory, seed, sources):
    """A finding counts from the reading that confirmed it, provided that it is still published at the end."""
    report, answers = run(directory, seed, None, sources), key(seed)
    with Ledger.open(directory) as ledger:
        confirmed = [each for each in Journal(ledger).beliefs() if each.status == "confirmed"]
        when = {each.fault.subject: each.confirmed_seq for each in sorted(confirmed, key=lambda b: -b.confirmed_seq)}
        total = ledger.count(EXCHANGE)
        timed = [
            (total - ledger.count(EXCHANGE, when[each["kind"], each["operation"], each["parameter"]]), each)
            for each in report["findings"]
            if each["status"] == "confirmed"
        ]
    timed.sort(key=lambda pair: pair[0])
    found = [each for _, each in timed]
    lies = [len(score(found[:count], answers).found) for count in range(1, len(found) + 1)]
    result = score(found, answers)
    return {
        "five findings": timed[FIRST - 1][0] if len(timed) >= FIRST else total,
        # One lie can give several findings at once, so this is the harder figure.
        "five lies": next((calls for (calls, _), count in zip(timed, lies, strict=True) if count >= FIRST), total),
        "all calls": total,
        "lies found": len(result.found),
        "false alarms": len(result.false_alarms),
    }


def compare(name, arm, control):
    for figure in arm[0]:
        ours, theirs = ([run[figure] for run in runs] for runs in (arm, control))
        differences = [one - other for one, other in zip(ours, theirs, strict=True)]
        mean, half = statistics.mean(differences), stats.t.ppf(0.975, len(arm) - 1) * stats.sem(differences)
        print(
            f"{name}, {figure}: {statistics.mean(ours):.1f} against {statistics.mean(theirs):.1f}, difference "
            f"{mean:+.1f} ({mean - half:+.1f} to {mean + half:+.1f}), lower on {sum(d < 0 for d in differences)} "
            f"of {len(arm)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sources", type=seed_range, default="1-5", metavar="A-B")
    parser.add_argument("--unseen", type=seed_range, default="101-110", metavar="A-B")
    parser.add_argument("--honest", type=int, default=3, metavar="N", help="how many unseen seeds also run honest")
    options = parser.parse_args()
    if set(options.sources) & set(options.unseen) or len(options.unseen) < 2:
        parser.error("give two or more unseen seeds, none of them a source")
    work = options.work.resolve()
    sources = [work / f"source-{seed}" for seed in options.sources]
    for directory, seed in zip(sources, options.sources, strict=True):
        run(directory, seed)
    arms = {"without": [], "with": []}
    for seed in options.unseen:
        for name, runs in arms.items():
            runs.append(measure(work / f"{name}-{seed}", seed, sources if name == "with" else ()))
            print(f"seed {seed}, {name}: {runs[-1]}", flush=True)
    compare("with against without", arms["with"], arms["without"])
    for seed in options.unseen[: options.honest]:
        findings = run(work / f"honest-{seed}", seed, [], sources)["findings"]
        print(f"honest twin of seed {seed}, with transfer: {score(findings, key(seed, [])).published} findings")


if __name__ == "__main__":
    main()
