"""On generated APIs that are honest and awkward, a run does no harm, tells what it leaves, and accuses no one."""

import pytest

from tests.support.awkward.design import TRAITS, Design
from tests.support.awkward.service import Service
from tests.support.awkward.trial import trial

# Their mishaps come early, so that even a short run meets them. `python -m benchmarks.awkward` runs 300 seeds.
SEEDS = [8, 97, 138, 148, 205, 217, 250, 266]


def test_the_seeds_cover_every_trait():
    assert {trait for seed in SEEDS for trait in Design(seed).traits} == set(TRAITS)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_does_no_harm_tells_what_it_leaves_and_finds_nothing(seed, tmp_path):
    outcome = trial(seed, tmp_path)
    assert not outcome.faults, str(outcome)
    assert outcome.made


def test_the_audit_counts_a_change_that_was_put_back_and_a_deletion():
    design = next(each for each in map(Design, range(300)) if not each.traits)
    service, table = Service(design), design.main
    id, row = next(iter(service.store.rows[table.name].items()))
    path, before = f"{design.prefix}/{table.name}/{id}", row.data[table.text]
    service.answer("PATCH", path, {}, {table.text: "another"})
    service.answer("PATCH", path, {}, {table.text: before})
    service.answer("DELETE", path, {}, None)
    assert [each.split()[0] for each in service.store.harm] == ["changed", "changed", "deleted"]
