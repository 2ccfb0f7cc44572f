"""How quick the page stays on a ledger of 100,000 exchanges. Run as `python -m benchmarks.ui`; it needs Chromium."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from skeptic.ledger.store import EXCHANGE, Ledger

EXCHANGES = 100_000
SKEPTIC = [sys.executable, "-m", "skeptic"]
PATIENCE_MS = 120_000


def repeat_run(ledger: Ledger) -> None:
    """Appends the one real run again and again, probes and readings too, as if it had been made each day."""
    records = ledger.records("sitting", "predictions", "reading", "ended")
    exchanges = [ledger.exchange(record.seq) for record in ledger.records(EXCHANGE)]
    probes = sum(len(ledger.fetch(each.data["probes"])) for each in records if each.type == "predictions")
    for day in range(1, EXCHANGES // len(exchanges) + 1):
        moved = {}
        for each in sorted([*records, *exchanges], key=lambda each: each.seq):
            if not hasattr(each, "type"):
                moved[each.seq] = ledger.add_exchange(each).seq
            elif each.type == "reading":
                probe = f"probe-{int(each.data['probe'].removeprefix('probe-')) + day * probes:03}"
                seen = [[label, moved[seq]] for label, seq in each.data.get("seen", ())]
                ledger.append("reading", each.data | {"probe": probe, "seen": seen})
            else:
                ledger.append(each.type, each.data)


@contextmanager
def timed(what: str):
    start = time.monotonic()
    yield
    print(f"{what:34} {time.monotonic() - start:6.2f} s", flush=True)


def measure(url: str, ledger: Ledger) -> None:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        expect.set_options(timeout=PATIENCE_MS)
        cards = page.locator("#findings .card")
        for what in ("first load, reading the ledger", "another load"):
            page.goto("about:blank")
            with timed(what):
                page.goto(url, timeout=PATIENCE_MS)
                cards.first.wait_for(timeout=PATIENCE_MS)
        with timed("open a finding, with its exchanges"):
            page.evaluate("location.hash = 'B1'")
            page.locator("#probes pre").first.wait_for(timeout=PATIENCE_MS)
        page.keyboard.press("Escape")
        with timed("search"):
            page.fill("#search", "limit capped")
            expect(cards).to_have_count(1)
        page.keyboard.press("Escape")
        page.wait_for_timeout(10_000)  # the server rests after a rebuild
        with timed("a new record shows"):
            ledger.append("invalidated", {"probe": "probe-001", "reason": "measuring"})
            page.locator("#probes .filters button", has_text="invalidated").wait_for(timeout=PATIENCE_MS)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*SKEPTIC, "demo", "--dir", folder], check=True, capture_output=True)
        with Ledger.open(Path(folder), write=True) as ledger:
            repeat_run(ledger)
            print(f"{ledger.count(EXCHANGE):,} exchanges, {ledger.count('reading'):,} readings", flush=True)
            command = [*SKEPTIC, "ui", "--dir", folder, "--port", "0"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    measure(re.search(r"http://\S+/", server.stdout.readline())[0], ledger)
                finally:
                    server.terminate()


if __name__ == "__main__":
    main()
