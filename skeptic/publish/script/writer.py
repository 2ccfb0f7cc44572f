"""Writes recorded calls as lines of Python, each after the lines that make the rows that it names."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from urllib.parse import parse_qsl

from skeptic.beliefs.report import Report
from skeptic.contract.model.resource import Resource
from skeptic.contract.operations import Operation
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.ledger.exchange import Exchange
from skeptic.ledger.privacy import MARK, hidden_names
from skeptic.ledger.store import Ledger
from skeptic.publish.script.origins import Origin, Origins, placeholders
from skeptic.targets.http import wire
from skeptic.targets.masking import MASKED

_UPDATES = 6  # of one row; a shared row may have had hundreds
_RUN = "skpscript"  # what the script replaces by its own mark


class Unscriptable(Exception):
    """Its message ends the sentence "There is no script, since"."""


@dataclass(frozen=True)
class Code:
    """An expression among data. Whatever else comes from the target is written as a literal."""

    text: str

    def __repr__(self) -> str:
        return self.text


def literal(value: Json) -> str:
    return ascii(value)


class Writer:
    def __init__(self, report: Report, ledger: Ledger, until: int) -> None:
        self.report, self.model, self.ledger = report, report.model, ledger
        self.origins = Origins(report.model, ledger, until)
        self.lines: list[str] = []
        self.listings: dict[str, Json] = {}
        self.creates: dict[str, Json] = {}
        self._rows: dict[Origin, str] = {}
        self._replies: list[tuple[str, Exchange]] = []
        self._names: Counter[str] = Counter()
        self._runs = [record.data["mark"] for record in ledger.records("mark")]
        self._unsettled = False

    def add(self, *lines: str) -> None:
        self.lines += lines

    def text(self) -> str:
        """The lines, with the marks of the recorded runs made into the script's."""

        def mark(old: re.Match[str]) -> str:
            return "".join(new.upper() if was.isupper() else new for was, new in zip(old[0], _RUN, strict=True))

        text = "\n".join(f"    {line}" for line in self.lines)
        text = re.sub("|".join(self._runs), mark, text, flags=re.IGNORECASE) if self._runs else text
        return MASKED.sub(f"{_RUN}-Secret-1", text)

    def name(self, words: str) -> str:
        stem = re.sub("[^a-z]+", "_", words.lower()).strip("_")[:24] or "row"
        self._names[stem] += 1
        return f"{stem}_{self._names[stem]}"

    def row(self, origin: Origin, before: int) -> str:
        """The variable of a new row like this one, as it was before that call."""
        if origin not in self._rows:
            request = self.request(origin.create)
            name = self._rows[origin] = self.name(origin.resource.name)
            self.add(f"{name} = made(call({request}))")
            updates = [each for each in origin.updates if each.seq < before and not each.call.headers]
            for update in updates[-_UPDATES:]:
                self.add(f"call({self.request(update)})")
        return self._rows[origin]

    def call(self, label: str, exchange: Exchange, how: str = "call") -> str:
        """The variable of the reply."""
        request, name = self.request(exchange), self.name(label)
        self.add(f"{name} = {how}({request})")
        self._replies.append((name, exchange))
        return name

    def step(self, label: str, exchange: Exchange) -> str:
        """A call that must go as it went, or nothing can be told."""
        name = self.call(label, exchange)
        origin = self.origins.target(exchange)
        if origin and origin.create.seq == exchange.seq and origin not in self._rows:
            self._rows[origin] = self.name(origin.resource.name)
            self.add(f"{self._rows[origin]} = made({name})")
        elif exchange.ok:
            self.add(f"ok({name})")
        return name

    def walk(self, exchange: Exchange, pages: int = 0, /, **inputs: Json) -> str:
        """An expression for the rows of the listing, from its first page."""
        request = self.first_page(exchange, **inputs)
        return f"walk({request}{f', pages={pages}' if pages else ''})"

    def first_page(self, exchange: Exchange, **inputs: Json) -> str:
        listing = self.model.listings.get(exchange.call.operation)
        if listing is None:
            raise Unscriptable("its evidence is not in a listing that the script could read")
        is_numbered = listing.paging in ("page", "offset")
        position = listing.position or ""
        start = (1 if listing.first is None else listing.first) if listing.paging == "page" else 0
        sent = exchange.call.body if listing.inputs == "body" else exchange.call.query
        if dotted.get(sent, position) is not ABSENT and position:
            inputs = {position: start if is_numbered else ABSENT, **inputs}
        return self.request(exchange, inputs)

    def settle(self) -> None:
        if self._unsettled:
            self.add("time.sleep(API['settle'])  # a listing may lag")
        self._unsettled = False

    def request(self, exchange: Exchange, inputs: dict[str, Json] | None = None) -> str:
        """The arguments of a call. `inputs` replaces some of a listing's."""
        call, operation = exchange.call, self.report.contract.operations.get(exchange.call.operation)
        if operation is None or operation.sent_as or call.operation in self.report.presented:
            raise Unscriptable("its calls are not recorded as they went over the wire")
        if call.link:
            raise Unscriptable("it rests on a link that the target gave")
        media = operation.body.media_type if operation.body and call.body is not ABSENT else "application/json"
        if "json" not in media and "*" not in media:
            raise Unscriptable("it needs a body that is not JSON")
        listing, resource = self.model.listings.get(call.operation), self.model.resource_of(call.operation)
        inputs, query, body = inputs or {}, dict(call.query), call.body
        for name, value in inputs.items():
            if listing and listing.inputs == "body":
                body = dotted.put(body, name, value)
            else:
                query[name] = value
        hidden = set(hidden_names(self.ledger).get(exchange.seq, ())) - set(inputs)
        is_write = operation.method not in ("GET", "HEAD") and not listing
        path = [self._segment(exchange, name, name in hidden, is_write) for name in placeholders(call.operation)]
        pairs: dict[str, Json] = {}
        for name, value in query.items():
            bound = self._bound(exchange, name, value, name in hidden)
            for key, text in _encoded(operation, name, bound):
                pairs[key] = [*_list(pairs[key]), text] if key in pairs else text
        body = self._body(exchange, body, "", hidden)
        headers = {k: self._header(k, v) for k, v in wire.header_fields(operation, call.headers).items()}
        headers |= {} if media == "application/json" or "*" in media else {"Content-Type": media}
        if listing:
            self._listing(call.operation)
        elif is_write:
            self._unsettled = True
            if resource and call.operation in (resource.create, *resource.batches):
                self._create(resource, exchange, has_own_parent=_has_code(path))
            elif not (_has_code(path[-1:]) and resource and call.operation in resource.operations):
                raise Unscriptable("it needs a write that is not to a row of the script's own")
        parts = {"path": path or ABSENT, "query": pairs or ABSENT, "body": body, "headers": headers or ABSENT}
        given = (f"{name}={literal(part)}" for name, part in parts.items() if part is not ABSENT)
        return ", ".join([literal(call.operation), *given])

    def field(self, origin: Origin, name: str, before: int) -> Code:
        return Code(f"get({self.row(origin, before)}, {literal(name)})")

    def _segment(self, exchange: Exchange, name: str, is_hidden: bool, is_write: bool) -> Json:
        value, bindings = exchange.call.path.get(name), self.model.bindings.get(exchange.call.operation, {})
        if origin := self.origins.in_path(exchange, name):
            return self.field(origin, origin.resource.key[bindings[name][1]], exchange.seq)
        if is_hidden or (is_write and name in bindings and not MARK.search(str(value))):
            raise Unscriptable("it names a row that Skeptic did not make")
        return value

    def _body(self, exchange: Exchange, value: Json, place: str, hidden: set[str]) -> Json:
        if isinstance(value, dict) and place not in hidden:
            return {k: self._body(exchange, v, f"{place}.{k}".lstrip("."), hidden) for k, v in value.items()}
        if isinstance(value, list) and place not in hidden:
            return [self._body(exchange, each, place, hidden) for each in value]
        return self._bound(exchange, place, value, place in hidden)

    def _bound(self, exchange: Exchange, name: str, value: Json, is_hidden: bool) -> Json:
        """The value, or the id of the script's own row in place of a recorded one."""
        if isinstance(value, list):
            return [self._bound(exchange, name, each, is_hidden) for each in value]
        if value is ABSENT or value is None or isinstance(value, bool | Code):
            return value
        resource = self.model.resource_of(exchange.call.operation)
        references = resource.references if resource else {}
        named = references.get(name) or references.get(dotted.last(name))
        earlier = [each for each in self.origins.all if each.create.seq < exchange.seq and each.resource.key]
        origin = self.origins.of(named, [value], exchange) if named else None
        if not origin and isinstance(value, str) and len(value) >= 8 and not MARK.search(value):
            origin = next((each for each in earlier if each.key[-1] == value), None)
        if not origin and is_hidden and named:
            origin = next((each for each in earlier if each.resource.name == named), None)
        if origin:
            return self.field(origin, origin.resource.key[-1], exchange.seq)
        if is_hidden and not (isinstance(value, str) and value.lower().startswith(tuple(self._runs))):
            parameter = self.report.contract.operations[exchange.call.operation].parameter(name)
            if not (parameter and value in (parameter.schema.enum or ())):
                raise Unscriptable("it needs a value from a row that Skeptic did not make")
        return value

    def _header(self, name: str, value: str) -> Json:
        for variable, exchange in self._replies:
            for given, text in exchange.headers.items():
                if text == value and given != "content-type":
                    return Code(f"{variable}.headers[{literal(given)}]")
        if "idempot" in name.lower():  # the recorded key would bring back the recorded reply
            return Code(f"unique({literal(value)})")
        return value

    def _listing(self, operation: str) -> None:
        style = asdict(self.model.listings[operation])
        wanted = ("rows", "id", "paging", "inputs", "position", "first", "next")
        self.listings[operation] = {name: style[name] for name in wanted if style[name] is not None}

    def _create(self, resource: Resource, exchange: Exchange, *, has_own_parent: bool) -> None:
        """Notes how the script removes what this call makes."""
        call = exchange.call
        how: dict[str, Json] = {"row": resource.envelope}
        given = [dotted.get(dotted.get(call.body, resource.wrapper), name) for name in resource.key]
        if not has_own_parent and any(each is not ABSENT and not MARK.search(str(each)) for each in given[-1:]):
            raise Unscriptable("it would create a row under a key that someone else's may have")
        parents = len(placeholders(resource.delete or "")) - len(resource.key)
        is_marked = MARK.search(json.dumps([call.path, call.body], default=str).lower())
        if resource.delete and resource.key and is_marked and 0 <= parents <= len(call.path):
            how |= {"delete": resource.delete, "parents": parents, "key": resource.key}
            how |= {"batch": True} if call.operation in resource.batches else {}
            listings = (self.model.listings[each] for each in resource.lists if each in self.model.listings)
            fit = (each for each in listings if len(placeholders(each.operation)) == parents)
            if listing := next((each for each in fit if each.operation.startswith("GET ")), None):
                self._listing(listing.operation)
                flags = [
                    {name: wire.scalar(value) for name, value in each.detail["flag"].items()}
                    for each in self.report.findings
                    if each.operation == listing.operation and each.published and each.detail.get("flag")
                ]
                how |= {"list": listing.operation, "queries": [{}, *flags]}
        elif not has_own_parent:
            raise Unscriptable("it needs a row that the script could not safely delete")
        self.creates[call.operation] = how


def _encoded(operation: Operation, name: str, value: Json) -> Iterator[tuple[str, Json]]:
    """The pairs of a query parameter, in its own style. An expression is encoded as a word, and then put back."""
    slots: dict[str, Code] = {}

    def worded(part: Json) -> Json:
        if isinstance(part, Code):
            slots[word := f"slot{len(slots)}here"] = part
            return word
        if isinstance(part, dict):
            return {key: worded(each) for key, each in part.items()}
        return [worded(each) for each in part] if isinstance(part, list) else part

    for key, text in parse_qsl("&".join(wire.query_pairs(operation, {name: worded(value)})), keep_blank_values=True):
        filled = literal(text)
        for word, code in slots.items():
            old, new = (f'"{word}"', f"json.dumps({code})") if f'"{word}"' in text else (word, f"str({code})")
            filled += f".replace({literal(old)}, {new})" * (word in text)
        yield key, slots.get(text, Code(filled))


def _has_code(value: Json) -> bool:
    return any(isinstance(each, Code) for each in _list(value))


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]
