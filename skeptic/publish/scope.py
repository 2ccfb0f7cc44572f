"""Which operations an `--include` names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

from skeptic.contract.operations import Operation
from skeptic.core.errors import InputError
from skeptic.guards.file import Route
from skeptic.publish.text import plain

T = TypeVar("T", Operation, Route)


def included(operations: Mapping[str, T], include: Sequence[str]) -> list[T]:
    """The operations whose path or key matches a glob; all of them when there is none."""

    def matches(operation: T, glob: str) -> bool:
        return fnmatchcase(operation.path, glob) or fnmatchcase(operation.key, glob)

    for glob in include:
        if not any(matches(operation, glob) for operation in operations.values()):
            raise InputError(
                f"--include {plain(glob)} matches no operation. It takes a path or a tool's name, such as "
                "'/items*'; `skeptic inspect` lists them."
            )
    return [each for each in operations.values() if not include or any(matches(each, glob) for glob in include)]
