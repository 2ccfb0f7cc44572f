"""How a run with writes grows with the API. Run as `python -m benchmarks.scale [--sizes 20,200] [-- options of run]`.

The APIs are generated and honest. Every fifth resource is filed under the one before it, and every fifth refers to it.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from skeptic.ledger.database import FILE
from tests.support.command import document, words
from tests.support.server import serve
from tests.support.warehouse import Warehouse

GROWING = ("calls", "cpu_seconds", "peak_mb", "ledger_mb")
SLACK = 1.2  # ten times the resources may cost twelve times as much


def measure(size, folder, options):
    api, out = Warehouse(size), folder / f"out-{size}"
    spec = folder / f"openapi-{size}.json"
    spec.write_text(json.dumps(api.description()), encoding="utf-8")
    with serve(api) as server:
        server.record = False
        command = words("run", spec, "--url", server.url, "--dir", out, "--allow-writes", *options)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if code := os.waitstatus_to_exitcode(status):
        sys.exit(f"The run on {size} resources ended with {code}.")
    verdicts = [each["verdict"] for each in document(out)["promises"]]
    return {
        "resources": size,
        "promises": len(verdicts),
        "tested": round(1 - verdicts.count("untested") / len(verdicts), 3),
        "broken": verdicts.count("broken"),
        "most_rows": api.most,
        "rows_left": api.added,
        "calls": api.calls,
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
        "ledger_mb": round((out / FILE).stat().st_size / 2**20, 1),
    }


def shortfalls(small, large):
    allowed = SLACK * large["resources"] / small["resources"]
    for name in GROWING:
        growth = large[name] / small[name]
        print(f"{name}: {growth:.1f} times")
        if growth > allowed:
            yield f"{name} grew more than {allowed:g} times"
    if large["tested"] < small["tested"] - 0.01:
        yield "a smaller share of promises was tested"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", default="20,200", type=lambda text: [int(each) for each in text.split(",")])
    parser.add_argument("--keep", type=Path, help="a new folder for the descriptions and the results")
    parser.add_argument("options", nargs="*", help="for skeptic run")
    arguments, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for size in arguments.sizes:
            results.append(measure(size, folder, arguments.options))
            print(json.dumps(results[-1]), flush=True)
    faults = [fault for pair in itertools.pairwise(results) for fault in shortfalls(*pair)]
    faults += [f"{name} on {each['resources']}" for each in results for name in ("broken", "rows_left") if each[name]]
    sys.exit("; ".join(faults) or None)


if __name__ == "__main__":
    main()
