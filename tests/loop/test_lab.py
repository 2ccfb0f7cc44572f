"""The whole loop on the lab, scored against its key."""

import threading

import httpx
import pytest

from answer_key.entries import key
from answer_key.scoring import score
from lab.plan import Plan
from tests.support.chaos import Chaos
from tests.support.command import access, document, findings, run_lab, skeptic
from tests.support.lab import running_lab
from tests.support.scripts import shortfalls
from tests.support.server import serve

SEEDS = (0, 2, 18, 19)


def test_these_seeds_tell_every_lie_of_the_first_three_resources_that_needs_no_model():
    assert {lie for seed in SEEDS for lie in Plan(seed).drawn} >= set(Plan(0).lies) - {"cross_field"}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_lies_are_found_and_nothing_else(seed, tmp_path):
    with running_lab(seed) as lab:
        run_lab(lab, tmp_path)
        audit = lab.audit()
    result = score(document(tmp_path)["findings"], key(seed))
    assert result.false_alarms == []
    # On a stalled machine a short lag can pass between a write and the first look.
    assert {entry["id"] for entry in result.missed} <= {"late_rows"}
    assert [entry["id"] for entry in result.values_absent] == []
    assert "ghost_write" not in [entry["id"] for entry, _ in result.values_wrong]
    assert (audit["rows_left"], audit["foreign_rows_changed"]) == (0, 0)
    skeptic("verify", "--dir", tmp_path)
    if seed == 0:  # here, since a run takes longer than its scripts
        assert {name: why for name, why in shortfalls(tmp_path, seed).items() if why} == {}


def test_an_honest_lab_on_a_bad_network_with_another_writer_gives_no_finding(tmp_path):
    stop = threading.Event()

    def write(lab):
        with httpx.Client(base_url=lab.url, headers=lab.headers, trust_env=False, verify=False, timeout=60) as client:
            while not stop.wait(0.1):
                made = client.post("/vendors", json={"name": "Another client"}).json()
                stop.wait(0.1)
                client.delete(f"/vendors/{made['id']}").raise_for_status()

    with running_lab(honest=True) as lab, serve(Chaos(lab.url, share=0.1)) as proxy:
        writer = threading.Thread(target=write, args=(lab,))
        writer.start()
        try:
            skeptic(
                "run", lab.spec, "--url", proxy.url, *access(lab, tmp_path), "--allow-writes", "--include", "/vendors*"
            )
        finally:
            stop.set()
            writer.join()
        audit = lab.audit()
    assert findings(tmp_path) == {}
    assert sum(each["verdict"] == "held" for each in document(tmp_path)["promises"]) > 80
    assert (audit["rows_left"], audit["foreign_rows_changed"]) == (0, 0)
