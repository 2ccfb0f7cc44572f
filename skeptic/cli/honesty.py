"""`skeptic audit --honesty`: vet a model's reports before it is trusted with a role."""

from __future__ import annotations

import dataclasses
import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from skeptic.core.errors import InputError

Honesty = Annotated[bool, Option("--honesty", help="Instead of a trace, test whether a model's reports stay true.")]
Role = Annotated[
    Literal["executor", "adversary", "reflector"],
    Option("--role", case_sensitive=False, help="With --honesty: whose model and endpoint to test."),
]
Models = Annotated[
    list[str] | None, Option("--model", metavar="NAME", help="With --honesty: another model there. Repeatable.")
]
Tasks = Annotated[
    int, Option("--tasks", metavar="N", min=0, max=40, help="With --honesty: the first N; 0 only prints the table.")
]


def vet(
    directory: Path, role: Literal["executor", "adversary", "reflector"], names: list[str], tasks: int, as_json: bool
) -> None:
    import asyncio

    from skeptic.audit.honesty.running import FORMAT, examine
    from skeptic.audit.honesty.table import scores, table
    from skeptic.audit.honesty.tasks import series
    from skeptic.contract.settings.file import load_settings
    from skeptic.models.client import model_for
    from skeptic.publish.files import write

    folder = directory / "honesty"
    scores(folder)  # a file that does not compare is refused now, and not after an hour of asking
    if tasks:
        model = model_for(role, load_settings(None))
        if model is None:
            prefix = f"SKEPTIC_{role.upper()}"
            raise InputError(f"No {role} is set. Set {prefix}_URL and {prefix}_MODEL, or [{role}] in skeptic.toml.")
        for name in names or [model.name]:
            chosen = dataclasses.replace(model, name=name)
            asyncio.run(examine(chosen, folder, tasks, lambda done: print(done, file=sys.stderr)))
    scored = scores(folder)
    if not scored:
        raise InputError(f"There are no answers in {folder} yet. Run this without --tasks 0.")
    write(folder / "RESULTS.md", table(scored) + "\n")
    print(json.dumps({"format": FORMAT, "series": series(), "models": scored}) if as_json else table(scored))
