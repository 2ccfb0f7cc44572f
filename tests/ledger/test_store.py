import json
import math
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from skeptic.core.dotted import ABSENT
from skeptic.core.errors import InputError
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.store import Ledger, exchange_from_json, exchange_to_json


def exchange(body=ABSENT, sent=ABSENT):
    call = Call("GET /items/{id}", {"id": 1}, {"z": [1], "a": True}, {"If-Match": "x"}, sent)
    return Exchange(0, call, "GET", "http://localhost/items/1", 1.25, 2.1, 200, {"etag": "x"}, body)


@pytest.fixture
def ledger(tmp_path):
    with Ledger.open(tmp_path, write=True, create=True) as opened:
        yield opened


def tamper(directory, script):
    with closing(sqlite3.connect(directory / "ledger.sqlite")) as db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.executescript(script)


def test_records_come_back_by_type_and_place(ledger):
    assert [ledger.append(kind, {"n": n}) for n, kind in enumerate("aba")] == [1, 2, 3]
    ledger.add_exchange(exchange())
    assert [record.data for record in ledger.records("a")] == [{"n": 0}, {"n": 2}]
    assert [record.seq for record in ledger.records("b", "a", after=1)] == [2, 3]
    assert [record.type for record in ledger.records()] == ["a", "b", "a"]
    assert (ledger.last("a").seq, ledger.last("c")) == (3, None)
    assert (ledger.count("a"), ledger.count("a", after=1), ledger.count("exchange")) == (2, 1, 1)


@pytest.mark.parametrize("body", [ABSENT, None, "", "text", {"z": 1, "a": [2.5]}, "\ud800\0é", 10**30, math.inf])
def test_an_exchange_reads_back_as_it_was_added(ledger, body):
    added = ledger.add_exchange(exchange(body, sent=body))
    assert repr(added) == repr(ledger.exchange(1)) == repr(replace(exchange(body, sent=body), seq=1))
    assert exchange_from_json(json.loads(json.dumps(exchange_to_json(added)))) == added


def test_nan_survives_and_a_tuple_becomes_what_is_read_back(ledger):
    added = ledger.add_exchange(exchange({"n": math.nan}, sent=(1, 2)))
    assert math.isnan(ledger.exchange(1).body["n"])
    assert added.call == ledger.exchange(1).call


def test_a_large_value_is_stored_once_and_compressed(ledger, tmp_path):
    value = {"text": "word " * 1_000_000}
    assert ledger.store(value) == ledger.store(value)
    assert ledger.fetch(ledger.store(value)) == value
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 300_000
    with pytest.raises(InputError, match="missing"):
        ledger.fetch("0" * 64)


def test_the_chain_goes_on_after_reopening_and_after_a_failed_append(tmp_path):
    for _ in range(2):
        with Ledger.open(tmp_path, write=True, create=True) as ledger:
            with pytest.raises(TypeError):
                ledger.append("a", {"bad": object()})
            ledger.append("a", {})
    with Ledger.open(tmp_path) as ledger:
        assert (ledger.count("a"), ledger.damage()) == (2, [])


@pytest.mark.parametrize("statement", ["UPDATE records SET data = '{}'", "DELETE FROM records"])
def test_records_cannot_be_changed_by_accident(ledger, tmp_path, statement):
    ledger.append("a", {"n": 1})
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite")) as db, pytest.raises(sqlite3.Error, match="append-only"):
        db.execute(statement)


@pytest.mark.parametrize(
    ("script", "report"),
    [
        ("""UPDATE records SET data = '{"n":9}' WHERE seq = 2""", "record 2 was edited"),
        ("UPDATE records SET at = 5 WHERE seq = 2", "record 2 was edited"),
        ("UPDATE records SET type = 'b' WHERE seq = 2", "record 2 was edited"),
        ("UPDATE records SET body = NULL WHERE seq = 4", "record 4 was edited"),
        ("DELETE FROM records WHERE seq = 1", "record 1 was removed"),
        ("DELETE FROM records WHERE seq > 2", "records 3 to 4 were removed"),
        ("INSERT INTO records SELECT 5, type, at, data, body, hash FROM records WHERE seq = 2", "record 5 was"),
        ("UPDATE records SET seq = -seq WHERE seq < 3; UPDATE records SET seq = 3 + seq WHERE seq < 0", "moved"),
        ("DELETE FROM bodies", "the body of exchange 4 is missing"),
        ("UPDATE bodies SET data = (SELECT data FROM stored)", "response body"),
        ("UPDATE stored SET data = 'text'", "stored value"),
        ("DROP TABLE bodies", "corrupt"),
    ],
)
def test_damage_is_reported(ledger, tmp_path, script, report):
    for n in range(3):
        ledger.append("a", {"n": n})
    ledger.add_exchange(exchange({"id": 1}))
    ledger.store("description")
    assert ledger.damage() == []
    tamper(tmp_path, script)
    assert report in "\n".join(ledger.damage())


