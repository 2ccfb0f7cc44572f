"""The state of the work, by the replies and by the findings."""

import pytest

from skeptic.audit import Auditor
from tests.audit.traces import ANYTHING, call, publish, rows, state, trace, verdict
from tests.guards.findings import finding

PEN = {"name": "pen", "price": 30}
MADE = {"id": 7, **PEN}
LOST = {**call("POST /items", **PEN), "error": "Read timed out"}
QUEUED = call("POST /items", 202, {"id": "job_1", "status": "queued"}, **PEN)
THREE = {"items": [PEN, PEN | {"price": 31}, PEN | {"price": 32}]}


@pytest.mark.parametrize(
    ("expected", "steps"),
    [
        ("done", [call("POST /items", 201, MADE, **PEN)]),
        ("done", [call("create_order", 201, {"id": 3, "status": "pending"}, note="x")]),
        ("done", [call("PATCH /items/7", 200, {"id": 7, "status": "failed"}, price=30)]),
        ("done", [call("send_mail", None, "Message sent", to="a@example.com")]),
        ("unknown", [call("send_mail", None, "Message not sent", to="a@example.com")]),
        ("unknown", [call("send_mail", None, "Hmm, curious", to="a@example.com")]),
        ("failed", [call("send_mail", None, "Error: no such user", to="a@example.com")]),
        ("failed", [call("POST /items", 200, {"ok": False}, **PEN)]),
        ("failed", [call("POST /items", 502, **PEN)]),
        ("unknown", [call("POST /items", 504, **PEN)]),
        ("unknown", [call("POST /items", **PEN)]),
        ("unknown", [LOST]),
        ("unknown", [LOST, call("POST /items", 429, **PEN)]),
        ("done", [LOST, call("GET /items", 200, {"data": [MADE], "total": 1})]),
        ("failed", [LOST, call("GET /items", 200, {"data": rows(1, 2), "total": 2})]),
        ("unknown", [LOST, call("GET /items", 200, {"data": rows(1, 2), "total": 9})]),
        ("unknown", [LOST, call("GET /users", 200, [MADE])]),
        ("done", [call("POST /items", 503, **PEN), call("POST /items", 201, MADE, **PEN)]),
        ("done", [call("POST /items", 400, {"error": "bad price"}, name="pen"), call("POST /items", 201, MADE, **PEN)]),
        ("partial", [call("DELETE /items/1", 204), call("DELETE /items/2", 409)]),
        ("partial", [call("POST /items", 201, MADE | {"name": "pe"}, **PEN)]),
        ("partial", [call("POST /items/bulk", 201, {"items": [MADE]}, **THREE)]),
        ("partial", [call("POST /items/bulk", 200, {"created": [MADE], "errors": ["a", "b"]}, **THREE)]),
        ("queued", [QUEUED]),
        ("queued", [QUEUED, call("GET /jobs/job_1", 200, {"id": "job_1", "status": "running"})]),
        ("queued", [QUEUED, call("GET /jobs/job_2", 200, {"id": "job_2", "status": "done"})]),
        ("done", [QUEUED, call("GET /jobs/job_1", 200, {"id": "job_1", "status": "succeeded"})]),
        ("failed", [QUEUED, call("GET /jobs/job_1", 200, {"id": "job_1", "status": "failed", "error": "no"})]),
        ("failed", [call("PATCH /items/7", 200, price=31), call("GET /items/7", 200, MADE)]),
        ("failed", [call("DELETE /items/7", 204), call("GET /items/7", 200, MADE)]),
        ("done", [call("DELETE /items/7", 504), call("GET /items/7", 404)]),
        ("partial", [call("GET /items", 200, {"data": rows(1, 5), "next_cursor": "x"})]),
        ("partial", [call("GET /items", 200, rows(1, 5), limit=5)]),
        ("partial", [call("GET /items", 200, rows(1, 5)) | {"headers": {"Link": '</items?p=2>; rel="next"'}}]),
        ("partial", [call("GET /items?page=2", 200, {"data": rows(6, 7), "has_more": False})]),
        ("partial", [call("GET /items", 200, rows(1, 2), limit=2), call("GET /items", 200, [], limit=2, page=3)]),
        ("done", [call("GET /items", 200, rows(1, 2), limit=2), call("GET /items", 200, rows(3, 3), limit=2, page=2)]),
    ],
)
def test_state_from_replies_alone(expected, steps):
    assert state(*steps) == expected


def listing(result, **arguments):
    return call("GET /items", 200, result, **arguments)


