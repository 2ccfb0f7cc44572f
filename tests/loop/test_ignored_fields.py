"""A field is blamed for a lost value only as far as the wire shows."""

import json
import re

from tests.support.command import findings, promise, skeptic
from tests.support.tables import TEXT, Table, serving, text

FIELDS = {"name": TEXT, "every": text("Set to a string like `8h30m0s`."), "style": text('How: "merge", or "squash".')}


class Lenient(Table):
    """Passes over a value that it cannot read, and over every value of the fields in `deaf_to`."""

    def __init__(self, name, deaf_to=()):
        super().__init__(name, FIELDS)
        self.deaf_to = deaf_to

    def heard(self, body):
        forms = {"name": "(?s).*", "every": r"(\d+[hms])+|", "style": "merge|squash|"}
        return {
            key: value for key, value in body.items() if key not in self.deaf_to and re.fullmatch(forms[key], value)
        }

    def create(self, body):
        return super().create({"every": "1h", "style": "merge"} | self.heard(body))

    def update(self, row, body):
        return super().update(row, self.heard(body))


def test_only_a_value_from_the_docs_shows_that_a_field_is_ignored(tmp_path):
    tables = Lenient("mirrors"), Lenient("forks", deaf_to=["style"])
    with serving(*tables) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert {each for each in findings(tmp_path) if each[0] != "unknown_parameter_accepted"} == {
        ("write_ignored", "POST /forks", "style"),
        ("write_ignored", "PATCH /forks/{id}", "style"),
    }
    for field in ("every", "style"):
        assert promise(tmp_path, "PATCH /mirrors/{id}", field, "stored")["verdict"] == "held"
    assert all(table.is_as_found for table in tables)


class Switched(Table):
    """An update heeds `squash` only beside `has_pulls`, and never heeds `pinned`."""

    def __init__(self):
        flags = ("has_wiki", "has_code", "has_pulls", "squash", "pinned")
        super().__init__("repos", {"name": TEXT} | {name: {"type": "boolean", "default": True} for name in flags})

    def update(self, row, body):
        unheard = ("pinned",) if body.get("has_pulls") else ("pinned", "squash")
        return super().update(row, {name: value for name, value in body.items() if name not in unheard})


def test_a_field_that_is_stored_only_beside_a_flag_names_it(tmp_path):
    with serving(table := Switched()) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    found = json.loads((tmp_path / "findings.json").read_text())["findings"]
    assert {each["parameter"]: each["observed"] for each in found if each["kind"] == "write_ignored"} == {
        "squash": "It is accepted and not stored, unless `has_pulls` is sent as true in the same call.",
        "pinned": "It is accepted and not stored.",
    }
    assert "To set `squash`, send `has_pulls` as true" in (tmp_path / "TOOLS.md").read_text()
    assert table.is_as_found
