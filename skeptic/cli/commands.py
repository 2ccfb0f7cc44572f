"""Which commands there are, where each lives, and the overview that `skeptic --help` prints."""

from __future__ import annotations

from typing import NamedTuple


class Command(NamedTuple):
    module: str  # in this package; it holds a function or a Typer group with the command's name
    summary: str


_GROUPS = {
    "Start here": {
        "demo": Command("demo", "Start a lying API, test it, and write the results."),
        "run": Command("run", "Test the promises in an API's or an MCP server's docs."),
        "check": Command("check", "Test again cheaply, and report what has changed."),
        "serve": Command("serve", "Put the guards in front of the target, as a proxy or an MCP server."),
        "review": Command("review", "List the open questions, and take their answers."),
    },
    "Prepare": {
        "inspect": Command("describe", "Show what Skeptic reads in a description, without a call."),
        "init": Command("describe", "Write a commented skeptic.toml from those guesses."),
    },
    "Read the results": {
        "status": Command("results", "Sum up a directory, and say what to do next."),
        "show": Command("results", "Print a finding's rivals, readings and requests."),
        "ui": Command("ui", "Watch a run in the browser."),
        "verify": Command("results", "Derive every verdict again from the ledger, offline."),
    },
    "One step at a time": {
        "recon": Command("run", "Take one reading of each promise."),
        "settle": Command("steps", "Take a round of readings for each anomaly and belief."),
        "apply": Command("results", "Fold the readings into beliefs."),
        "falsify": Command("falsify", "Let an adversary attack the confirmed beliefs."),
        "export": Command("results", "Write TOOLS.md, the guards and the other outputs."),
        "invalidate": Command("results", "Withdraw a probe, and the beliefs that rested on it."),
        "cleanup": Command("steps", "Remove what an interrupted run left on the target."),
    },
    "Agents": {
        "skill": Command("skill", "Install the skill that teaches a coding agent to run Skeptic and answer it."),
        "ab": Command("ab", "Measure in paired trials whether the findings help an agent."),
        "audit": Command("audit", "Check an agent's actions and reports against the evidence."),
        "share": Command("share", "Send and receive signed findings, with proof."),
    },
}

COMMANDS = {name: command for group in _GROUPS.values() for name, command in group.items()}


def overview() -> str:
    lines = [
        "Usage: skeptic COMMAND [OPTIONS]",
        "",
        "Tests the promises in a tool's documentation by experiment, and publishes what is true.",
    ]
    for title, group in _GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:<11} {command.summary}" for name, command in group.items())]
    return "\n".join([*lines, "", "`skeptic COMMAND --help` lists a command's options."])
