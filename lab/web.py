"""The HTTP face, and the control routes that its description leaves out."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from lab.checks import Refusal
from lab.description import describe
from lab.service import Call, Service

Handler = Callable[[Request], Awaitable[Response]]

# These guard nothing but made-up rows on loopback.
TOKENS = ("lab-token-5f1c9a7e42d8", "lab-token-b83e06d1c47a")


def respond(status: int, body: Any, headers: dict[str, str] | None = None) -> Response:
    if body is None:
        return Response(status_code=status, headers=headers)
    # ASCII escapes carry any string that JSON can, a lone surrogate included.
    return Response(json.dumps(body, separators=(",", ":")), status, headers, "application/json")


def refuse(status: int, code: str, message: str) -> Response:
    return respond(status, Refusal(status, code, message).body)


async def json_body(request: Request) -> Any:
    """The parsed body. What is not JSON reads as None, which every write refuses."""
    try:
        return json.loads(await request.body())
    except (ValueError, RecursionError):
        return None


def operation_handler(service: Service, key: str) -> Handler:
    async def handle(request: Request) -> Response:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or token not in TOKENS:
            response = refuse(401, "unauthorized", "send a valid bearer token")
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        call = Call(
            ids=request.path_params,
            query=request.query_params.multi_items(),
            headers=request.headers,
            body=await json_body(request) if request.method in ("POST", "PUT", "PATCH") else None,
            caller=token,
            origin=f"http://{request.headers.get('host', '')}",
        )
        reply = service.call(key, call)
        return respond(reply.status, reply.body, reply.headers)

    return handle


def view(produce: Callable[[], Any]) -> Handler:
    async def handle(request: Request) -> Response:
        return respond(200, produce())

    return handle


def build_app(service: Service) -> FastAPI:
    async def switch(request: Request) -> Response:
        body = await json_body(request)
        if not isinstance(body, dict) or not isinstance(body.get("on"), bool) or body.keys() - {"on", "value"}:
            return refuse(400, "invalid_request", 'send {"on": true or false}, and a new number as "value" if you like')
        try:
            service.switches.set(request.path_params["name"], body["on"], body.get("value"))
        except LookupError as error:
            return refuse(404, "not_found", str(error))
        except ValueError as error:
            return refuse(400, "invalid_request", str(error))
        return respond(200, service.switches.listing())

    async def reset(request: Request) -> Response:
        body = await json_body(request)
        service.reset(body.get("draw") if isinstance(body, dict) else None)
        return respond(204, None)

    async def unrouted(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException) and error.status_code == 405:
            return refuse(405, "method_not_allowed", "this path does not take that method")
        return refuse(404, "not_found", "no such route")

    description = describe(service.plan)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_exception_handler(HTTPException, unrouted)
    for key, operation in service.plan.operations.items():
        app.add_route(operation.path, operation_handler(service, key), [operation.method])
    app.add_route("/openapi.json", view(lambda: description))
    app.add_route("/__audit", view(lambda: service.store.audit()))
    app.add_route("/__lab/state", view(lambda: service.store.state()))
    app.add_route("/__lab/plan", view(service.plan.summary))
    app.add_route("/__lab/lies", view(service.switches.listing))
    app.add_route("/__lab/lies/{name}", switch, ["PUT"])
    app.add_route("/__lab/reset", reset, ["POST"])
    return app
