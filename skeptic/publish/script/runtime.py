"""The part that every script shares. It is copied into each as text, so it uses the standard library alone."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import itertools
import json
import os
import random
import re
import signal
import string
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, urlencode, urlsplit

# "skpscript" in any text that is sent becomes this run's own mark, by which it knows its rows.
MARK = "skp" + "".join(random.choices(string.ascii_lowercase, k=6))
BUSY = (408, 429, 502, 503, 504)
API: dict[str, Any] = {}  # how its listings page and its rows are deleted; where it is, and the credentials
CREATES: list[Reply] = []


class Unsure(Exception):
    """The script could not get far enough to tell."""


class Reply(NamedTuple):
    operation: str
    path: Sequence[Any]
    sent: Any
    status: int  # 0 when no answer came
    headers: dict[str, str]
    body: Any


def fresh(value: Any) -> Any:
    def mark(old: re.Match[str]) -> str:
        return "".join(new.upper() if old[0][at].isupper() else new for at, new in enumerate(MARK))

    return json.loads(re.sub("(?i)skpscript", mark, json.dumps(value)))


def get(value: Any, place: str) -> Any:
    """The value at a dotted path, or None."""
    if not place or not isinstance(value, dict):
        return None if place else value
    head, _, rest = place.partition(".")
    return value[place] if place in value else get(value.get(head), rest)


def send(operation: str, path: Sequence[Any] = (), query: Any = None, body: Any = None, headers: Any = None) -> Reply:
    """One request. It follows no redirect, so the credentials go nowhere else."""
    path, query, body, headers = fresh([path, query or {}, body, headers or {}])
    if any(value is None or not str(value).strip("./") for value in path):
        raise Unsure(f"an id for {operation} is missing")
    method, template = operation.split(" ", 1)
    values, base = iter(path), API["base"]
    url = re.sub(r"\{[^}]*\}", lambda _: quote(str(next(values)), safe=""), template.partition("#")[0])
    url += "?" * bool(query) + urlencode(query, doseq=True, quote_via=quote)
    content = None if body is None else json.dumps(body).encode()
    headers = {"Accept": "application/json", **({"Content-Type": "application/json"} if content else {}), **headers}
    reply = Reply(operation, path, body, 0, {}, None)
    connect = http.client.HTTPSConnection if base.scheme == "https" else http.client.HTTPConnection
    connection = connect(base.netloc, timeout=30)
    try:
        connection.request(method, base.path.rstrip("/") + url, content, {**headers, **API["headers"]})
        answer = connection.getresponse()
        reply = reply._replace(status=answer.status, headers={k.lower(): v for k, v in answer.getheaders()})
        reply = reply._replace(body=json.loads(answer.read() or "null"))
    except (OSError, ValueError, http.client.HTTPException):
        pass  # the status tells whether an answer came
    finally:
        connection.close()
        if operation in API["creates"]:  # even one that failed may have left a row
            CREATES.append(reply)
    with contextlib.suppress(OSError):  # a closed pipe must not stop the cleaning up
        print(f"  {method} {ascii(url)[1:-1][:110]} -> {reply.status or 'no answer'}", file=sys.stderr)
    return reply


def call(*request: Any, **more: Any) -> Reply:
    """A request that is tried again while the server is busy."""
    for pause in (0.2, 1, 2, 0):
        reply = send(*request, **more)
        if reply.status not in BUSY:
            break
        time.sleep(pause)
    return reply


def need(condition: Any, otherwise: str) -> None:
    if not condition:
        raise Unsure(otherwise)


def ok(reply: Reply) -> Reply:
    need(200 <= reply.status < 300, f"{reply.operation} got {reply.status or 'no answer'}")
    return reply


def telling(reply: Reply, *known: int | None) -> None:
    """A failure of the credentials, the network or the server says nothing of the fault."""
    is_beside = reply.status in (0, 401, 403, *BUSY) or reply.status >= 500 or 300 <= reply.status < 400
    need(reply.status in known or not is_beside, f"{reply.operation} got {reply.status or 'no answer'}")


def numbered(number: int, body: Any) -> Any:
    """The body with marks of its own, for one of many rows."""
    letters = "".join(string.ascii_lowercase[number // 26**place % 26] for place in range(3))
    return json.loads(re.sub("skpscript[a-z]{3}", "skpscript" + letters, json.dumps(body)))


def unique(text: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, MARK + text))


def marked(row: Any, sent: Any) -> bool:
    """Whether the row shows a mark that this request sent."""
    marks = re.findall(MARK + "[a-z]{3}", json.dumps(sent).lower())
    texts = [each.lower() for each in row.values() if isinstance(each, str)] if isinstance(row, dict) else []
    return any(mark in text for mark in marks for text in texts)


def made(reply: Reply) -> Any:
    """The row of a create. Nothing is done to a row that may be someone else's."""
    row = get(ok(reply).body, API["creates"][reply.operation]["row"])
    need(reply.status == 201 or marked(row, [reply.sent, reply.path]), f"{reply.operation} may not have made a row")
    return row


