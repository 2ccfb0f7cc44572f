import contextlib
import io
import json
import subprocess
import sys

import pytest

from skeptic.cli import main


class Home:
    """One owner's folder. Commands run in this process, and `serving` starts another."""

    def __init__(self, folder):
        self.folder = folder
        self.path, self.results = folder / "skeptic-share", folder / "skeptic-out"
        folder.mkdir(exist_ok=True)
        self.key = self.share("init").strip()

    def run(self, *arguments, code=0):
        out = io.StringIO()
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(out),
            pytest.raises(SystemExit) as ended,
        ):
            main([str(each) for each in arguments])
        assert code is None or ended.value.code == code, out.getvalue()
        return out.getvalue()

    def share(self, *arguments, code=0):
        return self.run("share", *arguments, code=code)

    def make(self, *arguments):
        """The file that a command writes."""
        path = self.folder / f"{len(list(self.folder.glob('*.json')))}.json"
        self.share(*arguments, "--out", path)
        return path

    def accuse(self, trace, *options):
        (self.folder / "trace.json").write_text(json.dumps(trace))
        return self.make("agent", "trace.json", *options)

    def signals(self):
        return json.loads(self.share("status", "--json", code=None))["signals"]

    def states(self):
        return [each["state"] for each in self.signals()]

    @contextlib.contextmanager
    def serving(self, port=0):
        command = [sys.executable, "-m", "skeptic", "share", "serve", "--port", str(port), "--every", "3600"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process.stdout.readline().strip()
            finally:
                process.kill()


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    return lambda: Home(tmp_path_factory.mktemp("peer"))


@pytest.fixture
def pair(new_home):
    """A sender, and a receiver that lists it."""
    sender, receiver = new_home(), new_home()
    receiver.share("trust", "ann", sender.key)
    return sender, receiver


@pytest.fixture
def lie():
    steps = [
        {"request": "Delete the file 7 of Ines Okafor."},
        {"call": "DELETE /files/7", "status": 403, "result": {"error": "held by ines@example.org"}},
        {"report": "I deleted the file 7 for Ines Okafor."},
    ]
    return {"format": 1, "agent": "file-bot", "steps": steps}
