"""The guards work where httpx is the only package beside Skeptic's own."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from tests.support.server import Response, serve

PACKAGES = ("skeptic", "httpx", "httpcore", "h11", "anyio", "sniffio", "idna", "certifi", "typing_extensions")
GUARD = {"id": "B1", "kind": "default_differs", "operation": "GET /items", "parameter": "size"}
GUARDS = {
    "format": 1,
    "guards": [GUARD | {"detail": {"default": 20}}],
    "operations": {"GET /items": {"method": "GET", "path": "/items", "reads": True, "query": ["size"]}},
}
CLIENT = """
import asyncio, sys
sys.path.insert(0, sys.argv[1])
import httpx
from skeptic.guards import GuardedTransport

with httpx.Client(transport=GuardedTransport("guards.json")) as client:
    print(client.get(sys.argv[2]).headers["skeptic-guard"])
client = httpx.AsyncClient(transport=GuardedTransport("guards.json"))
print(asyncio.run(client.get(sys.argv[2])).headers["skeptic-guard"])
"""


def test_a_guard_acts_with_nothing_installed_but_httpx(tmp_path):
    for spec in filter(None, map(find_spec, PACKAGES)):
        source = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        (tmp_path / source.name).symlink_to(source)
    (tmp_path / "guards.json").write_text(json.dumps(GUARDS))
    with serve(lambda request: Response(200, [])) as server:
        command = [sys.executable, "-I", "-S", "-c", CLIENT, str(tmp_path), f"{server.url}/items"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.stderr == ""
    assert ["B1" in line for line in done.stdout.splitlines()] == [True, True]
    assert [request.target for request in server.requests] == ["/items?size=20"] * 2
