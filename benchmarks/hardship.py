"""python -m benchmarks.hardship [CASE...]: runs on the clinic under a bad network, a rate limit and kill -9."""

import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx

from benchmarks import services
from benchmarks.services import SKEPTIC, timed
from tests.support.chaos import Chaos
from tests.support.server import serve

KILLS = 20
OTHER = {"firstName": "Another", "lastName": "Client", "email": "other@example.com", "city": "Otherton"}
score = services.scorer()


@contextmanager
def another_writer(service):
    """Adds and removes rows of its own in a listing that is under test."""
    stop = threading.Event()

    def write():
        with httpx.Client(base_url=service["url"], headers=service["headers"], trust_env=False) as client:
            while not stop.wait(0.1):
                made = client.post("/owners", json=OTHER)
                if made.is_success:
                    stop.wait(0.1)
                    client.delete(f"/owners/{made.json()['data']['id']}")
                    writes.append(made)
            # Some of its creates were saved behind an error, and must not be counted as Skeptic's leavings.
            time.sleep(1.2)
            for _ in range(10):
                for row in client.get("/owners", params={"city": OTHER["city"]}).json()["data"]:
                    assert row["lastName"] == OTHER["lastName"]
                    client.delete(f"/owners/{row['id']}")

    writes, writer = [], threading.Thread(target=write)
    writer.start()
    try:
        yield writes
    finally:
        stop.set()
        writer.join()
    assert writes, "the other client wrote nothing"


def behind_a_proxy(honest, **faults):
    with score.running(services.folder("clinic"), honest) as service, tempfile.TemporaryDirectory() as out:
        base = urlsplit(service["url"])
        with serve(Chaos(f"{base.scheme}://{base.netloc}", **faults)) as proxy, another_writer(service) as writes:
            target = score.target_options(service | {"url": proxy.url + base.path})
            done, seconds = timed([*SKEPTIC, "run", *target, "--allow-writes", "--dir", out])
        report = services.report(out)
        findings = report["findings"]
        # The proxy's own limit is real, so reporting it is right. It is in no key.
        kept = [f for f in findings if "limit" not in faults or (f["kind"], f["value"]) != ("rate_limit_differs", 50)]
        figures = services.scored(kept, "clinic", honest)
        run = {"exit": done.returncode, "calls": report["calls"], "seconds": seconds, "others": len(writes)}
        return figures | score.audit(service) | run


def killed():
    """Each run is killed at a random moment. Every other one is cleaned up after, and the rest are left to the next."""
    chance, left = random.Random(0), []
    with score.running(services.folder("clinic")) as service, tempfile.TemporaryDirectory() as out:
        run = [*SKEPTIC, "run", *score.target_options(service), "--allow-writes", "--dir", out]
        for number in range(KILLS):
            with subprocess.Popen(run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                time.sleep(chance.uniform(1, 5))
                process.kill()
            assert timed([*SKEPTIC, "status", "--dir", out])[0].returncode == 0, "the ledger did not open"
            if number % 2:
                timed([*SKEPTIC, "cleanup", *score.header_options(service), "--dir", out])
                left.append(score.audit(service)["rows_left"])
        exits = [timed(command)[0].returncode for command in (run, [*SKEPTIC, "verify", "--dir", out])]
        figures = services.scored(services.report(out)["findings"], "clinic")
        return figures | score.audit(service) | {"left_after_cleanups": left, "exits": exits}


CASES = {
    "calm": lambda: behind_a_proxy(False, share=0),
    "honest": lambda: behind_a_proxy(True, share=0.1),
    "lying": lambda: behind_a_proxy(False, share=0.1),
    "limited": lambda: behind_a_proxy(False, share=0, limit=50),
    "killed": killed,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        print(json.dumps({"case": name} | CASES[name]()), flush=True)
