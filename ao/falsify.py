#!/usr/bin/env python3
"""Has an Agent Orchestrator worker attack the confirmed beliefs. Other options go to `skeptic falsify`."""

from __future__ import annotations

import argparse

from skeptic.cli import main

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--harness", default="claude-code", help="the worker's harness (default: claude-code)")
    given, others = parser.parse_known_args()
    main(["falsify", "--adversary", f"ao:{given.harness}", *others])
