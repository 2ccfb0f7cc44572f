import asyncio
import queue
import threading
from contextlib import contextmanager, suppress

import httpx
import pytest

from skeptic.core.errors import InputError
from skeptic.core.listing import Listing
from skeptic.guards import GuardRefused
from skeptic.serve.offer import Offer
from skeptic.serve.proxy import serve_http
from tests.guards.findings import finding
from tests.guards.shop import Shop, shop
from tests.serve.test_tools import session
from tests.support.server import Response, serve


@contextmanager
def proxy(report, **options):
    ready = queue.Queue()

    async def run():
        task = asyncio.current_task()
        started = lambda url: ready.put((url, task))  # noqa: E731
        with suppress(asyncio.CancelledError):
            await serve_http(Offer(report, **options), report.target, 0, headers={"X-Key": "secret"}, ready=started)

    thread = threading.Thread(target=asyncio.run, args=(run(),), daemon=True)
    thread.start()
    url, task = ready.get(timeout=20)
    try:
        with httpx.Client(base_url=url, trust_env=False, verify=False) as client:
            yield client
    finally:
        task.get_loop().call_soon_threadsafe(task.cancel)
        thread.join()


def test_calls_are_signed_repaired_and_refused():
    with shop(20, cap=5, fails_every=1) as service:
        report = service.report(
            finding("limit_capped", "GET /items", "per_page", 5),
            finding("value_truncated", "POST /items", "name", 3),
            finding("error_after_commit", "POST /items", statuses=[503]),
            finding("error_after_commit", "PATCH /items/{id}", statuses=[503], role="batch"),
        )
        with proxy(report, allow_writes=True) as client:
            pages = [client.get(path, params={"per_page": 12}) for path in ("/items", "/v1/items")]
            made, refused = (client.post("/items", json={"name": name}) for name in ("new", "too long"))
            unknown = client.patch("/items/1", json={"price": 1})
    assert [len(page.json()["data"]) for page in pages] == [12, 12]
    assert "B1 limit_capped repaired" in pages[0].headers["Skeptic-Guard"]
    assert (made.status_code, made.json()["id"], service.writes) == (201, 21, 2)
    assert (refused.status_code, refused.json()["error"]["guard"]) == (422, "B2")
    assert (unknown.status_code, unknown.json()["error"]["code"]) == (424, "outcome_unknown")
    assert {request.headers["x-key"] for request in service.requests} == {"secret"}


def test_what_it_must_not_pass_never_reaches_the_target():
    with shop(1) as service, shop() as other, proxy(service.report(), include=["/items"]) as client:
        refused = [
            client.get("/items", headers={"Host": "example.test"}),
            client.get("/items", headers={"Origin": "http://example.test"}),
            client.get("/items", headers={"Sec-Fetch-Site": "cross-site"}),
            client.get("/items", headers={"X-HTTP-Method-Override": "DELETE"}),
            client.get("/items", extensions={"target": b"/v1/%2e%2e/items"}),
            client.get("/items/1"),
            client.post("/items", json={}),
        ]
        assert [response.status_code for response in refused] == [403] * 7
        assert "--allow-writes" in refused[-1].text
        assert service.requests == []
        client.get("/items", extensions={"target": f"{other.url}/items".encode()})
        assert other.requests == []


def test_an_unmatched_call_streams_and_a_redirect_is_not_followed():
    first_seen = threading.Event()

    def chunks():
        yield b"one"
        yield b"two" if first_seen.wait(5) else b"buffered"

    with shop() as other:
        answers = {
            "/events": lambda: Response(200, chunks()),
            "/away": lambda: Response(307, b"", {"Location": other.url}),
        }
        with serve(lambda request: answers[request.path]()) as server, proxy(Shop(url=server.url).report()) as client:
            with client.stream("GET", "/events") as response:
                parts = response.iter_raw()
                assert next(parts) == b"one"
                first_seen.set()
                assert list(parts) == [b"two"]
            assert client.get("/away").headers["location"] == other.url
    assert other.requests == []


def test_next_links_lead_back_through_the_proxy():
    def answer(_):
        link = f"{server.url}/items?after=1"
        return Response(200, {"data": [], "next": link}, {"Link": f'<{link}>; rel="next"'})

    with serve(answer) as server:
        report = Shop(url=server.url).report()
        report.model.listings["GET /items"] = Listing("GET /items", "data", "id", "link", next="next")
        with proxy(report) as client:
            response = client.get("/items")
    assert response.json()["next"] == response.links["next"]["url"] == f"{response.url}?after=1"


def test_a_hook_sees_both_ends_of_a_call_and_may_refuse_it():
    seen = []

    def hook(call, request, send):
        if request.path == {"id": "2"}:
            raise GuardRefused("Not that one.")
        reply = yield from send(request)
        seen.append((request.operation, reply.body["id"]))
        return reply

    with shop(2) as service, proxy(service.report(), hook=hook) as client:
        assert [client.get(f"/items/{n}").status_code for n in (1, 2)] == [200, 422]
    assert seen == [("GET /items/{id}", 1)]


def test_a_silent_target_and_a_busy_port_are_explained():
    with serve(lambda _: None) as server, proxy(report := Shop(url=server.url).report()) as client:
        assert client.get("/items").json()["error"]["code"] == "unreachable"
        with pytest.raises(InputError, match="another port"):
            asyncio.run(serve_http(Offer(report), server.url, server.server_port, headers={}))


def test_a_served_tool_keeps_the_digits_of_what_it_merges_and_shows():
    row = b'{"id": 1, "tags": [0.1000000000000000055511]}'

    async def work(client):
        return await client.call_tool("updateItem", {"id": 1, "price": 2})

    with serve(lambda _: Response(200, row, {"Content-Type": "application/json"})) as server:
        report = Shop(url=server.url).report(finding("update_clobbers", "PATCH /items/{id}", "tags", field="tags"))
        result = session(report, work, allow_writes=True, merge=True)
    assert server.requests[-1].body == b'{"price":2,"tags":[0.1000000000000000055511]}'
    assert "0.1000000000000000055511" in result.content[0].text
