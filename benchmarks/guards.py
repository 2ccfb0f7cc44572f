"""What the guards of real runs are worth. Run as `python -m benchmarks.guards PART`; each exits 1 on a shortfall.

lab [SEED...]   a client that trusts the docs meets each lie: bare, guarded, and guarded once the lie has gone
creates         1,000 creates with naive retries, from one thread, from 16, and under a retrying requests session
false [COUNT]   guards of false findings on honest services of every paging style, 300 by default
overhead        the cost of a call that no guard matches
"""

import json
import logging
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import requests
from urllib3 import Retry

from answer_key.bench import skeptic_command
from answer_key.entries import key
from answer_key.scoring import score
from lab.plan import Plan
from lab.process import running_lab
from skeptic.guards import GuardedAdapter, GuardedTransport
from tests.guards.honest import meet, stage
from tests.guards.trusting import JOBS, Api, acceptable, outcome

CREATES = 1000
logging.getLogger("skeptic.guards").setLevel(logging.ERROR)  # warnings are read from the header


def run(spec, url, headers):
    """The findings and the guards of one run of the installed command."""
    words = [word for name, value in headers.items() for word in ("-H", f"{name}: {value}")]
    with tempfile.TemporaryDirectory() as out:
        command = [*skeptic_command(), "run", spec, "--url", url, *words, "--allow-writes", "--dir", out]
        if (done := subprocess.run(command, capture_output=True, text=True, cwd=out)).returncode:
            sys.exit(f"skeptic run failed:\n{done.stderr[-2000:]}")
        findings, guards = (json.loads(Path(out, name).read_text()) for name in ("findings.json", "guards.json"))
    return findings["findings"], guards


def client(guards=None, base_url=None):
    inner = httpx.HTTPTransport(verify=False)
    return httpx.Client(transport=GuardedTransport(guards, inner, base_url=base_url) if guards else inner, timeout=120)


def lab(*seeds):
    """All of a seed's lies are on at once, and so are all its guards. A last run has the lies that no seed drew."""
    rows = [row for seed in seeds or range(5) for row in _meet(int(seed))]
    if not seeds and (untold := sorted(set(JOBS) - {name for name, *_ in rows})):
        rows += _meet(0, untold)
    for place, column in enumerate(("bare", "guarded", "honest", "verdict"), 1):
        print(column, json.dumps(dict(Counter(row[place] for row in rows).most_common())))
    return all(row[-1] == "ok" for row in rows)


def _meet(seed, lies=None):
    with running_lab(seed, lies=lies) as world:
        plan, told = Plan(seed), [each["name"] for each in world.lies() if each["on"]]
        told = [name for name in told if name in JOBS]
        findings, guards = run(world.spec, world.url, world.headers)
        found = {entry["id"] for entry in score(findings, key(seed, lies)).found}
        results = {name: [outcome(world, plan, client(each), name) for each in (None, guards)] for name in told}
        for name in told:
            world.switch(name, False)
        for name, (bare, guarded) in results.items():
            honest = outcome(world, plan, client(guards), name)
            ok = bare == "wrong" and acceptable(name, guarded) and acceptable(name, honest) and honest != "warned"
            verdict = "ok" if ok else "SHORT" if name in found else "NOT FOUND"
            print(f"seed {seed} {name:16} bare {bare:6} guarded {guarded:8} honest {honest:8} {verdict}", flush=True)
            yield name, bare, guarded, honest, verdict


def creates():
    """Each body is sent twice, on purpose, so a guard that merged identical creates would leave too few rows."""
    with running_lab(0) as world:
        plan, good = Plan(0), True
        resource = plan.lies["ghost_write"].resource
        _, guards = run(world.spec, world.url, world.headers)
        session = requests.Session()
        session.trust_env = False
        retry = Retry(total=5, status_forcelist=[502], allowed_methods=None)
        session.mount(world.url, GuardedAdapter(guards, max_retries=retry, pool_maxsize=16))
        ways = [
            ("bare httpx", client(), 1),
            ("httpx", client(guards), 1),
            ("httpx, 16 threads", client(guards), 16),
            ("requests with retries, 16 threads", session, 16),
        ]
        for name, caller, threads in ways:
            world.reset()
            api, role = Api(world, plan, caller), "title" if resource == "invoice" else "name"
            usual = api.body(resource)
            bodies = [usual | {role: f"Job {number // 2}"} for number in range(CREATES)]
            before, started = len(api.truth(resource)), time.monotonic()
            with ThreadPoolExecutor(threads) as pool:
                made = set(pool.map(_create, [api] * CREATES, [resource] * CREATES, bodies))
            rows = len(api.truth(resource)) - before
            print(f"{name}: {rows} rows, {len(made)} different ids returned, {time.monotonic() - started:.0f} s")
            good &= rows > CREATES if name.startswith("bare") else rows == len(made) == CREATES
    return good


def _create(api, resource, body):
    while (response := api.call(f"{resource}.create", body=body)).status_code >= 500:
        pass
    return api.row(resource, response)["id"]


def false(count=300):
    tally = Counter()
    with stage() as place:
        for seed in range(int(count)):
            tally += meet(place, seed)
    print(json.dumps(dict(sorted(tally.items()))))
    return True  # a wrong answer is an AssertionError


def overhead():
    """Short turns, interleaved, so that the machine's other work falls on both alike."""
    with running_lab(0) as world:
        _, guards = run(world.spec, world.url, world.headers)
        clients, times = [client(), client(guards)], [[], []]
        for turn in range(400):
            for side in (turn % 2, 1 - turn % 2):
                started = time.perf_counter()
                for _ in range(5):
                    response = clients[side].get(world.url + "/__audit")
                times[side].append((time.perf_counter() - started) / 5)
                assert response.is_success and "Skeptic-Guard" not in response.headers
    bare, guarded = map(statistics.median, times)
    print(f"median call: bare {bare * 1e6:.0f} µs, guarded {guarded * 1e6:.0f} µs, {guarded / bare:.3f} times")
    return guarded <= 1.1 * bare


if __name__ == "__main__":
    part = {each.__name__: each for each in (lab, creates, false, overhead)}.get("".join(sys.argv[1:2]))
    sys.exit(not part(*sys.argv[2:]) if part else __doc__)
