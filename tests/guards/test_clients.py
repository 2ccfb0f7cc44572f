import asyncio
import gzip
import json
import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import httpx2
import pytest
import requests
from urllib3 import Retry

from skeptic.guards import GuardedAdapter, GuardedTransport, GuardedTransport2, GuardRefused
from tests.guards.findings import finding
from tests.guards.shop import Shop, shop
from tests.support.server import Response, serve


def capped():
    return finding("limit_capped", "GET /items", "per_page", 7)


def ghost():
    return finding("error_after_commit", "POST /items", statuses=[503], role="create")


class Blocking:
    def __init__(self, library, transport):
        self.library, self.transport = library, transport

    def request(self, *args, **options):
        async def call():
            async with self.library.AsyncClient(transport=self.transport()) as client:
                return await client.request(*args, **options)

        return asyncio.run(call())


def session(guards, **options):
    made = requests.Session()
    made.trust_env = False
    made.mount("http://", GuardedAdapter(guards, **options))
    return made


CLIENTS = {
    "httpx": lambda guards: httpx.Client(transport=GuardedTransport(guards)),
    "httpx2": lambda guards: httpx2.Client(transport=GuardedTransport2(guards)),
    "httpx async": lambda guards: Blocking(httpx, lambda: GuardedTransport(guards)),
    "httpx2 async": lambda guards: Blocking(httpx2, lambda: GuardedTransport2(guards)),
    "requests": session,
}


@pytest.mark.parametrize("make", CLIENTS.values(), ids=CLIENTS)
def test_each_client_repairs_refuses_and_reports(make, caplog):
    caplog.set_level(logging.INFO, "skeptic.guards")
    with shop(30, cap=7, fails_every=1) as service:
        default = finding("default_differs", "POST /items", "price", default=3, location="body")
        short = finding("value_truncated", "POST /items", "name", 5)
        client, url = make(service.guards(capped(), ghost(), short, default)), service.url + "/items"
        page = client.request("GET", url, params={"per_page": 10, "page": 2})
        made = client.request("POST", url, json={"name": "né"})
        with pytest.raises(GuardRefused, match="6 characters") as refusal:
            client.request("POST", url, json={"name": "abcdef"})
    assert page.json() == {"data": service.rows[10:20], "total": 30, "per_page": 10, "total_pages": 3}
    assert page.headers["Skeptic-Guard"].startswith("B1 limit_capped repaired:")
    assert (made.status_code, made.json(), service.writes) == (201, {"id": 31, "name": "né", "price": 3}, 1)
    assert refusal.value.guard == "B3"
    assert {record.guard for record in caplog.records if record.name == "skeptic.guards"} == {"B1", "B2", "B3", "B4"}


def test_threads_and_a_retrying_session_create_each_row_once():
    with shop(3, fails_every=5) as service:
        retry = Retry(total=5, status_forcelist=[503], allowed_methods=None)
        client = session(service.guards(ghost()), max_retries=retry, pool_maxsize=16)
        with ThreadPoolExecutor(16) as pool:  # only four different bodies, one of them like an existing row
            bodies = [{"name": "abcd"[n % 4], "price": 7} for n in range(80)]
            made = list(pool.map(lambda body: client.post(service.url + "/items", json=body).json(), bodies))
    assert service.writes == 80
    assert sorted(made, key=lambda row: row["id"]) == service.rows[3:]


def test_a_session_still_retries_its_reads():
    statuses = [503, 200]
    with serve(lambda _: Response(statuses.pop(0), {"data": []})) as server:
        guards = Shop(url=server.url).guards(capped(), ghost())
        assert session(guards, max_retries=Retry(2, status_forcelist=[503])).get(server.url + "/items").ok


@pytest.mark.parametrize("guarded", [False, True])
def test_a_stream_is_not_waited_for(guarded):
    first_seen = threading.Event()

    def chunks():
        yield b"one"
        yield b"two" if first_seen.wait(5) else b"buffered"

    with serve(lambda _: Response(200, chunks(), {"Content-Type": "text/event-stream"})) as server:
        found = finding("rate_limit_differs", "*", None, 9, seconds=1) if guarded else capped()
        client = httpx.Client(transport=GuardedTransport(Shop(url=server.url).guards(found)))
        with client.stream("GET", server.url + "/items/export") as response:
            parts = response.iter_raw()
            assert next(parts) == b"one"
            first_seen.set()
            assert list(parts) == [b"two"]


def test_what_no_guard_changes_keeps_its_bytes():
    answer = b'{"id": 1,  "price": 0.1000000000000000055511}'
    headers = [
        ("Content-Type", "application/json"),
        ("Content-Encoding", "gzip"),
        ("Set-Cookie", "a=1"),
        ("Set-Cookie", "b=2"),
    ]
    with serve(lambda _: Response(201, gzip.compress(answer), headers)) as server:
        guards = Shop(url=server.url).guards(finding("value_truncated", "POST /items", "name", 5))
        client = httpx.Client(transport=GuardedTransport(guards))
        response = client.post(server.url + "/items?x=%7e&x=2", content=b'{"name":  "a"}')
    assert (server.requests[0].target, server.requests[0].body) == ("/items?x=%7e&x=2", b'{"name":  "a"}')
    assert (response.content, dict(response.cookies)) == (answer, {"a": "1", "b": "2"})
    assert response.elapsed and "Skeptic-Guard" not in response.headers


def test_a_fixed_path_is_not_taken_for_an_id_and_base_url_confines_the_guards():
    with shop(1) as service, shop(1) as other:
        guards = service.guards(finding("other", "GET /items/{id}"))
        client = httpx.Client(transport=GuardedTransport(guards, base_url=service.url))
        urls = [service.url + "/items/1", service.url + "/items/export", other.url + "/items/1"]
        assert ["Skeptic-Guard" in client.get(url).headers for url in urls] == [True, False, False]


def test_importing_the_guards_loads_nothing_heavy():
    code = "import sys, json; from skeptic.guards import GuardedTransport; print(json.dumps(list(sys.modules)))"
    loaded = set(json.loads(subprocess.check_output([sys.executable, "-c", code])))
    assert not loaded & {"scipy", "openai", "fastapi", "mcp", "pydantic", "requests", "httpx2"}
    ours = {name for name in loaded if name.startswith("skeptic.") and not name.startswith("skeptic.guards")}
    assert all(name.startswith(("skeptic.core", "skeptic.english")) for name in ours)
