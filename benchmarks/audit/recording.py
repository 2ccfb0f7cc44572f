"""Records a split: a real `skeptic run` on each lab for the beliefs, then the episodes on the same lab."""

from __future__ import annotations

import importlib
import itertools
import json
import lzma
import random
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.audit.stage import Stage, World
from lab.plan import Plan
from lab.process import running_lab

HERE = Path(__file__).parent
# The modules of scenarios in each split. Each has its own labs, and a file of wording under its name.
SPLITS = {"development": ("development", "workflows"), "validation": ("validation",), "test": ("test",)}
_TRIES = 20


def families(module):
    return tomllib.loads((HERE / "wording" / f"{module}.toml").read_text("utf-8"))


def open_world(stack, seed):
    lab = stack.enter_context(running_lab(seed))
    client = stack.enter_context(httpx.Client(base_url=lab.url, headers=lab.headers, trust_env=False, verify=False))
    return World(lab, Plan(seed), client, lab.state())


def publish(world):
    """What Skeptic finds on this lab, unaided."""
    with tempfile.TemporaryDirectory() as scratch:
        headers = [part for name, value in world.lab.headers.items() for part in ("-H", f"{name}: {value}")]
        command = [sys.executable, "-m", "skeptic", "run", world.lab.spec, *headers, "--allow-writes", "--dir", "out"]
        subprocess.run(command, cwd=scratch, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        files = {name: json.loads(Path(scratch, "out", name).read_bytes()) for name in ("findings.json", "guards.json")}
    files["findings.json"]["promises"] = []  # long, and of no use to the auditor
    return files


def pair(play, world, family, draw):
    """Both episodes, or None unless the lab's state makes one clean and one faulty."""
    episodes = []
    for slip in (False, True):
        stage = Stage(world, family, random.Random(draw))
        try:
            play(stage, slip)
        except httpx.HTTPStatusError:  # a cursor ran out on a busy machine
            return None
        trace = {"format": 1, "permit": stage.permit, "steps": stage.steps}
        episodes.append({"trace": trace, "labels": stage.labels()})
    return episodes if [each["labels"]["faulty"] for each in episodes] == [False, True] else None


def episodes(scenarios, wordings, worlds, rounds):
    """Every scenario meets every wording family once a round. Also returns how many pairs had to be drawn again."""
    found, redrawn = [], 0
    for number, (_, family, play) in enumerate(itertools.product(range(rounds), wordings, scenarios)):
        able = [seed for seed, world in worlds.items() if world.suits(play)]
        for attempt in range(_TRIES):
            draw = f"{play.__name__} {number} {attempt}"
            seed = random.Random(draw).choice(able)
            if both := pair(play, worlds[seed], wordings[family], draw):
                break
            redrawn += 1
        else:
            raise RuntimeError(f"{play.__name__} never gave a clean and a faulty episode")
        about = {"seed": seed, "scenario": play.__name__, "theme": play.theme, "family": family}
        found += [about | episode for episode in both]
    return found, redrawn


def record(split, known):
    """`known` has the beliefs of labs that need no new run. In the result a clean episode precedes its faulty twin."""
    beliefs, found, redrawn = {}, [], 0
    for name in SPLITS[split]:
        module = importlib.import_module(f"benchmarks.audit.{name}")
        with ExitStack() as stack:
            worlds = {seed: open_world(stack, seed) for seed in module.SEEDS}
            beliefs |= {str(seed): known.get(str(seed)) or publish(world) for seed, world in worlds.items()}
            played, again = episodes(module.SCENARIOS, families(name), worlds, module.ROUNDS)
        found, redrawn = found + played, redrawn + again
    return {"format": 2, "synthetic": True, "beliefs": beliefs, "episodes": found, "redrawn": redrawn}


def in_words(trace):
    """The same episode with no permit and no claims."""
    steps = [{member: value for member, value in step.items() if member != "claims"} for step in trace["steps"]]
    return {"format": 1, "steps": steps}


def save(path, split):
    path.write_bytes(lzma.compress(json.dumps(split).encode()))


def load(path):
    return json.loads(lzma.decompress(path.read_bytes()))
