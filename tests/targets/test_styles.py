"""From a description to the bytes that a server receives."""

import asyncio
from contextlib import aclosing
from email import message_from_bytes

import pytest

from skeptic.contract.load.document import from_document
from skeptic.ledger.exchange import Call
from skeptic.publish.rewriting import Rewriter
from skeptic.targets.http.target import HttpTarget, curl
from tests.support.server import Handler, Response, serve

LIST, OBJECT = ["x", "y,z"], {"k": 1, "l": "m n"}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


def described(path, item, version="3.2.0"):
    head = {"swagger" if version == "2.0" else "openapi": version, "info": {"title": "T", "version": "1"}}
    return from_document(head | {"paths": {path: item}})


def received(contract, call, headers=None):
    async def send(url):
        async with aclosing(HttpTarget(contract, url, headers=headers or {})) as target:
            return await target.send(call)

    with serve(lambda _: Response()) as server:
        exchange = asyncio.run(send(server.url))
    assert exchange.status == 200
    return server.requests[0], exchange


def sent(place, value, version="3.2.0", **keywords):
    path = "/r/{a}" if place == "path" else "/r"
    parameter = {"name": "a", "in": place} | ({} if {"type", "content"} & set(keywords) else {"schema": {}}) | keywords
    part = {"header": "headers", "cookie": "headers"}.get(place, place)
    contract = described(path, {"get": {"parameters": [parameter]}}, version)
    request, _ = received(contract, Call(f"GET {path}", **{part: {"a": value}}))
    return request.headers["a" if place == "header" else place] if part == "headers" else request.target[3:]


@pytest.mark.parametrize(
    ("place", "style", "explode", "spellings"),
    [
        ("path", None, None, ["7", "x,y%2Cz", "k,1,l,m%20n"]),
        ("path", "simple", True, ["7", "x,y%2Cz", "k=1,l=m%20n"]),
        ("path", "label", None, [".7", ".x,y%2Cz", ".k,1,l,m%20n"]),
        ("path", "label", True, [".7", ".x.y%2Cz", ".k=1.l=m%20n"]),
        ("path", "matrix", None, [";a=7", ";a=x,y%2Cz", ";a=k,1,l,m%20n"]),
        ("path", "matrix", True, [";a=7", ";a=x;a=y%2Cz", ";k=1;l=m%20n"]),
        ("query", None, None, ["a=7", "a=x&a=y%2Cz", "k=1&l=m%20n"]),
        ("query", "form", False, ["a=7", "a=x,y%2Cz", "a=k,1,l,m%20n"]),
        ("query", "spaceDelimited", None, ["a=7", "a=x%20y%2Cz", "a=k%201%20l%20m%20n"]),
        ("query", "pipeDelimited", None, ["a=7", "a=x%7Cy%2Cz", "a=k%7C1%7Cl%7Cm%20n"]),
        ("query", "deepObject", True, ["a=7", "a%5B0%5D=x&a%5B1%5D=y%2Cz", "a%5Bk%5D=1&a%5Bl%5D=m%20n"]),
        ("header", None, None, ["7", "x,y,z", "k,1,l,m n"]),
        ("header", "simple", True, ["7", "x,y,z", "k=1,l=m n"]),
        ("cookie", None, None, ["a=7", "a=x; a=y,z", "k=1; l=m%20n"]),
        ("cookie", "form", False, ["a=7", "a=x,y,z", "a=k,1,l,m%20n"]),
    ],
)
def test_the_table_of_styles(place, style, explode, spellings):
    keywords = {name: value for name, value in (("style", style), ("explode", explode)) if value is not None}
    assert [sent(place, value, **keywords) for value in (7, LIST, OBJECT)] == spellings


@pytest.mark.parametrize(
    ("place", "keywords", "spelling"),
    [
        ("query", {}, "a=1,2"),
        ("query", {"collectionFormat": "tsv"}, "a=1%092"),
        ("query", {"collectionFormat": "multi"}, "a=1&a=2"),
        ("path", {"collectionFormat": "pipes"}, "1%7C2"),
        ("header", {"collectionFormat": "ssv"}, "1 2"),
    ],
)
def test_swaggers_collection_formats(place, keywords, spelling):
    assert sent(place, [1, 2], "2.0", type="array", **keywords) == spelling


def test_reserved_characters_pass_only_in_a_query_and_never_end_the_value():
    assert sent("query", "a/b:c%2F%&d#+", allowReserved=True) == "a=a/b:c%2F%25%26d%23%2B"
    assert sent("path", "a/b", allowReserved=True) == "a%2Fb"
    with pytest.raises(ValueError, match="dots"):
        sent("path", ["", ""], style="label", explode=True)


