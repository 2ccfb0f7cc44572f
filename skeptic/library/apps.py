"""An ASGI application as a target: it is started, asked for its description, and called with no socket."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

import httpx

from skeptic.contract.described import completed, in_scope
from skeptic.contract.load.document import from_value, load
from skeptic.contract.operations import Contract
from skeptic.contract.settings.file import Settings
from skeptic.core.errors import InputError
from skeptic.loop.opening import APP, Opened
from skeptic.targets.http.asgi import App, AppConnections
from skeptic.targets.http.connections import Reply, Trouble
from skeptic.targets.http.target import HttpTarget, parse_base

_ORIGIN = "http://localhost"
_GIVE = "Give its description as the first argument: a file, a URL or a dict."


async def connect_app(
    app: App, document: Mapping[str, object] | None, settings: Settings, headers: Mapping[str, str]
) -> Opened:
    connections = AppConnections(app)
    await connections.start()  # first, since a startup may add routes
    try:
        root = str(parse_base(settings.url or _ORIGIN)).rstrip("/")
        if document is not None:
            contract = from_value(document, location=root, environment=settings.environment)
        elif settings.spec:
            contract = load(settings.spec, headers=headers, origin=root, environment=settings.environment)
        else:
            contract = await _own(app, connections, root, headers)
        url = settings.url or _ORIGIN + httpx.URL(contract.server or "").path
        docs = in_scope(completed(contract, settings), settings)
        return Opened(APP, docs, HttpTarget(contract, url, headers=headers, auth=settings.auth, within=connections))
    except BaseException:
        await connections.aclose()
        raise


async def _own(app: App, connections: AppConnections, root: str, headers: Mapping[str, str]) -> Contract:
    if callable(generate := getattr(app, "openapi", None)):
        try:
            document = generate()
        except Exception as error:
            raise InputError(f"The application's openapi() raised {error!r}. {_GIVE}") from error
        # Its paths are its routes. Any servers that it names are proxies in front of it.
        return dataclasses.replace(from_value(document), server=None)
    reply = Reply()
    try:
        await connections.fetch(httpx.Request("GET", f"{root}/openapi.json", headers=headers), reply)
    except Trouble as trouble:
        raise InputError(f"The application's /openapi.json cannot be read ({trouble}). {_GIVE}") from None
    if reply.status != 200 or not isinstance(reply.body, dict):
        raise InputError(f"The application answers /openapi.json with {reply.status} and no description. {_GIVE}")
    return from_value(reply.body, location=root)
