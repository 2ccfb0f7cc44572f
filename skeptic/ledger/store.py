"""The append-only, hash-chained record of everything that a run did and saw."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from skeptic.core.dotted import ABSENT, Json
from skeptic.ledger import database
from skeptic.ledger.exchange import Call, Ending, Exchange

EXCHANGE = "exchange"
PRUNED = "pruned"
ENDING = "ending"

# ASCII output is what lets a lone surrogate pass through SQLite.
_dumps = json.JSONEncoder(separators=(",", ":"), ensure_ascii=True).encode


@dataclass(frozen=True)
class Record:
    seq: int
    type: str
    at: float
    data: dict[str, Json]


def exchange_to_json(exchange: Exchange) -> dict[str, Json]:
    """An ABSENT body is left out, so that it stays apart from null."""
    ending = vars(exchange.ending) if exchange.ending else ABSENT
    return _present({**vars(exchange), "call": _present(vars(exchange.call)), "ending": ending})


def exchange_from_json(data: dict[str, Json]) -> Exchange:
    ending = Ending(**data["ending"]) if "ending" in data else None
    return Exchange(**{**data, "call": Call(**data["call"]), "ending": ending})


class Ledger:
    def __init__(self, directory: Path, db: sqlite3.Connection, resources: ExitStack) -> None:
        self.directory = directory
        self._db = db
        self._resources = resources
        self._writes = False
        newest = self._query("SELECT hash FROM records ORDER BY seq DESC LIMIT 1")
        self._head: str = newest[0][0] if newest else ""
        self._seq = self.highest_seq()
        self._pruned_up_to: int | None = None
        self._pruned_hashes: set[str] = set()
        self._endings: dict[int, Json] = {}
        self._endings_up_to = 0

    @classmethod
    def open(cls, directory: Path, *, write: bool = False, create: bool = False) -> Self:
        """One writer at a time, and any number of readers. `create` implies `write`."""
        with ExitStack() as stack:
            db = database.connect(directory, stack, write=write or create, create=create)
            ledger = cls(directory, db, stack)
            ledger._resources = stack.pop_all()
            ledger._writes = write or create
            return ledger

    def has_other_writer(self) -> bool:
        return not self._writes and database.has_writer(self.directory)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, type: str, data: dict[str, Json]) -> int:
        with self._transaction():
            return self._append(type, _dumps(data))

    def records(self, *types: str, after: int = 0) -> list[Record]:
        """Records of these types, oldest first; with no type, all but the exchanges."""
        wanted = f"type IN ({','.join('?' * len(types))})" if types else f"type != '{EXCHANGE}'"
        return self._records(f"{wanted} AND seq > ? ORDER BY seq", *types, after)

    def last(self, type: str) -> Record | None:
        return next(iter(self._records("type = ? ORDER BY seq DESC LIMIT 1", type)), None)

    def count(self, type: str, after: int = 0) -> int:
        return int(self._query("SELECT count(*) FROM records WHERE type = ? AND seq > ?", type, after)[0][0])

    def store(self, value: Json) -> str:
        """Keeps a large value once, and for good. Returns its hash."""
        with self._transaction():
            return self._put("stored", _dumps(value))

    def fetch(self, hash: str) -> Json:
        value = self._get("stored", hash)
        if value is ABSENT:
            raise self._unusable(f"the stored value {hash[:12]} is missing")
        return value

    def add_exchange(self, exchange: Exchange) -> Exchange:
        """Returns the exchange as it will be read back, so that live and offline verdicts agree."""
        data = exchange_to_json(exchange)
        del data["seq"]
        body = _dumps(data.pop("body")) if "body" in data else None
        text = _dumps(data)
        with self._transaction():
            seq = self._append(EXCHANGE, text, None if body is None else self._put("bodies", body))
        return exchange_from_json(
            {**json.loads(text), "seq": seq, "body": ABSENT if body is None else json.loads(body)}
        )

    def add_ending(self, seq: int, ending: Ending) -> None:
        """From now on that exchange is read back with it."""
        self.append(ENDING, {"exchange": seq, "ending": vars(ending)})

    def _ending_of(self, seq: int) -> dict[str, Json]:
        for record in self.records(ENDING, after=self._endings_up_to):
            self._endings[record.data["exchange"]], self._endings_up_to = record.data["ending"], record.seq
        return {"ending": self._endings[seq]} if seq in self._endings else {}

    def exchange(self, seq: int) -> Exchange:
        found = self._query("SELECT data, body FROM records WHERE seq = ? AND type = ?", seq, EXCHANGE)
        if not found:
            raise self._unusable(f"it has no exchange {seq}")
        text, hash = found[0]
        data = {**self._parse(seq, text), "seq": seq}
        if hash is not None:
            data["body"] = self._get("bodies", hash)
            if data["body"] is ABSENT:
                if hash not in self._pruned():
                    raise self._unusable(f"the body of exchange {seq} is missing")
                data["error"] = PRUNED
        try:
            return exchange_from_json(data | self._ending_of(seq) if data.get("status") == 202 else data)
        except (KeyError, TypeError):
            raise self._unusable(f"record {seq} was edited") from None

    def prune(self, keep: set[int]) -> int:
        """Drops each response body that no kept exchange shares. Returns how many were dropped."""
        keep = keep | {each.data["ending"]["read"] for each in self.records(ENDING) if each.data["exchange"] in keep}
        uses = self._query("SELECT seq, body FROM records JOIN bodies ON body = bodies.hash")
        dropped = sorted({hash for _, hash in uses} - {hash for seq, hash in uses if seq in keep})
        if dropped:
            with self._transaction():
                self._append(PRUNED, _dumps({"bodies": dropped}))
                self._db.executemany("DELETE FROM bodies WHERE hash = ?", [(hash,) for hash in dropped])
            self._query("VACUUM")
            self._query("PRAGMA wal_checkpoint(TRUNCATE)")
        return len(dropped)

    def damage(self) -> list[str]:
        """Every sign that the file was changed by anything but appending and pruning."""
        faults: list[str] = []
        try:
            self._db.execute("BEGIN")  # one snapshot, since a writer may be at work
            faults.extend(self._chain_damage())
            faults.extend(self._value_damage())
        except sqlite3.Error as error:
            faults.append(f"the file is corrupt: {error}")
        finally:
            self._db.rollback()
        return faults

    def _chain_damage(self) -> Iterator[str]:
        present = {hash for (hash,) in self._db.execute("SELECT hash FROM bodies")}
        lost: dict[str, int] = {}
        previous, last = "", 0
        rows = self._db.execute("SELECT seq, type, at, data, body, hash FROM records ORDER BY seq")
        for seq, type, at, text, body, hash in rows:
            if seq > last + 1:
                yield _removed(last + 1, seq - 1)
            elif hash != _link(previous, seq, type, at, text, body):
                yield f"record {seq} was edited, inserted or moved"
            elif type == PRUNED:
                for dropped in json.loads(text).get("bodies", ()):
                    lost.pop(dropped, None)
            if body is not None and body not in present:
                lost.setdefault(body, seq)
            previous, last = hash, seq
        if (highest := self.highest_seq()) > last:
            yield _removed(last + 1, highest)
        yield from (f"the body of exchange {seq} is missing" for seq in lost.values())

    def _value_damage(self) -> Iterator[str]:
        for table, name in (("bodies", "response body"), ("stored", "stored value")):
            for hash, packed in self._db.execute(f"SELECT hash, data FROM {table}"):
                if _unpack(hash, packed) is None:
                    yield f"the {name} {hash[:12]} was edited"

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        before = self._seq, self._head
        try:
            self._db.execute("BEGIN")
            yield
            self._db.commit()
        except BaseException as error:
            # Ctrl-C can land just after the commit; the record then stands.
            if self._db.in_transaction or isinstance(error, sqlite3.Error):
                self._db.rollback()
                self._seq, self._head = before
            if isinstance(error, sqlite3.Error):
                raise self._unusable(error) from None
            raise

    def _append(self, type: str, text: str, body: str | None = None) -> int:
        row = (self._seq + 1, type, time.time(), text, body)
        hash = _link(self._head, *row)
        self._db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", (*row, hash))
        self._seq, self._head = row[0], hash
        return self._seq

    def _put(self, table: str, text: str) -> str:
        raw = text.encode()
        hash = hashlib.sha256(raw).hexdigest()
        if not self._db.execute(f"SELECT 1 FROM {table} WHERE hash = ?", (hash,)).fetchone():
            self._db.execute(f"INSERT INTO {table} VALUES (?, ?)", (hash, zlib.compress(raw, 1)))
        return hash

    def _get(self, table: str, hash: str) -> Json:
        found = self._query(f"SELECT data FROM {table} WHERE hash = ?", hash)
        if not found:
            return ABSENT
        raw = _unpack(hash, found[0][0])
        if raw is None:
            raise self._unusable(f"the value {hash[:12]} was edited")
        return json.loads(raw)

    def _records(self, condition: str, *values: object) -> list[Record]:
        rows = self._query(f"SELECT seq, type, at, data FROM records WHERE {condition}", *values)
        return [Record(seq, type, at, self._parse(seq, text)) for seq, type, at, text in rows]

    def _parse(self, seq: int, text: str) -> dict[str, Json]:
        try:
            return dict(json.loads(text))
        except (TypeError, ValueError):
            raise self._unusable(f"record {seq} was edited") from None

    def _pruned(self) -> set[str]:
        newest = self._query("SELECT max(seq) FROM records WHERE type = ?", PRUNED)[0][0]
        if newest != self._pruned_up_to:
            self._pruned_up_to = newest
            self._pruned_hashes = {hash for record in self.records(PRUNED) for hash in record.data.get("bodies", ())}
        return self._pruned_hashes

    def highest_seq(self) -> int:
        return int(self._query("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'records'")[0][0])

    def _query(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._unusable(error) from None

    def _unusable(self, cause: object) -> Exception:
        return database.unusable(self.directory / database.FILE, cause)


def _present(members: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in members.items() if value is not ABSENT}


def _link(previous: str, seq: int, type: str, at: float, text: str, body: str | None) -> str:
    return hashlib.sha256(f"{previous}\n{seq}\n{type}\n{at!r}\n{body or ''}\n{text}".encode()).hexdigest()


def _unpack(hash: str, packed: bytes) -> bytes | None:
    try:
        raw = zlib.decompress(packed)
    except (TypeError, zlib.error):
        return None
    return raw if hashlib.sha256(raw).hexdigest() == hash else None


def _removed(first: int, last: int) -> str:
    return f"record {first} was removed" if first == last else f"records {first} to {last} were removed"
