"""A guard is tried on what a run recorded, and one that fails only warns."""

import json

import httpx
import pytest

from skeptic.beliefs.report import ProbeRecord, Reading
from skeptic.guards import GuardedTransport
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.store import Ledger
from skeptic.publish.guards import write_guards
from skeptic.publish.rehearsal import rehearse
from tests.guards.findings import finding
from tests.guards.shop import shop
from tests.guards.test_behaviour import INNER


def rehearsed(directory, service, found, showing, right):
    """The guard as it is published, after these two queries were recorded."""
    report, readings = service.report(found), []
    with Ledger.open(directory, create=True) as ledger:
        for outcome, query in (("differs", showing), ("holds", right)):
            response = httpx.Client(transport=INNER).get(service.url + "/items", params=query)
            made = Exchange(0, Call("GET /items", query=query), "GET", "", 0, 0, 200, {}, response.json())
            readings.append(Reading(0, 0, outcome, found.kind, "", (("call", ledger.add_exchange(made).seq),)))
        report.probes["probe-001"] = ProbeRecord("probe-001", 0, 0, "settle", "", "", "GET /items", None, [], readings)
        found.probes = ["probe-001"]
        rehearse(report, ledger)
    write_guards(report, directory)
    return json.loads((directory / "guards.json").read_text())["guards"][0]


@pytest.mark.parametrize(("field", "name"), [("price", "sort-locally"), ("id", "warn")])
def test_a_guard_must_mend_the_call_that_showed_the_fault(tmp_path, field, name):
    sorts = {"price": {"field": field, "descending": False}}
    with shop(6, ignores=("sort",)) as service:
        found = finding("order_differs", "GET /items", "sort", sorts=sorts)
        assert rehearsed(tmp_path, service, found, {"sort": "price"}, {})["name"] == name


def test_a_guard_that_spoils_a_right_call_only_warns(tmp_path):
    with shop(6) as service:
        found = finding("unknown_parameter_accepted", "GET /items", location="query", known=["min_prices", "sort"])
        guard = rehearsed(tmp_path, service, found, {"sorts": "1"}, {"min_price": 0})
        assert (guard["name"], guard["detail"]["unfit"]) == ("warn", "it spoilt a call that was right")
        response = httpx.Client(transport=GuardedTransport(tmp_path, INNER)).get(service.url + "/items?min_price=0")
    assert response.json()["total"] == 6 and "warning" in response.headers["Skeptic-Guard"]
