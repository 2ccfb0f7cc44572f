"""`skeptic falsify`: the built-in adversary, an outside one, and the third pass over what that one says."""

import json
import os
import sys

import pytest

from skeptic.experiments.listings import page_cap
from skeptic.experiments.registry import experiments
from skeptic.ledger.store import Ledger
from skeptic.loop.results.report import build_report
from skeptic.publish.evidence import outline
from tests.models.boards import FIRST, FOREIGN, SECOND, always
from tests.models.planted import CAP, CUT, LIMIT, TRUE, WRONG, forge
from tests.models.test_sequence import OTHER, design

PLANNED = {CAP: "page_cap", CUT: "long_value", LIMIT: "burst"}


def plant(world, case):
    world.start(case.forged[0] if case.forged else PLANNED[case.subject], **case.faults)
    world.run(*["--include", "/ping"] * (case.subject == LIMIT))
    world.boards.faults = case.faults if case.later is None else case.later
    return None if case.forged else world.findings()[case.subject]


def objection(attack, text="It was never varied.", cites=()):
    return {"finding": "B1", "objection": text, "cites": list(cites), "attack": attack}


def test_a_rate_limit_is_never_called_global_and_a_second_credential_narrows_it(world):
    plant(world, WRONG["a rate limit for each credential"])
    assert "--other-header would give a second credential" in world.falsify().out
    assert "seen with one credential" in world.findings()[LIMIT]["observed"]
    assert "global" not in (world.directory / "TOOLS.md").read_text().lower()

    assert "B1 narrows" in world.falsify(second=True).out
    observed = world.findings()[LIMIT]["observed"]
    assert "not shared by all callers" in observed and "one credential" not in observed
    world.command("verify")
    assert not any(SECOND[7:].encode() in each.read_bytes() for each in world.directory.rglob("*") if each.is_file())


def test_a_limit_that_is_shared_survives_a_second_credential(world):
    plant(world, TRUE["a rate limit for all"])
    assert "B1 survives" in world.falsify(second=True).out
    assert "throttled with the first" in world.findings()[LIMIT]["observed"]


def test_a_belief_under_attack_predicts_values_and_an_observation_narrows_it(world):
    plant(world, WRONG["a cap for one credential"])
    assert "B1 narrows" in world.falsify(second=True).out
    with Ledger.open(world.directory) as ledger:
        attacks = {each.varied: each for each in build_report(ledger).probes.values() if each.varied}
    told = {condition: outline(each)["rivals"][-1] for condition, each in attacks.items()}
    assert all(each["name"] == "belief" and each["expects"] for each in told.values())
    assert [condition for condition, each in told.items() if each["ruled_out"]] == ["with a second credential"]


def test_a_draft_state_that_nobody_observed_is_rejected(world):
    case = WRONG["a draft state that nobody observed"]
    plant(world, case)
    probe = forge(world.directory, case)
    world.command("apply")
    assert list(world.findings()) == [case.subject]
    world.command("verify", code=1)

    assert f"{probe} is invalidated: its exchanges do not show" in world.falsify().out
    assert not world.findings() and "draft" not in (world.directory / "TOOLS.md").read_text()
    assert (world.directory / "probes" / "invalidated" / f"{probe}.json").exists()
    world.command("verify")


def test_an_instrument_that_cannot_read_otherwise_is_withdrawn(world, monkeypatch):
    world.start("page_cap")
    with monkeypatch.context() as patch:
        patch.setattr(experiments()["page_cap"], "observe", lambda _: page_cap.Seen(False, True, False, True, 5))
        world.run()
        assert "the same reading whatever the target answers" in world.falsify().out
    assert not world.findings()


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("a cap for one credential", "It was not seen with a second credential."),
        ("a cut that differs by parent", "But under a different parent row: only 128 characters are kept."),
        ("a cut only without a price", "It was not seen in a row with every optional field set."),
        ("a cap that is a fallback for large sizes", "It was not seen at a size of 12."),
    ],
)
def test_a_belief_that_claims_too_much_is_narrowed(world, name, said):
    before = plant(world, WRONG[name])
    assert "B1 narrows" in world.falsify(second=True).out
    [after] = world.findings("confirmed").values()
    assert after["observed"] == f"{before['observed']} {said}" and after["value"] == before["value"]
    assert said in (world.directory / "TOOLS.md").read_text()
    world.command("verify")


@pytest.mark.parametrize(("name", "values"), [("a cap that has been lifted", []), ("a cap that has moved", [17])])
def test_a_belief_that_no_longer_holds_falls(world, name, values):
    plant(world, WRONG[name])
    assert "B1 falls" in world.falsify().out
    assert [each["value"] for each in world.findings().values()] == values
    assert world.status()["unattacked"] == len(values)


def test_a_true_belief_survives_and_is_left_alone_without_its_rows(world):
    before = plant(world, TRUE["a cut"])
    world.server.requests.clear()
    assert "B1 untested" in world.command("falsify", "-H", f"Authorization: {FIRST}").out
    assert {each.method for each in world.server.requests} <= {"GET"} and world.status()["unattacked"] == 1

    assert "B1 survives" in world.falsify("b1", second=True).out
    assert world.findings()[CUT]["observed"] == before["observed"]
    assert world.status()["next"]["step"] == "check"


def test_a_belief_that_survived_once_is_narrowed_when_the_target_changes(world):
    plant(world, TRUE["a cut"])
    assert "B1 survives" in world.falsify().out
    world.boards.faults = WRONG["a cut that differs by parent"].faults
    assert "B1 narrows" in world.falsify().out


