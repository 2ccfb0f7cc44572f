"""Start the lab, run the installed command on it as a user would, and score what it publishes.

Words after -- go to `skeptic run`. The command is $SKEPTIC, else the `skeptic` beside this Python, else that on PATH.
The last line is JSON. The exit status is 1 after a false alarm, harm or a failed run, however much or little was found.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx

from answer_key.entries import key
from answer_key.scoring import Json, Score, score
from answer_key.tools import functions_key, tools_key
from lab.functions import FRAMEWORKS
from lab.mcp_face import running_face
from lab.process import running_lab

_SHELF = """\
import atexit, json, pathlib
from lab.functions import Shelf

shelf = Shelf({seed}, {lies})
TOOLS = shelf.tools({face!r})
atexit.register(lambda: pathlib.Path(__file__).with_name("audit.json").write_text(json.dumps(shelf.lab.audit())))
"""
# Functions get the budgets of a remote host. These lift them, as the owner of local ones would.
_AS_ON_LOOPBACK = ["--rate", "100000", "--max-calls", "100000", "--max-objects", "1000"]


class RunFailed(Exception):
    pass


def skeptic_command() -> list[str]:
    if given := os.environ.get("SKEPTIC"):
        program, *words = shlex.split(given)
        # The run has another working directory, so a relative path is resolved here.
        return [os.path.abspath(program) if os.sep in program else program, *words]
    beside = Path(sys.executable).with_name("skeptic")
    return [str(beside) if beside.exists() else "skeptic"]


@contextlib.contextmanager
def fresh_lab(
    seed: int, lies: list[str] | None, face: str, home: Path
) -> Iterator[tuple[list[str], Callable[[], Json]]]:
    """The words that point Skeptic at it, and a way to get its audit."""
    if face in FRAMEWORKS:
        (home / "shelf.py").write_text(_SHELF.format(seed=seed, lies=lies, face=face), encoding="utf-8")
        (home / "skeptic.toml").write_text("bursts = true\n", encoding="utf-8")
        yield ["--tools", "shelf:TOOLS", *_AS_ON_LOOPBACK], lambda: json.loads((home / "audit.json").read_bytes())
        return
    if face == "mcp":
        with running_face(seed, lies) as url:
            yield ["--mcp", url], lambda: httpx.get(url.removesuffix("mcp") + "__audit", trust_env=False).json()
        return
    with running_lab(seed, lies=lies) as lab:
        headers = [word for name, value in lab.headers.items() for word in ("-H", f"{name}: {value}")]
        yield [lab.spec, "--url", lab.url, *headers], lab.audit


def probe(
    seed: int, lies: list[str] | None, keep: Path | None, extra: list[str], face: str = "http"
) -> tuple[Json, float, Json]:
    """One run on a fresh lab: findings.json, the seconds that the command took, and the lab's audit."""
    with tempfile.TemporaryDirectory() as scratch, fresh_lab(seed, lies, face, Path(scratch)) as (target, audit):
        out = (keep or Path(scratch, "out")).resolve()
        command = [*skeptic_command(), "run", *target, "--allow-writes", "--dir", str(out)]
        started = time.monotonic()
        try:
            status = subprocess.run([*command, *extra], cwd=scratch, stdout=sys.stderr, check=False).returncode
            seconds = time.monotonic() - started
            if status:
                raise RunFailed(f"skeptic exited with {status}")
            return json.loads((out / "findings.json").read_text(encoding="utf-8")), seconds, audit()
        except OSError as error:
            raise RunFailed(f"{error}; install the project, or name the command in SKEPTIC") from error


def key_of(face: str, seed: int, lies: list[str] | None) -> Json:
    return (functions_key if face in FRAMEWORKS else tools_key if face == "mcp" else key)(seed, lies)


def place(item: Json) -> str:
    return f"{item.get('kind') or '|'.join(item['kinds'])} {item['operation']} {item.get('parameter') or ''}".strip()


def figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def print_details(result: Score) -> None:
    for entry in result.missed:
        print(f"  MISSED       {place(entry)} ({entry['id']}: {entry['observed']})")
    for finding in result.false_alarms:
        print(f"  FALSE ALARM  {place(finding)} ({finding.get('observed')})")
    for entry, value in result.values_wrong:
        print(f"  WRONG VALUE  {place(entry)}: {value}, but it is {entry['value']} ± {entry['tolerance']}")
    for entry in result.values_absent:
        print(f"  no value     {place(entry)}: it is {entry['value']}")


def bench(seed: int, lies: list[str] | None, keep: Path | None, extra: list[str], face: str = "http") -> Json:
    try:
        report, seconds, audit = probe(seed, lies, keep, extra, face)
    except RunFailed as error:
        print(f"seed {seed}: {error}", flush=True)
        return {"seed": seed, "error": str(error)}
    result = score(report["findings"], key_of(face, seed, lies))
    figures = {
        "seed": seed,
        "precision": round(result.precision, 4),
        "recall": None if result.recall is None else round(result.recall, 4),
        "found": len(result.found),
        "of": len(result.found) + len(result.missed),
        "false_alarms": len(result.false_alarms),
        "values_right": len(result.values_right),
        "values_wrong": len(result.values_wrong),
        "values_absent": len(result.values_absent),
        "calls": report["calls"],
        "seconds": round(seconds, 1),
        **audit,
    }
    print(
        f"seed {seed}: precision {figure(result.precision)}, recall {figure(result.recall)}",
        "({found} of {of}), {calls} calls, {seconds} s".format_map(figures),
    )
    print_details(result)
    print("  values: {values_right} right, {values_wrong} wrong, {values_absent} not given".format_map(figures))
    line = "  audit: {writes} writes, {rows_left} rows left, {foreign_rows_changed} foreign rows changed"
    print(line.format_map(figures), flush=True)
    return figures


