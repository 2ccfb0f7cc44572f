"""What is kept of recorded calls: a few that worked for each operation, in memory alone, and without credentials."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from skeptic.contract.docs import Docs
from skeptic.contract.load.sources import origin_of
from skeptic.contract.model import paths
from skeptic.contract.operations import Operation, Parameter
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.core.secrets import is_credential, is_secret_name
from skeptic.english import naming
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig.traffic import har
from skeptic.targets.masking import MASKED, parts_of

_KEPT = 20  # calls of one operation
_LONGEST = 10_000  # characters of a call that is kept
_DEEPEST = 8
_REMEMBERED = 100_000  # credentials, and names of rows. Past that no further call is kept, since it cannot be vetted.
_NAMING = re.compile(r"(.*_)?(u?u?ids?|names?|username|login|handle|slug|email)")


@dataclass
class Guide:
    entries: int = 0
    uses: Counter[str] = field(default_factory=Counter)  # by operation
    worked: dict[str, list[Call]] = field(default_factory=dict)  # by operation, the latest first
    odd: dict[tuple[str, str], Call | None] = field(default_factory=dict)  # by operation and the kind that it suggests
    names: set[str] = field(default_factory=set)  # what some row was called in a path or a reply, in lower case

    def weight(self, operation: str) -> float:
        """Any use counts for much, and more use for a little more."""
        return 10 + 10 * self.uses[operation] / max(self.uses.values()) if self.uses[operation] else 1

    def values(self, operation: str, name: str) -> list[Json]:
        """What each call that worked had in a query parameter or a field."""
        found = (each.query.get(name, dotted.get(each.body, name)) for each in self.worked.get(operation, ()))
        return [each for each in found if each not in (ABSENT, None, "", [], {})]

    def odd_paths(self, operation: str) -> list[dict[str, Json]]:
        """The ids for which a recorded reply looked wrong."""
        return [call.path for (key, _), call in self.odd.items() if key == operation and call and call.path]


def read(path: Path, docs: Docs, base: str) -> Guide:
    """`base` is the target's URL. Calls to anywhere else are passed over."""
    if docs.tools or origin_of(base) is None:
        raise InputError("--traffic holds HTTP calls, and this target is a set of tools. Leave it out.")
    reader = _Reader(docs, base)
    for entry in har.entries(path):
        reader.take(entry)
    if not reader.guide.uses:
        raise InputError(
            f"No call in {path} (it has {reader.guide.entries:,}) is to a described operation under {base}. "
            "Calls to other hosts are ignored, so give --url the base that was recorded."
        )
    return reader.vetted()


