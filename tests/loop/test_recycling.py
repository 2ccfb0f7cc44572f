"""Rows are removed as resources are finished with, and with their parent where that is seen to work."""

import json

import pytest

from skeptic.contract.docs import Docs
from skeptic.contract.load.document import from_document
from skeptic.contract.settings.file import Settings
from skeptic.ledger.store import Ledger
from skeptic.targets.custody.policy import Custody
from tests.support.command import document, skeptic
from tests.support.server import serve
from tests.support.warehouse import Warehouse


def run(api, folder, *options, handler=None):
    """Returns the promises that were left untested."""
    folder.mkdir(exist_ok=True)
    (folder / "openapi.json").write_text(json.dumps(api.description()))
    with serve(handler or api) as server:
        skeptic(
            "run", folder / "openapi.json", "--url", server.url, "--dir", folder / "out", "--allow-writes", *options
        )
    promises = document(folder / "out")["promises"]
    assert api.added == 0
    assert all(rows[1]["title"] == "first" for rows in api.rows.values())
    assert not [each for each in promises if each["verdict"] == "broken"]
    return [each for each in promises if each["verdict"] == "untested"]


def test_a_limit_on_objects_starves_nothing(tmp_path):
    api = Warehouse(4)
    untested = run(api, tmp_path, "--max-objects", 30)
    assert not [each for each in untested if "--max-objects" in json.dumps(each)]
    assert len(untested) <= len(api.names)
    assert api.most <= 30


@pytest.mark.parametrize("on_delete", ["cascade", "orphan", "refuse"])
def test_children_go_with_their_parent_only_where_they_are_seen_to(tmp_path, on_delete):
    api, made = Warehouse(4, on_delete), []

    def counting(request):
        response = api(request)
        made.extend([response] * (response.status == 201))
        return response

    run(api, tmp_path, *(word for name in api.names[2:] for word in ("--include", f"* /{name}*")), handler=counting)
    assert (api.deletes < len(made) - 10) == (on_delete == "cascade")
    assert api.deletes < len(made) + 10


def test_the_clean_up_fits_in_the_budget_and_little_of_it_is_unused(tmp_path):
    api = Warehouse(4)
    run(api, tmp_path, "--max-calls", 300)
    assert 285 <= api.calls <= 300


def test_no_mark_comes_twice_in_a_long_run_and_a_later_clean_up_knows_them_all(tmp_path):
    docs = Docs(from_document(Warehouse(1).description()), Settings())
    with Ledger.open(tmp_path, create=True) as ledger:
        custody = Custody(docs, ledger, allow_writes=True, disposable=False, max_objects=1)
        marks = [custody.new_mark() for _ in range(40_000)]
        later = Custody(docs, ledger, allow_writes=True, disposable=False, max_objects=0)
    assert len(set(marks)) == len(marks)
    assert custody.our_marks("any", marks) == later.our_marks("any", marks) == set(marks)
    assert {later.run_marks[mark[:9]].seq for mark in marks} == {later.run_marks[custody.run_mark].seq}
