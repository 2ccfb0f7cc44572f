"""Time and memory of `skeptic inspect --json`, start-up included: `python benchmarks/loading.py [SPEC...]`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CORPUS = Path(__file__).parents[2] / "shared/specs"


def once(spec: Path) -> tuple[float, float, dict]:
    """Processor seconds, so that a busy machine matters less; then peak megabytes, and what it printed."""
    process = subprocess.Popen([sys.executable, "-m", "skeptic", "inspect", spec, "--json"], stdout=subprocess.PIPE)
    printed = json.load(process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), printed


def measure(spec: Path) -> tuple[float, float]:
    seconds, megabytes, printed = min((once(spec) for _ in range(3)), key=lambda each: each[0])
    counts = "  ".join(f"{len(printed[name]):5} {name}" for name in ("operations", "resources", "promises"))
    print(f"{spec.name:26} {counts}  {seconds:5.2f} s  {megabytes:4.0f} MB", flush=True)
    return seconds, megabytes


def generated(folder: str, resources: int) -> Path:
    """Four operations for each resource. No two texts are alike, so that no cache flatters the larger one."""
    paths = {}
    for n in range(resources):
        limit = {"name": "limit", "in": "query", "description": f"At most {n + 9}.", "schema": {"type": "integer"}}
        row = {"properties": {"id": {"type": "string"}, "name": {"description": f"Up to {n + 9} characters."}}}
        one, many = ({"content": {"application/json": {"schema": each}}} for each in (row, {"items": row}))
        listing = {"description": f"Lists kind {n}, newest first.", "parameters": [limit], "responses": {"200": many}}
        paths[f"/things{n}"] = {"get": listing, "post": {"requestBody": one, "responses": {"201": one}}}
        paths[f"/things{n}/{{id}}"] = {"get": {"responses": {"200": one}}, "delete": {}}
    path = Path(folder, f"generated-{4 * resources}.json")
    path.write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
    return path


def main() -> int:
    corpus = [*CORPUS.glob("*.y*ml"), *CORPUS.glob("*.gz"), *CORPUS.glob("*/*/spec.yml")]
    results = [measure(spec) for spec in list(map(Path, sys.argv[1:])) or sorted(corpus)]
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(generated(folder, count))[0] for count in (250, 2500))
    print(f"ten times the operations cost {large / small:.1f} times as much")
    return 0 if large / small <= 12 and all(seconds < 3 and megabytes < 400 for seconds, megabytes in results) else 1


if __name__ == "__main__":
    sys.exit(main())
