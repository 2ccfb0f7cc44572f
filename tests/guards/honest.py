"""Seeded honest services of every paging style, each met through the guards of findings that are false of it."""

import copy
import random
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import urlencode

import httpx

from skeptic.contract.load.document import from_document
from skeptic.core.listing import Listing
from skeptic.guards import GuardedTransport, GuardRefused
from skeptic.publish.guards import compile_guards
from tests.guards.findings import finding, report_of
from tests.guards.shop import DOCUMENT
from tests.support.server import Response, serve

LIST, CREATE, READ = "GET /items", "POST /items", "GET /items/{id}"
UPDATE, DELETE = "PATCH /items/{id}", "DELETE /items/{id}"
STYLES = ("none", "page", "offset", "cursor", "last_id", "link", "header")
POSITIONS = {"none": None, "page": "page", "offset": "offset"}
SORTS = {"price": {"field": "price", "descending": False}, "-price": {"field": "price", "descending": True}}
KNOWN = ["page", "offset", "after", "per_page", "name", "min_price", "sort"]
# Their guards may answer a call with a refusal. No other may.
REFUSING = {"value_truncated", "constraint_unenforced", "update_clobbers", "operation_missing"}


def false_findings(rng, position):
    field, number = rng.choice(["name", "colour"]), rng.choice(["price", "weight"])  # the second of each is wrong
    return [
        finding("limit_capped", LIST, "per_page", rng.randint(2, 7)),
        finding("default_differs", LIST, "per_page", default=10, location="query"),
        replace(finding("unknown_parameter_accepted", LIST, location="query", known=KNOWN), basis="omission"),
        finding("parameter_ignored", LIST, "name", role="filter", field=field),
        finding("parameter_ignored", LIST, "min_price", role="range", field=number, side="lower"),
        finding("parameter_ignored", LIST, "per_page", role="size"),
        finding("bound_differs", LIST, "min_price", field=number, side="lower", inclusive=True),
        finding("match_differs", LIST, "name", field=field, match="exact", ignore_case=False),
        finding("order_differs", LIST, "sort", sorts=SORTS),
        finding("pagination_unstable", LIST, position, fault=rng.choice(["skips", "repeats", "loses_filter"])),
        finding("count_differs", LIST, "total", place="total", role="total"),
        finding("cursor_expires", LIST, position, status=rng.choice([200, 400])),
        finding("rows_hidden", LIST, "hidden", flag={"hidden": True}),
        finding("delete_incomplete", LIST, delete=DELETE),
        finding("delete_incomplete", READ, delete=DELETE),
        finding("value_truncated", CREATE, "name", 1),
        finding("value_coerced", CREATE, "name", field="name"),
        finding("write_ignored", UPDATE, "price", field="price"),
        finding("update_clobbers", UPDATE, "name", field="name"),
        finding("replace_merges", UPDATE, "tags", field="tags", appends=True),
        finding("precondition_ignored", UPDATE, "If-Match", location="header"),
        finding("read_lags", READ, None, writes=[CREATE]),
        finding("error_after_commit", CREATE, statuses=[503], role="create"),
        finding("not_idempotent", CREATE, "Idempotency-Key", location="header"),
        finding("batch_partial", UPDATE, "tags", 1),
        finding("rate_limit_differs", "*", None, 100_000, seconds=1),
        finding("status_differs", READ, situation="missing", documented=404, actual=200),
        finding("status_differs", READ, situation="exists", documented=200, actual=404),
        finding("error_in_success", READ),
        finding("schema_differs", READ, "price", field="price", expected="integer", found="string"),
        finding("operation_missing", READ, status=404),
        finding("constraint_unenforced", CREATE, "price", location="body", rules={"maximum": 15}),
        finding("requirement_undocumented", CREATE, "tags", location="body", rules={"required": True}),
        finding("annotation_false", READ),
        finding("unit_differs", READ, "price", field="price", factor=1000),
    ]


def _row(rng):
    name, colour = rng.choice(["a", "b", "cc"]), rng.choice(["red", "blue"])
    return {"name": name, "colour": colour, "price": rng.randrange(20), "weight": rng.randrange(-90, -50)}