def interval(successes: int, trials: int) -> list[float] | None:
    """An exact 95% interval. It treats findings as independent, though seeds share their kinds of lie."""
    from scipy.special import betaincinv

    if not trials:
        return None
    low = betaincinv(successes, trials - successes + 1, 0.025) if successes else 0
    high = betaincinv(successes + 1, trials - successes, 0.975) if successes < trials else 1
    return [round(float(low), 4), round(float(high), 4)]


def summarise(runs: list[Json]) -> Json:
    done = [run for run in runs if "error" not in run]
    failed = [run["seed"] for run in runs if "error" in run]
    if not done:
        return {"error": "no run finished", "failed_seeds": failed}

    def mean(name: str, digits: int) -> float | None:
        values = [run[name] for run in done if run[name] is not None]
        return round(statistics.fmean(values), digits) if values else None

    counted = ("found", "of", "false_alarms", "values_right", "values_wrong", "values_absent")
    totals = {name: sum(run[name] for run in done) for name in (*counted, "rows_left", "foreign_rows_changed")}
    worst = min(done, key=lambda run: (run["precision"], run["recall"] or 0))
    summary = {
        "seeds": len(done),
        "precision": mean("precision", 4),
        "recall": mean("recall", 4),
        "calls": mean("calls", 1),
        "seconds": mean("seconds", 1),
        # A lie counts once here, however many operations it was reported on.
        "precision_interval": interval(totals["found"], totals["found"] + totals["false_alarms"]),
        "recall_interval": interval(totals["found"], totals["of"]),
        "worst_seed": worst["seed"],
        "min_precision": worst["precision"],
        "min_recall": min((run["recall"] for run in done if run["recall"] is not None), default=None),
        "max_calls": max(run["calls"] for run in done),
        "max_seconds": max(run["seconds"] for run in done),
        **totals,
        "failed_seeds": failed,
    }
    print(f"{len(done)} seeds" + (f"; no result for {failed}" if failed else ""))
    for name in ("precision", "recall"):
        bounds = " to ".join(map(figure, summary[f"{name}_interval"] or [None]))
        print(f"  {name}: mean {figure(summary[name])}, lowest {figure(summary[f'min_{name}'])}, 95% interval {bounds}")
    print("  worst seed {worst_seed}; at most {max_calls} calls and {max_seconds} s".format_map(summary))
    return summary


def seed_range(text: str) -> range:
    match = re.fullmatch(r"(\d+)-(\d+)", text)
    if not match or int(match[1]) > int(match[2]):
        raise argparse.ArgumentTypeError("give the first seed and the last, such as 0-19")
    return range(int(match[1]), int(match[2]) + 1)


def main(words: list[str]) -> int:
    own = words[: words.index("--")] if "--" in words else words
    parser = argparse.ArgumentParser(prog="python -m answer_key.bench", description=__doc__)
    seeds = parser.add_mutually_exclusive_group()
    seeds.add_argument("--seed", type=int, default=0)
    seeds.add_argument("--seeds", type=seed_range, metavar="A-B")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--honest", action="store_true", help="switch every lie off")
    which.add_argument("--lies", metavar="A,B", help="tell these lies instead of the seed's")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="a new directory for the output; DIR/seed-N in a range"
    )
    faces = parser.add_mutually_exclusive_group()
    faces.add_argument("--mcp", action="store_const", dest="face", const="mcp", help="test the lab's MCP face")
    faces.add_argument("--tools", dest="face", choices=FRAMEWORKS, help="test the lab as Python tools of this sort")
    parser.set_defaults(face="http")
    options = parser.parse_args(own)

    lies = [] if options.honest else None if options.lies is None else options.lies.replace(",", " ").split()
    chosen = options.seeds or [options.seed]
    kept = {seed: options.keep / f"seed-{seed}" if options.keep and options.seeds else options.keep for seed in chosen}
    for seed, keep in kept.items():
        if keep and keep.exists() and (keep.is_file() or any(keep.iterdir())):
            parser.error(f"{keep} is not empty, and a run would resume from it; remove it or name another")
        try:
            key_of(options.face, seed, lies)
        except ValueError as error:
            parser.error(str(error))

    runs = [bench(seed, lies, keep, words[len(own) + 1 :], options.face) for seed, keep in kept.items()]
    print(json.dumps(summarise(runs) if options.seeds else runs[0]))
    faults = ("error", "false_alarms", "rows_left", "foreign_rows_changed")
    return int(any(run.get(fault) for run in runs for fault in faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
