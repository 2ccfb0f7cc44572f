"""python -m benchmarks.audit: compares the systems on a split. docs/figures.md has the method."""

from __future__ import annotations

import argparse
import functools
import hashlib
import json
import platform
import sys
from copy import copy
from dataclasses import replace
from pathlib import Path

import skeptic.audit
from benchmarks.audit import plots, recording, scoring, timing
from benchmarks.audit.systems import System, lineup
from skeptic.audit.trace import as_trace
from skeptic.core.errors import InputError, SkepticError

FROZEN = recording.HERE / "frozen"
RESULT = FROZEN / "result.json"  # of the one run of the test, which is the held-out result
SIZES = {"validation": 1000, "development": 2000, "test": 2000}
CORE_HOUR = 0.04  # dollars; an assumption, not a charge
THRESHOLDS = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def hashes():
    """Of the auditor, with its prompts, examples and thresholds, and of the inputs and their scoring."""
    auditor = [path for path in Path(skeptic.audit.__file__).parent.iterdir() if path.suffix in (".py", ".txt")]
    files = [*auditor, *FROZEN.glob("*.xz"), recording.HERE / "scoring.py"]
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(files, key=lambda p: p.name)}


def changed_since_freezing():
    frozen, now = json.loads((FROZEN / "manifest.json").read_bytes())["sha256"], hashes()
    return sorted(name for name in frozen | now if frozen.get(name) != now.get(name))


def freeze(name, stored):
    if RESULT.exists():
        raise InputError(
            f"The test has been run, so new hashes would not make it held out again. Write other test scenarios and "
            f"wording, and delete {RESULT} and test.json.xz beside it."
        )
    if not stored.exists():
        recording.save(stored, recording.record(name, SIZES[name]))
    (FROZEN / "manifest.json").write_text(json.dumps({"format": 1, "sha256": hashes()}, indent=1) + "\n", "utf-8")


def fingerprint(audits):
    """Of every verdict, so that a change to the source which alters none can be told from one that does."""
    verdicts = [[audit.next, [[check.name, check.step, check.verdict] for check in audit.checks]] for audit in audits]
    return hashlib.sha256(json.dumps(verdicts).encode()).hexdigest()


def departures(systems, first):
    """The systems of the first run that judge some episode otherwise now."""
    return [name for name in systems if name in first and systems[name]["verdicts"] != first[name]["verdicts"]]


def held_out(report):
    """Whether these are the held-out figures, which it also says. The first run of a frozen test is stored."""
    if not RESULT.exists():
        if report["changed"]:
            print("The test has not been run as frozen, so these are no held-out figures.")
            return False
        RESULT.write_text(json.dumps(report, indent=1) + "\n", "utf-8")
        print(f"This was the test's one run. It is stored in {RESULT}.")
        return True
    first = json.loads(RESULT.read_bytes())["systems"]
    if other := departures(report["systems"], first):
        print(f"Verdicts differ from the test's one run, so these are no held-out figures: {'; '.join(other)}.")
        print(f"In that run the rules had recall {rate(first['rules']['recall'])}", end=" ")
        print(f"and false flags {rate(first['rules']['false_flags'])}.")
    else:
        print("A replay: each system that took part in the test's one run gave the same verdicts as then.")
    return not other


def work_of(system, split):
    auditors = system.auditors(split["beliefs"])
    return [(auditors[episode["seed"]], as_trace(episode["trace"])) for episode in split["episodes"]]


def measure(system, split, prices, timed):
    work, episodes = work_of(system, split), split["episodes"]
    audits, speed = timing.back_to_back(work)
    results, used = list(zip(episodes, audits, strict=True)), {each.name: replace(each.usage) for each in system.models}
    tokens = {name: (usage.prompt_tokens, usage.completion_tokens) for name, usage in used.items()}
    charged = (
        sum(price * count for name in tokens for price, count in zip(prices[name], tokens[name], strict=True)) / 1e6
    )
    first = system.readers[0].name
    escalated = sum(any(c.verdict == "unresolved" or c.by not in ("rules", first) for c in a.checks) for a in audits)
    figures = scoring.quality(results) | speed | {"verdicts": fingerprint(audits)}
    figures["escalated"] = round(escalated / len(audits), 4)
    figures["models"] = {name: vars(usage) for name, usage in used.items()}
    figures["dollars_per_million"] = {
        "cpu_estimate": round(speed["cpu_seconds"] / 3600 * CORE_HOUR * 1e6 / len(audits), 4),
        "tokens": round(charged * 1e6 / len(audits), 4),
        # In place of the CPU estimate, not on top of it: a core that is kept, busy or idle, for this many a second.
        "reserved_core": {rate: round(CORE_HOUR / 3600 / rate * 1e6, 4) for rate in timing.RATES},
    }
    if timed:
        if not system.models:  # a second pass would be paid for twice
            figures["check"] = timing.each_check(work)
        figures["stream"] = {rate: timing.stream(work, rate) for rate in timing.RATES}
        figures["cold_start"] = timing.cold_start(episodes[0]["trace"], "classifier" in system.name)
    return figures, results


