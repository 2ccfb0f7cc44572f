"""Causes are counted and ranked by harm, after a word on coverage; advice is true of successes too."""

from pathlib import Path

import pytest

from skeptic.cli.terminal import summary
from skeptic.kinds.advice import advice
from skeptic.ledger.readings import Fault
from skeptic.publish.causes import causes, coverage
from skeptic.publish.manual import manual
from tests.publish.reports import finding, promise, report

READS = ("GET /items", "GET /archive", "GET /items/{id}")


def mixed():
    lax = [finding("unknown_parameter_accepted", key, None, observed="Lax.", severity=3) for key in READS]
    nulls = [
        finding("schema_differs", key, type_, observed="Null.", severity=2, detail={"expected": type_, "found": "null"})
        for key in READS
        for type_ in ("string", "integer")
    ]
    loud = finding("operation_missing", "PUT /items/{id}", None, severity=5)
    silent = finding("order_differs", severity=1)
    promises = [promise("broken"), promise(operation="GET /archive"), promise("untested", "POST /items")]
    return report(*lax, *nulls, loud, silent, promises=promises)


def test_silent_wrong_data_is_first_and_conventions_are_last():
    ranked = [(each.lead.kind, len(each.findings), each.is_convention) for each in causes(mixed())]
    assert ranked == [
        ("order_differs", 1, False),
        ("operation_missing", 1, False),
        ("unknown_parameter_accepted", 3, True),
        ("schema_differs", 6, True),
    ]


def test_a_convention_makes_no_operation_unsafe():
    covered = coverage(mixed())
    assert covered.unsafe == ("GET /items", "PUT /items/{id}")
    assert (set(covered.fine), covered.untested) == ({"GET /archive", "GET /items/{id}"}, ("POST /items",))


def test_the_summary_and_the_manual_open_with_coverage_and_give_a_convention_one_line():
    found = mixed()
    found.stopped = "it was interrupted"
    said, text = summary(found, Path("out")), manual(found, found.findings, found.promises)["TOOLS.md"]
    assert said.startswith("Reached 4 of 5 operations") and "Tested 66%" in said
    assert "4 causes behind 11 findings" in said
    assert "4 of 5 operations" in text.splitlines()[2] and "stopped early: it was interrupted" in text.splitlines()[2]
    for each in (said, text):
        conventions = each.split("Conventions of the whole API")[1].strip(":\n").split("\n\n")[0]
        assert len(conventions.splitlines()) == 2


def test_sorts_that_fail_alike_are_one_cause_whose_words_are_of_the_first():
    sorts = [finding("order_differs", key, observed=f"By `{key}`, `id`, nothing changes.") for key in READS]
    found = report(*sorts)
    assert len(causes(found)) == 1
    assert "- Really, of the first: " in manual(found, found.findings, [])["TOOLS.md"]


@pytest.mark.parametrize("situation", ["missing", "invalid", "duplicate", "dangling", "upsert"])
@pytest.mark.parametrize("status", [200, 202, 204])
def test_a_success_is_never_to_be_read_as_a_failure(situation, status):
    detail = {"situation": situation, "documented": 404, "actual": status}
    words = advice(Fault("status_differs", "DELETE /items/{id}", "id", "", "", status, detail=detail))
    assert words.startswith((f"Do not take {status} as proof", f"Do not tell from {status}"))
