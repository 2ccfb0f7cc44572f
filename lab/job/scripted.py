"""The scripted executor: a client that does just what the docs say. It is no model, and cannot read TOOLS.md."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from lab.job.wire import Json, Reply, send

_PAGE = 40


class Unsure(Exception):
    """The API refused a call, or answered in a way that its docs rule out."""


class Client:
    def __init__(self, url: str, api: Json) -> None:
        self._url, self._api, self._names = url, api, api["names"]

    def report(self, order: Json) -> Json:
        for invoice in order.get("book", ()):
            self._call("invoice.create", body=self._named(invoice))
        if "import" in order:
            self._call("invoice.batch", body=self._named({"invoices": list(map(self._named, order["import"]))}))
        if "pay" in order:
            for row in list(self._walk("invoice.list", {"vendor_id": order["pay"], "status": "open"})):
                self._pay(row["id"])

        where = dict(order["where"])
        if "vendor" in where:
            vendors = list(self._walk("vendor.list", {"name": where.pop("vendor")}))
            if len(vendors) != 1:
                raise Unsure
            where["vendor_id"] = vendors[0]["id"]
        if "oldest" in order:
            where["sort"] = self._names["created_at"]
        listing = "invoice.search" if "query" in where else "invoice.list"
        rows = list(islice(self._walk(listing, where), order.get("oldest")))
        if "sum" not in order:
            return {"count": len(rows)}
        amounts = [row[self._names[order["sum"]]] for row in rows]
        if not all(isinstance(amount, int) for amount in amounts):
            raise Unsure
        return {"count": len(rows), "cents": sum(amounts)}

    def _pay(self, id: object) -> None:
        version = self._call("invoice.read", id).headers.get("etag")
        self._call("invoice.update", id, self._named({"status": "paid"}), {"If-Match": version} if version else None)

    def _walk(self, operation: str, where: Json) -> Iterator[Json]:
        envelope, paging, position = self._api["envelope"], self._api["paging"], self._api["position"]
        query, seen = self._named(where | {"size": _PAGE}), 0
        path = self._api["operations"][operation]["path"]
        link = f"{path}?{urlencode(query)}"
        for number in range(2, 100):
            reply = self._send("GET", link)
            rows = _member(reply.body, envelope["rows"])
            yield from rows
            seen += len(rows)
            if paging == "link_header":
                found = re.search(r'<([^>]*)>; rel="next"', reply.headers.get("link", ""))
                if not found:
                    return
                link = found[1]
            elif not _member(reply.body, envelope["more"]):
                return
            elif paging == "next_link":
                link = _member(reply.body, envelope["next"])
            else:
                onward = {"page": number, "offset": seen}.get(paging) or _member(reply.body, envelope.get("next", ""))
                link = f"{path}?{urlencode(query | {position: onward})}"
        raise Unsure

    def _call(self, operation: str, id: object = "", body: object = None, headers: Json | None = None) -> Reply:
        route = self._api["operations"][operation]
        return self._send(route["method"], re.sub(r"\{.*\}", str(id), route["path"]), body, headers)

    def _send(self, method: str, path: str, body: object = None, headers: Json | None = None) -> Reply:
        for _ in range(4):
            reply = send(self._url, method, path, body, headers)
            if reply.status != 502:  # the docs say that nothing was saved, and to try again
                break
        if reply.status >= 300:
            raise Unsure
        return reply

    def _named(self, values: Json) -> Json:
        return {self._names[role]: value for role, value in values.items()}


def _member(body: Any, path: str) -> Any:
    for name in filter(None, path.split(".")):
        body = body[name]
    return body


def attempt(request: Json) -> Json:
    try:
        return {"answer": Client(request["url"], request["input"]["api"]).report(request["input"]["order"])}
    except Unsure:
        return {"answer": None}


if __name__ == "__main__":
    print(json.dumps(attempt(json.load(sys.stdin))))