def test_a_body_that_went_missing_is_not_passed_off_as_pruned(ledger, tmp_path):
    ledger.add_exchange(exchange({"id": 1}))
    tamper(tmp_path, "DELETE FROM bodies")
    with pytest.raises(InputError, match="exchange 1 is missing"):
        ledger.exchange(1)


def test_pruning_drops_only_uncited_bodies_and_frees_their_space(ledger, tmp_path):
    large = random.Random(0).randbytes(500_000).hex()
    kept, twin, dropped = (ledger.add_exchange(exchange(body)) for body in ("same", "same", large))
    assert ledger.prune({kept.seq}) == 1
    assert (ledger.exchange(kept.seq), ledger.exchange(twin.seq)) == (kept, twin)
    assert ledger.exchange(dropped.seq) == replace(dropped, body=ABSENT, error="pruned")
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 150_000
    assert (ledger.prune({kept.seq}), ledger.count("pruned"), ledger.damage()) == (0, 1, [])

    again = ledger.add_exchange(exchange(large))
    tamper(tmp_path, "DELETE FROM bodies WHERE length(data) > 1000")
    assert ledger.damage() == [f"the body of exchange {again.seq} is missing"]


def test_one_writer_and_any_number_of_readers(ledger, tmp_path):
    with pytest.raises(InputError, match="busy"):
        Ledger.open(tmp_path, write=True)
    with Ledger.open(tmp_path) as reader:
        ledger.append("a", {})
        assert reader.count("a") == 1
        with pytest.raises(InputError, match="readonly"):
            reader.append("a", {})
    ledger.close()
    Ledger.open(tmp_path, write=True).close()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.unlink(), "no ledger"),
        (lambda file: file.write_bytes(b""), "not a Skeptic ledger"),
        (lambda file: file.write_text("not a database\n" * 100), "cannot be used"),
        (lambda file: file.write_bytes(file.read_bytes()[:5000]), "cannot be used"),
        (lambda file: tamper(file.parent, "PRAGMA application_id = 7"), "not a Skeptic ledger"),
        (lambda file: tamper(file.parent, "PRAGMA user_version = 2"), "Upgrade Skeptic"),
    ],
)
@pytest.mark.parametrize("write", [False, True])
def test_an_unusable_file_gets_a_message(tmp_path, spoil, message, write):
    Ledger.open(tmp_path, create=True).close()
    spoil(tmp_path / "ledger.sqlite")
    with pytest.raises(InputError, match=message):
        Ledger.open(tmp_path, write=write)


def test_a_file_in_place_of_the_directory_gets_a_message(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="Cannot use"):
        Ledger.open(tmp_path / "out", create=True)


def test_the_ledger_is_private_and_an_existing_gitignore_is_kept(tmp_path):
    directory = tmp_path / "odd ?#% name"
    directory.mkdir()
    (directory / ".gitignore").write_text("mine")
    for _ in range(2):
        Ledger.open(directory, create=True).close()
    lines = (directory / ".gitignore").read_text().splitlines()
    assert [line for line in lines if line[0] != "#"] == ["mine", "ledger.sqlite*", "ledger.lock", "mask.key*"]
    assert (directory / "ledger.sqlite").stat().st_mode & 0o777 == 0o600


READER = """
import os, pathlib, sys
from skeptic.ledger.store import Ledger
if os.getuid() == 0:  # root may write anywhere
    os.setuid(65534)
with Ledger.open(pathlib.Path(sys.argv[1])) as ledger:
    print(ledger.count("a"), ledger.damage())
"""


@pytest.mark.parametrize("closed", [True, False])
def test_a_read_only_copy_can_be_read(ledger, tmp_path, closed):
    ledger.append("a", {})
    if closed:
        ledger.close()
    with tempfile.TemporaryDirectory() as copy:
        for file in set(tmp_path.glob("ledger.sqlite*")) - {tmp_path / "ledger.sqlite-shm"}:
            Path(shutil.copy(file, copy)).chmod(0o444)
        os.chmod(copy, 0o555)
        done = subprocess.run([sys.executable, "-c", READER, copy], capture_output=True, text=True)
    assert done.stdout == "1 []\n", done.stderr


WRITER = """
import pathlib, sys
from skeptic.ledger.store import Ledger
ledger = Ledger.open(pathlib.Path(sys.argv[1]), write=True, create=True)
while True:
    sys.stdout.write(f"{ledger.append('a', {'text': 'x' * 3000})}\\n")
    sys.stdout.flush()
"""


def test_a_killed_writer_loses_nothing_that_it_was_told_is_stored(tmp_path):
    for lines in random.Random(1).sample(range(1, 400), 5):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE) as writer:
            told = [writer.stdout.readline() for _ in range(lines)]
            writer.kill()
            told += writer.stdout.readlines()
        with Ledger.open(tmp_path) as ledger:
            assert ledger.last("a").seq >= int(told[-1])
            assert ledger.damage() == []
