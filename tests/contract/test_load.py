import contextlib
import copy
import gzip
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from skeptic.contract import dialects, pointers
from skeptic.contract.effects import effect
from skeptic.contract.load import sources
from skeptic.contract.load.document import from_document, load, token_url
from skeptic.contract.load.parsing import parse
from skeptic.contract.promises import Promises
from skeptic.core.dotted import ABSENT
from skeptic.core.errors import InputError, TargetError

SPECS = Path(__file__).parents[3] / "shared/specs"
YAML = """\
openapi: 3.0.3
info: {title: Café, version: 1.0}
servers: [{url: "/{v}", variables: {v: {default: v2}}}]
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: api_key}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}
  schemas:
    Item:
      type: object
      required: [name]
      properties: {name: {type: string, maxLength: 9}, next: {$ref: "#/components/schemas/Item"}}
paths:
  /items/{id}:
    parameters:
      - &lang {name: lang, in: query, example: no, schema: {enum: [no, on, 2024-01-01, 010, 12:30, =]}}
    put:
      parameters:
        - {<<: *lang, name: other, explode: false}
        - {name: api_key, in: query}
        - {name: Authorization, in: header}
      requestBody:
        content:
          text/plain: {}
          application/json: {schema: {$ref: "#/components/schemas/Item"}}
      responses:
        200: {description: Fine, headers: {ETag: {schema: {type: string}}}}
    head: {}
    delete: nonsense
"""
SWAGGER = {
    "swagger": "2.0",
    "host": "api.example.com",
    "basePath": "/v1/",
    "paths": {
        "/notes": {
            "post": {
                "parameters": [
                    {"name": "text", "in": "formData", "type": "string", "required": True, "maxLength": 5},
                    {"name": "tags", "in": "query", "type": "array", "items": {"type": "string"}},
                ],
                "responses": {"201": {"schema": {"type": "object"}}},
            }
        }
    },
}


def write(folder, content, name="api.yaml"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder / name)


def with_reference(reference):
    return json.dumps({"paths": {"/a": {"post": {"parameters": [{"in": "body", "schema": {"$ref": reference}}]}}}})


@pytest.fixture
def serve():
    """Starts a server whose routes give a body, a status, a place to go, or chunks without end."""
    servers = []

    def start(routes):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append((self.path, self.headers.get("x-key")))
                route = routes.get(self.path, 404)
                self.send_response(route if isinstance(route, int) else 302 if isinstance(route, str) else 200)
                if isinstance(route, str):
                    self.send_header("location", route)
                self.end_headers()
                with contextlib.suppress(OSError):
                    while callable(route):
                        self.wfile.write(route())
                    self.wfile.write(route if isinstance(route, bytes) else b"")

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", seen

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.skipif(not SPECS.exists(), reason="the corpus in ../shared is absent")
@pytest.mark.parametrize(
    ("name", "count"),
    {
        "netlify.yml": 174,
        "slack.json.gz": 174,
        "stripe.yaml.gz": 444,
        "box.json.gz": 296,
        "twilio-taskrouter.yaml.gz": 61,
        "algolia/analytics/spec.yml": 30,
        "discord.json.gz": 242,
        "meilisearch.yaml": 73,
    }.items(),
)
def test_a_real_description_loads_and_its_promises_point_into_it(name, count):
    contract = load(str(SPECS / name))
    assert len(contract.operations) == count
    assert from_document(json.loads(json.dumps(contract.document))).operations == contract.operations
    promises = Promises(contract)
    found = [promise for key in list(contract.operations)[:60] for promise in promises.of(key)]
    assert found
    assert [each for each in found if pointers.resolve(contract.document, each.source) is ABSENT] == []


def test_yaml_is_read_as_its_author_meant(tmp_path):
    contract = load(write(tmp_path, YAML))
    assert list(contract.operations) == ["PUT /items/{id}", "HEAD /items/{id}"]
    assert contract.warnings == ["Skipped DELETE /items/{id}: it is not an object, or its $ref leads nowhere."]
    put = contract.operations["PUT /items/{id}"]
    assert [(each.name, each.style) for each in put.parameters] == [
        ("lang", "repeat"),
        ("other", "comma"),
        ("id", "repeat"),
    ]
    assert put.parameter("other").schema.enum == ["no", "on", "2024-01-01", "010", "12:30", "="]
    assert put.parameter("lang").schema.examples == ["no"]
    assert (put.body.media_type, put.body.schema.name, list(put.response(200).headers)) == (
        "application/json",
        "Item",
        ["etag"],
    )
    assert contract.server is None


