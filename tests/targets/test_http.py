import asyncio
import base64
import datetime
import gzip
import ipaddress
import itertools
import shutil
import ssl
import subprocess
import sys
import time
import zlib
from contextlib import aclosing
from email import message_from_bytes
from functools import partial
from urllib.parse import parse_qsl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from skeptic.contract.load.network import tls
from skeptic.contract.load.sources import download
from skeptic.contract.operations import Body, Contract, Operation, Parameter
from skeptic.contract.operations import Response as Described
from skeptic.contract.schema import Schema
from skeptic.contract.settings.file import Auth
from skeptic.core.dotted import ABSENT
from skeptic.core.errors import InputError, TargetError
from skeptic.ledger.exchange import Call
from skeptic.targets.http.target import HttpTarget, curl, is_loopback, parse_headers
from tests.support.server import Response, serve

STYLES = [Parameter(style, "query", Schema({}), style=style) for style in ("comma", "space", "pipe", "deep", "json")]
MEDIA = {
    "json": "application/json",
    "merge": "application/merge-patch+json",
    "form": "application/x-www-form-urlencoded",
    "multipart": "multipart/form-data",
    "text": "text/plain",
}
OPERATIONS = {
    operation.key: operation
    for operation in (
        Operation("list", "GET", "/items", parameters=tuple(STYLES)),
        Operation("notes", "GET", "/items/{id}/notes"),
        Operation("file", "GET", "/file", responses={"302": Described("Where it is.")}),
        Operation("effect", "GET", "/tidy", summary="Delete all items"),
        Operation("remove", "DELETE", "/items/{id}"),
        Operation("put", "PUT", "/twin"),
        Operation("twin", "PUT", "/twin/"),
        *(Operation(name, "POST", "/items", body=Body(Schema({}), media)) for name, media in MEDIA.items()),
    )
}
CONTRACT = Contract("", "", "", OPERATIONS)
LIST = Call("list")


def send(url, *calls, headers=None, **options):
    async def run():
        async with aclosing(HttpTarget(CONTRACT, url, headers=headers or {}, **options)) as target:
            return [await target.send(call) for call in calls]

    return asyncio.run(run())


def received(call, base="", **options):
    with serve(lambda _: Response()) as server:
        send(server.url + base, call, **options)
    return server.requests[0]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path_factory.mktemp("tls") / "test.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + private)
    return path


@pytest.fixture(params=["http", "https"])
def either(request, certificate, monkeypatch):
    """`serve` with and without TLS."""
    if request.param == "http":
        return serve
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    tls.cache_clear()
    request.addfinalizer(tls.cache_clear)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return partial(serve, tls=context)


@pytest.mark.parametrize(
    ("value", "segment"),
    [("a/b?c#d", "a%2Fb%3Fc%23d"), (0, "0"), ("%2e%2e", "%252e%252e"), ("é {x}", "%C3%A9%20%7Bx%7D")],
)
def test_a_path_value_is_one_segment(value, segment):
    assert received(Call("notes", {"id": value}), "/v1/").target == f"/v1/items/{segment}/notes"


@pytest.mark.parametrize(
    "call",
    [Call("notes", {"id": value}) for value in ("", ".", "..", "/", "../x", None, [], ABSENT)]
    + [Call("notes"), Call("list", query={"q": "x" * 70_000})]
    + [Call("list", headers=headers) for headers in ({"A": "b\r\nC: d"}, {"Host": "x"}, {"X-HTTP-Method": "DELETE"})],
)
def test_a_call_that_could_go_astray_is_not_sent(call):
    with serve(lambda _: Response()) as server, pytest.raises(ValueError):
        send(server.url, call)
    assert server.requests == []


@pytest.mark.parametrize(
    ("query", "pairs"),
    [
        ({"a": [1, "x&y"], "b": False, "c": ABSENT}, [("a", "1"), ("a", "x&y"), ("b", "false")]),
        ({"comma": [1, 2], "space": [1, 2], "pipe": [1, 2]}, [("comma", "1,2"), ("space", "1 2"), ("pipe", "1|2")]),
        ({"deep": {"a": {"gte": 1}}}, [("deep[a][gte]", "1")]),
        ({"json": ["a"], "other": {"k": True}}, [("json", '["a"]'), ("other", '{"k":true}')]),
        ({"at": "2026-01-01T00:00:00+01:00", "none": None}, [("at", "2026-01-01T00:00:00+01:00"), ("none", "")]),
    ],
)
def test_a_query_follows_each_parameters_style(query, pairs):
    assert parse_qsl(received(Call("list", query=query)).target.partition("?")[2], keep_blank_values=True) == pairs


