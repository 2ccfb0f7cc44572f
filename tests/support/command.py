"""Runs the `skeptic` command as a user would, and reads what it wrote."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def words(*arguments):
    return [sys.executable, "-m", "skeptic", *map(str, arguments)]


def skeptic(*arguments, code=0, cwd=None, env=None, timeout=600):
    """Any crash inside an experiment is shown, and fails the test."""
    environment = {**os.environ, "SKEPTIC_DEBUG": "1", **(env or {})}
    done = subprocess.run(words(*arguments), capture_output=True, text=True, cwd=cwd, env=environment, timeout=timeout)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def access(lab, directory):
    return ["-H", f"Authorization: {lab.headers['Authorization']}", "--dir", directory]


def run_lab(lab, directory, *more, code=0, step="run"):
    return skeptic(step, lab.spec, "--url", lab.url, *access(lab, directory), "--allow-writes", *more, code=code)


def document(directory):
    return json.loads((Path(directory) / "findings.json").read_text(encoding="utf-8"))


def findings(directory, *statuses):
    """By kind, operation and parameter; the published ones unless statuses are named."""
    return {
        (each["kind"], each["operation"], each["parameter"]): each
        for each in document(directory)["findings"]
        if each["status"] in (statuses or ("confirmed", "contested"))
    }


def promise(directory, operation, parameter, type):
    wanted = (operation, parameter, type)
    return next(p for p in document(directory)["promises"] if (p["operation"], p["parameter"], p["type"]) == wanted)
