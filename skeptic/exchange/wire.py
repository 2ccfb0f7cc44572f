"""Requests between peers. Both directions are signed, and an answer names the request that it answers."""

from __future__ import annotations

import json
import threading
import time
from pathlib import Path

from skeptic.contract.load.network import tls
from skeptic.core.dotted import Json
from skeptic.core.errors import TargetError
from skeptic.exchange import messages
from skeptic.exchange.log import Log, Peer, opened
from skeptic.exchange.messages import MOST_BYTES, SKEW, Message
from skeptic.exchange.receiving import receive
from skeptic.exchange.refusal import Refusal
from skeptic.exchange.signing import Key, canonical, is_signed

FORMAT = 1
LARGEST = MOST_BYTES + 4096  # a message and its envelope
PAGE = 500  # receipts
_SECONDS = 60


class Turned(TargetError):
    """The peer answered with a refusal."""

    def __init__(self, why: str, reason: str) -> None:
        super().__init__(f"{why}: {reason}")
        self.why = why


def call(key: Key, peer: Peer, method: str, params: Message) -> Message:
    import httpx

    head = {"format": FORMAT, "id": key.new_id(), "from": key.did, "to": peer.key, "at": messages.stamp(time.time())}
    request = json.dumps(key.signed(head | {"method": method, "params": params}), separators=(",", ":"))
    url, body, deadline = str(peer.url), bytearray(), time.monotonic() + _SECONDS
    headers = {"content-type": "application/json", "accept-encoding": "identity"}
    # Plain HTTP is only ever to this machine, which needs no proxy and no certificates.
    is_tls = url.startswith("https:")
    try:
        with httpx.stream(
            "POST", url, content=request, headers=headers, timeout=_SECONDS / 2, verify=tls(is_tls), trust_env=is_tls
        ) as response:
            for chunk in response.iter_raw():
                body += chunk
                if len(body) > LARGEST or time.monotonic() > deadline:
                    raise TargetError("its answer is too long or too slow")
        answer = messages.parse(bytes(body), LARGEST)
        messages.validate(answer, "answer")
        is_genuine = is_signed(answer, peer.key) and answer["answers"] == head["id"]
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise TargetError(f"cannot reach {url} ({type(error).__name__})") from None
    except Refusal:
        raise TargetError(f"what answers at {url} is not a peer") from None
    if not is_genuine:
        raise TargetError(f"the answer from {url} is not signed by the key that is listed for it")
    if "refused" in answer:
        raise Turned(answer["refused"]["why"], answer["refused"]["reason"])
    return dict(answer["result"])


class Answerer:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._seen: dict[str, float] = {}  # the ids of recent requests
        self._turn = threading.Lock()

    def answer(self, body: bytes) -> Message:
        with self._turn, opened(self._home, write=True) as log:
            id = None
            try:
                request = messages.parse(body, LARGEST)
                if request.get("format", FORMAT) != FORMAT:
                    raise Refusal("unsupported", f"this peer reads requests of format {FORMAT}")
                messages.validate(request, "request")
                id = request["id"]
                self._admit(log, request)
                outcome: Message = {"result": _result(log, request["from"], request["method"], request["params"])}
            except Refusal as refusal:
                reason = refusal.reason.encode("utf-8", "replace").decode()[:500]
                outcome = {"refused": {"why": refusal.why, "reason": reason}}
            return log.key.signed({"format": FORMAT, "answers": id} | outcome)

    def _admit(self, log: Log, request: Message) -> None:
        now, sender = time.time(), request["from"]
        if not log.trusts(sender):
            raise Refusal("unknown_key", f"{sender} is not a trusted peer here")
        if not is_signed(request, sender):
            raise Refusal("tampered", "the request's signature does not fit its content")
        if request["to"] != log.key.did:
            raise Refusal("not_entitled", "the request is meant for another peer")
        if abs(messages.moment(request["at"]) - now) > SKEW:
            raise Refusal("expired", "the request is not from the last five minutes; check both clocks")
        self._seen = {id: at for id, at in self._seen.items() if at > now - 2 * SKEW}
        if request["id"] in self._seen:
            raise Refusal("replayed", "this request was answered already")
        self._seen[request["id"]] = now


def _result(log: Log, sender: str, method: str, params: Message) -> dict[str, Json]:
    if method == "push":
        if len(canonical(params["message"])) > MOST_BYTES:
            raise Refusal("oversized", f"it is larger than the limit of {MOST_BYTES // 2**20} MiB")
        return {"accepted": receive(log, params["message"]).head["id"]}
    offered = {each.hash: each for each in log.offered(sender)}
    if method == "log":
        return {"receipts": log.receipts[int(params["since"]) :][:PAGE], "offered": list(offered)}
    if params["hash"] not in offered:
        raise Refusal("unknown_signal", "no such message is on offer")
    return {"message": log.message(offered[params["hash"]])}
