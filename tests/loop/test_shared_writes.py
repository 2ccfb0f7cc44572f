"""One write carries the values of many fields, and each fault and any damage is still laid to its own."""

import pytest

from tests.support.command import findings, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, Table, serving, text

FIELDS = {name: text(maxLength=200) for name in ("name", "city", "street", "trade", "motto", "remark")}


class Picky(Table):
    """Its refusal names no field."""

    def create(self, body):
        if len(body.get("street", "")) > 100:
            return Response(400, {"error": "no"})
        trimmed = {name: body[name].strip() for name in ("city", "trade") if name in body}
        return super().create({"motto": ""} | body | trimmed)

    def update(self, row, body):
        return super().update(row, {name: value for name, value in body.items() if name != "motto"})


class Shapeless(Table):
    """Its update takes any text for a kind, and its listing then fails."""

    def schema(self, verb):
        return super().schema(verb) | ({"properties": self.fields | {"kind": TEXT}} if verb == "update" else {})

    def list(self, query):
        is_broken = any(row.get("kind", "map") != "map" for row in self.rows.values())
        return Response(500, {"error": "cannot serialise"}) if is_broken else super().list(query)


def run(directory, table, *options):
    with serving(table) as target:
        return skeptic("run", *target, "--allow-writes", "--dir", directory, *options)


@pytest.mark.parametrize("budget", [(), ("--max-calls", "2000")])
def test_each_fault_of_a_shared_write_is_laid_to_its_field(tmp_path, budget):
    firms = Picky("firms", FIELDS, verbs="create read update delete")
    run(tmp_path, firms, *budget)
    assert set(findings(tmp_path)) == {
        ("requirement_undocumented", "POST /firms", "street"),
        ("value_coerced", "POST /firms", "city"),
        ("value_coerced", "POST /firms", "trade"),
        ("write_ignored", "PATCH /firms/{id}", "motto"),
    }
    assert firms.is_as_found


def test_honest_fields_share_each_odd_value(tmp_path):
    firms = Table("firms", FIELDS, verbs="create read update delete")
    run(tmp_path, firms)
    with_symbols = [body for body in firms.sent if "😀" in str(body)]
    # A create of the required field, a create of the optional ones, and one update.
    assert len(with_symbols) == 3 and [set(body) for body in with_symbols].count(set(FIELDS)) == 2
    assert not findings(tmp_path)


def test_a_listing_that_a_loosely_typed_update_broke_is_laid_to_that_update(tmp_path):
    sheets = Shapeless("sheets", {"name": text(maxLength=20), "kind": text(enum=["map"])})
    said = " ".join(run(tmp_path, sheets).stderr.split())
    assert "now undone: after PATCH /sheets/{id} was sent" in said
    assert " in `kind`" in said
    assert sheets.is_as_found
