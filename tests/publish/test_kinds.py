"""A kind's record and the code of its guard agree, although neither imports the other."""

from typing import Required, TypedDict

import pytest

from skeptic.guards.registry import registered
from skeptic.kinds import kinds
from skeptic.kinds.kind import Kind, Noted
from skeptic.publish.guards import compile_guards
from tests.publish.reports import finding, report

ROLES = [role for each in registered() for role in each.roles]


@pytest.mark.parametrize("name", [name for name, kind in kinds().items() if kind.guards])
def test_each_kinds_guard_exists(name):
    assert name in ROLES, f'Mark the code of its guard with @acts_on("{name}", at=...).'


def test_each_guard_acts_on_a_real_kind():
    assert {role.removeprefix("watch ") for role in ROLES} - set(kinds()) == {"rehearsal", "listing"}


def test_no_two_guards_share_a_place():
    assert len({each.at for each in registered()}) == len(registered())


@pytest.mark.parametrize("name", kinds())
def test_a_record_is_whole(name):
    kind = kinds()[name]
    assert kind.name == name
    assert (kind.correction == "state limit") == (kind.limit is not None)
    assert set(kind.manner) <= set(kind.detail.__annotations__)


def test_only_a_marked_key_is_noted():
    class Detail(TypedDict, total=False):
        plain: list[str]
        marked: Noted[int | None]
        wrapped: Required[Noted[str]]

    assert Kind("trial", 1, "", "", Detail, "").noted == {"marked", "wrapped"}


def test_a_guard_gets_every_key_that_is_not_noted():
    found = finding("value_coerced", detail={"field": "name", "change": "rounded", "unheard_of": 1})
    assert compile_guards(report(found))["guards"][0]["detail"] == {"field": "name", "unheard_of": 1}
