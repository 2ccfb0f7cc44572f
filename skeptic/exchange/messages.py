"""Signals, retractions and appeals: making them, and reading one that may be anything at all."""

from __future__ import annotations

import functools
import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import resources
from pathlib import Path

import jsonschema_rs

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.exchange.refusal import Refusal
from skeptic.exchange.signing import Key, jwk
from skeptic.publish.text import shorten

Message = dict[str, Json]

VERSION = "2026-11-06"  # of OCX's wire format
MOST_BYTES = 4 * 2**20
DEEPEST = 100
LIFETIME = 30 * 86_400
SKEW = 300  # seconds by which two clocks may differ

VIOLATION, FINDING, APPEAL, UPHELD = "conduct.violation", "skeptic.finding", "appeal", "skeptic.upheld"
RETRACTIONS = {VIOLATION: "conduct.retraction", FINDING: "skeptic.retraction"}
_BIG = "$integer"


def signal(key: Key, type: str, subject: Message, claim: str, evidence: Message) -> Message:
    """Never `proven`: the sender recorded the calls, and could have made them up."""
    said = {"type": type, "subject": subject, "category": "operations", "claim": claim, "evidence_level": "strong"}
    return _issued(key, said | {"evidence": [evidence], "appeal": key.did})


def retraction(key: Key, original: Message, reason: str) -> Message:
    return _answer(key, original, {"type": RETRACTIONS[original["type"]], "supersedes": original["id"]}, reason)


def upholding(key: Key, original: Message, reason: str) -> Message:
    """The answer to an appeal that fails."""
    return _answer(key, original, {"type": UPHELD, "signal": original["id"]}, reason)


def _answer(key: Key, original: Message, said: Message, reason: str) -> Message:
    same = {name: original[name] for name in ("subject", "category", "claim", "evidence_level")}
    cited = [{"type": "peer_report", "cites": original["id"]}]
    return _issued(key, said | same | {"reason": reason, "evidence": cited})


def appeal(key: Key, signal_id: str, statement: str) -> Message:
    head = {"ocx": VERSION, "type": APPEAL, "id": key.new_id(), "issued_at": stamp(time.time())}
    said = {"signal": signal_id, "owner": key.did, "statement": statement, "owner_jwk": jwk(key.did)}
    return key.signed(head | said, "owner_signature")


def _issued(key: Key, said: Message) -> Message:
    now = time.time()
    head = {"ocx": VERSION, "id": key.new_id(), "issuer": key.did}
    life = {"issued_at": stamp(now), "expires_at": stamp(now + LIFETIME)}
    # Only the peers that the sender lists get a signal, so nobody may pass it on.
    return key.signed(head | life | _changed(said, _widened) | {"relay": {"hops": 0, "max_hops": 0, "path": []}})


def signer(message: Message) -> str:
    return str(message["owner" if message["type"] == APPEAL else "issuer"])


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().replace("+00:00", "Z")


def moment(text: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise Refusal("malformed", f"{text!r} is not a time") from None


def exact(value: Json) -> Json:
    """The numbers as they were signed. Canonical JSON has only doubles, so large integers travel as text."""
    return _changed(value, _narrowed)


def _narrowed(item: Json) -> Json:
    if isinstance(item, dict) and set(item) == {_BIG}:
        return int(item[_BIG])
    # 1.0 and 1 have one signature, so they must get one verdict.
    return int(item) if isinstance(item, float) and item.is_integer() and abs(item) < 2**53 else item


def _widened(item: Json) -> Json:
    return {_BIG: str(item)} if type(item) is int and abs(item) >= 2**53 else item


def _changed(value: Json, change: Callable[[Json], Json]) -> Json:
    if isinstance(value, dict):
        value = {name: _changed(item, change) for name, item in value.items()}
    return change([_changed(item, change) for item in value] if isinstance(value, list) else value)


def encoded(message: Message) -> bytes:
    """Indented, for the sender to read, unless only the compact form is within the limit."""
    text = json.dumps(message, indent=1)
    return (text if len(text) < MOST_BYTES else json.dumps(message, separators=(",", ":"))).encode() + b"\n"


def read_file(path: Path) -> Message:
    try:
        with path.open("rb") as file:
            return parse(file.read(MOST_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a message.") from None


def parse(data: bytes, limit: int = MOST_BYTES) -> Message:
    def once(pairs: list[tuple[str, Json]]) -> Message:
        if len(members := dict(pairs)) < len(pairs):  # a reader and the signature could each see another
            raise ValueError("a name stands twice in one object")
        return members

    if len(data) > limit:
        raise Refusal("oversized", f"it is larger than the limit of {MOST_BYTES // 2**20} MiB")
    try:
        level = [value := json.loads(data, object_pairs_hook=once)]
    except ValueError as error:
        raise Refusal("malformed", f"it is not valid JSON ({error})") from None
    except RecursionError:
        raise Refusal("oversized", f"it is nested more than {DEEPEST} deep") from None
    for _ in range(DEEPEST):
        holders = [each.values() if isinstance(each, dict) else each for each in level]
        level = [item for each in holders if not isinstance(each, str | int | float | None) for item in each]
    if level:
        raise Refusal("oversized", f"it is nested more than {DEEPEST} deep")
    if not isinstance(value, dict):
        raise Refusal("malformed", "it is not a JSON object")
    return value


def validate(value: Json, schema: str) -> None:
    try:
        error = next(_validator(schema).iter_errors(value), None)
    except ValueError:
        raise Refusal("malformed", "it holds a value that JSON cannot express") from None
    if error:
        place = "/".join(map(str, error.instance_path)) or "the top"
        raise Refusal("malformed", f"it is no {schema}: at {shorten(place, 80)}, {error.message[-160:]}")


@functools.cache
def _validator(name: str) -> jsonschema_rs.Validator:
    text = resources.files(__package__).joinpath("schemas", f"{name}.schema.json").read_text("utf-8")
    return jsonschema_rs.validator_for(json.loads(text), validate_formats=True, offline=True)
