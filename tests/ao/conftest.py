import os
import sys
from pathlib import Path

import pytest

from skeptic.models import orchestrator
from tests.ao.daemon import Daemon
from tests.support.server import serve


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a Python program on PATH, ahead of any real one of that name."""
    directory = tmp_path / "bin"
    directory.mkdir()
    monkeypatch.setenv("PATH", f"{directory}{os.pathsep}{os.environ['PATH']}")

    def install(name, source):
        (directory / name).write_text(f"#!{sys.executable} -S\n{source}")
        (directory / name).chmod(0o755)

    return install


@pytest.fixture
def daemon(tmp_path, monkeypatch, install):
    """The stand-in daemon, with the stand-in `ao` on PATH."""
    install("ao", Path(__file__).with_name("command.py").read_text())
    monkeypatch.setattr(orchestrator, "POLL_SECONDS", 0.01)
    monkeypatch.delenv("AO_SESSION_ID", raising=False)
    daemon = Daemon(tmp_path)
    with serve(daemon) as server:
        daemon.requests = server.requests
        monkeypatch.setenv("AO_RUN_FILE", str(daemon.announce(server)))
        yield daemon
        daemon.closed.set()
