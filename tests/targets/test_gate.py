import asyncio
import itertools
import time
from collections import Counter
from contextlib import aclosing

import pytest

from skeptic.contract.operations import Contract, Operation
from skeptic.core.errors import TargetError
from skeptic.ledger.exchange import Call
from skeptic.ledger.store import Ledger
from skeptic.targets.gate import BudgetSpent, Gate, Limits, Withheld
from skeptic.targets.http.target import HttpTarget
from tests.support.chaos import Chaos
from tests.support.server import Response, serve

KEYS = ["GET /a", "GET /b", "GET /c", "GET /a/{id}", "POST /a"]
CONTRACT = Contract("", "", "", {key: Operation(key, *key.split()) for key in KEYS})
A, B, C, ROW, WRITE = (Call(key, {"id": 1} if "{" in key else {}) for key in KEYS)
TOKEN = "t0ken/of+mine"


@pytest.fixture
def ledger(tmp_path):
    with Ledger.open(tmp_path, write=True, create=True) as opened:
        yield opened


@pytest.fixture
def run(ledger):
    """Runs `scenario(gate)` against a handler, and returns the requests that arrived."""

    def run(handler, scenario, *, policy=lambda _: None, remote=False, clock=time.time, **limits):
        async def main(url):
            async with aclosing(HttpTarget(CONTRACT, url, headers={"Authorization": f"Bearer {TOKEN}"})) as target:
                target.local = not remote
                options = {"policy": policy, "limits": Limits(**limits), "clock": clock}
                async with asyncio.timeout(30):
                    await scenario(Gate(target, ledger, is_read=lambda key: key.startswith("GET"), **options))

        with serve(handler) as server:
            asyncio.run(main(server.url))
        return server.requests

    return run


def script(*answers):
    """Answers in this order, and then with the last for ever. None drops the connection."""
    turns = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda _: Response(answer) if isinstance(answer := next(turns), int) else answer


def throttle(seconds):
    return Response(429, {}, {"Retry-After": seconds})


@pytest.mark.parametrize(
    ("call", "answers", "retries", "statuses"),
    [
        (A, (503, None, 429, 200), 4, [503, None, 429, 200]),
        (A, (503,), 2, [503] * 3),
        (A, (500,), 4, [500]),
        (A, (429,), 0, [429]),
        (A, (429, 429, 429, 429, 200), 1, [429] * 4 + [200]),
        (A, (Response(200, b"[" * 9999),), 4, [200]),
        (WRITE, (429, 201), 4, [429, 201]),
        (WRITE, (503, 201), 4, [503]),
        (WRITE, (None, 201), 4, [None]),
    ],
)
def test_what_is_retried_and_that_every_attempt_is_checked_and_recorded(run, ledger, call, answers, retries, statuses):
    async def scenario(gate):
        last = await gate.send(call, retries=retries)
        assert last == ledger.exchange(len(statuses))
        assert [status for _, _, status in gate.recent] == statuses
        assert gate.calls == ledger.count("exchange") == len(statuses)

    assert len(run(script(*answers), scenario)) == len(statuses)


def test_the_policy_is_asked_before_a_retry_a_burst_and_a_clean_up(run):
    arrived = []

    def policy(_):
        if arrived:
            raise Withheld("no")

    async def scenario(gate):
        with pytest.raises(Withheld):
            await gate.send(A)
        with pytest.raises(Withheld):
            await gate.send(WRITE, urgent=True)
        async with gate.alone() as send:
            with pytest.raises(Withheld):
                await send(A)

    assert len(run(lambda request: arrived.append(request), scenario, policy=policy)) == 1


def test_the_call_budget_is_exact_and_clean_up_passes_it(run):
    async def scenario(gate):
        with pytest.raises(ValueError):
            await gate.send(Call("GET /a/{id}"))
        results = await asyncio.gather(*(gate.send(A) for _ in range(30)), return_exceptions=True)
        assert sum(isinstance(result, BudgetSpent) for result in results) == 20
        assert gate.remaining_calls == 0
        assert (await gate.send(WRITE, urgent=True)).success

    assert len(run(script(200), scenario, max_calls=10)) == 11


def test_the_time_budget(run):
    now = [0.0]

    async def scenario(gate):
        await gate.send(A)
        now[0] = 61
        with pytest.raises(BudgetSpent, match="--max-seconds"):
            await gate.send(A)
        assert gate.elapsed == 61

    run(script(200), scenario, max_seconds=60, clock=lambda: now[0])


