"""A call's arguments as guards see them, and back."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from skeptic.core.dotted import Json
from skeptic.guards.for_tools.results import is_same

_ANY: TypeAdapter[Any] = TypeAdapter(Any)


class Given:
    """`optional` names the arguments for which None means the same as leaving them out."""

    def __init__(self, values: dict[str, Any], optional: Collection[str]) -> None:
        self._values = values
        self.seen: dict[str, Json] = {}
        for name, value in values.items():
            if not (value is None and name in optional) and not isinstance(value, Iterator):
                with suppress(ValueError):  # it has no JSON, as a sentinel has none
                    self.seen[name] = _ANY.dump_python(value, mode="json", by_alias=True, exclude_unset=True)

    def kept(self, arguments: dict[str, Json]) -> dict[str, Any]:
        """The caller's own objects for all that a guard did not change, add or take out."""
        return {
            name: value
            for name, value in self._values.items()
            if (name in self.seen) == (name in arguments) and is_same(self.seen.get(name), arguments.get(name))
        }

    def sent(self, arguments: dict[str, Json]) -> dict[str, Any]:
        """What to validate: a guard's arguments, with the caller's objects where they are the same."""
        kept = self.kept(arguments)
        return {name: kept.get(name, value) for name, value in arguments.items()}


def null_by_default(schema: dict[str, Json]) -> set[str]:
    members = schema.get("properties", {})
    return {name for name, member in members.items() if isinstance(member, dict) and member.get("default", 0) is None}
