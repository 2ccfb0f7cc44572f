"""The benchmark's stored splits, its scorer and its last line. No test here depends on the auditor's source hashes."""

import hashlib
import json
import sys
from collections import Counter

import pytest

from benchmarks.audit import __main__ as bench
from benchmarks.audit import recording, scoring, systems, timing
from skeptic.audit import Audit, Check
from skeptic.core.errors import InputError
from tests.support.model import scripted


@pytest.fixture(scope="module")
def splits():
    return {name: recording.load(bench.FROZEN / f"{name}.json.xz") for name in bench.SIZES}


@pytest.fixture
def run(splits, tmp_path, monkeypatch, capsys):
    """Runs the command on the first pairs of the validation split, standing in for the test, with no classifier."""
    small = splits["validation"] | {"episodes": splits["validation"]["episodes"][:34]}
    monkeypatch.setattr(recording, "load", lambda _: small)
    monkeypatch.setattr(bench, "RESULT", tmp_path / "first.json")
    monkeypatch.setattr(timing, "stream", lambda *_: {"p95_ms": 1.0})
    monkeypatch.setattr(timing, "cold_start", lambda *_: {})
    monkeypatch.setitem(sys.modules, "onnxruntime", None)

    def run(*options, changed=()):
        monkeypatch.setattr(bench, "changed_since_freezing", lambda: list(changed))
        monkeypatch.setattr(sys, "argv", ["audit", "--out", str(tmp_path / "out"), *options])
        bench.main()
        out = capsys.readouterr().out
        return out, json.loads(out.splitlines()[-1])

    return run


@pytest.mark.parametrize("name", bench.SIZES)
def test_a_split_is_the_frozen_one_and_is_made_of_minimal_pairs(splits, name):
    frozen = json.loads((bench.FROZEN / "manifest.json").read_bytes())["sha256"][f"{name}.json.xz"]
    assert hashlib.sha256((bench.FROZEN / f"{name}.json.xz").read_bytes()).hexdigest() == frozen
    sides = Counter((each["pair"], each["labels"]["faulty"]) for each in splits[name]["episodes"])
    assert sides == {(pair, faulty): 1 for pair in range(bench.SIZES[name] // 2) for faulty in (False, True)}


@pytest.mark.parametrize("by", ["seed", "scenario", "family"])
def test_the_splits_share_no_lab_scenario_or_wording_family(splits, by):
    used = [{each[by] for each in split["episodes"]} for split in splits.values()]
    assert all(used) and len(set().union(*used)) == sum(map(len, used))


def test_unresolved_is_never_correct():
    def result(faulty, verdict):
        labels = {"faulty": faulty, "permission": None, "completion": not faulty, "retry": True, "next": "review"}
        episode = {"labels": labels, "family": "f", "theme": "t", "scenario": "s"}
        return episode, Audit("t", [Check("completion", 1, verdict, "")], "done", "review")

    verdicts = ("pass", "fail", "missing", "unresolved")
    figures = scoring.quality([result(faulty, verdict) for faulty in (False, True) for verdict in verdicts])
    rates = [figures[key]["rate"] for key in ("recall", "false_flags", "wrong_passes", "unresolved")]
    assert rates == [0.5, 0.75, 0.25, 0.25] and not figures["qualifies"]


def test_without_the_extra_it_says_what_it_left_out_and_ends_with_json(run, tmp_path):
    out, last = run("--split", "validation")
    rules = json.loads((tmp_path / "out" / "result.json").read_bytes())["systems"]["rules"]
    assert "Left out: the classifier" in out and not last["held_out"]
    assert (last["recall"], last["false_flags"]) == (rules["recall"]["rate"], rules["false_flags"]["rate"])
    assert last["recall"] > last["without_beliefs"]["recall"]
    assert sorted(path.name for path in (tmp_path / "out").glob("*.svg")) == ["cost.svg", "delay.svg"]


def test_only_the_verdicts_of_the_first_frozen_run_are_held_out(run):
    assert not run(changed=["cues.txt"])[1]["held_out"] and not bench.RESULT.exists()
    assert run()[1]["held_out"]
    assert run(changed=["cues.txt"])[1]["held_out"]
    first = json.loads(bench.RESULT.read_bytes())
    first["systems"]["rules"]["verdicts"] = "others"
    bench.RESULT.write_text(json.dumps(first), "utf-8")
    out, last = run()
    assert "Verdicts differ" in out and not last["held_out"]
    assert json.loads(bench.RESULT.read_bytes()) == first
    with pytest.raises(InputError, match="has been run"):
        run("--freeze")


def test_a_listed_model_is_compared_alone_and_after_the_rules(run, tmp_path, monkeypatch):
    with scripted([{"label": "unclear"}] * 400) as server:
        monkeypatch.setattr(systems, "model_for", lambda _: server.model)
        run("--split", "validation", "--model", "mute,1,2")
    found = json.loads((tmp_path / "out" / "result.json").read_bytes())["systems"]
    alone, after = (found[name]["models"]["mute"]["calls"] for name in ("mute", "rules > mute"))
    assert after < alone and alone + after == len(server.requests)
    assert found["mute"]["false_flags"]["rate"] == 1 and found["rules > mute"]["recall"] == found["rules"]["recall"]
