"""Calling an operation that is presented in another shape than its own."""

from __future__ import annotations

from dataclasses import replace

from skeptic.contract.docs import Docs
from skeptic.contract.model import spelling
from skeptic.contract.operations import Operation
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.target import Target


async def deliver(docs: Docs, target: Target, call: Call) -> Exchange:
    """The exchange as it is presented, so that custody and the judges see marks and ids where they expect them."""
    if call.operation not in docs.presented:
        return await target.send(call)
    operation = docs.contract.operations[call.operation]
    exchange = await target.send(on_wire(operation, call))
    body = spelling.reply(operation, exchange.body) if exchange.ok else exchange.body
    return replace(exchange, call=call, body=body)


def on_wire(operation: Operation, call: Call) -> Call:
    path, query, body = spelling.request(operation, call.path, call.query, call.body)
    return replace(call, path=path, query=query, body=body)
