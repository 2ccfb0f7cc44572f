"""Answers go into skeptic.toml, however it is laid out, and nothing in it is lost."""

import tomllib

import pytest

from skeptic.contract.load.document import from_document
from skeptic.contract.settings.editing import Edit, edit
from skeptic.core.errors import InputError
from tests.support.tables import TEXT, Table, description

CONTRACT = from_document(description(Table("notes", {"name": TEXT})))
AWKWARD = [{"a": 'q"\n[params]\n\x1b'}]
BODY = Edit(("resources", "notes", "body", "name"), AWKWARD, is_tentative=True)


@pytest.mark.parametrize(
    "text",
    [
        "# Only this.",
        '[auth] # ours\ntype = "header"\nenv = "TOKEN"\n# [params]\n',
        'resources.notes.body.name = "x" # old\n',
        '[resources.notes]\nbody = { name = "x" } # old\n\n# Next.\n[params]\nid = 1\n',
    ],
)
def test_comments_stay(tmp_path, text):
    file = tmp_path / "skeptic.toml"
    file.write_text(text)
    edit(file, [BODY], CONTRACT, {})
    table = tomllib.loads(file.read_text())
    assert table["resources"]["notes"]["body"] == {"name": AWKWARD}
    assert table["tentative"] == ["resources.notes.body.name"]
    assert all(line[line.index("#") :] in file.read_text() for line in text.splitlines() if "#" in line)


@pytest.mark.parametrize("comment", ["", " # ours"])
def test_a_models_mark_goes_with_its_value(tmp_path, comment):
    file = tmp_path / "skeptic.toml"
    file.write_text(f"[params]\nid = 1{comment}\n")
    edit(file, [Edit(("params", "id"), 2, is_tentative=True, model="m")], CONTRACT, {})
    assert "a model's answer" in file.read_text()
    edit(file, [Edit(("params", "id"), 3)], CONTRACT, {})
    assert file.read_text().endswith(f"id = 3{comment}\n")
    assert tomllib.loads(file.read_text())["tentative"] == []


def test_a_file_that_would_be_spoilt_is_left_alone(tmp_path):
    file = tmp_path / "skeptic.toml"
    file.write_text("rate = 2\n")
    with pytest.raises(InputError, match="no operation takes"):
        edit(file, [Edit(("params", "nothing"), 1)], CONTRACT, {})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["rate = 2\n"]
