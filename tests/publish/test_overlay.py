"""The overlay is applied with an independent JSONPath library, and the result given to an independent validator."""

import copy
import json
from pathlib import Path

import jsonpath_rfc9535
import pytest
from openapi_spec_validator import validate

from skeptic.contract.load.document import from_document, load
from skeptic.core.errors import InputError
from skeptic.publish.overlay import corrected, overlay
from tests.publish.reports import HOSTILE, description, finding, report

SPECS = Path(__file__).parents[3] / "shared" / "specs"


@pytest.fixture(params=["2.0", "3.0.3", "3.1.0"])
def document(request):
    return description(request.param)


def merge(target, update):
    for name, value in copy.deepcopy(update).items():
        if isinstance(target.get(name), dict):
            merge(target[name], value)
        elif isinstance(target.get(name), list):
            target[name] += value
        else:
            target[name] = value


def applied(document, actions):
    """By the rules of Overlay 1.0."""
    document = json.loads(json.dumps(document))
    for action in actions:
        (node,) = jsonpath_rfc9535.find(action["target"], document)
        assert isinstance(node.value, dict | list)
        if action.get("remove"):
            parent = document
            for step in node.location[:-1]:
                parent = parent[step]
            del parent[node.location[-1]]
        else:
            merge(node.value, action["update"])
    return document


def fixed(document, *findings):
    """The corrected operations, once what must hold of any correction has been checked."""
    before = json.dumps(document)
    found = report(*findings, document=document)
    result = corrected(found)
    validate(result)
    assert applied(document, overlay(found)["actions"]) == result
    assert json.dumps(document) == before
    assert all(result.get(name) == document.get(name) for name in ("components", "definitions", "parameters"))
    return from_document(result).operations


def row(operation):
    return operation.result.at("data").items if operation.result.at("data") else operation.result


def test_a_cap_is_corrected_only_where_it_was_seen(document):
    operations = fixed(document, finding())
    limit = operations["GET /items"].parameter("limit")
    assert (limit.schema.maximum, limit.schema.default) == (50, 50)
    assert limit.description == "Rows on a page. At most 50 rows come back. A larger value is clamped to 50."
    assert operations["GET /archive"].parameter("limit").schema.maximum == 500


def test_a_corrected_operation_is_marked(document):
    paths = corrected(report(finding(), document=document))["paths"]
    assert paths["/items"]["get"]["x-skeptic-known"] == [{"kind": "limit_capped", "parameter": "limit", "value": 50}]
    assert paths["/archive"] == document["paths"]["/archive"]


def test_limits_in_a_shared_body(document):
    operations = fixed(
        document,
        finding("value_truncated", "POST /items", "title", value=255),
        finding("batch_partial", "POST /items", "tags", value=20),
    )
    body = operations["POST /items"].body.schema
    assert (body.at("title").get("maxLength"), body.at("tags").get("maxItems")) == (255, 20)
    assert operations["PUT /items/{id}"].body.schema.at("title").get("maxLength") == 2000


def test_a_stored_field_is_not_the_path_parameter_of_its_name(document):
    update = fixed(document, finding("value_truncated", "PUT /items/{id}", "id", value=8))["PUT /items/{id}"]
    assert (update.body.schema.at("id").get("maxLength"), update.parameter("id").schema.get("maxLength")) == (8, None)


@pytest.mark.parametrize(("actual", "expected"), [("desc", "desc"), (None, None), ("by luck", None)])
def test_a_default(document, actual, expected):
    detail = {"default": "asc", "location": "query", "actual": actual}
    operations = fixed(document, finding("default_differs", parameter="order", detail=detail))
    assert operations["GET /items"].parameter("order").schema.get("default") == expected


def test_unenforced_constraints_go(document):
    def unenforced(operation, name, location, **rules):
        return finding("constraint_unenforced", operation, name, detail={"location": location, "rules": rules})

    operations = fixed(
        document,
        unenforced("POST /items", "amount", "body", minimum=0),
        unenforced("POST /items", "title", "body", required=True),
        unenforced("GET /items/{id}", "expand", "query", maximum=500),
    )
    body = operations["POST /items"].body.schema
    assert (body.at("amount").minimum, body.required) == (None, {"id"})
    assert operations["GET /items/{id}"].parameter("expand").schema.maximum is None
    assert operations["PUT /items/{id}"].parameter("expand").schema.maximum == 500


def test_hidden_requirements_are_added(document):
    def demanded(operation, name, location, **rules):
        return finding("requirement_undocumented", operation, name, detail={"location": location, "rules": rules})

    operations = fixed(
        document,
        demanded("POST /items", "amount", "body", required=True, exclusiveMinimum=0),
        demanded("POST /items", "owner", "body", required=True),
        demanded("GET /items", "limit", "query", maximum=20),
        demanded("GET /items", "X-Team", "header", required=True),
    )
    body = operations["POST /items"].body.schema
    assert (body.at("amount").minimum, body.required) == (1, {"id", "title", "amount", "owner"})
    assert operations["GET /items"].parameter("limit").schema.maximum == 20
    assert operations["GET /items"].parameter("X-Team").required


