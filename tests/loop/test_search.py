"""A valid create is searched for. What had to be learned is a finding, unless the docs said it."""

import uuid

import pytest

from skeptic.contract.model.forms import Field
from skeptic.contract.schema import Schema
from skeptic.rig import leads
from tests.support.command import findings, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, WHOLE, Table, serving

LANGUAGES = {"type": "object", "additionalProperties": TEXT, "example": {"en": "Hall"}}


class Picky(Table):
    """`objects` gives the refusal of a body, if it has one."""

    def __init__(self, name, fields, objects, **more):
        super().__init__(name, fields, verbs="list create read delete", **more)
        self.objects = objects

    def create(self, body):
        return self.objects(body) or super().create(body)


class Random(Table):
    def create(self, body):
        key = str(uuid.uuid4())
        self.rows[key] = {"id": key, **body}
        return Response(201, self.rows[key])

    def find(self, key, method):
        return self.rows.get(key)

    def paths(self):
        paths = super().paths()
        for operation in paths[f"/{self.name}/{{id}}"].values():
            operation["parameters"][0]["schema"] = TEXT
        return paths


def run(folder, *tables):
    with serving(*tables) as target:
        skeptic("run", *target, "--allow-writes", "--dir", folder)
    assert all(table.is_as_found for table in tables)
    return {parameter for kind, _, parameter in findings(folder) if kind == "requirement_undocumented"}


@pytest.mark.parametrize("is_said", [False, True])
def test_rows_are_made_by_what_refusals_and_examples_say(tmp_path, is_said):
    def objects(body):
        if set(body["title"]) != {"en"}:
            return Response(400, {"title": ["Invalid languages."]})
        if body.get("home") not in sites.rows:
            return Response(404, {"error": "nothing there"})
        if body.get("tone") != "calm":
            return Response(400, {"tone": ["Valid choices are: calm" if "tone" in body else "It is required."]})
        return None

    class Staged(Random):
        def update(self, row, body):
            is_refused = not is_said and body.get("stage", "new") != "new"
            return Response(400, {"error": "no"}) if is_refused else super().update(row, body)

    stage = {"anyOf": [TEXT, TEXT | {"enum": ["new"]}]}
    sites = Staged("sites", {"name": TEXT, "stage": stage}, verbs="create read update delete")
    fields = {
        "title": LANGUAGES,
        "home": TEXT | {"format": "uuid"},
        "tone": TEXT | {"enum": ["calm"]} if is_said else TEXT,
    }
    halls = Picky("halls", fields, objects, required=["title", "home", *["tone"] * is_said])
    assert run(tmp_path, halls, sites) == (set() if is_said else {"tone", "stage"})
    assert halls.created


def test_nothing_is_pinned_by_a_row_that_only_administrators_may_delete(tmp_path):
    kinds = Table("kinds", {"name": TEXT}, verbs="create read delete")
    said = {"delete": "Only for administrators."}
    talks = Picky("talks", {"title": TEXT, "kind": WHOLE}, lambda _: None, required=["title", "kind"], said=said)
    run(tmp_path, kinds, talks)
    assert kinds.created and not talks.created


@pytest.mark.parametrize(
    ("error", "lead"),
    [
        ({"detail": [{"loc": ["body", "tone"], "msg": "Input should be 'calm' or 'loud'"}]}, {"enum": ["calm"]}),
        ({"error": "tone must be one of [calm, loud]"}, {"enum": ["calm"]}),
        ({"field": "tone", "allowed": ["calm"]}, {"enum": ["calm"]}),
        ({"tone": ["Use at least 30 characters."]}, {"type": "string", "minLength": 30}),
        ({"message": "tone is not an ISO 8601 time"}, {"type": "string", "format": "date-time"}),
    ],
)
def test_a_refusal_gives_a_lead(error, lead):
    assert next(leads.from_refusal(Field("tone", Schema(TEXT), required=True), "skp", error)) == lead


def test_other_rows_lend_their_shape_and_common_words_alone():
    assert list(leads.from_rows(["ada", "bob", "cy"])) == []
    assert list(leads.from_rows(["calm"] * 5 + ["loud"])) == [{"enum": ["calm"]}]
    assert list(leads.from_rows(["AB-12", "CD-34"])) == [{"type": "string", "pattern": "^[A-Z]{2}[-]{1}[1-9]{2}$"}]