@pytest.mark.parametrize(
    ("name", "body", "content"),
    [
        ("json", {"a": "\ud800", "n": float("nan")}, b'{"a":"\\ud800","n":NaN}'),
        ("json", None, b"null"),
        ("merge", {"a": None}, b'{"a":null}'),
        ("form", {"a": {"b": [1]}, "c": [True, "x y"]}, b"a%5Bb%5D%5B0%5D=1&c=true&c=x%20y"),
        ("text", "é", "é".encode()),
    ],
)
def test_a_body_follows_its_media_type(name, body, content):
    request = received(Call(name, body=body))
    assert (request.headers["content-type"], request.body) == (MEDIA[name], content)


def test_a_multipart_body_and_no_body():
    request = received(Call("multipart", body={"a": "x\r\n--y", "n": 2}))
    message = message_from_bytes(f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode() + request.body)
    fields = {
        part.get_param("name", header="content-disposition"): part.get_payload() for part in message.get_payload()
    }
    assert fields == {"a": "x\r\n--y", "n": "2"}
    request = received(Call("json"))
    assert (request.body, request.headers.get("content-type")) == (b"", None)


@pytest.mark.parametrize(
    ("response", "body"),
    [
        (Response(204), ABSENT),
        (Response(200, b"\xef\xbb\xbfnull"), None),
        (Response(200, b"caf\xe9", {"Content-Type": "text/html; charset=latin-1"}), "café"),
        (Response(200, b"\xff<", {"Content-Type": "text/html; charset=nonsense"}), "\ufffd<"),
        (Response(200, gzip.compress(b"[1]"), {"Content-Encoding": "gzip"}), [1]),
        (Response(200, zlib.compress(b"[1]", wbits=-15), {"Content-Encoding": "deflate"}), [1]),
        (Response(200, [[]] * 500), [[]] * 500),
    ],
)
def test_a_reply_is_decoded(either, response, body):
    with either(lambda _: response) as server:
        (exchange,) = send(server.url, LIST)
    assert (exchange.body, exchange.error) == (body, None)


def trickle():
    while True:
        time.sleep(0.02)
        yield b" "


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (lambda: Response(200, itertools.repeat(b"x" * 65536)), "larger than 8 MB"),
        (lambda: Response(200, gzip.compress(bytes(9 << 20), 1), {"Content-Encoding": "gzip"}), "larger than 8 MB"),
        (lambda: Response(200, gzip.compress(b"[1]")[:-9], {"Content-Encoding": "gzip"}), "cannot be decoded"),
        (lambda: Response(200, b"[" * 101 + b"]" * 101), "nested more than 100"),
        (lambda: Response(200, b"[" * 200_000), "nested more than 100"),
        (lambda: Response(200, b"[" + b"[]," * 500_000 + b"1]"), "more than 500,000 lists"),
        (lambda: Response(200, b"half", {"Content-Length": "9"}, hang_up=True), "connection lost"),
        (lambda: Response(200, b"", {"Bad Name": "x"}), "connection lost"),
        (lambda: None, "connection lost"),
    ],
)
def test_a_bad_answer_is_an_error_and_the_next_call_works(either, answer, error):
    with either(lambda request: Response() if request.query else answer()) as server:
        bad, good = send(server.url, LIST, Call("list", query={"good": 1}))
    assert error in bad.error
    assert bad.body is ABSENT
    assert good.success


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (lambda _: Response(200, trickle()), "the body did not end within 0.3 s"),
        (lambda _: Response(200, itertools.repeat(b" ")), "the body did not end within 0.3 s"),
        (lambda _: time.sleep(2), "no answer in time"),
    ],
)
def test_a_call_has_a_deadline(either, answer, error):
    with either(answer) as server:
        assert error in send(server.url, LIST, deadline=0.3)[0].error


def test_a_closed_port_is_an_error(either):
    with either(lambda _: Response()) as server:
        pass
    assert send(server.url, LIST)[0].error.startswith("cannot connect")


def test_a_connection_is_kept_but_a_cookie_is_not(either):
    with either(lambda _: Response(200, {}, {"Set-Cookie": "a=b"})) as server:
        send(server.url, LIST, LIST)
    first, second = server.requests
    assert first.port == second.port
    assert "cookie" not in second.headers


@pytest.mark.parametrize(("status", "faults"), [(200, 1), (500, 0)])
def test_a_server_that_hangs_up_unannounced_seldom_looks_faulty(either, status, faults):
    with either(lambda _: Response(status, hang_up=True)) as server:
        assert sum(exchange.error is not None for exchange in send(server.url, *[LIST] * 20)) <= faults


def test_loopback_ignores_proxies(either, monkeypatch):
    with serve(lambda _: Response(502)) as proxy, either(lambda _: Response()) as server:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert send(server.url, LIST)[0].status == 200
        assert download(server.url, {}, server.url) == ("", server.url)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere OpenSSL does not hold the system's store")
