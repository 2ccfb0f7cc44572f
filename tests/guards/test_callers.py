"""What guards remember, and the reads that they add, belong to one caller and one service."""

import logging

import httpx
import pytest

from skeptic.core.errors import InputError
from skeptic.core.listing import Listing
from skeptic.guards import GuardedTransport, GuardRefused, OutcomeUnknown, once
from skeptic.guards.memory import Shelf
from skeptic.guards.slips import meant
from skeptic.guards.waits import retry_after
from skeptic.publish.guards import compile_guards
from tests.guards.findings import finding
from tests.guards.shop import Shop, shop
from tests.guards.test_behaviour import INNER, client, ghost, ignored_name
from tests.support.server import Response, serve

MARKS = [
    {"headers": {name: "{}"}} for name in ("X-Runtime-Token", "Content-Profile", "X-Update-Key", "If-Tenant", "Cookie")
] + [{"params": {"realm": "{}"}}]


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(once, "_LOOKS", (0, 0.01))


def two_shops(**faults):
    """One server for alice and bob, who are told apart by whatever in a request names them."""
    shops = {who: Shop([{"id": n, "name": "a", "of": who} for n in range(1, 5)], **faults) for who in ("alice", "bob")}
    return shops, lambda request: shops["bob" if "bob" in f"{request.target} {dict(request.headers)}" else "alice"](
        request
    )


def send(guarded, mark, who, method, path, body=None, **query):
    [(place, names)] = mark.items()
    told = dict.fromkeys(names, who)
    return guarded.request(
        method, path, json=body, **{"params": query, place: told | (query if place == "params" else {})}
    )


@pytest.mark.parametrize("mark", MARKS, ids=str)
def test_pages_deletions_and_own_reads_stay_with_their_caller(mark):
    shops, answer = two_shops(ignores=("name",), fails_every=1)
    with serve(answer) as server:
        guarded = client(Shop(url=server.url), ignored_name(), ghost())
        send(guarded, mark, "alice", "GET", "/items", name="a", per_page=2)
        page = send(guarded, mark, "bob", "GET", "/items", name="a", per_page=2, page=2).json()["data"]
        assert page == shops["bob"].rows[2:]
        assert send(guarded, mark, "bob", "POST", "/items", {"name": "new"}).json() == shops["bob"].rows[4]

    lingering = lambda request: Response(204) if request.method == "DELETE" else Response(200, {"id": 1})  # noqa: E731
    with serve(
        lambda request: Response(200, {"data": []}) if request.path == "/items" else lingering(request)
    ) as server:
        guarded = client(Shop(url=server.url), finding("delete_incomplete", "GET /items/{id}"))
        send(guarded, mark, "alice", "DELETE", "/items/1")
        assert [send(guarded, mark, who, "GET", "/items/1").status_code for who in shops] == [404, 200]


def test_a_cursor_that_two_workspaces_share_restarts_the_right_walk():
    def answer(request):
        [space] = request.query["name"]
        if "after" in request.query:
            return Response(410, {})
        return Response(200, {"data": [{"id": f"{space}{n}"} for n in range(len(server.requests))], "next": "2"})

    with serve(answer) as server:
        report = Shop(url=server.url).report(finding("cursor_expires", "GET /items", "after", status=410))
        report.model.listings["GET /items"] = Listing(
            "GET /items", "data", "id", "cursor", position="after", next="next"
        )
        guarded = httpx.Client(base_url=server.url, transport=GuardedTransport(compile_guards(report), INNER))
        guarded.get("/items?name=a")
        assert guarded.get("/items?name=b&after=2").status_code == 410
    assert len(server.requests) == 2


def test_another_host_is_left_alone_and_told_of_once(caplog):
    default = finding("default_differs", "POST /items", "price", default=3, location="body")
    with shop() as tested, shop() as other:
        content = tested.guards(default)
        released = {name: part for name, part in content.items() if name != "origin"}
        transports = [GuardedTransport(content, INNER)] * 2
        transports += [GuardedTransport(content, INNER, base_url=other.url), GuardedTransport(released, INNER)]
        made = [httpx.Client(transport=each).post(other.url + "/items", json={}).json() for each in transports]
    assert ["price" in row for row in made] == [False, False, True, True]
    assert ["base_url" in each.message for each in caplog.records if each.levelno == logging.WARNING] == [True]
    with pytest.raises(InputError, match="origin"):
        GuardedTransport(content | {"origin": "http://host:port"})


