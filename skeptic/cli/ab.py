"""`skeptic ab`: paired trials of an agent with and without what Skeptic found."""

from __future__ import annotations

import json
import signal
import sys
from contextlib import closing
from typing import Annotated

from typer import Option

from skeptic.cli.options import DEFAULT_DIR, Dir, Headers, MaxSeconds
from skeptic.core.errors import InputError


def ab(
    agent: Annotated[str, Option("--agent", metavar="COMMAND", help="Does one task. See docs/side-tools.md.")] = "",
    checker: Annotated[
        str, Option("--checker", metavar="COMMAND", help="Gives the tasks, resets the target and checks outcomes.")
    ] = "",
    label: Annotated[str, Option("--label", metavar="NAME", help="What the report calls the agent.")] = "agent",
    pairs: Annotated[int, Option("--pairs", metavar="N", min=1, max=10_000, help="Tasks to run in every arm.")] = 60,
    arms: Annotated[
        str, Option("--arms", metavar="A,B", help="Which arms to run.")
    ] = "wiped,tools,shuffled,guards,both",
    recipes: Annotated[
        str,
        Option(
            "--recipes",
            metavar="A,B",
            help="What to leave out, one at a time: the guards seen `acting`, all `guards`, each entry of `advice`, "
            "`none`, or ids such as guard:B3.",
        ),
    ] = "acting",
    seed: Annotated[int, Option("--seed", metavar="N", help="Chooses the tasks, the split and the orders.")] = 0,
    timeout: Annotated[
        int, Option("--timeout", metavar="SECONDS", min=1, max=86_400, help="For each start of either command.")
    ] = 600,
    max_seconds: MaxSeconds = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="Call this base URL instead of the one that was tested.")
    ] = None,
    headers: Headers = None,
    allow_writes: Annotated[
        bool, Option("--allow-writes", help="Pass on the agent's writes, to any row. Use a copy of the target.")
    ] = False,
    directory: Dir = DEFAULT_DIR,
) -> None:
    """Measure in paired trials whether the findings help an agent. The last line is JSON, as in trials.json."""
    if not (agent and checker):
        raise InputError("Give both --agent COMMAND and --checker COMMAND, or try the lab's job: python -m lab.job")

    from skeptic.ledger.store import Ledger
    from skeptic.loop import opening
    from skeptic.loop.results import report as results
    from skeptic.publish.outputs import write_page
    from skeptic.publish.rehearsal import quietly
    from skeptic.publish.text import plain, shorten
    from skeptic.serve.offer import Offer
    from skeptic.targets.http.auth import parse_headers
    from skeptic.trials.gateway import Gateway
    from skeptic.trials.job import Job
    from skeptic.trials.runner import Plan, Trial
    from skeptic.trials.summary import summary

    job, given = Job(agent, checker, timeout), parse_headers(headers or ())
    with Ledger.open(directory) as ledger:
        if not url:
            opening.living_source(ledger)
        docs = opening.recall(ledger)
        report = results.build_report(ledger, docs=docs)
    if any(operation.method == "TOOL" for operation in report.contract.operations.values()):
        raise InputError("Trials watch an agent's HTTP calls, and this target is an MCP server.")
    plan = Plan(directory, shorten(plain(label), 80), arms, recipes, pairs, seed, max_seconds)
    offer = Offer(report, allow_writes=allow_writes)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the agent is stopped too
    with quietly(), closing(Gateway(offer, url or report.target, given, docs.settings.auth)) as gateway:
        try:
            result = Trial(plan, job, gateway, lambda line: print(line, file=sys.stderr, flush=True)).run()
        finally:  # trials that were stopped have results too
            with Ledger.open(directory) as ledger:
                write_page(results.build_report(ledger), ledger)
    print(summary(result), end="\n\n")
    brief = [{name: value for name, value in row.items() if name != "history"} for row in result["recipes"]]
    print(json.dumps(result | {"recipes": brief}))
