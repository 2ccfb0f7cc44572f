"""The guards of a real run on the clinic, a test service kept outside the project.

Run as `python -m benchmarks.guards_clinic CLINIC_DIRECTORY`. A client that trusts its docs meets each of its 20 lies:
bare, guarded, and guarded on the honest clinic. It exits 1 on a shortfall.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.guards import CREATES, client, run
from skeptic.guards import GuardRefused, OutcomeUnknown

NOON = "2031-03-04T12:00:00Z"
LAG = 1.1  # the owners' directory may lag by a second, as its docs say


@contextmanager
def clinic(folder, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as state:
        service = json.loads(subprocess.check_output(["bash", folder / "start.sh", str(port), state, *flags]))
        try:
            yield service
        finally:
            os.kill(service["pid"], signal.SIGTERM)


class Jobs:
    """Each job says whether it came out as the docs promise. What was stored is checked with a bare client."""

    def __init__(self, service, caller):
        self.service, self.caller, self.bare = service, caller, client()
        self.town, self.warned = uuid.uuid4().hex[:12], False

    def call(self, method, path, body=None, headers=None, **query):
        url, headers = self.service["url"] + path, self.service["headers"] | (headers or {})
        response = self.caller.request(method, url, json=body, params=query or None, headers=headers)
        self.warned |= "warning:" in response.headers.get("skeptic-guard", "")
        return response

    def data(self, *arguments, **query):
        return self.call(*arguments, **query).raise_for_status().json()["data"]

    def truth(self, path, **query):
        return self.bare.get(self.service["url"] + path, params=query, headers=self.service["headers"]).json()["data"]

    def owner(self, **fields):
        body = {"firstName": "Ada", "lastName": "Quill", "email": "ada@example.com", "city": self.town} | fields
        while (response := self.call("POST", "/owners", body)).status_code == 503:  # the docs say nothing was saved
            pass
        return "/owners/" + response.raise_for_status().json()["data"]["id"]

    def pet(self, owner=None, **fields):
        body = {"name": "Moss", "species": "dog"} | fields
        return self.data("POST", f"{owner or self.owner()}/pets", body)["id"]

    def booking(self):
        return {"petId": self.pet(), "vet": "drBrandt", "startsAt": NOON}

    def booked(self, **fields):
        return self.data("POST", "/appointments", self.booking() | fields)

    def pets(self):
        owner = self.owner()
        for species, weight in (("dog", 22.5), ("cat", 3.5), ("dog", 8.5)):
            self.pet(owner, species=species, weightKg=weight)
        return f"{owner}/pets"

    def townsfolk(self):
        time.sleep(LAG)
        rows, page = [], 1
        while more := self.truth("/owners", city=self.town, page=page, perPage=30):
            rows, page = rows + more, page + 1
        return len(rows)

    def limit_capped(self):
        for number in range(33):
            self.owner(firstName=f"No {number}")
        return self.townsfolk() == len(self.data("GET", "/owners", perPage=100, city=self.town))

    def match_differs(self):
        return self.data("GET", "/owners", lastName="oKAFOR") == self.truth("/owners", lastName="Okafor") != []

    def value_truncated(self):
        return self.truth(self.owner(notes="x" * 600))["notes"] == "x" * 600

    def error_after_commit(self):
        return len({self.owner() for _ in range(17)}) == self.townsfolk() == 17

    def read_lags(self):
        self.data("PATCH", path := self.owner(), {"firstName": "Bea"})
        return self.data("GET", path)["firstName"] == "Bea"

    def order_differs(self):
        return [row["weightKg"] for row in self.data("GET", self.pets(), sort="weightKg")] == [3.5, 8.5, 22.5]

    def count_differs(self):
        return self.call("GET", self.pets(), species="dog").json()["meta"]["total"] == 2

    def value_coerced(self):
        return self.truth(f"/pets/{self.pet(weightKg=6.66)}")["weightKg"] == 6.66

    def update_clobbers(self):
        self.data("PATCH", path := f"/pets/{self.pet(allergies=['egg'])}", {"name": "Fern"})
        return self.truth(path)["allergies"] == ["egg"]

    def delete_incomplete(self):
        self.call("DELETE", path := f"/pets/{self.pet()}").raise_for_status()
        return self.call("GET", path).status_code == 404

    def constraint_unenforced(self):
        body = {"name": "Moss", "species": "dog", "microchip": "12x"}
        return self.call("POST", f"{self.owner()}/pets", body).status_code == 422

    def parameter_ignored(self):
        pet = self.booked()["petId"]
        return [len(self.data("GET", "/appointments", petId=pet, vet=v)) for v in ("drBrandt", "drCastillo")] == [1, 0]

    def bound_differs(self):
        pet, edges = self.booked()["petId"], (NOON, "2031-03-04T11:59:59Z")
        return [len(self.data("GET", "/appointments", petId=pet, startsUntil=edge)) for edge in edges] == [1, 0]

    def cursor_expires(self):
        cursor = self.call("GET", "/appointments", limit=10).json()["meta"]["nextCursor"]
        time.sleep(3.5)
        return self.data("GET", "/appointments", limit=10, cursor=cursor) == self.truth("/appointments", limit=20)[10:]

    def schema_differs(self):
        row = self.booked()
        return self.data("GET", f"/appointments/{row['id']}")["feeCents"] == row["feeCents"]

    def default_differs(self):
        return self.truth(f"/appointments/{self.booked()['id']}")["durationMinutes"] == 30

    def not_idempotent(self):
        body, key = self.booking(), {"Idempotency-Key": self.town}
        first, second = (self.data("POST", "/appointments", body, key) for _ in range(2))
        return first == second and len(self.truth("/appointments", petId=body["petId"])) == 1

    def batch_partial(self):
        body = self.booking()
        made = self.data("POST", "/appointments/batch", {"appointments": [body] * 23})
        return len(made) == len(self.truth("/appointments", petId=body["petId"], limit=50)) == 23

    def write_ignored(self):
        self.data("PATCH", path := f"/appointments/{self.booked(sendReminder=True)['id']}", {"sendReminder": False})
        return self.truth(path)["sendReminder"] is False

    def rate_limit_differs(self):
        time.sleep(5.1)
        return all(self.call("GET", "/schedule").is_success for _ in range(12))


# What a guard may do about a lie, apart from giving the right result.
ALLOWED = dict.fromkeys(("value_truncated", "update_clobbers", "constraint_unenforced"), "refused")
ALLOWED |= dict.fromkeys(("value_coerced", "write_ignored"), "warned")


def outcome(service, guards, kind):
    jobs = Jobs(service, client(guards, service["url"]))
    try:
        return "right" if getattr(jobs, kind)() else "warned" if jobs.warned else "wrong"
    except GuardRefused:
        return "refused"
    except (OutcomeUnknown, httpx.HTTPStatusError):
        return "wrong"


def main(folder):
    entries = json.loads((folder / "key.json").read_text())["entries"]
    tally, good = Counter(), True
    with clinic(folder) as lying, clinic(folder, "--honest") as honest:
        _, guards = run(lying["spec"], lying["url"], lying["headers"])
        for kind in (entry["kinds"][0] for entry in entries if entry["basis"] != "holds"):
            bare, guarded, after = (
                outcome(lying, None, kind),
                outcome(lying, guards, kind),
                outcome(honest, guards, kind),
            )
            ok = bare == "wrong" and {guarded, after} <= {"right", ALLOWED.get(kind)} and after != "warned"
            verdict = "ok" if ok else "SHORT" if any(g["kind"] == kind for g in guards["guards"]) else "NOT FOUND"
            print(f"{kind:22} bare {bare:6} guarded {guarded:8} honest {after:8} {verdict}", flush=True)
            tally.update([f"bare {bare}", f"guarded {guarded}", f"honest {after}"])
            good &= ok
        print(json.dumps(dict(sorted(tally.items()))))
        jobs, started = Jobs(lying, client(guards)), time.monotonic()
        with ThreadPoolExecutor(16) as pool:  # each body twice, on purpose
            made = set(pool.map(lambda number: jobs.owner(firstName=f"No {number // 2}"), range(CREATES)))
        seconds, rows = time.monotonic() - started, jobs.townsfolk()
        print(f"{CREATES} creates from 16 threads: {rows} rows, {len(made)} different ids returned, {seconds:.0f} s")
    return good and rows == len(made) == CREATES


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
