"""python -m benchmarks.audit.thresholds [PAIRS]: the local model's errors at each threshold, on validation words."""

import sys

from benchmarks.audit import recording, scoring
from benchmarks.audit.__main__ import FROZEN, measure
from benchmarks.audit.systems import System, sample
from skeptic.audit import Rules
from skeptic.audit.classifier import Classifier

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 2)  # at 2 the model never speaks


def main(pairs=150):
    split, model = sample(recording.load(FROZEN / "validation.json.xz"), int(pairs)), Classifier()
    for name, readers in {"classifier": [model], "rules > classifier": [Rules(), model]}.items():
        for model.threshold in THRESHOLDS:
            figures, _ = measure(System(name, readers), split, "words")
            counts = (f"{key} {figures[key]['count']}/{figures[key]['of']}" for key in scoring.TARGETS["words"])
            print(f"{name} at {model.threshold}:", ", ".join(counts), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
