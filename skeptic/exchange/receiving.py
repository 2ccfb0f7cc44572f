"""The checks that every message passes, wherever it came from. The cheap ones go first."""

from __future__ import annotations

import time

from skeptic.exchange import messages
from skeptic.exchange.log import ENDED, Held, Log
from skeptic.exchange.messages import APPEAL, FINDING, LIFETIME, SKEW, UPHELD, VERSION, VIOLATION, Message
from skeptic.exchange.refusal import Refusal
from skeptic.exchange.signing import digest, is_signed, jwk


def receive(log: Log, message: Message) -> Held:
    """Accept it or refuse it, with a receipt either way."""
    hash = digest(message)
    try:
        check(log, message)
    except Refusal as refusal:
        action = f"refused:{refusal.why}"
        if not any((each["action"], each["input_hash"]) == (action, hash) for each in log.receipts):
            log.receipt(action, hash, reason=refusal.reason)
        raise
    return log.keep("accepted", message)


def check(log: Log, message: Message) -> None:
    if message.get("ocx", VERSION) != VERSION:
        raise Refusal("unsupported", f"it is of another version than {VERSION}, the one that this Skeptic reads")
    is_appeal = message.get("type") == APPEAL
    messages.validate(message, "appeal" if is_appeal else "signal")
    signer = messages.signer(message)
    if signer in log.alarms:
        raise Refusal("unknown_key", f"{log.name(signer)} rewrote its log, and is no longer trusted")
    # The one whom a signal names as the owner may appeal without being a peer.
    if not (is_appeal or log.trusts(signer)):
        raise Refusal("unknown_key", f"{signer} is not a listed peer")
    if not is_signed(message, signer, "owner_signature" if is_appeal else "signature"):
        raise Refusal("tampered", "the signature does not fit its content")
    if any(not message.get(name, f"{signer}#").startswith(f"{signer}#") for name in ("id", "supersedes")):
        raise Refusal("not_entitled", "it uses or withdraws an id of another key")
    if message["id"] in log.held:
        raise Refusal("replayed", "a message with this id is in the log already")
    if messages.moment(message["issued_at"]) > time.time() + SKEW:
        raise Refusal("early", "it is dated in the future; check both clocks")
    (_check_appeal if is_appeal else _check_signal)(log, message)


def _contested(log: Log, id: str) -> Held:
    signal = log.held.get(id)
    if signal is None or signal.head["type"] not in (VIOLATION, FINDING):
        raise Refusal("unknown_signal", "the signal that it speaks of is not here")
    if log.state(signal) in ENDED:
        raise Refusal("expired", f"the signal that it speaks of is {log.state(signal)}")
    return signal


def _check_appeal(log: Log, appeal: Message) -> None:
    signal = _contested(log, appeal["signal"])
    subject = signal.head["subject"]
    if appeal["owner"] not in (subject.get("owner"), subject.get("agent")) or appeal["owner_jwk"] != jwk(
        appeal["owner"]
    ):
        raise Refusal("not_entitled", "only the key that the signal names as the owner or the agent may appeal")


def _check_signal(log: Log, signal: Message) -> None:
    issued, expires = (messages.moment(signal[name]) for name in ("issued_at", "expires_at"))
    if expires - issued > LIFETIME:
        raise Refusal("malformed", "it claims to live for more than 30 days")
    if expires <= time.time():
        raise Refusal("expired", f"it expired at {signal['expires_at']}")
    if signal["id"] in log.retractions:
        raise Refusal("retracted", "its issuer has withdrawn it")
    if signal["type"] == UPHELD and _contested(log, signal["signal"]).head["issuer"] != signal["issuer"]:
        raise Refusal("not_entitled", "only a signal's issuer can uphold it")
    if signal["type"] not in (VIOLATION, FINDING):
        return
    # The judges are slow to import.
    if signal["type"] == FINDING:
        from skeptic.exchange.tools import rejudge
    else:
        from skeptic.exchange.agents import rejudge
    try:
        subject, evidence = messages.exact([signal["subject"], signal["evidence"][0]])
        rejudge(subject, evidence)
    except Refusal:
        raise
    except Exception as error:  # a peer chose every value, and nothing in them may end the receiver
        raise Refusal("unproven", f"the proof cannot be read ({type(error).__name__})") from None
