import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from skeptic.core.errors import InputError
from skeptic.models import orchestrator
from skeptic.models.harness import Answer, HarnessError, ask

SCHEMA = {
    "type": "object",
    "properties": {"stands": {"type": "boolean"}},
    "required": ["stands"],
    "additionalProperties": False,
}
EVIDENCE = {"probes/probe-001.json": '{"template": "timing"}'}
FILES = ["BRIEF.md", "probes/probe-001.json", "verdict.schema.json"]
RECORDER = """
import json, os, subprocess, sys, time
files = subprocess.run(["git", "ls-files"], capture_output=True, text=True).stdout.split()
seen = dict(arguments=sys.argv[1:], env=dict(os.environ), files=files, cwd=os.getcwd(), prompt=sys.stdin.read())
with open({record!r}, "w") as record:
    json.dump(seen, record)
"""


def claude_says(**result):
    return f"print({json.dumps({'type': 'result', 'subtype': 'success', 'is_error': False} | result)!r})"


def codex_says(text):
    return (
        "print('workdir: .\\nmodel: critic-2', file=sys.stderr)\n"
        f"open(sys.argv[sys.argv.index('--output-last-message') + 1], 'w').write({text!r})"
    )


USAGE = {"chores-1": {"outputTokens": 9}, "critic-2": {"outputTokens": 900}}
ANSWERS = {
    "claude": claude_says(structured_output={"stands": False}, modelUsage=USAGE),
    "codex": codex_says('```json\n{"stands": false}\n```'),
}


@pytest.fixture
def harness(install, tmp_path):
    """Installs a program that records how it was run; returns the function that reads the record."""

    def harness(name, source=None):
        record = tmp_path / "record.json"
        install(name, RECORDER.format(record=str(record)) + (source or ANSWERS[name]))
        return lambda: json.loads(record.read_text())

    return harness


@pytest.mark.parametrize(("name", "own"), [("claude", "ANTHROPIC_API_KEY"), ("codex", "OPENAI_API_KEY")])
def test_a_harness_sees_the_brief_and_the_evidence_and_no_credential(harness, monkeypatch, name, own):
    seen = harness(name)
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "SHOP_TOKEN", "SKEPTIC_REFLECTOR_KEY"):
        monkeypatch.setenv(variable, f"secret-of-{variable}")
    assert ask(name, "Break it.", EVIDENCE, SCHEMA) == Answer({"stands": False}, "critic-2")
    assert seen()["files"] == FILES
    assert "BRIEF.md" in seen()["prompt"]
    assert [variable for variable, value in seen()["env"].items() if "secret-of" in value] == [own]
    assert not Path(seen()["cwd"]).exists()

    ask(name, "Break it.", EVIDENCE, SCHEMA, secrets=[f"Bearer secret-of-{own}"])
    assert "secret-of" not in json.dumps(seen())


@pytest.mark.parametrize(
    ("cloud", "own"),
    [
        ("BEDROCK", "AWS_ACCESS_KEY_ID"),
        ("VERTEX", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("FOUNDRY", "AZURE_CLIENT_ID"),
    ],
)
def test_claude_gets_a_clouds_variables_only_when_switched_to_it(harness, monkeypatch, cloud, own):
    seen = harness("claude")
    monkeypatch.setenv(own, "of-the-cloud")
    for switch in ("0", "1"):
        monkeypatch.setenv(f"CLAUDE_CODE_USE_{cloud}", switch)
        ask("claude", "Break it.", EVIDENCE, SCHEMA)
        assert (own in seen()["env"]) == (switch == "1")


@pytest.mark.parametrize(("name", "command"), [("claude", []), ("codex", ["exec"])])
def test_the_flags_are_in_the_real_programs_help(request, tmp_path, name, command):
    real = shutil.which(name)
    if real is None:
        pytest.skip(f"`{name}` is not installed, so its --help cannot be read")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    text = subprocess.run([real, *command, "--help"], env=env, capture_output=True, text=True, check=True).stdout
    entries = re.split(r"\n(?= {2,6}(?:-\w, )?--\w)", text)[1:]
    documented = {re.search(r"--[\w-]+", entry)[0]: entry for entry in entries}

    seen = request.getfixturevalue("harness")(name)
    ask(name, "Break it.", EVIDENCE, SCHEMA, model="critic-2")
    arguments = seen()["arguments"]
    assert arguments[: len(command)] == command
    flags = [pair for pair in zip(arguments, [*arguments[1:], "-"], strict=True) if pair[0].startswith("--")]
    assert len(flags) >= 8
    for flag, following in flags:
        entry = documented[flag]
        assert (f"{flag} <" in entry.splitlines()[0]) != following.startswith("-"), flag
        if choices := re.search(r"(?:choices|possible\s+values):([^])]*)", entry):
            assert following in re.findall(r"[\w-]+", choices[1]), flag


@pytest.mark.parametrize(
    ("field", "enforced"),
    [({"type": "array", "items": {"type": "string"}}, True), ({"type": "object"}, False), ({}, False)],
)
def test_codex_is_given_only_a_schema_that_it_can_enforce(harness, field, enforced):
    seen = harness("codex")
    ask("codex", "", {}, SCHEMA | {"$defs": {"more": field}})
    assert ("--output-schema" in seen()["arguments"]) == enforced


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("claude", claude_says(is_error=True, result="Not logged in"), "Not logged in"),
        ("claude", claude_says(subtype="error_max_turns"), "error_max_turns"),
        ("claude", claude_says(result="It stands."), "not a JSON object"),
        ("claude", claude_says(structured_output={"stands": "no"}), "schema at /stands"),
        ("claude", "sys.exit('unknown option')", "unknown option"),
        ("codex", "sys.exit('401 Unauthorized')", "401 Unauthorized"),
        ("codex", codex_says("[" * 100_000), "not a JSON object"),
    ],
    ids=range(7),
)
def test_a_failure_is_one_clear_error(harness, name, source, message):
    harness(name, source)
    with pytest.raises(HarnessError, match=message):
        ask(name, "", {}, SCHEMA)


