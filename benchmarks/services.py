"""The test services, most of which are kept outside the project with their scorer."""

import contextlib
import importlib.util
import io
import json
import subprocess
import sys
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
SKEPTIC = [sys.executable, "-m", "skeptic"]


def scorer():
    if not (SHARED / "score.py").exists():
        sys.exit("This benchmark needs the test services in ../shared.")
    spec = importlib.util.spec_from_file_location("score", SHARED / "score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def folder(name):
    return next(Path(__file__).parent.glob(f"*/{name}/start.sh"), SHARED / "services" / name / "start.sh").parent


def key(name):
    return json.loads((folder(name) / "key.json").read_bytes())


def timed(command, **options):
    started = time.monotonic()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    return done, round(time.monotonic() - started, 1)


def report(directory):
    return json.loads((Path(directory) / "findings.json").read_bytes())


def scored(findings, name, honest=False):
    """The scorer's figures, with its lines about misses and false alarms."""
    with contextlib.redirect_stdout(io.StringIO()) as said:
        figures = scorer().score(findings, key(name), honest)
    return figures | {"faults": [each for each in said.getvalue().splitlines() if each.startswith(("MISSED", "FALSE"))]}