def sweep(classifier, split):
    """The classifier alone at each threshold."""
    reader, rows = copy(classifier), {}
    reader._embed = functools.cache(reader._embed)
    for threshold in THRESHOLDS:
        reader.threshold = threshold
        audits, _ = timing.back_to_back(work_of(System("", [reader]), split))
        results = list(zip(split["episodes"], audits, strict=True))
        rows[threshold] = scoring.risk_and_coverage(results)
        if not threshold:
            calibration = scoring.calibration(results)
    return {"risk_and_coverage": rows, "calibration": calibration}


def rate(figure):
    return f"{figure['rate']:.1%} ({100 * figure['interval'][0]:.1f}-{100 * figure['interval'][1]:.1f})"


def show(name, figures):
    print(f"\n{name}: {'qualifies' if figures['qualifies'] else 'misses the targets'}")
    for key in ("recall", "false_flags", "wrong_passes", "false_accusations", "unresolved", "whole_episode"):
        print(f"  {key.replace('_', ' '):<20}{rate(figures[key]):<22}{figures[key]['count']} of {figures[key]['of']}")
    rest = ("balanced_accuracy", "against_rules", "at_5_percent", "escalated", "models", "dollars_per_million")
    for key in (*rest, "episodes_per_second", "check", "stream", "cold_start"):
        if figures.get(key) not in (None, {}):
            print(f"  {key.replace('_', ' '):<20}{json.dumps(figures[key]).replace(chr(34), '')}")


def compare(split, prices, timed=True):
    systems, left_out = lineup(list(prices))
    report = {"systems": {}, "left_out": left_out}
    for system in systems:
        figures, results = measure(system, split, prices, timed)
        if system is systems[0]:
            baseline = results
        else:
            figures["against_rules"] = scoring.paired(results, baseline)
        report["systems"][system.name] = figures
        show(system.name, figures)
        if system.name == "classifier":
            report["classifier"] = sweep(system.readers[0], split)
            print(f"  by threshold        {json.dumps(report['classifier']).replace(chr(34), '')}")
    return report


def priced(text):
    name, read, written = text.rsplit(",", 2)
    return name, (float(read), float(written))


def write(report, out):
    out.mkdir(parents=True, exist_ok=True)
    (out / "result.json").write_text(json.dumps(report, indent=1) + "\n", "utf-8")
    middle = timing.RATES[1]

    def cost(result):
        return result["dollars_per_million"]["cpu_estimate"] + result["dollars_per_million"]["tokens"]

    def delay(result):
        return result["stream"][middle]["p95_ms"]

    axes = {"cost": (cost, "Dollars a million episodes: estimated CPU, plus tokens")}
    axes["delay"] = delay, f"p95 delay of an episode in ms, queueing included, at {middle} a second"
    for name, (figure, axis) in axes.items():
        (out / f"{name}.svg").write_text(plots.scatter(report["systems"], figure, axis), "utf-8")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("--split", choices=SIZES, default="test")
    parser.add_argument("--fresh", action="store_true", help="run Skeptic and play the episodes again, on new labs")
    parser.add_argument(
        "--freeze", action="store_true", help="record the split if it is not stored, and write the hashes"
    )
    parser.add_argument(
        "--model",
        type=priced,
        action="append",
        default=[],
        metavar="NAME,IN,OUT",
        help="a model at SKEPTIC_REFLECTOR_URL, with its dollars a million tokens",
    )
    parser.add_argument("--out", type=Path, default=Path("skeptic-out/audit-bench"))
    options = parser.parse_args()
    stored = FROZEN / f"{options.split}.json.xz"
    if options.freeze:
        freeze(options.split, stored)
        return
    split = recording.record(options.split, SIZES[options.split]) if options.fresh else recording.load(stored)
    changed = changed_since_freezing() + ["the episodes"] * options.fresh
    print(f"{len(split['episodes'])} synthetic episodes of the {options.split} split, half of them faulty.")
    print(f"Changed since the freeze: {', '.join(changed)}" if changed else "All is as frozen.")
    report = {"format": 1, "split": options.split, "changed": changed, "python": platform.python_version()}
    report |= compare(split, dict(options.model))
    write(report, options.out)
    qualified = [name for name, figures in report["systems"].items() if figures["qualifies"]]
    print("", *(f"Left out: {each}" for each in report["left_out"]), sep="\n")
    unseen = options.split == "test" and not options.fresh and held_out(report)
    print(f"Qualified: {'; '.join(qualified)}." if qualified else "No system qualified.", end=" ")
    print(f"Confusion matrices, slices and plots are in {options.out}.")
    default, bare = report["systems"]["rules"], report["systems"]["rules, no beliefs"]
    last = {key: default[key]["rate"] for key in ("recall", "false_flags", "wrong_passes", "unresolved")}
    last |= {"without_beliefs": {key: bare[key]["rate"] for key in last}, "p95_ms": default["check"]["p95_ms"]}
    print(json.dumps({"system": "rules", "split": options.split, **last, "qualified": qualified, "held_out": unseen}))


if __name__ == "__main__":
    try:
        main()
    except SkepticError as error:
        sys.exit(str(error))
