"""What the owner of a home does: lists peers, makes messages, and lets them go."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from skeptic.core.errors import InputError
from skeptic.exchange import messages
from skeptic.exchange.log import ENDED, Held, Log, Peer
from skeptic.exchange.messages import Message
from skeptic.exchange.receiving import check
from skeptic.exchange.refusal import Refusal
from skeptic.exchange.signing import digest, public_key
from skeptic.exchange.syncing import short
from skeptic.publish.files import write


def checked_key(text: str) -> str:
    if public_key(text.strip()) is None:
        raise InputError(f"{text[:80]!r} is not a key. `skeptic share init` prints one, as did:key:z6Mk and so on.")
    return text.strip()


def trust(log: Log, peer: Peer) -> None:
    if peer.key == log.key.did:
        raise InputError("That is this home's own key. Ask the peer for theirs.")
    if not 0 <= peer.share <= 1:
        raise InputError("--limit is a share from 0 to 1.")
    if not peer.name.strip():
        raise InputError("Give the peer a name.")
    if (other := _named(log, peer.name)) and other.key != peer.key:
        raise InputError(f"{other.name} is listed with another key. First run `skeptic share distrust {other.name}`.")
    if peer.url is not None and not _is_private(peer.url):
        raise InputError("A peer's URL is https://HOST/, or http:// on this machine: a proof is signed, not encrypted.")
    log.list_peer(peer)


def distrust(log: Log, name: str) -> None:
    if (peer := _named(log, name)) is None:
        raise InputError(f"There is no peer {name!r}. `skeptic share status` lists them.")
    log.note("unlisted", key=peer.key)


def _named(log: Log, name: str) -> Peer | None:
    return next(
        (peer for peer in log.peers.values() if name.casefold() in (peer.name.casefold(), peer.key.casefold())), None
    )


def _is_private(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0 or "@" in parts.netloc or not url.isprintable():
            return False
        if url.startswith("https://"):
            return True
        return parts.scheme == "http" and (
            parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname).is_loopback
        )
    except ValueError:
        return False


def signal_by(log: Log, id: str) -> Held:
    found = [
        each
        for each in log.signals()
        if id.strip().lower() in (each.head["id"].lower(), short(each.head["id"]).lower())
    ]
    if len(found) != 1:
        raise InputError(f"No one signal has the id {id!r}. `skeptic share status --json` lists their full ids.")
    return found[0]


def answer(log: Log, id: str, reason: str, make: Callable[..., Message]) -> Message:
    """Retract or uphold one of this home's signals."""
    signal = signal_by(log, id)
    if signal.head["issuer"] != log.key.did:
        raise InputError(f"{id} was issued by {log.name(signal.head['issuer'])}. Its subject's owner can appeal.")
    if (state := log.state(signal)) in ENDED:
        raise InputError(f"{id} is {state} already. `skeptic share status` shows what stands.")
    return make(log.key, signal.head, reason)


def make(log: Log, message: Message, out: Path | None) -> Path:
    """Writes the file, and sends nothing. What a peer would refuse is refused here."""
    data, path = messages.encoded(message), out or Path(f"{short(message['id'])}.json")
    try:
        check(log, messages.parse(data))
    except Refusal as refusal:
        raise InputError(f"A peer would refuse this as {refusal}.") from None
    if path.exists():
        raise InputError(f"{path} exists already. Name another file with --out.")
    write(path, data.decode())
    log.keep("made", message)
    return path


def release(log: Log, message: Message) -> None:
    """From now on every listed peer may have it."""
    hash = digest(message)
    held = next((each for each in log.held.values() if each.hash == hash), None)
    if held is None or messages.signer(held.head) != log.key.did:
        raise InputError("This home did not make that message, or the file was edited since. Make it again.")
    signal = log.held[held.head.get("signal") or held.head["id"]]
    if (state := log.state(signal)) in ENDED:
        raise InputError(f"Nothing is sent: the signal is {state}.")
    if not held.sent:
        log.receipt("sent", hash, id=held.head["id"])
