"""Dotted paths into JSON values. The empty path is the value itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final

Json = Any


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"

    def __bool__(self) -> bool:
        return False


# Apart from None, because a null and a missing member are different observations.
ABSENT: Final[Any] = _Absent()


def get(value: Json, path: str) -> Json:
    """The value at the path, or ABSENT."""
    if not path:
        return value
    if not isinstance(value, dict):
        return ABSENT
    if path in value:  # also finds a member whose own name has a dot, such as @odata.nextLink
        return value[path]
    head, _, rest = path.partition(".")
    return get(value[head], rest) if rest and head in value else ABSENT


def put(value: Json, path: str, item: Json) -> Json:
    """A copy with the item at the path; ABSENT removes the member."""
    if not path:
        return item
    copy = dict(value) if isinstance(value, dict) else {}
    head, _, rest = path.partition(".")
    if rest and (head in copy or item is not ABSENT):
        copy[head] = put(copy.get(head), rest, item)
    elif item is ABSENT:
        copy.pop(path, None)
    else:
        copy[head] = item
    return copy


def leaves(value: Json, prefix: str = "", depth: int = 3) -> Iterator[tuple[str, Json]]:
    """Each member that is not itself an object, with its path. A list is one leaf."""
    if not isinstance(value, dict):
        return
    for name, item in value.items():
        if isinstance(item, dict) and item and depth > 1:
            yield from leaves(item, f"{prefix}{name}.", depth - 1)
        else:
            yield f"{prefix}{name}", item


def last(path: str) -> str:
    return path.rpartition(".")[2]
