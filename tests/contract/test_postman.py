import json

import pytest

from skeptic.contract.effects import effect
from skeptic.contract.load.document import load
from skeptic.contract.promises import Promises
from skeptic.core.errors import InputError
from tests.support.command import skeptic


def item(line, name="", saved=(), **more):
    method, url = line.split(" ", 1)
    replies = [{"code": code, "body": json.dumps(body)} for code, body in saved]
    return {"name": name, "request": {"method": method, "url": url, **more}, "response": replies}


def pairs(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


def raw(text):
    return {"mode": "raw", "raw": text}


@pytest.fixture
def read(tmp_path):
    def read(*items, environment=None, **more):
        (tmp_path / "c.json").write_text(json.dumps({"info": {"name": "Shop"}, "item": items, **more}))
        (tmp_path / "e.json").write_text(json.dumps({"values": environment}))
        return load(str(tmp_path / "c.json"), environment=environment and str(tmp_path / "e.json"))

    return read


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("{{base}}/orders/:id", "/orders/{id}"),
        ("{{base}}/orders/{{order}}/lines/<line id>", "/orders/{order}/lines/{line_id}"),
        ("{{base}}/{{version}}/orders/42/lines/7?a=1#b", "/v2/orders/{order_id}/lines/{line_id}"),
        ("{{base}}orders/ord_8f3k.json", "/orders/{order_id}.json"),
        ("shop.test/2/orders/0b7e3c1a-1111-4222-8333-444455556666/", "/2/orders/{order_id}/"),
        ("https://shop.test/oauth2/s3/orders/latest", "/oauth2/s3/orders/latest"),
        ("{{base}}/orders/blue-mug", "/orders/{order_id}"),
        ("{{base}}/orders/:id/lines/:id", "/orders/{id}/lines/{line_id}"),
        ({"host": ["shop", "test"], "path": ["orders", {"type": "string", "value": ":id"}]}, "/orders/{id}"),
        ({"raw": "{{base}}/old", "host": "{{base}}", "path": "/orders"}, "/orders"),
    ],
)
def test_paths(read, url, path):
    request = {"request": {"url": url}, "response": [{"body": '{"data": {"slug": "blue-mug"}}'}]}
    assert list(read(request, variable=pairs(version="v2", order="mine")).operations) == [f"GET {path}"]


def test_requests_of_one_address_are_one_operation(read):
    query = [{"key": "limit", "value": "10", "disabled": True, "description": {"content": "At most 50."}}]
    inner = [item("GET {{b}}/orders/7"), {"request": {"url": {"raw": "{{b}}/orders", "query": query}}}]
    contract = read(
        item("GET {{b}}/orders?state=open"),
        item("GET {{b}}/orders/:order"),
        {"name": "Orders", "description": "Of the shop.", "item": [{"name": "Old", "item": inner}]},
        {"name": "Lines", "description": "Of one order.", "item": [item("GET {{b}}/orders/{{id}}/lines")]},
    )
    assert list(contract.operations) == ["GET /orders", "GET /orders/{order}", "GET /orders/{order}/lines"]
    assert contract.operations["GET /orders/{order}/lines"].section == "Of one order."
    inputs = [(each.name, each.schema.type, each.required) for each in contract.operations["GET /orders"].parameters]
    assert inputs == [("state", "string", False), ("limit", "integer", False)]
    assert [(p.parameter, p.type, p.value) for p in Promises(contract).of("GET /orders")] == [("limit", "maximum", 50)]


def test_an_address_is_as_harmful_as_its_worst_request(read):
    contract = read(item("GET {{b}}/do?a=list", "List orders"), item("GET {{b}}/do?a=wipe", "Delete all orders"))
    assert effect(contract.operations["GET /do"]).kind != "read"


def test_a_loose_body_gives_fields_and_requires_none(read):
    text = '{ // who\n "name": "a // b", "count": {{n}}, /* c */ "gift": {{g}}, "at": "{{$isoTimestamp}}", "x": null,}'
    saved = [(201, {"id": 1}), (400, {"error": "no"})]
    create = read(item("POST {{b}}/orders", body=raw(text), saved=saved), variable=pairs(g="true"))
    create = create.operations["POST /orders"]
    types = {name: each.type for name, each in create.body.schema.properties.items()}
    assert types == {"name": "string", "count": "integer", "gift": "boolean", "at": "string", "x": None}
    assert (create.body.example, create.body.schema.required) == ({"name": "a // b", "gift": True}, frozenset())
    assert (list(create.responses), list(create.result.properties)) == (["2XX"], ["id"])


def test_lists_tables_and_comments_describe_fields(read):
    said = """- `a` (string): Up to 10 characters.
| b | string | Up to 20 characters. |
## Response
- `d`: Up to 40 characters."""
    body = raw('{"a": "x", "b": "x",\n "c": "//x", // Up to 30 characters.\n "d": "x"}')
    promises = Promises(read(item("POST {{b}}/orders", description=said, body=body))).of("POST /orders")
    assert {each.parameter: each.value for each in promises}.items() >= {"a": 10, "b": 20, "c": 30}.items()