def rows(reply: Reply) -> list[Any]:
    found = get(ok(reply).body, API["listings"][reply.operation]["rows"])
    need(isinstance(found, list), f"{reply.operation} gave no list")
    return list(found)


def read(reply: Reply, place: str) -> Any:
    return reply.headers.get(place[7:]) if place.startswith("header:") else get(reply.body, place)


def onward(reply: Reply, inputs: dict[str, Any]) -> dict[str, Any] | None:
    """The inputs of the next page."""
    style, page = API["listings"][reply.operation], rows(reply)
    paging, name = style["paging"], style.get("position")
    if not page or paging == "none":
        return None
    if paging in ("page", "offset"):
        start, step = (style.get("first", 1), 1) if paging == "page" else (0, len(page))
        return {**inputs, name: int(inputs.get(name, start)) + step}
    lead = get(page[-1], style.get("id", "id")) if paging == "last_id" else read(reply, style["next"])
    if lead and style.get("next") == "header:link":
        lead = next(iter(re.findall(r'<([^>]*)>[^,<]*rel="?[^",]*\bnext\b', lead)), None)
    if lead and paging == "link":
        return dict(parse_qs(urlsplit(lead).query))
    return {**inputs, name: lead} if lead else None


def walk(operation: str, path: Sequence[Any] = (), query: Any = None, body: Any = None, pages: int = 0) -> list[Any]:
    """The rows of all pages, or of the first few."""
    style, found = API["listings"][operation], list[Any]()
    in_body = style["inputs"] == "body"
    inputs, last = (body if in_body else query) or {}, None
    for number in range(pages or 200):
        reply = call(operation, path, query if in_body else inputs, inputs if in_body else body)
        is_past_end = number and style["paging"] in ("page", "offset") and reply.status in (400, 404, 416, 422)
        if is_past_end or rows(reply) == last:
            return found
        found += (last := rows(reply))
        if (inputs := onward(reply, inputs)) is None:
            return found
    need(pages, f"{operation} has too many pages to read")
    return found


def next_page(operation: str, path: Sequence[Any] = (), query: Any = None, body: Any = None, wait: float = 0) -> Reply:
    in_body = API["listings"][operation]["inputs"] == "body"
    inputs = onward(call(operation, path, query, body), (body if in_body else query) or {})
    need(inputs, "there is no second page")
    time.sleep(wait)
    return call(operation, path, query if in_body else inputs, inputs if in_body else body)


def ids(found: list[Any], field: str) -> list[str]:
    return [json.dumps(get(row, field)) for row in found]


def find(found: list[Any], field: str, row: Any) -> Any:
    need(get(row, field) is not None, "a row has no id")
    return next((each for each in found if get(each, field) == get(row, field)), None)


