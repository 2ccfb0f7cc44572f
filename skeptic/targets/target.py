"""What the gate needs from anything that can be called."""

from __future__ import annotations

from typing import Protocol

from skeptic.ledger.exchange import Call, Exchange

# Values of Exchange.error that the gate tells apart. Some are followed by a colon and the details.
CANNOT_CONNECT = "cannot connect"
TIMED_OUT = "no answer in time"
OFF_ORIGIN = "off origin"
OFF_PATH = "off path"
UNUSABLE = "unusable answer"  # too large, too deep, endless or undecodable; asking again would not help


class Target(Protocol):
    name: str
    local: bool  # on loopback, or a child process

    async def send(self, call: Call) -> Exchange:
        """One attempt, with seq 0. Network trouble sets `error` and never raises."""

    def secrets(self) -> list[str]:
        """Every credential used so far, for masking."""

    async def aclose(self) -> None: ...
