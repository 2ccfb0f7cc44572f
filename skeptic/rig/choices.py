"""Ordinary values vary from one create to the next. This keeps that from being taken for the cause of a refusal."""

from __future__ import annotations

from collections import defaultdict

from skeptic.contract.docs import Docs
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.ledger.exchange import Exchange
from skeptic.rig.session import Caller


class Choices:
    def __init__(self, docs: Docs) -> None:
        self._docs = docs
        self._turns: dict[int, int] = {}  # of each refused create, by its place in the ledger
        self._accepted: dict[str, dict[str, Json]] = {}
        self._in_vain: set[str] = set()
        # By operation: required choices that vary no more, since another of their values was refused.
        self.steady: dict[str, dict[str, Json]] = defaultdict(dict)

    def saw(self, exchange: Exchange, turn: int) -> None:
        if exchange.ok:
            self._accepted.setdefault(exchange.call.operation, self._made_in(exchange))
        elif not exchange.noise:
            self._turns[exchange.seq] = turn

    def turn_refused(self, caller: Caller, operation: str) -> int | None:
        """What gives a control the same ordinary values as the call that it is the control of."""
        refused = (each.seq for _, each in reversed(caller.seen) if each.call.operation == operation)
        return next((self._turns[seq] for seq in refused if seq in self._turns), None)

    def instead(self, refusal: Exchange, given: set[str]) -> dict[str, Json]:
        """Choices that were accepted, where this create made others. They are worth one try."""
        operation, made = refusal.call.operation, self._made_in(refusal)
        others = {
            path: value
            for path, value in self._accepted.get(operation, {}).items()
            if path not in given and made.get(path, value) != value
        }
        return others if refusal.rejected and operation not in self._in_vain else {}

    def tried(self, exchange: Exchange, choices: dict[str, Json]) -> None:
        if exchange.ok:
            self.steady[exchange.call.operation] |= choices
        elif not exchange.noise:
            self._in_vain.add(exchange.call.operation)

    def _made_in(self, exchange: Exchange) -> dict[str, Json]:
        form = self._docs.form(exchange.call.operation)
        sent = {
            path: dotted.get(exchange.call.body, path)
            for path, each in form.items()
            if each.schema.enum or each.schema.type == "boolean"
        }
        return {path: value for path, value in sent.items() if value is not ABSENT}
