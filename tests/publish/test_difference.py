from dataclasses import replace

import pytest

from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.store import Ledger
from skeptic.publish.difference import difference
from tests.publish.reports import finding, probe, report


@pytest.mark.parametrize(
    ("sent", "got", "shown"),
    [
        ("x" * 2000, "x" * 255, {"sent": "2,000 characters", "got": "255 characters"}),
        (" Ab ", "ab", {"sent": '" Ab "', "got": '"ab"'}),
        ("1969-01-01", None, {"sent": '"1969-01-01"', "got": "null"}),
        ("2020-01-01T10:00Z", "2020-01-02", {"sent": '"2020-01-01T10:00Z"', "got": '"2020-01-02"'}),
        ("nobody", "someone@example.com", {"sent": '"nobody"', "got": "another value"}),
        ("same", "same", None),
    ],
)
def test_what_came_back_is_shown_only_if_it_is_left_of_what_was_sent(tmp_path, sent, got, shown):
    with Ledger.open(tmp_path, create=True) as ledger:
        calls = {"write": Call("POST /items", body={"title": sent}), "read": Call("GET /items/{id}")}
        places = [
            (label, ledger.add_exchange(Exchange(0, call, "GET", "http://x/", 1, 2, 200, body={"title": got})).seq)
            for label, call in calls.items()
        ]
        evidence, found = probe(ledger, 1), finding("value_coerced", "POST /items", "title")
        evidence.readings = [replace(evidence.readings[0], exchanges=tuple(places))]
        assert difference(report(found), ledger, found, evidence) == shown
