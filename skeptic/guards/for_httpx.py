"""Guards for httpx."""

import httpx

from skeptic.guards.transport import Transport


class GuardedTransport(Transport, httpx.BaseTransport, httpx.AsyncBaseTransport):
    """For `httpx.Client(transport=...)` and `httpx.AsyncClient(transport=...)`."""

    _library = httpx
