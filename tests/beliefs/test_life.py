import itertools
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skeptic.beliefs.life import Beliefs, posterior
from skeptic.ledger.readings import Fault, Judgement, Taken


def cap(value, tolerance=0):
    return Fault("limit_capped", "GET /items", "size", f"At most {value}.", "contradiction", value, tolerance)


def after(*faults):
    """None is a reading for the docs, and "?" one that is inconclusive."""
    beliefs = Beliefs()
    for seq, fault in enumerate(faults, 1):
        outcome = "inconclusive" if fault == "?" else "differs" if fault else "holds"
        judgement = Judgement(outcome, "", faults=(fault,) if outcome == "differs" else ())
        beliefs.add("check", Taken("probe-001", judgement, (("call", seq),), seq=seq))
    return [(belief.fault.value, belief.status) for belief in beliefs]


def test_the_posterior_is_beta_2_1_over_the_last_six_readings():
    assert posterior([]) == pytest.approx(2 / 3)
    assert posterior([False] * 3) == pytest.approx(1 / 3)
    assert posterior([False] * 300 + [True] * 6) == pytest.approx(8 / 9)


def test_one_round_confirms_and_less_does_not():
    assert after(cap(50), cap(50)) == [(50, "hypothesis")]
    assert after(cap(50), cap(50), cap(50)) == [(50, "confirmed")]


def test_inconclusive_readings_move_nothing():
    assert after(cap(50), "?", "?", "?") == [(50, "hypothesis")]
    assert after(*[cap(50)] * 3, *["?"] * 20) == [(50, "confirmed")]


def test_an_anomaly_that_does_not_repeat_is_refuted():
    assert after(cap(50), None, None) == [(50, "refuted")]


def test_a_long_history_of_holding_does_not_slow_a_new_belief():
    assert after(*[None] * 100, *[cap(50)] * 3) == [(50, "confirmed")]


@pytest.mark.parametrize("age", [3, 6, 300])
def test_two_rounds_retire_a_belief_of_any_age_and_two_bring_it_back(age):
    stood = [cap(50)] * age
    assert after(*stood, *[None] * 3) == [(50, "confirmed")]
    assert after(*stood, *[None] * 6) == [(50, "retired")]
    assert after(*stood, *[None] * 6, *[cap(50)] * 6) == [(50, "confirmed")]


def test_a_changed_value_replaces_the_old_belief():
    assert after(*[cap(50)] * 6, *[cap(100)] * 3) == [(50, "retired"), (100, "confirmed")]


def test_a_measured_value_is_the_median_of_its_round_and_then_stays():
    readings = [cap(value, 0.25) for value in (10, 12, 11, 9, 9, 9)]
    assert after(*readings) == [(11, "confirmed")]


def test_a_threshold_that_does_not_repeat_is_never_confirmed():
    statuses = {status for _, status in after(*(cap(value, 0.25) for value in (2, 9, 20, 4, 14, 40)))}
    assert "confirmed" not in statuses


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([None, "?", 50, 100]), max_size=30))
def test_at_most_one_value_stands_and_only_after_three_sightings(values):
    standing = [
        value for value, status in after(*(cap(v) if type(v) is int else v for v in values)) if status == "confirmed"
    ]
    assert len(standing) <= 1
    counted = list(itertools.filterfalse("?".__eq__, map(str, values)))
    assert all(counted.count(str(value)) >= 3 and str(value) in counted[-6:] for value in standing)


def elsewhere(first, second, *, echoes=True, experiment="page_cap"):
    """The status after one sighting of `second`, when another operation has had the readings `first`."""
    beliefs = Beliefs()
    for seq, fault in enumerate(first, 1):
        judgement = Judgement("differs", "", faults=(fault,)) if fault else Judgement("holds", "")
        beliefs.add("page_cap GET /items", Taken("probe-001", judgement, (("call", seq),), seq=seq))
    judgement = Judgement("differs", "", faults=(replace(second, operation="GET /others"),))
    beliefs.add(check := f"{experiment} GET /others", Taken("probe-002", judgement, (("call", 99),), echoes=echoes))
    return beliefs.of(check)[0].status


def test_a_confirmed_cause_needs_one_sighting_elsewhere():
    assert elsewhere([cap(50)] * 3, cap(50)) == "confirmed"


def test_one_sighting_is_not_enough_for_anything_less_than_the_same_steady_cause():
    assert elsewhere([cap(50)] * 2, cap(50)) == "hypothesis"
    assert elsewhere([cap(50)] * 3, cap(20)) == "hypothesis"
    assert elsewhere([*[cap(50)] * 3, None], cap(50)) == "hypothesis"
    assert elsewhere([cap(50)] * 3, cap(50), experiment="default_size") == "hypothesis"


def test_readings_of_older_ledgers_lend_nothing():
    assert elsewhere([cap(50)] * 3, cap(50), echoes=False) == "hypothesis"