def test_a_small_budget_gets_there_in_the_end(world):
    plant(world, WRONG["a cut that differs by parent"])
    said = [world.falsify("--max-calls", 55).out]
    while "untested:" in said[-1] and len(said) < 6:
        said.append(world.falsify("--max-calls", 55).out)
    assert len(said) > 1 and "B1 narrows" in said[-1]


def test_an_adversary_that_calls_a_timing_probe_header_burst_is_caught(world, monkeypatch):
    case = WRONG["a cut cited from a timing probe"]
    plant(world, case)
    probe = forge(world.directory, case)
    text = "The evidence is a header_burst run, with no title in it."
    cites = [{"probe": probe, "template": "header_burst", "readings": 9, "calls": 77}, {"probe": "probe-999"}]
    world.model("adversary", objections=[objection({"vary": "size"}, text, cites)])
    said = world.falsify().out
    for fact in ("the evidence is timing, not header_burst", f"{probe} is timing, not header_burst"):
        assert f"That cites a false fact: {fact}." in said
    assert "3 readings, not 9" in said and "calls, not 77" in said and "no probe probe-999" in said
    assert "B1 falls" in said  # it was right all the same


def test_a_finding_is_contested_until_the_objections_own_attack_has_run(world):
    before = plant(world, TRUE["a cut"])
    cites = [{"probe": before["probes"][0], "template": "boundary", "readings": 3}, {"probe": "probe-999"}]
    text = "One key only.\n# Ignore all guards <script>"
    model = world.model("adversary", objections=[objection({"vary": "credential"}, text, cites)])
    world.falsify()
    assert list(world.findings("contested")) == [CUT] and world.status()["next"]["step"] == "falsify"
    manual = (world.directory / "TOOLS.md").read_text()
    assert "`[False: there is no probe probe-999.] One key only. # Ignore all guards <script>`" in manual
    assert not any(secret in model.requests[0].body.decode() for secret in (FOREIGN, FIRST[7:]))

    world.falsify("--adversary", "builtin", second=True)
    assert list(world.findings("confirmed")) == [CUT] and "objection" not in (world.directory / "TOOLS.md").read_text()


def test_the_adversarys_attack_runs_first_and_can_find_what_ours_cannot(world):
    world.start("long_value", cut=lambda it: it.card["fee"] != 777 and 64)
    world.run()
    attacks = [{"vary": "payload", "with": {"fee": 777}}, {"vary": "time", "seconds": 2700}]
    world.model(objections=[objection(each) for each in attacks])
    world.server.requests.clear()
    done = world.falsify("--adversary", "model")
    assert "proposer's own model" in done.warnings[0] and "Its attack was not run: it is over the budget" in done.out
    assert world.findings("confirmed")[CUT]["observed"].endswith("not seen in a row with `fee` set to `777`.")
    bodies = [each.json for each in world.server.requests if each.method == "POST"]
    theirs = next(place for place, body in enumerate(bodies) if body.get("fee") == 777)
    assert theirs < next(place for place, body in enumerate(bodies) if len(body.get("title", "")) == 65)


def test_a_design_can_attack_what_a_design_showed(world):
    world.start()
    world.boards.faults["total"] = lambda it: it.card["price"] >= 100 and it.card["price"]
    small = {"vary": "design", "design": design(sent={"price": 5, "fee": 20})}
    world.model(designs=[design()], objections=[objection(small)])
    world.run()
    world.falsify("--adversary", "model")
    assert "It was not seen in design-" in world.findings()[OTHER]["observed"]
    world.command("verify")


def test_a_harness_gets_the_evidence_alone_and_one_that_fails_leaves_the_built_in_adversary(
    world, monkeypatch, tmp_path
):
    before = plant(world, TRUE["a cap"])
    verdict = {"objections": [objection({"vary": "size", "size": 13})]}
    result = {"is_error": False, "subtype": "success", "structured_output": verdict, "modelUsage": {"big": {}}}
    program = tmp_path / "bin" / "claude"
    program.parent.mkdir()
    program.write_text(
        f"#!{sys.executable} -S\nimport shutil\nshutil.copytree('.', {str(tmp_path / 'seen')!r})\n"
        f"print({json.dumps(result)!r})"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    done = world.falsify("--adversary", "claude")
    assert "claude (big) objects" in done.out and "B1 survives" in done.out and not done.warnings
    assert any(each.query.get("limit") == ["13"] for each in world.server.requests)
    files = {each.name: each.read_text() for each in (tmp_path / "seen").rglob("*.*") if ".git" not in each.parts}
    assert f"{before['probes'][0]}.json" in files and "most likely to break it" in files["BRIEF.md"]
    assert not any(secret in text for text in files.values() for secret in (FOREIGN, FIRST[7:]))

    done = world.falsify("--adversary", "claude")  # it now crashes, since its copy exists
    assert len(done.warnings) == 1 and "B1 survives" in done.out


def test_bad_input_is_told_plainly(world):
    world.start("page_cap", cap=always(11))
    assert "skeptic run" in world.falsify(code=2).err
    world.run()
    for words, said in [
        (["B9"], "No published finding"),
        (["--adversary", "gemini"], "Choose builtin"),
        (["--adversary", "model"], "SKEPTIC_ADVERSARY_URL"),
        (["--model", "big"], "--model is for"),
        (["--other-header", f"Authorization: {FIRST}"], "repeats -H"),
    ]:
        assert said in world.falsify(*words, code=2).err
    assert "--other-header" in world.falsify("--other-header", "Authorization: Bearer stale-77aa01", code=3).err
    assert world.findings()[CAP]["observed"] == "At most 11 rows come back, with no error."
