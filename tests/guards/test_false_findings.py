"""Even the guards of a false finding never change a right answer into a wrong one, and always end."""

import random

import pytest

from skeptic.kinds import kinds
from tests.guards.honest import STYLES, false_findings, meet, stage

FINDINGS = len(false_findings(random.Random(0), None))


@pytest.fixture(scope="module")
def place():
    with stage() as made:
        yield made


def test_every_kind_has_a_false_finding():
    assert {each.kind for each in false_findings(random.Random(0), None)} >= set(kinds()) - {"other"}


@pytest.mark.parametrize("style", range(len(STYLES)), ids=STYLES)
def test_a_right_answer_stays_right(place, style):
    """Each finding leads once. `python -m benchmarks.guards false` has each lead on every style."""
    for leader in range(style, FINDINGS, len(STYLES)):
        assert meet(place, leader * len(STYLES) + style)["the same"]
