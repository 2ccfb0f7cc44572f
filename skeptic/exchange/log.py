"""A peer's home: its key, and one append-only log from which all that it knows is derived.

Each message that is made, sent, accepted or refused gets a signed receipt, which names the receipt before it. Peers
keep copies of the receipts, so the owner of a log cannot rewrite it unnoticed either.
"""

from __future__ import annotations

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.exchange import messages
from skeptic.exchange.messages import APPEAL, FINDING, UPHELD, VIOLATION, Message
from skeptic.exchange.refusal import PASSING
from skeptic.exchange.signing import Key, digest, is_signed
from skeptic.ledger.store import Ledger, Record
from skeptic.publish.files import write

KEY_FILE = "key.pem"
FIRST_PREV = "sha256:" + "0" * 64
ANSWER_WITHIN = 72 * 3600
ENDED = ("retracted", "expired")


@dataclass(frozen=True)
class Peer:
    name: str
    key: str
    url: str | None = None
    share: float = 0.5  # of its limits that an agent keeps when this peer's signal stands
    review_writes: bool = False


@dataclass
class Held:
    """A message that was made here or accepted."""

    head: Message  # without its evidence
    hash: str
    stored: str
    at: float
    sent: bool = False
    appeals: list[Held] = field(default_factory=list)
    upheld: Held | None = None


class Log:
    def __init__(self, ledger: Ledger, key: Key) -> None:
        self.ledger, self.key = ledger, key
        self.peers: dict[str, Peer] = {}  # by key
        self.alarms: dict[str, str] = {}  # how a peer was caught rewriting its log
        self.heard: dict[str, list[Message]] = {}  # each peer's receipts
        self.receipts: list[Message] = []
        self.held: dict[str, Held] = {}
        self.retractions: dict[str, Held] = {}  # by the id of a signal, which need not be held
        self._read_to = 0
        self.refresh()

    def refresh(self) -> None:
        for record in self.ledger.records(after=self._read_to):
            try:
                self._read(record)
            except (LookupError, TypeError):
                raise InputError(f"Record {record.seq} of the log in {self.ledger.directory} was edited.") from None
            self._read_to = record.seq

    def _read(self, record: Record) -> None:
        data = record.data
        if record.type == "receipt":
            self.receipts.append(data["receipt"])
            if "head" in data:
                self._hold(Held(data["head"], data["receipt"]["input_hash"], data["stored"], record.at))
            if data["receipt"]["action"] == "sent":
                self.held[data["id"]].sent = True
        elif record.type == "peer":
            self.peers[data["key"]] = Peer(**data)
            if self.alarms.pop(data["key"], None):  # listing it again is the owner's pardon
                self.heard.pop(data["key"], None)
        elif record.type == "unlisted":
            del self.peers[data["key"]]
        elif record.type == "heard":
            self.heard.setdefault(data["key"], []).extend(data["receipts"])
        elif record.type == "alarm":
            self.alarms[data["key"]] = data["reason"]

    def _hold(self, held: Held) -> None:
        self.held[held.head["id"]] = held
        if held.head["type"] == APPEAL:
            self.held[held.head["signal"]].appeals.append(held)
        elif held.head["type"] == UPHELD:
            self.held[held.head["signal"]].upheld = held
        elif "supersedes" in held.head:
            self.retractions[held.head["supersedes"]] = held

    def note(self, type: str, **data: Json) -> None:
        self.ledger.append(type, data)
        self.refresh()

    def list_peer(self, peer: Peer) -> None:
        self.note("peer", **asdict(peer))

    def receipt(self, action: str, hash: str, **data: Json) -> None:
        said = {"id": self.key.new_id(), "agent": self.key.did, "action": action, "input_hash": hash}
        link = {"at": messages.stamp(time.time()), "prev": digest(self.receipts[-1]) if self.receipts else FIRST_PREV}
        self.note("receipt", receipt=self.key.signed(said | link), **data)

    def keep(self, action: str, message: Message) -> Held:
        head = {name: value for name, value in message.items() if name != "evidence"}
        self.receipt(action, digest(message), head=head, stored=self.ledger.store(message))
        return self.held[message["id"]]

    def message(self, held: Held) -> Message:
        return dict(self.ledger.fetch(held.stored))

    def trusts(self, key: str) -> bool:
        return key == self.key.did or (key in self.peers and key not in self.alarms)

    def name(self, key: str) -> str:
        return "this home" if key == self.key.did else self.peers[key].name if key in self.peers else key

    def signals(self) -> list[Held]:
        return [each for each in self.held.values() if each.head["type"] in (VIOLATION, FINDING)]

    def state(self, signal: Held) -> str:
        head, now = signal.head, time.time()
        if head["id"] in self.retractions:
            return "retracted"
        if now >= messages.moment(head["expires_at"]):
            return "expired"
        if not self.trusts(head["issuer"]):
            return "suspended"
        if signal.upheld:
            return "upheld"
        if signal.appeals:
            return "lapsed" if now > signal.appeals[0].at + ANSWER_WITHIN else "appealed"
        return "active"

    def stands(self, signal: Held) -> bool:
        return self.state(signal) in ("active", "appealed", "upheld")

    def offered(self, peer: str) -> list[Held]:
        """What may leave for this peer, oldest first: nothing that was withdrawn, and no signal of another's."""

        def is_current(held: Held) -> bool:
            return self.state(held) not in ENDED

        def may_leave(held: Held) -> bool:
            if held.head["type"] != APPEAL:
                return held.sent and is_current(self.held[held.head.get("signal") or held.head["id"]])
            # An appeal always reaches the issuer, who passes it on to all who got the signal.
            signal, is_ours = self.held[held.head["signal"]], held.head["owner"] == self.key.did
            onward = held.sent if is_ours else signal.sent or signal.head["issuer"] == peer
            return onward and is_current(signal)

        return [each for each in self.held.values() if may_leave(each)]

    def damage(self) -> list[str]:
        problems = self.ledger.damage()
        if not problems and (broken := first_broken(self.receipts, self.key.did, None)) is not None:
            problems.append(f"receipt {broken + 1} is not signed by this key, or does not follow the one before")
        for held in () if problems else self.held.values():
            message = self.message(held)
            if digest(message) != held.hash or any(message.get(name) != item for name, item in held.head.items()):
                problems.append(f"the message {held.head['id']} is not the one that its receipt names")
        return problems


