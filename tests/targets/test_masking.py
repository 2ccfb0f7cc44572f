import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from skeptic.core.errors import InputError
from skeptic.core.secrets import is_credential
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.masking import MASKED, Mask

TOKEN = 'sk/Live+9"f=='


@pytest.fixture
def mask(tmp_path):
    return Mask(tmp_path)


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


@pytest.mark.parametrize(
    ("credential", "echo"),
    [
        *((f"Bearer {TOKEN}", echo) for echo in (TOKEN, quote(TOKEN), quote_plus(TOKEN), json.dumps(TOKEN)[1:-1])),
        *((basic("ann:hunter-42"), echo) for echo in ("ann:hunter-42", "hunter-42", basic("ann:hunter-42")[6:])),
        (basic("sk_test_123:"), "sk_test_123"),
        ("theme=dark; sid=0123456789ab", "0123456789ab"),
    ],
)
def test_a_credential_is_masked_wherever_it_is_echoed(mask, credential, echo):
    mask.learn([credential])
    text = f"got {echo}!"
    masked = mask.exchange(Exchange(0, Call("a"), "GET", text, 0, 0, 400, {"x": text}, [{text: [text]}], text))
    assert masked.url == masked.error == masked.headers["x"] != text
    assert masked.body == [{masked.url: [masked.url]}]
    assert len(masked.url) == len("got masked-3fa9c2d41b07!")
    assert mask.restore(Call("a", body=masked.body)).body == [{text: [text]}]


@pytest.mark.parametrize(
    "name",
    ["password", "newPassword", "password_hash", "client_secret", "api_key", "X-API-Key", "accessToken", "set-cookie"],
)
def test_a_secret_field_masks_the_same_in_request_and_reply(mask, name):
    sent = Call("a", body={"user": {name: "hunter2"}})
    masked = mask.exchange(Exchange(0, sent, "POST", "", 0, 0, 200, body={name: ["hunter2"], "name": "hunter2"}))
    assert MASKED.search(masked.call.body["user"][name])
    assert masked.body == {name: [masked.call.body["user"][name]], "name": "hunter2"}
    assert mask.exchange(masked) == masked
    assert mask.restore(masked.call) == sent


def test_cursors_and_ordinary_fields_are_left_alone(mask):
    names = ["next_token", "pageToken", "nextPageToken", "_token", "continuationToken", "sync_token", "Idempotency-Key"]
    body = dict.fromkeys([*names, "key", "token_type", "password_changed_at", "author", "bypass"], "abc123")
    body |= {"next": "http://localhost/a?_token=abc&page_token=d", "mail": "http://localhost/?to=a@b.example"}
    body |= {"max_tokens": 5, "secret": True, "password": "", "token": None, "api_key": "****"}
    assert mask.value(body) == body


def test_short_and_common_credentials_do_not_wreck_bodies(mask):
    mask.learn([basic("admin:admin"), basic("ann:wombat"), "Bearer test", "1"])
    body = {"wombat": "admin", "text": "test 1 wombats wombat-7"}
    assert mask.value(body) == body
    assert MASKED.search(mask.text("wrong password 'wombat'"))


def test_only_credential_looking_headers_are_secrets():
    plain = {
        "Accept": "application/json",
        "X-Version": "2",
        "X-Tenant": "acme",
        "Idempotency-Key": "a",
        "X-Author": "b",
    }
    secret = {"Authorization": "a", "X-Api-Key": "b", "Cookie": "c", "X-Me": "Bearer d", "X-Pin": "aB3" * 8}
    assert {name: value for name, value in (plain | secret).items() if is_credential(name, value)} == secret


def test_secrets_in_a_url_are_masked(mask):
    call = Call("a", {"token": "in path"}, {"api_key": "k", "filter": {"password": "in/json"}})
    url = "http://ann:pw@localhost/in%20path?api_key=k&filter=%22in%2Fjson%22"
    shown = mask.exchange(Exchange(0, call, "GET", url, 0, 0)).url
    assert [plain for plain in ("ann:pw", "in%20path", "=k", "in%2Fjson") if plain in shown] == []


def test_a_secret_reused_as_an_id_stays_masked(mask):
    hidden = mask.value({"token": "tok/12345678"})["token"]
    plain = mask.restore(Call("a", {"id": hidden}))
    assert plain.path == {"id": "tok/12345678"}
    masked = mask.exchange(Exchange(0, plain, "GET", "/a/tok%2F12345678", 0, 0, body={"id": "tok/12345678"}))
    assert masked.call.path == masked.body == {"id": hidden}
    assert "12345678" not in masked.url


def test_hashes_are_stable_in_a_directory_and_differ_between_directories(mask, tmp_path):
    (tmp_path / "other").mkdir()
    body = {"password": "\ud800"}
    assert mask.value(body) == Mask(tmp_path).value(body) != Mask(tmp_path / "other").value(body)
    assert (tmp_path / "mask.key").stat().st_mode & 0o777 == 0o600
    (tmp_path / "mask.key").write_text("short")
    with pytest.raises(InputError, match="damaged"):
        Mask(tmp_path)


def served(mask, body, operation="GET /rows", **call):
    return mask.exchange(Exchange(0, Call(operation, **call), "GET", "", 0, 0, 200, body=body))


HEX, UUID = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b", "123e4567-e89b-12d3-a456-426614174000"


@pytest.mark.parametrize(
    "row", [{"key": HEX}, {"Key": "live_Zx9Qk2LmN8pR4tV6wY1b", "name": "ci"}, {"key": UUID, "scopes": ["read"]}]
)
def test_a_working_key_in_a_field_named_key_is_masked_and_can_be_sent_again(mask, row):
    plain, hidden = (next(iter(each.values())) for each in (row, served(mask, {"results": [row]}).body["results"][0]))
    assert MASKED.fullmatch(hidden)
    assert mask.restore(Call("a", {"key": hidden})).path == {"key": plain}
    assert plain not in repr(served(mask, row, path={"key": plain}))


def test_the_key_of_an_ordinary_row_is_left_alone(mask):
    keys = ["colour", "PROJ-1042", "checkout-redesign-2026-variant-b", "enableNewBillingPageV2", UUID]
    keys += [f"uploads/{HEX}.png", base64.b64encode(b"/config/service/timeout").decode(), f"skpabcdefghi{HEX}"]
    rows = [{"key": HEX, "value": "cached"}, {"key": HEX}, *({"key": key} for key in keys)]
    assert served(mask, rows).body == rows
    assert served(mask, {"key": HEX[::-1]}, query={"key": HEX[::-1]}).body == {"key": HEX[::-1]}


def test_a_working_directory_is_no_password_and_a_connection_string_has_one(mask):
    plain = {"PWD": "/home/ann/notes", "text": "PWD=/home/ann/notes"}
    assert mask.value(plain) == plain
    hidden = mask.value([{"pwd": "hunter22"}, "Server=db;Uid=ann;Pwd=hunter22;", "host=db password=hunter22 port=5"])
    assert "hunter22" not in repr(hidden) and hidden[2].endswith(" port=5")


def test_an_example_in_the_docs_keeps_its_placeholder(mask):
    example = "Call https://user:password@localhost/a?api_key=YOUR_KEY"
    assert mask.text(example, is_prose=True) == example
    assert HEX not in mask.text(f"Call /a?api_key={HEX}", is_prose=True)
