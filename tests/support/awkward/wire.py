"""A service on a loopback socket, where the mishaps of its design befall the calls."""

import json
import socket
import sys
import threading
import traceback
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.awkward.design import SIGNALS


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, service):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.service, self.url = service, f"http://127.0.0.1:{self.server_port}"
        self.send_signal = None  # set while a run is under way
        self.calls, self.log = Counter(), []
        self.struck = set()  # the traits of the mishaps that came to pass
        self._waiting = list(service.design.mishaps)
        self._lock, self._threads_open = threading.Lock(), []

    def process_request(self, request, address):
        thread = threading.Thread(target=self.process_request_thread, args=(request, address), daemon=True)
        self._threads_open.append(thread)
        thread.start()

    def drain(self):
        """Wait until all that a client sent before its end has been dealt with."""
        with socket.create_connection(self.server_address) as last:
            last.shutdown(socket.SHUT_WR)
            last.recv(1)
        while self._threads_open:
            self._threads_open.pop().join()

    def handle_error(self, *_):
        if not isinstance(sys.exception(), OSError):
            self.service.lies.append(traceback.format_exc())

    def exchange(self, method, target, body):
        """The status and the body of the reply. With no status, the connection is dropped."""
        with self._lock:
            self.calls.update([None, method])
            mishap = self._due(method)
            status, reply = None, None
            if mishap is None or mishap.after_commit:
                parts = urlsplit(target)
                query = dict(parse_qsl(parts.query, keep_blank_values=True))
                status, reply = self.service.answer(method, unquote(parts.path), query, body)
            elif mishap.trait == "clean_503":
                status, reply = 503, {"error": "Briefly unavailable."}
            text = "" if reply is None else json.dumps(reply)
            note = f" [{mishap.trait}]" if mishap else ""
            self.log.append(f"{method} {target} {json.dumps(body)[:300]} -> {status}{note} {text[:300]}")
            if mishap and mishap.trait in SIGNALS:
                self.send_signal(SIGNALS[mishap.trait])
            return None if mishap and mishap.trait in ("lost_reply", "kill") else status, text.encode()

    def _due(self, method):
        for each in self._waiting if self.send_signal else []:
            if each.method in (None, method) and self.calls[each.method] >= each.count:
                self._waiting.remove(each)
                self.struck.add(each.trait)
                return each
        return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def answer(self):
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        except ValueError:
            body = None
        status, data = self.server.exchange(self.command, self.path, body)
        if status is None:
            self.close_connection = True
            return
        self.send_response(status)
        if status != 204:
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass
