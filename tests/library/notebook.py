"""A small FastAPI application whose rows exist only during its lifespan. It has one fault, if asked."""

import uuid
from contextlib import asynccontextmanager, contextmanager
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.testclient import TestClient
from pydantic import BaseModel, ConfigDict, Field

from tests.support.server import Response, serve


class Draft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = Field(max_length=80)


class Note(BaseModel):
    id: str
    title: str


def notebook(*, cap=50, on_create=lambda: None, may_delete=lambda: True):
    rows = {f"n{number:03}": {"id": f"n{number:03}", "title": f"Note {number}"} for number in range(70)}

    @asynccontextmanager
    async def lifespan(app):
        app.state.events.append("started")
        yield {"rows": rows}
        app.state.events.append("stopped")

    async def refuse_unknown(request: Request):
        if set(request.query_params) - {"limit", "offset"}:
            raise HTTPException(422, [])

    app = FastAPI(
        lifespan=lifespan, dependencies=[Depends(refuse_unknown)], servers=[{"url": "https://notes.invalid/v1"}]
    )
    app.state.events, app.state.rows = [], rows
    missing = {404: {"description": "No such note."}}

    @app.get("/notes")
    async def list_notes(
        request: Request, limit: Annotated[int, Query(ge=1, le=50)] = 5, offset: Annotated[int, Query(ge=0)] = 0
    ) -> list[Note]:
        return list(request.state.rows.values())[offset : offset + min(limit, cap)]

    @app.post("/notes", status_code=201)
    async def create_note(draft: Draft) -> Note:
        id = uuid.uuid4().hex
        rows[id] = {"id": id, "title": draft.title}
        on_create()
        return rows[id]

    @app.get("/notes/{id}", responses=missing)
    def get_note(id: str) -> Note:
        if id not in rows:
            raise HTTPException(404)
        return rows[id]

    @app.delete("/notes/{id}", status_code=204, responses=missing)
    async def delete_note(id: str) -> None:
        if not may_delete():
            raise HTTPException(409)
        if not rows.pop(id, None):
            raise HTTPException(404)

    return app


@contextmanager
def served(app):
    """The application behind a socket. Yields the server."""
    with TestClient(app) as client:

        def forward(request):
            headers = {"content-type": "application/json"}
            answer = client.request(request.method, request.target, content=request.body, headers=headers)
            return Response(answer.status_code, answer.content, headers)

        with serve(forward) as server:
            yield server
