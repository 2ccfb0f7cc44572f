"""Are the outputs stable, and is the corrected description true? Run as `python -m benchmarks.outputs [SEED...]`.

On each seed of the lab: a run, a second run in the same directory, and a run against the corrected description.
It exits 1 if the second run changes TOOLS.md or guards.json, or the third finds again what was corrected.
"""

import difflib
import json
import sys
import tempfile
from pathlib import Path

from openapi_spec_validator import validate

from lab.process import running_lab
from tests.publish.test_lab import published, skeptic


def stable_part(directory):
    return [line for name in ("TOOLS.md", "guards.json") for line in (directory / name).read_text().splitlines()]


def subjects(directory):
    return {(each["kind"], each["operation"], each["parameter"]) for each in published(directory)}


def measure(lab, spec, scratch):
    first, second = scratch / "first", scratch / "corrected"
    skeptic("run", spec, "--url", lab.url, "--dir", first, lab=lab)
    before = stable_part(first)
    skeptic("run", spec, "--url", lab.url, "--dir", first, lab=lab)
    changed = [line for line in difflib.unified_diff(before, stable_part(first), n=0) if line[0] in "+-"][2:]
    skeptic("export", "--dir", first)
    validate(json.loads((first / "corrected.openapi.json").read_text()))
    skeptic("run", first / "corrected.openapi.json", "--url", lab.url, "--dir", second, lab=lab)
    corrected, left = subjects(first), subjects(second)
    print(f"{len(changed)} lines changed; {len(corrected)} findings corrected, {len(corrected & left)} found again")
    print(*changed, *(f"  against the corrected description: {each}" for each in left), sep="\n", flush=True)
    return not changed and not corrected & left


def main(seeds):
    good = True
    for seed in seeds:
        print(f"seed {seed}: ", end="")
        with running_lab(seed) as lab, tempfile.TemporaryDirectory() as scratch:
            good &= measure(lab, lab.spec, Path(scratch))
    return good


if __name__ == "__main__":
    sys.exit(not main([int(word) for word in sys.argv[1:]] or range(5)))
