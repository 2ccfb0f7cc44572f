"""Apply a guards.json inside an HTTP client, or around Python tools.

    client = httpx.Client(transport=GuardedTransport("skeptic-out/guards.json"))
    tools = guard_tools(TOOLS, "skeptic-out/guards.json")

Each client library is imported only when its class is asked for.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skeptic.guards.messages import GuardRefused, OutcomeUnknown

if TYPE_CHECKING:
    from skeptic.guards.for_httpx import GuardedTransport
    from skeptic.guards.for_httpx2 import GuardedTransport2
    from skeptic.guards.for_requests import GuardedAdapter
    from skeptic.guards.for_tools import guard_tools

__all__ = ["GuardRefused", "GuardedAdapter", "GuardedTransport", "GuardedTransport2", "OutcomeUnknown", "guard_tools"]

_LAZY = {
    "GuardedTransport": "for_httpx",
    "GuardedTransport2": "for_httpx2",
    "GuardedAdapter": "for_requests",
    "guard_tools": "for_tools",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
