"""Precision and recall of the prose rules on labelled cases: `python benchmarks/prose.py [CASES.jsonl] [--misses]`."""

import json
import sys
from pathlib import Path

from skeptic.english.promises.prose import read

# The cases carry no labels for these.
UNLABELLED = {"match", "combine", "replaces", "unique", "unit", "lag", "values", "required"}


def main() -> int:
    files = [argument for argument in sys.argv[1:] if argument != "--misses"]
    path = Path(files[0]) if files else Path(__file__).parents[2] / "shared/prose/cases.jsonl"
    right = said = labelled = 0
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        stated = read(case["text"], where=case["where"], name=case["name"])
        found = [{"type": each.type, "value": each.value} for each in stated if each.type not in UNLABELLED]
        wrong = [each for each in found if each not in case["promises"]]
        missed = [each for each in case["promises"] if each not in found]
        right, said, labelled = right + len(found) - len(wrong), said + len(found), labelled + len(case["promises"])
        if "--misses" in sys.argv and (wrong or missed):
            print(f"{case['where']} {case['name']}: {case['text']}\n  wrong {wrong}\n  missed {missed}")
    precision, recall = right / max(said, 1), right / max(labelled, 1)
    print(f"precision {precision:.3f} ({right}/{said})  recall {recall:.3f} ({right}/{labelled})")
    return 0 if precision >= 0.97 and recall >= 0.85 else 1


if __name__ == "__main__":
    sys.exit(main())