@pytest.mark.parametrize("operation", ["GET /items", "GET /items/{id}"])
@pytest.mark.parametrize(
    ("field", "keyword", "expected", "found", "reply"),
    [
        ("amount", "type", "integer", "string", {"id": "1", "title": "t", "amount": "7"}),
        ("state", "type", "string", "null", {"id": "1", "title": "t", "state": None}),
        ("state", "enum", ["open", "paid"], "string", {"id": "1", "title": "t", "state": "void"}),
        ("title", "required", "title", "missing", {"id": "1"}),
        ("tags", "type", "string", "integer", {"id": "1", "title": "t", "tags": [1]}),
        (
            "parent.amount",
            "type",
            "integer",
            "null",
            {"id": "1", "title": "t", "parent": {"id": "2", "title": "t", "amount": None}},
        ),
    ],
)
def test_a_reply_that_broke_its_schema_now_fits(document, operation, field, keyword, expected, found, reply):
    detail = {"field": field, "keyword": keyword, "expected": expected, "found": found}
    operations = fixed(document, finding("schema_differs", operation, field, detail=detail))
    assert row(operations[operation]).violations(reply) == []
    assert row(operations["GET /archive"]).violations(reply)


def test_a_status(document):
    def status(operation, documented, actual):
        return finding("status_differs", operation, None, detail={"documented": documented, "actual": actual})

    operations = fixed(document, status("POST /items", 201, 200), status("GET /items/{id}", 404, 403))
    assert list(operations["POST /items"].responses) == ["200"]
    assert operations["POST /items"].result.at("title")
    assert list(operations["GET /items/{id}"].responses) == ["200", "403"]


def test_what_does_not_exist_is_removed(document):
    operations = fixed(
        document,
        finding("operation_missing", "GET /archive", None),
        finding("parameter_ignored", parameter="order"),
        finding("parameter_ignored", "GET /items/{id}", "expand"),
    )
    assert "GET /archive" not in operations
    assert [each.name for each in operations["GET /items"].parameters] == ["limit"]
    assert not operations["GET /items/{id}"].parameter("expand")
    assert operations["PUT /items/{id}"].parameter("expand")


def test_a_false_sentence_is_replaced(document):
    words = {"quote": "A new item is listed at once.", "observed": "New rows lag.", "advice": "Wait."}
    text = fixed(document, finding("read_lags", parameter=None, **words))["GET /items"].description
    assert text == "Lists items. New rows lag. Needs a key.\n\nCorrection: Wait."


def test_a_finding_on_the_whole_api(document):
    limited = finding("rate_limit_differs", "*", None, observed="Throttled at 5 a second.")
    fixed(document, limited)
    result = corrected(report(limited, document=document))
    assert "Throttled at 5 a second." in result["info"]["description"]
    assert result["paths"]["/archive"]["get"]["x-skeptic-known"][0]["kind"] == "rate_limit_differs"


def test_odd_names_are_still_matched(document):
    path = '/it\'s\\ "odd"]'
    document["paths"][path] = document["paths"].pop("/archive")
    operations = fixed(document, finding(operation=f"GET {path}", observed=f"`{HOSTILE}` is capped."))
    assert operations[f"GET {path}"].parameter("limit").schema.maximum == 50
    assert "\n#" not in operations[f"GET {path}"].description


def test_only_published_findings_correct(document):
    found = report(finding(status="retired"), finding(status="hypothesis"), document=document)
    assert overlay(found) is None
    assert corrected(found) == document


def test_a_target_with_no_description():
    found = report(finding())
    found.contract.document = {"tools": []}
    assert overlay(found) is None
    with pytest.raises(InputError, match=r"tools\.json"):
        corrected(found)


@pytest.mark.skipif(not SPECS.is_dir(), reason="the real descriptions in ../shared/specs are absent")
@pytest.mark.parametrize("name", ["netlify.yml", "meilisearch.yaml"])
def test_real_descriptions(name):
    contract = load(str(SPECS / name))
    texts = [
        (key, field)
        for key, operation in contract.operations.items()
        for field, schema in (operation.body.schema.fields().items() if operation.body else ())
        if schema.type == "string"
    ][::3][:15]
    findings = [finding("value_truncated", key, field, value=77) for key, field in texts]
    found = report(*findings, document=contract.document)
    result = corrected(found)
    assert applied(contract.document, overlay(found)["actions"]) == result
    operations = from_document(result).operations
    assert {operations[key].body.schema.at(field).get("maxLength") for key, field in texts} == {77}
