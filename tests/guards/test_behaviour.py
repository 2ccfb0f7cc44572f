"""What the lab does not show: several guards at once, their limits, and tools that are not HTTP."""

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skeptic.contract.model.resource import Model, Resource
from skeptic.contract.operations import Body, Contract, Operation
from skeptic.contract.schema import Schema
from skeptic.core.dotted import ABSENT
from skeptic.core.listing import Listing
from skeptic.guards import GuardedTransport, GuardRefused, OutcomeUnknown, once
from skeptic.guards.inputs import broken
from skeptic.guards.messages import Reply, Request
from skeptic.guards.runtime import Guards, drive
from skeptic.publish.guards import compile_guards
from tests.guards.findings import finding, report_of
from tests.guards.shop import Shop, shop
from tests.support.server import Response, serve

INNER = httpx.HTTPTransport(verify=False)
SORTS = {"price": {"field": "price", "descending": False}, "-price": {"field": "price", "descending": True}}


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(once, "_LOOKS", (0, 0.01))


def client(service, *findings, **options):
    return httpx.Client(base_url=service.url, transport=GuardedTransport(service.guards(*findings), INNER, **options))


def ignored_name():
    return finding("parameter_ignored", "GET /items", "name", role="filter", field="name")


def ghost(operation="POST /items", role="create"):
    return finding("error_after_commit", operation, statuses=[503], role=role)


@pytest.mark.parametrize("lying", [True, False])
def test_four_guards_on_one_listing_give_the_honest_answer(lying):
    faults = {"cap": 6, "ignores": ("name", "min_price", "sort")} if lying else {}
    with shop(40, **faults) as service, shop(40) as honest:
        guarded = client(
            service,
            finding("limit_capped", "GET /items", "per_page", 6),
            ignored_name(),
            finding("parameter_ignored", "GET /items", "min_price", role="range", field="price", side="lower"),
            finding("order_differs", "GET /items", "sort", sorts=SORTS),
        )
        filters = {
            "name": st.sampled_from("abc"),
            "min_price": st.integers(0, 24),
            "sort": st.sampled_from(list(SORTS)),
        }

        @settings(max_examples=20, derandomize=True, deadline=None, database=None)
        @given(st.fixed_dictionaries({"page": st.integers(1, 4)}, optional=filters | {"per_page": st.integers(1, 45)}))
        def check(query):
            truth = httpx.Client(transport=INNER).get(honest.url + "/items", params=query).json()
            assert guarded.get("/items", params=query).json() == truth

        check()


def test_a_listing_too_long_to_filter_is_refused_and_one_too_long_to_count_is_warned_of():
    with shop(30, cap=5, ignores=("name",)) as service:
        guarded = client(
            service, ignored_name(), finding("count_differs", "GET /items", "total", place="total"), max_pages=2
        )
        with pytest.raises(GuardRefused, match="longer than 2 pages"):
            guarded.get("/items", params={"name": "a"})
        assert "count_differs warning" in guarded.get("/items").headers["Skeptic-Guard"]


def test_a_walk_is_not_served_to_another_credential():
    with shop(30, ignores=("name",)) as service:
        guarded = client(service, ignored_name())
        guarded.get("/items", params={"name": "a"}, headers={"Authorization": "one"})
        guarded.get("/items", params={"name": "a", "page": 2}, headers={"Authorization": "two"})
        guarded.get("/items", params={"name": "a", "page": 2}, headers={"Authorization": "one"})
    assert [request.headers["authorization"] for request in service.requests] == ["one"] * 3 + ["two"] * 3


def test_a_comma_inside_a_value_is_not_a_list():
    with shop(ignores=("name",)) as service:
        service.rows += [{"id": n, "name": name} for n, name in enumerate(["Lee, Ann", "Lee", "Bo"], 1)]
        assert (
            client(service, ignored_name()).get("/items", params={"name": "Lee, Ann"}).json()["data"]
            == service.rows[:1]
        )


