"""Where the docs may own up to an oddity, and which sentences get the benefit of the doubt."""

import pytest

from skeptic.contract.docs import Docs
from skeptic.contract.load.document import from_document
from skeptic.contract.settings.file import Settings


def docs(field="", *, overview="", tag="", schema=""):
    row = {"type": "object", "description": schema, "properties": {"code": {"type": "string", "description": field}}}
    content = {"description": "", "content": {"application/json": {"schema": row}}}
    paths = {}
    for name in ("bins", "vans"):
        tags = {"tags": [name]}
        paths[f"/{name}"] = {"post": {"requestBody": content, "responses": {"201": content}, **tags}}
        paths[f"/{name}/{{id}}"] = {"get": {"responses": {"200": content}, **tags}}
    document = {"openapi": "3.1.0", "info": {"title": "", "description": overview}, "paths": paths}
    return Docs(from_document(document | {"tags": [{"name": "bins", "description": tag}]}), Settings())


@pytest.mark.parametrize(
    ("text", "is_remark"),
    [
        ("The old scanner sends this, so it's allowed, but it goes nowhere.", True),
        ("The office keeps no small change.", True),
        ("The code on its label.", False),
        ("Null if there is no label.", False),
        ("No more than 20 characters.", False),
        ("Kept exactly as sent, whatever it holds.", False),
        ("A note only: nothing is published by it.", False),
    ],
)
def test_a_sentence_that_denies_or_contrasts_is_a_remark(text, is_remark):
    assert bool(docs(text).remark_on("POST /bins", "code")) == is_remark


@pytest.mark.parametrize("place", ["overview", "tag", "schema"])
def test_a_remark_counts_wherever_it_stands(place):
    assert docs(**{place: "A `code` is taken but goes nowhere."}).remark_on("POST /bins", "code")


def test_what_is_said_of_one_resource_excuses_no_other():
    told = docs(overview="The list of bins lags. Be kind.", tag="Heavy.")
    assert told.general_text("POST /bins").split() == ["The", "list", "of", "bins", "lags.", "Be", "kind.", "Heavy."]
    assert told.general_text("POST /vans").split() == ["Be", "kind."]
