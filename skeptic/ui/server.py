"""Serves the page and its data: read-only, and to this machine alone."""

from __future__ import annotations

import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware

from skeptic.core.dotted import Json
from skeptic.core.errors import InputError, SkepticError
from skeptic.publish.page import page
from skeptic.ui.watch import Build, Watch

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}


def listen(port: int) -> socket.socket:
    """A loopback socket. Port 0 takes any that is free."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Pass another --port, or 0 for any.") from None


def server(directory: Path, build: Build) -> uvicorn.Server:
    """Run it with `.run(sockets=[listen(port)])`."""
    watch, html = Watch(directory, build), page(None)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(watch):
            yield

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    # Another name for this address would let a web page read the ledger, by DNS rebinding.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    # The handlers are async so that they take turns on one thread, and so on one ledger connection.
    @app.get("/")
    async def index() -> Response:
        return Response(html, media_type="text/html", headers=_HEADERS)

    @app.get("/view")
    async def view(since: str = "") -> Response:
        return _json(watch.since(since))

    @app.get("/probes/{id}")
    async def probe(id: str) -> Response:
        try:
            record = watch.probe(id)
        except SkepticError as error:
            return _json({"error": str(error)})
        return _json(record, 200 if record else 404)

    return uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))


def _json(value: Json, status: int = 200) -> Response:
    return Response(json.dumps(value), status, _HEADERS, "application/json")