def test_targets_and_descriptions_trust_the_systems_certificates(certificate, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    with serve(lambda _: Response(), tls=context) as server:
        tls.cache_clear()
        assert "CERTIFICATE_VERIFY_FAILED" in send(server.url, LIST)[0].error
        # This is how OpenSSL is asked for the system's store, to which a test cannot add.
        monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", lambda c: c.load_verify_locations(certificate))
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: ssl.DefaultVerifyPaths(*[str(certificate)] * 6))
        tls.cache_clear()
        assert send(server.url, LIST)[0].status == 200
        assert download(server.url, {}, server.url) == ("", server.url)
    tls.cache_clear()


@pytest.mark.parametrize("link", ["{url}/v1/items/7/notes?p=2", "/v1/items/7/notes?p=2", "/items/7/notes?p=2", "?p=2"])
def test_a_next_link_is_followed(link):
    with serve(lambda _: Response()) as server:
        send(server.url + "/v1", Call("notes", {"id": 7}, {"dropped": 1}, link=link.format(url=server.url)))
    assert server.requests[0].target == "/v1/items/7/notes?p=2"


@pytest.mark.parametrize(
    ("link", "error"),
    [
        ("{other}/items/7/notes", "off origin"),
        ("//{other_host}/items/7/notes", "off origin"),
        ("http://{host}@{other_host}/items/7/notes", "off origin"),
        ("/logout", "off path"),
        ("/items/7/notes/../../../logout", "off path"),
        ("/items/%2e%2e/notes", "off path"),
    ],
)
def test_a_link_that_leads_elsewhere_is_not_followed(link, error):
    with serve(lambda _: Response()) as server, serve(lambda _: Response()) as other:
        link = link.format(other=other.url, other_host=other.url[7:], host=server.url[7:])
        assert send(server.url, Call("notes", {"id": 7}, link=link))[0].error == error
    assert server.requests == other.requests == []


def redirected(call, status, location):
    """The status that the call ends with, and the requests that it took."""

    def handler(request):
        if request.target != server.requests[0].target:
            return Response(200, b"<form>", {"Content-Type": "text/html"}) if request.path == "/welcome" else Response()
        return Response(status, {}, {"Location": location.format(other=other.url)})

    with serve(handler) as server, serve(lambda _: Response()) as other:
        (exchange,) = send(server.url, call)
    assert other.requests == []
    return exchange.status, server.requests


@pytest.mark.parametrize(
    ("operation", "status", "location", "final", "calls"),
    [
        *(("list", status, "/items/", 200, 2) for status in (301, 302, 303, 307, 308)),
        ("list", 301, "/v2/items", 200, 2),
        ("list", 303, "/items/7/notes", 200, 2),
        ("list", 301, "{other}/items/", 301, 1),
        ("list", 307, "/items", 307, 4),
        ("list", 302, "/welcome", 302, 2),
        ("list", 302, "/logout", 302, 1),
        ("list", 307, "/tidy", 307, 1),
        ("file", 302, "/items", 302, 1),
    ],
)
def test_a_read_follows_a_redirect_to_another_read_on_its_origin(operation, status, location, final, calls):
    ended, requests = redirected(Call(operation), status, location)
    assert (ended, len(requests)) == (final, calls)


@pytest.mark.parametrize("status", [307, 308])
def test_a_write_is_sent_again_unchanged_for_a_trailing_slash(status):
    ended, requests = redirected(Call("json", body=[1]), status, "/items/")
    assert (ended, [(each.method, each.body) for each in requests]) == (200, [("POST", b"[1]")] * 2)


@pytest.mark.parametrize(
    ("call", "status", "location"),
    [
        *((Call("json", body={}), status, "/items/") for status in (301, 302, 303)),
        *((Call("remove", {"id": 7}), 307, location) for location in ("/items/8", "/items/", "/items/7/?all=1")),
        (Call("put"), 308, "/twin/"),
    ],
)
def test_a_write_follows_no_other_redirect(call, status, location):
    ended, requests = redirected(call, status, location)
    assert (ended, len(requests)) == (status, 1)


def test_header_query_and_basic_credentials(monkeypatch):
    monkeypatch.setenv("KEY", "k/1\n")
    monkeypatch.setenv("NAME", "ann")
    header = Auth(type="header", name="Authorization", prefix="Bearer", env="KEY")
    assert received(Call("list", headers={"Authorization": "x"}), auth=header).headers["authorization"] == "Bearer k/1"
    query = Auth(type="query", name="key", env="KEY")
    assert received(Call("list", link="/items?p=2"), auth=query).target == "/items?p=2&key=k%2F1"
    assert received(Call("list", link="/items?key=k%2F1"), auth=query).target == "/items?key=k%2F1"
    basic = received(LIST, auth=Auth(type="basic", user_env="NAME", password_env="KEY"))
    assert basic.headers["authorization"] == "Basic " + base64.b64encode(b"ann:k/1").decode()
    monkeypatch.delenv("KEY")
    with pytest.raises(InputError, match=r"KEY .* is not set"):
        received(LIST, auth=query)


