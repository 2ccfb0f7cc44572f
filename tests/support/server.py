"""Runs a function as a real, threaded HTTP server on loopback.

with serve(lambda request: Response(200, {"path": request.path})) as server:
    httpx.get(server.url + "/items")
    assert server.requests[0].path == "/items"
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs


@dataclass
class Request:
    method: str
    target: str  # the path and query, as sent
    headers: dict  # names in lower case
    body: bytes
    port: int  # the client's, which tells connections apart

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        """Each name with the list of its values."""
        return parse_qs(self.target.partition("?")[2], keep_blank_values=True)

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    status: int = 200
    body: object = b""  # bytes as they are, an iterator of bytes as chunks, anything else as JSON
    headers: dict | list = field(default_factory=dict)
    hang_up: bool = False  # close the connection afterwards, without saying so


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def answer(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body, self.client_address[1])
        if self.server.record:
            self.server.requests.append(request)
        response = self.server.handler(request)
        if response is None or response.hang_up:
            self.close_connection = True
        if response is not None:
            self.write(response)

    def write(self, response):
        body = response.body
        headers = list(response.headers.items() if isinstance(response.headers, dict) else response.headers)
        named = {name.lower() for name, _ in headers}
        if isinstance(body, Iterator):
            headers.append(("Transfer-Encoding", "chunked"))
        else:
            if not isinstance(body, bytes):
                body = json.dumps(body).encode()
                headers += [] if "content-type" in named else [("Content-Type", "application/json")]
            headers += [] if "content-length" in named else [("Content-Length", len(body))]
        lines = [f"HTTP/1.1 {response.status} -", *(f"{name}: {value}" for name, value in headers), "", ""]
        head = "\r\n".join(lines).encode("latin-1")
        if isinstance(body, bytes):
            self.wfile.write(head if self.command == "HEAD" or response.status in (204, 304) else head + body)
            return
        self.wfile.write(head)
        for chunk in body:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, handler, port=0, record=True):
        super().__init__(("127.0.0.1", port), Handler)
        self.handler = handler
        self.record = record
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"


@contextmanager
def serve(handler, port=0, tls=None):
    """The handler takes a Request and returns a Response, or None to drop the connection. `tls` is an SSLContext."""
    with Server(handler, port) as server:
        if tls is not None:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