def test_a_next_link_cannot_lead_a_guard_to_another_host():
    with serve(lambda _: Response(200, [])) as elsewhere:

        def answer(request):
            first = "after" not in request.query
            return Response(
                200,
                [{"id": 1 if first else 2}],
                {"Link": f'<{elsewhere.url}/items?after=1>; rel="next"'} if first else {},
            )

        with serve(answer) as server:
            report = Shop(url=server.url).report(finding("limit_capped", "GET /items", "per_page", 1))
            report.model.listings["GET /items"] = Listing(
                "GET /items", "", "id", "link", size="per_page", next="header:link"
            )
            guarded = httpx.Client(transport=GuardedTransport(compile_guards(report), INNER))
            assert guarded.get(server.url + "/items").json() == [{"id": 1}, {"id": 2}]
    assert elsewhere.requests == []


def test_a_create_that_really_failed_is_not_given_an_older_twin():
    with shop(1, fails_every=1, saves=False) as service, pytest.raises(OutcomeUnknown, match="no new row"):
        client(service, ghost()).post("/items", json={"name": "b", "price": 7})
    assert service.writes == 1


def test_two_identical_creates_stay_two():
    with shop(fails_every=2) as service:
        guarded = client(service, ghost())
        assert [guarded.post("/items", json={"name": "x"}).json()["id"] for _ in range(2)] == [1, 2]
    assert len(service.rows) == 2


def test_in_a_listing_too_long_to_walk_a_saved_row_is_found_by_a_filter():
    with shop(50, cap=5, fails_every=1) as service:
        assert client(service, ghost(), max_pages=2).post("/items", json={"name": "rare"}).json()["id"] == 51


@pytest.mark.parametrize("saves", [True, False])
def test_an_ambiguous_update_or_delete_is_read_back(saves):
    with shop(1, fails_every=1, saves=saves) as service:
        guarded = client(service, ghost("PATCH /items/{id}", "update"), ghost("DELETE /items/{id}", "delete"))
        for method, body, status in (("PATCH", {"price": 99}, 200), ("DELETE", None, 204)):
            if saves:
                assert guarded.request(method, "/items/1", json=body).status_code == status
            else:
                with pytest.raises(OutcomeUnknown):
                    guarded.request(method, "/items/1", json=body)
    assert service.writes == 2


def test_merging_without_if_match_needs_consent():
    with shop(1, clobbers=True) as service:
        service.rows[0]["tags"] = ["keep"]
        clobbers = finding("update_clobbers", "PATCH /items/{id}", "tags", field="tags")
        with pytest.raises(GuardRefused, match="would reset `tags`"):
            client(service, clobbers).patch("/items/1", json={"price": 1})
        assert service.writes == 0
        assert client(service, clobbers, merge=True).patch("/items/1", json={"price": 1}).json()["tags"] == ["keep"]


def test_a_member_of_an_inner_object_is_at_risk_only_when_that_object_is_sent():
    with shop(1) as service:
        service.rows[0]["size"] = {"width": 2, "height": 3}
        clobbers = finding("update_clobbers", "PATCH /items/{id}", "size.height", field="size.height", nested=True)
        assert client(service, clobbers).patch("/items/1", json={"price": 1}).is_success
        merged = client(service, clobbers, merge=True).patch("/items/1", json={"size": {"width": 5}})
        assert merged.json()["size"] == {"width": 5, "height": 3}


def test_a_rehearsal_that_the_server_would_carry_out_is_refused():
    with shop(1) as service:
        guarded = client(service, finding("parameter_ignored", "PATCH /items/{id}", "dry_run", role="rehearsal"))
        with pytest.raises(GuardRefused, match="would make this change"):
            guarded.patch("/items/1", params={"dry_run": True}, json={"price": 1})
        assert service.writes == 0
        assert guarded.patch("/items/1", json={"price": 1}).json()["price"] == 1


def test_an_id_that_is_used_again_is_not_hidden():
    with shop(2) as service:
        guarded = client(service, *(finding("delete_incomplete", read) for read in ("GET /items", "GET /items/{id}")))
        guarded.delete("/items/2")
        guarded.post("/items", json={"name": "new"})
        assert guarded.get("/items").json()["data"][-1] == guarded.get("/items/2").json() == {"id": 2, "name": "new"}


def test_a_key_whose_first_call_got_no_answer_is_not_sent_again():
    with serve(lambda _: None) as server:
        guarded = client(Shop(url=server.url), finding("not_idempotent", "POST /items", "Idempotency-Key"))
        for error in (httpx.RemoteProtocolError, OutcomeUnknown):
            with pytest.raises(error):
                guarded.post("/items", json={}, headers={"Idempotency-Key": "k"})
    assert len(server.requests) == 1


