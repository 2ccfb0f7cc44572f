"""Serve the lab on loopback, and print one line of JSON that says how to reach it."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import socket
import sys
import threading

from lab.plan import Plan
from lab.service import Service


def exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 4096):
        pass
    os._exit(0)  # the rows live in memory, so there is nothing to save


def listen(port: int) -> socket.socket:
    # asyncio turns Nagle's delay off only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind(("127.0.0.1", port))
    listener.listen(1024)
    return listener


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lab", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="0, the default, picks a free one")
    parser.add_argument("--seed", type=int, default=0, help="0, the default, has plain names and the original 14 lies")
    parser.add_argument("--with-parent", action="store_true", help="exit when standard input closes")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--honest", action="store_true", help="tell no lies")
    which.add_argument("--lies", metavar="A,B", help="tell these lies instead of the seed's")
    which.add_argument("--all-lies", action="store_true", help="tell every lie, though some then mask others")
    options = parser.parse_args()

    plan = Plan(options.seed)
    lies = list(plan.lies if options.all_lies else () if options.honest else plan.drawn)
    if options.lies is not None:
        lies = options.lies.replace(",", " ").split()
    try:
        service = Service(plan, lies)
        listener = listen(options.port)
    except LookupError as error:
        parser.error(str(error))
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {options.port} ({error}); --port 0 picks a free one")
    if options.with_parent:
        threading.Thread(target=exit_with_parent, daemon=True).start()

    import uvicorn

    from lab.web import TOKENS, build_app

    # A long keep-alive, so that no client meets a connection just as it is closed.
    config = uvicorn.Config(
        build_app(service), access_log=False, log_level="warning", lifespan="off", ws="none", timeout_keep_alive=600
    )
    config.load()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    headers, other = ({"Authorization": f"Bearer {token}"} for token in TOKENS)
    print(
        json.dumps({"url": url, "spec": f"{url}/openapi.json", "headers": headers, "other_headers": other}), flush=True
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run(sockets=[listener])


if __name__ == "__main__":
    main()
