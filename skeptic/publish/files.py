"""Writing derived files, so that a reader never sees half of one."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError


def write(path: Path, text: str) -> None:
    """Replace the file in one step. An unchanged file is left alone, so that nothing watching it wakes."""
    data = text.encode("utf-8", "backslashreplace")  # a target's JSON may hold a lone surrogate
    with suppress(OSError):
        if path.read_bytes() == data:
            return
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Make room, or choose a place you can write."
        ) from None


def write_json(path: Path, value: Json) -> None:
    write(path, json.dumps(value, indent=2) + "\n")


def rows_json(value: dict[str, Json]) -> str:
    """JSON with each item of a top-level list on a line of its own: quick to write, and it diffs by item."""

    def member(item: Json) -> str:
        if isinstance(item, list) and item:
            return "[\n    " + ",\n    ".join(map(json.dumps, item)) + "\n  ]"
        return json.dumps(item)

    return "{\n" + ",\n".join(f"  {json.dumps(name)}: {member(item)}" for name, item in value.items()) + "\n}\n"


def remove_stale(directory: Path, pattern: str, keep: Container[str]) -> None:
    """Remove the files of an earlier export whose whole name fits the pattern, and no others."""
    for path in directory.glob("*"):
        if re.fullmatch(pattern, path.name) and path.name not in keep:
            path.unlink(missing_ok=True)
