"""Faults that show for one value, filter or page, each with an honest twin and a documented one."""

import pytest

from tests.support.command import findings, skeptic
from tests.support.lockers import Lockers
from tests.support.notes import serving
from tests.support.parcels import Parcels
from tests.support.prints import Prints


def run(service, directory):
    with serving(service) as (target, _):
        skeptic("run", *target, "--allow-writes", "--dir", directory)
    return {key: each["observed"] for key, each in findings(directory).items()}


def test_each_is_found(tmp_path):
    parcels = Parcels(faulty=True)
    assert set(run(parcels, tmp_path)) == {
        ("annotation_false", "GET /parcels/{id}/slip", None),
        ("bound_differs", "GET /parcels", "lighter_than"),
        ("count_differs", "GET /parcels", "total"),
        ("pagination_unstable", "GET /parcels", None),
        ("parameter_ignored", "GET /parcels", "fragile"),
        ("requirement_undocumented", "POST /parcels", "phone"),
        ("rows_hidden", "GET /parcels", None),
        ("status_differs", "POST /parcels", "label"),
    }
    assert not parcels.rows


@pytest.mark.parametrize("documented", [False, True], ids=["mended", "documented"])
def test_no_twin_is_accused(documented, tmp_path):
    assert not run(Parcels(faulty=documented, documented=documented), tmp_path)


@pytest.mark.parametrize(("says_so", "left"), [(True, 0), (False, 1)])
def test_rows_that_keep_their_parent_from_being_deleted_are_not_made_in_numbers(says_so, left, tmp_path):
    parcels = Parcels(stamps_cling=True, says_so=says_so)
    run(parcels, tmp_path)
    assert len(parcels.rows) == sum(map(len, parcels.stamps.values())) == left


@pytest.mark.parametrize("faulty", [True, False])
def test_faults_of_references_inner_objects_and_refused_writes(faulty, tmp_path):
    faults = {
        ("constraint_unenforced", "POST /lockers", "DepotUid"),
        ("error_after_commit", "PATCH /lockers/{uid}", None),
        ("operation_missing", "GET /depots/{uid}/summary", None),
        ("update_clobbers", "PATCH /lockers/{uid}", "Place.Town"),
    }
    assert set(run(Lockers(faulty), tmp_path)) == (faults if faulty else set())


@pytest.mark.parametrize("faulty", [True, False])
def test_faults_in_the_manner_of_json_api(faulty, tmp_path):
    faults = {
        ("bound_differs", "GET /prints", "filter[price][lt]"),
        ("count_differs", "GET /prints", "meta.total_pages"),
        ("error_in_success", "GET /prints/{id}/tally", None),
        ("not_idempotent", "POST /prints", "request_id"),
        ("order_differs", "GET /prints", "sort"),
        ("parameter_ignored", "PATCH /prints/{id}", "dry_run"),
        ("precondition_ignored", "PATCH /prints/{id}", "data.attributes.expected_version"),
        ("status_differs", "PUT /artists/{id}", None),
        ("update_clobbers", "PATCH /prints/{id}", "data.attributes.minutes"),
        ("value_coerced", "POST /prints", "data.attributes.minutes"),
        ("value_coerced", "POST /prints", "data.attributes.price"),
    }
    prints = Prints(faulty)
    assert set(run(prints, tmp_path)) == (faults if faulty else set())
    assert not any(prints.rows.values())


@pytest.mark.parametrize("is_told", [False, True])
def test_pages_that_count_from_one_and_deletions_that_fail_after_they_are_done(is_told, tmp_path):
    prints = Prints(slips="It is deleted, but the artist could not be told." if is_told else "Busy. Nothing was done.")
    faults = [
        ("pagination_unstable", "GET /prints", "page[number]"),
        ("error_after_commit", "DELETE /prints/{id}", None),
    ]
    assert set(run(prints, tmp_path)) == set(faults[: 2 - is_told])
    assert not any(prints.rows.values())
