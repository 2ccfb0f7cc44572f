"""A refusal is charged to an input only if the same call without it succeeds."""

import pytest

from tests.support.command import findings, promise, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, Table, serving


class Stamps(Table):
    """Only one sort of stamp can be made without more ado, and the refusal names no field."""

    def __init__(self):
        sort = {**TEXT, "enum": ["plain", "signed", "sealed"]}
        super().__init__("stamps", {"name": TEXT, "sort": sort, "remark": TEXT}, required=["name", "sort"])

    def create(self, body):
        return super().create(body) if body["sort"] == "plain" else Response(400, {"error": "no wax was chosen"})


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_choice_that_is_refused_is_not_charged_to_another_field(tmp_path, seed):
    with serving(table := Stamps()) as target:
        skeptic("run", *target, "--allow-writes", "--seed", seed, "--dir", tmp_path)
    assert not {each for each in findings(tmp_path) if each[2] in ("name", "remark")}
    assert promise(tmp_path, "POST /stamps", "remark", "verbatim")["verdict"] == "held"
    assert table.is_as_found


class Down(Table):
    def answer(self, request, key):
        return Response(500, {"error": "down"})


def test_a_server_that_fails_every_call_is_not_said_to_fail_on_invalid_input(tmp_path):
    with serving(Down("stamps", {"name": TEXT})) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert not [each for each in findings(tmp_path).values() if "Invalid input" in each["observed"]]