def test_defaults_apply_to_remote_hosts_alone():
    local, remote = (HttpTarget(CONTRACT, url, headers={}) for url in ("http://localhost", "https://api.example"))
    assert Limits.for_target(local, None, None, None) == Limits(None, None, None)
    assert Limits.for_target(remote, None, 9, None) == Limits(500, 9, 2)
    assert Limits.for_target(remote, 0, None, 5) == Limits(0, None, 5)


def test_the_rate_is_shared_and_binds_clean_up_too(run):
    async def scenario(gate):
        began = time.monotonic()
        await asyncio.gather(*(gate.send(call, urgent=call is B) for call in [A, B] * 5))
        assert time.monotonic() - began >= 9 / 40 - 0.01

    run(script(200), scenario, rate=40)


def test_at_most_eight_calls_are_in_flight(run):
    flying, counts = set(), []

    def handler(request):
        flying.add(request.port)
        counts.append(len(flying))
        time.sleep(0.1)
        flying.remove(request.port)
        return Response()

    async def scenario(gate):
        await asyncio.gather(*(gate.send(A) for _ in range(20)))

    run(handler, scenario)
    assert 1 < max(counts) <= 8


def test_retry_after_holds_back_only_the_throttled_operation(run):
    async def scenario(gate):
        held = await gate.send(A, retries=0)
        waiting = [asyncio.create_task(gate.send(A)) for _ in range(20)]
        await asyncio.sleep(0)
        assert (await gate.send(B)).seq == 2
        assert min(each.started for each in await asyncio.gather(*waiting)) >= held.ended + 0.49

    run(script(throttle(0.5), 200), scenario)


def test_retry_after_on_two_operations_holds_back_all(run):
    async def scenario(gate):
        await gate.send(A, retries=0)
        held = await gate.send(B, retries=0)
        assert (await gate.send(C)).started >= held.ended + 0.29

    run(script(throttle(0.3), throttle(0.3), 200), scenario)


@pytest.mark.parametrize(("pause", "limits"), [(2700, {}), (60, {"max_seconds": 30})])
def test_a_long_pause_ends_the_run_instead_of_sleeping(run, pause, limits):
    async def scenario(gate):
        for _ in range(2):
            with pytest.raises(BudgetSpent, match=f"pause of {pause:,} s"):
                await gate.send(A)

    assert len(run(script(throttle(pause)), scenario, **limits)) == 1


@pytest.mark.parametrize(("remote", "calls"), [(True, 5), (False, 8)])
def test_half_of_a_remote_quota_is_left(run, remote, calls):
    async def scenario(gate):
        for number in range(8):
            if number < calls:
                await gate.send(A)
            else:
                with pytest.raises(BudgetSpent, match="quota"):
                    await gate.send(A)

    answers = (Response(200, {}, {"X-RateLimit-Limit": 10, "X-RateLimit-Remaining": 9 - n}) for n in range(10))
    assert len(run(script(*answers), scenario, remote=remote)) == calls


@pytest.mark.parametrize("options", [{"share": 0.1}, {"share": 0, "limit": 50}])
def test_every_read_gets_through_chaos_or_a_global_limit(run, options):
    async def scenario(gate):
        exchanges = await asyncio.gather(*(gate.send(call) for call in [A, B, C] * 40))
        assert all(exchange.success for exchange in exchanges)
        assert 120 < gate.calls == chaos.counts["calls"] < 200

    with serve(script(200)) as upstream:
        chaos = Chaos(upstream.url, **options)
        run(chaos, scenario)


def test_nobody_sees_the_401_of_an_expired_token(run):
    async def scenario(gate):
        results = await asyncio.gather(*(gate.send(call) for call in [A, B, WRITE] * 20), return_exceptions=True)
        outcomes = Counter("stopped" if isinstance(each, TargetError) else each.status for each in results)
        assert outcomes == {200: 25, "stopped": 35}
        with pytest.raises(TargetError, match=r"no longer accepts the credentials.*resumes"):
            await gate.send(C)
        assert (await gate.send(WRITE, urgent=True)).status == 401

    with serve(script(200)) as upstream:
        run(Chaos(upstream.url, share=0, expire_after=25), scenario)


@pytest.mark.parametrize("status", [401, 403])
def test_a_public_read_does_not_vouch_for_the_credentials(run, status):
    private = script(200, status)

    async def scenario(gate):
        await gate.send(A)
        await gate.send(B)
        with pytest.raises(TargetError):
            await gate.send(A)

    run(lambda request: private(request) if request.path == "/a" else Response(), scenario)


@pytest.mark.parametrize(("status", "most"), [(401, 101), (403, 60)])
def test_one_operations_own_refusals_are_passed_on(run, status, most):
    async def scenario(gate):
        await gate.send(A)
        assert {(await gate.send(B)).status for _ in range(50)} == {status}
        assert gate.calls <= most

    run(lambda request: Response(200 if request.path == "/a" else status), scenario)


