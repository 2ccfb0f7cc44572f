"""The rarer details that a finding can carry, and what its guard makes of each."""

import time

import httpx
import pytest

from skeptic.core.listing import Listing
from skeptic.guards import GuardedTransport, GuardRefused
from skeptic.publish.guards import compile_guards
from tests.guards.findings import finding
from tests.guards.shop import Shop, shop
from tests.guards.test_behaviour import INNER, client, ignored_name
from tests.support.server import Response, serve


def prices(response):
    return [row["price"] for row in response.json()["data"]]


def test_what_differs_between_runs_stays_out_of_the_file():
    found = [
        finding("error_after_commit", "POST /items", statuses=[502], role="create", trials=17),
        finding("pagination_unstable", "GET /items", "page", fault="skips", largest=25),
    ]
    content = Shop().guards(*found)
    assert [each["detail"] for each in content["guards"]] == [{"role": "create", "statuses": [502]}, {"fault": "skips"}]
    assert content["operations"]["GET /items"]["largest"] == 100


def test_a_direction_in_a_parameter_of_its_own_is_applied():
    orders = {"sorts": {"price": {"field": "price", "descending": None}}, "ways": {"asc": False, "desc": True}}
    unturned = finding("parameter_ignored", "GET /items", "dir", role="sort", sort="sort", direction="dir", **orders)
    with shop(9) as service:
        guarded, rising = client(service, unturned), sorted(row["price"] for row in service.rows)
        assert prices(guarded.get("/items?sort=price&dir=desc")) == rising[::-1]
        assert prices(guarded.get("/items?sort=price&dir=asc")) == rising
        assert "warning" in guarded.get("/items?dir=desc").headers["Skeptic-Guard"]


def test_where_the_docs_name_no_direction_either_is_left_alone():
    sorts = {"-price": {"field": "price", "descending": None}}
    with shop(9) as service:
        listed = prices(
            client(service, finding("order_differs", "GET /items", "sort", sorts=sorts)).get("/items?sort=-price")
        )
    assert listed == sorted(listed, reverse=True)


def test_a_listing_that_is_too_long_is_not_walked_again_for_each_page():
    with shop(30, cap=5, ignores=("name",)) as service:
        guarded = client(service, ignored_name(), max_pages=2)
        for page in (1, 2):
            with pytest.raises(GuardRefused, match="longer than"):
                guarded.get("/items", params={"name": "a", "page": page})
    assert len(service.requests) == 2


def test_the_rule_of_a_lists_items_is_applied_to_each_item():
    with shop() as service:
        guarded = client(service, finding("constraint_unenforced", "POST /items", "tags", rules={"enum": ["a", "b"]}))
        assert guarded.post("/items", json={"tags": ["b", "a"]}).is_success
        with pytest.raises(GuardRefused, match="be one of"):
            guarded.post("/items", json={"tags": ["a", "c"]})


def test_a_list_that_is_appended_to_is_warned_of_only_when_it_is_sent():
    with shop(1) as service:
        guarded = client(service, finding("replace_merges", "PATCH /items/{id}", "tags", field="tags", appends=True))
        answers = [guarded.patch("/items/1", json=body) for body in ({"price": 1}, {"tags": ["a"]})]
    assert ["Skeptic-Guard" in each.headers for each in answers] == [False, True]


def test_a_refusal_that_may_have_saved_keeps_its_reason():
    with serve(lambda _: Response(422, {"error": "too cheap"})) as server:
        found = finding("error_after_commit", "PATCH /items/{id}", statuses=[422], role="update")
        response = client(Shop(url=server.url), found).patch("/items/1", json={"price": 0})
    assert (response.status_code, response.json()) == (422, {"error": "too cheap"})
    assert "read it back" in response.headers["Skeptic-Guard"]


def test_a_search_sent_as_a_post_gets_its_default_in_the_body():
    with serve(lambda _: Response(200, {"data": []})) as server:
        report = Shop(url=server.url).report(
            finding("default_differs", "POST /items", "price", default=3, location="query")
        )
        report.model.listings["POST /items"] = Listing("POST /items", "data", "id", inputs="body")
        httpx.Client(transport=GuardedTransport(compile_guards(report), INNER)).post(server.url + "/items", json={})
    assert (server.requests[0].target, server.requests[0].json) == ("/items", {"price": 3})


def test_a_cursor_that_expires_without_an_error_is_not_trusted_once_it_may_have():
    issued = {}

    def answer(request):
        [cursor] = request.query.get("after", [None])
        start = int(cursor) if cursor and time.monotonic() - issued[cursor] < 1 else 0
        issued[str(start + 1)] = time.monotonic()
        return Response(200, {"data": [{"id": start}], "next": str(start + 1)})

    with serve(answer) as server:
        report = Shop(url=server.url).report(
            finding("cursor_expires", "GET /items", "after", 1, status=200, works_for=0.1)
        )
        report.model.listings["GET /items"] = Listing(
            "GET /items", "data", "id", "cursor", position="after", next="next"
        )
        guarded = httpx.Client(base_url=server.url, transport=GuardedTransport(compile_guards(report), INNER))
        cursor = guarded.get("/items").json()["next"]
        issued[cursor] -= 1
        assert guarded.get("/items", params={"after": cursor}).json()["data"] == [{"id": 1}]


def test_a_body_that_is_required_and_not_demanded_is_demanded():
    with shop() as service:
        guarded = client(service, finding("constraint_unenforced", "POST /items", rules={"required": True}))
        assert guarded.post("/items", json={}).is_success
        with pytest.raises(GuardRefused, match="A body must be sent"):
            guarded.post("/items")


def test_tombstones_are_looked_for_only_with_the_parameter_that_brings_them():
    with shop(2) as service:
        service.rows[0]["deleted"] = True
        found = finding("delete_incomplete", "GET /items", marker={"deleted": True}, when="min_price")
        answers = [client(service, found).get(path).json()["data"] for path in ("/items", "/items?min_price=0")]
    assert answers == [service.rows, service.rows[1:]]


def test_a_time_in_the_wrong_unit_is_warned_of_in_a_writes_reply_too_and_a_right_one_is_not():
    with shop() as service:
        guarded = client(service, finding("unit_differs", "GET /items/{id}", "price", factor=1000, epoch=True))
        answers = [guarded.post("/items", json={"price": at}) for at in (1_800_000_000_000, 1_800_000_000)]
    assert ["Skeptic-Guard" in each.headers for each in answers] == [True, False]
