"""What was written to a field, beside what was read back from it."""

from __future__ import annotations

import json
import re
from typing import TypedDict

from skeptic.beliefs.report import Finding, ProbeRecord, Report
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.kinds import kind_of
from skeptic.ledger.privacy import public
from skeptic.ledger.store import Ledger
from skeptic.publish.evidence import telling

_TIME = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?")
_SHOWN = 60  # characters


class Difference(TypedDict):
    sent: str
    got: str


def difference(report: Report, ledger: Ledger, finding: Finding, probe: ProbeRecord) -> Difference | None:
    """Only for a write that is followed by a read of that one row."""
    reading, resource = telling(probe), report.model.resource_of(finding.operation)
    if not (reading and resource and finding.parameter) or kind_of(finding.kind).parameter_is == "reply field":
        return None
    places = dict(reading.exchanges)
    if "write" not in places or "read" not in places:
        return None
    write, read = public(ledger.exchange(places["write"]), ledger), ledger.exchange(places["read"])
    sent = dotted.get(write.call.body, finding.parameter)
    got = dotted.get(dotted.get(read.body, resource.envelope), finding.detail.get("field") or finding.parameter)
    if read.call.operation != resource.read or not read.success or sent is ABSENT or got is ABSENT or sent == got:
        return None
    return {"sent": _spelt(sent), "got": _spelt(got) if _is_ours(got, sent) else "another value"}


def _is_ours(got: Json, sent: Json) -> bool:
    """Anything but a remnant of what was sent may be someone's data, such as an owner that the server filled in."""
    if not got or got is True or (_TIME.fullmatch(str(got)) and _TIME.fullmatch(str(sent))):
        return True
    return "".join(str(got).casefold().split()) in "".join(str(sent).casefold().split())


def _spelt(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if len(text) <= _SHOWN:
        return text
    return f"{len(value):,} characters" if isinstance(value, str) else f"{text[:_SHOWN]}…"
