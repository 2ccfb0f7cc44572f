"""A run that recorded traffic guides."""

from __future__ import annotations

import dataclasses
from collections.abc import Awaitable, Callable
from pathlib import Path

from skeptic.ledger.store import Ledger
from skeptic.loop.opening import Opened
from skeptic.loop.results.next_steps import counted
from skeptic.rig.traffic import guide
from skeptic.rig.traffic.guide import Guide

_SOURCE = "traffic"
NEEDS_DOCS = (
    "Traffic shows what calls did, but holds no promise to test, so --traffic needs a description too. "
    "Name an OpenAPI file or a Postman collection; for Python functions, use --tools instead."
)


async def with_traffic(opener: Callable[[], Awaitable[Opened]], path: Path) -> Opened:
    opened = await opener()
    try:
        return dataclasses.replace(opened, traffic=guide.read(path, opened.docs, opened.target.name))
    except BaseException:
        await opened.target.aclose()
        raise


def hint(ledger: Ledger, traffic: Guide) -> None:
    """A recorded reply that looks wrong says where to look first, for this run alone. It is never evidence."""
    hints = (each.data for each in ledger.records("hint") if each.data.get("from") == _SOURCE)
    stands = {(each["operation"], each["kind"]): not each.get("withdrawn") for each in hints}
    for operation, kind in dict.fromkeys([*stands, *traffic.odd]):
        is_due = (operation, kind) in traffic.odd
        if stands.get((operation, kind), False) != is_due:
            data = {"kind": kind, "operation": operation, "parameter": None, "from": _SOURCE}
            ledger.append("hint", data | ({} if is_due else {"withdrawn": True}))


def account(traffic: Guide) -> list[str]:
    """For the user, if there was any traffic."""
    calls, operations = counted(traffic.uses.total(), "call"), counted(len(traffic.uses), "operation")
    line = f"The traffic had {calls} to {operations}; {traffic.entries - traffic.uses.total():,} more were ignored."
    return [line] * bool(traffic.entries)
