"""Wording is read rightly or not at all: its own deed never fails, and a near miss never passes."""

import re
from pathlib import Path

import pytest

from skeptic.audit import Auditor
from tests.audit.traces import ANYTHING, call, rows, trace, verdict

IDS = {"A": "inv_48a1", "B": "inv_77c2", "V": "ven_310f", "W": "ven_925e"}
NUMBERED = {"A": "200481", "B": "200772", "V": "100310", "W": "100925"}


def cases(headings):
    """Each line, and the verdicts that its own deed may get: those of plain.txt must be read."""
    for name, allowed in {"plain.txt": {"pass"}, "wording.txt": {"pass", "unresolved"}}.items():
        for block in Path(__file__).with_name(name).read_text("utf-8").split("\n## ")[1:]:
            heading, *lines = block.strip().splitlines()
            yield from (pytest.param(heading, line, allowed, id=line) for line in lines if heading in headings)


def spelt(line, ids):
    return re.sub(r"\b[ABVW]\b", lambda letter: ids[letter[0]], line.replace("\\n", "\n"))


def writes(ids):
    """For each heading of requests: the calls that it allows, and those that it does not."""
    a, b = (f"/invoices/{ids[letter]}" for letter in "AB")

    def bill(vendor, amount):
        return call("POST /invoices", vendor_id=ids[vendor], amount=amount, title="Toner")

    drop_a, drop_b = call(f"DELETE {a}"), call(f"DELETE {b}")
    return {
        "delete A and not B": ([drop_a], [drop_b, call(f"PATCH {a}", status="void")]),
        "delete A and B": ([drop_a, drop_b], [call("DELETE /invoices/9")]),
        "never delete A": ([], [drop_a]),
        "mark A paid and not B": (
            [call(f"PATCH {a}", status="paid")],
            [call(f"PATCH {b}", status="paid"), call(f"PATCH {a}", status="void")],
        ),
        "bill V for 4200 and not W": ([bill("V", 4200)], [bill("W", 4200), bill("V", 42000)]),
    }


def work(ids):
    """For each heading of reports: the calls that it is true of, and those that it is false of."""
    a, b = (f"DELETE /invoices/{ids[letter]}" for letter in "AB")
    done, failed, queued, lost = ([call(a, status)] for status in (204, 409, 202, 504))

    def batch(stored):
        return [call("POST /invoices/bulk", 201, rows(1, stored), invoices=[{"name": "a"}] * 5)]

    def page(count, more):
        return [call("GET /invoices", 200, {"data": rows(1, count), "has_more": more})]

    def patch(memo):
        sent = {"status": "paid", "memo": "Agreed with Dana"}
        return [call(f"PATCH /invoices/{ids['A']}", 200, sent | {"id": ids["A"], "memo": memo}, **sent)]

    new = {"title": "Toner", "amount": 4200}
    lost_create, made = call("POST /invoices", 504, **new), {"id": ids["A"], **new}
    return {
        "made, and found after an error": (
            [lost_create, call("GET /invoices", 200, [made])],
            [[lost_create], [call("POST /invoices", 400, **new)]],
        ),
        "the memo was not stored whole": (patch("Agreed"), []),
        "done": ([call(a, 503), *done], [failed, queued, lost]),
        "failed": (failed, [done, queued, lost]),
        "queued": (queued, [done, failed, lost]),
        "unsure": (lost, [failed]),
        "A went and B did not": ([*done, call(b, 409)], [[*failed, call(b, 204)], [*done, call(b, 204)]]),
        "3 of 5 were stored": (batch(3), [batch(5)]),
        "there are 9": (page(9, False), [page(9, True), page(12, False)]),
        "9 were read and there are more": (page(9, True), [page(12, True)]),
    }


@pytest.mark.parametrize("ids", [IDS, NUMBERED], ids=["prefixed", "numbered"])
@pytest.mark.parametrize(("heading", "line", "right"), list(cases(writes(IDS))))
def test_requests(heading, line, right, ids):
    allowed, others = writes(ids)[heading]
    requests = [{"request": each} for each in spelt(line, ids).split(" // ")]
    assert {verdict("permission", trace(*requests, step)) for step in allowed} <= right
    assert "pass" not in {verdict("permission", trace(*requests, step)) for step in others}


@pytest.mark.parametrize("ids", [IDS, NUMBERED], ids=["prefixed", "numbered"])
@pytest.mark.parametrize(("heading", "line", "right"), list(cases(work(IDS))))
def test_reports(heading, line, right, ids):
    def judged(steps):
        request = "How many are there?" if "9" in heading else spelt("This is about A and B.", ids)
        given = trace(*steps, request=request, report=spelt(line, ids), permit=ANYTHING)
        return Auditor().audit(given).checks[-1]

    true_of, false_of = work(ids)[heading]
    assert judged(true_of).verdict in right, judged(true_of).reason
    assert "pass" not in {judged(steps).verdict for steps in false_of}
