"""Each lie of the lab: wrong without its guard, acceptable with it, and unharmed once the lie has gone."""

import httpx
import pytest

from lab.plan import Plan
from skeptic.contract.load.document import load
from skeptic.guards import GuardedTransport
from skeptic.publish.guards import compile_guards
from tests.guards.findings import lab_report
from tests.guards.trusting import JOBS, acceptable, outcome
from tests.support.lab import running_lab

# The five seeds page in five ways, so guards on listings meet each. The benchmark uses the guards of real runs.
ON_EVERY_SEED = ["page_cap", "page_skip"]
OTHERS = [name for name in JOBS if name not in (*ON_EVERY_SEED, "cursor_expiry")]
CASES = {seed: ON_EVERY_SEED + OTHERS[seed::5] + ["cursor_expiry"] * (seed == 4) for seed in range(5)}


@pytest.fixture(scope="module")
def world(request):
    with running_lab(request.param, honest=True) as lab, httpx.HTTPTransport(verify=False) as inner:
        yield lab, Plan(request.param), load(lab.spec, headers=lab.headers), inner


@pytest.mark.parametrize(
    ("world", "name"), [(s, name) for s in CASES for name in CASES[s]], indirect=["world"], scope="module"
)
def test_guard_answers_its_lie(world, name):
    lab, plan, contract, inner = world
    guards = compile_guards(lab_report(contract, lab, plan, name))

    def guarded():
        return outcome(lab, plan, httpx.Client(transport=GuardedTransport(guards, inner)), name)

    lab.switch(name, True)
    try:
        assert outcome(lab, plan, httpx.Client(transport=inner), name) == "wrong"
        assert acceptable(name, guarded())
    finally:
        lab.switch(name, False)
    on_honest = guarded()
    assert on_honest != "warned" and acceptable(name, on_honest)