def test_a_password_in_the_base_url_is_a_credential():
    with serve(lambda _: Response()) as server:
        url = server.url.replace("//", "//ann:p%40ss@")
        (exchange,) = send(url, LIST)
    sent = server.requests[0].headers["authorization"]
    assert sent == "Basic " + base64.b64encode(b"ann:p@ss").decode()
    target = HttpTarget(CONTRACT, url, headers={"X-Tenant": "acme"})
    assert (target.name, target.secrets(), exchange.url) == (server.url, [sent], server.url + "/items")


class Issuer:
    """A token endpoint, and an API that takes each token twice."""

    def __init__(self, in_form=False, lifetime=3600):
        self.in_form, self.lifetime = in_form, lifetime
        self.issued = self.uses = 0

    def __call__(self, request):
        if request.path != "/token":
            self.uses += 1
            return Response(
                200 if request.headers["authorization"] == f"Bearer t{self.issued}" and self.uses <= 2 else 401
            )
        form = dict(parse_qsl(request.body.decode()))
        basic = request.headers.get("authorization") == "Basic " + base64.b64encode(b"me:right").decode()
        if form["scope"] != "read" or not (form.get("client_secret") == "right" if self.in_form else basic):
            return Response(401, {"error": "invalid_client"})
        self.issued, self.uses = self.issued + 1, 0
        return Response(200, {"access_token": f"t{self.issued}", "expires_in": self.lifetime})


@pytest.fixture
def oauth(monkeypatch):
    monkeypatch.setenv("ID", "me")
    monkeypatch.setenv("SECRET", "right")
    return Auth(type="oauth2", token_url="/token", client_id_env="ID", client_secret_env="SECRET", scope="read")


@pytest.mark.parametrize(("options", "tokens"), [({}, 3), ({"in_form": True}, 3), ({"lifetime": 0}, 5)])
def test_an_oauth_token_is_renewed_when_it_expires_or_is_withdrawn(oauth, options, tokens):
    issuer = Issuer(**options)
    with serve(issuer) as server:
        assert [exchange.status for exchange in send(server.url, *[LIST] * 5, auth=oauth)] == [200] * 5
    assert issuer.issued == tokens


def test_a_refused_oauth_client_ends_the_run(oauth, monkeypatch):
    monkeypatch.setenv("SECRET", "wrong")
    with serve(Issuer()) as server, pytest.raises(TargetError, match="invalid_client"):
        send(server.url, LIST, auth=oauth)


def test_headers_are_parsed_and_a_bad_one_is_not_repeated():
    assert parse_headers(["a: 1", "B:x: y ", "A: 2"]) == {"B": "x: y", "A": "2"}
    for line in ("Bearer hush", "Bad hush: x", "A: hush\nB: c", "hush:", "hush: Bearer "):
        with pytest.raises(InputError) as raised:
            parse_headers([line])
        assert "hush" not in str(raised.value)


@pytest.mark.parametrize("url", ["", "localhost:8000", "ftp://localhost", "http://", "http://[", "http://localhost:x"])
def test_a_bad_base_url_gets_a_message(url):
    with pytest.raises(InputError, match="--url"):
        HttpTarget(CONTRACT, url, headers={})


def test_what_counts_as_loopback():
    assert all(map(is_loopback, ["http://localhost:1", "http://127.0.0.2", "https://[::1]/a"]))
    assert not any(map(is_loopback, ["http://localhost.example", "http://localhost@a.example", "http://[", ""]))


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.parametrize(
    ("name", "body"), [("json", {"a": "it's $(echo) `x`"}), ("text", "@a\n'\\é"), ("list", ABSENT)]
)
def test_the_curl_line_repeats_the_call(name, body):
    with serve(lambda _: Response()) as server:
        (exchange,) = send(server.url, Call(name, query={"a[b]": "$x;"}, headers={"If-Match": '"1"'}, body=body))
        line = curl(exchange, OPERATIONS[name])
        subprocess.run(["bash", "-c", line + " --noproxy '*'"], check=True, capture_output=True)
    first, second = ((each.method, each.target, each.body, each.headers["if-match"]) for each in server.requests)
    assert first == second
    assert line.isprintable()
    assert server.requests[1].headers["authorization"] == "YOUR_CREDENTIALS"
