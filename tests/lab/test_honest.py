"""With every lie off, the service is true to its description. An outside validator says what the description allows."""

import json

import jsonschema_rs
import pytest
from openapi_spec_validator import validate

from lab.description import describe
from lab.plan import Plan
from tests.lab.caller import over_http
from tests.lab.signs import ids

ODD_VALUES = [None, True, False, 0, -1, 1, 3.0, 1.5, 10**30, "", "7", [], {}, "MiXed é😀\0\n<b>"]
DATES = ["1969-12-31", "0001-01-01", "9999-12-31", "2024-02-29", "2023-02-29", "2024-1-1", "20240101", "2024-01-01\n"]


class Described:
    """Sends requests, and holds every response to the description."""

    def __init__(self, lab, client):
        self.spec = client.get(lab.spec).json()
        self.api = over_http(lab, client)
        self.unchecked, self.api.send = self.api.send, self.send
        self.validators = {}

    def operation(self, key):
        route = self.api.plan["operations"][key]
        return self.spec["paths"][route["path"]][route["method"].lower()]

    def allows(self, schema, value):
        if (text := json.dumps(schema)) not in self.validators:
            whole = {**schema, "components": self.spec["components"]}
            self.validators[text] = jsonschema_rs.Draft202012Validator(whole, validate_formats=True)
        return self.validators[text].is_valid(value)

    def send(self, key, *request):
        response = self.unchecked(key, *request)
        declared = self.operation(key)["responses"][str(response.status_code)]
        if "content" in declared:
            assert self.allows(declared["content"]["application/json"]["schema"], response.json()), response.text
        else:
            assert response.content == b""
        return response


def candidates(schema):
    values = ODD_VALUES + schema.get("enum", []) + (DATES if schema.get("format") == "date" else [])
    for step in (-1, 0, 1):
        values += [schema[bound] + step for bound in ("minimum", "maximum") if bound in schema]
        values += ["😀" * (schema[bound] + step) for bound in ("minLength", "maxLength") if bound in schema]
    return values


@pytest.fixture
def described(lab, client):
    return Described(lab, client)


@pytest.mark.parametrize("seed", [0, 4, 7])
def test_the_description_is_valid_openapi(seed):
    validate(describe(Plan(seed)))


def test_the_description_is_the_same_whatever_is_switched_on(lab, client):
    for lie in lab.lies():
        lab.switch(lie["name"], True)
    assert client.get(lab.spec).json() == describe(Plan(lab.plan()["seed"]))


@pytest.mark.parametrize(
    "key", ["vendor.create", "vendor.replace", "invoice.create", "invoice.update", "contact.create"]
)
@pytest.mark.parametrize("lab", [0, 3, 4], indirect=True)
def test_a_body_is_accepted_exactly_when_its_schema_allows_it_and_is_stored_as_sent(described, key):
    api, (resource, action) = described.api, key.split(".")
    schema = described.operation(key)["requestBody"]["content"]["application/json"]["schema"]
    properties = described.spec["components"]["schemas"][schema["$ref"].rpartition("/")[2]]["properties"]
    normalised = {twin["part"] for twin in api.plan["twins"].values() if twin["where"] == resource}
    id = None if action == "create" else api.make(resource)["id"]
    base = {} if action == "update" else api.body(resource)

    changes = [{api.roles[name]: value} for name, rules in properties.items() for value in candidates(rules)]
    bodies = [base | change for change in [*changes, {"colour": "red"}, {"id": 1}, {"created_at": 1}]]
    bodies += [{role: value for role, value in base.items() if role != left_out} for left_out in base]
    for body in bodies:
        allowed = described.allows(schema, api.wire(body)) and body.get("vendor_id", api.vendor) == api.vendor
        response = api.call(key, id, body)
        assert response.status_code == ((200 if id else 201) if allowed else api.numbers["refusal"]), body
        if allowed:
            stored = api.read(resource, api.row(response)["id"])
            assert stored == api.row(response)
            defaults = {api.roles[name]: rules.get("default") for name, rules in properties.items()}
            expected = body if action == "update" else defaults | body
            assert all(stored[role] == value for role, value in expected.items() if role not in normalised), body


def test_a_query_is_accepted_exactly_when_its_schema_allows_it(described):
    api = described.api
    for key in ("vendor.list", "invoice.list", "invoice.search"):
        for parameter in described.operation(key)["parameters"]:
            schema, role = parameter["schema"], api.roles[parameter["name"]]
            values = [value for value in candidates(schema) if type(value) in (int, str) and value != "7"]
            for value in values:
                sent = value if schema["type"] == "integer" else str(value)
                if len(str(sent)) < 2000:
                    allowed = described.allows(schema, sent) and role != "cursor"
                    status = api.call(key, **{role: sent}).status_code
                    assert status == (200 if allowed else api.numbers["refusal"]), (key, role, sent)


