"""Guards for httpx2."""

import httpx2

from skeptic.guards.transport import Transport


class GuardedTransport2(Transport, httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """For `httpx2.Client(transport=...)` and `httpx2.AsyncClient(transport=...)`."""

    _library = httpx2
