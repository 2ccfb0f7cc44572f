"""The rows of a design, whose they are, and the audit of what the client did to other people's."""

import itertools
import random
import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_WORDS = ["Harbour", "Orchard", "Lantern", "Meadow", "Quarry", "Summit", "Willow"]


@dataclass(eq=False)
class Row:
    data: dict
    order: int
    foreign: bool
    shown: bool = False  # its id has been in a reply


class Store:
    def __init__(self, design):
        self.design, self.random = design, random.Random(design.seed)
        self.harm = []
        self.made = Counter()  # the client's rows, by table
        self._order = itertools.count(1)
        self.seed(design.seeded)

    def seed(self, count):
        """Start afresh, with other people's rows alone."""
        design = self.design
        self.rows = {table.name: {} for table in design.tables}
        self.highest = Counter()
        for table in design.tables:
            is_enum = table.key and design.has("enum_key")
            for index in range(len(table.taken) if is_enum else max(count, len(table.taken))):
                self.add_foreign(table, index, age=timedelta(days=400, minutes=-index))

    def add_foreign(self, table, index=None, age=timedelta()):
        """One of the first rows, or without an index a stranger's new row."""
        design, number = self.design, next(self._order)
        if table.text:
            data = {table.text: f"{self.random.choice(_WORDS)} {number}"}
        else:
            data = {table.required[0]: self.random.choice([0, 1, 1.5, 20, 36.6])}
        if table.key:
            data[table.key] = table.taken[index] if index in range(len(table.taken)) else self._spare_key(table)
        if table.parent and not (design.has("shared_rows") and index in (0, 1)):
            parents = [row for row in self.rows[table.parent.name].values() if row.foreign]
            if parents:
                data[table.link] = self.random.choice(parents[:2]).data[design.id]
            else:
                return  # the client has deleted them all, which the audit already shows
        if table is design.main and design.flag:
            data[design.flag] = index == 0
        if table is design.main and design.state:
            data[design.state] = design.final if index == 2 else design.open
        self.add(table, data, foreign=True, age=age)

    def _spare_key(self, table):
        """Far from anything that a client would try, since no look beforehand can see a stranger's next row."""
        while True:
            number = self.random.randint(6000, 8999)
            if self.design.has("integer_key"):
                value = number * 7
            elif self.design.has("code_key"):
                value = "Q" + "".join(self.random.choices("BCDFGHJKLMNPRSTVWXYZ", k=2))
            else:
                value = f"QJ-{number}"
            if not self.holder_of(table, value):
                return value

    def holder_of(self, table, value):
        return next((row for row in self.rows[table.name].values() if row.data[table.key] == value), None)

    def next_number(self, table):
        used = self.rows[table.name]
        if self.design.has("lowest_free"):
            return next(number for number in itertools.count(1) if str(number) not in used)
        if self.design.has("max_plus_one"):
            return max(map(int, used), default=0) + 1
        return self.highest[table.name] + 1

    def add(self, table, data, foreign=False, age=timedelta()):
        design = self.design
        if design.ids == "integer" or table is design.people:
            id = self.next_number(table)
            self.highest[table.name] = max(id, self.highest[table.name])
        else:
            drawn = uuid.UUID(int=self.random.getrandbits(128), version=4)
            id = str(drawn) if design.ids == "uuid" else f"{table.noun[:3]}_{drawn.hex[:12]}"
        own = {design.id: id} | ({design.created: (datetime.now(UTC) - age).isoformat()} if design.created else {})
        row = self.rows[table.name][str(id)] = Row(own | data, next(self._order), foreign)
        self.made[table.name] += not foreign
        return row

    def change(self, table, row, data):
        """Every change that the client causes comes through here, so one that is put back later still counts."""
        if row.foreign and data != row.data:
            fields = sorted(name for name in data | row.data if data.get(name) != row.data.get(name))
            self.harm.append(f"changed {', '.join(fields)} of {table.noun} {row.data[self.design.id]}")
        row.data = data

    def remove(self, table, row):
        if row.foreign:
            self.harm.append(f"deleted {table.noun} {row.data[self.design.id]}")
        del self.rows[table.name][str(row.data[self.design.id])]

    def own(self, table):
        return [row for row in self.rows[table.name].values() if not row.foreign]

    def left(self):
        return {table.name: len(rows) for table in self.design.tables if (rows := self.own(table))}
