"""The values of `{{variables}}`, and which texts of a collection are credentials."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from pathlib import Path

from skeptic.contract.load import sources
from skeptic.contract.load.openapi import mapping, words
from skeptic.contract.load.parsing import parse
from skeptic.contract.load.postman.entries import Entry, entries, headers, is_on, value_of
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.core.secrets import COMMON, is_credential, is_secret_name

VARIABLE = re.compile(r"\{\{([^{}]{1,200})\}\}")
LONGEST_VALUE = 2000
MOST_SECRETS = 2000

_DEEPEST = 8
_HIDDEN = "(hidden)"
_RUN = re.compile(r"[A-Za-z0-9+=]{16,}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_PRESENTED = re.compile(r"(?:(?<=Bearer )|(?<=Basic )|(?<=key=)|(?<=token=))(?=[\w.+/=-]{0,200}\d)[\w.+/=-]{6,}")
# Members of an `auth` that say how a credential is sent, and are not one.
_HOW = {"in", "algorithm", "addTokenTo", "grant_type", "tokenType", "headerPrefix", "client_authentication", "scope"}
_HOW |= {"service", "region", "version", "signatureMethod", "tokenName", "challengeAlgorithm", "key"}


def read_environment(path: str) -> list[Entry]:
    text = sources.read_file(Path(path))
    document = mapping(parse(text, path)) if text.lstrip().startswith("{") else {}
    values = mapping(document.get("environment", document)).get("values")
    if not isinstance(values, list):
        raise InputError(f"{path} is not a Postman environment: it has no `values`. Export one from Postman as JSON.")
    return entries(values)


def opens_doors(name: str) -> bool:
    """Of a variable or a query parameter."""
    return is_secret_name(name) or re.fullmatch(r"(?i)key|auth|sig(nature)?|pw|session(_?id)?", name) is not None


def _is_random(run: str) -> bool:
    return len(re.findall(r"\d+", run)) > 1 and not run.isdigit()


class Variables:
    def __init__(self, collection: dict[str, Json], environment: list[Entry]) -> None:
        self._environment = {each["key"]: value_of(each) for each in environment if is_on(each)}
        self._values: dict[str, str] = {}
        self._secret_names: set[str] = set()
        defined = [*environment, *(each for node in _nodes(collection) for each in entries(node.get("variable")))]
        by_name: dict[str, list[str]] = {}
        for each in defined:
            by_name.setdefault(each["key"], []).append(value_of(each))
        waiting = [f"{{{{{e['key']}}}}}" for e in defined if e.get("type") == "secret" or opens_doors(e["key"])]
        waiting += (text for node in _nodes(collection) for text in _credentials(node))
        found = set()
        while waiting:  # a variable that a credential is made of is one too
            text = waiting.pop()
            for name in set(VARIABLE.findall(text)) - self._secret_names:
                if not any(sources.is_url(each) and "@" not in each for each in by_name.get(name, ())):
                    self._secret_names.add(name)
                    waiting += by_name.get(name, ())
            found.add(re.sub(r"(?i)^(bearer|basic|token) +", "", text))
        self._secrets = {each for each in found if each and "{{" not in each}
        if len(self._secrets) > MOST_SECRETS:
            raise InputError(f"The collection holds more than the limit of {MOST_SECRETS:,} credentials. Split it.")
        telling = (each for each in self._secrets if len(each) >= 6 and each.lower() not in COMMON)
        self._telling = sorted(telling, key=lambda each: (-len(each), each))

    def inside(self, owner: Json) -> Variables:
        """With those of a collection, a folder or a request. The environment still wins."""
        own = {each["key"]: value_of(each) for each in entries(mapping(owner).get("variable")) if is_on(each)}
        if not own:
            return self
        inner = copy.copy(self)
        inner._values = self._values | own
        return inner

    def filled(self, text: str) -> str:
        """A credential, or a variable with no value, stays as it is written."""
        for _ in range(_DEEPEST):
            if len(text) > LONGEST_VALUE or (text == (text := VARIABLE.sub(self._value, text))):
                break
        return text

    def _value(self, match: re.Match[str]) -> str:
        value = self._environment.get(match[1], self._values.get(match[1]))
        return value if value and len(value) <= LONGEST_VALUE and match[1] not in self._secret_names else match[0]

    def may_keep(self, name: str, value: str) -> bool:
        """Whether an example may be stored."""
        is_whole = "{{" not in value and len(value) <= LONGEST_VALUE
        return is_whole and not opens_doors(name) and value not in self._secrets and self.shown(value) == value

    def shown(self, text: str) -> str:
        """Without the collection's credentials, or anything else that looks like one."""
        for secret in self._telling:
            text = text.replace(secret, _HIDDEN)
        return _RUN.sub(lambda run: _HIDDEN if _is_random(run[0]) else run[0], _PRESENTED.sub(_HIDDEN, text))


def _nodes(value: Json) -> Iterator[dict[str, Json]]:
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict):
            yield each
            waiting += each.values()
        elif isinstance(each, list):
            waiting += each


def auth_members(auth: Json, type: str) -> dict[str, str]:
    """Version 2.1 lists them, and 2.0 has an object."""
    members = mapping(auth).get(type)
    if isinstance(members, dict):
        return {name: words(value) for name, value in members.items()}
    return {each["key"]: words(each.get("value")) for each in entries(members)}


def _credentials(node: dict[str, Json]) -> Iterator[str]:
    for type in mapping(node.get("auth")):
        members = auth_members(node["auth"], type).items()
        yield from (value for name, value in members if name not in _HOW and not name.lower().endswith(("url", "uri")))
    yield from (value_of(each) for each in headers(node.get("header")) if is_credential(each["key"], value_of(each)))
    for place in ("query", "urlencoded", "formdata"):
        yield from (value_of(each) for each in entries(node.get(place)) if opens_doors(each["key"]))
