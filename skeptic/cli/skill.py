"""`skeptic skill`: put the packaged Agent Skill where a coding agent finds it."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skeptic.core.errors import InputError
from skeptic.publish.files import write

_NAME = "skeptic"  # the format wants the folder named as the skill is


def skill(
    folder: Annotated[
        Path, Argument(metavar="[FOLDER]", help="Where the agent looks for skills. Codex looks in .agents/skills.")
    ] = Path(".claude/skills"),
    force: Annotated[bool, Option("--force", help="Replace an installed skill that differs.")] = False,
) -> None:
    """Install the skill that teaches a coding agent to run Skeptic, answer its questions and report."""
    text = (files("skeptic") / "skills" / _NAME / "SKILL.md").read_text("utf-8")
    path = (folder if folder.name == _NAME else folder / _NAME) / "SKILL.md"
    if path.is_file() and not force and path.read_text("utf-8-sig", "replace") != text:
        raise InputError(f"{path} was edited, or is from another version of Skeptic. Add --force to replace it.")
    write(path, text)
    print(f"The skill is in {path}. Ask your agent to test an API's docs with Skeptic.")
