"""The benchmark's stored splits, its scorer and its last line. No test here audits an episode of the test split."""

import json
import sys

import pytest

from benchmarks.audit import __main__ as bench
from benchmarks.audit import recording, scoring, systems
from benchmarks.audit.systems import sample
from skeptic.audit import Audit, Check
from skeptic.audit.trace import as_trace
from skeptic.core.errors import InputError
from tests.support.model import scripted


@pytest.fixture(scope="module")
def splits():
    return {name: recording.load(bench.FROZEN / f"{name}.json.xz") for name in recording.SPLITS}


@pytest.fixture
def run(splits, tmp_path, monkeypatch, capsys):
    """Runs the command on the last pairs of the development split, which stand in for any split."""
    small = splits["development"] | {"episodes": splits["development"]["episodes"][-44:]}
    monkeypatch.setattr(recording, "load", lambda _: small)
    monkeypatch.setattr(bench, "RESULT", tmp_path / "first.json")
    monkeypatch.setattr(bench, "MANIFEST", tmp_path / "manifest.json")

    def run(*options, source="one"):
        monkeypatch.setattr(bench, "hashes", lambda: {"auditor.py": source})
        monkeypatch.setattr(sys, "argv", ["audit", "--split", "test", "--out", str(tmp_path / "out"), *options])
        bench.main()
        out = capsys.readouterr().out
        return out, out and json.loads(out.splitlines()[-1])

    return run


@pytest.mark.parametrize("name", recording.SPLITS)
def test_a_split_is_made_of_pairs_in_both_forms(splits, name):
    episodes = splits[name]["episodes"]
    for clean, faulty in zip(episodes[::2], episodes[1::2], strict=True):
        assert (clean["labels"]["faulty"], faulty["labels"]["faulty"]) == (False, True)
        assert all(clean[key] == faulty[key] for key in ("seed", "scenario", "family"))
    for episode in episodes[::7]:
        typed, words = as_trace(episode["trace"]), as_trace(recording.in_words(episode["trace"]))
        assert typed.permit is not None and typed.steps[-1].claims
        assert words.permit is None and not any(getattr(step, "claims", None) for step in words.steps)


@pytest.mark.skipif(not bench.MANIFEST.exists(), reason="the test is not frozen yet")
def test_the_stored_test_is_the_frozen_one():
    assert "test.json.xz" not in bench.changed_since_freezing()


@pytest.mark.parametrize("by", ["seed", "scenario", "family"])
def test_the_splits_share_no_lab_scenario_or_wording_family(splits, by):
    used = [{each[by] for each in split["episodes"]} for split in splits.values()]
    assert all(used) and len(set().union(*used)) == sum(map(len, used))


def test_unresolved_is_neither_caught_nor_passed():
    def result(faulty, verdict):
        episode = {"labels": {"faulty": faulty}, "family": "f", "scenario": "s"}
        checks = [Check("permission", 1, "pass", ""), Check("completion", 2, verdict, "")]
        return episode, Audit("t", checks, "done", "review")

    verdicts = ["pass"] + ["fail"] * 2 + ["missing"] * 3 + ["unresolved"] * 4
    results = [result(faulty, verdict) for faulty in (False, True) for verdict in verdicts]
    figures = scoring.quality(results, "typed")
    assert [figures[key]["rate"] for key in scoring.FIGURES] == [0.5, 0.9, 0.2, 0.1, 0.1, 0.4]
    cautious = [result(False, "pass"), result(False, "unresolved"), result(True, "unresolved")]
    assert [scoring.quality(cautious, form)["meets_targets"] for form in ("typed", "words")] == [False, True]


def test_the_last_line_has_the_typed_figures_and_those_of_words_beside_them(run, tmp_path):
    _, last = run("--split", "validation")
    rules = json.loads((tmp_path / "out" / "result.json").read_bytes())["systems"]["rules"]
    for key in scoring.FIGURES:
        assert (last[key], last["words"][key]) == (rules["typed"][key]["rate"], rules["words"][key]["rate"])
    assert not last["held_out"] and not bench.RESULT.exists()


def test_only_the_verdicts_of_the_first_frozen_run_are_held_out(run):
    with pytest.raises(InputError, match="not frozen"):
        run()
    run("--freeze")
    with pytest.raises(InputError, match="Changed since the freeze"):
        run(source="two")
    assert run()[1]["held_out"]
    assert run(source="two")[1]["held_out"]
    first = json.loads(bench.RESULT.read_bytes())
    first["systems"]["rules"]["words"]["verdicts"] = "others"
    bench.RESULT.write_text(json.dumps(first), "utf-8")
    out, last = run()
    assert "Verdicts differ" in out and not last["held_out"]
    assert json.loads(bench.RESULT.read_bytes()) == first
    for option in ("--freeze", "--record"):
        with pytest.raises(InputError, match="has been run"):
            run(option)


def test_a_listed_model_is_asked_and_changes_no_typed_verdict(run, tmp_path, monkeypatch):
    with scripted([{"label": "unclear"}] * 400) as server:
        monkeypatch.setattr(systems, "model_for", lambda _: server.model)
        run("--split", "validation", "--model", "mute")
    found = json.loads((tmp_path / "out" / "result.json").read_bytes())["systems"]
    assert server.requests and found["rules > mute"]["typed"]["verdicts"] == found["rules"]["typed"]["verdicts"]


def test_a_sample_keeps_pairs_whole(splits):
    chosen = sample(splits["validation"], 30)["episodes"]
    assert [episode["labels"]["faulty"] for episode in chosen] == [False, True] * 30
    assert [each["scenario"] for each in chosen[::2]] == [each["scenario"] for each in chosen[1::2]]
    assert chosen == sample(splits["validation"], 30)["episodes"] != splits["validation"]["episodes"][:60]
