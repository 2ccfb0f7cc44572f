"""The installed commands, the lab and Chromium together."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.publish.test_lab import skeptic
from tests.support.lab import running_lab

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect


@pytest.fixture
def ui(tmp_path):
    command = [Path(sys.executable).with_name("skeptic"), "ui", "--dir", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+/", process.stdout.readline())[0]
        finally:
            process.terminate()


def test_a_belief_confirms_and_retires_while_the_page_is_open(ui, page, tmp_path):
    page.goto(ui)
    expect(page.locator("#live")).to_contain_text("waiting")
    badge = page.locator("#findings .card", has_text="not in the order").locator("summary .badge")
    with running_lab(lies=["sort_by_edit"]) as lab:
        skeptic("recon", lab.spec, "--url", lab.url, "--dir", tmp_path, "--include", "GET /invoices", lab=lab)
        expect(badge).to_have_text("hypothesis", timeout=20_000)
        skeptic("settle", "--dir", tmp_path, lab=lab)
        skeptic("apply", "--dir", tmp_path)
        expect(badge).to_have_text("confirmed", timeout=20_000)
        expect(page.locator("#findings .tally")).to_contain_text([re.compile(r"seen (\d) of \1")])
        expect(page.locator("#live")).to_have_text("finished")
        lab.switch("sort_by_edit", False)
        skeptic("check", "--dir", tmp_path, lab=lab, status=1)
        expect(badge).to_have_text("retired", timeout=20_000)


def test_refused_credentials_are_told_at_the_top(page, tmp_path):
    with running_lab(lies=[]) as lab:
        command = [Path(sys.executable).with_name("skeptic"), "run", lab.spec, "--url", lab.url, "--dir", tmp_path]
        subprocess.run([*command, "-H", "Authorization: Bearer wrong"], capture_output=True, check=False)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#live")).to_have_text("credentials refused")
    expect(page.locator("#trouble")).to_contain_text("401")
    expect(page.locator("#trouble")).to_be_in_viewport(ratio=1)
    expect(page.locator("#verdict h2")).to_have_text("Nothing was tested")
