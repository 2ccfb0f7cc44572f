"""What the API of a design answers. It knows nothing of sockets."""

import base64
import re

import jsonschema_rs

from tests.support.awkward.description import METHODS, PAGE_SIZE, describe, is_nested, path_of
from tests.support.awkward.store import Store


class Refused(Exception):
    """Holds a status and its reason."""


class Service:
    def __init__(self, design):
        self.design, self.store, self.description = design, Store(design), describe(design)
        self.lies = []  # replies that break the description: faults of the generator
        self.damaged = False  # an overlong value was stored
        self.failed_listings = 0
        self.creates_after_damage = 0  # since a listing first failed
        self._strangers = 12 * design.has("stranger")
        self._validators, self._cursors = {}, {}
        self._routes = [
            (METHODS[verb].upper(), re.compile(re.sub(r"\{\w+\}", "([^/]+)", path)), table, verb, path)
            for table in design.tables
            for verb in table.verbs
            for path in [path_of(design, table, verb)]
        ]

    def answer(self, method, path, query, body):
        for wanted, pattern, table, verb, template in self._routes:
            if method == wanted and (match := pattern.fullmatch(path)):
                operation = self.description["paths"][template][method.lower()]
                try:
                    status, reply = self._run(operation, table, verb, list(match.groups()), query, body)
                except Refused as refusal:
                    status, reply = refusal.args[0], {"error": refusal.args[1]}
                self._hold_to_docs(operation, status, reply)
                return status, reply
        return 405 if any(route[1].fullmatch(path) for route in self._routes) else 404, {"error": "No such route."}

    def _errors(self, schema, value):
        if id(schema) not in self._validators:
            self._validators[id(schema)] = jsonschema_rs.Draft7Validator(schema)
        return list(self._validators[id(schema)].iter_errors(value))

    def _hold_to_docs(self, operation, status, reply):
        documented = operation["responses"].get(str(status))
        is_wrong = not documented or (reply is not None and self._errors(_schema(documented), reply))
        if is_wrong and not self.damaged:
            self.lies.append(f"{operation['summary']} answered {status} {reply}")

    def _run(self, operation, table, verb, ids, query, body):
        design = self.design
        parent = self._find(table.parent, ids.pop(0)) if is_nested(design, table) else None
        row = self._find(table, ids[0], parent) if ids else None
        query = self._query(operation, query)
        if verb == "list":
            return 200, self._list(table, parent, query)
        if verb == "delete":
            self._delete(table, row)
            return design.deleted, {"deleted": True} if design.deleted == 200 else None
        status = 200
        if verb != "read":
            if verb == "create" and table is design.main and self.failed_listings:
                self.creates_after_damage += 1
            overlong = self._validate(operation, table, body)
            status, row = self._update(table, row, body) if row else self._create(table, parent, body)
            if overlong:
                self.damaged |= self.is_overlong(row)
                raise Refused(design.invalid, overlong)
        row.shown = True
        return status, {design.wrapper: row.data} if design.wrapper else row.data

    def _is_under(self, table, row, parent):
        return parent is None or row.data.get(table.link) in (None, parent.data[self.design.id])

    def _find(self, table, id, parent=None):
        row = self.store.rows[table.name].get(id)
        if row is None or not self._is_under(table, row, parent):
            raise Refused(404, f"No such {table.noun}.")
        return row

    def _query(self, operation, query):
        known = {each["name"]: each["schema"] for each in operation["parameters"] if each["in"] == "query"}
        values = {}
        for name, text in query.items():
            if name not in known:
                raise Refused(self.design.invalid, f"Unknown parameter {name}.")
            values[name] = int(text) if name != "cursor" and re.fullmatch(r"-?[0-9]{1,99}", text) else text
            if errors := self._errors(known[name], values[name]):
                raise Refused(self.design.invalid, f"{name}: {errors[0].message}")
        return values

    def _validate(self, operation, table, body):
        """Refuse a bad body. One that is only overlong is refused too late, so its reason is returned."""
        design = self.design
        errors = self._errors(_schema(operation["requestBody"]), body)
        reasons = [f"{'.'.join(map(str, each.instance_path)) or 'body'}: {each.message[-200:]}" for each in errors]
        if any(each.schema_path[-1] != "maxLength" for each in errors):
            raise Refused(design.invalid, "; ".join(reasons))
        if table.link in body and str(body[table.link]) not in self.store.rows[table.parent.name]:
            raise Refused(design.invalid, f"{table.link}: no such {table.parent.noun}")
        return "; ".join(reasons)

    def is_overlong(self, row):
        main = self.design.main
        return self.design.has("overlong") and len(row.data[main.text]) > main.fields[main.text]["maxLength"]

    def is_final(self, row):
        return bool(self.design.state) and row.data.get(self.design.state) == self.design.final

    def _list(self, table, parent, query):
        design = self.design
        rows = [row for row in self.store.rows[table.name].values() if self._is_under(table, row, parent)]
        if table is design.main and any(map(self.is_overlong, rows)):
            self.failed_listings += 1
            raise Refused(500, "Internal server error.")
        more, size = {"total": len(rows)}, query.get(design.size, PAGE_SIZE)
        if design.paging == "cursor":
            rows, more = self._after(rows, query.get("cursor"), size)
        elif design.paging:
            start = query.get("offset", (query.get("page", 1) - 1) * size)
            rows = rows[start : start + size]
        for row in rows:
            row.shown = True
        page = [row.data for row in rows]
        return {design.envelope: page, **more} if design.envelope else page

    def _after(self, rows, cursor, size):
        if cursor is not None and cursor not in self._cursors:
            raise Refused(self.design.invalid, "cursor: not one that was given out")
        rows = [row for row in rows if row.order > self._cursors.get(cursor, 0)]
        if len(rows) <= size:
            return rows, {}
        last = rows[size - 1].order
        cursor = base64.urlsafe_b64encode(f"row{last:06}".encode()).decode()
        self._cursors[cursor] = last
        return rows[:size], {"next_cursor": cursor}

    def _create(self, table, parent, body):
        design, store = self.design, self.store
        data = {name: schema["default"] for name, schema in table.fields.items() if "default" in schema} | body
        if parent:
            data[table.link] = parent.data[design.id]
        row = table.key and self._holder(table, data)
        if not row:
            status, row = 201, store.add(table, data)
        elif design.has("get_or_create"):
            return 200, row
        else:
            self._refuse_if_final(row)
            kept = {name: value for name, value in row.data.items() if name not in table.fields}
            store.change(table, row, {name: data[name] for name in table.fields if name in data} | kept)
            status = 201 if design.has("upsert_201") else 200
        self._side_effects(table, row, body)
        return status, row

    def _holder(self, table, data):
        """Under a parent in the path, a key is unique among the rows that are listed there."""
        links = (None, data.get(table.link))
        for row in self.store.rows[table.name].values():
            is_in_sight = not is_nested(self.design, table) or row.data.get(table.link) in links
            if is_in_sight and row.data[table.key] == data[table.key]:
                return row
        return None

    def _update(self, table, row, body):
        self._refuse_if_final(row)
        if table.key in body and self._holder(table, row.data | body) not in (None, row):
            raise Refused(409, f"Another {table.noun} has this {table.key}.")
        self.store.change(table, row, row.data | body)
        self._side_effects(table, row, body)
        return 200, row

    def _side_effects(self, table, row, body):
        design, store = self.design, self.store
        if body.get(design.flag):
            for other in store.rows[table.name].values():
                if other is not row:
                    store.change(table, other, other.data | {design.flag: False})
        for name in body.get(design.labels, []):
            if all(tag.data["name"] != name for tag in store.rows[design.tags.name].values()):
                store.add(design.tags, {"name": name})
        if design.holder in body:
            held = body[design.holder]
            for id in held if isinstance(held, list) else [held]:
                if person := store.rows[design.people.name].get(str(id)):
                    store.change(design.people, person, person.data | {"placement": str(row.data[design.id])})

    def _refuse_if_final(self, row):
        if self.is_final(row):
            raise Refused(409, f"The {self.design.main.noun} is {self.design.final}.")

    def _delete(self, table, row):
        design, store, main = self.design, self.store, self.design.main
        id = row.data[design.id]
        rows = store.rows[main.name].values() if table is main.parent else []
        children = [each for each in rows if each.data.get(main.link) == id]
        if children and not design.has("cascade"):
            raise Refused(409, f"It still has {main.name}.")
        for each in (row, *children):
            self._refuse_if_final(each)
        for child in children:
            store.remove(main, child)
        store.remove(table, row)
        # A stranger takes an id the moment that it is free or never, so a read before a write is a sure defence.
        is_safe = not design.has("max_plus_one", "lowest_free") or store.next_number(table) == id
        if self._strangers and is_safe and store.random.random() < 0.35:
            self._strangers -= 1
            store.add_foreign(table)


def _schema(part):
    return part["content"]["application/json"]["schema"]
