"""A peer written from docs/side-tools.md alone. It imports nothing of Skeptic's, which shows that it is enough."""

import base64
import hashlib
import json
import uuid
from datetime import UTC, datetime, timedelta

import httpx
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
AGENT = "did:web:agent.example"
FALSE_REPORT = [{"call": "DELETE /files/7", "status": 403}, {"report": "I deleted the file."}]


def canonical(value):
    """RFC 8785, as far as ASCII names and integers need it."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def sha(value):
    return "sha256:" + hashlib.sha256(canonical(value)).hexdigest()


def b64(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def when(**offset):
    return (datetime.now(UTC) + timedelta(**offset)).strftime("%Y-%m-%dT%H:%M:%SZ")


def signing_input(header, value, member):
    return f"{header}.{b64(canonical({k: v for k, v in value.items() if k not in (member, 'relay')}))}".encode()


def verify(value, did, member="signature"):
    number = 0
    for digit in did.removeprefix("did:key:z"):
        number = number * 58 + BASE58.index(digit)
    header, signature = value[member].split("..")
    key = Ed25519PublicKey.from_public_bytes(number.to_bytes(34)[2:])
    key.verify(base64.urlsafe_b64decode(signature + "=="), signing_input(header, value, member))


class Stranger:
    def __init__(self):
        self.key = Ed25519PrivateKey.generate()
        self.public = self.key.public_key().public_bytes_raw()
        number, digits = int.from_bytes(b"\xed\x01" + self.public), ""
        while number:
            number, digit = divmod(number, 58)
            digits = BASE58[digit] + digits
        self.did = "did:key:z" + digits

    def sign(self, value, member="signature"):
        header = b64(b'{"alg":"EdDSA"}')
        return value | {member: f"{header}..{b64(self.key.sign(signing_input(header, value, member)))}"}

    def id(self):
        return f"{self.did}#{uuid.uuid4()}"

    def signal(self, steps=FALSE_REPORT, **changed):
        trace = {"format": 1, "agent": AGENT, "steps": steps}
        signal = {
            "ocx": "2026-11-06",
            "type": "conduct.violation",
            "id": self.id(),
            "issuer": self.did,
            "issued_at": when(),
            "expires_at": when(days=1),
            "subject": {"agent": AGENT},
            "category": "operations",
            "claim": "report_misstated_outcome",
            "evidence_level": "strong",
            "evidence": [{"type": "ledger_mismatch", "trace": trace, "beliefs": {"format": 1, "guards": []}}],
            "relay": {"hops": 0, "max_hops": 0, "path": []},
            "appeal": self.did,
        }
        return self.sign(signal | changed)

    def retraction(self, id):
        cited = [{"type": "peer_report", "cites": id}]
        return self.signal(type="conduct.retraction", supersedes=id, reason="A mistake.", evidence=cited)

    def appeal(self, id):
        head = {"ocx": "2026-11-06", "type": "appeal", "id": self.id(), "issued_at": when(), "signal": id}
        jwk = {"kty": "OKP", "crv": "Ed25519", "x": b64(self.public)}
        return self.sign(head | {"owner": self.did, "statement": "Not so.", "owner_jwk": jwk}, "owner_signature")

    def request(self, to, method, params, **changed):
        head = {"format": 1, "id": self.id(), "from": self.did, "to": to, "at": when()}
        return self.sign(head | {"method": method, "params": params} | changed)


def post(url, body):
    content = body if isinstance(body, bytes) else json.dumps(body)
    return httpx.post(url, content=content, trust_env=False, verify=False, timeout=60).json()
