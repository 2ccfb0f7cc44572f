"""Do the scripts reproduce the lab's findings? Run as `python -m benchmarks.scripts [--keep DIR] [SEED...]`.

The script of each finding of a run must exit 1 on a fresh lying lab and 0 on an honest one, and leave no row.
With `--keep`, the run of a seed is kept in DIR/sN, and one that is already there is used again.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from lab.process import running_lab
from tests.support.command import run_lab
from tests.support.scripts import shortfalls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[0, 3, 7])
    parser.add_argument("--keep", type=Path)
    given, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as scratch:
        for seed in given.seeds:
            directory = (given.keep or Path(scratch)) / f"s{seed}"
            if not directory.exists():
                with running_lab(seed) as lab:
                    run_lab(lab, directory)
            found = shortfalls(directory, seed)
            wrong = {name: why for name, why in found.items() if why}
            print(f"seed {seed}: {len(found) - len(wrong)} of {len(found)} scripts are right", flush=True)
            for name, why in wrong.items():
                print(f"  {name}: {why}", flush=True)
            failed |= bool(wrong)
    return failed


if __name__ == "__main__":
    sys.exit(main())
