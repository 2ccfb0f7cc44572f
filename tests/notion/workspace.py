"""A local Notion, after the reference for API version 2025-09-03 and the types of the official JavaScript SDK.

It has the surprises that the reference documents: search lags, times are whole minutes, what is in the trash can
still be read, a page of results may be short, and a write may be saved behind a 503. `lies` adds what it does not.
"""

import operator
import re
import threading
import time
import uuid

from tests.support.server import Response

TOKEN = "ntn_local0123456789abcdefghijklmnop"
LIES = {
    "text_cut": "a rich text property keeps only 1,500 characters",
    "email_unchecked": "an email of any length is accepted",
    "less_than_inclusive": "less_than also matches what is equal",
    "append_partial": "an append stores only its first 50 children",
    "users_size_ignored": "the list of users ignores page_size",
}
SEARCH_LAG = 0.5
LENGTHS = {"url": 2000, "email": 200, "phone_number": 200}
COMPARISONS = {"equals": operator.eq, "less_than": operator.lt, "greater_than_or_equal_to": operator.ge}
EMPTY = {"title": [], "rich_text": [], "multi_select": [], "checkbox": False}
PAGING = ("page_size", "start_cursor")


class Refusal(Exception):
    def __init__(self, message, status=400, code="validation_error", **more):
        self.response = Response(status, {"object": "error", "status": status, "code": code, "message": message} | more)


def need(condition, message):
    if not condition:
        raise Refusal(f"body failed validation: {message}")


def only(members, *names):
    need(isinstance(members, dict), "an object is expected")
    need(not members.keys() - set(names), f"{sorted(members.keys() - set(names))} should be not present")
    return members


def sized(value, kind, most, name):
    need(isinstance(value, kind), f"{name} has the wrong type")
    need(len(value) <= most, f"{name}.length should be ≤ `{most}`, instead was `{len(value)}`.")
    return value


def rich_text(items, name):
    stored = []
    for item in sized(items, list, 100, name):
        kind, member, most = ("equation", "expression", 1000) if "equation" in item else ("text", "content", 2000)
        text = sized(only(item, "type", kind)[kind][member], str, most, f"{name}.{kind}.{member}")
        stored.append({"type": kind, kind: {member: text}, "plain_text": text, "href": None})
    return stored


def text(content):
    return [{"text": {"content": content}}]