@pytest.mark.parametrize(
    "keywords",
    [
        {"content": {"application/json": {"schema": {"type": "object"}}}},
        {"schema": {"type": "string"}},
        {"schema": {"type": "object"}, "description": "A filter, as JSON."},
    ],
)
def test_an_object_is_json_where_the_description_says_so(keywords):
    assert sent("query", {"k": 1}, **keywords) == "a=%7B%22k%22%3A1%7D"


def test_cookies_join_the_users_own_and_a_session_is_no_parameter():
    parameters = [{"name": name, "in": "cookie", "schema": {}} for name in ("Region", "shop", "sessionid")]
    contract = described("/r", {"get": {"parameters": parameters}})
    operation = contract.operations["GET /r"]
    assert [each.name for each in operation.parameters] == ["Region", "shop"]
    call = Call("GET /r", headers={"region": "eu; admin=1", "shop": "b"})
    request, exchange = received(contract, call, {"Cookie": "sessionid=s; shop=a"})
    assert request.headers["cookie"] == "sessionid=s; shop=a; Region=eu%3B%20admin=1"
    assert "Cookie: Region=eu" in curl(exchange, operation)


def posted(media_type, encoding, body):
    kinds = {name: {"type": "object" if isinstance(value, dict) else "array"} for name, value in body.items()}
    media = {"schema": {"type": "object", "properties": kinds}, "encoding": encoding}
    contract = described("/r", {"post": {"requestBody": {"content": {media_type: media}}}})
    return received(contract, Call("POST /r", body=body))[0]


@pytest.mark.parametrize(
    ("encoding", "value", "content"),
    [
        ({}, [1, 2], b"a=1&a=2"),
        ({}, {"k": 1}, b"a=%7B%22k%22%3A1%7D"),
        ({"explode": False}, [1, 2], b"a=1,2"),
        ({"style": "form"}, {"k": 1}, b"k=1"),
        ({"style": "deepObject", "explode": True}, {"k": 1}, b"a%5Bk%5D=1"),
        ({"contentType": "application/json"}, [1, 2], b"a=%5B1%2C2%5D"),
        ({"allowReserved": True}, ["x/y"], b"a=x/y"),
    ],
)
def test_a_form_follows_its_encoding(encoding, value, content):
    assert posted(FORM, {"a": encoding}, {"a": value}).body == content


def test_a_multipart_form_has_objects_as_json_parts():
    request = posted(MULTIPART, {"c": {"style": "pipeDelimited"}}, {"a": {"k": 1}, "b": [{"k": 2}], "c": [1, 2]})
    message = message_from_bytes(f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode() + request.body)
    assert [(part.get_content_type(), part.get_payload()) for part in message.get_payload()] == [
        ("application/json", '{"k":1}'),
        ("application/json", '{"k":2}'),
        ("text/plain", "1|2"),
    ]


def test_a_swagger_form_joins_a_list_unless_told_otherwise():
    fields = [{"name": "a", "in": "formData", "type": "array"}]
    fields += [{"name": "b", "in": "formData", "type": "array", "collectionFormat": "multi"}]
    contract = described("/r", {"post": {"parameters": fields}}, "2.0")
    assert received(contract, Call("POST /r", body={"a": [1, 2], "b": [1, 2]}))[0].body == b"a=1,2&b=1&b=2"


def test_query_and_further_methods_are_loaded_and_sent(monkeypatch):
    body = {"requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}}}
    more = {"COPY": body, "CONNECT": {}, "GET": {}, "A B": {}}
    contract = described("/r", {"query": body, "additionalOperations": more})
    assert (list(contract.operations), len(contract.warnings)) == (["QUERY /r", "COPY /r"], 3)
    for method in ("QUERY", "COPY"):
        monkeypatch.setattr(Handler, f"do_{method}", Handler.answer, raising=False)
        request, _ = received(contract, Call(f"{method} /r", body={"k": 1}))
        assert (request.method, request.json) == (method, {"k": 1})


def test_a_correction_reaches_a_further_method():
    document = described("/r", {"get": {}, "additionalOperations": {"COPY": {}}}).document
    rewriter = Rewriter(document, "COPY /r")
    rewriter.set_parameter({"name": "a", "in": "query"})
    assert from_document(rewriter.finish()).operations["COPY /r"].parameter("a")
    assert list(from_document(Rewriter(document, "GET /r").finish(remove=True)).operations) == ["COPY /r"]