def test_every_operation_refuses_a_bad_token_and_an_unknown_parameter(described):
    api = described.api
    for key in api.plan["operations"]:
        assert api.call(key, "1", headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert api.call(key, "1", colour="red").status_code == api.numbers["refusal"]
    assert api.call("invoice.list", flag="true").status_code == api.numbers["refusal"]
    assert api.call("rates.read").status_code == api.call("account.read").status_code == 200


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"null", b"\xff", b'{"a": NaN}', b"[" * 100_000], ids=len)
def test_a_body_that_is_no_json_object_is_refused(labs, client, content):
    assert client.post(labs(0).url + "/vendors", content=content, headers=labs(0).headers).status_code == 400


def test_every_walk_shows_the_true_rows_once_in_the_order_asked(lab, described):
    api, state = described.api, lab.state()
    assert api.walk("vendor.list", size=4) == state["vendors"]
    assert api.walk("invoice.list", size=13) == state["invoices"]
    api.call("invoice.batch", body={"invoices": [api.wire(api.body("invoice"))] * 20})  # equal amounts
    invoices = lab.state()["invoices"]
    assert api.part(api.call("invoice.list"), "count") == len(invoices) == 150
    for role in ("created_at", "amount"):
        for form in ("{}", api.plan["descending"]):
            expected = sorted(invoices, key=lambda row: row[role], reverse=form != "{}")
            assert api.walk("invoice.list", size=17, sort=form.format(api.names[role])) == expected


def test_filters_combine_and_survive_paging(lab, described):
    api, invoices = described.api, lab.state()["invoices"]
    wanted = [
        row
        for row in invoices
        if row["status"] == "open" and row["amount"] >= 50_000 and (row["issued_on"] or "9") < "2024-10-01"
    ]
    assert len(wanted) > 10
    assert api.walk("invoice.list", size=3, status="open", min_amount=50_000, issued_before="2024-10-01") == wanted
    assert api.walk("invoice.search", size=3, query="TONER", status="paid") == [
        row for row in invoices if "Toner" in row["title"] and row["status"] == "paid"
    ]


@pytest.mark.parametrize("seed", [1, 4])
def test_a_next_link_keeps_the_filter(labs, client, seed):
    lab = labs(seed)
    api = over_http(lab, client)
    link = api.part(api.call("invoice.list", size=5, status="paid"), "next")
    second = [api.plain(row) for row in api.part(client.get(link, headers=lab.headers), "rows")]
    assert second == [row for row in lab.state()["invoices"] if row["status"] == "paid"][5:10]


def test_a_batch_is_all_or_nothing(lab, described):
    api, most = described.api, described.api.numbers["batch_max"]
    good = api.wire(api.body("invoice"))
    for bodies in ([], [good] * (most + 1), [good, {}], good):
        assert api.call("invoice.batch", body={"invoices": bodies}).status_code == api.numbers["refusal"]
    assert lab.audit()["rows_left"] == 0
    assert api.call("invoice.batch", body={"invoices": [good] * most}).status_code == 201
    assert lab.audit()["rows_left"] == most


def test_a_key_reused_with_another_body_and_a_stale_etag_are_refused(described):
    api = described.api
    headers = {api.plan["key_header"]: "once"}
    id = api.row(api.call("vendor.create", body={"name": "A"}, headers=headers))["id"]
    assert api.call("vendor.create", body={"name": "B"}, headers=headers).status_code == 409
    assert api.call("vendor.replace", id, {"name": "C"}, {"If-Match": '"0"'}).status_code == 412
    assert api.read("vendor", id)["name"] == "A"


def test_deleting_a_vendor_takes_its_rows_and_no_others(lab, described):
    api = described.api
    foreign_contact = ids(api.rows("contact.list"))[0]
    api.vendor = api.make("vendor")["id"]
    invoice, contact = api.make("invoice"), api.make("contact")
    assert api.call("contact.read", foreign_contact).status_code == 404
    assert lab.audit()["rows_left"] == 3
    assert [api.call("vendor.delete", api.vendor).status_code for _ in range(2)] == [204, 404]
    assert api.call("invoice.read", invoice["id"]).status_code == 404
    assert api.call("contact.read", contact["id"]).status_code == 404
    assert lab.audit() == {"rows_left": 0, "foreign_rows_changed": 0, "writes": 5}