def settled(receipts: list[Message]) -> set[str]:
    """The hashes of the messages that a log's owner has, or will never take."""
    return {each["input_hash"] for each in receipts if each["action"].partition(":")[2] not in PASSING}


def first_broken(receipts: list[Message], key: str, before: Message | None) -> int | None:
    for place, receipt in enumerate(receipts):
        if receipt["prev"] != (digest(before) if before else FIRST_PREV) or not is_signed(receipt, key):
            return place
        before = receipt
    return None


def create(home: Path) -> Key:
    """Harmless to repeat: an existing key is kept."""
    if (home / KEY_FILE).exists():
        with opened(home) as log:
            return log.key
    if home.exists() and any(home.iterdir()):
        raise InputError(f"{home} holds other files and no {KEY_FILE}. Pass an empty or a new folder as --home.")
    write(home / ".gitignore", "# Private: a signing key, and what peers have sent.\n*\n")
    Ledger.open(home, create=True).close()
    return Key.create(home / KEY_FILE)


@contextmanager
def opened(home: Path, *, write: bool = False) -> Iterator[Log]:
    """Writers wait their turn, so none may keep it across a call to a peer."""
    if not (home / KEY_FILE).exists():
        raise InputError(f"There is no key in {home}. Make one with `skeptic share init`, or pass its --home.")
    with (home / KEY_FILE).open("rb") as turn:
        if write:
            fcntl.flock(turn, fcntl.LOCK_EX)
        with Ledger.open(home, write=write) as ledger:
            yield Log(ledger, Key.load(home / KEY_FILE))
