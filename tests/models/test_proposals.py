"""The reader and the reflector in a run: what is kept of their answers, and what a bad model costs."""

import asyncio
import json
import re
import subprocess
import sys
import time

import pytest

from skeptic.contract.passages import Passage
from skeptic.contract.settings.file import ModelSettings, Settings
from skeptic.experiments.listings import page_cap
from skeptic.experiments.registry import experiments
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.models import cues
from skeptic.models.desk import Desk, Task, usage
from tests.models.boards import FIRST, FOREIGN, LIST, always
from tests.models.planted import CAP
from tests.support.command import promise
from tests.support.server import Response

BOUNCES = "Anything past 30 bounces. The reply is then an error."
UNENFORCED = ("constraint_unenforced", LIST, "limit")
UNEVEN = {"page_is_full": False, "more_rows_exist": True, "smaller_size_honoured": False}
ECHO = Task("echo", "Echo.", {"type": "string"}, 1, 10)


def reads(*found):
    """Answers the reader, finding each sentence's number by a word in it."""

    def answer(prompt):
        lines = re.findall(r"(?m)^(\d+)\. (.*)", prompt)
        return [
            {"sentence": int(number), "type": type, "value": value}
            for word, type, value in found
            for number, line in lines
            if word in line
        ]

    return answer


def rival(kind="parameter_ignored", parameter="limit", says="The size is ignored.", predicts=UNEVEN):
    return {"anomaly": 1, "kind": kind, "parameter": parameter, "says": says, "predicts": predicts}


def test_a_promise_that_only_the_reader_found_is_tested_and_the_run_replays_without_it(world):
    world.start("broken_input", limit=BOUNCES, unbounded=always())
    executor = world.model("executor", "small", promises=reads(("bounces", "maximum", 30)))
    world.run()
    assert not world.findings() and not executor.requests  # an executor alone is for trials

    world.model()
    world.run()
    assert list(world.findings()) == [UNENFORCED]
    assert promise(world.directory, LIST, "limit", "maximum")["source"].startswith("a model's reading of /paths")
    used = world.status()["models"]["usage"]
    assert (used["executor"]["calls"], used["reflector"]["calls"]) == (1, 2) and used["executor"]["tokens"] > 100

    world.forget_models()
    assert not world.run().warnings
    assert list(world.findings()) == [UNENFORCED] and world.status()["models"]["usage"] == used
    world.command("verify")


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        ([("bounces", "maximum", 3)], "does not state that value"),
        ([("bounces", "minimum", 30)], "plainly states `minimum`"),
        ([("bounces", "maximum", 30), ("mobile app", "max_length", 40)], "read a promise into a decoy"),
    ],
)
def test_a_misread_promise_or_a_credulous_reader_accuses_nobody(world, found, reason):
    world.start("broken_input", limit=BOUNCES, unbounded=always())
    world.model(promises=reads(*found))
    assert len(world.run().warnings) == 1
    assert not world.findings() and reason in world.rejections()[0]


@pytest.mark.parametrize(
    ("sentence", "type", "value", "is_borne"),
    [
        ("Left out, it is 25, and it tops out at 90.", "maximum", 90, True),
        ("Left out, it is 25, and it tops out at 90.", "maximum", 25, False),
        ("Left out, it is 25.", "default", 25, True),
        ("Falls back to `EUR`.", "default", "EUR", True),
        ("Falls back to `EUR`.", "default", "eur", False),
        ("Capitals make no difference.", "case_insensitive", True, True),
        ("Capitals make no difference.", "case_sensitive", True, False),
        ("Good for 10 minutes.", "expires", 600, True),
        ("Good for 10 minutes.", "expires", 10, False),
        ("We recommend a limit of 50.", "maximum", 50, False),
        ("The limit is 50 unless you pay.", "maximum", 50, False),
        ("The 500-character limit no longer applies.", "max_length", 500, False),
        ("There is no limit of 500.", "maximum", 500, False),
        ("The limit is under 200.", "maximum", 200, False),
        ("Up to, but not including, this time.", "inclusive", True, False),
    ],
)
def test_the_words_must_bear_the_promise(sentence, type, value, is_borne):
    assert (cues.misreading(Passage("", "input", "x", sentence, "", sentence), type, value) is None) == is_borne


@pytest.fixture
def room_for_a_rival(monkeypatch):
    """The experiment's own rivals cover all that it can observe, so one is taken away."""
    monkeypatch.delitem(experiments()["page_cap"].rivals, "size_ignored")


def test_each_bad_rival_is_rejected_with_its_reason_and_the_rest_of_the_reply_is_kept(world, room_for_a_rival):
    world.start("page_cap", "broken_input", cap=always(11))
    rounds = [
        [rival("rate_limit_differs"), rival("constraint_unenforced")],
        [rival("value_truncated"), rival("constraint_unenforced", "wait_s")],
        [rival("constraint_unenforced", says="New rows are in a draft state."), {"anomaly": "one"}],
        [rival("constraint_unenforced", says="The cap is global, for all users."), rival() | {"anomaly": 9}],
        [rival("constraint_unenforced", predicts=each) for each in ({"is_slow": True}, {"page_is_full": 0})],
        [rival("constraint_unenforced", predicts=each) for each in ({"page_is_full": False}, "It is short.")],
    ]
    for number, rivals in enumerate(rounds):
        model = world.model(name=f"model-{number}", rivals=rivals)
        world.command("settle", "-H", f"Authorization: {FIRST}") if number else world.run()
        assert sum("anomalies" in each.body.decode() for each in model.requests) == 1
        assert not any(secret in each.body.decode() for each in model.requests for secret in (FOREIGN, FIRST[7:]))
    expected = ["forbids rate_limit", None, "forbids value_trunc", "'wait_s' was never sent", "in a draft state"]
    expected += ["shape", "one credential", "no anomaly 9"]
    expected += ["no observation 'is_slow'", "cannot be 0", "could part it from docs", "shape"]
    for reason, wanted in zip(world.rejections(), expected, strict=True):
        assert reason is None if wanted is None else wanted in reason
    assert list(world.findings()) == [CAP]
    with Ledger.open(world.directory) as ledger:
        [probe] = [each for each in Journal(ledger).probes.values() if each.rivals[-1].name.startswith("reflector")]
    assert probe.rivals[-1].expects == [{name: [value] for name, value in UNEVEN.items()}]
    assert {each.judgement.winner for each in probe.readings} == {"limit_capped"}
    assert "“smaller size honoured” it predicted no" in world.command("show", probe.id).out