def test_swagger_form_fields_become_a_body():
    contract = from_document(SWAGGER)
    post = contract.operations["POST /notes"]
    assert (contract.server, post.parameter("tags").style, post.result.type) == (
        "https://api.example.com/v1",
        "comma",
        "object",
    )
    assert (post.body.media_type, post.body.schema.required) == ("application/x-www-form-urlencoded", {"text"})
    assert (
        Promises(contract).find("POST /notes", "text", "max_length").source
        == "/paths/~1notes/post/parameters/0/maxLength"
    )


@pytest.mark.parametrize(
    "saved",
    [
        YAML.encode("utf-8-sig"),
        YAML.encode("utf-16"),
        YAML.replace("\n", "\r\n").encode(),
        gzip.compress(YAML.encode()),
    ],
    ids=["bom", "utf-16", "crlf", "gzip"],
)
def test_however_it_was_saved(tmp_path, saved):
    assert load(write(tmp_path, saved)).document == parse(YAML, "")


def test_files_that_refer_to_each_other_are_bundled(tmp_path):
    write(tmp_path, "A: {properties: {b: {$ref: 'b part.yaml'}, lost: {$ref: '#/paths'}}}", "a.yaml")
    write(tmp_path, "properties: {a: {$ref: 'a.yaml#/A'}, n: {type: integer}}", "b part.yaml")
    contract = from_document(load(write(tmp_path, with_reference("a.yaml#/A"))).document)
    schema = contract.operations["POST /a"].body.schema
    assert (schema.name, schema.at("b.a.b.n").type) == ("A", "integer")
    assert contract.warnings == ["The $ref a.yaml#/paths points at nothing, so it promises nothing."]


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
BAD = {
    "empty": " \n",
    "an HTML page": "<!DOCTYPE html><html>",
    "a Postman collection without a request": '{"info": {"_postman_id": "1"}, "item": []}',
    "plain text": "Just some words.",
    "no operations": "openapi: 3.1.0",
    "not valid JSON.*line 1": '{"paths": {"a": ',
    "YAML.*line 2.*not tabs": "a: 1\n\tb: 2",
    "limit of 3,000,000 values": ALIASES,
    "no finished anchor": "a: &a [*a]",
    "deeper than the limit": "[" * 100_000,
    "150 levels": "a: " + "[" * 100_000,
    "damaged gzip": gzip.compress(YAML.encode())[:40],
    "limit of 64 MB": gzip.compress(b" " * 2**20) * 2000,
    "not text": b"PK\3\4\0\0",
}


@pytest.mark.parametrize("message", BAD)
def test_what_is_no_description_is_refused_by_name(tmp_path, message):
    with pytest.raises(InputError, match=message):
        load(write(tmp_path, BAD[message]))


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            load(str(path))


def test_relative_urls_start_at_the_place_fetched(serve):
    url, _ = serve({"/spec": "/docs/api.yaml", "/docs/api.yaml": YAML.encode()})
    contract = load(url + "/spec")
    assert (contract.server, token_url(contract)) == (url + "/v2", url + "/token")


def test_credentials_go_to_their_own_origin_alone(serve):
    other, seen_by_other = serve({"/api": YAML.encode()})
    url, seen = serve({"/api": other + "/api"})
    load(url + "/api", headers={"x-key": "secret"})
    load(other + "/api", headers={"x-key": "secret"}, origin=url)
    assert (seen, seen_by_other) == ([("/api", "secret")], [("/api", None)] * 2)