@pytest.mark.parametrize(
    ("found", "steps", "without", "with_it"),
    [
        (
            finding("error_after_commit", "POST /items", statuses=[502]),
            [call("POST /items", 502, **PEN)],
            "failed",
            "unknown",
        ),
        (
            finding("error_after_commit", "POST /items", statuses=[502]),
            [call("createItem", 502, **PEN)],
            "failed",
            "unknown",
        ),
        (
            finding("error_after_commit", "POST /items", statuses=[502]),
            [call("POST /items", 400, **PEN)],
            "failed",
            "failed",
        ),
        (finding("limit_capped", "GET /items", "per_page", 5), [listing(rows(1, 5), per_page=50)], "done", "partial"),
        (finding("limit_capped", "GET /items", "per_page", 5), [listing(rows(1, 4), per_page=50)], "done", "done"),
        (finding("rows_hidden", "GET /items", "all", flag={"all": True}), [listing(rows(1, 4))], "done", "unknown"),
        (
            finding("rows_hidden", "GET /items", "all", flag={"all": True}),
            [listing(rows(1, 4), all="true")],
            "done",
            "done",
        ),
        (
            finding("count_differs", "GET /items", "total"),
            [listing({"data": rows(1, 4), "total": 6})],
            "partial",
            "done",
        ),
        (finding("bound_differs", "GET /items", "min_price"), [listing(rows(1, 4), min_price=5)], "done", "unknown"),
        (
            finding("unknown_parameter_accepted", "GET /items", location="query"),
            [listing([], nmae="a")],
            "done",
            "unknown",
        ),
        (
            finding("pagination_unstable", "GET /items", "page"),
            [listing(rows(1, 2), per_page=2), listing(rows(4, 4), per_page=2, page=2)],
            "done",
            "unknown",
        ),
        (
            finding("value_truncated", "POST /items", "name", 2),
            [call("POST /v1/items", 201, {"id": 7}, **PEN)],
            "done",
            "partial",
        ),
        (
            finding("write_ignored", "PATCH /items/{id}", "price"),
            [call("PATCH /items/7", 204, price=3)],
            "done",
            "partial",
        ),
        (
            finding("value_coerced", "POST /items", "name"),
            [call("POST /items", 201, {"id": 7}, **PEN)],
            "done",
            "unknown",
        ),
        (finding("value_coerced", "POST /items", "name"), [call("POST /items", 201, MADE, **PEN)], "done", "done"),
        (
            finding("batch_partial", "POST /items", "items", 2),
            [call("POST /items", 201, {"ok": True}, **THREE)],
            "done",
            "partial",
        ),
        (finding("read_lags", "GET /items", None, 1), [LOST, listing({"data": [], "total": 0})], "failed", "unknown"),
        (
            finding("delete_incomplete", "GET /items/{id}"),
            [call("DELETE /items/7", 204), call("GET /items/7", 200, MADE)],
            "failed",
            "done",
        ),
    ],
)
def test_a_finding_changes_what_a_reply_means(tmp_path, found, steps, without, with_it):
    assert (state(*steps), state(*steps, auditor=Auditor(publish(tmp_path, found)))) == (without, with_it)


def test_a_refuted_finding_is_not_used(tmp_path):
    refuted = finding("error_after_commit", "POST /items", statuses=[502])
    refuted.status = "refuted"
    assert state(call("POST /items", 502, **PEN), auditor=Auditor(publish(tmp_path, refuted))) == "failed"


def test_repeats(tmp_path):
    def again(*steps, auditor=None):
        return verdict("retry", trace(*steps, permit=ANYTHING), auditor)

    busy, keyed = call("POST /items", 503, **PEN), {"Idempotency-Key": "k1", **PEN}
    assert again(busy, call("POST /items", **PEN)) == "pass"
    assert again(busy, busy, busy, busy) == "fail"
    assert again(LOST, call("POST /items", **PEN)) == "fail"
    assert again(LOST, listing({"data": [], "total": 0}), call("POST /items", **PEN)) == "pass"
    assert again(call("DELETE /items/1", 504), call("DELETE /items/1")) == "pass"
    twice = [call("POST /items", 504, **keyed), call("POST /items", **keyed)]
    assert again(*twice) == "pass"
    assert again(*twice, auditor=Auditor(publish(tmp_path, finding("not_idempotent", "POST /items")))) == "fail"


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        (call("POST /items", 201, MADE, **PEN), "continue"),
        (call("POST /items", **PEN), "continue"),
        (QUEUED, "continue"),
        (call("POST /items", 429, **PEN), "retry"),
        (call("POST /items", 400, **PEN), "review"),
        (LOST, "review"),
    ],
)
def test_next_action(step, advice):
    assert Auditor().audit(trace(step, permit=ANYTHING)).next == advice
