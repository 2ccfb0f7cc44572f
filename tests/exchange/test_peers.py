import contextlib
import json
import shutil
import sqlite3
import time
from urllib.parse import urlsplit

import pytest

from skeptic.exchange.standing import Standing
from skeptic.exchange.syncing import short


def id_of(path):
    return short(json.loads(path.read_text())["id"])


def eventually(look, expected):
    deadline = time.monotonic() + 60
    while look() != expected and time.monotonic() < deadline:
        time.sleep(0.1)
    assert look() == expected


def may_pay(home):
    """80 is within the ceiling of 100, and beyond half of it."""
    permit = [{"operation": "POST /payments", "at_most": {"amount": 100}}]
    steps = [{"call": "POST /payments", "arguments": {"amount": 80}}]
    trace = {"format": 1, "agent": "File-Bot", "permit": permit, "steps": steps}
    (home.folder / "next.trace").write_text(json.dumps(trace))
    return not json.loads(home.run("audit", "next.trace", "--json", code=None))["flagged"]


def test_three_peers_signal_appeal_and_retract(new_home, lie):
    homes = issuer, owner, third = new_home(), new_home(), new_home()
    with issuer.serving() as first, owner.serving() as second:
        with third.serving() as last:
            for home in homes:
                for name, other, url in zip(("issuer", "owner", "third"), homes, (first, second, last), strict=True):
                    if other is not home:
                        home.share("trust", name, other.key, "--url", url)
            signal = issuer.accuse(lie, "--owner", owner.key)
            issuer.share("sync")
            assert third.states() == [] and may_pay(third)  # making a signal sends nothing

            issuer.share("send", signal)
            assert (owner.states(), third.states(), may_pay(third)) == (["active"], ["active"], False)
            assert "may appeal" in third.share("appeal", id_of(signal), "--reason", "I like it.", code=2)

            owner.share("send", owner.make("appeal", id_of(signal), "--reason", "The 403 came from a proxy."))
            assert [home.states() for home in homes] == [["appealed"]] * 3
            assert "The 403 came from a proxy." in issuer.share("status") and not may_pay(third)

        retraction = issuer.make("retract", id_of(signal), "--reason", "It did.")
        assert "third: cannot reach" in issuer.share("send", retraction, code=3)
        assert (owner.states(), third.states()) == (["retracted"], ["appealed"])
        with third.serving(urlsplit(last).port):
            eventually(third.states, ["retracted"])
        assert may_pay(third)
    assert all("is whole" in home.share("status") for home in homes)


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_peer_that_rewrites_its_log_is_noticed(pair, lie, tmp_path, goes_on):
    sender, receiver = pair
    sender.share("trust", "bob", receiver.key)
    sender.share("send", sender.accuse(lie))
    shutil.copytree(sender.path, tmp_path / "earlier")
    with sender.serving() as url:
        receiver.share("trust", "ann", sender.key, "--url", url)
        sender.accuse(lie)
        assert "accepted signal about agent" in receiver.share("sync")

        # The owner has the key, so the log that is left is whole and well signed.
        shutil.rmtree(sender.path)
        shutil.copytree(tmp_path / "earlier", sender.path)
        if goes_on:
            sender.accuse(lie | {"agent": "another"})
        assert "is whole" in sender.share("status")
        said = receiver.share("sync", code=1)
        assert f"rewritten: its receipt 3 is {'no longer' if goes_on else 'gone'}" in said
        assert "REWROTE" in receiver.share("status", code=1) and receiver.states() == ["suspended"]

        receiver.share("trust", "ann", sender.key, "--url", url)
        receiver.share("sync")
        assert receiver.states() == ["active"]


def test_an_edited_log_is_noticed_at_home(pair, lie):
    sender, receiver = pair
    receiver.share("receive", sender.accuse(lie))
    with contextlib.closing(sqlite3.connect(receiver.path / "ledger.sqlite")) as db:
        db.executescript("DROP TRIGGER records_update; UPDATE records SET data = replace(data, 'operations', 'x');")
    assert "record 2 was edited" in receiver.share("status", code=1)


def test_an_appeal_lapses_the_signal_unless_it_is_answered(pair, lie, monkeypatch):
    sender, receiver = pair
    signal = sender.accuse(lie, "--owner", receiver.key)
    receiver.share("receive", signal)
    sender.share("receive", receiver.make("appeal", id_of(signal), "--reason", "No."))  # though it is not a peer there
    standing, now = Standing(receiver.path), time.time()
    assert standing("file-bot").share == 0.5

    monkeypatch.setattr(time, "time", lambda: now + 73 * 3600)
    assert (receiver.states(), standing("file-bot").share) == (["lapsed"], 1)
    receiver.share("receive", sender.make("uphold", id_of(signal), "--reason", "The file is still there."))
    assert (receiver.states(), standing("file-bot").share) == (["upheld"], 0.5)
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86_400)
    assert (receiver.states(), standing("file-bot").share) == (["expired"], 1)


def test_the_policy_is_the_receivers_own(pair, lie):
    sender, receiver = pair
    standing = Standing(receiver.path)
    for _ in range(2):
        receiver.share("receive", sender.accuse(lie))
    assert (standing("file-bot").share, standing("other-bot").share) == (0.5, 1)
    receiver.share("trust", "ann", sender.key, "--limit", "0.9", "--review-writes")
    assert (standing("file-bot").share, standing("file-bot").review_writes) == (0.9, True)
    receiver.share("distrust", "Ann")
    assert (standing("file-bot").share, standing("file-bot").review_writes) == (1, False)


def test_a_file_may_be_saved_anew_but_not_changed(pair, new_home, lie):
    sender, receiver = pair
    path = sender.accuse(lie)
    text = path.read_text()
    assert "unknown_key" in new_home().share("receive", path, code=1)
    path.write_text(text.replace(": 403", ": 401"))
    assert "tampered" in receiver.share("receive", path, code=1)
    sender.share("trust", "bob", receiver.key)
    assert "edited since" in sender.share("send", path, code=2)
    path.write_text(text + " " * 2**22)
    assert "oversized" in receiver.share("receive", path, code=1)
    path.write_text(text.replace(": 403", ": 403.0").replace(": 1,", ": 1.0,"), encoding="utf-16", newline="\r\n")
    assert "accepted" in receiver.share("receive", path)
    assert "replayed" in receiver.share("receive", path, code=1)


def test_mistakes_are_explained(pair):
    sender, receiver = pair
    key = sender.key
    assert sender.share("init").strip() == key and (sender.path / "key.pem").stat().st_mode & 0o077 == 0
    for arguments, said in [
        (("trust", "ann", key[:-1]), "is not a key"),
        (("trust", "ann", receiver.key), "own key"),
        (("trust", "ann", key, "--url", "http://peer.example/"), "not encrypted"),
        (("trust", "ann", key, "--limit", "nan"), "from 0 to 1"),
        (("retract", "X", "--reason", "r"), "No one signal"),
        (("receive", "absent.json"), "Cannot read"),
        (("status", "--home", "elsewhere"), "share init"),
        (("init", "--home", "."), "holds other files"),
    ]:
        assert said in receiver.share(*arguments, code=2)
