"""Everything that depends on a kind's name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Generic, TypeAlias, TypedDict, TypeVar

D = TypeVar("D", bound=Mapping[str, object])
_T = TypeVar("_T")

_NOTED = "noted"
# A key of a detail that guards.json leaves out, since it tells how the fault was found. The guard gets every other key.
Noted: TypeAlias = Annotated[_T, _NOTED]


class NoDetail(TypedDict):
    pass


@dataclass(frozen=True)
class Kind(Generic[D]):
    name: str
    severity: int
    meaning: str
    detail: type[D]  # a TypedDict: what a fault of this kind tells its advice, its excuses and its guard
    advice: str  # may use {parameter}, {value} and the keys of a fault's detail
