import json
import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from skeptic.cli import main
from skeptic.loop.run import agenda, phases
from skeptic.rig import session
from tests.models.boards import FIRST, SECOND, Boards
from tests.support.command import findings
from tests.support.model import scripted
from tests.support.server import serve


class World:
    """The boards service, a directory, and the real commands run in this process."""

    def __init__(self, stack, directory, monkeypatch, capsys):
        self.directory, self._stack, self._patch, self._capsys = directory / "out", stack, monkeypatch, capsys
        self._checks = agenda.checks

    def start(self, *experiments, **faults):
        """Only the named experiments are planned, which keeps a run short."""
        self.boards = Boards(**faults)
        self.server = self._stack.enter_context(serve(self.boards))
        self._patch.setattr(
            agenda, "checks", lambda docs: [c for c in self._checks(docs) if c.experiment in experiments]
        )

    def model(self, role="reflector", name="scripted", **answers):
        """Each keyword is the list that one task is answered with, or a function of the prompt that gives it."""

        def answer(request):
            [task] = request["response_format"]["json_schema"]["schema"]["required"]
            given = answers.get(task, [])
            return {task: given(request["messages"][0]["content"]) if callable(given) else given}

        return self.script(answer, role, name)

    def script(self, script, role="reflector", name="scripted"):
        server = self._stack.enter_context(scripted(script, name))
        for variable, value in server.env(role).items():
            self._patch.setenv(variable, value)
        return server

    def forget_models(self):
        for variable in [each for each in os.environ if each.startswith("SKEPTIC_") and each != "SKEPTIC_DEBUG"]:
            self._patch.delenv(variable)

    def command(self, *words, code=0):
        with pytest.raises(SystemExit) as ended:
            main([*map(str, words), "--dir", str(self.directory)])
        out, err = self._capsys.readouterr()
        assert (ended.value.code or 0) == code and "Traceback" not in err, out + err
        return SimpleNamespace(out=out, err=err, warnings=[each for each in err.splitlines() if "warning" in each])

    def run(self, *more, step="run", **options):
        target = [f"{self.server.url}/openapi.json", "--url", self.server.url]
        return self.command(step, *target, "-H", f"Authorization: {FIRST}", "--allow-writes", *more, **options)

    def falsify(self, *more, second=False, **options):
        other = ["--other-header", f"Authorization: {SECOND}"] * second
        return self.command("falsify", "-H", f"Authorization: {FIRST}", "--allow-writes", *other, *more, **options)

    def findings(self, *statuses):
        return findings(self.directory, *statuses)

    def status(self):
        return json.loads(self.command("status", "--json").out)

    def rejections(self):
        return [each["rejected"] for each in self.status()["models"]["proposals"]]


@pytest.fixture
def world(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SKEPTIC_DEBUG", "1")
    # This service never lags, so waiting for it would only cost time.
    monkeypatch.setattr(phases, "_REST", 0)
    monkeypatch.setattr(session, "PATIENCE", 0.05)
    with ExitStack() as stack:
        made = World(stack, tmp_path, monkeypatch, capsys)
        made.forget_models()
        yield made
        if hasattr(made, "boards"):
            assert made.boards.rows_left == 0
