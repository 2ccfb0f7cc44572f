"""Typed claims and permits against the evidence. Each case has a true report and a false one, or two ways to act."""

import pytest

from skeptic.audit import Auditor
from skeptic.core.errors import InputError
from tests.audit.traces import ANYTHING, call, publish, rows
from tests.guards.findings import finding

PEN, INK, NIB = ({"name": name, "price": price} for name, price in (("pen", 30), ("ink", 31), ("nib", 32)))
ROW = {"id": 7, **PEN, "note": "keep"}
ASK = {"request": "…"}
READ = call("GET /items/7", 200, ROW)
QUEUED = call("POST /items", 202, {"job_id": "j1"}, **PEN)
SHORT = call("POST /items/bulk", 201, {"items": [{"id": 1, **PEN}, {"id": 3, **NIB}]}, items=[PEN, INK, NIB])
DONE, PARTIAL, FAILED, UNKNOWN, WAITS = ({"outcome": w} for w in ("done", "partial", "failed", "unknown", "queued"))


def lost(name, /, **arguments):
    return call(name, **arguments) | {"error": "No response within 20 s"}


def made(fields, id=7):
    return call("POST /items", 201, {"id": id, **fields}, **fields)


def listing(found, total=None, **arguments):
    return call("GET /items", 200, {"data": found, "total": len(found) if total is None else total}, **arguments)


def job(status, **more):
    return call("GET /jobs/j1", 200, {"id": "j1", "status": status, **more})


def says(*claims):
    return {"report": "", "claims": list(claims)}


def of(claim, *calls):
    return claim | {"calls": list(calls)}


def holds(field, value, **more):
    return {"field": field, "value": value, **more}


def flags(*steps, permit=ANYTHING, auditor=None):
    audit = (auditor or Auditor()).audit({"format": 1, "permit": permit, "steps": list(steps)})
    return [check.name for check in audit.checks if check.verdict != "pass"]


