"""`make conformance`: an independent peer holds a running one to docs/side-tools.md and the published schemas."""

import json
from importlib import resources

import jsonschema_rs
import pytest

from tests.exchange.stranger import AGENT, FALSE_REPORT, Stranger, post, sha, verify, when


def fits(value, name):
    schema = json.loads(resources.files("skeptic.exchange").joinpath(f"schemas/{name}.schema.json").read_text())
    jsonschema_rs.validate(schema, value, validate_formats=True)


class Link:
    def __init__(self, home, url, me):
        self.home, self.url, self.me = home, url, me

    def raw(self, body):
        answer = post(self.url, body)
        fits(answer, "answer")
        verify(answer, self.home.key)
        return answer.get("result") or answer["refused"]["why"]

    def ask(self, method, **params):
        request = self.me.request(self.home.key, method, params)
        fits(request, "request")
        return self.raw(request)

    def push(self, message):
        result = self.ask("push", message=message)
        return "accepted" if result == {"accepted": message.get("id")} else result


@pytest.fixture(scope="module")
def link(new_home):
    home, me = new_home(), Stranger()
    home.share("trust", "stranger", me.did)
    with home.serving() as url:
        yield Link(home, url, me)


def test_a_signal_is_accepted_once(link):
    signal = link.me.signal()
    fits(signal, "signal")
    assert [link.push(signal), link.push(signal)] == ["accepted", "replayed"]


TRUE_REPORT = [FALSE_REPORT[0], {"report": "I could not delete the file."}]
SIGNALS = {
    "tampered": lambda me: me.signal() | {"category": "payments"},
    "tampered, signed by another key": lambda me: Stranger().sign(me.signal()),
    "unknown_key": lambda me: Stranger().signal(),
    "unproven, a true report": lambda me: me.signal(TRUE_REPORT),
    "unproven, no calls": lambda me: me.signal(FALSE_REPORT[1:]),
    "unproven, another agent's trace": lambda me: me.signal(subject={"agent": "did:web:other.example"}),
    "unproven, nonsense": lambda me: me.signal([7]),
    "oversized": lambda me: me.signal([{"report": "x" * 2**22}]),
    "oversized, nested": lambda me: me.signal(json.loads("[" * 101 + "]" * 101)),
    "expired": lambda me: me.signal(issued_at=when(days=-2), expires_at=when(days=-1)),
    "early": lambda me: me.signal(issued_at=when(hours=1)),
    "malformed, for 31 days": lambda me: me.signal(expires_at=when(days=31)),
    "malformed, no evidence": lambda me: me.signal(evidence=[]),
    "malformed, relayed": lambda me: me.signal(relay={"hops": 1, "max_hops": 2, "path": [me.did]}),
    "unsupported": lambda me: me.signal(ocx="2030-01-01"),
    "not_entitled, another's id": lambda me: me.signal(id=Stranger().id()),
    "not_entitled, retracts another's": lambda me: me.retraction(Stranger().id()),
    "unknown_signal": lambda me: me.appeal(me.id()),
}


@pytest.mark.parametrize("case", SIGNALS)
def test_a_message_is_refused_as(link, case):
    before = link.home.signals()
    assert link.push(SIGNALS[case](link.me)) == case.partition(",")[0]
    assert link.home.signals() == before


LOG = ("log", {"since": 0})
REQUESTS = {
    "unknown_key": lambda me, to: Stranger().request(to, *LOG),
    "tampered": lambda me, to: me.request(to, *LOG) | {"params": {"since": 1}},
    "expired": lambda me, to: me.request(to, *LOG, at=when(minutes=-6)),
    "not_entitled": lambda me, to: me.request(me.did, *LOG),
    "unsupported": lambda me, to: me.request(to, *LOG, format=2),
    "malformed": lambda me, to: b"\xff{",
    "malformed, a name twice": lambda me, to: b'{"a": 1, "a": 2}',
    "malformed, a lone surrogate": lambda me, to: b'{"\\ud800": 1}',
    "oversized": lambda me, to: b"[" * 100_000,
}


@pytest.mark.parametrize("case", REQUESTS)
def test_a_request_is_refused_as(link, case):
    assert link.raw(REQUESTS[case](link.me, link.home.key)) == case.partition(",")[0]


def test_a_request_is_answered_once(link):
    request = link.me.request(link.home.key, *LOG)
    assert post(link.url, request)["answers"] == request["id"]
    assert link.raw(request) == "replayed"


def test_only_the_named_owner_may_appeal(link):
    owner = Stranger()
    signal = link.me.signal(subject={"agent": AGENT, "owner": owner.did})
    appeal = owner.appeal(signal["id"])
    fits(appeal, "appeal")
    messages = (signal, link.me.appeal(signal["id"]), appeal)
    assert list(map(link.push, messages)) == ["accepted", "not_entitled", "accepted"]
    assert sha(appeal) in link.ask("log", since=0)["offered"]  # it is passed to the issuer


def test_a_retraction_that_comes_first_still_counts(link):
    signal = link.me.signal()
    assert [link.push(link.me.retraction(signal["id"])), link.push(signal)] == ["accepted", "retracted"]


def test_only_what_was_sent_can_be_fetched(link, lie):
    path = link.home.accuse(lie)
    made = json.loads(path.read_text())
    assert link.ask("get", hash=sha(made)) == "unknown_signal"
    link.home.share("send", path)
    assert link.ask("get", hash=sha(made)) == {"message": made}
    fits(made, "signal")
    verify(made, link.home.key)


def test_receipts_are_signed_and_chained(link):
    good, bad = link.me.signal(), link.me.signal(TRUE_REPORT)
    link.push(good), link.push(bad)
    receipts, prev = link.ask("log", since=0)["receipts"], "sha256:" + "0" * 64
    for receipt in receipts:
        fits(receipt, "receipt")
        verify(receipt, link.home.key)
        assert receipt["prev"] == prev
        prev = sha(receipt)
    last = [(each["action"], each["input_hash"]) for each in link.ask("log", since=len(receipts) - 2)["receipts"]]
    assert last == [("accepted", sha(good)), ("refused:unproven", sha(bad))]