def test_the_environment_wins_and_other_hosts_are_skipped(read):
    items = [item("GET {{b}}/a"), item("GET {{b}}/b"), item("POST https://login.test/token", "Log in")]
    environment = [
        *pairs(b="https://ann:pw@{{host}}/v1/", host="stage.test"),
        {"key": "b", "value": "x", "enabled": False},
    ]
    contract = read(*items, item("POST {{b}}/graphql"), variable=pairs(b="https://live.test"), environment=environment)
    assert (contract.server, list(contract.operations)) == ("https://stage.test/v1", ["GET /a", "GET /b"])
    assert "GraphQL is not supported" in contract.warnings[0]
    assert "'Log in': the host" in contract.warnings[1]


def test_a_wrong_environment_does_not_fall_back_on_the_collections_host(read):
    live = {"variable": pairs(base="https://live.test")}
    assert read(item("GET {{base}}/a"), environment=pairs(base=""), **live).server is None
    with pytest.raises(InputError, match="sets no variable"):
        read(item("GET {{base}}/a"), environment=pairs(BASE="https://stage.test"), **live)


def test_no_credential_or_script_is_kept(read):
    contract = read(
        item(
            "POST https://ann:hush-a@shop.test/bot{{token}}/a?api_key=hush-b&q={{plain}}&r={{marked}}&s={{used}}&ok=yes",
            description="Sign with hush-c.",
            header=pairs(**{"Authorization": "Bearer hush-c", "X-Api-Key": "{{plain}}", "X-Shop": "hush-d"}),
            body=raw(
                '{"password": "hush-e", "secrets": {"a": "hush-f"}, "b": "hush4f9a8b7c6d5e4f3a2b", "c": "{{token}}"}'
            ),
            auth={"type": "basic", "basic": {"username": "ann", "password": "hush-g"}},
            saved=[(200, {"session": "hush-h"})],
        ),
        auth={"type": "bearer", "bearer": pairs(token="{{used}}")},
        event=[{"listen": "prerequest", "script": {"exec": ["hush-i"]}}],
        variable=pairs(plain="hush-j", token="hush-k"),
        environment=[{"key": "marked", "value": "hush-l", "type": "secret"}, *pairs(used="hush-m")],
    )
    kept = json.dumps([contract.document, contract.warnings])
    assert "hush" not in kept
    assert '"yes"' in kept


def test_variables_that_grow_without_end_stay_unfilled(read):
    contract = read(item("GET {{b}}/a?q={{x}}"), variable=pairs(x="{{x}}" * 300, b="{{b}}"))
    assert contract.operations["GET /a"].parameter("q").schema.examples == []


def test_init_remembers_the_environment_of_a_wrapped_collection(tmp_path):
    auth = {"type": "apikey", "apikey": pairs(key="X-Shop", value="hush-a")}
    (tmp_path / "c.json").write_text(json.dumps({"collection": {"auth": auth, "item": [{"request": "{{b}}/orders"}]}}))
    (tmp_path / "e.json").write_text(json.dumps({"values": pairs(b="http://127.0.0.1:9/v1")}))
    skeptic("init", "c.json", "--environment", "e.json", cwd=tmp_path)
    settings = (tmp_path / "skeptic.toml").read_text()
    assert 'name = "X-Shop"' in settings
    assert "hush" not in settings
    shown = skeptic("inspect", "--json", "--config", tmp_path / "skeptic.toml").stdout
    assert json.loads(shown)["server"] == "http://127.0.0.1:9/v1"
    with pytest.raises(InputError, match="not a Postman environment"):
        load(str(tmp_path / "c.json"), environment=str(tmp_path / "c.json"))


@pytest.mark.parametrize(
    "text",
    [
        '"""The shop."""\ntype Query {\n  order(id: ID!): Order\n}',
        '{"data": {"__schema": {"types": []}}}',
        '{"__schema": {}}',
        json.dumps({"item": [item("POST {{b}}", body={"mode": "graphql"})]}),
        json.dumps({"item": [item("POST {{b}}/api", body=raw('{"query": "{ orders { id } }"}'))]}),
    ],
)
def test_graphql_is_refused_by_name(tmp_path, text):
    (tmp_path / "api.txt").write_text(text)
    with pytest.raises(InputError, match="GraphQL is not supported"):
        load(str(tmp_path / "api.txt"))


def test_a_graphql_address_is_refused_without_a_call():
    with pytest.raises(InputError, match="GraphQL is not supported"):
        load("http://127.0.0.1:9/api/graphql?token=a")


def test_a_request_whose_only_example_failed_keeps_its_inputs(read):
    contract = read(item("POST {{b}}/orders", body=raw('{"name": "x"}'), saved=[(401, {})]))
    assert list(contract.operations["POST /orders"].body.schema.properties) == ["name"]
