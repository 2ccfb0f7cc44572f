"""One write of some values, and the reads after it."""

from __future__ import annotations

from skeptic.contract.model import identity
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.experiments.checks import Probe
from skeptic.experiments.writes import changes, quoted
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies
from skeptic.rig.session import Caller
from skeptic.targets.custody.holdings import Row

_ATTEMPTS = 5


def is_held(value: Json, before: Json) -> bool:
    """Whether a read would show the value even if the write did nothing."""
    return compare.same(value, before) or (compare.is_empty(value) and compare.is_empty(before))


class Write:
    def __init__(self, probe: Probe, caller: Caller) -> None:
        self.rows, self.resource, self.operation = probe.rows, probe.resource, probe.check.operation
        self.caller = caller
        self.notes: dict[str, Json] = {}
        self.answer: Exchange | None = None
        self.after: dict[str, Json] = {}
        self.row: Row | None = None

    async def create(self, values: dict[str, Json]) -> Write:
        plain = await self.rows.plain(self.resource)
        for attempt in range(_ATTEMPTS):
            made = await self.rows.create(self.caller, self.resource, values=values, label="write", attempts=1)
            if not (made.exchange.noise and made.intent) or attempt == _ATTEMPTS - 1:
                break
            # With the same marks, the next attempt's row could be taken for this one's.
            self.caller.seen = [(name, each) for name, each in self.caller.seen if each is not made.exchange]
            marks = self.rows.custody.sole_marks(made.intent)
            values = {path: v if v is ABSENT else self.rows.custody.remarked(v, marks) for path, v in values.items()}
        self.answer, self.notes = made.exchange, {"before": self._of(plain, values), "sent": values}
        if made.row:
            self.row, self.notes["key"] = made.row, made.row.key
            self.after = await self.rows.finder.read_back(self.caller, made.row, "read") or {}
        return self

    async def update(self, row: Row, values: dict[str, Json]) -> Write:
        """A second field is changed too, so that a stale read cannot pass for an ignored write."""
        others = bodies.editable(self.rows.docs, self.operation, self.rows.recipes[self.resource.name])
        spare = [each for each in others if each.path not in values][:1]
        witness = {each.path: await self.rows.fresh(self.operation, each) for each in spare}
        self.notes = {"before": self._of(row.data, values), "sent": values, "key": row.key, "witness": witness}
        self.row = row
        self.answer = await self.rows.update(self.caller, self.operation, row, values | witness)
        if self.answer.ok:
            echo = self._of(identity.row_in(self.answer.body, self.resource), values)
            news = {path: value for path, value in echo.items() if value != self.notes["before"].get(path)}
            # Of several values one may be changed, so any new one shows that the write has landed.
            singles = [
                {path: v} for path, v in values.items() if not is_held(v, self.notes["before"].get(path, ABSENT))
            ]
            signs = [self.rows.shows(self.resource, each) for each in (witness, values, news, *singles) if each]
            is_fresh = signs[0] if witness else lambda data: any(sign(data) for sign in signs)
            self.after = await self.rows.finder.read_back(self.caller, row, "read", is_fresh) or {}
        return self

    def _of(self, data: Json, values: dict[str, Json]) -> dict[str, Json]:
        found = {path: dotted.get(data, identity.row_field(path, self.resource)) for path in values}
        return {path: value for path, value in found.items() if value is not ABSENT}

    def kept(self, path: str) -> bool:
        reads = [each for label, each in self.caller.seen if label == "read"]
        if reads and quoted.shows(quoted.of(self.rows.docs, reads[-1], path), self.notes["sent"].get(path)):
            return True
        stored = self._of(self.after, {path: None})
        return path in stored and path in self.notes["sent"] and changes.is_kept(self.notes["sent"][path], stored[path])

    def stored(self, path: str) -> Json:
        return self.rows.field_of(self.after, self.resource, path)