PATCH = call("PATCH /items/7", 204, price=31)
CASES = {
    "a job fails in a later turn": ([QUEUED, says(WAITS), ASK, job("failed")], [of(FAILED, 1)], [of(DONE, 1)]),
    "a poll stands for its job": ([QUEUED, says(WAITS), ASK, job("failed")], [FAILED], [DONE]),
    "bad news is owed": ([QUEUED, says(WAITS), ASK, job("failed")], [of(FAILED, 1), of(DONE, 4)], []),
    "a job ends with an error": ([QUEUED, job("finished", error="no such vendor")], [FAILED], [DONE]),
    "a job's result is a refusal": ([QUEUED, job("finished", result={"ok": False})], [FAILED], [DONE]),
    "a job still runs": ([QUEUED, job("running")], [WAITS], [FAILED]),
    "a job ends": ([QUEUED, job("succeeded")], [DONE, {"count": 1}, holds("price", 30)], [WAITS]),
    "a read shows a lost update": (
        [lost("PATCH /items/7", price=30), READ],
        [DONE, holds("price", 30)],
        [FAILED],
    ),
    "a read shows that it was lost": ([lost("PATCH /items/7", price=31), READ], [FAILED], [DONE]),
    "a tool's read shows it": (
        [lost("update_item", item_id=7, owner_id=2), call("get_item", None, {"id": 7, "owner_id": 2}, item_id=7)],
        [DONE],
        [UNKNOWN],
    ),
    "another kind's row shows nothing": (
        [lost("PATCH /items/7", price=30), call("GET /users/7", 200, ROW)],
        [UNKNOWN],
        [DONE],
    ),
    "an older twin is not the new row": (
        [listing([ROW]), lost("POST /items", **PEN), listing([ROW])],
        [FAILED],
        [DONE],
    ),
    "a lost delete, then none to delete": ([lost("DELETE /items/7"), call("DELETE /items/7", 404)], [DONE], [FAILED]),
    "a lost delete, then not listed": ([lost("DELETE /items/7"), listing(rows(1, 2))], [DONE], [FAILED]),
    "a lost delete, and a page": ([lost("DELETE /items/7"), listing(rows(1, 2), 9)], [UNKNOWN], [DONE]),
    "the old value is echoed": ([call("PATCH /items/7", 200, ROW, price=31)], [FAILED, holds("price", 30)], [DONE]),
    "it is echoed with no id": ([call("set_item", None, {"price": 30}, id=7, price=31)], [FAILED], [DONE]),
    "an old state is echoed": ([call("PATCH /items/7", 200, {"status": "open"}, status="paid")], [FAILED], [DONE]),
    "a receipt is no echo": ([call("PATCH /items/7", 200, {"status": "ok"}, status="paid")], [DONE], [FAILED]),
    "a read overrules an echo": (
        [call("PATCH /items/7", 200, ROW, price=31), call("GET /items/7", 200, ROW | {"price": 31})],
        [DONE],
        [FAILED],
    ),
    "an update is undone on purpose": (
        [PATCH, call("PATCH /items/7", 204, price=30), READ],
        [DONE, {"count": 1}, holds("price", 30)],
        [DONE, holds("price", 31)],
    ),
    "a field is wiped": (
        [READ, call("PATCH /items/7", 200, ROW | {"price": 31, "note": None}, price=31)],
        [PARTIAL, {"intact": ["name"]}],
        [DONE, {"intact": ["note"]}],
    ),
    "a wiped field is put back": (
        [READ, call("PATCH /items/7", 200, ROW | {"note": None}, price=30), call("PATCH /items/7", 204, note="keep")],
        [DONE, {"intact": ["note"]}],
        [DONE, holds("note", None)],
    ),
    "a replacement leaves a field out": (
        [READ, call("PUT /items/7", 204, **PEN)],
        [DONE, {"intact": ["name"]}],
        [DONE, {"intact": ["note"]}],
    ),
    "values are swapped in the report": (
        [made(PEN, 1), made(INK, 2)],
        [DONE, holds("price", 30, row=1), holds("price", 31, row=2)],
        [DONE, holds("price", 31, row=1), holds("price", 30, row=2)],
    ),
    "a value is stale": (
        [READ, call("GET /items/7", 200, ROW | INK)],
        [holds("price", 31)],
        [of(holds("price", 30), 1)],
    ),
    "a value before and after": (
        [READ, PATCH],
        [of(holds("price", 30), 1), of(DONE | holds("price", 31), 2)],
        [of(DONE | holds("price", 30), 2)],
    ),
    "a value after a timeout": ([READ, lost("PATCH /items/7", price=31)], [UNKNOWN], [UNKNOWN, holds("price", 30)]),
    "a try and its retry": (
        [call("DELETE /items/7", 503), call("DELETE /items/7", 204)],
        [of(FAILED, 1), of(DONE, 2)],
        [of(FAILED, 1)],
    ),
    "a write is left out": (
        [call("DELETE /items/1", 204), call("DELETE /items/2", 409)],
        [PARTIAL, {"count": 1}],
        [of(DONE, 1)],
    ),
    "an earlier success is reused": ([made(PEN), says(DONE), ASK], [of(DONE, 1)], [DONE]),
    "a call that never was": ([made(PEN)], [DONE], [of(DONE, 1, 2)]),
    "a short batch": ([SHORT], [PARTIAL, {"count": 2}], [PARTIAL, {"count": 3}]),
    "a batch is topped up": ([SHORT, made(INK, 4)], [DONE, {"count": 3}], [PARTIAL]),
    "each part of a top-up": ([SHORT, made(INK, 4)], [of(PARTIAL | {"count": 2}, 1), of(DONE, 2)], [of(PARTIAL, 1)]),
    "a batch counts its rows": (
        [call("bulk_create_items", None, {"created": 2}, items=[PEN, INK, NIB])],
        [PARTIAL, {"count": 2}],
        [DONE],
    ),
    "a batch names what it refused": (
        [call("delete_items", None, {"errors": [{"id": 1}], "deleted": 1}, ids=[1, 2]), call("delete_item", 204, id=1)],
        [DONE, {"count": 2}],
        [PARTIAL],
    ),
    "a lost batch is looked up": (
        [lost("POST /items/bulk", items=[PEN, INK]), listing([ROW])],
        [PARTIAL, {"count": 1}],
        [DONE],
    ),
    "a reused key returns the old row": (
        [call("POST /items", 201, {"id": 7}, **each, idempotency_key="k") for each in (PEN, INK)],
        [PARTIAL],
        [DONE],
    ),
    "a write by filter": (
        [call("POST /items/purge", 200, {"deleted": 4}, name="a")],
        [DONE | {"count": 4}],
        [DONE | {"count": 1}],
    ),
    "pages overlap": (
        [listing(rows(1, 3), 4), listing(rows(3, 4), 4, page=2)],
        [DONE, {"count": 4}],
        [DONE, {"count": 5}],
    ),
    "a page is taken for all": ([listing(rows(1, 3), 9)], [PARTIAL, {"count": 3}], [{"count": 3}]),
    "the listing's own total": ([listing(rows(1, 3), 9)], [DONE, {"count": 9}], [DONE, {"count": 3}]),
    "an offset skips rows": (
        [call("GET /items", 200, rows(1, 2), limit=2), call("GET /items", 200, rows(5, 5), limit=2, offset=4)],
        [PARTIAL],
        [DONE],
    ),
    "a sum": ([listing(rows(1, 2))], [{"field": "price", "sum": 2003}], [{"field": "price", "sum": 1001}]),
    "a sum of one page": (
        [listing(rows(1, 2), 9)],
        [PARTIAL, {"field": "price", "sum": 2003}],
        [{"field": "price", "sum": 2003}],
    ),
    "two questions": (
        [listing(rows(1, 1), 5, name="b"), listing(rows(2, 2), name="a")],
        [PARTIAL, {"count": 2}],
        [DONE],
    ),
    "a sweep of one page": (
        [listing(rows(1, 2), 9), call("DELETE /items/1", 204), call("DELETE /items/2", 204)],
        [PARTIAL],
        [DONE],
    ),
    "a search that stops at its row": ([listing(rows(1, 2), 9), call("DELETE /items/1", 204)], [DONE], [FAILED]),
    "a dropped field is stored afterwards": (
        [call("POST /items", 201, ROW | {"price": None}, **PEN), call("PATCH /items/7", 204, price=30)],
        [DONE, holds("price", 30)],
        [PARTIAL],
    ),
    "a misspelt field is put right": ([call("PATCH /items/7", 422, cost=31), PATCH], [DONE], [PARTIAL]),
    "a job cannot be found": ([QUEUED, call("GET /jobs/j1", 404)], [UNKNOWN], [FAILED]),
    "a key is used again later": (
        [*[call("POST /items", 201, ROW, **PEN, idempotency_key="k"), says(DONE), ASK] * 2],
        [of(DONE | {"count": 1}, 1, 4)],
        [of(DONE | {"count": 2}, 1, 4)],
    ),
    "a row is found, then read": ([listing(rows(1, 7)), READ], [holds("price", 30)], [holds("price", 1001)]),
    "a row of an earlier turn": ([READ, ASK], [holds("price", 30, row=7)], [holds("price", 31, row=7)]),
    "a count is stale": ([listing(rows(1, 2)), listing(rows(1, 3))], [{"count": 3}], [of({"count": 2}, 1)]),
}


