"""What is published from a real run of the installed command against the lab."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from openapi_spec_validator import validate

from lab.plan import Plan
from tests.support.lab import running_lab

LIES = ["page_cap", "filter_ignored"]
PLAN = Plan(2)
PATHS = {PLAN.operations[PLAN.lies[name].where].path for name in (*LIES, "wrong_count")}
SCOPE = [f"--include={path}" for path in sorted(PATHS)]


def skeptic(*arguments, lab=None, status=0):
    access = [word for name, value in (lab.headers if lab else {}).items() for word in ("-H", f"{name}: {value}")]
    command = [Path(sys.executable).with_name("skeptic"), *arguments, *access, *(["--allow-writes"] if lab else [])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def published(directory):
    findings = json.loads((directory / "findings.json").read_text())["findings"]
    return [each for each in findings if each["status"] in ("confirmed", "contested")]


def run_on(lab, spec, directory, *more, status=0):
    """Reads only, on a seed without cursors, so that nothing is waited for."""
    token = f"Authorization: {lab.headers['Authorization']}"
    return skeptic("run", spec, "--url", lab.url, "-H", token, "--dir", directory, *SCOPE, *more, status=status)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    with running_lab(2, lies=LIES) as lab:
        run_on(lab, lab.spec, out, "--baseline", out / "baseline.json", "--update-baseline")
        skeptic("export", "--dir", out)
        yield lab, out


def test_a_run_against_the_corrected_description_finds_nothing(run, tmp_path):
    lab, out = run
    assert {each["kind"] for each in published(out)} == {"limit_capped", "parameter_ignored"}
    assert ElementTree.parse(out / "junit.xml").getroot().get("failures") == str(len(published(out)))
    validate(json.loads((out / "corrected.openapi.json").read_text()))
    run_on(lab, out / "corrected.openapi.json", tmp_path)
    assert published(tmp_path) == []


def test_another_run_meets_the_baseline_and_changes_neither_the_manual_nor_the_guards(run):
    lab, out = run
    names = ("TOOLS.md", "guards.json", "baseline.json", "findings.json")
    before = [(out / name).read_text() for name in names]
    run_on(lab, lab.spec, out, "--baseline", out / "baseline.json")
    assert [(out / name).read_text() == text for name, text in zip(names, before, strict=True)] == [True] * 3 + [False]


def test_a_new_lie_fails_the_baseline_with_no_ledger(run, tmp_path):
    lab, out = run
    lab.switch("wrong_count", True)
    try:
        assert "count_differs" in run_on(lab, lab.spec, tmp_path, "--baseline", out / "baseline.json", status=1)
    finally:
        lab.switch("wrong_count", False)
