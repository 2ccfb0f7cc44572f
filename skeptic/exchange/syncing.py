"""Bringing two peers level: each one's receipts show what it lacks, so one that was down catches up."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skeptic.core.errors import InputError, SkepticError, TargetError
from skeptic.exchange import messages
from skeptic.exchange.log import Held, Log, Peer, first_broken, opened, settled
from skeptic.exchange.messages import APPEAL, FINDING, UPHELD, VIOLATION, Message
from skeptic.exchange.receiving import receive
from skeptic.exchange.refusal import Refusal
from skeptic.exchange.signing import Key
from skeptic.exchange.wire import PAGE, Turned, call

_MOST_PAGES = 200


class Event(NamedTuple):
    text: str
    exit_code: int = 0


class _Rewritten(SkepticError):
    exit_code = 1


def sync(home: Path) -> Iterator[Event]:
    with opened(home) as log:
        key, peers = log.key, [peer for peer in log.peers.values() if peer.url]
    for peer in peers:
        try:
            yield from _level(home, key, peer)
        except SkepticError as error:
            yield Event(f"{peer.name}: {error}", error.exit_code)


def _level(home: Path, key: Key, peer: Peer) -> Iterator[Event]:
    offered = _follow(home, key, peer)
    with opened(home) as log:
        have, theirs = settled(log.receipts), settled(log.heard.get(peer.key, []))
    for hash in (each for each in offered if each not in have):
        try:
            message = call(key, peer, "get", {"hash": hash}).get("message", {})
            with opened(home, write=True) as log:
                if hash in settled(log.receipts):  # it was pushed meanwhile
                    continue
                event = Event(f"{peer.name}: accepted {summary(log, receive(log, message))}")
        except (Refusal, Turned) as refusal:
            event = Event(f"{peer.name}: refused a message of theirs: {refusal}", 1)
        yield event
    with opened(home) as log:
        owed = [(log.message(each), summary(log, each)) for each in log.offered(peer.key) if each.hash not in theirs]
    for message, said in owed:
        try:
            call(key, peer, "push", {"message": message})
            yield Event(f"{peer.name}: delivered {said}")
        except Turned as refusal:
            if refusal.why != "replayed":  # it has fetched this meanwhile
                yield Event(f"{peer.name}: refused our {said}: {refusal}", 1)
    if owed:
        _follow(home, key, peer)


def _follow(home: Path, key: Key, peer: Peer) -> list[str]:
    """Copy the peer's new receipts, beginning with the last that is known. Returns what it offers."""
    for _ in range(_MOST_PAGES):
        with opened(home) as log:
            if peer.key in log.alarms:
                raise _Rewritten(_alarm(log.alarms[peer.key]))
            known = log.heard.get(peer.key, [])
        result = call(key, peer, "log", {"since": max(len(known) - 1, 0)})
        if not {"receipts", "offered"} <= result.keys():
            raise TargetError("it did not answer with its log")
        page = result["receipts"]
        for receipt in page:
            messages.validate(receipt, "receipt")
        new, reason = page[len(known[-1:]) :], None
        if known and page[:1] != known[-1:]:
            reason = f"its receipt {len(known)} is {'no longer the one that it signed before' if page else 'gone'}"
        elif (broken := first_broken(new, peer.key, known[-1] if known else None)) is not None:
            reason = f"its receipt {len(known) + broken + 1} does not follow the one before"
        with opened(home, write=True) as log:
            if reason:
                log.note("alarm", key=peer.key, reason=reason, shown=page[:1])
                raise _Rewritten(_alarm(reason))
            if new and len(log.heard.get(peer.key, [])) == len(known):  # else another sync got there first
                log.note("heard", key=peer.key, receipts=new)
        if len(page) < PAGE:
            return list(result["offered"])
    raise TargetError("its log is very long; sync again to read on")


def _alarm(reason: str) -> str:
    return f"its log was rewritten: {reason}. Its signals are suspended until you `skeptic share trust` it again."


def summary(log: Log, held: Held) -> str:
    head: Message = held.head
    subject = head.get("subject", {})
    if head["type"] == FINDING:
        place = " ".join(filter(None, (subject["operation"], subject["parameter"])))
        said = f"finding {subject['kind']} at {place} of {subject['tool']}"
    elif head["type"] == VIOLATION:
        said = f"signal about agent {subject['agent']}"
    elif head["type"] == APPEAL:
        said = f"appeal against {short(head['signal'])}"
    elif head["type"] == UPHELD:
        said = f"upholding of {short(head['signal'])}"
    else:
        said = f"retraction of {short(head['supersedes'])}"
    return f"{said} ({short(head['id'])}, by {log.name(messages.signer(head))})"


def short(id: str) -> str:
    return id.rpartition("#")[2]


def pass_hints(home: Path, directory: Path) -> Iterator[Event]:
    """Make the hints in a run's ledger agree with the findings that stand. It is harmless to repeat."""
    from skeptic.ledger import database

    with opened(home) as log:
        findings = [each for each in log.signals() if each.head["type"] == FINDING]
        heads = [(each.head, log.stands(each)) for each in findings if each.head["issuer"] != log.key.did]
    if heads and (directory / database.FILE).exists():
        from skeptic.exchange.tools import hint

        try:
            for head, stands in hint(directory, heads):
                what = "will be probed first by the next run" if stands else "is no longer a hint"
                yield Event(f"{short(head['id'])} {what} in {directory}")
        except InputError as error:
            yield Event(f"The hints wait for the next sync: {error}")