def plain(value: Any) -> Any:
    """So that two spellings of one time or number are equal."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+", value):
        return int(value)
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\dT", value):
        moment = datetime.fromisoformat(value.replace("Z", "+00:00"))
        return moment if moment.tzinfo else moment.replace(tzinfo=timezone(timedelta()))
    return value


def disorder(found: list[Any], field: str, descending: bool) -> int:
    """How many neighbours are the wrong way round. Text may be sorted with or without regard to case."""
    values = [plain(get(row, field)) for row in found if get(row, field) is not None]
    need(len(set(values)) > 1, "too few rows differ to show an order")
    folded = [each.casefold() if isinstance(each, str) else each for each in values]
    return min(sum(a < b if descending else a > b for a, b in itertools.pairwise(each)) for each in (values, folded))


def types(value: Any, place: str, of_items: bool) -> list[str]:
    """The JSON types at a dotted path, through any lists on the way."""
    if isinstance(value, list) and (place or of_items):
        return [name for each in value for name in types(each, place, of_items)]
    if not place:
        names = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
        return [names.get(type(value), "null")]
    if not isinstance(value, dict):
        return []
    head, _, rest = (place, "", "") if place in value else place.partition(".")
    return types(value[head], rest, of_items) if head in value else ["missing"] * (not rest)


def middle(found: list[Any], field: str) -> Any:
    """A value of the field that, as a filter or a bound, keeps some rows and drops others."""
    values = sorted({get(row, field) for row in found} - {None})
    need(len(values) > 1, "too few rows differ to try a filter")
    return values[len(values) // 2]


def verdict(what: str, expected: Any, got: Any, shows: bool) -> bool:
    print(ascii(what)[1:-1])
    for name, value in (("expected", expected), ("got", got)):
        text = json.dumps(value, default=str)
        size = len(value) if isinstance(value, str) else len(text)
        print(f"  {name + ':':<10}{text if len(text) < 160 else f'{text[:100]}... ({size} characters)'}")
    return shows


def clean_up() -> list[str]:
    """Deletes the rows that carry this run's marks, newest first. Returns what may be left."""
    left, done = [], set()
    listed: dict[str, list[Any]] = {}
    for reply in reversed(CREATES):
        how = API["creates"][reply.operation]
        if "delete" not in how or 300 <= reply.status < 500:  # it goes with its parent, or was refused
            continue
        sent, parents = [reply.sent, reply.path[how["parents"] :]], list(reply.path[: how["parents"]])
        own = [row for row in [get(reply.body, how["row"])] if marked(row, sent) and not how.get("batch")]
        where = json.dumps([reply.operation, parents])
        if not own and where not in listed and "list" in how:  # the reply does not tell, so look for the marks
            time.sleep(API["settle"])
            listed[where] = []
            for query in how["queries"]:
                try:
                    listed[where] += walk(how["list"], parents, query)
                except Unsure as why:
                    left += [f"rows of {reply.operation}, since {why}"] * (query is how["queries"][0])
        own = own or [row for row in listed.get(where, ()) if marked(row, sent)]
        if not own and (200 <= reply.status < 300 or "list" not in how) and not parents:
            left.append(f"a row of {reply.operation} that was not found again")
        for row in own:
            path = parents + [get(row, field) for field in how["key"]]
            if (name := f"{how['delete']} {path}") not in done:
                done.add(name)
                status = 0 if None in path else call(how["delete"], path).status
                left += [] if 200 <= status < 300 or status in (404, 410) else [f"{name} got {status or 'no answer'}"]
    return list(dict.fromkeys(left))


def main(finding: dict[str, str], api: dict[str, Any], reproduce: Callable[[], bool]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", default=os.environ.get("API_URL", api["url"]), help="the base URL, or set API_URL")
    parser.add_argument("-H", "--header", action="append", default=[], help="'Name: value', or set API_HEADERS")
    given = parser.parse_args()
    lines = [each for each in os.environ.get("API_HEADERS", "").splitlines() + given.header if each.strip()]
    if not all(re.fullmatch(r"[\w-]+:[ -~]*", line) for line in lines):
        parser.error("write each header as 'Name: value'")
    if not re.fullmatch(r"https?://([\w.-]+|\[[\w:]+\])(:\d+)?(/[^?#\s]*)?", given.url, re.ASCII):
        parser.error("give a base URL such as https://api.example.com/v1, and credentials with -H")
    headers = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    API.update(api, base=urlsplit(given.url), headers=headers)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name, text in finding.items():
        print(f"{name}: {ascii(text)[1:-1]}")
    try:
        code = int(reproduce())
        print("The fault shows." if code else "The fault does not show.")
    except (Exception, KeyboardInterrupt) as why:  # a crash would exit 1, which means the fault
        code = 2
        print(f"Could not tell: {ascii(str(why))[1:-1] if isinstance(why, Unsure) else ascii(why)}.")
    finally:
        for each_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each_signal, signal.SIG_IGN)
        for each in clean_up():
            print(f"May be left behind, with {MARK} in it: {ascii(each)[1:-1]}")
    return code
