"""What each operation does. Nothing here knows of sockets, so another face can call `Service.call` too."""

from __future__ import annotations

import re
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from lab import listing
from lab.checks import Invalid, Refusal, read_body, read_query
from lab.plan import KEY_MAX, RESOURCES, Json, Operation, Plan
from lab.store import OPENING, Row, Store
from lab.switches import Switches

SIDE_REPLIES: dict[str, Json] = {
    "rates.read": {"base": "USD", "eur": 0.92, "gbp": 0.79, "timestamp": OPENING // 1000},
    "account.read": {"company": "Example Trading", "currency": "USD"},
}
# What becomes of a value on its way into the store.
CHANGES: dict[str, Callable[[Any], Any]] = {
    "trimmed": str.strip,
    "case_folded": str.lower,
    "spaces_trimmed": str.strip,
    "ascii_only": lambda text: text.encode("ascii", "replace").decode(),
    "lines_joined": lambda text: re.sub(r"\r?\n", " ", text),
    "doubles": lambda number: int(float(number)),
    "zone_dropped": lambda text: re.sub(r"[+-]\d\d:\d\d$", "Z", text),
}


@dataclass
class Call:
    """One request, with every name as the description spells it."""

    ids: Mapping[str, object] = field(default_factory=dict)
    query: Sequence[tuple[str, Any]] = ()
    headers: Mapping[str, str] = field(default_factory=dict)  # lower-case names
    body: Any = None
    caller: str = ""  # rate limits and idempotency keys are kept apart by this
    origin: str = ""  # what links to further pages begin with


@dataclass
class Reply:
    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)


