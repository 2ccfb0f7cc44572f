"""A valid create is searched for. What had to be learned is a finding, unless the docs said it."""

import copy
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


def test_a_name_is_spelt_like_its_example_and_a_tenant_is_taken_from_rows(tmp_path):
    tenant = str(uuid.uuid4())

    def objects(body):
        if not str(body.get("name")).endswith("."):
            return Response(422, {"error": f"'{body.get('name')}' is not canonical"})
        if body["tenant_id"] != tenant:
            return Response(400, {"error": "tenant_id does not exist"})
        if [type(each) for each in body["corner"]] != [float, float]:
            return Response(400, {"error": "no"})
        return None

    corner = {"type": "array", "prefixItems": [{"type": "number"}] * 2}
    fields = {"name": TEXT | {"description": "Its name (e.g. “example.com.”)"}, "tenant_id": TEXT, "corner": corner}
    rows = [{"name": f"{each}.example.", "tenant_id": tenant, "corner": [0.5, 0.5]} for each in ("ash", "elm")]
    sites = Picky("sites", fields, objects, required=list(fields), rows=rows)
    run(tmp_path, sites)
    assert sites.created


@pytest.mark.parametrize(
    ("samples", "pattern"),
    [
        (["shop.acme.com."], "^[a-z0-9]{12,20}[.]example[.]com[.]$"),
        (["/teams/ash", "/teams/asp"], "^/teams/[a-z0-9]{12,20}$"),
        (["/private/ash"], "^/[a-z0-9]{12,20}$"),
    ],
)
def test_a_spelling_keeps_nothing_that_is_one_rows_own(samples, pattern):
    assert [each["pattern"] for each in leads.with_room(samples)] == [pattern]


def test_an_update_makes_up_nothing_whose_build_only_the_create_states(tmp_path):
    link = {"type": "object", "properties": {"href": TEXT}, "required": ["href"]}

    class Lax(Table):
        def paths(self):
            strict = copy.deepcopy(super().paths())
            loose = {"type": "object", "properties": {"name": TEXT, "link": {"type": "object"}}}
            strict["/maps/{id}"]["patch"]["requestBody"] = {"content": {"application/json": {"schema": loose}}}
            return strict

        def update(self, row, body):
            patched.update(body)
            return super().update(row, body)

    patched = set()
    run(tmp_path, Lax("maps", {"name": TEXT, "link": link}))
    assert "name" in patched and "link" not in patched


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
