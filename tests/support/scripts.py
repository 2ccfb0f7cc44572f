"""Runs the scripts of a run's findings as a vendor would: in a Python that cannot import Skeptic."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from lab.process import running_lab
from skeptic.ledger.store import Ledger
from skeptic.loop.results.report import build_report
from skeptic.publish.script.assembly import script
from skeptic.publish.script.writer import Unscriptable


def scripts(directory):
    """For each published finding its script, or the reason why there is none."""
    found = {}
    with Ledger.open(directory) as ledger:
        report = build_report(ledger)
        for each in report.findings:
            if each.published:
                name = f"{each.id} {each.kind} {each.operation} {each.parameter or ''}".strip()
                try:
                    found[name] = script(report, ledger, each)
                except Unscriptable as why:
                    found[name] = why
    return found


def run(text, url, headers):
    environment = {**os.environ, "API_HEADERS": "\n".join(f"{name}: {value}" for name, value in headers.items())}
    command = [sys.executable, "-I", "-S", "-", "--url", url]
    return subprocess.run(command, input=text, capture_output=True, text=True, env=environment, timeout=120)


def shortfalls(directory, seed):
    """For each finding, what is wrong with its script: nothing if it fails on a lying lab, passes on an honest one."""
    found = scripts(directory)

    def on(honest):
        wrong = dict.fromkeys(found, "")
        with running_lab(seed, honest=honest) as lab:
            for name, text in found.items():
                if isinstance(text, Unscriptable):
                    wrong[name] = "" if honest else f"no script, since {text}"
                    continue
                lab.reset()
                done, audit = run(text, lab.url, lab.headers), lab.audit()
                harm = audit["rows_left"] or audit["foreign_rows_changed"] or "left behind" in done.stdout
                if done.returncode != (0 if honest else 1) or "expected:" not in done.stdout or harm:
                    said = done.stdout.splitlines()[3:] or done.stderr[-300:]
                    wrong[name] = f"{'honest' if honest else 'lying'} lab: exit {done.returncode}, {audit}, {said} "
        return wrong

    with ThreadPoolExecutor() as pool:
        lying, honest = pool.map(on, (False, True))
    return {name: lying[name] + honest[name] for name in found}
