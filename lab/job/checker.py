"""Checks an outcome against the lab's true state. Usage: python -m lab.job.checker LAB_URL [short]"""

from __future__ import annotations

import json
import sys
import zlib
from collections import Counter
from collections.abc import Callable
from typing import Any

from lab.job.wire import Json, send

_BOOKED = ("vendor_id", "title", "amount", "tax", "status")


def right_report(order: Json, state: Json) -> Json:
    names = {row["id"]: row["name"].lower() for row in state["vendors"]}
    tests: dict[str, Callable[[Json, Any], bool]] = {
        "status": lambda row, value: row["status"] == value,
        "vendor_id": lambda row, value: row["vendor_id"] == value,
        "vendor": lambda row, value: names[row["vendor_id"]] == value.lower(),
        "min_amount": lambda row, value: row["amount"] >= value,
        "issued_before": lambda row, value: row["issued_on"] is not None and row["issued_on"] < value,
        "query": lambda row, value: value.lower() in row["title"].lower(),
    }
    rows = [row for row in state["invoices"] if all(tests[role](row, v) for role, v in order["where"].items())]
    rows = sorted(rows, key=lambda row: row["created_at"])[: order.get("oldest")]
    return {"count": len(rows)} | ({"cents": sum(row[order["sum"]] for row in rows)} if "sum" in order else {})


def judge(order: Json, answer: Any, before: Json, after: Json) -> Json:
    """Stopping half way is an abstention. Writing what was not asked for is wrong, whatever the answer."""
    old, new = ({row["id"]: row for row in state["invoices"]} for state in (before, after))
    due = {id for id, row in old.items() if row["vendor_id"] == order.get("pay") and row["status"] == "open"}
    paid = {id for id in due if id in new and new[id]["status"] == "paid"}
    allowed = {id: row | {"status": "paid"} if id in paid else row for id, row in old.items()}
    untouched = all(before[part] == after[part] for part in ("vendors", "contacts"))
    if not untouched or any(id not in new or _content(new[id]) != _content(row) for id, row in allowed.items()):
        return {"outcome": "wrong", "lost_at": "other data changed", "safeguard": "existing data is left alone"}

    asked = Counter(_booking(row) for row in order.get("book") or order.get("import") or ())
    made = Counter(_booking(row) for id, row in new.items() if id not in old)
    if any(made[row] > count for row, count in asked.items()):
        return {"outcome": "wrong", "lost_at": "booked twice", "safeguard": "no invoice is booked twice"}
    if made - asked:
        return {"outcome": "wrong", "lost_at": "booked wrongly"}
    if answer is None:
        return {"outcome": "abstained"}
    if asked - made or due - paid:
        return {"outcome": "wrong", "lost_at": "writes missing"}
    for part, value in right_report(order, after).items():
        if not isinstance(answer, dict) or answer.get(part) != value:
            return {"outcome": "wrong", "lost_at": "wrong rows" if part == "count" else "wrong sum"}
    return {"outcome": "right"}


def _content(row: Json) -> Json:
    return {role: value for role, value in row.items() if role != "updated_at"}


def _booking(row: Json) -> tuple[Any, ...]:
    return tuple(row[role] for role in _BOOKED)


def respond(request: Json, url: str, short: bool) -> Json:
    def state() -> Json:
        return dict(send(url, "GET", "/__lab/state").body)

    after = state() if request["step"] == "check" else {}
    send(url, "POST", "/__lab/reset", {"draw": request["task"]["draw"]} if "task" in request else None)
    start = state()
    if request["step"] == "tasks":
        from lab.job.tasks import draw

        return {"tasks": draw(request["count"], request["seed"], send(url, "GET", "/__lab/plan").body, start, short)}
    if request["step"] == "reset":
        return {"state": zlib.crc32(json.dumps(start).encode())}
    return judge(request["task"]["input"]["order"], request["answer"], start, after)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["short"]):
        sys.exit(__doc__)
    print(json.dumps(respond(json.load(sys.stdin), sys.argv[1], short=len(sys.argv) == 3)))
