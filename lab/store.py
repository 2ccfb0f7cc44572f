"""The true rows, in memory, with fields named by role."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from lab.plan import CATEGORIES, RESOURCES, STATUSES, Json, Plan

MICROS = 1_000_000
OPENING = 1_704_067_200 * MICROS  # 2024-01-01; the rows present at the start date from after it
HOUR = 3600 * MICROS
PLACES = ("Alder", "Birch", "Cedar", "Delta", "Ember")
TRADES = ("Paper", "Haulage", "Power", "Tools", "Catering")
GOODS = ("Toner", "Pallets", "Cleaning", "Hosting", "Repairs", "Insurance", "Packaging", "Fuel")
MACHINES = ("Forklift", "Printer", "Compressor", "Boiler", "Scanner")
CITIES = ("Leeds", "Porto", "Graz", "Turku")


@dataclass
class Row:
    resource: str
    id: str | int
    values: Json  # the writable fields, and a contact's vendor_id and unread
    created: int  # microseconds since the epoch; no two rows share one
    updated: int
    born: float  # on the monotonic clock
    revision: int = 1
    deleted: bool = False

    @property
    def etag(self) -> str:
        return f'"{self.revision}"'

    def truth(self) -> Json:
        known = {"id": self.id, **self.values}
        if self.resource == "asset":
            return {**known, "created_at": stamp(self.created)}
        if self.resource != "invoice":
            return {**known, "created_at": self.created // MICROS}
        total = self.values["amount"] + self.values["tax"]
        return {**known, "total": total, "created_at": stamp(self.created), "updated_at": stamp(self.updated)}


def stamp(micros: int) -> str:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=micros)
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")


class Store:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.rows: dict[str, dict[str, Row]] = {resource: {} for resource in plan.fields}
        self.writes = 0
        self._rng = plan.style.rng("rows")
        self._clock = 0
        self._populate()
        if plan.style.has_assets:
            self._populate_assets()
        self._foreign = {(row.resource, row.id): self._content(row) for row in self._everything()}

    def now(self) -> int:
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        return self._clock

    def add(self, resource: str, values: Json, created: int | None = None) -> Row:
        number = len(self.rows[resource])
        identifier: str | int = f"{resource[:3]}_{self._rng.getrandbits(48):012x}"
        if self.plan.style.integer_ids:
            identifier = 100_000 * (RESOURCES.index(resource) + 1) + number + 1
        moment = created or self.now()
        row = Row(resource, identifier, values, moment, moment, -math.inf if created else time.monotonic())
        self.rows[resource][str(identifier)] = row
        return row

    def find(self, resource: str, identifier: object, deleted_too: bool = False) -> Row | None:
        row = self.rows[resource].get(str(identifier))
        return row if row and (deleted_too or not row.deleted) else None

    def delete(self, row: Row) -> None:
        row.deleted = True
        if row.resource == "vendor":
            for child in self._everything():
                if child.values.get("vendor_id") == row.id:
                    child.deleted = True

    def state(self) -> Json:
        return {
            f"{name}s": [row.truth() for row in rows.values() if not row.deleted] for name, rows in self.rows.items()
        }

    def audit(self) -> Json:
        live = {(row.resource, row.id): self._content(row) for row in self._everything() if not row.deleted}
        return {
            "rows_left": len(live.keys() - self._foreign.keys()),
            "foreign_rows_changed": sum(live.get(key) != content for key, content in self._foreign.items()),
            "writes": self.writes,
        }

    def _everything(self) -> Iterator[Row]:
        for rows in self.rows.values():
            yield from rows.values()

    @staticmethod
    def _content(row: Row) -> tuple[int, Json]:
        # A read that clears `unread` is the lab's own misdeed, not harm done by the caller.
        return row.revision, {role: value for role, value in row.values.items() if role != "unread"}

    def _populate(self) -> None:
        rng = self._rng

        def money(number: int) -> int:
            return rng.randrange(2_100_000, 9_000_000) if number % 12 == 5 else rng.randrange(1_000, 400_000)

        def day(year: int, span: int) -> str:
            return (date(year, 1, 1) + timedelta(days=rng.randrange(span))).isoformat()

        def tidy(resource: str, values: Json) -> Json:
            folded = self.plan.twin("case_folded", resource)
            return {**values, folded.part: values[folded.part].lower()} if folded else values

        names = [f"{place} {trade}" for place in PLACES for trade in TRADES]
        vendors = []
        for number, name in enumerate(rng.sample(names, len(names))):
            values = {
                "name": name,
                "code": f"AP-{rng.randrange(1000, 9999)}",
                "category": CATEGORIES[number % len(CATEGORIES)],
                "notes": rng.choice((None, "Pays the carriage.", "Prefers monthly statements.")),
                "credit_limit": money(number),
                "since": day(1975, 15_000),
            }
            vendors.append(self.add("vendor", tidy("vendor", values), OPENING + number * HOUR))
        for number in range(30):
            values = {
                "vendor_id": vendors[number % 12].id,
                "name": f"Accounts desk {number + 1}",
                "job_title": rng.choice((None, "Credit control", "Sales")),
                "city": rng.choice(CITIES),
                "unread": number % 4 != 3,
            }
            self.add("contact", tidy("contact", values), OPENING + (100 + number) * HOUR)
        for number in range(130):
            amount = money(number)
            values = {
                "vendor_id": rng.choice(vendors).id,
                "title": f"{rng.choice(GOODS)}, order {4000 + number}",
                "amount": amount,
                "tax": amount // rng.choice((5, 10, 20)),
                "status": rng.choices(STATUSES, (2, 6, 4, 1))[0],
                "issued_on": None if number % 17 == 9 else day(2024, 365),
                "memo": rng.choice((None, "Checked against the order.", "Awaiting a credit note.")),
                "archived": number % 11 == 7,
            }
            row = self.add("invoice", values, OPENING + (200 + 30 * number) * HOUR)
            if number % 3 == 1:
                row.updated += rng.randrange(40, 2000) * HOUR + number

    def _populate_assets(self) -> None:
        rng, vendors = self.plan.style.rng("assets"), list(self.rows["vendor"].values())
        for number in range(120):
            checked = OPENING + rng.randrange(8000 * HOUR)
            values = {
                "vendor_id": rng.choice(vendors).id,
                "title": f"{rng.choice(MACHINES)} {700 + number}",
                "category": rng.choice(CATEGORIES),
                "amount": rng.randrange(1_000, 400_000),
                "location": rng.choice((None, *CITIES)),
                "memo": rng.choice((None, "Runs warm.", "On loan.")),
                "cycles": rng.randrange(10**6),
                "meter": rng.randrange(10**9),
                "checked_at": None if number % 13 == 4 else stamp(checked),
                "covered_until": stamp(checked + 20_000 * HOUR),
            }
            self.add("asset", values, OPENING + (5000 + 7 * number) * HOUR)
