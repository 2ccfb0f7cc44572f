"""python -m benchmarks.audit: compares the systems on a split, typed and in words. docs/figures.md has the method."""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
import time
from pathlib import Path

import skeptic.audit
from benchmarks.audit import recording, scoring
from benchmarks.audit.systems import lineup, sample
from skeptic.audit.trace import as_trace
from skeptic.core.errors import InputError, SkepticError

FROZEN = recording.HERE / "frozen"
MANIFEST = FROZEN / "manifest.json"
RESULT = FROZEN / "result.json"  # of the one run of the test, which is the held-out result


def hashes():
    """Of the auditor, with its prompts and thresholds, and of the test and its scoring."""
    auditor = [path for path in Path(skeptic.audit.__file__).parent.iterdir() if path.is_file()]
    files = [*auditor, FROZEN / "test.json.xz", recording.HERE / "scoring.py", recording.HERE / "systems.py"]
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(files, key=lambda p: p.name)}


def changed_since_freezing():
    if not MANIFEST.exists():
        raise InputError("The test is not frozen. Use --split development, or --freeze once the auditor is final.")
    frozen, now = json.loads(MANIFEST.read_bytes())["sha256"], hashes()
    return sorted(name for name in frozen | now if frozen.get(name) != now.get(name))


def refuse_once_run():
    if RESULT.exists():
        raise InputError(
            f"The test has been run, and nothing makes it held out again. Write other test scenarios and wording, and "
            f"delete {RESULT}."
        )


def held_out(report):
    """Whether these are the held-out figures, which it also says. The first run of the test is stored."""
    if not RESULT.exists():
        save(RESULT, report)
        print(f"This was the test's one run. It is stored in {RESULT}.")
        return True
    first = json.loads(RESULT.read_bytes())["systems"]
    other = [
        f"{name} ({form})"
        for name, forms in report["systems"].items()
        for form, figures in forms.items()
        if name in first and figures["verdicts"] != first[name][form]["verdicts"]
    ]
    if other:
        print(f"Verdicts differ from those in {RESULT}, so these are no held-out figures: {'; '.join(other)}.")
    else:
        print("A replay: each system that took part in the test's one run gave the same verdicts as then.")
    return not other


def measure(system, split, form):
    """The figures, and each episode with its audit."""
    auditors, results, seconds = system.auditors(split["beliefs"]), [], []
    for episode in (sample(split, system.pairs) if system.pairs else split)["episodes"]:
        given = episode["trace"] if form == "typed" else recording.in_words(episode["trace"])
        trace, started = as_trace(given), time.perf_counter()
        results.append((episode, auditors[episode["seed"]].audit(trace)))
        seconds.append(time.perf_counter() - started)
    verdicts = " ".join(scoring.verdict(audit) for _, audit in results)
    return scoring.quality(results, form) | {
        "p95_ms": round(1000 * sorted(seconds)[int(0.95 * len(seconds))], 2),
        "verdicts": hashlib.sha256(verdicts.encode()).hexdigest(),  # tells a change that alters none from one that does
    }, results


def show(name, form, figures):
    met = "meets" if figures["meets_targets"] else "misses"
    print(f"\n{name}, {form}: {met} the targets; p95 {figures['p95_ms']} ms an episode")
    for key in scoring.FIGURES:
        low, high = figures[key]["interval"]
        rate = f"{figures[key]['rate']:.1%} ({100 * low:.1f}-{100 * high:.1f})"
        print(f"  {key.replace('_', ' '):<20}{rate:<22}{figures[key]['count']} of {figures[key]['of']}", flush=True)


def misses(results):
    """The faulty episodes that were not caught and the clean ones that did not pass, with their checks."""
    for episode, audit in results:
        verdict = scoring.verdict(audit)
        if verdict not in (("fail", "missing") if episode["labels"]["faulty"] else ("pass",)):
            yield {"verdict": verdict, "checks": audit.as_json()["checks"]} | episode


def compare(systems, split, out):
    figures = {}
    out.mkdir(parents=True, exist_ok=True)
    with (out / "misses.jsonl").open("w", encoding="utf-8") as missed:
        for system in systems:
            for form in scoring.TARGETS:
                figures.setdefault(system.name, {})[form], results = measure(system, split, form)
                show(system.name, form, figures[system.name][form])
                missed.writelines(json.dumps({"system": system.name, "form": form} | m) + "\n" for m in misses(results))
    return figures


def save(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n", "utf-8")


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("--split", choices=recording.SPLITS, default="test")
    parser.add_argument("--record", action="store_true", help="play the split's episodes again, and store them")
    parser.add_argument("--freeze", action="store_true", help="write the hashes that the test's one run must match")
    parser.add_argument(
        "--local", type=int, nargs="?", const=200, metavar="PAIRS", help="add the local model, on a sample of pairs"
    )
    parser.add_argument("--model", action="append", default=[], help="add this model at SKEPTIC_REFLECTOR_URL")
    parser.add_argument("--out", type=Path, default=Path("skeptic-out/audit-bench"))
    return parser.parse_args()


def main():
    options = parse()
    stored, testing = FROZEN / f"{options.split}.json.xz", options.split == "test"
    if options.freeze:
        refuse_once_run()
        save(MANIFEST, {"format": 1, "sha256": hashes()})
        return
    if options.record:
        if testing:
            refuse_once_run()
        known = recording.load(stored)["beliefs"] if stored.exists() else {}
        recording.save(stored, recording.record(options.split, known))
        return
    if testing and (changed := ", ".join(changed_since_freezing())):
        if not RESULT.exists():
            raise InputError(f"Changed since the freeze: {changed}. Use --freeze again before the test's one run.")
        print(f"Changed since the freeze: {changed}")
    split, (systems, left_out) = recording.load(stored), lineup(options.model, options.local)
    print(f"{len(split['episodes'])} synthetic episodes of the {options.split} split, half of them faulty.")
    report = {"format": 2, "split": options.split, "systems": compare(systems, split, options.out)}
    save(options.out / "result.json", report)
    print("", *(f"Left out: {each}" for each in left_out), sep="\n")
    print(f"The verdicts by scenario and by wording, and each miss, are in {options.out}.")
    unseen, default = testing and held_out(report), report["systems"][systems[0].name]
    typed, words = ({key: default[form][key]["rate"] for key in scoring.FIGURES} for form in ("typed", "words"))
    about = {"system": systems[0].name, "split": options.split, "input": "typed"}
    print(json.dumps(about | typed | {"words": words, "p95_ms": default["typed"]["p95_ms"], "held_out": unseen}))


if __name__ == "__main__":
    try:
        main()
    except SkepticError as error:
        sys.exit(str(error))
