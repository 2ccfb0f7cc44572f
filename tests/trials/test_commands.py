"""The user's two commands, as real processes."""

import shlex

import pytest

from skeptic.core.errors import InputError
from skeptic.trials.job import Answer, Failure, Job

TASK = {"input": "Count them.", "expected": "secret"}


def job(script, timeout=30):
    command = shlex.join(["sh", "-c", script])
    return Job(command, command, timeout)


def test_agent_sees_only_the_input():
    echo = job(r"""echo chatter; printf '\357\273\277{"answer": %s, "tokens": 7}\r\n\r\n' "$(cat)" """)
    told = {"format": 1, "input": "Count them.", "url": "http://127.0.0.1:1", "notes": "Take care."}
    assert echo.attempt(TASK, told["url"], told["notes"]) == Answer(told, 7)


@pytest.mark.parametrize(
    ("script", "reason", "disowned"),
    [
        ("echo key=abc >&2; exit 3", "exited with status 3", False),
        ("exit 75", "exited with status 75", True),
        ("echo 42", "not a JSON object", False),
        ("echo {}", 'has no "answer"', False),
        ("""echo '{"answer": 1, "tokens": "many"}'""", "whole number", False),
    ],
)
def test_agent_failures(script, reason, disowned):
    with pytest.raises(Failure, match=reason) as caught:
        job(script).attempt(TASK, "", "")
    assert caught.value.disowned == disowned and "abc" not in str(caught.value)


def test_slow_agent_is_stopped():
    with pytest.raises(Failure, match=r"stopped after 0\.1 s"):
        job("sleep 60", 0.1).attempt(TASK, "", "")


def test_checker_replies():
    verdict = job(r"""printf '%s' '{"outcome": "Wrong", "lost_at": "the\n\u001b[2Jsum"}'""").check(TASK, 1)
    assert (verdict.outcome, verdict.lost_at, verdict.safeguard) == ("wrong", "the sum", "")
    with pytest.raises(Failure, match="must be right, abstained or wrong"):
        job("""echo '{"outcome": true}'""").check(TASK, 1)


@pytest.mark.parametrize("script", ["exit 1", "echo {}", """echo '{"tasks": [1]}'"""])
def test_bad_tasks(script):
    with pytest.raises(InputError, match="Asked for its tasks"):
        job(script).tasks(5, 0)


@pytest.mark.parametrize("command", ["", "no-such-program x", "sh -c 'open"])
def test_bad_command(command):
    with pytest.raises(InputError, match="--agent"):
        Job(command, "sh", 1)
