"""JSON over HTTP/1.0 on loopback.

A trial starts the job's commands thousands of times, and importing even http.client would double its length.
"""

from __future__ import annotations

import json
import socket
from typing import Any, NamedTuple

Json = dict[str, Any]


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]  # names in lower case
    body: Any


def send(url: str, method: str, path: str, body: object = None, headers: dict[str, str] | None = None) -> Reply:
    """`path` may also be a link that begins with `url`."""
    address = url.removeprefix("http://").rstrip("/")
    content = b"" if body is None else json.dumps(body).encode()
    sent = {"Host": address, **(headers or {})}
    if content:
        sent |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
    lines = [f"{method} {path.removeprefix(url)} HTTP/1.0", *(f"{name}: {value}" for name, value in sent.items())]
    if not all(line.isascii() and line.isprintable() for line in lines):
        raise ValueError("a path or header holds a character that cannot be sent")
    host, _, port = address.partition(":")
    with socket.create_connection((host, int(port))) as connection, connection.makefile("rb") as stream:
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + content)
        head, _, text = stream.read().decode().partition("\r\n\r\n")
    status, *fields = head.split("\r\n")
    received = {name.lower(): value for name, _, value in (field.partition(": ") for field in fields)}
    is_json = text and "json" in received.get("content-type", "")
    return Reply(int(status.split()[1]), received, json.loads(text) if is_json else text)
