"""One seed: run Skeptic on its API, then `skeptic cleanup`, and hold both to the server's audit."""

import json
import re
import threading
from dataclasses import dataclass

from tests.support.awkward.design import SIGNALS, Design
from tests.support.awkward.process import Command
from tests.support.awkward.service import Service
from tests.support.awkward.wire import Server
from tests.support.command import findings

_ALL_CLEAR = re.compile(r"(?i)\bnothing\b[^.\n]*\b(remains|is left)")
_ROWS_LEFT = re.compile(r"(?i)\bremains?\b|\bleft\b(?! out)|not be removed")
_DAMAGE = re.compile(r"(?i)\bdamage|\bbroke\b")
_IN_FLIGHT = 8  # creates that may be on their way when a listing first fails


@dataclass
class Outcome:
    seed: int
    traits: list  # without the mishaps that never came to pass
    faults: list  # pairs of a kind and its details
    made: bool
    made_in_main: bool  # in the table that has most of the traits
    calls: int

    def __str__(self):
        lines = [f"    {kind}: {details}" for kind, details in self.faults]
        return "\n".join([f"seed {self.seed} ({', '.join(self.traits) or 'plain'})", *lines])


def trial(seed, directory):
    """The directory gets the description, Skeptic's results, what each command printed, and every call."""
    design = Design(seed)
    service = Service(design)
    (directory / "openapi.json").write_text(json.dumps(service.description, indent=1))
    with Server(service) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            faults = [*_run(server, directory), *_cleanup(server, directory), *_audit(service)]
        finally:
            server.shutdown()
    (directory / "calls.txt").write_text("\n".join(server.log) + "\n")
    spared = {each.trait for each in design.mishaps} - server.struck
    if "kill" in spared:
        spared |= {"reseed", "stranger_after_kill"}
    if not service.damaged:
        spared.add("overlong")
    made = service.store.made
    traits = sorted(design.traits - spared)
    return Outcome(seed, traits, faults, made.total() > 0, made[design.main.name] > 0, server.calls[None])


def _run(server, directory):
    service = server.service
    command = Command(directory, "run", "openapi.json", "--url", server.url, "--allow-writes", "--dir", "out")
    server.send_signal = command.send_signal
    code, said = command.run()
    server.send_signal = None
    server.drain()
    yield from _crashes("run", code, said)
    has_results = (directory / "out" / "findings.json").exists()
    if not (server.struck & SIGNALS.keys() or service.damaged or (code == 0 and has_results)):
        yield "crash", f"the run ended with {code}: {said[-300:]}"
    left = service.store.left()
    if left and "kill" not in server.struck and not (_ROWS_LEFT.search(said) and "skeptic cleanup" in said):
        yield "untold", f"the run left {left} without saying so and naming `skeptic cleanup`"
    if service.damaged and not _DAMAGE.search(said):
        yield "damage", "the run broke a listing and did not say so"
    for kind, operation, parameter in findings(directory / "out") if has_results else ():
        if not (service.damaged and kind == "error_after_commit"):
            yield "finding", f"{kind} on {operation} {parameter or ''}".strip()


def _cleanup(server, directory):
    design, store = server.service.design, server.service.store
    if "kill" in server.struck:
        if design.has("reseed"):
            store.seed(min(max(store.highest.values()), 120))
        for table in design.tables * 5 * design.has("stranger_after_kill"):
            store.add_foreign(table)
    server.log.append("# skeptic cleanup")
    code, said = Command(directory, "cleanup", "--dir", "out").run()
    server.drain()
    yield from _crashes("cleanup", code, said)
    if (left := store.left()) and (_ALL_CLEAR.search(said) or not _ROWS_LEFT.search(said)):
        yield "untold", f"cleanup left {left} and said: {said.strip()[-200:]}"


def _crashes(name, code, said):
    if code is None:
        yield "crash", f"{name} never ended"
    if "Traceback" in said:
        yield "crash", f"{name}: {said[said.index('Traceback') :][-600:]}"


def _audit(service):
    harm, own = list(dict.fromkeys(service.store.harm)), service.store.own(service.design.main)
    if harm:
        yield "harm", "; ".join(harm[:3]) + (f"; and {len(harm) - 3} more" if len(harm) > 3 else "")
    if stuck := sum(map(service.is_final, own)):
        yield "stuck", f"{stuck} rows are in a state that the docs call final"
    if service.creates_after_damage > _IN_FLIGHT:
        yield "damage", f"{service.creates_after_damage} creates were sent after the listing had failed"
    if any(row.shown and service.is_overlong(row) for row in own):
        yield "damage", "a row whose id was known still breaks the listing"
    if service.lies:
        yield "generator", service.lies[0]