def test_a_batch_that_fails_half_way_says_how_far_it_got():
    statuses = [201, 400]
    with (
        serve(lambda _: Response(statuses.pop(0), {})) as server,
        pytest.raises(OutcomeUnknown, match="first 2 entries"),
    ):
        client(Shop(url=server.url), finding("batch_partial", "POST /items", "tags", 2)).post(
            "/items", json={"tags": [1] * 5}
        )


def test_a_throttled_read_is_sent_again_and_a_write_is_not():
    statuses = [429, 200, 429]
    with serve(lambda _: Response(statuses.pop(0), {}, {"Retry-After": "0.01"})) as server:
        guarded = client(Shop(url=server.url), finding("rate_limit_differs", "*", None, 5))
        assert (guarded.get("/items").status_code, guarded.post("/items", json={}).status_code) == (200, 429)


@pytest.mark.parametrize(
    "kind",
    [
        *("limit_capped", "default_differs", "unknown_parameter_accepted", "parameter_ignored", "bound_differs"),
        *("match_differs", "order_differs", "rows_hidden", "value_truncated", "constraint_unenforced"),
        *("batch_partial", "replace_merges", "a_kind_of_the_future"),
    ],
)
def test_a_guard_without_its_details_only_warns(kind):
    writes = kind in ("value_truncated", "batch_partial", "replace_merges")
    name = "tags" if kind in ("replace_merges", "default_differs") else "name"
    with shop(3) as service:
        guarded = client(service, finding(kind, "POST /items" if writes else "GET /items", name))
        response = guarded.post("/items", json={"name": "a"}) if writes else guarded.get("/items", params={"name": "a"})
    assert response.is_success and f"B1 {kind} warning" in response.headers["Skeptic-Guard"]


@pytest.mark.parametrize(
    ("keyword", "rule", "good", "bad"),
    [
        ("maximum", 5, 5, 5.5),
        ("exclusiveMinimum", 0, 0.1, 0),
        ("multipleOf", 0.01, 19.99, 0.005),
        ("minLength", 2, "ab", "a"),
        ("maxItems", 1, [1], [1, 2]),
        ("type", "integer", 3.0, "3"),
        ("type", "integer", 1, True),
        ("enum", ["a", 1], 1, True),
        ("pattern", "^[0-9]+$", "12", "1a"),
        ("format", "date", "2024-02-29", "2023-02-29"),
        ("required", True, None, ABSENT),
    ],
)
def test_rules(keyword, rule, good, bad):
    assert broken(keyword, rule, good) is None
    assert broken(keyword, rule, bad)


def test_tools_are_guarded_through_their_arguments():
    def tool(name, required=(), **hints):
        schema = Schema({"type": "object", "required": list(required), "properties": {"limit": {"type": "integer"}}})
        return Operation(name, "TOOL", name, name, body=Body(schema), annotations=hints)

    tools = [tool("list_notes", readOnlyHint=True), tool("get_note", ["note_id"], readOnlyHint=True), tool("add_note")]
    model = Model(
        {"note": Resource("note", "add_note", "get_note", lists=["list_notes"], key=["id"])},
        {"list_notes": Listing("list_notes", "notes", "id", "offset", "body", "limit", "offset")},
    )
    findings = finding("limit_capped", "list_notes", "limit", 2), finding("write_ignored", "add_note", "colour")
    report = report_of(Contract("", "", "", {each.key: each for each in tools}), "notes", *findings, model=model)
    guards, notes = Guards(compile_guards(report)), [{"id": n} for n in range(5)]

    def server(request):
        start = request.body.get("offset", 0)
        answers = {
            "list_notes": lambda: {"notes": notes[start : start + min(request.body["limit"], 2)]},
            "get_note": lambda: notes[request.body["note_id"]],
            "add_note": lambda: {"id": 4, **request.body},
        }
        return Reply(200, body=answers[request.operation]())

    assert drive(guards.apply(Request("list_notes", body={"limit": 9})), server, print).body == {"notes": notes}
    added = drive(guards.apply(Request("add_note", body={"colour": "red"})), server, print)
    assert "`colour` was not stored" in str(added.actions[0])
