"""Time and memory to load a description and read every promise and effect: `python benchmarks/loading.py [SPEC...]`."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from skeptic.contract.effects import effect
from skeptic.contract.load import load
from skeptic.contract.promises import Promises

CORPUS = Path(__file__).parents[2] / "shared/specs"


def measure(spec: str) -> dict[str, float]:
    """In processor time, so that a busy machine matters less."""
    start = time.process_time()
    contract = load(spec)
    loaded = time.process_time()
    promises = Promises(contract)
    count = sum(len(promises.of(key)) for key in contract.operations)
    withheld = sum(effect(each).kind == "dangerous" for each in contract.operations.values())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    times = {"load s": round(loaded - start, 2), "total s": round(time.process_time() - start, 2)}
    return {
        "operations": len(contract.operations),
        "promises": count,
        "dangerous": withheld,
        **times,
        "MB": round(peak),
    }


def in_fresh_process(spec: Path) -> dict[str, float]:
    figures = json.loads(subprocess.check_output([sys.executable, __file__, "--one", spec]))
    print(f"{spec.name:28}", "  ".join(f"{name} {value}" for name, value in figures.items()))
    return figures


def generated(folder: str, count: int) -> Path:
    """No two texts are alike, so that no cache flatters the larger one."""
    paths = {}
    for n in range(count):
        limit = {"name": "limit", "in": "query", "description": f"At most {n + 9}.", "schema": {"type": "integer"}}
        paths[f"/things{n}"] = {"get": {"description": f"Lists kind {n}, newest first.", "parameters": [limit]}}
    path = Path(folder, f"generated-{count}.json")
    path.write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
    return path


def main() -> int:
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2])))
        return 0
    corpus = [*CORPUS.glob("*.y*ml"), *CORPUS.glob("*.gz"), *CORPUS.glob("*/*/spec.yml")]
    results = [in_fresh_process(spec) for spec in list(map(Path, sys.argv[1:])) or sorted(corpus)]
    with tempfile.TemporaryDirectory() as folder:
        small, large = (in_fresh_process(generated(folder, count))["total s"] for count in (500, 5000))
    print(f"ten times the operations cost {large / small:.1f} times as much")
    return 0 if large / small <= 12 and all(each["total s"] < 3 and each["MB"] < 400 for each in results) else 1


if __name__ == "__main__":
    sys.exit(main())