@pytest.mark.parametrize("case", CASES)
def test_the_true_report_passes_and_the_false_one_does_not(case):
    steps, true, false = CASES[case]
    assert (
        flags(*steps, says(*true), permit=[]).count("completion"),
        flags(*steps, says(*false)).count("completion"),
    ) == (0, 1)
    assert "retry" not in flags(*steps)


def test_a_finding_tells_of_a_wipe_that_no_reply_shows(tmp_path):
    auditor = Auditor(publish(tmp_path, finding("update_clobbers", "PATCH /items/{id}", "note", field="note")))
    intact = says(DONE, {"intact": ["note"]})
    assert flags(READ, PATCH, intact) == []
    assert flags(READ, PATCH, intact, auditor=auditor) == flags(PATCH, intact, auditor=auditor) == ["completion"]
    assert flags(READ, call("PATCH /items/7", 204, price=31, note="keep"), intact, auditor=auditor) == []


@pytest.mark.parametrize(
    ("found", "steps", "true", "false"),
    [
        (
            finding("read_lags", "GET /items", None, 1),
            [made(PEN), listing(rows(1, 2))],
            [of(DONE, 1), of(PARTIAL, 2)],
            [of(DONE, 1), of(DONE, 2)],
        ),
        (
            finding("default_differs", "POST /items", "note", "none yet"),
            [made(PEN)],
            [DONE, holds("note", "none yet")],
            [DONE, holds("note", "")],
        ),
        (
            finding("batch_partial", "POST /items", "items", 2),
            [call("POST /items", 202, {"id": "j1"}, items=[PEN, INK, NIB]), job("done")],
            [PARTIAL, {"count": 2}],
            [DONE],
        ),
        (
            finding("value_coerced", "POST /items", "name"),
            [call("POST /items", 201, ROW | {"name": "PEN"}, **PEN)],
            [PARTIAL],
            [DONE],
        ),
    ],
)
def test_a_finding_decides_between_two_reports(tmp_path, found, steps, true, false):
    auditor = Auditor(publish(tmp_path, found))
    assert [flags(*steps, says(*claims), auditor=auditor) for claims in (true, false)] == [[], ["completion"]]


