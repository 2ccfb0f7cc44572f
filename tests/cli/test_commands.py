import functools
import os
import pty
import subprocess
import sys

import pytest

from skeptic.cli import calling, main
from skeptic.cli.commands import COMMANDS
from skeptic.contract.settings.file import Settings
from skeptic.ledger.store import Ledger
from skeptic.loop import opening
from skeptic.loop.run import steps
from skeptic.loop.run.sitting import Options
from tests.support.command import findings, promise, skeptic, words
from tests.support.notes import Notes, serving


def failure(capsys, *arguments):
    with pytest.raises(SystemExit) as end:
        main(list(map(str, arguments)))
    return end.value.code, capsys.readouterr().err


def test_help_leads_with_the_main_job_and_loads_nothing_heavy():
    script = "import sys; from skeptic.cli import main; main(['--help']); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert [line.split()[0] for line in done.stdout.splitlines() if line[:2] == "  "][:4] == [
        "demo",
        "run",
        "check",
        "serve",
    ]
    assert not {"typer", "httpx", "pydantic", "scipy", "openai", "mcp", "fastapi"} & set(done.stderr.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as end:
        main([name, "--help"])
    assert (end.value.code, f"Usage: skeptic {name}" in capsys.readouterr().out) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnu"], "Did you mean `run`?"),
        (["run"], "No description was given"),
        (["run", "absent.json"], "absent.json"),
        (["run", "absent.json", "--param", "id"], "NAME=VALUE"),
        (["run", "absent.json", "-H", "Bearer secret"], "Name: value"),
        (["run", "absent.json", "--disposable"], "--allow-writes"),
        (["run", "absent.json", "--update-baseline"], "--baseline FILE"),
        (["check", "--every", "often"], "30m"),
        *(
            ([name], "There is no ledger")
            for name in ("status", "check", "settle", "apply", "export", "verify", "cleanup")
        ),
    ],
)
def test_bad_usage_names_the_fix_and_leaves_nothing_behind(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, said = failure(capsys, *arguments)
    assert (code, message in said, "secret" in said) == (2, True, False)
    assert not list(tmp_path.iterdir())


def test_a_mistyped_address_is_pointed_out_and_does_not_claim_the_directory(tmp_path):
    with serving(Notes()) as (target, _):
        with serving(Notes()) as (_, gone):
            pass
        done = skeptic("run", target[0], "--url", gone.url, "--dir", tmp_path, code=3)
        assert "does not answer" in done.stderr
        assert "Check --url" in skeptic("run", target[0], "--url", target[2] + "/v9", "--dir", tmp_path).stdout
        assert "Check --url" not in skeptic("run", *target, "--max-calls", 30, "--dir", tmp_path).stdout
        assert "Pass another --dir" in skeptic("run", target[0], "--url", gone.url, "--dir", tmp_path, code=2).stderr


def test_after_the_demo_commands_say_that_its_api_is_gone_and_only_a_real_run_replaces_it(tmp_path, capsys):
    with serving(Notes()) as (target, _):
        opener = functools.partial(opening.connect, opening.DEMO, Settings(spec=target[0], url=target[2]), {})
        calling.sit(tmp_path, steps.run, Options(max_calls=20), opener)
        failure(capsys, "run", "absent.json", "--dir", tmp_path)
        for command in ("check", "settle", "run", "serve --mcp", "serve --http 0", "ab --agent true --checker true"):
            code, said = failure(capsys, *command.split(), "--dir", tmp_path)
            assert (code, "python -m lab" in said) == (2, True)
        assert failure(capsys, "run", *target, "--max-calls", 20, "--dir", tmp_path)[0] == 0
    with Ledger.open(tmp_path) as ledger:
        assert [opening.source_of(each) for each in ledger.records("docs")] == [opening.Source("http")]


def test_a_broken_baseline_is_refused_before_any_call(tmp_path, capsys):
    (tmp_path / "baseline.json").write_text("<<<<<<< HEAD")
    code, said = failure(capsys, "run", "absent.json", "--baseline", tmp_path / "baseline.json")
    assert (code, "is not valid JSON" in said) == (2, True)


def test_further_pages_add_promises_and_a_missing_id_is_asked_for(tmp_path):
    pages = [tmp_path / "notes.md", tmp_path / "more.txt"]
    pages[0].write_text("## GET /notes\n\n- `limit`: Defaults to 20.\n")
    pages[1].write_text("GET /notes\n\nUnknown query parameters are rejected with 400.\n")
    with serving(Notes(rows_at_start=30)) as (target, _):
        skeptic("run", "--docs", *pages, *target, "--dir", tmp_path / "a")
        asking = skeptic("run", *target, "--include", "/notes/*", "--dir", tmp_path / "b").stdout
        skeptic("run", *target, "--include", "/notes/*", "--param", "id=3", "--dir", tmp_path / "b")
    assert findings(tmp_path / "a")["default_differs", "GET /notes", "limit"]["value"] == 10
    assert "`--param id=VALUE` would unlock 1 operation" in asking
    assert promise(tmp_path / "b", "GET /notes/{id}", None, "exists")["verdict"] == "held"


def test_a_terminal_gets_live_progress_and_a_pipe_gets_plain_lines(tmp_path):
    with serving(Notes()) as (target, _):
        piped = skeptic("run", *target, "--dir", tmp_path)
        screen, terminal = pty.openpty()
        environment = os.environ | {"TERM": "xterm"}
        with subprocess.Popen(words("run", "--dir", tmp_path), stdout=terminal, stderr=terminal, env=environment):
            os.close(terminal)
            shown = b""
            with pytest.raises((OSError, EOFError)):
                while chunk := os.read(screen, 4096):
                    shown += chunk
                raise EOFError
        os.close(screen)
    assert "\x1b" not in piped.stdout + piped.stderr and "survey\n" in piped.stderr
    assert b"\x1b[" in shown and b"0 findings" in shown
