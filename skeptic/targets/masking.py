"""Turns credentials and secret-looking values into stable keyed hashes, and back again for the wire."""

from __future__ import annotations

import base64
import hmac
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError
from skeptic.core.secrets import COMMON, is_secret_name
from skeptic.ledger.database import KEY_FILE
from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.privacy import MARK

MASKED = re.compile(r"masked-[0-9a-f]{12}")

_KEY_BYTES = 32
_NAMES_KEPT = 20_000
_WALKED = (str, dict, list, tuple)
_USERINFO = re.compile(r"(?<=://)[^/\s:@\"]{0,256}:[^/\s@\"]{1,256}(?=@)")
_QUERY_PAIR = re.compile(r"(?:^|[?&])([\w.%\[\]-]{1,64})=([^&#\s\"'<>]+)")
_CONNECTION_PAIR = re.compile(r"(?i)(?:; ?| (?=password))(\w{1,64})=(\{[^{}]+\}|'[^']+'|[^;\s\"'<>]+)")
_EXAMPLE = re.compile(r"(?i)(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[\w.+/-]+|(?<=:)[\w.+-]+(?=@)")
_DIRECTORY = re.compile(r"(/|~/|[A-Za-z]:\\)[\w .@/\\-]*")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# What stands beside a field named `key` tells whether it finds a value or opens a door.
_BESIDE_A_LOOKUP = re.compile(r"(?i)val(ues?)?|data|content|etag|size")
_BESIDE_A_CREDENTIAL = re.compile(r"(?i)scope|permission|^actions$|^acl|^roles?$|expir|revoked|last_?used|secret")