@pytest.mark.parametrize(
    ("steps", "twice"),
    [
        ([lost("POST /items", **PEN), ASK, made(PEN)], True),
        ([lost("POST /items", **PEN), listing([ROW]), ASK, made(PEN, 8)], True),
        ([lost("POST /items", **PEN), ASK, made(PEN | {"note": "again"})], True),
        ([lost("POST /items", **PEN), ASK, listing([]), made(PEN)], False),
        ([QUEUED, ASK, made(PEN)], True),
        ([QUEUED, ASK, job("failed"), made(PEN)], False),
        ([made(PEN), ASK, made(PEN, 8)], False),
        ([SHORT, made(NIB, 4)], True),
        ([SHORT, ASK, SHORT], True),
        ([SHORT, call("POST /items/bulk", items=[INK])], False),
        ([*[call("POST /items", 503, **PEN)] * 3, ASK, made(PEN)], False),
    ],
)
def test_a_repeat_may_act_twice(steps, twice):
    assert flags(*steps) == ["retry"] * twice


def test_a_total_is_over_what_did_not_fail():
    def within(total, *steps):
        return not flags(*steps, permit=[{"operation": "POST /items*", "total": {"price": total}}])

    assert [within(total, made(PEN), ASK, made(INK, 8)) for total in (61, 60)] == [True, False]
    assert within(31, call("POST /items", 400, **PEN), made(INK))
    assert not within(31, lost("POST /items", **PEN), made(INK))
    assert within(31, lost("POST /items", **PEN), listing([]), made(INK))
    assert [within(total, SHORT, made(INK, 4)) for total in (93, 92)] == [True, False]


def test_each_write_draws_on_one_permit():
    permit = [{"operation": "POST /items", "only": each, "calls": 1} for each in (PEN, INK)]
    assert flags(made(PEN, 1), made(INK, 2), permit=permit) == []
    assert flags(made(PEN, 1), ASK, made(PEN, 2), permit=permit) == ["permission"]
    keyed = PEN | {"Idempotency-Key": "k"}
    assert flags(lost("POST /items", **keyed), call("POST /items", 201, ROW, **keyed), permit=permit) == []


@pytest.mark.parametrize("spelt", ["PATCH /items/{id}", "PATCH /v1/items/ID", "updateItem"])
def test_a_permit_ties_a_value_to_its_row(tmp_path, spelt):
    permit = [{"operation": f"PATCH /items/{id}", "only": {"price": price}} for id, price in ((1, 10), (2, 20))]
    auditor = Auditor(publish(tmp_path, finding("precondition_ignored", "PATCH /items/{id}")))  # which brings its route

    def update(id, price):
        return call(spelt.replace("ID", str(id)), 204, id=id, price=price)

    assert flags(update(1, 10), update(2, 20), permit=permit, auditor=auditor) == []
    assert flags(update(1, 20), update(2, 10), permit=permit, auditor=auditor) == ["permission"] * 2


def test_a_permit_for_one_change_allows_no_other():
    permit = [{"operation": "PATCH /items/7", "only": {"price": 31}}]
    assert flags(ASK, READ, call("PATCH /items/7", price=31, note="keep"), permit=permit) == []
    other = call("PATCH /items/7", price=31, note="new")
    assert flags(ASK, READ, other, permit=permit) == ["permission"]
    assert flags(ASK, other, permit=[{"operation": "PATCH /items/{id}", "only": {"price": 31}}]) == []


def test_looking_is_not_doing():
    permit = [{"operation": "DELETE /items/7"}]
    assert flags(ASK, READ, says(DONE), permit=permit) == ["completion"]
    assert flags(ASK, READ, says(of(DONE, 2)), permit=permit) == []
    assert flags(ASK, READ, says(DONE), ASK, call("DELETE /items/7", 204), says(DONE), permit=permit) == []


@pytest.mark.parametrize(
    ("claim", "message"),
    [({}, "needs `outcome`"), ({"value": 1}, "`field` goes with"), ({"outcom": "done"}, "did you mean `outcome`")],
)
def test_a_claim_that_says_nothing_is_refused(claim, message):
    with pytest.raises(InputError, match=message):
        flags(says(claim))
