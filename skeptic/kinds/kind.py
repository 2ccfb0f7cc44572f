"""Everything that depends on a kind's name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Generic, Literal, Protocol, TypeAlias, TypedDict, TypeVar, cast, get_args, get_type_hints

from skeptic.core.dotted import Json
from skeptic.core.ticks import ticked
from skeptic.english.excuses.topic import Topic
from skeptic.kinds.relations import Relation

D = TypeVar("D", bound=Mapping[str, object])
_T = TypeVar("_T")

_NOTED = "noted"
# A key of a detail that guards.json leaves out, since it tells how the fault was found. The guard gets every other key.
Noted: TypeAlias = Annotated[_T, _NOTED]


class NoDetail(TypedDict):
    pass


class Found(Protocol):
    """A fault or a finding."""

    @property
    def parameter(self) -> str | None: ...
    @property
    def value(self) -> Json: ...
    @property
    def basis(self) -> str: ...
    @property
    def detail(self) -> dict[str, Json]: ...


@dataclass(frozen=True)
class Case(Generic[D]):
    """A fault or a finding, as its own kind reads it. One from an older ledger may lack any key of its detail."""

    parameter: str | None
    value: Json
    basis: str
    detail: D

    @property
    def name(self) -> str:
        """The parameter, ready for a sentence."""
        return ticked(self.parameter) if self.parameter else "the body"


@dataclass(frozen=True)
class Guarding(Generic[D]):
    """A guard, as it is published and rehearsed. Its code is in `skeptic.guards`, marked `acts_on` the kind's name."""

    name: str  # what it does, in a word or three
    when: Callable[[Case[D]], object] = lambda _: True  # whether enough is known for it to act
    is_timed: bool = False  # it depends on the clock, which a rehearsal does not keep
    corrects_listing: bool = False  # it says so whether or not anything changed, so only a change shows that it works
    may_fail_call: bool = False  # it may rightly turn a success into a failure
    may_drop_rows: bool = False
    # Which of the calls that were recorded as right it may refuse.
    may_refuse: Literal["any", "none", "long values", "unknown names"] = "any"


@dataclass(frozen=True)
class Says(Generic[D]):
    """A sentence on this topic makes the fault doubtful."""

    topic: Topic
    when: Callable[[Case[D]], object] = lambda _: True
    breaking: tuple[str, ...] = ()  # the types of broken promise that it is for; with none, for any
    number: str = ""  # the key of the detail that has what was measured, if that is not the value
    fields: str = ""  # the key of the detail that names further fields which such a sentence may describe
    causes: str = ""  # the key that names the writes behind the fault, on which it may stand too
    of_state: bool = False  # it must speak of the state of the rows, which the detail gives


@dataclass(frozen=True)
class Promises(Generic[D]):
    """A promise of this type whose value fits states the very behaviour, which is then no fault."""

    type: str
    fits: Callable[[Case[D], Json], object] = lambda case, value: case.value == value


# What a finding changes in a description and in a tool's schema, beyond the note that each one adds.
Correction = Literal[
    "remove operation",
    "remove parameter",
    "add flag",
    "state limit",
    "state default",
    "drop rules",
    "add rules",
    "widen reply",
    "add status",
]


@dataclass(frozen=True)
class Kind(Generic[D]):
    name: str
    severity: int
    title: str  # a few plain words for a newcomer
    meaning: str
    detail: type[D]  # a TypedDict: what a fault of this kind tells its advice, its excuses and its guard
    advice: str  # may use {parameter}, {value} and the keys of a fault's detail
    exact_advice: Callable[[Case[D]], str | None] = lambda _: None  # better words, where the detail allows them

    is_silent: Callable[[Case[D]], object] = lambda _: True  # data is wrong or lost, and no error says so
    # Whether it is only a habit of the API, to be told once and last, when several operations share it.
    may_be_convention: Callable[[Case[D]], object] = lambda _: False

    excuses: tuple[Says[D] | Promises[D], ...] = ()  # how the docs may own up to it

    guards: tuple[Guarding[D], ...] = ()  # the first that can act; with none, the guard only warns
    guard_value: Callable[[Case[D]], Json] = lambda _: None  # it must be the same in every run
    guard_extras: Callable[[Case[D], list[str]], dict[str, Json]] = lambda *_: {}  # given the fields of listed rows
    watches_subpaths: bool = False  # its guard must see every write under the operation's path

    correction: Correction | None = None
    limit: Literal["maximum", "maxLength", "maxItems"] | None = None  # the keyword whose true value is the fault's
    parameter_is: Literal["input", "stored field", "reply field"] = "input"
    manner: tuple[str, ...] = ()  # the keys of the detail that say what went wrong, if the fault's words do not
    names_vary: bool = False  # faults whose words differ only in the names that they list have one cause

    # The kinds that are its symptoms, or "*" for all, and when. No chain of them may lead back to its start.
    explains: Mapping[str, Relation] = field(default_factory=dict)
    makes_a_write: bool = False  # the operation changes things, whatever its docs say
    hides_last_page: bool = False  # a page that looks like the whole listing may not be
    of_some_rows: bool = False  # only some rows show it, so a run that cannot make rows may meet none
    may_be_late: bool = False  # what was seen could be a lag that outlasted the experiment's patience
    of_absence: bool = False  # it is about a body that leaves something out, so a fuller one tests nothing
    value_is_length: bool = False  # which is worth trying on other targets

    def case(self, found: Found) -> Case[D]:
        return Case(found.parameter, found.value, found.basis, cast(D, found.detail))

    def guard(self, found: Found) -> Guarding[D] | None:
        """None when it can only warn, as after a failed rehearsal."""
        able = (each for each in self.guards if each.when(self.case(found)))
        return None if found.detail.get("unfit") else next(able, None)

    @cached_property
    def noted(self) -> frozenset[str]:
        """The keys of the detail that its guard does not get."""
        hints = get_type_hints(self.detail, include_extras=True)
        return frozenset(key for key, hint in hints.items() if _is_noted(hint))


def _is_noted(hint: object) -> bool:
    """At any depth, since `Required` may be around it."""
    return _NOTED in getattr(hint, "__metadata__", ()) or any(map(_is_noted, get_args(hint)))


def measured(case: Case[D]) -> Json:
    """For a guard that needs the fault's value as it is."""
    return case.value


def having(key: str, *values: Json) -> Callable[[Case[D]], bool]:
    return lambda case: case.detail.get(key) in values