class Service:
    """Two workspaces, whose ids collide and are used again."""

    def __init__(self, rng, style):
        self.style, self.position = style, POSITIONS.get(style, "after")
        self.counts, self.says_more, first = rng.random() < 0.5, rng.random() < 0.5, rng.randrange(2)
        self.spaces = {who: [{"id": n, **_row(rng)} for n in range(first, rng.randrange(18))] for who in "xy"}

    def listing(self, id):
        return Listing(
            *(LIST, "data", id, "link" if self.style == "header" else self.style),
            size=None if self.style == "none" else "per_page",
            position=self.position,
            next={"cursor": "next", "link": "next", "header": "header:link"}.get(self.style),
            total="total" if self.counts else None,
            has_more="more" if self.says_more else None,
        )

    def __call__(self, request):
        query = {name: values[0] for name, values in request.query.items()}
        rows = self.spaces[request.headers.get("x-runtime-date") or query["realm"]]
        if request.path == "/items" and request.method == "GET":
            return self.page(rows, query, request)
        if request.method == "POST":
            rows.append({"id": max((row["id"] for row in rows), default=0) + 1, **request.json})
            return Response(201, rows[-1])
        row = next((row for row in rows if request.path == f"/items/{row['id']}"), None)
        if row is None:
            return Response(404, {"error": "no such item"})
        if request.method == "DELETE":
            rows.remove(row)
            return Response(204)
        row.update(request.json if request.method == "PATCH" else {})
        return Response(200, {"name": row["name"]} if "fields" in query else row)

    def page(self, rows, query, request):
        rows = [row for row in rows if all(query.get(name) in (None, row[name]) for name in ("name", "colour"))]
        rows = [row for row in rows if row["price"] >= int(query.get("min_price", 0))]
        if "sort" in query:
            rows.sort(key=lambda row: row["price"], reverse=query["sort"] == "-price")
        size, at = 99 if self.style == "none" else int(query.get("per_page", 10)), query.get(self.position)
        if at is None:
            start = 0
        elif self.style == "last_id":
            start = [str(row["id"]) for row in rows].index(at) + 1
        else:
            start = (int(at) - 1) * size if self.style == "page" else int(at)
        more = start + size < len(rows)
        body = {"data": rows[start : start + size]}
        body |= ({"total": len(rows)} if self.counts else {}) | ({"more": more} if self.says_more else {})
        link = f"http://{request.headers['host']}/items?{urlencode(query | {'after': start + size})}"
        if self.style in ("cursor", "link"):
            body["next"] = None if not more else link if self.style == "link" else str(start + size)
        return Response(200, body, {"Link": f'<{link}>; rel="next"'} if more and self.style == "header" else {})


def walk(client, service, query, headers):
    """Every row that a client gets by paging as the docs say."""
    rows, url = [], "/items"
    for page in range(2, 60):
        response = client.get(url, params=query, headers=headers).raise_for_status()
        body = response.json()
        rows += body["data"]
        if service.style in ("link", "header"):
            url, query = body.get("next") or response.links.get("next", {}).get("url"), None
            lead = url
        else:
            last = body["data"][-1]["id"] if body["data"] else None
            lead = {"page": page, "offset": len(rows), "cursor": body.get("next"), "last_id": last}.get(service.style)
            query = query | {service.position: lead}
        if lead is None or not body["data"] or body.get("more") is False:
            return rows, body["total"] if service.counts else None
    raise AssertionError("the walk does not end")


@contextmanager
def stage():
    place = SimpleNamespace(service=None, contract=from_document(DOCUMENT))
    with serve(lambda request: place.service(request)) as server, httpx.HTTPTransport(verify=False) as place.inner:
        place.url = server.url
        yield place


def _step(rng):
    """One thing that a client does, for one workspace, which a header or a parameter names."""
    who, path = rng.choice("xy"), f"/items/{rng.choice([1, 2, rng.randrange(18)])}"
    query, headers = ({"realm": who}, {}) if rng.random() < 0.5 else ({}, {"X-Runtime-Date": who})
    filters = {"name": rng.choice("abz"), "min_price": rng.randrange(20), "sort": rng.choice(list(SORTS))}
    filters |= {"per_page": rng.randint(1, 12), "colour": "red"}
    asked = query | {name: value for name, value in filters.items() if rng.random() < 0.45}
    method, url, body, more = rng.choice(
        [
            *[("WALK", "", None, {})] * 6,
            *[("GET", path, None, {}), ("GET", path, None, {"fields": "name"}), ("DELETE", path, None, {})],
            ("POST", "/items", _row(rng), {}),
            ("PATCH", path, rng.choice([{"price": rng.randrange(20)}, {"tags": ["a", "b"]}]), {}),
        ]
    )

    def act(client, service):
        if method == "WALK":
            return walk(client, service, asked, headers)
        response = client.request(method, url, params=query | more, headers=headers, json=body)
        return response.status_code, response.content and response.json()

    return f"{method} {url} {asked if method == 'WALK' else (query, more, body)} {headers}", act


def meet(place, seed):
    """Does the same bare and guarded, on twin services, and counts the outcomes."""
    rng = random.Random(seed)
    bare = Service(rng, STYLES[seed % len(STYLES)])
    twin, pool = copy.deepcopy(bare), false_findings(rng, bare.position)
    # Each finding leads on each style once in 245 seeds.
    found = [pool.pop(seed // len(STYLES) % len(pool)), *rng.sample(pool, rng.choice([0, 2, 6]))]
    report = report_of(place.contract, place.url, *found)
    # A field that is no id may have been taken for one, except where the server itself pages by it.
    report.model.listings[LIST] = bare.listing(rng.choice(["id", "id", None if bare.style == "last_id" else "name"]))
    guards = GuardedTransport(compile_guards(report), place.inner, merge=rng.random() < 0.5)
    plain, guarded = (httpx.Client(base_url=place.url, transport=each) for each in (place.inner, guards))
    tally = Counter()
    for said, act in (_step(rng) for _ in range(8)):
        told = f"seed {seed}, {bare.style}, {[(each.kind, each.parameter) for each in found]}: {said}"
        place.service = twin
        try:
            answer = act(guarded, twin)
        except GuardRefused as refusal:
            assert next(each.kind for each in found if each.id == refusal.guard) in REFUSING, f"{told}: {refusal}"
            tally["refused"] += 1
        else:
            place.service = bare
            assert answer == act(plain, bare), told
            tally["the same"] += 1
        assert twin.spaces == bare.spaces, told
    return tally
