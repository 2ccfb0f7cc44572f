"""What is published from a real run of the installed command against the lab."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from openapi_spec_validator import validate

from tests.support.lab import running_lab

LIES = ["page_cap", "truncation", "big_amounts"]


def skeptic(*arguments, lab=None, status=0):
    access = [word for name, value in (lab.headers if lab else {}).items() for word in ("-H", f"{name}: {value}")]
    command = [Path(sys.executable).with_name("skeptic"), *arguments, *access, *(["--allow-writes"] if lab else [])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def published(directory):
    findings = json.loads((directory / "findings.json").read_text())["findings"]
    return [each for each in findings if each["status"] in ("confirmed", "contested")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    with running_lab(lies=LIES) as lab:
        baseline = ("--baseline", out / "baseline.json", "--update-baseline")
        skeptic("run", lab.spec, "--url", lab.url, "--dir", out, *baseline, lab=lab)
        skeptic("export", "--dir", out)
        yield lab, out


def test_a_run_against_the_corrected_description_finds_nothing(run, tmp_path):
    lab, out = run
    assert {each["kind"] for each in published(out)} >= {"limit_capped", "value_truncated", "schema_differs"}
    assert ElementTree.parse(out / "junit.xml").getroot().get("failures") == str(len(published(out)))
    validate(json.loads((out / "corrected.openapi.json").read_text()))
    skeptic("run", out / "corrected.openapi.json", "--url", lab.url, "--dir", tmp_path, lab=lab)
    assert published(tmp_path) == []


def test_another_round_changes_neither_the_manual_nor_the_guards(run):
    lab, out = run
    before = [(out / name).read_text() for name in ("TOOLS.md", "guards.json", "findings.json")]
    skeptic("settle", "--dir", out, lab=lab)
    skeptic("apply", "--dir", out)
    after = [(out / name).read_text() for name in ("TOOLS.md", "guards.json", "findings.json")]
    assert after[:2] == before[:2]
    assert after[2] != before[2]
