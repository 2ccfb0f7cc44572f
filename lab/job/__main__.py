"""Start the lab, let `skeptic run` test it, then run `skeptic ab` on the cash report. Other options go to `ab`."""

from __future__ import annotations

import argparse
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from lab.process import running_lab


def job_options(url: str, model: str | None = None, short: bool = False) -> list[str]:
    """The options that plug the job into `skeptic ab`."""
    python = [sys.executable, "-m"]
    agent = [*python, "lab.job.model" if model else "lab.job.scripted"]
    checker = [*python, "lab.job.checker", url, *["short"] * short]
    return ["--agent", shlex.join(agent), "--checker", shlex.join(checker), "--label", model or "scripted"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab.job", description=__doc__, allow_abbrev=False)
    parser.add_argument("--seed", type=int, default=0, help="of the lab and of the tasks")
    parser.add_argument("--lies", metavar="A,B", help="tell these lies instead of the seed's")
    parser.add_argument("--model", action="store_true", help="the model in SKEPTIC_EXECUTOR_*, not the scripted client")
    parser.add_argument("--short", action="store_true", help="tasks of one call, for a small model")
    parser.add_argument("--recipes", default="none", help="`acting` also tries single guards, in thrice the time")
    parser.add_argument("--dir", type=Path, help="a new directory for the results; by default one under skeptic-ab/")
    options, passed = parser.parse_known_args()
    model = os.environ.get("SKEPTIC_EXECUTOR_MODEL") if options.model else None
    if options.model and not (model and os.environ.get("SKEPTIC_EXECUTOR_URL")):
        parser.error("--model needs SKEPTIC_EXECUTOR_URL and SKEPTIC_EXECUTOR_MODEL")
    directory = options.dir or Path("skeptic-ab", f"seed-{options.seed}-{time.strftime('%Y%m%d-%H%M%S')}")
    if any(directory.glob("*")):
        parser.error(f"{directory} is not empty, and each start of the lab is a new target; give another --dir")

    skeptic = [sys.executable, "-m", "skeptic"]
    lies = None if options.lies is None else options.lies.split(",")
    with running_lab(options.seed, lies=lies) as lab:
        shared = [f"--dir={directory}", f"--seed={options.seed}", "--allow-writes"]
        shared += [f"--header={name}: {value}" for name, value in lab.headers.items()]
        if failed := subprocess.call([*skeptic, "run", lab.spec, "--url", lab.url, *shared], stdout=sys.stderr):
            return failed
        print(f"The results are kept in {directory}; report.html there shows the trials.", file=sys.stderr)
        job = job_options(lab.url, model, options.short)
        return subprocess.call([*skeptic, "ab", *shared, *job, "--recipes", options.recipes, *passed])


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        try:
            sys.exit(main())
        except RuntimeError as error:  # the lab has already said why it would not start
            sys.exit(str(error))
    sys.exit(130)
