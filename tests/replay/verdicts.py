"""What today's judges make of the readings in the release's archive, as one digest for each experiment.

`python -m tests.replay.verdicts` writes them to verdicts.json, once JUDGE_VERSION has been raised.
"""

import hashlib
import json
import sys
import tarfile
import tempfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from benchmarks.replay import judged_again
from skeptic.experiments.registry import experiments
from skeptic.ledger.store import Ledger
from skeptic.loop.opening import JUDGE_VERSION

ARCHIVE = Path(__file__).parents[1] / "released" / "9205dc2.tar.xz"
FILE = Path(__file__).with_name("verdicts.json")


def digests(directory):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(directory, filter="data")
    verdicts = defaultdict(list)
    for file in sorted(Path(directory).rglob("ledger.sqlite")):
        with Ledger.open(file.parent) as ledger:
            for _, check, _, now in judged_again(ledger, experiments()):
                verdicts[check.experiment].append(json.dumps(asdict(now), sort_keys=True))
    return {name: hashlib.sha256("\n".join(each).encode()).hexdigest()[:12] for name, each in sorted(verdicts.items())}


def unversioned(recorded, now):
    """The experiments whose verdicts have changed while the version has not."""
    is_same_version = recorded["judge"] == JUDGE_VERSION
    return [name for name, digest in recorded["verdicts"].items() if is_same_version and now.get(name) != digest]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        now = digests(scratch)
    if changed := unversioned(json.loads(FILE.read_text()), now):
        sys.exit(f"The verdicts of {', '.join(changed)} have changed. Raise JUDGE_VERSION in skeptic/loop/opening.py.")
    FILE.write_text(json.dumps({"judge": JUDGE_VERSION, "verdicts": now}, indent=1) + "\n")
