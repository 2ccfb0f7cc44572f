"""Probes and their exchanges as they may be shown: requests made public, replies reduced to a digest."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, replace
from typing import TypedDict

from skeptic.beliefs.report import ProbeRecord, Reading, Report
from skeptic.contract.model.actions import chosen_by, tool_of
from skeptic.contract.model.from_tools import arguments
from skeptic.contract.operations import Operation
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.privacy import MARK, public
from skeptic.ledger.store import Ledger
from skeptic.publish.rivals import why_ruled_out
from skeptic.publish.text import plain, printable, shorten
from skeptic.targets.http.target import curl
from skeptic.targets.presented import on_wire

FORMAT = 1
SHOWN = 12  # exchanges of one reading; a walk or a burst may have hundreds
_FIELDS = 24


class Digest(TypedDict):
    label: str
    seq: int
    after: float  # seconds since the first call that is shown
    operation: str
    request: str  # a curl line, or a tool's name and arguments
    status: int | None
    rows: int | None
    fields: list[str]


def digests(report: Report, ledger: Ledger, reading: Reading, limit: int = SHOWN) -> list[Digest]:
    """The exchanges that best show what a reading saw, in the order in which they were made."""
    sample = _sample(ledger, reading, limit)
    began = min((exchange.started for _, exchange in sample), default=0)
    return [_digest(report, ledger, label, exchange, began) for label, exchange in sample]


def answer(digest: Digest) -> str:
    """The reply in a few words."""
    rows = digest["rows"]
    status = "no answer" if digest["status"] is None else str(digest["status"])
    return status if rows is None else f"{status}, {rows} row{'' if rows == 1 else 's'}"


def telling(probe: ProbeRecord) -> Reading | None:
    """The reading to reproduce: the first that saw a difference. A probe's other readings repeat its calls."""
    differing = (reading for reading in probe.readings if reading.outcome == "differs")
    return next(differing, next(iter(probe.readings), None))


def outline(probe: ProbeRecord) -> dict[str, Json]:
    """A probe without its exchanges."""
    return {
        "id": probe.id,
        "at": probe.at,
        "step": probe.step,
        "check": probe.check,
        "template": probe.template,
        "operation": probe.operation,
        "parameter": probe.parameter,
        "invalidated": probe.invalidated,
        **({"varied": probe.varied} if probe.varied else {}),
        "rivals": [asdict(each) | {"ruled_out": why_ruled_out(each, probe.readings)} for each in probe.rivals],
        "readings": [
            {
                "outcome": each.outcome,
                "winner": each.winner,
                "summary": each.summary,
                "calls": len(each.exchanges),
                "observed": dict(each.observed),
            }
            for each in probe.readings
        ],
    }


def record(report: Report, ledger: Ledger, probe: ProbeRecord, *, exchanges: bool = True) -> dict[str, Json]:
    """A probe as it is published, with the exchanges of its telling reading."""
    reading = telling(probe) if exchanges else None
    return {
        "format": FORMAT,
        **outline(probe),
        "reading_shown": probe.readings.index(reading) if reading else None,
        "exchanges": digests(report, ledger, reading) if reading else [],
    }


def _sample(ledger: Ledger, reading: Reading, limit: int) -> list[tuple[str, Exchange]]:
    """The first exchange of each label and status, then the last, so that one 502 in 60 writes is not left out."""
    labels = {seq: label for label, seq in reading.exchanges}
    exchanges = [(labels[seq], ledger.exchange(seq)) for seq in labels]
    exchanges += [("its task", ledger.exchange(each.ending.read)) for _, each in exchanges if each.ending]
    exchanges.sort(key=lambda each: each[1].seq)
    roles: dict[tuple[str, int | None], list[int]] = {}
    for index, (label, exchange) in enumerate(exchanges):
        roles.setdefault((re.sub(r"\d+", "", label), exchange.status), []).append(index)
    ends = [places[0] for places in roles.values()] + [places[-1] for places in roles.values()]
    chosen = range(len(exchanges)) if len(exchanges) <= limit else sorted(list(dict.fromkeys(ends))[:limit])
    return [exchanges[index] for index in chosen]


def _digest(report: Report, ledger: Ledger, label: str, private: Exchange, began: float) -> Digest:
    key = private.call.operation
    listing, resource = report.model.listings.get(key), report.model.resource_of(key)
    operation = report.contract.operations.get(tool_of(key))
    rows = listing.rows_of(private.body) if listing else None
    place = listing.rows if listing else resource.envelope if resource else ""
    row = rows[0] if rows else dotted.get(private.body, place)
    exchange = public(replace(private, body=row), ledger)  # one row is enough for the names of its fields
    if operation and key in report.presented:
        exchange = replace(exchange, call=on_wire(operation, exchange.call))
    schema = operation.result.at(place) if operation and operation.result else None
    return {
        "label": plain(label),
        "seq": exchange.seq,
        "after": round(exchange.started - began, 1),
        "operation": key,
        "request": printable(_request(exchange, operation)),
        "status": exchange.status,
        "rows": None if rows is None else len(rows),
        "fields": _fields(exchange.body, schema and (schema.items or schema)),
    }


def _request(exchange: Exchange, operation: Operation | None) -> str:
    call = exchange.call
    if operation is None:  # the description has changed since
        return f"{exchange.method} {exchange.url}"
    if operation.method == "TOOL":
        sent = chosen_by(call.operation) | arguments(operation, call.path, call.query, call.body)
        return f"{operation.key} {json.dumps(sent)}"
    if operation.sent_as:  # an adapter reworded it, so curl could not repeat it
        return f"{exchange.method} {exchange.url}" + ("" if call.body is dotted.ABSENT else f" {json.dumps(call.body)}")
    return curl(exchange, operation)


def _fields(row: Json, schema: Schema | None) -> list[str]:
    """In someone else's row a name can be data too, such as a key of a map, so only documented ones are shown."""
    if not isinstance(row, dict):
        return []
    own = any(isinstance(value, str) and MARK.match(value) for value in row.values())
    names = [name for name in row if own or (schema and name in schema.properties)]
    return [shorten(plain(name), 60) for name in names[:_FIELDS]]
