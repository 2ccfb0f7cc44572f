import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import pytest
from fastapi import BackgroundTasks, FastAPI
from fastapi.responses import StreamingResponse

import skeptic
from skeptic.targets.http.asgi import AppConnections
from skeptic.targets.http.connections import Reply, Trouble
from tests.library.notebook import notebook
from tests.support.server import Response, serve


async def get(connections):
    reply = Reply()
    await connections.fetch(httpx.Request("GET", "http://localhost/"), reply)
    return reply


def test_an_honest_application_is_clean_and_left_as_it_was():
    app = notebook()
    result = skeptic.run(app=app, allow_writes=True)
    result.assert_clean()
    assert (app.state.events, len(app.state.rows)) == (["started", "stopped"], 70)
    assert {each.operation for each in result.promises if each.verdict == "held"} >= {"GET /notes", "POST /notes"}


def test_any_application_is_asked_for_its_description_under_its_base():
    outer, inner = FastAPI(), notebook(cap=20)
    inner.servers.clear()
    outer.router.lifespan_context = lambda _: inner.router.lifespan_context(inner)
    outer.mount("/v2", inner)

    async def plain(scope, receive, send):
        await outer(scope, receive, send)

    assert [each.kind for each in skeptic.run(app=plain, url="http://localhost/v2").findings] == ["limit_capped"]


def test_nothing_goes_to_the_address_of_an_application(monkeypatch):
    app = notebook()
    app.post("/token", include_in_schema=False)(lambda: {"access_token": "a-long-enough-token"})
    monkeypatch.setenv("CLIENT", "a-long-enough-secret")
    with serve(lambda request: Response(500)) as server:
        Path("skeptic.toml").write_text(
            f'spec = "{server.url}/openapi.json"\nurl = "{server.url}"\n[auth]\ntype = "oauth2"\n'
            'token_url = "/token"\nclient_id_env = "CLIENT"\nclient_secret_env = "CLIENT"\n'
        )
        skeptic.run(app=app, url=server.url, dir="out").assert_clean()
        with pytest.raises(skeptic.InputError, match="holds what is known"):
            skeptic.run(app.openapi(), url=server.url, dir="out")
    assert server.requests == []


def test_a_failed_startup_and_a_missing_description_are_named():
    @asynccontextmanager
    async def broken(app):
        raise RuntimeError("no database")
        yield

    async def crash(scope, receive, send):
        raise KeyError("anything")

    with pytest.raises(skeptic.TargetError, match="startup failed: RuntimeError: no database"):
        skeptic.run(app=FastAPI(lifespan=broken))
    with pytest.raises(skeptic.InputError, match="with 500 and no description"):
        skeptic.run(app=crash)
    with pytest.raises(AssertionError, match="500"):
        skeptic.run(notebook().openapi(), app=crash).assert_clean()


def test_the_answer_comes_before_the_background_work_which_still_ends():
    app, release, events = FastAPI(), asyncio.Event(), []

    async def later():
        await release.wait()
        events.append("worked")

    @app.get("/")
    async def answer(tasks: BackgroundTasks):
        tasks.add_task(later)

    async def main():
        connections = AppConnections(app)
        events.append((await asyncio.wait_for(get(connections), 30)).status)
        release.set()
        await connections.aclose()

    asyncio.run(main())
    assert events == [200, "worked"]


@pytest.mark.parametrize(("chunks", "said"), [(10**9, "larger than"), (1, "connection lost")])
def test_an_endless_or_broken_body_is_no_answer(chunks, said):
    async def body():
        for _ in range(chunks):
            yield b"x" * 100_000
        raise KeyError

    app = FastAPI()
    app.get("/")(lambda: StreamingResponse(body()))
    with pytest.raises(Trouble, match=said):
        asyncio.run(get(AppConnections(app)))
