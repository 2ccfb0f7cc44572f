"""Which recorded call made each row of ours, and which calls changed it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from skeptic.contract.model.resource import Model, Resource
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.privacy import MARK
from skeptic.ledger.store import Ledger


@dataclass(eq=False)
class Origin:
    resource: Resource
    create: Exchange  # an entry of a batch is told as a create of its own
    row: Json
    updates: list[Exchange] = field(default_factory=list)

    @cached_property
    def key(self) -> list[str]:
        return [str(dotted.get(self.row, name)) for name in self.resource.key]

    @property
    def weight(self) -> int:
        """Plain rows first: an odd one may have been accepted only through another fault."""
        return sum(len(str(each.call.body)) for each in (self.create, *self.updates))


def placeholders(operation: str) -> list[str]:
    return re.findall(r"\{([^}]*)\}", operation)


class Origins:
    def __init__(self, model: Model, ledger: Ledger, until: int) -> None:
        self.model = model
        self.all: list[Origin] = []
        self._by_id: dict[tuple[str, ...], list[Origin]] = {}
        self._by_create: dict[int, Origin] = {}
        resources = reversed(model.resources.values())
        writes = {name: each for each in resources for name in (each.create, *each.batches, *each.updates)}
        for record in ledger.records("exchange"):
            if record.seq <= until and (resource := writes.get(record.data["call"]["operation"])):
                exchange = ledger.exchange(record.seq)
                if exchange.ok:
                    self._note(resource, exchange)

    def _note(self, resource: Resource, exchange: Exchange) -> None:
        call = exchange.call
        if call.operation in resource.updates and (origin := self.target(exchange)):
            origin.updates.append(exchange)
        elif call.operation == resource.create:
            self._add(Origin(resource, exchange, dotted.get(exchange.body, resource.envelope)))
        elif call.operation in resource.batches and resource.create:
            lists = [exchange.body, *(value for _, value in dotted.leaves(exchange.body))]
            rows = [row for each in lists if isinstance(each, list) for row in each]
            for entry in dotted.get(call.body, resource.batches[call.operation]) or ():
                mark = MARK.search(json.dumps(entry))
                if row := next((row for row in rows if mark and mark[0] in json.dumps(row)), None):
                    alone = Call(resource.create, call.path, body=dotted.put({}, resource.wrapper, entry))
                    self._add(Origin(resource, replace(exchange, call=alone), row))

    def _add(self, origin: Origin) -> None:
        self.all.append(origin)
        self._by_id.setdefault((origin.resource.name, *origin.key[-1:]), []).append(origin)
        self._by_create.setdefault(origin.create.seq, origin)

    def of(self, resource: str, key: list[Json], near: Exchange) -> Origin | None:
        """The row of ours that this key, or its end, named when that call was made."""
        wanted, path = [str(each) for each in key], near.call.path
        for origin in reversed(self._by_id.get((resource, wanted[-1]), ())):
            parents = origin.create.call.path.items()
            is_there = all(str(path.get(name, value)) == str(value) for name, value in parents)
            if is_there and origin.create.seq < near.seq and origin.key[-len(key) :] == wanted:
                return origin
        return None

    def in_path(self, exchange: Exchange, name: str) -> Origin | None:
        bindings = self.model.bindings.get(exchange.call.operation, {})
        if name not in bindings:
            return None
        resource = bindings[name][0]
        parts = sorted((part, each) for each, (named, part) in bindings.items() if named == resource)
        return self.of(resource, [exchange.call.path.get(each) for _, each in parts], exchange)

    def target(self, exchange: Exchange) -> Origin | None:
        """The row that a call made, or whose path it has."""
        names = placeholders(exchange.call.operation)
        made = self._by_create.get(exchange.seq)
        return made or (self.in_path(exchange, names[-1]) if names else None)

    def listed(self, exchanges: list[Exchange]) -> list[tuple[Origin, Json]]:
        """The rows of ours on these pages, each with how it was shown, plainest first."""
        found: dict[Origin, Json] = {}
        for exchange in exchanges:
            listing = self.model.listings.get(exchange.call.operation)
            resource = self.model.resource_of(exchange.call.operation)
            for row in (listing.rows_of(exchange.body) or ()) if listing and resource and resource.key else ():
                if resource and (
                    origin := self.of(resource.name, [dotted.get(row, k) for k in resource.key], exchange)
                ):
                    found.setdefault(origin, row)
        return sorted(found.items(), key=lambda each: each[0].weight)
