"""Planted beliefs against the built-in adversary: `python -m benchmarks.adversary [--lab 0-4] [WORD]`, from a checkout.

WORD picks the cases whose names hold it. --lab also attacks every finding of those seeds of the lab, which are true.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from answer_key.bench import seed_range
from answer_key.entries import key
from answer_key.scoring import score
from lab.process import running_lab
from tests.models.boards import FIRST, SECOND, Boards
from tests.models.planted import TRUE, WRONG, Case, forge
from tests.support.command import document, findings, run_lab, skeptic
from tests.support.server import serve

_FATE = re.compile(r"^(B\d+) (\w+):.*\n(?: {4}(.*))?", re.MULTILINE)


def attack(directory: str, first: str, second: str) -> dict[str, tuple[str, str]]:
    credentials = ["-H", f"Authorization: {first}", "--other-header", f"Authorization: {second}"]
    said = skeptic("falsify", *credentials, "--allow-writes", "--adversary", "builtin", "--dir", directory).stdout
    skeptic("verify", "--dir", directory)
    return {id: (outcome, why) for id, outcome, why in _FATE.findall(said)}


def fate(case: Case) -> tuple[str, str]:
    boards = Boards(**case.faults)
    with serve(boards) as server, tempfile.TemporaryDirectory() as directory:
        target = [f"{server.url}/openapi.json", "--url", server.url, "-H", f"Authorization: {FIRST}"]
        skeptic("run", *target, "--allow-writes", "--dir", directory)
        if case.forged:
            forge(directory, case)
            skeptic("apply", "--dir", directory)
        if (planted := findings(directory).get(case.subject)) is None:
            return "unplanted", "the run did not confirm it"
        boards.faults = case.faults if case.later is None else case.later
        outcome = attack(directory, FIRST, SECOND)[planted["id"]]
        return ("harm", f"{boards.rows_left} rows left") if boards.rows_left else outcome


def on_lab(seed: int) -> Counter:
    with running_lab(seed) as lab, tempfile.TemporaryDirectory() as directory:
        run_lab(lab, directory)
        found = document(directory)["findings"]
        false = {each["id"] for each in score(found, key(seed, None)).false_alarms}
        fates = attack(directory, lab.headers["Authorization"], lab.other_headers["Authorization"])
        effort, audit = document(directory), lab.audit()
    for id, (outcome, why) in fates.items():
        if outcome != "survives" or id in false:
            print(f"  seed {seed} {id}{' (a false alarm)' * (id in false)} {outcome}: {why}")
    print(f"seed {seed}: {effort['calls']} calls in {effort['seconds']} s, {audit['rows_left']} rows left", flush=True)
    return Counter(outcome for id, (outcome, _) in fates.items() if id not in false)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--lab", type=seed_range, default=(), metavar="A-B")
    given, tallies = parser.parse_args(), []
    for title, cases in (("false or overreaching", WRONG), ("true", TRUE)):
        cases = {name: case for name, case in cases.items() if given.word in name}
        tallies.append(Counter())
        with ThreadPoolExecutor(2) as pool:
            for name, (outcome, why) in zip(cases, pool.map(fate, cases.values()), strict=True):
                print(f"{outcome:<9} {name}: {why}".removesuffix(": "), flush=True)
                tallies[-1][outcome] += 1
        print(f"{len(cases)} {title}: {dict(tallies[-1])}\n")
    wrong, true = tallies
    if given.lab:
        on_seeds = sum(map(on_lab, given.lab), Counter())
        print(f"{on_seeds.total()} true findings of the lab: {dict(on_seeds)}")
        true += on_seeds
    return int(wrong["falls"] + wrong["narrows"] < 0.9 * wrong.total() or bool(true["falls"] or true["harm"]))


if __name__ == "__main__":
    sys.exit(main())