def test_numbers_keep_their_digits_and_cookies_their_lines():
    row = b'{"id": 1, "price": "7", "tags": [0.1000000000000000055511, 1.50, 1e400]}'
    headers = [("Content-Type", "application/json"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    with serve(lambda _: Response(200, row, headers)) as server:
        clobbers = finding("update_clobbers", "PATCH /items/{id}", "tags", field="tags")
        typed = finding("schema_differs", "PATCH /items/{id}", "price", expected="integer", found="string")
        guarded = client(Shop(url=server.url), clobbers, typed, merge=True)
        response = guarded.patch("/items/1", content=b'{"size": 1234.123456789012345678}')
    assert server.requests[-1].body == b'{"size":1234.123456789012345678,"tags":[0.1000000000000000055511,1.50,1e400]}'
    assert response.content == b'{"id":1,"price":7,"tags":[0.1000000000000000055511,1.50,1e400]}'
    assert dict(response.cookies) == {"a": "1", "b": "2"}


@pytest.mark.parametrize("lingers_in", ["GET /items/{id}", "GET /items"])
def test_a_row_that_someone_restores_is_served_again(lingers_in):
    row, state = {"id": 1, "name": "a"}, {"deleted": False}

    def answer(request):
        state["deleted"] |= request.method == "DELETE"
        is_listing = request.path == "/items"
        shown = not state["deleted"] or is_listing == (lingers_in == "GET /items")
        if request.method == "DELETE":
            return Response(204)
        return (
            Response(200, {"data": [row] * shown, "total": int(shown)})
            if is_listing
            else Response(200 if shown else 404, row)
        )

    with serve(answer) as server:
        guarded = client(Shop(url=server.url), finding("delete_incomplete", lingers_in))
        seen = lambda: (guarded.get("/items/1").status_code, guarded.get("/items").json()["data"])  # noqa: E731
        guarded.delete("/items/1")
        assert seen() == (404, [])
        state["deleted"] = False
        assert seen() == (200, [row])


def test_a_page_that_was_held_is_not_served_after_a_write():
    with shop(8, ignores=("name",)) as service:
        guarded = client(service, ignored_name())
        guarded.get("/items?name=a&per_page=2")
        guarded.patch("/items/6", json={"price": 99})
        assert guarded.get("/items?name=a&per_page=2&page=2").json()["data"][0]["price"] == 99


@pytest.mark.parametrize(
    ("theirs", "meanwhile"),
    [
        ({"name": "x", "price": 9}, False),
        ({"name": "x", "price": 5}, True),
        ({"name": "X", "price": 9}, True),
        ({"name": "x"}, True),
    ],
)
def test_a_failed_create_is_not_given_a_strangers_row(theirs, meanwhile):
    state = Shop()

    def answer(request):
        if request.method == "POST" and request.json["name"] == "x":
            state.rows += [{"id": 7, **theirs}] * meanwhile
            return Response(503, {})
        response = state(request)
        if "data" in response.body:  # the listing shows only names
            response.body["data"] = [{"id": row["id"], "name": row["name"]} for row in response.body["data"]]
        return response

    with serve(answer) as server:
        guarded = client(Shop(url=server.url), ghost())
        guarded.post("/items", json={"name": "first"})
        state.rows += [{"id": 7, **theirs}] * (not meanwhile)
        with pytest.raises(OutcomeUnknown, match="no new row"):
            guarded.post("/items", json={"name": "x", "price": 9})


def test_a_listing_that_outgrows_the_budget_does_not_start_again():
    rows = [{"id": n} for n in range(4)]

    def answer(request):
        start = int(request.query.get("after", [0])[0])
        return Response(
            200, {"data": rows[start : start + 2], "next": str(start + 2) if start + 2 < len(rows) else None}
        )

    with serve(answer) as server:
        report = Shop(url=server.url).report(finding("pagination_unstable", "GET /items", "after", fault="skips"))
        report.model.listings["GET /items"] = Listing(
            "GET /items", "data", "id", "cursor", position="after", next="next"
        )
        made = [GuardedTransport(compile_guards(report), INNER, max_pages=2) for _ in range(2)]
        cursor = httpx.Client(transport=made[0]).get(server.url + "/items").json()["next"]
        rows += [{"id": 4}]
        with pytest.raises(GuardRefused, match="longer than"):
            httpx.Client(transport=made[1]).get(server.url + "/items", params={"after": cursor})


def test_where_the_docs_promise_a_refusal_only_a_name_that_changes_nothing_gets_one():
    with shop(4) as service:
        guarded = client(service, finding("unknown_parameter_accepted", "GET /items", location="query", known=["sort"]))
        assert guarded.get("/items?min_price=20").json()["total"] == 1
        with pytest.raises(GuardRefused, match="`colour` is not known"):
            guarded.get("/items?colour=red")


def test_near_misses():
    known = ["status", "per_page", "created_at", "min_price", "name"]
    slips = ["stauts", "statu", "perPage", "per_pgae", "craeted_at", "nmae", "statuzq"]
    others = ["created_by", "max_price", "status_in", "not_name", "name__gt", "date", "colour", "state2"]
    assert [name for name in slips + others if meant(name, known)] == slips


def test_a_shelf_is_bounded_by_the_size_of_what_it_holds():
    shelf = Shelf(100, 60, room=10_000)
    for key, weight in enumerate((4_000, 4_000, 4_000, 20_000)):
        shelf.put(key, True, weight)
    assert [shelf.get(key) for key in range(4)] == [None, True, True, None]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "Thu, 01 Jan 2026 00:00:30 GMT", "date": "Thu, 01 Jan 2026 00:00:00 GMT"}, 30),
        ({"retry-after": "6m0s"}, 360),
        ({"x-ratelimit-reset-after": "1.5"}, 1.5),
        ({"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "1m250ms"}, 60.25),
        ({"x-ratelimit-remaining": "3", "x-ratelimit-reset-after": "9"}, None),
    ],
)
def test_waits(headers, seconds):
    assert retry_after(headers, 0) == seconds


