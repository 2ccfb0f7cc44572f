"""Skeptic on generated APIs that are honest and awkward: `python -m benchmarks.awkward [--seeds 0-299]`.

It passes if no seed has a fault (another's row changed, rows left untold or stuck, damage not dealt with, a finding, a
crash) and rows were made on nine seeds in ten. The last line is JSON.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from answer_key.bench import seed_range
from tests.support.awkward.design import TRAITS
from tests.support.awkward.trial import trial


def in_scratch(seed):
    with tempfile.TemporaryDirectory() as directory:
        return trial(seed, Path(directory))


def figures(outcomes):
    failed = [each for each in outcomes if each.faults]
    return {
        "seeds": len(outcomes),
        "failed": len(failed),
        "made_rows": sum(each.made for each in outcomes),
        "made_rows_in_main": sum(each.made_in_main for each in outcomes),
        "faults": Counter(kind for each in failed for kind in dict(each.faults)),
        "failed_of_by_trait": {
            trait: [sum(trait in each.traits for each in group) for group in (failed, outcomes)] for trait in TRAITS
        },
        "calls": sum(each.calls for each in outcomes),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="0-299", help="a range such as 0-299, or one seed")
    parser.add_argument("--jobs", type=int, default=6, help="seeds at a time; more than the cores, since runs wait")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new directory for the files of one seed")
    options = parser.parse_args()
    try:
        seeds = [int(options.seeds)] if options.seeds.isdecimal() else seed_range(options.seeds)
    except argparse.ArgumentTypeError as error:
        parser.error(f"--seeds: {error}")
    if options.jobs < 1:
        parser.error("--jobs must be 1 or more")
    if options.keep:
        if len(seeds) > 1 or options.keep.exists():
            parser.error("--keep takes one seed, and a directory that does not exist yet")
        options.keep.mkdir(parents=True)
    one = (lambda seed: trial(seed, options.keep.resolve())) if options.keep else in_scratch
    began, outcomes = time.monotonic(), []
    with ThreadPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(one, seeds):
            outcomes.append(outcome)
            if outcome.faults:
                print(outcome, flush=True)
    result = figures(outcomes)
    print(json.dumps(result | {"seconds": round(time.monotonic() - began)}))
    return int(result["failed"] > 0 or result["made_rows"] * 10 < len(seeds) * 9)


if __name__ == "__main__":
    sys.exit(main())
