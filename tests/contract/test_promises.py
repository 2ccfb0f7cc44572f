import pytest

from lab.description import describe
from lab.plan import Plan
from skeptic.contract.docs import Docs
from skeptic.contract.load.document import from_document
from skeptic.contract.model import roles
from skeptic.contract.operations import Operation, Parameter, Promise
from skeptic.contract.pages import add_pages, page_text
from skeptic.contract.promises import Promises, about_operation
from skeptic.contract.schema import Schema
from skeptic.contract.settings.file import Settings
from skeptic.core.errors import InputError

BODY = {
    "additionalProperties": False,
    "required": ["id", "login", "address"],
    "properties": {
        "id": {"type": "integer", "readOnly": True, "minimum": 1},
        "login": {"type": "string", "minLength": 0, "pattern": "^a"},
        "alias": {"type": "string", "description": "Defaults to `login`."},
        "seats": {"type": "integer", "description": "Defaults to automatic."},
        "tags": {"type": "array", "maxItems": 3},
        "address": {"required": ["zip"], "properties": {"zip": {"description": "Up to ten characters."}}},
    },
}
PAGE = """\
# Shop API

Unknown parameters are rejected. At most 9 things fit in a box.

## List items

`GET /v1/items`

Items come back oldest first.

| Name | Type | Default | Description |
|------|------|---------|-------------|
| `page` | integer | 1 | Up to 40. |
| `colour` | string | red | Not in the description. |

- `since` (string): Only items made on or after this day.

### Response

| Name | Description |
|------|-------------|
| `since` | At most 5 characters. |

## Vouchers

The call is idempotent. `page` can be at most 7.

## DELETE /items/:id

Limited to 5 requests per second. Unlike GET /items it is atomic.

Calling it twice has the same effect.
"""


@pytest.fixture
def contract():
    listing = {
        "description": "Newest first. `page` defaults to 2. Keep `page` and `limit` to at most 9.",
        "parameters": [
            {"name": "limit", "in": "query", "description": "Max 50, default 5.", "schema": {"maximum": 60}},
            {"name": "page", "in": "query", "schema": {"type": "integer"}},
            {"name": "since", "in": "query"},
        ],
        "responses": {"429": {"description": "More than ten requests a minute."}},
    }
    create = {"requestBody": {"content": {"application/json": {"schema": BODY}}}}
    info = {"title": "Shop", "description": "Writes are strongly consistent. GET /items is idempotent."}
    return from_document(
        {"info": info, "paths": {"/items": {"get": listing, "post": create}, "/items/{id}": {"delete": {}}}}
    )


def brief(promises):
    return {(each.parameter, each.type): each.value for each in promises}


def test_schema_beats_prose_and_a_sentence_goes_to_the_one_parameter_that_it_names(contract):
    assert brief(Promises(contract).of("GET /items")) == {
        ("limit", "maximum"): 60,
        ("limit", "default"): 5,
        ("page", "default"): 2,
        (None, "order"): "desc",
        (None, "rate_limit"): {"requests": 10, "seconds": 60},
    }


def test_body_fields(contract):
    assert brief(Promises(contract).of("POST /items")) == {
        ("login", "pattern"): "^a",
        ("login", "required"): True,
        ("tags", "max_length"): 3,
        ("address.zip", "required"): True,
        ("address.zip", "max_length"): 10,
        (None, "unknown_rejected"): True,
    }


def test_a_stated_promise_comes_first_even_when_added_later(contract):
    promises = Promises(contract)
    assert promises.find("GET /items", "limit", "default").quote == "Max 50, default 5."
    contract.extra_promises.append(Promise("GET /items", "limit", "default", 8, "skeptic.toml"))
    assert promises.find("GET /items", "limit", "default").value == 8
    assert promises.find("GET /nothing", None, "order") is None


def test_general_promises_leave_out_what_is_said_of_one_operation(contract):
    assert [each.operation for each in Promises(contract).general("consistent")] == ["*"]
    assert Promises(contract).general("idempotent") == []


@pytest.mark.parametrize(
    "saved", [PAGE.encode(), PAGE.replace("\n", "\r\n").encode("utf-16")], ids=["plain", "windows"]
)
def test_a_page_ties_each_line_to_its_subject_or_to_nothing(contract, tmp_path, saved):
    (tmp_path / "guide.md").write_bytes(saved)
    add_pages(contract, [tmp_path / "guide.md"] * 2)
    assert [
        (each.operation, each.parameter, each.type, each.value, each.source) for each in contract.extra_promises
    ] == [
        ("*", None, "unknown_rejected", True, "guide.md:3"),
        ("GET /items", None, "order", "asc", "guide.md:9"),
        ("GET /items", "page", "default", 1, "guide.md:13"),
        ("GET /items", "page", "maximum", 40, "guide.md:13"),
        ("GET /items", "since", "inclusive", True, "guide.md:16"),
        ("DELETE /items/{id}", None, "idempotent", True, "guide.md:32"),
    ]
    text = page_text(contract, "GET /items")
    assert "oldest first" in text and "Unknown parameters" in text
    assert "Vouchers" not in text and "same effect" not in text


def test_a_page_that_gives_nothing_says_so(contract, tmp_path):
    (tmp_path / "a.txt").write_text("Welcome!")
    add_pages(contract, [tmp_path / "a.txt"])
    assert "No promise was read in a.txt" in contract.warnings[-1]
    (tmp_path / "b.html").write_text("<html></html>")
    with pytest.raises(InputError, match="Markdown"):
        add_pages(contract, [tmp_path / "b.html"])


@pytest.mark.parametrize(
    ("sentence", "defaults"),
    [
        ("Sortable by `owner_id` or `updated_at` (the default).", []),
        ("Sorted by `name` (default), `owner_id` or `size`.", []),
        ("`owner_id` is `me` (the default) or `all`.", ["me"]),
    ],
)
def test_an_input_that_is_named_among_values_is_not_given_their_default(sentence, defaults):
    owner = Parameter("owner_id", "query", Schema({"type": "string"}))
    stated = about_operation(Operation("GET /rows", "GET", "/rows", parameters=(owner,)), sentence, "here")
    assert [each.value for each in stated if each.type == "default"] == defaults


def test_an_interval_in_brackets_gives_each_end_its_edge():
    ends = tuple(Parameter(name, "query", Schema({"type": "integer"})) for name in ("start", "end"))
    operation = Operation("GET /rows", "GET", "/rows", parameters=ends)
    stated = about_operation(operation, "Rows in the interval [start, end).", "here")
    assert {(each.parameter, each.type) for each in stated} == {("start", "inclusive"), ("end", "exclusive")}


@pytest.mark.parametrize("seed", [7, 8], ids=["deepObject", "JSON"])
def test_a_member_of_a_filter_object_has_its_own_role_and_promises(seed):
    plan = Plan(seed)
    docs, listing = Docs(from_document(describe(plan)), Settings()), plan.operations["asset.list"].label
    text, bound = (f"{plan.names['filter']}.{plan.names[role]}" for role in ("query", "checked_from"))
    assert roles.role_of(docs.input(listing, text), None) == "search"
    assert docs.promise(listing, text, "case_insensitive") and docs.promise(listing, bound, "inclusive")
