"""How the signals that stand lower an agent's limits in the auditor. The policy is the receiver's own."""

from __future__ import annotations

import hashlib
import os
import re
import threading
from pathlib import Path

from skeptic.audit.limits import Limits
from skeptic.exchange.log import Peer, opened
from skeptic.exchange.messages import VIOLATION

_OCX_NAME = re.compile(r"did:[a-z0-9]+:.+|a2a:https://.+|erc8004:.+|fp:sha256:[0-9a-f]{64}")


def agent_id(name: str) -> str:
    """An OCX identifier stays as it is. Any other name travels as its hash."""
    name = name.strip()
    hashed = hashlib.sha256(name.casefold().encode("utf-8", "replace")).hexdigest()
    return name if _OCX_NAME.fullmatch(name) else f"fp:sha256:{hashed}"


class Standing:
    """For `Auditor(standing=...)`. It reads on in the log whenever it is asked, so a retraction counts at once."""

    def __init__(self, home: str | os.PathLike[str]) -> None:
        self._open = opened(Path(home))
        self._log = self._open.__enter__()  # closed when this object is collected
        self._turn = threading.Lock()

    def __call__(self, agent: str) -> Limits:
        log, wanted = self._log, agent_id(agent)
        with self._turn:
            log.refresh()
            against = [each for each in log.signals() if each.head["type"] == VIOLATION]
            keys = {
                each.head["issuer"] for each in against if each.head["subject"]["agent"] == wanted and log.stands(each)
            }
            peers = [log.peers.get(key) or Peer(log.name(key), key) for key in sorted(keys)]
        if not peers:
            return Limits()
        # The strictest counts, once: many signals do not add up.
        reason = f"{', '.join(peer.name for peer in peers)} signalled a false report"
        return Limits(min(peer.share for peer in peers), any(peer.review_writes for peer in peers), reason)