def test_a_fetched_description_refers_only_to_its_own_host(serve, tmp_path):
    part = b"type: integer"
    local = Path(write(tmp_path, part))
    other, seen_by_other = serve({"/part": part})
    references = ["part", local.as_uri(), str(local), other + "/part", other.removeprefix("http:") + "/part", "away"]
    routes = {f"/{index}": with_reference(each).encode() for index, each in enumerate(references)}
    url, _ = serve(routes | {"/part": part, "/away": other + "/part"})
    contracts = [load(url + path) for path in routes]
    assert [each.operations["POST /a"].body.schema.type for each in contracts] == ["integer"] + [None] * 5
    assert all("is not followed" in each.warnings[0] for each in contracts[1:])
    assert "is not followed" in load(write(tmp_path, with_reference(other + "/part"))).warnings[0]
    assert seen_by_other == []


def test_a_download_that_goes_wrong(serve, monkeypatch):
    url, _ = serve({"/endless": lambda: b" " * 2**20, "/drip": lambda: b" ", "/loop": "/loop", "/shut?key=s3": 401})
    with pytest.raises(InputError, match="limit of 64 MB"):
        load(url + "/endless")
    with pytest.raises(InputError, match="redirects more than"):
        load(url + "/loop")
    with pytest.raises(TargetError, match="/shut answered 401"):
        load(url + "/shut?key=s3")
    monkeypatch.setattr(sources, "MOST_SECONDS", 1.0)
    with pytest.raises(TargetError, match="still sending"):
        load(url + "/drip")


JUNK = [None, True, 7, -1.5, "", "x", "http://[", [], [None], [[]], {}, {"$ref": "#"}, {"$ref": "#/paths"}, {"a": []}]
KEYS = "type enum items allOf oneOf required properties schema content examples servers const nullable in style".split()  # noqa: SIM905


def spoil(value, rng):
    while True:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if isinstance(value[key], dict | list) and value[key] and rng.random() < 0.9:
            value = value[key]
        else:
            value[rng.choice(KEYS) if isinstance(value, dict) and rng.random() < 0.5 else key] = copy.deepcopy(
                rng.choice(JUNK)
            )
            return


def test_a_damaged_description_loads_or_is_refused():
    rng, loaded = random.Random(3), 0
    originals = [json.dumps(parse(YAML, "")), json.dumps(SWAGGER)]
    for _ in range(ROUNDS := 600):
        document = json.loads(rng.choice(originals))
        for _ in range(4):
            spoil(document, rng)
        with contextlib.suppress(InputError):
            contract = from_document(document, location="http://127.0.0.1/api")
            token_url(contract)
            for key, operation in contract.operations.items():
                Promises(contract).of(key)
                effect(operation)
                for schema in filter(None, [operation.result, operation.body and operation.body.schema]):
                    json.dumps(schema.standalone())
                    schema.violations(rng.choice([*JUNK, {"name": 1, "next": {}}]))
            loaded += 1
    assert loaded > ROUNDS / 2


def test_quoted_numbers_count_and_an_impossible_default_does_not():
    schemas = {"a": {"type": "integer", "maximum": "50", "default": "5"}, "b": {"type": "array", "default": "[]"}}
    parameters = [{"name": name, "in": "query", "schema": schema} for name, schema in schemas.items()]
    contract = from_document({"paths": {"/a": {"get": {"parameters": [*parameters, {"name": "c", "in": "querry"}]}}}})
    found = [(each.parameter, each.type, each.value) for each in Promises(contract).of("GET /a")]
    assert found == [("a", "maximum", 50), ("a", "default", 5)]
    assert contract.warnings == ["GET /a: left out c, since `in: querry` is no place for a parameter."]


def test_schemas_that_multiply_are_refused(monkeypatch):
    monkeypatch.setattr(dialects, "MOST_OVERLAPS", 5000)
    document = json.loads(with_reference("#/d/0"))
    references = [{"$ref": f"#/d/{n + 1}"} for n in range(50)]
    document["d"] = [{"allOf": [each] * 9, "properties": dict.fromkeys("abcdefgh", each)} for each in references]
    with pytest.raises(InputError, match="limit of 5,000 times"):
        Promises(from_document(document)).of("POST /a")


def test_an_operation_with_endless_parameters_is_skipped():
    parameters = [{"name": f"p{n}", "in": "query"} for n in range(1001)]
    contract = from_document({"paths": {"/a": {"get": {"parameters": parameters}, "post": {}}}})
    assert contract.warnings == ["Skipped GET /a: it has more than the limit of 1,000 parameters."]
