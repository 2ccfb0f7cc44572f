import random
from collections import Counter

import pytest

from benchmarks.trials import CASES, CRASHED, RIGHT, simulate
from skeptic.trials.design import guard_recipe
from skeptic.trials.scores import Run, Standing
from skeptic.trials.statistics import interval, status


@pytest.mark.parametrize(
    ("case", "ending", "least", "most"),
    [
        ("useless, 7% crashes in one arm", "proven", 0, 5),
        ("useless: gains 1 on 60%, loses 2 on 30%", "proven", 0, 5),  # a sign test would prove it
        ("gains 2 on 40%, loses 2 on 10%", "proven", 90, 100),
        ("turns 30% from abstained to wrong", "revoked", 95, 100),
    ],
)
def test_simulated_recipes(case, ending, least, most):
    rng = random.Random(case)
    endings = Counter(simulate(CASES[case][0], 100, 1, rng)[0] for _ in range(100))
    assert least <= endings[ending] <= most


def test_fewer_than_ten_pairs_decide_nothing():
    assert [status(Counter({2: pairs})) for pairs in (1, 9, 10)] == ["undecided", "undecided", "proven"]


def test_more_recipes_need_more_evidence():
    assert [status(Counter({2: 10}), recipes) for recipes in (1, 20)] == ["proven", "undecided"]


def test_no_effect_needs_a_narrow_interval():
    assert [status(Counter({0: pairs})) for pairs in (49, 50)] == ["undecided", "no_effect"]
    assert interval({0: 49})[1] > 0.2 > interval({0: 50})[1]
    assert status(Counter({2: 50, -2: 50})) == "undecided"


def test_interval_holds_the_mean_at_every_look():
    rng, missed = random.Random(0), 0
    for _ in range(40):
        counts, intervals = Counter(), []
        for _ in range(6):
            counts.update(rng.choices((2, 0, -1), (3, 5, 2), k=25))
            intervals.append(interval(counts))
        missed += not all(low <= 0.4 <= high for low, high in intervals)
        assert intervals[-1][1] - intervals[-1][0] < 0.8
    assert missed <= 2
    assert interval({}) == (-2, 2)


def test_crashes_and_unequal_starts_are_left_out_and_counted():
    standing = Standing(guard_recipe("B1", "pace"), 1)
    for control in [CRASHED, Run("wrong", start="another")] * 20:
        standing.add(RIGHT, control)
    row = standing.row()
    assert (row["status"], row["pairs"], row["left_out"], row["mean"]) == ("undecided", 0, 40, None)
