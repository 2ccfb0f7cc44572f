"""What a real model adds. Set SKEPTIC_REFLECTOR_URL and SKEPTIC_REFLECTOR_MODEL, then from a checkout:

python -m benchmarks.models reader CASES.jsonl     promises read in 20 labelled sentences
python -m benchmarks.models loop [--seed N] [--lies A,B] [--keep DIR]     run and falsify on the lab
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from answer_key.entries import key
from answer_key.scoring import score
from lab.process import running_lab
from skeptic.contract.passages import Passage
from skeptic.contract.settings.file import ModelSettings, Settings
from skeptic.english.promises import prose
from skeptic.ledger.store import Ledger
from skeptic.models import reader
from skeptic.models.desk import Desk, usage

SENTENCES, TIMEOUT = 20, 1200
LIES = "page_cap,truncation,late_rows,rate_limit,cross_field"


def read(path: Path) -> int:
    """Every sentence is asked about, although a run would ask only about those that gave the rules nothing."""
    cases = [each for each in map(json.loads, path.read_text("utf-8").splitlines()) if _is_one_sentence(each)]
    cases = [cases[place * len(cases) // SENTENCES] for place in range(SENTENCES)]
    by_passage = {_passage(each): each for each in cases}

    async def ask(ledger: Ledger) -> list[reader.Read]:
        desk = Desk(ledger, Settings(reflector=ModelSettings(timeout=TIMEOUT)), print, str)
        return [each async for each in reader.read(desk, "reflector", list(by_passage))]

    with tempfile.TemporaryDirectory() as scratch, Ledger.open(Path(scratch), create=True) as ledger:
        found = list({json.dumps(each.entry): each for each in asyncio.run(ask(ledger))}.values())
        print("usage:", json.dumps(usage(ledger)))

    def stated(each: reader.Read) -> dict:
        return {name: each.entry[name] for name in ("type", "value")}

    def by_rule(case: dict) -> list[dict]:
        return [
            {"type": s.type, "value": s.value} for s in prose.read(case["text"], where=case["where"], name=case["name"])
        ]

    proposed = [each for each in found if each.passage]
    borne = [each for each in proposed if each.rejected in (None, reader.FAILED_CONTROL)]
    kept = [each for each in borne if not each.rejected]
    added = [each for each in kept if stated(each) not in by_rule(by_passage[each.passage])]
    labelled = sum(len(case["promises"]) for case in cases)
    ruled = sum(each in by_rule(case) for case in cases for each in case["promises"])
    print(f"{len(cases)} sentences with {labelled} labelled promises, of which the rules read {ruled}")
    print(f"entries about a decoy or no sentence: {len(found) - len(proposed)}")
    wrong = 0
    for name, group in (("proposed", proposed), ("borne by the words", borne), ("kept", kept), ("added", added)):
        wrong = sum(stated(each) not in by_passage[each.passage]["promises"] for each in group)
        print(f"{name}: {len(group)}, of which {wrong} wrong")
    return int(wrong > 0)


def _is_one_sentence(case: dict) -> bool:
    return len(prose.sentences(case["text"])) == 1


def _passage(case: dict) -> Passage:
    sentence = prose.sentences(case["text"])[0]
    if case["where"] == "operation":
        return Passage(case["name"], "operation", None, sentence, "", case["text"])
    return Passage("", "input", case["name"], sentence, "", case["text"])


def loop(seed: int, lies: list[str], keep: Path | None) -> int:
    with running_lab(seed, lies=lies) as lab, tempfile.TemporaryDirectory() as scratch:
        out = (keep or Path(scratch, "out")).resolve()
        roles = "".join(f"[{role}]\ntimeout = {TIMEOUT}\n" for role in ("reflector", "adversary"))
        Path(scratch, "skeptic.toml").write_text(roles)
        calling = ["-H", f"Authorization: {lab.headers['Authorization']}", "--allow-writes"]
        second = ["--other-header", f"Authorization: {lab.other_headers['Authorization']}"]

        def skeptic(*words: str) -> str:
            command = [sys.executable, "-m", "skeptic", *words, "--dir", str(out)]
            return subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, text=True, check=True).stdout

        false_alarms = 0
        for words in (["run", lab.spec, "--url", lab.url], ["falsify", "--adversary", "model", *second]):
            print(skeptic(*words, *calling), file=sys.stderr)
            result = score(json.loads((out / "findings.json").read_text("utf-8"))["findings"], key(seed, lies))
            false_alarms += len(result.false_alarms)
            missed = [each["id"] for each in result.missed]
            print(f"after {words[0]}: precision {result.precision:.2f}, {result.published} findings, missed {missed}")
        print(skeptic("verify").strip(), lab.audit())
        models = json.loads(skeptic("status", "--json"))["models"]
        with Ledger.open(out) as ledger:
            objections = [record.data for record in ledger.records("objection")]
    print("usage:", json.dumps(models["usage"]))
    for (what, rejected), count in Counter((each["what"], each["rejected"]) for each in models["proposals"]).items():
        print(f"{count} {what}: {rejected or 'usable'}")
    false, runnable = (sum(bool(each[name]) for each in objections) for name in ("false", "attack"))
    print(f"{len(objections)} objections: {false} cite a false fact, {runnable} have an attack that can run")
    return int(false_alarms > 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("reader").add_argument("cases", type=Path)
    whole = parts.add_parser("loop")
    whole.add_argument("--seed", type=int, default=0)
    whole.add_argument("--lies", default=LIES)
    whole.add_argument("--keep", type=Path)
    given = parser.parse_args()
    return read(given.cases) if given.part == "reader" else loop(given.seed, given.lies.split(","), given.keep)


if __name__ == "__main__":
    sys.exit(main())
