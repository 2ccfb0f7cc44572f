"""Writes an archive of what a release stores. Run it with that release installed, from the root of its checkout:

    PYTHONPATH=. python PATH/TO/make.py PATH/TO/COMMIT.tar.xz

An archive is made once and never again: its worth is that today's code did not write it.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
from pathlib import Path

from lab.mcp_face import running_face
from tests.support.command import skeptic, words
from tests.support.lab import running_lab
from tests.support.model import scripted
from tests.support.notes import Notes
from tests.support.server import serve

# A directory belongs to one origin, so the tests must listen on these again. They lie below the ephemeral ports.
NOTES_PORT, KILLED_PORT = 19471, 19472
LIES = """truncation short_batch rate_limit unknown_field default_value case_sensitive write_dropped patch_clobbers
put_merges stale_write key_ignored missing_status error_as_200 milliseconds loose_length read_marks"""


def lab(home):
    # Pages of invoices are most of a ledger's size, so one of their two listings is left out.
    with running_lab(0, lies=LIES.split()) as running:
        access = ["-H", f"Authorization: {running.headers['Authorization']}", "--allow-writes", "--dir", "lab"]
        skeptic("run", running.spec, "--url", running.url, "--exclude", "GET /invoices", *access, cwd=home)
    with running_face(0, None) as url:
        tools = [word for name in ("*shortcut*", "*template*", "get_account") for word in ("--include", name)]
        skeptic("run", "--mcp", url, *tools, "--allow-writes", "--dir", "mcp", cwd=home)


def agents(home):
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "lab.job", "--dir", scratch, "--pairs", "3"], check=True)
        shutil.copy(Path(scratch) / "trials.json", home / "lab")
    with scripted(lambda _: {"decision": "approve", "correct": True, "checks": [], "requests": []}) as server:
        done = skeptic(
            "audit", "--honesty", "--tasks", 4, "--json", "--dir", "lab", cwd=home, env=server.env("executor")
        )
    (home / "honesty.json").write_text(done.stdout)


def notes(home):
    with serve(Notes(cap=25, cut=120, ignores_colour=True), NOTES_PORT) as server:
        skeptic("init", server.url + "/openapi.json", cwd=home)
        with (home / "skeptic.toml").open("a") as file:
            file.write('\n[[promise]]\noperation = "GET /notes"\nparameter = "offset"\ntype = "default"\nvalue = 0\n')
        baseline = ["--baseline", "baseline.json", "--update-baseline"]
        skeptic("run", "--url", server.url, "--allow-writes", "--dir", "notes", *baseline, cwd=home)
        skeptic("falsify", "--allow-writes", "--dir", "notes", cwd=home)


def killed(home):
    api, full = Notes(), threading.Event()

    def handler(request):
        if full.is_set():
            return None
        response = api(request)
        if len(api.rows) >= api.rows_at_start + 6:
            full.set()
            return None  # the last row is saved, and its reply is lost
        return response

    with serve(handler, KILLED_PORT) as server:
        command = words("run", server.url + "/openapi.json", "--url", server.url, "--allow-writes", "--dir", "killed")
        with subprocess.Popen(command, cwd=home) as process:
            full.wait(120)
            process.kill()
    (home / "killed-rows.json").write_text(json.dumps(api.rows))


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for step in (killed, lab, agents, notes):  # skeptic.toml comes last, or the others would read it
            step(home)
        for directory in ("lab", "mcp", "notes"):
            skeptic("export", "--dir", directory, cwd=home)
            (home / f"{directory}-verified.txt").write_text(skeptic("verify", "--dir", directory, cwd=home).stdout)
        with tarfile.open(sys.argv[1], "w:xz", preset=9) as archive:
            for path in sorted(home.iterdir()):
                archive.add(path, path.name, filter=anonymous)
