"""Answers peers over HTTP, and syncs with them now and then."""

from __future__ import annotations

import asyncio
import json
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from skeptic.core.errors import InputError, SkepticError
from skeptic.exchange.syncing import pass_hints, sync
from skeptic.exchange.wire import LARGEST, Answerer


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error}. Pass another --port, or 0 for any.") from None


def serve(home: Path, directory: Path, listener: socket.socket, every: float, say: Callable[[str], None]) -> None:
    answerer, news = Answerer(home), threading.Event()

    async def peer(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk[: max(LARGEST + 1 - len(body), 0)]  # the rest is dropped, so that the sender hears why
            answer = await asyncio.to_thread(answerer.answer, bytes(body))
        except ClientDisconnect:
            return Response(status_code=400)
        except SkepticError as error:
            say(str(error))
            return Response(status_code=503)
        if accepted := answer.get("result", {}).get("accepted"):
            say(f"accepted {accepted}")
            news.set()
        return Response(json.dumps(answer, separators=(",", ":")), media_type="application/json")

    def keep_level() -> None:
        said: list[str] = []
        while True:
            news.clear()
            try:
                lines = [event.text for step in (sync(home), pass_hints(home, directory)) for event in step]
            except SkepticError as error:
                lines = [str(error)]
            for line in lines:
                if line not in said:  # a peer that stays down is mentioned once
                    say(line)
            said = lines
            if news.wait(every):
                time.sleep(0.2)  # more may be on its way

    threading.Thread(target=keep_level, daemon=True).start()
    app = Starlette(routes=[Route("/{anything:path}", peer, methods=["POST"])])
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1, limit_concurrency=32, lifespan="off")
    uvicorn.Server(config).run(sockets=[listener])
