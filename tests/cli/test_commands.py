import os
import pty
import subprocess
import sys

import pytest

from skeptic.cli import main
from skeptic.cli.commands import COMMANDS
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


def test_a_target_that_is_down_gives_exit_3(tmp_path):
    with serving(Notes()) as (target, _):
        with serving(Notes()) as (_, gone):
            pass
        done = skeptic("run", target[0], "--url", gone.url, "--dir", tmp_path, code=3)
    assert "does not answer" in done.stderr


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
