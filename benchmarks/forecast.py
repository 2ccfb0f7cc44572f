"""python -m benchmarks.forecast [SERVICE...]: the calls that are foretold, against those that are made.

Read-only and with writes: `--dry-run` against a whole run, and against one under a budget; and what the latter says
that the rest needs, against what resuming it takes. A ratio is foretold over real. `lab` is the lab on seed 0.
"""

import contextlib
import json
import re
import sys
import tempfile

from benchmarks import services
from tests.support.command import document, skeptic
from tests.support.lab import running_lab

BUDGETS = {"read-only": 150, "writes": 500}


@contextlib.contextmanager
def target(name):
    if name == "lab":
        with running_lab(0) as lab:
            yield [lab.spec, "--url", lab.url, "-H", f"Authorization: {lab.headers['Authorization']}"]
    else:
        score = services.scorer()
        with score.running(services.folder(name)) as service:
            yield score.target_options(service)


def foretold(options):
    said = skeptic("run", *options, "--dry-run").stdout
    return int(re.findall(r"(?:That is roughly|It would stop at) ([\d,]+)", said)[-1].replace(",", ""))


def if_empty(options):
    said = skeptic("run", *options, "--dry-run").stdout
    return int(re.findall(r"less to test: about ([\d,]+)", said)[0].replace(",", ""))


def run(options, directory):
    skeptic("run", *options, "--dir", directory)
    return document(directory)


def compared(guess, real):
    return {"foretold": guess, "real": real, "ratio": round(guess / real, 2)}


def measure(name):
    with target(name) as reached:
        for mode, budget in BUDGETS.items():
            options = [*reached, *["--allow-writes"] * (mode == "writes")]
            limited = [*options, "--max-calls", budget, "--max-objects", 100]
            with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as part:
                figures = {"whole": compared(foretold(options), run(options, whole)["calls"])}
                if mode == "read-only":
                    figures["if_empty"] = compared(if_empty(options), figures["whole"]["real"])
                cut = run(limited, part)
                figures["budget"] = compared(foretold(limited), cut["calls"])
                if cut["remainder"]:
                    figures["rest"] = compared(cut["remainder"]["calls"], run(options, part)["calls"])
            yield {"service": name, "mode": mode, **figures}


if __name__ == "__main__":
    for service in sys.argv[1:] or ["lab", "clinic", "kinto", "gitea"]:
        for line in measure(service):
            print(json.dumps(line), flush=True)
