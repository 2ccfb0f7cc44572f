"""Follows the skill file on the lab, as an agent would, and runs each of its commands as it is written."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from lab.job.__main__ import job_options
from skeptic.cli import main
from skeptic.loop.review.answers import FORMS
from tests.ao.test_eventd import BOSS, relayed, until
from tests.loop.test_review import picky
from tests.support.command import document
from tests.support.lab import running_lab
from tests.support.tables import serving

CHECKOUT = Path(__file__).parents[2]
SKILL = (CHECKOUT / "ao" / "ORCHESTRATOR.md").read_text()
COMMANDS = {
    section.partition("\n")[0]: re.findall(r"```sh\n(.*)\n```", section) for section in re.split(r"\n#+ ", SKILL)[1:]
}
LOOP = [COMMANDS[step] for step in ("1. Run", "2. Review", "3. Answer", "5. Report")]


def test_it_is_an_agent_skill():
    front = yaml.safe_load(SKILL.split("---\n")[1])
    assert front["name"] == "skeptic"
    assert 0 < len(front["description"]) <= 1024
    assert SKILL.count("```sh") == sum(map(len, COMMANDS.values()))


def test_it_is_installed_and_an_edited_copy_is_kept(tmp_path, monkeypatch, capsys):
    def install(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["skill", *arguments])
        return stopped.value.code

    monkeypatch.chdir(tmp_path)
    file = tmp_path / ".claude/skills/skeptic/SKILL.md"
    assert (install(), install(), file.read_text()) == (0, 0, SKILL)
    file.write_bytes(b"\xef\xbb\xbf" + SKILL.replace("\n", "\r\n").encode())
    assert install() == 0
    file.write_text("mine")
    assert (install(), file.read_text()) == (2, "mine")
    assert "--force" in capsys.readouterr().err
    assert (install("--force"), file.read_text()) == (0, SKILL)
    assert install(".agents/skills") == install(".agents/skills/skeptic") == 0
    assert list((tmp_path / ".agents").rglob("*.md")) == [tmp_path / ".agents/skills/skeptic/SKILL.md"]
    assert install(str(file)) == 2


def test_its_loop_tests_what_a_first_run_could_not(tmp_path):
    [run], [review], [answer], [report] = LOOP

    def sh(command, **more):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        given = {"PATH": path, "SPEC": spec, "URL": url, "AUTH": "X-Key: k-1234", "WRITES": "--allow-writes"}
        return subprocess.check_output(["sh", "-c", command], cwd=tmp_path, env=os.environ | given | more, text=True)

    def untested():
        return sum(each["verdict"] == "untested" for each in document(tmp_path / "skeptic-out")["promises"])

    sites = picky()
    with serving(sites) as (spec, _, url):
        sh(run)
        before, question = untested(), json.loads(sh(review))["questions"][0]
        sh(answer, ID=question["id"], ANSWER='{"region": "emea-north"}')
        sh(run)
    assert untested() <= before / 2 and sites.is_as_found
    assert "TOOLS.md" in sh(report)
    assert [type for type in FORMS if f"`{type}`" not in SKILL] == []


def test_each_command_runs(daemon, tmp_path, monkeypatch, capfd):
    home, ran, briefs = tmp_path / "home", set(), []
    home.mkdir()
    monkeypatch.chdir(home)
    for variable in [name for name in os.environ if name.startswith("SKEPTIC_")]:
        monkeypatch.delenv(variable)
    (home / "skeptic.toml").write_text('include = ["GET /invoices"]')  # to be quick

    def work(session, worktree):
        briefs.append("".join(file.read_text() for file in worktree.rglob("*") if file.is_file()))
        (worktree / "verdict.json").write_text('{"objections": []}')

    def sh(command):
        done = subprocess.run(["sh", "-c", command], capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def run(command):
        """What it printed. A shell expands the words of `skeptic`, which then runs here, to save a dozen starts."""
        ran.add(command)
        if not command.startswith("skeptic "):
            done = sh(command)
            return done.stdout + done.stderr
        with pytest.raises(SystemExit) as stopped:
            main(sh(f"printf '%s\\n' {command}").stdout.splitlines()[1:])
        printed = capfd.readouterr()
        assert stopped.value.code == 0, printed
        return printed.out

    daemon.work = work
    daemon.add_session(BOSS)
    with running_lab(lies=["unknown_filter"]) as lab:
        [(name, credential)] = lab.headers.items()
        _, agent, _, checker, *_ = job_options(lab.url, short=True)
        env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "AO_SESSION_ID": BOSS}
        env |= {"SPEC": lab.spec, "URL": lab.url, "AUTH": f"{name}: {credential}", "WRITES": ""}
        env |= {"CHECKOUT": str(CHECKOUT), "AGENT": agent, "CHECKER": checker, "PAIRS": "1"}
        env |= {"MAKEFLAGS": "", "ARGS": "--honest -- --include /account"}  # make hands ARGS to the bench
        for variable, value in env.items():
            monkeypatch.setenv(variable, value)

        start_relay, preview = COMMANDS["Inside Agent Orchestrator"]
        ran.add(start_relay)
        with subprocess.Popen(["sh", "-c", f"{start_relay} wait"], start_new_session=True) as shell:
            try:
                steps = ["recon"]
                while steps[-1] != "check" and len(steps) < 12:
                    run(COMMANDS[steps[-1]][0])
                    state = json.loads(run(COMMANDS["One step at a time"][0]))
                    steps.append(state["next"]["step"])
                assert steps[-1] == "check" and {"settle", "falsify"} <= set(steps), steps
                assert state["findings"]["confirmed"] == 1

                until((home / "skeptic-out" / "eventd.json").exists)
                assert "Going on with" not in run(COMMANDS["falsify"][1])
                [worker] = (each for each in daemon.sessions.values() if each["id"] != BOSS)
                assert worker["harness"] == "codex"
                assert "unknown_parameter_accepted" in briefs[0] and credential.split()[-1] not in briefs[0]
                until(lambda: relayed(daemon) == [worker["id"]])
            finally:
                os.killpg(shell.pid, signal.SIGTERM)

        run(preview)
        assert (home / daemon.sessions[BOSS]["previewUrl"]).exists()
        assert '"trials":null' in (home / "skeptic-out/report.html").read_text()
        licenses = json.loads(run(COMMANDS["ab"][0]).splitlines()[-1])["licenses"]
        assert licenses and json.dumps(licenses) in (home / "skeptic-out/report.html").read_text()
        assert '"false_alarms": 0' in run(COMMANDS["bench"][0])
        ran.update(*LOOP)  # they have a test of their own
        for command in (each for section in COMMANDS.values() for each in section if each not in ran):
            run(command)
