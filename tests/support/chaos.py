"""A reverse proxy on loopback that behaves like a bad network.

In a test: `with serve(Chaos(upstream, share=0.1)) as proxy`. From a shell: `python -m tests.support.chaos --help`.
"""

import argparse
import http.client
import random
import threading
import time
from collections import Counter, deque
from contextlib import closing, suppress
from urllib.parse import urlsplit

from skeptic.targets.http.target import is_loopback
from tests.support.server import Response, Server

FAULTS = ("delay", "drop", "429", "503")
HOP_BY_HOP = {"connection", "keep-alive", "transfer-encoding"}


class Chaos:
    """A handler for `serve`. `counts` says how often each thing was done."""

    def __init__(self, upstream, share=0.1, seed=0, limit=None, expire_after=None, faults=FAULTS):
        if not is_loopback(upstream):
            raise ValueError("The upstream must be on loopback.")
        self.upstream = urlsplit(upstream)
        self.share, self.limit, self.expire_after, self.faults = share, limit, expire_after, faults
        self.counts = Counter()
        self.random = random.Random(seed)
        self.admitted = deque()
        self.lock = threading.Lock()

    def __call__(self, request):
        with self.lock:
            action, chance = self.choose(), self.random.random()
            self.counts.update(("calls", action))
        if action == "expired":
            return Response(401, {"error": "token expired"})
        if action in ("limited", "429"):
            told = action == "limited" or chance < 0.3
            return Response(429, {"error": "too many requests"}, {"Retry-After": "1"} if told else {})
        if action == "503":
            return Response(503, {"error": "unavailable"})
        if action == "drop":
            if chance < 0.5:
                self.forward(request)
            return None
        # Half of the delays fall before the service sees the call, and half after.
        if action == "delay" and chance < 0.5:
            time.sleep(0.05 + chance / 2)
        response = self.forward(request)
        if action == "delay" and chance >= 0.5:
            time.sleep(chance / 2 - 0.2)
        return response

    def choose(self):
        if self.expire_after is not None and self.counts["calls"] >= self.expire_after:
            return "expired"
        if self.limit is not None:
            now = time.monotonic()
            while self.admitted and self.admitted[0] <= now - 1:
                self.admitted.popleft()
            if len(self.admitted) >= self.limit:
                return "limited"
            self.admitted.append(now)
        return self.random.choice(self.faults) if self.random.random() < self.share else "forwarded"

    def forward(self, request):
        # Host is passed on, so that links which the service builds from it lead back through the proxy.
        headers = {name: value for name, value in request.headers.items() if name not in HOP_BY_HOP}
        target = self.upstream.path.rstrip("/") + request.target
        try:
            with closing(http.client.HTTPConnection(self.upstream.hostname, self.upstream.port, timeout=60)) as link:
                link.request(request.method, target, request.body or None, headers)
                reply = link.getresponse()
                kept = [(name, value) for name, value in reply.getheaders() if name.lower() not in HOP_BY_HOP]
                return Response(reply.status, reply.read(), kept)
        except (OSError, http.client.HTTPException):
            return Response(502, {"error": "the upstream did not answer"})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--port", type=int, required=True, help="0 picks a free one")
    parser.add_argument("--upstream", required=True, help="the service's URL, on loopback")
    parser.add_argument("--share", type=float, default=0.1, help="the share of calls that meet a fault")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=int, help="calls a second, over all operations")
    parser.add_argument("--expire-after", type=int, help="answer 401 after this many calls")
    options = vars(parser.parse_args())
    port = options.pop("port")
    with Server(Chaos(**options), port, record=False) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