def test_a_throttled_read_is_not_repeated_before_the_date_that_was_named():
    with serve(lambda _: Response(429, {}, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})) as server:
        guarded = client(Shop(url=server.url), finding("rate_limit_differs", "*", None, 5, seconds=0.01))
        assert guarded.get("/items").status_code == 429
    assert len(server.requests) == 1


def test_a_default_does_not_overrule_what_a_cursor_stands_for():
    with serve(lambda request: Response(200, {"data": [{"id": 1}], "next": f"c{len(server.requests)}"})) as server:
        report = Shop(url=server.url).report(finding("default_differs", "GET /items", "sort", default="price"))
        report.model.listings["GET /items"] = Listing(
            "GET /items", "data", "id", "cursor", position="after", next="next"
        )
        guarded = httpx.Client(base_url=server.url, transport=GuardedTransport(compile_guards(report), INNER))
        for query in ("sort=-price", "after=c1", "after=c2", "", "after=c4"):
            guarded.get(f"/items?{query}")
    assert [each.query.get("sort") for each in server.requests] == [["-price"], None, None, ["price"], ["price"]]


@pytest.mark.parametrize("newest_first", [True, False])
def test_a_run_of_creates_reads_only_the_end_of_a_long_listing_and_still_knows_older_twins(newest_first):
    state = Shop([{"id": n, "name": "old"} for n in range(1, 61)], cap=5)

    def answer(request):
        state.rows.sort(key=lambda row: row["id"], reverse=newest_first)
        return state(request)

    with serve(answer) as server:
        guarded = client(Shop(url=server.url), ghost())
        for _ in range(4):
            guarded.post("/items", json={"tags": ["x"]})
        before = len(server.requests)
        guarded.post("/items", json={"tags": ["x"]})
        assert len(server.requests) - before <= 4
        state.fails_every = 1
        assert guarded.post("/items", json={"tags": ["x"]}).json()["id"] == 66
        state.rows += [{"id": 67, "tags": ["y"]}, *({"id": n, "name": "theirs"} for n in range(68, 80))]
        state.saves = False
        with pytest.raises(OutcomeUnknown, match="no new row"):
            guarded.post("/items", json={"tags": ["y"]})
