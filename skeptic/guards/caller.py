"""What tells callers and workspaces apart. Anything might, so only exact names that are known not to are left out."""

from __future__ import annotations

import re
from collections.abc import Collection

from skeptic.core.dotted import Json
from skeptic.guards.file import Route
from skeptic.guards.messages import Request

CREDENTIAL = re.compile(
    r"auth(?!or(?!i[sz]))|cookie|secret|signature|(api|access|private|subscription)[-_]?(key|token)|^(key|token)$", re.I
)
FRAMING = ("content-length", "content-encoding", "transfer-encoding", "content-md5", "digest", "content-digest")
# These speak of one request alone, so a guard's own reads must not carry them.
_OF_ONE_REQUEST = {
    *(*FRAMING, "content-type", "expect", "range", "idempotency-key", "x-idempotency-key"),
    *("if-match", "if-none-match", "if-modified-since", "if-unmodified-since", "if-range"),
    *("x-http-method", "x-http-method-override", "x-method-override"),
}
_OF_NOBODY = {
    *("accept", "accept-encoding", "connection", "date", "traceparent", "tracestate", "sentry-trace"),
    *("request-id", "x-request-id", "x-correlation-id", "x-amzn-trace-id", "x-stainless-retry-count"),
}
# On a guard's own read these would hide fields, or make it something other than a read.
_NOT_SCOPE = {"fields", "_fields", "select", "$select", "_method"}


def carried_headers(request: Request, keys: Collection[str]) -> dict[str, str]:
    """`keys` are the headers that this API documents as idempotency keys and preconditions."""
    return {name: v for name, v in request.headers.items() if name not in _OF_ONE_REQUEST and name not in keys}


def telling_headers(request: Request, keys: Collection[str]) -> dict[str, str]:
    return {name: value for name, value in carried_headers(request, keys).items() if name not in _OF_NOBODY}


def carried_query(request: Request, route: Route) -> dict[str, Json]:
    """All of a query that may say whose rows are meant."""
    paging = (route.listing.size, route.listing.position, "skeptic_cursor") if route.listing else ()
    return {name: value for name, value in request.query.items() if name not in _NOT_SCOPE and name not in paging}


def shared_query(request: Request, route: Route, other: Route | None = None) -> dict[str, Json]:
    """The same, less what the docs give to this operation and not to the other, such as a filter."""
    return {
        name: value
        for name, value in carried_query(request, route).items()
        if not route.documents(name) or (other and other.documents(name)) or CREDENTIAL.search(name)
    }
