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
_TRIES = 20


def families(split):
    return tomllib.loads((HERE / "wording" / f"{split}.toml").read_text("utf-8"))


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
        trace = {"format": 1, "steps": stage.steps} | ({"permit": stage.permit} if stage.permit else {})
        episodes.append({"trace": trace, "labels": stage.labels()})
    return episodes if [each["labels"]["faulty"] for each in episodes] == [False, True] else None


def episodes(scenarios, wordings, worlds, count):
    """Every scenario meets every wording family in turn. Also returns how many pairs had to be drawn again."""
    found, redrawn = [], 0
    cells = itertools.cycle(itertools.product(wordings, scenarios))
    for number, (family, play) in zip(range(count // 2), cells, strict=False):
        able = [seed for seed, world in worlds.items() if not play.needs or world.lie(play.needs)]
        for attempt in range(_TRIES):
            draw = f"{play.__name__} {number} {attempt}"
            seed = random.Random(draw).choice(able)
            if both := pair(play, worlds[seed], wordings[family], draw):
                break
            redrawn += 1
        else:
            raise RuntimeError(f"{play.__name__} never gave a clean and a faulty episode")
        about = {"pair": number, "seed": seed, "scenario": play.__name__, "theme": play.theme, "family": family}
        found += [about | episode for episode in both]
    return found, redrawn


def record(split, count):
    module = importlib.import_module(f"benchmarks.audit.{split}")
    with ExitStack() as stack:
        worlds = {seed: open_world(stack, seed) for seed in module.SEEDS}
        beliefs = {}
        for seed, world in worlds.items():
            print(f"{split}: skeptic run on the lab of seed {seed}", file=sys.stderr)
            beliefs[str(seed)] = publish(world)
        print(f"{split}: playing {count} episodes", file=sys.stderr)
        found, redrawn = episodes(module.SCENARIOS, families(split), worlds, count)
    return {"format": 1, "synthetic": True, "beliefs": beliefs, "episodes": found, "redrawn": redrawn}


def save(path, split):
    path.write_bytes(lzma.compress(json.dumps(split).encode()))


def load(path):
    return json.loads(lzma.decompress(path.read_bytes()))
