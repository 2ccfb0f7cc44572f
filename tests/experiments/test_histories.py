import importlib
import itertools
from pathlib import Path

import pytest

from skeptic.core.predictions import can_be_parted
from skeptic.experiments.registry import experiments
from skeptic.kinds import kinds
from skeptic.loop.judging import CRASHED
from tests.experiments.written import CASES, SORTS

for file in sorted(Path(__file__).with_name("histories").glob("*.py")):
    importlib.import_module(f"tests.experiments.histories.{file.stem}")


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.experiment}-{case.write.__name__}")
def test_the_right_rival_wins(case):
    judgement = case.write().judged(case.experiment)
    assert CRASHED not in judgement.summary
    assert judgement.outcome == {"faulty": "differs", "honest": "holds"}.get(case.sort, "inconclusive"), judgement
    assert judgement.winner in ((case.wins,) if case.wins else (None, "passing_trouble")), judgement
    assert not any(fault.excuse for fault in judgement.faults)
    assert {name: getattr(judgement.faults[0], name) for name in case.expected} == case.expected


@pytest.mark.parametrize("name", experiments())
def test_each_experiment_has_every_sort_of_history_and_no_rival_is_decoration(name):
    own = [case for case in CASES if case.experiment == name]
    assert {case.sort for case in own} == set(SORTS)
    assert {case.wins for case in own} - {None} == set(experiments()[name].rivals)


@pytest.mark.parametrize("name", experiments())
def test_any_two_rivals_differ_in_some_observation(name):
    rivals = experiments()[name].rivals
    assert "docs" in rivals and experiments()[name].seeks in rivals.keys() & kinds().keys()
    for one, other in itertools.combinations(rivals, 2):
        assert can_be_parted(rivals[one].ways, rivals[other].ways), (one, other)
