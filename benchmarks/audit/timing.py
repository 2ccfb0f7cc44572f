"""Delay, throughput, cold start and memory. Each system has one worker."""

from __future__ import annotations

import itertools
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.audit.systems import forget

RATES = (5, 25, 100)  # episodes a second
_STREAM_SECONDS = 4
_COLD = """
import sys
from skeptic.audit import Auditor, Rules, read_traces
readers = [Rules()]
if sys.argv[2:]:
    from skeptic.audit.classifier import Classifier
    readers.append(Classifier())
Auditor(readers=readers).audit(read_traces(sys.argv[1])[0])
print(open("/proc/self/status").read() if sys.platform == "linux" else "")
"""


def percentile(values, part):
    return round(1000 * sorted(values)[min(len(values) - 1, int(part * len(values)))], 3)


def back_to_back(work):
    """`work` pairs each auditor with its trace. Returns the audits, with the throughput and the CPU spent."""
    audits, wall, cpu = [], time.perf_counter(), time.process_time()
    for auditor, trace in work:
        forget()
        audits.append(auditor.audit(trace))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return audits, {"episodes_per_second": round(len(work) / wall, 1), "cpu_seconds": round(cpu, 3)}


def each_check(work):
    """Milliseconds from one check to the next, which includes understanding the calls between them."""
    walls, cpus = [], []
    for auditor, trace in work:
        forget()
        wall, cpu = time.perf_counter(), time.thread_time()
        for _ in auditor.checks(trace):
            walls.append(time.perf_counter() - wall)
            cpus.append(time.thread_time() - cpu)
            wall, cpu = time.perf_counter(), time.thread_time()
    figures = {
        "p50_ms": percentile(walls, 0.5),
        "p95_ms": percentile(walls, 0.95),
        "p95_cpu_ms": percentile(cpus, 0.95),
    }
    return {"checks": len(walls)} | figures


def stream(work, rate):
    """Episodes arrive in real time, on a Poisson schedule that is the same for every system, and wait their turn."""
    rng = random.Random(rate)
    chosen = rng.choices(work, k=rate * _STREAM_SECONDS)
    arrivals = itertools.accumulate(rng.expovariate(rate) for _ in chosen)
    waits, delays, start = [], [], time.perf_counter()
    for (auditor, trace), arrival in zip(chosen, arrivals, strict=True):
        forget()
        time.sleep(max(0, start + arrival - time.perf_counter()))
        waits.append(time.perf_counter() - start - arrival)
        auditor.audit(trace)
        delays.append(time.perf_counter() - start - arrival)
    busy = (sum(delays) - sum(waits)) / (time.perf_counter() - start)
    return {"p95_ms": percentile(delays, 0.95), "p95_queue_ms": percentile(waits, 0.95), "utilisation": round(busy, 3)}


def cold_start(trace, classifier):
    """A new process that loads the local readers and audits one trace."""
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "trace.json")).write_text(json.dumps(trace), "utf-8")
        started = time.perf_counter()
        command = [sys.executable, "-c", _COLD, str(file), *["classifier"] * classifier]
        status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    peak = re.search(r"VmHWM:\s*(\d+)", status)
    return {"seconds": round(time.perf_counter() - started, 2), "peak_mb": peak and int(peak[1]) // 1024}
