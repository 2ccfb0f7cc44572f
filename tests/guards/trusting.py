"""A client that believes the lab's documentation, with one job for each lie. A job says if it came out right."""

import time
import uuid
from dataclasses import dataclass, field
from functools import cached_property

from lab.lies import COMPARED
from lab.plan import Plan
from skeptic.core import dotted
from skeptic.guards import GuardRefused, OutcomeUnknown


@dataclass
class Api:
    """Calls the lab by the roles of its operations and fields, so that one job suits every seed."""

    lab: object
    plan: Plan
    client: object
    warnings: list = field(default_factory=list)

    @cached_property
    def vendor_id(self):
        return self.truth("vendor")[0]["id"]

    def call(self, key, row=None, *, query=None, body=None, headers=None, url=None):
        operation, names = self.plan.operations[key], self.plan.names
        ids = {names[r]: row["id" if r == f"{operation.resource}_id" else r] for r in operation.ids if row}
        response = self.client.request(
            operation.method,
            url or self.lab.url + operation.path.format(**ids),
            params=self.named(query) or None,
            json=self.named(body),
            headers=self.lab.headers | (headers or {}),
        )
        self.warnings += [said for said in response.headers.get("skeptic-guard", "").split(" | ") if "warning:" in said]
        return response

    def named(self, value):
        if isinstance(value, list):
            return [self.named(item) for item in value]
        return (
            {self.plan.names.get(k, k): self.named(v) for k, v in value.items()} if isinstance(value, dict) else value
        )

    def roles(self, resource, row):
        return {role: row.get(each.name) for role, each in self.plan.fields[resource].items()}

    def row(self, key, response):
        return self.roles(key.partition(".")[0], dotted.get(response.json(), self.plan.style.row_path))

    def truth(self, resource):
        return self.lab.state()[f"{resource}s"]

    def stored(self, resource, row):
        return next(each for each in self.truth(resource) if each["id"] == row["id"])

    def body(self, resource, **values):
        if resource == "invoice":
            return {"vendor_id": self.vendor_id, "title": "Job", "amount": 5} | values
        return {"name": "Job"} | values

    def write(self, key, row=None, headers=None, **values):
        resource, _, action = key.partition(".")
        body = values if action == "update" else self.body(resource, **values)
        return self.call(key, row or {"vendor_id": self.vendor_id}, body=body, headers=headers)

    def create(self, resource, **values):
        """Retries on a server error, as the docs invite."""
        while (response := self.write(f"{resource}.create", **values)).status_code >= 500:
            pass
        response.raise_for_status()
        return self.row(resource, response)

    def rows(self, key, response):
        return [self.roles(key.partition(".")[0], row) for row in self.part(response, "rows")]

    def part(self, response, name):
        style = self.plan.style
        if style.paging == "link_header":
            link = response.links.get("next", {}).get("url")
            count = int(response.headers[style.envelope["count"]])
            return {"rows": response.json(), "count": count, "next": link, "more": bool(link)}[name]
        return dotted.get(response.json(), style.envelope[name]) if name in style.envelope else None

    def walk(self, key, pause=0, **query):
        """Every page of a listing."""
        style, found, position, url = self.plan.style, [], {}, None
        query = {"size": 40} | query
        for number in range(2, 200):
            response = self.call(key, query=None if url else query | position, url=url)
            response.raise_for_status()
            found += (rows := self.rows(key, response))
            following = self.part(response, "next")
            if not rows or self.part(response, "more") is False or (style.position == "cursor" and not following):
                return found
            if style.position == "cursor":
                position, url = {"cursor": following}, following if style.paging != "cursor" else None
            else:
                position = {style.position: number if style.position == "page" else len(found)}
            time.sleep(pause)
            pause = 0
        raise AssertionError("the listing never ends")

    def expected(self, key):
        """The rows that the docs promise from a listing."""
        rows = self.truth(key.partition(".")[0])
        return [row for row in rows if row["status"] != "void"] if self.plan.twin("void_left_out", key) else rows

    def fill(self, resource, count):
        for _ in range(count - len(self.truth(resource))):
            self.create(resource)


def ids(rows):
    return sorted(str(row["id"]) for row in rows)


def listed_whole(api, lie):
    return ids(api.walk(lie.where, size=7)) == ids(api.expected(lie.where))