def test_a_403_for_a_deleted_object_is_not_an_expired_token(run):
    row = script(200, 403)

    async def scenario(gate):
        statuses = [(await gate.send(call)).status for call in (A, WRITE, ROW, WRITE, ROW, ROW, ROW)]
        assert statuses == [200] * 4 + [403] * 3

    run(lambda request: row(request) if request.path == "/a/1" else Response(), scenario)


def test_credentials_that_never_worked(run):
    async def three_operations(gate):
        await gate.send(A)
        await gate.send(B)
        with pytest.raises(TargetError, match="refuses the credentials"):
            await gate.send(C)

    async def one_operation(gate):
        await gate.send(A)
        with pytest.raises(TargetError, match="refuses the credentials"):
            gate.require_access()

    run(script(401), three_operations)
    run(script(403), one_operation)


def test_a_target_that_never_answers(ledger):
    with serve(script(200)) as server:
        target = HttpTarget(CONTRACT, server.url, headers={})
    gate = Gate(target, ledger, policy=lambda _: None, limits=Limits(), is_read=lambda _: True)
    with pytest.raises(TargetError, match=r"does not answer \(cannot connect"):
        asyncio.run(gate.send(A))
    assert gate.calls == 5


def test_a_target_that_stops_answering(run):
    async def scenario(gate):
        await gate.send(A)
        with pytest.raises(TargetError, match="has stopped answering"):
            for _ in range(25):
                await gate.send(WRITE)

    run(script(200, None), scenario)


def test_one_broken_operation_is_not_an_outage(run):
    async def scenario(gate):
        await gate.send(A)
        assert {(await gate.send(B, retries=0)).status for _ in range(50)} == {503}

    run(lambda request: Response(200 if request.path == "/a" else 503), scenario)


def test_a_burst_runs_alone_and_its_retry_after_is_honoured_afterwards(run):
    def handler(request):
        time.sleep(0.05 * (request.path == "/c"))
        return throttle(0.5) if request.path == "/a" else Response()

    async def scenario(gate):
        early = asyncio.create_task(gate.send(C))
        await asyncio.sleep(0.01)
        async with gate.alone() as send:
            assert gate.recent[0][1:] == ("GET /c", 200)
            late = asyncio.create_task(gate.send(B))
            burst = [await send(A) for _ in range(10)]
        await asyncio.gather(early, late)
        assert (await gate.send(A, retries=0)).started >= burst[-1].ended + 0.49
        assert [key[-1] for _, key, _ in gate.recent] == list("c" + "a" * 10 + "ba")

    run(handler, scenario)


def test_a_burst_neither_waits_nor_slows_other_operations(run):
    async def scenario(gate):
        async with gate.alone() as send:
            assert [(await send(A)).status for _ in range(30)] == [429] * 30
        assert (await gate.send(B)).success
        with pytest.raises(BudgetSpent, match="2,700"):
            await gate.send(A)

    run(lambda request: throttle(2700) if request.path == "/a" else Response(), scenario, rate=0.01)


def test_a_401_inside_a_burst_does_not_wait_for_one_outside_it(run):
    def handler(request):
        time.sleep(0.05 * (request.path == "/c"))
        return Response(200 if request.path == "/a" else 401)

    async def scenario(gate):
        await gate.send(A)
        outside = asyncio.create_task(gate.send(C))
        await asyncio.sleep(0.01)
        async with gate.alone() as send:
            assert (await send(B)).status == 401
        assert (await outside).status == 401

    run(handler, scenario)


def test_cancelled_senders_free_their_places(run):
    async def scenario(gate):
        tasks = [asyncio.create_task(gate.send(A)) for _ in range(20)]
        await asyncio.sleep(0.05)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        async with gate.alone() as send:
            assert (await send(B)).success

    run(lambda request: time.sleep(1) if request.path == "/a" else Response(), scenario)


def test_secrets_reach_the_wire_but_not_the_ledger(run, ledger):
    def handler(request):
        echo = request.headers["authorization"]
        return Response(200, {"saw": echo, "api_key": "made-by-the-server"}, {"X-Echo": echo, "Set-Cookie": "s=hush"})

    async def scenario(gate):
        first = await gate.send(A)
        await gate.send(Call("POST /a", body={"api_key": first.body["api_key"]}))

    assert run(handler, scenario)[1].json == {"api_key": "made-by-the-server"}
    stored = repr([ledger.exchange(1), ledger.exchange(2)]).encode()
    stored += b"".join(file.read_bytes() for file in ledger.directory.iterdir())
    assert [secret for secret in (TOKEN, "made-by-the-server", "s=hush") if secret.encode() in stored] == []