class Workspace:
    def __init__(self, *lies, failing_writes=0, longest_page=100):
        assert set(lies) <= LIES.keys()
        self.lies, self.failing_writes, self.longest_page = lies, failing_writes, longest_page
        self.objects, self.born, self.writes, self.lock = {}, {}, 0, threading.Lock()
        self.users = [
            {"object": "user", "id": str(uuid.uuid4()), "type": "bot", "name": f"Private bot {n}", "avatar_url": None}
            for n in range(7)
        ]
        top = {"type": "workspace", "workspace": True}
        self.parent, self.elsewhere = (self.add("page", top, properties={})["id"] for _ in range(2))
        for page in (self.parent, self.elsewhere):
            self.append({"children": [{"paragraph": {"rich_text": text("Private note")}}]}, page)
            columns = {"properties": {"Name": {"title": {}}}}
            database = self.create_database(
                {"parent": {"page_id": page}, "title": text("Private table"), "initial_data_source": columns}
            )
            for number in range(5):
                source = {"data_source_id": database["data_sources"][0]["id"]}
                self.create_page({"parent": source, "properties": {"Name": {"title": text(f"Private {number}")}}})
        self.born = dict.fromkeys(self.born, 0)

    def __call__(self, request):
        try:
            if request.headers.get("authorization") != f"Bearer {TOKEN}":
                raise Refusal("API token is invalid.", 401, "unauthorized")
            if request.headers.get("notion-version") != "2025-09-03":
                raise Refusal("Notion-Version header failed validation.", 400, "missing_version")
            with self.lock:
                return Response(200, self.answer(request))
        except Refusal as refusal:
            return refusal.response

    def answer(self, request):
        given = request.json if request.body else {name: values[0] for name, values in request.query.items()}
        for route, handler in (
            ("GET users", self.list_users),
            ("GET users/([^/]+)", self.get_user),
            ("POST search", self.search),
            ("GET (page|database|data_source|block)s/([^/]+)", lambda _, kind, id: self.get(kind, id)),
            ("POST databases", self.create_database),
            (
                "PATCH databases/([^/]+)",
                lambda body, id: self.edit("database", id) | self.trash(only(body, "in_trash"), id),
            ),
            ("POST data_sources/([^/]+)/query", self.query),
            ("POST pages", self.create_page_unreliably),
            ("PATCH pages/([^/]+)", self.update_page),
            ("GET blocks/([^/]+)/children", self.list_children),
            ("PATCH blocks/([^/]+)/children", self.append),
            ("PATCH blocks/([^/]+)", self.update_block),
            ("DELETE blocks/([^/]+)", lambda _, id: self.edit("block", id) | self.trash({"in_trash": True}, id)),
        ):
            if match := re.fullmatch(route, f"{request.method} {request.path.removeprefix('/v1/')}"):
                return handler(given, *match.groups())
        raise Refusal("Invalid request URL.", 400, "invalid_request_url")

    def add(self, kind, parent, **members):
        now = time.strftime("%Y-%m-%dT%H:%M:00.000Z", time.gmtime())
        made = {"object": kind, "id": str(uuid.uuid4()), "parent": parent, "created_time": now, "last_edited_time": now}
        self.objects[made["id"]], self.born[made["id"]] = made | {"in_trash": False} | members, time.monotonic()
        return self.objects[made["id"]]

    def get(self, kind, id):
        need(re.fullmatch(r"[0-9a-f]{32}", id.replace("-", "")), "the id should be a valid uuid")
        found = self.objects.get(str(uuid.UUID(id)))
        if found is None or found["object"] != kind:
            raise Refusal(f"Could not find {kind} with ID: {id}.", 404, "object_not_found")
        return found

    def lineage(self, found):
        """An object and its ancestors."""
        above = self.objects.get(found["parent"][found["parent"]["type"]])
        return [found, *(self.lineage(above) if above else ())]

    def is_live(self, found):
        return not any(each["in_trash"] for each in self.lineage(found))

    def edit(self, kind, id):
        found = self.get(kind, id)
        if not self.is_live(found):
            raise Refusal("Can't edit block that is archived. You must unarchive the block before editing.")
        return found

    def trash(self, body, id):
        self.objects[id]["in_trash"] = body.get("in_trash", False)
        return self.objects[id]

    def children(self, parent):
        return [each for each in self.objects.values() if parent["id"] in each["parent"].values()]

    def paged(self, rows, asked):
        """A cursor is the id of the next row, and outlives that row."""
        size, cursor = str(asked.get("page_size", 100)), asked.get("start_cursor")
        need(size.isdigit() and 1 <= int(size) <= 100, "page_size should be a number ≤ `100`")
        ids = [each["id"] for each in rows]
        need(cursor is None or cursor in ids, "start_cursor is invalid")
        rest = [each for each in rows[ids.index(cursor) if cursor else 0 :] if not each.get("in_trash")]
        size = min(int(size), self.longest_page)
        onward = rest[size]["id"] if len(rest) > size else None
        return {"object": "list", "results": rest[:size], "next_cursor": onward, "has_more": onward is not None}

    def list_users(self, asked):
        listed = self.paged(self.users, only(asked, *PAGING))
        return self.paged(self.users, {}) if "users_size_ignored" in self.lies else listed

    def get_user(self, _, id):
        user = next((each for each in self.users if each["id"] == id), None)
        if user is None:
            raise Refusal(f"Could not find user with ID: {id}.", 404, "object_not_found")
        return user

    def search(self, asked):
        only(asked, "query", "filter", "sort", *PAGING)
        only(asked.get("sort", {}), "timestamp", "direction")
        kind = only(asked.get("filter", {}), "property", "value").get("value")
        found = [
            each
            for each in reversed(self.objects.values())
            if each["object"] in ([kind] if kind else ["page", "data_source"])
            if self.is_live(each) and self.born[each["id"]] < time.monotonic() - SEARCH_LAG
            if asked.get("query", "")
            in str([each.get("title"), *(v.get("title") for v in each["properties"].values())])
        ]
        return self.paged(found, asked)

    def create_database(self, body):
        page = self.edit("page", only(body, "parent", "title", "initial_data_source")["parent"]["page_id"])
        title = rich_text(body.get("title", []), "title")
        database = self.add("database", {"type": "page_id", "page_id": page["id"]}, title=title)
        columns = {
            name: {"id": f"p{place}", "name": name, "type": next(iter(column))} | column
            for place, (name, column) in enumerate(body["initial_data_source"]["properties"].items())
        }
        parent = {"type": "database_id", "database_id": database["id"]}
        source = self.add("data_source", parent, title=title, properties=columns)
        database["data_sources"] = [{"id": source["id"], "name": "".join(each["plain_text"] for each in title)}]
        return database

    def values(self, source, given):
        stored = {}
        for name, value in given.items():
            need(name in source["properties"], f"{name} is not a property that exists.")
            column = source["properties"][name]
            kind = column["type"]
            need(kind in value, f"{name} is expected to be {kind}.")
            stored[name] = {"id": column["id"], "type": kind, kind: self.value(name, kind, value[kind])}
        return stored

    def value(self, name, kind, value):
        if kind in ("title", "rich_text"):
            value = rich_text(value, name)
            if "text_cut" in self.lies and kind == "rich_text" and value and "text" in value[0]:
                return rich_text(text(value[0]["plain_text"][:1500]), name)
        elif kind == "multi_select":
            need(all("," not in sized(each["name"], str, 100, name) for each in sized(value, list, 100, name)), name)
            return [{"id": each["name"], "name": each["name"], "color": "default"} for each in value]
        elif kind in LENGTHS and value is not None:
            is_unchecked = kind == "email" and "email_unchecked" in self.lies
            need(sized(value, str, 10**6 if is_unchecked else LENGTHS[kind], name), f"{name} should be populated")
        else:
            need(type(value) in ((bool,) if kind == "checkbox" else (int, float, type(None))), f"{name} has a bad type")
        return value

    def create_page(self, body):
        source = self.edit("data_source", only(body, "parent", "properties")["parent"]["data_source_id"])
        blank = {
            name: {"id": each["id"], "type": each["type"], each["type"]: EMPTY.get(each["type"])}
            for name, each in source["properties"].items()
        }
        parent = {"type": "data_source_id", "data_source_id": source["id"]}
        return self.add("page", parent, properties=blank | self.values(source, body["properties"]))

    def create_page_unreliably(self, body):
        page = self.create_page(body)
        self.writes += 1
        if self.failing_writes and self.writes % self.failing_writes == 0:
            more = {"additional_data": {"committed_resource_id": page["id"]}}
            raise Refusal("Notion is unavailable.", 503, "service_unavailable", **more)
        return page

    def update_page(self, body, id):
        page, source = self.lineage(self.edit("page", id))[:2]
        given = only(body, "properties", "in_trash").get("properties", {})
        page["properties"] = page["properties"] | self.values(source, given)
        return self.trash(body, id)

    def query(self, asked, id):
        source = self.get("data_source", id)
        only(asked, "filter", "sorts", "in_trash", *PAGING)
        rows = self.children(source)[::-1]

        def cell(row, name):
            return row["properties"][name][source["properties"][name]["type"]]

        for condition in only(asked.get("filter", {}), "and").get("and", []):
            need(condition["property"] in source["properties"], "Could not find property")
            name, kind = condition["property"], source["properties"][condition["property"]]["type"]
            [(comparison, wanted)] = condition[kind].items()
            self.value(name, kind, wanted)
            is_loose = comparison == "less_than" and "less_than_inclusive" in self.lies
            test = operator.le if is_loose else COMPARISONS[comparison]
            rows = [row for row in rows if cell(row, name) is not None and test(cell(row, name), wanted)]
        for sort in asked.get("sorts", []):
            name = sort["property"]
            need(name in source["properties"], "Could not find sort property")
            filled = [row for row in rows if cell(row, name) is not None]
            filled.sort(key=lambda row, name=name: cell(row, name), reverse=sort["direction"] == "descending")
            rows = filled + [row for row in rows if cell(row, name) is None]
        return self.paged(rows, asked)

    def list_children(self, asked, id):
        def as_block(child):
            if child["object"] == "block":
                return child
            title = {"title": "".join(each["plain_text"] for each in child["title"])}
            block = {name: child[name] for name in ("id", "parent", "created_time", "in_trash")}
            return block | {"object": "block", "type": "child_database", "child_database": title}

        return self.paged([as_block(each) for each in self.children(self.get("page", id))], only(asked, *PAGING))

    def append(self, body, id):
        parent = {"type": "page_id", "page_id": self.edit("page", id)["id"]}
        children = sized(only(body, "children").get("children"), list, 100, "children")
        texts = [
            rich_text(only(each, "paragraph").get("paragraph", {}).get("rich_text"), "rich_text") for each in children
        ]
        texts = texts[:50] if "append_partial" in self.lies else texts
        made = [self.add("block", parent, type="paragraph", paragraph={"rich_text": each}) for each in texts]
        return {"object": "list", "results": made, "next_cursor": None, "has_more": False}

    def update_block(self, body, id):
        block = self.edit("block", id)
        if only(body, "paragraph"):
            block["paragraph"] = {"rich_text": rich_text(body["paragraph"].get("rich_text"), "rich_text")}
        return block
