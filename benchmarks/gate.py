"""What a call and a record cost, and how the gate fares under throttling. Run as `python -m benchmarks.gate`."""

import asyncio
import itertools
import multiprocessing
import tempfile
import time
from contextlib import aclosing, contextmanager
from pathlib import Path

import httpx

from skeptic.contract.operations import Contract, Operation
from skeptic.ledger.exchange import Call
from skeptic.ledger.store import Ledger
from skeptic.targets.gate import Gate, Limits
from skeptic.targets.http.target import HttpTarget
from tests.support.chaos import Chaos
from tests.support.server import Response, Server

KEYS = [f"GET /{name}" for name in "abcdef"]
CONTRACT = Contract("", "", "", {key: Operation(key, *key.split()) for key in KEYS})
IDS = itertools.count()


def page(_):
    return Response(200, [{"id": next(IDS), "name": "a row", "at": "2026-01-01T00:00:00Z"} for _ in range(10)])


@contextmanager
def apart(handler):
    """Serves from another process, whose CPU time is then not counted."""
    with Server(handler, record=False) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield server.url
        finally:
            process.kill()
            process.join()


async def measure(name, action, times):
    calls = iter([Call(KEYS[n % len(KEYS)]) for n in range(times)])

    async def work():
        for call in calls:
            await action(call)

    cpu, wall = time.process_time(), time.monotonic()
    await asyncio.gather(*(work() for _ in range(8)))
    cpu, wall = time.process_time() - cpu, time.monotonic() - wall
    print(f"{name}: {times} in {wall:.2f} s, {cpu / times * 1000:.2f} ms of CPU each")


async def through_gate(name, url, ledger, times):
    async with aclosing(HttpTarget(CONTRACT, url, headers={"Authorization": "Bearer 0123456789ab"})) as target:
        gate = Gate(target, ledger, policy=lambda _: None, limits=Limits(), is_read=lambda _: True)
        await measure(name, gate.send, times)
        print(f"  {gate.calls} attempts, {sum(status == 200 for *_, status in gate.recent)} succeeded")


async def parts(url, ledger):
    async def append(_):
        ledger.append("note", {"text": "x" * 200})

    await measure("append", append, 2000)
    async with httpx.AsyncClient(trust_env=False) as client:
        await measure("httpx.AsyncClient", lambda _: client.get(url), 2000)
    async with aclosing(HttpTarget(CONTRACT, url, headers={})) as target:
        await measure("target", target.send, 2000)
    await through_gate("gate", url, ledger, 2000)


def main():
    with tempfile.TemporaryDirectory() as folder, Ledger.open(Path(folder), create=True) as ledger, apart(page) as url:
        asyncio.run(parts(url, ledger))
        for name, options in (("chaos on a tenth", {"share": 0.1}), ("50 a second", {"share": 0, "limit": 50})):
            with apart(Chaos(url, **options)) as proxy:
                asyncio.run(through_gate(name, proxy, ledger, 600))


if __name__ == "__main__":
    main()