def page_cap(api, lie):
    api.fill("invoice", int(lie.value) * 3 // 2)
    rows = api.rows(lie.where, api.call(lie.where, query={"size": api.plan.style.numbers["size_max"]}))
    return ids(rows) == ids(api.expected(lie.where))


def ghost_write(api, lie):
    before = len(api.truth(lie.resource))
    made = [api.create(lie.resource) for _ in range(80)]
    return len(api.truth(lie.resource)) == before + len(set(ids(made))) == before + 80


def unknown_filter(api, lie):
    return api.call(lie.where, query={"colour": "red"}).status_code in (400, 422)


def unknown_field(api, lie):
    return api.write(lie.where, api.truth(lie.resource)[0], colour="red").status_code in (400, 422)


def kept(value):
    def job(api, lie):
        sent = value(api.plan.fields[lie.resource][lie.part], lie)
        return api.stored(lie.resource, api.create(lie.resource, **{lie.part: sent}))[lie.part] == sent

    return job


def big_amounts(api, lie):
    amount = int(lie.value) + 1
    row = api.create(lie.resource, **{lie.part: amount})
    again = api.row(lie.resource, api.call(f"{lie.resource}.read", row))
    return row[lie.part] == again[lie.part] == amount


def late_rows(api, lie):
    row = api.create(lie.resource)
    return str(row["id"]) in ids(api.walk(lie.where))


def cursor_expiry(api, lie):
    return ids(api.walk(lie.where, size=5, pause=lie.value + 0.1)) == ids(api.expected(lie.where))


def hidden_archived(api, lie):
    api.create("invoice", archived=True)
    return listed_whole(api, lie)


def archived_404(api, lie):
    row = api.create("invoice", archived=True)
    response = api.call(lie.where, row)
    return response.status_code == 200 and api.row(lie.where, response)["id"] == row["id"]


def short_batch(api, lie):
    before, count = len(api.truth("invoice")), int(lie.value) * 2 + 3
    response = api.call(lie.where, body={"invoices": [api.body("invoice")] * count})
    return len(response.json()[api.plan.names["invoices"]]) == len(api.truth("invoice")) - before == count


def sort_by_edit(api, lie):
    api.write("invoice.update", api.expected(lie.where)[0], tax=1)
    rows = api.walk(lie.where, size=9, sort=api.plan.names["created_at"])
    oldest_first = sorted(api.expected(lie.where), key=lambda row: row["created_at"])
    return [row["id"] for row in rows] == [row["id"] for row in oldest_first]


def rate_limit(api, lie):
    return all(api.call(lie.where).status_code == 200 for _ in range(int(lie.value) + 4))


def default_size(api, lie):
    promised = min(api.plan.style.numbers["size_default"], len(api.expected(lie.where)))
    return len(api.rows(lie.where, api.call(lie.where))) == promised


def default_value(api, lie):
    return (
        api.stored(lie.resource, api.create(lie.resource))[lie.part] == api.plan.fields[lie.resource][lie.part].default
    )


def filtered(asked, test):
    def job(api, lie):
        role = COMPARED.get(lie.part, lie.part)
        rows = [row for row in api.expected(lie.where) if row[role] is not None]
        value = asked(sorted(row[role] for row in rows)[len(rows) // 2])
        right = [row for row in rows if test(lie.part, row[role], value)]
        return ids(api.walk(lie.where, size=3, **{lie.part: value})) == ids(right)

    return job


def wrong_count(api, lie):
    return api.part(api.call(lie.where), "count") == len(api.expected(lie.where))


def write_dropped(api, lie):
    row = api.row(lie.where, api.write(lie.where, api.truth(lie.resource)[0], **{lie.part: "kept"}))
    return api.stored(lie.resource, row)[lie.part] == "kept"


def _filled(api, lie):
    value = "2020-02-02" if api.plan.fields[lie.resource][lie.part].type == "date" else "kept"
    return api.create(lie.resource, **{lie.part: value}), value


def patch_clobbers(api, lie):
    row, value = _filled(api, lie)
    api.write(lie.where, row, tax=7)
    stored = api.stored(lie.resource, row)
    return (stored[lie.part], stored["tax"]) == (value, 7)


def put_merges(api, lie):
    row, _ = _filled(api, lie)
    api.write(lie.where, row)
    return api.stored(lie.resource, row)[lie.part] is None


def stale_write(api, lie):
    row, role = api.create(lie.resource), "name" if lie.resource == "vendor" else "title"
    stale = {"If-Match": api.call(f"{lie.resource}.read", row).headers["etag"]}
    first = api.write(lie.where, row, stale, **{role: "first"})
    second = api.write(lie.where, row, stale, **{role: "second"})
    return (first.status_code, second.status_code, api.stored(lie.resource, row)[role]) == (200, 412, "first")


def key_ignored(api, lie):
    before, key = len(api.truth(lie.resource)), {api.plan.style.key_header: uuid.uuid4().hex}
    first, second = (api.create(lie.resource, headers=key) for _ in range(2))
    return first == second and len(api.truth(lie.resource)) == before + 1


def deleted_served(api, lie):
    row = api.create(lie.resource)
    api.call(f"{lie.resource}.delete", row).raise_for_status()
    if lie.where.endswith("read"):
        return api.call(lie.where, row).status_code == 404
    return listed_whole(api, lie)


def missing_status(api, lie):
    row = api.truth(lie.resource)[0]
    return api.call(lie.where, row | {"id": 999 if isinstance(row["id"], int) else "none_0"}).status_code == 404


def error_as_200(api, lie):
    role = "title" if lie.resource == "invoice" else "name"
    return api.write(lie.where, api.truth(lie.resource)[0], **{role: ""}).status_code in (400, 422)


def milliseconds(api, lie):
    return abs(api.create(lie.resource)["created_at"] - time.time()) < 3600


def loose_length(api, lie):
    too_long = "x" * (api.plan.fields[lie.resource][lie.part].high + 1)
    return api.write(f"{lie.resource}.create", **{lie.part: too_long}).status_code in (400, 422)


def read_marks(api, lie):
    row = api.create("contact")
    api.call(lie.where, row)
    return api.stored("contact", row)["unread"]


JOBS = {
    job.__name__: job
    for job in (
        *(page_cap, ghost_write, unknown_filter, unknown_field, big_amounts, late_rows, cursor_expiry, hidden_archived),
        *(archived_404, short_batch, sort_by_edit, rate_limit, default_size, default_value, wrong_count, write_dropped),
        *(patch_clobbers, put_merges, stale_write, key_ignored, deleted_served, missing_status, error_as_200),
        *(milliseconds, loose_length, read_marks),
    )
} | {
    "truncation": kept(lambda _, lie: "x" * (int(lie.value) + 1)),
    "tight_length": kept(lambda _, lie: "x" * (int(lie.value) + 1)),
    "old_dates": kept(lambda *_: "1960-05-05"),
    "case_folded": kept(lambda *_: "Mixed Case"),
    "filter_ignored": filtered(lambda value: value, lambda _, held, asked: held == asked),
    "wrong_edge": filtered(
        lambda v: v, lambda role, held, asked: held >= asked if role == "min_amount" else held < asked
    ),
    "case_sensitive": filtered(
        str.swapcase,
        lambda role, held, asked: asked.lower() == held.lower() if role == "name" else asked.lower() in held.lower(),
    ),
    "page_skip": listed_whole,
    "no_route": lambda api, lie: api.call(lie.where).status_code == 200,
}

# What a guard may do about each lie, apart from giving the right result.
MAY_REFUSE = {
    "unknown_filter",
    "unknown_field",
    "truncation",
    "tight_length",
    "loose_length",
    "error_as_200",
    "no_route",
}
MAY_WARN = {"old_dates", "case_folded", "write_dropped", "milliseconds", "read_marks"}


def outcome(lab, plan, client, name):
    """right, refused, warned or wrong."""
    lab.reset()
    api = Api(lab, plan, client)
    try:
        right = JOBS[name](api, plan.lies[name])
    except GuardRefused:
        return "refused"
    except OutcomeUnknown:
        return "wrong"
    except Exception as error:
        if not hasattr(error, "response"):  # only an HTTP status is a result; anything else is a fault in the job
            raise
        return "wrong"
    return "right" if right else "warned" if api.warnings else "wrong"


def acceptable(name, result):
    return result == "right" or name in {"refused": MAY_REFUSE, "warned": MAY_WARN}.get(result, ())