@pytest.mark.parametrize(
    "answer",
    [
        lambda _: None,
        lambda _: Response(500, {"error": {"message": "out of memory"}}),
        lambda _: time.sleep(0.6),
        lambda _: "I am a teapot.",
        lambda _: {"promises": [7, {"sentence": 99}], "designs": [None], "rivals": [{"anomaly": 1}]},
    ],
    ids=["hangs up", "fails", "slow", "prose", "nonsense"],
)
def test_a_bad_model_leaves_the_same_findings_and_one_warning(world, tmp_path, answer):
    world.start("page_cap", limit=BOUNCES, unbounded=always(), cap=always(11))
    (tmp_path / "skeptic.toml").write_text("[reflector]\ntimeout = 0.3\n")
    world.script(answer)
    assert len(world.run().warnings) == 1
    assert {key: each["value"] for key, each in world.findings("confirmed", "hypothesis").items()} == {CAP: 11}


def test_an_unusable_answer_to_one_question_does_not_cost_the_next(world, room_for_a_rival):
    world.start("page_cap", "broken_input", cap=always(11))
    cut = '{"designs": [{"quote": "Always'
    answer = {"rivals": [rival("constraint_unenforced")]}
    world.script(lambda request: answer if "anomalies" in request["messages"][0]["content"] else cut)
    [warning] = world.run().warnings
    assert "without the reflector's designs" in warning
    assert world.rejections() == [None]


def test_a_models_rival_that_wins_accuses_nobody_and_its_words_are_not_published(world, room_for_a_rival, monkeypatch):
    world.start("page_cap", "broken_input", cap=always(11))

    def answer(_):
        uneven = page_cap.Seen(False, True, False, False, 11)
        monkeypatch.setattr(experiments()["page_cap"], "observe", lambda _: uneven)
        return [rival("constraint_unenforced")]

    world.model(rivals=answer)
    world.run()
    with Ledger.open(world.directory) as ledger:
        won = [each.judgement for each in Journal(ledger).readings if "reflector" in (each.judgement.winner or "")]
    assert {each.outcome for each in won} == {"inconclusive"} and list(world.findings()) == [CAP]
    assert not any("The size is ignored" in each.summary for each in won)


def test_without_a_model_nothing_is_asked_attacked_or_imported(world):
    world.start("page_cap", cap=always(11))
    world.run()
    status = world.status()
    assert "models" not in status and status["unattacked"] == 1
    code = "import sys, skeptic.cli.run; sys.exit(bool({'openai', 'httpx2', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def ask(tmp_path, items, **budget):
    warnings = []

    async def everything(desk):
        return [each async for each in desk.ask("reflector", ECHO, items, " ".join)]

    with Ledger.open(tmp_path / "out", create=True) as ledger:
        desk = Desk(ledger, Settings(reflector=ModelSettings(**budget)), warnings.append, str)
        return asyncio.run(everything(desk)), warnings, usage(ledger)


def test_a_question_is_split_only_when_it_exceeds_the_context(world, tmp_path):
    items = [letter * 300 for letter in "abcd"]
    world.model(echo=["ok"])
    assert [len(batch) for batch, _ in ask(tmp_path, items)[0]] == [4]
    assert [len(batch) for batch, _ in ask(tmp_path, items, context=300)[0]] == [2, 2]

    refusal = Response(400, {"error": {"message": "This model's maximum context length is 200 tokens."}})
    world.script(lambda request: refusal if len(json.dumps(request["messages"])) > 500 else {"echo": []}, name="tiny")
    answers, warnings, _ = ask(tmp_path, items)
    assert [batch for batch, _ in answers] == [[each] for each in items] and not warnings


@pytest.mark.parametrize(("budget", "calls"), [({"max_calls": 1}, 1), ({"max_tokens": 300}, 1), ({"max_calls": 0}, 0)])
def test_a_budget_stops_the_asking(world, tmp_path, budget, calls):
    model = world.model(echo=[])
    _, warnings, _ = ask(tmp_path, [letter * 300 for letter in "abcd"], context=300, **budget)
    assert len(model.requests) == calls and len(warnings) == 1 and "budget" in warnings[0]


def test_the_whole_entries_of_a_cut_reply_are_kept_and_the_key_is_not(world, tmp_path, monkeypatch):
    monkeypatch.setenv("SKEPTIC_REFLECTOR_KEY", "sk-0f9e8d7c6b5a")
    world.script(['{"echo": ["one", "sk-0f9e8d7c6b5a", "thr'])
    answers, warnings, _ = ask(tmp_path, ["a"])
    assert answers == [(["a"], ["one", "[key]"])] and not warnings
