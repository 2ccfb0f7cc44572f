"""A read that uses something up is stopped, and one that merely varies is not."""

import asyncio
import random
import time
import uuid
from contextlib import aclosing

import pytest

from skeptic.contract.operations import Contract, Operation
from skeptic.ledger.exchange import Call
from skeptic.ledger.store import Ledger
from skeptic.targets.gate import Gate, Limits
from skeptic.targets.http.target import HttpTarget
from tests.support.server import Response, serve

CONTRACT = Contract("", "", "", {key: Operation(key, *key.split()) for key in ("GET /a", "POST /a")})
READ, WRITE = Call("GET /a"), Call("POST /a")
CALLS = 12


def rows(ids):
    return [{"id": each, "title": f"row {each}"} for each in ids]


def reads_that_arrive(directory, reply, calls):
    """`reply` is given the number of the read."""
    count = 0

    def handle(request):
        nonlocal count
        count += request.method == "GET"
        time.sleep(0.004)  # or a counter could be a clock in milliseconds
        answer = reply(count)
        return answer if isinstance(answer, Response) else Response(200, answer)

    async def main(url, ledger):
        async with aclosing(HttpTarget(CONTRACT, url, headers={})) as target:
            gate = Gate(target, ledger, policy=lambda _: None, limits=Limits(), is_read=READ.operation.__eq__)
            for call in calls:
                await gate.send(call)

    with serve(handle) as server, Ledger.open(directory, create=True) as ledger:
        asyncio.run(main(server.url, ledger))
    return count


CONSUMING = {
    "an inbox that empties": (lambda n: {"items": rows([1, 2]) if n == 1 else []}, 2),
    "a note that burns": (lambda n: {"text": "hello"} if n == 1 else Response(404, {}), 2),
    "a queue in batches": (lambda n: rows([2 * n, 2 * n + 1]), 3),
    "a queue with random ids": (lambda n: {"job": {"id": str(uuid.uuid4()), "task": f"task {n * n}"}}, 5),
    "a counter": (lambda n: {"value": 40 + n}, 3),
    "a serial": (lambda n: {"next": f"INV-2031-{n:04}"}, 3),
    "credits beside the rows": (lambda n: {"data": rows([1]), "credits": 500 - n}, 3),
}
VARYING = {
    "clocks": lambda _: {"a": int(time.monotonic() * 1000) % 10**8, "b": time.time_ns(), "c": time.ctime()},
    "request ids": lambda n: {"id": str(uuid.uuid4()), "request_id": n, "ref": f"req-{n}", "status": "up"},
    "the rate limit": lambda n: {"data": rows([1]), "rate_limit": {"remaining": 100 - n}},
    "a random order": lambda n: rows(random.Random(n).sample(range(12), 4)),
    "another writer": lambda n: {"data": rows(range(n + 3, n, -1)), "total": n + 3},
    "another who deletes": lambda n: rows(range(n, 20)),
    "a gauge": lambda n: {"load": [7, 3, 9, 4][n % 4]},
}


@pytest.mark.parametrize(("reply", "calls"), CONSUMING.values(), ids=CONSUMING)
def test_a_read_that_consumes_is_stopped_for_later_runs_too(reply, calls, tmp_path):
    assert reads_that_arrive(tmp_path, reply, [READ] * CALLS) == calls
    assert reads_that_arrive(tmp_path, reply, [READ]) == 0


@pytest.mark.parametrize("reply", VARYING.values(), ids=VARYING)
def test_a_read_that_only_varies_goes_on(reply, tmp_path):
    assert reads_that_arrive(tmp_path, reply, [READ] * CALLS) == CALLS


def test_a_write_of_ours_explains_a_change(tmp_path):
    assert reads_that_arrive(tmp_path, lambda n: {"value": n}, [READ, WRITE] * CALLS) == CALLS