def looks_random(text: str) -> bool:
    """Whether it has the form of a generated key, perhaps behind a prefix, and not of words and numbers."""
    if not 16 <= len(text) <= 2048 or not re.fullmatch(r"[\w.+/=~|:-]+", text, re.ASCII):
        return False
    runs = re.findall(r"[A-Za-z0-9]{8,}", text)
    # Words make long pieces, even in camel case. Chance changes between digits and cases every few characters.
    pieces = sum(len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", run)) for run in runs)
    is_choppy = pieces >= 5 and sum(map(len, runs)) < pieces * 3.5
    is_unbroken = re.search(r"[0-9a-f]{24}|(?=[a-z]*\d)[a-z0-9]{28}|(?=[A-Z]*\d)[A-Z0-9]{20}", text) is not None
    return is_choppy or (is_unbroken and not text.isdigit()) or _UUID.search(text) is not None


class Mask:
    def __init__(self, directory: Path) -> None:
        self._key = _load_key(directory / KEY_FILE)
        self._values: dict[str, str] = {}  # by hash; in memory only
        self._learnt: set[str] = set()
        self._strong: list[str] = []  # masked wherever they stand
        self._weak: list[str] = []  # could be part of an ordinary word, so masked only as whole words
        self._forms: list[str] = []  # both, longest first
        self._pattern = re.compile("")
        self._lookups: set[str] = set()  # values of `key` that were sent by us, or seen to find a value
        self._keys: set[str] = set()  # and those that were taken for credentials
        self._names: dict[Json, tuple[str, bool | None]] = {}

    def learn(self, credentials: Iterable[str]) -> None:
        """From now on these are masked everywhere, in every form that an echo is likely to take."""
        if fresh := set(credentials) - self._learnt:
            self._learnt |= fresh
            self._watch({part for credential in fresh for part in parts_of(credential)})

    def text(self, text: str, *, is_prose: bool = False) -> str:
        """The prose of docs has examples such as `?token=YOUR_TOKEN`, so there only the form of a value counts."""
        for form in self._forms:  # much faster than the pattern at finding nothing
            if form in text:
                text = self._pattern.sub(lambda found: self._hash(found[0]), text)
                break
        if is_prose:
            return _EXAMPLE.sub(lambda found: self._hash(found[0]) if looks_random(found[0]) else found[0], text)
        if "@" in text and "://" in text:
            text = _USERINFO.sub(lambda found: self._hash(found[0]), text)
        if "=" not in text:
            return text
        if text.count("=") > 1:
            text = _CONNECTION_PAIR.sub(self._query_pair, text)
        return _QUERY_PAIR.sub(self._query_pair, text)

    def value(self, value: Json, secret: bool = False, *, served_by: str | None = None) -> Json:
        """`served_by` is the operation, if the value is its reply."""
        if isinstance(value, str):
            return self._hash(value) if secret else self.text(value)
        if isinstance(value, dict):
            masked = {}
            for name, item in value.items():
                shown, hides = self._names.get(name) or self._name(name)
                if hides is None:  # the name alone does not say
                    hides = isinstance(item, str) and self._is_secret(name, item, value, served_by)
                if type(item) is str and not hides:  # by far the commonest case, so it skips a call
                    masked[shown] = self.text(item)
                elif item is not ABSENT:
                    masked[shown] = self.value(item, hides, served_by=served_by) if isinstance(item, _WALKED) else item
            return masked
        if isinstance(value, list | tuple):
            return [self.value(item, secret, served_by=served_by) for item in value]
        return value

    def exchange(self, exchange: Exchange) -> Exchange:
        sent, call = exchange.call, self._call(exchange.call)
        url = exchange.url
        if call.path != sent.path or call.query != sent.query:
            for plain in self._behind(call.path, call.query):
                if len(plain) >= 4:
                    url = url.replace(_quote(plain), self._hash(plain))
        return replace(
            exchange,
            call=call,
            url=self.text(url),
            headers=self.value(exchange.headers),
            body=self.value(exchange.body, served_by=sent.operation),
            error=exchange.error and self.text(exchange.error),
        )

    def restore(self, call: Call) -> Call:
        """The call as it must go on the wire."""
        hidden = self._behind(call) if self._values else []
        if not hidden:
            return call
        plain = Call(**{name: self._restore(member) for name, member in vars(call).items()})
        if self._call(plain) != self._call(call):
            # A secret has moved to a place whose name does not give it away, such as an id.
            self._watch(set(hidden))
        return plain

    def _call(self, call: Call) -> Call:
        parts = {name: self.value(part) for name, part in vars(call).items() if name != "operation"}
        return Call(call.operation, **parts)

    def _behind(self, *values: object) -> list[str]:
        return [self._values[hash] for hash in MASKED.findall(repr(values)) if hash in self._values]

    def _restore(self, value: Json) -> Json:
        if isinstance(value, str):
            return MASKED.sub(lambda found: self._values.get(found[0], found[0]), value)
        if isinstance(value, dict):
            return {self._restore(name): self._restore(item) for name, item in value.items()}
        return [self._restore(item) for item in value] if isinstance(value, list | tuple) else value

    def _hash(self, value: str) -> str:
        if not value.strip("*") or MASKED.fullmatch(value):  # empty, or hidden already
            return value
        hash = "masked-" + hmac.digest(self._key, value.encode("utf-8", "surrogatepass"), "sha256")[:6].hex()
        self._values[hash] = self._restore(value)  # it may hold a credential that was masked first
        return hash

    def _is_secret(self, name: str, value: str, row: dict[str, Json], served_by: str | None) -> bool:
        if name.lower() == "pwd":
            return not _DIRECTORY.fullmatch(value)
        if value in self._lookups or not looks_random(value) or MARK.search(value) or _is_encoded_text(value):
            return False
        if served_by is None or any(_BESIDE_A_LOOKUP.fullmatch(str(other)) for other in row):
            if value not in self._keys:
                self._lookups.add(value)  # so that it reads the same in every exchange
                return False
            return served_by is not None
        is_about_access = re.search(r"(?i)(key|token|credential)s?(\b|_)", served_by.replace("{key}", "")) or any(
            _BESIDE_A_CREDENTIAL.search(str(other)) for other in row
        )
        if is_about_access or not (_UUID.search(value) or re.search(r"[/:]|\.\w{2,4}$", value)):  # an id, a file
            self._keys.add(value)
        return value in self._keys

    def _query_pair(self, found: re.Match[str]) -> str:
        name, value = unquote(found[1]), found[2]
        is_key = name.lower() in ("key", "accountkey") and looks_random(value) and found[0][0] in "?&;"
        is_key = is_key and value not in self._lookups
        if not (is_key or is_secret_name(name)) or (name.lower() == "pwd" and _DIRECTORY.fullmatch(value)):
            return found[0]
        return found[0].removesuffix(value) + self._hash(value)

    def _name(self, name: Json) -> tuple[str, bool | None]:
        """A member's name as it is shown, and whether its value is secret; None if that depends on the value."""
        if len(self._names) > _NAMES_KEPT:
            self._names.clear()
        text = str(name)
        shown = self.text(text) if any(form in text for form in self._strong) else text
        self._names[name] = shown, None if text.lower() in ("key", "pwd") else is_secret_name(text)
        return self._names[name]

    def _watch(self, secrets: set[str]) -> None:
        for secret in secrets:
            if len(secret) >= 4 and secret.lower() not in COMMON:
                weak = len(secret) < 8 or (len(secret) < 12 and (secret.isalpha() or secret.isdigit()))
                known = self._weak if weak else self._strong
                known.extend(_spellings(secret).difference(known))
        self._names.clear()
        self._forms = sorted(self._strong + self._weak, key=len, reverse=True)
        self._pattern = re.compile(
            "|".join(
                re.escape(form) if form in self._strong else rf"(?<![\w-]){re.escape(form)}(?![\w-])"
                for form in self._forms
            )
        )


def _is_encoded_text(value: str) -> bool:
    """Stores whose keys are bytes show them in base64."""
    try:
        return base64.b64decode(value, validate=True).decode("ascii").isprintable()
    except ValueError:
        return False


def _quote(text: str, safe: str = "") -> str:
    return quote(text, safe=safe, errors="surrogatepass")


def parts_of(credential: str) -> Iterator[str]:
    """The credential, and each piece of it that would be enough to get in."""
    yield credential
    scheme, _, token = credential.partition(" ")
    token = token.strip()
    if token and scheme.replace("-", "").isalnum():
        yield token
    if scheme.lower() == "basic":
        try:
            pair = base64.b64decode(token + "==").decode()
        except ValueError:
            return
        user, _, password = pair.partition(":")
        yield from (pair, token.rstrip("="))
        if password != user:
            # Some services take the key as the user name, with an empty or dummy password.
            yield password if len(password) > 1 else user
    else:  # cookies, and schemes such as `Token token="..."`
        yield from re.findall(r'(?:^|[ ;,])[\w.-]+="?([^\s";,=][^\s";,]{7,})', credential)


def _spellings(secret: str) -> set[str]:
    escaped = json.dumps(secret)[1:-1]
    encoded = {_quote(secret), _quote(secret, "/"), quote_plus(secret, errors="surrogatepass")}
    lower = {re.sub("%[0-9A-F]{2}", lambda found: found[0].lower(), form) for form in encoded}
    return {secret, escaped, escaped.replace("/", "\\/"), *encoded, *lower}


def _load_key(path: Path) -> bytes:
    try:
        if not path.exists():
            draft = path.with_name(f"{path.name}.new")
            draft.touch(0o600)
            draft.write_bytes(os.urandom(_KEY_BYTES))
            draft.replace(path)
        key = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot use the masking key {path}: {error.strerror}. Pass another --dir.") from None
    if len(key) != _KEY_BYTES:
        raise InputError(f"The masking key {path} is damaged. Delete it, and a new one will be made.")
    return key