class _Reader:
    def __init__(self, docs: Docs, base: str) -> None:
        self.guide, self._docs, self._origin = Guide(), docs, origin_of(base)
        self._secrets: set[str] = set()
        self._routes: dict[str, list[tuple[re.Pattern[str], Operation]]] = defaultdict(list)
        # A fixed segment wins over a parameter, from the left.
        for each in sorted(docs.contract.operations.values(), key=lambda it: ["{" in p for p in it.path.split("/")]):
            pieces = re.split(r"\{[^{}]+\}", urlsplit(base).path + each.path.rstrip("/"))
            self._routes[each.method].append((re.compile("([^/]{1,500})".join(map(re.escape, pieces)) + "/?"), each))

    def take(self, entry: har.Entry) -> None:
        guide = self.guide
        guide.entries += 1
        if origin_of(entry.url) != self._origin:
            return
        url, sent, reply = urlsplit(entry.url), entry.sent, entry.reply
        query = parse_qs(url.query)
        has_room = max(len(self._secrets), len(guide.names)) < _REMEMBERED
        if has_room:
            self._note(entry.headers, [query, sent], reply)
        routes = self._routes[entry.method]
        found, operation = next(((m, each) for form, each in routes if (m := form.fullmatch(url.path))), (None, None))
        if not (found and operation):
            return
        guide.uses[operation.key] += 1
        path = dict(zip(paths.parameters(operation.path), map(unquote, found.groups()), strict=True))
        answer = Exchange(0, Call(operation.key), entry.method, "", 0, 0, entry.status, body=reply)
        if not (has_room and answer.ok and operation.key in self._docs.operations):
            return
        guide.names.update(each.lower() for each in path.values())
        call = Call(
            operation.key,
            {name: _typed([text], operation.parameter(name)) for name, text in path.items()},
            {each.name: _typed(query[each.name], each) for each in operation.located("query") if each.name in query},
            body=_pruned(sent),
        )
        if len(repr(call)) <= _LONGEST:
            others = [each for each in guide.worked.get(operation.key, ()) if each != call]
            guide.worked[operation.key] = [call, *others][:_KEPT]
            guide.odd |= {(operation.key, kind): call for kind in _oddities(operation, answer)}

    def _note(self, headers: list[tuple[str, str]], requests: list[Json], reply: Json) -> None:
        """A credential may turn up elsewhere under an innocent name, so each is remembered while the file is read."""
        secrets = [value for name, value in headers if is_credential(name, value)]
        secrets += [text for each in requests for name, text in named_texts(each) if is_secret_name(name)]
        for name, text in named_texts(reply):
            if is_secret_name(name):
                secrets.append(text)
            elif len(text) < 100 and _NAMING.fullmatch("_".join(naming.words(name[-80:]))):
                self.guide.names.add(text.lower())
        self._secrets.update(part[:200] for each in secrets for part in parts_of(each) if len(part) >= 4)

    def vetted(self) -> Guide:
        guide, long = self.guide, [each for each in self._secrets if len(each) >= 8]

        def is_secret(name: str, text: str) -> bool:
            is_named = is_secret_name(name) or is_credential(name, text)
            is_known = text in self._secrets or (len(text) >= 8 and any(each in text for each in long))
            return is_named or is_known or MASKED.search(text) is not None

        def clean(part: Json) -> Json:
            for path, value in dotted.leaves(part):
                if any(is_secret(*each) for each in named_texts({path: value})) or any(
                    map(is_secret_name, path.split("."))
                ):
                    part = dotted.put(part, path, ABSENT)
            return part

        def vet(call: Call | None) -> Call | None:
            if call is None or clean(call.path) != call.path:
                return None
            return replace(call, query=clean(call.query), body=clean(call.body))

        guide.worked = {key: list(filter(None, map(vet, calls))) for key, calls in guide.worked.items()}
        guide.odd = {key: vet(call) for key, call in guide.odd.items()}
        return guide


def _oddities(operation: Operation, answer: Exchange) -> Iterator[str]:
    declared = operation.response(answer.status or 0)
    if not declared and "default" not in operation.responses and any(each[0] == "2" for each in operation.responses):
        yield "status_differs"
    schema = declared.schema if declared else operation.result
    if schema and isinstance(answer.body, dict | list) and schema.violations(answer.body):
        yield "schema_differs"


def named_texts(value: Json, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each text and whole number, with the name that it stands under."""
    if type(value) in (str, int):
        yield name, str(value)
    elif isinstance(value, dict | list) and depth < _DEEPEST:
        for inner, item in value.items() if isinstance(value, dict) else ((name, each) for each in value):
            yield from named_texts(item, inner, depth + 1)


def _pruned(body: Json) -> Json:
    """An object, if it is shallow enough for all of it to be vetted."""

    def fits(value: Json, depth: int) -> bool:
        inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return depth < _DEEPEST and all(fits(each, depth + 1) for each in inside)

    return body if isinstance(body, dict) and fits(body, 0) else ABSENT


def _typed(texts: list[str], parameter: Parameter | None) -> Json:
    """A parameter's value from its spelling in a URL."""
    schema = parameter.schema if parameter else None
    if parameter and schema and schema.type == "array":
        return texts[0].split(",") if parameter.style == "comma" else texts
    is_plain = re.fullmatch(r"true|false|0|-?[1-9][0-9]{0,17}", texts[0])
    return json.loads(texts[0]) if is_plain and schema and schema.type in ("integer", "number", "boolean") else texts[0]
