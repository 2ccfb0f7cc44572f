"""Ed25519 keys that are their own names (did:key), and detached JWS over canonical JSON (RFC 7515, 8037, 8785)."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import time
from pathlib import Path

import rfc8785
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.exchange.refusal import Refusal

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_BASE32 = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_ED25519 = 0xED01  # the multicodec prefix
_DID = re.compile(f"did:key:z([{_BASE58}]{{47}})")


class Key:
    def __init__(self, private: Ed25519PrivateKey) -> None:
        self._private = private
        number = _ED25519 << 256 | int.from_bytes(private.public_key().public_bytes_raw())
        self.did = "did:key:z" + _digits(number, _BASE58, 47)

    @classmethod
    def create(cls, path: Path) -> Key:
        private = Ed25519PrivateKey.generate()
        pem = private.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(pem)
        return cls(private)

    @classmethod
    def load(cls, path: Path) -> Key:
        try:
            private = serialization.load_pem_private_key(path.read_bytes(), None)
        except (OSError, ValueError, TypeError, UnsupportedAlgorithm):
            private = None
        if not isinstance(private, Ed25519PrivateKey):
            raise InputError(f"{path} is not a readable Ed25519 key. Restore it, or start anew in another --home.")
        return cls(private)

    def new_id(self) -> str:
        """The key's name and a ULID."""
        number = int(time.time() * 1000) << 80 | int.from_bytes(os.urandom(10))
        return f"{self.did}#{_digits(number, _BASE32, 26)}"

    def signed(self, value: dict[str, Json], member: str = "signature") -> dict[str, Json]:
        header = _encode(canonical({"alg": "EdDSA", "kid": self.did}))
        return value | {member: f"{header}..{_encode(self._private.sign(_signed_part(header, value, member)))}"}


def public_key(did: str) -> bytes | None:
    found, number = _DID.fullmatch(did), 0
    for digit in found[1] if found else "":
        number = number * 58 + _BASE58.index(digit)
    return (number % 2**256).to_bytes(32) if number >> 256 == _ED25519 else None


def jwk(did: str) -> dict[str, str]:
    return {"kty": "OKP", "crv": "Ed25519", "x": _encode(public_key(did) or b"")}


def is_signed(value: dict[str, Json], did: str, member: str = "signature") -> bool:
    """The key is the one that `did` names. Whatever key the header points to is never looked at."""
    header, _, signature = str(value.get(member)).partition("..")
    try:
        said = json.loads(_decode(header))
        if said["alg"] != "EdDSA" or "crit" in said:
            return False
        key = Ed25519PublicKey.from_public_bytes(public_key(did) or b"")
        key.verify(_decode(signature), _signed_part(header, value, member))
    except (InvalidSignature, ValueError, LookupError, TypeError, RecursionError):
        return False
    return True


def canonical(value: Json) -> bytes:
    try:
        return rfc8785.dumps(value)
    except (rfc8785.CanonicalizationError, UnicodeError):
        raise Refusal("malformed", "it holds a number or a character that canonical JSON cannot express") from None


def digest(value: Json) -> str:
    return "sha256:" + hashlib.sha256(canonical(value)).hexdigest()


def _signed_part(header: str, value: dict[str, Json], member: str) -> bytes:
    payload = canonical({name: item for name, item in value.items() if name not in (member, "relay")})
    return f"{header}.{_encode(payload)}".encode()


def _digits(number: int, alphabet: str, count: int) -> str:
    return "".join(alphabet[number // len(alphabet) ** power % len(alphabet)] for power in reversed(range(count)))


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decode(text: str) -> bytes:
    return base64.b64decode(text + "=" * (-len(text) % 4), "-_", validate=True)
