"""The pace against simulated limits, on a simulated clock."""

import random
from collections import Counter

import pytest

from skeptic.targets.pace import Pace
from skeptic.targets.quota import Quota, quotas, retry_after

NOW = 1_800_000_000  # Fri, 15 Jan 2027 08:00:00 GMT


def simulate(admits, *, told=None, seconds=60, operations="abcd"):
    """Offers 500 calls a second, each to an operation that may go. Counts (operation, admitted)."""
    pace, choice, counts = Pace(None, local=True), random.Random(0).choice, Counter()
    for tick in range(seconds * 500):
        now = tick / 500
        ready = [name for name in operations if pace.lanes[name].wait(now) <= 0]
        if ready and pace.shared.wait(now) <= 0:
            name = choice(ready)
            pace.lanes[name].take(now)
            pace.shared.take(now)
            passed = admits(name, now)
            counts.update([(name, passed), passed])
            pace.passed(name, now) if passed else pace.throttled(name, now, now, told)
    return counts


def window(limit):
    used = Counter()

    def admits(_, now):
        used[int(now)] += 1
        return used[int(now)] <= limit

    return admits


def bucket(limit):
    due = [-1.0]

    def admits(_, now):
        if due[0] > now:
            return False
        due[0] = max(due[0], now - 1) + 1 / limit
        return True

    return admits


@pytest.mark.parametrize("limiter", [window, bucket])
@pytest.mark.parametrize("told", [None, 1])
@pytest.mark.parametrize("operations", ["a", "abcd"])
def test_a_global_limit_is_mostly_used_and_seldom_hit(limiter, told, operations):
    counts = simulate(limiter(50), told=told, operations=operations)
    assert counts[True] > 0.75 * 50 * 60
    assert counts[False] < 0.4 * counts[True]


def test_the_pace_recovers_when_a_limit_is_lifted():
    limited = window(50)
    assert simulate(lambda name, now: now > 5 or limited(name, now), seconds=25)[True] > 10 * 500


def test_random_throttles_do_not_collapse_the_pace():
    chance = random.Random(1).random
    assert simulate(lambda *_: chance() > 0.1)[True] > 0.7 * 500 * 60


@pytest.mark.parametrize("told", [None, 1])
def test_a_limit_on_one_operation_does_not_slow_the_others(told):
    limited = window(5)
    counts = simulate(lambda name, now: name != "a" or limited(name, now), told=told)
    assert counts[True] > 0.9 * 500 * 60
    assert counts["a", True] > 0.6 * 5 * 60


def test_on_a_remote_host_all_wait_until_a_throttle_proves_to_be_one_operations():
    pace = Pace(None, local=False)
    pace.throttled("a", 0, 0, 10)
    assert pace.shared.wait(0) == 10
    pace.passed("b", 10)
    pace.throttled("a", 11, 11, 10)
    assert (pace.shared.wait(11) <= 0, pace.lanes["a"].wait(11)) == (True, 10)


def test_waiting_is_given_up_sooner_for_one_operation_than_for_all():
    pace = Pace(None, local=True)
    pace.throttled("a", 0, 0, None)
    assert (pace.worth_waiting("a", 4), pace.worth_waiting("a", 6)) == (True, False)
    pace.throttled("b", 6, 6, None)
    assert (pace.worth_waiting("a", 100), pace.worth_waiting("a", 121)) == (True, False)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "Fri, 15 Jan 2027 08:00:30 GMT"}, 30),
        ({"retry-after": "Fri, 15 Jan 2027 09:00:30 GMT", "date": "Fri, 15 Jan 2027 09:00:00 GMT"}, 30),
        ({"retry-after": "Fri, 15 Jan 2027 07:00:00 GMT"}, 0),
        *(({"retry-after": text}, None) for text in ("", "soon", "-1", "nan")),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers, NOW) == seconds


@pytest.mark.parametrize(
    "headers",
    [
        {"ratelimit": '"day";r=40;t=60', "ratelimit-policy": '"burst";q=5;w=1, "day";q=100;w=86400'},
        {"ratelimit": "limit=100, remaining=40, reset=60"},
        {"ratelimit-limit": "100, 100;w=60", "ratelimit-remaining": "40", "ratelimit-reset": "60"},
        {"x-ratelimit-limit-minute": "100", "x-ratelimit-remaining-minute": "40"},
        *(
            {"x-ratelimit-limit": "100", "x-ratelimit-remaining": "40", "x-ratelimit-reset": str(reset)}
            for reset in (NOW + 60, (NOW + 60) * 1000, "2027-01-15T08:01:00Z")
        ),
    ],
)
def test_quota_headers(headers):
    (quota,) = quotas(headers, NOW)
    assert quota == Quota(quota.name, remaining=40, limit=100, reset=60)
