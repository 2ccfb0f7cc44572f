"""Other people's rows, as replies have shown them, and what they say about a value that we might send."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from skeptic.contract.docs import Docs
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.store import PRUNED, Ledger
from skeptic.targets.custody.replies import Key, Scope, as_text, has_key, rows_in

_MOST = 5000  # rows of one resource


def spelt(value: Json) -> str:
    """A value as a server might compare it."""
    if isinstance(value, dict) and "id" in value:
        return spelt(value["id"])
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.strip().casefold() if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)


@dataclass(eq=False)
class Sighting:
    parents: Scope  # as far as the call that showed it names them
    data: dict[str, Json]
    first: float = 0  # when the reply came

    @cached_property
    def _by_name(self) -> dict[str, Json]:
        leaves = sorted(dotted.leaves(self.data), key=lambda leaf: -leaf[0].count("."))
        return {dotted.last(path): value for path, value in leaves}

    @cached_property
    def texts(self) -> set[str]:
        return {spelt(value) for value in self._by_name.values() if isinstance(value, str)}

    def value(self, field: str) -> Json:
        """A field may be served deeper in the row than it is sent."""
        value = dotted.get(self.data, field)
        return self._by_name.get(dotted.last(field), ABSENT) if value is ABSENT else value


@dataclass(frozen=True)
class Census:
    """A walk through a listing, made before writing."""

    record: int
    parents: Scope
    exchanges: Sequence[Exchange]
    rows: Sequence[Json]
    complete: bool

    def lacks(self, resource: Resource, key: Key) -> bool:
        return self.complete and not any(has_key(resource, row, key) for row in self.rows)

    def covers(self, scope: Scope) -> bool:
        return all(as_text(scope.get(name, ())) == as_text(key) for name, key in self.parents.items())


class Sightings:
    def __init__(self, docs: Docs, ledger: Ledger) -> None:
        self.docs, self.ledger = docs, ledger
        self.strangers: dict[str, dict[str, Sighting]] = defaultdict(dict)
        self.censuses: dict[str, list[Census]] = defaultdict(list)  # the first and the latest for each place
        self._no_keys: dict[str, list[frozenset[str]]] = defaultdict(list)

    def saw(self, resource: Resource, parents: Scope, key: Key | None, data: dict[str, Json], at: float) -> None:
        known, name = self.strangers[resource.name], repr((sorted(parents.items()), key or data))
        if name in known:
            if data != known[name].data:
                known[name] = Sighting(parents, known[name].data | data, known[name].first)
        elif len(known) < _MOST:
            known[name] = Sighting(parents, data, at)

    def of(self, resource: Resource) -> list[Sighting]:
        return list(self.strangers[resource.name].values())

    def at(self, resource: Resource, key: Key) -> list[Sighting]:
        return [each for each in self.strangers[resource.name].values() if has_key(resource, each.data, key)]

    def forget(self, resource: Resource, sightings: Sequence[Sighting]) -> None:
        if sightings:
            known = self.strangers[resource.name]
            self.strangers[resource.name] = {name: each for name, each in known.items() if each not in sightings}

    def counted(self, resource: Resource, parents: Scope, exchanges: Sequence[Exchange], *, complete: bool) -> Census:
        data = {"resource": resource.name, "scope": parents, "exchanges": [each.seq for each in exchanges]}
        census = self._census(self.ledger.append("census", data | {"complete": complete}), parents, exchanges, complete)
        known = self.censuses[resource.name]
        for stale in [each for each in known if each.parents == parents][1:]:
            known.remove(stale)
        known.append(census)
        return census

    def recalled(self, resource: Resource, wanted: Callable[[int], bool]) -> list[Census]:
        """Those of the ledger's censuses whose records are wanted, from whichever sitting."""
        found = []
        for record in self.ledger.records("census"):
            if record.data["resource"] == resource.name and wanted(record.seq):
                exchanges = [self.ledger.exchange(seq) for seq in record.data["exchanges"]]
                complete = record.data["complete"] and all(each.error != PRUNED for each in exchanges)
                parents = {name: tuple(key) for name, key in record.data["scope"].items()}
                found.append(self._census(record.seq, parents, exchanges, complete))
        return found

    def places(self) -> list[Scope]:
        """Where any sitting has looked before writing."""
        scopes = (record.data["scope"] for record in self.ledger.records("census"))
        return list({repr(each): {name: tuple(key) for name, key in each.items()} for each in scopes}.values())

    def _census(self, record: int, parents: Scope, exchanges: Sequence[Exchange], complete: bool) -> Census:
        return Census(
            record, parents, exchanges, [row for each in exchanges for row in rows_in(self.docs, each)], complete
        )

    def latest(self, resource: Resource, scope: Scope) -> Census | None:
        return next((each for each in reversed(self.censuses[resource.name]) if each.covers(scope)), None)

    def is_no_key(self, resource: Resource, fields: Iterable[str], ours: Callable[[], Iterable[Sighting]]) -> bool:
        """Whether two rows in one place agree in all of these fields, so that no part of them can name a row."""
        wanted = frozenset(fields)
        if any(wanted <= each for each in self._no_keys[resource.name]):
            return True
        names = sorted(wanted)
        seen: dict[str, str] = {}
        for each in (*ours(), *self.of(resource)):
            values = [each.value(name) for name in names]
            if any(value is ABSENT or value is None or value == "" for value in values):
                continue
            # One row may have been seen both in a listing under its parent and in a wider one.
            name = repr([dotted.get(each.data, part) for part in resource.key])
            if seen.setdefault(repr((sorted(each.parents.items()), [*map(spelt, values)])), name) != name:
                self.cleared(resource, wanted)
                return True
        return False

    def cleared(self, resource: Resource, fields: Iterable[str]) -> None:
        self._no_keys[resource.name].append(frozenset(fields))


def in_common(values: Mapping[str, Json], row: Sighting) -> list[str]:
    """The fields in which a row has the value. A code counts wherever the row shows it, since it may be renamed."""
    return [
        name
        for name, value in values.items()
        if (held := row.value(name)) is not None
        and (spelt(value) in row.texts and isinstance(value, str) if held is ABSENT else spelt(value) == spelt(held))
    ]
