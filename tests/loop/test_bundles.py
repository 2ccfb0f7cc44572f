"""Breaches share a write only where a refusal names each, and none is cleared by another's refusal."""

import jsonschema_rs
import pytest

from tests.support.command import findings, promise, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, WHOLE, Table, serving

COUNT = {**WHOLE, "minimum": 1, "maximum": 50}
NUMBERS = ("width", "height", "body", "depth", "weight", "type")


class Complaining(Table):
    """It does not enforce the maximum of `body` or `type`, which are also words of its refusals."""

    def __init__(self, wording):
        super().__init__("crates", {"name": TEXT} | dict.fromkeys(NUMBERS, COUNT), verbs="list create read delete")
        self.wording, self.refused = wording, []

    def _invalid(self, verb, body):
        schema = self.schema(verb)
        schema["properties"] = self.fields | dict.fromkeys(("body", "type"), WHOLE | {"minimum": 1})
        errors = jsonschema_rs.validator_for(schema).iter_errors(body)
        self.wrong = list(dict.fromkeys((each.instance_path or ["name"])[0] for each in errors))
        self.refused += [self.wrong] if self.wrong else []
        return self.wrong

    def answer(self, request, key):
        reply = super().answer(request, key)
        is_invalid = request.method == "POST" and reply.status == 400
        return Response(400, self.wording(self.wrong, request.json)) if is_invalid else reply


def located(wrong, sent):
    return {"detail": [{"type": "bad", "loc": ["body", name], "input": sent} for name in wrong]}


def keyed(wrong, sent):
    return {name: ["Not valid."] for name in wrong}


def first_only(wrong, sent):
    return {"field": wrong[0], "sent": sent}


@pytest.mark.parametrize(("wording", "is_shared"), [(located, True), (keyed, True), (first_only, False)])
def test_a_rule_that_is_not_enforced_is_found_among_those_that_are(tmp_path, wording, is_shared):
    crates = Complaining(wording)
    with serving(crates) as target:
        skeptic("run", *target, "--dir", tmp_path, "--allow-writes")
    assert {name for kind, _, name in findings(tmp_path) if kind == "constraint_unenforced"} == {"body", "type"}
    for name in ("width", "height", "depth", "weight"):
        assert promise(tmp_path, "POST /crates", name, "maximum")["verdict"] == "held"
    bundles = sum(len(each) > 1 for each in crates.refused)
    assert bundles > 1 if is_shared else bundles == 1
    assert (len(crates.refused) < 4 * len(NUMBERS) - 2) == is_shared
    assert crates.is_as_found
