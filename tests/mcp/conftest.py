import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest


class Small:
    """The small server, with its state in a test's own directory."""

    def __init__(self, folder):
        self.folder, self.state, self.out = folder, folder / "state.json", folder / "out"
        (folder / "skeptic.toml").write_text("bursts = false\n")  # they are the same for every target, and slow

    def words(self, *faults):
        return [sys.executable, str(Path(__file__).with_name("small_server.py")), str(self.state), *faults]

    def command(self, *faults):
        return shlex.join(self.words(*faults))

    def skeptic(self, *words):
        command = [sys.executable, "-m", "skeptic", *words, "--dir", str(self.out)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=240)

    def findings(self):
        found = json.loads((self.out / "findings.json").read_text())["findings"]
        return {(f["kind"], f["operation"], f["parameter"]) for f in found if f["status"] == "confirmed"}

    def survivors(self):
        pids = json.loads(self.state.with_suffix(".pids").read_text())
        deadline = time.monotonic() + 10
        while (alive := [pid for pid in pids if _is_running(pid)]) and time.monotonic() < deadline:
            time.sleep(0.02)
        return alive


def _is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    status = Path(f"/proc/{pid}/stat")  # in a container, nothing may be there to collect a dead orphan
    try:
        return status.read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return not Path("/proc/self").exists()


@pytest.fixture
def small(tmp_path):
    return Small(tmp_path)
