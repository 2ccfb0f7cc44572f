"""Turns credentials and secret-looking values into stable keyed hashes, and back again for the wire."""

from __future__ import annotations

import base64
import hmac
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

from skeptic.contract.dotted import ABSENT, Json
from skeptic.contract.errors import InputError
from skeptic.ledger.database import KEY_FILE
from skeptic.ledger.exchange import Call, Exchange

MASKED = re.compile(r"masked-[0-9a-f]{12}")

_KEY_BYTES = 32
_NAMES_KEPT = 20_000
_WALKED = (str, dict, list, tuple)
_SECRET_NAME = re.compile(
    r"(pass_?(word|phrase|code)|passwd|(^|_)(pwd|pass|jwt)|secret|token|authorization|cookie|credential"
    r"|(api|access|private|secret|signing|encryption|auth|license|subscription|master|session)_?key"
    r"|recovery_code)s?(_?(\d|hash|digest|value|confirm|confirmation))?$"
)
_CURSOR_NAME = re.compile(
    r"^_token$|(next|prev|previous|page|paging|pagination|continuation|continue|sync|delta|skip|cursor|scroll"
    r"|start|starting|resume|resumption|after|before|forward|backward|idempotency)_?token$"
)
_CREDENTIAL_HEADER = re.compile(r"auth(?!or($|_))|token|key|secret|cookie|session|passw|signature|credential|jwt")
_SCHEME = re.compile(r"(?i)(bearer|basic|token|digest|apikey) +\S")
_RANDOM_LOOKING = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[\w.+=-]{20,}")
_USERINFO = re.compile(r"(?<=://)[^/\s:@\"]{0,256}:[^/\s@\"]{1,256}(?=@)")
_QUERY_PAIR = re.compile(r"(?:^|[?&])([\w.%\[\]-]{1,64})=([^&#\s\"'<>]+)")
# As a whole credential these give nothing away, and masking them would wreck ordinary text.
_COMMON = frozenset(
    {"admin", "default", "demo", "false", "guest", "none", "null", "pass", "password", "root", "secret", "test"}
    | {"token", "true", "user"}
)


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    words = _snake(name)
    return _SECRET_NAME.search(words) is not None and _CURSOR_NAME.search(words) is None


def is_credential(name: str, value: str) -> bool:
    """Whether a request header that the user gave looks like a credential."""
    words = _snake(name)
    if re.search("(idempotency|partition|routing|cache|shard)_?(key|token)", words):
        return False
    if _CREDENTIAL_HEADER.search(words) or _SCHEME.match(value):
        return True
    return not words.endswith("id") and _RANDOM_LOOKING.fullmatch(value) is not None


class Mask:
    def __init__(self, directory: Path) -> None:
        self._key = _load_key(directory / KEY_FILE)
        self._values: dict[str, str] = {}  # by hash; in memory only
        self._learnt: set[str] = set()
        self._strong: list[str] = []  # masked wherever they stand
        self._weak: list[str] = []  # could be part of an ordinary word, so masked only as whole words
        self._forms: list[str] = []  # both, longest first
        self._pattern = re.compile("")
        self._names: dict[Json, tuple[str, bool]] = {}

    def learn(self, credentials: Iterable[str]) -> None:
        """From now on these are masked everywhere, in every form that an echo is likely to take."""
        if fresh := set(credentials) - self._learnt:
            self._learnt |= fresh
            self._watch({part for credential in fresh for part in _parts(credential)})

    def text(self, text: str) -> str:
        for form in self._forms:  # much faster than the pattern at finding nothing
            if form in text:
                text = self._pattern.sub(lambda found: self._hash(found[0]), text)
                break
        if "@" in text and "://" in text:
            text = _USERINFO.sub(lambda found: self._hash(found[0]), text)
        return _QUERY_PAIR.sub(self._query_pair, text) if "=" in text else text

    def value(self, value: Json, secret: bool = False) -> Json:
        if isinstance(value, str):
            return self._hash(value) if secret else self.text(value)
        if isinstance(value, dict):
            masked = {}
            for name, item in value.items():
                shown, hides = self._names.get(name) or self._name(name)
                if type(item) is str and not hides:  # by far the commonest case, so it skips a call
                    masked[shown] = self.text(item)
                elif item is not ABSENT:
                    masked[shown] = self.value(item, hides) if isinstance(item, _WALKED) else item
            return masked
        if isinstance(value, list | tuple):
            return [self.value(item, secret) for item in value]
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
            body=self.value(exchange.body),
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

    def _query_pair(self, found: re.Match[str]) -> str:
        if not is_secret_name(unquote(found[1])):
            return found[0]
        return found[0].removesuffix(found[2]) + self._hash(found[2])

    def _name(self, name: Json) -> tuple[str, bool]:
        """A member's name as it is shown, and whether its value is secret."""
        if len(self._names) > _NAMES_KEPT:
            self._names.clear()
        text = str(name)
        shown = self.text(text) if any(form in text for form in self._strong) else text
        self._names[name] = shown, is_secret_name(text)
        return self._names[name]

    def _watch(self, secrets: set[str]) -> None:
        for secret in secrets:
            if len(secret) >= 4 and secret.lower() not in _COMMON:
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


def _snake(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name[-80:]).lower()).rstrip("_")


def _quote(text: str, safe: str = "") -> str:
    return quote(text, safe=safe, errors="surrogatepass")


def _parts(credential: str) -> Iterator[str]:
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