class Service:
    def __init__(self, plan: Plan, lies: Iterable[str]) -> None:
        self.plan = plan
        self.switches = Switches(plan, lies)
        self.reset()

    def reset(self, draw: int | None = None) -> None:
        """Back to the starting rows and the start of each seeded sequence. The switches stay as they are."""
        self.store = Store(self.plan)
        self._failures = self.plan.style.rng("failures" if draw is None else f"failures {draw}")
        self._hints = self.plan.style.rng("retry-after")
        self._recent: dict[tuple[str, str], deque[float]] = defaultdict(deque)
        self._replays: dict[tuple[object, ...], tuple[Json, Reply]] = {}

    def call(self, key: str, call: Call) -> Reply:
        operation = self.plan.operations[key]
        if operation.method != "GET" and not operation.reads_body:
            self.store.writes += 1
        try:
            if self.switches.at("no_route", key):
                raise Refusal(404, "not_found", "no such route")
            self._throttle(key, call.caller)
            query = read_query(self.switches, operation, call.query, call.body)
            if operation.resource not in RESOURCES:
                return Reply(200, dict(SIDE_REPLIES[key]))
            if operation.action in ("list", "search"):
                return self._list(operation, call, query)
            actions = {"create": self._create, "batch": self._batch, "read": self._read, "delete": self._delete}
            return actions.get(operation.action, self._edit)(operation, call)
        except Invalid as invalid:
            status = 200 if self.switches.at("error_as_200", key) else self.plan.style.numbers["refusal"]
            return Reply(status, Refusal(status, "invalid_request", str(invalid)).body)
        except Refusal as refusal:
            return Reply(refusal.status, refusal.body, refusal.headers)

    def _throttle(self, key: str, caller: str) -> None:
        allowed = self.switches.number("rate_limit", key)
        if not allowed:
            return
        recent, now = self._recent[key, caller], time.monotonic()
        while recent and recent[0] <= now - 1:
            recent.popleft()
        if len(recent) >= allowed:
            hinted = self.plan.twin("rate_limit", key) or self._hints.random() < 0.5
            raise Refusal(429, "rate_limited", "too many requests", {"Retry-After": "1"} if hinted else {})
        recent.append(now)

    def _list(self, operation: Operation, call: Call, query: Json) -> Reply:
        style = self.plan.style
        if not operation.paged:
            vendor = self._row(operation, call, "vendor")
            rows = listing.matching(self.switches, self.store, operation, query)
            shown = [self._shown(row) for row in rows if row.values["vendor_id"] == vendor.id]
            return Reply(200, {style.envelope["rows"]: shown} if style.envelope["rows"] else shown)

        page = listing.page(self.switches, self.store, operation, query)
        shown = [self._shown(row) for row in page.rows]
        onward = page.cursor
        if onward and style.paging != "cursor":
            pairs = {**dict(call.query), self.plan.names["cursor"]: onward}
            onward = f"{call.origin}{operation.path}?{urlencode(pairs)}"
        if style.paging == "link_header":
            link = {style.envelope["next"]: f'<{onward}>; rel="next"'} if onward else {}
            return Reply(200, shown, {style.envelope["count"]: str(page.count), **link})
        parts = {"rows": shown, "count": page.count, "more": page.more, "next": onward}
        body: Json = {}
        for part, path in style.envelope.items():
            outer, _, name = path.rpartition(".")
            (body.setdefault(outer, {}) if outer else body)[name] = parts[part]
        return Reply(200, body)

    def _read(self, operation: Operation, call: Call) -> Reply:
        row = self._row(operation, call, operation.resource)
        if self.switches.at("archived_404", operation.key) and row.values["archived"]:
            raise self._missing(operation, row.resource)
        reply = self._one(200, row)
        if self.switches.at("read_marks", operation.key):
            row.values["unread"] = False
        return reply

    def _delete(self, operation: Operation, call: Call) -> Reply:
        self.store.delete(self._row(operation, call, operation.resource))
        return Reply(204)

    def _create(self, operation: Operation, call: Call) -> Reply:
        parent = self._row(operation, call, "vendor").id if operation.ids else None
        sent = self._accepted(operation, call.body)
        key = call.headers.get(self.plan.style.key_header.lower()) if operation.keyed else None
        if key is not None and not 1 <= len(key) <= KEY_MAX:
            raise Invalid(f"{self.plan.style.key_header} must be 1 to {KEY_MAX} characters long")
        slot = (call.caller, operation.key, parent, key)
        if slot in self._replays and not self.switches.at("key_ignored", operation.key):
            first, reply = self._replays[slot]
            if first != call.body:
                raise Refusal(409, "key_reused", "this key was used with another body")
            return reply

        values = self._defaults(operation) | sent
        if parent is not None:
            values |= {"vendor_id": parent, "unread": True}
        reply = self._one(201, self.store.add(operation.resource, values))
        if key is not None:
            self._replays[slot] = (call.body, reply)
        chance = self.switches.number("ghost_write", operation.key)
        if chance and self._failures.random() < chance:
            raise Refusal(502, "bad_gateway", "the request was not processed")
        return reply

    def _batch(self, operation: Operation, call: Call) -> Reply:
        name, most = self.plan.names["invoices"], self.plan.style.numbers["batch_max"]
        if not isinstance(call.body, dict) or list(call.body) != [name]:
            raise Invalid(f"the body must be a JSON object whose only field is {name}")
        bodies = call.body[name]
        if not isinstance(bodies, list) or not 1 <= len(bodies) <= most:
            raise Invalid(f"{name} must be a list of 1 to {most} items")
        accepted = [self._defaults(operation) | self._accepted(operation, body) for body in bodies]
        kept = accepted[: int(self.switches.number("short_batch", operation.key)) or None]
        return Reply(201, {name: [self._shown(self.store.add(operation.resource, values)) for values in kept]})

    def _edit(self, operation: Operation, call: Call) -> Reply:
        row = self._row(operation, call, operation.resource)
        sent = self._accepted(operation, call.body)
        tags = {tag.strip() for tag in call.headers.get("if-match", "*").split(",")}
        if not tags & {"*", row.etag} and not self.switches.at("stale_write", operation.key):
            raise Refusal(412, "precondition_failed", "the row has changed since that ETag was given out")
        resets = self._defaults(operation) if operation.action == "replace" else {}
        if merged := self.switches.at("put_merges", operation.key):
            del resets[merged.part]
        if clobbered := self.switches.at("patch_clobbers", operation.key):
            resets[clobbered.part] = None
        row.values |= resets | sent
        row.revision += 1
        row.updated = self.store.now()
        return self._one(200, row)

    def _row(self, operation: Operation, call: Call, resource: str) -> Row:
        deleted_too = resource == operation.resource and bool(self.switches.at("deleted_served", operation.key))
        row = self.store.find(resource, call.ids.get(self.plan.names[f"{resource}_id"]), deleted_too)
        if row is None or (
            resource == "contact" and row.values["vendor_id"] != self._row(operation, call, "vendor").id
        ):
            raise self._missing(operation, resource)
        return row

    def _missing(self, operation: Operation, resource: str) -> Refusal:
        status = 410 if self.switches.at("missing_status", operation.key) else 404
        return Refusal(status, "not_found", f"no such {self.plan.names[resource]}")

    def _defaults(self, operation: Operation) -> Json:
        return {
            item.role: item.choices[1]
            if self.switches.at("default_value", operation.resource, item.role)
            else item.default
            for item in self.plan.writable(operation)
        }

    def _accepted(self, operation: Operation, body: object) -> Json:
        """The values that a body will leave in the row."""
        sent = read_body(self.switches, operation, body)
        is_checked = "vendor_id" in sent and not self.switches.at("dangling", operation.key)
        if is_checked and not self.store.find("vendor", sent["vendor_id"]):
            raise Invalid(self.plan.style.fill("{vendor_id} must be the id of an existing {vendor}"))
        if dropped := self.switches.at("write_dropped", operation.key):
            sent.pop(dropped.part, None)
        return {role: self._stored(operation.resource, role, value) for role, value in sent.items()}

    def _stored(self, resource: str, role: str, value: Any) -> Any:
        for name, change in CHANGES.items():
            if value is not None and self.switches.at(name, resource, role):
                value = change(value)
        if not isinstance(value, str):
            return value
        if length := self.switches.number("truncation", resource, role):
            value = value[: int(length)]
        year = self.switches.number("old_dates", resource, role)
        return None if year and int(value[:4]) < year else value

    def _shown(self, row: Row) -> Json:
        values = {**row.truth(), "deleted": row.deleted}
        if self.switches.at("cross_field", row.resource):
            values["total"] = values["amount"]
        if self.switches.at("milliseconds", row.resource):
            values["created_at"] = row.created // 1000
        big = self.switches.at("big_amounts", row.resource)
        if big and values[big.part] > big.value:
            values[big.part] = str(values[big.part])
        shown = {}
        for role, item in self.plan.fields[row.resource].items():
            outer, inner = item.shown_in or (item.name, None)
            shown[outer] = {inner: values[role]} if inner else values[role]
        return shown

    def _one(self, status: int, row: Row) -> Reply:
        shown, wrapper = self._shown(row), self.plan.style.row_path
        headers = {} if row.resource == "contact" else {"ETag": row.etag}
        return Reply(status, {wrapper: shown} if wrapper else shown, headers)