def test_a_slow_harness_is_stopped_with_its_children(harness, tmp_path):
    pulse = tmp_path / "pulse"
    pulse.touch()
    harness("claude", f"os.fork()\nfor _ in range(3000):\n    open({str(pulse)!r}, 'a').write('.'); time.sleep(0.01)")
    with pytest.raises(HarnessError, match=r"did not finish in 0\.7 seconds"):
        ask("claude", "", {}, SCHEMA, seconds=0.7)
    time.sleep(0.1)
    last = pulse.read_text()
    time.sleep(0.2)
    assert pulse.read_text() == last


def test_bad_names_are_refused(monkeypatch, tmp_path):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Choose claude"):
        ask("ao:--kind", "", {}, SCHEMA)
    with pytest.raises(HarnessError, match="`codex` is not on PATH"):
        ask("codex", "", {}, SCHEMA)
    for name in ("../up.json", ".git/config", "verdict.json"):
        with pytest.raises(HarnessError, match="evidence file"):
            ask("codex", "", {name: ""}, SCHEMA)


def test_an_ao_worker_gets_a_long_brief_as_a_file_and_may_take_its_time(daemon):
    brief, drafts, seen = "Break it. " * 2000, [None, '{"sta', '{"stands": true}'], {}

    def work(session, worktree):
        seen.update({name: (worktree / name).read_text() for name in FILES})
        if draft := drafts.pop(0):
            (worktree / "verdict.json").write_text(draft)
        session["activity"]["state"] = "active" if drafts else "exited"

    daemon.work = work
    assert ask("ao:codex", brief, EVIDENCE, SCHEMA, model="critic-2") == Answer({"stands": True}, "critic-2")
    assert seen["BRIEF.md"] == brief
    [session] = daemon.sessions.values()
    assert (session["harness"], session["model"], session["isTerminated"]) == ("codex", "critic-2", True)
    assert not daemon.projects


@pytest.mark.parametrize(
    ("state", "verdict", "message"),
    [
        ("blocked", None, "stalled, waiting for a permission.*wrote no verdict.json"),
        ("idle", "{}", "stalled, idle.*does not fit"),
        ("exited", None, "exited"),
        ("active", None, "stopped after 0 seconds"),
        ("idle", " " * 300_000, "too long"),
    ],
    ids=range(5),
)
def test_an_ao_worker_that_gives_no_verdict_is_given_up_and_removed(daemon, monkeypatch, state, verdict, message):
    def work(session, worktree):
        session["activity"]["state"] = state
        if verdict:
            (worktree / "verdict.json").write_text(verdict)

    daemon.work = work
    monkeypatch.setattr(orchestrator, "STALL_SECONDS", 0.05)
    with pytest.raises(HarnessError, match=message):
        ask("ao", "", {}, SCHEMA, seconds=0 if state == "active" else 60)
    assert not daemon.projects
    assert [session["isTerminated"] for session in daemon.sessions.values()] == [True]


def test_ao_without_its_daemon_says_so(daemon):
    Path(os.environ["AO_RUN_FILE"]).unlink()
    with pytest.raises(HarnessError, match="`ao project add` failed: AO daemon is not running"):
        ask("ao", "", {}, SCHEMA)
