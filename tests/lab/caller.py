"""Plain requests to the lab of any seed, with names given by role."""

import itertools
import json
from urllib.parse import parse_qs, urlsplit

import httpx

from lab.service import Call

COUNTER = itertools.count()


def over_http(lab, client):
    plan = lab.plan()

    def send(key, ids, query, headers, body):
        route = plan["operations"][key]
        url = lab.url + route["path"].format_map(ids)
        return client.request(route["method"], url, params=query, headers={**lab.headers, **headers}, json=body)

    return Caller(plan, send, lab.switch)


def in_process(service):
    def send(key, ids, query, headers, body):
        reply = service.call(key, Call(ids, list(query.items()), httpx.Headers(headers), body))
        return httpx.Response(reply.status, json=reply.body, headers=reply.headers)

    return Caller(service.plan.summary(), send, service.switches.set)


class Caller:
    def __init__(self, plan, send, switch):
        self.plan, self.send, self.switch = plan, send, switch
        self.names, self.numbers = plan["names"], plan["numbers"]
        self.roles = {name: role for role, name in self.names.items()}
        self.vendor = self.rows("vendor.list", size=1)[0]["id"]

    def wire(self, values):
        return {self.names.get(role, role): value for role, value in values.items()}

    def plain(self, row):
        values = {self.roles[name]: value for name, value in row.items()}
        if "placement" in values:
            values["location"] = values.pop("placement")[self.names["spot"]]
        return values

    def gathered(self, query):
        """The query of the listing of assets, with its filters in the seed's shape."""
        paging = ("sort", "size", "cursor", "page", "offset")
        filters = self.wire({role: value for role, value in query.items() if role not in paging})
        holder, rest = self.names["filter"], {role: value for role, value in query.items() if role in paging}
        shapes = {
            "flat": filters,
            "deep_object": {f"{holder}[{name}]": value for name, value in filters.items()},
            "json": {holder: json.dumps(filters)},
        }
        return rest | shapes[self.plan["filtering"]]

    def call(self, key, id=None, body=None, headers=None, **query):
        ids = {"vendor_id": getattr(self, "vendor", None), **({key.split(".")[0] + "_id": id} if id else {})}
        if key == "asset.search" and self.plan["operations"][key]["method"] == "POST":
            body, query = query, {}
        elif key == "asset.list":
            query = self.gathered(query)
        return self.send(key, self.wire(ids), self.wire(query), headers or {}, body and self.wire(body))

    def row(self, response):
        assert response.is_success, response.text
        return self.plain(response.json()[self.plan["row_path"]] if self.plan["row_path"] else response.json())

    def body(self, resource, **values):
        mark = f"Mark{next(COUNTER)}x"
        required = {"vendor_id": self.vendor, "title": mark, "amount": 5}
        return (required if resource in ("invoice", "asset") else {"name": mark}) | values

    def make(self, resource, **values):
        for _ in range(20):
            response = self.call(f"{resource}.create", body=self.body(resource, **values))
            if response.status_code != 502:
                break
        return self.row(response)

    def read(self, resource, id):
        return self.row(self.call(f"{resource}.read", id))

    def write(self, key, **values):
        """Send the values through that operation, and return its response."""
        resource, action = key.split(".")
        body = self.body(resource, **values)
        if action == "batch":
            return self.call(key, body={"invoices": [self.wire(body)]})
        id = None if action == "create" else self.make(resource)["id"]
        for _ in range(20):
            response = self.call(key, id, values if action == "update" else body)
            if response.status_code != 502:
                break
        return response

    def written(self, key, **values):
        """The row as it reads back after that write."""
        response = self.write(key, **values)
        row = response.json()[self.names["invoices"]][0] if key.endswith("batch") else self.row(response)
        return self.read(key.split(".")[0], row["id"])

    def part(self, response, part):
        path = self.plan["envelope"][part]
        if self.plan["paging"] == "link_header" and part != "rows":
            return int(response.headers[path]) if part == "count" else response.links.get("next", {}).get("url")
        value = response.json()
        for step in filter(None, path.split(".")):
            value = value[step]
        return value

    def rows(self, key, **query):
        response = self.call(key, **query)
        assert response.status_code == 200, response.text
        return [self.plain(row) for row in self.part(response, "rows")]

    def onward(self, response, pages, seen):
        """The query that asks for the next page, or None after the last."""
        paging = self.plan["paging"]
        if paging in ("page", "offset"):
            return {paging: pages + 1 if paging == "page" else seen} if self.part(response, "more") else None
        given = self.part(response, "next")
        if given and paging != "cursor":
            given = parse_qs(urlsplit(given).query)[self.names["cursor"]][0]
        return {"cursor": given} if given else None

    def walk(self, key, size=200, **query):
        rows, onward, pages = [], {}, 0
        while onward is not None:
            response = self.call(key, size=size, **query, **onward)
            rows += [self.plain(row) for row in self.part(response, "rows")]
            pages += 1
            onward = self.onward(response, pages, len(rows))
        return rows
